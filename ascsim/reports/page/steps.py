"""What the page says of a whole launch, whichever part of it the timeline shows: lines, memories, and load."""

from collections import Counter
from typing import Any

from ascsim.checks.capacity import MemoryMap
from ascsim.hardware.costs import TICKS
from ascsim.reports.page.code import Code
from ascsim.runs.record import Run


def step_of(name: str, run: Run, code: Code) -> dict[str, Any]:
    return {
        "name": name,
        "duration": run.cycles * TICKS,
        "launch": run.timeline.launch_cycles * TICKS,
        "costs": [
            {
                "site": code.site(site),
                "calls": cost.calls,
                "busy": cost.busy * TICKS,
                "stall": cost.stall * TICKS,
                "critical": cost.critical_share * run.cycles * TICKS,
                "banks": cost.bank_conflict * TICKS,
            }
            for site, cost in run.summary.site_costs.items()
        ],
        "memories": [_memory(found, code) for found in run.plan.memory.values() if found.buffers],
        "loads": _loads(run),
    }


def _memory(found: MemoryMap, code: Code) -> dict[str, Any]:
    return {
        "name": found.memory,
        "capacity": found.capacity_bytes,
        "needed": int(found.needed_bytes),
        "buffers": [
            {"name": b.label, "start": int(b.address), "end": int(b.end), "site": code.site(b.site)}
            for b in found.buffers
        ],
    }


def _loads(run: Run) -> list[dict[str, Any]]:
    """For each core that the launch could use. Blocks of later waves count for the core that they run on."""
    program, loads = run.plan.program, dict[tuple[str, int], dict[str, Any]]()
    per_block = Counter(core.kind for core in program.cores if core.block == 0)
    for kind, count in per_block.items():
        for number in range(count * run.plan.available_cores):
            loads[kind, number] = {"kind": kind, "name": f"{kind}{number}", "finish": 0.0, "busy": Counter()}
    for core, times, use in zip(program.cores, run.timeline.cores, run.summary.uses, strict=True):
        load = loads[core.kind, core.number % (per_block[core.kind] * run.plan.available_cores)]
        load["finish"] = max(load["finish"], times.finish * TICKS)
        load["busy"].update({pipe.name: spent.busy * TICKS for pipe, spent in use.pipes.items() if spent.busy})
    return list(loads.values())
