"""The types that a function computes in, and the tensors in UB that every tile shares."""

from typing import NamedTuple

from ascsim import lang as asc
from ascsim.workloads.kit import Chip
from ascsim.workloads.streaming.walks import Box

from .casts import Casts, held_as
from .functions import Function, Kind
from .problem import Operand

_BRCB_BYTES = 4  # of scratch for each lane: Broadcast needs a block for each row, and a row has at least 8 lanes


class Work(NamedTuple):
    types: tuple[asc.DataType, ...]  # that each input is computed in
    dtype: asc.DataType  # the widest that a slot or a temporary holds
    slots: int  # one for each input, or none
    temporaries: int
    scratch_bytes: int  # for each lane
    has_steps: bool  # or else a tile takes one vector call, and needs no barrier
    calls: int  # of vector instructions for a tile, at least
    converts_by_scalar: bool

    @property
    def lane_bytes(self) -> int:
        return (self.slots + self.temporaries) * self.dtype.sizeof() + self.scratch_bytes


def work_for(function: Function, inputs: list[Operand], z: Operand, box: Box, chip: Chip) -> Work:
    dtype, casts = work_type(function, inputs, z, chip), Casts.of(chip)
    types = tuple(asc.half if x.name == "mask" else dtype for x in inputs)
    routes_in = [casts.route(x.dtype, own) for x, own in zip(inputs, types, strict=True)]
    route_out = casts.route(asc.half if function.kind is Kind.COMPARISON else dtype, z.dtype)
    between = [route[:-1] for route in (*routes_in, route_out)]
    has_slots = any(0 in axis.strides for axis in box) or any(routes_in) or (len(inputs) > 1 and bool(route_out))
    # A broadcast of rows takes turns in the last temporary, which the casts before it must leave alone.
    temporaries = max(function.temporaries, min(2, max(map(len, between))) + (len(box) > 1))
    held = [*(types if has_slots or function.temporaries else ()), *(each for route in between for each in route)]
    widest = max(held, key=lambda each: each.bits, default=dtype)
    has_columns = len(box) > 1 and 0 in box[-1].strides
    scratch_bytes = max(function.scratch_bytes, _BRCB_BYTES * has_columns)
    casts_int64 = asc.int64 in {each.dtype for each in (*inputs, z)} and any((*routes_in, route_out))
    casts_result = bool(route_out) and function.kind is not Kind.AS_GIVEN
    return Work(
        types=types,
        dtype=widest,
        slots=len(inputs) * has_slots,
        temporaries=temporaries,
        scratch_bytes=scratch_bytes,
        has_steps=bool(has_slots or temporaries or scratch_bytes or casts_result),
        calls=sum(map(len, (*routes_in, route_out))) + function.calls * (function.kind is not Kind.AS_GIVEN),
        converts_by_scalar=casts_int64 and not casts.has_int64,
    )


def work_type(function: Function, inputs: list[Operand], z: Operand, chip: Chip) -> asc.DataType:
    if function.kind is Kind.AS_GIVEN:
        return held_as(inputs[0].dtype)
    types = {x.dtype for x in inputs if x.name != "mask"}
    if function.kind not in (Kind.COMPARISON, Kind.LOGIC):
        types.add(z.dtype)
    return next(
        (each for each in _preferred(function.kind, types, chip) if each.name in chip.vector_types), asc.float32
    )


def _preferred(kind: Kind, types: set[asc.DataType], chip: Chip) -> list[asc.DataType]:
    """The types that would do better than fp32, if the chip has arithmetic in them."""
    if any(dtype.is_float for dtype in types):
        return list(types) if len(types) == 1 and kind in (Kind.NATIVE, Kind.COMPARISON) else []
    if all(dtype.bits == 8 if kind is Kind.COMPARISON else dtype.name == "bool" for dtype in types):
        return [asc.half]
    if kind is Kind.COMPARISON and not chip.integer_math:
        return []
    return [asc.int64, asc.int32] if asc.int64 in types else [asc.int32]
