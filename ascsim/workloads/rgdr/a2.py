"""vllm-ascend's kernel for A2, and FLA's, which differs only in having room for fewer tokens."""

from typing import Any

from ascsim import lang as asc
from ascsim.base.arith import align_up

from .kernel import QueuedKernel, Tensors, Work, vector_barrier
from .matrix import MatrixSteps
from .tiling import Tiling

IN, OUT = asc.TPosition.VECIN, asc.TPosition.VECOUT


class A2(MatrixSteps, QueuedKernel):
    lengths_start = 1

    def __init__(self, gm: Tensors, tiling: Tiling, work: Work) -> None:
        super().__init__(gm, tiling, work)
        width, step, nv, tokens = self.width, tiling.v_step, tiling.nv, work.max_tokens
        state_bytes = gm.state.dtype.nbytes(width * step)
        # The original tests for exactly 2, so a tiling that asks for 3 buffers gets one.
        self.defers_state, self.defers_attn = tiling.state_out_buffer_num == 2, tiling.attn_out_buffer_num == 2

        self.q_in = self.queue("q_in", IN, 2 * tokens * width)
        self.k_in = self.queue("k_in", IN, 2 * tokens * width)
        self.v_in = self.queue("v_in", IN, 2 * tokens * self.v_width)
        self.state_in = self.queue("state_in", IN, state_bytes)
        if self.has_decay:
            self.g_in = self.queue("g_in", IN, 4 * tokens * nv)
        if self.per_channel:
            self.gk_in = self.queue("gk_in", IN, 4 * tokens * width)
        self.beta_in = self.queue("beta_in", IN, 2 * tokens * nv)
        self.state_out = self.queue("state_out", OUT, state_bytes, 1 + self.defers_state)
        self.attn_out = self.queue("attn_out", OUT, 2 * step, 1 + self.defers_attn)

        self.open_pool()
        self.delta = self.carve("delta", step)
        self.attn = self.carve("attn", step)
        self.v = self.carve("v", tokens * self.v_width)
        self.q = self.carve("q", tokens * width)
        self.k = self.carve("k", tokens * width)
        self.state = self.carve("state", width * step)
        self.tmp = self.carve("tmp", width * step)
        self.beta = self.carve("beta", align_up(tokens * nv, 16))

    def load_gates(self, first: int, length: int) -> None:
        start, count = first * self.tiling.nv, length * self.tiling.nv
        beta = self.beta_in.alloc_tensor(asc.bfloat16)
        asc.data_copy_pad(beta, self.gm.beta[start], asc.DataCopyExtParams(1, 2 * count), asc.DataCopyPadParams())
        self.beta_in.enque(beta)
        beta = self.beta_in.deque(asc.bfloat16)
        asc.cast(self.beta, beta, asc.RoundMode.CAST_NONE, align_up(count, 16))
        self.beta_in.free_tensor(beta)
        if self.has_decay:
            g = self.g_in.alloc_tensor(asc.float32)
            asc.data_copy_pad(g, self.gm.g[start], asc.DataCopyExtParams(1, 4 * count), asc.DataCopyPadParams())
            self.g_in.enque(g)
            self.g = self.g_in.deque(asc.float32)
            asc.exp(self.g, self.g, count)
            vector_barrier()

    def free_gates(self) -> None:
        if self.has_decay:
            self.g_in.free_tensor(self.g)

    def load_padded(self, dst: asc.LocalTensor, src: asc.GlobalTensor, rows: int, count: int, heads: int) -> None:
        size = src.dtype.sizeof()
        zeros, spare_blocks = -count % (32 // size), (align_up(count, 16) - count) * size // 32
        bursts = asc.DataCopyExtParams(rows, count * size, (heads - 1) * count * size, spare_blocks)
        asc.data_copy_pad(dst, src, bursts, asc.DataCopyPadParams(True, 0, zeros, 0))

    @asc.replayable
    def prefetch_state(self, src: asc.GlobalTensor, rows: int) -> None:
        tile, dk = self.state_in.alloc_tensor(src.dtype), self.tiling.dk
        bursts = asc.DataCopyExtParams(rows, src.dtype.nbytes(dk))
        asc.data_copy_pad(tile, src, bursts, asc.DataCopyPadParams(True, 0, self.width - dk, 0))
        self.state_in.enque(tile)

    @asc.replayable
    def begin_slice(self, following: asc.GlobalTensor, rows: int, following_rows: int, turn: int) -> None:
        tile = self.state_in.deque(following.dtype)
        _convert(self.state, tile, asc.RoundMode.CAST_NONE, self.width * rows)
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
        if self.has_decay:
            asc.muls(self.state, self.state, decay, self.width * rows)
        if gate is not None:
            self.by_row(asc.mul, self.state, self.state, gate[token * self.width], rows)
        if self.has_decay or gate is not None:
            vector_barrier()
        self.update(self.state, self.tmp, token, row, rows, beta)

        state_tile = self.state_out.alloc_tensor(self.gm.state.dtype)
        attn_tile = self.attn_out.alloc_tensor(asc.bfloat16)
        _convert(state_tile, self.state, asc.RoundMode.CAST_RINT, self.width * rows)
        self.state_out.enque(state_tile)
        asc.cast(attn_tile, self.attn, asc.RoundMode.CAST_RINT, rows)
        self.attn_out.enque(attn_tile)
        self.end_slice(attn, state, rows)

    @asc.replayable
    def end_slice(self, attn: asc.GlobalTensor | None, state: asc.GlobalTensor | None, rows: int) -> None:
        if attn is not None:
            tile = self.attn_out.deque(attn.dtype)
            asc.data_copy_pad(attn, tile, asc.DataCopyExtParams(1, 2 * rows))
            self.attn_out.free_tensor(tile)
        if state is not None:
            tile = self.state_out.deque(state.dtype)
            asc.data_copy_pad(state, tile, asc.DataCopyExtParams(rows, state.dtype.nbytes(self.tiling.dk)))
            self.state_out.free_tensor(tile)


def _convert(dst: asc.LocalTensor, src: asc.LocalTensor, mode: asc.RoundMode, count: int) -> None:
    if dst.dtype is src.dtype:
        asc.data_copy(dst, src, count)
    else:
        asc.cast(dst, src, mode, count)
