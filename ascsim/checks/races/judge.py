"""Which of the detector's clashes are faults, and the words for those."""

from collections.abc import Iterator
from functools import lru_cache, partial
from itertools import islice
from typing import NamedTuple

from ascsim.checks.races.misplaced import misplaced_calls
from ascsim.checks.races.setup import Use
from ascsim.checks.races.state import NOBODY, Clash
from ascsim.isa.cube import Product
from ascsim.isa.write_out import WriteOut, is_under_unit_flag
from ascsim.program.findings import Finding, finding_at
from ascsim.program.instruction import MESSAGE_ID, SOFTWARE_ID, CrossFlag, Instruction, Kind, Memory, Operand, Pipe
from ascsim.program.matching import local_flags
from ascsim.program.opcode import Trait
from ascsim.program.program import Program
from ascsim.program.site import Site

_BY_ROLE = 'If the host clears the tensor, give it role="inout".'
_ON_THE_HOST = "Or call aclrtMemset: fresh memory is zero here, and often on a chip, but nothing promises that."
_IF_UNUSED = "The rest of what it reads was written, so this is harmless if those lanes go unused."
_BY_INDEX = {"reads": Trait.READS_BY_INDEX, "writes": Trait.WRITES_BY_INDEX}


class _Race(NamedTuple):
    """Two accesses, in the order of their cores and then of the program."""

    first: Instruction
    second: Instruction
    first_core: int
    second_core: int
    operand: Operand  # of either
    nbytes: int
    rows: tuple[int, int]

    @property
    def is_on_one_core(self) -> bool:
        return self.first_core == self.second_core

    @property
    def sites(self) -> tuple[Site, Site]:
        return self.first.site, self.second.site

    @property
    def memory(self) -> Memory:
        return self.operand.buffer.memory

    @property
    def is_for_auto_sync(self) -> bool:
        """Whether the compiler's auto-sync would order the two."""
        pipes = {self.first.pipe, self.second.pipe}
        return self.is_on_one_core and self.memory == "UB" and (pipes == {Pipe.V} or Pipe.S in pipes)


class Judge:
    def __init__(self, program: Program, auto_sync_unknown: bool) -> None:
        self.program, self.auto_sync_unknown = program, auto_sync_unknown
        self.found: dict[object, Finding] = {}
        self._barriers = {
            i.site
            for i in program.instructions
            if isinstance(i.flag, CrossFlag) and SOFTWARE_ID <= i.flag.id < MESSAGE_ID
        }
        self._read = {each.buffer.memory for i in program.instructions for each, writes in i.accesses if not writes}
        self._flags_of = lru_cache(maxsize=1)(partial(local_flags, program))
        self._clearing: set[Site] = set()  # of the stores that meet a software barrier's counts

    def findings(self) -> list[Finding]:
        """Ascend C has every core clear all those counts, in no order."""
        excused = {(site, site, False) for site in self._clearing}
        return [finding for key, finding in self.found.items() if key not in excused]

    def hear(self, clash: Clash, use: Use) -> None:
        if clash.rival_number == NOBODY:
            self._unwritten(self.program.instructions[use.number], use.operand, clash.nbytes)
        else:
            self._race(clash, use.operand)

    def _unwritten(self, instruction: Instruction, operand: Operand, nbytes: int) -> None:
        message = (
            f"{instruction.op} reads {nbytes:,} bytes of '{operand.buffer.name}' in GM "
            "before anything has written them. Write them first, and order the read after that."
        )
        is_lucky = bool(instruction.atomic) and self.program.is_from_acl
        if instruction.atomic:
            message = (
                f"{instruction.op} is an atomic {instruction.atomic}, so it reads {nbytes:,} bytes of "
                f"'{operand.buffer.name}' in GM that nothing has cleared. Store the starting values with atomic mode "
                f"off, and order this after that. {_ON_THE_HOST if is_lucky else _BY_ROLE}"
            )
        is_spare = self.program.is_from_acl and not instruction.atomic and _is_part_of_load(instruction, nbytes)
        message += f" {_IF_UNUSED}" * is_spare
        finding = finding_at(
            [instruction.site], "uninitialised-read", message, "warning" if is_lucky or is_spare else "error"
        )
        self.found.setdefault(instruction.site, finding)

    def _race(self, clash: Clash, operand: Operand) -> None:
        sides = (int(clash.this_core), clash.this_row), (int(clash.rival_core), clash.rival_row)
        (core_a, row_a), (core_b, row_b) = sorted(sides)
        first, second = self.program.instruction(core_a, row_a), self.program.instruction(core_b, row_b)
        race = _Race(first, second, core_a, core_b, operand, clash.nbytes, (int(row_a), int(row_b)))
        key = first.site, second.site, race.is_on_one_core
        if not race.is_on_one_core and not self._barriers.isdisjoint(race.sites):
            self._clearing.update(race.sites)
        elif key not in self.found and not _is_ordered_anyway(race):
            self.found[key] = self._finding(race)

    def _finding(self, race: _Race) -> Finding:
        doubts, operand = list(self._doubts(race)), race.operand
        sentences = [
            f"{self._act(race, race.first, race.first_core)} and {self._act(race, race.second, race.second_core)} "
            f"the same {race.nbytes:,} bytes of '{operand.buffer.label}' in {race.memory}, and nothing orders them.",
            *islice(self._misplaced(race), 1),
            _cure(race),
            *doubts,
        ]
        if race.memory == "GM" and any(i.kind == Kind.SCALAR and i.dst for i in (race.first, race.second)):
            sentences.append("A scalar store then also needs data_cache_clean_and_invalid, to leave the data cache.")
        if race.is_for_auto_sync:
            sentences.append("The compiler adds that itself when auto-sync is on.")
        may_be_harmless = doubts or (race.is_for_auto_sync and self.auto_sync_unknown)
        return finding_at(race.sites, "race", " ".join(sentences), "warning" if may_be_harmless else "error")

    def _misplaced(self, race: _Race) -> Iterator[str]:
        if race.is_on_one_core and race.first.pipe != race.second.pipe:
            core = race.first_core
            yield from misplaced_calls(self.program, core, self._flags_of(core), race.rows, race.operand.buffer)

    def _act(self, race: _Race, instruction: Instruction, core: int) -> str:
        where = instruction.pipe.name if race.is_on_one_core else self.program.cores[core].name
        return f"{instruction.op} on {where} {_verb(instruction, race.operand)}"

    def _doubts(self, race: _Race) -> Iterator[str]:
        """Why it may do no harm."""
        if by_index := [i for i in (race.first, race.second) if i.has(_BY_INDEX[_verb(i, race.operand)])]:
            yield f"Ignore this if the {by_index[0].op}'s offsets never reach those bytes."
        if race.memory != "GM" and race.first.site == race.second.site and race.memory not in self._read:
            yield f"It does no harm as long as nothing reads {race.memory}."
        if not race.is_on_one_core and self.program.has_polling:
            yield "Ignore this if the loop that polls GM orders them."


def _cure(race: _Race) -> str:
    first, second = race.first.pipe.name, race.second.pipe.name
    if not race.is_on_one_core:
        return "Give each core its own bytes, or order them with a cross-core flag or sync_all."
    if first == second:
        return f"Put pipe_barrier(PipeID.PIPE_{first}) between them."
    return f"Set and wait for {first}_{second} between them, or use a queue of that path."


def _is_part_of_load(instruction: Instruction, nbytes: int) -> bool:
    """Operators often load a whole table of partial results, and use only the rows of the cores that ran."""
    dst, gm = instruction.dst, instruction.gm
    return bool(dst and gm and dst.buffer.memory == "UB" and nbytes < gm.pattern.nbytes)


def _verb(instruction: Instruction, operand: Operand) -> str:
    """What an instruction does to the buffer that `operand` lies in."""
    dst = instruction.dst
    reads_it = any(src.buffer is operand.buffer for src in instruction.srcs)
    writes_it = dst is not None and (
        dst.buffer is operand.buffer or (dst.buffer.memory == operand.buffer.memory and not reads_it)
    )
    writes_it |= instruction.scratch is not None and instruction.scratch.buffer is operand.buffer
    return "writes" if writes_it else "reads"


def _is_ordered_anyway(race: _Race) -> bool:
    first, second, memory = race.first, race.second, race.memory
    if memory == "GM" and first.atomic and first.atomic == second.atomic:
        return True
    if not race.is_on_one_core or memory in ("CMP", "REG"):
        return race.is_on_one_core
    if first.scratch and second.scratch and race.operand in (first.scratch, second.scratch):
        return first.scratch.buffer is second.scratch.buffer  # the library has its own barriers
    if first.pipe != second.pipe:
        return memory == "L0C" and is_under_unit_flag(first) and is_under_unit_flag(second)
    if isinstance(second.params, Product):
        return second.params.orders_itself
    if isinstance(second.params, WriteOut):
        return second.params.has_barrier
    return first.pipe in (Pipe.S, Pipe.MTE1)
