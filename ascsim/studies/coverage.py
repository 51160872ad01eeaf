"""The timings that ranges are drawn from, and how often a range holds a measurement that had no part in it."""

from collections.abc import Callable, Sequence
from functools import cache
from typing import Any
from zlib import crc32

from ascsim.hardware.ranges import SIZES, Basis, Subject, Timing, basis_for, size_of
from ascsim.studies.scores import GROUPS, Row, grouped

_PARTS = 8  # into which whole series are dealt


def timings_of(left_out: Sequence[Row], shipped: Sequence[Row]) -> dict[str, Timing]:
    """By id, from two validations of the same rows. A harness's fixed cost is no kernel's, so its rows are not here."""
    return {
        row["id"]: Timing(
            _subject(row),
            row["source"],
            same["predicted_us"],
            *(row["measured_us"] / each["predicted_us"] for each in (row, same)),
        )
        for row, same in zip(left_out, shipped, strict=True)
        if row["predicted_us"] and same["predicted_us"] and not row["harness"]
    }


def _subject(row: Row) -> Subject:
    return Subject(*(row[key] for key in Subject._fields))


def coverage(left_out: Sequence[Row], shipped: Sequence[Row]) -> dict[str, Any]:
    """A new source is left out of the fit and of the ranges. For a known one, a few rows are left out of the ranges."""
    timings = timings_of(left_out, shipped)
    dealt = [row | {"part": crc32((row["series"] or row["id"]).encode()) % _PARTS} for row in shipped]

    def left_out_by(key: str, rows: Sequence[Row]) -> dict[str, Any]:
        checked = []
        for value, own in grouped(rows, key).items():
            others = [timings[row["id"]] for row in rows if row[key] != value and row["id"] in timings]
            checked += _checked(own, others)
        return _shares(checked)

    return {"new_source": left_out_by("source", left_out), "known_source": left_out_by("part", dealt)}


def _checked(rows: Sequence[Row], timings: Sequence[Timing]) -> list[Row]:
    """Those that enough timings speak for. A row that failed is outside its range."""
    basis: Callable[[Subject, str], Basis | None] = cache(lambda subject, size: basis_for(subject, size, timings))
    checked = []
    for row in rows:
        size = size_of(row["predicted_us"] or row["measured_us"])
        if not row["predicted_us"]:
            checked.append(row | {"size": size, "inside": False})
        elif found := basis(_subject(row), size):
            ratio = row["measured_us"] / row["predicted_us"]
            checked.append(row | {"size": size, "inside": found.low <= ratio <= found.high})
    return checked


def _shares(rows: Sequence[Row]) -> dict[str, Any]:
    def share(own: Sequence[Row]) -> dict[str, int]:
        return {"rows": len(own), "inside": sum(row["inside"] for row in own)}

    return share(rows) | {
        "held_out": share([row for row in rows if row["held_out"]]),
        "groups": {name: share(list(filter(holds, rows))) for name, holds in GROUPS.items()},
        "chips": {chip: share(own) for chip, own in sorted(grouped(rows, "chip").items())},
        "sizes": {size: share([row for row in rows if row["size"] == size]) for size in SIZES},
    }
