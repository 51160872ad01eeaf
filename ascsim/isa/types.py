"""The element types that an instruction takes on each architecture."""

from collections.abc import Callable, Mapping

from attrs import frozen

from ascsim.base.dtypes import DataType
from ascsim.hardware.chip import Chip
from ascsim.isa.architecture import A2, V310P, V950, Architecture, Each, architecture_of
from ascsim.program.instruction import Instruction, Memory
from ascsim.program.opcode import Opcode, Trait

TypeRule = Callable[[Instruction, Chip], str | None]
"""Says what is wrong with an instruction's types on a chip, if anything."""

NOTHING, FLOATS, NUMBERS = "", "fp16 fp32", "int16 int32 fp16 fp32"
WORDS_310P = "int16 uint16 int32 uint32 fp16 fp32"  # of 16 and 32 bits
WORDS = f"{WORDS_310P} bf16"
BYTES, LONGS, MX = "int8 uint8", "int64 uint64", "mxfp8 mxfp4 mxscale"
COUNTED_BYTES, COUNTED_LONGS = "int8* uint8*", "int64* uint64*"


def any_type(instruction: Instruction, chip: Chip) -> None:
    """For what has no elements, and for our own instructions."""


@frozen
class Types:
    """Each column lists names. `a>b` goes from one type to another, and `a*` needs the count form."""

    table: Each[str]
    advice: str = "Use reinterpret_cast to one of those, if it has the same width."
    sources: int | None = None  # how many hold data, if masks or offsets follow them
    is_arithmetic: bool = False  # then the chip's `vector_types` and `integer_math` have a say

    def __call__(self, instruction: Instruction, chip: Chip) -> str | None:
        dst, op = instruction.dst, instruction.op
        assert dst is not None
        given = {src.dtype for src in instruction.srcs[: self.sources] if src is not dst} or {dst.dtype}
        source, *others = sorted(given, key=str)
        target = source if instruction.has(Trait.WRITES_BITS) else dst.dtype
        listed = self._listed(source, chip)
        signature = f"{source}" if source is target else f"{source}>{target}"
        if others or (source is not target and signature not in listed):
            return f"{op} mixes {' and '.join(sorted(map(str, {*given, target})))}. Cast to one type first."
        if signature in listed or (f"{signature}*" in listed and instruction.lanes and instruction.lanes.counted):
            return None
        return self._lack(op, source, signature, chip)

    def _lack(self, op: Opcode, source: DataType, signature: str, chip: Chip) -> str:
        listed = self._listed(source, chip)
        if f"{signature}*" in listed:
            return f"{chip.name} has {op} on {source} only in the count form. Give it a count, with no mask or repeats."
        if wider := next((name for name in listed if name.startswith(f"{source}>")), None):
            return f"{chip.name} has {op} on {source} only with a target of {wider.partition('>')[2]}."
        if not listed:
            return f"{chip.name} has no {op}. {self.advice}"
        names = ", ".join(name.removesuffix("*") for name in listed if ">" not in name)
        return f"{chip.name} has no {op} on {source}, only on {names}. {self.advice}"

    @property
    def converts(self) -> bool:
        """Whether its target may have another type than its sources."""
        return ">" in self.table[A2]

    def _listed(self, dtype: DataType, chip: Chip) -> list[str]:
        if not self.is_arithmetic:
            is_added = dtype.name == "bf16" and "bf16" in chip.cast_types and architecture_of(chip) is V310P
            return self.table[A2 if is_added else architecture_of(chip)].split()  # the first is for a what-if chip
        listed = self.table[_arithmetic_of(dtype, chip)].split()
        return [name for name in listed if name.removesuffix("*").partition(">")[0] in chip.vector_types]


def _arithmetic_of(dtype: DataType, chip: Chip) -> Architecture:
    """What a what-if chip has beyond its architecture, it has as the 950 does."""
    own = architecture_of(chip)
    if not dtype.is_float and not chip.integer_math and dtype.name in NUMBERS.split():
        return A2 if own is V950 else own
    is_added = dtype.name in chip.vector_types and dtype.name not in NUMBERS.split()
    return V950 if is_added or (chip.integer_math and not dtype.is_float) else own


def arithmetic(a2: str, *, v950: str | None = None) -> Types:
    """The 310P computes in the types that A2 does."""
    return Types(Each(a2, v950=v950), "Cast to fp32 first.", is_arithmetic=True)


Path = tuple[Memory, Memory]
"""(source, target)."""


@frozen
class Paths:
    """The types that a copy takes between each pair of memories."""

    table: Mapping[Path, Each[str]]
    advice: str  # for a path that the chip lacks

    def __call__(self, instruction: Instruction, chip: Chip) -> str | None:
        assert instruction.dst is not None
        op, src = instruction.op, instruction.srcs[0]
        source, target = src.buffer.memory, instruction.dst.buffer.memory
        listed = self.table.get((source, target), Each(NOTHING))[architecture_of(chip)].split()
        if not listed:
            return f"{chip.name} has no {op} from {source} to {target}. {self.advice}"
        if src.dtype.name in listed or (src.dtype.name == "bf16" and "bf16" in chip.cast_types and "fp16" in listed):
            return None  # the second is for a what-if chip
        return f"{chip.name} has no {op} on {src.dtype} from {source} to {target}, only on {', '.join(listed)}."
