"""The tensors of a fused product, and the plain product that its cube sees."""

from typing import Any

from attrs import evolve

from ascsim import lang as asc
from ascsim.hardware.fractals import c0
from ascsim.workloads.kit import Placeholder
from ascsim.workloads.quantising import INT8_TOLERANCE

from ..layout import Layout, Matrix
from ..problem import GroupedMatmul, Problem

_SWIGLU_TOLERANCE = {"fp16": 2.0**-9, "bf16": 2.0**-6}  # for a gate and a partner that were rounded to that type


class FusedLayout(Layout):
    def __init__(self, problem: Problem) -> None:
        super().__init__(problem)
        self.b = self.b._replace(nz_c0=c0(problem.weights) * (problem.format_b == "NZ"))
        self.out_columns = problem.n // problem.halves

    def tensors(self, has_padded_copy: bool = True) -> dict[str, Placeholder]:
        problem, tensors = self.problem, super().tensors(has_padded_copy)
        y, out_shape = tensors.pop("y"), (self.out_rows, self.out_columns)
        tensors["weight"] = evolve(tensors["weight"], shape=(self.experts, *self.b.shape), dtype=problem.weights)
        if problem.weight_dtype:
            name, dtype = ("weight_sums", "fp32") if problem.dequant else ("weight_scale", problem.dtype)
            tensors[name] = Placeholder((self.experts, problem.n), dtype, name=name, role="input")
        rounding = _SWIGLU_TOLERANCE.get(sums_type(problem).name, 0) if problem.halves > 1 else 0
        tensors["y"] = evolve(y, shape=out_shape, tolerance=INT8_TOLERANCE if problem.requantises else rounding)
        if problem.requantises:
            tensors["y_scale"] = Placeholder(self.out_rows, "fp32", name="y_scale", role="output")
        return tensors


class PanelLayout(Layout):
    """Each block's weights come in a panel of their own, as if they were all that one expert has."""

    def __init__(self, problem: Problem, base_n: int) -> None:
        super().__init__(problem)
        self.b = Matrix(base_n, self.b.k, self.b.transposed, 0)
        self.origins = tuple(origin._replace(expert=0) for origin in self.origins)


def sums_type(problem: Problem) -> asc.DataType:
    """Float sums leave the cube in the type of y, as they would if nothing were fused."""
    if not problem.input.is_float:
        return asc.int32
    return asc.float32 if problem.requantises else problem.output


def cube_problem(problem: Problem, splits_x: bool) -> Problem:
    """With `splits_x`, each row of x has become two of int4."""
    keys: dict[str, Any] = dict.fromkeys(["dequant", "activation", "weight_dtype"])
    keys["out_dtype"] = sums_type(problem).name
    if splits_x and isinstance(problem, GroupedMatmul):
        is_sparse = problem.group_list_type == "sparse"
        doubled = tuple((entry[0], 2 * entry[1]) if is_sparse else 2 * entry for entry in problem.group_list)
        keys |= {"dtype": "int4", "m": None, "group_list": doubled}
    elif splits_x:
        keys |= {"dtype": "int4", "m": 2 * problem.groups[0][0]}
    elif problem.weight_dtype:
        keys["format_b"] = "ND"
    return evolve(problem, **keys)
