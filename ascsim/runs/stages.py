"""The stages of one launch: host, record, simulate, check."""

from collections.abc import Mapping
from types import MappingProxyType
from typing import Any, NamedTuple

from attrs import evolve

from ascsim.base import progress
from ascsim.base.choices import Checks, EngineChoice, L2State
from ascsim.base.errors import ScenarioError, brief
from ascsim.base.garbage import rare_collections
from ascsim.checks.registry import CHECKS, Evidence, chosen, run_checks
from ascsim.engine.l2 import L2
from ascsim.engine.residue import residue_of
from ascsim.engine.simulate import simulate
from ascsim.files.records import Positive, convert, unstructure
from ascsim.files.text import StrPath
from ascsim.hardware.chip import Chip
from ascsim.lang.kernel import Kernel
from ascsim.program.findings import Finding, once_per_cause
from ascsim.recorder.recording import Recording
from ascsim.recorder.request import MAX_INSTRUCTIONS, CoreModes, Request
from ascsim.runs.arguments import Arguments, named_placeholders
from ascsim.runs.gm import GlobalMemory
from ascsim.runs.limits import Limits
from ascsim.runs.record import Plan, Run
from ascsim.runs.scenario import Scenario, origin_of, own_code
from ascsim.runs.sources import sources_of
from ascsim.runs.verification import Verification, seeded_inputs, verify_outputs
from ascsim.workloads.contract import Launch
from ascsim.workloads.needs import Needs, judged_by

MAX_BLOCKS = 65_535

AnyScenario = Scenario | Mapping[str, Any] | StrPath


class Options(NamedTuple):
    """How any launch is run. `Options.of` takes a user's words."""

    checks: Checks = "cheap"
    engine: EngineChoice = "auto"
    max_instructions: int = MAX_INSTRUCTIONS

    @classmethod
    def of(cls, checks: object, engine: object, max_instructions: int = MAX_INSTRUCTIONS) -> "Options":
        return cls(convert(Checks, checks, "checks"), convert(EngineChoice, engine, "engine"), max_instructions)


class Leftovers(NamedTuple):
    """What one launch leaves on a chip for the next, besides GM."""

    l2: L2 | None = None  # None if there is no next
    modes: CoreModes = MappingProxyType({})


class Recorded(NamedTuple):
    """A scenario's launch, ready to be simulated."""

    plan: Plan
    call: Launch
    verification: Verification | None
    modes: CoreModes  # as it leaves them


DEFAULTS, FRESH_CHIP = Options(), Leftovers()


def as_scenario(scenario: AnyScenario) -> Scenario:
    if isinstance(scenario, Scenario):
        return scenario
    return Scenario.from_dict(scenario) if isinstance(scenario, Mapping) else Scenario.load(scenario)


def run_kernel(
    call: Launch, arguments: Arguments, chip: Chip, options: Options, start: L2State, found: Leftovers = FRESH_CHIP
) -> tuple[Run, Leftovers]:
    """A kernel with no scenario."""
    with progress.job(), rare_collections():
        values, limit = arguments.all_have_values, options.max_instructions
        planned, recording = _record(call, arguments, chip, values, limit, found.modes)
        planned = _with_sources(_starting(planned, start, arguments), call, recording.sources)
        finished, l2 = finish(evolve(planned, l2=found.l2), call, options)
    arguments.deliver({i.dst.buffer for i in planned.program.instructions if i.dst}, recording.gm)
    return finished, Leftovers(l2, recording.modes)


def host_launch(scenario: Scenario, max_instructions: int, verify: bool = False) -> Launch:
    """What the workload's host code decides, if that is within the limits."""
    workload, limits = scenario.workload, Limits(scenario.chip, max_instructions, verify)
    with own_code(scenario), judged_by(limits.check):
        if workload.size:
            limits.check(Needs(workload.size(scenario.problem, scenario.mapping)))
        call = workload.tiling(scenario.problem, scenario.mapping, scenario.chip)
    if not isinstance(call, Launch):
        raise ScenarioError(f"workload: its tiling must return an ascsim.Launch, not {brief(call)}")
    limits.check(Needs(0, tuple(evolve(tensor, name=name) for name, tensor in named_placeholders(call).items())))
    return call


def record_launch(
    scenario: Scenario,
    call: Launch,
    max_instructions: int,
    seed: int | None = None,
    gm: GlobalMemory | None = None,
    modes: CoreModes = FRESH_CHIP.modes,
) -> Recorded:
    """With a `seed`, it computes values and verifies them."""
    with own_code(scenario):
        filled = None if seed is None else seeded_inputs(scenario, call, seed)
        arguments = Arguments(call.kernel, call.args, {}, filled, gm)
        del filled  # `arguments` has them now, and they may be large
        planned, recording = _record(call, arguments, scenario.chip, seed is not None, max_instructions, modes)
        verdict = None if recording.gm is None or seed is None else verify_outputs(scenario, arguments, recording.gm)
    planned = _described(_starting(planned, scenario.l2, arguments), scenario, call)
    planned = _with_sources(planned, call, {**origin_of(scenario).inputs.contents, **recording.sources})
    return Recorded(planned, call, verdict, recording.modes)


def _described(planned: Plan, scenario: Scenario, call: Launch) -> Plan:
    mapping = unstructure(scenario.mapping if call.mapping is None else call.mapping)
    return evolve(planned, name=scenario.workload.name, scenario=scenario.to_dict(), mapping=mapping, origin=scenario)


def _with_sources(planned: Plan, call: Launch, held: Mapping[str, bytes]) -> Plan:
    return evolve(planned, sources=sources_of(planned.program, planned.findings, call.kernel, held))


def _starting(planned: Plan, start: L2State, arguments: Arguments) -> Plan:
    return evolve(planned, warm=start == "warm", residue=residue_of(start, planned.program, arguments.flat))


def _request(call: Launch, arguments: Arguments, chip: Chip, values: bool, limit: int) -> Request:
    block_dim = convert(Positive, call.block_dim, "block_dim")
    if block_dim > MAX_BLOCKS:
        raise ScenarioError(f"block_dim: must be at most {MAX_BLOCKS:,}, not {block_dim:,}")
    marked = call.kernel if isinstance(call.kernel, Kernel) else Kernel(call.kernel, None, True)
    return Request(
        chip=chip,
        block_dim=block_dim,
        tensors=arguments.tensors,
        contents=arguments.contents,
        values=values,
        kernel_type=call.kernel_type or marked.kernel_type,
        auto_sync=marked.auto_sync if call.auto_sync is None else call.auto_sync is True,
        framework=call.framework,
        generated=call.generated and not call.framework,
        max_instructions=limit,
    )


def _record(
    call: Launch, arguments: Arguments, chip: Chip, values: bool, limit: int, modes: CoreModes = FRESH_CHIP.modes
) -> tuple[Plan, Recording]:
    recording = arguments.record(evolve(_request(call, arguments, chip, values, limit), modes=modes))
    program = recording.program
    findings = [*call.findings, *run_checks(CHECKS, "recorded", Evidence(program, chip))]
    on_chip = chip.cube_cores if program.cores[0].kind == "AIC" else chip.vector_cores
    if call.cores and program.blocks > on_chip:
        message = f"the mapping asks for {program.blocks} cores, and {chip.name} has {on_chip}."
        findings.append(Finding("unsupported", f"{message} The rest run in later waves.", severity="warning"))
    planned = Plan(
        name=getattr(call.kernel, "__name__", "kernel"),
        chip=chip,
        program=program,
        findings=once_per_cause(findings),
        available_cores=min(call.cores or on_chip, on_chip),
        tiling=unstructure(call.tiling),
        schedule=call.schedule,
        details={**call.details, **({"stand_ins": list(recording.stand_ins)} if recording.stand_ins else {})},
        values=values,
    )
    return planned, recording


def finish(planned: Plan, call: Launch, options: Options) -> tuple[Run, L2 | None]:
    """Simulate a plan, and run the checks that are left."""
    timeline, l2 = simulate(
        planned.program, planned.chip, warm=planned.warm, engine=options.engine, l2=planned.l2, residue=planned.residue
    )
    return checked(Run(planned, timeline, planned.findings, ()), call, options.checks), l2


def checked(run: Run, call: Launch, checks: Checks) -> Run:
    """The run, with the findings of whichever of these checks it has not had."""
    wanted = chosen(checks == "all", call.skip_checks)
    evidence = Evidence(run.plan.program, run.plan.chip, run.timeline, call.auto_sync == "unknown")
    later = run_checks([check for check in wanted if check.name not in run.checks], "simulated", evidence)
    return evolve(run, findings=once_per_cause([*run.findings, *later]), checks=tuple(check.name for check in wanted))
