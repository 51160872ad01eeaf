"""A scenario's arguments, as a launch takes them."""

import io
from collections.abc import Mapping
from math import prod
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from attrs import evolve

from ascsim.base.errors import ScenarioError, brief, suggest
from ascsim.files.inputs import read_bytes
from ascsim.program.access import Array, unpack
from ascsim.workloads.ascendc.problem import Described, TensorArgument
from ascsim.workloads.contract import Placeholder

_MAX_FILE_BYTES = 1 << 30


class Names(NamedTuple):
    """What "$name" may stand for."""

    table: str
    values: Mapping[str, Any]


def as_argument(arg: Any, names: Names, folder: Path, where: str) -> object:
    try:
        if isinstance(arg, TensorArgument):
            return placeholder(arg, arg.name, names, folder)
        return None if arg == "nullptr" else filled_in(arg, names)
    except ScenarioError as error:
        raise ScenarioError(f"{where}: {error}") from None


def filled_in(value: Any, names: Names) -> Any:
    if isinstance(value, list | tuple):
        return [filled_in(item, names) for item in value]
    if not isinstance(value, str):
        return value
    if not value.startswith("$"):
        raise ScenarioError(f'must be a number, a tensor\'s table, "$name" or "nullptr", not {brief(value)}')
    if value[1:] not in names.values:
        raise ScenarioError(f"{names.table} has no '{value[1:]}'. {suggest(value[1:], names.values)}")
    return names.values[value[1:]]


def placeholder(arg: Described, name: str | None, names: Names, folder: Path) -> Placeholder:
    tensor = Placeholder(filled_in(arg.shape, names), arg.dtype, name=name, role=arg.role, tolerance=arg.tolerance)
    if arg.file is not None and arg.values is not None:
        raise ScenarioError("has both values and a file. Keep one.")
    if arg.file is None and arg.values is None:
        return tensor
    values = _from_file(folder / arg.file, tensor) if arg.file else _typed(filled_in(arg.values, names), tensor)
    if values.size != prod(tensor.shape) and values.ndim:
        raise ScenarioError(f"has {values.size:,} values, and its shape has {prod(tensor.shape):,} elements")
    return evolve(tensor, values=values.reshape(tensor.shape) if values.ndim else np.broadcast_to(values, tensor.shape))


def _typed(given: Any, tensor: Placeholder) -> Array:
    try:
        values = np.asarray(given)
        with np.errstate(all="ignore"):
            typed = values.astype(tensor.dtype.numpy)
    except (ValueError, TypeError, OverflowError):
        raise ScenarioError(f"values: must be a number, or numbers in even rows, not {brief(given)}") from None
    if not tensor.dtype.is_float and not np.array_equal(typed, values):
        raise ScenarioError(f"values: {tensor.dtype} cannot hold {values[typed != values].ravel()[0]}")
    return typed


def _from_file(path: Path, tensor: Placeholder) -> Array:
    """A .npy file, or else the plain bytes of the elements."""
    data = read_bytes(path, _MAX_FILE_BYTES)
    if path.suffix.lower() == ".npy":
        try:
            return _typed(np.load(io.BytesIO(data)), tensor)
        except (ValueError, EOFError, OSError) as error:
            raise ScenarioError(f"{path}: {error}") from None
    if len(data) != tensor.nbytes:
        raise ScenarioError(f"{path}: has {len(data):,} bytes, and the tensor has {tensor.nbytes:,}")
    return unpack(np.frombuffer(data, np.uint8), tensor.dtype)[: prod(tensor.shape)]
