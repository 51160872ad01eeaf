"""The two tables of a comparison: what was simulated, and what was skipped."""

from collections import Counter
from collections.abc import Sequence
from statistics import median
from typing import Any, NamedTuple

from ascsim.hardware.accuracy import is_within_error
from ascsim.reports.run_report import launch_accuracy
from ascsim.runs.record import Run
from ascsim.studies.profiles.capture import Calls, Signature
from ascsim.workloads.profiled import Translation

Row = dict[str, Any]
_IMPLAUSIBLE = 3


class Simulated(NamedTuple):
    durations_us: list[float]  # one, or one for each call that was replayed
    limiting_pipe: str
    accuracy: dict[str, Any]

    @classmethod
    def of(cls, outcome: Run | str) -> "Simulated | str":
        """Or why its time cannot be used."""
        if isinstance(outcome, str):
            return outcome.split(". ")[0]
        if outcome.errors:
            return f"our default mapping has a finding: {outcome.errors[0].code}"
        return cls([outcome.duration_us], outcome.summary.bottleneck()["resource"], launch_accuracy(outcome))


def simulated_row(signature: Signature, calls: Calls, translation: Translation, simulated: Simulated) -> Row:
    measured, count, pipes = median(calls.durations_us), len(calls.durations_us), calls.pipes()
    ours = median(simulated.durations_us)
    return {
        "operator": signature.operator,
        "shapes": signature.shapes.rstrip(";"),
        "dtype": translation.problem.get("dtype", signature.dtypes.partition(";")[0]),
        "calls": count,
        "measured_us": round(measured, 6),
        "simulated_us": ours,
        "limiting_pipe": simulated.limiting_pipe,
        "accuracy": simulated.accuracy,
        "saving_us": count * max(0.0, measured - ours),
        "within_error": is_within_error(1 - ours / measured, simulated.accuracy),
        "measured_pipe": max(pipes, key=lambda key: pipes[key]).removesuffix("_us") if pipes else None,
        "measured_pipes": pipes,
        "assumes": translation.assumes,
        "total_us": round(sum(calls.durations_us), 3),
        "simulated_total_us": sum(simulated.durations_us) + ours * (count - len(simulated.durations_us)),
    }


def oversized_warnings(rows: Sequence[Row]) -> list[str]:
    """A capture shows a buffer's capacity, and not how much of it was in use."""
    over = [row for row in rows if row["assumes"] and row["simulated_us"] > _IMPLAUSIBLE * row["measured_us"]]
    if not over:
        return []
    excess = sum(row["simulated_total_us"] - row["total_us"] for row in over)
    return [
        f"{', '.join(dict.fromkeys(row['operator'] for row in over))}: simulated at over {_IMPLAUSIBLE} times the "
        "measured time, on sizes that the capture does not record. The real ones are probably smaller than was "
        f"assumed, which adds {excess:,.0f} µs to the simulated total."
    ]


class Skipped:
    """By operator and reason."""

    def __init__(self) -> None:
        self._calls: Counter[tuple[str, str]] = Counter()
        self._us: dict[tuple[str, str], float] = {}

    def add(self, signature: Signature, reason: str, count: int, us: float) -> None:
        self._calls[signature.operator, reason] += count
        self._us[signature.operator, reason] = self._us.get((signature.operator, reason), 0.0) + us

    def add_all(self, signature: Signature, reason: str, calls: Calls) -> None:
        self.add(signature, reason, len(calls.durations_us), sum(calls.durations_us))

    def rows(self) -> list[Row]:
        rows: list[Row] = [
            {"operator": operator, "calls": count, "total_us": round(self._us[operator, reason], 3), "reason": reason}
            for (operator, reason), count in self._calls.items()
        ]
        return sorted(rows, key=lambda row: -row["total_us"])
