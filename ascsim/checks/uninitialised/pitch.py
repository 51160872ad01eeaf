"""Each Mmad lays its result out in L0C at a pitch of its own m. Whatever reads it must use that pitch."""

from collections.abc import Iterable
from itertools import dropwhile
from typing import NamedTuple

from ascsim.base.arith import align_up
from ascsim.isa.cube import Product
from ascsim.isa.write_out import WriteOut
from ascsim.isa.write_out_layouts import ROW_BYTES
from ascsim.program.findings import Finding, Severity, finding_at
from ascsim.program.instruction import Instruction
from ascsim.program.program import Program
from ascsim.program.site import Site


class _Sums(NamedTuple):
    """What an Mmad left in L0C: columns of 16, one after the other."""

    address: int
    end: int
    rows: int  # in each column, with the padding
    mmad: Instruction

    @property
    def has_one_column(self) -> bool:
        return self.end - self.address == self.rows * ROW_BYTES


_Layout = tuple[_Sums, ...]  # newest first


def check_pitches(program: Program, cores: Iterable[int]) -> dict[Site, Finding]:
    """By the site of the reader."""
    uses_l0c = program.column(lambda i: isinstance(i.params, WriteOut) or _writes_l0c(i), bool)
    found: dict[Site, Finding] = {}
    layouts: list[_Layout] = [()]
    numbers, moves = {layouts[0]: 0}, dict[tuple[int, int], int]()  # loops come back to the same few layouts
    for ids in (program.cores[index].ids for index in cores):
        state = 0
        for number in ids[uses_l0c.take(ids)].tolist():
            if (state, number) not in moves:
                instruction, layout = program.instructions[number], layouts[state]
                if finding := _misreading(instruction, layout):
                    found.setdefault(instruction.site, finding)
                if (later := _after(instruction, layout)) not in numbers:
                    numbers[later] = len(layouts)
                    layouts.append(later)
                moves[state, number] = numbers[later]
            state = moves[state, number]
    return found


def _writes_l0c(instruction: Instruction) -> bool:
    return instruction.dst is not None and instruction.dst.buffer.memory == "L0C"


def _after(instruction: Instruction, layout: _Layout) -> _Layout:
    if not (_writes_l0c(instruction) and (dst := instruction.dst)):
        return layout
    if not isinstance(instruction.params, Product):  # what comes from UB has no pitch of its own
        return tuple(old for old in layout if not dst.meets(old.address, old.end))
    new = _Sums(dst.address, dst.address + dst.pattern.nbytes, align_up(instruction.params.m, 16), instruction)
    return new, *(old for old in layout if old.address < new.address or new.end < old.end)


def _misreading(instruction: Instruction, layout: _Layout) -> Finding | None:
    is_mmad = isinstance(instruction.params, Product)
    if not (is_mmad or isinstance(instruction.params, WriteOut)):
        return None
    read = instruction.dst if is_mmad else instruction.srcs[0]
    assert read is not None
    if not is_mmad and (trails := instruction.params.trails):  # the unit flag holds later Mmads back
        layout = tuple(dropwhile(lambda sums: sums.mmad.params[:2] != trails[:2], layout))
    if (sums := _newest_at(read.address, layout)) is None:
        return None
    problem = None if sums.has_one_column else (_added_to if is_mmad else _written_out)(instruction, sums)
    if problem is None and not is_mmad:
        problem = _left_over(instruction, sums, layout)
    if problem is None:
        return None
    m, n = sums.mmad.params[:2]
    cause = f"but mmad left a result of {m} x {n} there, at a pitch of {sums.rows} rows"
    message = f"{problem[0]}, {cause}, so it takes other sums, or old ones. {problem[1]}"
    severity: Severity = "warning" if is_mmad else "error"
    return finding_at([instruction.site, sums.mmad.site], "uninitialised-read", message, severity)


def _newest_at(address: int, layout: _Layout) -> _Sums | None:
    return next((sums for sums in layout if sums.address <= address < sums.end), None)


def _left_over(fixpipe: Instruction, sums: _Sums, layout: _Layout) -> tuple[str, str] | None:
    """It reads on into what remains of a larger result, which this one has overwritten."""
    src = fixpipe.srcs[0]
    beyond = _newest_at(last := src.span[1] - 1, layout)
    if last < sums.end or beyond is None or beyond.address >= sums.end:
        return None
    size = f"{last + 1 - sums.end:,} bytes"
    return (
        f"fixpipe reads {size} past the newest sums in '{src.buffer.label}'",
        "Lower m_size and n_size to this tile's.",
    )


def _added_to(mmad: Instruction, sums: _Sums) -> tuple[str, str] | None:
    m, n, start = mmad.params.m, mmad.params.n, mmad.params.start
    if start != "dst" or n <= 16 or align_up(m, 16) == sums.rows:
        return None
    return f"mmad adds to L0C with m = {m}", "Give every mmad of one result the same m."


def _written_out(fixpipe: Instruction, sums: _Sums) -> tuple[str, str] | None:
    src, pitch = fixpipe.srcs[0], sums.rows * ROW_BYTES
    length, (columns, stride) = src.pattern.runs[0][1], src.pattern.loops[-1]
    skips_columns = stride and stride % pitch == 0 and src.address + (columns - 1) * stride < sums.end
    if columns > 1 and stride != pitch and not skips_columns:
        cure = f"Set src_stride to this tile's m, rounded up to 16: {sums.rows}."
        return f"fixpipe reads '{src.buffer.label}' in L0C with a src_stride of {stride // ROW_BYTES}", cure
    if columns > 1 and (src.address - sums.address) % pitch + length > pitch:
        return (
            f"fixpipe reads {length // ROW_BYTES} rows of '{src.buffer.label}' in L0C",
            "Lower m_size to this tile's.",
        )
    return None
