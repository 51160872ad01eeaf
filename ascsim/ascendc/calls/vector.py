"""Vector instructions. A lanewise call starts with its Span and its strides."""

from functools import partial
from typing import Any

from ascsim.ascendc.calls.bench import Bench, Effect, Fields, Reply, dtype_numbered, handles, member
from ascsim.ascendc.wire import ON_CHIP_WINDOW
from ascsim.base.dtypes import uint64
from ascsim.base.errors import UnknownValueError
from ascsim.isa import OPS, indexed, lanewise, logic, reductions, shuffles
from ascsim.isa.casts import CAST, Rounding
from ascsim.isa.comparisons import COMPARE, COMPARE_SCALAR, SELECT, Comparison
from ascsim.isa.dequantise import Dequantiser
from ascsim.isa.enums import CMPMODE, ReduceOrder, RoundMode, SelMode
from ascsim.isa.lanes import Mask
from ascsim.isa.lanewise import Record, Refs
from ascsim.isa.op import Op, Ref
from ascsim.recorder import dequantise, reads, selections, vector
from ascsim.recorder.positions import TPosition
from ascsim.recorder.vector import Span


def _operands(given: tuple[Any, ...]) -> tuple[Refs, Any]:
    """The tensors, and the scalar that may follow them."""
    return (given, None) if isinstance(given[-1], Ref) else (given[:-1], given[-1])


def _plain(op: Op, bench: Bench, span: Span, record: Record, *operands: Any) -> None:
    refs, scalar = _operands(operands)
    vector.lanewise(bench.core, op, refs, span, record, (), scalar)


def _comparison(op: Op, bench: Bench, span: Span, record: Record, mode: int, *operands: Any) -> None:
    refs, scalar = _operands(operands)
    vector.lanewise(bench.core, op, refs, span, record, (Comparison(member(CMPMODE, mode)),), scalar)


def _shift(op: Op, bench: Bench, span: Span, record: Record, dst: Ref, src: Ref, places: int, rounds: bool) -> None:
    vector.lanewise(bench.core, op, (dst, src), span, record, (logic.Shift(places, rounds),))


def _over_groups(op: Op, bench: Bench, dst: Ref, src: Ref, *rest: Any) -> None:
    mask, repeats, sets_mask, dst_stride, block_stride, repeat_stride, order = rest
    span, strides = (mask, repeats, sets_mask), (block_stride, repeat_stride)
    vector.reduce_groups(bench.core, op, dst, src, span, dst_stride, strides, member(ReduceOrder, order))


def _over_all(op: Op, bench: Bench, dst: Ref, src: Ref, scratch: Ref, *rest: Any) -> None:
    vector.reduce(bench.core, op, (dst, src, scratch), *rest)


def _by_offsets(op: Op, bench: Bench, ordered: Ref, table: Ref, size: int, base: int, offsets: Ref, *rest: Any) -> None:
    if bench.core.state.modes.holds_known_values:  # then each call's offsets are checked
        bench.effect = Effect.EACH_TIME
    size = size or (table.buffer.end_within(bench.core.chip.ub_bytes) - table.address) // table.dtype.sizeof()
    vector.by_offsets(bench.core, op, ordered, indexed.Table(table, size, base), offsets, *rest)


PLAIN_OPS = [op for op in OPS.values() if op.is_plain]
"""Those whose C++ is generated."""

for _handler, _ops in (
    (_plain, [*PLAIN_OPS, lanewise.DUPLICATE]),
    (_comparison, [COMPARE, COMPARE_SCALAR]),
    (_shift, [logic.SHIFT_LEFT, logic.SHIFT_RIGHT]),
    (_over_groups, [op for op in OPS.values() if op.params is reductions.Groups]),
    (_over_all, [reductions.REDUCE_SUM, reductions.REDUCE_MAX, reductions.REDUCE_MIN]),
    (_by_offsets, [indexed.GATHER, indexed.SCATTER]),
):
    for _op in _ops:
        handles(_op.name)(partial(_handler, _op))


@handles()
def with_any_scalar(bench: Bench, name: str, span: Span, record: Record, scalar: Any, *refs: Ref) -> None:
    selections.with_any_scalar(bench.core, OPS[name], refs, scalar, span, record)


@handles()
def cast(bench: Bench, span: Span, record: Record, dst: Ref, src: Ref, mode: int) -> None:
    vector.lanewise(bench.core, CAST, (dst, src), span, record, (Rounding(member(RoundMode, mode)),))


@handles()
def cast_deq(bench: Bench, span: Span, record: Record, dst: Ref, src: Ref, by_lane: bool, high_half: bool) -> None:
    dequantise.cast_deq(bench.core, (dst, src), span, record, by_lane, high_half)


@handles()
def set_dequantiser(bench: Bench, scale: float, offset: int, is_signed: bool) -> None:
    dequantise.set_dequantiser(bench.core, Dequantiser(scale, offset, is_signed))


@handles()
def set_dequantisers(bench: Bench, table: Ref, columns: tuple[tuple[Any, ...], ...]) -> None:
    dequantise.set_dequantisers(bench.core, table, list(map(Dequantiser, *columns)))


@handles()
def copy(bench: Bench, span: Span, record: Record, dst: Ref, src: Ref) -> None:
    mask, repeats, sets_mask = span
    vector.copy(bench.core, (dst, src), mask, repeats, record, sets_mask)


@handles()
def compare_to_register(bench: Bench, mask: Mask, sets_mask: bool, record: Record, mode: int, *sources: Ref) -> None:
    vector.compare_to_register(bench.core, sources, mask, sets_mask, record, Comparison(member(CMPMODE, mode)))


@handles()
def compare_any_scalar(
    bench: Bench, span: Span, record: Record, mode: int, is_first: bool, scalar: Any, *refs: Ref
) -> None:
    selections.compare_any_scalar(bench.core, refs, scalar, is_first, member(CMPMODE, mode), span, record)


@handles()
def select(bench: Bench, span: Span, record: Record, mode: int, bits: Ref, *operands: Any) -> None:
    refs, scalar = _operands(operands)
    vector.lanewise(bench.core, SELECT, refs, span, record, (bits, member(SelMode, mode)), scalar)


@handles()
def select_any_scalar(
    bench: Bench, span: Span, record: Record, bits: Ref, is_first: bool, scalar: Any, *refs: Ref
) -> None:
    selections.select_any_scalar(bench.core, refs, bits, scalar, is_first, span, record)


@handles()
def select_by_register(bench: Bench, repeats: int, record: Record, mode: int, *refs: Ref) -> None:
    if mode == SelMode.VSEL_TENSOR_SCALAR_MODE:
        dst, bits, src = refs
        selections.select_scalar_in_register(bench.core, dst, bits, src, repeats, record)
    else:
        by_address = mode == SelMode.VSEL_TENSOR_TENSOR_MODE
        (selections.select_by_address if by_address else vector.select_by_register)(bench.core, refs, repeats, record)


@handles()
def set_cmp_mask(bench: Bench, src: Ref) -> None:
    selections.set_cmp_mask(bench.core, src)


@handles()
def get_cmp_mask(bench: Bench, dst: Ref) -> None:
    selections.get_cmp_mask(bench.core, dst)


@handles()
def brcb(bench: Bench, dst: Ref, src: Ref, repeats: int, strides: tuple[int, int]) -> None:
    vector.brcb(bench.core, dst, src, repeats, strides)


@handles()
def gatherb(bench: Bench, dst: Ref, src: Ref, offsets: Ref, repeats: int, strides: tuple[int, int]) -> None:
    vector.gather_blocks(bench.core, dst, src, offsets, repeats, strides)


@handles()
def gather_mask(bench: Bench, dst: Ref, src: Ref, pattern: Ref | int, counts: bool, mask: int, fields: Fields) -> Reply:
    kept = vector.gather_mask(bench.core, dst, src, pattern, mask if counts else None, indexed.SieveFields(*fields))
    return bench.value(kept, uint64, "the count of GatherMask")


@handles()
def transpose(bench: Bench, dst: Ref, src: Ref) -> None:
    bench.core.issue(shuffles.TRANSPOSE, (dst, src, 16, 16))


@handles()
def trans_data_to_5hd(bench: Bench, dsts: Refs, srcs: Refs, fields: tuple[Any, ...]) -> None:
    bench.core.issue(shuffles.TRANS_DATA_TO_5HD, (dsts, srcs, shuffles.ListFields(*fields)))


@handles(effect=Effect.EACH_TIME)
def trans_data_by_addresses(bench: Bench, dsts: Ref, srcs: Ref, dtype: int, fields: tuple[Any, ...]) -> None:
    def blocks(listed: Ref) -> Refs:
        if (pointers := reads.peek(bench.core, listed, 0, shuffles.LISTED_BLOCKS)) is None:
            cure = "Pass them in arrays of uint64_t, or give every tensor values"
            raise UnknownValueError(f"a timing-only run does not have the addresses in '{listed.buffer.label}'. {cure}")
        places = [divmod(max(pointer - ON_CHIP_WINDOW, pointer % 2**32), 2**32) for pointer in pointers.tolist()]
        return tuple(bench.buffers.ref(number or TPosition.VECCALC, at, dtype_numbered(dtype)) for number, at in places)

    trans_data_to_5hd(bench, blocks(dsts), blocks(srcs), fields)
