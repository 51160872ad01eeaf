"""The rules that Ops share for which element types a chip accepts."""

from collections.abc import Callable

from attrs import frozen

from ascsim.hardware.chip import Chip
from ascsim.program.instruction import Instruction
from ascsim.program.opcode import Trait

TypeRule = Callable[[Instruction, Chip], str | None]
"""Says what is wrong with an instruction's types on a chip, if anything."""


def any_type(instruction: Instruction, chip: Chip) -> None:
    """For what only moves bits."""


@frozen
class Arithmetic:
    """Operands of one type, which the vector unit can compute in."""

    floats_only: bool = False  # unless the chip has integer forms of everything
    widens: bool = False  # it may accumulate fp16 into fp32

    def __call__(self, instruction: Instruction, chip: Chip) -> str | None:
        assert instruction.dst is not None
        op, source = instruction.op, instruction.srcs[0].dtype
        needs_float = self.floats_only and not chip.integer_math
        if source.name not in chip.vector_types or (needs_float and not source.is_float):
            return f"{chip.name} has no {op} on {source}. Cast to fp32 first."
        types = {src.dtype for src in instruction.srcs}
        if not instruction.has(Trait.WRITES_BITS):
            types.add(instruction.dst.dtype)
        if len(types) > 1 and not self.widens:
            return f"{op} mixes {' and '.join(sorted(t.name for t in types))}. Cast to one type first."
        return None


NUMBERS, FLOATS, WIDENING = Arithmetic(), Arithmetic(floats_only=True), Arithmetic(floats_only=True, widens=True)
