"""Says who waits for what, when the simulation stopped with instructions left."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ascsim.program.findings import Finding, finding_at
from ascsim.program.instruction import CrossFlag, Flag, Kind, Pipe
from ascsim.program.matching import cross_core_counters, local_flags
from ascsim.program.program import Program
from ascsim.program.site import Site
from ascsim.program.timeline import Timeline


class _Stuck(NamedTuple):
    text: str
    site: Site
    is_root: bool  # nothing in the program could ever release it


def check_hangs(program: Program, timeline: Timeline) -> Iterator[Finding]:
    if not timeline.hung:
        return
    survey = _Survey(program, timeline)
    alike: dict[tuple[Site, ...], tuple[list[_Stuck], list[str]]] = {}
    for index, core in enumerate(program.cores):
        if stuck := survey.stuck_pipes(index):
            alike.setdefault(tuple(each.site for each in stuck), (stuck, []))[1].append(core.name)
    for stuck, names in sorted(alike.values(), key=lambda group: not group[0][0].is_root):
        others = f" ({len(names) - 1} more core{'s' * (len(names) > 2)} likewise)" if len(names) > 1 else ""
        fix = (
            "Add the missing set: a loop that begins with a wait needs its flag set once before it."
            if stuck[0].is_root
            else "Each waits behind another, so reorder the calls to break the circle."
        )
        message = f"{names[0]} hangs{others}. {'. '.join(each.text for each in stuck)}. {fix}"
        yield finding_at([each.site for each in stuck], "deadlock", message)


class _Survey:
    def __init__(self, program: Program, timeline: Timeline) -> None:
        self.program, self.timeline = program, timeline
        self.counters = cross_core_counters(program, timeline)

    def unfinished(self, index: int) -> bool:
        return bool(np.isinf(self.timeline.cores[index].start).any())

    def queued(self, index: int) -> bool:
        """Whether a block never got a core."""
        follows = self.program.cores[index].follows
        return follows is not None and self.unfinished(follows)

    def stuck_pipes(self, index: int) -> list[_Stuck]:
        if self.queued(index) or not self.unfinished(index):
            return []
        program, ids = self.program, self.program.cores[index].ids
        never = np.flatnonzero(np.isinf(self.timeline.cores[index].start))
        frontier = self.timeline.cores[index].rows_issued
        stuck = []
        for row in never[np.unique(program.pipes[ids[never]], return_index=True)[1]].tolist():
            instruction = program.instructions[ids[row]]
            if instruction.kind == Kind.WAIT and row <= frontier:
                why, is_root = self._why(index, row, instruction.flag)
                text = f"{instruction.pipe.name} waits for {instruction.flag} in {instruction.op}: {why}"
                stuck.append(_Stuck(text, instruction.site, is_root))
        if frontier < len(ids) and (last := program.instructions[ids[frontier]]).pipe != Pipe.S:
            stuck.append(
                _Stuck(f"S cannot issue {last.op}, because the {last.pipe.name} queue is full", last.site, False)
            )
        return sorted(stuck, key=lambda each: not each.is_root)

    def _why(self, index: int, row: int, flag: Flag | CrossFlag | None) -> tuple[str, bool]:
        if isinstance(flag, Flag):
            sets, waits = local_flags(self.program, index)[flag]
            taken = int(np.searchsorted(waits, row))
            history = f"{taken} sets were issued" + (" and taken" if taken else "")
            if taken >= len(sets):
                return f"{history}, and the kernel has no further one", True
            unprimed = sets[taken] > row
            where = "comes later in the program" if unprimed else f"is stuck in {flag.source.name}"
            return f"{history}, and the next {where}", bool(unprimed)
        assert flag is not None
        counter = self.counters[index, flag.id]
        count, absent = len(counter.rises.times), counter.absent
        if any(map(self.queued, absent)):
            return "some blocks have no core until this one ends, so launch no more blocks than there are cores", False
        names = ", ".join(self.program.cores[other].name for other in absent[:4]) + " and more" * (len(absent) > 4)
        if absent:
            return f"it rose {count} times, and {names} never set it again", not any(map(self.unfinished, absent))
        return f"it rose {count} times, and no core sets it again", True
