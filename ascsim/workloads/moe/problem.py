"""The scenario keys of gating, of the permute and of its inverse."""

from functools import cached_property
from typing import Annotated, Any, Literal

from attrs import frozen

from ascsim.workloads.buffers import MAX_ROWS
from ascsim.workloads.groups import group_experts, group_sizes
from ascsim.workloads.kit import GroupListType, Natural, Positive, Range, ScenarioError

Cores = Annotated[int, Range(1, 4096)]
Buffers = Annotated[int, Range(1, 4)]
_MAX_SLOTS = (1 << 31) - 1  # row numbers are int32


@frozen(kw_only=True)
class _Choice:
    tokens: Natural
    experts: Positive
    top_k: Annotated[int, Range(1, 1024)]

    def __attrs_post_init__(self) -> None:
        if self.top_k > self.experts:
            raise ScenarioError(f"problem.top_k: must be at most the {self.experts} experts, not {self.top_k}")

    @property
    def slots(self) -> int:
        """A slot is one token's choice of one expert."""
        return self.tokens * self.top_k


@frozen(kw_only=True)
class Gating(_Choice):
    experts: Annotated[int, Range(1, 2048)]
    dtype: Literal["fp16", "bf16", "fp32"]
    scores: Literal["softmax", "sigmoid"] = "softmax"
    bias: bool = False
    groups: Annotated[int, Range(1, 32)] = 1
    top_groups: Positive | None = None
    renormalise: bool | None = None

    def __attrs_post_init__(self) -> None:
        super().__attrs_post_init__()
        if self.experts % self.groups:
            raise ScenarioError(f"problem.groups: {self.groups} groups do not divide the {self.experts} experts")
        if self.groups > 1 and self.top_groups is None:
            raise ScenarioError("problem.top_groups: required when there are several groups, but missing")
        if self.kept_groups > self.groups:
            raise ScenarioError(f"problem.top_groups: must be at most the {self.groups} groups, not {self.top_groups}")
        if self.top_k > (kept := self.kept_groups * self.experts // self.groups):
            raise ScenarioError(f"problem.top_k: must be at most the {kept} experts of top_groups, not {self.top_k}")

    @property
    def kept_groups(self) -> int:
        return self.top_groups or 1

    @property
    def drops_groups(self) -> bool:
        """Groups of one expert drop none that would have been chosen."""
        return self.kept_groups < self.groups < self.experts

    @property
    def sums_to_one(self) -> bool:
        return self.scores == "sigmoid" if self.renormalise is None else self.renormalise


@frozen(kw_only=True)
class Routed(_Choice):
    experts: Annotated[int, Range(1, 10_240)]
    cols: Positive
    dtype: str
    group_list: tuple[Any, ...] | None = None
    group_list_type: GroupListType = "count"
    seed: Natural = 0

    def __attrs_post_init__(self) -> None:
        super().__attrs_post_init__()
        if self.slots > _MAX_SLOTS:
            raise ScenarioError(f"problem.tokens: tokens x top_k may be at most {_MAX_SLOTS:,}, as rows are int32")
        if self.local_experts > self.experts:
            raise ScenarioError(
                f"problem.group_list: is for {self.local_experts} experts, but problem.experts is {self.experts}"
            )
        if self.rows > self.slots:
            raise ScenarioError(
                f"problem.group_list: adds up to {self.rows:,} rows, but tokens x top_k is only {self.slots:,}"
            )

    @cached_property
    def counts(self) -> list[int] | None:
        """The rows of each local expert, if they are given."""
        if self.group_list is None:
            return None
        sizes = group_sizes(self.group_list, self.group_list_type)
        experts = group_experts(self.group_list, self.group_list_type)
        counts = [0] * (max(experts) + 1)
        for expert, size in zip(experts, sizes, strict=True):
            counts[expert] += size
        return counts

    @property
    def local_experts(self) -> int:
        return len(self.counts) if self.counts else self.experts

    @property
    def rows(self) -> int:
        """Of the expanded tensor: one for each slot whose expert is local."""
        return sum(self.counts) if self.counts else self.slots


@frozen(kw_only=True)
class Permute(Routed):
    dtype: Literal["fp16", "bf16", "fp32", "int8"]
    out_dtype: Literal["fp16", "bf16", "fp32", "int8"] | None = None

    def __attrs_post_init__(self) -> None:
        super().__attrs_post_init__()
        if self.out_dtype not in (None, self.dtype, "int8"):
            raise ScenarioError(f"problem.out_dtype: rows stay {self.dtype} or become int8, not {self.out_dtype}")

    @property
    def quantises(self) -> bool:
        return self.out_dtype == "int8" != self.dtype


@frozen(kw_only=True)
class Unpermute(Routed):
    dtype: Literal["fp16", "bf16", "fp32"]


@frozen(kw_only=True)
class GatingMapping:
    cores: Cores | None = None
    kernel: Literal["by_row", "by_tile"] | None = None
    rows_per_tile: Annotated[int, Range(1, MAX_ROWS)] | None = None
    buffers: Buffers | None = None


@frozen(kw_only=True)
class RowsMapping:
    cores: Cores | None = None
    cols_per_tile: Annotated[int, Range(1, 1 << 21)] | None = None
    buffers: Buffers | None = None


@frozen(kw_only=True)
class PermuteMapping(RowsMapping):
    sort_tile: Annotated[int, Range(32, 8160)] | None = None
