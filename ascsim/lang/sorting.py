"""Sorts. They order records of 8 bytes, a score and then a 32-bit index, by falling score.

The 310P's records are proposals of 8 elements, of which the fifth is the score.
"""

from collections.abc import MutableSequence, Sequence
from typing import Any

from ascsim.base.dtypes import uint16
from ascsim.base.errors import KernelError
from ascsim.isa.op import Op
from ascsim.isa.proposals import MRG_SORT4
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


def proposal_concat(dst: LocalTensor, src: LocalTensor, repeat_time: int, mode_number: int) -> None:
    """Each repeat puts 16 elements into place `mode_number` of 16 proposals."""
    sorting.proposal_concat(here(), dst.ref, src.ref, repeat_time, mode_number)


def proposal_extract(dst: LocalTensor, src: LocalTensor, repeat_time: int, mode_number: int) -> None:
    """Each repeat takes place `mode_number` of 16 proposals."""
    sorting.proposal_extract(here(), dst.ref, src.ref, repeat_time, mode_number)


def rp_sort16(dst: LocalTensor, src: LocalTensor, repeat_time: int) -> None:
    """Each repeat sorts 16 proposals."""
    sorting.rp_sort16(here(), dst.ref, src.ref, repeat_time)


def _merge(op: Op, dst: LocalTensor, src: MrgSortSrcList, params: MrgSort4Info) -> None:
    lengths, *rest = params.values()
    if len(lengths) != MERGED_LISTS:
        raise KernelError(f"{op} takes {MERGED_LISTS} lengths, not {len(lengths)}. Give an unused list 0.")
    lists = (each if params.valid_bit >> place & 1 else dst for place, each in enumerate(src.values()))
    target, *sources = refs_of(op, (dst, *lists))
    sorting.merge(here(), op, target, tuple(sources), MergeFields(tuple(lengths), *rest))


def _merge_and_count(
    dst: LocalTensor,
    sort_list: MrgSortSrcList,
    element_count_list: Sequence[int],
    sorted_num: MutableSequence[Any],
    valid_bit: int,
    repeat_time: int,
    is_exhausted_suspension: bool = False,
) -> None:
    params = MrgSort4Info(element_count_list, is_exhausted_suspension, valid_bit, repeat_time)
    _merge(sorting.own_merge(current().core), dst, sort_list, params)
    if is_exhausted_suspension:
        sorted_num[:] = get_mrg_sort_result()


@or_else(_merge_and_count, lambda *args, **kwargs: len(args) + len(kwargs) > 3)
def mrg_sort(dst: LocalTensor, src: MrgSortSrcList, params: MrgSort4Info) -> None:
    """Merge two to four sorted lists.

    `mrg_sort(dst, sort_list, element_count_list, sorted_num, valid_bit, repeat_time, is_exhausted_suspension)`
    does too, and with suspension it fills the list `sorted_num`.
    """
    _merge(MRG_SORT, dst, src, params)


def mrg_sort4(dst: LocalTensor, src: MrgSortSrcList, params: MrgSort4Info) -> None:
    """Merge two to four sorted lists of proposals."""
    _merge(MRG_SORT4, dst, src, params)


def get_mrg_sort_result() -> tuple[Any, ...]:
    """How many records the last mrg_sort took from each list, before one was used up."""
    core = here()
    if (counts := sorting.merged_counts(core)) is None:
        return (Unknown(f"from get_mrg_sort_result at {core.site}"),) * MERGED_LISTS
    return tuple(typed(count, uint16) for count in counts)


def concat(concat: LocalTensor, src: LocalTensor, tmp: LocalTensor, repeat_time: int) -> None:
    """Make `concat` the scores that sort takes. Those are src itself, or on the 310P proposals in tmp."""
    ready = tmp.reinterpret_cast(src.dtype) if routines.concat(here(), src.ref, tmp.ref, repeat_time) else src
    if concat != ready:
        concat.ref, concat.size = ready.ref, ready.size
        current().stop_replaying()


def sort(
    dst: LocalTensor,
    concat: LocalTensor,
    index: LocalTensor | None,
    tmp: LocalTensor,
    repeat_time: int,
    is_full_sort: bool = False,
) -> None:
    """As sort32 or rp_sort16. With `is_full_sort` it then merges all repeats, for which tmp must be as long as dst."""
    routines.sort(here(), dst.ref, concat.ref, index.ref if index else None, tmp.ref, whole(repeat_time), is_full_sort)


def extract(dst_value: LocalTensor, dst_index: LocalTensor | None, sorted: LocalTensor, repeat_time: int) -> None:
    """Each repeat parts 32 records, or on the 310P 16, into scores and indices."""
    routines.extract(here(), dst_value.ref, dst_index.ref if dst_index else None, sorted.ref, repeat_time)
