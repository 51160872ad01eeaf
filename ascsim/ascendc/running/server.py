"""The child process of one launch. It forks a process for each core."""

import os
import signal
import socket
import struct
import subprocess
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from ascsim.ascendc.wire import Channel
from ascsim.base.errors import KernelError


class Start(NamedTuple):
    """As `Launch` in wire.h."""

    entry: int
    argument_bytes: int
    values: bool
    stand_in: int
    quotient: int
    state: int
    system_workspace: int
    static_shift: int
    number: int
    block: int
    blocks: int
    sub_block: int
    sub_blocks: int


class Server:
    def __init__(self, program: Path) -> None:
        self._control, theirs = socket.socketpair()
        self._channels: set[Channel] = set()
        with theirs:
            quiet = subprocess.DEVNULL
            self._process = subprocess.Popen(
                [program], stdin=theirs.fileno(), stdout=quiet, stderr=quiet, process_group=0
            )

    def open_core(self, start: Start, arguments: bytes) -> Channel:
        ours, theirs = socket.socketpair()
        self._channels.add(channel := Channel(ours))
        with theirs:
            try:
                socket.send_fds(self._control, [b"."], [theirs.fileno()])
            except ConnectionError:
                raise KernelError("the process that runs the kernel was killed") from None
        channel.send(struct.pack(f"<{len(start)}Q", *start) + arguments)
        return channel

    def close_core(self, channel: Channel) -> None:
        self._channels.discard(channel)
        channel.close()

    def close(self) -> None:
        with suppress(ProcessLookupError):
            os.killpg(self._process.pid, signal.SIGKILL)
        self._process.wait()
        self._control.close()
        while self._channels:
            self._channels.pop().close()
