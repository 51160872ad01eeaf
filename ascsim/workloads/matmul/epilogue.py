"""The vector side of the kernel: dequantising int32 tiles from the ring in GM, and zeroing empty split-K groups."""

from ascsim import lang as asc
from ascsim.base.arith import align_down, align_up, chunks, share
from ascsim.workloads.buffers import MAX_ROWS
from ascsim.workloads.flags import hand_over

from .config import Block, Config, Tensors
from .layout import GELU_SLOPE

SLOT_FREE, SLOT_FULL = 3, 5
IN, OUT = asc.TPosition.VECIN, asc.TPosition.VECOUT


class Epilogue:
    def __init__(self, config: Config) -> None:
        self.config, self.problem = config, config.layout.problem
        self.per_token = self.problem.dequant == "per_token"
        bytes_per_element = (
            28 if self.per_token or self.problem.activation else 24 if self.problem.output is asc.half else 20
        )
        room = config.ub_bytes - 8 * config.base_n - 8 * config.base_m
        self.chunk_rows = min(max(1, align_down(room // bytes_per_element, 2048) // config.base_n), MAX_ROWS)
        elements = self.chunk_rows * config.base_n
        self.chunks_seen = 0

        pipe = asc.TPipe()
        self.sums_in, self.result_out = asc.TQue(IN, 1), asc.TQue(OUT, 1)
        self.column_scales_in, self.token_scales_in = asc.TQue(IN, 1), asc.TQue(IN, 1)
        pipe.init_buffer(self.sums_in, 2, 4 * elements)
        pipe.init_buffer(self.result_out, 2, 2 * elements)
        pipe.init_buffer(self.column_scales_in, 2, 4 * config.base_n)
        pipe.init_buffer(self.token_scales_in, 2, 4 * self.chunk_rows)
        scratch, blocks = asc.TBuf(), 8 * align_up(self.chunk_rows, 8)
        pipe.init_buffer(scratch, 4 * (2 * elements + blocks))
        self.values = scratch.get_with_offset(elements, 0, asc.float32, must_fit=True)
        self.spare = scratch.get_with_offset(elements, 4 * elements, asc.float32, must_fit=True)
        self.token_blocks = scratch.get_with_offset(blocks, 8 * elements, asc.float32, must_fit=True)

    def process(self, gm: Tensors, block: Block, slot: asc.GlobalTensor) -> None:
        at, n = self.config.layout.origins[block.group], self.problem.n
        row = at.row + block.m_offset
        column_scales = gm.weight_scale[at.expert * n + block.n_offset]
        token_scales = gm.x_scale[row] if self.per_token else None
        turn = (self.chunks_seen + 1 - asc.get_sub_block_idx()) % self.config.aiv_per_aic  # 0 takes the first chunk
        self._block(slot, column_scales, token_scales, gm.y[row * n + block.n_offset], block.m, block.n, turn)
        self.chunks_seen += asc.ceildiv(block.m, self.chunk_rows)

    @asc.replayable
    def _block(
        self,
        sums: asc.GlobalTensor,
        columns: asc.GlobalTensor,
        tokens: asc.GlobalTensor | None,
        y: asc.GlobalTensor,
        m: int,
        n: int,
        turn: int,
    ) -> None:
        scales = _load(self.column_scales_in, columns, 1, n)
        asc.cross_core_wait_flag(SLOT_FULL, 2, asc.PipeID.PIPE_MTE2)
        for number, (row, rows) in enumerate(chunks(m, self.chunk_rows), turn):
            if number % self.config.aiv_per_aic == 0:
                self._chunk(sums[row * n], scales, tokens and tokens[row], y[row * self.problem.n], rows, n)
        asc.cross_core_set_flag(SLOT_FREE, 2, asc.PipeID.PIPE_MTE2)  # once it is read, before the output is written
        self.column_scales_in.free_tensor(scales)

    @asc.replayable
    def _chunk(
        self,
        src: asc.GlobalTensor,
        scales: asc.LocalTensor,
        tokens: asc.GlobalTensor | None,
        y: asc.GlobalTensor,
        rows: int,
        n: int,
    ) -> None:
        width, values, spare = align_up(n, 16), self.values, self.spare
        count, pitch, in_registers = rows * width, width // 8, self.config.register_vector
        sums = _load(self.sums_in, src, rows, n)
        # A2's library dequantises in its scratch, and copies the result out.
        product = values if in_registers else spare
        asc.cast(product, sums, asc.RoundMode.CAST_RINT, count)
        self.sums_in.free_tensor(sums)
        for column, lanes in chunks(width, 64):
            asc.mul(
                product[column],
                product[column],
                scales[column],
                lanes,
                rows,
                asc.BinaryRepeatParams(1, 1, 1, pitch, pitch, 0),
            )
        if not in_registers:
            asc.data_copy(values, product, count)

        if tokens is not None:
            token_scales = _load(self.token_scales_in, tokens, 1, rows)
            asc.brcb(self.token_blocks, token_scales, asc.ceildiv(rows, 8), asc.BrcbRepeatParams())
            self.token_scales_in.free_tensor(token_scales)
            if not self.config.broadcast_scales:
                for column, lanes in chunks(width, 64):
                    asc.mul(
                        values[column],
                        values[column],
                        self.token_blocks,
                        lanes,
                        rows,
                        asc.BinaryRepeatParams(1, 1, 0, pitch, pitch, 1),
                    )
            else:
                asc.set_mask_count()
                asc.copy(spare, self.token_blocks, width, rows, asc.CopyRepeatParams(1, 0, pitch, 1))
                asc.set_mask_norm()
                asc.mul(values, values, spare, count)
        if self.problem.activation:
            with asc.vector_function():
                asc.muls(spare, values, -GELU_SLOPE, count)
                asc.exp(spare, spare, count)
                asc.adds(spare, spare, 1, count)
                asc.div(values, values, spare, count)

        result = self.result_out.alloc_tensor(y.dtype)
        asc.cast(result, values, asc.RoundMode.CAST_RINT, count)
        self.result_out.enque(result)
        result = self.result_out.deque(y.dtype)
        asc.data_copy_pad(y, result, asc.DataCopyExtParams(rows, 2 * n, 0, 2 * (self.problem.n - n)))
        self.result_out.free_tensor(result)


def _load(queue: asc.TQue, src: asc.GlobalTensor, rows: int, n: int) -> asc.LocalTensor:
    """Packed rows of 4-byte elements, to rows whose pitch is a multiple of 16."""
    tile = queue.alloc_tensor(src.dtype)
    bursts = asc.DataCopyExtParams(rows, 4 * n, 0, -n % 16 // 8) if n % 16 else asc.DataCopyExtParams(1, 4 * rows * n)
    asc.data_copy_pad(tile, src, bursts, asc.DataCopyPadParams())
    queue.enque(tile)
    return queue.deque(src.dtype)


def zero_empty_groups(config: Config, y: asc.GlobalTensor) -> None:
    """The cube skips a split-K group whose k is 0, but its output must still be written."""
    elements = 8192
    zeros = asc.LocalTensor(y.dtype, OUT, 0, elements)
    asc.duplicate(zeros, 0, elements)
    hand_over(asc.HardEvent.V_MTE3)
    for (m, n, k), at in zip(config.layout.groups, config.layout.origins, strict=True):
        first, rows = share(m, asc.get_block_num(), asc.get_block_idx())
        for offset, count in chunks(0 if k else rows * n, elements):
            asc.data_copy_pad(
                y[(at.out_row + first) * n + offset], zeros, asc.DataCopyExtParams(1, y.dtype.nbytes(count))
            )
