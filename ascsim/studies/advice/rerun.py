"""A launch that is ready to be simulated again, with an estimate of how long that takes."""

from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from ascsim.base import progress
from ascsim.engine.lowering import lower
from ascsim.engine.simulate import at_start, engine_for
from ascsim.engine.tables import Tables, seats_of
from ascsim.hardware.launch import Launched
from ascsim.program.instruction import Kind
from ascsim.program.site import Site, short_site
from ascsim.program.timeline import Floats
from ascsim.runs.record import Run
from ascsim.studies.advice.change import listed

# Estimates for the compiled engine on a laptop. A clock would make the report depend on the machine and its load.
_RUN_S, _ROW_S, _TRANSFER_S, _ATOM_S = 2e-3, 50e-9, 0.3e-6, 0.1e-6
_LOWERING_S, _LOWERING_S_PER_INSTRUCTION, _LOWERING_S_PER_TRANSFER = 10e-3, 80e-6, 1e-6
_USUAL_RUNS = 12

MANY_TURNS = 8
"""A line that a core comes to so often is in a loop that is worth changing."""


def lowering_seconds(run: Run) -> float:
    """With the work of preparing the changes."""
    program = run.plan.program
    return (
        _LOWERING_S
        + len(program.instructions) * _LOWERING_S_PER_INSTRUCTION
        + _transfers(run) * _LOWERING_S_PER_TRANSFER
    )


def least_run_seconds(run: Run) -> float:
    """As far as is known before lowering."""
    return (_RUN_S + int(run.plan.program.counts.sum()) * _ROW_S + _transfers(run) * _TRANSFER_S) * (1 + run.plan.warm)


def _transfers(run: Run) -> int:
    program = run.plan.program
    return int(program.counts[program.kinds == Kind.TRANSFER].sum())


class Rerun:
    """Times are cycles."""

    def __init__(self, run: Run) -> None:
        plan = run.plan
        self.run, self.program, self.chip, self.summary = run, plan.program, plan.chip, run.summary
        self.tables, self._lines = at_start(lower(plan.program, plan.chip, plan.l2 is not None), plan.l2, plan.residue)
        self._engine = engine_for("auto", len(self.tables.rows.items) * (1 + plan.warm) * _USUAL_RUNS)[1]

    def cycles(self, tables: Tables, warm: bool = False) -> float:
        """With the launch as it was."""

        def tell(share: float) -> None:
            progress.report("simulating again", share)

        lines = self._engine(tables, self._lines, tell).lines if warm or self.run.plan.warm else self._lines
        return max(core.finish for core in self._engine(tables, lines, tell).cores) + self.run.timeline.launch_cycles

    @cached_property
    def run_seconds(self) -> float:
        footprints = self.tables.transfers.footprints
        touched = footprints.spans.lengths[~footprints.codes[footprints.codes < 0]].sum() + len(footprints.atom_bytes)
        return least_run_seconds(self.run) + float(touched) * _ATOM_S * (1 + self.run.plan.warm)

    def critical(self, *resources: str) -> float:
        """What they have of the critical path."""
        shares = self.summary.critical_shares["by_resource"]
        return float(sum(shares.get(resource, 0) for resource in resources) * self.run.cycles)

    @cached_property
    def above_floor(self) -> float:
        """The most that can be saved while the busiest resource keeps its work."""
        return self.run.timeline.kernel_cycles - max(self.summary.demands.values())

    @cached_property
    def waves(self) -> int:
        return int(np.bincount(seats_of(self.tables.follows)).max())

    @cached_property
    def start_up(self) -> float:
        """Of the framework, on one core in all waves."""
        return float(self.tables.costs.issue[self.program.starts_framework].max(initial=0)) * self.waves

    def launch_change(self, other: Launched) -> float:
        """What the launch of other cores would cost more."""
        own = Launched.of(self.program).cost(self.chip)
        is_cached = self.run.timeline.launch_cycles <= own.dispatch
        return other.cost(self.chip).cycles(is_cached) - own.cycles(is_cached)

    @cached_property
    def work(self) -> Floats:
        """Per core, what its instructions take one after another, with no wait and no miss."""
        costs, transfers = self.tables.costs, self.tables.transfers
        each = np.where(self.program.starts_framework, 0, costs.issue + costs.occupancy + costs.latency)
        moves = (costs.transfers["hit_cycles"] + costs.transfers["hit_latency"]).take(transfers.shapes)
        moving = np.diff(np.append(0, np.cumsum(moves))[transfers.bounds])
        return np.asarray(moving + [each.take(core.ids).sum() for core in self.program.cores])

    @cached_property
    def loads(self) -> Floats:
        """Per available core of the leading kind, its work in all waves, with that of its vector cores."""
        blocks = np.array([core.block for core in self.program.cores])[seats_of(self.tables.follows)]
        available = self.run.plan.available_cores
        return np.bincount(blocks % available, self.work, available).astype(np.float64)

    @cached_property
    def turns(self) -> Floats:
        """Per instruction, how often the busiest core of any kind comes to its line. At least 1."""
        numbers: dict[object, int] = {}
        lines = self.program.column(lambda i: numbers.setdefault((i.site, i.op), len(numbers)), np.int64)
        turns = np.ones(len(numbers))
        by_work = sorted(zip(self.work.tolist(), self.program.cores, strict=True), key=lambda pair: pair[0])
        for core in {core.kind: core for _, core in by_work}.values():
            turns = np.maximum(turns, np.bincount(lines.take(core.ids), minlength=len(turns)))
        return turns.take(lines)

    @cached_property
    def distinct_bytes(self) -> Floats:
        """Per tensor, of those that are read. The last entry is for what lies in none of the kernel's."""
        transfers, footprints = self.tables.transfers, self.tables.transfers.footprints
        is_read = ~self.tables.costs.transfers["writes"][transfers.shapes]
        codes, firsts = np.unique(footprints.codes[is_read], return_index=True)
        covered, owners = footprints.listed(codes), np.full(len(footprints.atom_bytes), -1)
        owners[covered.items] = np.repeat(transfers.tensors[transfers.shapes[is_read][firsts]], covered.lengths)
        owned, count = owners >= 0, len(self.program.tensors) + 1
        return np.bincount(owners[owned], footprints.atom_bytes[owned], count).astype(np.float64)

    def costliest(self, cycles: Floats | NDArray[np.bool_]) -> tuple[Site, ...]:
        """The sites of the instructions that have any of these cycles in each issue. The most come first."""
        totals, weights = defaultdict[Site, float](float), cycles * self.program.counts
        for number in np.flatnonzero(weights > 0).tolist():
            totals[self.program.instructions[number].site] += weights[number]
        return tuple(sorted(totals, key=lambda site: -totals[site]))

    def at(self, sites: Iterable[Site]) -> str:
        """A phrase with a space in front, or nothing if they have no line. One line is named once."""
        ways = defaultdict[str, set[str]](set)
        for site in filter(lambda site: site.file, sites):
            ways[short_site(str(site))].add(self.summary.place(site))
        places = listed(min(own) if len(own) == 1 else line for line, own in ways.items())
        return f" at {places}" if places else ""
