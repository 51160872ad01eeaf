"""The scenario keys of matmul and grouped matmul."""

from collections.abc import Callable
from functools import cached_property
from typing import Annotated, Any, Literal

from attrs import frozen

from ascsim.workloads.groups import group_experts, group_sizes
from ascsim.workloads.kit import DataType, GroupListType, Natural, Positive, Range, ScenarioError, as_dtype

Slots = Annotated[int, Range(1, 4)]
Extent = Annotated[int, Range(1, 1 << 24)]
Factor = Annotated[int, Range(1, 256)]
SchedulerName = Literal[
    "swat", "diagonal", "windows", "row_major", "column_major", "swizzle", "blocked", "longest_first"
]


@frozen(kw_only=True)
class _Product:
    n: Positive
    dtype: Literal["fp16", "bf16", "fp32", "int8", "mxfp8", "mxfp4"]
    out_dtype: Literal["fp16", "bf16", "fp32", "int32", "int8"] | None = None
    weight_dtype: Literal["int4", "int8"] | None = None
    trans_a: bool = False
    trans_b: bool = False
    format_a: Literal["ND", "NZ"] | None = None
    format_b: Literal["ND", "NZ"] = "ND"
    bias: bool = False
    dequant: Literal["per_channel", "per_token"] | None = None
    activation: Literal["gelu", "swiglu"] | None = None

    def __attrs_post_init__(self) -> None:
        if self.weight_dtype == self.dtype:
            object.__setattr__(self, "weight_dtype", None)
        if self.is_fused and self.dtype == "int8" and not self.dequant:  # as the fused operators always do
            object.__setattr__(self, "dequant", "per_token")
        self._check_fusion()
        if self.dequant and self.dtype != "int8":
            raise ScenarioError(f"problem.dequant: only int8 is dequantised, and dtype is {self.dtype}")
        if self.activation == "gelu" and not self.dequant:
            raise ScenarioError("problem.activation: it runs in the int8 dequantisation epilogue, so it needs dequant")
        allowed = ("fp16", "bf16") if self.dequant else ("fp16", "bf16", "fp32") if self.input.is_float else ("int32",)
        if self.output.name not in allowed and not self.requantises:
            hint = ' For a floating-point output, set dequant = "per_channel".' if allowed == ("int32",) else ""
            raise ScenarioError(
                f"problem.out_dtype: here it must be {' or '.join(allowed)}, not {self.out_dtype}.{hint}"
            )

    def _check_fusion(self) -> None:
        if self.n % self.halves:
            raise ScenarioError(
                f"problem.n: swiglu multiplies the two halves of a row, so it must be even, not {self.n}"
            )
        if self.weight_dtype and self.dtype not in ("fp16", "bf16", "int8"):
            raise ScenarioError(f"problem.weight_dtype: narrow weights go with fp16, bf16 or int8, not {self.dtype}")
        for key in ("bias", "trans_a", "format_a"):
            if self.weight_dtype and self.dtype == "int8" and getattr(self, key) not in (None, False, "ND"):
                raise ScenarioError(f"problem.{key}: the operator does not have this for int8 by int4")

    @property
    def is_fused(self) -> bool:
        return self.halves > 1 or self.requantises or self.weight_dtype is not None

    @property
    def halves(self) -> int:
        """The columns of the product that make one of the output."""
        return 2 if self.activation == "swiglu" else 1

    @property
    def requantises(self) -> bool:
        return self.out_dtype == "int8"

    @property
    def weights(self) -> DataType:
        return as_dtype(self.weight_dtype or self.dtype)

    @property
    def input(self) -> DataType:
        return as_dtype(self.dtype)

    @property
    def output(self) -> DataType:
        default = (
            "fp16" if self.dequant else {"int8": "int32", "mxfp8": "bf16", "mxfp4": "bf16"}.get(self.dtype, self.dtype)
        )
        return as_dtype(self.out_dtype or default)

    @property
    def is_mx(self) -> bool:
        return self.dtype.startswith("mx")


@frozen(kw_only=True)
class Matmul(_Product):
    m: Positive
    k: Positive

    split_k = False

    @property
    def groups(self) -> list[tuple[int, int, int]]:
        return [(self.m, self.n, self.k)]

    @property
    def experts(self) -> list[int]:
        return [0]


@frozen(kw_only=True)
class GroupedMatmul(_Product):
    group_list: tuple[Any, ...]
    group_list_type: GroupListType = "count"
    group_axis: Literal["m", "k"] = "m"
    m: Positive | None = None
    k: Positive | None = None
    expected_rows: Natural = 0  # the operator's hint at the rows per expert

    def __attrs_post_init__(self) -> None:
        super().__attrs_post_init__()
        total = sum(self.sizes)
        fixed, given = ("m", self.k) if self.split_k else ("k", self.m)
        if getattr(self, fixed) is None:
            raise ScenarioError(f"problem.{fixed}: required when group_axis is {self.group_axis}, but missing")
        if given not in (None, total):
            raise ScenarioError(
                f"problem.{self.group_axis}: is {given}, but group_list adds up to {total}. Leave it out."
            )
        fusing = ["activation"] * (self.halves > 1) + ["out_dtype"] * self.requantises + ["weight_dtype"]
        for key in (*fusing, "bias", "dequant", "format_a", "format_b"):
            if self.split_k and getattr(self, key) not in (None, False, "ND"):
                raise ScenarioError(f"problem.{key}: the operator does not have this when group_axis is k")

    @property
    def split_k(self) -> bool:
        return self.group_axis == "k"

    @cached_property
    def sizes(self) -> list[int]:
        return group_sizes(self.group_list, self.group_list_type)

    @property
    def groups(self) -> list[tuple[int, int, int]]:
        m, k = self.m or 0, self.k or 0
        return [(m, self.n, size) if self.split_k else (size, self.n, k) for size in self.sizes]

    @property
    def experts(self) -> list[int]:
        """Which weights each entry uses."""
        return group_experts(self.group_list, "count" if self.split_k else self.group_list_type)


Problem = Matmul | GroupedMatmul


@frozen(kw_only=True)
class Mapping:
    cores: Annotated[int, Range(1, 4096)] | None = None
    scheduler: SchedulerName | Callable[..., Any] | None = None
    tail_split: Literal["off", "kernel", "auto"] | tuple[Factor, Factor] | None = None
    tail_align: tuple[Extent, Extent] | None = None
    balance_m: bool | None = None
    carry_over: bool | None = None
    task_n: Extent | None = None
    window: tuple[Extent, Extent] | None = None
    swizzle: tuple[Extent, Annotated[int, Range(0, 1)]] | None = None
    block: tuple[Extent, Extent] | None = None
    base_m: Extent | None = None
    base_n: Extent | None = None
    base_k: Extent | None = None
    k_l1_a: Extent | None = None
    k_l1_b: Extent | None = None
    scale_k_l1: Extent | None = None
    l1_buffers: Slots | None = None
    l0_buffers: Slots | None = None
    l0c_buffers: Slots | None = None
    unit_flag: bool | None = None
    pipeline: Literal["pingpong", "preload", "preload_async"] | None = None
    shuffle_k: bool | None = None
    l2_bypass: bool | Literal["auto"] | None = None
    aiv_per_aic: Annotated[int, Range(0, 2)] | None = None
    workspace_slots: Annotated[int, Range(1, 15)] | None = None
    broadcast_scales: bool | None = None
    epilogue: Literal["tiles", "rows"] | None = None
    round_rows: Annotated[int, Range(16, 1 << 40)] | None = None
    to_nz: Literal["none", "a", "b", "both"] | None = None
    library: bool | None = None

    @property
    def has_own_loop(self) -> bool:
        """Whether it spells out the loop over k, which a kernel that calls the Matmul library cannot choose."""
        return None not in (self.pipeline, self.l1_buffers, self.l0_buffers)
