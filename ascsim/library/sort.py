"""Concat, Sort and Extract. A record is a score and an index, or on the 310P a proposal that holds both."""

from ascsim.base.arith import ceildiv
from ascsim.base.dtypes import uint32
from ascsim.isa.indexed import FIRST_OF_FOUR, FIRST_OF_TWO, GATHER_MASK, SECOND_OF_FOUR, SECOND_OF_TWO, SieveFields
from ascsim.isa.op import Ref
from ascsim.isa.proposals import LABEL, PROPOSAL_ELEMENTS, SCORE, SORTED_PROPOSALS, Y1
from ascsim.isa.sorting import MERGED_LISTS, RECORD_BYTES, SORTED_RECORDS, MergeFields
from ascsim.library.routine import BLOCKS_IN_A_REPEAT, MOST_REPEATS, Routine, at, viewed
from ascsim.recorder import sorting
from ascsim.recorder.core import Core


def sort_length(core: Core, ref: Ref, records: int) -> int:
    """The elements of its type that so many records take."""
    return records * (PROPOSAL_ELEMENTS if core.architecture.sorts_proposals else RECORD_BYTES // ref.dtype.sizeof())


def concat(core: Core, src: Ref, scratch: Ref, repeats: int) -> bool:
    """Make scores ready for `sort`. Returns whether they are then in the scratch, or else still in `src`."""
    if core.architecture.sorts_proposals:
        sorting.proposal_concat(core, viewed(scratch, src.dtype), src, repeats, SCORE)
    return core.architecture.sorts_proposals


def sort(core: Core, dst: Ref, scores: Ref, indices: Ref | None, scratch: Ref, repeats: int, is_full: bool) -> None:
    """Each repeat sorts 32 scores, or on the 310P 16, which may have no `indices`. A full sort then merges them."""
    if core.architecture.sorts_proposals:
        if indices:
            _label(core, scores, viewed(indices, scores.dtype), dst, repeats)
        sorting.rp_sort16(core, dst, scores, repeats)
    elif indices:
        sorting.sort32(core, dst, scores, indices, repeats)
    else:
        core.report("unsupported", f"on {core.chip.name}, sort needs indices. Make them with create_vec_index.")
    if is_full and 0 < repeats <= MOST_REPEATS:  # any other number has had its finding
        _merge_all(Routine(core, "sort"), dst, viewed(scratch, dst.dtype), repeats)


def _label(core: Core, proposals: Ref, indices: Ref, scratch: Ref, repeats: int) -> None:
    """In fp16 an index takes two elements: its low half goes to y1, and its high half to the label."""
    if proposals.dtype.bits == 32:
        sorting.proposal_concat(core, proposals, indices, repeats, LABEL)
        Routine(core, "sort").barrier()
        return
    halves, fields = 2 * SORTED_PROPOSALS * repeats, SieveFields(1, 1, BLOCKS_IN_A_REPEAT, 0)
    with Routine(core, "sort") as routine:
        for pattern, place in ((FIRST_OF_TWO, Y1), (SECOND_OF_TWO, LABEL)):
            core.issue(GATHER_MASK, (scratch, indices, pattern, halves, fields))
            routine.barrier()
            sorting.proposal_concat(core, proposals, scratch, repeats, place)
            routine.barrier()


def _merge_all(routine: Routine, dst: Ref, scratch: Ref, lists: int) -> None:
    """Four lists at a time. Before each pass, and after the last, the library copies all to the scratch."""
    first = length = SORTED_PROPOSALS if routine.core.architecture.sorts_proposals else SORTED_RECORDS
    total = lists * length
    while True:
        routine.barrier()
        routine.copy(scratch, dst, sort_length(routine.core, dst, total))
        routine.barrier()
        if length >= total:
            return
        groups = (ceildiv(total, length) - (length > first)) // MERGED_LISTS  # later, the last list may be short
        _merge_pass(routine, dst, scratch, total, length, groups)
        length *= MERGED_LISTS


def _merge_pass(routine: Routine, dst: Ref, src: Ref, total: int, length: int, groups: int) -> None:
    core, done = routine.core, groups * MERGED_LISTS * length
    if groups:
        merge_lists(core, dst, src, [length] * MERGED_LISTS, groups)
    routine.barrier()
    rest = [min(length, total - start) for start in range(done, total, length)]
    dst, src = (at(ref, sort_length(core, ref, done)) for ref in (dst, src))
    if len(rest) == 1:
        routine.copy(dst, src, sort_length(core, dst, rest[0]))
    elif rest:
        merge_lists(core, dst, src, rest, 1)


def merge_lists(core: Core, dst: Ref, src: Ref, lengths: list[int], repeats: int, spacing: int = 0) -> None:
    """The lists start `spacing` records apart, or else as far as the first is long."""
    lists = tuple(at(src, sort_length(core, src, place * (spacing or lengths[0]))) for place in range(MERGED_LISTS))
    fields = MergeFields((*lengths, 0, 0)[:MERGED_LISTS], False, (1 << len(lengths)) - 1, repeats)
    sorting.merge(core, sorting.own_merge(core), dst, lists, fields)


def extract(core: Core, scores: Ref, indices: Ref | None, records: Ref, repeats: int) -> None:
    """Each repeat parts 32 records, or on the 310P 16. With no `indices` it takes only the scores."""
    fields, is_narrow = SieveFields(1, repeats, BLOCKS_IN_A_REPEAT, 0), records.dtype.bits == 16
    with Routine(core, "extract") as routine:
        if core.architecture.sorts_proposals:
            sorting.proposal_extract(core, scores, records, repeats, SCORE)
        else:
            core.issue(GATHER_MASK, (scores, records, FIRST_OF_FOUR if is_narrow else FIRST_OF_TWO, None, fields))
        if indices is None:
            return
        routine.barrier()
        if not core.architecture.sorts_proposals:
            core.issue(GATHER_MASK, (viewed(indices, uint32), viewed(records, uint32), SECOND_OF_TWO, None, fields))
        elif is_narrow:
            core.issue(GATHER_MASK, (viewed(indices, records.dtype), records, SECOND_OF_FOUR, None, fields))
        else:
            sorting.proposal_extract(core, viewed(indices, records.dtype), records, repeats, LABEL)
