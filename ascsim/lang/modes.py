"""Calls that issue nothing, and change how later ones behave: masks and atomic stores."""

from collections.abc import Sequence
from typing import Any

from ascsim.base.dtypes import DataType
from ascsim.base.errors import KernelError
from ascsim.isa import lanes
from ascsim.lang.enums import MaskMode
from ascsim.lang.tracer import current
from ascsim.recorder.core import whole

Mask = int | Sequence[int]


def as_mask(mask: Any) -> lanes.Mask | None:
    if type(mask) is int:
        return mask
    plain: lanes.Mask | None = whole(tuple(mask) if isinstance(mask, list) else mask)
    return plain


def _change(**modes: Any) -> None:
    core = current().core
    core.set_modes(core.state.modes._replace(**modes))


def set_mask_count() -> None:
    _change(counter_mode=True)


def set_mask_norm() -> None:
    _change(counter_mode=False)


def reset_mask() -> None:
    _change(mask=None)


def set_vector_mask(*args: Any, **kwargs: Any) -> None:
    """`set_vector_mask(length, dtype, mode)` or `set_vector_mask(mask_high, mask_low, dtype, mode)`."""
    numbers = [arg for arg in args if not isinstance(arg, DataType | MaskMode)]
    numbers += [kwargs[name] for name in ("length", "mask_high", "mask_low") if name in kwargs]
    if len(numbers) not in (1, 2):
        raise KernelError("set_vector_mask takes a length, or a high and a low 64-bit word")
    _change(mask=as_mask(numbers[0] if len(numbers) == 1 else numbers[::-1]))


def set_atomic_add(dtype: DataType | None = None) -> None:
    """Make later stores to GM accumulate, in the type of their target."""
    _change(atomic="add")


def set_atomic_max(dtype: DataType | None = None) -> None:
    _change(atomic="max")


def set_atomic_min(dtype: DataType | None = None) -> None:
    _change(atomic="min")


def set_atomic_none() -> None:
    _change(atomic=None)
