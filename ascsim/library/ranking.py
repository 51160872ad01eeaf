"""The 950's Sort, of any type and with no records, and TopK."""

from typing import NamedTuple

from ascsim.base.arith import align_up
from ascsim.base.dtypes import int32, uint32
from ascsim.isa.copies import Bursts
from ascsim.isa.indexed import FIRST_OF_FOUR, FIRST_OF_TWO, GATHER_MASK, SECOND_OF_TWO, SieveFields
from ascsim.isa.lanes import Extent
from ascsim.isa.lanewise import COPY, DUPLICATE, MULS
from ascsim.isa.op import Ref
from ascsim.isa.rearrangements import SORT_BY_KEY, Listed, Ranking
from ascsim.isa.sorting import MERGED_LISTS, RECORD_BYTES, SORTED_RECORDS
from ascsim.isa.stand_ins import CREATE_VEC_INDEX
from ascsim.library.fills import arange
from ascsim.library.routine import BLOCKS_IN_A_REPEAT, Room, at, counted, per_block, viewed
from ascsim.library.sort import merge_lists, sort_length
from ascsim.library.steps import FLOATS, Steps
from ascsim.program.instruction import Pipe
from ascsim.program.pattern import BLOCK_BYTES
from ascsim.recorder import sorting
from ascsim.recorder.core import Core

_LONGEST_ROW = 4096  # of TopK by merges


class Ranked(NamedTuple):
    """Values, and the indices that go with them."""

    values: Ref
    indices: Ref | None


class Request(NamedTuple):
    """TopKInfo, and then what TopK is to do."""

    rows: int
    pitch: int
    columns: int  # the padding is sorted too, and only a finished row's indices show this
    kept: int
    descends: bool
    is_small: bool  # then each row has its own indices, and the rows of the results have no padding
    is_radix: bool = False
    tiled_repeats: int | None = None  # the sorts of a row, by the kernel's tiling

    def listed(self, dst: Ref) -> Listed:
        return Listed(dst, self.kept if self.is_small else align_up(self.kept, per_block(dst)))


def sort(core: Core, dst: Ranked, src: Ranked, count: int, descends: bool) -> None:
    """It is stable. With no indices in the source, they count from 0."""
    if not core.architecture.has_register_routines:
        message = f"on {core.chip.name}, Sort takes records and a number of repeats. Only the 950's takes a count."
        core.report("unsupported", message)
        return
    with Steps(core, "Sort") as steps:
        indices = dst.indices and Listed(dst.indices, 0)
        _by_keys(steps, Listed(dst.values, 0), indices, src, 0, Ranking(1, count, count, descends))


def _by_keys(steps: Steps, values: Listed, indices: Listed | None, src: Ranked, pitch: int, how: Ranking) -> None:
    """`pitch` is that of the source's indices."""
    if indices:
        steps.core.issue(SORT_BY_KEY, (indices, src.values, src.indices and Listed(src.indices, pitch), how))
        steps.barrier()
    steps.core.issue(SORT_BY_KEY, (values, src.values, Listed(src.values, how.columns), how))


def top_k(core: Core, dst: Ranked, src: Ranked, finished: Ref | None, how: Request, scratch: Room) -> None:
    """`finished` has a flag for each row, which sets all its indices to the number of columns."""
    assert dst.indices is not None
    with Steps(core, "TopK", scratch) as steps:
        if not _is_sound(steps, src.values, how):
            return
        values, indices = how.listed(dst.values), how.listed(dst.indices)
        by_keys = how.is_radix or core.architecture.sorts_proposals or (not steps.follows and how.pitch > _LONGEST_ROW)
        if by_keys:
            ranking = Ranking(how.rows, how.pitch, how.kept, how.descends)
            _by_keys(steps, values, indices, src, how.pitch * how.is_small, ranking)
            steps.barrier()
        else:
            (_of_short_rows if how.is_small else _of_long_rows)(steps, values, indices, src, how)
        if finished:
            _finish(steps, indices, finished, how)
        if not (how.descends or by_keys):
            steps.each(MULS, how.rows * values.pitch, dst.values, dst.values, scalar=-1)


def _is_sound(steps: Steps, src: Ref, how: Request) -> bool:
    has_radix, unit = steps.core.architecture.has_register_routines, SORTED_RECORDS
    is_tiled = how.tiled_repeats in (None, how.pitch // unit)
    return (
        steps.demands(has_radix or not how.is_radix, "a 950 for RADIX_SELECT")
        and (how.is_radix or steps.accepts(src, FLOATS))
        and steps.demands(how.pitch > 0 and how.pitch % unit == 0, f"a multiple of {unit} as inner, not {how.pitch:,}")
        and steps.demands(how.pitch == unit or not how.is_small, f"an inner of {unit} in TOPK_NSMALL")
        and steps.demands(is_tiled or how.is_small or not steps.follows, f"a tiling for an inner of {how.pitch:,}")
        and steps.demands(0 < how.kept <= how.pitch, f"a k from 1 to {how.pitch:,}, not {how.kept:,}")
    )


def _finish(steps: Steps, indices: Listed, flags: Ref, how: Request) -> None:
    for row in range(how.rows):
        is_finished = steps.read(at(flags, row))
        steps.hand_over(Pipe.S, Pipe.V)
        if is_finished:
            steps.step(DUPLICATE, how.kept, at(indices.ref, row * indices.pitch), scalar=how.columns)


def _indices(steps: Steps, given: Ref | None, count: int) -> Ref:
    if given:
        return viewed(given, uint32)
    made = steps.take(0, int32)
    if steps.follows:
        arange(steps.core, made, 0, 1, count)
    else:
        steps.core.issue(CREATE_VEC_INDEX, (made, counted(count), None), None, 0)
    steps.barrier()
    return viewed(made, uint32)


def _of_long_rows(steps: Steps, values: Listed, indices: Listed, src: Ranked, how: Request) -> None:
    """The scratch has two copies of a row's records, between which the merges go to and fro."""
    length = sort_length(steps.core, src.values, how.pitch)
    first, second = (steps.take(length, src.values.dtype) for _ in range(2))
    labels = _indices(steps, src.indices, how.pitch)
    for row in range(how.rows):
        scores = at(src.values, row * how.pitch)
        if not how.descends:
            steps.step(MULS, how.pitch, second, scores, scalar=-1)
        sorting.sort32(steps.core, first, scores if how.descends else second, labels, how.pitch // SORTED_RECORDS)
        records = _merge(steps, first, second, how)
        _part(steps, at(values.ref, row * values.pitch), at(indices.ref, row * indices.pitch), records, how.kept, 1)
        steps.barrier()


def _merge(steps: Steps, src: Ref, dst: Ref, how: Request) -> Ref:
    """Four lists at a time while there are four alike, and then two, cut to what is kept. Returns the result."""
    length, everything = SORTED_RECORDS, Bursts(how.pitch * RECORD_BYTES // BLOCK_BYTES, 1, 0, 0)
    while True:
        steps.barrier()
        if steps.follows:
            steps.copy(dst, src, everything)
        else:
            steps.move(sort_length(steps.core, src, how.pitch), dst, src)
        steps.barrier()
        if MERGED_LISTS * length > how.pitch:
            break
        merge_lists(steps.core, dst, src, [length] * MERGED_LISTS, how.pitch // (MERGED_LISTS * length))
        src, dst, length = dst, src, MERGED_LISTS * length
    done = length
    while done < how.pitch:
        while done + length > how.pitch:
            length //= MERGED_LISTS
        merge_lists(steps.core, dst, src, [min(done, how.kept), min(length, how.kept)], 1, spacing=done)
        steps.barrier()
        src, dst, done = dst, src, done + length
    return src


def _of_short_rows(steps: Steps, values: Listed, indices: Listed, src: Ranked, how: Request) -> None:
    size, dtype = how.rows * how.pitch, src.values.dtype
    records = steps.take(sort_length(steps.core, src.values, size), dtype)
    negated = steps.take(size * (not how.descends), dtype)
    labels = _indices(steps, src.indices, how.pitch)
    for first, rows in steps.repeats(0 if src.indices else how.rows - 1):
        copies = at(labels, (first + 1) * how.pitch), labels
        steps.lanewise(COPY, copies, Extent(how.pitch, rows), (1, 1, how.pitch // per_block(labels), 0), None)
        steps.barrier()
    if not how.descends:
        steps.step(MULS, size, negated, src.values, scalar=-1)
    for first, rows in steps.repeats(how.rows):
        scores, own = (at(ref, first * how.pitch) for ref in (src.values if how.descends else negated, labels))
        sorting.sort32(steps.core, at(records, sort_length(steps.core, records, first * how.pitch)), scores, own, rows)
    steps.barrier()
    if steps.follows:  # whose scalar pipe writes the patterns of its GatherMasks here
        steps.hand_over(Pipe.V, Pipe.S)
        steps.hand_over(Pipe.S, Pipe.V)
    _part(steps, values.ref, indices.ref, records, how.kept, how.rows)


def _part(steps: Steps, values: Ref, indices: Ref, records: Ref, count: int, rows: int) -> None:
    """The first records of each row, into scores and indices."""
    fields = SieveFields(1, rows, BLOCKS_IN_A_REPEAT, 0)
    pattern = FIRST_OF_FOUR if values.dtype.bits == 16 else FIRST_OF_TWO
    steps.core.issue(GATHER_MASK, (values, records, pattern, sort_length(steps.core, records, count), fields))
    steps.barrier()
    steps.core.issue(GATHER_MASK, (indices, viewed(records, indices.dtype), SECOND_OF_TWO, 2 * count, fields))
    steps.barrier()
