"""The views of chips, and of jobs made of many runs."""

from collections.abc import Iterator

from ascsim.base.errors import brief
from ascsim.reports.blocks import Block, Facts, Heading, Paragraph, Table, cell, percent
from ascsim.reports.run_view import Report, settings

_SWEEP_ROWS, _SKIPPED_ROWS = 300, 25


def examples_view(report: Report) -> Iterator[Block]:
    yield Table("", ["name", "workload", "the question"], [list(entry.values()) for entry in report["examples"]])


def chips_view(report: Report) -> Iterator[Block]:
    rows = []
    for chip in report["chips"]:
        f = {key: figure["value"] for key, figure in chip["figures"].items()}
        sizes = f["cube_cores"], f["vector_cores"], round(f["clock_mhz"]), f["ub_bytes"] >> 10, f["l2_bytes"] >> 20
        dram = f"{f['dram_gb_per_s']:,.0f} ({chip['figures']['dram_gb_per_s']['kind']})"
        rows.append([chip["name"], chip["architecture"], *map(cell, sizes), dram])
    yield Table("", ["chip", "architecture", "AICs", "AIVs", "MHz", "UB KiB", "L2 MiB", "DRAM GB/s"], rows)
    yield Paragraph("`ascsim chips NAME` gives every figure with its origin.")


def chip_view(report: Report) -> Iterator[Block]:
    yield Heading(f"{report['name']} (architecture {report['architecture']})")
    rows = [
        [
            key,
            f"{f['value']:g}" if isinstance(f["value"], float) else cell(f["value"]),
            f["unit"],
            f["kind"],
            f["source"],
        ]
        for key, f in report["figures"].items()
    ]
    yield Table("", ["figure", "value", "unit", "kind", "source"], rows)


def sweep_view(report: Report) -> Iterator[Block]:
    rows, keys = report["rows"], report["keys"]
    yield Heading(f"Sweep of {len(rows):,} points")
    lines = [
        [
            *(brief(row[key], 40) if isinstance(row[key], list | dict) else cell(row[key]) for key in keys),
            *(cell(row[key]) for key in ("status", "duration_us", "bottleneck", "imbalance")),
            (row["reason"] or "").split(". ")[0],
        ]
        for row in rows[:_SWEEP_ROWS]
    ]
    yield Table("", [*keys, "status", "µs", "critical path", "imbalance", "reason"], lines)
    if len(rows) > _SWEEP_ROWS:
        yield Paragraph(f"The other {len(rows) - _SWEEP_ROWS:,} rows are in the CSV and the JSON.")
    facts = [("Accuracy", note) for note in report["accuracy"][:4]]
    if timed := [row for row in rows if row["status"] == "ok" and row["duration_us"] is not None]:
        best = min(timed, key=lambda row: row["duration_us"])
        facts.insert(0, ("Fastest", f"{settings({key: best[key] for key in keys})}: {best['duration_us']:,.2f} µs"))
    yield Facts(facts)
    yield Paragraph("The largest part of the critical path may not be the limit, which `run` finds by experiment.")


def comparison_view(report: Report) -> Iterator[Block]:
    yield Heading(f"{report['tasks']:,} tasks against {report['chip']}, ranked by the time that could be saved")
    for warning in report["warnings"]:
        yield Paragraph(f"warning: {warning}", "warning")
    yield Facts(list(_comparison_totals(report)))
    rows = [
        [
            r["operator"] + " *" * bool(r["assumes"]),
            f"{r['shapes'].replace(',', '×').replace(';', ' ')} {r['dtype']}",
            *(cell(r[key]) for key in ("calls", "measured_us", "simulated_us")),
            cell(r["saving_us"]) + " ~" * (r["within_error"] and r["saving_us"] > 0),
            r["limiting_pipe"],
            cell(r["measured_pipe"]),
        ]
        for r in report["rows"]
    ]
    columns = [
        "operator",
        "inputs",
        "calls",
        "measured\nµs",
        "simulated\nµs",
        "could\nsave µs",
        "limited\nby",
        "busiest\non chip",
    ]
    yield Table("", columns, rows)
    notes = dict.fromkeys(f"* {r['operator']}: {r['assumes']}" for r in report["rows"] if r["assumes"])
    legend = (
        "Times are for one call, and the saving is over all calls, if they ran as fast as our default mapping. "
        "~ marks a gap that is within the model's validated error, or not validated."
    )
    yield Paragraph("\n".join([legend, *notes]))
    if skipped := report["skipped"]:
        rows = [[s["operator"], cell(s["calls"]), cell(s["total_us"]), s["reason"]] for s in skipped[:_SKIPPED_ROWS]]
        more = f", the longest {_SKIPPED_ROWS} of {len(skipped):,}" * (len(skipped) > _SKIPPED_ROWS)
        yield Table(f"Skipped{more}", ["operator", "calls", "total µs", "reason"], rows)


def _comparison_totals(report: Report) -> Iterator[tuple[str, str]]:
    talking = f", of which {report['communication_us']:,.2f} is communication" * bool(report["communication_us"])
    yield "Total", f"{report['total_us']:,.2f} µs measured{talking}"
    yield (
        "Covered",
        f"{report['covered_us']:,.2f} µs: {percent(report['covered_share'])} of the time that is not communication",
    )
    if report["covered_us"]:
        how = "each operator alone"
        if report["in_order"]:
            how = "in order, where an input is taken to be the latest output of its type and size"
            how += ", and what skipped tasks do to L2 is guessed" * bool(report["skipped"])
        gap = percent(report["simulated_us"] / report["covered_us"] - 1, signed=True)
        yield "Simulated", f"{report['simulated_us']:,.2f} µs for those ({gap}), {how}"
