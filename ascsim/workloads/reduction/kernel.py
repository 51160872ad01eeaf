"""A task is a run of sums that lie together in the output. It takes their terms a tile at a time."""

from typing import NamedTuple

from ascsim import lang as asc
from ascsim.base.arith import align_up, chunks
from ascsim.workloads.rows.arithmetic import LANES, Arithmetic, View
from ascsim.workloads.rows.transfers import Mover


class Tiling(NamedTuple):
    """The output is `lines` of `length` sums. With `along_rows` there is one line, and each sum has a row."""

    lines: int
    length: int
    terms: int
    along_rows: bool
    runs: tuple[tuple[int, int], ...]  # of a line
    tile_terms: int
    buffers: int
    padded_copy: bool


class ReduceSum:
    def __init__(self, tiling: Tiling, dtype: asc.DataType) -> None:
        self.tiling, self.dtype, block = tiling, dtype, 32 // dtype.sizeof()
        self.tail = "mask" if tiling.padded_copy else "split"
        longest = max(count for _, count in tiling.runs)
        rows, columns = (longest, tiling.tile_terms) if tiling.along_rows else (tiling.tile_terms, longest)
        self.pitch, self.run = align_up(columns, block), align_up(longest, block)

        pipe = asc.TPipe()
        self.tiles_in, self.sums_out = asc.TQue(asc.TPosition.VECIN, 1), asc.TQue(asc.TPosition.VECOUT, 1)
        wide, sums, partial, offsets = asc.TBuf(), asc.TBuf(), asc.TBuf(), asc.TBuf()
        pipe.init_buffer(self.tiles_in, tiling.buffers, dtype.nbytes(rows * self.pitch))
        pipe.init_buffer(self.sums_out, tiling.buffers, dtype.nbytes(self.run + block))
        pipe.init_buffer(wide, 4 * rows * self.pitch)
        pipe.init_buffer(sums, 4 * self.run)
        pipe.init_buffer(partial, 4 * (rows * LANES + self.run) if tiling.along_rows else 32)
        pipe.init_buffer(offsets, 4 * block)
        self.wide, self.sums = View(wide.get(asc.float32), self.pitch), sums.get(asc.float32)
        self.partial, self.offsets = partial.get(asc.float32), offsets.get(asc.uint32)
        if not tiling.padded_copy and tiling.length % block:
            for i in range(block):
                self.offsets.set_value(i, i * dtype.sizeof())

    def process(self, x: asc.GlobalTensor, y: asc.GlobalTensor) -> None:
        tiling, runs = self.tiling, self.tiling.runs
        for task in range(asc.get_block_idx(), tiling.lines * len(runs), asc.get_block_num()):
            line, (first, count) = task // len(runs), runs[task % len(runs)]
            for term, terms in chunks(tiling.terms, tiling.tile_terms):
                if tiling.along_rows:
                    self.add_along(count, terms, term == 0, x[first * tiling.terms + term])
                else:
                    self.add_down(terms, count, term == 0, x[(line * tiling.terms + term) * tiling.length + first])
            self.store(count, y[line * tiling.length + first])

    @asc.replayable
    def add_along(self, rows: int, columns: int, first: bool, x: asc.GlobalTensor) -> None:
        self.load(rows, columns, x, self.tiling.terms)
        folded = View(self.partial[self.run], LANES, LANES)
        Arithmetic(rows, columns, self.tail).reduce(asc.add, self.partial, self.wide, folded)
        self.accumulate(self.partial, rows, first)

    @asc.replayable
    def add_down(self, rows: int, columns: int, first: bool, x: asc.GlobalTensor) -> None:
        """The lower half of the rows is added to the upper, until one is left."""
        self.load(rows, columns, x, self.tiling.length)
        while half := rows // 2:
            rows -= half
            Arithmetic(half, columns, self.tail).map(asc.add, self.wide, self.wide, self.wide.from_row(rows))
        self.accumulate(self.wide.tensor, columns, first)

    def load(self, rows: int, columns: int, x: asc.GlobalTensor, gm_pitch: int) -> None:
        tile = self.tiles_in.alloc_tensor(self.dtype)
        Mover(rows, columns, self.tail, self.tiling.padded_copy).load(View(tile, self.pitch), x, gm_pitch)
        self.tiles_in.enque(tile)
        tile = self.tiles_in.deque(self.dtype)
        Arithmetic(rows, columns, self.tail).convert(self.wide, View(tile, self.pitch))
        self.tiles_in.free_tensor(tile)

    def accumulate(self, part: asc.LocalTensor, count: int, first: bool) -> None:
        if first:
            asc.adds(self.sums, part, 0, count)
        else:
            asc.add(self.sums, self.sums, part, count)

    @asc.replayable
    def store(self, count: int, y: asc.GlobalTensor) -> None:
        mover, slot = Mover(1, count, self.tail, self.tiling.padded_copy), self.sums_out.alloc_tensor(self.dtype)
        narrow, end = View(slot, self.run), slot[self.run]
        Arithmetic(1, count, "mask").convert(narrow, View(self.sums, self.run))
        mover.stage(end, narrow, self.offsets)
        self.sums_out.enque(slot)
        slot = self.sums_out.deque(self.dtype)
        mover.store(y, narrow, end, count)
        self.sums_out.free_tensor(slot)


def reduce_sum(tiling: Tiling, x: asc.GlobalAddress, y: asc.GlobalAddress) -> None:
    with asc.vector_function():
        ReduceSum(tiling, x.dtype).process(asc.GlobalTensor(x), asc.GlobalTensor(y))
