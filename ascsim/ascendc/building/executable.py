"""A finished build, and the kernels in it."""

import json
import socket
import subprocess
from collections.abc import Collection
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from ascsim.ascendc.building.dialect import BY_QUALIFIER
from ascsim.ascendc.building.headers import KERNEL_TYPES
from ascsim.ascendc.building.lines import Lines, read_lines
from ascsim.ascendc.wire import DTYPES
from ascsim.base.dtypes import DataType
from ascsim.base.errors import BuildError
from ascsim.recorder.request import KernelType

PROGRAM = "program"
_PATIENCE_S = 20


class Parameter(NamedTuple):
    name: str
    kind: str  # 'p' for a pointer, 'n' for a number and 's' for a struct
    dtype: DataType | None  # of a pointer, that of what it points to
    nbytes: int


class Entry(NamedTuple):
    """A __global__ function, or one instance of a template."""

    number: int
    identity: str  # its whole signature, which is the same in the builds for the host and for the cores
    name: str
    parameters: tuple[Parameter, ...]
    kernel_type: KernelType | None
    is_by_qualifier: bool  # its type, which then gains the sync hardware if it uses that
    is_chosen: bool  # whether the build was asked to instantiate it


class Executable:
    def __init__(self, folder: Path, files: Collection[str]) -> None:
        """`files` are the user's own."""
        self.path, self._files = folder / PROGRAM, files

    def describe(self) -> None:
        """Keep beside it what each launch of its kernels needs."""
        ours, theirs = socket.socketpair()
        with ours, theirs, ours.makefile("rb") as stream:
            quiet = subprocess.DEVNULL
            try:
                subprocess.run(
                    [self.path, "list"],
                    stdin=theirs.fileno(),
                    stdout=quiet,
                    stderr=quiet,
                    check=True,
                    timeout=_PATIENCE_S,
                )
            except subprocess.SubprocessError:
                raise BuildError(
                    "the constructor of a global variable crashes or hangs, before any kernel runs"
                ) from None
            theirs.close()
            self.path.with_name("kernels").write_bytes(stream.read())
        self.path.with_name("lines.json").write_text(json.dumps(read_lines(self.path, self._files)))

    @cached_property
    def lines(self) -> Lines:
        kept = self.path.with_name("lines.json")
        return Lines(*json.loads(kept.read_bytes())) if kept.exists() else read_lines(self.path, self._files)

    @cached_property
    def entries(self) -> list[Entry]:
        rows = self.path.with_name("kernels").read_text("utf-8", "replace").splitlines()
        return [_entry(number, *row.split("\t")) for number, row in enumerate(rows)]

    def entry(self, identity: str) -> Entry:
        for entry in self.entries:
            if entry.identity == identity:
                return entry
        raise BuildError(f"{identity} is not compiled for this chip or kind of core. Check the #if around it.")


def _entry(number: int, identity: str, names: str, kernel_type: str, is_chosen: str, types: str) -> Entry:
    name, *given = names.split(",")
    parameters = tuple(
        Parameter("".join(given[place : place + 1]) or f"argument_{place}", kind, DTYPES[int(dtype)], int(nbytes))
        for place, (kind, dtype, nbytes) in enumerate(each.split(",") for each in types.split())
    )
    declared = dict(enumerate(KERNEL_TYPES)).get(int(kernel_type) % BY_QUALIFIER)
    return Entry(number, identity, name, parameters, declared, int(kernel_type) >= BY_QUALIFIER, is_chosen == "1")
