"""Runs a Program on a chip."""

from functools import partial
from typing import NamedTuple

import numpy as np
from attrs import asdict, evolve

from ascsim.base import native, progress
from ascsim.base.choices import EngineChoice
from ascsim.base.garbage import release_freed_memory
from ascsim.engine.l2 import L2, inherit
from ascsim.engine.lowering import lower
from ascsim.engine.residue import Residue, starting_lines
from ascsim.engine.tables import CoreLog, Engine, Lines, Step, Tables, Totals
from ascsim.hardware.chip import Chip
from ascsim.hardware.launch import launch_cost
from ascsim.program.pattern import Ints
from ascsim.program.program import Program
from ascsim.program.timeline import CoreTimeline, Timeline, Traffic

_SIMPY_TAB, _SIMPY_S_PER_ROW = native.Tab(), 50e-6
_MANY_TRANSFERS = 100_000


class Simulation(NamedTuple):
    timeline: Timeline
    l2: L2 | None  # as the launch left it, if it was given one


def simulate(
    program: Program,
    chip: Chip,
    *,
    warm: bool = False,
    engine: EngineChoice = "auto",
    l2: L2 | None = None,
    residue: Residue | None = None,
) -> Simulation:
    """With `warm`, the program runs twice, and the second launch is the one reported.

    L2 starts with the `residue` if there is one, else as `l2`, else empty.
    """
    tables = lower(program, chip, l2 is not None)
    # The arrays that lowering and the engine free are sized by the transfers, and would add a fifth to the peak.
    release = release_freed_memory if len(tables.transfers.shapes) > _MANY_TRANSFERS else lambda: None
    release()
    simulation = launch_tables(tables, program, chip, warm, engine, l2, residue)
    del tables
    release()
    return simulation


def launch_tables(
    tables: Tables,
    program: Program,
    chip: Chip,
    warm: bool,
    engine: EngineChoice,
    l2: L2 | None,
    residue: Residue | None = None,
) -> Simulation:
    """With the cost of the launch, which is less if the kernel was one of the last few to run."""
    recent = l2.kernels if l2 else ()
    is_cached = warm or (bool(recent) and program.code_digest in recent)
    timeline, left = run_tables(tables, launch_cost(program, chip).cycles(is_cached), warm, engine, l2, residue)
    if left is not None:
        left = evolve(left, kernels=tuple(dict.fromkeys([program.code_digest, *recent]))[: chip.launch_cached_kernels])
    return Simulation(timeline, left)


def run_tables(
    tables: Tables,
    launch: float,
    warm: bool = False,
    engine: EngineChoice = "auto",
    l2: L2 | None = None,
    residue: Residue | None = None,
) -> Simulation:
    name, run = engine_for(engine, len(tables.rows.items) * (1 + warm))
    tables, lines = at_start(tables, l2, residue)
    if warm:
        lines = run(tables, lines, partial(progress.report, "warming L2")).lines
    logs, totals, lines = run(tables, lines, partial(progress.report, "simulating"))
    timeline = Timeline(
        cores=tuple(_core_timeline(log, tables.scalar_misses.at(core)) for core, log in enumerate(logs)),
        traffic=_traffic(tables, totals),
        launch_cycles=launch,
        issue_cycles=tables.costs.issue,
        latency_cycles=np.where(tables.steps == Step.COMPUTE, tables.costs.latency, 0),
        scalar_miss_cycles=tables.costs.scalar_miss,
        queue_depth=tables.costs.queue_depth,
        engine=name,
    )
    return Simulation(timeline, l2 and L2.holding(lines, tables.transfers.footprints))


def at_start(tables: Tables, l2: L2 | None, residue: Residue | None) -> tuple[Tables, Lines]:
    """What L2 holds, and the Tables over atoms that it holds wholly or not at all."""
    if l2 is None or residue:
        return tables, starting_lines(tables, residue)
    footprints, lines = inherit(l2, tables.transfers.footprints)
    return evolve(tables, transfers=evolve(tables.transfers, footprints=footprints)), lines


def engine_for(choice: EngineChoice, rows: int) -> tuple[str, Engine]:
    """For so many rows in all. Each is imported only if it is used."""
    if choice == "compiled" or (choice == "auto" and _SIMPY_TAB.repays(rows * _SIMPY_S_PER_ROW)):
        from ascsim.engine import compiled

        return "compiled", compiled.run
    from ascsim.engine import reference

    return "simpy", reference.run


def _core_timeline(log: CoreLog, scalar_misses: Ints) -> CoreTimeline:
    if log.finish == np.inf:  # it hung, or never started
        log.finish = float(log.end[np.isfinite(log.end)].max(initial=0))
        log.begin = min(log.begin, log.finish)
    return CoreTimeline(**asdict(log), scalar_misses=scalar_misses)


def _traffic(tables: Tables, totals: Totals) -> Traffic:
    shapes, counts = tables.costs.transfers, tables.transfers.counts
    useful = shapes["useful_bytes"] * counts
    read = int(useful[~shapes["writes"]].sum())
    return Traffic(
        read_bytes=read,
        written_bytes=int(useful.sum()) - read,
        hit_bytes=read - round(totals.missed_bytes),
        dram_read_bytes=round(totals.dram_read_bytes),
        dram_write_bytes=round(totals.dram_write_bytes),
        charged_bytes=int(shapes["charged_bytes"] @ counts),
    )
