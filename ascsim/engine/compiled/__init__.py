"""The fast engine: small functions over flat arrays, which Numba compiles into one loop.

Each pipe runs ahead on a clock of its own, until it needs something that is not known yet. So only what cores share
goes through the agenda in order of time: transfers, bandwidth and cross-core flags.
"""

from ascsim.base.native import Loop
from ascsim.engine.compiled.events import advance
from ascsim.engine.compiled.setup import new_world, outcome_of, share_done
from ascsim.engine.tables import Lines, Outcome, Progress, Tables

ADVANCE = Loop(advance, "its engine")

_STEPS_PER_REPORT = 200_000  # Ctrl-C, too, is heard only between calls


def run(tables: Tables, lines: Lines, progress: Progress) -> Outcome:
    world = new_world(tables, lines)
    while ADVANCE.compiled(world, _STEPS_PER_REPORT):
        progress(share_done(world))
    return outcome_of(world, tables)
