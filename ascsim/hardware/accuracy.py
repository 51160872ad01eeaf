"""How far a simulated time can be trusted, from the errors on published timings in models/accuracy.json."""

import json
import textwrap
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import cache, lru_cache
from math import hypot, sqrt
from typing import Any

from ascsim.files.shipped import shipped
from ascsim.hardware.chip import Chip
from ascsim.hardware.later_figures import COUNTED_ELSEWHERE
from ascsim.hardware.ranges import SHARE, SIZES, Basis, Subject, Timing, around, basis_for, size_of

_COLUMNS = [*Subject._fields, "source", list(Timing._fields[2:])]
BOARD_SOURCE = "calibrated on your"  # how the source of a figure begins, if a user's timings gave it
_SHARED_BY_STEPS = 0.5  # the correlation between the errors of unlike kernels on one board: a guess


def table_text(timings: Iterable[Timing]) -> str:
    """The contents of models/accuracy.json: an entry for each kernel, chip and source."""
    groups = defaultdict(list)
    for each in timings:
        figures = float(f"{each.predicted_us:.3g}"), round(each.left_out, 3), round(each.shipped, 3)
        groups[*each.subject, each.source].append(figures)
    entries = []
    for key, own in sorted(groups.items(), key=str):
        lines = textwrap.wrap(", ".join(json.dumps(each, separators=(",", ":")) for each in sorted(own)), 118)
        entries.append("\n  ".join([f"{json.dumps(key).removesuffix(']')}, [", *lines]) + "]]")
    return f'{{"columns": {json.dumps(_COLUMNS)},\n"groups": [\n' + ",\n".join(entries) + "\n]}\n"


@cache
def shipped_timings() -> list[Timing]:
    groups = json.loads(shipped("models/accuracy.json").read_text("utf-8"))["groups"]
    return [Timing(Subject(*subject), source, *each) for *subject, source, figures in groups for each in figures]


@lru_cache(maxsize=256)
def _evidence(subject: Subject, size: str) -> tuple[Basis, bool]:
    """Also whether the kernel has a timing of its own on this architecture."""
    timings, own = shipped_timings(), (subject.family, subject.architecture)
    basis = basis_for(subject, size, timings)
    assert basis, "the widest scope has every timing of its kind"
    return basis, any((each.subject.family, each.subject.architecture) == own for each in timings)


def trust(chip: Chip, subject: Subject, duration_us: float | None) -> dict[str, Any]:
    """What published timings say of a launch. One that hangs has no duration, and so no range."""
    if duration_us is None:
        return _of_a_hang()
    basis, validated = _evidence(subject, size_of(duration_us))
    note = (
        f"About {SHARE:.0%} of {basis.rows} published timings ({basis.scope}) lie {basis.low - 1:+.0%} to "
        f"{basis.high - 1:+.0%} from their predictions. Their median error is {basis.median_error:.1%}, with each "
        "source left out of calibration."
    )
    if basis.scope.size is None and size_of(duration_us) == SIZES[0]:
        note += " Few of them are this short, so the range may be too narrow."
    if not validated:
        name = subject.family or "your own kernel"
        note = f"Not validated: there is no published timing of {name} on {chip.architecture}. {note}"
    return {
        "validated": validated,
        "median_error": basis.median_error if validated else None,
        "rows": basis.rows,
        "range_us": [basis.low * duration_us, basis.high * duration_us],
        "note": note + _doubts(chip),
    }


def _of_a_hang() -> dict[str, Any]:
    note = "It hangs, so there is no time to set against measurements."
    return {"validated": False, "median_error": None, "rows": 0, "range_us": None, "note": note}


def combined_trust(chip: Chip, parts: Sequence[tuple[float, Mapping[str, Any]]]) -> dict[str, Any]:
    """Of launches in a row, from the duration of each and what `trust` said of it."""
    if any(part["range_us"] is None for _, part in parts):
        return _of_a_hang()
    known = [(us, part) for us, part in parts if part["validated"]]
    known_us, total_us = sum(us for us, _ in known), sum(us for us, _ in parts)
    error = sum(us * part["median_error"] for us, part in known) / known_us if known_us else None
    note = "The total is not validated, and nor is any step."
    if error is not None:
        # Roughly, so that the rows of a sweep share a note.
        share = min(round(known_us / total_us, 1), 0.9)
        steps = f"Steps with about {share:.0%} of it" if share else "A few short steps"
        steps = "All steps" if len(known) == len(parts) else steps
        note = f"The total is not validated. {steps} have published timings, whose median errors average {error:.0%}."
    return {
        "validated": len(known) == len(parts),
        "median_error": error,
        "rows": sum({part["note"]: part["rows"] for _, part in parts}.values()),
        "range_us": _combined_range(total_us, [part for _, part in parts]),
        "note": f"{note} Its range follows from theirs, with errors taken to be partly shared.{_doubts(chip)}",
    }


def _combined_range(total_us: float, parts: Sequence[Mapping[str, Any]]) -> list[float]:
    """The middles add up. So do the widths of steps that rest on the same timings, and the others' only in part."""
    middle, reaches = 0.0, defaultdict[str, float](float)
    for part in parts:
        low, high = part["range_us"]
        middle += (low + high) / 2
        reaches[part["note"]] += (high - low) / 2
    reach = sqrt(_SHARED_BY_STEPS * sum(reaches.values()) ** 2 + (1 - _SHARED_BY_STEPS) * hypot(*reaches.values()) ** 2)
    return list(around(total_us, middle - reach, middle + reach))


def _doubts(chip: Chip) -> str:
    note = ""
    if chip.figures["vector_latency_cycles"].kind == "guessed":
        note += " This chip's instruction timing is borrowed from another architecture, and is largely uncalibrated."
    if chip.figures["dram_gb_per_s"].kind == "guessed":
        note += " The chip's DRAM bandwidth is a guess."
    if any(figure.source == COUNTED_ELSEWHERE for figure in chip.figures.values()):
        note += " The chip's figures are an earlier release's. Run a saved result again, or calibrate a board again."
    elif any(figure.source.startswith(BOARD_SOURCE) for figure in chip.figures.values()):
        note += " The range is that of the shipped chips, and takes no account of your calibration."
    if changed := [key for key, figure in chip.figures.items() if figure.kind == "override"]:
        note += f" No measurement covers your changes to {', '.join(changed)}."
    return note


def is_within_error(gain: float, accuracy: Mapping[str, Any]) -> bool:
    """Whether a relative gain is too small to believe, given what `trust` said. With no validation, every gain is."""
    return not accuracy["validated"] or abs(gain) < accuracy["median_error"]
