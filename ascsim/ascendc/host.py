"""The process of a whole program or of an operator's host, and the calls that it makes."""

import os
import shutil
import signal
import socket
import struct
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np

from ascsim.ascendc.arguments import Pointer
from ascsim.ascendc.building.executable import Executable
from ascsim.ascendc.running import faults
from ascsim.ascendc.wire import DTYPES, HEAD, Channel, Frame, words_in
from ascsim.base.errors import KernelError
from ascsim.program.access import Array
from ascsim.program.site import Site

_FIXED, _TYPE = struct.Struct("<5Q"), struct.Struct("<cBxxi")


class Crash(KernelError):
    address = 0  # that a bad pointer had


class HostCall(NamedTuple):
    name: str
    numbers: tuple[int, ...]
    site: Site  # of a launch by name or a service, the file is its name
    identity: str  # of the kernel, in a launch
    data: bytes


@contextmanager
def _copied_here(program: Path) -> Iterator[Path]:
    copy = Path(f".ascsim-{os.getpid()}").absolute()
    try:
        shutil.copy(program, copy)
        yield copy
    finally:
        copy.unlink(missing_ok=True)


class Host:
    """What the program prints is passed on before each of its calls is served, so that all is in order."""

    def __init__(self, executable: Executable, arguments: Sequence[str], finds_itself: bool) -> None:
        """It seems to lie in the working folder. If it `finds_itself` through /proc, a copy of it really does."""
        self._executable, self._open = executable, ExitStack()
        path = self._open.enter_context(_copied_here(executable.path)) if finds_itself else executable.path
        self._outputs = [self._open.enter_context(tempfile.TemporaryFile("a+b")) for _ in range(2)]  # noqa: SIM115
        self._passed = [0, 0]
        ours, theirs = socket.socketpair()
        self._channel = Channel(ours)
        with theirs:
            self._process = subprocess.Popen(
                [f"./{executable.path.name}", *arguments],
                executable=path,
                stdout=self._outputs[0],
                stderr=self._outputs[1],
                pass_fds=[theirs.fileno()],
                env=os.environ | {"ASCSIM_SOCKET": str(theirs.fileno())},
            )

    def calls(self) -> Iterator[HostCall]:
        """Each must be answered. It raises Crash if the program crashes."""
        for frame, data in self._channel.frames():
            self._pass_output_on()
            if frame == Frame.FAULT:
                site, problem = faults.describe(data, self._executable.lines, is_host=True)
                crash = Crash(faults.located(site, "the host", problem))
                crash.address = words_in(data)[1]
                raise crash
            *numbers, line, size = _FIXED.unpack_from(data)
            name, file, identity, _ = data[_FIXED.size :].decode(errors="replace").split("\0")
            yield HostCall(name, tuple(numbers), Site(file, line), identity, self._channel.read(size))

    def answer(self, value: int, data: bytes | Array = b"") -> None:
        self._channel.send(HEAD.pack(value, len(data)))
        if len(data):
            self._channel.send(data)

    def wait(self) -> int:
        """Its exit status, as a shell gives it."""
        status = self._process.wait()
        return status if status >= 0 else 128 - status

    def _pass_output_on(self) -> None:
        for place, stream in enumerate((sys.stdout, sys.stderr)):
            file = self._outputs[place].fileno()
            if text := os.pread(file, os.fstat(file).st_size - self._passed[place], self._passed[place]):
                self._passed[place] += len(text)
                stream.write(text.decode(errors="replace"))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        with suppress(ProcessLookupError):
            self._process.send_signal(signal.SIGKILL)
        self._process.wait()
        with self._open:
            self._channel.close()
            self._pass_output_on()


def typed_arguments(data: bytes) -> Iterator[object]:
    """Those of a launch by name, each of which comes with its own type."""
    while data:
        kind, dtype, size = _TYPE.unpack_from(data)
        value, data, element = data[_TYPE.size :][:size], data[_TYPE.size + size :], DTYPES[dtype]
        if kind == b"p":
            yield Pointer.from_bytes(value, "little")
        else:
            yield np.frombuffer(value, element.numpy).item() if element else value
