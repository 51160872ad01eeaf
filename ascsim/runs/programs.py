"""Serves a whole program: the ACL runtime's memory and clock, and its launches."""

import inspect
import struct
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from attrs import evolve

from ascsim.ascendc import sources
from ascsim.ascendc.addresses import NO_TENSOR, Addresses
from ascsim.ascendc.arguments import packed, parameter_names, pointers_in
from ascsim.ascendc.building.build import Build
from ascsim.ascendc.building.executable import Entry
from ascsim.ascendc.host import Host, HostCall, typed_arguments
from ascsim.ascendc.kernel import chosen_entry, record_entry
from ascsim.ascendc.running.session import Call
from ascsim.ascendc.services import served
from ascsim.base.arith import align_up
from ascsim.base.dtypes import uint8
from ascsim.base.errors import KernelError
from ascsim.hardware.chip import Chip
from ascsim.program.access import Array
from ascsim.program.pattern import BLOCK_BYTES
from ascsim.recorder.recording import CompiledKernel, Recording
from ascsim.recorder.request import Request
from ascsim.runs.gm import GlobalMemory
from ascsim.runs.stages import MAX_BLOCKS
from ascsim.workloads.contract import Placeholder

MAX_COMPUTED_BYTES = 4 << 30
MAX_KEPT_BYTES = 1 << 20  # of a tensor in a timing-only run, which may then be a tiling or an index
_OK, _INVALID = 0, 100_000

Launcher = Callable[[CompiledKernel, Sequence[Placeholder], int], float]
"""Runs a kernel on these tensors and so many blocks, and returns its time in µs."""


class _Launch(CompiledKernel):
    """Its parameters are all the program's tensors, since a struct or a list may point to any."""

    def __init__(
        self, build: Build, entry: Entry, data: bytes, addresses: Addresses[Placeholder], names: list[str]
    ) -> None:
        self._build, self._entry, self._data, self._addresses = build, entry, data, addresses
        self.__name__ = entry.name
        self.__signature__ = inspect.Signature([inspect.Parameter(n, inspect.Parameter.POSITIONAL_ONLY) for n in names])

    def record(self, args: Sequence[object], request: Request) -> Recording:
        addresses = self._addresses.renamed(dict(zip(self._addresses.bases, request.tensors, strict=True)))
        recording = record_entry(Call(self._build, self._entry.identity, self._data, addresses), request)
        return recording._replace(program=evolve(recording.program, is_from_acl=True))


class Runtime:
    """Each method that `serve` names answers the call of that name in acl.h."""

    def __init__(self, build: Build, chip: Chip, gm: GlobalMemory, launcher: Launcher, timing_only: bool) -> None:
        self.warnings: list[str] = []
        self.has_read_unknown = False
        self._build, self._chip, self._gm, self._launcher, self._timing_only = build, chip, gm, launcher, timing_only
        self._addresses, self._names, self._clock_us = Addresses[Placeholder](), dict[Placeholder, str](), 0.0

    def serve(self, host: Host) -> None:
        for call in host.calls():
            answer = getattr(self, f"_{call.name}")(call, *call.numbers)
            host.answer(*(answer if isinstance(answer, tuple) else (answer,)))

    def _warn(self, call: HostCall, message: str) -> int:
        if (warning := f"{call.site}: {message}") not in self.warnings:
            self.warnings.append(warning)
        return _INVALID

    def _service(self, call: HostCall, room: int, *_: int) -> tuple[int, bytes]:
        return served(call.site.file, self._chip, call.data, room)

    def _log(self, call: HostCall, *_: int) -> int:
        return self._warn(call, call.data.decode(errors="replace").strip())

    def _clock(self, *_: object) -> int:
        return round(self._clock_us * 1e6)

    def _malloc(self, call: HostCall, nbytes: int, *_: int) -> int:
        total, chip = nbytes + sum(tensor.nbytes for tensor in self._names), self._chip
        brings = f"{call.site}: aclrtMalloc brings the device's memory to {total:,} bytes"
        if total > chip.memory_bytes:
            raise KernelError(f"{brings}, and {chip.name} has {chip.memory_bytes:,}.")
        if total > MAX_COMPUTED_BYTES and not self._timing_only:
            raise KernelError(f"{brings}, and values are computed for {MAX_COMPUTED_BYTES:,}. Use --timing-only.")
        tensor = Placeholder(align_up(nbytes, BLOCK_BYTES), uint8, role="workspace")
        self._names[tensor] = sources.first_argument(call.site, r"aclrtMalloc\w*", 0) or f"line_{call.site.line}"
        if not self._timing_only:
            self._gm.hold(tensor, np.zeros(tensor.nbytes, np.uint8))
        return self._addresses.allocate(tensor, tensor.nbytes)

    def _free(self, call: HostCall, address: int, *_: int) -> int:
        tensor = self._addresses.owner(address)
        if tensor is None or self._addresses.bases[tensor] != address:
            return (
                self._warn(call, "aclrtFree gets no pointer from aclrtMalloc, or one twice.") if address else _INVALID
            )
        self._addresses.free(tensor)
        self._gm.hold(tensor, None)
        del self._names[tensor]
        return _OK

    def _refuse_copy(self, call: HostCall, room: int, nbytes: int, *_: int) -> int:
        problem = f"{nbytes:,} bytes, with a limit of {room:,}" if nbytes > room else "a null pointer"
        return self._warn(call, f"this copies nothing, because it is given {problem}.")

    def _range(self, call: HostCall, address: int, nbytes: int) -> tuple[Placeholder, slice]:
        tensor = self._addresses.owner(address)
        if tensor is None:
            raise KernelError(f"{call.site}: the host copies to or from device memory that it has freed.")
        start = address - self._addresses.bases[tensor]
        if not 0 <= start <= tensor.nbytes - nbytes:
            sizes = f"{nbytes:,} bytes at offset {start:,} of '{self._names[tensor]}', which has {tensor.nbytes:,}"
            raise KernelError(f"{call.site}: the host copies {sizes}.")
        return tensor, slice(start, start + nbytes)

    def _keeps(self, call: HostCall, address: int, *_: int) -> int:
        tensor = self._addresses.owner(address)
        return tensor is not None and (not self._timing_only or tensor.nbytes <= MAX_KEPT_BYTES)

    def _store(self, call: HostCall, address: int, nbytes: int, values: Array | int | None) -> int:
        tensor, span = self._range(call, address, nbytes)
        data = self._gm.placeholder_bytes(tensor, None)
        if values is None or not self._keeps(call, address):
            data = None
        elif data is None and (nbytes > tensor.nbytes - BLOCK_BYTES or not self._gm.is_written(tensor)):
            data = np.zeros(tensor.nbytes, np.uint8)
        if data is not None:
            data[span] = values
        self._gm.hold(tensor, data, is_written=True)
        return _OK

    def _load(self, call: HostCall, address: int, nbytes: int) -> Array | None:
        tensor, span = self._range(call, address, nbytes)
        data = self._gm.placeholder_bytes(tensor, None)
        return None if data is None else data[span]

    def _write(self, call: HostCall, address: int, nbytes: int, *_: int) -> int:
        return self._store(call, address, nbytes, np.frombuffer(call.data, np.uint8))

    def _fill(self, call: HostCall, address: int, nbytes: int, byte: int) -> int:
        return self._store(call, address, nbytes, byte)

    def _copy(self, call: HostCall, target: int, source: int, nbytes: int) -> int:
        return self._store(call, target, nbytes, self._load(call, source, nbytes))

    def _read(self, call: HostCall, address: int, nbytes: int, *_: int) -> tuple[int, Array | bytes]:
        data = self._load(call, address, nbytes)
        self.has_read_unknown = self.has_read_unknown or data is None
        return _OK, b"" if data is None else data

    def _launch(self, call: HostCall, blocks: int, *_: int) -> int:
        return self._run(self._build.executable("AIV").entry(call.identity), call.data, blocks)

    def _launch_by_name(self, call: HostCall, blocks: int, *_: int) -> int:
        entry = chosen_entry(self._build, call.site.file)
        return self._run(entry, packed(entry, list(typed_arguments(call.data)), Addresses(), {}), blocks)

    def _run(self, entry: Entry, arguments: bytes, blocks: int) -> int:
        if not 0 < blocks <= MAX_BLOCKS:
            raise KernelError(f"the program launches {entry.name} on {blocks:,} blocks. Give it 1 to {MAX_BLOCKS:,}.")
        data, names = bytearray(arguments), dict[Any, str]()
        for name, offset, address in pointers_in(entry, arguments):
            if owner := self._addresses.owner(address):
                names.setdefault(owner, name)
            elif address:  # the host's, which could point to something in the kernel's process too
                struct.pack_into("<Q", data, offset, NO_TENSOR)
        tensors = list(self._addresses.bases)
        distinct = parameter_names([names.get(tensor) or self._names[tensor] for tensor in tensors])
        self._clock_us += self._launcher(
            _Launch(self._build, entry, bytes(data), self._addresses, distinct), tensors, blocks
        )
        return _OK
