"""Running a pyasc script, whose launches share one Device."""

import inspect
import os
import sys
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, redirect_stdout
from typing import Any

from ascsim.api.device import Device
from ascsim.api.programs import Execution, Tee
from ascsim.files.inputs import read_bytes
from ascsim.hardware.chip import Chip
from ascsim.hardware.models import load_chip
from ascsim.pyasc.scripts import run_script
from ascsim.pyasc.session import KernelCall, Session
from ascsim.workloads.contract import Placeholder

_MAX_SCRIPT_BYTES = 64 << 20


class _OnDevice(Session):
    def __init__(self, device: Device, is_chip_fixed: bool, timing_only: bool, options: dict[str, Any]) -> None:
        super().__init__()
        self._device, self._is_chip_fixed, self._options = device, is_chip_fixed, options
        self._extra = {"_timing_only": Placeholder(32, "uint8")} if timing_only else {}  # one makes a launch so

    @property
    def chip(self) -> Chip:
        return self._device.chip

    def ask_for_chip(self, name: str) -> None:
        if not (self._is_chip_fixed or self._device.results):
            self._device.chip = load_chip(name)
        elif name != self.chip.name:
            self.warn(f"the script asks for {name}, and runs on {self.chip.name}.")

    def launch(self, call: KernelCall) -> None:
        tensors, kernel = {**call.tensors, **self._extra}, call.on_core
        parameters = [inspect.Parameter(name, inspect.Parameter.POSITIONAL_ONLY) for name in tensors]
        kernel.__name__, vars(kernel)["__signature__"] = call.name, inspect.Signature(parameters)
        options: dict[str, Any] = self._options | ({} if call.auto_sync else {"auto_sync": False})
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "this launch computes no values")
            self._device.launch(
                kernel, *tensors.values(), block_dim=call.block_dim, kernel_type=call.kernel_type, **options
            )


def execute_script(
    file: str, arguments: Sequence[str], device: Device, is_chip_fixed: bool, timing_only: bool, **options: Any
) -> Execution:
    """`options` are for each launch. Unless the chip is fixed, the script may choose it before its first."""
    read_bytes(file, _MAX_SCRIPT_BYTES)
    session = _OnDevice(device, is_chip_fixed, timing_only, options)
    with _all_output_to_stderr(sys.stdout is sys.stderr), redirect_stdout(Tee(sys.stdout)) as stdout, session.serving():
        exit_code, error, traceback, is_verdict = run_script(file, arguments, lambda: bool(device.results))
    has_read_unknown = timing_only and is_verdict and bool(device.results)
    return Execution(exit_code, stdout.text, device.results, session.warnings, error, has_read_unknown, traceback)


@contextmanager
def _all_output_to_stderr(is_wanted: bool) -> Iterator[None]:
    """Or what the script's subprocesses and C libraries print would spoil a report in JSON."""
    usual = os.dup(1)
    try:
        if is_wanted:
            os.dup2(2, 1)
        yield
    finally:
        os.dup2(usual, 1)
        os.close(usual)
