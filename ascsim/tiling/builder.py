"""Makes a TilingContext by hand. Unlike the original, it fails at the faulty call and says why."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import accumulate
from math import prod
from numbers import Integral, Real
from typing import Any, Self

from ascsim.base.dtypes import as_dtype
from ascsim.base.errors import AscsimError, ContextError, brief
from ascsim.files.text import StrPath
from ascsim.hardware.chip import Chip
from ascsim.hardware.models import load_chip
from ascsim.tiling.context import Platform, Tensor, TilingContext
from ascsim.tiling.values import from_file, from_memory


class ContextBuilder:
    """Call `node_io_num` first and `ir_instance_num`, if at all, second. Each method returns the builder."""

    def __init__(self) -> None:
        self._counts: list[int] | None = None
        self._output_count = 0
        self._inputs: dict[int, Tensor] = {}
        self._outputs: dict[int, Tensor] = {}
        self._attrs: list[tuple[str, Any]] = []
        self._platform: Platform | None = None
        self._extras: dict[str, Any] = {}
        self._built = False

    @contextmanager
    def _call(self, name: str) -> Iterator[None]:
        try:
            if self._built:
                raise ContextError("a builder is good for one build. Make a new one.")
            yield
        except AscsimError as error:
            raise ContextError(f"{name}: {error}") from None

    def _declared(self) -> list[int]:
        if self._counts is None:
            raise ContextError("call node_io_num first")
        return self._counts

    def node_io_num(self, inputs: int, outputs: int) -> Self:
        """How many inputs and outputs the operator declares."""
        with self._call("node_io_num"):
            if self._inputs or self._outputs:
                raise ContextError("it must come before any tensor is added")
            counts = [1] * _whole(inputs, "inputs", 1, 1 << 16)
            self._output_count = _whole(outputs, "outputs", 1, 1 << 16)
            self._counts = counts
        return self

    def ir_instance_num(self, counts: Sequence[int]) -> Self:
        """Tensors per declared input: 1 if required, 0 for an absent optional one, any number for a dynamic one."""
        with self._call("ir_instance_num"):
            self._declared()
            if self._inputs:
                raise ContextError("it must come before any input is added, since it fixes their indices")
            if not (checked := [_whole(count, "a count", 0, 1 << 16) for count in _listed(counts, "counts")]):
                raise ContextError("the list is empty")
            self._counts = checked  # as in the original, the list alone fixes the layout
        return self

    def add_input_td(
        self,
        index: int,
        dtype: object,
        shape: Sequence[int],
        *,
        values: object = None,
        path: StrPath | None = None,
        origin_shape: Sequence[int] | None = None,
        format: str = "ND",
        origin_format: str | None = None,
    ) -> Self:
        """`index` is flat, and `shape` is the storage shape. fp16 and bf16 `values` are converted from fp32."""
        with self._call(f"add_input_td({index})"):
            _check_slot(index, sum(self._declared()), self._inputs)
            self._inputs[index] = _tensor(dtype, shape, origin_shape, format, origin_format, values, path)
        return self

    def add_output_td(
        self,
        index: int,
        dtype: object,
        shape: Sequence[int],
        *,
        origin_shape: Sequence[int] | None = None,
        format: str = "ND",
        origin_format: str | None = None,
    ) -> Self:
        with self._call(f"add_output_td({index})"):
            self._declared()
            _check_slot(index, self._output_count, self._outputs)
            self._outputs[index] = _tensor(dtype, shape, origin_shape, format, origin_format, None, None)
        return self

    def add_attr(self, name: str, value: object) -> Self:
        """A whole number, bool, float or string, a list of one of those, or a list of lists of whole numbers."""
        with self._call(f"add_attr({name!r})"):
            self._attrs.append((name, _attribute(value)))
        return self

    def platform(self, chip: Chip | StrPath | Platform) -> Self:
        with self._call("platform"):
            self._platform = chip if isinstance(chip, Platform) else Platform.of(load_chip(chip))
        return self

    def workspace(self, sizes: Sequence[int]) -> Self:
        """The starting workspace sizes, in bytes, which the tiling function may rewrite."""
        with self._call("workspace"):
            self._extras["workspace_sizes"] = [_whole(size, "a size", 0) for size in _listed(sizes, "sizes")]
        return self

    def compile_info(self, info: object) -> Self:
        with self._call("compile_info"):
            self._extras["compile_info"] = info
        return self

    def set_op_name_type(self, name: str, op_type: str) -> Self:
        with self._call("set_op_name_type"):
            if not (name and op_type):
                raise ContextError("the name and the type must not be empty")
            self._extras |= {"op_name": name, "op_type": op_type}
        return self

    def build_tiling_context(self) -> TilingContext:
        with self._call("build_tiling_context"):
            counts = self._declared()
            for kind, added, total in (
                ("input", self._inputs, sum(counts)),
                ("output", self._outputs, self._output_count),
            ):
                if missing := [index for index in range(total) if index not in added]:
                    raise ContextError(f"no {kind} was added at index {brief(missing)}. Call add_{kind}_td for each.")
            if self._platform is None:
                raise ContextError("there is no platform. Call platform(chip).")
            ends = accumulate(counts)
            inputs = tuple(
                tuple(self._inputs[i] for i in range(end - n, end)) for n, end in zip(counts, ends, strict=True)
            )
            outputs = tuple(self._outputs[index] for index in range(self._output_count))
            self._built = True
            return TilingContext(self._platform, inputs, outputs, tuple(self._attrs), **self._extras)


def _whole(value: object, what: str, least: int, most: int = 2**63 - 1) -> int:
    if not isinstance(value, Integral) or isinstance(value, bool) or not least <= int(value) <= most:
        bounds = f"at least {least}" if most == 2**63 - 1 else f"from {least} to {most}"
        raise ContextError(f"{what} must be a whole number {bounds}, not {brief(value)}")
    return int(value)


def _listed(value: Any, what: str) -> list[Any]:
    value = value.tolist() if hasattr(value, "tolist") else value
    if not isinstance(value, list | tuple):
        raise ContextError(f"{what} must be a list, not {brief(value)}")
    return list(value)


def _check_slot(index: int, total: int, taken: dict[int, Tensor]) -> None:
    if _whole(index, "the index", 0, total - 1) in taken:
        raise ContextError("this index already has a tensor")


def _shape(shape: object) -> tuple[int, ...]:
    dims = tuple(_whole(dim, "each dimension", 1) for dim in _listed(shape, "a shape"))
    if prod(dims) >= 2**63:
        raise ContextError(f"the size of shape {list(dims)} overflows 64 bits")
    return dims


def _tensor(
    dtype: object,
    shape: object,
    origin: object,
    format: str,
    origin_format: str | None,
    values: object,
    path: StrPath | None,
) -> Tensor:
    element, dims = as_dtype(dtype), _shape(shape)
    if values is not None and path is not None:
        raise ContextError("give values or a path, not both")
    data = None
    if values is not None:
        data = from_memory(values, element, prod(dims)).reshape(dims)
    elif path is not None:
        data = from_file(path, element, prod(dims))
        data = data.reshape(dims) if element.bits >= 8 else data
    return Tensor(element, dims, dims if origin is None else _shape(origin), format, origin_format or format, data)


def _attribute(value: Any, depth: int = 0) -> Any:
    value = value.tolist() if hasattr(value, "tolist") else value
    if isinstance(value, Integral) and not isinstance(value, bool):
        return _whole(value, "a whole number", -(2**63))
    if isinstance(value, Real | str) and depth < 2:
        return value
    if isinstance(value, list | tuple) and depth < 2:
        items = [_attribute(item, depth + 1) for item in value]
        if len({float if type(item) is int else type(item) for item in items}) <= 1:
            return items
    raise ContextError(f"{brief(value)} is not a type that an attribute can have")
