"""The record that holds all that is known of an instruction."""

from collections.abc import Callable, Mapping
from enum import Enum, auto
from types import NoneType
from typing import Any, NamedTuple, cast

from attrs import field, frozen

from ascsim.base.dtypes import DataType, uint8
from ascsim.hardware.chip import Chip
from ascsim.isa.architecture import RESERVED_UB, RESERVED_UB_BYTES, Architecture, Each, architecture_of
from ascsim.isa.costs import CostClass
from ascsim.isa.execution import Execution
from ascsim.isa.types import TypeRule, any_type
from ascsim.program.findings import Code, Severity
from ascsim.program.instruction import Buffer, Instruction, Memory, Operand, Pipe
from ascsim.program.opcode import Opcode, Trait
from ascsim.program.pattern import Pattern, contiguous

OPS: dict[str, "Op"] = {}
"""Every Op, by name. An Op enters it when it is made."""

_USUAL_ALIGNMENT = {"UB": 32, "L1": 32, "L0A": 512, "L0B": 512, "L0C": 64, "BT": 64}

Alignment = Callable[[Instruction], int]


def no_values(_: Execution) -> None:
    """The meaning of an instruction that only orders others, or takes time."""


class Field(NamedTuple):
    """The values that a parameter takes. One that fills its bits wraps round, and any other is held to its range."""

    high: int
    advice: str = "Split the call."
    low: int = 0


def bits(width: int, advice: str = "Split the call.") -> Field:
    return Field((1 << width) - 1, advice)


Fields = Mapping[str, Field | Each[Field]]


class Overlap(Enum):
    """Which bytes a target may share with a source."""

    UNCHECKED = auto()
    NONE = auto()
    TRAILING = auto()  # those that it has already read
    EXACT = auto()  # the same, but within a repeat the two must coincide or lie apart
    ACCUMULATING = auto()  # the same, or its second source with a repeat stride of 0
    DISTINCT = auto()  # and the target may not meet itself


@frozen(eq=False, repr=False, kw_only=True)
class Op(Opcode):
    name: str = field(kw_only=False)
    pipes: tuple[Pipe, ...]  # where there are several, its operands or its flag decide
    operands: tuple[str, ...]  # the roles of its tensors and scalars, in the order of the call
    encode: Callable[..., Instruction | None]  # from an Encoding and a call's arguments; None if the call does nothing
    meaning: Callable[[Execution], Any]
    cost: CostClass
    params: type[Any] = NoneType  # the class of `Instruction.params`
    types: TypeRule = any_type
    fields: Fields = field(factory=dict)
    overlap: Overlap = Overlap.UNCHECKED
    dst_alignment: Alignment | None = None  # by default, what is usual in the operand's memory
    src_alignment: Alignment | None = None
    traits: frozenset[Trait] = frozenset()
    is_plain: bool = False  # a call is only its operands and its lanes, so a front end can generate it

    def __attrs_post_init__(self) -> None:
        if OPS.setdefault(self.name, self) is not self:
            raise ValueError(f"there is already an Op called {self.name}")

    def __reduce__(self) -> tuple[Any, ...]:
        return _named, (self.name,)

    def alignment(self, instruction: Instruction, operand: Operand, written: bool) -> int:
        """The multiple of bytes at which an operand must start."""
        own = None if operand is instruction.scratch else self.dst_alignment if written else self.src_alignment
        return own(instruction) if own else _USUAL_ALIGNMENT.get(operand.buffer.memory, 1)


def _named(name: str) -> Op:
    return OPS[name]


def op_of(instruction: Instruction) -> Op:
    return cast(Op, instruction.op)


class Ref(NamedTuple):
    """What an encoder needs to know of a tensor. In GM the address is 0, since the offset travels apart."""

    buffer: Buffer
    address: int
    dtype: DataType

    @property
    def memory(self) -> Memory:
        return self.buffer.memory

    def shaped(self, pattern: Pattern) -> Operand:
        return Operand(self.buffer, self.address, self.dtype, pattern)

    def elements(self, count: int) -> Operand:
        return self.shaped(contiguous(self.dtype.nbytes(count)))


class Fault(NamedTuple):
    code: Code
    message: str
    severity: Severity


@frozen(eq=False)
class Encoding:
    """One call on its way to becoming an Instruction. What is wrong with it collects in `faults`."""

    op: Op
    chip: Chip
    library_buffers: dict[object, Buffer]  # those that instructions use unasked; one launch shares them
    faults: list[Fault] = field(factory=list)
    notes: list[str] = field(factory=list)  # for `Instruction.note`

    @property
    def architecture(self) -> Architecture:
        return architecture_of(self.chip)

    def report(self, code: Code, message: str, severity: Severity = "error") -> None:
        self.faults.append(Fault(code, message, severity))

    def report_and_note(self, code: Code, message: str, severity: Severity = "error") -> None:
        """For a fault that also explains any later finding on the same bytes."""
        self.report(code, message, severity)
        self.notes.append(message)

    def field(self, name: str, value: int, is_used: bool = True) -> int:
        """The value that the hardware sees in one of the Op's fields."""
        entry = self.op.fields[name]
        high, advice, low = entry[self.architecture] if isinstance(entry, Each) else entry
        if low <= value <= high or not is_used:
            return value
        if 0 <= value < low:
            self.report("field-range", f"{name} is {value:,}, but {self.op} takes {low:,} to {high:,}.", "warning")
            return value
        kept = value % (high + 1) if (high + 1).bit_count() == 1 else min(max(value, 0), high)
        message = f"{name} is {value:,}, but the field holds {low:,} to {high:,}, so the chip uses {kept:,}. {advice}"
        self.report("field-range", message)
        return kept

    def library_buffer(self, name: str, memory: Memory, address: int, nbytes: int) -> Buffer:
        key = name, memory, address, nbytes
        return self.library_buffers.setdefault(key, Buffer(*key, "library"))

    def reserved_ub(self, nbytes: int = RESERVED_UB_BYTES) -> Operand:
        """The first bytes of the scratch at the top of UB."""
        top = self.library_buffer(RESERVED_UB, "UB", self.chip.ub_bytes - RESERVED_UB_BYTES, RESERVED_UB_BYTES)
        return Operand(top, top.address, uint8, contiguous(nbytes))
