"""Checks of a ragged batch: the lengths of its sequences, and its heads."""

from collections.abc import Sequence
from typing import Annotated

from ascsim.workloads.kit import Range, ScenarioError

Length = Annotated[int, Range(0, 2**31 - 1)]


def check_lengths(q_lens: Sequence[int], kv_lens: Sequence[int], causal: bool) -> None:
    if len(kv_lens) != len(q_lens):
        raise ScenarioError(
            f"problem.kv_lens: needs a length for each of the {len(q_lens)} sequences in q_lens, not {len(kv_lens)}"
        )
    if not any(q_lens):
        raise ScenarioError("problem.q_lens: there are no queries. Give at least one sequence a length above 0.")
    for i, (queries, keys) in enumerate(zip(q_lens, kv_lens, strict=True)):
        if causal and keys < queries:
            raise ScenarioError(
                f"problem.kv_lens[{i}]: is {keys}, which is below q_lens[{i}], {queries}. A causal query sees its "
                "own key, so kv_lens counts the new tokens as well as the cached ones."
            )
        if queries and not keys:
            raise ScenarioError(f"problem.kv_lens[{i}]: is 0, so the queries of q_lens[{i}] have nothing to attend to")


def check_tokens(seq_lens: Sequence[int]) -> None:
    if not any(seq_lens):
        raise ScenarioError("problem.seq_lens: there are no tokens. Give at least one sequence a length above 0.")


def check_value_heads(nk: int, nv: int) -> None:
    if nv % nk:
        raise ScenarioError(f"problem.nv: must be a multiple of nk, but nv is {nv} and nk is {nk}")
