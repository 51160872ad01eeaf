"""Pad, UnPad, and the Transpose that takes a ConfusionTransposeTiling."""

from enum import IntEnum
from itertools import pairwise
from typing import Any, NamedTuple

from ascsim.base.arith import align_up, chunks
from ascsim.base.dtypes import float16, float32, int16, int32, uint16, uint32
from ascsim.isa.lanes import Extent
from ascsim.isa.lanewise import DUPLICATE
from ascsim.isa.op import Ref
from ascsim.library.matrix import Matrix
from ascsim.library.rearrange import FRACTAL, Axis, pack_rows, permute, rearrange, turn
from ascsim.library.routine import MOST_REPEATS, at, per_block
from ascsim.library.steps import Steps
from ascsim.recorder.core import Core

_WORDS = int16, uint16, float16, int32, uint32, float32


class Confusion(IntEnum):
    """The members of Ascend C's TransposeType that belong to this call."""

    TRANSPOSE_NZ2ND_0213 = 1
    TRANSPOSE_NZ2NZ_0213 = 2
    TRANSPOSE_NZ2NZ_012_WITH_N = 3
    TRANSPOSE_NZ2ND_012_WITH_N = 4
    TRANSPOSE_NZ2ND_012_WITHOUT_N = 5
    TRANSPOSE_NZ2NZ_012_WITHOUT_N = 6
    TRANSPOSE_ND2ND_ONLY = 7
    TRANSPOSE_ND2ND_021 = 13
    TRANSPOSE_ND2ND_102 = 14
    TRANSPOSE_ND2ND_210 = 15


_ORDERS = {
    Confusion.TRANSPOSE_ND2ND_021: (0, 2, 1),
    Confusion.TRANSPOSE_ND2ND_102: (1, 0, 2),
    Confusion.TRANSPOSE_ND2ND_210: (2, 1, 0),
}


def pad(core: Core, dst: Ref, src: Matrix, left: int, right: int, value: Any) -> None:
    """Rows of whole blocks keep their pitch, and get only `right` after their columns. Others grow to whole blocks."""
    block = per_block(dst)
    with Steps(core, "Pad", follows=src.pitch % block == 0) as steps:
        if src.pitch % block:
            pitch = left + src.pitch + right
            if steps.demands(pitch % block == 0, f"rows of whole blocks with their padding, not of {pitch:,} elements"):
                steps.step(DUPLICATE, src.rows * pitch, dst, scalar=value)
                rearrange(steps, dst, src.ref, [Axis(src.rows, pitch, src.pitch), Axis(src.pitch, 1, 1)], (left, 0))
            return
        start = src.columns - (src.pitch - block)
        if steps.demands(0 <= start <= block - right, "padding that lies in the last block of each row"):
            steps.copy(dst, src.ref, src.rows * src.pitch)
            steps.barrier()
            for first, rows in chunks(src.rows, MOST_REPEATS):
                last, lanes = at(dst, (first + 1) * src.pitch - block), ((1 << right) - 1 << start, 0)
                steps.lanewise(DUPLICATE, (last,), Extent(lanes, rows), (1, src.pitch_blocks), scalar=value)


def unpad(core: Core, dst: Ref, src: Matrix) -> None:
    with Steps(core, "UnPad") as steps:
        needs = f"rows of whole blocks and less padding than that, not {src.columns:,} of {src.pitch:,} elements"
        if steps.demands(src.pitch % per_block(dst) == 0 and src.columns > 0, needs):
            pack_rows(steps, dst, src)


def transpose(core: Core, dst: Ref, src: Ref, kind: Confusion, shape: tuple[int, ...]) -> None:
    """`shape` is that of a matrix, of three axes, or for NZ (batch, heads, rows, a head's columns)."""
    with Steps(core, "Transpose", follows=kind == Confusion.TRANSPOSE_ND2ND_ONLY) as steps:
        if kind in _ORDERS:
            if steps.demands(core.architecture.has_register_routines, f"a 950 for {kind.name}"):
                permute(steps, dst, src, shape, _ORDERS[kind])
        elif not steps.accepts(dst, _WORDS):
            return
        elif kind != Confusion.TRANSPOSE_ND2ND_ONLY:
            _heads(steps, dst, src, kind, _Heads(*shape))
        elif steps.demands(not any(size % FRACTAL for size in shape), f"multiples of {FRACTAL}, not {shape}"):
            turn(steps, dst, Matrix(src, shape[0], shape[1], shape[1]), shape[0])


class _Heads(NamedTuple):
    batch: int
    number: int
    rows: int
    columns: int


class _Layout(NamedTuple):
    """The strides of a tensor of heads, in elements. A fractal is that to the next sixteen columns."""

    batch: int
    row: int
    fractal: int
    head: int | None  # None if the heads lie side by side, in the columns of one matrix

    def place(self, head: int, column: int, columns: int) -> int:
        column += head * columns * (self.head is None)
        return head * (self.head or 0) + column // FRACTAL * self.fractal + column % FRACTAL


def _layouts(kind: Confusion, heads: _Heads) -> tuple[_Layout, _Layout]:
    """Of the target, and of the source."""
    _, number, rows, columns = heads
    width, hidden = align_up(columns, FRACTAL), align_up(number * columns, FRACTAL)
    apart = _Layout(number * rows * width, FRACTAL, rows * FRACTAL, rows * width)
    joined = _Layout(rows * hidden, FRACTAL, rows * FRACTAL, None)
    return {
        Confusion.TRANSPOSE_NZ2ND_0213: (_Layout(apart.batch, number * width, FRACTAL, width), apart),
        Confusion.TRANSPOSE_NZ2NZ_0213: (_Layout(apart.batch, number * width, number * FRACTAL, FRACTAL), apart),
        Confusion.TRANSPOSE_NZ2NZ_012_WITH_N: (apart, joined),
        Confusion.TRANSPOSE_NZ2ND_012_WITH_N: (apart._replace(row=width, fractal=FRACTAL), joined),
        Confusion.TRANSPOSE_NZ2ND_012_WITHOUT_N: (joined._replace(row=hidden, fractal=FRACTAL), apart),
        Confusion.TRANSPOSE_NZ2NZ_012_WITHOUT_N: (joined, apart),
    }[kind]


def _heads(steps: Steps, dst: Ref, src: Ref, kind: Confusion, heads: _Heads) -> None:
    """Each move takes columns of one head that lie in one fractal on both sides. The padding of the target is 0."""
    target, source = _layouts(kind, heads)
    if heads.columns % FRACTAL:
        steps.step(DUPLICATE, heads.batch * target.batch, dst, scalar=0)
    for head in range(heads.number):
        shifted = range(-head * heads.columns % FRACTAL, heads.columns, FRACTAL)
        cuts = sorted({*range(0, heads.columns, FRACTAL), *shifted, heads.columns})
        for start, end in pairwise(cuts):
            axes = Axis(heads.batch, target.batch, source.batch), Axis(heads.rows, target.row, source.row)
            skip = target.place(head, start, heads.columns), source.place(head, start, heads.columns)
            rearrange(steps, dst, src, [*axes, Axis(end - start, 1, 1)], skip)
