"""Tensor values for a ContextBuilder: from memory with the original's conversions, or raw from a file."""

import os
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ascsim.base.dtypes import DataType, bfloat16, float16
from ascsim.base.errors import ContextError
from ascsim.files.text import StrPath


def to_fp16(values: NDArray[np.float32]) -> NDArray[Any]:
    """Round to nearest with ties away from zero, where NumPy takes ties to even."""
    size = np.abs(values).astype(np.float64)
    with np.errstate(all="ignore"):
        step = np.ldexp(1.0, np.maximum(np.frexp(size)[1] - 11, -24))
        bits = (np.floor(size / step + 0.5) * step).astype(np.float16).view(np.uint16)
    sign = (values.view(np.uint32) >> 16 & 0x8000).astype(np.uint16)
    return np.asarray(np.where(np.isnan(values), np.uint16(0x7FFF), bits) | sign).view(np.float16)


def to_bf16(values: NDArray[np.float32]) -> NDArray[Any]:
    """Keep the top 16 bits, with no rounding."""
    return (values.view(np.uint32) >> 16).astype(np.uint16).view(bfloat16.numpy)


def from_memory(values: object, dtype: DataType, count: int) -> NDArray[Any]:
    if not (dtype.name.startswith(("int", "uint", "fp")) or dtype is bfloat16):
        raise ContextError(f"values of type {dtype} cannot be given from memory. Use path= with a raw file.")
    try:
        given = np.asarray(values).reshape(-1)
    except ValueError:
        raise ContextError("values must be a regular array of numbers") from None
    if given.dtype.kind not in "iufb" and given.dtype.name != "bfloat16":
        raise ContextError(f"values must be numbers, not {given.dtype}")
    if len(given) != count:
        raise ContextError(f"the shape has {count:,} elements, but {len(given):,} values were given")
    with np.errstate(all="ignore"):
        if dtype in (float16, bfloat16):
            return (to_fp16 if dtype is float16 else to_bf16)(given.astype(np.float32))
        data = given.astype(dtype.numpy)
    if not dtype.is_float and len(wrong := np.flatnonzero(data != given)):
        raise ContextError(f"value {given[wrong[0]]} at position {wrong[0]} cannot be held in {dtype}")
    return data


def from_file(path: StrPath, dtype: DataType, count: int) -> NDArray[Any]:
    """A 4-bit type stays packed, as bytes."""
    try:
        size = os.stat(path).st_size
        if size != dtype.nbytes(count) and not os.path.isdir(path):
            raise ContextError(
                f"{path} has {size:,} bytes, but {count:,} {dtype} elements take {dtype.nbytes(count):,}"
            )
        raw = np.fromfile(path, np.uint8)
    except OSError as error:
        raise ContextError(f"'{path}' cannot be read: {error.strerror}") from None
    return raw if dtype.bits < 8 else raw.view(dtype.numpy)
