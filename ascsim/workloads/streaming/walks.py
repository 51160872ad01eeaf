"""How tensors are cut into tiles, and how the tiles are dealt to cores."""

from collections.abc import Iterable, Iterator, Sequence
from math import prod
from typing import NamedTuple

from ascsim.base.arith import align_down, align_up, ceildiv, chunks, share

GRANULE = 256  # elements, so that every core's band starts on a cache line
_TILES_PER_REPLAY = 16


class Axis(NamedTuple):
    size: int
    strides: tuple[int, ...]  # in elements, in each tensor: the target's comes first


Box = tuple[Axis, ...]


def dense_strides(shape: Sequence[int]) -> list[int]:
    return [prod(shape[axis + 1 :]) for axis in range(len(shape))]


def box_of(shape: Sequence[int], *strides: Sequence[int]) -> Box:
    return tuple(Axis(size, tuple(each)) for size, *each in zip(shape, *strides, strict=True))


def sizes_of(box: Box) -> list[int]:
    return [axis.size for axis in box]


def padded(shape: Sequence[int], lanes: int) -> list[int]:
    """As it lies in UB, where each row starts on a block."""
    return [*shape[:-1], align_up(shape[-1], lanes)]


def merged(axes: Iterable[Axis]) -> Box:
    """Without the axes of size 1, and with neighbours joined wherever every tensor runs on from one to the next."""
    kept: list[Axis] = []
    for size, strides in axes:
        if size > 1:
            joins = kept and kept[-1].strides == tuple(stride * size for stride in strides)
            kept.append(Axis(size * kept.pop().size if joins else size, strides))
    return tuple(kept)


def offsets_at(number: int, box: Box, tensors: int) -> list[int]:
    """Where an element lies in each tensor, from its number in row-major order."""
    offsets = [0] * tensors
    for size, strides in reversed(box):
        number, place = divmod(number, size)
        offsets = [offset + place * stride for offset, stride in zip(offsets, strides, strict=True)]
    return offsets


def pieces(length: int, extent: int, least: int) -> list[tuple[int, int]]:
    """(length, how many in a row). A last piece that would be under `least` takes so much from the one before."""
    whole, rest = divmod(length, extent)
    if whole and 0 < rest < least:
        found = [(extent, whole - 1), (extent - least, 1), (least + rest, 1)]
    else:
        found = [(extent, whole), (rest, 1)]
    return [(size, times) for size, times in found if size and times]


class Batch(NamedTuple):
    """Tiles of one shape, that follow each other along its first axis."""

    offsets: list[int]
    box: Box
    tiles: int


class Walk(NamedTuple):
    """A tile is a piece of the `split` axis, with all of the `inner` ones. Each core takes a band of such pieces."""

    outer: Box
    split: Axis
    inner: Box
    extent: int  # of a tile along the split axis
    granule: int = 1  # cores get whole numbers of these
    least: int = 1  # that a piece may be cut to

    @classmethod
    def fitting(cls, box: Box, tile_elems: int, lanes: int, least: int) -> "Walk":
        """With as many whole axes as a tile holds, when its rows are padded to `lanes`.

        Where it can, it keeps every tile at `least` elements.
        """
        for split, inner in enumerate(dense_strides(padded(sizes_of(box), lanes))[:-1]):
            if extent := tile_elems // inner:
                rows = ceildiv(least, prod(sizes_of(box[split + 1 :])))
                rows = rows if extent >= 2 * rows else 1
                return cls(box[:split], box[split], box[split + 1 :], extent, rows, rows)
        extent = align_down(tile_elems, lanes)
        return cls(box[:-1], box[-1], (), extent, min(GRANULE, extent), least)

    @property
    def fewest_tiles(self) -> int:
        return prod(sizes_of(self.outer)) * ceildiv(self.split.size, self.extent)

    @property
    def smallest_tile(self) -> Box:
        return self.split._replace(size=min(self.split.size, self.least)), *self.inner

    def batches(self, core: int, cores: int) -> Iterator[Batch]:
        strides = self.split.strides
        for line, start, length in self._runs(core, cores):
            origin = offsets_at(line, self.outer, len(strides))
            for size, times in pieces(length, self.extent, self.least):
                for _, tiles in chunks(times, _TILES_PER_REPLAY):
                    offsets = [offset + start * stride for offset, stride in zip(origin, strides, strict=True)]
                    yield Batch(offsets, (Axis(size, strides), *self.inner), tiles)
                    start += size * tiles

    def _runs(self, core: int, cores: int) -> Iterator[tuple[int, int, int]]:
        """(line of the outer axes, start, length) of each stretch of the split axis that a core has."""
        per_line = max(1, ceildiv(self.split.size - self.least + 1, self.granule))
        first, left = share(prod(sizes_of(self.outer)) * per_line, cores, core)
        while left:
            line, begin = divmod(first, per_line)
            count = min(left, per_line - begin)
            end = self.split.size if begin + count == per_line else (begin + count) * self.granule
            yield line, begin * self.granule, end - begin * self.granule
            first, left = first + count, left - count


def even_tile(band: int, room: int) -> int:
    """The tile that cuts a core's band into the fewest equal pieces, of at most `room` elements."""
    room = max(32, align_down(room, GRANULE))
    return min(room, align_up(ceildiv(band, ceildiv(band, room)), GRANULE))
