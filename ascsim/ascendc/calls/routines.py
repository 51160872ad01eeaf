"""Sorting, and the routines of the library."""

from typing import Any

from ascsim.ascendc.calls.bench import Bench, handles
from ascsim.isa.lanes import Mask
from ascsim.isa.lanewise import Refs
from ascsim.isa.op import Ref
from ascsim.isa.proposals import MRG_SORT4
from ascsim.isa.sorting import MRG_SORT, MergeFields
from ascsim.library import sort, transpose, vec_index
from ascsim.recorder import sorting

for _name, _routine in {
    "sort32": sorting.sort32,
    "rp_sort16": sorting.rp_sort16,
    "proposal_concat": sorting.proposal_concat,
    "proposal_extract": sorting.proposal_extract,
    "concat": sort.concat,
    "sort": sort.sort,
    "extract": sort.extract,
}.items():
    handles(_name)(lambda bench, *args, routine=_routine: routine(bench.core, *args))


@handles()
def merge(bench: Bench, of_proposals: bool, dst: Ref, lists: Refs, fields: tuple[Any, ...]) -> None:
    sorting.merge(bench.core, MRG_SORT4 if of_proposals else MRG_SORT, dst, lists, MergeFields(*fields))


@handles()
def create_vec_index(bench: Bench, dst: Ref, first: Any, mask: Mask, repeats: int | None, *strides: int) -> None:
    vec_index.create_vec_index(bench.core, dst, first, mask, repeats, (strides[0], strides[1]))


@handles()
def transpose_images(bench: Bench, dst: Ref, src: Ref, scratch: Ref, fields: tuple[Any, ...]) -> None:
    transpose.transpose(bench.core, dst, src, scratch, transpose.TransposeFields(*fields))
