"""The views of a sequence, planned and run."""

from collections.abc import Iterator

from ascsim.reports.blocks import Block, Facts, Heading, Paragraph, Table, cell, percent, size
from ascsim.reports.run_view import (
    Report,
    check_facts,
    findings_view,
    settings,
    time_facts,
    traffic_text,
    verification_text,
)
from ascsim.reports.why_view import experiments_view

_RESOURCES_SHOWN = 4
_LEGEND = (
    "A step's limit is that whose relief saves it the most, or with a * the largest part of its critical path. "
    "Imbalance is its slowest core over the mean. Its error is the median on published timings like it, or - if its "
    "kernel has none."
)


def sequence_plan_view(report: Report) -> Iterator[Block]:
    yield Heading(f"{report['workload']} on {report['chip']}: plan")
    yield from _faults(report)
    yield Facts(list(_facts(report)))
    rows = [
        [step["name"], step["workload"], settings(step["reads"]), cell(step["instructions"]), settings(step["mapping"])]
        for step in report["steps"]
    ]
    yield Table("Steps", ["step", "workload", "reads", "instructions", "mapping"], rows)
    yield Paragraph("\n".join(report["notes"]))


def sequence_view(report: Report) -> Iterator[Block]:
    yield from answer_view(report)
    yield from detail_view(report)


def answer_view(report: Report) -> Iterator[Block]:
    """What a reader wants first: the findings, the time, and the step that takes most of it."""
    yield Heading(f"{report['workload']} on {report['chip']}")
    yield from _faults(report)
    yield Facts(list(_answers(report)))


def detail_view(report: Report) -> Iterator[Block]:
    yield Facts([*_headlines(report), *_facts(report)])
    columns = ["step", "workload", "start µs", "µs", "share", "limited by", "imbalance", "L2 hits", "error"]
    yield Table("Steps", columns, list(map(_row, report["steps"])))
    yield Paragraph(_LEGEND)
    if "explanation" in report:
        yield from experiments_view(report["explanation"])
    yield Paragraph("\n".join(report["notes"]))


def _faults(report: Report) -> Iterator[Block]:
    yield from findings_view(report)
    for warning in report["warnings"]:
        yield Paragraph(f"warning: {warning}", "warning")


def _row(step: Report) -> list[str]:
    return [
        step["name"],
        step["workload"],
        *(f"{step[key]:,.2f}" for key in ("start_us", "duration_us")),
        percent(step["share"]),
        step["bottleneck"]["resource"] + "*" * (step["bottleneck"]["method"] != "experiment"),
        cell(step["balance"]["imbalance"]),
        percent(step["traffic"]["l2_hit_rate"]),
        percent(step["accuracy"]["median_error"]),
    ]


def answered_step(report: Report) -> Report:
    """The one that the limit and the advice are about: that which was explained, or else the longest."""
    explained = report.get("explanation", {}).get("step")
    return next((step for step in report["steps"] if step["name"] == explained), _longest(report))


def _longest(report: Report) -> Report:
    steps: list[Report] = report["steps"]
    return max(steps, key=lambda step: step["duration_us"])


def _answers(report: Report) -> Iterator[tuple[str, str]]:
    count = len(report["steps"])
    parts = f"{count} step{'s' * (count > 1)}: kernels {report['kernel_us']:,.2f} + launches {report['launch_us']:,.2f}"
    yield from time_facts(report, parts)
    if "verification" in report:
        yield "Verification", f"{verification_text(report['verification'])}, with each step on inputs of its own"
    longest, about = _longest(report), answered_step(report)
    found = report.get("explanation") or about["explanation"]
    hint = f"`--step {longest['name']}` gives its own report."
    yield "Longest", f"The longest step is {longest['name']}, with {longest['share']:.0%} of the time. {hint}"
    yield "Limit", f"Step {about['name']}: {found['limit']}"
    yield "Advice", found["advice"]
    yield from check_facts(report)


def _headlines(report: Report) -> Iterator[tuple[str, str]]:
    shares = list(report["critical_path"]["by_resource"].items())[:_RESOURCES_SHOWN]
    yield "Critical path", ", ".join(f"{resource} {percent(share)}" for resource, share in shares)
    yield "Traffic", traffic_text(report["traffic"])


def _facts(report: Report) -> Iterator[tuple[str, str]]:
    memory = report["device_memory"]
    capacity = size(memory["capacity_bytes"])
    if layer := report.get("layer"):
        kind = f"{layer['mixer']} and {layer['mlp']}, as {layer['alike']} of its {layer['layers']} layers are"
        yield "Layer", f"{layer['index']} of {layer['model_type']}: {kind}"
        yield "Batch", f"{layer['tokens']:,} tokens in {layer['sequences']:,} sequences"
        yield "This layer", f"weights {size(memory['weight_bytes'])}, KV cache {size(memory['kv_cache_bytes'])}"
        weights, cache = memory["model_weight_bytes"], memory["model_kv_cache_bytes"]
        share = percent((weights + cache) / memory["capacity_bytes"])
        yield "Whole model", f"weights {size(weights)}, KV cache {size(cache)}: {share} of the chip's {capacity}"
    else:
        yield "Memory", f"its tensors take {size(memory['tensor_bytes'])} of the chip's {capacity}"
    if report["ignored_keys"]:
        yield "No effect", f"{', '.join(report['ignored_keys'])}: not used with this scheduler and problem"
