"""Calls on the scalar unit, whose results have types of their own. Like arithmetic, they take no simulated time."""

from collections.abc import Callable
from typing import Any

import numpy as np

from ascsim import lang
from ascsim.isa.rounding import convert
from ascsim.lang.tracer import current
from ascsim.lang.unknown import Unknown
from ascsim.program.pattern import BLOCK_BYTES
from ascsim.pyasc.dtypes import DataType, KnownTypes, float32, int32, int64, uint64
from ascsim.pyasc.facades import Lacking, lowered
from ascsim.pyasc.values import ConstExpr, PlainValue, at_run_time, number

_ALL_BITS = (1 << 64) - 1

_PROPERTIES: dict[str, Callable[[], PlainValue]] = {
    "DEFAULT_C0_SIZE": lambda: number(BLOCK_BYTES, int32),
    "ONE_BLK_SIZE": lambda: number(BLOCK_BYTES, KnownTypes.int16),
    "TOTAL_L1_SIZE": lambda: number(current().core.chip.l1_bytes - current().core.chip.reserved_bytes, int32),
    "TOTAL_L0C_SIZE": lambda: number(current().core.chip.l0c_bytes, int32),
}


def _counted(value: Any, dtype: DataType, count: Callable[[int], int]) -> PlainValue:
    known = number(value, dtype).value
    return number(known if isinstance(known, Unknown) else count(known), int64)


def scalar_get_count_of_value(value_in: Any, count_value: int) -> PlainValue:
    return _counted(value_in, uint64, lambda bits: (bits if count_value else bits ^ _ALL_BITS).bit_count())


def scalar_get_sff_value(value_in: Any, count_value: int) -> PlainValue:
    """The place of the lowest bit that is `count_value`, or -1."""
    flip = 0 if count_value else _ALL_BITS
    return _counted(value_in, uint64, lambda bits: ((bits ^ flip) & -(bits ^ flip)).bit_length() - 1)


def scalar_count_leading_zero(value_in: Any) -> PlainValue:
    return _counted(value_in, uint64, lambda bits: 64 - bits.bit_length())


def count_bits_cnt_same_as_sign_bit(value_in: Any) -> PlainValue:
    return _counted(value_in, int64, lambda bits: -1 if bits in (0, -1) else 63 - max(bits, ~bits).bit_length())


def scalar_cast(value_in: Any, dtype: DataType, round_mode: lang.RoundMode) -> PlainValue:
    is_to_whole = dtype == int32 and lang.RoundMode.CAST_RINT <= round_mode <= lang.RoundMode.CAST_ROUND
    if not (is_to_whole or (dtype == KnownTypes.half and round_mode == lang.RoundMode.CAST_ODD)):
        raise Lacking(f"scalar_cast to {dtype} with {round_mode.name}")
    if isinstance(value := number(value_in, float32).value, Unknown):
        return number(value, dtype)
    return number(convert(np.array([value], np.float32), dtype.in_lang, round_mode).item(), dtype)


def set_load_data_padding_value(pad_value: Any) -> None:
    value = at_run_time(pad_value)
    lang.set_load_data_padding_value(value.value, value.dtype.in_lang)


def static_assert(test: Any, message: str | None = None) -> None:
    if not lowered(test):
        raise AssertionError(message or "static_assert fails")


def ceildiv(x: Any, y: Any) -> Any:
    x, y = ConstExpr.unwrap(x), ConstExpr.unwrap(y)
    return (x + y - 1) // y


_WRITTEN: list[Callable[..., Any]] = [
    *(scalar_get_count_of_value, scalar_get_sff_value, scalar_count_leading_zero, count_bits_cnt_same_as_sign_bit),
    *(scalar_cast, set_load_data_padding_value, static_assert, ceildiv),
]
SCALARS: dict[str, Any] = {
    **{function.__name__: function for function in _WRITTEN},
    **_PROPERTIES,
    "property": lambda prop: prop(),
    "get_data_block_size_in_bytes": _PROPERTIES["DEFAULT_C0_SIZE"],
    "get_sub_block_idx": lambda: number(lang.get_sub_block_idx(), int64),
    "get_sub_block_num": lambda: number(lang.get_sub_block_num(), uint64),
    "get_system_cycle": lambda: number(lang.get_system_cycle(), int64),
    "get_task_ratio": lambda: number(lang.get_task_ratio(), int64),
}
