"""Operators that work row by row, at any width. They share one tiling skeleton."""

from functools import partial

from ascsim.workloads.kit import Piecewise, Workload

from . import fused, habits, operators, problem, reference
from .host import Host
from .operators import RESIDUAL, X_HALVES, X, plain

_HOSTS = {
    "rms_norm": Host(problem.Problem, operators.rms_norm, habits.rms_norm, own_tile_factors="vector"),
    "layer_norm": Host(
        problem.Problem, partial(plain, operators.LayerNorm, (X,)), habits.layer_norm, own_tile_factors="vector"
    ),
    "softmax": Host(problem.SoftmaxProblem, operators.softmax, habits.softmax, problem.Mapping),
    "swiglu": Host(problem.Problem, partial(plain, operators.SwiGlu, X_HALVES), habits.swiglu, problem.Mapping),
    "gelu_residual": Host(
        problem.Problem, partial(plain, operators.GeluResidual, (X, RESIDUAL)), habits.gelu_residual, problem.Mapping
    ),
    "rope": Host(problem.RopeProblem, operators.rope, habits.rope, problem.Mapping),
    "add_rms_norm": Host(problem.Problem, fused.add_rms_norm, habits.add_rms_norm),
    "dynamic_quant": Host(problem.QuantProblem, fused.dynamic_quant, habits.dynamic_quant),
    "rms_norm_dynamic_quant": Host(problem.QuantProblem, fused.rms_norm_dynamic_quant, habits.norm_quant),
    "add_rms_norm_dynamic_quant": Host(problem.QuantProblem, fused.add_rms_norm_dynamic_quant, habits.norm_quant),
    "dequant_swiglu_quant": Host(problem.DequantProblem, fused.dequant_swiglu_quant, habits.dequant_swiglu_quant),
}

WORKLOADS = {
    name: Workload(
        name,
        host.problem,
        host.prepare,
        mapping=host.mapping,
        reference=Piecewise(partial(reference.reference, name)),
        inputs=reference.inputs,
        space=host.space,
    )
    for name, host in _HOSTS.items()
}
