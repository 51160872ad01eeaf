"""ascsim: a cycle-approximate simulator of Huawei Ascend AI cores.

The names below, `ascsim.lang`, `ascsim.plots` and `ascsim.scheduling` are the public interface. They load on first
use, so that the command line starts at once.
"""

import importlib
from typing import TYPE_CHECKING

_HOMES = {
    "api": ["Device", "Result", "launch", "plan", "run", "set_default_chip"],
    "api.diffs": ["diff"],
    "api.operators": ["load_operator"],
    "ascendc.kernel": ["load_kernel"],
    "base.errors": ["AscsimError", "BuildError", "ContextError", "KernelError", "ScenarioError"],
    "hardware.chip": ["Chip"],
    "hardware.models": ["load_chip"],
    "program.findings": ["Finding"],
    "runs.record": ["Plan"],
    "runs.scenario": ["Scenario"],
    "studies.sweep": ["sweep"],
    "studies.profiles.compare": ["compare"],
    "studies.tuning.tune": ["tune"],
    "studies.validate": ["validate"],
    "tiling.builder": ["ContextBuilder"],
    "tiling.context": ["TilingContext"],
    "workloads.contract": ["Launch", "Placeholder", "Workload"],
}
__all__ = [
    "AscsimError", "BuildError", "Chip", "ContextBuilder", "ContextError", "Device", "Finding", "KernelError",
    "Launch", "Placeholder", "Plan", "Result", "Scenario", "ScenarioError", "TilingContext", "Workload", "compare",
    "diff", "launch", "load_chip", "load_kernel", "load_operator", "plan", "run", "set_default_chip", "sweep", "tune",
    "validate",
]  # fmt: skip

if TYPE_CHECKING:
    from ascsim.api import Device, Result, launch, plan, run, set_default_chip
    from ascsim.api.diffs import diff
    from ascsim.api.operators import load_operator
    from ascsim.ascendc.kernel import load_kernel
    from ascsim.base.errors import AscsimError, BuildError, ContextError, KernelError, ScenarioError
    from ascsim.hardware.chip import Chip
    from ascsim.hardware.models import load_chip
    from ascsim.program.findings import Finding
    from ascsim.runs.record import Plan
    from ascsim.runs.scenario import Scenario
    from ascsim.studies.profiles.compare import compare
    from ascsim.studies.sweep import sweep
    from ascsim.studies.tuning.tune import tune
    from ascsim.studies.validate import validate
    from ascsim.tiling.builder import ContextBuilder
    from ascsim.tiling.context import TilingContext
    from ascsim.workloads.contract import Launch, Placeholder, Workload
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
