"""Launching a kernel: alone, or one after another on a Device."""

import inspect
from collections.abc import Callable, Mapping
from typing import Any, Literal

from ascsim.api.result import Result, as_result
from ascsim.base.errors import ScenarioError, brief
from ascsim.engine.l2 import EMPTY, L2
from ascsim.engine.simulate import EngineChoice
from ascsim.files.records import convert
from ascsim.files.text import StrPath
from ascsim.hardware.chip import Chip
from ascsim.hardware.models import load_chip
from ascsim.recorder.request import MAX_INSTRUCTIONS, KernelType
from ascsim.runs.arguments import Arguments
from ascsim.runs.gm import GlobalMemory
from ascsim.runs.stages import Checks, Options, run_kernel
from ascsim.workloads.contract import Launch

Warmth = Literal["cold", "warm"]

_default_chip: Chip | StrPath = "Ascend910B1"


def set_default_chip(chip: Chip | StrPath) -> None:
    """Choose the chip for `kernel[block_dim](...)`, and for `launch` without `chip=`. It starts as Ascend910B1."""
    global _default_chip
    _default_chip = load_chip(chip)


class Device:
    """One chip, whose GM and L2 last from launch to launch. The same array or Placeholder is the same GM."""

    def __init__(
        self,
        chip: Chip | StrPath | None = None,
        hardware: Mapping[str, Any] | None = None,
        engine: EngineChoice = "auto",
    ) -> None:
        self.chip = load_chip(_default_chip if chip is None else chip).override(hardware or {})
        self.results: list[Result] = []
        self._engine = convert(EngineChoice, engine, "engine")
        self._gm = GlobalMemory()
        self._l2: L2 | None = EMPTY  # None if no launch will follow, which spares keeping it

    @property
    def duration_us(self) -> float:
        """Of all the launches so far, back to back."""
        return sum((result.duration_us for result in self.results), 0.0)

    def launch(
        self,
        kernel: Callable[..., object],
        *args: object,
        block_dim: int = 1,
        l2: Warmth | None = None,
        kernel_type: KernelType | None = None,
        auto_sync: bool | None = None,
        checks: Checks = "all",
        max_instructions: int = MAX_INSTRUCTIONS,
        **kwargs: object,
    ) -> Result:
        """As `ascsim.launch`. L2 is as the last launch left it, unless `l2="cold"` empties it at no cost."""
        if not callable(kernel):
            raise ScenarioError(f"launch: the first argument must be the kernel function, not {brief(kernel)}")
        warmth = l2 and convert(Warmth, l2, "l2")
        options = Options.of(checks, self._engine, max_instructions)
        call = Launch(kernel, block_dim, args, kernel_type=kernel_type, auto_sync=auto_sync)
        for option in ("chip", "hardware", "engine"):
            if option in kwargs and not _takes(kernel, option):
                raise ScenarioError(f"{option}: is the same for every launch on a Device. Give it to ascsim.Device.")
        arguments = Arguments(kernel, args, kwargs, gm=self._gm)
        held = EMPTY if self._l2 and warmth == "cold" else self._l2
        run, self._l2 = run_kernel(call, arguments, self.chip, options, warmth == "warm", held)
        self.results.append(as_result(run))
        return self.results[-1]

    def __repr__(self) -> str:
        return f"Device({self.chip.name}, {len(self.results)} launches, {self.duration_us:.2f} us)"


def launch(
    kernel: Callable[..., object],
    *args: object,
    chip: Chip | StrPath | None = None,
    block_dim: int = 1,
    hardware: Mapping[str, Any] | None = None,
    l2: Warmth = "cold",
    kernel_type: KernelType | None = None,
    auto_sync: bool | None = None,
    checks: Checks = "all",
    max_instructions: int = MAX_INSTRUCTIONS,
    engine: EngineChoice | None = None,
    **kwargs: Any,
) -> Result:
    """Run a kernel on a fresh Device.

    Arrays receive its output; with any Placeholder among the arguments, the run is timing only. `engine` is "auto" by
    default. A kernel with a parameter of that name gets it instead.
    """
    if engine is not None and callable(kernel) and _takes(kernel, "engine"):
        kwargs["engine"], engine = engine, None
    device = Device(chip, hardware, engine or "auto")
    device._l2 = None
    return device.launch(
        kernel,
        *args,
        block_dim=block_dim,
        l2=convert(Warmth, l2, "l2"),
        kernel_type=kernel_type,
        auto_sync=auto_sync,
        checks=checks,
        max_instructions=max_instructions,
        **kwargs,
    )


def _takes(kernel: Callable[..., object], name: str) -> bool:
    return name in inspect.signature(kernel).parameters
