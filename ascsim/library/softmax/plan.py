"""From what a kernel passes to a softmax, to its tiles."""

from collections.abc import Callable
from typing import NamedTuple

from ascsim.base.arith import align_down, chunks
from ascsim.isa.op import Ref
from ascsim.library.rearrange import FRACTAL, Axis, rearrange
from ascsim.library.routine import BLOCK, FLOAT_BYTES, REPEAT, Room
from ascsim.library.row_steps import LONGEST_BASIC_ROW, MOST_ROWS
from ascsim.library.softmax.tiles import BasicTile, Tile
from ascsim.library.softmax.tiling import Problem, SoftmaxTiling, flash_v3_row, grad_row
from ascsim.library.steps import Steps
from ascsim.recorder.core import Core


class Shape(NamedTuple):
    """The source with its padding, and without."""

    rows: int
    pitch: int
    used_rows: int
    columns: int


class Options(NamedTuple):
    """The template arguments, and then the fields of SoftmaxConfig."""

    reuses_source: bool = False
    is_basic: bool = False
    is_nz: bool = False
    checks_tiling: bool = True
    fixed_rows: int = 0
    fixed_columns: int = 0
    is_packed: bool = False  # one element for each row's maximum and sum, and not a block


class Call(NamedTuple):
    """What every softmax takes beside its tensors."""

    tiling: SoftmaxTiling
    shape: Shape
    scratch: Room
    options: Options = Options()


class Plan(Steps):
    """For a matrix in NZ it is a stand-in on every chip, which works on a copy in rows."""

    def __init__(self, core: Core, name: str, call: Call, follows: bool = True) -> None:
        super().__init__(core, name, call.scratch, follows and not call.options.is_nz)
        self.tiling, self.shape, _, self.options = call
        self.is_basic = self.options.is_basic
        if not self.options.checks_tiling and not (self.shape.rows and self.shape.pitch):
            self.shape = Shape(self.tiling.src_m, self.tiling.src_k, self.tiling.src_m, self.tiling.src_k)
        if (rows := self.options.fixed_rows) and (columns := self.options.fixed_columns):
            self.shape = self.shape._replace(columns=columns)
            self.is_basic = rows % BLOCK == 0 and columns % REPEAT == 0 and columns <= LONGEST_BASIC_ROW
        self.is_basic &= self.follows
        self.split = 0  # the rows of the largest tile

    def rows_of(self, src: Ref) -> Ref:
        if not self.options.is_nz:
            return src
        copy = self.take(self.shape.rows * self.shape.pitch, src.dtype)
        rearrange(self, copy, src, self._axes_from_nz())
        return copy

    def rows_for(self, dst: Ref, rows_of_src: Ref) -> Ref:
        """Where to compute a target, before `deliver`."""
        return rows_of_src if self.options.is_nz else dst

    def deliver(self, dst: Ref, rows: Ref) -> None:
        if self.options.is_nz:
            self.barrier()
            rearrange(self, dst, rows, [Axis(length, nz, nd) for length, nd, nz in self._axes_from_nz()])

    def _axes_from_nz(self) -> list[Axis]:
        rows, pitch, used_rows, _ = self.shape
        return [Axis(used_rows, pitch, FRACTAL), Axis(pitch // FRACTAL, FRACTAL, rows * FRACTAL), Axis(FRACTAL, 1, 1)]

    def tiles(
        self, src: Ref, statistic: Ref, retile: Callable[[Problem], SoftmaxTiling], basic: type[Tile] = BasicTile
    ) -> list[Tile]:
        """`retile` is for a shape that the kernel's tiling does not match. There are none if the call is at fault."""
        if not (self.accepts(src) and self.accepts(statistic) and self._has_sound_shape()):
            return []
        problem = Problem(self.shape.rows, self.shape.pitch, src.dtype.sizeof(), statistic.dtype.sizeof())
        tiling = self._tiling(problem, retile)
        self.split, pitch, width = tiling.split_m, tiling.split_k, tiling.reduce_k
        if self.split <= 0:
            message = f"the tiling of {self.name} has no rows in a tile: its scratch, of {self.floats * FLOAT_BYTES:,}"
            self.core.report("out-of-bounds", f"{message} bytes, holds none. Ask the host for the least that it needs.")
            return []
        columns, rows = self.shape.columns, tiling.range_m * self.split + tiling.tail_m
        if self.is_basic:
            needs = (
                f"rows of whole repeats and no tail in a basic block, not {pitch:,} columns and {tiling.tail_m} rows"
            )
            if not self.demands(pitch % REPEAT == 0 and not tiling.tail_m, needs):
                return []
            columns, width = pitch, problem.width
        kind, width = basic if self.is_basic else Tile, 1 if self.options.is_packed else width
        return [kind(self, first, count, columns, pitch, width) for first, count in chunks(rows, self.split)]

    def _has_sound_shape(self) -> bool:
        rows, pitch, used_rows, columns = self.shape
        unit = FRACTAL if self.options.is_nz else BLOCK
        return (
            self.demands(rows > 0 and pitch > 0, "a shape. Pass a SoftMaxShapeInfo, or give the source a ShapeInfo")
            and self.demands(pitch % unit == 0, f"rows that are padded to a multiple of {unit}, not of {pitch:,}")
            and self.demands(0 < columns <= pitch, f"from 1 to {pitch:,} columns in a row, not {columns:,}")
            and used_rows > 0
        )

    def _tiling(self, problem: Problem, retile: Callable[[Problem], SoftmaxTiling]) -> SoftmaxTiling:
        used = problem._replace(rows=self.shape.used_rows)
        if not self.follows:
            split = min(MOST_ROWS, self.floats // max(grad_row(used, False), flash_v3_row(used)))
            return used.tiling(align_down(split, FRACTAL) or split)
        if self.tiling[:2] == problem[:2] or not self.options.checks_tiling:
            return self.tiling
        return retile(problem)
