"""How a scale and an offset are spread over a matrix whose rows have no gaps."""

from typing import Any, NamedTuple

from ascsim.base.arith import ceildiv, chunks
from ascsim.isa.op import Ref
from ascsim.library.formulas.listing import Body, Options
from ascsim.library.formulas.passes import run
from ascsim.library.lane_steps import LaneSteps
from ascsim.library.routine import at
from ascsim.program.instruction import Pipe

Factor = Any
"""A Ref or a number. An offset may be None."""


class Scaling(NamedTuple):
    dst: Ref
    src: Ref
    scale: Factor
    offset: Factor
    rows: int
    columns: int

    @property
    def tensors(self) -> list[Ref]:
        """The sources, whose types choose the routine's form."""
        return [self.src, *([self.scale] if isinstance(self.scale, Ref) else [])]


def over_all(steps: LaneSteps, body: Body, job: Scaling) -> None:
    """Both factors are numbers."""
    run(steps, body, (job.dst, job.src, job.scale, job.offset), job.rows * job.columns, Options())


def row_by_row(steps: LaneSteps, body: Body, job: Scaling, group: int) -> None:
    """Each `group` of rows shares one row of factors."""
    for row in range(job.rows):
        start, first = row * job.columns, row // group * job.columns
        factors = (at(each, first) if isinstance(each, Ref) else each for each in (job.scale, job.offset))
        run(steps, body, (at(job.dst, start), at(job.src, start), *factors), job.columns, Options())


def piece_by_piece(steps: LaneSteps, body: Body, job: Scaling, group: int) -> None:
    """Each `group` of columns in each row has its own factors, which the scalar pipe reads."""
    if not steps.follows:  # register code would load them on V
        steps.hand_over(Pipe.V, Pipe.S)
    for row in range(job.rows):
        for first, count in chunks(job.columns, group):
            start, place = row * job.columns + first, row * ceildiv(job.columns, group) + first // group
            offset, scale = (_element(steps, each, place) for each in (job.offset, job.scale))
            run(steps, body, (at(job.dst, start), at(job.src, start), scale, offset), count, Options())
    if not steps.follows:
        steps.hand_over(Pipe.S, Pipe.V)


def _element(steps: LaneSteps, factor: Factor, place: int) -> Factor:
    return float(steps.read(at(factor, place)) or 0) if isinstance(factor, Ref) else factor
