"""Steps that move the elements of a tensor into another layout."""

from collections.abc import Sequence
from typing import NamedTuple

from ascsim.base.dtypes import uint16
from ascsim.isa.indexed import EVERY_LANE, GATHER_MASK, SieveFields
from ascsim.isa.op import Ref
from ascsim.isa.rearrangements import MOVE_ELEMENTS, MOVE_RUNS
from ascsim.isa.shuffles import LISTED_BLOCKS, TRANS_DATA_TO_5HD, ListFields
from ascsim.library.matrix import Matrix
from ascsim.library.routine import at, per_block, viewed
from ascsim.library.steps import Steps
from ascsim.program.pattern import BLOCK_BYTES, Pattern

FRACTAL = 16  # the rows and the columns of one in NZ, whatever the type


class Axis(NamedTuple):
    """In elements."""

    length: int
    dst_stride: int
    src_stride: int


def dense_strides(shape: Sequence[int]) -> list[int]:
    strides = [1]
    for length in reversed(shape[1:]):
        strides.insert(0, strides[0] * length)
    return strides


def rearrange(steps: Steps, dst: Ref, src: Ref, axes: Sequence[Axis], skip: tuple[int, int] = (0, 0)) -> None:
    """One instruction that stands in, and a barrier. `skip` is the elements before its start in dst, and in src."""
    size, axes = dst.dtype.sizeof(), [axis for axis in axes if axis.length != 1]
    if any(axis.length <= 0 for axis in axes):
        return
    written = Pattern(((skip[0] * size, size),), tuple((axis.length, axis.dst_stride * size) for axis in axes))
    read = Pattern(((skip[1] * size, size),), tuple((axis.length, axis.src_stride * size) for axis in axes))
    is_in_runs = not axes or (axes[-1].dst_stride == 1 and axes[-1].src_stride <= 1)
    steps.core.issue(MOVE_RUNS if is_in_runs else MOVE_ELEMENTS, (dst, src, written.merged(), read.merged()))
    steps.barrier()


def permute(steps: Steps, dst: Ref, src: Ref, shape: Sequence[int], order: Sequence[int]) -> None:
    """As NumPy's transpose of an array of that shape."""
    lengths, strides = [shape[axis] for axis in order], dense_strides(shape)
    rearrange(steps, dst, src, list(map(Axis, lengths, dense_strides(lengths), (strides[axis] for axis in order))))


def pack_rows(steps: Steps, dst: Ref, src: Matrix) -> None:
    """Drop the padding of each row. A2's library does that to bytes in pairs."""
    if not steps.follows:
        rearrange(steps, dst, src.ref, [Axis(src.rows, src.columns, src.pitch), Axis(src.columns, 1, 1)])
        return
    refs, columns = (dst, src.ref), src.columns
    if dst.dtype.bits == 8:
        steps.demands(columns % 2 == 0, f"rows of an even number of bytes, not {columns:,}")
        refs, columns = (viewed(dst, uint16), viewed(src.ref, uint16)), columns // 2
    steps.core.issue(GATHER_MASK, (*refs, EVERY_LANE, columns, SieveFields(1, src.rows, src.pitch_blocks, 0)))


def turn(steps: Steps, dst: Ref, src: Matrix, height: int) -> None:
    """Transpose by TransDataTo5HD, into rows of `height`, a multiple of 16. The source's rows repeat to fill that."""
    block, whole = per_block(dst), src.rows // LISTED_BLOCKS
    across = Axis(src.columns // block, block * height, block)
    dsts = [at(dst, row * height + part) for row in range(block) for part in range(0, LISTED_BLOCKS, block)]
    down = Axis(whole, LISTED_BLOCKS, LISTED_BLOCKS * src.pitch)
    _by_lists(steps, dsts, [src.at(row) for row in range(LISTED_BLOCKS)], down, across)
    if rest := src.rows % LISTED_BLOCKS:
        srcs = [src.at(whole * LISTED_BLOCKS + row % rest) for row in range(LISTED_BLOCKS)]
        _by_lists(steps, [at(ref, whole * LISTED_BLOCKS) for ref in dsts], srcs, down._replace(length=1), across)


def turn_back(steps: Steps, dst: Ref, src: Matrix) -> None:
    """The same for a source whose columns are a multiple of 16, and whose rows are a multiple of a block."""
    block = per_block(dst)
    parts = range(0, LISTED_BLOCKS, block)
    srcs = [src.at(row, part) for part in parts for row in range(block)]
    dsts = [at(dst, (row + part) * src.rows) for row in range(block) for part in parts]
    across = Axis(src.columns // LISTED_BLOCKS, LISTED_BLOCKS * src.rows, LISTED_BLOCKS)
    _by_lists(steps, dsts, srcs, Axis(src.rows // block, block, block * src.pitch), across)


def _by_lists(steps: Steps, dsts: list[Ref], srcs: list[Ref], *axes: Axis) -> None:
    """The lists are those of the first tile. Repeats run along the axis that has more tiles."""
    outer, inner = sorted(axes, key=lambda axis: axis.length)
    size = dsts[0].dtype.sizeof()
    for place in range(outer.length):
        for first, repeats in steps.repeats(inner.length):
            to = tuple(at(ref, place * outer.dst_stride + first * inner.dst_stride) for ref in dsts)
            of = tuple(at(ref, place * outer.src_stride + first * inner.src_stride) for ref in srcs)
            strides = (stride * size // BLOCK_BYTES * (repeats > 1) for stride in inner[1:])
            steps.core.issue(TRANS_DATA_TO_5HD, (to, of, ListFields(False, False, repeats, *strides)))
