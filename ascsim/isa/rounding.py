"""Conversions between types, under each of the chip's rounding modes. Overflow saturates, unless a kernel asks."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

import numpy as np

from ascsim.base.dtypes import DataType, int4, int8
from ascsim.isa.enums import RoundMode
from ascsim.program.access import Array

_TO_WHOLE = {RoundMode.CAST_FLOOR: np.floor, RoundMode.CAST_CEIL: np.ceil, RoundMode.CAST_TRUNC: np.trunc}
_NEAREST = (RoundMode.CAST_NONE, RoundMode.CAST_RINT)
_FP16_INFINITY = 0x7C00
_SATURATES = ContextVar("saturates", default=True)


@contextmanager
def giving_infinity() -> Iterator[None]:
    """Within it, a float that overflows is infinite. Integers still saturate."""
    token = _SATURATES.set(False)
    try:
        yield
    finally:
        _SATURATES.reset(token)


def from_scalar(value: Any, dtype: DataType) -> Array:
    """A Python number as one element, converted as C would."""
    if dtype.is_float:
        return np.array([value], np.float64).astype(dtype.numpy)
    whole = int(value) if np.isfinite(float(value)) else 0
    return np.array([whole % 2**64], np.uint64).astype(dtype.numpy)


def convert(values: Array, dtype: DataType, mode: RoundMode = RoundMode.CAST_RINT) -> Array:
    if values.dtype.name == int4.numpy_name:  # NumPy knows no limits for it
        values = values.astype(np.int8)
    if dtype is int4:
        return convert(values, int8, mode).clip(-8, 7).astype(dtype.numpy)
    if values.dtype == dtype.numpy and dtype.is_float and mode != RoundMode.CAST_NONE:  # rounds to a whole number
        return _to_whole(values.astype(np.float64), mode).astype(dtype.numpy)
    if dtype.is_float:
        return _to_float(values, dtype, mode)
    limits = np.iinfo(dtype.numpy)
    if values.dtype.kind in "iu":
        own = np.iinfo(values.dtype)
        return values.clip(max(limits.min, own.min), min(limits.max, own.max)).astype(dtype.numpy)
    whole = np.nan_to_num(_to_whole(values.astype(np.float64), mode))
    return np.where(whole >= limits.max, limits.max, np.maximum(whole, limits.min).astype(dtype.numpy)).astype(
        dtype.numpy
    )


def saturated(results: Array, *sources: Array) -> Array:
    """fp16 arithmetic saturates as casts do, since one control bit governs both. An infinite source stays so."""
    if results.dtype != np.float16 or not _SATURATES.get():
        return results
    if not (overflowed := results.view(np.uint16) << 1 == _FP16_INFINITY << 1).any():
        return results
    for source in sources:
        overflowed &= np.isfinite(source)
    return np.asarray((results.view(np.uint16) - overflowed).view(np.float16))


def _to_whole(values: Array, mode: RoundMode) -> Array:
    if mode == RoundMode.CAST_ROUND:
        return np.asarray(np.copysign(np.floor(np.abs(values) + 0.5), values))
    return np.asarray(_TO_WHOLE.get(mode, np.rint)(values))


def _to_float(values: Array, dtype: DataType, mode: RoundMode) -> Array:
    nearest = values.astype(dtype.numpy)
    if dtype.bits > 8 * values.itemsize:
        return nearest
    # Neighbouring floats of one sign have neighbouring bit patterns, so rounding is done on those.
    bits = nearest.view(f"u{dtype.sizeof()}")
    infinity = np.array(np.inf, dtype.numpy).view(bits.dtype)
    overflowed = bits << 1 == infinity << 1
    if overflowed.any() and (_SATURATES.get() or mode not in _NEAREST):
        bits -= overflowed & np.isfinite(values)
    if mode in _NEAREST:
        return nearest

    def size(bits: Array) -> Array:
        return np.asarray(np.abs(bits.view(dtype.numpy).astype(np.float64)))

    exact = np.abs(values.astype(np.float64))
    inward = bits - (size(bits) > exact)
    inexact = size(inward) < exact
    above = size(inward + 1)
    if _SATURATES.get():
        inexact &= np.isfinite(above)
    else:  # infinity stands where the next number would
        above = np.where(np.isinf(above), 2 * size(inward) - size(inward - 1), above)
    outward = {
        RoundMode.CAST_TRUNC: False,
        RoundMode.CAST_FLOOR: values < 0,
        RoundMode.CAST_CEIL: values > 0,
        RoundMode.CAST_ODD: inward % 2 == 0,
        RoundMode.CAST_ROUND: above - exact <= exact - size(inward),
    }[mode]
    return np.asarray((inward + (inexact & outward)).view(dtype.numpy))
