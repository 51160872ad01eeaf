"""Binds a kernel's tensor arguments to GM."""

import inspect
import sys
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ascsim.base.dtypes import as_dtype, bfloat16
from ascsim.base.errors import KernelError, ScenarioError
from ascsim.isa.op import Ref
from ascsim.lang.structs import call_with_own_structs
from ascsim.lang.tensors import GlobalAddress
from ascsim.lang.tracer import front_end
from ascsim.program.access import FRESH, Array, pack
from ascsim.program.instruction import Buffer, BufferKind
from ascsim.recorder.recording import CompiledKernel, Recording, record
from ascsim.recorder.request import Request
from ascsim.runs.gm import GlobalMemory
from ascsim.workloads.contract import Arrays, Launch, Placeholder


class Arguments:
    """`filled` gives values for Placeholders by name. With it, one that has none starts as NaN."""

    def __init__(
        self,
        kernel: Callable[..., object],
        args: Sequence[object],
        kwargs: Mapping[str, object],
        filled: Arrays | None = None,
        gm: GlobalMemory | None = None,
    ) -> None:
        self.contents: dict[Buffer, Array] = {}
        self.placeholders: dict[Buffer, Placeholder] = {}
        self._filled, self._gm = filled, gm or GlobalMemory()
        self._arrays: dict[Buffer, NDArray[Any]] = {}
        self._bound: dict[int, GlobalAddress] = {}  # an array passed twice is one tensor
        self._passes = Counter(map(id, (*args, *kwargs.values())))
        names = _parameter_names(kernel, len(args))
        positional = [self._bind(name, arg) for name, arg in zip(names, args, strict=True)]
        named = {name: self._bind(name, arg) for name, arg in kwargs.items()}
        self._kernel, self._positional, self._named = kernel, positional, named
        del self._filled  # `contents` has them now, and they may be large

    def record(self, request: Request) -> Recording:
        kernel, positional, named = self._kernel, self._positional, self._named
        if not isinstance(kernel, CompiledKernel):
            return record(front_end(partial(call_with_own_structs, kernel, *positional, **named)), request)
        try:
            args = inspect.signature(kernel).bind(*positional, **named).args if named else positional
        except TypeError as error:
            raise ScenarioError(f"the arguments do not fit {kernel!r}: {error}") from None
        refs = [Ref(arg.buffer, 0, arg.dtype) if isinstance(arg, GlobalAddress) else arg for arg in args]
        return kernel.record(refs, request)

    @property
    def tensors(self) -> tuple[Buffer, ...]:
        return tuple(address.buffer for address in self._bound.values())

    @property
    def flat(self) -> list[Buffer]:
        """The tensors that have fewer than two dimensions."""
        shaped: dict[Buffer, Placeholder | NDArray[Any]] = {**self.placeholders, **self._arrays}
        return [buffer for buffer, tensor in shaped.items() if len(tensor.shape) < 2]

    @property
    def all_have_values(self) -> bool:
        return len(self.contents) == len(self._bound)

    @property
    def outdated(self) -> list[str]:
        """The names of the arrays that have no values, because a timing-only launch should have written to them."""
        return [buffer.name for buffer in self._arrays if buffer not in self.contents]

    def _bind(self, name: str, arg: object) -> object:
        if id(arg) not in self._bound:
            if isinstance(arg, Placeholder):
                self._bound[id(arg)] = self._bind_placeholder(arg.name or name, arg)
            elif (array := as_array(name, arg)) is not None:
                self._bound[id(arg)] = self._bind_array(name, arg, array)
        return self._bound.get(id(arg), arg)

    def _bind_placeholder(self, name: str, tensor: Placeholder) -> GlobalAddress:
        nbytes, at_first = tensor.nbytes + tensor.spare_bytes, None
        values = tensor.values if tensor.values is not None or self._filled is None else self._filled.get(name)
        if values is not None or self._filled is not None:
            at_first = np.full(nbytes, FRESH, np.uint8)
            if values is not None:
                at_first[: tensor.nbytes] = pack(np.ascontiguousarray(values, tensor.dtype.numpy))
        data = self._gm.placeholder_bytes(tensor, at_first)
        is_cleared = tensor.role == "workspace" and tensor.values is not None
        kind: BufferKind = "inout" if is_cleared else tensor.role or "argument"
        buffer = self._buffer(name, self._gm.address_of(tensor), nbytes, kind, data)
        self.placeholders[buffer] = tensor
        return GlobalAddress(buffer, tensor.dtype)

    def _bind_array(self, name: str, arg: object, array: NDArray[Any]) -> GlobalAddress:
        try:
            dtype = as_dtype(array.dtype)
        except ScenarioError as error:
            raise ScenarioError(f"argument '{name}': {error}") from None
        # Within a launch each argument is a tensor of its own, so only the first of two that overlap keeps its place.
        is_apart = not any(np.may_share_memory(array, other) for other in self._arrays.values())
        address = self._gm.address_of_view(array) if is_apart else self._gm.address_of(arg)
        kind: BufferKind = "inout" if self._passes[id(arg)] > 1 else "argument"  # such as a cache, changed in part
        buffer = self._buffer(name, address, dtype.nbytes(array.size), kind, self._gm.array_bytes(array))
        self._arrays[buffer] = array
        return GlobalAddress(buffer, dtype)

    def _buffer(self, name: str, address: int, nbytes: int, kind: BufferKind, data: Array | None) -> Buffer:
        # What an earlier launch wrote, this one may read, and need not write again.
        buffer = Buffer(name, "GM", address, nbytes, "inout" if self._gm.was_written(address, nbytes) else kind)
        if data is not None:
            self.contents[buffer] = data
        return buffer

    def deliver(self, written: set[Buffer], results: Mapping[Buffer, Array] | None) -> None:
        """Put the kernel's output into GM, and so into the caller's arrays. A timing-only run has no `results`."""
        for buffer, array in self._arrays.items() if results else ():
            if buffer in written and not array.flags.writeable:
                raise KernelError(f"the kernel writes to '{buffer.name}', but that array is read-only")
        tensors: dict[Buffer, Placeholder | NDArray[Any]] = {**self.placeholders, **self._arrays}
        for buffer in filter(written.__contains__, tensors):
            self._gm.write(buffer, tensors[buffer], results[buffer] if results else None)


def named_placeholders(launch: Launch) -> dict[str, Placeholder]:
    """One that is passed twice is one tensor, under its first name."""
    first: dict[Placeholder, str] = {}
    for name, arg in zip(_parameter_names(launch.kernel, len(launch.args)), launch.args, strict=True):
        if isinstance(arg, Placeholder):
            first.setdefault(arg, arg.name or name)
    return {name: tensor for tensor, name in first.items()}


def _parameter_names(kernel: Callable[..., object], count: int) -> list[str]:
    parameters = inspect.signature(kernel).parameters.values()
    names = [p.name for p in parameters if p.kind in (p.POSITIONAL_ONLY, p.POSITIONAL_OR_KEYWORD)]
    return [*names, *(f"argument {i}" for i in range(len(names), count))][:count]


def as_array(name: str, arg: Any) -> NDArray[Any] | None:
    """A NumPy view of an array or of a CPU torch tensor, without importing torch."""
    if isinstance(arg, np.ndarray):
        return arg
    if not (hasattr(arg, "detach") and hasattr(arg, "numpy")):
        return None
    if not str(getattr(arg, "device", "cpu")).startswith("cpu"):
        raise ScenarioError(f"argument '{name}' is on {arg.device}. Pass a CPU tensor.")
    if str(arg.dtype) == "torch.bfloat16":  # which torch cannot hand to NumPy
        return np.asarray(arg.detach().view(sys.modules["torch"].int16).numpy()).view(bfloat16.numpy)
    return np.asarray(arg.detach().numpy())
