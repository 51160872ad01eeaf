"""Two sentences from a report: what limits the kernel, and what to try. They quote no gain."""

from collections.abc import Mapping
from pathlib import PurePath
from typing import Any

_RESOURCES = {
    "launch": "the fixed cost of a launch",
    "DRAM": "DRAM bandwidth, which the cores share",
    "L2": "L2 bandwidth, which the cores share",
    "S": "the scalar pipe",
    "V": "the vector pipe",
    "M": "the cube",
    "MTE1": "moves from L1 to L0 (MTE1)",
    "MTE2": "each core's own loads (MTE2)",
    "MTE3": "each core's own stores (MTE3)",
    "FIX": "the write-out from L0C (Fixpipe)",
    "sync": "flags and barriers",
}
_REMEDIES = {
    "launch": "fewer cores, or fusing it with a neighbouring operator",
    "DRAM": "moving fewer bytes: a narrower type, a tile order that reuses L2, or an L2 bypass for what is read once",
    "L2": "larger tiles, so that each byte is loaded fewer times",
    "S": "vector instructions in place of scalar loops, and fewer, longer calls",
    "V": "fewer passes over the data, with operands in different UB banks",
    "M": "tiles that waste less on padding; beyond that, only a narrower type raises the cube's peak",
    "MTE1": "a larger base tile, which feeds more multiplies from each move",
    "FIX": "the unit flag or a second L0C buffer, and output rows aligned to 32 bytes",
    "sync": "fewer flags, each covering more work",
}
_AGAINST_START_UP = "tensors at fixed addresses in place of a TPipe, or fusing it with a neighbouring operator"
_UNEVEN, _SERIAL, _MOSTLY = 1.25, 0.6, 0.3


def short_site(site: str) -> str:
    """`file:line` without the folders."""
    return PurePath(site).name


def diagnose(report: Mapping[str, Any]) -> dict[str, str]:
    if report["hung"]:
        return {
            "limit": "The kernel hangs, so its time is only that until everything stood still.",
            "advice": "Mend the deadlock first: its finding says who waits for what.",
        }
    resource, share = report["bottleneck"]["resource"], report["bottleneck"]["share"]
    limit = f"It is limited by {_RESOURCES[resource]}, with {share:.0%} of the critical path"
    if resource == "S" and report["start_up_us"] > share * report["duration_us"] / 2:
        return {"limit": f"{limit}, mostly in starting the framework.", "advice": f"Try {_AGAINST_START_UP}."}
    lines = list(report["critical_path"]["by_line"].items())
    if lines and resource != "launch":
        limit += f"; the costliest line is {short_site(lines[0][0])} ({lines[0][1]:.0%})"
    return {"limit": f"{limit}.", "advice": f"Try {_remedy(report, resource)}."}


def _remedy(report: Mapping[str, Any], resource: str) -> str:
    balance, efficiency = report["balance"], report["efficiency"]
    if resource in ("MTE2", "MTE3", "FIX", "DRAM", "L2") and (useful := efficiency["dma_efficiency"] or 1) < 0.9:
        return (
            "tile widths whose rows start and end on cache lines, "
            f"because only {useful:.0%} of the bytes charged are useful"
        )
    if resource not in ("launch", "DRAM", "L2") and balance["imbalance"] > _UNEVEN:
        if balance["idle_cores"]:
            idle = f"{balance['idle_cores']} of {balance['available_cores']} cores get no work"
            return f"smaller tasks or another scheduler, because {idle}"
        return f"another scheduler, because the slowest core takes {balance['imbalance']:.2f} times the mean"
    if resource in ("V", "S") and (efficiency["lane_efficiency"] or 1) < 0.5:
        return f"packing more rows into each instruction, because {efficiency['lane_efficiency']:.0%} of lanes are on"
    slowest = max(report["cores"], key=lambda core: core["finish_us"])
    busiest = max(pipe["occupancy"] for pipe in slowest["pipes"].values())
    if resource != "launch" and busiest < _SERIAL and report["critical_path"]["by_cause"].get("latency", 0) > _MOSTLY:
        return "longer instructions with independent work between them, because the pipes mostly wait for results"
    if resource != "launch" and busiest < _SERIAL:
        return (
            f"more buffers or fewer waits, because the pipes take turns and none is busy over {busiest:.0%} of the time"
        )
    return _REMEDIES.get(resource, "larger transfers with longer bursts, or spreading them over more cores")
