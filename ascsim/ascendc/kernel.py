"""A C++ kernel that can be launched like a Python one."""

import inspect
import keyword
import re
from collections.abc import Iterable, Mapping, Sequence

from attrs import evolve

from ascsim.ascendc.addresses import Addresses
from ascsim.ascendc.arguments import packed
from ascsim.ascendc.building.build import TARGETS, Build
from ascsim.ascendc.building.executable import Entry
from ascsim.ascendc.building.project import Project
from ascsim.ascendc.running.launch import record_launch
from ascsim.ascendc.running.session import Call
from ascsim.base.errors import BuildError, KernelError, ScenarioError, brief, suggest
from ascsim.files.text import StrPath
from ascsim.hardware.chip import family_of
from ascsim.recorder.recording import CompiledKernel, Recording
from ascsim.recorder.request import Request

Paths = StrPath | Iterable[StrPath]


class CppKernel(CompiledKernel):
    """It is built for each architecture when it first runs there."""

    def __init__(self, build: Build, name: str | None) -> None:
        self._builds, self._name = {build.family: build}, name
        self.entry = chosen_entry(build, name)
        self.__name__ = self.entry.name
        names = [each.name + "_" * keyword.iskeyword(each.name) for each in self.entry.parameters]
        kind = inspect.Parameter.POSITIONAL_OR_KEYWORD
        self.__signature__ = inspect.Signature([inspect.Parameter(name, kind) for name in names])

    @property
    def uses_cube(self) -> bool:
        """As far as its source shows."""
        declared = self.entry.kernel_type
        return bool(declared.cores[0]) if declared else next(iter(self._builds.values())).mentions_cube

    def record(self, args: Sequence[object], request: Request) -> Recording:
        family, project = family_of(request.chip), next(iter(self._builds.values())).project
        build = self._builds.get(family) or self._builds.setdefault(family, Build(project, family))
        entry, addresses = chosen_entry(build, self._name), Addresses.of(request.tensors)
        return record_entry(
            Call(build, entry.identity, packed(entry, args, addresses, request.contents), addresses), request
        )

    def __repr__(self) -> str:
        return f"<C++ kernel {self.entry.identity}>"


def record_entry(call: Call, request: Request) -> Recording:
    if request.kernel_type is None and request.chip.split_cores:
        entry = call.build.executable("AIV").entry(call.identity)
        request = evolve(request, kernel_type=entry.kernel_type, may_gain_sync=entry.is_by_qualifier)
    recording = record_launch(call, request)
    if call.build.family == "310P" and call.build.asks_for_kind and not recording.program.work_count:
        raise KernelError(
            f"this kernel does nothing on {request.chip.name}, where neither ASCEND_IS_AIC nor ASCEND_IS_AIV holds."
        )
    return recording._replace(sources=call.build.contents)


def chosen_entry(build: Build, name: str | None) -> Entry:
    build.prepare()
    entries, files = build.executable("AIV").entries, ", ".join(build.project.files)
    if build.instance:
        matches = [entry for entry in entries if entry.is_chosen]
    else:
        matches = [entry for entry in entries if name is None or entry.name == name.rpartition("::")[2]]
    if len(matches := list({entry.identity: entry for entry in matches}.values())) == 1:
        return matches[0]
    template = 'Give a template its arguments, as in entry="add<half, 8>".'
    if not entries:
        raise BuildError(f"{files}: has no __global__ function for {build.family}, or only templates. {template}")
    if not matches:
        names = dict.fromkeys(entry.name for entry in entries)
        raise BuildError(f"{files}: has no kernel called {brief(name)}. {suggest(name, names)} {template}")
    names = dict.fromkeys(entry.name for entry in matches)
    cure = f"Name the entry, from: {', '.join(names)}." if len(names) > 1 else template
    raise BuildError(f"{files}: has {len(matches)} kernels{f' called {name}' * bool(name)}. {cure}")


def project_for(source: Paths, entry: str | None, include: Paths, defines: object, constants: object) -> Project:
    if entry is not None and not (isinstance(entry, str) and re.fullmatch(r"[\w:]+\s*(<[^;{}\n]*>)?", entry, re.ASCII)):
        raise ScenarioError(f"entry: must be a kernel's name, perhaps with template arguments, not {brief(entry)}")
    return Project.of(source, include, defines, constants, entry if entry and "<" in entry else None)


def load_kernel(
    source: Paths,
    entry: str | None = None,
    *,
    defines: Mapping[str, object] | None = None,
    include: Paths = (),
    constants: Mapping[str, object] | None = None,
) -> CppKernel:
    """Build a kernel in Ascend C, from one file or several, for `ascsim.launch`.

    `entry` may be left out if there is one, and gives a template its arguments. `constants` replace the values of
    constexpr variables. It raises BuildError if the source builds for no chip.
    """
    project, errors = project_for(source, entry, include, defines, constants), list[BuildError]()
    builds = [Build(project, family) for family in TARGETS]
    cached = next((build for build in builds if build.is_cached), None)
    for build in [cached, *builds] if cached else builds:
        try:
            return CppKernel(build, entry)
        except BuildError as error:
            errors.append(error)
    raise errors[0]
