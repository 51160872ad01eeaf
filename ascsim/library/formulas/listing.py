"""The instructions of one pass of a routine, before it is known where its vectors lie and how long they are."""

from collections.abc import Callable
from enum import Enum, auto
from typing import Any, NamedTuple

from ascsim.base.dtypes import DataType, bfloat16, float32, int32, uint16
from ascsim.isa.architecture import V310P, Architecture
from ascsim.isa.enums import RoundMode
from ascsim.isa.lanewise import DUPLICATE
from ascsim.isa.op import Op, Ref
from ascsim.isa.selections import SELECT_SCALAR, SET_CMP_MASK
from ascsim.library.formulas.terms import Number, Operation, Term, cast
from ascsim.program.findings import Severity
from ascsim.program.pattern import BLOCK_BYTES


class Options(NamedTuple):
    """A routine's template arguments."""

    reuses_source: bool = False
    high_precision: bool = False
    high_performance: bool = False
    variant: int = 0  # the algorithm in its config, or the terms of a series


class Slice(NamedTuple):
    """A part of the scratch, which starts so many bytes in for each lane of a full pass."""

    offset: int


class Block(NamedTuple):
    """One of those that lie before the slices."""

    number: int


class Span(Enum):
    """How many elements of a vector an instruction covers."""

    LANES = auto()
    BITS = auto()  # words of 16, with a bit for each lane
    HALVES = auto()  # two for each lane
    SLICE = auto()  # all that a full pass would
    BLOCK = auto()


class Vector(Term):
    """One of the call's tensors, or a place in its scratch. `vector[:] = term` adds to the listing."""

    def __init__(self, work: "Listing", place: Ref | Slice | Block, dtype: DataType, span: Span = Span.LANES) -> None:
        self.work, self.place, self.dtype, self.span = work, place, dtype, span

    def viewed(self, dtype: DataType, span: Span | None = None) -> "Vector":
        return Vector(self.work, self.place, dtype, span or self.span)

    @property
    def is_bits(self) -> bool:
        return self.span is Span.BITS

    @property
    def halves(self) -> "Vector":
        """For logic on 32-bit lanes."""
        return self.viewed(uint16, Span.HALVES)

    def __setitem__(self, _: slice, value: Term | float) -> None:
        """A number fills it, and a vector is copied or cast."""
        if isinstance(value, Vector):
            rounding = RoundMode.CAST_RINT if self.dtype is bfloat16 else RoundMode.CAST_NONE
            value = value + 0 if value.dtype is self.dtype else cast(value, rounding)
        self._computed(value if isinstance(value, Term) else Operation(DUPLICATE, scalar=value))

    def _computed(self, term: Term) -> "Vector":
        if isinstance(term, Vector):
            return term
        assert isinstance(term, Operation)
        sources = tuple(map(self._computed, term.sources))
        if any(isinstance(source, Operation) for source in term.sources):
            assert sum(source.place is self.place for source in sources) == 1, "one operand overwrites another"
        target = self.viewed(term.dtype) if term.dtype else self
        self.work.statements += [Statement(term.op, target, sources, term.scalar, term.more), None]
        return target


class Statement(NamedTuple):
    op: Op
    target: Vector | None  # None is the compare register
    sources: tuple[Vector, ...]
    scalar: Number = None
    more: tuple[Any, ...] = ()


class Listing:
    """In `statements`, None is a barrier. One follows each instruction, unless the routine takes it back."""

    def __init__(self, architecture: Architecture, options: Options) -> None:
        self.architecture, self.options = architecture, options
        self.statements: list[Statement | None] = []
        self.set_up: list[Statement] = []  # before the first pass
        self.is_ours = False  # and not the vendor's sequence
        self.overlap: Severity = "error"  # if the target lies on a source that is read after it is written
        self.blocks = 0
        self.granule = 32  # a full pass is a multiple of so many lanes
        self._taken = self._reserved = 0

    @property
    def lane_bytes(self) -> int:
        """Of scratch."""
        return max(self._taken, self._reserved)

    def slice(self, dtype: DataType = float32) -> Vector:
        vector = Vector(self, Slice(self._taken), dtype)
        self._taken += dtype.sizeof()
        return vector

    def slices(self, count: int, dtype: DataType = float32) -> list[Vector]:
        return [self.slice(dtype) for _ in range(count)]

    def bits(self) -> Vector:
        vector = Vector(self, Slice(self._taken), uint16, Span.BITS)
        self._taken += 1
        return vector

    def reserve(self, lane_bytes: int) -> None:
        """Some routines divide their scratch into more slices than they use, which shortens their passes."""
        self._reserved = lane_bytes

    def align_to_blocks(self, dtype: DataType) -> None:
        self.granule = BLOCK_BYTES // dtype.sizeof()

    def filled(self, value: Number, dtype: DataType = float32) -> Vector:
        """A slice that holds one value through all passes."""
        vector = self.slice(dtype)
        self.set_up.append(Statement(DUPLICATE, vector.viewed(dtype, Span.SLICE), (), value))
        return vector

    def block(self, value: float) -> Vector:
        vector = Vector(self, Block(self.blocks), float32, Span.BLOCK)
        self.blocks += 1
        self.set_up.append(Statement(DUPLICATE, vector, (), value))
        return vector

    def spare(self, source: Vector) -> Vector:
        """The source itself, if the caller lets it be overwritten."""
        return source if self.options.reuses_source and isinstance(source.place, Ref) else self.slice()

    def barrier(self) -> None:
        self.statements.append(None)

    def no_barrier(self) -> None:
        assert self.statements.pop() is None

    def whole(self, x: Term, mode: RoundMode) -> Term:
        """An fp32 that is rounded to a whole number."""
        return cast(cast(x, mode, int32)) if self.architecture is V310P else cast(x, mode)

    def keep_where(self, target: Vector, bits: Vector, if_set: Vector, constant: Vector, waits: bool = True) -> None:
        """Other lanes get the first element of `constant`. It goes by the compare register, and not by reserved UB."""
        self.statements += [Statement(SET_CMP_MASK, None, (constant,)), *[None] * waits]
        self.statements += [Statement(SELECT_SCALAR, target, (if_set, bits)), None]


Body = Callable[..., None]
"""It gets a Listing, the target, and then the sources and scalars in the order of the call."""


def in_fp32(*, apart: bool = False, rounds_on_a2: bool = False) -> Callable[[Body], Body]:
    """Narrower operands are cast into slices. The result takes the first one's place, unless it lies `apart`."""

    def widen(body: Body) -> Body:
        def widened(work: Listing, y: Vector, *operands: Any) -> None:
            if y.dtype is float32:
                body(work, y, *operands)
                return
            wide = [_widened(work, each) if _is_narrow(each) else each for each in operands]
            work.barrier()
            result = work.slice() if apart else wide[0]
            body(work, result, *wide)
            if work.statements[-1] is not None:
                work.barrier()
            y[:] = cast(result, RoundMode.CAST_ROUND) if rounds_on_a2 and work.architecture is not V310P else result

        return widened

    return widen


def _is_narrow(operand: object) -> bool:
    return isinstance(operand, Vector) and operand.dtype is not float32


def _widened(work: Listing, source: Vector) -> Vector:
    wide = work.slice()
    wide[:] = source
    work.no_barrier()
    return wide
