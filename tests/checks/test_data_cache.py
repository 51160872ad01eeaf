"""The scalar data cache, which only a flush keeps in step with GM."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import ascsim
from ascsim import lang as asc
from tests.support import PAPER, codes, ub
from tests.support.benches import assert_clean, assert_only, drain, filled

LINE, WHOLE = asc.CacheLine.SINGLE_CACHE_LINE, asc.CacheLine.ENTIRE_DATA_CACHE
STEPS = {
    "get": lambda x, at: x.get_value(at),
    "set": lambda x, at: x.set_value(at, 1),
    "load": lambda x, at: asc.data_copy(ub(64, 8), x[at - at % 8], 8),
    "store": lambda x, at: asc.data_copy(x[at - at % 8], ub(0, 8), 8),
    "flush": lambda x, at: asc.data_cache_clean_and_invalid(LINE, asc.DcciDst.CACHELINE_OUT, x[at]),
    "flush all": lambda x, at: asc.data_cache_clean_and_invalid(entire_type=WHOLE, dst=x),
    "flush UB": lambda x, at: asc.data_cache_clean_and_invalid(LINE, x[at], asc.DcciDst.CACHELINE_UB),
}


def in_turn(*steps):
    """Each step is (core, call, element), and a barrier over both cores follows it."""

    def kernel(address):
        asc.duplicate(ub(0, 8), 2, 8)
        for core, call, at in steps:
            asc.sync_all()
            if asc.get_block_idx() == core:
                STEPS[call](asc.GlobalTensor(address), at)

    return ascsim.launch(kernel, ascsim.Placeholder(32, "fp32", role="inout"), block_dim=2)


# The steps, with the one that cures the fault marked by None; that step; and the fault's words.
FAULTS = {
    "a copy on another core": ([(0, "set", 1), None, (1, "load", 0)], (0, "flush", 15), "never flushed"),
    "a copy on the same core": ([(0, "set", 1), None, (0, "load", 0)], (0, "flush all", 0), "never flushed"),
    "another core's read": ([(0, "set", 1), None, (1, "get", 1)], (0, "flush", 0), "never flushed"),
    "the wrong line": ([(0, "set", 16), (0, "flush", 15), None, (1, "get", 16)], (0, "flush", 16), "never flushed"),
    "the wrong memory": ([(0, "set", 1), (0, "flush UB", 1), None, (1, "get", 1)], (0, "flush", 1), "never flushed"),
    "a late flush": ([(0, "set", 1), None, (1, "load", 0), (0, "flush", 1)], (0, "flush", 1), "too late"),
    "a stale line": ([(1, "get", 0), (0, "store", 8), None, (1, "get", 9)], (1, "flush", 0), "may have fetched"),
    "stale after its own copy": (
        [(0, "get", 0), (0, "store", 0), None, (0, "get", 0)],
        (0, "flush", 0),
        "may have fetched",
    ),
    "a stale write-back": ([(0, "get", 0), (1, "store", 8), None, (0, "set", 0)], (0, "flush", 0), "back whole"),
    "a write-back over a later copy": ([(0, "set", 0), None, (1, "store", 8)], (0, "flush", 0), "back whole"),
    "two cores in one line": ([(0, "set", 0), None, (1, "set", 15)], (0, "flush", 0), "back whole"),
}


@pytest.mark.parametrize("name", FAULTS)
def test_each_fault_and_its_repair(name):
    steps, repair, words = FAULTS[name]
    assert_only(in_turn(*filter(None, steps)), "race", "cache", words)
    assert_clean(in_turn(*(step or repair for step in steps)))


def goes_wrong(steps):
    """A cache in the plainest form, whose elements hold the number of the step that wrote them."""
    memory, newest, caches, dirty = np.zeros(32), np.zeros(32), [{}, {}], [set(), set()]

    def flush(core, line):
        if line in dirty[core]:
            memory[16 * line :][:16] = caches[core][line]
        dirty[core].discard(line)
        caches[core].pop(line, None)

    for number, (core, call, at) in enumerate(steps, 1):
        line, block, is_dirty = at // 16, slice(at - at % 8, at - at % 8 + 8), at // 16 in dirty[0] | dirty[1]
        if call in ("get", "set"):
            cached = caches[core].setdefault(line, memory[16 * line :][:16].copy())
        if call == "set":
            is_old = (cached != newest[16 * line :][:16]).any()
            cached[at % 16] = newest[at] = number
            dirty[core].add(line)
        elif call == "store":
            memory[block] = newest[block] = number
        elif call.startswith("flush"):
            for each in (0, 1) if call == "flush all" else [line]:
                flush(core, each)
        if (
            (call == "get" and cached[at % 16] != newest[at])
            or (call == "load" and (memory[block] != newest[block]).any())
            or (call == "set" and is_old)
            or (call == "store" and is_dirty)
        ):
            return True
    return False


@settings(max_examples=150)
@given(
    st.lists(st.tuples(st.integers(0, 1), st.sampled_from(list(STEPS)[:6]), st.sampled_from([0, 1, 8, 16])), max_size=7)
)
def test_a_finding_means_that_a_plain_cache_goes_wrong(steps):
    assert codes(in_turn(*steps)) == ["race"] * goes_wrong(steps)


def test_unordered_cores_may_not_share_a_line_even_if_both_flush():
    def kernel(x, pitch):
        own = asc.GlobalTensor(x)[pitch * asc.get_block_idx()]
        own.set_value(0, 1)
        asc.data_cache_clean_and_invalid(LINE, own)

    def launch(pitch):
        return ascsim.launch(kernel, ascsim.Placeholder(64, "fp32", role="inout"), pitch, block_dim=4)

    assert_only(launch(8), "race", "64-byte line")
    assert_clean(launch(16))


def test_a_scalar_tail_must_wait_for_the_copy_that_ends_in_its_line():
    def kernel(z, waits):
        asc.duplicate(ub(0, 8), 2, 8)
        drain()
        asc.data_copy(asc.GlobalTensor(z), ub(0, 8), 8)
        waits and drain()
        asc.GlobalTensor(z).set_value(8, 2)

    assert_only(ascsim.launch(kernel, filled(9), False), "race", "Wait for the other write")
    assert_clean(ascsim.launch(kernel, filled(9), True))


@pytest.mark.parametrize(("between", "misses"), [("get", 1), ("flush", 2), ("flush all", 2), ("flush UB", 1)])
def test_a_flushed_line_misses_again(between, misses):
    def kernel(x):
        for call in ("get", between, "get", "get"):
            STEPS[call](asc.GlobalTensor(x), 3)

    assert len(ascsim.launch(kernel, filled(16), chip=PAPER).timeline.cores[0].scalar_misses) == misses
