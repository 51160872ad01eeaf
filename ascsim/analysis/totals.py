"""The figures of several launches that run back to back."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from attrs import frozen

from ascsim.analysis.summary import Summary


@frozen(eq=False)
class Totals:
    """Its methods answer as a Summary's do. A launch counts by its duration."""

    parts: Sequence[Summary]

    @property
    def weights(self) -> list[float]:
        cycles = [part.timeline.kernel_cycles + part.timeline.launch_cycles for part in self.parts]
        return [own / (sum(cycles) or 1) for own in cycles]

    def by_resource(self) -> dict[str, float]:
        """Shares of the critical path, largest first."""
        return _added(
            {resource: weight * share for resource, share in part.critical_shares["by_resource"].items()}
            for part, weight in zip(self.parts, self.weights, strict=True)
        )

    def bottleneck(self) -> dict[str, Any]:
        resource, share = next(iter(self.by_resource().items()))
        return {"resource": resource, "share": share}

    def pipes(self) -> dict[str, float]:
        return _added(part.pipes() for part in self.parts)

    def balance(self) -> dict[str, Any]:
        each = [part.balance()["imbalance"] for part in self.parts]
        return {"imbalance": sum(own * weight for own, weight in zip(each, self.weights, strict=True))}

    def traffic(self) -> dict[str, Any]:
        totals = _added(part.traffic() for part in self.parts)
        hits = sum(part.timeline.traffic.hit_bytes for part in self.parts)
        return totals | {"l2_hit_rate": hits / totals["read_bytes"] if totals["read_bytes"] else 0.0}


def _added(tables: Iterable[Mapping[str, Any]]) -> dict[str, Any]:
    total: Counter[str] = Counter()
    for table in tables:
        total.update(table)
    return dict(total.most_common())
