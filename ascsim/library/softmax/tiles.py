"""The rows that a softmax has in hand, and the three ways in which A2's library reduces them."""

from attrs import frozen

from ascsim.base.arith import ceildiv
from ascsim.base.dtypes import float32
from ascsim.isa.enums import RoundMode
from ascsim.isa.lanes import Extent
from ascsim.isa.op import Op, Ref
from ascsim.library.matrix import Matrix
from ascsim.library.routine import BLOCK, REPEAT, at
from ascsim.library.row_extrema import Family
from ascsim.library.row_steps import WIDE, by_rows, fold_strips, fold_wide_rows, reduce_rows, spread
from ascsim.library.softmax.tiling import SPECIAL_PITCH
from ascsim.library.steps import Steps


@frozen
class Tile:
    """A statistic is a value for each row, spread over `width` elements. `work` is always a repeat for each row."""

    steps: Steps
    first: int  # its place among all the rows
    rows: int
    columns: int
    pitch: int
    width: int  # 1 if the statistics are packed

    @property
    def size(self) -> int:
        return self.rows * self.pitch

    @property
    def statistic_size(self) -> int:
        return self.rows * self.width

    def part(self, matrix: Ref) -> Ref:
        return at(matrix, self.first * self.pitch)

    def statistic(self, statistics: Ref) -> Ref:
        return at(statistics, self.first * self.width)

    def matrix(self, ref: Ref) -> Matrix:
        return Matrix(ref, self.rows, self.columns, self.pitch)

    def second_half(self, work: Ref) -> Ref:
        return at(work, self.rows * REPEAT // 2)

    def widened(self, count: int, src: Ref, room: Ref) -> Ref:
        """A tensor in fp32: itself, or else a cast of it in `room`. No barrier follows."""
        if src.dtype is float32:
            return src
        self.steps.cast(count, room, src)
        return room

    def narrow(self, count: int, dst: Ref, src: Ref) -> None:
        self.steps.cast(count, dst, src, RoundMode.CAST_ROUND if self.steps.follows else RoundMode.CAST_NONE)

    def reduce(self, ops: Family, dst: Ref, src: Ref, work: Ref) -> None:
        """Into a statistic."""
        steps = self.steps
        reduce_rows(steps, ops, dst, self.matrix(src), work)
        if self.width == 1:
            return
        if not steps.follows or self.rows > 1:
            steps.barrier()
            spread(steps, work, dst, self.rows, self.width)
        elif self.columns > REPEAT:
            self._widen_one(dst)
            return
        else:
            steps.barrier()
            spread(steps, work, dst, 1)
            self._widen_one(work)
        steps.barrier()
        steps.move(self.statistic_size, dst, work)

    def _widen_one(self, block: Ref) -> None:
        if self.width > BLOCK:
            self.steps.barrier()
            self.steps.copy(at(block, BLOCK), block, BLOCK)

    def apply(self, op: Op, dst: Ref, src: Ref, statistic: Ref, work: Ref) -> None:
        """Combine each row and its value."""
        if self.width == 1:
            spread(self.steps, work, statistic, self.rows)
            self.steps.barrier()
        self._by_rows(op, dst, self.matrix(src), work if self.width == 1 else statistic, max(self.width, BLOCK))

    def _by_rows(self, op: Op, dst: Ref, src: Matrix, values: Ref, width: int) -> None:
        by_rows(self.steps, op, dst, src, values, width)


class BasicTile(Tile):
    """Its rows are whole repeats."""

    def reduce(self, ops: Family, dst: Ref, src: Ref, work: Ref) -> None:
        packed = dst if self.width == 1 else self.second_half(work)
        self.steps.reduce(ops.blocks, packed, self._to_blocks(ops, src, work), Extent(None, ceildiv(self.rows, BLOCK)))
        if self.width > 1:
            self.steps.barrier()
            spread(self.steps, dst, packed, self.rows, self.width)

    def _to_blocks(self, ops: Family, src: Ref, work: Ref) -> Ref:
        """Where it has left a block for each row."""
        if self.pitch > REPEAT:
            self._to_repeats(ops, src, work)
            self.steps.barrier()
        self.steps.reduce(ops.blocks, work, work if self.pitch > REPEAT else src, Extent(None, self.rows))
        self.steps.barrier()
        return work

    def _to_repeats(self, ops: Family, src: Ref, work: Ref) -> None:
        fold_strips(self.steps, ops.lanes, work, self.matrix(src))

    def _by_rows(self, op: Op, dst: Ref, src: Matrix, values: Ref, width: int) -> None:
        record = 1, 1, 0, src.pitch_blocks, src.pitch_blocks, width // BLOCK
        for column in range(0, self.pitch, REPEAT):
            self.steps.each(op, self.rows * REPEAT, at(dst, column), src.at(0, column), values, record=record)


class BasicFlashTile(BasicTile):
    """SoftmaxFlashV2 has quicker ways for long rows."""

    def _to_blocks(self, ops: Family, src: Ref, work: Ref) -> Ref:
        if self.pitch != SPECIAL_PITCH:
            return super()._to_blocks(ops, src, work)
        for source, repeats in ((src, self.size // REPEAT), (work, self.size // WIDE)):
            self.steps.reduce(ops.blocks, work, source, Extent(None, repeats))
            self.steps.barrier()
        blocks, record = at(work, 2 * BLOCK * self.rows), (1, 2, 2, BLOCK, 2 * BLOCK, 2 * BLOCK)
        self.steps.step(ops.lanes, self.rows * BLOCK, blocks, work, at(work, BLOCK), record=record)
        return blocks

    def _to_repeats(self, ops: Family, src: Ref, work: Ref) -> None:
        if self.pitch == WIDE:
            self.steps.reduce(ops.blocks, work, src, Extent(None, self.rows * BLOCK))
        elif self.pitch > WIDE:
            fold_wide_rows(self.steps, ops, work, self.matrix(src))
        else:
            super()._to_repeats(ops, src, work)
