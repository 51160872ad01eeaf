"""The scenario keys of attention."""

from collections.abc import Callable
from typing import Annotated, Any, Literal

from attrs import frozen

from ascsim.base.errors import ScenarioError
from ascsim.files.records import Positive, Range

MAX_SPLITS = 128  # the merge holds the weights of all parts at once
Length = Annotated[int, Range(0, 2**31 - 1)]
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
        self._check_lengths()

    def _check_lengths(self) -> None:
        if len(self.kv_lens) != len(self.q_lens):
            raise ScenarioError(
                f"problem.kv_lens: needs a length for each of the {len(self.q_lens)} sequences in q_lens, "
                f"not {len(self.kv_lens)}"
            )
        if not any(self.q_lens):
            raise ScenarioError("problem.q_lens: there are no queries. Give at least one sequence a length above 0.")
        for i, (queries, keys) in enumerate(zip(self.q_lens, self.kv_lens, strict=True)):
            if self.causal and keys < queries:
                raise ScenarioError(
                    f"problem.kv_lens[{i}]: is {keys}, which is below q_lens[{i}], {queries}. A causal query sees its "
                    "own key, so kv_lens counts the new tokens as well as the cached ones."
                )
            if queries and not keys:
                raise ScenarioError(
                    f"problem.kv_lens[{i}]: is 0, so the queries of q_lens[{i}] have nothing to attend to"
                )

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
