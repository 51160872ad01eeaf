"""Any scenario through the stages. One of several launches keeps GM, L2 and the cores' modes, as a Device does."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from attrs import evolve

from ascsim.base import progress
from ascsim.base.garbage import rare_collections
from ascsim.engine.l2 import EMPTY, L2, full_of_others
from ascsim.files.inputs import Inputs
from ascsim.recorder.request import MAX_INSTRUCTIONS
from ascsim.runs import stages
from ascsim.runs.links import Links
from ascsim.runs.record import Run
from ascsim.runs.scenario import Scenario, Steps, holding, naming, steps_of
from ascsim.runs.sequence_record import AnyPlan, AnyRun, PlannedStep, SequencePlan, SequenceRun
from ascsim.runs.stages import DEFAULTS, FRESH_CHIP, AnyScenario, Options, Recorded, as_scenario

_NOT_SIMULATED = "Communication between chips and gaps on the host are not simulated: the steps run back to back."


class Prepared(NamedTuple):
    """A scenario with each of its launches recorded."""

    plan: AnyPlan
    launches: Sequence[Recorded]


def plan(scenario: AnyScenario, *, max_instructions: int = MAX_INSTRUCTIONS) -> AnyPlan:
    """Tile, schedule and record the kernel, or that of each step, without simulating it."""
    scenario = as_scenario(scenario)
    with progress.job(), rare_collections(), naming(scenario.source):
        return prepare(scenario, max_instructions).plan


def run(scenario: AnyScenario, options: Options = DEFAULTS, *, verify: bool = False, seed: int = 0) -> AnyRun:
    """With `verify`, each launch also computes values from `seed`, and compares them with its workload's reference."""
    scenario = as_scenario(scenario)
    with progress.job(), rare_collections(), naming(scenario.source), Inputs().reading() as read:
        prepared = prepare(scenario, options.max_instructions, seed if verify else None)
        if read.digests:  # the user's code opened files as it ran
            prepared = prepared._replace(plan=evolve(prepared.plan, origin=holding(scenario, read)))
        return finish(prepared, options)


def prepare(scenario: Scenario, limit: int, seed: int | None = None) -> Prepared:
    if steps := steps_of(scenario):
        return _prepare_steps(scenario, steps, limit, seed)
    recorded = stages.record_launch(scenario, stages.host_launch(scenario, limit, seed is not None), limit, seed)
    return Prepared(recorded.plan, [recorded])


def _prepare_steps(scenario: Scenario, steps: Steps, limit: int, seed: int | None) -> Prepared:
    """Every host goes first, so that a fault in the last step is reported at once."""
    links, calls, reads, outline = Links(), {}, {}, steps.outline
    for step in outline.steps:
        with naming(f"step '{step.name}'"):
            calls[step.name] = stages.host_launch(steps.scenarios[step.name], limit, seed is not None)
            reads[step.name] = links.add(step, calls[step.name])
    launches: dict[str, Recorded] = {}
    modes = FRESH_CHIP.modes
    for name, call in calls.items():
        with naming(f"step '{name}'"):
            launches[name] = stages.record_launch(steps.scenarios[name], call, limit, seed, links.gm, modes)
        modes = launches[name].modes
    memory = {"capacity_bytes": scenario.chip.memory_bytes, "tensor_bytes": links.tensor_bytes, **outline.memory}
    if links.tensor_bytes > scenario.chip.memory_bytes and not outline.memory:  # which has its own account
        links.warnings.append("its tensors do not all fit the chip's memory at once.")
    remarks = {"notes": [_NOT_SIMULATED, *outline.notes], "warnings": [*outline.warnings, *links.warnings]}
    planned = SequencePlan(
        name=scenario.workload.name,
        chip=scenario.chip,
        scenario=scenario.to_dict(),
        steps=tuple(PlannedStep(name, launch.plan, reads[name]) for name, launch in launches.items()),
        details={**outline.details, "device_memory": memory, **remarks},
        warm=scenario.l2 == "warm",
        origin=scenario,
    )
    return Prepared(planned, list(launches.values()))


def finish(prepared: Prepared, options: Options) -> AnyRun:
    """Simulate it, and run the checks that are left."""
    planned, launches = prepared
    if not isinstance(planned, SequencePlan):
        return evolve(stages.finish(planned, launches[0].call, options)[0], verification=launches[0].verification)
    runs = (run for run, _ in _in_turn(launches, options, _starting_l2(planned, launches, options)))
    return SequenceRun(planned, dict(zip((step.name for step in planned.steps), runs, strict=False)))


def _starting_l2(planned: SequencePlan, launches: Sequence[Recorded], options: Options) -> L2:
    """`warm` is what a first pass leaves. `model` is as dirty as that, but full of other tensors."""
    state, l2 = planned.scenario["l2"], EMPTY
    for _, left in _in_turn(launches, options._replace(checks="cheap"), EMPTY) if state in ("warm", "model") else ():
        l2 = left
    if state in ("cold", "warm"):
        return l2
    return full_of_others(planned.chip.l2_capacity_bytes, 1.0 if state == "dirty" else l2.dirty_share)


def _in_turn(launches: Sequence[Recorded], options: Options, l2: L2) -> Iterator[tuple[Run, L2]]:
    """Each with the L2 that it leaves. Nothing runs after a hang."""
    for launch in launches:
        done, left = stages.finish(evolve(launch.plan, l2=l2), launch.call, options)
        l2 = left or EMPTY
        yield evolve(done, verification=launch.verification), l2
        if done.hung:
            return


def checked(done: AnyRun, prepared: Prepared) -> AnyRun:
    """With the findings of the costly checks too."""
    if isinstance(done, Run):
        return stages.checked(done, prepared.launches[0].call, "all")
    ran = zip(done.steps.items(), prepared.launches, strict=False)
    return evolve(done, steps={name: stages.checked(step, launch.call, "all") for (name, step), launch in ran})
