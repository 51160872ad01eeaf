"""What a worker does with one candidate, on every problem: realise it, or simulate it."""

import hashlib
import re
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from ascsim.base.errors import ScenarioError
from ascsim.engine.bound import lower_bound
from ascsim.hardware.accuracy import trust
from ascsim.program.findings import Finding
from ascsim.program.instruction import Instruction
from ascsim.program.program import Program
from ascsim.runs.scenario import Scenario
from ascsim.runs.stages import Checks, Options, plan, run
from ascsim.studies.tuning.candidates import Choices


class Rejection(NamedTuple):
    constraint: str  # a finding's code, or the key that the host refused
    message: str


class Realised(NamedTuple):
    identity: bytes  # equal for candidates that come to the same instructions
    bound_us: float
    memory_share: float  # how much of the bound's two parts is the pools'


class Costed(NamedTuple):
    durations_us: list[float]
    mapping: dict[str, Any]
    bottleneck: dict[str, Any]  # of the longest problem
    imbalance: float
    accuracy: dict[str, Any]
    rejection: Rejection | None

    @property
    def us(self) -> float:
        return sum(self.durations_us)


def _applied(scenarios: Sequence[Scenario], choices: Choices) -> Iterator[Scenario]:
    return (scenario.replace({f"mapping.{key}": value for key, value in choices.items()}) for scenario in scenarios)


def _refused(error: Exception, scenarios: Sequence[Scenario]) -> Rejection:
    if not isinstance(error, ScenarioError):
        return Rejection(type(error).__name__, str(error))
    message = str(error)
    for scenario in scenarios:
        message = message.removeprefix(f"{scenario.source}: ")
    key = re.match(r"([\w.]+)(\[\d+\])?: ", message)
    return Rejection(key[1] if key else "refused by the host", message)


def _faulted(errors: Sequence[Finding]) -> Rejection | None:
    return Rejection(errors[0].code, errors[0].message) if errors else None


def realise(scenarios: Sequence[Scenario], limit: int, choices: Choices) -> Realised | Rejection:
    """Legality is whatever the host and the cheap checks say: capacity, alignment, field widths and event ids."""
    identity, bounds = hashlib.sha256(), []
    try:
        for scenario in _applied(scenarios, choices):
            planned = plan(scenario, max_instructions=limit)
            if rejection := _faulted(planned.errors):
                return rejection
            for part in _contents(planned.program):
                identity.update(part)
            bounds.append(lower_bound(planned.program, planned.chip, planned.warm))
    except Exception as error:  # a fault in a user's workload rules out only this candidate
        return _refused(error, scenarios)
    memory_share = sum(bound.memory_us for bound in bounds) / (sum(map(sum, bounds)) or 1)
    return Realised(identity.digest(), sum(bound.us for bound in bounds), memory_share)


def _contents(program: Program) -> Iterator[bytes]:
    """What the cores do, whichever lines asked for it."""
    numbers: dict[str, int] = {}

    def number(i: Instruction) -> int:
        operands = [(o.buffer.name, o.buffer.memory, o.address, o.dtype, o.pattern) for o, _ in i.accesses]
        described = repr((i.op, i.kind, i.pipe, operands, i.params, i.lanes, i.bypass, i.atomic, i.flag))
        return numbers.setdefault(described, len(numbers))

    alike = program.column(number, np.int32)
    yield from map(str.encode, numbers)
    for core in program.cores:
        yield from (core.name.encode(), alike.take(core.ids).tobytes(), core.offsets.tobytes())


def cost(scenarios: Sequence[Scenario], limit: int, checks: Checks, choices: Choices) -> Costed | Rejection:
    try:
        results = [run(scenario, Options(checks, max_instructions=limit)) for scenario in _applied(scenarios, choices)]
    except Exception as error:
        return _refused(error, scenarios)
    longest, plans = max(results, key=lambda result: result.duration_us), [result.plan for result in results]
    return Costed(
        [result.duration_us for result in results],
        # Keys that the host sets differently for each problem are left to it.
        {key: value for key, value in plans[0].mapping.items() if all(p.mapping.get(key) == value for p in plans)},
        longest.summary.bottleneck(),
        longest.summary.balance()["imbalance"],
        trust(longest.plan.chip, longest.plan.scenario, longest.plan.mapping),
        _faulted([error for result in results for error in result.errors]),
    )
