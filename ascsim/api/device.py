"""Launching a kernel: alone, or one after another on a Device."""

import inspect
import warnings
from collections.abc import Callable, Mapping
from typing import Any, cast, get_args

from ascsim.api.result import Result, as_result
from ascsim.base.choices import Checks, EngineChoice, L2State
from ascsim.base.errors import ScenarioError, brief
from ascsim.engine.l2 import EMPTY
from ascsim.files.records import convert
from ascsim.files.text import StrPath
from ascsim.hardware.chip import Chip
from ascsim.hardware.models import load_chip
from ascsim.recorder.request import MAX_INSTRUCTIONS, KernelType
from ascsim.runs.arguments import Arguments
from ascsim.runs.gm import GlobalMemory
from ascsim.runs.stages import Leftovers, Options, run_kernel
from ascsim.workloads.contract import AutoSync, Launch

_default_chip: Chip | StrPath = "Ascend910B1"


def set_default_chip(chip: Chip | StrPath) -> None:
    """Choose the chip for `kernel[block_dim](...)`, and for `launch` without `chip=`. It starts as Ascend910B1."""
    global _default_chip
    _default_chip = load_chip(chip)


def chip_for(chip: Chip | StrPath | None, hardware: Mapping[str, Any] | None) -> Chip:
    return load_chip(_default_chip if chip is None else chip).override(hardware or {})


def checked_auto_sync(given: object) -> AutoSync | None:
    return None if given is None else cast(AutoSync, convert(AutoSync, given, "auto_sync"))


def _parameters(kernel: object) -> Mapping[str, inspect.Parameter]:
    if not callable(kernel):
        raise ScenarioError(f"launch: the first argument must be the kernel function, not {brief(kernel)}")
    return inspect.signature(kernel).parameters


class Device:
    """One chip, whose GM, L2 and modes last from launch to launch. The same array or Placeholder is the same GM."""

    def __init__(
        self,
        chip: Chip | StrPath | None = None,
        hardware: Mapping[str, Any] | None = None,
        engine: EngineChoice = "auto",
    ) -> None:
        self.chip = chip_for(chip, hardware)
        self.results: list[Result] = []
        self._engine = convert(EngineChoice, engine, "engine")
        self._gm, self._left = GlobalMemory(), Leftovers(EMPTY)

    @property
    def duration_us(self) -> float:
        """Of all the launches so far, back to back."""
        return sum((result.duration_us for result in self.results), 0.0)

    def launch(
        self,
        kernel: Callable[..., object],
        *args: object,
        block_dim: int = 1,
        l2: L2State | None = None,
        kernel_type: KernelType | None = None,
        auto_sync: AutoSync | None = None,
        checks: Checks = "all",
        max_instructions: int = MAX_INSTRUCTIONS,
        **kwargs: object,
    ) -> Result:
        """As `ascsim.launch`, but L2 is as the last launch left it.

        `l2="warm"` first runs the kernel once without counting that. Any other state replaces what is there.
        """
        for option in sorted(kwargs.keys() & {"chip", "hardware", "engine"} - _parameters(kernel).keys()):
            raise ScenarioError(f"{option}: is the same for every launch on a Device. Give it to ascsim.Device.")
        start, options = l2 and convert(L2State, l2, "l2"), Options.of(checks, self._engine, max_instructions)
        call = Launch(kernel, block_dim, args, kernel_type=kernel_type, auto_sync=checked_auto_sync(auto_sync))
        arguments = Arguments(kernel, args, kwargs, gm=self._gm)
        if arguments.outdated and all(tensor in arguments.contents for tensor in arguments.placeholders):
            warnings.warn(
                f"this launch computes no values, because a timing-only launch wrote to '{arguments.outdated[0]}'. "
                "Give that launch arrays too, or this one a new array.",
                stacklevel=2,
            )
        found = self._left._replace(l2=(self._left.l2 or EMPTY) if start in (None, "warm") else EMPTY)
        run, self._left = run_kernel(call, arguments, self.chip, options, start or "cold", found)
        self.results.append(as_result(run))
        return self.results[-1]

    def __repr__(self) -> str:
        return f"Device({self.chip.name}, {len(self.results)} launches, {self.duration_us:.2f} us)"


class _Unstated(str):
    """A default that can be told from the same word given by the caller."""


_AUTO = cast(EngineChoice, _Unstated("auto"))


def launch(
    kernel: Callable[..., object],
    *args: object,
    chip: Chip | StrPath | None = None,
    block_dim: int = 1,
    hardware: Mapping[str, Any] | None = None,
    l2: L2State = "cold",
    kernel_type: KernelType | None = None,
    auto_sync: AutoSync | None = None,
    checks: Checks = "all",
    max_instructions: int = MAX_INSTRUCTIONS,
    engine: EngineChoice = _AUTO,
    **kwargs: object,
) -> Result:
    """Run a kernel, as on a fresh Device.

    Arrays receive its output; with any Placeholder among the arguments, the run is timing only.
    """
    if _is_for_the_kernel(engine, _parameters(kernel)):
        kwargs["engine"], engine = engine, "auto"
    target, start = chip_for(chip, hardware), convert(L2State, l2, "l2")
    call = Launch(kernel, block_dim, args, kernel_type=kernel_type, auto_sync=checked_auto_sync(auto_sync))
    options = Options.of(checks, engine, max_instructions)
    return as_result(run_kernel(call, Arguments(kernel, args, kwargs), target, options, start)[0])


def _is_for_the_kernel(engine: object, parameters: Mapping[str, inspect.Parameter]) -> bool:
    """Other keywords go to the kernel, so one that has an `engine` of its own keeps getting it."""
    takes_any = any(parameter.kind == parameter.VAR_KEYWORD for parameter in parameters.values())
    names_ours = isinstance(engine, str) and engine in get_args(EngineChoice)
    return engine is not _AUTO and ("engine" in parameters or (takes_any and not names_ours))
