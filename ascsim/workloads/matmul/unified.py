"""The kernel on a core that has both units and no Fixpipe: row-major operands and all results pass through UB."""

from ascsim import lang as asc
from ascsim.base.arith import align_down, align_up, chunks
from ascsim.hardware.fractals import c0
from ascsim.workloads import cube_moves, cube_staging
from ascsim.workloads.buffers import scratch

from .config import Block, Config, Tensors
from .cube import CubePipeline
from .layout import GELU_SLOPE

E, P = asc.HardEvent, asc.TPosition
_MOST_ROWS = 128  # in a chunk of results


class UnifiedPipeline(CubePipeline):
    def __init__(self, config: Config) -> None:
        super().__init__(config)
        problem, pipe = config.layout.problem, asc.TPipe()
        self.is_turned = tuple(matrix.transposed and self.dtype.bits == 8 for matrix in self.matrices)
        staged = [turned or not matrix.nz_c0 for matrix, turned in zip(self.matrices, self.is_turned, strict=True)]
        self.transposed = tuple(matrix.transposed and self.dtype.bits != 8 for matrix in self.matrices)
        self.strip_free = tuple(E.MTE1_MTE3 if each else E.MTE1_MTE2 for each in staged)
        self.strip_full = tuple(E.MTE3_MTE1 if each else E.MTE2_MTE1 for each in staged)
        self.sums_free, self.starts_from_bias = E.V_M, problem.bias
        if any(staged):
            self.loader = cube_staging.Loader(pipe, align_down(3 * config.ub_bytes // 32, 32))
        if problem.bias:
            self.bias_in = asc.TQue(P.VECIN, 1)
            pipe.init_buffer(self.bias_in, 1, 4 * config.base_n)
        self.results = Results(config, pipe)

    def _fill(self, feed: int, dst: asc.LocalTensor, src: asc.GlobalTensor, rows: int, columns: int) -> None:
        is_nz, stride = self.matrices[feed].nz_c0, self.matrices[feed].shape[1]
        if self.is_turned[feed]:
            pitch, src_rows = (0, stride) if is_nz else (stride, 0)
            self.loader.load_turned(dst, src, rows=rows, columns=columns, pitch=pitch, src_rows=src_rows)
        elif is_nz:
            cube_moves.load_nz(dst, src, rows=rows, columns=columns, src_rows=stride)
        else:
            self.loader.load_nd(dst, src, rows=rows, columns=columns, pitch=stride)

    def _claim_sums(self, slot: int, m: int, n: int, bias: asc.GlobalTensor | None) -> None:
        asc.wait_flag(E.V_M, slot)
        if bias is not None:
            row = _load(self.bias_in, bias, align_up(n, 16))
            asc.pipe_barrier(asc.PipeID.PIPE_V)  # the tile before must have left
            cube_staging.start_from_bias(self.l0c[slot], row, rows=m, columns=n)
            self.bias_in.free_tensor(row)
            asc.set_flag(E.V_M, len(self.l0c))
            asc.wait_flag(E.V_M, len(self.l0c))

    def store(self, gm: Tensors, block: Block) -> None:
        problem, at = self.layout.problem, self.layout.origins[block.group]
        y = gm.y[(at.out_row + block.m_offset) * problem.n + block.n_offset]
        columns = gm.weight_scale[at.expert * problem.n + block.n_offset] if problem.dequant else None
        tokens = gm.x_scale[at.row + block.m_offset] if problem.dequant == "per_token" else None
        self._store(y, columns, tokens, block.m, block.n, self.tiles % len(self.l0c))
        self.tiles += 1

    @asc.replayable
    def _store(
        self,
        y: asc.GlobalTensor,
        columns: asc.GlobalTensor | None,
        tokens: asc.GlobalTensor | None,
        m: int,
        n: int,
        slot: int,
    ) -> None:
        asc.set_flag(E.M_V, slot)
        asc.wait_flag(E.M_V, slot)
        self.results.put(y, self.l0c[slot], columns, tokens, m, n)
        asc.set_flag(E.V_M, slot)


class Results:
    """Takes a tile from L0C in chunks of rows, dequantises them as fractals, and stores them row by row."""

    def __init__(self, config: Config, pipe: asc.TPipe) -> None:
        self.problem, base_n = config.layout.problem, config.base_n
        widest, room = 4 if self.problem.dequant else self.problem.output.sizeof(), config.ub_bytes // 8
        self.chunk_rows = min(max(16, align_down(room // (widest * base_n), 16)), config.base_m, _MOST_ROWS)
        elements, self.result_out = self.chunk_rows * base_n, asc.TQue(P.VECOUT, 1)
        self.is_ragged = self.problem.n > 16 and self.problem.n % c0(self.problem.output) > 0
        slots = max(1, min(4, 4 * room // (widest * elements)) - self.is_ragged)
        pipe.init_buffer(self.result_out, slots, self.problem.output.nbytes(elements))
        if self.is_ragged:
            self.fractals = scratch(pipe, "fractals", self.problem.output, elements)
            self.row_ends = scratch(pipe, "row ends", self.problem.output, self.chunk_rows * c0(self.problem.output))
        if self.problem.dequant:
            self.values, self.spare = (scratch(pipe, name, asc.float32, elements) for name in ("values", "spare"))
            self.column_scales_in = asc.TQue(P.VECIN, 1)
            pipe.init_buffer(self.column_scales_in, 1, 4 * base_n)
        if self.problem.dequant == "per_token":
            self.token_blocks = scratch(pipe, "token blocks", asc.float32, 8 * self.chunk_rows)
            self.token_scales_in = asc.TQue(P.VECIN, 1)
            pipe.init_buffer(self.token_scales_in, 2, 4 * self.chunk_rows)

    def put(
        self,
        y: asc.GlobalTensor,
        sums: asc.LocalTensor,
        columns: asc.GlobalTensor | None,
        tokens: asc.GlobalTensor | None,
        m: int,
        n: int,
    ) -> None:
        scales = columns and _load(self.column_scales_in, columns, align_up(n, 16))
        for first, rows in chunks(m, self.chunk_rows):
            result = self.result_out.alloc_tensor(y.dtype)
            fractals, width = self.fractals if self.is_ragged else result, align_up(n, 16)
            taken = self.spare.reinterpret_cast(asc.int32) if scales else fractals
            cube_staging.take_sums(taken, sums, rows=rows, columns=n, src_rows=m, first_row=first)
            if scales:
                self._dequantise(fractals, taken, scales, tokens and tokens[first], align_up(rows, 16), width)
            if self.is_ragged:  # off a block in GM, one long burst costs far less than many short ones
                cube_staging.copy_rows(result, fractals, rows=rows, columns=width, pitch=width)
            self.result_out.enque(result)
            result = self.result_out.deque(y.dtype)
            self._store_rows(y[first * self.problem.n], result, rows, n)
            self.result_out.free_tensor(result)
        if scales:
            self.column_scales_in.free_tensor(scales)

    def _dequantise(
        self,
        dst: asc.LocalTensor,
        sums: asc.LocalTensor,
        scales: asc.LocalTensor,
        tokens: asc.GlobalTensor | None,
        rows: int,
        width: int,
    ) -> None:
        """A fractal's row is two blocks, so each call takes one of them in eight rows to a repeat."""
        values, spare, count = self.values, self.spare, rows * width
        asc.cast(values, sums, asc.RoundMode.CAST_NONE, count)
        halves = [(column, values[align_down(column, 16) * rows + column % 16]) for column in range(0, width, 8)]
        for column, part in halves:
            asc.mul(part, part, scales[column], 64, rows // 8, asc.BinaryRepeatParams(2, 2, 0, 16, 16, 0))
        if tokens is not None:
            token_scales = _load(self.token_scales_in, tokens, rows)
            asc.brcb(self.token_blocks, token_scales, rows // 8, asc.BrcbRepeatParams())
            self.token_scales_in.free_tensor(token_scales)
            for _, part in halves:
                asc.mul(part, part, self.token_blocks, 64, rows // 8, asc.BinaryRepeatParams(2, 2, 1, 16, 16, 8))
        if self.problem.activation:
            asc.muls(spare, values, -GELU_SLOPE, count)
            asc.exp(spare, spare, count)
            asc.adds(spare, spare, 1, count)
            asc.div(values, values, spare, count)
        asc.cast(dst, values, asc.RoundMode.CAST_NONE, count)

    def _store_rows(self, y: asc.GlobalTensor, result: asc.LocalTensor, rows: int, n: int) -> None:
        pitch, block = self.problem.n, c0(y.dtype)
        if pitch < 16:  # the host keeps cores on separate cache lines
            for row in range(rows):
                for column in range(n):
                    y.set_value(row * pitch + column, result.get_value(16 * row + column))
        elif not self.is_ragged:
            cube_staging.copy_rows(y, result, rows=rows, columns=n, pitch=pitch)
        else:
            whole, width = align_down(n, block), align_up(n, 16)
            for row in range(rows if whole else 0):
                asc.data_copy(y[row * pitch], result[row * width], whole)
            if whole < n:
                self._store_ends(y[whole - block], result[whole], width, rows, n - whole)

    def _store_ends(self, before: asc.GlobalTensor, tails: asc.LocalTensor, width: int, rows: int, tail: int) -> None:
        """No copy is shorter than a block. So read each row's last whole one back, shift its tail in, and store it."""
        ends, pitch, block = self.row_ends, self.problem.n, c0(before.dtype)
        asc.set_flag(E.MTE3_MTE2)
        asc.wait_flag(E.MTE3_MTE2)
        for row in range(rows):
            asc.data_copy(ends[row * block], before[row * pitch], block)
        for row in range(rows):
            for lane in range(tail, tail + block):
                source = ends[row * block + lane] if lane < block else tails[width * row + lane - block]
                ends.set_value(row * block + lane - tail, source.get_value(0))
        for row in range(rows):
            asc.data_copy(before[row * pitch + tail], ends[row * block], block)


def _load(queue: asc.TQue, src: asc.GlobalTensor, count: int) -> asc.LocalTensor:
    row = queue.alloc_tensor(src.dtype)
    asc.data_copy(row, src, count)
    queue.enque(row)
    return queue.deque(src.dtype)
