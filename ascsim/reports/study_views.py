"""The views of chips, and of jobs made of many runs."""

from collections.abc import Iterator

from ascsim.base.errors import brief
from ascsim.reports.blocks import Block, Facts, Heading, Paragraph, Table, cell, percent
from ascsim.reports.run_view import Report, settings

_WORST_ROWS, _SWEEP_ROWS, _SKIPPED_ROWS = 12, 300, 25
_VERDICTS = (
    "The left-out loss is on each source by the fit without it. A constant that lowers it has earned its place. One "
    "that does not is needed if it clearly gains more on the fitted rows than it loses there. Any other is held at its "
    "starting value, as are the least useful where there are under four rows to a constant."
)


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
    yield Table("", [*keys, "status", "µs", "limited by", "imbalance", "reason"], lines)
    if len(rows) > _SWEEP_ROWS:
        yield Paragraph(f"The other {len(rows) - _SWEEP_ROWS:,} rows are in the CSV and the JSON.")
    facts = [("Accuracy", note) for note in report["accuracy"][:4]]
    if timed := [row for row in rows if row["status"] == "ok" and row["duration_us"] is not None]:
        best = min(timed, key=lambda row: row["duration_us"])
        facts.insert(0, ("Fastest", f"{settings({key: best[key] for key in keys})}: {best['duration_us']:,.2f} µs"))
    yield Facts(facts)


def validation_view(report: Report) -> Iterator[Block]:
    def line(suite: str, part: str, errors: Report) -> list[str]:
        counts = cell(errors["rows"]), cell(errors["failed"])
        return [suite, part, *counts, percent(errors["median_error"]), percent(errors["p90_error"])]

    columns, suites = ["rows", "failed", "median error", "90th percentile"], report["summary"].items()
    sides = {"held_out": "held out", "fitted": "used in calibration"}
    rows = [
        line(name, label, s[side]) for name, s in suites for side, label in sides.items() if s.get(side, {}).get("rows")
    ]
    rows = rows or [line(name, "all", s) for name, s in suites]
    yield Table("Predicted against measured", ["suite", "part", *columns], rows)
    rows = [line(name, chip, errors) for name, s in suites for chip, errors in sorted(s["chips"].items())]
    yield Table("By chip" + ", both parts together" * ("held_out" in report), ["suite", "chip", *columns], rows)
    yield Facts(
        [*_order_facts(report, ""), *(_order_facts(report["held_out"], ", held out") if "held_out" in report else ())]
    )
    if report["series"]:
        rows = [[s["series"], cell(s["rows"]), s["ranked_first"], percent(s["regret"])] for s in report["series"]]
        yield Table("Ways to solve one problem", ["series", "rows", "ranked first", "slower than the best by"], rows)
    rows = [
        [r["id"], cell(r["measured_us"]), cell(r["predicted_us"]), percent(r["error"], signed=True), r["failure"] or ""]
        for r in sorted(report["rows"], key=lambda row: (not row["failure"], -abs(row["error"])))[:_WORST_ROWS]
    ]
    yield Table("Worst rows", ["id", "measured µs", "predicted µs", "error", "failure"], rows)


def _order_facts(part: Report, suffix: str) -> Iterator[tuple[str, str]]:
    order, pipe = part["order"], part["busiest_pipe"]
    if order["pairs"]:
        yield (
            f"Order{suffix}",
            f"{order['right']} of {order['pairs']} pairs that differ by over 5 % are in the right order",
        )
    if pipe["rows"]:
        yield (
            f"Busiest pipe{suffix}",
            f"right in {pipe['right']} of {pipe['rows']} rows; its time is off by {percent(pipe['median_error'])} at "
            "the median",
        )


def calibration_view(report: Report) -> Iterator[Block]:
    def line(c: Report) -> list[str]:
        return [c["model"], c["key"], f"{c['start']:g}", f"{c['value']:g}", "{:g} to {:g}".format(*c["bounds"])]

    columns = ["model", "figure", "from", "to", "bounds"]
    if judged := [c for c in report["constants"] if "verdict" in c]:
        losses = "left_out_loss", "left_out_loss_if_held", "fitted_gain"
        rows = [[*line(c), *(f"{c[key]:.2f}" for key in losses), c["verdict"]] for c in judged]
        yield Table("Constants", [*columns, "left-out\nloss", "if\nheld", "gain on\nown rows", "verdict"], rows)
        yield Paragraph(_VERDICTS)
    else:
        yield Table("Constants that moved", columns, [line(c) for c in report["constants"] if c["value"] != c["start"]])
    if skipped := report["skipped"]:
        reasons = {why: [name for name in skipped if skipped[name] == why] for why in skipped.values()}
        rows = [
            [cell(len(names)), ", ".join(names[:3]) + ", ..." * (len(names) > 3), why] for why, names in reasons.items()
        ]
        yield Table("Skipped", ["rows", "id", "reason"], rows)
    medians = "fitted_median_error_before", "fitted_median_error_after"
    if len(report["suites"]) > 1:
        rows = [[name, cell(s["rows"]), *(percent(s[key]) for key in medians)] for name, s in report["suites"].items()]
        yield Table("Median error on the fitted rows", ["suite", "rows", "before", "after"], rows)
    before, after = (percent(report[key]) for key in medians)
    files = " and ".join(report[key] for key in ("out", "folds") if key in report)
    yield Paragraph(
        f"Wrote {files}. On the {report['rows']} fitted rows, the median error went from {before} to {after}. "
        "That is not its accuracy: for that, run `ascsim validate` on timings that it has not seen."
    )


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
        gap = percent(report["simulated_us"] / report["covered_us"] - 1, signed=True)
        yield "Simulated", f"{report['simulated_us']:,.2f} µs for those ({gap}), {how}"
