"""Units, field ranges and overlap on the vector unit, where chips differ or the obvious reading is wrong."""

import numpy as np
import pytest

import ascsim
from ascsim import lang as asc
from tests.support import codes, ub
from tests.support.benches import (
    A2,
    BINARY,
    CHIPS,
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

U, B, LT = asc.UnaryRepeatParams, asc.BinaryRepeatParams, asc.CMPMODE.LT


@pytest.mark.parametrize("chip", CHIPS)
@pytest.mark.parametrize("call", [asc.compare, lambda m, a, _, *rest: asc.compare_scalar(m, a, 1, *rest)])
def test_a_counted_comparison_runs_only_whole_repeats(chip, call):
    def bits_set(count):
        bits = filled(32, 0, "u1")
        result = on_vector(lambda m, a, b: call(m, a, b, LT, count), bits, filled(192), filled(192, 1), chip=chip)
        return result, np.unpackbits(bits).sum()

    (ragged, some), (whole, every) = bits_set(150), bits_set(192)
    assert_only(ragged, "truncated-copy", "128 of its 150", "multiple of 64")
    assert (some, every, whole.findings) == (128, 192, ())


@pytest.mark.parametrize(("chip", "lanes"), [(A2, 64), (V310, 64), (V950, 5)])
def test_only_the_950_compares_under_a_mask(chip, lanes):
    bits = np.pad(filled(8, 0xAA, "u1"), (0, 24))
    assert_clean(
        on_vector(lambda m, a, b: asc.compare(m, a, b, LT, 5, 1, BINARY), bits, filled(64), filled(64, 1), chip=chip)
    )
    assert np.unpackbits(bits).sum() == lanes


@pytest.mark.parametrize(("chip", "count", "done"), [(A2, 40, 20), (A2, 128, 64), (V950, 40, 40)])
def test_a2_counts_32_bit_logic_in_halves(chip, count, done):
    z = filled(64, 0, "i4")
    assert_clean(on_vector(lambda z, a, b: asc.bitwise_and(z, a, b, count), z, z + 12, z + 10, chip=chip))
    assert z.tolist() == [8] * done + [0] * (64 - done)


def test_logic_that_covers_half_a_buffer_is_told_to_double_its_count():
    result = on_vector(lambda z: asc.bitwise_or(z, z, z, 64), filled(64, 0, "i4"))
    assert_only(result, "unsupported", "16-bit lanes", "Double", severity="warning")


def test_int32_to_fp16_multiplies_by_the_scale():
    def cast(scale):
        def body(z, x):
            scale and asc.set_deq_scale(scale)
            asc.cast(z, x, asc.RoundMode.CAST_NONE, 64)

        z = filled(64, 0, "f2")
        return on_vector(body, z, filled(64, 300, "i4")), z[0]

    assert_only(cast(None)[0], "uninitialised-read", "set_deq_scale")
    result, value = cast(0.25)
    assert (result.findings, value) == ((), 75)


def test_fp16_saturates_in_arithmetic_as_it_does_in_casts():
    added, narrowed = filled(16, 40_000, "f2"), filled(16, 0, "f2")
    added[1] = np.inf
    on_vector(lambda z: asc.add(z, z, z, 16), added)
    on_vector(lambda z, x: asc.cast(z, x, asc.RoundMode.CAST_NONE, 16), narrowed, filled(16, 80_000))
    assert (added[0], added[1], narrowed[0]) == (65504, np.inf, 65504)


# In fp16, 2048 + 1 is 2048 again, so only a tree keeps the two ones.
@pytest.mark.parametrize(
    ("chip", "extent", "total"),
    [
        (A2, (128, 4, 8), 2050),
        (A2, (512,), 2048),
        (V310, (512,), 2050),
        (V950, (512,), 2050),
        (V950, (128, 4, 8), 2050),
    ],
)
def test_the_order_in_which_repeats_are_summed(chip, extent, total):
    x, z = filled(512, 0, "f2"), filled(16, 0, "f2")
    x[[0, 256, 384]] = 2048, 1, 1
    assert_clean(on_vector(lambda z, x, tmp: asc.reduce_sum(z, x, tmp, *extent), z, x, filled(128, 0, "f2"), chip=chip))
    assert z[0] == total


@pytest.mark.parametrize(("chip", "rest"), [(A2, [7] * 6), (V950, [0] * 6)])
def test_the_950_fills_the_blocks_that_a_mask_leaves_out(chip, rest):
    z = filled(8, 7)
    assert_clean(on_vector(lambda z, x: asc.block_reduce_sum(z, x, 1, 12, 1, 1, 8), z, filled(64, 1), chip=chip))
    assert z.tolist() == [8, 4, *rest]


def test_the_310p_reduces_only_to_pairs():
    def maximum(order):
        return on_vector(
            lambda z, x: asc.whole_reduce_max(z, x, 64, 1, 1, 1, 8, order), filled(8), filled(64), chip=V310
        )

    assert_only(maximum(asc.ReduceOrder.ORDER_ONLY_VALUE), "unsupported", "ORDER_VALUE_INDEX")
    assert_clean(maximum(asc.ReduceOrder.ORDER_VALUE_INDEX))


def halves(tile):
    return tile.reinterpret_cast(asc.half)


NONE = asc.RoundMode.CAST_NONE
# A faulty call, its words and severity, and its twin. Each gets two tiles of 512 fp32.
OVERLAPS = {
    "source ahead": (
        lambda z, x: asc.adds(z, z[8:], 1, 64, 1, UNARY),
        "not in part",
        "error",
        lambda z, x: asc.adds(z, z[64:], 1, 256),
    ),
    "source behind": (
        lambda z, x: asc.adds(z[8:], z, 1, 64),
        "not in part",
        "error",
        lambda z, x: asc.adds(z, z, 1, 64),
    ),
    "a later repeat": (
        lambda z, x: asc.exp(z[64:], z, 128),
        "just written",
        "error",
        lambda z, x: asc.exp(z[128:], z, 128),
    ),
    "broadcast of itself": (
        lambda z, x: asc.mul(z, x, z, 64, 1, B(1, 1, 0)),
        "not in part",
        "error",
        lambda z, x: asc.mul(z, z, x, 64, 1, B(1, 1, 0)),
    ),
    "sum by the first source": (
        lambda z, x: asc.add(z, z, x, 64, 8, B(1, 1, 1, 0, 0, 8)),
        "Make it the second source",
        "warning",
        lambda z, x: asc.add(z, x, z, 64, 8, B(1, 1, 1, 0, 8, 0)),
    ),
    "sum by adds": (
        lambda z, x: asc.adds(z, z, 1, 64, 2, U(1, 1, 0, 0)),
        "one call for each repeat",
        "warning",
        lambda z, x: asc.adds(z, z, 1, 64, 1, U(1, 1, 0, 0)),
    ),
    "widening in place": (
        lambda z, x: asc.cast(z, halves(z), NONE, 512),
        "just written",
        "error",
        lambda z, x: asc.cast(z, halves(z)[512:], NONE, 512),
    ),
    "narrowing ahead": (
        lambda z, x: asc.cast(halves(z)[512:], z, NONE, 512),
        "just written",
        "error",
        lambda z, x: asc.cast(halves(z), z, NONE, 512),
    ),
    "widening axpy": (
        lambda z, x: asc.axpy(z, halves(z)[64:], 1, 64),
        "may share none",
        "error",
        lambda z, x: asc.axpy(z, halves(x), 1, 64),
    ),
    "gather_mask ahead": (
        lambda z, x: asc.gather_mask(z[64:], z, 7, False, 0, asc.GatherMaskParams(1, 2, 8)),
        "just written",
        "error",
        lambda z, x: asc.gather_mask(z, z, 1, False, 0, asc.GatherMaskParams(1, 8, 8)),
    ),
    "brcb": (lambda z, x: asc.brcb(z, z, 1), "may share none", "error", lambda z, x: asc.brcb(z, z[64:], 1)),
    "a reduction ahead": (
        lambda z, x: asc.whole_reduce_sum(z[64:], z, 64, 2, 1, 1, 8),
        "just written",
        "error",
        lambda z, x: asc.whole_reduce_sum(z, z, 64, 8, 1, 1, 8),
    ),
    "a copy ahead": (
        lambda z, x: asc.data_copy(z[8:], z, 256),
        "just written",
        "error",
        lambda z, x: asc.data_copy(z, z[8:], 256),
    ),
}


@pytest.mark.parametrize("name", OVERLAPS)
def test_overlap(name):
    faulty, words, severity, twin = OVERLAPS[name]
    assert_only(on_vector(faulty, filled(512), filled(512)), "race", words, severity=severity)
    assert_clean(on_vector(twin, filled(512), filled(512)))


def test_a_target_may_not_have_a_block_stride_of_0():
    def fill(stride):
        return on_vector(lambda z: asc.duplicate(z, 1, 64, 1, stride), filled(64))

    assert_only(fill(0), "field-range", "block stride of 0")
    assert_clean(fill(1))


@pytest.mark.parametrize(("chip", "count", "done"), [(A2, 16_384, 0), (A2, 16_320, 16_320), (V950, 16_384, 16_384)])
def test_a2_keeps_the_repeats_of_a_counted_gather_in_8_bits(chip, count, done):
    def kernel(z):
        table, target, offsets = ub(0, 8), ub(32, 16_384), ub(32 + 65_536, 16_384, asc.uint32)
        for tile, value in ((table, 1), (target, 0), (offsets, 0)):
            asc.duplicate(tile, value, tile.get_size())
        asc.gather(target, table, offsets, 0, count)
        drain()
        asc.data_copy(asc.GlobalTensor(z), target, 16_384)

    z = filled(16_384)
    assert (codes(ascsim.launch(kernel, z, chip=chip)), z.sum()) == (["field-range"] * (done < count), done)


def test_a_gather_base_must_not_split_an_element():
    def gather(base):
        return on_vector(lambda z, x, at: asc.gather(z, x, at, base, 8), filled(8), filled(8), filled(8, 0, "u4"))

    assert_only(gather(6), "misaligned", "multiply an index by 4")
    assert_clean(gather(8))


def test_the_fields_of_nd_to_nz():
    halves_in_gm = ascsim.Placeholder(1 << 17, "fp16")

    def load(matrix_stride, block_stride):
        params = asc.Nd2NzParams(2, 8, 32, matrix_stride, 32, block_stride, 1, 256)
        return ascsim.launch(lambda x: asc.data_copy(ub(0, 512, asc.half), asc.GlobalTensor(x), params), halves_in_gm)

    assert_among(load(65_536, 8), "field-range", "src_nd_matrix_stride", "65,535")
    assert_only(load(65_535, 4), "race", "more than once")
    assert_clean(load(65_535, 8))


@pytest.mark.parametrize(("chip", "width"), [(A2, 16), (V950, 8)])
def test_the_width_of_fp32_columns_in_ub(chip, width):
    def kernel(x, z):
        asc.data_copy(ub(0, 64), asc.GlobalTensor(x), asc.Nd2NzParams(1, 2, 32, 0, 32, width // 4, width // 8, 0))
        drain()
        asc.data_copy(asc.GlobalTensor(z), ub(0, 64), 64)

    x, z = np.arange(64, dtype="f4"), filled(64)
    assert_clean(ascsim.launch(kernel, x, z, chip=chip))
    np.testing.assert_array_equal(z, x.reshape(2, -1, width).transpose(1, 0, 2).ravel())


def test_the_index_of_a_maximum_is_its_place_in_memory():
    z, x = filled(8), filled(256)
    x[130] = 5
    assert_clean(on_vector(lambda z, x, tmp: asc.reduce_max(z, x, tmp, 64, 2, 16, True), z, x, filled(64)))
    assert (z[0], z.view("u4")[1]) == (5, 130)


def test_the_950_sums_a_count_at_its_repeat_stride():
    def body(z, x):
        asc.set_mask_count()
        asc.reduce_sum(z, x, None, 128, 1, 16)
        asc.set_mask_norm()

    assert_clean(on_vector(body, z := filled(8), np.arange(256, dtype="f4"), chip=V950))
    assert z[0] == sum(range(64)) + sum(range(128, 192))


def test_long_integers_are_exact():
    x, z = np.array([2**60 + 3, -7, 7, 0]), filled(4, 1, "i8")
    on_vector(lambda z, x, y: (asc.axpy(z, x, 2, 4), asc.div(x, x, y, 4)), z, x, np.array([1, 2, -2, 1]), chip=V950)
    assert (x.tolist(), z[0]) == ([2**60 + 3, -3, -3, 0], 2**61 + 7)
