"""What would help: the kernel simulated again, with one thing changed each time."""

from collections.abc import Iterator, Mapping
from itertools import islice, zip_longest
from typing import Any

from attrs import frozen

from ascsim.base import progress
from ascsim.base.displayable import SCHEMA, Displayable
from ascsim.base.errors import AscsimError
from ascsim.engine.simulate import simulate
from ascsim.hardware.accuracy import is_within_error
from ascsim.reports.run_report import run_report
from ascsim.runs.record import Run
from ascsim.runs.running import run
from ascsim.runs.scenario import Scenario, declared_space
from ascsim.runs.sequence_record import SequenceRun

Trials = Iterator[tuple[str, float]]
"""Each a change, and the duration with it."""

_MAPPING_RUNS, _WORTHWHILE = 16, 0.02

# Per limiting resource, a better chip to try: its description, and the factor on each figure.
_WHAT_IFS: dict[str, tuple[str, dict[str, float]]] = {
    "DRAM": ("twice the DRAM bandwidth", {"dram_gb_per_s": 2}),
    "L2": ("twice the L2 bandwidth", {"l2_gb_per_s": 2}),
    "S": (
        "half the cost of a scalar access or call",
        dict.fromkeys([f"scalar_{kind}_cycles" for kind in ("ub", "call", "reload", "queue", "miss")], 0.5),
    ),
    "V": ("half the vector latency", dict.fromkeys(["vector_latency_cycles", "vector_long_latency_cycles"], 0.5)),
    "MTE2": ("half the load latency", dict.fromkeys(["load_latency_cycles", "miss_latency_cycles"], 0.5)),
}


@frozen(eq=False, repr=False)
class Explanation(Displayable):
    """`limit` and `advice` are a sentence each. Every gain in them is one of the `experiments`."""

    _view, _main_table = "explanation", "experiments"

    limit: str
    advice: str
    critical_path: Mapping[str, Any]
    experiments: list[dict[str, Any]]

    def to_dict(self) -> dict[str, Any]:
        sentences = {"schema": SCHEMA, "limit": self.limit, "advice": self.advice}
        return sentences | {"critical_path": dict(self.critical_path), "experiments": self.experiments}


def explain(result: Run) -> Explanation:
    """A step of a sequence tries no other mapping here, since alone it would not find L2 as it did."""
    alone = result.plan.origin if result.plan.l2 is None else None
    mappings = _other_mappings(result, alone, "mapping")
    return _explained(result, result.duration_us, {"mapping": mappings, "hardware": _other_chips(result)})


def explain_step(sequence: SequenceRun, name: str) -> Explanation:
    """The durations and gains are those of the whole sequence."""
    step, total_us = sequence.steps[name], sequence.duration_us
    chips = ((f"{change}, in {name} alone", total_us - step.duration_us + us) for change, us in _other_chips(step))
    mappings = _other_mappings(step, sequence.plan.origin, f"mapping.{name}")
    return _explained(step, total_us, {"mapping": mappings, "hardware": chips})


def _explained(result: Run, baseline_us: float, trials: Mapping[str, Trials]) -> Explanation:
    report = run_report(result)
    limit, advice = report["explanation"]["limit"], report["explanation"]["advice"]
    experiments: list[dict[str, Any]] = []
    with progress.job():
        for kind, own in () if result.hung else trials.items():
            experiments += [
                {"kind": kind, "change": change, "duration_us": us, "gain": 1 - us / baseline_us}
                for change, us in sorted(own, key=lambda trial: trial[1])
            ]
    if experiments and experiments[0]["kind"] == "mapping" and experiments[0]["gain"] > _WORTHWHILE:
        best = experiments[0]
        doubt = ", a gain too small or too little validated to count on" * is_within_error(
            best["gain"], report["accuracy"]
        )
        advice = (
            f"Try {best['change']}: simulated again, it takes {best['duration_us']:,.2f} µs, "
            f"{best['gain']:.1%} less{doubt}."
        )
    return Explanation(limit, advice, report["critical_path"], experiments)


def _other_mappings(result: Run, whole: Scenario | None, table: str) -> Trials:
    """One step away in the launch's own space, taking each key in turn. `table` is where `whole` has those keys."""
    scenario, chosen = result.plan.origin, result.plan.mapping
    if whole is None or scenario is None or (space := declared_space(scenario)) is None:
        return
    options = [
        [(key, value) for value in values if value is not None and value != chosen.get(key)]
        for key, values in space.items()
    ]
    changes = list(islice((change for turn in zip_longest(*options) for change in turn if change), _MAPPING_RUNS))
    for done, (key, value) in enumerate(changes):
        progress.report("trying other mappings", done / len(changes))
        try:
            other = run(whole.replace({f"{table}.{key}": value}))
        except AscsimError:
            continue
        if not other.errors:
            yield f"{table}.{key} = {str(value).lower() if isinstance(value, bool) else value}", other.duration_us


def _other_chips(result: Run) -> Trials:
    """The same instructions, on a chip that is better where the critical path spends its time."""
    plan, shares = result.plan, result.summary.critical_shares["by_resource"]
    trials = [
        (
            change,
            plan.chip.override({key: getattr(plan.chip, key) * factor for key, factor in factors.items()}),
            plan.warm,
        )
        for resource, (change, factors) in _WHAT_IFS.items()
        if shares.get(resource, 0) > 0.1
    ]
    for change, chip, warm in trials + [("a warm L2", plan.chip, True)] * (not plan.warm):
        timeline = simulate(plan.program, chip, warm=warm, l2=plan.l2, residue=plan.residue).timeline
        yield change, chip.us(timeline.kernel_cycles + timeline.launch_cycles)
