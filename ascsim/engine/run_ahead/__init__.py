"""The fast engine. Its pipes run ahead of the clock, so only transfers and their bandwidth make events."""

from ascsim.engine.run_ahead.agenda import Agenda
from ascsim.engine.run_ahead.cores import Cores
from ascsim.engine.run_ahead.memory import MemorySystem
from ascsim.engine.tables import Lines, Outcome, Progress, Tables, Totals

_EVENTS_PER_REPORT = 20_000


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
