"""Vector instructions on the bits of each lane."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from ascsim.base.dtypes import int16, int32, uint32
from ascsim.isa.architecture import Each
from ascsim.isa.execution import Execution
from ascsim.isa.lanes import Extent
from ascsim.isa.lanewise import BINARY, UNARY, WITH_SCALAR, Record, Refs, apply, encode, lanewise, vector_op
from ascsim.isa.op import Encoding, Op
from ascsim.isa.types import COUNTED_BYTES, COUNTED_LONGS, FLOATS, NOTHING, Types
from ascsim.program.access import Array
from ascsim.program.instruction import Instruction

_HALVES, _INTEGERS = "int16 uint16", "int16 uint16 int32 uint32"
_ON_950 = f"{COUNTED_BYTES} {_INTEGERS} {COUNTED_LONGS}"
_AS_HALVES = "Use reinterpret_cast to uint16, and count 16-bit lanes."


def _on_bits(function: Callable[..., Array]) -> Callable[..., Array]:
    return lambda *values: function(*(each.view(np.uint8) for each in values)).view(values[0].dtype)


def _encode_binary(call: Encoding, refs: Refs, extent: Extent, record: Record) -> Instruction | None:
    dst, is_count_form = refs[0], extent.repeats is None and record is None
    if (
        is_count_form
        and call.architecture.counts_32_bit_logic_in_halves
        and {r.dtype for r in refs} in ({int32}, {uint32})
    ):
        note = f"on {call.chip.name} the count of {call.op} is of 16-bit lanes, even for {dst.dtype}. Double it."
        call.notes.append(note)
        if extent.mask == (dst.buffer.end - dst.address) // 4:  # so it is surely meant for the whole buffer
            call.report("unsupported", f"{call.op} covers only half of '{dst.buffer.label}', because {note}", "warning")
        refs = tuple(ref._replace(dtype=int16) for ref in refs)
    return encode(call, refs, extent, record)


_binary = partial(lanewise, types=Types(Each(_HALVES, v950=_ON_950), _AS_HALVES), encode=_encode_binary)
BITWISE_AND = _binary("bitwise_and", BINARY, _on_bits(np.bitwise_and))
BITWISE_OR = _binary("bitwise_or", BINARY, _on_bits(np.bitwise_or))
BITWISE_NOT = lanewise(
    "bitwise_not", UNARY, _on_bits(np.invert), Types(Each(_HALVES, v950=f"{_ON_950} {FLOATS}"), _AS_HALVES)
)


class Shift(NamedTuple):
    places: int | None  # None if a timing-only run does not know it
    rounds: bool


def _encode_shift(call: Encoding, refs: Refs, extent: Extent, record: Record, shift: Shift) -> Instruction | None:
    most = refs[0].dtype.bits if call.architecture.limits_shifts else None
    if shift.places is not None and (shift.places < 0 or (most and shift.places > most)):
        allowed = f"0 to {most} places" if most else "no negative number of places"
        call.report("field-range", f"{call.op} on {refs[0].dtype} takes {allowed}, and this is {shift.places:,}.")
    if shift.rounds and not call.architecture.rounds_shifts:
        call.report("unsupported", f"{call.chip.name} has no round_en in {call.op}. Add half a unit first.")
    elif shift.rounds and extent.repeats is None and record is None:
        call.report("unsupported", f"{call.op} has round_en only in the form with a mask and repeats.")
    return encode(call, refs, extent, record, shift)


def _left(shift: Shift, values: Array) -> Array:
    """A signed lane keeps its sign bit."""
    width, unsigned = 8 * values.itemsize, values.view(f"u{values.itemsize}")
    places = max(shift.places or 0, 0)
    if places > width:
        return np.zeros_like(values)
    sign = unsigned.dtype.type((values.dtype.kind == "i") << width - 1)
    return np.asarray((unsigned << places & ~sign | unsigned & sign).view(values.dtype))


def _right(shift: Shift, values: Array) -> Array:
    places = min(max(shift.places or 0, 0), 8 * values.itemsize)
    if values.dtype.kind not in "iu":  # which has its finding
        return values
    rounds = shift.rounds and places and values.dtype.kind == "i"
    return np.asarray((values >> places) + (values >> places - 1 & 1 if rounds else 0))


def _shift_op(name: str, function: Callable[[Shift, Array], Array]) -> Op:
    def meaning(run: Execution) -> None:
        apply(partial(function, run.params), False, run)

    types = Types(Each(_INTEGERS, v310p=NOTHING, v950=_ON_950), "Multiply by a power of two, or change the type.")
    return vector_op(name, WITH_SCALAR, encode=_encode_shift, meaning=meaning, params=Shift, types=types)


SHIFT_LEFT = _shift_op("shift_left", _left)
SHIFT_RIGHT = _shift_op("shift_right", _right)
