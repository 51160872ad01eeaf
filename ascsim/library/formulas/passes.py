"""Issues a listing: once for each stretch of the tensors that fits the scratch."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from ascsim.base.arith import align_down, align_up, ceildiv, chunks
from ascsim.isa.comparisons import REGISTER, SELECT
from ascsim.isa.enums import SelMode
from ascsim.isa.lanes import MAX_COUNT_BYTES, CounterMode, Extent
from ascsim.isa.lanewise import MUL_ADD_DST
from ascsim.isa.op import Ref
from ascsim.isa.selections import SELECT_SCALAR, SET_CMP_MASK, Selection
from ascsim.library.formulas.listing import Block, Body, Listing, Options, Slice, Span, Statement, Vector
from ascsim.library.lane_steps import LaneSteps
from ascsim.library.routine import at, counted
from ascsim.program.opcode import Trait
from ascsim.program.pattern import BLOCK_BYTES, REPEAT_BYTES

_EXACTLY = CounterMode("the routine is in counter mode", 1, False)  # so that a comparison covers a part of a repeat
_BITS_IN_A_WORD = 16


def run(routine: LaneSteps, body: Body, operands: Sequence[Any], count: int, options: Options) -> None:
    """`operands` are the target, and then Refs and numbers."""
    if not 0 <= count <= MAX_COUNT_BYTES:
        routine.core.report("field-range", f"a count of {count:,} elements cannot lie in UB. Is it an underflow?")
        return
    work = Listing(routine.core.architecture, options if routine.follows else options._replace(reuses_source=False))
    # Each tensor gets a Ref of its own, since a listing tells the operands apart by identity.
    target, *sources = (Vector(work, Ref(*each), each.dtype) if isinstance(each, Ref) else each for each in operands)
    body(work, target, *sources)
    if work.is_ours:
        routine.core.stands_in(routine.name)
    if not routine.follows:
        work.statements = list(_in_registers(work, target))
    elif count and (lost := _overwritten_source(work, target, count)):
        message = (
            f"{routine.name} writes to its target before it has read all of '{lost.buffer.label}', and they overlap."
        )
        routine.core.report("race", f"{message} Write to another buffer.", work.overlap)
    _issue(routine, work, count)


def _in_registers(work: Listing, target: Vector) -> Iterator[Statement | None]:
    """Only the last instruction writes to the target, and no barriers lie between the others."""
    register, has_begun = work.slice(target.dtype), False

    def moved(vector: Vector) -> Vector:
        return register.viewed(vector.dtype, vector.span) if vector.place is target.place else vector

    statements = list(filter(None, work.statements))
    for statement in statements:
        if statement is statements[-1] and len(statements) > 1:  # it may overwrite what the others have read
            yield None
        written = statement.target if statement is statements[-1] else statement.target and moved(statement.target)
        yield statement._replace(
            target=written, sources=tuple(map(moved, statement.sources)) if has_begun else statement.sources
        )
        has_begun |= written is not statement.target


def _overwritten_source(work: Listing, target: Vector, count: int) -> Ref | None:
    assert isinstance(target.place, Ref)
    written, has_begun = target.place.elements(count), False
    for statement in filter(None, work.statements):
        for place in (source.place for source in statement.sources if has_begun):
            if isinstance(place, Ref) and place is not target.place and place.elements(count).meets(*written.span):
                return place
        has_begun |= statement.target is not None and statement.target.place is target.place
    return None


def _issue(routine: LaneSteps, work: Listing, count: int) -> None:
    head = align_up(work.blocks * BLOCK_BYTES, REPEAT_BYTES)
    if not count or not routine.finds_room(head + work.lane_bytes * work.granule):
        return
    room = routine.room
    pitch = align_down((room.nbytes - head) // work.lane_bytes, work.granule) if work.lane_bytes else count
    if not routine.follows:
        pitch = min(pitch, align_up(count, work.granule))
    layout = _Pass(routine, room.ref, head, pitch, 0, pitch)
    for statement in work.set_up:
        layout.issue(statement)
    for start, lanes in chunks(count, pitch):
        if start and work.statements[-1] is not None and routine.follows:  # the passes share their scratch
            routine.barrier()
        this = layout._replace(start=start, lanes=lanes)
        for each in work.statements:
            this.issue(each) if each else routine.barrier()


class _Pass(NamedTuple):
    routine: LaneSteps
    scratch: Ref
    head: int  # bytes before the slices
    pitch: int  # lanes in a slice
    start: int
    lanes: int

    def ref(self, vector: Vector) -> Ref:
        match vector.place:
            case Slice(offset):
                base, address = self.scratch, self.scratch.address + self.head + offset * self.pitch
            case Block(number):
                base, address = self.scratch, self.scratch.address + number * BLOCK_BYTES
            case tensor:
                base, address = tensor, at(tensor, self.start).address
        return Ref(base.buffer, address, vector.dtype)

    def count(self, vector: Vector) -> int:
        match vector.span:
            case Span.LANES:
                return self.lanes
            case Span.BITS:
                return ceildiv(self.lanes, _BITS_IN_A_WORD)
            case Span.HALVES:
                return 2 * self.lanes
            case Span.SLICE:
                return self.pitch
            case Span.BLOCK:
                return BLOCK_BYTES // vector.dtype.sizeof()

    def issue(self, statement: Statement) -> None:
        op, target, sources, scalar, more = statement
        if target is None:
            self.routine.core.issue(SET_CMP_MASK, (REGISTER, self.ref(sources[0])))
            return
        refs, extent = tuple(map(self.ref, (target, *sources))), counted(self.count(target))
        if op is SELECT_SCALAR:
            refs, more = refs[:-1], (refs[-1], REGISTER._replace(dtype=target.dtype), Selection(False))
        elif op is SELECT:
            refs, more = refs[:-1], (refs[-1], SelMode.VSEL_TENSOR_TENSOR_MODE)
        elif op is MUL_ADD_DST:
            refs = refs[:-1]
        elif Trait.WRITES_BITS in op.traits:
            extent = Extent(self.lanes, None, _EXACTLY)
        self.routine.lanewise(op, refs, extent, None, *more, scalar=scalar)
