"""Each resource made twice as fast, and each kind of waste taken away. What saves the most is the limit."""

from collections.abc import Iterator, Sequence
from functools import partial, reduce

import numpy as np

from ascsim.analysis.diagnosis import RESOURCES, idle_text
from ascsim.engine.edits import scaled, shortened, with_costs, with_memory
from ascsim.engine.tables import Tables
from ascsim.hardware.l1_banks import l1_slowdowns
from ascsim.hardware.launch import Launched, head_start_bytes
from ascsim.program.instruction import Kind, Pipe
from ascsim.studies.advice.change import Change, listed, quoted
from ascsim.studies.advice.rerun import Rerun

_POOLS = "DRAM", "L2"
_NAMES = {"S": "the scalar pipe", "V": "the vector pipe", "M": "the cube", "FIX": "Fixpipe"}
_UNEVEN = 1.03


def reliefs(rerun: Rerun) -> Iterator[Change]:
    yield from _pools(rerun)
    yield from (_pipe(rerun, pipe) for pipe in Pipe if pipe.name in rerun.summary.demands)
    yield _launch(rerun)
    yield _ub_banks(rerun)
    yield _l1_banks(rerun)
    yield from _imbalance(rerun)


def together(changes: Sequence[Change]) -> Change:
    """Of resources that each would hold the kernel back if only the others were relieved."""
    return Change(
        listed(change.description for change in changes),
        changes[0].resource,
        lambda tables: reduce(lambda edited, change: change.edit(edited), changes, tables),
        sum(change.potential for change in changes),
        limit=f"{listed(_NAMES.get(change.resource, change.resource) for change in changes)} together",
    )


def _potential(rerun: Rerun, resource: str, *on_path: str) -> float:
    """Half of what it may have of the critical path. Nor does it get below what any other resource needs."""
    others = [cycles for name, cycles in rerun.summary.demands.items() if name != resource]
    return min(rerun.critical(*on_path) / 2, rerun.run.timeline.kernel_cycles - max(others))


def _pools(rerun: Rerun) -> Iterator[Change]:
    memory, faster = rerun.tables.costs.memory, rerun.chip.override({"dram_gb_per_s": 2 * rerun.chip.dram_gb_per_s})
    figures = {
        "DRAM": {
            "dram_bytes_per_cycle": 2 * memory.dram_bytes_per_cycle,
            "head_start_bytes": head_start_bytes(rerun.program, faster),
        },
        "L2": {"l2_bytes_per_cycle": 2 * memory.l2_bytes_per_cycle},
    }
    for pool, doubled in figures.items():
        edit = partial(with_memory, **doubled)
        yield Change(f"twice the {pool} bandwidth", pool, edit, _potential(rerun, pool, *_POOLS), RESOURCES[pool])


def _pipe(rerun: Rerun, pipe: Pipe) -> Change:
    """The framework's start-up stays, since it counts as a part of the launch."""
    program = rerun.program
    own = program.is_work & (program.pipes == pipe)

    def faster_scalar(tables: Tables) -> Tables:
        halved = scaled(tables, issue=np.where(program.starts_framework, 1, 0.5))
        return with_costs(halved, scalar_miss=tables.costs.scalar_miss // 2)

    def faster(tables: Tables) -> Tables:
        return scaled(tables, occupancy=np.where(own, 0.5, 1), latency=np.where(own, 0.5, 1))

    shares_pools = (program.kinds[own] == Kind.TRANSFER).any()
    return Change(
        f"{_NAMES.get(pipe.name, pipe.name)} twice as fast",
        pipe.name,
        faster_scalar if pipe == Pipe.S else faster,
        _potential(rerun, pipe.name, pipe.name, *_POOLS * bool(shares_pools)),
        RESOURCES[pipe.name],
    )


def _launch(rerun: Rerun) -> Change:
    launch = rerun.run.timeline.launch_cycles
    waves = f", for {rerun.program.blocks:,} blocks in {rerun.waves} waves" * (rerun.waves > 1)
    return Change(
        "half the cost of a launch",
        "launch",
        partial(scaled, issue=np.where(rerun.program.starts_framework, 0.5, 1)),
        (launch + rerun.start_up) / 2,
        RESOURCES["launch"] + ", mostly in starting the framework" * (rerun.start_up > launch) + waves,
        extra_cycles=-launch / 2,
    )


def _ub_banks(rerun: Rerun) -> Change:
    lost, conflicts = rerun.summary.bank_cycles, rerun.summary.bank_conflicts[:1]
    sites = rerun.costliest(lost)
    worst = "".join(f"; the worst is of {quoted(row['buffers'])}{rerun.at(sites[:1])}" for row in conflicts)
    return Change(
        "no bank conflicts in UB",
        "banks",
        partial(shortened, cycles=lost),
        rerun.critical("V") if lost.any() else 0,
        f"bank conflicts in UB, which slow the vector pipe{worst}",
        sites=sites,
    )


def _l1_banks(rerun: Rerun) -> Change:
    slowdowns = l1_slowdowns(rerun.program, rerun.chip)
    slowed = [rerun.program.instructions[number] for number in np.flatnonzero(slowdowns > 1).tolist()]
    names = quoted(load.srcs[0].buffer.name for load in slowed)
    return Change(
        "no bank conflicts in L1",
        "banks",
        partial(scaled, occupancy=1 / slowdowns),
        rerun.critical("MTE1") * (1 - 1 / slowdowns.max(initial=1)),
        f"bank conflicts in L1, where the refills of {names} slow the loads from it",
        f"Put the slots of {names} that take turns in different halves of L1",
        rerun.costliest(slowdowns - 1),
    )


def _imbalance(rerun: Rerun) -> Iterator[Change]:
    """The busiest core gets through its work in the time that an even share would take. The pools stay as they are."""
    loads, launched = rerun.loads, Launched.of(rerun.program)
    if loads.max() <= _UNEVEN * loads.mean():
        return
    share = float(loads.mean() / loads.max())
    fixed = np.maximum(share, 1 / (rerun.turns * rerun.waves))  # what a core pays once, every core pays
    more = max(1, len(loads) / rerun.program.blocks)
    wider = launched._replace(
        cores=round(launched.cores * more), first_wave_blocks=round(launched.first_wave_blocks * more)
    )
    idle = rerun.summary.balance()["idle_cores"]
    among_working = loads.max() / np.sort(loads)[min(idle, len(loads) - 1) :].mean()
    facts = [f"the busiest core has {1 / share:.2f} times the mean work"] * bool(among_working > _UNEVEN or not idle)
    fact = listed(facts + [idle_text(idle, len(loads))] * bool(idle))
    advice = "Deal the work out evenly" if facts else "Split the work among more blocks"
    yield Change(
        f"the work spread evenly over {len(loads)} cores",
        "imbalance",
        partial(scaled, issue=fixed, occupancy=share, latency=fixed),
        rerun.run.timeline.kernel_cycles * (1 - share),
        f"imbalance: {fact}",
        f"{advice}, because {fact}",
        extra_cycles=rerun.launch_change(wider),
        bound="at most",
    )
