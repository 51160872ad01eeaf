"""Running a whole C++ program, whose launches share one Device."""

import io
import sys
from collections.abc import Sequence
from contextlib import redirect_stdout
from typing import Any, NamedTuple, TextIO

from ascsim.api.device import Device
from ascsim.api.result import Result
from ascsim.ascendc.building.build import Build
from ascsim.ascendc.building.dialect import find_main
from ascsim.ascendc.building.project import Project
from ascsim.ascendc.host import Host
from ascsim.base.errors import BuildError, KernelError
from ascsim.hardware.chip import family_of
from ascsim.recorder.recording import CompiledKernel
from ascsim.runs.programs import Runtime
from ascsim.workloads.contract import Placeholder


class Execution(NamedTuple):
    exit_code: int
    stdout: str
    launches: Sequence[Result]
    warnings: Sequence[str]
    error: str | None  # why ascsim stopped it
    has_read_unknown: bool  # what a timing-only launch never computed
    traceback: str | None = None  # of a script's own exception


class _Copier(io.BytesIO):
    def __init__(self, stream: TextIO) -> None:
        super().__init__()
        self._stream = stream

    def write(self, data: Any) -> int:
        self._stream.write(bytes(data).decode(errors="replace"))
        self._stream.flush()
        return super().write(data)

    def fileno(self) -> int:
        return self._stream.fileno()

    def close(self) -> None:
        """Its bytes are still wanted."""


class Tee(io.TextIOWrapper):
    """Keeps what it passes on to a stream."""

    def __init__(self, stream: TextIO) -> None:
        self._copier = _Copier(stream)
        super().__init__(self._copier, "utf-8", "replace", newline="", write_through=True)

    @property
    def text(self) -> str:
        return self._copier.getvalue().decode(errors="replace")


def execute(project: Project, arguments: Sequence[str], device: Device, timing_only: bool, **options: Any) -> Execution:
    """`options` are for each launch."""

    def launcher(kernel: CompiledKernel, tensors: Sequence[Placeholder], blocks: int) -> float:
        return device.launch(kernel, *tensors, block_dim=blocks, **options).duration_us

    build = Build(project, family_of(device.chip))
    if not any(map(find_main, build.texts("host"))):
        cure = "Give the file that has it too. To run a kernel alone, use the ascendc workload or ascsim.load_kernel."
        raise BuildError(f"{', '.join(project.files)}: there is no main(). {cure}")
    build.prepare(["host"])
    runtime, exit_code, error = Runtime(build, device.chip, device._gm, launcher, timing_only), 1, None
    finds_itself = any("/proc/self/exe" in text.text for text in build.texts("host"))
    with redirect_stdout(Tee(sys.stdout)) as stdout, Host(build.executable("host"), arguments, finds_itself) as host:
        try:
            runtime.serve(host)
            exit_code = host.wait()
        except KernelError as stop:
            error = "\n".join([str(stop), *getattr(stop, "__notes__", ())])
    return Execution(exit_code, stdout.text, device.results, runtime.warnings, error, runtime.has_read_unknown)
