"""A reference that works a piece at a time, since whole tensors in FP64 take up to 16 times their own size."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np
from attrs import frozen
from numpy.typing import NDArray

from ascsim.base.arith import chunks
from ascsim.workloads.contract import Arrays

_BAND_ELEMENTS = 1 << 20


class Piece(NamedTuple):
    output: str
    shape: tuple[int, ...]  # of the whole output
    where: slice | tuple[slice, ...]  # in the output, flattened if `values` has one axis
    values: NDArray[Any]

    def within(self, whole: NDArray[Any]) -> NDArray[Any]:
        return whole.reshape(-1 if self.values.ndim == 1 else self.shape)[self.where]


@frozen
class Piecewise:
    """`pieces(problem, inputs)` takes the inputs in their own types, and covers each output once.

    An output that `may_tie` has several right answers. It is shown among the inputs, to say which the kernel took.
    """

    pieces: Callable[[Any, Arrays], Iterator[Piece]]
    may_tie: tuple[str, ...] = ()

    def __call__(self, problem: Any, given: Arrays) -> Arrays:
        outputs: dict[str, NDArray[np.float64]] = {}
        for piece in self.pieces(problem, given):
            if piece.output not in outputs:
                outputs[piece.output] = np.zeros(piece.shape)
            piece.within(outputs[piece.output])[...] = piece.values
        return outputs


def exact(values: NDArray[Any]) -> NDArray[Any]:
    return values.astype(np.int64 if values.dtype.kind in "iu" else np.float64)


def slices(length: int, step: int, start: int = 0) -> list[slice]:
    return [slice(start + first, start + first + count) for first, count in chunks(length, step)]


def bands(rows: int, width: int = 1, start: int = 0) -> list[slice]:
    """Of rows that have `width` elements each, as many at a time as make a piece."""
    return slices(rows, max(1, _BAND_ELEMENTS // width), start)
