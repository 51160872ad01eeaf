"""The cube core's work for one Matmul object: the sum along k of one tile of C, in L0C.

The loops, buffers and flags are those of the library's Norm and MDL schedulers (asc-devkit).
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

from ascsim.base.arith import ceildiv
from ascsim.hardware.estimates import estimates
from ascsim.hardware.fractals import FRACTAL_BYTES, SELF_ORDERING_BLOCKS
from ascsim.isa.cube import UNIT_HOLD, UNIT_PASS, MmadFields
from ascsim.isa.enums import PipeID
from ascsim.isa.loads import LOAD_DATA, LOAD_TILE, LoadDataFields
from ascsim.isa.op import Ref
from ascsim.isa.scalar import SCALAR_OPS
from ascsim.library.matmul.bias import Bias
from ascsim.library.matmul.config import CubeFormat, Declaration, MatmulType
from ascsim.library.matmul.cube_tiling import TCubeTiling
from ascsim.library.matmul.places import Block, Place, block_bytes, start_of
from ascsim.library.matmul.problem import Problem, Side, Tile, goes_down_first, source_of
from ascsim.library.matmul.repeats import repeated
from ascsim.library.matmul.stages import Cut, Mdl, Norm, Resident, Stage, Strip
from ascsim.library.matmul.station import BIAS_ID, EMPTIED, FILLED, Plot, Station
from ascsim.library.matmul.sums import Sums
from ascsim.library.matmul.sums_through_ub import SumsThroughUb
from ascsim.library.matmul.through_ub import start_from_bias
from ascsim.program.instruction import Buffer, Memory
from ascsim.recorder import moves, sync, unit_flags
from ascsim.recorder.core import Core
from ascsim.recorder.events import set_flag, wait_flag


class _Work(NamedTuple):
    """All that the instructions for one tile depend on."""

    a: Strip
    b: Strip
    bias: Place | None
    target: Ref
    steps: Sequence[int]
    adds: bool  # to the sums that are there
    room: Place | None


class Multiplier:
    def __init__(self, core: Core, station: Station, declared: Declaration, tiling: TCubeTiling) -> None:
        self.declared, self.tiling, plot = declared, tiling, Plot(core, station)
        self._station = station
        code = "constant_tiling" if declared.has_constant_tiling else "library"
        self._step_ops, load = estimates("matmul")[f"{code}_step"], estimates("matmul")[f"{code}_load"]
        down_first = goes_down_first(declared, tiling)
        of_a = Cut(
            "A", tiling.base_m, tiling.base_k, tiling.step_m, tiling.step_k_a, tiling.depth_a1, load, declared.copy_a
        )
        of_b = Cut(
            "B", tiling.base_n, tiling.base_k, tiling.step_n, tiling.step_k_b, tiling.depth_b1, load, declared.copy_b
        )
        self._a = self._stage(plot, of_a, declared.a, not down_first)
        self._b = self._stage(plot, of_b, declared.b, down_first)
        self._left, self._right = self._l0(core, plot, of_a, "L0A"), self._l0(core, plot, of_b, "L0B")
        self._bias = Bias(plot, declared, tiling.base_n) if tiling.is_bias and core.chip.has_bias_table else None
        self.sums = (Sums if core.chip.has_fixpipe else SumsThroughUb)(plot, declared, tiling)
        self._queues, self._layout = plot.queues, (declared, tiling, *plot.buffers)
        self._panels: dict[Stage, object] = {}  # what each stage was last given
        self._half = 0  # of L0, for the next step

    def _stage(self, plot: Plot, cut: Cut, operand: MatmulType, is_banded: bool) -> Stage:
        if operand.memory == "L1":
            return Resident(cut)
        if self.declared.config.loads_several:
            return Mdl(plot, cut, operand)
        return Norm(plot, cut, operand, self.tiling.single_core_k, is_banded)

    def _l0(self, core: Core, plot: Plot, cut: Cut, memory: Memory) -> list[Buffer]:
        nbytes = block_bytes(cut.base_span, cut.base_k, self.declared.a.dtype, False)
        half = core.chip.capacity(memory) // 2
        names = ["ping", "pong"] if self.tiling.db_l0a == self.tiling.db_l0b == 2 else ["block"]
        return [plot.fixed(f"{name} of {cut.name}", memory, place * half, nbytes) for place, name in enumerate(names)]

    def compute(self, core: Core, problem: Problem, tile: Tile, adds: bool, target: Ref | None = None) -> None:
        """`target` is the kernel's own tensor in L0C, if it gives one."""
        if not tile.is_wanted(self.declared.policy):
            return
        (m, n), (side_a, side_b) = tile.extent(problem.shape, self.tiling), problem.sides(self.declared)
        a, b = self._strip(core, self._a, side_a, tile.row, m), self._strip(core, self._b, side_b, tile.column, n)
        bias = problem.bias.at(tile.column * self.tiling.base_n) if problem.bias and not (adds or tile.k_step) else None
        if bias and self._bias:
            self._bias.claim(core)
        target = target or self.sums.target(core, adds)
        work = _Work(a, b, bias, target, self._steps(core, problem.shape.k, tile), adds, problem.room)
        if self.declared.copy_a or self.declared.copy_b:
            self._sum(core, work)
        else:
            self._sum_as_before(core, work)

    def _sum_as_before(self, core: Core, work: _Work) -> None:
        origins = work.a.panel.place.offset, work.b.panel.place.offset, work.bias.offset if work.bias else 0
        work = _moved(work, (0, 0, 0))
        key = self._layout, work, self._a.held, self._b.held, self._half
        self._a.held, self._b.held, self._half = repeated(
            core, key, origins, lambda moved: self._sum(core, _moved(work, moved))
        )

    def _strip(self, core: Core, stage: Stage, side: Side, block: int, span: int) -> Strip:
        """It also gives up the stage's panel, if this tile needs another."""
        base, blocks = stage.cut.base_span, stage.panel_blocks(side.k)
        start, source = block // blocks * blocks * base, source_of(core, self.declared, side)
        strip = Strip(source.part(start, 0), min(blocks * base, side.span - start), block % blocks, span, side.k)
        panel = side.given.turn, start, strip.panel, strip.panel_span, side.k
        if self._panels.get(stage) != panel:
            stage.release(core)
            self._panels[stage], stage.first_block = panel, start // base
        return strip

    def _steps(self, core: Core, k: int, tile: Tile) -> Sequence[int]:
        """Under enableKdimReorderLoad each core starts at another part of k, so that they do not all read one."""
        tiling, count = self.tiling, ceildiv(k, self.tiling.base_k)
        if tile.k_step is not None:
            return (tile.k_step,)
        if not (self.declared.config.enable_kdim_reorder_load and self.declared.config.loads_several):
            return range(count)
        chunk = max(tiling.step_k_a, tiling.step_k_b)
        first = core.block % ceildiv(count, chunk) * chunk
        return (*range(first, count), *range(first))

    def _sum(self, core: Core, work: _Work) -> tuple[Any, Any, int]:
        for step in work.steps:
            a, b = self._a.fetch(core, work.a, step), self._b.fetch(core, work.b, step)
            is_first = step == work.steps[0]
            bias = work.bias if is_first else None
            if bias and self._bias:
                self._bias.load(core, bias, work.b.span)
            elif bias:
                start_from_bias(core, work.target, bias, work.room, work.a.span, work.b.span)
            k = min(self.tiling.base_k, work.a.k - step * self.tiling.base_k)
            unit_flag = (UNIT_PASS if step == work.steps[-1] else UNIT_HOLD) * self.declared.uses_unit_flag
            clears = is_first and not (work.adds or bias)
            fields = MmadFields(work.a.span, work.b.span, k, unit_flag, bool(bias and self._bias), clears)
            self._multiply(core, work, (a, b), fields, is_first)
            if fields.from_table:
                set_flag(core, EMPTIED, BIAS_ID)
            self._a.finish(core, work.a, step)
            self._b.finish(core, work.b, step)
        return self._a.held, self._b.held, self._half

    def _multiply(
        self, core: Core, work: _Work, operands: tuple[Block, Block], fields: MmadFields, is_first: bool
    ) -> None:
        (a, b), (m, n, k), half, dtype = operands, fields[:3], self._half, self.declared.a.dtype
        left, right = start_of(self._left[half], dtype), start_of(self._right[half], dtype)
        halves = (half,) if len(self._left) == 2 else (0, 1)
        core.issue(SCALAR_OPS, (self._step_ops,))
        for each in halves:
            wait_flag(core, EMPTIED, each)
        if work.a.panel.format == CubeFormat.VECTOR:
            fractals = LoadDataFields(0, ceildiv(dtype.nbytes(k), FRACTAL_BYTES), 1, 0, 0, False)
            moves.copy(core, LOAD_DATA, left, a.ref, None, (fractals,))
        else:
            _split(core, left, a, m, k)
            fields = _without_gemv(core, fields)
        _split(core, right, b, n, k)
        set_flag(core, FILLED, half)
        wait_flag(core, FILLED, half)
        is_short = fields.m // 16 * (n // 16) < SELF_ORDERING_BLOCKS
        if is_short and is_first:  # the tile before may have been long enough to need none
            sync.barrier(core, PipeID.PIPE_M)
        unit_flags.mmad(core, work.target, left, right, None, fields)
        if is_short:
            sync.barrier(core, PipeID.PIPE_M)
        for each in halves:
            set_flag(core, EMPTIED, each)
        self._half = (half + 1) % len(self._left)

    def release(self, core: Core) -> None:
        """Give up what L1 holds."""
        self._a.release(core)
        self._b.release(core)

    def end(self, core: Core) -> None:
        """Wait until another object may use the same memory."""
        self.release(core)
        self.sums.end(core)
        for queue in self._queues:
            queue.free_all_events(core)

    @property
    def is_attached(self) -> bool:
        """False once the TPipe has taken its memory back."""
        return self._station.is_open

    def detach(self, core: Core) -> None:
        for queue in self._queues:
            queue.detach(core)


def _moved(work: _Work, origins: Sequence[int]) -> _Work:
    a, b = (
        strip._replace(panel=strip.panel._replace(place=strip.panel.place._replace(offset=origin)))
        for strip, origin in zip((work.a, work.b), origins, strict=False)
    )
    return work._replace(a=a, b=b, bias=work.bias and work.bias._replace(offset=origins[2]))


def _split(core: Core, dst: Ref, block: Block, span: int, k: int) -> None:
    moves.copy(core, LOAD_TILE, dst, block.ref, None, (span, k, block.rows, block.k_is_rows))


def _without_gemv(core: Core, fields: MmadFields) -> MmadFields:
    """An Mmad of one row would read A as a plain vector."""
    if fields.m > 1:
        return fields
    return fields._replace(disables_gemv=True) if core.architecture.has_gemv_switch else fields._replace(m=16)
