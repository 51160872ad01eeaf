"""How a Matmul's sums leave a core that has no Fixpipe: to UB as fractals, and from there row by row."""

from collections.abc import Sequence
from typing import NamedTuple

from ascsim.base.arith import align_up, ceildiv, chunks
from ascsim.base.dtypes import DataType
from ascsim.base.errors import KernelError
from ascsim.hardware.fractals import c0
from ascsim.isa.copies import DATA_COPY, Bursts
from ascsim.isa.enums import PipeID
from ascsim.isa.op import Ref
from ascsim.isa.scalar import GET_VALUE, SET_VALUE
from ascsim.isa.sums import BlockMode, DeqScale, Enhanced
from ascsim.library.matmul.config import CubeFormat
from ascsim.library.matmul.places import MOST_GAP, Place, load
from ascsim.library.matmul.problem import Problem, Tile
from ascsim.library.matmul.repeats import repeated
from ascsim.library.matmul.sums import Output, Sums, Written
from ascsim.library.matmul.through_ub import room_for, row_in_ub
from ascsim.library.routine import after, at, viewed
from ascsim.program.instruction import Pipe
from ascsim.program.pattern import BLOCK_BYTES
from ascsim.recorder import moves, sync
from ascsim.recorder.core import Core
from ascsim.recorder.events import hand_over


class _Job(NamedTuple):
    """All that the instructions for one tile depend on."""

    dst: Place
    scale: int | Place | None
    sums: Ref
    room: Place | None
    m: int
    n: int
    pitch: int  # bytes between rows, or between columns of fractals
    is_nz: bool
    relu: bool

    @property
    def dtype(self) -> DataType:
        return self.dst.ref.dtype

    @property
    def width(self) -> int:
        """Of a fractal in UB."""
        return max(16, c0(self.dtype))

    @property
    def column_bytes(self) -> int:
        return self.dtype.nbytes(align_up(self.m, 16) * self.width)

    def moved(self, origins: Sequence[int]) -> "_Job":
        scale = self.scale._replace(offset=origins[1]) if isinstance(self.scale, Place) else self.scale
        return self._replace(dst=self.dst._replace(offset=origins[0]), scale=scale)


class SumsThroughUb(Sums):
    def _put(self, core: Core, problem: Problem, tile: Tile, output: Output, sums: Ref) -> Written:
        job, written = self._job(problem, tile, output, sums)
        if job.dst.gm and not job.is_nz and job.n % c0(job.dtype):
            _check_row_ends(job, output, has_neighbour=tile.column > 0 and not output.is_sequential)
        origins = job.dst.offset, job.scale.offset if isinstance(job.scale, Place) else 0
        job = job.moved((0, 0))
        repeated(core, job, origins, lambda moved: _write(core, job.moved(moved)))
        return written

    def _job(self, problem: Problem, tile: Tile, output: Output, sums: Ref) -> tuple[_Job, Written]:
        c, tiling, whole, is_sequential = self._declared.c, self._tiling, problem.whole, output.is_sequential
        if c.format == CubeFormat.COLUMN_MAJOR or output.place.ref.memory not in ("GM", "UB"):
            raise KernelError("with no Fixpipe, a Matmul writes C as ND, ND_ALIGN or NZ, to GM or UB")
        (m, n), size = tile.extent(problem.shape, tiling), c.dtype.nbytes
        row, column = (0, 0) if is_sequential else (tile.row * tiling.base_m, tile.column * tiling.base_n)
        if c.format == CubeFormat.NZ:
            width, rows = max(16, c0(c.dtype)), align_up(m if is_sequential else whole.m, 16)
            lines = ceildiv(n, width), size(align_up(m, 16) * width), size(rows * width)
            written = Written(size(column * rows + row * width), *lines)
        else:
            unit = c0(c.dtype) if c.format == CubeFormat.ND_ALIGN or not output.place.gm else 1
            n, columns = align_up(n, unit), align_up(n if is_sequential else whole.n_c or whole.n, unit)
            written = Written(size(row * columns + column), m, size(n), size(columns))
        dst, scale = output.place.after(written.start).viewed(c.dtype), self._scale(problem, tile)
        how = c.format == CubeFormat.NZ, self._declared.config.enable_relu
        return _Job(dst, scale, sums, problem.room, m, n, written.pitch, *how), written


def _check_row_ends(job: _Job, output: Output, has_neighbour: bool) -> None:
    if output.atomic or (job.n < c0(job.dtype) and not has_neighbour):
        kind = "an atomic C in rows that are not whole blocks" if output.atomic else "a C narrower than 32 bytes"
        raise KernelError(f"with no padded copy, ascsim's Matmul does not have {kind}. Use ND_ALIGN or NZ")


def _write(core: Core, job: _Job) -> None:
    is_direct, columns = job.is_nz and not job.dst.gm, ceildiv(job.n, job.width)
    staged = 0 if is_direct else columns * job.column_bytes
    has_table, has_ends = isinstance(job.scale, Place) and bool(job.scale.gm), job.n % c0(job.dtype) and not job.is_nz
    more = 8 * align_up(job.n, 16) if has_table else BLOCK_BYTES * bool(has_ends)
    room = viewed(room_for(job.room, staged + more, "a tile of C"), job.dtype) if staged + more else job.dst.ref
    table = row_in_ub(core, job.scale, job.n, after(room, staged)) if isinstance(job.scale, Place) else None
    sync.barrier(core, PipeID.PIPE_V)
    _take(core, job, *((job.dst.ref, job.pitch) if is_direct else (room, job.column_bytes)), table)
    if is_direct:
        return
    if job.dst.gm:
        hand_over(core, Pipe.V, Pipe.MTE3)
    else:
        sync.barrier(core, PipeID.PIPE_V)
    (_store_fractals if job.is_nz else _store_rows)(core, job, room)
    if has_ends:
        _store_ends(core, job, room, after(room, staged))
    if job.dst.gm:
        hand_over(core, Pipe.MTE3, Pipe.V)


def _take(core: Core, job: _Job, dst: Ref, pitch: int, table: Ref | None) -> None:
    """From L0C, with `pitch` bytes between columns. Two columns of 8-bit results share their blocks."""
    down, across, is_narrow = ceildiv(job.m, 16), ceildiv(job.n, 16), job.dtype.bits == 8
    mode = DeqScale.DEQ_NONE if job.scale is None else DeqScale[f"{'V' * bool(table)}DEQ{8 if is_narrow else 16}"]
    how = Enhanced(BlockMode.BLOCK_MODE_MATRIX, mode, job.scale if isinstance(job.scale, int) else 0, 0, job.relu)
    if not is_narrow:
        bursts = Bursts(across, down, 0, (pitch - job.column_bytes) // BLOCK_BYTES)
        moves.copy_sums(core, dst, job.sums, bursts, how, table)
        return
    for column in range(2 * ceildiv(job.n, 32)):
        own = min(column, across - 1)  # a spare half repeats the last, so that whole blocks are written
        refs = after(dst, column // 2 * pitch), at(job.sums, 256 * own * down)
        moves.copy_sums(
            core, *refs, Bursts(1, down, 0, 0), how._replace(store_mode=column % 2), table and at(table, 16 * own)
        )
        sync.barrier(core, PipeID.PIPE_V)


def _store(core: Core, dst: Place, src: Ref, bursts: Bursts) -> None:
    moves.copy(core, DATA_COPY, dst.ref, src, dst.gm, (bursts,))


def _store_fractals(core: Core, job: _Job, src: Ref) -> None:
    length, gap = job.column_bytes // BLOCK_BYTES, (job.pitch - job.column_bytes) // BLOCK_BYTES
    columns = ceildiv(job.n, job.width)
    for column, count in chunks(columns, columns if gap < MOST_GAP else 1):
        bursts = Bursts(count, length, 0, gap * (count > 1))
        _store(core, job.dst.after(column * job.pitch), after(src, column * job.column_bytes), bursts)


def _store_rows(core: Core, job: _Job, src: Ref) -> None:
    """Their whole blocks. A fractal of 32-bit results has two in each row."""
    (whole, rest), row_bytes = divmod(job.n, job.width), job.dtype.nbytes(job.width)
    bursts = Bursts(whole, row_bytes // BLOCK_BYTES, (job.column_bytes - row_bytes) // BLOCK_BYTES, 0)
    for row in range(job.m):
        dst, own = job.dst.after(row * job.pitch), after(src, row * row_bytes)
        if whole:
            _store(core, dst, own, bursts)
        if rest >= c0(job.dtype):
            _store(core, dst.at(whole * job.width), after(own, whole * job.column_bytes), Bursts(1, 1, 0, 0))


def _store_ends(core: Core, job: _Job, src: Ref, end: Ref) -> None:
    """The scalar pipe shifts each row's tail into its last whole block, which is read back from GM."""
    block = c0(job.dtype)
    tail, (column, lane) = job.n % block, divmod(job.n - job.n % block, job.width)
    for row in range(job.m):
        last = job.dst.after(row * job.pitch).at(job.n - block)
        tails = at(after(src, column * job.column_bytes), row * job.width + lane)
        hand_over(core, Pipe.MTE3, Pipe.MTE2)
        load(core, DATA_COPY, end, last.at(-tail), Bursts(1, 1, 0, 0))
        hand_over(core, Pipe.MTE2, Pipe.S)
        for place in range(tail, tail + block):
            value = core.issue(GET_VALUE, (at(end, place) if place < block else at(tails, place - block),))
            core.issue(SET_VALUE, (at(end, place - tail),), None, value)
        hand_over(core, Pipe.S, Pipe.MTE3)
        _store(core, last, end, Bursts(1, 1, 0, 0))
