"""What Python and the C++ runtime agree on. The C++ side's copy of these numbers is generated from here."""

import socket
import struct
from collections.abc import Callable, Iterator
from enum import IntEnum, auto
from typing import Any, NamedTuple

from ascsim.base.dtypes import ALL_TYPES, DataType

# Nothing else lies at these addresses in a process that is not position-independent.
ON_CHIP_WINDOW, GM_WINDOW, WINDOWS_END = 0x1000_0000_0000, 0x2000_0000_0000, 0x5000_0000_0000
GM_SLOT_BYTES = 1 << 35
MOST_TAKES = 1 << 18
PATIENCE_S = 5  # of CPU time, for a core that makes no call, or for a tiling function
VARIED, RISING, FALLING = 0x5EED_0001, 0x5EED_0002, 0x5EED_0003  # as a stand-in, each asks for a sequence of values

DTYPES: tuple[DataType | None, ...] = (None, *ALL_TYPES)


class Frame(IntEnum):
    CALL = auto()
    ASK = auto()  # a call that waits for its answer
    HITS = auto()
    FETCH = auto()
    FAULT = auto()
    DONE = auto()
    HOST = auto()


class Fault(IntEnum):
    ACCESS = auto()
    DIVISION = auto()
    TRAP = auto()
    ABORT = auto()
    NO_RETURN = auto()
    ENDLESS = auto()
    HOST_CALL = auto()
    DEVICE_CALL = auto()


class Source(IntEnum):
    """Of a value that the kernel reads."""

    COMPUTED = 0
    UNKNOWN = 1
    FETCHED = 2  # by the core itself, from a tensor that a timing-only run can read


HEAD, ANSWER = struct.Struct("<2Q"), struct.Struct("<q3Q")
_DOUBLE, _WORD = struct.Struct("<d"), struct.Struct("<Q")

NUMBERS: dict[str, Callable[[int], Any]] = {
    "i": lambda word: word - (word >> 63 << 64),
    "u": int,
    "b": bool,
    "d": lambda word: _DOUBLE.unpack(_WORD.pack(word))[0],
}
"""How each letter's word reads. In capitals, the letter is for a scalar operand."""


class Channel:
    def __init__(self, connection: socket.socket) -> None:
        self._socket, self._stream = connection, connection.makefile("rb", 1 << 16)
        self.read = self._stream.read

    def frames(self) -> Iterator[tuple[int, bytes]]:
        """Until the other end closes."""
        try:
            while len(head := self.read(HEAD.size)) == HEAD.size:
                frame, size = HEAD.unpack(head)
                yield frame, self.read(size)
        except ConnectionError:
            return

    def send(self, data: Any) -> None:
        try:
            self._socket.sendall(data)
        except ConnectionError:  # what it sent before it ended says why
            return

    def close(self) -> None:
        self._stream.close()
        self._socket.close()


def words_in(data: bytes) -> tuple[int, ...]:
    return struct.unpack(f"<{len(data) // 8}Q", data)


class Message(NamedTuple):
    """A call, without its GM address and its scalar operand."""

    stack: tuple[int, ...]
    words: tuple[int, ...]
    name: str
    kinds: str
    text: str

    @classmethod
    def parse(cls, data: bytes) -> "Message":
        depth, count = struct.unpack_from("<2I", data)
        end = 8 * (1 + depth + count)
        words = words_in(data[8:end])
        return cls(words[:depth], words[depth:], *data[end:].decode(errors="replace").split("\0"))
