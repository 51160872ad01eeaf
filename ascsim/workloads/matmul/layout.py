"""Where each group's operands lie in GM."""

from itertools import accumulate
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ascsim.base.arith import align_up, ceildiv
from ascsim.hardware.fractals import c0, scale_bytes
from ascsim.workloads.cube_staging import SPARE_BYTES
from ascsim.workloads.kit import Placeholder

from .problem import GroupedMatmul, Problem

GELU_SLOPE = 1.702  # the sigmoid form of GELU


class Matrix(NamedTuple):
    """A or B, seen as `rows` (m or n) by `k`. It is stored [k, rows] if `transposed`."""

    rows: int
    k: int
    transposed: bool
    nz_c0: int  # 0 if it is stored row-major

    @property
    def shape(self) -> tuple[int, ...]:
        height, width = (self.k, self.rows) if self.transposed else (self.rows, self.k)
        return (ceildiv(width, self.nz_c0), align_up(height, 16), self.nz_c0) if self.nz_c0 else (height, width)

    def offset(self, row: int, k: int, expert: int = 0) -> int:
        down, across = (k, row) if self.transposed else (row, k)
        if self.nz_c0:
            blocks, height, width = self.shape
            return ((expert * blocks + across // width) * height + down) * width
        return (expert * self.shape[0] + down) * self.shape[1] + across

    def logical(self, stored: NDArray[Any]) -> NDArray[Any]:
        if self.nz_c0:
            stored = stored.transpose(1, 0, 2).reshape(stored.shape[1], -1)
        return (stored.T if self.transposed else stored)[: self.rows, : self.k]


class Origin(NamedTuple):
    """Where one group starts."""

    row: int  # of x
    k: int
    scale: int  # along the MX scales' k axis
    expert: int
    out_row: int


class Layout:
    """What it has for each group is in tuples, which replay need not watch for changes."""

    def __init__(self, problem: Problem) -> None:
        self.problem, self.groups = problem, tuple(problem.groups)
        ms, _, ks = zip(*self.groups, strict=True)
        if problem.split_k:
            starts = zip(accumulate(ks, initial=0), accumulate(map(scale_bytes, ks), initial=0), strict=True)
            origins = [Origin(0, k, scale, 0, group * ms[0]) for group, (k, scale) in enumerate(starts)][:-1]
            m, k, self.scale_pitch, self.experts = ms[0], sum(ks), sum(map(scale_bytes, ks)), 1
        else:
            origins = [
                Origin(row, 0, 0, e, row) for row, e in zip(accumulate(ms, initial=0), problem.experts, strict=False)
            ]
            m, k, self.scale_pitch, self.experts = (
                sum(ms),
                ks[0],
                scale_bytes(ks[0]),
                max(len(ms), max(problem.experts) + 1),
            )
        self.origins, self.out_rows = tuple(origins), sum(ms)
        self.a = Matrix(m, k, problem.trans_a, c0(problem.input) * (problem.format_a == "NZ"))
        self.b = Matrix(problem.n, k, not problem.trans_b, c0(problem.input) * (problem.format_b == "NZ"))

    def tensors(self, has_padded_copy: bool = True) -> dict[str, Placeholder]:
        p, m, n = self.problem, self.a.rows, self.b.rows
        specs: dict[str, tuple[tuple[int, ...], Any]] = {
            "x": (self.a.shape, p.input),
            "weight": ((self.experts, *self.b.shape), p.input),
        }
        if p.bias:
            specs["bias"] = (self.experts, n), "int32" if p.dtype == "int8" else "fp32"
        if p.is_mx:
            specs |= {
                "x_scale": ((m, self.scale_pitch), "mxscale"),
                "weight_scale": ((self.experts, n, self.scale_pitch), "mxscale"),
            }
        if p.dequant:
            specs["weight_scale"] = (self.experts, n), "fp32"
        if p.dequant == "per_token":
            specs["x_scale"] = (m,), "fp32"
        # The bias and the column scales are copied in whole blocks, which the framework's allocator allows for.
        spare = {"bias": 64} | ({"weight_scale": 32} if p.dequant else {})
        if not has_padded_copy:
            spare |= {"x": SPARE_BYTES, "weight": SPARE_BYTES, "x_scale": 64, "weight_scale": 64}
        tensors = {
            name: Placeholder(*spec, name=name, role="input", spare_bytes=spare.get(name, 0))
            for name, spec in specs.items()
        }
        if isinstance(p, GroupedMatmul):
            tensors["group_list"] = Placeholder(
                np.shape(p.group_list), "int64", name="group_list", role="input", values=p.group_list
            )
        return tensors | {"y": Placeholder((self.out_rows, n), p.output, name="y", role="output")}
