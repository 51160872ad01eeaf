"""The token step of the A2 family, which works on a whole slice of the state at once."""

from typing import Any

from ascsim import lang as asc
from ascsim.base.arith import chunks
from ascsim.workloads.rgdr.kernel import Kernel, vector_barrier

_MAX_REPEATS, _LIBRARY_ROWS = 255, 248


class MatrixSteps(Kernel):
    """Rows of `state` and `tmp` are `width` apart."""

    delta: asc.LocalTensor
    attn: asc.LocalTensor

    def update(self, state: asc.LocalTensor, tmp: asc.LocalTensor, token: int, row: int, rows: int, beta: Any) -> None:
        """state += beta (v - state k) k^T, then attn = state q."""
        k, q, v = self.k[token * self.width], self.q[token * self.width], self.v[token * self.v_width + row]
        self.by_row(asc.mul, tmp, state, k, rows)
        vector_barrier()
        self.reduce(self.delta, tmp, rows)
        vector_barrier()
        self.subtract_from(v, rows)
        vector_barrier()
        asc.muls(self.delta, self.delta, beta, rows)
        vector_barrier()
        self.broadcast(tmp, rows)
        vector_barrier()
        self.by_row(asc.mul_add_dst, state, tmp, k, rows)
        vector_barrier()
        self.by_row(asc.mul, tmp, state, q, rows)
        vector_barrier()
        self.reduce(self.attn, tmp, rows)

    def subtract_from(self, v: asc.LocalTensor, rows: int) -> None:
        asc.sub(
            self.delta, v, self.delta, min(self.tiling.v_step, v.get_size())
        )  # the full step, even in a short slice

    def by_row(
        self, op: Any, dst: asc.LocalTensor, matrix: asc.LocalTensor, vector: asc.LocalTensor, rows: int
    ) -> None:
        """Apply one vector to every row: an instruction for each 64 columns, and a repeat for each row."""
        pitch = self.width // 8
        for column, columns in chunks(self.width, 64):
            for first, count in chunks(rows, _MAX_REPEATS):
                at = first * self.width + column
                op(
                    dst[at],
                    matrix[at],
                    vector[column],
                    columns,
                    count,
                    asc.BinaryRepeatParams(1, 1, 1, pitch, pitch, 0),
                )

    def broadcast(self, dst: asc.LocalTensor, rows: int) -> None:
        """Fill each row with its delta, in chunks that fit the UB left above the pool."""
        scratch = self.pipe.pop_stack_buffer(asc.float32)
        for first, count in chunks(rows, min(max(scratch.get_size() // 64 * 8, 8), _LIBRARY_ROWS)):
            asc.brcb(scratch, self.delta[first], asc.ceildiv(count, 8), asc.BrcbRepeatParams())
            vector_barrier()
            asc.set_mask_count()
            asc.copy(
                dst[first * self.width], scratch, self.width, count, asc.CopyRepeatParams(1, 0, self.width // 8, 1)
            )
            asc.set_mask_norm()
            vector_barrier()

    def reduce(self, dst: asc.LocalTensor, src: asc.LocalTensor, rows: int) -> None:
        """Sum each row. This destroys `src`."""
        width = self.width
        if width == 128 and rows <= _MAX_REPEATS:
            asc.add(src, src, src[64], 64, rows, asc.BinaryRepeatParams(1, 1, 1, 16, 16, 16))
            vector_barrier()
            asc.whole_reduce_sum(dst, src, 64, rows, 1, 1, 16)
        elif width >= 128 and width.bit_count() == 1:
            for r in range(rows):
                line, half = src[r * width], width // 2
                while half >= 64:
                    asc.add(line, line, line[half], half)
                    vector_barrier()
                    half //= 2
                asc.whole_reduce_sum(dst[r], line, 64, 1, 1, 1, 8)
        else:
            for first, count in chunks(rows, _LIBRARY_ROWS):
                _library_reduce(dst[first], src[first * width], count, width)


def _library_reduce(dst: asc.LocalTensor, src: asc.LocalTensor, rows: int, width: int) -> None:
    pitch = width // 8
    if width <= 64:
        asc.whole_reduce_sum(dst, src, width, rows, 1, 1, pitch)
        vector_barrier()
        return
    power = 1 << (width - 1).bit_length() - 1
    excess = width - power
    if rows <= asc.ceildiv(excess, 64):
        for r in range(rows):
            asc.add(src[r * width], src[r * width], src[r * width + power], excess)
    else:
        strides = asc.BinaryRepeatParams(1, 1, 1, pitch, pitch, pitch)
        for column, columns in chunks(excess, 64):
            asc.add(src[column], src[column], src[power + column], columns, rows, strides)
    vector_barrier()
    asc.data_copy(src, src, asc.DataCopyParams(rows, power // 8, excess // 8, 0))
    vector_barrier()
    asc.set_mask_count()
    while power > 64:
        asc.pair_reduce_sum(src, src, 1, rows * power, 1, 1, 8)
        vector_barrier()
        power //= 2
    asc.block_reduce_sum(src, src, 1, rows * 64, 1, 1, 8)
    vector_barrier()
    asc.block_reduce_sum(dst, src, 1, rows * 8, 1, 1, 8)
    vector_barrier()
    asc.set_mask_norm()
