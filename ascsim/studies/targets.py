"""What calibration aims at in each measurement, and how much that counts."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from ascsim.studies.measurements import Measurement

_SCALAR_KEYS = ("scalar_us", "aiv_scalar_us")
_STAND_IN_SUITES = ("library", "attention", "layer_operators")
# The log error that counts as large. It is wider where only the shapes are known, and our mapping stands in.
_DURATION_SCALES = {"rgdr": 0.03, "known_tiling": 0.05, **dict.fromkeys(_STAND_IN_SUITES, 0.2)}
_OTHER_SCALE, _PIPE_SCALE, _SCALAR_SCALE = 0.07, 0.2, 0.5
_STAND_IN_WEIGHT = 0.5  # such a row's error may be its mapping's, which no constant should make up for
# The share of their error that two rows have in common, by what they share. So however many rows there are, a source
# weighs at most as much as 100 that are independent, one of its workloads as 17, and a series as 5.
_SAME_SOURCE, _SAME_WORKLOAD, _SAME_SERIES = 0.01, 0.05, 0.2


class Target(NamedTuple):
    row: Measurement
    key: str  # duration_us, or a pipe's
    measured_us: float
    scale: float
    weight: float


def is_stand_in(row: Measurement) -> bool:
    return row.suite in _STAND_IN_SUITES


def targets_of(rows: Sequence[Measurement]) -> list[Target]:
    sizes = Counter(group for row in rows for group, _ in _groups(row))
    targets = []
    for row in rows:
        repeats = 1 + sum(shared * (sizes[group] - 1) for group, shared in _groups(row))
        weight = (_STAND_IN_WEIGHT if is_stand_in(row) else 1) / repeats
        scale = _DURATION_SCALES.get(row.suite, _OTHER_SCALE)
        targets.append(Target(row, "duration_us", row.duration_us, scale, weight))
        for key in _pipes_fitted(row):
            scale = _SCALAR_SCALE if key in _SCALAR_KEYS else _PIPE_SCALE
            targets.append(Target(row, key, row.pipes[key], scale, weight))
    return targets


def _groups(row: Measurement) -> list[tuple[tuple[str, ...], float]]:
    """Those that it shares errors with, and how much."""
    groups: list[tuple[tuple[str, ...], float]] = [(("series", row.series), _SAME_SERIES)] if row.series else []
    if row.source:
        groups.append((("source", row.source), _SAME_SOURCE))
        groups.append((("workload", row.source, str(row.scenario.get("workload"))), _SAME_WORKLOAD))
    return groups


def _pipes_fitted(row: Measurement) -> list[str]:
    """The busiest pipe, those whose time does not depend on other cores, and the loads if the kernel is known."""
    timed = {key: us for key, us in row.pipes.items() if us > 0}
    wanted = {"vec_us", "mte1_us", *_SCALAR_KEYS} | (set() if is_stand_in(row) else {"mte2_us"})
    return sorted({*sorted(timed, key=lambda key: timed[key])[-1:], *(timed.keys() & wanted)})
