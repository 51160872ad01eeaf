"""Atomic mode, counter mode and the mask: left on, inherited, and misread."""

from functools import partial

import numpy as np
import pytest

import ascsim
from ascsim import lang as asc
from tests.support import E, codes, message, sync, ub
from tests.support.benches import (
    A2,
    UNARY,
    V310,
    V950,
    assert_among,
    assert_clean,
    assert_only,
    drain,
    filled,
    on_vector,
)

ON_AND_OFF = {
    "atomic add": (partial(asc.set_atomic_add, asc.float32), asc.set_atomic_none),
    "atomic max": (asc.set_atomic_max, asc.set_atomic_none),
    "counter mode": (asc.set_mask_count, asc.set_mask_norm),
    "lanes switched off": (partial(asc.set_vector_mask, 0, 0xFF, asc.float32, asc.MaskMode.NORMAL), asc.reset_mask),
}


@pytest.mark.parametrize("words", ON_AND_OFF)
def test_a_mode_that_is_left_on(words):
    on, off = ON_AND_OFF[words]
    assert_only(ascsim.launch(lambda: on()), "flag-leak", words, off.__name__, severity="warning")
    assert_clean(ascsim.launch(lambda: (on(), off())))


def ones(z, start):
    """It relies on a full mask, normal mode and plain stores."""
    start()
    asc.duplicate(ub(0, 128), 0, 64, 2)
    asc.duplicate(ub(0, 128), 1, 64, 2)
    sync(E.V_MTE3)
    asc.data_copy(asc.GlobalTensor(z), ub(0, 128), 128)


@pytest.mark.parametrize(("words", "total"), [("atomic add", 128 * 11), ("counter mode", 64)])
@pytest.mark.parametrize("start", [asc.init_soc_state, asc.TPipe])
def test_a_mode_reaches_the_next_launch_on_a_device(words, total, start):
    def second_launch(device, start):
        device.launch(ON_AND_OFF[words][0])
        z = filled(128, 10)
        return device.launch(ones, z, start), np.nansum(z)

    result, spoilt = second_launch(ascsim.Device(A2), lambda: None)
    assert_among(result, "flag-leak", "earlier kernel")
    twin, right = second_launch(ascsim.Device(A2), start)
    assert (spoilt, right, twin.findings) == (total, 128, ())
    assert_clean(ascsim.launch(ones, filled(128), lambda: None))


def test_a_mode_stays_on_its_own_core_and_reaches_the_next_block_there():
    def kernel(z):
        ones(z + 128 * asc.get_block_idx(), lambda: None)
        if asc.get_block_idx() == 1:
            asc.set_atomic_add()

    z = filled((52, 128), 10)
    ascsim.launch(kernel, z, block_dim=52)
    assert np.flatnonzero(z[:, 0] == 11).tolist() == [49]


@pytest.mark.parametrize(("chip", "lanes"), [(A2, 64), (V310, 8)])
def test_only_some_chips_reset_the_mask_with_a_tpipe(chip, lanes):
    def body(z):
        asc.TPipe()
        asc.adds(z, z, 1, 0, 1, UNARY, is_set_mask=False)

    device, z = ascsim.Device(chip), filled(64)
    device.launch(ON_AND_OFF["lanes switched off"][0])
    result = on_vector(body, z, chip=None, run=device.launch)
    assert (z.sum(), codes(result)) == (lanes, ["flag-leak"] * (lanes < 64))


@pytest.mark.parametrize("chip", [A2, V950])
@pytest.mark.parametrize("mask", [64, [2**64 - 1, 0]])
def test_a_call_in_a_forgotten_counter_mode_names_that_as_the_cause(chip, mask):
    def kernel(z, restore):
        asc.set_mask_count()
        asc.duplicate(ub(1024, 8), 0, 8, 1)
        restore and asc.set_mask_norm()
        asc.duplicate(ub(0, 128), 1, mask, 2)
        asc.set_mask_norm()
        drain()
        asc.data_copy(asc.GlobalTensor(z), ub(0, 128), 128)

    faulty = ascsim.launch(kernel, filled(128), False, chip=chip)
    assert codes(faulty) == ["field-range", "uninitialised-read"] or isinstance(mask, list)
    assert_among(faulty, "field-range", "counter mode", "set_mask_norm")
    assert not any("underflow" in f.message or "Fill" in f.message for f in faulty.findings)
    assert_clean(ascsim.launch(kernel, filled(128), True, chip=chip))


def test_a_count_that_is_read_as_lanes():
    def body(z, in_counter_mode):
        in_counter_mode and asc.set_mask_count()
        asc.set_vector_mask(0, 12, asc.float32, asc.MaskMode.COUNTER)
        asc.adds(z, z, 1, 0, 1, UNARY, is_set_mask=False)
        asc.set_mask_norm()
        asc.reset_mask()

    wrong, right = filled((2, 64))
    assert_only(on_vector(partial(body, in_counter_mode=False), wrong), "field-range", "set_mask_count")
    assert_clean(on_vector(partial(body, in_counter_mode=True), right))
    assert (np.flatnonzero(wrong).tolist(), right.sum()) == ([2, 3], 12)


CLOBBERS = {
    "brcb": lambda t: asc.brcb(t, t[64:], 1),
    "count form": lambda t: asc.abs(t, t, 8),
    "gather_mask": lambda t: asc.gather_mask(t, t[64:], 1, False, 0, asc.GatherMaskParams()),
    "reduce_max": lambda t: asc.reduce_max(t, t[64:], t[32:], 64),
}


@pytest.mark.parametrize("name", CLOBBERS)
def test_some_calls_reset_the_mask(name):
    def body(z, other, sets_again):
        asc.set_vector_mask(8)
        CLOBBERS[name](other)
        asc.duplicate(other, 0, 64, 2) if sets_again else None
        sets_again and asc.set_vector_mask(8)
        asc.adds(z, z, 1, 0, 1, UNARY, is_set_mask=False)
        asc.reset_mask()

    wrong, right = filled((2, 64))
    assert_among(on_vector(partial(body, sets_again=False), wrong, filled(128)), "field-range", name, "overwritten")
    assert_clean(on_vector(partial(body, sets_again=True), right, filled(128)))
    assert (wrong.sum(), right.sum()) == (64, 8)


def test_unwritten_bytes_behind_an_old_mask_are_put_down_to_it():
    def kernel(z, resets):
        asc.set_vector_mask(8)
        resets and asc.reset_mask()
        asc.duplicate(ub(0, 64), 1, 0, 1, is_set_mask=False)
        asc.reset_mask()
        drain()
        asc.data_copy(asc.GlobalTensor(z), ub(0, 64), 64)

    assert "uses the core's mask, which was set at" in message(
        ascsim.launch(kernel, filled(64), False), "uninitialised-read"
    )
    assert_clean(ascsim.launch(kernel, filled(64), True))


def accumulate(z, switch_on, clears=False):
    out, tile = asc.GlobalTensor(z), ub(0, 8)
    asc.duplicate(tile, 1, 8)
    drain()
    if clears and asc.get_block_idx() == 0:
        asc.data_copy(out, tile, 8)
    asc.sync_all()
    switch_on()
    asc.data_copy(out, tile, 8)
    asc.set_atomic_none()


def test_an_atomic_store_combines_in_the_type_that_it_was_given():
    wrong, right = filled((2, 8), 1)
    assert_only(
        ascsim.launch(accumulate, wrong, partial(asc.set_atomic_add, asc.half)), "unsupported", "as if it were fp16"
    )
    assert_clean(ascsim.launch(accumulate, right, partial(asc.set_atomic_add, asc.float32)))
    assert (wrong[0], right[0]) == (256, 2)  # the upper half of 1.0 is 1.875 in fp16, and 3.75 is that of 256.0


@pytest.mark.parametrize("switch_on", [asc.set_atomic_add, asc.set_atomic_min])
@pytest.mark.parametrize("role", ["workspace", "output"])
def test_an_atomic_store_reads_its_target(switch_on, role):
    def launch(role, clears):
        return ascsim.launch(accumulate, ascsim.Placeholder(8, "fp32", role=role), switch_on, clears, block_dim=3)

    assert_only(launch(role, False), "uninitialised-read", "atomic", "nothing has cleared")
    assert_clean(launch(role, True))
    assert_clean(launch("inout", False))


def test_atomic_stores_of_two_kinds_race():
    def by_core(*kinds):
        return ascsim.launch(accumulate, filled(8), lambda: kinds[asc.get_block_idx()](), block_dim=2)

    assert_only(by_core(asc.set_atomic_add, asc.set_atomic_max), "race", "AIV0", "AIV1")
    assert_clean(by_core(asc.set_atomic_max, asc.set_atomic_max))


def test_calls_may_share_the_mask_of_the_first_unless_the_kernel_meant_its_own():
    def body(z, sets_its_own):
        sets_its_own and asc.set_vector_mask(64)
        asc.adds(z, z, 1, 8, 1, UNARY)
        asc.adds(z, z, 1, 0, 1, UNARY, is_set_mask=False)

    assert_only(on_vector(partial(body, sets_its_own=True), filled(64)), "field-range", "adds at", "overwritten")
    assert_clean(on_vector(partial(body, sets_its_own=False), filled(64)))


def test_counter_mode_needs_a_count():
    def body(z, count):
        asc.set_mask_count()
        count and asc.set_vector_mask(count)
        asc.adds(z, z, 1, 0, 1, UNARY, is_set_mask=False)
        asc.set_mask_norm()

    assert_only(on_vector(partial(body, count=None), filled(64)), "field-range", "count that is not set")
    assert_clean(on_vector(partial(body, count=50), filled(64)))


def test_an_array_that_is_only_added_to_need_not_be_covered():
    assert_clean(ascsim.launch(accumulate, filled(16), asc.set_atomic_add))
    assert_only(ascsim.launch(accumulate, filled(16), lambda: None), "unwritten-output")


@pytest.mark.parametrize("dtype", [asc.int8, asc.float16, asc.float32])
def test_two_full_words_are_a_full_mask_whatever_type_names_them(dtype):
    def kernel(high, low):
        asc.duplicate(ub(0, 128), 1, 128)
        asc.pipe_barrier(asc.PipeID.PIPE_V)
        asc.set_vector_mask(high, low, dtype, asc.MaskMode.NORMAL)
        asc.brcb(ub(0, 128), ub(0, 128)[64:], 1)
        asc.pipe_barrier(asc.PipeID.PIPE_V)
        asc.adds(ub(0, 128), ub(0, 128), 1, 0, 1, UNARY, is_set_mask=False)

    full = 2**64 - 1
    assert_clean(ascsim.launch(partial(kernel, full, full)))
    assert_clean(ascsim.launch(lambda: asc.set_vector_mask(full, full, dtype, asc.MaskMode.NORMAL)))
    assert_only(ascsim.launch(partial(kernel, full, 1)), "field-range", "brcb", "overwritten", severity="warning")
