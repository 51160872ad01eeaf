"""Faults that only values show: offsets of gather and scatter, and offsets that overflow their type."""

import ctypes
import operator

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import ascsim
from ascsim import lang as asc
from ascsim.lang.integers import on_chip, typed
from tests.support import floats, ub
from tests.support.benches import V310, V950, assert_clean, assert_only, drain, filled, on_vector

OFFSETS = np.arange(0, 32, 4, dtype="u4")


def with_last(offset):
    return np.append(OFFSETS[:-1], offset % 2**32).astype("u4")


@pytest.mark.parametrize(
    ("call", "chip"), [(asc.gather, "910B1"), (asc.gather, V950), (asc.scatter, V310), (asc.scatter, V950)]
)
@pytest.mark.parametrize(
    ("last", "code"), [(256, "out-of-bounds"), (-4, "out-of-bounds"), (30, "misaligned"), (252, None)]
)
def test_each_offset_must_name_an_element_of_the_buffer(call, chip, last, code):
    result = on_vector(lambda z, x, at: call(z, x, at, 0, 8), filled(64), filled(64), with_last(last), chip=chip)
    assert_only(result, code, f"first {last} in lane 7") if code else assert_clean(result)


def test_scatter_puts_each_element_in_its_place_and_no_two_in_one():
    def scatter(offsets):
        z = filled(16, -1)
        return on_vector(
            lambda z, x, at: asc.scatter(z, x, at, 8, 8), z, np.arange(8, dtype="f4"), offsets, chip=V950
        ), z

    assert_only(scatter(with_last(4))[0], "race", "repeat an earlier one")
    result, z = scatter(OFFSETS[::-1].copy())
    assert (result.findings, z.tolist()) == ((), [-1, -1, 7, 6, 5, 4, 3, 2, 1, 0] + [-1] * 6)


@pytest.mark.parametrize("mark", [lambda body: body, asc.replayable])
def test_a_timing_only_run_checks_offsets_that_came_from_an_array(mark):
    @mark
    def pick():
        asc.gather(ub(512, 8), ub(0, 64), ub(256, 8, asc.uint32), 0, 8)
        drain()

    def kernel(x, offsets):
        asc.data_copy(ub(0, 64), asc.GlobalTensor(x), 64)
        for row in range(4):
            asc.data_copy(ub(256, 8, asc.uint32), asc.GlobalTensor(offsets)[8 * row], 8)
            drain()
            pick()

    def launch(last):
        return ascsim.launch(kernel, floats(64), np.stack([OFFSETS] * 3 + [with_last(last)]))

    assert_only(launch(4000), "out-of-bounds", "first 4,000")
    assert_clean(launch(40))


def store_at(offset_of, slot, dtype):
    def kernel(slots, cache):
        asc.duplicate(ub(0, 8), 0, 8)
        drain()
        asc.data_copy(offset_of(asc.GlobalTensor(cache), asc.GlobalTensor(slots).get_value(0)), ub(0, 8), 8)

    return ascsim.launch(kernel, np.array([slot], dtype), ascsim.Placeholder(1 << 33, "fp32", role="inout"))


@pytest.mark.parametrize(
    "offset_of",
    [
        lambda cache, slot: cache[slot * 1024 :],
        lambda cache, slot: cache + ((slot + 1) << 10),
        lambda cache, slot: cache[1024 * slot // 2 + 64],
        lambda cache, slot: cache[(slot * 1024).cast(asc.int64)],
        lambda cache, slot: cache[divmod(abs(slot), 2)[0] * 2048],
    ],
)
@pytest.mark.parametrize("dtype", ["i4", "u4"])
def test_an_offset_that_overflows_the_type_it_was_read_in(offset_of, dtype):
    assert_only(
        store_at(offset_of, 5_000_000, dtype), "field-range", f"does not fit {np.dtype(dtype)}", severity="warning"
    )
    assert_clean(store_at(offset_of, 5_000_000, "i8"))
    assert_clean(store_at(offset_of, 5_000, dtype))


@pytest.mark.parametrize(
    "offset_of",
    [
        lambda cache, slot: cache[slot.cast(asc.int64) * 1024],
        lambda cache, slot: cache[int(slot) * 1024],
        lambda cache, slot: cache[slot * 1024 - (slot - 1) * 1024],  # which wraps round and back
        lambda cache, slot: cache[2**32 + slot],
        lambda cache, slot: cache[asc.ceildiv(slot.cast(asc.uint32), 3)],
        lambda cache, slot: cache[2**32] - slot,
    ],
)
def test_an_offset_that_the_chip_gets_right_is_clean(offset_of):
    assert_clean(store_at(offset_of, 5_000_000, "i4"))


def test_narrow_types_compute_in_int32():
    assert_clean(store_at(lambda cache, slot: cache[slot * 1024], 30_000, "i2"))
    assert_only(store_at(lambda cache, slot: cache[slot * 131_072], 30_000, "i2"), "field-range", "int32")


@given(
    st.sampled_from([(asc.int32, ctypes.c_int32), (asc.uint32, ctypes.c_uint32), (asc.int64, ctypes.c_int64)]),
    st.integers(0, 2**31 - 1),
    st.lists(
        st.tuples(st.sampled_from(["add", "sub", "mul", "and_", "xor"]), st.integers(0, 2**31 - 1), st.booleans())
    ),
)
def test_a_typed_number_follows_both_python_and_c(types, start, steps):
    (dtype, c_type), plain, in_c = types, start, start
    number = typed(start, dtype)
    for name, other, is_reflected in steps:
        number, plain, in_c = (
            getattr(operator, name)(*[own, other][:: -1 if is_reflected else 1]) for own in (number, plain, in_c)
        )
        in_c = c_type(in_c).value
    assert (number, hash(number), repr(number), on_chip(number)) == (plain, hash(plain), repr(plain), in_c)


def test_numpy_treats_a_typed_number_as_a_plain_one():
    three, counts = typed(3, asc.int32), np.full(2, 255, "u1")
    counts += three
    assert (counts[0], np.uint64(255) >> three, (three + np.float32(1e8)) - np.float32(1e8)) == (2, 31, 0)


def test_a_gather_may_not_read_its_own_target():
    def gather(start):
        return on_vector(lambda z, at: asc.gather(z[start:], z, at, 0, 8), filled(64), OFFSETS[::-1].copy())

    assert_only(gather(0), "race", "both its source and its target")
    assert_clean(gather(8))
