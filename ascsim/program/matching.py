"""Pairs each wait with the set that it takes: the n-th with the n-th, flag by flag."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ascsim.program.crosscore import Route, Switchboard
from ascsim.program.instruction import CrossFlag, Flag, Kind
from ascsim.program.pattern import Ints
from ascsim.program.program import Program
from ascsim.program.timeline import Cause, Floats, Timeline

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


class Rises(NamedTuple):
    """Of a cross-core counter. Each is named by the last of the sets that caused it."""

    cores: Ints
    rows: Ints
    times: Floats

    def place(self, rise: int) -> Place:
        return int(self.cores[rise]), int(self.rows[rise])


class Counter(NamedTuple):
    """One core's cross-core counter, in order of time."""

    rises: Rises
    waits: Ints
    absent: list[int]  # the cores whose set a half-met flag lacks


_NO_ROWS = np.zeros(0, np.int64)
_NO_RISES = Rises(_NO_ROWS, _NO_ROWS, np.zeros(0))


def cross_core_counters(program: Program, timeline: Timeline) -> dict[tuple[int, int], Counter]:
    """By (core, id)."""
    counters = defaultdict[tuple[int, int], Counter](lambda: Counter(_NO_RISES, _NO_ROWS, []))
    sets, board = defaultdict[tuple[CrossFlag, Route], dict[int, Ints]](dict), Switchboard[None](program.cores)
    for index, kind, flag, rows in _cross_core_rows(program, timeline):
        if kind == Kind.WAIT:
            counters[index, flag.id] = counters[index, flag.id]._replace(waits=rows)
        else:
            sets[flag, board.route(index, flag)][index] = rows[timeline.cores[index].end[rows] < np.inf]
    for (_, route), by_sender in sets.items():
        rises, absent = _met(timeline, {sender: by_sender.get(sender, _NO_ROWS) for sender in route.senders})
        for receiver in route.receivers:
            known = counters[receiver, route.counter]
            counters[receiver, route.counter] = Counter(_merged(known.rises, rises), known.waits, known.absent + absent)
    return dict(counters)


def _cross_core_rows(program: Program, timeline: Timeline) -> Iterator[tuple[int, Kind, CrossFlag, Ints]]:
    """Per core, the rows that set and that wait for each flag, in order of time."""
    uses: dict[tuple[Kind, CrossFlag], int] = {}
    codes = program.column(
        lambda i: uses.setdefault((i.kind, i.flag), len(uses)) if isinstance(i.flag, CrossFlag) else -1, np.int16
    )
    for index, core in enumerate(program.cores if uses else ()):
        times, rows = timeline.cores[index], np.flatnonzero((codes >= 0).take(core.ids))
        # Of two waits that end together, one that the flag held up took the later rise.
        rows = rows[np.lexsort((times.causes[rows] & Cause.FLAG.value, times.end[rows]))]
        own = codes[core.ids[rows]]
        for (kind, flag), code in uses.items():
            if (found := own == code).any():
                yield index, kind, flag, rows[found]


def _met(timeline: Timeline, sets: dict[int, Ints]) -> tuple[Rises, list[int]]:
    """The rises that the sets of a route's senders come to, and the senders that lag behind."""
    counts = list(map(len, sets.values()))
    rows = np.stack([own[: min(counts)] for own in sets.values()])
    times = np.stack([timeline.cores[sender].end[own] for sender, own in zip(sets, rows, strict=True)])
    last = times.argmax(axis=0), np.arange(min(counts))
    absent = [sender for sender, count in zip(sets, counts, strict=True) if count == min(counts) < max(counts)]
    return Rises(np.array(list(sets))[last[0]], rows[last], times[last]), absent


def _merged(one: Rises, other: Rises) -> Rises:
    order = np.argsort(np.append(one.times, other.times), kind="stable")
    return Rises._make(np.append(*pair)[order] for pair in zip(one, other, strict=True))
