"""The way through: scenario, plan, record, simulate, check."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any, Literal

from attrs import evolve

from ascsim import progress, verification
from ascsim.arguments import Arguments
from ascsim.checks import suite
from ascsim.engine.simulate import simulate
from ascsim.errors import ScenarioError, brief
from ascsim.files.records import Positive, convert, unstructure
from ascsim.files.text import StrPath
from ascsim.findings import Finding, once_per_cause
from ascsim.hardware.chip import Chip
from ascsim.hardware.models import load_chip
from ascsim.lang.enums import KernelType
from ascsim.lang.kernel import Kernel
from ascsim.lang.recording import Request, record, refuse_size
from ascsim.numerics.machine import Machine
from ascsim.results import Plan, Result
from ascsim.scenario import Scenario, naming
from ascsim.workload import Launch

MAX_INSTRUCTIONS = 200_000_000
MAX_BLOCKS = 65_535

Checks = Literal["cheap", "all"]
AnyScenario = Scenario | Mapping[str, Any] | StrPath

_default_chip: Chip | StrPath = "Ascend910B1"


def set_default_chip(chip: Chip | StrPath) -> None:
    """Choose the chip for `kernel[block_dim](...)`, and for `launch` without `chip=`. It starts as Ascend910B1."""
    global _default_chip
    _default_chip = load_chip(chip)


def as_scenario(scenario: AnyScenario) -> Scenario:
    if isinstance(scenario, Scenario):
        return scenario
    return Scenario.from_dict(scenario) if isinstance(scenario, Mapping) else Scenario.load(scenario)


def plan(scenario: AnyScenario, *, max_instructions: int = MAX_INSTRUCTIONS) -> Plan:
    """Tile, schedule and record the kernel, without simulating it."""
    scenario = as_scenario(scenario)
    with progress.job(), naming(scenario.source):
        return plan_launch(scenario, host_launch(scenario, max_instructions), max_instructions)


def run(
    scenario: AnyScenario,
    verify: bool = False,
    *,
    checks: Checks | None = None,
    seed: int = 0,
    max_instructions: int = MAX_INSTRUCTIONS,
) -> Result:
    """Simulate a scenario. `verify` also computes values from `seed`, compares them, and runs all checks."""
    scenario = as_scenario(scenario)
    with progress.job(), naming(scenario.source):
        call = host_launch(scenario, max_instructions)
        checks = checks or ("all" if verify else "cheap")
        if not verify:
            return finish(plan_launch(scenario, call, max_instructions), checks, call)
        inputs = verification.seeded_inputs(scenario, call, seed)
        arguments = Arguments(call.kernel, call.args, {}, inputs)
        planned, machine = _record(call, arguments, scenario.chip, True, max_instructions)
        assert machine is not None
        verdict = verification.verify(scenario, inputs, arguments.placeholders, machine.gm)
        return evolve(finish(_described(planned, scenario, call), checks, call), verification=verdict)


def launch(
    kernel: Callable[..., object],
    *args: object,
    chip: Chip | StrPath | None = None,
    block_dim: int = 1,
    hardware: Mapping[str, Any] | None = None,
    l2: Literal["cold", "warm"] = "cold",
    kernel_type: KernelType | None = None,
    auto_sync: bool | None = None,
    checks: Checks = "all",
    max_instructions: int = MAX_INSTRUCTIONS,
    **kwargs: object,
) -> Result:
    """Run a kernel. Arrays receive its output; with any Placeholder among the arguments, the run is timing only."""
    if not callable(kernel):
        raise ScenarioError(f"launch: the first argument must be the kernel function, not {brief(kernel)}")
    target = load_chip(_default_chip if chip is None else chip).override(hardware or {})
    warm = convert(Literal["cold", "warm"], l2, "l2") == "warm"
    call = Launch(kernel, block_dim, args, kernel_type=kernel_type, auto_sync=auto_sync)
    arguments = Arguments(kernel, args, kwargs)
    with progress.job():
        planned, machine = _record(call, arguments, target, arguments.all_have_values, max_instructions)
        if machine is not None:
            arguments.deliver(machine.gm, {i.dst.buffer for i in planned.program.instructions if i.dst})
        return finish(evolve(planned, warm=warm), checks, call)


def host_launch(scenario: Scenario, max_instructions: int = MAX_INSTRUCTIONS) -> Launch:
    """What the workload's host code decides."""
    workload = scenario.workload
    if workload.size and (size := workload.size(scenario.problem, scenario.mapping)) > max_instructions:
        refuse_size(size, max_instructions)
    call = workload.tiling(scenario.problem, scenario.mapping, scenario.chip)
    if not isinstance(call, Launch):
        raise ScenarioError(f"workload: its tiling must return an ascsim.Launch, not {brief(call)}")
    return call


def plan_launch(scenario: Scenario, call: Launch, max_instructions: int = MAX_INSTRUCTIONS) -> Plan:
    arguments = Arguments(call.kernel, call.args, {})
    if (total := sum(tensor.nbytes for tensor in arguments.tensors)) > scenario.chip.memory_bytes:
        largest = max(arguments.tensors, key=lambda tensor: tensor.nbytes)
        raise ScenarioError(
            f"problem: its tensors take {total:,} bytes, '{largest.name}' the most, and {scenario.chip.name} has "
            f"{scenario.chip.memory_bytes:,}. Make it smaller, or raise hardware.memory_bytes."
        )
    return _described(_record(call, arguments, scenario.chip, False, max_instructions)[0], scenario, call)


def _described(planned: Plan, scenario: Scenario, call: Launch) -> Plan:
    mapping = unstructure(scenario.mapping if call.mapping is None else call.mapping)
    name, warm = scenario.workload.name, scenario.l2 == "warm"
    return evolve(planned, name=name, scenario=scenario.to_dict(), mapping=mapping, warm=warm, origin=scenario)


def _record(call: Launch, arguments: Arguments, chip: Chip, values: bool, limit: int) -> tuple[Plan, Machine | None]:
    block_dim = convert(Positive, call.block_dim, "block_dim")
    if block_dim > MAX_BLOCKS:
        raise ScenarioError(f"block_dim: must be at most {MAX_BLOCKS:,}, not {block_dim:,}")
    marked = call.kernel if isinstance(call.kernel, Kernel) else Kernel(call.kernel, None, True)
    auto_sync = marked.auto_sync if call.auto_sync is None else call.auto_sync is True
    machine = None

    def make_machine() -> Machine:  # again, if the recording restarts
        nonlocal machine
        machine = Machine(chip, arguments.contents)
        return machine

    kernel_type = call.kernel_type or marked.kernel_type
    known = {} if values else arguments.contents
    request = Request(
        arguments.call,
        chip,
        block_dim,
        kernel_type,
        arguments.tensors,
        known,
        make_machine if values else None,
        auto_sync,
        limit,
    )
    program = record(request)
    findings = [*call.findings, *suite.before_simulation(program, chip)]
    on_chip = chip.cube_cores if program.cores[0].kind == "AIC" else chip.vector_cores
    if call.cores and block_dim > on_chip:
        message = f"the mapping asks for {block_dim} cores, and {chip.name} has {on_chip}. The rest run in later waves."
        findings.append(Finding("unsupported", message, severity="warning"))
    planned = Plan(
        name=getattr(call.kernel, "__name__", "kernel"),
        chip=chip,
        program=program,
        findings=once_per_cause(findings),
        available_cores=min(call.cores or on_chip, on_chip),
        tiling=unstructure(call.tiling),
        schedule=call.schedule,
        details=call.details,
        values=values,
    )
    return planned, machine


def finish(planned: Plan, checks: Checks, call: Launch) -> Result:
    """Simulate a plan, and run the checks that are left."""
    costly: Iterable[str] = suite.COSTLY if convert(Checks, checks, "checks") == "all" else ()
    costly = [name for name in costly if name not in call.skip_checks]
    timeline = simulate(planned.program, planned.chip, warm=planned.warm)
    later = suite.after_simulation(planned.program, timeline, costly, call.auto_sync == "unknown")
    return Result(planned, timeline, once_per_cause([*planned.findings, *later]), (*suite.CHEAP, *costly))
