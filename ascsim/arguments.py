"""Binds a kernel's tensor arguments to GM."""

import inspect
import sys
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ascsim.dtypes import as_dtype, bfloat16
from ascsim.errors import KernelError, ScenarioError
from ascsim.lang.tensors import GlobalAddress
from ascsim.numerics.step import FRESH, pack, unpack
from ascsim.program.instruction import Buffer
from ascsim.workload import Arrays, Placeholder

Bytes = NDArray[np.uint8]


class Arguments:
    """`filled` gives values for Placeholders by name. With it, one that has none starts as NaN."""

    def __init__(
        self,
        kernel: Callable[..., object],
        args: Sequence[object],
        kwargs: Mapping[str, object],
        filled: Arrays | None = None,
    ) -> None:
        self.contents: dict[Buffer, Bytes] = {}
        self.placeholders: dict[Buffer, Placeholder] = {}
        self._filled = filled
        self._arrays: dict[Buffer, NDArray[Any]] = {}
        self._bound: dict[int, GlobalAddress] = {}  # an array passed twice is one tensor
        positional = [self._bind(name, arg) for name, arg in zip(parameter_names(kernel, len(args)), args, strict=True)]
        named = {name: self._bind(name, arg) for name, arg in kwargs.items()}
        self.call: Callable[[], object] = lambda: kernel(*positional, **named)

    @property
    def tensors(self) -> tuple[Buffer, ...]:
        return tuple(address.buffer for address in self._bound.values())

    @property
    def all_have_values(self) -> bool:
        return len(self.contents) == len(self._bound)

    def _bind(self, name: str, arg: object) -> object:
        if id(arg) in self._bound:
            return self._bound[id(arg)]
        if isinstance(arg, Placeholder):
            dtype = arg.dtype
            buffer = Buffer(arg.name or name, "GM", 0, arg.nbytes + arg.spare_bytes, arg.role or "argument")
            self.placeholders[buffer] = arg
            values = arg.values if arg.values is not None or self._filled is None else self._filled.get(buffer.name)
            if values is not None or self._filled is not None:
                self.contents[buffer] = np.full(buffer.nbytes, FRESH, np.uint8)
            if values is not None:
                self.contents[buffer][: arg.nbytes] = pack(np.ascontiguousarray(values, dtype.numpy))
        elif (array := _as_array(name, arg)) is not None:
            try:
                dtype = as_dtype(array.dtype)
            except ScenarioError as error:
                raise ScenarioError(f"argument '{name}': {error}") from None
            data = pack(np.ascontiguousarray(array))
            buffer = Buffer(name, "GM", 0, len(data), "argument")
            self.contents[buffer], self._arrays[buffer] = data, array
        else:
            return arg
        return self._bound.setdefault(id(arg), GlobalAddress(buffer, dtype))

    def deliver(self, results: Mapping[Buffer, Bytes], written: set[Buffer]) -> None:
        """Put the kernel's output into the caller's arrays."""
        for buffer, array in self._arrays.items():
            if buffer in written:
                if not array.flags.writeable:
                    raise KernelError(f"the kernel writes to '{buffer.name}', but that array is read-only")
                array[...] = unpack(results[buffer], as_dtype(array.dtype))[: array.size].reshape(array.shape)


def parameter_names(kernel: Callable[..., object], count: int) -> list[str]:
    parameters = inspect.signature(kernel).parameters.values()
    names = [p.name for p in parameters if p.kind in (p.POSITIONAL_ONLY, p.POSITIONAL_OR_KEYWORD)]
    return [*names, *(f"argument {i}" for i in range(len(names), count))][:count]


def _as_array(name: str, arg: Any) -> NDArray[Any] | None:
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
