"""Tables that differ from a launch's own in one respect, to ask what that would save."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from attrs import evolve
from numpy.typing import NDArray

from ascsim.engine.tables import Step, Tables
from ascsim.hardware.costs import TICKS, on_tick
from ascsim.program.instruction import Pipe
from ascsim.program.matching import FlagRows
from ascsim.program.timeline import Floats

Factors = float | Floats
"""One for all, or one for each instruction."""

_PATH_CYCLES, _LATENCIES = ("hit_cycles", "miss_cycles", "follow_cycles"), ("hit_latency", "miss_latency")


def _on_ticks(cycles: Floats) -> Floats:
    """Rounded up, so that a delay never becomes zero."""
    return np.asarray(np.ceil(cycles * TICKS) / TICKS)


def scaled(tables: Tables, *, issue: Factors = 1.0, occupancy: Factors = 1.0, latency: Factors = 1.0) -> Tables:
    """A transfer's own path and latency scale too. What it asks of DRAM and L2 stays."""
    costs, shapes = tables.costs, tables.costs.transfers.copy()
    for names, factors in ((_PATH_CYCLES, occupancy), (_LATENCIES, latency)):
        for name in names:
            own = np.broadcast_to(factors, len(tables.steps))[tables.transfers.instructions]
            shapes[name] = _on_ticks(shapes[name] * own)
    return with_costs(
        tables,
        issue=_on_ticks(costs.issue * issue),
        occupancy=_on_ticks(costs.occupancy * occupancy),
        latency=_on_ticks(costs.latency * latency),
        transfers=shapes,
    )


def shortened(tables: Tables, cycles: Floats) -> Tables:
    """Each instruction holds its pipe for so many cycles fewer."""
    return scaled(tables, occupancy=1 - cycles / np.maximum(tables.costs.occupancy, 1e-9))


def with_costs(tables: Tables, **costs: Any) -> Tables:
    return evolve(tables, costs=evolve(tables.costs, **costs))


def with_memory(tables: Tables, /, **figures: Any) -> Tables:
    return with_costs(tables, memory=tables.costs.memory._replace(**figures))


def without_barriers(tables: Tables, chosen: NDArray[np.bool_]) -> Tables:
    """They still take their turn on the pipe, but wait for nothing."""
    return evolve(tables, steps=np.where(chosen, np.int8(Step.COMPUTE), tables.steps))


class Slack(NamedTuple):
    """Waits that are each let through by the set that the one before took, as one more buffer would allow."""

    rows: Mapping[int, FlagRows]  # by core. The sets are those that the waits took, and none if another core sets.
    is_total: bool = False  # then they wait for nothing
    added_cycles: float = 0.0  # for which each of the sets holds its pipe, for work that takes the waits' place


def with_slack(tables: Tables, slacks: Sequence[Slack]) -> Tables:
    """Each gets a flag of its own, so that other waits for the flags that it shared keep their sets."""
    copies, first_flag = _Copies(tables), tables.routes.flags_per_core(tables.flags)
    for flag, slack in enumerate(slacks, first_flag):
        for core, (sets, waits) in slack.rows.items():
            passing = len(waits) if slack.is_total else 1
            copies.replace(core, waits[:passing], None)
            if len(sets):
                copies.replace(core, np.append(sets, waits[passing:]), flag)
    edited = copies.tables()
    occupancy = edited.costs.occupancy.copy()
    for flag, slack in enumerate(slacks, first_flag):
        occupancy[(edited.flags == flag) & (edited.steps == Step.SET)] += on_tick(slack.added_cycles)
    return with_costs(edited, occupancy=occupancy)


class _Copies:
    """Gives some rows copies of their instructions, with another flag or with none."""

    def __init__(self, tables: Tables) -> None:
        self._tables, self._ids = tables, tables.rows.items.astype(np.int32)
        self._numbers: dict[tuple[int, int | None], int] = {}  # by original and flag

    def replace(self, core: int, rows: NDArray[Any], flag: int | None) -> None:
        places, first = rows + self._tables.rows.bounds[core], len(self._tables.steps)
        originals, which = np.unique(self._ids[places], return_inverse=True)
        copies = [self._numbers.setdefault((number, flag), first + len(self._numbers)) for number in originals.tolist()]
        self._ids[places] = np.array(copies, np.int32)[which]

    def tables(self) -> Tables:
        tables, costs = self._tables, self._tables.costs
        originals = np.array([number for number, _ in self._numbers], np.int64)
        flags = np.array([-1 if flag is None else flag for _, flag in self._numbers], np.int32)
        idle = np.where(tables.pipes[originals] == Pipe.S, Step.SCALAR, Step.COMPUTE)
        steps = np.where(flags < 0, idle, tables.steps[originals]).astype(np.int8)

        def extended(column: NDArray[Any]) -> NDArray[Any]:
            return np.append(column, column[originals])

        # The compiled engine would be compiled again for rows of another type.
        narrow = tables.rows.items.dtype
        ids = self._ids.astype(narrow) if len(tables.steps) + len(steps) <= np.iinfo(narrow).max else self._ids
        prices = {name: extended(getattr(costs, name)) for name in ("issue", "occupancy", "latency")}
        return evolve(
            with_costs(tables, **prices),
            rows=tables.rows._replace(items=ids),
            counts=np.bincount(ids, minlength=len(tables.steps) + len(steps)),
            steps=np.append(tables.steps, steps),
            pipes=extended(tables.pipes),
            flags=np.append(tables.flags, flags),
        )
