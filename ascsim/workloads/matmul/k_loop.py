"""A tile's loop over k, cut wherever any feed changes strip."""

from functools import lru_cache
from itertools import groupby, pairwise
from typing import NamedTuple

A, B, SCALES = range(3)  # the feeds, each a ring of L1 slots with a pair of flags for every slot


class Shape(NamedTuple):
    m: int
    n: int
    k: int
    first_k: int  # where the k loop starts; it wraps round
    has_a: bool = False  # all of A is in L1 from the block before
    keeps_a: bool = False


class Place(NamedTuple):
    """Where a stretch of k lies in one feed."""

    strip: int  # its number in the tile, or once the tile runs, its slot
    offset: int
    length: int  # of the strip
    begins: bool  # whether it is the first to read the strip
    ends: bool


class Step(NamedTuple):
    """A stretch of k."""

    k: int
    places: tuple[Place, ...]  # per feed


class KLoop(NamedTuple):
    runs: list[Step]  # in which no feed changes strip
    strips: list[list[tuple[int, int]]]  # per feed, the start and the length of each


@lru_cache(maxsize=64)
def k_loop(shape: Shape, strip_lengths: tuple[int, ...]) -> KLoop:
    starts = sorted({start for size in strip_lengths for start in range(0, shape.k, size)})
    runs = sorted(((k, end - k) for k, end in pairwise([*starts, shape.k])), key=lambda run: run[0] < shape.first_k)
    places: list[list[Place]] = []
    strips: list[list[tuple[int, int]]] = []
    for feed, size in enumerate(strip_lengths):
        places.append([])
        strips.append([])
        for number, (start, within) in enumerate(groupby(runs, lambda run: run[0] // size * size)):  # noqa: B023
            offsets, length = [k - start for k, _ in within], min(size, shape.k - start)
            first = None if feed == A and shape.has_a else offsets[0]
            last = None if feed == A and shape.keeps_a else offsets[-1]
            strips[-1].append((start, length))
            places[-1] += [Place(number, at, length, at == first, at == last) for at in offsets]
    return KLoop([Step(length, tuple(own)) for (_, length), *own in zip(runs, *places, strict=True)], strips)
