"""Measured launches, recorded once and then simulated under many sets of constants."""

from collections.abc import Mapping, Sequence
from functools import partial
from pickle import loads
from typing import Any, NamedTuple

import numpy as np
from attrs import evolve
from cloudpickle import dumps

from ascsim.analysis.summary import Summary
from ascsim.base.choices import EngineChoice
from ascsim.base.errors import AscsimError, ScenarioError
from ascsim.base.garbage import rare_collections
from ascsim.engine.lowering import Repricer, lower
from ascsim.engine.simulate import run_tables
from ascsim.engine.tables import Tables
from ascsim.hardware.chip import Chip, with_values
from ascsim.hardware.launch import launch_cost
from ascsim.recorder.request import MAX_INSTRUCTIONS, TooLarge
from ascsim.runs.record import Plan
from ascsim.runs.stages import host_launch, record_launch
from ascsim.studies.measurements import Measurement, by_launch
from ascsim.studies.workers import WorkerDied, Workers

_MAX_TRANSFERS = 1_000_000

Values = Mapping[str, Any]
Times = Mapping[str, float]  # duration_us and the pipes'


class Specimen(NamedTuple):
    """Of one scenario. No fitted constant changes what a kernel issues."""

    rows: Sequence[Measurement]  # all that timed it
    packed: bytes  # its Plan and Tables, ready for any worker
    instructions: int


def record(
    rows: Sequence[Measurement], workers: Workers, limits: Mapping[str, int]
) -> tuple[list[Specimen], dict[str, str]]:
    """The largest first, and why each other row is skipped. `limits` has the instructions allowed, by a row's id."""
    groups, specimens, skipped = by_launch(rows), [], dict[str, str]()
    jobs = [(group[0], limits.get(group[0].id, MAX_INSTRUCTIONS)) for group in groups]
    for index, outcome in sorted(workers.map(_record, jobs, "recording"), key=lambda found: found[0]):
        if isinstance(outcome, str | WorkerDied):
            skipped |= {row.id: str(outcome) for row in groups[index]}
        else:
            specimens.append(Specimen(groups[index], *outcome))
    return sorted(specimens, key=lambda specimen: -specimen.instructions), skipped


def _record(job: tuple[Measurement, int]) -> tuple[bytes, int] | str:
    row, limit = job
    try:
        with rare_collections():
            scenario = row.load()
            planned = record_launch(scenario, host_launch(scenario, limit), limit).plan
    except TooLarge:
        return f"over {limit:,} instructions, too many to simulate repeatedly"
    except AscsimError as error:
        return str(error)
    tables = lower(planned.program, planned.chip)
    if len(tables.transfers.shapes) > _MAX_TRANSFERS:
        return "too many transfers to simulate repeatedly"
    unpriced = evolve(tables, costs=evolve(tables.costs, transfers=np.zeros(0)))  # whose record type has no pickle
    return dumps((evolve(planned, origin=None, schedule=()), unpriced)), len(tables.rows.items)


class Job(NamedTuple):
    packed: bytes
    values: Sequence[Values]
    hardware: Values | None  # what the row itself overrides
    wants_pipes: bool

    @classmethod
    def of(cls, specimen: Specimen, values: Sequence[Values]) -> "Job":
        rows = specimen.rows
        return cls(specimen.packed, values, rows[0].scenario.get("hardware"), any(row.pipes for row in rows))


def respond(jobs: Sequence[Job], workers: Workers, engine: EngineChoice, stage: str) -> list[list[Times] | None]:
    """For each job, the times under each of its sets of values, or None if the kernel hangs."""
    found: list[list[Times] | None] = [None] * len(jobs)
    for index, outcome in workers.map(partial(_respond, engine), jobs, stage):
        if isinstance(outcome, WorkerDied):
            raise ScenarioError(f"a measurement could not be simulated: {outcome}")
        found[index] = outcome
    return found


def _respond(engine: EngineChoice, job: Job) -> list[Times] | None:
    recorded: tuple[Plan, Tables] = loads(job.packed)
    planned, tables = recorded
    program, seen = planned.program, {}
    repriced, responses = Repricer(tables, program), list[Times]()
    for values in job.values:
        chip = with_values(planned.chip, values)
        chip = chip.override(job.hardware) if job.hardware else chip
        priced = repriced(chip)
        signature = _what_matters(priced, planned.chip)
        if signature not in seen:
            timeline = run_tables(priced, 0, planned.warm, engine, residue=planned.residue).timeline
            if timeline.hung:
                return None
            pipes = Summary(program, timeline, chip, 1).pipes() if job.wants_pipes else {}
            seen[signature] = timeline.kernel_cycles, pipes
        cycles, pipes = seen[signature]
        responses.append({"duration_us": chip.us(cycles + launch_cost(program, chip).cycles(planned.warm)), **pipes})
    return responses


def _what_matters(tables: Tables, chip: Chip) -> tuple[object, ...]:
    """Most constants leave most rows alone, or move only the launch, which shows in their costs without simulating."""
    costs, memory = tables.costs, tables.costs.memory
    if tables.transfers.footprints.atom_bytes.sum() <= chip.l2_bytes / 4:
        memory = memory._replace(l2_capacity_bytes=0)
    if costs.transfers["allocates"].all():
        memory = memory._replace(contested_read_cost=0)
    columns = costs.issue, costs.occupancy, costs.latency, costs.transfers
    return *(column.tobytes() for column in columns), len(tables.scalar_misses.items) and costs.scalar_miss, memory
