"""Two accesses to the same bytes, one of them a write, that nothing orders."""

from collections.abc import Iterator

import numpy as np

from ascsim.base import progress
from ascsim.base.native import Loop
from ascsim.checks.races.data_cache import CacheWatch
from ascsim.checks.races.setup import Use, set_up
from ascsim.checks.races.shadows import detect
from ascsim.checks.races.state import LANES, NOBODY, Clash, Shadows
from ascsim.isa.cube import Product
from ascsim.isa.write_out import WriteOut, is_under_unit_flag
from ascsim.program.crosscore import COUNTER_LIMIT, Switchboard
from ascsim.program.findings import Finding, finding_at
from ascsim.program.instruction import MESSAGE_ID, SOFTWARE_ID, CrossFlag, Instruction, Kind, Operand, Pipe
from ascsim.program.opcode import Trait
from ascsim.program.pattern import Ints
from ascsim.program.program import Program
from ascsim.program.site import Site
from ascsim.program.timeline import Timeline

DETECT = Loop(detect, "its race detector")

_INTERPRETED_S_PER_STEP = 10e-6  # a row for each core in its clock, or an atom that it touches
_ROWS_PER_REPORT = 200_000
_BY_ROLE = 'If the host clears the tensor, give it role="inout".'
_ON_THE_HOST = "Or call aclrtMemset: fresh memory is zero here, and often on a chip, but nothing promises that."
_IF_UNUSED = "The rest of what it reads was written, so this is harmless if those lanes go unused."
_BY_INDEX = {"reads": Trait.READS_BY_INDEX, "writes": Trait.WRITES_BY_INDEX}


def check_races(program: Program, timeline: Timeline, auto_sync_unknown: bool = False) -> Iterator[Finding]:
    """With `auto_sync_unknown`, a race that the compiler's auto-sync would mend is only a warning."""
    detector, uses, atoms_touched = set_up(program, timeline)
    judge, rows, done = _Judge(program, auto_sync_unknown), len(detector.rows), 0
    run = DETECT.suited_to((rows * detector.order.clocks.shape[1] / LANES + atoms_touched) * _INTERPRETED_S_PER_STEP)
    cache = CacheWatch(program, detector.rows, detector.order)
    for stop in [*cache.stops(), rows]:
        while done < (last := min(stop + 1, rows)):
            done = run(detector, done, min(last, done + _ROWS_PER_REPORT))
            for clash in _read_out(detector.shadows):
                judge.hear(clash, uses[clash.touch])
            progress.report("looking for races", done / rows)
        if stop < rows:
            cache.look(stop)
    yield from judge.findings()
    yield from cache.found.values()
    yield from _overruns(program, detector.order.overrun_by)


def _read_out(shadows: Shadows) -> Iterator[Clash]:
    """The clashes so far, which it then forgets."""
    for clash in shadows.clashes[1 : shadows.clashes[0].next + 1]:
        yield clash
        shadows.touches[clash.touch].clashes = clash.nbytes = 0
    shadows.clashes[0].next = 0


def _is_part_of_load(instruction: Instruction, nbytes: int) -> bool:
    """Operators often load a whole table of partial results, and use only the rows of the cores that ran."""
    dst, gm = instruction.dst, instruction.gm
    return bool(dst and gm and dst.buffer.memory == "UB" and nbytes < gm.pattern.nbytes)


class _Judge:
    """It words the clashes that the hardware does not order by itself."""

    def __init__(self, program: Program, lenient: bool) -> None:
        self.program, self.lenient = program, lenient
        self.found: dict[object, Finding] = {}
        self._barriers = {
            i.site
            for i in program.instructions
            if isinstance(i.flag, CrossFlag) and SOFTWARE_ID <= i.flag.id < MESSAGE_ID
        }
        self._read = {each.buffer.memory for i in program.instructions for each, writes in i.accesses if not writes}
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
        key = first.site, second.site, core_a == core_b
        if core_a != core_b and not self._barriers.isdisjoint(key[:2]):
            self._clearing |= {first.site, second.site}
            return
        if key in self.found or _ordered_anyway(first, second, core_a == core_b, operand):
            return
        memory, nbytes = operand.buffer.memory, clash.nbytes
        names = self.program.cores[core_a].name, self.program.cores[core_b].name
        acts = [
            f"{i.op} on {i.pipe.name if core_a == core_b else name} {_verb(i, operand)}"
            for i, name in zip((first, second), names, strict=True)
        ]
        pipes = {first.pipe, second.pipe}
        automatic = core_a == core_b and memory == "UB" and (pipes == {Pipe.V} or Pipe.S in pipes)
        if core_a != core_b:
            fix = "Give each core its own bytes, or order them with a cross-core flag or sync_all."
        elif first.pipe == second.pipe:
            fix = f"Put pipe_barrier(PipeID.PIPE_{first.pipe.name}) between them."
        else:
            fix = f"Set and wait for {first.pipe.name}_{second.pipe.name} between them, or use a queue of that path."
        unsure = next((i for i in (first, second) if i.has(_BY_INDEX[_verb(i, operand)])), None)
        fix += f" Ignore this if the {unsure.op}'s offsets never reach those bytes." if unsure else ""
        is_unread = memory != "GM" and first.site == second.site and memory not in self._read
        fix += f" It does no harm as long as nothing reads {memory}." * is_unread
        is_polled = core_a != core_b and self.program.has_polling
        fix += " Ignore this if the loop that polls GM orders them." * is_polled
        if memory == "GM" and any(i.kind == Kind.SCALAR and i.dst for i in (first, second)):
            fix += " A scalar store then also needs data_cache_clean_and_invalid, to leave the data cache."
        self.found[key] = finding_at(
            [first.site, second.site],
            "race",
            f"{acts[0]} and {acts[1]} the same {nbytes:,} bytes of '{operand.buffer.label}' in {memory}, and nothing "
            f"orders them. {fix}{' The compiler adds that itself when auto-sync is on.' * automatic}",
            "warning" if unsure or is_unread or is_polled or (automatic and self.lenient) else "error",
        )


def _verb(instruction: Instruction, operand: Operand) -> str:
    """What an instruction does to the buffer that `operand` lies in."""
    dst = instruction.dst
    reads_it = any(src.buffer is operand.buffer for src in instruction.srcs)
    writes_it = dst is not None and (
        dst.buffer is operand.buffer or (dst.buffer.memory == operand.buffer.memory and not reads_it)
    )
    writes_it |= instruction.scratch is not None and instruction.scratch.buffer is operand.buffer
    return "writes" if writes_it else "reads"


def _ordered_anyway(first: Instruction, second: Instruction, same_core: bool, operand: Operand) -> bool:
    memory = operand.buffer.memory
    if memory == "GM" and first.atomic and first.atomic == second.atomic:
        return True
    if not same_core or memory in ("CMP", "REG"):
        return same_core
    if first.scratch and second.scratch and operand in (first.scratch, second.scratch):
        return first.scratch.buffer is second.scratch.buffer  # the library has its own barriers
    if first.pipe != second.pipe:
        return memory == "L0C" and is_under_unit_flag(first) and is_under_unit_flag(second)
    if isinstance(second.params, Product):
        return second.params.orders_itself
    if isinstance(second.params, WriteOut):
        return second.params.has_barrier
    return first.pipe in (Pipe.S, Pipe.MTE1)


def _overruns(program: Program, overrun_by: Ints) -> Iterator[Finding]:
    for number in np.flatnonzero(overrun_by != NOBODY).tolist():
        instruction = program.instructions[number]
        assert isinstance(instruction.flag, CrossFlag)
        if instruction.flag.is_message:
            continue
        counter = Switchboard(program.cores).route(int(overrun_by[number]), instruction.flag).counter
        message = (
            f"nothing bounds how far the producer of {CrossFlag(counter)} can run ahead, and its counter "
            f"holds {COUNTER_LIMIT}. It did not overflow in this run, but may under other timing. Have the "
            f"consumer signal back, or move to a new id every {COUNTER_LIMIT} signals."
        )
        yield finding_at([instruction.site], "flag-overflow", message, "warning")
