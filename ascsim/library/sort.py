"""Sort and Extract, on records of a score and an index. Concat needs no routine: scores are sorted as they lie."""

from ascsim.base.arith import ceildiv
from ascsim.base.dtypes import uint32
from ascsim.isa.indexed import GATHER_MASK, SieveFields
from ascsim.isa.op import Ref
from ascsim.isa.sorting import MERGED_LISTS, RECORD_BYTES, SORTED_RECORDS, MergeFields
from ascsim.library.routine import BLOCKS_IN_A_REPEAT, Routine, at, viewed
from ascsim.recorder import sorting
from ascsim.recorder.core import Core

_FIRST_OF_TWO, _SECOND_OF_TWO, _FIRST_OF_FOUR = 1, 2, 3  # GatherMask's patterns


def sort_length(ref: Ref, records: int) -> int:
    """The elements of its type that so many records take."""
    return records * RECORD_BYTES // ref.dtype.sizeof()


def sort(core: Core, dst: Ref, scores: Ref, indices: Ref, scratch: Ref, repeats: int, is_full: bool) -> None:
    """Each repeat sorts 32 scores. A full sort then merges them four lists at a time, through the scratch."""
    sorting.sort32(core, dst, scores, indices, repeats)
    if not is_full:
        return
    routine, scratch = Routine(core, "sort"), viewed(scratch, dst.dtype)
    total, length = repeats % 256 * SORTED_RECORDS, SORTED_RECORDS  # Sort32 has reported a count past its field
    while True:
        routine.barrier()
        routine.copy(scratch, dst, sort_length(dst, total))
        routine.barrier()
        if length >= total:
            return
        _merge_pass(routine, dst, scratch, total, length)
        length *= MERGED_LISTS


def _merge_pass(routine: Routine, dst: Ref, src: Ref, total: int, length: int) -> None:
    lists = ceildiv(total, length)
    groups = (lists if length == SORTED_RECORDS else lists - 1) // MERGED_LISTS  # later, the last list may be short
    if groups:
        _merge(routine, dst, src, [length] * MERGED_LISTS, groups)
    routine.barrier()
    done = groups * MERGED_LISTS * length
    rest = [min(length, total - start) for start in range(done, total, length)]
    dst, src = at(dst, sort_length(dst, done)), at(src, sort_length(src, done))
    if len(rest) == 1:
        routine.copy(dst, src, sort_length(dst, rest[0]))
    elif rest:
        _merge(routine, dst, src, rest, 1)


def _merge(routine: Routine, dst: Ref, src: Ref, lengths: list[int], repeats: int) -> None:
    lists = tuple(at(src, sort_length(src, place * lengths[0])) for place in range(MERGED_LISTS))
    padded = (*lengths, 0, 0)[:MERGED_LISTS]
    sorting.merge(routine.core, dst, lists, MergeFields(padded, False, (1 << len(lengths)) - 1, repeats))


def extract(core: Core, scores: Ref, indices: Ref, records: Ref, repeats: int) -> None:
    """Each repeat parts 32 records."""
    fields = SieveFields(1, repeats, BLOCKS_IN_A_REPEAT, 0)
    with Routine(core, "extract") as routine:
        pattern = _FIRST_OF_FOUR if records.dtype.bits == 16 else _FIRST_OF_TWO
        core.issue(GATHER_MASK, (scores, records, pattern, None, fields))
        routine.barrier()
        core.issue(GATHER_MASK, (viewed(indices, uint32), viewed(records, uint32), _SECOND_OF_TWO, None, fields))
