"""The view of a diff."""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from ascsim.program.site import short_site, split_location
from ascsim.reports.blocks import Block, Facts, Heading, Paragraph, Table, cell, percent, size
from ascsim.reports.diff.pairs import ROUNDING, SIDES, gap, line_change

Report = Mapping[str, Any]
VISIBLE_US = 0.0005
_LINES, _ROWS, _CALLERS = 10, 24, 3
_STATUS_WORDS = {"new": "new", "mended": "mended", "remaining": "still there"}


def diff_view(report: Report) -> Iterator[Block]:
    yield Heading(headline(report))
    yield from answer_view(report)
    yield from cause_view(report)
    yield _pipes(report)
    yield from lines_view(report)
    yield from _memory(report)
    yield from buffers_view(report)


def headline(report: Report) -> str:
    (before, after), change = report["duration_us"], report["change"]
    if all(report["hung"]):
        return "A and B both hang"
    if any(report["hung"]):
        return (
            f"B hangs, and A takes {before:,.2f} µs" if report["hung"][1] else f"B takes {after:,.2f} µs, and A hangs"
        )
    if abs(after - before) <= ROUNDING * before:
        return f"B takes the same time as A: {after:,.2f} µs"
    amount = "" if change is None else "under 0.1 % " if abs(change) < 0.001 else f"{percent(abs(change))} "
    return f"B takes {amount}{'more' if after > before else 'less'} time than A: {before:,.2f} µs to {after:,.2f} µs"


def answer_view(report: Report) -> Iterator[Block]:
    """What follows the headline."""
    if gate := report["gate"]:
        passed = f"PASSED: B is not over {gate['max_slowdown_percent']:g} % slower than A, and has no new error."
        yield Paragraph(passed) if gate["passed"] else Paragraph(f"FAILED: {' '.join(gate['reasons'])}", "error")
    yield from map(_finding, report["findings"])
    for warning in report["warnings"]:
        yield Paragraph(f"warning: {warning}", "warning")
    yield Facts([(name, text) for name, text in _facts(report) if text])
    if rows := [[row["key"], *map(_value, row["value"])] for row in report["settings"]]:
        yield _table("Keys that differ", ["key", *SIDES], rows)


def _facts(report: Report) -> Iterator[tuple[str, str]]:
    for side, name in enumerate(SIDES):
        parts = f"kernel {report['kernel_us'][side]:,.2f} + launch {report['launch_us'][side]:,.2f} µs"
        yield name, f"{report['name'][side]}, on {report['chip'][side]}: {'hangs' if report['hung'][side] else parts}"
    if len(set(report["limit"])) == 1:
        yield "Limit of both", report["limit"][0]
    else:
        yield from ((f"Limit of {name}", limit) for name, limit in zip(SIDES, report["limit"], strict=True))
    yield "Accuracy", _accuracy(report)
    yield "Cores", _from_to(map(cell, report["cores"]))
    yield "Instructions", _from_to(map(cell, report["instructions"]))
    moved = {key: _from_to(map(size, report["traffic"][key])) for key in ("dram_bytes", "l2_bytes")}
    yield "Traffic", f"DRAM {moved['dram_bytes']}; L2 {moved['l2_bytes']}"
    verdicts = [{None: "not run", True: "passed", False: "FAILED"}[each] for each in report["verified"]]
    yield "Verification", _from_to(verdicts) * (report["verified"] != [None, None])
    has_raced = all("races" in own for own in report["checks"])
    yield "Findings", "" if report["findings"] else "none" + "; --checks all also looks for races" * (not has_raced)


def _accuracy(report: Report) -> str:
    if report["change"] is None or abs(report["change"]) <= ROUNDING:
        return ""
    unproven = [name for name, own in zip(SIDES, report["accuracy"], strict=True) if not own["validated"]]
    if unproven:
        return f"No published timing validates {' or '.join(unproven)}, so confirm the change on a chip."
    error = percent(max(own["median_error"] for own in report["accuracy"]))
    if report["within_error"]:
        return f"The change is smaller than the model's median error of {error}, so a chip may not show it."
    return f"The change is larger than the model's median error of {error}."


def _from_to(texts: Iterable[str]) -> str:
    before, after = texts
    return f"{before} in both" if before == after else f"{before} to {after}"


def _finding(row: Report) -> Paragraph:
    side = int(row["message"][1] is not None)
    status = _STATUS_WORDS.get(row["status"]) or f"in {SIDES[side]}, and not checked in {SIDES[1 - side]}"
    step = f"step '{row['step']}': " if "step" in row else ""
    stacks = row["stacks"][side] or [[location] for location in row["locations"][side]]
    at = "".join(dict.fromkeys(f"\n  at {first}{_called_from(callers)}" for first, *callers in stacks))
    text = f"{status}: {row['severity']} {row['code']}: {step}{row['message'][side]}{at}"
    return Paragraph(text, row["severity"] if side else "")


def _called_from(callers: Sequence[str]) -> str:
    return f", called from {', '.join(map(short_site, callers[:_CALLERS]))}" * bool(callers)


def _value(value: object) -> str:
    return (
        "-" if value is None else _cut(value if isinstance(value, str) else json.dumps(value, ensure_ascii=False), 48)
    )


def _cut(text: str, limit: int) -> str:
    return text if len(text) <= limit else text[: limit - 3] + "..."


def _table(title: str, columns: Sequence[str], rows: Sequence[Sequence[str]], most: int = _ROWS) -> Table:
    return Table(title + f" (the first {most} of {len(rows):,})" * (len(rows) > most), columns, rows[:most])


def delta(pair: Sequence[Any]) -> str:
    """A side that lacks the figure counts as 0."""
    change = (pair[1] or 0) - (pair[0] or 0)
    return "" if abs(change) < VISIBLE_US else "+" * (change > 0) + cell(change)


def _with_change(pair: Sequence[Any]) -> list[str]:
    return [*map(cell, pair), delta(pair)]


def _named(row: Report, name: str) -> str:
    return f"{row['step']}: {name}" if "step" in row else name


def cause_view(report: Report) -> Iterator[Block]:
    """Two ways in which the change adds up: by step, and by resource."""
    if steps := report["steps"]:
        rows = [[_step_name(row), *_step_times(row), *map(cell, row["bottleneck"])] for row in steps]
        yield Table("Steps", ["step", "A µs", "B µs", "change", "A's bottleneck", "B's bottleneck"], rows)
    if not any(report["hung"]):
        rows = [[row["resource"], *_with_change(row["critical_us"])] for row in report["critical_path"]]
        yield Table("Critical path, which adds up to the time", ["resource", "A µs", "B µs", "change"], rows)


def _step_name(row: Report) -> str:
    return " to ".join(dict.fromkeys(filter(None, row["name"])))


def _step_times(row: Report) -> list[str]:
    if any(row["hung"]):
        return [*("hangs" if hung else cell(us) for us, hung in zip(row["duration_us"], row["hung"], strict=True)), ""]
    return [*map(cell, row["duration_us"]), "" if None in row["name"] else delta(row["duration_us"])]


def until_hang(report: Report) -> str:
    return ", up to the hang" * any(report["hung"])


def _pipes(report: Report) -> Table:
    rows = [
        [f"{row['core']} {row['pipe']}", *_with_change(row["busy_us"]), *_with_change(row["stall_us"])]
        for row in report["pipes"]
    ]
    columns = ["pipe", "busy A", "busy B", "change", "stalled A", "stalled B", "change"]
    return Table(f"Pipes, in µs, as a mean over the launched cores{until_hang(report)}", columns, rows)


def lines_view(report: Report) -> Iterator[Block]:
    rows = [
        [
            _named(row, _place(row)),
            _cut(row["text"][1] or row["text"][0] or "", 44),
            *(delta(row[key]) for key in ("critical_us", "busy_us", "stall_us", "calls")),
        ]
        for row in report["lines"]
        if line_change(row) >= VISIBLE_US
    ]
    if rows:
        columns = ["line", "source", "critical µs", "busy µs", "stalled µs", "calls"]
        yield _table(f"Change by line{until_hang(report)}", columns, rows, _LINES)


def _place(row: Report) -> str:
    """B's line, and A's if that is another."""
    before, after = (location and short_site(location) for location in row["location"])
    remarks = [row["status"]] * (row["status"] != "same")
    if before and after and (was := split_location(before)[1]) != split_location(after)[1]:
        remarks.append(f"was {was}")
    return f"{after or before}" + f" ({', '.join(remarks)})" * bool(remarks)


def _memory(report: Report) -> Iterator[Block]:
    rows = [
        [
            _named(row, row["memory"]),
            *_with_change(row["needed_bytes"]),
            " to ".join(dict.fromkeys(map(cell, filter(None, row["capacity_bytes"])))),
        ]
        for row in report["memory"]
        if "step" not in row or delta(row["needed_bytes"])
    ]
    if rows:
        yield _table("Memory, in bytes", ["memory", *SIDES, "change", "capacity"], rows)


def buffers_view(report: Report) -> Iterator[Block]:
    paired = {row["step"] for row in report["steps"] if None not in row["name"]}
    changed = [row for row in report["buffers"] if delta(row["bytes"]) and ("step" not in row or row["step"] in paired)]
    changed.sort(key=lambda row: -gap(row["bytes"]))
    if rows := [[_named(row, row["buffer"]), row["memory"], *_with_change(row["bytes"])] for row in changed]:
        yield _table("Buffers that differ, in bytes", ["buffer", "memory", *SIDES, "change"], rows, _LINES)
