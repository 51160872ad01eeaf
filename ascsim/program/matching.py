"""Pairs each wait with the set that it takes: the n-th with the n-th, flag by flag."""

from collections import defaultdict
from typing import NamedTuple

import numpy as np

from ascsim.program.crosscore import Switchboard
from ascsim.program.instruction import CrossFlag, Flag, Kind
from ascsim.program.pattern import Ints
from ascsim.program.program import Program
from ascsim.program.timeline import Cause, Timeline

Place = tuple[int, int]  # core, row


class FlagRows(NamedTuple):
    sets: Ints
    waits: Ints


def local_flags(program: Program, index: int) -> dict[Flag, FlagRows]:
    """The rows of one core that set and that wait for each of its flags."""
    flags, codes = program.flag_codes
    codes = codes.take(program.cores[index].ids)
    rows = np.flatnonzero(codes >= 0)
    rows = rows[np.argsort(codes[rows], kind="stable")]
    cuts = np.searchsorted(codes[rows], np.arange(2 * len(flags) + 1)).tolist()
    return {
        flag: FlagRows(rows[cuts[2 * n] : cuts[2 * n + 1]], rows[cuts[2 * n + 1] : cuts[2 * n + 2]])
        for n, flag in enumerate(flags)
        if cuts[2 * n] < cuts[2 * n + 2]
    }


class Counter(NamedTuple):
    """One core's cross-core counter, in order of time. Each rise is named by the last of the sets that caused it."""

    rises: list[Place]
    waits: list[int]


def cross_core_counters(
    program: Program, timeline: Timeline
) -> tuple[dict[tuple[int, int], Counter], Switchboard[Place]]:
    """The counters by (core, id), and the switchboard with whatever sets were never matched."""
    counters: defaultdict[tuple[int, int], Counter] = defaultdict(lambda: Counter([], []))
    board: Switchboard[Place] = Switchboard(program.cores)
    crosses = program.column(lambda i: isinstance(i.flag, CrossFlag), bool)

    def fired(place: Place) -> float:
        return float(timeline.cores[place[0]].end[place[1]])

    for index, core in enumerate(program.cores if crosses.any() else ()):
        times, rows = timeline.cores[index], np.flatnonzero(crosses.take(core.ids))
        # Of two waits that end together, one that the flag held up took the later rise.
        for row in rows[np.lexsort((times.causes[rows] & Cause.FLAG.value, times.end[rows]))].tolist():
            instruction = program.instructions[core.ids[row]]
            assert isinstance(instruction.flag, CrossFlag)
            if instruction.kind == Kind.WAIT:
                counters[index, instruction.flag.id].waits.append(row)
            elif fired((index, row)) < np.inf:
                for key, places in board.set(index, instruction.flag, (index, row)):
                    counters[key].rises.append(max(places, key=fired))
    for counter in counters.values():
        counter.rises.sort(key=fired)
    return dict(counters), board
