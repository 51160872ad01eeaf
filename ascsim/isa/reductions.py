"""Sums, maxima and minima over pairs of lanes, blocks, repeats, or a whole vector."""

from collections.abc import Callable
from functools import partial
from typing import Literal, NamedTuple

import numpy as np

from ascsim.base.arith import ceildiv
from ascsim.isa.costs import Vector
from ascsim.isa.enums import ReduceOrder
from ascsim.isa.execution import Execution
from ascsim.isa.lanes import Extent, Strides, Sweep, lane_numbers
from ascsim.isa.legality import FLOATS
from ascsim.isa.op import Encoding, Op, Ref
from ascsim.program.access import Array, pack
from ascsim.program.instruction import Instruction, Pipe
from ascsim.program.pattern import BLOCK_BYTES, REPEAT_BYTES, Ints, Pattern

_Fold = Literal["sum", "max", "min"]
_Scope = Callable[[int], int]  # the lanes that give one result, from the bytes in an element


class Groups(NamedTuple):
    group: int  # lanes for each result
    order: ReduceOrder


def _result_bytes(order: ReduceOrder, size: int) -> int:
    return {ReduceOrder.ORDER_ONLY_VALUE: size, ReduceOrder.ORDER_ONLY_INDEX: 4}.get(order, 2 * size)


def _encode_partial(
    scope: _Scope,
    call: Encoding,
    dst: Ref,
    src: Ref,
    extent: Extent,
    dst_stride: int,
    strides: Strides,
    order: ReduceOrder,
) -> Instruction | None:
    """One result for each group of lanes that the mask touches."""
    sweep, size = Sweep.of(call, extent, src.dtype), src.dtype.sizeof()
    group, result = scope(size), _result_bytes(order, size)
    touched = sorted({lane // group for first, count in sweep.runs for lane in range(first, first + count)})
    dense = touched == list(range(len(touched)))
    runs = ((0, len(touched) * result),) if dense else tuple((g * result, result) for g in touched)
    step = call.field("dst_rep_stride", dst_stride, 16) * sweep.width // group * result
    limit = None if sweep.elements is None else ceildiv(sweep.elements, group) * result
    target = dst.shaped(Pattern(runs, ((sweep.repeats, step),), limit))
    return sweep.instruction(target, sweep.operand(src, strides), params=Groups(group, order))


def _results_of_a_repeat(instruction: Instruction) -> int:
    size, (group, order) = instruction.srcs[0].dtype.sizeof(), instruction.params
    return int(min(BLOCK_BYTES, REPEAT_BYTES // size // group * _result_bytes(order, size)))


def _encode_total(
    call: Encoding, dst: Ref, src: Ref, extent: Extent, stride: int, with_index: bool
) -> Instruction | None:
    mask, repeats = extent
    sweep = Sweep.of(call, (mask, repeats and 1), src.dtype)
    if repeats:  # the library loops, so the 8-bit limit does not apply
        sweep = sweep._replace(repeats=min(max(repeats, 0), 1 << 16))
    return sweep.instruction(dst.elements(1 + with_index), sweep.operand(src, None if repeats is None else (1, stride)))


def _spread(run: Execution, fold: _Fold, width: int) -> tuple[Array, Ints]:
    """The source in rows of `width` lanes with the masked ones neutral, and the rows that have an active lane."""
    values, lanes = run.read(run.srcs[0]), lane_numbers(run.lanes)
    is_whole = values.dtype.kind in "iu"
    low, high = (np.iinfo(values.dtype).min, np.iinfo(values.dtype).max) if is_whole else (-np.inf, np.inf)
    spread = np.full(run.lanes.repeats * run.lanes.width, {"sum": 0, "max": low, "min": high}[fold], values.dtype)
    spread[lanes] = values
    return spread.reshape(-1, width), np.flatnonzero(np.bincount(lanes // width))


def _tree_sum(groups: Array) -> Array:
    while groups.shape[1] > 1:
        groups = groups[:, 0::2] + groups[:, 1::2]
    return groups[:, 0]


def _best_lanes(fold: _Fold, groups: Array) -> Array:
    comparable = groups if groups.dtype.kind in "iu" else groups.astype(np.float32)
    return np.asarray((np.argmax if fold == "max" else np.argmin)(comparable, axis=1))


def _as_element(lanes: Array, like: Array) -> Array:
    """An index is stored in the bits of an element."""
    return lanes.astype(f"u{like.itemsize}").view(like.dtype)


def _partial(fold: _Fold, run: Execution) -> None:
    groups, active = _spread(run, fold, run.params.group)
    groups = groups[active]
    if fold == "sum":
        return run.write(_tree_sum(groups))
    lanes = _best_lanes(fold, groups)
    value, index = groups[np.arange(len(groups)), lanes], _as_element(lanes, groups)
    columns = {
        ReduceOrder.ORDER_VALUE_INDEX: [value, index],
        ReduceOrder.ORDER_INDEX_VALUE: [index, value],
        ReduceOrder.ORDER_ONLY_VALUE: [value],
        ReduceOrder.ORDER_ONLY_INDEX: [lanes.astype(np.uint32)],
    }
    return run.write_bytes(pack(np.stack(columns[run.params.order], axis=1)))


def _total(fold: _Fold, run: Execution) -> None:
    repeats, _ = _spread(run, fold, run.lanes.width)
    if fold == "sum":
        return run.write(np.cumsum(_tree_sum(repeats))[-1:])
    best = _best_lanes(fold, repeats.reshape(1, -1))
    result = np.concatenate([repeats.reshape(-1)[best], _as_element(best, repeats)])
    return run.write(result[: run.dst.pattern.nbytes // repeats.itemsize])


def _partial_op(name: str, fold: _Fold, scope: _Scope, long_latency: bool = False) -> Op:
    return Op(
        name,
        pipes=(Pipe.V,),
        operands=("dst", "src"),
        encode=partial(_encode_partial, scope),
        meaning=partial(_partial, fold),
        cost=Vector(name, long_latency),
        params=Groups,
        types=FLOATS,
        dst_alignment=_results_of_a_repeat,
    )


def _total_op(name: str, fold: _Fold, rate: str, long_latency: bool = False) -> Op:
    return Op(
        name,
        pipes=(Pipe.V,),
        operands=("dst", "src"),
        encode=_encode_total,
        meaning=partial(_total, fold),
        cost=Vector(rate, long_latency, folds=True),
        types=FLOATS,
        dst_alignment=lambda instruction: instruction.srcs[0].dtype.sizeof(),
    )


def _repeat(size: int) -> int:
    return REPEAT_BYTES // size


def _block(size: int) -> int:
    return BLOCK_BYTES // size


WHOLE_REDUCE_SUM = _partial_op("whole_reduce_sum", "sum", _repeat, long_latency=True)
WHOLE_REDUCE_MAX = _partial_op("whole_reduce_max", "max", _repeat)
WHOLE_REDUCE_MIN = _partial_op("whole_reduce_min", "min", _repeat)
BLOCK_REDUCE_SUM = _partial_op("block_reduce_sum", "sum", _block)
BLOCK_REDUCE_MAX = _partial_op("block_reduce_max", "max", _block)
BLOCK_REDUCE_MIN = _partial_op("block_reduce_min", "min", _block)
PAIR_REDUCE_SUM = _partial_op("pair_reduce_sum", "sum", lambda _: 2)
REDUCE_SUM = _total_op("reduce_sum", "sum", "whole_reduce_sum", long_latency=True)
REDUCE_MAX = _total_op("reduce_max", "max", "whole_reduce_max")
REDUCE_MIN = _total_op("reduce_min", "min", "whole_reduce_min")
