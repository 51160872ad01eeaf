"""The scenario keys of reduce_sum, and its FP64 reference."""

from collections.abc import Iterator
from math import prod
from typing import Annotated, Literal

import numpy as np
from attrs import frozen

from ascsim.workloads.kit import Arrays, Piece, Positive, Range, ScenarioError, bands


@frozen
class Problem:
    shape: tuple[Positive, ...]
    dtype: Literal["fp16", "bf16", "fp32"]
    axis: int = -1

    def __attrs_post_init__(self) -> None:
        if not -len(self.shape) <= self.axis < len(self.shape):
            raise ScenarioError(f"problem.axis: a shape of {len(self.shape)} axes has no axis {self.axis}")

    @property
    def sizes(self) -> tuple[int, int, int]:
        """Before the axis, along it, and after it."""
        axis = self.axis % len(self.shape)
        return prod(self.shape[:axis]), self.shape[axis], prod(self.shape[axis + 1 :])


@frozen
class Mapping:
    cores: Annotated[int, Range(1, 4096)] | None = None
    buffers: Annotated[int, Range(1, 4)] = 2


def reference(problem: Problem, given: Arrays) -> Iterator[Piece]:
    outer, terms, inner = problem.sizes
    x = given["x"].reshape(problem.sizes)
    for band in bands(outer, terms * inner):
        yield Piece("y", (outer, inner), band, x[band].sum(axis=1, dtype=np.float64))
