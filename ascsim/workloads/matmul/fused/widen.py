"""Widens a block's weights to the type of x, through UB to a panel in GM. Floats are scaled on the way."""

from itertools import product

from ascsim import lang as asc
from ascsim.base.arith import align_down, align_up, chunks
from ascsim.workloads.buffers import MAX_ROWS, scratch
from ascsim.workloads.casting import nearest

from ..layout import Matrix

_MAX_COLUMNS = 1024
_BYTES_PER_ELEMENT = 12  # two slots of 1 in, two of 2 out, and the steps by fp16 and fp32
_BYTES_PER_SCALE = 40  # two slots in, the scale in fp32, and its block


class Widener:
    def __init__(self, pipe: asc.TPipe, weights: Matrix, panel: Matrix, dtype: asc.DataType, ub_bytes: int) -> None:
        self.weights, self.panel, self.dtype = weights, panel, dtype
        self.work = asc.float32 if dtype is asc.bfloat16 else asc.half
        room, scales = ub_bytes - _BYTES_PER_SCALE * panel.rows, align_up(panel.rows, 64)
        self.elements = max(_MAX_COLUMNS, align_down(room // _BYTES_PER_ELEMENT, _MAX_COLUMNS))
        self.narrow_in, self.scales_in = asc.TQue(asc.TPosition.VECIN, 1), asc.TQue(asc.TPosition.VECIN, 1)
        self.wide_out = asc.TQue(asc.TPosition.VECOUT, 1)
        pipe.init_buffer(self.narrow_in, 2, self.elements)
        pipe.init_buffer(self.wide_out, 2, 2 * self.elements)
        pipe.init_buffer(self.scales_in, 2, 2 * scales)
        self.halves = scratch(pipe, "weights in fp16", asc.half, self.elements)
        self.floats = scratch(pipe, "weights in fp32", asc.float32, self.elements)
        self.scales = scratch(pipe, "scales", self.work, scales)
        self.scale_blocks = scratch(pipe, "scales by block", self.work, 32 // self.work.sizeof() * panel.rows)

    @asc.replayable
    def process(
        self, dst: asc.GlobalTensor, src: asc.GlobalTensor, scales: asc.GlobalTensor | None, n: int, own: int, of: int
    ) -> None:
        """This core takes chunk `own` of every `of`."""
        if scales is not None:
            self._load_scales(scales, n)
        by_column = self.weights.transposed
        height, width = (self.weights.k, n) if by_column else (n, self.weights.k)
        most = min(MAX_ROWS, self.elements // align_up(min(width, _MAX_COLUMNS), 64), asc.ceildiv(height, of))
        for (row, rows), (column, columns) in list(product(chunks(height, most), chunks(width, _MAX_COLUMNS)))[own::of]:
            place = (column, row) if by_column else (row, column)
            self._chunk(dst[self.panel.offset(*place)], src[self.weights.offset(*place)], rows, columns, place[0])

    def _load_scales(self, src: asc.GlobalTensor, n: int) -> None:
        given = self.scales_in.alloc_tensor(src.dtype)
        asc.data_copy_pad(given, src, asc.DataCopyExtParams(1, 2 * n), asc.DataCopyPadParams())
        self.scales_in.enque(given)
        given = self.scales_in.deque(src.dtype)
        if src.dtype is self.work:
            asc.adds(self.scales, given, 0, n)
        else:
            asc.cast(self.scales, given, asc.RoundMode.CAST_NONE, n)
        self.scales_in.free_tensor(given)
        if not self.weights.transposed:
            asc.brcb(self.scale_blocks, self.scales, asc.ceildiv(n, 8))

    @asc.replayable
    def _chunk(self, dst: asc.GlobalTensor, src: asc.GlobalTensor, rows: int, columns: int, first_scale: int) -> None:
        pitch, nbytes = align_up(columns, 64), self.dtype.nbytes
        narrow, wide = self._load(src, rows, columns, pitch), self.wide_out.alloc_tensor(self.dtype)
        with asc.vector_function():
            values = wide if self.dtype is asc.half else self.halves
            asc.cast(values, narrow, asc.RoundMode.CAST_NONE, rows * pitch)
            if self.dtype is asc.bfloat16:
                asc.cast(values := self.floats, self.halves, asc.RoundMode.CAST_NONE, rows * pitch)
            if self.dtype.is_float:
                self._scale(values, rows, pitch, first_scale)
            if self.dtype is not asc.half:
                asc.cast(wide, values, nearest(self.dtype), rows * pitch)
        self.narrow_in.free_tensor(narrow)
        self.wide_out.enque(wide)
        gaps = nbytes(pitch - columns) // 32, nbytes(self.panel.shape[1] - columns)
        asc.data_copy_pad(dst, self.wide_out.deque(self.dtype), asc.DataCopyExtParams(rows, nbytes(columns), *gaps))
        self.wide_out.free_tensor(wide)

    def _load(self, src: asc.GlobalTensor, rows: int, columns: int, pitch: int) -> asc.LocalTensor:
        """NZ weights come a column of blocks at a time, so that they too are row-major in UB."""
        tile, weights, nbytes = self.narrow_in.alloc_tensor(src.dtype), self.weights, src.dtype.nbytes
        for first, count in chunks(columns, weights.nz_c0 or columns):
            start = weights.offset(first, 0) if weights.transposed else weights.offset(0, first)
            gaps = nbytes(weights.shape[-1] - count), nbytes(pitch - count) // 32
            bursts = asc.DataCopyExtParams(rows, nbytes(count), *gaps)
            asc.data_copy_pad(tile[first], src[start], bursts, asc.DataCopyPadParams())
        self.narrow_in.enque(tile)
        return self.narrow_in.deque(src.dtype)

    def _scale(self, values: asc.LocalTensor, rows: int, pitch: int, first: int) -> None:
        block, by_column = 32 // self.work.sizeof(), int(self.weights.transposed)
        strides = asc.BinaryRepeatParams(1, 1, by_column, pitch // block, pitch // block, 1 - by_column)
        for column, lanes in chunks(pitch, 8 * block):
            scales = self.scales[first + column] if by_column else self.scale_blocks[first * block]
            asc.mul(values[column], values[column], scales, lanes, rows, strides)
