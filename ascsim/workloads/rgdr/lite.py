"""MindSpore Lite's kernel for the 310P. It works row by row, and the scalar pipe finishes every dot product."""

from typing import Any

from ascsim import lang as asc
from ascsim.base.arith import align_up, chunks
from ascsim.workloads.buffers import MAX_REPEATS

from .kernel import QueuedKernel, Tensors, Work, vector_barrier
from .tiling import LiteTiling

IN, OUT = asc.TPosition.VECIN, asc.TPosition.VECOUT
_CAST_LIMIT = MAX_REPEATS * 64
_SUM_PITCH = 8  # each partial sum of a dot product has a block to itself


class Lite(QueuedKernel):
    def __init__(self, gm: Tensors, tiling: LiteTiling, work: Work) -> None:
        super().__init__(gm, tiling, work)
        width, step, nv, tokens = self.width, tiling.v_step, tiling.nv, work.max_tokens
        self.per_head = bool(tiling.gama_k_scalar)
        self.per_channel &= not self.per_head
        self.has_decay |= self.per_head
        self.defers_state, self.defers_attn = tiling.state_out_buffer_num > 1, tiling.attn_out_buffer_num > 1

        self.q_in = self.queue("q_in", IN, 2 * tokens * width)
        self.k_in = self.queue("k_in", IN, 2 * tokens * width)
        self.v_in = self.queue("v_in", IN, 2 * tokens * self.v_width)
        self.state_in = self.queue("state_in", IN, 2 * width * step)
        if self.per_channel:
            self.gk_in = self.queue("gk_in", IN, 4 * tokens * width)
        self.beta_in = self.queue("beta_in", IN, 2 * tokens * nv)
        self.state_out = self.queue("state_out", OUT, 2 * width * step, tiling.state_out_buffer_num)
        self.attn_out = self.queue("attn_out", OUT, 2 * step, tiling.attn_out_buffer_num)

        self.open_pool()
        self.attn = self.carve("attn", step)
        self.v = self.carve("v", tokens * self.v_width)
        self.q = self.carve("q", tokens * width)
        self.k = self.carve("k", tokens * width)
        self.state = self.carve("state", width * step)
        self.tmp = self.carve("tmp", width * step)  # only its first row is ever used
        self.beta = self.carve("beta", align_up(tokens * nv, 16))
        if self.has_decay:
            self.g = self.carve("gk_head" if self.per_head else "g", tokens * nv)

    def first_token(self) -> int:
        return 0

    def locate(self, lengths: asc.GlobalTensor, sequence: int, previous_end: int) -> tuple[int, int]:
        """The offset is rebuilt from the start for each sequence."""
        *earlier, length = [int(lengths.get_value(each)) for each in range(sequence + 1)]
        return sum(earlier), length

    def load_gates(self, first: int, length: int) -> None:
        start, count = first * self.tiling.nv, length * self.tiling.nv
        beta = self.beta_in.alloc_tensor(asc.half)
        asc.data_copy(beta, self.gm.beta[start], align_up(count, 16))
        self.beta_in.enque(beta)
        beta = self.beta_in.deque(asc.half)
        asc.cast(self.beta, beta, asc.RoundMode.CAST_NONE, align_up(count, 16))
        self.sync(asc.HardEvent.V_MTE2)
        self.beta_in.free_tensor(beta)
        if self.per_head:
            asc.data_copy(self.g, self.gm.gk[start], align_up(count, 8))
            asc.pipe_barrier(asc.PipeID.PIPE_MTE2)  # as in the original, where it fails to order the Exp
            asc.exp(self.g, self.g, align_up(count, 8))
            vector_barrier()
        elif self.has_decay:
            asc.data_copy(self.g, self.gm.g[start], align_up(count, 8))
            self.sync(asc.HardEvent.MTE2_V)
            asc.exp(self.g, self.g, count)
            vector_barrier()
        self.sync(asc.HardEvent.V_S)

    def load_padded(self, dst: asc.LocalTensor, src: asc.GlobalTensor, rows: int, count: int, heads: int) -> None:
        self.load_rows(dst, src, rows, count, heads)

    def before_free(self) -> None:
        self.sync(asc.HardEvent.V_MTE2)

    @asc.replayable
    def prefetch_state(self, src: asc.GlobalTensor, rows: int) -> None:
        tile, dk = self.state_in.alloc_tensor(asc.half), self.tiling.dk
        if dk == self.width:
            asc.data_copy(tile, src, rows * dk)
        else:
            for row in range(rows):
                asc.data_copy(tile[row * self.width], src[row * dk], self.width)
        self.state_in.enque(tile)

    @asc.replayable
    def begin_slice(self, following: asc.GlobalTensor, rows: int, following_rows: int, turn: int) -> None:
        tile = self.state_in.deque(asc.half)
        big_cast(self.state, tile, self.width * align_up(rows, 16))
        self.sync(asc.HardEvent.V_MTE2)
        self.state_in.free_tensor(tile)
        if following_rows:
            self.prefetch_state(following, following_rows)

    @asc.replayable
    def step(
        self,
        attn: asc.GlobalTensor | None,
        state: asc.GlobalTensor | None,
        token: int,
        row: int,
        rows: int,
        gate: asc.LocalTensor | None,
        decay: Any,
        beta: Any,
        turn: int,
    ) -> None:
        width, padded = self.width, align_up(rows, 16)
        if self.has_decay:
            asc.muls(self.state, self.state, decay, width * padded)
        if gate is not None:
            for r in range(padded):
                asc.mul(self.state[r * width], self.state[r * width], gate[token * width], width)
        if self.has_decay or gate is not None:
            vector_barrier()
        self.update(self.k[token * width], self.v[token * self.v_width + row], rows, beta)
        self.project(self.q[token * width], rows)

        self.sync(asc.HardEvent.S_V)
        tile = self.attn_out.alloc_tensor(asc.half)
        big_cast(tile, self.attn, padded)
        self.attn_out.enque(tile)
        tile = self.state_out.alloc_tensor(asc.half)
        big_cast(tile, self.state, width * padded)
        self.state_out.enque(tile)
        self.end_slice(attn, state, rows)

    @asc.replayable
    def update(self, k: asc.LocalTensor, v: asc.LocalTensor, rows: int, beta: Any) -> None:
        for r in range(rows):
            state_row = self.state[r * self.width]
            recalled = self.dot(state_row, k)
            delta = (v.get_value(r) - recalled) * beta
            asc.scalar_ops(2)
            asc.muls(self.tmp, k, delta, self.width)
            vector_barrier()
            asc.add(state_row, state_row, self.tmp, self.width)
            vector_barrier()

    @asc.replayable
    def project(self, q: asc.LocalTensor, rows: int) -> None:
        for r in range(rows):
            self.attn.set_value(r, self.dot(self.state[r * self.width], q))

    def dot(self, a: asc.LocalTensor, b: asc.LocalTensor) -> Any:
        asc.mul(self.tmp, a, b, self.width)
        return self.sum_products()

    @asc.replayable
    def sum_products(self) -> Any:
        repeats = self.width // 64
        if repeats:
            asc.whole_reduce_sum(self.tmp, self.tmp, 64, repeats, _SUM_PITCH, 1, 8)  # auto-sync adds its barrier
        self.sync(asc.HardEvent.V_S)
        terms = [*range(0, _SUM_PITCH * repeats, _SUM_PITCH), *range(64 * repeats, self.width)]
        total = sum(self.tmp.get_value(term) for term in terms)
        asc.scalar_ops(len(terms))
        return total

    @asc.replayable
    def end_slice(self, attn: asc.GlobalTensor | None, state: asc.GlobalTensor | None, rows: int) -> None:
        if attn is not None:
            tile = self.attn_out.deque(asc.half)
            asc.data_copy(attn, tile, align_up(rows, 16))
            self.sync(asc.HardEvent.MTE3_V)
            self.attn_out.free_tensor(tile)
        if state is not None:
            tile = self.state_out.deque(asc.half)
            for r in range(rows):
                asc.data_copy(state[r * self.tiling.dk], tile[r * self.width], self.width)
            self.sync(asc.HardEvent.MTE3_V)
            self.state_out.free_tensor(tile)


def big_cast(dst: asc.LocalTensor, src: asc.LocalTensor, count: int) -> None:
    for offset, length in chunks(count, _CAST_LIMIT):
        asc.cast(dst[offset], src[offset], asc.RoundMode.CAST_NONE, length)
        vector_barrier()
