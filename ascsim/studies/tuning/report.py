"""The tuner's answer, as plain data."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from math import prod
from typing import Any, get_args

from ascsim.base.displayable import SCHEMA
from ascsim.base.errors import ScenarioError
from ascsim.files.records import unstructure
from ascsim.hardware.accuracy import is_within_error
from ascsim.studies.tuning.candidates import fair_count, with_inner_keys
from ascsim.studies.tuning.changes import Changes
from ascsim.studies.tuning.trials import Description, Rejection
from ascsim.studies.tuning.tuner import Fate, Tuner
from ascsim.workloads.contract import Port

Table = dict[str, Any]


def report(tuner: Tuner, changes: Changes | None) -> Table:
    scenarios, search, rejected = tuner.bench.scenarios, _search(tuner), _rejected(tuner.rejections)
    if changes is None or search["rejected"] == search["candidates"]:
        raise ScenarioError(
            f"no legal mapping was found among {search['candidates']:,} candidates. The constraint that excluded the "
            f"most, {rejected[0]['count']:,}, is {rejected[0]['constraint']}. For example: {rejected[0]['example']}"
        )
    assert tuner.baseline is not None
    before, best, fault = tuner.baseline.description, tuner.found[0].description, tuner.baseline.rejection
    start = _entry(tuner, before) | {"reason": fault and f"{fault.constraint}: {fault.message}"}
    rows = [_entry(tuner, entry.description, entry.choices) for entry in tuner.found[: tuner.top]]
    rows[0] |= {
        "changes": dict.fromkeys(changes.fewest.choices) | unstructure(changes.fewest.choices),
        "changes_us": changes.fewest.us,
        "changes_minimal": changes.is_minimal,
    }
    return {
        "schema": SCHEMA,
        "workload": scenarios[0].workload.name,
        "chip": scenarios[0].chip.name,
        "problems": len(scenarios),
        "baseline": start,
        "best": rows[0],
        "rows": rows,
        "change": _change(start, rows[0], search),
        "search": search,
        "ports": _ports(before, changes.fewest.description, best),
        "space": unstructure(tuner.space),
        "rejected": rejected,
        "accuracy": best.accuracy,
    }


def _search(tuner: Tuner) -> Table:
    total, tried, fair = prod(map(len, tuner.space.values())), tuner.fates.total(), fair_count(tuner.space)
    warning = (
        f"The budget ended before a fair search: {tried:,} of {total:,} candidates were tried, and a fair one needs "
        f"{fair:,} or more. Raise --seconds or --runs, or narrow the space with --vary."
    )
    return {
        "candidates": total,
        **{fate: tuner.fates[fate] for fate in get_args(Fate)},
        "untried": total - tried,
        "proven": tried == total,
        "fair": tried >= fair,
        "warning": None if tried >= fair else warning,
    }


def _rejected(rejections: Sequence[Rejection]) -> list[Table]:
    examples = {rejection.constraint: rejection.message for rejection in reversed(rejections)}
    return [
        {"constraint": constraint, "count": count, "example": examples[constraint]}
        for constraint, count in Counter(rejection.constraint for rejection in rejections).most_common()
    ]


def _entry(tuner: Tuner, described: Description | None, chosen: Iterable[str] = ()) -> Table:
    if described is None:
        written = tuner.bench.scenarios[0].to_dict()["mapping"]
        return {"mapping": written, "choices": {}, "duration_us": None, "bottleneck": None}
    us, baseline_us = sum(described.durations_us), tuner.baseline and tuner.baseline.us
    gain, keys = 1 - us / baseline_us if baseline_us else None, with_inner_keys(described.mapping)
    return {
        "mapping": described.mapping,
        "choices": {key: keys[key] for key in (*tuner.space, *chosen) if key in keys},
        "duration_us": us,
        "durations_us": described.durations_us,
        "gain": gain,
        "within_error": gain is not None and is_within_error(gain, described.accuracy),
        "bottleneck": described.bottleneck,
        "imbalance": described.imbalance,
    }


def _ports(before: Description | None, fewest: Description, best: Description) -> list[Table]:
    """For each real kernel, its settings in the baseline, with the fewest changes, and at the best."""
    earlier = {port.target: port.settings for port in before.ports} if before else {}
    return [
        {
            "target": own.target,
            "baseline": dict(earlier.get(own.target, {})),
            "changes": _carried(own, fewest, before),
            "best": _carried(other, best, before),
        }
        for own, other in zip(fewest.ports, best.ports, strict=False)
    ]


def _carried(port: Port, after: Description, before: Description | None) -> Table:
    """A key that only comes with another, as a scheduler's own do, is no change of its own."""
    old = before.mapping if before else {}
    changed = [key for key, value in after.mapping.items() if old.get(key, value) != value]
    rewrites = {key: port.rewrites[key] for key in changed if key in port.rewrites}
    return {"settings": dict(port.settings), "rewrites": rewrites, "caveats": list(port.caveats)}


def _change(before: Mapping[str, Any], after: Mapping[str, Any], search: Mapping[str, Any]) -> str:
    if not before["bottleneck"]:
        return f"The best is limited by {after['bottleneck']['resource']}."
    if before["mapping"] == after["mapping"]:
        if search["fair"]:
            return "Nothing that was tried beats the baseline."
        return "The baseline stands only because the search was cut short. A better mapping may well exist."
    old, new = before["bottleneck"], after["bottleneck"]
    if old["resource"] == new["resource"]:
        limit = (
            f"The limit stays {old['resource']}, going from {old['share']:.0%} to {new['share']:.0%} of the critical "
            "path"
        )
    else:
        limit = f"The limit moves from {old['resource']} ({old['share']:.0%}) to {new['resource']} ({new['share']:.0%})"
    return f"{limit}, and the slowest core from {before['imbalance']:.2f} to {after['imbalance']:.2f} times the mean."
