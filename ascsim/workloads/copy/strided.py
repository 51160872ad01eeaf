"""The kernel of every copy that strides describe, and how each kind of pipeline is tiled."""

from collections.abc import Callable, Iterator
from math import isqrt, prod
from typing import NamedTuple

from ascsim import lang as asc
from ascsim.base.arith import align_down, align_up
from ascsim.workloads.kit import Chip
from ascsim.workloads.streaming.pipeline import Pipeline, input_tensor
from ascsim.workloads.streaming.transfers import BLOCK_BYTES, per_block
from ascsim.workloads.streaming.walks import GRANULE, Axis, Box, Walk, padded, pieces, sizes_of

from .layouts import Region, in_rows
from .matrices import FromNz, ToNz, Transposer, transposed_rows
from .problem import NZ_ROWS, nz_width
from .rows import Buffers, Picker, Relay

_WORTH_PICKING = 64  # elements in a row, where a transpose would do too


class Part(NamedTuple):
    region: Region
    walk: Walk


class Tiling(NamedTuple):
    pipeline: Callable[[Buffers], Pipeline]
    buffers: Buffers
    parts: tuple[Part, ...]
    outputs: int
    l2_bypass: bool


def strided_kernel(tiling: Tiling, *addresses: asc.GlobalAddress) -> None:
    tensors = [input_tensor(each, tiling.l2_bypass and i >= tiling.outputs) for i, each in enumerate(addresses)]
    pipeline, turn = tiling.pipeline(tiling.buffers), 0
    with pipeline.running():
        for number, (region, walk) in enumerate(tiling.parts):
            core = (asc.get_block_idx() - number) % asc.get_block_num()  # so that small parts go to different cores
            z, x = (tensors[tensor][offset] for tensor, offset in zip(region.tensors, region.offsets, strict=True))
            turn = pipeline.sweep(walk, core, turn, z, x)


class Method(NamedTuple):
    """How the tiles of a copy go through UB."""

    pipeline: Callable[[Buffers], Pipeline]
    cut: Callable[[Region, Buffers], Iterator[Part]]
    padding: tuple[int, int]  # that a tile's rows and columns are rounded up to
    loaded: int = 1  # elements of a source's buffer for each of the result's, or 0 if they share one
    stored: Callable[[Box], Box] = lambda tile: tile  # its axes as they are stored, with the columns last


def method_of(op: str, box: Box, dtype: asc.DataType, chip: Chip) -> Method:
    """`box` is that of the first region."""
    block, step = per_block(dtype), box[-1].strides[1] if box else 1
    if op == "to_nz":  # which stores only whole blocks
        return Method(ToNz, _cut_fractals, (NZ_ROWS, nz_width(dtype)), stored=lambda _: (Axis(block, (1,)),))
    if op == "from_nz":
        return Method(FromNz, _cut_fractals, (NZ_ROWS, nz_width(dtype)), stored=lambda tile: tile[::-1])
    if op in ("slice", "transpose") and step > 1:
        transposes = dtype.bits <= 32 and any(axis.strides[1] == 1 for axis in box)
        picks = (dtype.bits in (16, 32) or chip.register_vector) and dtype.nbytes(step) < BLOCK_BYTES
        if picks and (box[-1].size >= _WORTH_PICKING or not transposes):
            return Method(Picker, _cut_picks, (1, block), step)
        if transposes:
            return Method(Transposer, _cut_transposes, (transposed_rows(dtype), block))
    return Method(Relay, _cut_rows, (1, block), 0)


def _fitting(box: Box, buffers: Buffers, elements: int) -> Walk:
    return Walk.fitting(box, elements, per_block(buffers.dtype), buffers.transfers.shortest_store(buffers.dtype))


def _cut_rows(region: Region, buffers: Buffers) -> Iterator[Part]:
    yield Part(region, _fitting(in_rows(region.box), buffers, buffers.elements))


def _cut_picks(region: Region, buffers: Buffers) -> Iterator[Part]:
    yield Part(region, _fitting(region.box, buffers, buffers.elements))


def _cut_transposes(region: Region, buffers: Buffers) -> Iterator[Part]:
    """Tiles are square, unless one side is short."""
    *rest, strip = region.box
    box = tuple(sorted(rest, key=lambda axis: axis.strides[1] == 1))
    rows, row = transposed_rows(buffers.dtype), prod(padded(sizes_of(box), per_block(buffers.dtype)))
    most = max(align_down(max(isqrt(buffers.elements), buffers.elements // row), rows), 2 * rows)
    most = min(most, align_down(buffers.elements // (2 * per_block(buffers.dtype)), rows))
    walk = _fitting(box, buffers, buffers.elements // min(most, align_up(strip.size, rows)))
    return _in_strips(region, walk, strip, most, buffers.transfers.shortest_store(buffers.dtype))


def _cut_fractals(region: Region, buffers: Buffers) -> Iterator[Part]:
    """Tiles have whole rows, if 16 of those fit."""
    (batch, rows, columns), width = region.box, nz_width(buffers.dtype)
    height = max(NZ_ROWS, align_down(buffers.elements // align_up(columns.size, width), NZ_ROWS))
    extent = align_down(buffers.elements // height, width)
    least = 1 if buffers.transfers.padded_copy else width
    granule = extent if extent >= columns.size else min(extent, GRANULE)
    walk = Walk((batch,), columns, (), extent, granule, columns.size if extent >= columns.size else least)
    return _in_strips(region, walk, rows, height, 1)


def _in_strips(region: Region, walk: Walk, strip: Axis, height: int, least: int) -> Iterator[Part]:
    """Each tile of the walk gains a last axis, which is a piece of the strip's."""
    target, source = region.offsets
    for size, times in pieces(strip.size, height, least):
        strips = Axis(times, tuple(size * stride for stride in strip.strides))
        with_strips = walk._replace(outer=(*walk.outer, strips), inner=(*walk.inner, strip._replace(size=size)))
        yield Part(region._replace(offsets=(target, source)), with_strips)
        target, source = target + times * strips.strides[0], source + times * strips.strides[1]
