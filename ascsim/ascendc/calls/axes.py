"""Routines along the axes of a tensor: broadcasts, reductions, scans, rankings, masks and layouts."""

from typing import Any

from ascsim.ascendc.calls.bench import Bench, Fields, Gm, member
from ascsim.ascendc.calls.scratch import Scratch, room, vector_routine
from ascsim.isa.op import Ref
from ascsim.library import broadcast, cumsum, fills, layout_tiling, layouts, masked, ranking, reduce, sums
from ascsim.library.matrix import Matrix


@vector_routine
def broadcast_along(
    bench: Bench, dst: Ref, src: Ref, shapes: tuple[Fields, Fields], axis: int, scratch: Scratch
) -> None:
    broadcast.broadcast(bench.core, dst, src, *shapes, axis, room(bench, scratch))


@vector_routine
def broadcast_any(bench: Bench, dst: Ref, src: Ref, shapes: tuple[Fields, Fields]) -> None:
    broadcast.broadcast_any(bench.core, dst, src, *shapes)


@vector_routine
def reduce_matrix(
    bench: Bench, number: int, pattern: int, dst: Ref, src: Ref, scratch: Scratch, shape: Fields, *flags: bool
) -> None:
    (is_padded, reuses_source), kind, along = flags, reduce.Reduction(number), member(reduce.ReducePattern, pattern)
    spare = room(bench, scratch) if reduce.needs_scratch(kind, along, src, reuses_source) else None
    reduce.reduce(bench.core, kind, along, dst, src, spare, shape, is_padded, reuses_source)


@vector_routine
def sum_rows(bench: Bench, dst: Ref, src: Fields, scratch: Scratch) -> None:
    sums.sum_rows(bench.core, dst, Matrix(*src), room(bench, scratch))


@vector_routine
def mean_of_rows(bench: Bench, dst: Ref, src: Fields, widens: bool, scratch: Scratch) -> None:
    sums.mean_of_rows(bench.core, dst, Matrix(*src), widens, room(bench, scratch))


@vector_routine
def xor_sum(bench: Bench, dst: Ref, src0: Ref, src1: Ref, count: int, reuses_source: bool, scratch: Scratch) -> None:
    sums.xor_sum(bench.core, dst, src0, src1, count, reuses_source, room(bench, scratch))


@vector_routine
def running_sums(bench: Bench, dst: Ref, last_row: Ref | None, src: Fields, along_rows: bool, scratch: Scratch) -> None:
    cumsum.cumsum(bench.core, dst, last_row, Matrix(*src), along_rows, room(bench, scratch))


@vector_routine
def fill_gm(bench: Bench, dst: Gm, count: int, value: Any, is_basic: bool = False) -> None:
    fill = fills.init_output if is_basic else fills.fill_gm
    fill(bench.core, dst.ref, dst.as_target, count, value, room(bench))


@vector_routine
def arange(bench: Bench, dst: Ref, first: Any, step: Any, count: int) -> None:
    fills.arange(bench.core, dst, first, step, count)


@vector_routine
def sort_values(bench: Bench, dst: Fields, src: Fields, count: int, descends: bool) -> None:
    ranking.sort(bench.core, ranking.Ranked(*dst), ranking.Ranked(*src), count, descends)


@vector_routine
def top_k(bench: Bench, dst: Fields, src: Fields, finished: Ref | None, how: Fields, scratch: Scratch) -> None:
    tensors = ranking.Ranked(*dst), ranking.Ranked(*src)
    ranking.top_k(bench.core, *tensors, finished, ranking.Request(*how), room(bench, scratch))


@vector_routine
def select_by_bytes(
    bench: Bench, dst: Ref, src: Ref, scalar: Any, mask: Ref, shape: Fields, how: Fields, scratch: Scratch
) -> None:
    masked.select(bench.core, dst, src, scalar, mask, masked.Masking(*shape), masked.Choice(*how), room(bench, scratch))


@vector_routine
def hold_zero(bench: Bench, scratch: Scratch) -> None:
    masked.hold_zero(bench.core, room(bench, scratch))


@vector_routine
def drop_out(
    bench: Bench, tensors: Fields, keep: float, shape: Fields, mode: int, is_held: bool, scratch: Scratch
) -> None:
    dst, src, mask = tensors
    masked.drop_out(bench.core, dst, src, mask, keep, masked.Masking(*shape), mode, is_held, room(bench, scratch))


@vector_routine
def pad_rows(bench: Bench, dst: Ref, src: Fields, left: int, right: int, value: Any) -> None:
    layouts.pad(bench.core, dst, Matrix(*src), left, right, value)


@vector_routine
def unpad_rows(bench: Bench, dst: Ref, src: Fields) -> None:
    layouts.unpad(bench.core, dst, Matrix(*src))


@vector_routine
def transpose_by_tiling(bench: Bench, dst: Ref, src: Ref, number: int, tiling: Fields) -> None:
    kind = member(layouts.Confusion, number)
    layouts.transpose(bench.core, dst, src, kind, layout_tiling.transposed_shape(kind, tiling))
