"""Sums, maxima and minima over pairs of lanes, blocks, repeats, or a whole vector."""

from collections.abc import Callable
from functools import partial, reduce
from typing import Literal, NamedTuple

import numpy as np

from ascsim.base.arith import align_up, ceildiv
from ascsim.base.errors import KernelError
from ascsim.hardware.chip import Chip
from ascsim.isa.architecture import architecture_of
from ascsim.isa.costs import Vector
from ascsim.isa.enums import ReduceOrder
from ascsim.isa.execution import Execution
from ascsim.isa.lanes import Extent, Strides, Sweep, lane_numbers, stride_fields
from ascsim.isa.op import Encoding, Op, Overlap, Ref, bits
from ascsim.isa.rounding import saturated
from ascsim.isa.types import COUNTED_LONGS, FLOATS, WORDS_310P, TypeRule, Types, arithmetic
from ascsim.program.access import Array, pack
from ascsim.program.instruction import Instruction, Pipe
from ascsim.program.pattern import BLOCK_BYTES, REPEAT_BYTES, Ints, Pattern

_Fold = Literal["sum", "max", "min"]
_Scope = Callable[[int], int]  # the lanes that give one result, from the bytes in an element
_SHORT_SUM_REPEATS = 4


class Groups(NamedTuple):
    group: int  # lanes for each result
    order: ReduceOrder


class Extremum(NamedTuple):
    """Over all repeats. The chip keeps it in a register too."""

    value: float
    lane: int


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
    group, result = scope(size), _result_bytes(order, dst.dtype.sizeof())
    touched = sorted({lane // group for first, count in sweep.runs for lane in range(first, first + count)})
    if call.architecture.fills_masked_groups and len(touched) < sweep.width // group:
        touched = list(range(sweep.width // group))
        call.notes.append(
            f"on {call.chip.name}, {call.op} also writes the results that its mask leaves out. Leave room."
        )
    dense = touched == list(range(len(touched)))
    runs = ((0, len(touched) * result),) if dense else tuple((g * result, result) for g in touched)
    step = call.field("dst_rep_stride", dst_stride) * sweep.width // group * result
    limit = None if sweep.elements is None else ceildiv(sweep.elements, group) * result
    target = dst.shaped(Pattern(runs, ((sweep.repeats, step),), limit))
    return sweep.instruction(target, sweep.operand(src, strides), params=Groups(group, order))


def _results_of_a_repeat(instruction: Instruction) -> int:
    assert instruction.dst is not None
    size, (group, order) = instruction.srcs[0].dtype.sizeof(), instruction.params
    return int(min(BLOCK_BYTES, REPEAT_BYTES // size // group * _result_bytes(order, instruction.dst.dtype.sizeof())))


def _encode_total(
    fold: _Fold, call: Encoding, dst: Ref, src: Ref, scratch: Ref | None, extent: Extent, stride: int, with_index: bool
) -> Instruction | None:
    if with_index and fold == "sum":
        raise KernelError(f"{call.op} has no index. Leave out cal_index.")
    repeats = extent.repeats
    sweep = Sweep.of(call, extent._replace(repeats=repeats and 1), src.dtype)
    if repeats:  # the library loops, so the 8-bit limit does not apply
        sweep = sweep._replace(repeats=min(max(repeats, 0), 1 << 16))
    source = sweep.operand(src, None if repeats is None and not extent.counter_mode else (1, stride))
    if with_index and src.dtype.bits == 16 and source.pattern.extent[1] > src.dtype.nbytes(1 << 16):
        call.report("field-range", f"{call.op} keeps a {src.dtype} index in 16 bits, too few here. Split the call.")
    needed = _sum_scratch(sweep) if fold == "sum" else _extremum_scratch(sweep, with_index)
    if needed and scratch is None:
        call.report(
            "out-of-bounds", f"{call.op} has no scratch. Give shared_tmp_buffer {src.dtype.nbytes(needed):,} bytes."
        )
    used = scratch._replace(dtype=src.dtype).elements(needed) if needed and scratch else None
    return sweep.instruction(dst.elements(1 + with_index), source, scratch=used)


def _whole_repeats(sweep: Sweep) -> tuple[int, bool]:
    """The repeats of a routine's first step, and whether a tail follows them."""
    if sweep.elements is None or sweep.elements < sweep.width:
        return sweep.repeats, False
    return sweep.elements // sweep.width, sweep.elements % sweep.width > 0


def _sum_scratch(sweep: Sweep) -> int:
    """In elements: one for each repeat."""
    architecture, (repeats, has_tail) = sweep.call.architecture, _whole_repeats(sweep)
    if sweep.elements is not None and architecture.count_sum == "in sequence":
        return 0
    if architecture.has_register_routines:
        is_short = sweep.repeats <= (1 if sweep.elements is None else _SHORT_SUM_REPEATS)
        return 0 if is_short or sweep.width < 64 else sweep.repeats
    return max(repeats, 2 * has_tail)


def _extremum_scratch(sweep: Sweep, with_index: bool) -> int:
    """In elements: a value and an index for each repeat. To trace the index, each step keeps its own."""
    repeats, has_tail = _whole_repeats(sweep)
    if sweep.call.architecture.has_register_routines or (with_index and repeats == 1 and not has_tail):
        return 0
    total, results = 0, 2 * repeats
    while with_index and results > 2:
        total, results = total + align_up(results, sweep.width // 8), 2 * ceildiv(results, sweep.width)
    return total + results


def _spread(run: Execution, fold: _Fold, width: int) -> tuple[Array, Ints]:
    """The source in rows of `width` lanes with the masked ones neutral, and the rows that have an active lane."""
    values, lanes = run.read(run.srcs[0]), lane_numbers(run.lanes)
    is_whole = values.dtype.kind in "iu"
    low, high = (np.iinfo(values.dtype).min, np.iinfo(values.dtype).max) if is_whole else (-np.inf, np.inf)
    spread = np.full(run.lanes.repeats * run.lanes.width, {"sum": 0, "max": low, "min": high}[fold], values.dtype)
    spread[lanes] = values
    return spread.reshape(-1, width), np.flatnonzero(np.bincount(lanes // width))


def _add(a: Array, b: Array) -> Array:
    return saturated(a + b, a, b)


def _tree_sum(groups: Array) -> Array:
    while groups.shape[1] > 1:
        if groups.shape[1] % 2:
            groups = np.pad(groups, ((0, 0), (0, 1)))
        groups = _add(groups[:, 0::2], groups[:, 1::2])
    return groups[:, 0]


def _total_sum(run: Execution, repeats: Array) -> Array:
    """The order of the additions shows in the low bits."""
    order = run.architecture.count_sum if run.lanes.counted else None
    if order == "by lanes if short" and len(repeats) <= _SHORT_SUM_REPEATS:
        repeats = _tree_sum(repeats.T)[None]
    sums = _tree_sum(repeats)
    if order == "in sequence":
        return reduce(_add, sums[:, None])
    if order == "whole repeats, then the tail" and len(sums) > 1 and run.lanes.active % run.lanes.width:
        return _add(_tree_sum(sums[None, :-1]), sums[-1:])
    return _tree_sum(sums[None])


def _best_lanes(fold: _Fold, groups: Array) -> Array:
    comparable = groups if groups.dtype.kind in "iu" else groups.astype(np.float32)
    return np.asarray((np.argmax if fold == "max" else np.argmin)(comparable, axis=1))


def _as_element(lanes: Array, like: Array) -> Array:
    """An index is stored in the bits of an element."""
    return lanes.astype(f"u{like.itemsize}").view(like.dtype)


def _partial(fold: _Fold, run: Execution) -> Extremum | None:
    groups, active = _spread(run, fold, run.params.group)
    if run.lanes.counted or not run.architecture.fills_masked_groups:
        groups = groups[active]
    if fold == "sum":
        run.write(_tree_sum(groups.astype(run.dst.dtype.numpy)))
        return None
    lanes = _best_lanes(fold, groups)
    value, index = groups[np.arange(len(groups)), lanes], _as_element(lanes, groups)
    columns = {
        ReduceOrder.ORDER_VALUE_INDEX: [value, index],
        ReduceOrder.ORDER_INDEX_VALUE: [index, value],
        ReduceOrder.ORDER_ONLY_VALUE: [value],
        ReduceOrder.ORDER_ONLY_INDEX: [lanes.astype(np.uint32)],
    }
    run.write_bytes(pack(np.stack(columns[run.params.order], axis=1)))
    if run.params.group < run.lanes.width:
        return None
    repeat = int(_best_lanes(fold, value[None])[0])
    return Extremum(value[repeat].item(), repeat * run.lanes.width + int(lanes[repeat]))


def _total(fold: _Fold, run: Execution) -> Extremum | float:
    repeats, _ = _spread(run, fold, run.lanes.width)
    run.spoil_scratch()
    if fold == "sum":
        total = _total_sum(run, repeats)
        run.write(total)
        return float(total[0])
    best = _best_lanes(fold, repeats.reshape(1, -1))
    source, (repeat, lane) = run.srcs[0], divmod(best, run.lanes.width)
    pitch = source.pattern.loops[0][1] // repeats.itemsize if source.pattern.loops else run.lanes.width
    result = np.concatenate([repeats.reshape(-1)[best], _as_element(repeat * pitch + lane, repeats)])
    run.write(result[: run.dst.pattern.nbytes // repeats.itemsize])
    return Extremum(result[0].item(), int(best[0]))


_FIELDS = {**stride_fields(16, 16), "dst_rep_stride": bits(16)}
_FLOATS, _EXTREMA = arithmetic(FLOATS), arithmetic(FLOATS, v950=WORDS_310P)


def _whole_extremum_types(instruction: Instruction, chip: Chip) -> str | None:
    order = instruction.params.order
    if architecture_of(chip).reduces_to_pairs_only and order >= ReduceOrder.ORDER_ONLY_VALUE:
        cure = "Use ORDER_VALUE_INDEX, and then gather_mask to keep every other element."
        return f"{chip.name} has no {ReduceOrder(order).name}: its {instruction.op} writes pairs. {cure}"
    return _EXTREMA(instruction, chip)


def _partial_op(name: str, fold: _Fold, scope: _Scope, types: TypeRule = _FLOATS, long_latency: bool = False) -> Op:
    return Op(
        name,
        pipes=(Pipe.V,),
        operands=("dst", "src"),
        encode=partial(_encode_partial, scope),
        meaning=partial(_partial, fold),
        cost=Vector(name, long_latency),
        params=Groups,
        types=types,
        fields=_FIELDS,
        overlap=Overlap.TRAILING,
        dst_alignment=_results_of_a_repeat,
    )


def _total_op(name: str, fold: _Fold, rate: str, types: Types, long_latency: bool = False) -> Op:
    return Op(
        name,
        pipes=(Pipe.V,),
        operands=("dst", "src", "shared_tmp_buffer"),
        encode=partial(_encode_total, fold),
        meaning=partial(_total, fold),
        cost=Vector(rate, long_latency, folds=True),
        types=types,
        fields=_FIELDS,
        dst_alignment=lambda instruction: instruction.srcs[0].dtype.sizeof(),
    )


def _repeat(size: int) -> int:
    return REPEAT_BYTES // size


def _block(size: int) -> int:
    return BLOCK_BYTES // size


_WHOLE_SUMS = arithmetic(FLOATS, v950=f"{FLOATS} int32 uint32 int16>int32 uint16>uint32")
_TOTAL_SUMS = arithmetic(FLOATS, v950=f"{FLOATS} int32 uint32 {COUNTED_LONGS}")
_TOTAL_EXTREMA = arithmetic(FLOATS, v950=f"{WORDS_310P} {COUNTED_LONGS}")

WHOLE_REDUCE_SUM = _partial_op("whole_reduce_sum", "sum", _repeat, _WHOLE_SUMS, long_latency=True)
WHOLE_REDUCE_MAX = _partial_op("whole_reduce_max", "max", _repeat, _whole_extremum_types)
WHOLE_REDUCE_MIN = _partial_op("whole_reduce_min", "min", _repeat, _whole_extremum_types)
BLOCK_REDUCE_SUM = _partial_op("block_reduce_sum", "sum", _block)
BLOCK_REDUCE_MAX = _partial_op("block_reduce_max", "max", _block)
BLOCK_REDUCE_MIN = _partial_op("block_reduce_min", "min", _block)
PAIR_REDUCE_SUM = _partial_op("pair_reduce_sum", "sum", lambda _: 2)
REDUCE_SUM = _total_op("reduce_sum", "sum", "whole_reduce_sum", _TOTAL_SUMS, long_latency=True)
REDUCE_MAX = _total_op("reduce_max", "max", "whole_reduce_max", _TOTAL_EXTREMA)
REDUCE_MIN = _total_op("reduce_min", "min", "whole_reduce_min", _TOTAL_EXTREMA)
