"""Casts of int4, CastDeq, and the compound instructions."""

import numpy as np
import pytest

from ascsim import lang as asc
from ascsim.base.dtypes import bfloat16, int4
from ascsim.isa import compound
from ascsim.lang.vector import call_for, cast_deq
from ascsim.lang.vector_params import VdeqInfo
from tests.support.benches import A2, CHIPS, V310, V950, assert_among, assert_clean, assert_only, filled, on_vector

NONE, CEIL = asc.RoundMode.CAST_NONE, asc.RoundMode.CAST_CEIL


def nibbles(values):
    values = np.asarray(values).astype("i1").view("u1") & 15
    return values[::2] | values[1::2] << 4


@pytest.mark.parametrize("form", [(512,), (128, 4, asc.UnaryRepeatParams(1, 1, 2, 8))])
@pytest.mark.parametrize(("chip", "mode", "rounded"), [(A2, CEIL, np.ceil), (V310, NONE, np.rint)])
def test_a_cast_to_int4_saturates_and_packs(form, chip, mode, rounded):
    values, out = np.linspace(-11, 11, 512).astype("f2"), filled(288, 0x55, "u1")
    assert_clean(on_vector(lambda y, x: asc.cast(y.reinterpret_cast(int4), x, mode, *form), out, values, chip=chip))
    assert out.tolist() == [*nibbles(rounded(values).clip(-8, 7)), *[0x55] * 32]


@pytest.mark.parametrize(("chip", "dtype"), [(A2, "f2"), (V950, "i2"), (V950, bfloat16)])
def test_a_copy_and_a_cast_from_int4_keep_the_sign(chip, dtype):
    def body(y, x, spare):
        asc.data_copy(spare.reinterpret_cast(int4), x.reinterpret_cast(int4), 192)
        asc.cast(y, spare.reinterpret_cast(int4), NONE, 150)

    values, out = np.arange(192) % 16 - 8, filled(192, 50, dtype)
    assert_clean(on_vector(body, out, nibbles(values), filled(96, 0, "u1"), chip=chip))
    assert out.astype("f4").tolist() == [*values[:150], *[50] * 42]


def test_int4_comes_in_pairs_and_in_few_casts():
    def run(dtype, count):
        return on_vector(
            lambda y, x: asc.cast(y.reinterpret_cast(int4), x, NONE, count), filled(64, 0, "u1"), filled(64, 0, dtype)
        )

    assert_only(run("f2", 33), "field-range", "even count")
    assert_only(run("f4", 32), "unsupported", "Go through fp16")


@pytest.mark.parametrize("chip", CHIPS)
def test_cast_deq_fills_half_of_each_block(chip):
    def body(y, x):
        asc.set_deq_scale(0.5, -3, True)
        cast_deq(y, x, 24, is_vec_deq=False, half_block=False)
        asc.set_deq_scale(20.0, 0, True)
        cast_deq(y, x, 16, 1, asc.UnaryRepeatParams(), is_vec_deq=False)

    values, out = np.arange(-8, 24, dtype="i2"), filled(64, 99, "i1")
    assert_clean(on_vector(body, out, values, chip=chip))
    halved = np.rint(values / 2) - 3
    assert out.tolist() == [*halved[:16], *(values[:16] * 20).clip(-128, 127), *halved[16:24], *[99] * 24]


def test_cast_deq_takes_a_scale_for_each_lane_of_a_block():
    def body(y, x, table):
        asc.set_deq_scale(table, VdeqInfo(list(range(16)), [-5] * 16, [False] * 16))
        cast_deq(y, x, 32)

    out = filled(64, 0, "u1")
    assert_clean(on_vector(body, out, filled(32, 2, "i2"), filled(16, 0, "u8")))
    assert out.tolist() == [*[0] * 16, *(2 * np.arange(16) - 5).clip(0)] * 2
    assert_only(on_vector(lambda y, x: cast_deq(y, x, 32), out, filled(32, 2, "i2")), "uninitialised-read", "vdeq")


A, B = np.arange(-32, 32) * 3, np.arange(64) % 7 - 2


@pytest.mark.parametrize("chip", CHIPS)
@pytest.mark.parametrize(
    ("op", "source", "target", "expected"),
    [
        (compound.ADD_RELU, "i2", "i2", (A + B).clip(0)),
        (compound.SUB_RELU, "f4", "f4", (A - B).clip(0)),
        (compound.FUSED_MUL_ADD_RELU, "f2", "f2", (A * 2 + B).clip(0)),
        (compound.ADD_RELU_CAST, "f4", "f2", (A + B).clip(0)),
        (compound.SUB_RELU_CAST, "i2", "i1", (A - B).clip(0)),
        (compound.MUL_CAST, "f2", "i1", (A * B).clip(-128, 127)),
        (compound.MUL_CAST, "f2", "u1", (A * B).clip(0, 255)),
        (compound.ADD_DEQ_RELU, "i4", "f2", (A + B).clip(0) / 4),
    ],
    ids=lambda value: str(value) if not isinstance(value, np.ndarray) else "",
)
def test_compound_instructions(chip, op, source, target, expected):
    def body(y, a, b):
        asc.set_deq_scale(0.25)
        call_for(op)(y, a, b, 64)

    out = filled(64, 2, target)
    assert_clean(on_vector(body, out, A.astype(source), B.astype(source), chip=chip))
    np.testing.assert_array_equal(out, expected)


def test_a_compound_cast_has_only_its_own_pairs():
    result = on_vector(lambda y, a: call_for(compound.MUL_CAST)(y, a, a, 64), filled(64), filled(64))
    assert_among(result, "unsupported", "no mul_cast on fp32")
