"""vllm-ascend's kernel for the 310P: the A2 algorithm in fp16, with hand-written flags in place of queues."""

from typing import Any

from ascsim import lang as asc
from ascsim.base.arith import align_up, chunks
from ascsim.workloads.buffers import MAX_REPEATS, scratch

from .kernel import Tensors, Work, vector_barrier
from .matrix import MatrixSteps
from .tiling import Tiling

FOLDED_WIDTHS = 64, 128  # the only rows that the original sums rightly


class V310(MatrixSteps):
    def __init__(self, gm: Tensors, tiling: Tiling, work: Work) -> None:
        super().__init__(gm, tiling, work)
        width, step, nv, tokens = self.width, tiling.v_step, tiling.nv, work.max_tokens
        self.q_in = scratch(self.pipe, "q_in", asc.half, tokens * width)
        self.k_in = scratch(self.pipe, "k_in", asc.half, tokens * width)
        self.v_in = scratch(self.pipe, "v_in", asc.half, tokens * self.v_width)
        self.state_in = scratch(self.pipe, "state_in", asc.half, width * step)
        if self.has_decay:
            self.g = scratch(self.pipe, "g_in", asc.float32, tokens * nv)
        if self.per_channel:
            self.gk_in = scratch(self.pipe, "gk_in", asc.float32, tokens * width)
        self.beta_in = scratch(self.pipe, "beta_in", asc.half, align_up(tokens * nv, 16))
        self.state_out = scratch(self.pipe, "state_out", asc.half, width * step)
        self.attn_out = scratch(self.pipe, "attn_out", asc.half, step)

        self.open_pool()
        self.delta = self.carve("delta", step)
        self.attn = self.carve("attn", step)
        self.v = self.carve("v", tokens * self.v_width)
        self.q = self.carve("q", tokens * width)
        self.k = self.carve("k", tokens * width)
        self.carve("gap", 64)
        self.state = self.carve("state", width * step)
        self.carve("gap", 32)
        self.tmp = self.carve("tmp", width * step)
        self.beta = self.carve("beta", align_up(tokens * nv, 16))
        self.fold = self.carve("fold", width * step // 2)
        self.turns = 1 + self.has_decay

    def places(self, turn: int) -> tuple[asc.LocalTensor, asc.LocalTensor]:
        """Where the state is, and what is spare. The decay writes one into the other, so they swap at each step."""
        return (self.tmp, self.state) if turn else (self.state, self.tmp)

    def load_gates(self, first: int, length: int) -> None:
        start, count = first * self.tiling.nv, length * self.tiling.nv
        asc.data_copy(self.beta_in, self.gm.beta[start], align_up(count, 16))
        self.sync(asc.HardEvent.MTE2_V)
        asc.cast(self.beta, self.beta_in, asc.RoundMode.CAST_NONE, align_up(count, 16))
        if self.has_decay:
            asc.data_copy(self.g, self.gm.g[start], align_up(count, 8))
            self.sync(asc.HardEvent.MTE2_V)
            asc.exp(self.g, self.g, count)
            vector_barrier()

    @asc.replayable
    def load_head(
        self, q: asc.GlobalTensor, k: asc.GlobalTensor, v: asc.GlobalTensor, gk: asc.GlobalTensor | None, length: int
    ) -> asc.LocalTensor | None:
        tiling = self.tiling
        if gk is not None:
            asc.duplicate(self.gk_in, 0, self.width * length)
            self.sync(asc.HardEvent.V_MTE2)
            self.load_rows(self.gk_in, gk, length, tiling.dk, tiling.nv)
            self.sync(asc.HardEvent.MTE2_V)
            asc.exp(self.gk_in, self.gk_in, self.width * length)
            vector_barrier()
        self.load_rows(self.q_in, q, length, tiling.dk, tiling.nk)
        self.load_rows(self.k_in, k, length, tiling.dk, tiling.nk)
        self.load_rows(self.v_in, v, length, tiling.dv, tiling.nv)
        self.sync(asc.HardEvent.MTE2_V)
        self.widen_head(self.q_in, self.k_in, self.v_in, length)
        return None if gk is None else self.gk_in

    def prefetch_state(self, src: asc.GlobalTensor, rows: int) -> None:
        self.load_rows(self.state_in, src, rows, self.tiling.dk, 1)

    @asc.replayable
    def begin_slice(self, following: asc.GlobalTensor, rows: int, following_rows: int, turn: int) -> None:
        self.sync(asc.HardEvent.MTE2_V)
        asc.cast(self.places(turn)[0], self.state_in, asc.RoundMode.CAST_NONE, self.width * rows)
        if following_rows:
            self.prefetch_state(following, following_rows)  # as in the original, it does not wait for the cast
        asc.set_flag(asc.HardEvent.MTE3_V)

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
        assert attn is not None
        assert state is not None
        live, spare = self.places(turn)
        if self.has_decay:
            asc.muls(spare, live, decay, self.width * rows)
            live, spare = spare, live
        if gate is not None:
            self.by_row(asc.mul, live, live, gate[token * self.width], rows)
        if self.has_decay or gate is not None:
            vector_barrier()
        self.update(live, spare, token, row, rows, beta)
        vector_barrier()

        asc.wait_flag(asc.HardEvent.MTE3_V)
        asc.cast(self.state_out, live, asc.RoundMode.CAST_NONE, self.width * rows)
        asc.cast(self.attn_out, self.attn, asc.RoundMode.CAST_NONE, rows)
        self.sync(asc.HardEvent.V_MTE3)
        asc.data_copy(attn, self.attn_out, align_up(rows, 16))
        asc.data_copy(state, self.state_out, asc.DataCopyParams(rows, self.width // 16))
        asc.set_flag(asc.HardEvent.MTE3_V)

    def end_slice(self, attn: asc.GlobalTensor | None, state: asc.GlobalTensor | None, rows: int) -> None:
        asc.wait_flag(asc.HardEvent.MTE3_V)

    def subtract_from(self, v: asc.LocalTensor, rows: int) -> None:
        self.sync(asc.HardEvent.V_S)
        asc.sub(self.delta, v, self.delta, rows)

    def reduce(self, dst: asc.LocalTensor, src: asc.LocalTensor, rows: int) -> None:
        if self.width not in FOLDED_WIDTHS:
            super().reduce(dst, src, rows)
            return
        if self.width == 128:
            strides = asc.BinaryRepeatParams(1, 1, 1, 8, 16, 16)
            for first, count in chunks(rows, MAX_REPEATS):
                asc.add(self.fold[first * 64], src[first * 128], src[first * 128 + 64], 64, count, strides)
            src = self.fold
        vector_barrier()
        for first, count in chunks(rows, MAX_REPEATS):
            asc.whole_reduce_sum(dst[first], src[first * 64], 64, count, 1, 1, 8)
