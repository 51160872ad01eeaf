"""The fast engine. Its pipes run ahead of the clock, so only transfers and their bandwidth make events."""

from ascsim.engine.run_ahead.agenda import Agenda
from ascsim.engine.run_ahead.cores import Cores
from ascsim.engine.run_ahead.memory import MemorySystem
from ascsim.engine.tables import Lines, Log, Progress, Tables

_EVENTS_PER_REPORT = 20_000


def run(tables: Tables, lines: Lines, progress: Progress) -> tuple[Log, Lines]:
    agenda = Agenda()
    memory = MemorySystem(agenda, tables, lines)
    cores = Cores(tables, memory)
    cores.launch()
    while agenda.run(_EVENTS_PER_REPORT):
        progress(memory.finished / len(tables.transfers.shapes))
    lines, log = memory.close(), Log.blank(tables)
    log.missed_bytes, log.dram_read_bytes = memory.missed_bytes, memory.dram_read_bytes
    log.dram_write_bytes = memory.dram_write_bytes
    for core in cores.all:
        core.write(log)
    return log, lines
