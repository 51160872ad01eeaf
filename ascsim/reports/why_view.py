"""The part of a launch's view that says why it takes its time."""

from collections.abc import Iterator, Mapping
from itertools import zip_longest
from typing import Any

from ascsim.program.site import CALLED_FROM, short_site
from ascsim.reports.blocks import Block, Facts, Paragraph, Table, cell, percent

Report = Mapping[str, Any]

_SHARES_SHOWN, _LINES_SHOWN, _CALLERS_SHOWN, _CONFLICTS_SHOWN, _EXPERIMENTS_SHOWN = 6, 6, 4, 4, 6
_NEGLIGIBLE = 0.01
_COLLISIONS = {"stride": "one operand's blocks", "sources": "its sources", "write": "the write and a read"}


def limit_facts(explanation: Report) -> Iterator[tuple[str, str]]:
    yield "Limit", explanation["limit"]
    yield "Advice", explanation["advice"]


def floor_facts(report: Report) -> Iterator[tuple[str, str]]:
    if floor := report["floor"]:
        busiest = floor["resource"] + " on one core" * (floor["resource"] not in ("DRAM", "L2"))
        yield "Floor", f"{floor['duration_us']:,.2f} µs, unless the busiest resource ({busiest}) gets less work"


def why_view(report: Report) -> Iterator[Block]:
    yield _critical_path(report["critical_path"])
    yield from _lines(report["lines"])
    yield from _bank_conflicts(report)
    yield from experiments_view(report["explanation"] if "experiments" in report["explanation"] else report)


def explanation_view(report: Report) -> Iterator[Block]:
    yield Facts(list(limit_facts(report)))
    yield _critical_path(report["critical_path"])
    yield from experiments_view(report)


def experiments_view(report: Report) -> Iterator[Block]:
    """The best few of each kind."""
    rows = []
    for kind in ("mapping", "kernel", "hardware"):
        for each in [each for each in report["experiments"] if each["kind"] == kind][:_EXPERIMENTS_SHOWN]:
            outcome = cell(each["duration_us"]), percent(each["gain"], signed=True)
            rows.append([kind, each["change"], _first(each["locations"]), *outcome])
    if rows:
        columns = ["of the", "change", "line", "µs in all" if "step" in report else "µs", "time saved"]
        yield Table("Simulated again with one change", columns, rows)


def _first(locations: list[str]) -> str:
    return short_site(locations[0]) + ", ..." * (len(locations) > 1) if locations else ""


def _critical_path(path: Report) -> Table:
    columns = [
        [(name, percent(share)) for name, share in path[key].items() if share >= 0.0005][:_SHARES_SHOWN]
        for key in ("by_resource", "by_cause")
    ]
    rows = [[text for pair in row for text in pair] for row in zip_longest(*columns, fillvalue=("", ""))]
    return Table("Critical path", ["resource", "share", "cause", "share"], rows)


def _lines(lines: list[Report]) -> Iterator[Block]:
    """A line that is reached in several ways is split among its callers."""
    rows = []
    for line in lines[:_LINES_SHOWN]:
        rows.append([short_site(line["location"]), *_costs(line)])
        ways = line["callers"][:_CALLERS_SHOWN] if len(line["callers"]) > 1 and line["critical_share"] > 0.1 else []
        depth = _telling_depth([way["stack"] for way in ways])
        rows += [[f"  from {CALLED_FROM.join(map(short_site, way['stack'][1:depth]))}", *_costs(way)] for way in ways]
    if rows:
        yield Table("Costliest lines", ["line", "critical path", "calls", "busy µs", "stalled µs"], rows)


def _telling_depth(stacks: list[list[str]]) -> int:
    """As much of them as tells them apart, up to three callers."""
    return next((depth for depth in (2, 3) if len({tuple(stack[:depth]) for stack in stacks}) == len(stacks)), 4)


def _costs(line: Report) -> list[str]:
    return [percent(line["critical_share"]), *(cell(line[key]) for key in ("calls", "busy_us", "stall_us"))]


def _bank_conflicts(report: Report) -> Iterator[Block]:
    lost = report["efficiency"]["bank_conflict_us"]
    if lost <= _NEGLIGIBLE * report["kernel_us"]:
        return
    rows = [
        [short_site(row["location"]), cell(row["lost_us"]), _COLLISIONS[row["cause"]], ", ".join(row["buffers"])]
        for row in report["bank_conflicts"][:_CONFLICTS_SHOWN]
    ]
    title = f"UB bank conflicts: {lost:,.2f} µs of vector time on each core"
    yield Table(title, ["line", "µs", "what collides", "buffers"], rows)
    if padding := report["bank_padding"]:
        gaps = " and ".join(f"{gap['bytes']:,} unused bytes before '{gap['before']}'" for gap in padding["gaps"])
        yield Paragraph(f"With {gaps}, which move all that lies above, {padding['saved_us']:,.2f} µs of that would go.")
    else:
        yield Paragraph("No gap between buffers was found that helps, and for which UB has room.")
