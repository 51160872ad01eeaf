"""What a worker does with one candidate, on every problem. It stops as soon as the candidate is out of the running."""

import hashlib
import re
import time
from collections.abc import Iterator, Mapping, Sequence
from math import inf
from typing import Any, NamedTuple

import numpy as np

from ascsim.base import progress
from ascsim.base.errors import ScenarioError
from ascsim.base.garbage import rare_collections
from ascsim.engine.bound import lower_bound
from ascsim.files.records import unstructure
from ascsim.files.text import fold
from ascsim.program.findings import Finding
from ascsim.program.program import Program
from ascsim.reports.sequence_report import accuracy_of
from ascsim.runs.record import Plan
from ascsim.runs.running import checked, finish, prepare
from ascsim.runs.scenario import Scenario, steps_of
from ascsim.runs.sequence_record import AnyPlan, AnyRun
from ascsim.runs.stages import Options, host_launch
from ascsim.studies.tuning.candidates import Choices
from ascsim.workloads.contract import Launch, Port

SMALL_ROWS = 50_000
"""Beyond this, the lower bound takes longer than the compiled engine, and recording is most of the work."""


class Trial(NamedTuple):
    choices: Choices
    settled: frozenset[bytes] = frozenset()  # identities that need not be simulated again
    prune_us: float = inf  # it is not simulated if its lower bound reaches this
    shortlist_us: float = inf  # below this it may be recommended, so it gets all checks and a description
    deadline: float = inf
    cleared: bytes | None = None  # an identity that has passed all checks already


class Rejection(NamedTuple):
    constraint: str  # a finding's code, or the key that the host refused
    message: str


class Description(NamedTuple):
    """What the host sets differently for each problem is left out."""

    durations_us: list[float]
    mapping: dict[str, Any]
    implied: dict[str, Any]
    ports: list[Port]
    bottleneck: dict[str, Any]  # of the longest problem
    imbalance: float
    accuracy: dict[str, Any]


class Outcome(NamedTuple):
    """A field is None if the trial stopped before it."""

    identity: bytes | None = None  # equal for candidates that come to the same instructions
    rows: int | None = None
    bound_us: float | None = None  # only if that ruled it out
    us: float | None = None
    description: Description | None = None
    rejection: Rejection | None = None
    seconds: float = 0.0


def applied(scenarios: Sequence[Scenario], choices: Choices) -> list[Scenario]:
    return [scenario.replace({f"mapping.{key}": value for key, value in choices.items()}) for scenario in scenarios]


def host_mapping(scenario: Scenario, limit: int) -> dict[str, Any]:
    """The scenario's mapping with the host's defaults, or as it is written if the host refuses it."""
    if steps := steps_of(scenario):
        return {fold(name): host_mapping(step, limit) for name, step in steps.scenarios.items()}
    try:
        filled = host_launch(scenario, limit).mapping
    except Exception:  # the baseline's own trial reports it
        filled = None
    return unstructure(scenario.mapping if filled is None else filled)


def attempt(scenarios: Sequence[Scenario], options: Options, trial: Trial) -> Outcome | None:
    """None if its time ran out. Legality is whatever the host and the checks say."""
    began = time.monotonic()
    try:
        with progress.until(trial.deadline), rare_collections():
            progress.report("starting", 0)
            outcome = _attempt(applied(scenarios, trial.choices), options, trial)
    except progress.OutOfTime:
        return None
    except Exception as error:  # a fault in a user's workload rules out only this candidate
        outcome = Outcome(rejection=_refused(error, scenarios))
    return outcome._replace(seconds=time.monotonic() - began)


def _attempt(scenarios: Sequence[Scenario], options: Options, trial: Trial) -> Outcome:
    prepared = [prepare(scenario, options.max_instructions) for scenario in scenarios]
    plans = [launch.plan for each in prepared for launch in each.launches]
    outcome = Outcome(_identity(plans), sum(map(_rows, plans)), rejection=_faulted([each.plan for each in prepared]))
    if _is_out(outcome, trial) or outcome.identity in trial.settled:
        return outcome
    is_sequence = bool(steps_of(scenarios[0]))  # the bound knows nothing of what an earlier step left in L2
    if not is_sequence and (bound_us := _bound_that_prunes(plans, trial.prune_us)) is not None:
        return outcome._replace(bound_us=bound_us)
    runs = [finish(each, options) for each in prepared]
    outcome = outcome._replace(us=(us := sum(run.duration_us for run in runs)), rejection=_faulted(runs))
    if us >= trial.shortlist_us or _is_out(outcome, trial):
        return outcome
    if outcome.identity != trial.cleared:
        runs = list(map(checked, runs, prepared))
    calls = [] if is_sequence else [each.launches[0].call for each in prepared]
    return outcome._replace(description=_described(scenarios[0], runs, calls), rejection=_faulted(runs))


def _rows(planned: Plan) -> int:
    return int(planned.program.counts.sum())


def _is_out(outcome: Outcome, trial: Trial) -> bool:
    """The baseline, which has no choices, is timed even if it is faulty."""
    return bool(outcome.rejection and trial.choices)


def _bound_that_prunes(plans: Sequence[Plan], prune_us: float) -> float | None:
    if prune_us == inf or max(map(_rows, plans)) > SMALL_ROWS:
        return None
    bound_us = sum(lower_bound(each.program, each.chip, each.warm, each.residue).us for each in plans)
    return bound_us if bound_us >= prune_us else None


def _refused(error: Exception, scenarios: Sequence[Scenario]) -> Rejection:
    if not isinstance(error, ScenarioError):
        return Rejection(type(error).__name__, str(error))
    message = str(error)
    for scenario in scenarios:
        message = message.removeprefix(f"{scenario.source}: ")
    key = re.match(r"([\w.]+)(\[\d+\])?: ", message)
    return Rejection(key[1] if key else "refused by the host", message)


def _faulted(results: Sequence[AnyPlan | AnyRun]) -> Rejection | None:
    errors: list[Finding] = [error for result in results for error in result.errors]
    return Rejection(errors[0].code, errors[0].message) if errors else None


def _identity(plans: Sequence[Plan]) -> bytes:
    digest = hashlib.sha256()
    for part in (part for planned in plans for part in _contents(planned.program)):
        digest.update(part)
    return digest.digest()


def _contents(program: Program) -> Iterator[bytes]:
    """What the cores do, whichever lines asked for it."""
    numbers: dict[str, int] = {}

    alike = program.column(lambda i: numbers.setdefault(repr((i.outline, i.params)), len(numbers)), np.int32)
    yield from map(str.encode, numbers)
    for core in program.cores:
        yield from (core.name.encode(), alike.take(core.ids).tobytes(), core.offsets.tobytes())


def _described(scenario: Scenario, runs: Sequence[AnyRun], calls: Sequence[Launch]) -> Description:
    longest, ports_of = max(runs, key=lambda run: run.duration_us), scenario.workload.ports
    each = [[Port(*port) for port in ports_of(call)] for call in calls] if ports_of else []
    ports = [
        alike[0]._replace(
            settings=_common([port.settings for port in alike]),
            caveats=list(dict.fromkeys(caveat for port in alike for caveat in port.caveats)),
        )
        for alike in zip(*each, strict=False)
    ]
    return Description(
        durations_us=[run.duration_us for run in runs],
        mapping=_common([run.plan.mapping for run in runs]),
        implied=_common([call.implied for call in calls] or [{}]),
        ports=ports,
        bottleneck=longest.summary.bottleneck(),
        imbalance=longest.summary.balance()["imbalance"],
        accuracy=accuracy_of(longest),
    )


def _common(tables: Sequence[Mapping[str, Any]]) -> dict[str, Any]:
    return {key: value for key, value in tables[0].items() if all(table.get(key) == value for table in tables)}
