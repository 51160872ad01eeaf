"""The compare register, results in registers, scalars that lie in tensors, and Gatherb."""

import numpy as np
import pytest

from ascsim import lang as asc
from ascsim.lang.comparisons import get_cmp_mask, set_cmp_mask
from ascsim.lang.reductions import get_acc_val, get_reduce_max_min_count, repeat_reduce_sum
from ascsim.lang.shuffles import gatherb
from ascsim.lang.unknown import Unknown
from tests.isa.test_sorting import timing_only
from tests.support.benches import BINARY, CHIPS, V950, assert_clean, assert_only, filled, on_vector

X, BITS = np.arange(128, dtype="f4"), np.arange(3, 35, dtype="u1")
IS_SET = np.unpackbits(BITS, bitorder="little")[:128] > 0
MODES = asc.SelMode
each_chip = pytest.mark.parametrize("chip", CHIPS)


@each_chip
def test_the_register_can_be_stored(chip):
    def body(y, a, b):
        asc.compare(a, b, asc.CMPMODE.LT, 64, BINARY)
        get_cmp_mask(y)

    out = filled(32, 7, "u1")
    assert_clean(on_vector(body, out, X.copy(), filled(64, 10), chip=chip))
    assert out.tolist() == [255, 3, *[0] * 14, *[7] * 16]


@each_chip
@pytest.mark.parametrize("holds", ["bits", "scalar", "address"])
def test_select_takes_from_the_register_what_its_mode_says(chip, holds):
    def body(y, a, b, bits, address):
        set_cmp_mask({"bits": bits, "scalar": b, "address": address}[holds])
        if holds == "scalar":
            asc.select(y, bits, a, 2, BINARY)
        else:
            asc.select(y, a, b, 2, BINARY, MODES.VSEL_CMPMASK_SPR if holds == "bits" else MODES.VSEL_TENSOR_TENSOR_MODE)

    out = filled(128)
    assert_clean(on_vector(body, out, X.copy(), -1 - X, BITS.copy(), filled(8, 3 << 15, "u4"), chip=chip))
    chosen = np.tile(IS_SET[:64], 2) if holds == "bits" else IS_SET
    np.testing.assert_array_equal(out, np.where(chosen, X, -1 if holds == "scalar" else -1 - X))


def test_an_unset_register_is_reported():
    assert_only(on_vector(get_cmp_mask, filled(8)), "uninitialised-read", "compare register")


def test_reductions_leave_their_results_in_registers():
    def body(y, x, tmp):
        asc.set_mask_count()
        asc.set_vector_mask(100, asc.float32, asc.MaskMode.COUNTER)
        asc.reduce_sum(y, x, tmp, 1, is_set_mask=False)
        asc.set_mask_norm()
        seen[:] = [get_acc_val()]
        asc.whole_reduce_max(tmp, x, 10, 2, 1, 1, 8)
        seen.extend(get_reduce_max_min_count())
        repeat_reduce_sum(y[4], x, 2, 3, 0, 1, 2, 8)

    out, seen = filled(8), []
    assert_clean(on_vector(body, out, X.copy(), filled(8)))
    assert (seen, out.tolist()) == ([4950, 73, 73], [4950, 0, 0, 0, 3, 0, 195, 0])
    assert_clean(on_vector(body, out, X, out, run=timing_only))
    assert all(isinstance(value, Unknown) for value in seen)


SCALAR_MODE = MODES.VSEL_TENSOR_SCALAR_MODE


@pytest.mark.parametrize(
    ("call", "expected"),
    [
        (lambda y, x, s, _: asc.adds(y, x, s, 128), X + 40),
        (lambda y, x, s, _: asc.mins(y, x, s, 64, 2, asc.UnaryRepeatParams()), X.clip(max=40)),
        (lambda y, x, s, _: asc.muls(y, 3, x, 128), 3 * X),
        (lambda y, x, s, _: asc.duplicate(y, s, 128), X * 0 + 40),
        (lambda y, x, s, _: asc.copy(y, x, 100), X * (X < 100)),
        (lambda y, x, s, m: asc.select(y, m, x, s, SCALAR_MODE, 128, scalar_tensor_index=1), np.where(IS_SET, X, 40)),
        (lambda y, x, s, m: asc.select(y, m, s, x, SCALAR_MODE, 128, scalar_tensor_index=0), np.where(IS_SET, 40, X)),
        (lambda y, x, s, m: asc.select(y, m, 9, x, SCALAR_MODE, 64, 2, BINARY), np.where(IS_SET, 9, X)),
    ],
)
def test_the_950_takes_a_scalar_from_a_tensor_or_first(call, expected):
    out = filled(128)
    assert_clean(on_vector(call, out, X.copy(), X[40:48].copy(), BITS.copy(), chip=V950))
    np.testing.assert_array_equal(out, expected)


@pytest.mark.parametrize(("place", "expected"), [(1, X < 40), (0, X > 40)])
def test_a_comparison_keeps_the_order_of_its_operands(place, expected):
    def body(y, x, s):
        asc.compare_scalar(y, *((x, s) if place else (s, x)), asc.CMPMODE.LT, 128, scalar_tensor_index=place)

    out = filled(32, 0, "u1")
    assert_clean(on_vector(body, out, X.copy(), X[40:48].copy(), chip=V950))
    np.testing.assert_array_equal(np.unpackbits(out[:16], bitorder="little"), expected)
    assert_only(on_vector(body, out, X.copy(), X[40:48].copy()), "unsupported", "get_value")


def test_gatherb_takes_whole_blocks():
    def run(offsets):
        return on_vector(lambda y, x, at: gatherb(y, x, at, 1), out, np.arange(160, dtype="u2"), offsets.astype("u4"))

    out, blocks = filled(128, 0, "u2"), np.array([9, 0, 3, 3, 8, 1, 2, 7])
    assert_clean(run(32 * blocks))
    np.testing.assert_array_equal(out, np.arange(160).reshape(10, 16)[blocks].ravel())
    assert_only(run(2 * blocks), "misaligned", "multiply by 32")
    assert_only(run(64 * blocks), "out-of-bounds", "point outside")
