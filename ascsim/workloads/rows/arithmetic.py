"""Arithmetic on a tile of rows, with the ragged end of each row realised in one of three ways.

mask    the last repeat of each row has lanes switched off
split   whole repeats first, and then the ends of all rows in an instruction of their own
scalar  whole repeats first, and then the ends element by element on the scalar pipe
"""

import math
import operator
from collections.abc import Callable
from typing import Any, NamedTuple

from ascsim import lang as asc
from ascsim.base.arith import align_down, ceildiv, chunks
from ascsim.hardware.estimates import estimates
from ascsim.workloads.casting import nearest

LANES = 64
SCALAR_DIVISION = estimates("rows")["division"]
_EVEN_ELEMENTS = 1  # a pattern of gather_mask
_MAX_STRIDE = 255 * 8  # elements, in the 8-bit repeat stride


class View(NamedTuple):
    """Element (row, column) lies at `row * pitch + column`, except in the two forms that repeat along a row."""

    tensor: asc.LocalTensor
    pitch: int  # 0 for one vector that serves every row
    period: int = 0  # 8: a block that holds the row's one value; 64: the row's partial results

    def at(self, row: int, column: int) -> asc.LocalTensor:
        return self.tensor[row * self.pitch + (0 if self.period else column)]

    def from_row(self, row: int, column: int = 0) -> "View":
        return self._replace(tensor=self.at(row, column))

    def as_type(self, dtype: asc.DataType) -> "View":
        return self._replace(tensor=self.tensor.reinterpret_cast(dtype))


def larger(a: Any, b: Any) -> Any:
    return (a + b + abs(a - b)) / 2  # without a branch, which a timing-only run could not take


# Each vector call with its scalar twin, and the instructions that the twin takes.
_ON_SCALARS: dict[Any, tuple[Callable[..., Any], int]] = {
    **dict.fromkeys([asc.add, asc.adds], (operator.add, 1)),
    **dict.fromkeys([asc.mul, asc.muls], (operator.mul, 1)),
    asc.sub: (operator.sub, 1),
    asc.div: (operator.truediv, SCALAR_DIVISION),
    asc.max: (larger, 1),
    asc.abs: (abs, 1),
    asc.exp: (lambda x: math.e**x, estimates("rows")["exponential"]),
    asc.cast: (lambda x, _: x, 1),
}


class Arithmetic(NamedTuple):
    rows: int
    columns: int
    tail: str
    folds_by_column: bool = False  # 64 columns of all rows an instruction, even where there are fewer rows than that

    @property
    def body(self) -> int:
        """The columns that go first."""
        return self.columns if self.tail == "mask" else align_down(self.columns, LANES)

    def map(self, call: Any, dst: View, *sources: Any) -> None:
        """dst = call(*sources), where the last source may be a scalar or a rounding mode."""
        views, extra = (
            [dst, *(s for s in sources if isinstance(s, View))],
            [s for s in sources if not isinstance(s, View)],
        )
        self._span(call, views, extra, 0, self.body)
        if self.tail == "split":
            self._span(call, views, extra, self.body, self.columns)
        elif self.body < self.columns:
            twin, cost = _ON_SCALARS[call]
            for row in range(self.rows):
                for column in range(self.body, self.columns):
                    value = twin(*(view.at(row, column).get_value(0) for view in views[1:]), *extra)
                    asc.scalar_ops(cost)
                    dst.at(row, column).set_value(0, value)

    def convert(self, dst: View, src: View) -> None:
        """To or from fp32."""
        if dst.tensor.dtype is src.tensor.dtype:
            self.map(asc.adds, dst, src, 0)
        else:
            self.map(asc.cast, dst, src, nearest(dst.tensor.dtype, src.tensor.dtype))

    def round_to_int8(self, dst: View, src: View, tmp: View) -> None:
        """No cast leads there from fp32. It spoils `src`, and needs a dequantisation scale of 1."""
        whole, half, masked = src.as_type(asc.int32), tmp.as_type(asc.float16), self._replace(tail="mask")
        masked.map(asc.cast, whole, src, asc.RoundMode.CAST_RINT)
        masked.map(asc.cast, half, whole, asc.RoundMode.CAST_NONE)
        masked.map(asc.cast, dst, half, asc.RoundMode.CAST_TRUNC)

    def reduce(
        self, call: Any, dst: asc.LocalTensor, src: View, partial: View, pairs: asc.LocalTensor | None = None
    ) -> None:
        """One result per row, by asc.add or asc.max. Columns are first folded onto `partial`, 64 at a time."""
        on_vector = self.body if self.tail == "scalar" else self.columns
        folded = src
        if on_vector > LANES:
            folded = partial
            self._span(asc.adds, [partial, src], [0], 0, LANES)
            body = max(self.body, LANES)
            step = LANES if self.folds_by_column and src.pitch <= _MAX_STRIDE else body
            for first in range(LANES, body, step):
                self._span(call, [partial, src, partial], [], first, min(first + step, body))
            self._span(call, [partial, src, partial], [], body, on_vector)
        if on_vector and call is asc.add:
            asc.whole_reduce_sum(dst, folded.tensor, min(on_vector, LANES), self.rows, 1, 1, folded.pitch // 8)
        elif on_vector:
            self._maxima(dst, folded, min(on_vector, LANES), pairs)
        for row in range(self.rows if on_vector < self.columns else 0):
            terms = [src.at(row, column).get_value(0) for column in range(on_vector, self.columns)]
            total = dst.get_value(row) if on_vector else terms.pop()
            for term in terms:
                total = _ON_SCALARS[call][0](total, term)
            asc.scalar_ops(len(terms))
            dst.set_value(row, total)

    def _maxima(self, dst: asc.LocalTensor, src: View, lanes: int, pairs: asc.LocalTensor | None) -> None:
        shape = lanes, self.rows, 1, 1, src.pitch // 8
        if pairs is None:
            asc.whole_reduce_max(dst, src.tensor, *shape, asc.ReduceOrder.ORDER_ONLY_VALUE)
        else:
            asc.whole_reduce_max(pairs, src.tensor, *shape, asc.ReduceOrder.ORDER_VALUE_INDEX)
            asc.gather_mask(dst, pairs, _EVEN_ELEMENTS, True, 2 * self.rows, asc.GatherMaskParams(1, 1, 8, 0))

    def _span(self, call: Any, views: list[View], extra: list[Any], first: int, last: int) -> None:
        """Columns `first` to `last` of every row, in the fewest instructions."""
        if first >= last:
            return
        repeat = 256 // max(view.tensor.dtype.sizeof() for view in views)
        if all(view.pitch == last - first and not view.period for view in views):
            call(*(view.tensor for view in views), *extra, self.rows * (last - first))
        elif ceildiv(last - first, repeat) <= self.rows and all(view.pitch <= _MAX_STRIDE for view in views):
            strides = _strides(views, [view.tensor.dtype.nbytes(view.pitch) // 32 for view in views])
            for column, lanes in chunks(last - first, repeat):
                call(*(view.at(0, first + column) for view in views), *extra, lanes, self.rows, strides)
        else:
            strides = _strides(views, [0 if view.period else view.tensor.dtype.nbytes(repeat) // 32 for view in views])
            asc.set_mask_count()
            for row in range(self.rows):
                call(*(view.at(row, first) for view in views), *extra, last - first, 1, strides)
            asc.set_mask_norm()


def _strides(views: list[View], per_repeat: list[int]) -> Any:
    record = asc.BinaryRepeatParams if len(views) == 3 else asc.UnaryRepeatParams
    return record(*(int(view.period != 8) for view in views), *per_repeat)
