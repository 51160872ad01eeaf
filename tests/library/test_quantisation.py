"""Between floats and narrow integers, against NumPy."""

from functools import partial

import ml_dtypes
import numpy as np
import pytest

import ascsim
from ascsim import lang as asc
from ascsim.lang import adv
from ascsim.lang.tracer import here
from ascsim.library.quantisation.policies import Config, Policy, scale_by_policy
from ascsim.library.quantisation.sizes import antiquant_sizes, dequant_sizes, quant_sizes
from ascsim.library.quantisation.spreading import Scaling
from tests.support import ub
from tests.support.benches import A2, CHIPS, V310, V950, assert_clean, assert_only, on_vector

BF16 = ml_dtypes.bfloat16
on_ub = partial(on_vector, run=partial(ascsim.launch, auto_sync=False, engine="simpy"))


def scratch(nbytes):
    return ub(140_000, max(nbytes, 32), asc.uint8, "scratch")


def drawn(shape, dtype, bound=4, seed=0):
    return np.random.default_rng(seed).uniform(-bound, bound, shape).astype(dtype)


@pytest.mark.parametrize("chip", CHIPS)
@pytest.mark.parametrize("dtype", ["f2", "f4"])
def test_quant_rounds_through_fp16_and_saturates(chip, dtype):
    x, scale, offset = drawn((3, 288), dtype, 50), drawn(288, dtype, seed=1), drawn(288, dtype, seed=2)
    whole, by_channel = np.zeros((2, 3, 288), "i1")
    narrow = [each.astype("f2") for each in (x, scale, offset)]

    def body(whole, by_channel, x, factors):
        adv.quant(whole, x, 3.3, -0.7, temp_buffer=scratch(quant_sizes(864).least))
        config = adv.QuantConfig(864, 288, 288, 512)
        adv.quant(by_channel, x, factors, factors[288], temp_buffer=scratch(512), config=config)

    assert_clean(on_ub(body, whole, by_channel, x, np.concatenate([scale, offset]), chip=chip))
    np.testing.assert_array_equal(whole, np.rint(narrow[0] * np.float16(3.3) + np.float16(-0.7)).clip(-128, 127))
    np.testing.assert_array_equal(by_channel, np.rint(narrow[0] * narrow[1] + narrow[2]).clip(-128, 127))


@pytest.mark.parametrize(
    ("chip", "target", "kind", "shape"),
    [
        (A2, "f4", "f4", (5, 152, 150)),
        (A2, BF16, BF16, (5, 72, 64)),
        (A2, "f2", "u8", (3, 80, 80)),
        (A2, BF16, "number", (3, 32, 20)),
        (A2, "f4", "f4", (2, 2048, 2048)),
        (A2, "f4", "f4", (300, 8, 8)),
        (V310, "f2", "u8", (3, 80, 80)),
        (V950, BF16, "f4", (5, 152, 150)),
        (V950, "f2", "u8", (3, 80, 80)),
    ],
)
@pytest.mark.parametrize("bound", ["most", "least"])
def test_dequant(chip, target, kind, shape, bound):
    rows, pitch, columns = shape
    x, scale = drawn((rows, pitch), "i4", 999), drawn(pitch + 8 * (pitch % 16 > 0), BF16 if kind is BF16 else "f4")
    given = scale.view("u4").astype("u8") | 1 << 46 if kind == "u8" else scale
    out = np.zeros((rows, pitch if target == "f4" else len(scale)), target)
    nbytes = getattr(dequant_sizes((rows, pitch)), bound)

    def body(out, x, scales):
        adv.dequant(out, x, 0.3 if kind == "number" else scales, adv.DequantParams(*shape), scratch(nbytes))

    assert_clean(on_ub(body, out, x, given, chip=chip))
    wanted = x[:, :columns].astype("f4") * np.float32(0.3 if kind == "number" else scale[:columns])
    np.testing.assert_array_equal(out[:, :columns].astype("f4"), wanted.astype(target).astype("f4"))


def test_dequant_needs_rows_of_whole_blocks():
    result = on_ub(
        lambda y, x: adv.dequant(y, x, 2, adv.DequantParams(2, 12, 12), scratch(999)),
        drawn(24, "f4"),
        drawn(24, "i4"),
    )
    assert_only(result, "field-range", "rows of whole blocks, and n is 12")


@pytest.mark.parametrize(("chip", "target"), [(A2, "f2"), (A2, BF16), (V310, "f2"), (V950, BF16)])
@pytest.mark.parametrize(
    ("shape", "is_transposed", "groups", "has_offset", "nbytes"),
    [
        ((6, 160), False, 1, True, 4096),
        ((260, 32), False, 1, True, 512),
        ((6, 160), False, 2, False, 1024),
        ((16, 192), True, 1, True, 8192),
        ((16, 192), True, 1, False, 8192),
        ((8, 64), True, 2, True, 256),
    ],
)
def test_anti_quant(chip, target, shape, is_transposed, groups, has_offset, nbytes):
    x, out, k = drawn(shape, "i1", 127), np.zeros(shape, target), shape[is_transposed]
    offset, scale = (
        drawn((shape[0], groups) if is_transposed else (groups, shape[1]), target, seed=each) for each in (1, 2)
    )

    def body(out, x, offset, scale):
        adv.anti_quant(out, x, offset if has_offset else None, scale, k, scratch(nbytes), is_transposed, groups)

    assert_clean(on_ub(body, out, x, offset, scale, chip=chip))
    inner = "f2" if target == "f2" else "f4"
    offsets, scales = (each.astype(inner).repeat(k // groups, int(is_transposed)) for each in (offset, scale))
    wanted = (x.astype(inner) + offsets * has_offset) * scales
    np.testing.assert_array_equal(out.astype("f4"), wanted.astype(target).astype("f4"))


@pytest.mark.parametrize(
    ("policy", "k_dim", "repeats"),
    [
        (Policy.PER_CHANNEL, 1, (8, 1)),
        (Policy.PER_TOKEN, 1, (1, 64)),
        (Policy.PER_GROUP, 0, (32, 1)),
        (Policy.PER_GROUP, 1, (1, 32)),
    ],
)
def test_the_policies_of_the_950(policy, k_dim, repeats):
    rows = max(8, repeats[0] * 2 * (policy == Policy.PER_GROUP))
    scale = drawn((rows // repeats[0], 64 // repeats[1]), "f4", seed=1)
    x, chars, back = drawn((rows, 64), "f4", 50), np.zeros((rows, 64), "i1"), np.zeros((rows, 64), "f4")
    config = Config(policy, asc.RoundMode.CAST_FLOOR, k_dim, 32)

    def body(x, chars, back, scale):
        scale_by_policy(here(), "Quantize", Scaling(chars.ref, x.ref, scale.ref, 2.5, rows, 64), config, None)
        scale_by_policy(
            here(), "AntiQuantize", Scaling(back.ref, chars.ref, scale.ref, scale.ref, rows, 64), config, None
        )
        scale_by_policy(here(), "Dequantize", Scaling(x.ref, x.ref, scale.ref, None, rows, 64), config, None)

    scales, before = scale.repeat(repeats[0], 0).repeat(repeats[1], 1), x.copy()
    assert_clean(on_ub(body, x, chars, back, scale, chip=V950))
    np.testing.assert_array_equal(chars, np.floor(before * scales + 2.5).clip(-128, 127))
    np.testing.assert_array_equal(back, (chars + scales) * scales)
    np.testing.assert_array_equal(x, before * scales)


def test_the_sizes_that_the_host_gives():
    """Worked out from the reference's formulas."""
    assert quant_sizes(1001)[:2] == (2016, 512)
    assert dequant_sizes((3, 16)) == (544, 416, 1, 88)
    assert antiquant_sizes(4096, 32, 128, False, False) == (9216, 9216, 0, 9216)
    assert antiquant_sizes(4096, 32, 32, True, False).most == 10_240


def test_the_950s_own_antiquantize_rounds_once():
    x, factor, out = drawn(128, "i1", 127), drawn(128, "f2"), np.zeros(128, "f2")
    config = Config(Policy.PER_CHANNEL, asc.RoundMode.CAST_RINT, 1, 0)

    def body(out, x, factor):
        scale_by_policy(here(), "AntiQuantize", Scaling(out.ref, x.ref, factor.ref, factor.ref, 1, 128), config, None)

    assert_clean(on_ub(body, out, x, factor, chip=V950))
    np.testing.assert_array_equal(out, ((x + factor.astype("f4")) * factor).astype("f2"))
