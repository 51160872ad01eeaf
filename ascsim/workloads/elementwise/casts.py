"""The chain of Cast instructions between any two types. Casts round to the nearest value, and saturate."""

from itertools import pairwise
from typing import NamedTuple

from ascsim import lang as asc
from ascsim.workloads.casting import nearest
from ascsim.workloads.flags import hand_over
from ascsim.workloads.kit import Chip, family_of

from .lanes import Lanes

_BYTES = asc.int8, asc.uint8


def held_as(dtype: asc.DataType) -> asc.DataType:
    """A bool is a byte of 0 or 1."""
    return asc.uint8 if dtype.name == "bool" else dtype


class Casts(NamedTuple):
    has_int64: bool  # or else the scalar pipe converts it, to and from int32
    rounds_in_fp32: bool  # or else through int32
    narrows_integers: bool

    @classmethod
    def of(cls, chip: Chip) -> "Casts":
        return cls("int64" in chip.cast_types, family_of(chip) != "310P", chip.direct_casts)

    def route(self, source: asc.DataType, target: asc.DataType) -> list[asc.DataType]:
        """The type after each cast."""
        source, target = held_as(source), held_as(target)
        if source is target:
            return []
        via = self._via(source, target)
        return [target] if via is None else self.route(source, via) + self.route(via, target)

    def _via(self, source: asc.DataType, target: asc.DataType) -> asc.DataType | None:
        pair = {source, target}
        if asc.int64 in pair and asc.int32 not in pair:
            if not self.has_int64 or not pair.isdisjoint(_BYTES):
                return asc.int32
            return None if asc.float32 in pair else asc.float32
        if not pair.isdisjoint(_BYTES):
            is_direct = asc.half in pair or (self.narrows_integers and (source, target) == (asc.int32, asc.uint8))
            return None if is_direct else asc.half
        return asc.float32 if pair in ({asc.half, asc.bfloat16}, {asc.int32, asc.bfloat16}) else None

    def convert(self, v: Lanes, dst: asc.LocalTensor, src: asc.LocalTensor) -> None:
        """The casts between take turns in two temporaries. It may spoil `src`."""
        between = [v.temporary(i % 2, dtype) for i, dtype in enumerate(self.route(src.dtype, dst.dtype)[:-1])]
        ends = [each.reinterpret_cast(held_as(each.dtype)) for each in (src, dst)]
        for source, target in pairwise([ends[0], *between, ends[1]]):
            if source.dtype is asc.float32 and ends[1].dtype in _BYTES:
                self._round(v, source)
            self._cast(v, target, source)

    def _round(self, v: Lanes, x: asc.LocalTensor) -> None:
        """Once, before going through fp16."""
        whole = x if self.rounds_in_fp32 else x.reinterpret_cast(asc.int32)
        v(asc.cast, whole, x, asc.RoundMode.CAST_RINT)
        if whole is not x:
            v(asc.cast, x, whole, asc.RoundMode.CAST_NONE)

    def _cast(self, v: Lanes, dst: asc.LocalTensor, src: asc.LocalTensor) -> None:
        pair = {src.dtype, dst.dtype}
        if asc.int64 in pair and not self.has_int64:
            hand_over(asc.HardEvent.V_S)
            for i in v.places():
                dst.set_value(i, src.get_value(i))
            hand_over(asc.HardEvent.S_V)
            return
        if (src.dtype, dst.dtype) == (asc.int32, asc.half):
            asc.set_deq_scale(1.0)
        mode = asc.RoundMode.CAST_RINT if pair == {asc.int64, asc.float32} else nearest(dst.dtype, src.dtype)
        v(asc.cast, dst, src, mode)
