"""What the report and its views share about pairs of figures."""

from collections.abc import Mapping, Sequence
from typing import Any

SIDES = "A", "B"
ROUNDING = 1e-9  # a relative change below this comes from the order of a sum's terms
LINE_FIGURES = "calls", "busy_us", "stall_us", "critical_us", "bank_conflict_us"


def gap(pair: Sequence[float]) -> float:
    return abs(pair[1] - pair[0])


def line_change(row: Mapping[str, Any]) -> float:
    """For ranking. A change on the critical path is one in time, and a stall only follows from other lines."""
    return gap(row["critical_us"]) + gap(row["busy_us"]) / 2 + gap(row["stall_us"]) / 10
