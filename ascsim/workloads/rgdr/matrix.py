"""The token step of the A2 family, which works on a whole slice of the state at once."""

from typing import Any

from ascsim import lang as asc
from ascsim.base.arith import chunks
from ascsim.hardware.estimates import estimates
from ascsim.workloads.buffers import MAX_REPEATS

from .kernel import Kernel, vector_barrier


class MatrixSteps(Kernel):
    """Rows of `state` and `tmp` are `width` apart."""

    delta: asc.LocalTensor
    attn: asc.LocalTensor

    def update(self, state: asc.LocalTensor, tmp: asc.LocalTensor, token: int, row: int, rows: int, beta: Any) -> None:
        """state += beta (v - state k) k^T, then attn = state q."""
        asc.scalar_ops(estimates("rgdr")["per_step"])
        k, q, v = self.k[token * self.width], self.q[token * self.width], self.v[token * self.v_width + row]
        self.by_row(asc.mul, tmp, state, k, rows)
        vector_barrier()
        self.reduce(self.delta, tmp, rows)
        vector_barrier()
        self.subtract_from(v, rows)
        vector_barrier()
        asc.muls(self.delta, self.delta, beta, rows)
        vector_barrier()
        asc.adv.broadcast(tmp, self.delta, (rows, self.width), (rows, 1))
        vector_barrier()
        self.by_row(asc.mul_add_dst, state, tmp, k, rows)
        vector_barrier()
        self.by_row(asc.mul, tmp, state, q, rows)
        vector_barrier()
        self.reduce(self.attn, tmp, rows)

    def subtract_from(self, v: asc.LocalTensor, rows: int) -> None:
        asc.sub(self.delta, v, self.delta, self.tiling.v_step)  # the full step, even in a short slice

    def by_row(
        self, op: Any, dst: asc.LocalTensor, matrix: asc.LocalTensor, vector: asc.LocalTensor, rows: int
    ) -> None:
        """Apply one vector to every row: an instruction for each 64 columns, and a repeat for each row."""
        pitch = self.width // 8
        for column, columns in chunks(self.width, 64):
            for first, count in chunks(rows, MAX_REPEATS):
                at = first * self.width + column
                op(
                    dst[at],
                    matrix[at],
                    vector[column],
                    columns,
                    count,
                    asc.BinaryRepeatParams(1, 1, 1, pitch, pitch, 0),
                )

    def reduce(self, dst: asc.LocalTensor, src: asc.LocalTensor, rows: int) -> None:
        """Sum each row. This destroys `src`."""
        width = self.width
        if width == 128 and rows <= MAX_REPEATS:
            asc.add(src[64], src, src[64], 64, rows, asc.BinaryRepeatParams(1, 1, 1, 16, 16, 16))
            vector_barrier()
            asc.whole_reduce_sum(dst, src[64], 64, rows, 1, 1, 16)
        elif width >= 128 and width.bit_count() == 1:
            for r in range(rows):
                line, half = src[r * width], width // 2
                while half >= 64:
                    asc.add(line, line, line[half], half)
                    vector_barrier()
                    half //= 2
                asc.whole_reduce_sum(dst[r], line, 64, 1, 1, 1, 8)
        else:
            asc.adv.reduce_sum(dst, src, (rows, width), pattern=asc.adv.ReducePattern.AR, is_reuse_source=True)
