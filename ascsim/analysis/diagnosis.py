"""What limits a launch and what to try, as a plain record; and as much of it as the critical path alone can tell."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any, Literal, NamedTuple

from attrs import frozen

from ascsim.analysis.summary import Summary
from ascsim.program.site import Site

RESOURCES = {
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
HOW_TO_EXPLAIN = "`--explain`, or `result.explain()`, simulates all that might help."
_UNEVEN, _WASTEFUL = 1.25, 0.9
_LOCATIONS_LISTED = 8


class Experiment(NamedTuple):
    """The launch, simulated again with one change."""

    kind: Literal["mapping", "kernel", "hardware"]
    change: str
    duration_us: float
    gain: float
    resource: str | None = None  # which it eases
    advice: str | None = None  # how to make it, if it helps
    locations: Sequence[str] = ()

    def to_dict(self) -> dict[str, Any]:
        return self._asdict() | {"locations": list(self.locations)}


@frozen
class Diagnosis:
    method: Literal["experiment", "critical_path"]
    resource: str
    share: float  # of the critical path; or for a limit that has no place on it, what its relief saves
    limit: str
    advice: str
    sites: tuple[Site, ...] = ()
    saving_us: float | None = None
    experiments: tuple[Experiment, ...] = ()
    promised: float = 0.0  # the largest gain in the advice, halved if that is only a ceiling

    def to_dict(self) -> dict[str, Any]:
        """Its keys of a report."""
        evidence = {"method": self.method, "saving_us": self.saving_us, "locations": locations_of(self.sites)}
        return {
            "bottleneck": {"resource": self.resource, "share": self.share, **evidence},
            "explanation": {"limit": self.limit, "advice": self.advice},
            "experiments": [experiment.to_dict() for experiment in self.experiments],
        }


def locations_of(sites: Sequence[Site]) -> list[str]:
    return list(dict.fromkeys(str(site) for site in sites if site.file))[:_LOCATIONS_LISTED]


def from_critical_path(summary: Summary, reason: str) -> Diagnosis:
    """`reason` says why there was no experiment. The advice quotes no gain."""
    resource, share = summary.bottleneck().values()
    if summary.timeline.hung:
        limit = "The kernel hangs, so its time is only that until everything stood still."
        return Diagnosis(
            "critical_path", resource, share, limit, "Mend the deadlock first: its finding says who waits for what."
        )
    sites = costliest_sites(summary, resource)
    where = where_text(summary, sites)
    limit = (
        f"It seems limited by {RESOURCES[resource]}, with {share:.0%} of the critical path{where}. "
        f"That is read from the critical path, since {reason}."
    )
    advice = " ".join([*_wastes(summary), HOW_TO_EXPLAIN])
    return Diagnosis("critical_path", resource, share, limit, advice, sites)


def _wastes(summary: Summary) -> Iterator[str]:
    balance, useful = summary.balance(), summary.efficiency()["dma_efficiency"] or 1
    if balance["idle_cores"]:
        yield f"{idle_text(balance['idle_cores'], balance['available_cores'])}."
    elif balance["imbalance"] > _UNEVEN:
        yield f"The slowest core takes {balance['imbalance']:.2f} times the mean."
    if useful < _WASTEFUL:
        yield f"Rows lie across cache lines, so only {useful:.0%} of the bytes charged are useful."


def idle_text(idle: int, available: int) -> str:
    return f"{idle} of {available} cores get{'s' * (idle == 1)} no work"


def costliest_sites(summary: Summary, resource: str) -> tuple[Site, ...]:
    """Of those on the critical path. The lines come by their share, and the ways to reach each by theirs."""
    lines, ways = defaultdict[str, float](float), defaultdict[Site, float](float)
    for (own, _, site), share in summary.critical_parts.items():
        if own == resource and site.file:
            lines[str(site)] += share
            ways[site] += share
    return tuple(sorted(ways, key=lambda site: (-lines[str(site)], -ways[site])))


def where_text(summary: Summary, sites: Sequence[Site]) -> str:
    return f"; the costliest line there is {summary.place(sites[0])}" if sites else ""
