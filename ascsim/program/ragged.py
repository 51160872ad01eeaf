"""Lists of different lengths, in two flat arrays."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from ascsim.program.pattern import Ints, expand


class Ragged(NamedTuple):
    """List i is `items[bounds[i] : bounds[i + 1]]`."""

    bounds: Ints
    items: NDArray[Any]

    @classmethod
    def of(cls, lists: Sequence[ArrayLike], dtype: DTypeLike = np.int64) -> "Ragged":
        arrays = list(map(np.asarray, lists))
        return cls.cut(np.concatenate([[], *arrays], dtype=dtype, casting="unsafe"), list(map(len, arrays)))

    @classmethod
    def cut(cls, items: NDArray[Any], lengths: ArrayLike) -> "Ragged":
        return cls(np.append(0, np.cumsum(lengths, dtype=np.int64)), items)

    @classmethod
    def joined(cls, parts: Sequence["Ragged"]) -> "Ragged":
        return cls.cut(np.concatenate([part.items for part in parts]), np.concatenate([part.lengths for part in parts]))

    @property
    def lengths(self) -> Ints:
        return np.diff(self.bounds)

    def span(self, index: int) -> slice:
        return slice(int(self.bounds[index]), int(self.bounds[index + 1]))

    def at(self, index: int) -> NDArray[Any]:
        return self.items[self.span(index)]

    def take(self, indices: NDArray[Any]) -> "Ragged":
        lengths = self.lengths[indices]
        return Ragged.cut(self.items[expand(self.bounds[indices], lengths)], lengths)

    def tuples(self) -> list[tuple[int, ...]]:
        items = self.items.tolist()
        return [tuple(items[first:last]) for first, last in pairwise(self.bounds.tolist())]
