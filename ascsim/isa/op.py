"""The record that holds all that is known of an instruction."""

from collections.abc import Callable
from types import NoneType
from typing import Any, NamedTuple, cast

from attrs import field, frozen

from ascsim.base.dtypes import DataType
from ascsim.hardware.chip import Chip
from ascsim.isa.costs import CostClass
from ascsim.isa.execution import Execution
from ascsim.isa.legality import TypeRule, any_type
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
    dst_alignment: Alignment | None = None  # by default, what is usual in the operand's memory
    src_alignment: Alignment | None = None
    traits: frozenset[Trait] = frozenset()

    def __attrs_post_init__(self) -> None:
        if OPS.setdefault(self.name, self) is not self:
            raise ValueError(f"there is already an Op called {self.name}")

    def __reduce__(self) -> tuple[Any, ...]:
        return _named, (self.name,)

    def alignment(self, instruction: Instruction, operand: Operand, written: bool) -> int:
        """The multiple of bytes at which an operand must start."""
        own = self.dst_alignment if written else self.src_alignment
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
    scale_buffers: dict[Buffer, Buffer]  # for each buffer of MX data in L0; one launch shares them
    faults: list[Fault] = field(factory=list)

    def report(self, code: Code, message: str, severity: Severity = "error") -> None:
        self.faults.append(Fault(code, message, severity))

    def field(self, name: str, value: int, bits: int, advice: str = "Split the call.") -> int:
        """The value that the hardware sees in a field of this width."""
        kept = value % (1 << bits)
        if kept != value:
            self.report(
                "field-range",
                f"{name} is {value:,}, but the field holds 0 to {(1 << bits) - 1:,}, so the chip uses {kept:,}. "
                f"{advice}",
            )
        return kept
