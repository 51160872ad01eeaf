"""What the page knows of single rows: where they touch GM, which tile they serve, and which set each wait takes."""

from collections import defaultdict
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ascsim.program.instruction import Kind, Pipe
from ascsim.program.pattern import Ints
from ascsim.program.timeline import Cause
from ascsim.reports.handovers import handovers
from ascsim.reports.page.packing import Column, ticks
from ascsim.reports.page.tiles import tiles_of
from ascsim.reports.stretches import Stretch

# For each table, its columns, and whether they rise. All but `arrows` are in order of `row`.
_TABLES = {
    "accesses": {"row": True, "offset": True},
    "transfers": {"row": True, "dramBytes": False, "l2Bytes": False, "lost": False, "isDramBound": False},
    "tiled": {"row": True, "tile": False},
    "arrows": dict.fromkeys(["setCore", "waitCore", "setId", "waitId", "delay", "held"], False)
    | dict.fromkeys(["setRow", "waitRow", "time"], True),
}


class Traffic:
    """`cores` and `rows` give, for each core of a launch, the page's number for it and for its first row."""

    def __init__(self) -> None:
        self._columns = defaultdict[tuple[str, str], list[Ints]](list)
        self._tiles: list[str] = []

    def add(self, part: Stretch, cores: Mapping[int, int], rows: Mapping[int, int], first_id: int) -> None:
        program, tiles = part.run.plan.program, tiles_of(part.run.plan)
        for index in part.cores:
            core, times = program.cores[index], part.run.timeline.cores[index]
            seen = _seen(part, index)
            own = program.gm_rows(core)
            self._extend("accesses", seen[own], row=own + rows[index], offset=core.offsets)
            own = np.flatnonzero(program.kinds[core.ids] == Kind.TRANSFER)
            drawn = {"dramBytes": times.dram_bytes, "l2Bytes": times.l2_bytes, "isDramBound": times.dram_bound}
            self._extend("transfers", seen[own], row=own + rows[index], lost=ticks(times.contention), **drawn)
            if (served := tiles.by_row.get(index)) is not None:
                own = np.flatnonzero(served >= 0)
                self._extend("tiled", seen[own], row=own + rows[index], tile=served[own] + len(self._tiles))
        self._tiles += tiles.names
        self._add_arrows(part, cores, rows, first_id)

    def _add_arrows(self, part: Stretch, cores: Mapping[int, int], rows: Mapping[int, int], first_id: int) -> None:
        program, timeline = part.run.plan.program, part.run.timeline
        for setter, sets, waiter, waits in handovers(program, timeline, part.cores):
            raised, taken = timeline.cores[setter].end[sets], timeline.cores[waiter].start[waits]
            inside = (taken >= part.window[0]) & (raised <= part.window[1]) & (taken < np.inf)
            sets, waits, raised, taken = sets[inside], waits[inside], raised[inside], taken[inside]
            self._extend(
                "arrows",
                slice(None),
                setCore=np.full(len(sets), cores[setter]),
                waitCore=np.full(len(sets), cores[waiter]),
                setRow=sets + rows[setter],
                waitRow=waits + rows[waiter],
                setId=program.cores[setter].ids[sets].astype(np.int64) + first_id,
                waitId=program.cores[waiter].ids[waits].astype(np.int64) + first_id,
                time=ticks(taken + part.offset),
                delay=ticks(taken - raised),
                held=timeline.cores[waiter].causes[waits] & Cause.FLAG.value != 0,
            )

    def _extend(self, table: str, keep: Any, **columns: Any) -> None:
        for name, values in columns.items():
            self._columns[table, name].append(np.rint(values[keep]).astype(np.int64))

    def to_dict(self) -> dict[str, Any]:
        return {"tiles": self._tiles} | {
            table: {name: Column.of(self._columns[table, name], rises) for name, rises in columns.items()}
            for table, columns in _TABLES.items()
        }


def _seen(part: Stretch, index: int) -> NDArray[np.bool_]:
    """Per row, whether it may have a span in the window."""
    times, (first, last) = part.run.timeline.cores[index], part.window
    # Rows that start after the window may be issued within it, but only as many as the pipes' queues hold.
    started = np.flatnonzero(times.start <= last).max(initial=0)
    reach = started + len(Pipe) * part.run.timeline.queue_depth + 1
    return np.asarray((np.maximum.accumulate(times.end) >= first) & (np.arange(len(times.end)) <= reach))
