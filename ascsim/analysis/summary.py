"""The figures of a report, in microseconds and bytes."""

from collections import Counter, defaultdict
from functools import cached_property
from itertools import pairwise
from statistics import fmean
from typing import Any

from attrs import asdict, frozen

from ascsim.analysis.banks import bank_cycles, conflict_rows, issues_per_core
from ascsim.analysis.critical_path import CriticalPath, critical_path
from ascsim.analysis.floor import demands
from ascsim.analysis.lines import LineCost, auto_synced_lines, line_rows, site_costs
from ascsim.analysis.occupancy import CoreUse, core_use
from ascsim.analysis.slots import Slots
from ascsim.hardware.chip import Chip
from ascsim.hardware.costs import cube_depth
from ascsim.hardware.launch import launch_cost
from ascsim.isa.cube import Product
from ascsim.program.instruction import Pipe
from ascsim.program.program import Program
from ascsim.program.site import CALLED_FROM, NOWHERE, Site, short_site
from ascsim.program.timeline import Floats, Timeline

_PROFILER_KEYS = {
    "AIV": {Pipe.V: "vec_us", Pipe.S: "scalar_us", Pipe.MTE2: "mte2_us", Pipe.MTE3: "mte3_us"},
    "AIC": {Pipe.M: "mac_us", Pipe.S: "scalar_us", Pipe.MTE1: "mte1_us", Pipe.MTE2: "mte2_us", Pipe.FIX: "fixpipe_us"},
}
_PROFILER_KEYS["AICORE"] = {Pipe.M: "mac_us", Pipe.MTE1: "mte1_us", **_PROFILER_KEYS["AIV"]}
_LINES_SHOWN = 8


@frozen(eq=False)
class Summary:
    program: Program
    timeline: Timeline
    chip: Chip
    available_cores: int

    @cached_property
    def uses(self) -> list[CoreUse]:
        return [core_use(self.program, self.timeline, index) for index in range(len(self.program.cores))]

    @cached_property
    def path(self) -> CriticalPath:
        return critical_path(self.program, self.timeline)

    @cached_property
    def bank_cycles(self) -> Floats:
        """Per instruction, what one issue loses to UB's banks."""
        return bank_cycles(self.program, self.chip)

    @cached_property
    def bank_losses(self) -> Floats:
        """Per instruction, what all its issues lose, as a mean over the cores."""
        return self.bank_cycles * issues_per_core(self.program)

    @cached_property
    def bank_conflicts(self) -> list[dict[str, Any]]:
        return conflict_rows(self.program, self.chip, self.bank_losses)

    @cached_property
    def demands(self) -> dict[str, float]:
        return demands(self.program, self.timeline, self.chip, self.uses)

    @cached_property
    def site_costs(self) -> dict[Site, LineCost]:
        critical = defaultdict[Site, float](float)
        for (_, _, site), share in self.critical_parts.items():
            critical[site] += share
        return site_costs(self.program, self.uses, self.bank_losses, critical)

    @cached_property
    def _callers(self) -> Counter[str]:
        """Per line, how many others call the function that it is in."""
        calls = {pair for site in self.site_costs for pair in pairwise(site.stack)}
        return Counter(line for line, _ in calls)

    def place(self, site: Site) -> str:
        """For a sentence. A line in a helper comes with the nearest call that tells this use of it from others."""
        caller = next((outer for inner, outer in pairwise(site.stack) if self._callers[inner] > 1), None)
        return " from ".join(map(short_site, dict.fromkeys(filter(None, (str(site), caller)))))

    def to_dict(self) -> dict[str, Any]:
        timeline, us = self.timeline, self.chip.us
        cycles = timeline.kernel_cycles + timeline.launch_cycles
        return {
            "duration_us": us(cycles),
            "launch_us": us(timeline.launch_cycles),
            "launch_parts": self.launch_parts(),
            "kernel_us": us(timeline.kernel_cycles),
            "start_up_us": us(timeline.issue_cycles[self.program.starts_framework].max(initial=0)),
            "cycles": round(cycles),
            "hung": timeline.hung,
            "cores": self.cores(),
            "pipes": self.pipes(),
            "queues": self.queues(),
            "balance": self.balance(),
            "traffic": self.traffic(),
            "efficiency": self.efficiency(),
            "bank_conflicts": self.bank_conflicts,
            "floor": self.floor(),
            "critical_path": self.critical_shares,
            "lines": line_rows(self.site_costs, self.chip),
            "auto_sync": auto_synced_lines(self.program),
        }

    def launch_parts(self) -> dict[str, float]:
        total = self.timeline.launch_cycles
        dispatch = min(launch_cost(self.program, self.chip).dispatch, total)
        return {"dispatch_us": self.chip.us(dispatch), "code_fetch_us": self.chip.us(total - dispatch)}

    def floor(self) -> dict[str, Any] | None:
        if self.timeline.hung or not any(self.demands.values()):
            return None
        resource, cycles = next(iter(self.demands.items()))
        return {"resource": resource, "duration_us": self.chip.us(cycles + self.timeline.launch_cycles)}

    def bottleneck(self) -> dict[str, Any]:
        """As the critical path has it."""
        resource, share = next(iter(self.critical_shares["by_resource"].items()))
        return {"resource": resource, "share": share}

    def cores(self) -> list[dict[str, Any]]:
        """For every pipe, busy, stalled and idle time add up to the kernel's time."""
        total, us = self.timeline.kernel_cycles, self.chip.us
        return [
            {
                "name": core.name,
                "finish_us": us(times.finish),
                "pipes": {
                    pipe.name: {
                        "busy_us": us(spent.busy),
                        "occupancy": spent.busy / total if total else 0.0,
                        "stalls": {cause: us(cycles) for cause, cycles in spent.stalls.items()},
                        "idle_us": us(total - spent.busy - sum(spent.stalls.values())),
                    }
                    for pipe, spent in use.pipes.items()
                },
            }
            for core, times, use in zip(self.program.cores, self.timeline.cores, self.uses, strict=True)
        ]

    def pipes(self) -> dict[str, float]:
        """Means over the launched cores, under the vendor profiler's names."""
        means: dict[str, float] = {}
        for kind in ("AIC", "AIV", "AICORE"):
            if members := [i for i, core in enumerate(self.program.cores) if core.kind == kind]:
                for pipe, key in _PROFILER_KEYS[kind].items():
                    busy = fmean(self.uses[i].pipes[pipe].busy for i in members)
                    means[f"aiv_{key}" if key in means else key] = self.chip.us(busy)
                alive = fmean(self.timeline.cores[i].finish - self.timeline.cores[i].begin for i in members)
                means[f"{kind.lower()}_time_us"] = self.chip.us(alive)
        return means

    def queues(self) -> list[dict[str, Any]]:
        queues = [asdict(queue) for queue in Slots(self.program, self.timeline).summary(self.uses)]
        for queue in queues:
            for key in ("producer_wait", "consumer_wait"):
                queue[f"{key}_us"] = self.chip.us(queue.pop(key))
        return queues

    def loads(self) -> list[float]:
        """Per available core of the leading kind, when it finished its work. A core with none has 0."""
        program, loads = self.program, [0.0] * self.available_cores
        writes = program.column(lambda i: i.is_work or i.dst is not None, bool)
        working = {core.block for core in program.cores if writes.take(core.ids).any()}
        for core, times in zip(program.cores, self.timeline.cores, strict=True):
            if core.block in working:
                place = core.block % self.available_cores
                loads[place] = max(loads[place], times.finish)
        return loads

    def balance(self) -> dict[str, Any]:
        loads = self.loads()
        return {
            "imbalance": max(loads) / fmean(loads) if any(loads) else 1.0,
            "idle_cores": loads.count(0),
            "available_cores": len(loads),
        }

    def traffic(self) -> dict[str, Any]:
        moved = self.timeline.traffic
        dram = moved.dram_read_bytes + moved.dram_write_bytes
        return {
            "dram_bytes": dram,
            "dram_read_bytes": moved.dram_read_bytes,
            "dram_write_bytes": moved.dram_write_bytes,
            "l2_bytes": moved.read_bytes + moved.written_bytes,
            "read_bytes": moved.read_bytes,
            "written_bytes": moved.written_bytes,
            "l2_hit_rate": moved.hit_bytes / moved.read_bytes if moved.read_bytes else 0.0,
        }

    def operations(self) -> tuple[int, int, int]:
        """Vector lanes that were on, vector lanes issued, and multiply-accumulates asked of the cube."""
        useful = issued = macs = 0
        for instruction, count in zip(self.program.instructions, self.program.counts.tolist(), strict=True):
            if lanes := instruction.lanes:
                useful += count * lanes.active
                issued += count * lanes.repeats * lanes.width
            elif isinstance(product := instruction.params, Product):
                macs += count * product.m * product.n * product.k
        return useful, issued, macs

    def cube_macs_per_cycle(self) -> int:
        """The peak of one cube core, for the type that the kernel multiplies."""
        depths = []
        for instruction in self.program.instructions:
            if isinstance(instruction.params, Product):  # HF32 and sparse operands get through k at other rates
                *_, k, dtype = instruction.params._replace(k=2).timed_as(instruction.srcs[0].dtype)
                depths.append(cube_depth(dtype, self.chip) * 2 // k)
        return 256 * max(depths, default=16)

    def efficiency(self) -> dict[str, float | None]:
        """None where the kernel does not use the unit."""
        useful, issued, macs = self.operations()
        moved = self.timeline.traffic
        peak = (
            self.cube_macs_per_cycle()
            * self.available_cores
            * (self.timeline.kernel_cycles + self.timeline.launch_cycles)
        )
        return {
            "lane_efficiency": useful / issued if issued else None,
            "dma_efficiency": (moved.read_bytes + moved.written_bytes) / moved.charged_bytes
            if moved.charged_bytes
            else None,
            "cube_utilisation": macs / peak if macs else None,
            "bank_conflict_us": self.chip.us(float(self.bank_losses.sum())),
        }

    @cached_property
    def critical_parts(self) -> dict[tuple[str, str, Site], float]:
        """Shares of the whole duration, by (resource, cause, source line)."""
        parts: dict[tuple[str, str, Site], float] = dict(self.path.shares(self.program, self.timeline))
        parts["launch", "launch", NOWHERE] = self.timeline.launch_cycles
        total = sum(parts.values()) or 1
        return {key: float(cycles / total) for key, cycles in parts.items()}

    @cached_property
    def critical_shares(self) -> dict[str, Any]:
        """Largest first."""
        views: list[Counter[str]] = [Counter(), Counter(), Counter(), Counter()]
        for (resource, cause, site), share in self.critical_parts.items():
            for view, label in zip(views, (resource, cause, str(site), CALLED_FROM.join(site.stack)), strict=True):
                view[label] += share  # type: ignore[assignment]
        del views[2][""], views[3][""]
        return {
            "by_resource": dict(views[0].most_common()),
            "by_cause": dict(views[1].most_common()),
            "by_line": dict(views[2].most_common(_LINES_SHOWN)),
            "by_stack": dict(views[3].most_common(_LINES_SHOWN)),
        }
