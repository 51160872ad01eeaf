"""What a running script is connected to."""

import os
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from types import TracebackType
from typing import Any, NamedTuple

from ascsim.hardware.chip import Chip
from ascsim.recorder.request import KernelType

_HIDDEN = f"{Path(__file__).parents[1]}{os.sep}", "<frozen "


class KernelCall(NamedTuple):
    name: str
    on_core: Callable[..., None]  # takes the address of each tensor
    tensors: Mapping[str, Any]
    block_dim: int
    kernel_type: KernelType  # at first: a Matmul may change it
    auto_sync: bool


class Session(ABC):
    def __init__(self) -> None:
        self.warnings: list[str] = []

    @property
    @abstractmethod
    def chip(self) -> Chip: ...

    @abstractmethod
    def ask_for_chip(self, name: str) -> None: ...

    @abstractmethod
    def launch(self, call: KernelCall) -> None: ...

    def warn(self, message: str) -> None:
        if message not in self.warnings:
            self.warnings.append(message)

    @contextmanager
    def serving(self) -> Iterator[None]:
        _sessions.append(self)
        try:
            yield
        finally:
            _sessions.pop()


_sessions: list[Session] = []  # no ContextVar, because the script's threads and greenlets share it


def session() -> Session:
    return _sessions[-1]


def without_our_frames(traceback: TracebackType | None) -> TracebackType | None:
    kept, rest = list[TracebackType](), None
    while traceback is not None:
        if not traceback.tb_frame.f_code.co_filename.startswith(_HIDDEN):
            kept.append(traceback)
        traceback = traceback.tb_next
    for entry in reversed(kept):
        rest = TracebackType(rest, entry.tb_frame, entry.tb_lasti, entry.tb_lineno)
    return rest
