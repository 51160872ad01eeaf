"""Sorts. They order records of 8 bytes, a score and then a 32-bit index, by falling score."""

from collections.abc import MutableSequence, Sequence
from typing import Any

from ascsim.base.dtypes import uint16
from ascsim.base.errors import KernelError
from ascsim.isa.sorting import MERGED_LISTS, MRG_SORT, SORT32, MergeFields
from ascsim.lang.integers import typed
from ascsim.lang.overloads import or_else
from ascsim.lang.tensors import LocalTensor
from ascsim.lang.tracer import current, here
from ascsim.lang.unknown import Unknown
from ascsim.lang.vector import refs_of
from ascsim.lang.vector_params import MrgSort4Info, MrgSortSrcList
from ascsim.library import sort as routines
from ascsim.recorder import sorting
from ascsim.recorder.core import whole


def sort32(dst: LocalTensor, src0: LocalTensor, src1: LocalTensor, repeat_time: int) -> None:
    """Each repeat makes 32 sorted records of the scores in src0 and the indices in src1."""
    target, scores, indices = refs_of(SORT32, (dst, src0, src1))
    sorting.sort32(here(), target, scores, indices, repeat_time)


def _merge(dst: LocalTensor, src: MrgSortSrcList, params: MrgSort4Info) -> None:
    lengths, *rest = params.values()
    if len(lengths) != MERGED_LISTS:
        raise KernelError(f"mrg_sort takes {MERGED_LISTS} lengths, not {len(lengths)}. Give an unused list 0.")
    lists = (each if params.valid_bit >> place & 1 else dst for place, each in enumerate(src.values()))
    target, *sources = refs_of(MRG_SORT, (dst, *lists))
    sorting.merge(here(), target, tuple(sources), MergeFields(tuple(lengths), *rest))


def _merge_and_count(
    dst: LocalTensor,
    sort_list: MrgSortSrcList,
    element_count_list: Sequence[int],
    sorted_num: MutableSequence[Any],
    valid_bit: int,
    repeat_time: int,
    is_exhausted_suspension: bool = False,
) -> None:
    _merge(dst, sort_list, MrgSort4Info(element_count_list, is_exhausted_suspension, valid_bit, repeat_time))
    if is_exhausted_suspension:
        sorted_num[:] = get_mrg_sort_result()


@or_else(_merge_and_count, lambda *args, **kwargs: len(args) + len(kwargs) > 3)
def mrg_sort(dst: LocalTensor, src: MrgSortSrcList, params: MrgSort4Info) -> None:
    """Merge two to four sorted lists.

    `mrg_sort(dst, sort_list, element_count_list, sorted_num, valid_bit, repeat_time, is_exhausted_suspension)`
    does too, and with suspension it fills the list `sorted_num`.
    """
    _merge(dst, src, params)


def get_mrg_sort_result() -> tuple[Any, ...]:
    """How many records the last mrg_sort took from each list, before one was used up."""
    core = here()
    if (counts := sorting.merged_counts(core)) is None:
        return (Unknown(f"from get_mrg_sort_result at {core.site}"),) * MERGED_LISTS
    return tuple(typed(count, uint16) for count in counts)


def concat(concat: LocalTensor, src: LocalTensor, tmp: LocalTensor, repeat_time: int) -> None:
    """Make `concat` the scores that sort takes. On A2 and the 950 those are src itself."""
    if concat != src:
        concat.ref, concat.size = src.ref, src.size
        current().stop_replaying()


def sort(
    dst: LocalTensor,
    concat: LocalTensor,
    index: LocalTensor,
    tmp: LocalTensor,
    repeat_time: int,
    is_full_sort: bool = False,
) -> None:
    """As sort32. With `is_full_sort` it then merges all repeats, for which tmp must be as long as dst."""
    target, scores, indices, scratch = refs_of(SORT32, (dst, concat, index, tmp))
    routines.sort(here(), target, scores, indices, scratch, whole(repeat_time), is_full_sort)


def extract(dst_value: LocalTensor, dst_index: LocalTensor, sorted: LocalTensor, repeat_time: int) -> None:
    """Each repeat parts 32 records into scores and indices."""
    routines.extract(here(), dst_value.ref, dst_index.ref, sorted.ref, repeat_time)
