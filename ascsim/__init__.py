"""ascsim: a cycle-approximate simulator of Huawei Ascend AI cores.

The names below, `ascsim.lang`, `ascsim.plots` and `ascsim.scheduling` are the public interface. They load on first
use, so that the command line starts at once.
"""

import importlib
from typing import TYPE_CHECKING

_HOMES = {
    "api": ["launch", "plan", "run", "set_default_chip"],
    "errors": ["AscsimError", "ContextError", "KernelError", "ScenarioError"],
    "findings": ["Finding"],
    "hardware.chip": ["Chip"],
    "hardware.models": ["load_chip"],
    "results": ["Plan", "Result"],
    "scenario": ["Scenario"],
    "studies.sweep": ["sweep"],
    "studies.profiles.compare": ["compare"],
    "studies.tuning.tune": ["tune"],
    "studies.validate": ["validate"],
    "tiling.builder": ["ContextBuilder"],
    "tiling.context": ["TilingContext"],
    "workload": ["Launch", "Placeholder", "Workload"],
}
__all__ = [
    "AscsimError", "Chip", "ContextBuilder", "ContextError", "Finding", "KernelError", "Launch", "Placeholder", "Plan",
    "Result", "Scenario", "ScenarioError", "TilingContext", "Workload", "compare", "launch", "load_chip", "plan", "run",
    "set_default_chip", "sweep", "tune", "validate",
]  # fmt: skip

if TYPE_CHECKING:
    from ascsim.api import launch, plan, run, set_default_chip
    from ascsim.errors import AscsimError, ContextError, KernelError, ScenarioError
    from ascsim.findings import Finding
    from ascsim.hardware.chip import Chip
    from ascsim.hardware.models import load_chip
    from ascsim.results import Plan, Result
    from ascsim.scenario import Scenario
    from ascsim.studies.profiles.compare import compare
    from ascsim.studies.sweep import sweep
    from ascsim.studies.tuning.tune import tune
    from ascsim.studies.validate import validate
    from ascsim.tiling.builder import ContextBuilder
    from ascsim.tiling.context import TilingContext
    from ascsim.workload import Launch, Placeholder, Workload
else:

    def __getattr__(name: str) -> object:
        if name in ("lang", "plots", "scheduling"):
            return importlib.import_module(f"ascsim.{name}")
        for module, names in _HOMES.items():
            if name in names:
                return getattr(importlib.import_module(f"ascsim.{module}"), name)
        raise AttributeError(f"module 'ascsim' has no attribute '{name}'")

    def __dir__() -> list[str]:
        return [*__all__, "lang", "plots", "scheduling"]
