"""One instruction's part of docs/calls.md: its operands, its ranges, and a table of what each architecture takes."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from ascsim.base.dtypes import ALL_TYPES
from ascsim.isa import Op, op_of
from ascsim.isa.architecture import Each, architecture_of
from ascsim.isa.op import Field
from ascsim.program.instruction import Instruction, Operand, Pipe
from tools.accepted import CHIPS, Accepted, accepted

_MOST_FORMS = 6  # beyond which they are modes of a conversion, and a reader looks for the two types first
_MOST_LEFT_OUT = 6


class _Route(NamedTuple):
    sources: str
    target: str
    pipe: str


def code(names: Iterable[object]) -> str:
    return ", ".join(f"`{name}`" for name in names)


def table(head: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    """A column that has nothing in it is left out."""
    used = [column for column in range(len(head)) if any(row[column] for row in rows)]
    lines = [f"| {' | '.join(row[column] for column in used)} |".replace("|  |", "| |") for row in (head, *rows)]
    return "\n".join([lines[0], "|---" * len(used) + "|", *lines[1:]])


def _aligned(memory: str, found: Iterable[tuple[Instruction, Operand]], written: bool) -> str:
    """A memory, and the multiple at which an operand starts in it."""
    sizes = {(op_of(each).alignment(each, operand, written), operand.dtype.bits) for each, operand in found}
    in_bytes, in_elements = sorted({size for size, _ in sizes}), {8 * size // bits for size, bits in sizes}
    if len(in_bytes) > 1 and len(in_elements) == 1:
        return f"{memory} ({(count := in_elements.pop())} element{'s' * (count > 1)})"
    return memory if in_bytes == [1] else f"{memory} ({' or '.join(map(str, in_bytes))})"


def _side(found: Sequence[Accepted], written: bool) -> str:
    """The memories that these calls write, or read."""
    operands = defaultdict(list)
    for instruction in (each.instruction for each in found):
        for operand in (instruction.dst,) if written else instruction.srcs:
            assert operand is not None
            operands[operand.buffer.memory].append((instruction, operand))
    return ", ".join(_aligned(memory, own, written) for memory, own in operands.items())


def _types(found: Sequence[Accepted]) -> str:
    names = list(dict.fromkeys(each.types + "*" * each.needs_count for each in found))
    lacking = [dtype.name for dtype in ALL_TYPES if dtype.name not in names]
    if len(lacking) <= _MOST_LEFT_OUT and len(names) + len(lacking) == len(ALL_TYPES):
        return f"all but `{' '.join(lacking)}`" if lacking else "all"
    return f"`{' '.join(names)}`" if names else "none"


def _forms(found: Sequence[Accepted]) -> str:
    return f"`{' '.join(dict.fromkeys(each.form for each in found))}`" if found else "none"


def _rows(found: Sequence[Accepted], by_types: bool) -> Iterator[list[str]]:
    """Of one path. Forms, or else pairs of types, share a row if they are alike in all else."""
    groups, merged = defaultdict(list), defaultdict(list)
    for each in found:
        groups[each.types if by_types else each.form].append(each)
    for label, group in groups.items():
        own = [[each for each in group if each.architecture == name] for name in CHIPS]
        whole = found if by_types else group
        route = _Route(_side(whole, False), _side(whole, True), group[0].instruction.pipe.name)
        merged[route, tuple(map(_forms if by_types else _types, own))].append(label)
    for (route, cells), labels in merged.items():
        yield [*route, f"`{' '.join(labels)}`" if by_types else ", ".join(labels), *cells]


def _table(found: Sequence[Accepted]) -> str:
    by_types, paths = len({each.form for each in found}) > _MOST_FORMS, defaultdict(list)
    for each in found:
        operands = (*each.instruction.srcs[:1], each.instruction.dst)
        paths[tuple(operand.buffer.memory for operand in operands if operand)].append(each)
    rows = [row for own in paths.values() for row in _rows(own, by_types)]
    return table(["Reads", "Writes", "Pipe", "Types" if by_types else "Form", *CHIPS], rows)


def _range(field: Field | Each[Field]) -> str:
    own = [field[architecture_of(chip)] if isinstance(field, Each) else field for chip in CHIPS.values()]
    usual, *others = (f"{each.low:,} to {each.high:,}" for each in own)
    return usual + "".join(
        f" ({name}: {other})" for name, other in zip(list(CHIPS)[1:], others, strict=True) if other != usual
    )


def _ranges(op: Op) -> str:
    names = defaultdict(list)
    for name, field in op.fields.items():
        names[_range(field)].append(name if " " in name else f"`{name}`")
    return "; ".join(f"{span} for {', '.join(own)}" for span, own in names.items())


def facts(op: Op) -> Iterator[str]:
    if op.operands:
        yield f"Operands: {code(op.operands)}."
    if op.pipes == (Pipe.S,):
        yield "Pipe: S."
    if op.fields:
        yield f"Ranges: {_ranges(op)}."


def what_it_takes(op: Op) -> str:
    found = list(accepted(op))
    return _table(found) if found else ""
