"""The fast engine. Its pipes run ahead of the clock, so only transfers and their bandwidth make events."""

import numpy as np

from ascsim.engine.run_ahead.agenda import Agenda
from ascsim.engine.run_ahead.cores import Cores
from ascsim.engine.run_ahead.memory import MemorySystem
from ascsim.engine.tables import Lines, Outcome, Progress, Step, Tables, Totals

_EVENTS_PER_REPORT = 20_000


def can_run(tables: Tables) -> bool:
    """It pairs sets with waits in the order of each pipe, so a cross-core counter must have one of each side.

    Where several pipes or routes raise one counter, or several pipes wait for it, only time can pair them.
    """
    routes, sides = tables.routes, dict[tuple[str, int, int], int]()
    ends = [
        ("route", receiver, flag, route)
        for route, (receivers, flag) in enumerate(zip(routes.receivers.tuples(), routes.flags.tolist(), strict=True))
        for receiver in receivers
    ]
    crosses = (tables.steps == Step.SET_ACROSS) | ((tables.steps == Step.WAIT) & np.isin(tables.flags, routes.flags))
    for core in range(len(tables.follows) if ends else 0):
        ids = tables.rows.at(core)
        for number in np.unique(ids[crosses.take(ids)]).tolist():
            ends.append((Step(tables.steps[number]).name, core, int(tables.flags[number]), int(tables.pipes[number])))
    return all(sides.setdefault((side, core, flag), who) == who for side, core, flag, who in ends)


def run(tables: Tables, lines: Lines, progress: Progress) -> Outcome:
    agenda = Agenda()
    memory = MemorySystem(agenda, tables, lines)
    cores = Cores(tables, memory)
    cores.launch()
    while agenda.run(_EVENTS_PER_REPORT):
        progress(memory.finished / len(tables.transfers.shapes))
    lines, totals = memory.close(), Totals(memory.missed_bytes, memory.dram_read_bytes, memory.dram_write_bytes)
    logs = [core.log() for core in cores.all]
    cores.close()
    return Outcome(logs, totals, lines)
