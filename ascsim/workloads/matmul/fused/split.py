"""Splits each int8 row of x into two of int4, so that the cube can take int4 weights as they are.

x = 16 high + low + 8, where both parts lie in -8 to 7. The 8 comes back later, times the sum of each column's weights.
"""

from ascsim import lang as asc
from ascsim.base.arith import align_up, chunks
from ascsim.workloads.buffers import scratch
from ascsim.workloads.rows.arithmetic import View
from ascsim.workloads.rows.transfers import Mover

HIGH_WEIGHT, LOW_OFFSET = 16, 8
_MAX_COLUMNS = 8192


class Splitter:
    def __init__(self, pipe: asc.TPipe, k: int, padded_copy: bool) -> None:
        self.k, self.padded_copy, self.width = k, padded_copy, align_up(min(k, _MAX_COLUMNS), 64)
        self.rows_in, self.parts_out = asc.TQue(asc.TPosition.VECIN, 1), asc.TQue(asc.TPosition.VECOUT, 1)
        pipe.init_buffer(self.rows_in, 2, self.width)
        pipe.init_buffer(self.parts_out, 2, self.width)
        self.halves = scratch(pipe, "x in fp16", asc.half, self.width)
        self.low_bits = scratch(pipe, "low bits", asc.int16, self.width // 2)
        asc.duplicate(self.low_bits, 0x0F0F, self.width // 2)

    @asc.replayable
    def process(self, dst: asc.GlobalTensor, src: asc.GlobalTensor) -> None:
        for first, count in chunks(self.k, self.width):
            row = self.rows_in.alloc_tensor(asc.int8)
            Mover(1, count, "mask", self.padded_copy).load(View(row, self.width), src[first], self.k)
            self.rows_in.enque(row)
            parts = self.parts_out.alloc_tensor(asc.int4)
            self._split(parts, self.rows_in.deque(asc.int8), count)
            self.rows_in.free_tensor(row)
            self.parts_out.enque(parts)
            packed = View(self.parts_out.deque(asc.int8), self.width // 2)
            target = dst[first].reinterpret_cast(asc.int8)
            Mover(2, count // 2, "mask", self.padded_copy).store(target, packed, packed.tensor, self.k // 2)
            self.parts_out.free_tensor(parts)

    def _split(self, parts: asc.LocalTensor, row: asc.LocalTensor, count: int) -> None:
        halves, pairs, nearest = self.halves, row.reinterpret_cast(asc.int16), asc.RoundMode.CAST_NONE
        asc.cast(halves, row, nearest, count)
        asc.adds(halves, halves, -7.5, count)  # so that the nearest is the floor, for which the 310P has no mode
        asc.muls(halves, halves, 1 / HIGH_WEIGHT, count)
        asc.cast(parts, halves, nearest, count)
        asc.bitwise_and(pairs, pairs, self.low_bits, count // 2)
        asc.cast(halves, row, nearest, count)
        asc.adds(halves, halves, -LOW_OFFSET, count)
        asc.cast(parts[self.width], halves, nearest, count)
