"""The built-in workloads, and finding a user's own by name."""

import importlib
import importlib.util
import sys
from functools import cache
from pathlib import Path
from types import ModuleType

from ascsim.base.errors import ScenarioError, brief, suggest
from ascsim.files.text import fold
from ascsim.workloads.contract import Workload
from ascsim.workloads.profiled import Reader

_PACKAGES = {
    "rgdr": "rgdr",
    **dict.fromkeys(["grouped_matmul", "matmul"], "matmul"),
    **dict.fromkeys(["rms_norm", "layer_norm", "softmax", "swiglu", "gelu_residual", "rope"], "rows"),
    **dict.fromkeys(["elementwise", "copy"], "streaming"),
}


def find_workload(name: object, folder: Path) -> Workload:
    """A built-in name, or `module:object`. A module is looked for beside the scenario, then here, then installed."""
    if isinstance(name, Workload):
        return name
    if not isinstance(name, str):
        raise ScenarioError(f"workload: must be a name, not {brief(name)}")
    if package := _PACKAGES.get(fold(name)):
        built_in: Workload = importlib.import_module(f"{__name__}.{package}").WORKLOADS[fold(name)]
        return built_in
    module_name, _, attribute = name.strip().rpartition(":")
    if not module_name:
        raise ScenarioError(
            f"workload: unknown workload {brief(name)}. {suggest(name, _PACKAGES)} Name your own as module:object."
        )
    module = _load(module_name, folder)
    found = getattr(module, attribute, None)
    if not isinstance(found, Workload):
        known = [key for key, value in vars(module).items() if isinstance(value, Workload)]
        raise ScenarioError(
            f"workload: {module_name} has no ascsim.Workload called '{attribute}'. {suggest(attribute, known)}"
        )
    return found


@cache
def profiled_operators() -> dict[str, Reader]:
    """The profiler's operators that the built-in workloads serve, by their names in lower case."""
    modules = [importlib.import_module(f"{__name__}.{name}.profiled") for name in dict.fromkeys(_PACKAGES.values())]
    return {operator: reader for module in modules for operator, reader in module.OPERATORS.items()}


def _load(name: str, folder: Path) -> ModuleType:
    relative = name if name.endswith(".py") else name.replace(".", "/") + ".py"
    for base in (folder, Path.cwd()):
        if (base / relative).is_file():
            return _load_file((base / relative).resolve(), base.resolve(), (base / relative).stat().st_mtime_ns)
    missing = ScenarioError(f"workload: no module {brief(name)} in {folder.resolve()}, or among those installed")
    if not all(part.isidentifier() for part in name.split(".")):
        raise missing
    try:
        return importlib.import_module(name)
    except ModuleNotFoundError as error:
        if error.name and (name + ".").startswith(error.name + "."):
            raise missing from None
        raise


@cache
def _load_file(path: Path, base: Path, _version: int) -> ModuleType:
    """Keyed by path and time, so that two folders can use one module name, and a notebook sees edits."""
    spec = importlib.util.spec_from_file_location(f"_ascsim_user_{abs(hash(path))}_{path.stem}", path)
    assert spec is not None
    assert spec.loader is not None
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    sys.path.insert(0, str(base))  # for the files that it imports in turn
    try:
        spec.loader.exec_module(module)
    finally:
        sys.path.remove(str(base))
    return module
