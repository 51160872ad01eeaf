"""Calls that issue nothing, and change how later ones behave: masks, atomic stores, scales and pads."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ascsim.base.dtypes import DataType, as_dtype, float32
from ascsim.base.errors import KernelError
from ascsim.isa import lanes
from ascsim.isa.dequantise import Dequantiser
from ascsim.lang.enums import MaskMode
from ascsim.lang.tensors import LocalTensor
from ascsim.lang.tracer import current, here
from ascsim.lang.unknown import Unknown
from ascsim.lang.vector_params import VdeqInfo
from ascsim.program.instruction import Atomic
from ascsim.program.pattern import REPEAT_BYTES
from ascsim.recorder import dequantise, masks
from ascsim.recorder.core import whole
from ascsim.recorder.modes import initialise
from ascsim.recorder.positions import TPosition
from ascsim.recorder.state import AtomicSetting, Origin

Mask = int | Sequence[int]


def as_mask(mask: Any) -> lanes.Mask | None:
    if type(mask) is int:
        return mask
    plain: lanes.Mask | None = whole(tuple(mask) if isinstance(mask, list | np.ndarray) else mask)
    return plain


def _change(**modes: Any) -> None:
    core = current().core
    core.set_modes(core.state.modes._replace(**modes))


def init_soc_state() -> None:
    """Undo what an earlier kernel left on. A TPipe does this itself."""
    initialise(here())


def set_mask_count() -> None:
    """Turn counter mode on: the mask is then a count of elements, from which the repeats follow."""
    masks.set_counter_mode(here(), True)


def set_mask_norm() -> None:
    """Turn counter mode off: the mask then picks the lanes of each repeat."""
    masks.set_counter_mode(here(), False)


def reset_mask() -> None:
    """Turn all lanes on."""
    masks.set_mask(here(), None)


def set_vector_mask(*args: Any, **kwargs: Any) -> None:
    """Set the mask that calls with `is_set_mask=False` use.

    It takes `(length, dtype, mode)` or `(mask_high, mask_low, dtype, mode)`. The last two may be left out.
    """
    numbers = [arg for arg in args if not isinstance(arg, DataType | MaskMode)]
    numbers += [kwargs[name] for name in ("length", "mask_high", "mask_low") if name in kwargs]
    if len(numbers) not in (1, 2):
        raise KernelError("set_vector_mask takes a length, or a high and a low 64-bit word")
    given = {type(arg): arg for arg in (*args, *kwargs.values())}
    is_count = given[MaskMode] == MaskMode.COUNTER if MaskMode in given else None
    width = REPEAT_BYTES // given.get(DataType, float32).sizeof()
    masks.set_mask(here(), as_mask(numbers[0] if len(numbers) == 1 else numbers[::-1]), is_count, width)


def _set_atomic(how: Atomic, dtype: DataType | None) -> None:
    _change(atomic=AtomicSetting(how, dtype and as_dtype(dtype), Origin(here().site)))


def set_atomic_add(dtype: DataType | None = None) -> None:
    """Make later stores to GM accumulate: in `dtype`, or else in the type of their target."""
    _set_atomic("add", dtype)


def set_atomic_max(dtype: DataType | None = None) -> None:
    """Make later stores to GM keep the larger value."""
    _set_atomic("max", dtype)


def set_atomic_min(dtype: DataType | None = None) -> None:
    """Make later stores to GM keep the smaller value."""
    _set_atomic("min", dtype)


def set_atomic_none() -> None:
    """Make later stores to GM plain again."""
    _change(atomic=None)


def _register(value: Any) -> Any:
    """A timing-only run needs to know only that it is set."""
    return 1 if isinstance(value, Unknown) else value


def set_deq_scale(scale: float | LocalTensor, offset: int | VdeqInfo | None = None, sign_mode: bool = True) -> None:
    """Set the fp16 factor of later casts from int32 to fp16.

    `set_deq_scale(scale, offset, sign_mode)` and `set_deq_scale(vdeq, vdeq_info)` serve cast_deq from int16.
    """
    if isinstance(scale, LocalTensor) and isinstance(offset, VdeqInfo):
        dequantise.set_dequantisers(here(), scale.ref, list(map(Dequantiser, *offset.values())))
    elif isinstance(scale, LocalTensor) or isinstance(offset, VdeqInfo):
        raise KernelError("set_deq_scale takes numbers, or else a tensor and a VdeqInfo")
    elif offset is None:
        _change(deq_scale=_register(scale))
    else:
        dequantise.set_dequantiser(here(), Dequantiser(scale, offset, sign_mode))


def set_pad_value(padding_value: float, pos: TPosition | None = None) -> None:
    """Set what later padded copies pad with, if their own `is_pad` is off."""
    _change(pad_value=_register(padding_value))
