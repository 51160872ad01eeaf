"""The scenario keys of RGDR, and its FP64 reference."""

from collections.abc import Iterator
from itertools import pairwise
from typing import Annotated, Any, Literal

import numpy as np
from attrs import frozen
from numpy.typing import NDArray

from ascsim.workloads.kit import Arrays, Natural, Piece, Positive, Range, ScenarioError, bands, exact
from ascsim.workloads.lengths import check_tokens, check_value_heads

KernelName = Literal["lite", "v310", "a2", "fla"]
Buffers = Annotated[int, Range(1, 3)]
_PER_TOKEN = "query", "key", "value", "beta", "g", "gk"


@frozen
class Problem:
    seq_lens: tuple[Natural, ...]
    nk: Positive
    nv: Positive
    dk: Positive
    dv: Positive
    state_dtype: Literal["fp16", "bf16", "fp32"] | None = None
    g: bool = True
    gk: Literal["none", "per_head", "per_channel"] = "none"
    accepted_tokens: tuple[Natural, ...] | None = None
    state_indices: tuple[Annotated[int, Range(0, 2**31 - 1)], ...] | None = None
    state_slots: Positive | None = None
    scale: float = 1.0

    def __attrs_post_init__(self) -> None:
        check_tokens(self.seq_lens)
        check_value_heads(self.nk, self.nv)
        if self.accepted_tokens is not None:
            if len(self.accepted_tokens) != len(self.seq_lens):
                raise ScenarioError(
                    f"problem.accepted_tokens: needs one count for each of the {len(self.seq_lens)} sequences, "
                    f"not {len(self.accepted_tokens)}"
                )
            for i, (accepted, length) in enumerate(zip(self.accepted_tokens, self.seq_lens, strict=True)):
                if length and not 1 <= accepted <= length:
                    raise ScenarioError(
                        f"problem.accepted_tokens[{i}]: must be from 1 to the sequence's length, {length}, "
                        f"not {accepted}"
                    )
        if self.state_indices is None:
            if self.slots < self.tokens:
                raise ScenarioError(
                    f"problem.state_slots: without state_indices, the {self.tokens} tokens need a slot each"
                )
            return
        if len(self.state_indices) != self.tokens:
            raise ScenarioError(
                f"problem.state_indices: needs one slot for each of the {self.tokens} tokens that seq_lens adds up to, "
                f"not {len(self.state_indices)}"
            )
        for i, slot in enumerate(self.state_indices):
            if slot >= self.slots:
                raise ScenarioError(f"problem.state_indices[{i}]: must be below state_slots, {self.slots}, not {slot}")

    @property
    def tokens(self) -> int:
        return sum(self.seq_lens)

    @property
    def slots(self) -> int:
        return self.state_slots or max(self.tokens, max(self.state_indices or [0]) + 1)


@frozen
class Mapping:
    kernel: KernelName | None = None
    scheduler: Literal["round_robin", "quota", "longest_first"] | None = None
    budget: Literal["vendor", "corrected"] = "vendor"
    v_step: Annotated[int, Range(1, 1 << 16)] | None = None
    state_out_buffers: Buffers | None = None
    attn_out_buffers: Buffers | None = None
    cores: Annotated[int, Range(1, 4096)] | None = None


def inputs(problem: Problem, rng: np.random.Generator) -> Arrays:
    """As in a model: unit-length queries and keys, beta in (0, 1), and gates that are logarithms of a decay."""
    t, nv = problem.tokens, problem.nv
    query, key = rng.standard_normal((2, t, problem.nk, problem.dk)) / np.sqrt(problem.dk)
    gk_shape = (t, nv, problem.dk) if problem.gk == "per_channel" else (t, nv)
    return {
        "query": query,
        "key": key,
        "beta": rng.random((t, nv)),
        "g": -rng.random((t, nv)),
        "gk": -rng.random(gk_shape),
    }


def reference(problem: Problem, given: Arrays) -> Iterator[Piece]:
    slots, states = given["state_indices"].tolist(), given["state"]
    last_writer = {slot: token for token, slot in enumerate(slots)}
    first = 0
    for sequence, length in enumerate(problem.seq_lens):
        if length:
            accepted = problem.accepted_tokens[sequence] if problem.accepted_tokens else 1
            s = exact(states[slots[first + accepted - 1]])
        for j in range(first, first + length):
            s, out = _step(problem, s, {name: exact(given[name][j]) for name in _PER_TOKEN if name in given})
            yield Piece("out", given["value"].shape, slice(j, j + 1), out[None])
            if last_writer[slots[j]] == j:
                yield Piece("state", states.shape, slice(slots[j], slots[j] + 1), s[None])
        first += length
    for before, after in pairwise([-1, *sorted(last_writer), len(states)]):
        for untouched in bands(after - before - 1, states[0].size, before + 1):
            yield Piece("state", states.shape, untouched, exact(states[untouched]))


def _step(problem: Problem, s: NDArray[Any], token: Arrays) -> tuple[NDArray[Any], NDArray[Any]]:
    """The state after one token, and its output."""
    query, key = (token[name].repeat(problem.nv // problem.nk, axis=0) for name in ("query", "key"))
    if problem.g:
        s = s * np.exp(token["g"])[:, None, None]
    if problem.gk != "none":
        s = s * np.exp(token["gk"]).reshape(problem.nv, 1, -1)
    delta = token["beta"][:, None] * (token["value"] - np.einsum("hvk,hk->hv", s, key))
    s = s + delta[:, :, None] * key[:, None, :]
    return s, np.einsum("hvk,hk->hv", s, problem.scale * query)
