"""Sort32 and MrgSort. Both order records of 8 bytes, a score and then a 32-bit index, by falling score."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from ascsim.base.arith import ceildiv
from ascsim.base.dtypes import DataType
from ascsim.hardware.estimates import estimates
from ascsim.isa.architecture import Each
from ascsim.isa.costs import Vector
from ascsim.isa.execution import Execution
from ascsim.isa.lanes import Sweep
from ascsim.isa.lanewise import Refs, vector_op
from ascsim.isa.op import Encoding, Op, Overlap, Ref, bits
from ascsim.isa.types import FLOATS, NOTHING, Types
from ascsim.program.access import Array
from ascsim.program.instruction import Instruction
from ascsim.program.opcode import Trait
from ascsim.program.pattern import BLOCK_BYTES, contiguous, strided

RECORD_BYTES, SORTED_RECORDS, MERGED_LISTS = 8, 32, 4
_LONGEST_LIST = 4095
_SCORES, _ADVICE = Each(FLOATS, v310p=NOTHING), "It sorts fp16 and fp32, on A2 and the 950. The 310P sorts proposals."


class Layout(NamedTuple):
    """Of a record."""

    nbytes: int
    score_offset: int

    def scores(self, records: Array, dtype: DataType) -> Array:
        own = records[..., self.score_offset : self.score_offset + dtype.sizeof()]
        return np.ascontiguousarray(own).view(dtype.numpy)[..., 0].astype(np.float32)


_LayoutOf = Callable[[int], Layout]  # from the bytes in a score
_PAIRS = Layout(RECORD_BYTES, 0)


def by_records(call: Encoding, records: int) -> Sweep:
    """Its lanes are the records that the unit puts out in the time of one plain repeat."""
    width = estimates("instructions")["sorted_records"]
    return Sweep(call, width, ((0, width),), ceildiv(records, width), None)


def _falling(scores: Array) -> Array:
    """The order of each row. Of equal scores the earlier comes first."""
    return np.argsort(-scores, axis=1, kind="stable")


def write_sorted(run: Execution, rows: Array, layout: Layout) -> None:
    order = _falling(layout.scores(rows, run.srcs[0].dtype))
    run.write_bytes(np.take_along_axis(rows, order[..., None], axis=1))


def _encode_sort(call: Encoding, dst: Ref, scores: Ref, indices: Ref, repeats: int) -> Instruction | None:
    count = SORTED_RECORDS * call.field("repeat_time", repeats)
    if indices.dtype.bits != 32:
        call.report("unsupported", f"the indices of {call.op} are uint32, not {indices.dtype}. Use reinterpret_cast.")
    target = dst.shaped(contiguous(RECORD_BYTES * count))
    return by_records(call, count).instruction(target, scores.elements(count), indices.shaped(contiguous(4 * count)))


def _sort(run: Execution) -> None:
    scores, indices = (run.read_bytes(src).reshape(run.lanes.active, -1) for src in run.srcs)
    records = np.zeros((len(scores), RECORD_BYTES), np.uint8)
    records[:, : scores.shape[1]], records[:, 4:] = scores, indices
    write_sorted(run, records.reshape(-1, SORTED_RECORDS, RECORD_BYTES), _PAIRS)


SORT32 = vector_op(
    "sort32",
    ("dst", "scores", "indices"),
    encode=_encode_sort,
    meaning=_sort,
    cost=Vector("copy"),
    types=Types(_SCORES, _ADVICE, sources=1),
    fields={"repeat_time": bits(8)},
    overlap=Overlap.UNCHECKED,
    traits=frozenset({Trait.OPAQUE}),
)


class MergeFields(NamedTuple):
    lengths: tuple[int, ...]  # of the four lists, in records
    suspends: bool  # as soon as one list is used up
    valid_bits: int
    repeats: int


class Merging(NamedTuple):
    lengths: tuple[int, ...]  # 0 for a list that takes no part, and so is no operand
    suspends: bool


def _lengths(call: Encoding, given: MergeFields) -> tuple[int, ...]:
    if given.valid_bits not in (0b11, 0b111, 0b1111):
        message = (
            f"valid_bit is {given.valid_bits}, and {call.op} takes 3, 7 or 15: the first two, three or four lists."
        )
        call.report("field-range", f"{message} Copy a single list with data_copy.")
    lengths = tuple(
        call.field("an element length", length) if given.valid_bits >> place & 1 else 0
        for place, length in enumerate(given.lengths)
    )
    if max(lengths) > _LONGEST_LIST:
        message = f"a list has {max(lengths):,} records, and Ascend C promises {call.op} up to {_LONGEST_LIST:,}."
        call.report("field-range", f"{message} Merge it in parts, with if_exhausted_suspension.", "warning")
    return lengths


def _encode_merge(
    layout_of: _LayoutOf, call: Encoding, dst: Ref, lists: Refs, given: MergeFields
) -> Instruction | None:
    lengths, repeats = _lengths(call, given), call.field("repeat_times", given.repeats)
    if repeats > 1 and (given.suspends or len(set(lengths)) > 1):
        note = f"{call.op} repeats only over four lists of one length, with no suspension, so it runs once. Loop."
        call.report_and_note("field-range", note, "warning")
        repeats = 1
    size = layout_of(dst.dtype.sizeof()).nbytes
    step = size * sum(lengths)
    srcs = [ref.shaped(strided(size * n, (repeats, step))) for ref, n in zip(lists, lengths, strict=True) if n]
    nbytes = repeats * step
    if given.suspends and dst.buffer.is_sized:  # it may stop before it fills the target
        nbytes = min(nbytes, max(dst.buffer.end - dst.address, size))
    params = Merging(lengths, bool(given.suspends))
    return by_records(call, repeats * sum(lengths)).instruction(dst.shaped(contiguous(nbytes)), *srcs, params=params)


def _merge(layout_of: _LayoutOf, run: Execution) -> tuple[int, ...]:
    """Returns how many records it took from each list."""
    layout, ends = layout_of(run.dst.dtype.sizeof()), np.cumsum(run.params.lengths)
    lists = [run.read_bytes(src).reshape(src.pattern.loops[0][0], -1, layout.nbytes) for src in run.srcs]
    # The unit compares only the heads, so a record that is out of order in its list waits for the lowest before it.
    keys = [np.minimum.accumulate(layout.scores(each, run.dst.dtype), axis=1) for each in lists]
    order = _falling(np.concatenate(keys, axis=1))
    if run.params.suspends:
        order = order[:, : np.isin(order[0], ends - 1).argmax() + 1]
    records = np.take_along_axis(np.concatenate(lists, axis=1), order[..., None], axis=1)
    if records.nbytes > run.dst.pattern.nbytes:
        room = f"'{run.dst.buffer.label}' has room for {run.dst.pattern.nbytes // layout.nbytes:,}"
        run.report("out-of-bounds", f"{run.instruction.op} puts out {order.size:,} records, and {room}. Enlarge it.")
    run.write_bytes(records, run.dst._replace(pattern=contiguous(records.nbytes)))
    return tuple(np.bincount(np.searchsorted(ends, order[0], side="right"), minlength=MERGED_LISTS).tolist())


def merge_op(name: str, layout_of: _LayoutOf, types: Types, length_bits: int) -> Op:
    def record_bytes(instruction: Instruction) -> int:
        return layout_of(instruction.srcs[0].dtype.sizeof()).nbytes

    return vector_op(
        name,
        ("dst", "sort_list"),
        encode=partial(_encode_merge, layout_of),
        meaning=partial(_merge, layout_of),
        cost=Vector("mrg_sort"),
        params=Merging,
        types=types,
        fields={"repeat_times": bits(8), "an element length": bits(length_bits)},
        overlap=Overlap.NONE,
        src_alignment=record_bytes,
        dst_alignment=lambda i: BLOCK_BYTES if record_bytes(i) == RECORD_BYTES else record_bytes(i),
        traits=frozenset({Trait.OPAQUE}),
    )


MRG_SORT = merge_op("mrg_sort", lambda _: _PAIRS, Types(_SCORES, _ADVICE), length_bits=16)
