"""Which findings are new, which are mended, and which are still there."""

import re
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from ascsim.checks.registry import CHECKS
from ascsim.program.findings import Finding
from ascsim.reports.diff.alignment import Alignment, Line
from ascsim.reports.diff.steps import Step, StepPair, matched

STATUSES = "new", "unchecked", "remaining", "mended"


class _Placed(NamedTuple):
    """A finding in terms that both sides share."""

    finding: Finding
    lines: frozenset[Line]
    stacks: frozenset[tuple[Line, ...]]
    wording: str


def finding_rows(pair: StepPair, alignment: Alignment, hung: list[bool]) -> Iterator[dict[str, Any]]:
    """One is `unchecked` if the other side had no chance to show it."""
    before, after = _placed(pair.a, alignment.of_a), _placed(pair.b, alignment.of_b)
    tests = _has_same_callers, _has_same_lines, _has_grown_or_shrunk, _was_rewritten
    partners = matched(before, after, [_of_one_kind(test) for test in tests])
    for place, own in enumerate(after):
        if place in partners:
            yield _row("remaining", before[partners[place]].finding, own.finding)
        else:
            yield _row("new" if _would_show(own.finding, pair.b, pair.a, hung[0]) else "unchecked", None, own.finding)
    for own in (own for place, own in enumerate(before) if place not in partners.values()):
        yield _row("mended" if _would_show(own.finding, pair.a, pair.b, hung[1]) else "unchecked", own.finding, None)


def _placed(step: Step | None, line_at: Callable[[str], Line]) -> list[_Placed]:
    return [
        _Placed(
            finding,
            frozenset(map(line_at, finding.locations)),
            frozenset(tuple(map(line_at, stack)) for stack in finding.stacks),
            re.sub(r"\S+:\d+|\b\d[\d,]*", "", finding.message),
        )
        for finding in (step.run.findings if step else ())
    ]


def _of_one_kind(test: Callable[[_Placed, _Placed], bool]) -> Callable[[_Placed, _Placed], bool]:
    return lambda a, b: (a.finding.code, a.finding.severity) == (b.finding.code, b.finding.severity) and test(a, b)


def _has_same_callers(a: _Placed, b: _Placed) -> bool:
    return (a.lines, a.stacks, a.wording) == (b.lines, b.stacks, b.wording)


def _has_same_lines(a: _Placed, b: _Placed) -> bool:
    """A helper's line may be at fault for one caller in A and for another in B, which are two faults."""
    return bool(a.lines) and a.lines == b.lines and not _has_left_a_line(a, b)


def _has_grown_or_shrunk(a: _Placed, b: _Placed) -> bool:
    """An overflow names every buffer past the end, and so other lines at another size."""
    return a.finding.code.endswith("-overflow") and a.lines != b.lines and bool(a.lines & b.lines)


def _was_rewritten(a: _Placed, b: _Placed) -> bool:
    """The same words at other lines are the same fault only if the old lines are gone."""
    return a.wording == b.wording and not _has_left_a_line(a, b)


def _has_left_a_line(a: _Placed, b: _Placed) -> bool:
    """Whether A's finding names a line or a caller that B still runs, and that B's finding does not name."""
    return any(line.is_used_in_b for line in a.lines.union(*a.stacks) - b.lines.union(*b.stacks))


def _would_show(finding: Finding, own: Step | None, other: Step | None, other_side_hung: bool) -> bool:
    assert own
    if other is None:
        return not other_side_hung  # or else the step may be there, and never have run
    if finding.code == "deadlock":
        return True
    possible = [check for check in CHECKS if finding.code in check.codes and check.name in own.run.checks]
    if finding in own.run.plan.findings:
        possible = [check for check in possible if check.stage == "recorded"]
    is_cut_short = other.run.hung and any(check.stage == "simulated" for check in possible)
    return not is_cut_short and all(check.name in other.run.checks for check in possible)


def _row(status: str, a: Finding | None, b: Finding | None) -> dict[str, Any]:
    either = a or b
    assert either
    return {
        "status": status,
        "code": either.code,
        "severity": either.severity,
        "message": [each.message if each else None for each in (a, b)],
        "locations": [list(each.locations) if each else None for each in (a, b)],
        "stacks": [list(map(list, each.stacks)) if each else None for each in (a, b)],
    }
