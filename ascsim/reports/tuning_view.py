"""The tuner's answer, and how to carry it to a real kernel."""

from collections.abc import Iterator, Mapping

import tomli_w

from ascsim.reports.blocks import Block, Code, Facts, Heading, Paragraph, Table, cell, percent
from ascsim.reports.run_view import Report, settings

_FATES = {
    "simulated": "simulated",
    "pruned": "ruled out by the lower bound",
    "rejected": "illegal",
    "duplicates": "the same kernel as another",
    "untried": "left when the budget ran out",
}
_ANSWERS = {"changes": "fewest changes", "best": "best"}


def tuning_view(report: Report) -> Iterator[Block]:
    baseline, best, search = report["baseline"], report["best"], report["search"]
    problems = f", over {report['problems']} problems" * (report["problems"] > 1)
    yield Heading(f"Tuning {report['workload']} on {report['chip']}{problems}")
    if search["warning"]:
        yield Paragraph(search["warning"], "warning")
    yield from _ranking(report)
    if baseline["reason"]:
        yield Paragraph(f"The baseline cannot be used. {baseline['reason']}", "error")
    verdict = "The best is proven optimal in this space." if search["proven"] else "A larger budget may find better."
    counts = ", ".join(f"{search[key]:,} {label}" for key, label in _FATES.items() if search[key])
    yield Facts(
        [
            *[("Fewest changes", _fewest(best, baseline))] * bool(best["changes"]),
            ("Change", report["change"]),
            ("Search", f"{search['candidates']:,} candidates: {counts}. {verdict}"),
            ("Accuracy", report["accuracy"]["note"]),
        ]
    )
    if report["rejected"]:
        rows = [[r["constraint"], cell(r["count"]), r["example"].split(". ")[0]] for r in report["rejected"]]
        yield Table("Rejected", ["constraint", "candidates", "for example"], rows)
    for port in report["ports"] if best["changes"] else ():
        yield from _port(port)
    lines = [
        tomli_w.dumps({key: value}) if not isinstance(value, list) else f"{key} = {value}\n"
        for key, value in best["mapping"].items()
        if not isinstance(value, Mapping)
    ]
    tables = {key: value for key, value in best["mapping"].items() if isinstance(value, Mapping) and value}
    yield Code("[mapping]\n" + "".join(lines) + (f"\n{tomli_w.dumps({'mapping': tables})}" if tables else ""))


def _ranking(report: Report) -> Iterator[Block]:
    baseline = report["baseline"]
    rows = [["baseline", cell(baseline["duration_us"]), "", _limit(baseline), settings(baseline["choices"])]]
    for rank, entry in enumerate(report["rows"], 1):
        gain = percent(entry["gain"], signed=True) + " *" * bool(entry["within_error"] and entry["gain"])
        rows.append([str(rank), cell(entry["duration_us"]), gain, _limit(entry), settings(entry["choices"])])
    yield Table("", ["", "µs", "time saved", "limited by", "choices"], rows)
    if any(entry["within_error"] and entry["gain"] for entry in report["rows"]):
        yield Paragraph("* Smaller than the model's validated error, or not validated. Confirm it on a board.")


def _limit(entry: Report) -> str:
    return f"{entry['bottleneck']['resource']} {entry['bottleneck']['share']:.0%}" if entry["bottleneck"] else "-"


def _fewest(best: Report, baseline: Report) -> str:
    changes = {key: "the host's default" if value is None else value for key, value in best["changes"].items()}
    saved = f", {1 - best['changes_us'] / baseline['duration_us']:.1%} saved" if baseline["duration_us"] else ""
    doubt = " Time ran out before it was shown that each is needed." * (not best["changes_minimal"])
    return f"{settings(changes)}: {best['changes_us']:,.2f} µs{saved}.{doubt}"


def _port(port: Report) -> Iterator[Block]:
    """The two answers share a column where they agree."""
    answers = {"best": port["best"]} if port["changes"] == port["best"] else {v: port[k] for k, v in _ANSWERS.items()}
    columns = [port["baseline"], *(answer["settings"] for answer in answers.values())]
    names = dict.fromkeys(name for column in reversed(columns) for name in column)
    rows = [[name, *(str(column.get(name, "-")) for column in columns)] for name in names]
    yield Table(f"In {port['target']}", ["", "baseline", *answers], rows)
    yield Facts([(label.capitalize(), _work(answer)) for label, answer in answers.items()])


def _work(answer: Report) -> str:
    parts = "; ".join(f"{what}, for {key}" for key, what in answer["rewrites"].items())
    rewrite = f"The kernel must be rewritten: {parts}." if parts else "No change needs the kernel rewritten."
    return " ".join([rewrite, *answer["caveats"]])
