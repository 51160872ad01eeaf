"""Builds the kernel for the scenario's chip, and calls the user's reference."""

import inspect
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from attrs import evolve

from ascsim.ascendc.arguments import check_count
from ascsim.ascendc.building.build import Build
from ascsim.ascendc.kernel import CppKernel, project_for
from ascsim.base.errors import ScenarioError, brief, suggest
from ascsim.hardware.chip import Chip, family_of
from ascsim.workloads import Modules
from ascsim.workloads.ascendc.problem import KernelMapping, KernelProblem, TensorArgument
from ascsim.workloads.ascendc.tensors import as_argument
from ascsim.workloads.contract import Arrays, Launch


def _paths(problem: KernelProblem, given: str | tuple[str, ...]) -> list[Path]:
    return [Path(problem.folder) / Path(each).expanduser() for each in ([given] if isinstance(given, str) else given)]


def launch(problem: KernelProblem, mapping: KernelMapping, chip: Chip) -> Launch:
    sources, include = _paths(problem, problem.source), _paths(problem, problem.include)
    project = project_for(sources, problem.entry, include, mapping.defines, mapping.constants)
    kernel = CppKernel(Build(project, family_of(chip)), problem.entry)
    check_count(kernel.entry, len(problem.args))
    cores = mapping.cores or (chip.cube_cores if kernel.uses_cube else chip.vector_cores)
    names = {"cores": cores, **mapping.args}
    for name in mapping.args:
        if f"'${name}'" not in repr(problem.args):
            raise ScenarioError(f'mapping.args.{name}: has no effect, because no argument is "${name}"')
    args = [as_argument(arg, names, Path(problem.folder), f"problem.args[{i}]") for i, arg in enumerate(problem.args)]
    return Launch(kernel, cores, args, mapping=evolve(mapping, cores=cores), auto_sync=mapping.auto_sync)


def check_verifiable(problem: KernelProblem, _: object) -> Arrays:
    """Before the kernel runs. No input needs special values."""
    _reference(problem, _modules(problem))
    return {}


def _modules(problem: KernelProblem) -> Modules:
    return Modules((Path(problem.folder), Path.cwd()))


def _reference(problem: KernelProblem, modules: Modules) -> Callable[..., Any]:
    module_name, _, name = (problem.reference or "").strip().rpartition(":")
    if not module_name:
        given = f", not {brief(problem.reference)}" if problem.reference else ""
        raise ScenarioError(f'problem.reference: verification needs one, as "module:function"{given}')
    try:
        module = modules.load(module_name.removesuffix(".py"))
    except ScenarioError as error:
        raise ScenarioError(f"problem.reference: {str(error).removeprefix('workload: ')}") from None
    function: Callable[..., Any] | None = getattr(module, name, None)
    if not callable(function):
        known = [key for key, value in vars(module).items() if inspect.isfunction(value)]
        raise ScenarioError(f"problem.reference: {module_name} has no function '{name}'. {suggest(name, known)}")
    return function


def expected(problem: KernelProblem, inputs: Arrays) -> Arrays:
    """The function takes inputs by their names, or `(inputs)`, or `(problem, inputs)` as a Workload's does."""
    modules = _modules(problem)
    function = _reference(problem, modules)
    parameters = inspect.signature(function).parameters
    needed = [
        name for name, each in parameters.items() if each.default is each.empty and each.kind <= each.KEYWORD_ONLY
    ]
    needed = [name for name in needed if parameters[name].kind != inspect.Parameter.VAR_POSITIONAL]
    with modules.in_force():
        if set(needed) <= inputs.keys():
            takes_any = any(each.kind == each.VAR_KEYWORD for each in parameters.values())
            results = function(**{name: values for name, values in inputs.items() if takes_any or name in parameters})
        elif len(needed) <= 2 and inputs.keys().isdisjoint(needed):
            results = function(*[problem, inputs][-len(needed) :])
        else:
            stranger = next(name for name in needed if name not in inputs)
            raise ScenarioError(f"problem.reference: it takes '{stranger}', and the inputs are {', '.join(inputs)}")
    return results if isinstance(results, Mapping) else {_only_output(problem): results}


def _only_output(problem: KernelProblem) -> str:
    outputs = [arg.name for arg in problem.args if isinstance(arg, TensorArgument) and arg.role in ("output", "inout")]
    if len(outputs) != 1 or outputs[0] is None:
        raise ScenarioError(
            "problem.reference: unless there is one named output, it must return a dict of them by name"
        )
    return outputs[0]
