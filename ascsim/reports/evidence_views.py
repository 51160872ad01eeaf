"""The views of validation and calibration."""

from collections.abc import Iterator

from ascsim.reports.blocks import Block, Facts, Heading, Paragraph, Table, cell, percent
from ascsim.reports.run_view import Report

_WORST_ROWS = 12
_ERRORS = ["rows", "failed", "median error", "90th percentile", "bias"]
_SIDES = {"held_out": "held out", "fitted": "used in calibration"}
_COVERAGE = (
    "A new source is left out of both the fit and the ranges. For a known one, the shipped models predict an eighth of "
    "the rows at a time, and the rest give the ranges. Only the rows of this validation take part."
)
_VERDICTS = (
    "The left-out loss is on each source by the fit without it. A constant that lowers it has earned its place. One "
    "that does not is needed if it clearly gains more on the fitted rows than it loses there. Any other is held at its "
    "starting value, as are the least useful where there are under four rows to a constant."
)


def validation_view(report: Report) -> Iterator[Block]:
    is_left_out, suites = report["sources_left_out"], report["summary"]
    has_sides = "held_out" in report and not is_left_out
    if is_left_out:
        yield Heading("With each row's source left out of calibration")
    overall = {"all": report["overall"]} if len(suites) > 1 else {}
    yield _errors("Predicted against measured", "suite", suites | overall, has_sides)
    if "groups" in report:
        yield _errors("By group", "group", report["groups"], has_sides)
    together = ", both parts together" * has_sides
    if report["sources"]:
        yield _errors(f"By source{together}", "source", dict(sorted(report["sources"].items())), False)
    rows = [[name, chip, *_cells(own)] for name, s in suites.items() for chip, own in sorted(s["chips"].items())]
    yield Table(f"By chip{together}", ["suite", "chip", *_ERRORS], rows)
    yield Facts([*_order_facts(report, ""), *(_order_facts(report["held_out"], ", held out") if has_sides else ())])
    if "coverage" in report and report["coverage"]["new_source"]["rows"]:
        yield from _coverage(report["coverage"])
    if report["series"]:
        rows = [[s["series"], cell(s["rows"]), s["ranked_first"], percent(s["regret"])] for s in report["series"]]
        yield Table("Ways to solve one problem", ["series", "rows", "ranked first", "slower than the best by"], rows)
    rows = [
        [r["id"], cell(r["measured_us"]), cell(r["predicted_us"]), percent(r["error"], signed=True), r["failure"] or ""]
        for r in sorted(report["rows"], key=lambda row: (not row["failure"], -abs(row["error"])))[:_WORST_ROWS]
    ]
    yield Table("Worst rows", ["id", "measured µs", "predicted µs", "error", "failure"], rows)


def _cells(errors: Report) -> list[str]:
    shares = percent(errors["median_error"]), percent(errors["p90_error"]), percent(errors["bias"], signed=True)
    return [cell(errors["rows"]), cell(errors["failed"]), *shares]


def _errors(title: str, column: str, parts: Report, has_sides: bool) -> Table:
    if not has_sides:
        return Table(title, [column, *_ERRORS], [[name, *_cells(own)] for name, own in parts.items() if own["rows"]])
    sides = [(name, label, own[side]) for name, own in parts.items() for side, label in _SIDES.items()]
    rows = [[name, label, *_cells(own)] for name, label, own in sides if own["rows"]]
    return Table(title, [column, "part", *_ERRORS], rows)


def _order_facts(part: Report, suffix: str) -> Iterator[tuple[str, str]]:
    order, pipe, scalar = part["order"], part["busiest_pipe"], part["scalar"]
    if order["pairs"]:
        tied = f"; {part['tied_pairs']} of the rest get the same time" * bool(part["tied_pairs"])
        yield (
            f"Order{suffix}",
            f"{_share(order['right'], order['pairs'])} pairs that differ by over 5 % are in the right order{tied}",
        )
    if pipe["rows"]:
        error = f"its time is off by {percent(pipe['median_error'])} at the median"
        yield f"Busiest pipe{suffix}", f"right in {_share(pipe['right'], pipe['rows'])} rows; {error}"
    if scalar["rows"]:
        close = f"within 1.5 times in {_share(scalar['close'], scalar['rows'])} rows"
        yield f"Scalar time{suffix}", f"{scalar['median_ratio']:.2f} of the chip's at the median; {close}"


def _share(count: int, total: int) -> str:
    return f"{count} of {total} ({100 * count / total:.0f} %)" if total else "-"


def _coverage(coverage: Report) -> Iterator[Block]:
    sides = [
        {"all": side, "held out": side["held_out"], **side["groups"], **side["sizes"], **side["chips"]}
        for side in coverage.values()
    ]
    rows = [
        [name, *(_share(side[name]["inside"], side[name]["rows"]) if name in side else "-" for side in sides)]
        for name, part in sides[0].items()
        if part["rows"]
    ]
    yield Table("Measurements inside their ranges", ["rows", "from a new source", "from a known one"], rows)
    yield Paragraph(_COVERAGE)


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
