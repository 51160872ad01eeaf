"""The specification of timing, in plain SimPy: a process for each pipe, and events for every row.

It is written to be read, and takes no short cut. Start with `cores`, then `memory`.
"""

from math import inf

from simpy import Environment

from ascsim.engine.reference.cores import Core
from ascsim.engine.reference.flags import Flags
from ascsim.engine.reference.memory import MemorySystem
from ascsim.engine.reference.sharing import Arbiter
from ascsim.engine.tables import Lines, Outcome, Progress, Tables

_EVENTS_PER_REPORT = 100_000


def run(tables: Tables, lines: Lines, progress: Progress) -> Outcome:
    env = Environment(0.0)
    arbiter = Arbiter(env)
    flags, memory = Flags(env, arbiter, tables.routes), MemorySystem(env, arbiter, tables, lines)
    cores: list[Core] = []
    for index, follows in enumerate(tables.follows.tolist()):
        cores.append(Core(env, tables, index, flags, memory, cores[follows] if follows >= 0 else None))
    events = 0
    while env.peek() < inf:
        env.step()
        if (events := events + 1) % _EVENTS_PER_REPORT == 0:
            progress(sum(core.log.rows_issued for core in cores) / len(tables.rows.items))
    return Outcome([core.log for core in cores], memory.totals, memory.cache.lines())
