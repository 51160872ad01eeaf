"""Turns the cube's sums into y: dequantise, activate, and round or requantise."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from ascsim import lang as asc
from ascsim.base.arith import align_down, align_up, ceildiv, chunks
from ascsim.workloads.buffers import MAX_ROWS, scratch
from ascsim.workloads.quantising import INT8_PEAK, SMALLEST_PEAK
from ascsim.workloads.rows.arithmetic import LANES, Arithmetic, View
from ascsim.workloads.rows.transfers import Mover

from ..layout import GELU_SLOPE
from .layout import sums_type
from .plan import Plan
from .split import HIGH_WEIGHT

_BYTES_PER_ROW = 4 * LANES + 96  # partial maxima, a block, and the row's scales
_ROW_VECTORS = 512  # bytes that rounding them up to blocks may add


class Sums(NamedTuple):
    """How they lie in GM, in elements."""

    pitch: int
    up: int  # from a gate to its partner, for SwiGLU


class Operands(NamedTuple):
    """Each starts at the first row and column to be finished. One that the problem lacks is None."""

    sums: asc.GlobalTensor
    y: asc.GlobalTensor
    x_scale: Any
    y_scale: Any
    weight_scale: Any
    weight_sums: Any


def _chunk_shape(plan: Plan, widest: int) -> tuple[int, int]:
    """The widest that fits UB, and then as many rows as fit."""
    problem, room = plan.layout.problem, plan.ub_bytes - _ROW_VECTORS
    parts = problem.halves * plan.form.pair
    per_element, per_column = 8 * parts + 8 + 2 * problem.output.sizeof(), 8 * parts * bool(problem.dequant)
    fitting = max(64, align_down((room - _BYTES_PER_ROW) // (per_element + per_column), 64))
    width = align_up(ceildiv(widest, ceildiv(widest, fitting)), 32)
    rows = (room - per_column * width) // (per_element * width + _BYTES_PER_ROW)
    return max(1, min(rows, MAX_ROWS // plan.form.pair)), width


class Finisher:
    """A row that is requantised, but is too wide for UB, is worked out twice: first only for its peak."""

    def __init__(self, pipe: asc.TPipe, plan: Plan, sums: Sums, widest: int) -> None:
        self.problem = problem = plan.layout.problem
        self.sums, self.pair, self.padded_copy = sums, plan.form.pair, plan.padded_copy
        self.y_pitch = plan.layout.out_columns
        self.rows, self.width = rows, width = _chunk_shape(plan, widest)
        vectors = problem.halves * self.pair * bool(problem.dequant)

        self.sums_in, self.columns_in = asc.TQue(asc.TPosition.VECIN, 1), asc.TQue(asc.TPosition.VECIN, 1)
        self.tokens_in = asc.TQue(asc.TPosition.VECIN, 1)
        self.y_out, self.scales_out = asc.TQue(asc.TPosition.VECOUT, 1), asc.TQue(asc.TPosition.VECOUT, 1)
        elements, dtype = problem.halves * self.pair * rows * width, sums_type(problem)
        pipe.init_buffer(self.sums_in, 2, dtype.nbytes(elements))
        self.widened = scratch(pipe, "sums in fp32", asc.float32, elements) if dtype.bits < 32 else None
        pipe.init_buffer(self.y_out, 2, problem.output.nbytes(rows * width))
        pipe.init_buffer(self.columns_in, 2, max(32, 4 * vectors * width))
        pipe.init_buffer(self.tokens_in, 2, 4 * align_up(rows, 8))
        pipe.init_buffer(self.scales_out, 2, 4 * align_up(rows, 8))
        self.activated, self.tmp = (scratch(pipe, name, asc.float32, rows * width) for name in ("activated", "tmp"))
        self.partial = scratch(pipe, "partial peaks", asc.float32, rows * LANES)
        self.peaks = scratch(pipe, "peaks", asc.float32, rows)
        self.blocks = scratch(pipe, "a block for each row", asc.float32, 8 * align_up(rows, 8))

    @asc.replayable
    def process(self, m: int, n: int, *tensors: Any) -> None:
        """`tensors` are the Operands."""
        gm, tiles = Operands(*tensors), tuple(chunks(n, self.width))
        held = self._load_columns(gm, 0, n) if len(tiles) == 1 else None
        for row, rows in chunks(m, self.rows):
            sums, y = gm.sums[row * self.pair * self.sums.pitch], gm.y[row * self.y_pitch]
            scales = gm.x_scale and gm.x_scale[row], gm.y_scale and gm.y_scale[row]
            self._chunk(rows, tiles, held, sums, y, *scales, gm.weight_scale, gm.weight_sums)
        if held:
            self.columns_in.free_tensor(held)

    @asc.replayable
    def _chunk(self, rows: int, tiles: Sequence[tuple[int, int]], held: asc.LocalTensor | None, *tensors: Any) -> None:
        gm, requantises = Operands(*tensors), self.problem.requantises
        with asc.vector_function():
            for column, columns in tiles if requantises and len(tiles) > 1 else ():
                on = Arithmetic(rows, columns, "mask")
                slot, values = self._values(on, gm, column, held)
                self._note_peaks(on, values, column == 0)
                self.sums_in.free_tensor(slot)
            for column, columns in tiles:
                on = Arithmetic(rows, columns, "mask")
                slot, values = self._values(on, gm, column, held)
                if requantises and len(tiles) == 1:
                    self._note_peaks(on, values, True)
                self._store(on, gm.y[column], values)
                self.sums_in.free_tensor(slot)
            if requantises:
                self._store_scales(gm.y_scale, rows)

    def _load(
        self, queue: asc.TQue, sources: Sequence[asc.GlobalTensor], rows: int, columns: int, gm_pitch: int
    ) -> asc.LocalTensor:
        """The matrices follow each other in one slot."""
        slot, pitch = queue.alloc_tensor(sources[0].dtype), align_up(columns, 32)
        for i, src in enumerate(sources):
            Mover(rows, columns, "mask", self.padded_copy).load(View(slot[i * rows * pitch], pitch), src, gm_pitch)
        queue.enque(slot)
        return queue.deque(slot.dtype)

    def _load_columns(self, gm: Operands, first: int, columns: int) -> asc.LocalTensor | None:
        """For each half its scales, and then perhaps its weights' sums."""
        halves = range(first, self.problem.n, self.y_pitch)
        sources = [vector[start] for start in halves for vector in (gm.weight_scale, gm.weight_sums) if vector]
        return self._load(self.columns_in, sources, 1, columns, columns) if sources else None

    def _values(
        self, on: Arithmetic, gm: Operands, column: int, held: asc.LocalTensor | None
    ) -> tuple[asc.LocalTensor, View]:
        """The slot that is still in use, and the results in fp32."""
        halves, pair, pitch = range(self.problem.halves), self.pair, align_up(on.columns, 32)
        sources = [gm.sums[column + half * self.sums.up] for half in halves]
        slot = self._load(self.sums_in, sources, pair * on.rows, on.columns, self.sums.pitch)
        floats = self.widened or slot.reinterpret_cast(asc.float32)
        if slot.dtype is not asc.float32:
            asc.cast(floats, slot, asc.RoundMode.CAST_NONE, len(halves) * pair * on.rows * pitch)
        parts = [View(floats[half * pair * on.rows * pitch], pair * pitch) for half in halves]
        if vectors := held or self._load_columns(gm, column, on.columns):
            for half, part in enumerate(parts):
                self._dequantise(on, part, vectors[half * pair * pitch])
            if not held:
                self.columns_in.free_tensor(vectors)
        if gm.x_scale:
            tokens = self._load(self.tokens_in, [gm.x_scale], 1, on.rows, on.rows)
            asc.brcb(self.blocks, tokens, ceildiv(on.rows, 8))
            self.tokens_in.free_tensor(tokens)
            for part in parts:
                on.map(asc.mul, part, part, View(self.blocks, 8, 8))
        return slot, self._activate(on, *parts) if self.problem.activation else parts[0]

    def _dequantise(self, on: Arithmetic, part: View, vectors: asc.LocalTensor) -> None:
        if self.pair > 1:
            low = part.pitch // 2
            on.map(asc.muls, part, part, HIGH_WEIGHT)
            on.map(asc.add, part, part, View(part.tensor[low], part.pitch))
            on.map(asc.add, part, part, View(vectors[low], 0))
        on.map(asc.mul, part, part, View(vectors, 0))

    def _activate(self, on: Arithmetic, gate: View, up: View | None = None) -> View:
        out = View(self.activated, align_up(on.columns, 32))
        on.map(asc.muls, out, gate, -1 if up else -GELU_SLOPE)
        on.map(asc.exp, out, out)
        on.map(asc.adds, out, out, 1)
        on.map(asc.div, out, gate, out)
        if up:
            on.map(asc.mul, out, out, up)
        return out

    def _note_peaks(self, on: Arithmetic, values: View, is_first: bool) -> None:
        sizes, pairs = View(self.tmp, align_up(on.columns, 32)), None if self.padded_copy else self.blocks
        on.map(asc.abs, sizes, values)
        found = self.peaks if is_first else self.activated
        on.reduce(asc.max, found, sizes, View(self.partial, LANES, LANES), pairs)
        if is_first:
            asc.maxs(self.peaks, found, SMALLEST_PEAK, on.rows)
        else:
            asc.max(self.peaks, self.peaks, found, on.rows)

    def _store(self, on: Arithmetic, dst: asc.GlobalTensor, values: View) -> None:
        result = View(self.y_out.alloc_tensor(dst.dtype), align_up(on.columns, 32))
        if self.problem.requantises:
            self._round_to_int8(on, result, values)
        else:
            on.convert(result, values)
        self.y_out.enque(result.tensor)
        self.y_out.deque(dst.dtype)
        Mover(on.rows, on.columns, "mask", self.padded_copy).store(dst, result, result.tensor, self.y_pitch)
        self.y_out.free_tensor(result.tensor)

    def _round_to_int8(self, on: Arithmetic, dst: View, values: View) -> None:
        """No cast leads there from fp32, so it goes by fp16."""
        count, halves = on.rows * dst.pitch, self.activated.reinterpret_cast(asc.half)
        asc.muls(self.partial, self.peaks, 1 / INT8_PEAK, on.rows)
        asc.brcb(self.blocks, self.partial, ceildiv(on.rows, 8))
        on.map(asc.div, View(self.tmp, dst.pitch), values, View(self.blocks, 8, 8))
        asc.cast(halves, self.tmp, asc.RoundMode.CAST_NONE, count)
        asc.cast(dst.tensor, halves, asc.RoundMode.CAST_NONE, count)

    def _store_scales(self, dst: asc.GlobalTensor, rows: int) -> None:
        scales = self.scales_out.alloc_tensor(asc.float32)
        asc.muls(scales, self.peaks, 1 / INT8_PEAK, rows)
        self.scales_out.enque(scales)
        Mover(rows, 1, "mask", self.padded_copy).store_row_values(dst, self.scales_out.deque(asc.float32))
        self.scales_out.free_tensor(scales)
