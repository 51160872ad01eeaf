"""Runs the operator's own tiling for a scenario."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from attrs import evolve

from ascsim.ascendc.building.project import Project
from ascsim.base.errors import ScenarioError
from ascsim.hardware.chip import Chip
from ascsim.operators.folders import find_operator
from ascsim.operators.recent import recent_sources
from ascsim.workloads.ascendc import references
from ascsim.workloads.ascendc.host import paths_of
from ascsim.workloads.ascendc.tensors import Names, filled_in, placeholder
from ascsim.workloads.contract import Arrays, Launch, Placeholder
from ascsim.workloads.operator.binding import Given, bind
from ascsim.workloads.operator.calls import Choices, operator_launch
from ascsim.workloads.operator.problem import OperatorMapping, OperatorProblem, OperatorTensor


def launch(problem: OperatorProblem, mapping: OperatorMapping, chip: Chip) -> Launch:
    given = _given(problem)
    folder = find_operator(paths_of(problem.folder, problem.path)[0], problem.name)
    project = Project.of_options(paths_of(problem.folder, problem.include), mapping.defines, mapping.constants)
    with recent_sources(folder, project) as sources:
        bound = bind(sources.definition(chip), given)
        call = operator_launch(sources, bound, chip, Choices(mapping.cores, mapping.tiling, mapping.auto_sync))
    return evolve(call, mapping=evolve(mapping, auto_sync=call.auto_sync))


def _given(problem: OperatorProblem) -> Given:
    for name in problem.sizes:
        if f"${name}" not in repr((problem.inputs, problem.outputs, problem.attrs)):
            raise ScenarioError(f'problem.sizes.{name}: has no effect, because nothing is "${name}"')
    inputs, outputs = (
        {name: _operands(problem, side, name, own) for name, own in problem.tensors(side).items()}
        for side in ("inputs", "outputs")
    )
    for name in inputs.keys() & outputs.keys():
        if problem.inputs[name] != problem.outputs[name]:
            raise ScenarioError(f"problem.outputs.{name}: is the input of that name, changed in place. Leave it out.")
        del outputs[name]
    firsts, names = dict(_first_tensors(problem)), _names(problem)
    formats = {name: tensor.format for name, tensor in firsts.items() if tensor.format}
    origins = {name: filled_in(tensor.origin_shape, names) for name, tensor in firsts.items() if tensor.origin_shape}
    return Given(inputs, outputs, _attrs(problem), formats, origins)


def _names(problem: OperatorProblem) -> Names:
    return Names("problem.sizes", problem.sizes)


def _attrs(problem: OperatorProblem) -> dict[str, Any]:
    def filled(value: Any) -> Any:
        if isinstance(value, list | tuple):
            return [filled(item) for item in value]
        return filled_in(value, _names(problem)) if isinstance(value, str) and value.startswith("$") else value

    return {name: filled(value) for name, value in problem.attrs.items()}


def _first_tensors(problem: OperatorProblem) -> Iterator[tuple[str, OperatorTensor]]:
    for side in ("inputs", "outputs"):
        for name, own in problem.tensors(side).items():
            yield from ((name, tensor) for tensor in (own[:1] if isinstance(own, list) else [own]))


def _operands(
    problem: OperatorProblem, side: str, name: str, own: OperatorTensor | list[OperatorTensor]
) -> list[Placeholder]:
    try:
        return [
            placeholder(each, None, _names(problem), Path(problem.folder))
            for each in (own if isinstance(own, list) else [own])
        ]
    except ScenarioError as error:
        raise ScenarioError(f"problem.{side}.{name}: {error}") from None


def expected(problem: OperatorProblem, inputs: Arrays) -> Arrays:
    """The reference may also take attributes by name."""
    return references.expected(problem, inputs, list(problem.outputs), _attrs(problem))
