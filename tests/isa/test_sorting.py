"""Sort32 and MrgSort, and the 310P's sorts of proposals."""

import numpy as np
import pytest

import ascsim
from ascsim import lang as asc
from ascsim.lang.sorting import (
    get_mrg_sort_result,
    mrg_sort,
    mrg_sort4,
    proposal_concat,
    proposal_extract,
    rp_sort16,
    sort32,
)
from ascsim.lang.unknown import Unknown
from ascsim.lang.vector_params import MrgSort4Info, MrgSortSrcList
from tests.support import PAPER, floats, ub
from tests.support.benches import V310, assert_among, assert_clean, assert_only, filled, on_vector


def records(*scores):
    """Each has its place as its index."""
    table = np.zeros((len(scores) + -len(scores) % 4, 2), "f4")
    table[: len(scores), 0], table[:, 1] = scores, np.arange(len(table), dtype="u4").view("f4")
    return table.ravel()


def timing_only(kernel, *arrays, **options):
    return ascsim.launch(kernel, *(floats(array.size) for array in arrays), **options)


def indices(table):
    return table.view("u4")[1::2].tolist()


@pytest.mark.parametrize("dtype", ["f4", "f2"])
def test_each_repeat_sorts_32_scores_and_keeps_ties_in_order(dtype):
    scores, out = (np.arange(64) * 7 % 10).astype(dtype), np.zeros(512, "u1").view(dtype)
    assert_clean(on_vector(lambda y, x, i: sort32(y, x, i, 2), out, scores, np.arange(64, dtype="u4")))
    order = (np.argsort(-scores.reshape(2, 32), kind="stable") + np.array([[0], [32]])).ravel()
    assert indices(out) == order.tolist()
    np.testing.assert_array_equal(out.reshape(64, -1)[:, 0], scores[order])


def test_three_lists_of_any_lengths_merge():
    def body(y, x):
        mrg_sort(y, MrgSortSrcList(x, x[6], x[10]), MrgSort4Info([3, 2, 3, 9], False, 7))

    out = filled(16)
    assert_clean(on_vector(body, out, records(9, 5, 1, 8, 5, 7, 6, 0)))
    assert indices(out) == [0, 3, 5, 6, 1, 4, 2, 7]


def test_a_repeat_skips_all_four_lists():
    def body(y, x):
        mrg_sort(y, MrgSortSrcList(x, x[2], x[4], x[6]), MrgSort4Info([1] * 4, False, 15, 2))

    out = filled(16)
    assert_clean(on_vector(body, out, records(1, 2, 3, 4, 9, 7, 8, 6)))
    assert indices(out) == [3, 2, 1, 0, 4, 6, 5, 7]


def test_a_suspended_merge_stops_with_the_first_list_that_ends():
    def body(y, x):
        mrg_sort(y, MrgSortSrcList(x, x[6], x[10]), [3, 2, 3, 0], counts, 7, 1, True)

    out, counts = filled(16), []
    assert_clean(on_vector(body, out, records(9, 5, 1, 8, 5, 7, 6, 0)))
    assert (indices(out), counts) == ([0, 3, 5, 6, 1, 4, 0, 0], [2, 2, 2, 0])
    assert_clean(on_vector(body, out, out, run=timing_only))
    assert all(isinstance(count, Unknown) for count in counts)


def test_two_records_take_a_cycle():
    def cycles(repeats):
        def kernel():
            sort32(ub(0, 4096), ub(1 << 15, 2048), ub(1 << 16, 2048, asc.uint32), repeats)

        return ascsim.launch(kernel, chip=PAPER, checks="cheap").cycles

    assert cycles(20) - cycles(10) == 160


def test_misuse_is_reported():
    def merge(info, in_place=False, **options):
        def body(y, x):
            mrg_sort(x if in_place else y, MrgSortSrcList(x, x[4], x[8], x[12]), info)

        return on_vector(body, filled(64), filled(64), **options)

    assert_only(merge(MrgSort4Info([2] * 4, False, 5)), "field-range", "3, 7 or 15")
    assert_only(merge(MrgSort4Info([2] * 4, False, 3, 2)), "field-range", "runs once", severity="warning")
    assert_only(merge(MrgSort4Info([2] * 4, False, 15), in_place=True), "race", "may share none")
    assert_among(merge(MrgSort4Info([2] * 4, False, 15), chip=V310), "unsupported", "no mrg_sort")
    assert_only(ascsim.launch(get_mrg_sort_result), "uninitialised-read", "if_exhausted_suspension")


def test_proposals_keep_their_other_fields_as_they_are_sorted_and_merged():
    def body(labels, scores):
        lists, merged = ub(1 << 16, 256, asc.half), ub(1 << 17, 256, asc.half)
        proposal_concat(lists, scores, 2, 4)
        proposal_concat(lists, labels, 2, 5)
        rp_sort16(lists, lists, 2)
        mrg_sort4(merged, MrgSortSrcList(lists, lists[128]), MrgSort4Info([16, 16, 0, 0], False, 3))
        proposal_extract(labels, merged, 2, 5)

    labels, scores = np.arange(32, dtype="f2"), (np.arange(32) * 7 % 10).astype("f2")
    assert_clean(on_vector(body, labels, scores, chip=V310))
    np.testing.assert_array_equal(labels, np.argsort(-scores, kind="stable"))
    assert_only(on_vector(body, labels, scores), "unsupported", "Elsewhere use sort32")
