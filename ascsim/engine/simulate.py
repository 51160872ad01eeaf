"""Runs a Program on a chip."""

import numpy as np
from simpy import Environment
from simpy.core import EmptySchedule

from ascsim import progress
from ascsim.engine.cores import Cores
from ascsim.engine.memory import Cache, MemorySystem
from ascsim.engine.steps import Planner
from ascsim.engine.transfers import TransferMap, map_transfers
from ascsim.hardware.chip import Chip
from ascsim.hardware.costs import launch_cycles
from ascsim.program.instruction import Kind
from ascsim.program.program import Program
from ascsim.program.timeline import Timeline

_EVENTS_PER_REPORT = 20_000


def simulate(program: Program, chip: Chip, *, warm: bool = False, transfers: TransferMap | None = None) -> Timeline:
    """With `warm`, the program runs twice, and the second launch is the one reported.

    The run ends when no event is left, so a hang is found at once: it leaves rows with no time.
    """
    transfers = transfers or map_transfers(program, chip)
    costs, cache = transfers.costs(program, chip), Cache(chip)
    planner = Planner(program, chip)
    for stage in ["warming L2"] * warm + ["simulating"]:
        env = Environment(0.0)
        memory = MemorySystem(env, chip, transfers, costs, cache)
        cores = Cores(program, planner, chip.queue_depth, memory)
        cores.launch()
        try:
            step = env.step
            while True:
                for _ in range(_EVENTS_PER_REPORT):
                    step()
                progress.report(stage, memory.finished / len(transfers.shapes))
        except EmptySchedule:
            pass
    traffic = memory.traffic()
    cache.dirty.clear()
    del transfers, memory.transfers, memory.atom_bytes
    return Timeline(
        tuple(core.timeline() for core in cores.all),
        traffic,
        launch_cycles(program, chip),
        planner.issue,
        np.where(program.kinds == Kind.COMPUTE, planner.latency, 0),
        planner.miss_cycles,
        chip.queue_depth,
    )
