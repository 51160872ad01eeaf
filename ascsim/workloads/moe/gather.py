"""The permute's last stage, for a batch of rows: copy each, or quantise it on the way."""

from typing import Any, NamedTuple

from ascsim import lang as asc
from ascsim.base.arith import align_up, chunks
from ascsim.workloads.buffers import scratch
from ascsim.workloads.quantising import INT8_PEAK, SMALLEST_PEAK
from ascsim.workloads.rows.arithmetic import larger

from .moves import Mover, convert


class RowTiles(NamedTuple):
    cols: int
    tile_cols: int
    buffers: int


class RowCopier:
    """Rows pass through UB untouched, and so do their scales."""

    def __init__(self, pipe: asc.TPipe, mover: Mover, tiles: RowTiles, dtype: asc.DataType) -> None:
        self.mover, self.tiles = mover, tiles
        self.rows = asc.TQueBind(asc.TPosition.VECIN, asc.TPosition.VECOUT, 1)
        self.scales = asc.TQueBind(asc.TPosition.VECIN, asc.TPosition.VECOUT, 1)
        pipe.init_buffer(self.rows, tiles.buffers, align_up(dtype.nbytes(tiles.tile_cols), 32))
        pipe.init_buffer(self.scales, tiles.buffers, 32)

    @asc.replayable
    def gather(self, dst: asc.GlobalTensor, scales: asc.GlobalTensor | None, *sources: asc.GlobalTensor) -> None:
        """With a target for `scales`, the rows' sources are followed by those of their scales."""
        rows = len(sources) // 2 if scales else len(sources)
        for row, src in enumerate(sources[:rows]):
            if scales:
                self.pass_on(self.scales, scales[row], sources[rows + row], 1)
            for first, count in chunks(self.tiles.cols, self.tiles.tile_cols):
                self.pass_on(self.rows, dst[row * self.tiles.cols + first], src[first], count)

    @asc.replayable
    def pass_on(self, queue: asc.TQueBind, dst: asc.GlobalTensor, src: asc.GlobalTensor, count: int) -> None:
        tile = queue.alloc_tensor(src.dtype)
        self.mover.load(tile, src, count)
        queue.enque(tile)
        self.mover.store(dst, queue.deque(src.dtype), count)
        queue.free_tensor(tile)


class RowQuantiser:
    """Each row's peak passes through the scalar pipe. A row of several tiles is read twice."""

    def __init__(self, pipe: asc.TPipe, mover: Mover, tiles: RowTiles, dtype: asc.DataType) -> None:
        self.mover, self.tiles, width = mover, tiles, align_up(tiles.tile_cols, 32)
        self.rows_in = asc.TQue(asc.TPosition.VECIN, 1)
        self.rows_out, self.scales_out = asc.TQue(asc.TPosition.VECOUT, 1), asc.TQue(asc.TPosition.VECOUT, 1)
        pipe.init_buffer(self.rows_in, tiles.buffers, dtype.nbytes(width))
        pipe.init_buffer(self.rows_out, 1, width)
        pipe.init_buffer(self.scales_out, 1, 32)
        self.values, self.tmp = (scratch(pipe, name, asc.float32, width) for name in ("row in fp32", "tmp"))
        self.peak = scratch(pipe, "peak", asc.float32, 8)

    @asc.replayable
    def gather(self, dst: asc.GlobalTensor, scales: Any, *sources: asc.GlobalTensor) -> None:
        with asc.vector_function():
            for row, src in enumerate(sources):
                self.quantise(dst[row * self.tiles.cols], scales[row], src)

    @asc.replayable
    def quantise(self, dst: asc.GlobalTensor, scale_dst: asc.GlobalTensor, src: asc.GlobalTensor) -> None:
        parts, peak = list(chunks(self.tiles.cols, self.tiles.tile_cols)), SMALLEST_PEAK
        for first, count in parts:
            self.widen(src[first], count)
            asc.abs(self.tmp, self.values, count)
            asc.reduce_max(self.peak, self.tmp, self.tmp, count)
            peak = larger(peak, self.peak.get_value(0))
        scale = self.scales_out.alloc_tensor(asc.float32)
        asc.duplicate(scale, peak / INT8_PEAK, 8)
        self.put(self.scales_out, scale_dst, scale, 1)
        for first, count in parts:
            if len(parts) > 1:
                self.widen(src[first], count)
            self.narrow(dst[first], peak / INT8_PEAK, count)

    def widen(self, src: asc.GlobalTensor, count: int) -> None:
        tile = self.rows_in.alloc_tensor(src.dtype)
        self.mover.load(tile, src, count)
        self.rows_in.enque(tile)
        convert(self.values, self.rows_in.deque(src.dtype), count)
        self.rows_in.free_tensor(tile)

    def narrow(self, dst: asc.GlobalTensor, scale: Any, count: int) -> None:
        halves, result = self.values.reinterpret_cast(asc.half), self.rows_out.alloc_tensor(asc.int8)
        asc.duplicate(self.tmp, scale, count)
        asc.div(self.tmp, self.values, self.tmp, count)
        asc.cast(halves, self.tmp, asc.RoundMode.CAST_NONE, count)
        asc.cast(result, halves, asc.RoundMode.CAST_ROUND, count)
        self.put(self.rows_out, dst, result, count)

    def put(self, queue: asc.TQue, dst: asc.GlobalTensor, result: asc.LocalTensor, count: int) -> None:
        queue.enque(result)
        self.mover.store(dst, queue.deque(dst.dtype), count)
        queue.free_tensor(result)
