"""What a reader must know before believing a change, and whether B passes a limit on its slowdown."""

import re
from collections.abc import Iterator, Mapping, Sequence
from math import isfinite
from numbers import Real
from typing import Any
from unicodedata import normalize

from ascsim.base.errors import ScenarioError, brief, some_of
from ascsim.reports.diff.pairs import ROUNDING, SIDES
from ascsim.reports.diff.settings import problem_keys

Report = Mapping[str, Any]
_NAMED = 4


def slowdown_limit(given: object, where: str) -> float:
    """In percent, from a number or from text such as "5 %"."""
    found = isinstance(given, str) and re.fullmatch(r"\s*\+?(\d+\.?\d*|\.\d+)\s*%?\s*", normalize("NFKC", given))
    limit = float(found[1]) if found else float(given) if isinstance(given, Real) else -1.0
    if isinstance(given, bool) or not isfinite(limit) or limit < 0:
        raise ScenarioError(f"{where}: must be a percentage of 0 or more, such as 5 or 2.5%, not {brief(given)}")
    return limit


def gate(report: Report, limit: float) -> dict[str, Any]:
    reasons = list(_failures(report, limit))
    return {"max_slowdown_percent": limit, "passed": not reasons, "reasons": reasons}


def _failures(report: Report, limit: float) -> Iterator[str]:
    """A kernel that hangs never ends, so no B is slower than such an A."""
    before, after = report["duration_us"]
    if report["hung"][1]:
        yield "B hangs."
    elif not report["hung"][0] and after > before * (1 + limit / 100 + ROUNDING):
        yield f"B is {_excess(report, limit)} slower than A, and the limit is {limit:g} %."
    errors = [row for row in report["findings"] if row["severity"] == "error" and row["message"][0] is None]
    if codes := [row["code"] for row in errors if row["status"] == "new"]:
        yield f"B has {_errors(codes)} that A does not: {_some(codes)}."
    if codes := [row["code"] for row in errors if row["status"] == "unchecked"]:
        yield f"B has {_errors(codes)} that A was not checked for: {_some(codes)}."
    if report["verified"][1] is False:
        yield "B's output is wrong."


def _excess(report: Report, limit: float) -> str:
    """With as many digits as it takes to show that it is over the limit."""
    if report["change"] is None:
        return f"{report['duration_us'][1]:.3g} µs"
    percent = 100 * report["change"]
    return f"{percent:.{next((n for n in range(1, 9) if round(percent, n) > limit), 9)}f} %"


def _errors(codes: Sequence[str]) -> str:
    return "an error" if len(codes) == 1 else f"{len(codes)} errors"


def _some(names: Sequence[str]) -> str:
    return some_of(names, _NAMED)


def warnings(report: Report) -> Iterator[str]:
    yield from _of_unlike_runs(report)
    for side, name in enumerate(SIDES):
        if missed := [check for check in report["checks"][1 - side] if check not in report["checks"][side]]:
            cure = "Give both the same --checks."
            yield f"{name} was run without the checks {', '.join(missed)}, so it may hide such faults. {cure}"
        has_errors = any(row["severity"] == "error" and row["message"][side] for row in report["findings"])
        if report["verified"][side] is False:
            yield f"{name}'s output is wrong, so its time is not that of a working kernel."
        elif has_errors and not report["hung"][side]:
            yield f"{name} has errors, so its time is not that of a working kernel."


def _of_unlike_runs(report: Report) -> Iterator[str]:
    keys = [row["key"] for row in report["settings"]]
    if "chip" in keys:
        yield "The chips differ: A ran on {}, and B on {}.".format(*report["chip"])
    elif figures := [key.removeprefix("hardware.") for key in keys if key.startswith("hardware.")]:
        yield (
            f"The chips' figures differ, in {_some(figures)}. If you changed none, a saved result is from another "
            "release or calibration: run it again."
        )
    if "workload" in keys and all(report["has_scenario"]):
        yield "The workloads differ: A is {}, and B is {}.".format(*report["workload"])
    elif problem := problem_keys(report["settings"]):
        yield f"The problems differ, in {_some(problem)}, so A and B may not do the same work."
    if "l2" in keys:
        yield "A and B start with L2 in different states."
    if not any(report["hung"]) and (lone := [row["step"] for row in report["steps"] if None in row["name"]]):
        yield f"Only one side has the step{'s' * (len(lone) > 1)} {_some(lone)}."
