"""Matmul, and the grouped matmul of mixture-of-experts layers."""

from collections.abc import Callable
from functools import partial
from typing import Any

from ascsim.workloads.kit import Piecewise, Workload, read_group_list

from . import host, ports, problem, reference
from .fused import host as fused_host
from .fused import reference as fused_reference


def _either(plain: Callable[..., Any], fused: Callable[..., Any]) -> Callable[..., Any]:
    return lambda product, *others: (fused if product.is_fused else plain)(product, *others)


_workload = partial(
    Workload,
    tiling=_either(host.prepare, fused_host.prepare),
    mapping=problem.Mapping,
    reference=Piecewise(_either(reference.pieces, fused_reference.pieces)),
    inputs=_either(reference.inputs, fused_reference.inputs),
    space=_either(host.space, fused_host.space),
    ports=ports.ports,
    held=("library",),
)
WORKLOADS = {
    "matmul": _workload("matmul", problem.Matmul),
    "grouped_matmul": _workload("grouped_matmul", problem.GroupedMatmul, read=read_group_list),
}
