"""Says who waits for what, when the simulation stopped with instructions left."""

from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ascsim.program.crosscore import SYNC_AIC_TO_AIVS, SYNC_AIVS_TO_AIC, Switchboard
from ascsim.program.findings import Finding, finding_at
from ascsim.program.instruction import MODE_4_ID, SOFTWARE_ID, UNIT_FLAG_ID, CrossFlag, Flag, Kind, Pipe
from ascsim.program.matching import cross_core_counters, local_flags
from ascsim.program.program import Program
from ascsim.program.site import Site
from ascsim.program.timeline import Timeline

_REORDER = "Each waits behind another, so reorder the calls to break the circle."
_ADD_A_SET = "Add the missing set: a loop that begins with a wait needs its flag set once before it."


class _Cause(NamedTuple):
    text: str
    cure: str | None = None  # if it is the root: nothing in the program could ever release it


class _Stuck(NamedTuple):
    text: str
    site: Site
    cure: str | None = None


def check_hangs(program: Program, timeline: Timeline) -> Iterator[Finding]:
    if not timeline.hung:
        return
    survey = _Survey(program, timeline)
    alike: dict[tuple[tuple[Site, str | None], ...], tuple[list[_Stuck], list[str]]] = {}
    for index, core in enumerate(program.cores):
        if stuck := survey.stuck_pipes(index):
            alike.setdefault(tuple((each.site, each.cure) for each in stuck), (stuck, []))[1].append(core.name)
    has_root = any(stuck[0].cure for stuck, _ in alike.values())
    for stuck, names in sorted(alike.values(), key=lambda group: not group[0][0].cure):
        others = f" ({len(names) - 1} more core{'s' * (len(names) > 2)} likewise)" if len(names) > 1 else ""
        fix = stuck[0].cure or ("Mend the hang that it waits behind first." if has_root else _REORDER)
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
                why, cure = self._why(index, row, instruction.flag)
                text = f"{instruction.pipe.name} waits for {instruction.flag} in {instruction.op}: {why}"
                stuck.append(_Stuck(text, instruction.site, cure))
        if frontier < len(ids) and (last := program.instructions[ids[frontier]]).pipe != Pipe.S:
            stuck.append(_Stuck(f"S cannot issue {last.op}, because the {last.pipe.name} queue is full", last.site))
        return sorted(stuck, key=lambda each: not each.cure)

    def _why(self, index: int, row: int, flag: Flag | CrossFlag | None) -> _Cause:
        assert flag is not None
        if isinstance(flag, CrossFlag):
            return self._across(index, flag)
        sets, waits = local_flags(self.program, index)[flag]
        taken = int(np.searchsorted(waits, row))
        if flag.id >= UNIT_FLAG_ID and taken >= len(sets):
            return _unit_flag(flag)
        history = f"{taken} sets were issued" + (" and taken" if taken else "")
        if taken >= len(sets):
            return _Cause(f"{history}, and the kernel has no further one", _ADD_A_SET)
        if sets[taken] > row:
            return _Cause(f"{history}, and the next comes later in the program", _ADD_A_SET)
        return _Cause(f"{history}, and the next is stuck in {flag.source.name}")

    def _across(self, index: int, flag: CrossFlag) -> _Cause:
        cores, counter = self.program.cores, self.counters[index, flag.id]
        history, absent = f"it rose {len(counter.rises.times)} times", counter.absent
        if any(map(self.queued, absent)):
            room = self.program.first_wave_blocks
            cure = f"So launch no more blocks than there are cores, {room}, and loop over the work in each."
            return _Cause(f"{self.program.blocks} blocks must meet, but only {room} have a core until one ends", cure)
        if absent:
            names = ", ".join(cores[other].name for other in absent[:4]) + " and more" * (len(absent) > 4)
            cure = "Have every core make the same calls, even one that has no work."
            return _Cause(
                f"{history}, and {names} never set it again", None if any(map(self.unfinished, absent)) else cure
            )
        if self._signals.get((index, flag.id)):
            return _Cause(f"{history}, and the next set is not reached")
        return self._never_set(index, flag) or _Cause(f"{history}, and no core sets it again", _ADD_A_SET)

    def _sets(self) -> Iterator[tuple[int, CrossFlag, bool]]:
        """Each core's cross-core sets, and whether any of them has yet to run."""
        for index, core in enumerate(self.program.cores):
            waiting = set(core.ids[np.isinf(self.timeline.cores[index].start)].tolist())
            for number in np.unique(core.ids[self.program.kinds.take(core.ids) == Kind.SET]).tolist():
                if isinstance(flag := self.program.instructions[number].flag, CrossFlag):
                    yield index, flag, number in waiting

    @cached_property
    def _signals(self) -> dict[tuple[int, int], bool]:
        """The (core, id) counters that some set is meant for, and whether such a set has yet to run."""
        board, signals = Switchboard[None](self.program.cores), defaultdict[tuple[int, int], bool](bool)
        for sender, flag, is_waiting in self._sets():
            _, receivers, counter = board.route(sender, flag)
            for receiver in receivers:
                signals[receiver, counter] |= is_waiting
        return dict(signals)

    def _never_set(self, index: int, flag: CrossFlag) -> _Cause | None:
        """Why no set is meant for this counter at all, if that can be told."""
        if (index, flag.id) in self._signals or flag.id >= SOFTWARE_ID:
            return None
        if (index, flag.id ^ MODE_4_ID) in self._signals:
            return _Cause("mode 4 has counters of its own, and the set is in another mode", "Give both calls one mode.")
        if not self.program.is_mixed and flag.id in (SYNC_AIVS_TO_AIC, SYNC_AIC_TO_AIVS):
            text = f"the barrier needs cube and vector cores, and this kernel has only {self.program.cores[0].kind}s"
            return _Cause(text, "Use sync_all() with is_aiv_only left on, or declare a kernel_type with both kinds.")
        raised = sorted(str(CrossFlag(counter)) for core, counter in self._signals if core == index)
        others = f", only {' and '.join(raised[:3])}" if raised else ""
        cure = "Match the set's id to the wait's, and check that its mode reaches this core."
        return _Cause(f"no core ever sets it for this one{others}", cure)


def _unit_flag(flag: Flag) -> _Cause:
    if flag.target == Pipe.FIX:
        text = "fixpipe waits for each 512-byte block that it reads, and no mmad has raised the flag of them all"
        return _Cause(
            text, "Give the last mmad unit_flag 3, and read each block once with 3, within that mmad's m and n."
        )
    text = "an earlier mmad raised the flag of these blocks of L0C, and no fixpipe lowers them all"
    return _Cause(
        text, "Store all of that result with unit_flag=3 in fixpipe, and give 3 only to a result's last mmad."
    )
