"""The scenario keys of attention."""

from collections.abc import Callable
from typing import Annotated, Any, Literal

from attrs import frozen

from ascsim.workloads.kit import Positive, Range, ScenarioError
from ascsim.workloads.lengths import Length, check_lengths

MAX_SPLITS = 128  # the merge holds the weights of all parts at once
HeadSize = Annotated[int, Range(1, 1024)]


@frozen(kw_only=True)
class Problem:
    q_lens: tuple[Length, ...]
    kv_lens: tuple[Length, ...]
    heads: Positive
    kv_heads: Positive
    head_dim: HeadSize
    causal: bool = True
    dtype: Literal["fp16", "bf16"]
    v_head_dim: HeadSize | None = None
    page_size: Positive | None = None
    shared_kv: bool = False

    def __attrs_post_init__(self) -> None:
        if self.heads % self.kv_heads:
            raise ScenarioError(
                f"problem.heads: must be a multiple of kv_heads, which is {self.kv_heads}, not {self.heads}"
            )
        if self.shared_kv and self.value_dim > self.head_dim:
            raise ScenarioError(
                "problem.v_head_dim: with shared_kv the values are the first columns of the keys, so it must be at "
                f"most head_dim, {self.head_dim}, not {self.value_dim}"
            )
        check_lengths(self.q_lens, self.kv_lens, self.causal)

    @property
    def value_dim(self) -> int:
        return self.v_head_dim or self.head_dim

    @property
    def group(self) -> int:
        """The query heads that share one KV head."""
        return self.heads // self.kv_heads


@frozen(kw_only=True)
class Mapping:
    cores: Annotated[int, Range(1, 4096)] | None = None
    scheduler: Literal["round_robin", "snake", "contiguous", "longest_first"] | Callable[..., Any] | None = None
    block_q: Annotated[int, Range(1, 128)] | None = None
    block_kv: Annotated[int, Range(64, 512)] | None = None
    ring_slots: Annotated[int, Range(1, 4)] | None = None
    kv_splits: Annotated[int, Range(1, MAX_SPLITS)] | None = None
    exchange: Literal["gm", "direct"] | None = None
    overlap_tasks: bool | None = None
    key_multiple: Annotated[int, Range(1, 512)] | None = None
