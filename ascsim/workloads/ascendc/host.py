"""Builds the kernel for the scenario's chip."""

from pathlib import Path

from attrs import evolve

from ascsim.ascendc.arguments import check_count
from ascsim.ascendc.building.build import Build
from ascsim.ascendc.kernel import CppKernel, project_for
from ascsim.base.errors import ScenarioError
from ascsim.hardware.chip import Chip, family_of
from ascsim.workloads.ascendc import references
from ascsim.workloads.ascendc.problem import KernelMapping, KernelProblem, TensorArgument
from ascsim.workloads.ascendc.tensors import Names, as_argument
from ascsim.workloads.contract import Arrays, Launch


def paths_of(folder: str, given: str | tuple[str, ...]) -> list[Path]:
    return [Path(folder) / Path(each).expanduser() for each in ([given] if isinstance(given, str) else given)]


def launch(problem: KernelProblem, mapping: KernelMapping, chip: Chip) -> Launch:
    sources, include = paths_of(problem.folder, problem.source), paths_of(problem.folder, problem.include)
    project = project_for(sources, problem.entry, include, mapping.defines, mapping.constants)
    kernel = CppKernel(Build(project, family_of(chip)), problem.entry)
    check_count(kernel.entry, len(problem.args))
    cores = mapping.cores or (chip.cube_cores if kernel.uses_cube else chip.vector_cores)
    names = Names("mapping.args", {"cores": cores, **mapping.args})
    for name in mapping.args:
        if f"'${name}'" not in repr(problem.args):
            raise ScenarioError(f'mapping.args.{name}: has no effect, because no argument is "${name}"')
    args = [as_argument(arg, names, Path(problem.folder), f"problem.args[{i}]") for i, arg in enumerate(problem.args)]
    return Launch(kernel, cores, args, mapping=evolve(mapping, cores=cores), auto_sync=mapping.auto_sync)


def expected(problem: KernelProblem, inputs: Arrays) -> Arrays:
    tensors = [arg for arg in problem.args if isinstance(arg, TensorArgument)]
    return references.expected(problem, inputs, [each.name for each in tensors if each.role in ("output", "inout")])
