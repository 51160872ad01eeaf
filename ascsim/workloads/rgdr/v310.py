"""vllm-ascend's kernel for the 310P: the A2 algorithm in fp16, with hand-written flags in place of queues."""

from typing import Any

from ascsim import lang as asc
from ascsim.base.arith import align_down, align_up, chunks
from ascsim.workloads.rgdr.kernel import Tensors, Work, vector_barrier
from ascsim.workloads.rgdr.matrix import MatrixSteps
from ascsim.workloads.rgdr.tiling import Tiling


class V310(MatrixSteps):
    def __init__(self, gm: Tensors, tiling: Tiling, work: Work) -> None:
        super().__init__(gm, tiling, work)
        width, step, nv, tokens = self.width, tiling.v_step, tiling.nv, work.max_tokens
        self.q_in = self.buffer("q_in", asc.half, tokens * width)
        self.k_in = self.buffer("k_in", asc.half, tokens * width)
        self.v_in = self.buffer("v_in", asc.half, tokens * self.v_width)
        self.state_in = self.buffer("state_in", asc.half, width * step)
        if self.has_decay:
            self.g = self.buffer("g_in", asc.float32, tokens * nv)
        if self.per_channel:
            self.gk_in = self.buffer("gk_in", asc.float32, tokens * width)
        self.beta_in = self.buffer("beta_in", asc.half, align_up(tokens * nv, 16))
        self.state_out = self.buffer("state_out", asc.half, width * step)
        self.attn_out = self.buffer("attn_out", asc.half, step)

        self.open_pool()
        self.delta = self.carve("delta", step)
        self.attn = self.carve("attn", step)
        self.v = self.carve("v", tokens * self.v_width)
        self.q = self.carve("q", tokens * width)
        self.k = self.carve("k", tokens * width)
        self.carve("gap", 64)
        self.state = self.carve("state", width * step)
        self.zeros = self.carve("gap", 32)
        self.tmp = self.carve("tmp", width * step)
        self.beta = self.carve("beta", align_up(tokens * nv, 16))
        self.fold = self.carve("fold", width * step // 2)

    def buffer(self, name: str, dtype: asc.DataType, count: int) -> asc.LocalTensor:
        buffer = asc.TBuf(asc.TPosition.VECCALC, name=name)
        self.pipe.init_buffer(buffer, dtype.nbytes(count))
        return buffer.get(dtype)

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
        asc.data_copy(self.state_in, src, asc.DataCopyParams(rows, self.width // 16))

    @asc.replayable
    def begin_slice(self, following: asc.GlobalTensor, rows: int, following_rows: int) -> None:
        self.sync(asc.HardEvent.MTE2_V)
        asc.cast(self.state, self.state_in, asc.RoundMode.CAST_NONE, self.width * rows)
        if following_rows:
            self.sync(asc.HardEvent.V_MTE2)
            self.prefetch_state(following, following_rows)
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
    ) -> None:
        assert attn is not None
        assert state is not None
        # The decay writes the state into tmp, so the two change places with every token.
        live, spare = (self.tmp, self.state) if self.has_decay and token % 2 else (self.state, self.tmp)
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
        if self.width != 128 or rows > 255:
            return super().reduce(dst, src, rows)
        asc.add(self.fold, src, src[64], 64, rows, asc.BinaryRepeatParams(1, 1, 1, 8, 16, 16))
        vector_barrier()
        return asc.whole_reduce_sum(dst, self.fold, 64, rows, 1, 1, 8)

    def broadcast(self, dst: asc.LocalTensor, rows: int) -> None:
        """With no Brcb, the library repeats the deltas down a matrix, and transposes it.

        It sizes its chunks by the UB above the pool, which by the source is too small to hold one. So the chunk is
        staged in the fold buffer, which is free at this point.
        """
        width, spare = self.width, self.pipe.pop_stack_buffer(asc.float32).get_size()
        fold, delta, zeros = (tensor.reinterpret_cast(asc.uint16) for tensor in (self.fold, self.delta, self.zeros))
        asc.duplicate(self.zeros, 0, 8)
        vector_barrier()
        most = max(8, min((spare - 8) // width * 8, align_down(self.tiling.v_step // 2, 8)))
        for first, count in chunks(align_up(rows, 8), most):
            strides = asc.BinaryRepeatParams(count // 8, 0, 0, 1, 1, 0)
            for line in range(0, width, 8):
                asc.bitwise_or(fold[2 * line * count], delta[2 * first], zeros, 128, count // 8, strides)
            vector_barrier()
            asc.transpose(dst[first * width], self.fold, width, count)
            vector_barrier()
