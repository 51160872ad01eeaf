"""Calls the function that a scenario names as the reference for its C++."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, Protocol

from ascsim.base.errors import ScenarioError, brief, suggest
from ascsim.workloads import Modules
from ascsim.workloads.contract import Arrays


class Referenced(Protocol):
    """A problem."""

    @property
    def reference(self) -> str | None: ...

    @property
    def folder(self) -> str: ...


def check_verifiable(problem: Referenced, _: object) -> Arrays:
    """Before the kernel runs. No input needs special values."""
    _reference(problem, _modules(problem))
    return {}


def _modules(problem: Referenced) -> Modules:
    return Modules((Path(problem.folder), Path.cwd()))


def _reference(problem: Referenced, modules: Modules) -> Callable[..., Any]:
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


def expected(
    problem: Referenced, inputs: Arrays, outputs: Sequence[str | None], more: Mapping[str, Any] = {}
) -> Arrays:
    """It takes inputs and `more` by their names, or `(inputs)`, or `(problem, inputs)` as a Workload's does."""
    modules = _modules(problem)
    function = _reference(problem, modules)
    parameters = inspect.signature(function).parameters
    variadic = inspect.Parameter.VAR_POSITIONAL, inspect.Parameter.VAR_KEYWORD
    needed = [name for name, each in parameters.items() if each.default is each.empty and each.kind not in variadic]
    named = {**more, **inputs}
    with modules.in_force():
        if set(needed) <= named.keys():
            takes_any = any(each.kind == each.VAR_KEYWORD for each in parameters.values())
            results = function(**{name: values for name, values in named.items() if takes_any or name in parameters})
        elif len(needed) <= 2 and named.keys().isdisjoint(needed):
            results = function(*[problem, inputs][-len(needed) :])
        else:
            stranger = next(name for name in needed if name not in named)
            raise ScenarioError(f"problem.reference: it takes '{stranger}', and the inputs are {', '.join(named)}")
    return results if isinstance(results, Mapping) else {_only_output(outputs): results}


def _only_output(outputs: Sequence[str | None]) -> str:
    if len(outputs) != 1 or outputs[0] is None:
        raise ScenarioError(
            "problem.reference: unless there is one named output, it must return a dict of them by name"
        )
    return outputs[0]
