"""A Matmul's sums in L0C, and the Fixpipe that writes one tile of them out."""

from typing import NamedTuple, get_args

from ascsim.base.arith import align_up, ceildiv
from ascsim.base.dtypes import DataType, bfloat16, float16, float32, int32, uint32, uint64
from ascsim.base.errors import KernelError
from ascsim.hardware.fractals import c0
from ascsim.isa.cube import UNIT_PASS
from ascsim.isa.enums import PipeID, QuantModes
from ascsim.isa.op import Ref
from ascsim.isa.write_out_layouts import CO2Layout, FixpipeFields
from ascsim.library.matmul.config import CubeFormat, Declaration
from ascsim.library.matmul.cube_tiling import TCubeTiling
from ascsim.library.matmul.places import Place, load_row, start_of
from ascsim.library.matmul.problem import Problem, Tile
from ascsim.library.matmul.station import Plot, bring_in
from ascsim.program.instruction import Atomic, Buffer, Pipe
from ascsim.program.pattern import BLOCK_BYTES
from ascsim.recorder import sync, unit_flags
from ascsim.recorder.core import Core
from ascsim.recorder.events import hand_over
from ascsim.recorder.positions import TPosition
from ascsim.recorder.state import AtomicSetting, Origin


class Output(NamedTuple):
    place: Place
    atomic: int = 0  # 1 adds, 2 takes the maximum, and 3 the minimum
    is_sequential: bool = False  # whether the tile goes to `place` itself with no gaps, and not to its part of C


class Written(NamedTuple):
    """The lines of one tile: rows, or columns of elements or of fractals. All but their number are in bytes."""

    start: int  # from the output's place
    lines: int
    length: int
    pitch: int

    @property
    def end(self) -> int:
        return self.start + (self.lines - 1) * self.pitch + self.length


class Sums:
    def __init__(self, plot: Plot, declared: Declaration, tiling: TCubeTiling) -> None:
        self._declared, self._tiling = declared, tiling
        nbytes = 4 * align_up(tiling.base_m, 16) * align_up(tiling.base_n, 16)
        self._queue, self._buffer = None, None
        if declared.uses_unit_flag:
            self._buffer = plot.buffer("sums", "L0C", nbytes)
        elif declared.c.memory != "L0C":
            self._queue = plot.queue("sums", (TPosition.CO1, TPosition.CO2), 2 if tiling.db_l0c == 2 else 1, nbytes)
        self._scales = plot.buffer("scales", "L1", 8 * align_up(tiling.base_n, 16)) if declared.is_quantised else None
        if self._scales:
            plot.set_aside(self._scales)
        self._has_read_scales = False
        self.pending: Buffer | None = None  # the one with a tile that has not been written out

    def target(self, core: Core, adds: bool) -> Ref:
        if adds and not self.pending:
            raise KernelError("Iterate is to add to the sums in L0C, but there are none. Start with enPartialSum false")
        if not adds:
            self.pending = self._queue.alloc(core) if self._queue else self._buffer
        if self.pending is None:
            raise KernelError("this Matmul leaves C in L0C, so Iterate needs a tensor there")
        return start_of(self.pending, self._declared.sum_type)

    def write(self, core: Core, problem: Problem, tile: Tile, output: Output) -> Written | None:
        if not tile.is_wanted(self._declared.policy) or self._declared.c.memory == "L0C":
            return None
        if self.pending is None:
            raise KernelError("GetTensorC has no tile to take. Call Iterate before each")
        buffer, self.pending = self.pending, None
        if self._queue:
            self._queue.enque(core, buffer)
            self._queue.deque(core)
        _set_atomic(core, output.atomic, output.place.ref.dtype)
        written = self._put(core, problem, tile, output, start_of(buffer, self._declared.sum_type))
        if output.atomic:
            core.change_modes(atomic=None)
        if self._queue:
            self._queue.free(core, buffer)
        return written

    def _put(self, core: Core, problem: Problem, tile: Tile, output: Output, sums: Ref) -> Written:
        fields, written = self._laid_out(core, problem, tile, output.is_sequential)
        fields, scales = self._scaled(core, problem, tile, fields)
        dst = output.place.after(written.start)
        sync.barrier(core, PipeID.PIPE_FIX)  # the library's Fixpipe has one inside it
        unit_flags.fixpipe(core, dst.ref, sums, dst.gm, scales, fields)
        return written

    def _laid_out(self, core: Core, problem: Problem, tile: Tile, is_sequential: bool) -> tuple[FixpipeFields, Written]:
        declared, tiling, whole = self._declared, self._tiling, problem.whole
        (m, n), dtype, splits = tile.extent(problem.shape, tiling), declared.c.dtype, False
        row, column = (0, 0) if is_sequential else (tile.row * tiling.base_m, tile.column * tiling.base_n)
        if declared.c.format == CubeFormat.NZ:
            splits = declared.config.is_enable_channel_split
            width = 8 if splits else max(16, c0(dtype))
            rows = align_up(m, 16) if is_sequential else align_up(whole.m, 16) if splits else whole.m
            m, n = align_up(m, 16) if splits else m, align_up(n, min(width, 16))
            layout, lines = CO2Layout.NZ, (column * rows + row * width, ceildiv(n, width), m * width, rows * width)
        elif declared.c.format == CubeFormat.COLUMN_MAJOR:
            rows = m if is_sequential else whole.m
            layout, lines = CO2Layout.COLUMN_MAJOR, (column * rows + row, n, m, rows)
        else:
            unit = c0(dtype) if declared.c.format == CubeFormat.ND_ALIGN else 1
            n, columns = align_up(n, unit), align_up(n if is_sequential else whole.n_c or whole.n, unit)
            layout, lines = CO2Layout.ROW_MAJOR, (row * columns + column, m, n, columns)
        start, count, length, pitch = lines
        written = Written(dtype.nbytes(start), count, dtype.nbytes(length), dtype.nbytes(pitch))
        if layout == CO2Layout.NZ and not core.architecture.counts_nz_stride_in_elements:
            pitch = written.pitch // BLOCK_BYTES
        unit_flag, relu = UNIT_PASS * declared.uses_unit_flag, declared.config.enable_relu
        fields = FixpipeFields(n, m, align_up(m, 16), pitch, QuantModes.NoQuant, 0, 1, 0, 0, relu, unit_flag, splits)
        return fields._replace(layout=layout), written

    def _scale(self, problem: Problem, tile: Tile) -> int | Place | None:
        """The quantisation word, or those of this tile's columns."""
        declared, scale = self._declared, problem.scale
        if not declared.is_quantised:
            return None
        if scale is None:
            kinds = f"{declared.sum_type} sums into {declared.c.dtype}"
            raise KernelError(f"this Matmul turns {kinds}, which needs SetQuantScalar or SetQuantVector")
        if not isinstance(scale, Place):
            return scale
        steps = 1 if tile.k_step is None else ceildiv(problem.shape.k, self._tiling.base_k)
        return scale.at((tile.column * steps + (tile.k_step or 0)) * self._tiling.base_n)

    def _scaled(
        self, core: Core, problem: Problem, tile: Tile, fields: FixpipeFields
    ) -> tuple[FixpipeFields, Ref | None]:
        mode, words = _mode(self._declared.sum_type, self._declared.c.dtype), self._scale(problem, tile)
        if not isinstance(words, Place):
            return fields._replace(quant=mode, deq_scalar=words or 0), None
        scales = words.ref
        if words.gm and self._scales:
            scales, self._has_read_scales = start_of(self._scales, uint64), True
            bring_in(core, self._scales)
            hand_over(core, Pipe.FIX, Pipe.MTE2)
            load_row(core, scales, words.viewed(uint32), 2 * tile.extent(problem.shape, self._tiling)[1])
            hand_over(core, Pipe.MTE2, Pipe.FIX)
        return fields._replace(quant=QuantModes[f"V{mode.name}"]), scales

    def end(self, core: Core) -> None:
        if self._declared.uses_unit_flag:
            unit_flags.await_stores(core)
            hand_over(core, Pipe.FIX, Pipe.M)
        if self._has_read_scales:
            hand_over(core, Pipe.FIX, Pipe.MTE2)
        self._has_read_scales = False


def _mode(sums: DataType, result: DataType) -> QuantModes:
    modes = {
        (float32, float16): QuantModes.F322F16,
        (float32, bfloat16): QuantModes.F322BF16,
        (int32, float16): QuantModes.DEQF16,
        (int32, bfloat16): QuantModes.QS322BF16_PRE,
    }
    narrowing = QuantModes.QF322B8_PRE if sums is float32 else QuantModes.REQ8
    return modes.get((sums, result), QuantModes.NoQuant if sums is result else narrowing)


def _set_atomic(core: Core, number: int, dtype: DataType) -> None:
    ways = get_args(Atomic)
    if not 0 <= number <= len(ways):
        raise KernelError(f"enAtomic is {number}, and Matmul takes 0, or 1 to add, 2 for the maximum or 3 the minimum")
    if number:
        core.change_modes(atomic=AtomicSetting(ways[number - 1], dtype, Origin(core.site)))
