"""The built-in workloads, and finding a user's own by name."""

import importlib
from collections.abc import Mapping
from contextlib import AbstractContextManager, nullcontext
from functools import cache
from pathlib import Path
from types import ModuleType

from attrs import evolve, field, frozen

from ascsim.base.errors import ScenarioError, brief, suggest
from ascsim.files.inputs import watch_users_reads
from ascsim.files.text import fold
from ascsim.workloads.contract import Workload
from ascsim.workloads.own_modules import Package, find_package
from ascsim.workloads.profiled import Reader

_KERNELS = {
    "rgdr": "rgdr",
    "gdn_chunk": "gdn",
    "causal_conv1d": "conv1d",
    "reduce_sum": "reduction",
    **dict.fromkeys(["grouped_matmul", "matmul"], "matmul"),
    **dict.fromkeys(["rms_norm", "layer_norm", "softmax", "swiglu", "gelu_residual", "rope"], "rows"),
    **dict.fromkeys(["add_rms_norm", "dynamic_quant", "rms_norm_dynamic_quant"], "rows"),
    **dict.fromkeys(["add_rms_norm_dynamic_quant", "dequant_swiglu_quant"], "rows"),
    "elementwise": "elementwise",
    "copy": "copy",
    **dict.fromkeys(["moe_gating", "moe_permute", "moe_unpermute"], "moe"),
    "attention": "attention",
}
_PACKAGES = _KERNELS | {
    "ascendc": "ascendc",
    "operator": "operator",
    "sequence": "sequence",
    "decoder_layer": "decoder",
}


@frozen
class Modules:
    """Where one scenario finds its modules: beside it, then in the working folder, then among those installed."""

    folders: tuple[Path, Path]
    _found: dict[str, Package | None] = field(factory=dict)

    def load(self, name: str) -> ModuleType:
        package = self._found.pop(name, None) or find_package(name, self.folders)
        module = package.load() if package else _installed(name, self.folders[0])
        self._found[name] = package
        return module

    def in_force(self) -> AbstractContextManager[None]:
        """Around any call of the code that was loaded last."""
        package = next(reversed(self._found.values()), None)
        return package.in_force() if package else nullcontext()

    def copy(self) -> "Modules":
        return Modules(self.folders, dict(self._found))


def is_built_in(name: str) -> bool:
    return fold(name) in _PACKAGES


def package_of(built_in: str) -> str:
    return f"{__name__}.{_PACKAGES[fold(built_in)]}"


def _built_in(name: str) -> Workload:
    workload: Workload = importlib.import_module(package_of(name)).WORKLOADS[fold(name)]
    return workload


def find_workload(name: object, modules: Modules) -> Workload:
    """A built-in name, or `module:object`. The object may also be an entry in the module's table WORKLOADS."""
    if isinstance(name, str) and is_built_in(name):
        return _built_in(name)
    watch_users_reads()
    if isinstance(name, Workload):
        return name
    if not isinstance(name, str):
        raise ScenarioError(f"workload: must be a name, not {brief(name)}")
    module_name, _, attribute = name.strip().rpartition(":")
    if not module_name:
        raise ScenarioError(
            f"workload: unknown workload {brief(name)}. {suggest(name, _PACKAGES)} Name your own as module:object."
        )
    module = modules.load(module_name)
    if isinstance(found := getattr(module, attribute, None), Workload):
        return found
    table = getattr(module, "WORKLOADS", None)
    table = table if isinstance(table, Mapping) else {}
    if isinstance(found := table.get(attribute), Workload):
        return evolve(found, name=name.strip())  # a copy of a built-in one has the original's name
    known = [key for key, value in (*vars(module).items(), *table.items()) if isinstance(value, Workload)]
    raise ScenarioError(
        f"workload: {module_name} has no ascsim.Workload called '{attribute}'. {suggest(attribute, known)}"
    )


def stated_name(workload: Workload) -> str:
    """Of one that a scenario holds as an object. Reports go by this, so only a built-in one may have such a name."""
    is_impostor = is_built_in(workload.name) and workload is not _built_in(workload.name)
    return f"{workload.name} (your own)" if is_impostor else workload.name


@cache
def profiled_operators() -> dict[str, Reader]:
    """The profiler's operators that the built-in workloads serve, by their names in lower case."""
    modules = [importlib.import_module(f"{__name__}.{name}.profiled") for name in dict.fromkeys(_KERNELS.values())]
    return {operator: reader for module in modules for operator, reader in module.OPERATORS.items()}


def _installed(name: str, folder: Path) -> ModuleType:
    missing = ScenarioError(f"workload: no module {brief(name)} in {folder.resolve()}, or among those installed")
    if not all(part.isidentifier() for part in name.split(".")):
        raise missing
    try:
        return importlib.import_module(name)
    except ModuleNotFoundError as error:
        if error.name and (name + ".").startswith(error.name + "."):
            raise missing from None
        raise
