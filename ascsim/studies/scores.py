"""The figures of a validation, from its rows."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from itertools import combinations
from statistics import median
from typing import Any

import numpy as np

Row = dict[str, Any]

_CLEAR_DIFFERENCE = 0.05
_CLOSE_SCALAR = 1.5
# Of the shipped rows. The 310P's are also in the groups of their suites, except that of the vendor's operators.
GROUPS: dict[str, Callable[[Row], bool]] = {
    "known tilings": lambda row: row["suite"] == "known_tiling" and not row["harness"],
    "in a tuning harness": lambda row: row["harness"],
    "RGDR": lambda row: row["suite"] == "rgdr",
    "vendor operators": lambda row: row["suite"] == "library" and row["architecture"] != "310P",
    "attention": lambda row: row["suite"] == "attention",
    "other layer operators": lambda row: row["suite"] == "layer_operators",
    "310P": lambda row: row["architecture"] == "310P",
}


def grouped(rows: Iterable[Row], key: str) -> dict[Any, list[Row]]:
    """Without the rows that have no value for it."""
    groups = defaultdict(list)
    for row in rows:
        if row[key] is not None:
            groups[row[key]].append(row)
    return groups


def errors(rows: Sequence[Row]) -> dict[str, Any]:
    signed = [row["error"] for row in rows]
    middle, high = map(float, np.percentile(np.abs(signed), [50, 90])) if rows else (None, None)
    return {
        "rows": len(rows),
        "failed": sum(row["predicted_us"] is None for row in rows),
        "median_error": middle,
        "p90_error": high,
        "bias": median(signed) if rows else None,
    }


def order_and_pipes(rows: Sequence[Row]) -> dict[str, Any]:
    return {**_order(rows), "busiest_pipe": _busiest_pipes(rows), "scalar": _scalar_times(rows)}


def _order(rows: Sequence[Row]) -> dict[str, Any]:
    pairs = [
        (fast["predicted_us"], slow["predicted_us"])
        for own in grouped(rows, "series").values()
        for fast, slow in combinations(sorted(own, key=lambda row: row["measured_us"]), 2)
        if slow["measured_us"] > (1 + _CLEAR_DIFFERENCE) * fast["measured_us"]
    ]
    timed = [pair for pair in pairs if None not in pair]
    return {
        "order": {"pairs": len(pairs), "right": sum(fast < slow for fast, slow in timed)},
        "tied_pairs": sum(fast == slow for fast, slow in timed),
    }


def _busiest_pipes(rows: Sequence[Row]) -> dict[str, Any]:
    pipes = [row["busiest_pipe"] for row in rows if row["busiest_pipe"]]
    contests = [pipe["measured"] == pipe["predicted"] for pipe in pipes if pipe["published"] > 1]
    error = median(abs(pipe["error"]) for pipe in pipes) if pipes else None
    return {"rows": len(contests), "right": sum(contests), "median_error": error}


def _scalar_times(rows: Sequence[Row]) -> dict[str, Any]:
    ratios = [row["scalar_ratio"] for row in rows if row["scalar_ratio"] is not None]
    close = sum(1 / _CLOSE_SCALAR <= ratio <= _CLOSE_SCALAR for ratio in ratios)
    return {"rows": len(ratios), "median_ratio": median(ratios) if ratios else None, "close": close}


def regrets(rows: Sequence[Row]) -> list[Row]:
    """For each set of rows that solve one problem: how far from the best measured is the one that we rank first."""
    found = []
    for name, own in grouped(rows, "series").items():
        if len(own) > 1:
            ours = min(own, key=lambda row: row["predicted_us"] or np.inf)
            best = min(own, key=lambda row: row["measured_us"])
            regret = ours["measured_us"] / best["measured_us"] - 1
            found.append(
                {"series": name, "rows": len(own), "ranked_first": ours["id"], "best": best["id"], "regret": regret}
            )
    return found
