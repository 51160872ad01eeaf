"""An operator's sources, and the builds that have been made of them."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from attrs import evolve

from ascsim.ascendc.building.project import Project
from ascsim.base.errors import BuildError, ScenarioError
from ascsim.hardware.chip import Chip, family_of
from ascsim.operators.auto_sync import AutoSync, auto_sync_of
from ascsim.operators.contexts import Node
from ascsim.operators.definition import Definition, chip_names, definition_for
from ascsim.operators.folders import OperatorFolder, listed
from ascsim.operators.host_build import HostBuild
from ascsim.operators.host_process import run_host
from ascsim.operators.includes import SharedHeaders
from ascsim.operators.kernel_build import KernelBuild, Variant, type_macros
from ascsim.operators.layouts import Layout, layout_of
from ascsim.operators.repository import Repository


class _Host(NamedTuple):
    build: HostBuild
    op_type: str
    described: Mapping[str, Any]


class OperatorSources:
    """The host is built when it first runs on an architecture, and the kernel for each key and set of types."""

    def __init__(self, folder: OperatorFolder, project: Project) -> None:
        """The project has the user's include folders, macros and constants, and no files."""
        self.folder, self._project, self._repository = folder, project, Repository(folder.path)
        self._hosts: dict[str, _Host] = {}
        self._kernels: dict[tuple[str, Path, Variant], KernelBuild] = {}
        self._auto_sync: dict[tuple[str, ...], AutoSync] = {}

    @property
    def files(self) -> set[str]:
        """All the user's that any build so far has read."""
        builds: list[HostBuild | KernelBuild] = [
            *(host.build for host in self._hosts.values()),
            *self._kernels.values(),
        ]
        return {file for build in builds for file in build.files}

    def definition(self, chip: Chip) -> Definition:
        host = self._host(chip)
        return definition_for(host.op_type, host.described["operators"][host.op_type], chip)

    def host_build(self, chip: Chip) -> HostBuild:
        return self._host(chip).build

    def kernel_build(self, node: Node, chip: Chip, key: int) -> KernelBuild:
        definition, family, host = node.definition, family_of(chip), self._host(chip)
        usual = definition.snake_name
        source = self.folder.kernel_source(definition.settings.get("opFile.value", usual), family)
        entry, macros = definition.settings.get("opInterface.value", usual), type_macros(definition, node.signature)
        variant = Variant(definition.op_type, entry, key, tuple(macros))
        if (family, source, variant) not in self._kernels:
            records: dict[str, Layout] = {name: layout_of(each) for name, each in host.described["records"].items()}
            project = evolve(self._project, files=(str(source),))
            headers = SharedHeaders(self._repository, self._project.include)
            build = KernelBuild(project, family, variant, headers, records, host.build.constants)
            build.check_key()
            build.prepare()
            self._kernels[family, source, variant] = build
        return self._kernels[family, source, variant]

    def auto_sync(self, chip: Chip) -> AutoSync:
        if (names := chip_names(chip)) not in self._auto_sync:
            self._auto_sync[names] = auto_sync_of(self.folder.path, self._repository, self._host(chip).op_type, names)
        return self._auto_sync[names]

    def _host(self, chip: Chip) -> _Host:
        if (family := family_of(chip)) not in self._hosts:
            build = HostBuild(self.folder, self._repository, self._project, family)
            host = self._described(build, chip)
            if not _has_tiling(host) and build.add_tiling_of(host.op_type):
                host = self._described(build, chip)
            if not _has_tiling(host):
                cure = "Register it with IMPL_OP_OPTILING, or with SetTiling in the OpDef."
                raise ScenarioError(f"{self.folder.path}: no source has a tiling function for {host.op_type}. {cure}")
            self._hosts[family] = host
        return self._hosts[family]

    def _described(self, build: HostBuild, chip: Chip) -> _Host:
        heard = run_host(build, chip)
        if heard.result is None:
            problem = heard.crash or "it exits"
            raise BuildError(f"the host stops before any tiling runs: {problem}{heard.explanation}")
        names = [name for name in heard.result["operators"] if self.folder.name in (None, name)]
        if len(names) != 1:
            found = f"several operators: {listed(names)}" if names else "no operator, once it is preprocessed"
            raise ScenarioError(f"{self.folder.path}: its op_host/ registers {found}. Check OP_ADD.")
        return _Host(build, names[0], heard.result)


def _has_tiling(host: _Host) -> bool:
    return bool(host.described["operators"][host.op_type]["has_tiling"])
