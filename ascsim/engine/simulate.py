"""Runs a Program on a chip."""

from functools import partial
from typing import Literal, NamedTuple

import numpy as np
from attrs import evolve

from ascsim.base import progress
from ascsim.engine import run_ahead
from ascsim.engine.l2 import L2, inherit
from ascsim.engine.lowering import lower
from ascsim.engine.tables import NO_LINES, Engine, Log, Step, Tables
from ascsim.hardware.chip import Chip
from ascsim.hardware.costs import launch_cycles
from ascsim.program.program import Program
from ascsim.program.timeline import CoreTimeline, Timeline, Traffic

EngineChoice = Literal["auto", "simpy"]


class Simulation(NamedTuple):
    timeline: Timeline
    l2: L2 | None  # as the launch left it, if it was given one


def simulate(
    program: Program, chip: Chip, *, warm: bool = False, engine: EngineChoice = "auto", l2: L2 | None = None
) -> Simulation:
    """With `warm`, the program runs twice, and the second launch is the one reported. With no `l2`, it starts empty."""
    return run_tables(lower(program, chip, l2 is not None), launch_cycles(program, chip), warm, engine, l2)


def run_tables(
    tables: Tables, launch: float, warm: bool = False, engine: EngineChoice = "auto", l2: L2 | None = None
) -> Simulation:
    name, run = _engine(engine)
    lines = NO_LINES
    if l2 is not None:
        footprints, lines = inherit(l2, tables.transfers.footprints)
        tables = evolve(tables, transfers=evolve(tables.transfers, footprints=footprints))
    if warm:
        lines = run(tables, lines, partial(progress.report, "warming L2"))[1]
    log, lines = run(tables, lines, partial(progress.report, "simulating"))
    timeline = Timeline(
        cores=tuple(_core_timeline(tables, log, core) for core in range(len(tables.follows))),
        traffic=_traffic(tables, log),
        launch_cycles=launch,
        issue_cycles=tables.costs.issue,
        latency_cycles=np.where(tables.steps == Step.COMPUTE, tables.costs.latency, 0),
        scalar_miss_cycles=tables.costs.scalar_miss,
        queue_depth=tables.costs.queue_depth,
        engine=name,
    )
    return Simulation(timeline, l2 and L2.holding(lines, tables.transfers.footprints))


def _engine(choice: EngineChoice) -> tuple[str, Engine]:
    if choice == "simpy":
        from ascsim.engine import reference  # only now, because SimPy takes a while to import

        return "simpy", reference.run
    return "run-ahead", run_ahead.run


def _core_timeline(tables: Tables, log: Log, core: int) -> CoreTimeline:
    rows, transfers = tables.rows.span(core), slice(*tables.transfers.bounds[core : core + 2])
    end, finish = log.end[rows], float(log.finish[core])
    if finish == np.inf:  # it hung, or never started
        finish = float(end[np.isfinite(end)].max(initial=0))
    return CoreTimeline(
        begin=min(float(log.begin[core]), finish),
        finish=finish,
        issued=log.issued[rows],
        start=log.start[rows],
        end=end,
        causes=log.causes[rows],
        scalar_misses=tables.scalar_misses.at(core),
        dram_bytes=log.dram_bytes[transfers],
        l2_bytes=log.l2_bytes[transfers],
        contention=log.contention[transfers],
        dram_bound=log.dram_bound[transfers],
    )


def _traffic(tables: Tables, log: Log) -> Traffic:
    shapes, counts = tables.costs.transfers, tables.transfers.counts
    useful = shapes["useful_bytes"] * counts
    read = int(useful[~shapes["writes"]].sum())
    return Traffic(
        read_bytes=read,
        written_bytes=int(useful.sum()) - read,
        hit_bytes=read - round(log.missed_bytes),
        dram_read_bytes=round(log.dram_read_bytes),
        dram_write_bytes=round(log.dram_write_bytes),
        charged_bytes=int(shapes["charged_bytes"] @ counts),
    )
