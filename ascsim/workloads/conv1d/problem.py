"""The scenario keys of causal_conv1d, and its FP64 reference."""

from collections.abc import Iterator
from itertools import accumulate
from typing import Annotated, Literal

import numpy as np
from attrs import frozen

from ascsim.workloads.activations import silu
from ascsim.workloads.kit import Arrays, Natural, Piece, Positive, Range, ScenarioError, bands, exact
from ascsim.workloads.lengths import check_tokens

Kernel = Literal["fn", "update"]


@frozen
class Problem:
    seq_lens: tuple[Natural, ...]
    channels: Positive
    width: Annotated[int, Range(2, 16)]
    dtype: Literal["fp16", "bf16", "fp32"]
    bias: bool = False

    def __attrs_post_init__(self) -> None:
        check_tokens(self.seq_lens)
        if self.tokens >= 1 << 31:
            raise ScenarioError(f"problem.seq_lens: {self.tokens:,} tokens are more than an int32 can count")

    @property
    def tokens(self) -> int:
        return sum(self.seq_lens)

    @property
    def starts(self) -> list[int]:
        """Each sequence's first token, and lastly the total."""
        return [0, *accumulate(self.seq_lens)]

    @property
    def state_shape(self) -> tuple[int, int, int]:
        return len(self.seq_lens), self.width - 1, self.channels


@frozen
class Mapping:
    cores: Annotated[int, Range(1, 4096)] | None = None
    kernel: Kernel | None = None
    channels_per_tile: Annotated[int, Range(1, 1 << 21)] | None = None


def reference(problem: Problem, given: Arrays) -> Iterator[Piece]:
    weight, shape = exact(given["weight"]), (problem.tokens, problem.channels)
    bias = exact(given["bias"]) if problem.bias else 0
    for sequence, (start, length) in enumerate(zip(problem.starts, problem.seq_lens, strict=False)):
        history = exact(given["state"][sequence])
        for tokens in bands(length, problem.channels, start):
            seen = np.vstack([history, exact(given["x"][tokens])])
            windows = np.lib.stride_tricks.sliding_window_view(seen, problem.width, axis=0)
            yield Piece("y", shape, tokens, silu(np.einsum("tcw,wc->tc", windows, weight) + bias))
            history = seen[1 - problem.width :]
        yield Piece("state", problem.state_shape, slice(sequence, sequence + 1), history[None])
