"""The routines that work lane by lane, against FP64."""

import math
from functools import partial

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import ascsim
from ascsim import lang as asc
from ascsim.isa.architecture import A2 as OF_A2
from ascsim.lang import adv
from ascsim.lang.tracer import here
from ascsim.library import formulas
from ascsim.library.formulas.sizes import power_sizes, sizes
from tests.support import ub
from tests.support.benches import A2, CHIPS, V310, V950, assert_clean, assert_only, on_vector

strictly = partial(ascsim.launch, auto_sync=False, engine="simpy")
COUNT, SIZE = 203, 224
SPECIAL = [0.0, -0.0, 1, -1, 2, -2, 3, -3, 0.5, -0.5, np.inf, -np.inf, np.nan]


def sigmoid(x):
    return 1 / (1 + np.exp(-x))


def tanh_gelu(x):
    return x / 2 * (1 + np.tanh(math.sqrt(2 / math.pi) * (x + 0.044715 * x**3)))


def parabolic_gelu(x):
    return x * (np.sign(x) * (0.5 - 0.1444 * (np.minimum(abs(0.7071 * x), 1.769) - 1.769) ** 2) + 0.5)


lgamma = np.vectorize(math.lgamma)

# The name, the reference, the range of its sources, and the error that fp32 may have, as a share of 1 + |result|.
UNARY = [
    ("Sin", np.sin, -1000, 1000, 3e-7),
    ("Cos", np.cos, -1000, 1000, 3e-7),
    ("Tan", np.tan, -100, 100, 1e-6),
    ("Asin", np.arcsin, -1, 1, 2e-4),
    ("Acos", np.arccos, -1, 1, 2e-4),
    ("Atan", np.arctan, -9, 9, 1e-5),
    ("Sinh", np.sinh, -9, 9, 1e-6),
    ("Cosh", np.cosh, -9, 9, 1e-6),
    ("Tanh", np.tanh, -12, 12, 3e-7),
    ("Asinh", np.arcsinh, -50, 50, 3e-7),
    ("Acosh", np.arccosh, 1, 50, 1e-6),
    ("Atanh", np.arctanh, -0.99, 0.99, 3e-7),
    ("Log", np.log, 0.01, 99, 3e-7),
    ("Log2", np.log2, 0.01, 99, 3e-7),
    ("Log10", np.log10, 0.01, 99, 3e-7),
    ("Erf", np.vectorize(math.erf), -5, 5, 1e-6),
    ("Erfc", np.vectorize(math.erfc), -5, 5, 1e-6),
    ("Lgamma", lgamma, -6.4, 30, 2e-6),
    ("Digamma", lambda x: (lgamma(x + 1e-6) - lgamma(x - 1e-6)) / 2e-6, -6.4, 30, 5e-6),
    ("Floor", np.floor, -9, 9, 0),
    ("Ceil", np.ceil, -9, 9, 0),
    ("Round", np.rint, -900, 900, 0),
    ("Trunc", np.trunc, -9, 9, 0),
    ("Frac", lambda x: np.modf(x)[0], -9, 9, 0),
    ("Sign", np.sign, -9, 9, 0),
    ("Sigmoid", sigmoid, -9, 9, 3e-7),
    ("Silu", lambda x: x * sigmoid(x), -9, 9, 3e-7),
    ("Gelu", tanh_gelu, -9, 9, 3e-7),
    ("FasterGelu", lambda x: x * sigmoid(1.702 * x), -6, 6, 3e-7),
    ("FasterGeluV2", parabolic_gelu, -9, 9, 1e-6),
]
BINARY = [
    ("SwiGLU", lambda a, b: a * b * sigmoid(b), -9, 9, 3e-7),
    ("GeGLU", lambda a, b: a * tanh_gelu(b), -4, 4, 1e-6),
    ("ReGlu", lambda a, b: a * np.maximum(b, 0), -9, 9, 1e-7),
    ("Fmod", np.fmod, -9, 9, 1e-6),
    ("Power", np.power, 0.1, 4, 1e-6),
]


def routine(name):
    return getattr(adv, {"FasterGelu": "faster_gelu", "FasterGeluV2": "faster_gelu_v2"}.get(name, name.lower()))


def computed(call, *sources, chip=A2, scratch=8192, count=COUNT, dtype=None):
    """The result, and the run. The lanes beyond the count and the sources must be left alone."""
    out, kept = np.full(SIZE, 77, dtype or sources[0].dtype), [each.copy() for each in sources]

    def body(*tensors):
        call(*tensors, count=count, temp_buffer=ub(140_000 // 32 * 32, scratch, asc.uint8, "scratch"))

    result = on_vector(body, out, *kept, chip=chip, run=strictly)
    assert (out[count:] == out.dtype.type(77)).all()
    assert all(after.tobytes() == before.tobytes() for after, before in zip(kept, sources, strict=True))
    return out[:count], result


def drawn(low, high, dtype, seed=0):
    return np.random.default_rng(seed).uniform(low, high, SIZE).astype(dtype)


def assert_near(found, wanted, error):
    np.testing.assert_allclose(found.astype("f8"), wanted[: len(found)], error, error)


def least_scratch(name, size):
    if name == "Power":
        return power_sizes(OF_A2, COUNT, size, False, False).least + 256  # the 310P's has a slice more
    return sizes(OF_A2, "Gelu" if "Gelu" in name else name, COUNT, size, False).least + 256 * (name == "Round")


@pytest.mark.parametrize(
    ("name", "reference", "low", "high", "error"), [*UNARY, *BINARY], ids=[row[0] for row in UNARY + BINARY]
)
def test_values_in_the_least_scratch_that_the_host_allows(name, reference, low, high, error):
    for chip, dtype in [(A2, "f4"), (A2, "f2"), (V310, "f4"), (V950, "f2")]:
        sources = [drawn(low, high, dtype, seed) for seed in range(2 if name in next(zip(*BINARY, strict=True)) else 1)]
        scratch = 32 if chip == V950 else max(32, least_scratch(name, sources[0].itemsize))
        found, result = computed(routine(name), *sources, chip=chip, scratch=scratch)
        assert_clean(result)
        assert_near(
            found, reference(*(each.astype("f8") for each in sources)), error if dtype == "f4" else 2e-3 * (error > 0)
        )
        assert (name in result.plan.details.get("stand_ins", ())) == (chip == V950 or "gamma" in name)


@settings(max_examples=15, deadline=None, derandomize=True)
@given(count=st.integers(1, SIZE), scratch=st.integers(12, 100))
def test_the_scratch_sets_the_passes_and_not_the_values(count, scratch):
    x = drawn(-9, 9, "f4")
    found, result = computed(adv.sin, x, count=count, scratch=32 * scratch)
    assert_near(found, np.sin(x.astype("f8")), 3e-7)
    program, lanes = result.plan.program, 32 * scratch // 12 // 32 * 32  # three slices of fp32
    casts = sum(program.instructions[each].op.name == "cast" for each in program.cores[0].ids)
    assert casts == 2 * math.ceil(count / lanes)


@pytest.mark.parametrize("chip", CHIPS)
def test_power_has_the_special_cases_of_c(chip):
    base, exponent = (np.resize(each, SIZE).astype("f4") for each in np.meshgrid(SPECIAL, SPECIAL))
    found, result = computed(adv.power, base, exponent, chip=chip)
    assert_clean(result)
    with np.errstate(all="ignore"):
        wanted = np.power(base.astype("f8"), exponent.astype("f8"))
    assert_near(found, wanted, 1e-6)


@pytest.mark.parametrize("chip", CHIPS)
def test_power_of_integers(chip):
    base, exponent = (
        np.resize(each, SIZE).astype("i4")
        for each in np.meshgrid(range(-4, 5), [-3, -2, 0, 1, 2, 7, 15, 40, 2**30 + 1])
    )
    found, result = computed(adv.power, base, exponent, chip=chip)
    assert_clean(result)
    pairs = zip(base.tolist(), exponent.tolist(), strict=True)
    wanted = [pow(b, abs(e), 2**32) * (e >= 0 or abs(b) == 1) for b, e in pairs]
    assert found.view("u4").tolist() == wanted[:COUNT]


@pytest.mark.parametrize("dtype", ["f4", "f2"])
def test_routines_with_a_scalar(dtype):
    x, error = drawn(0.1, 4, dtype), 1e-6 if dtype == "f4" else 2e-3
    exact = x.astype("f8")
    for call, wanted in [
        (lambda y, x, **rest: adv.power(y, x, 2.5, **rest), exact**2.5),
        (lambda y, x, **rest: adv.power(y, 2.5, x, **rest), 2.5**exact),
        (partial(adv.swish, scalar=1.5), exact * sigmoid(1.5 * exact)),
        (partial(adv.clamp_max, scalar=1.5), exact.clip(max=1.5)),
        (partial(adv.clamp_min, scalar=1.5), exact.clip(min=1.5)),
        (partial(adv.axpy, scalar=1.5), 77 + 1.5 * exact),
        (partial(adv.exp, taylor_expand_level=10), np.exp(exact)),
        (partial(adv.exp, taylor_expand_level=2), np.exp(exact // 1) * (1 + exact % 1 + (exact % 1) ** 2 / 2)),
    ]:
        for chip in (A2, V950):
            found, result = computed(call, x, chip=chip, scratch=2048)
            assert_clean(result)
            assert_near(found, wanted, error)


def test_xor():
    a, b = (drawn(-30_000, 30_000, "i2", seed) for seed in (0, 1))
    assert computed(adv.xor, a, b, scratch=128)[0].tolist() == (a ^ b)[:COUNT].tolist()


def test_high_precision_gelu_is_rounded_once():
    x = drawn(-4, 0, "f2")
    wanted = tanh_gelu(x.astype("f8")).astype("f2")[:COUNT]
    assert (computed(partial(adv.gelu, high_precision=True, high_performance=True), x)[0] == wanted).mean() > 0.99
    assert (computed(adv.gelu, x)[0] == wanted).mean() < 0.5


def with_variant(name):
    def call(*tensors, count, temp_buffer):
        formulas.apply(here(), name, [each.ref for each in tensors], count, None, formulas.Options(variant=1))

    return call


@pytest.mark.parametrize(
    ("name", "reference", "ranges"),
    [
        ("Tanh", np.tanh, [(-1e-3, 1e-3)]),
        ("Erf", np.vectorize(math.erf), [(-3, 3)]),
        ("Power", np.power, [(0.1, 20), (-25, 25)]),
    ],
)
def test_the_finer_algorithms_of_the_950(name, reference, ranges):
    sources = [drawn(*each, "f4", seed) for seed, each in enumerate(ranges)]
    found, result = computed(with_variant(name), *sources, chip=V950)
    assert_clean(result)
    np.testing.assert_allclose(found, reference(*(each.astype("f8") for each in sources))[:COUNT], 3e-7)


def test_an_algorithm_that_we_lack_is_refused():
    with pytest.raises(ascsim.KernelError, match="Sin with RADIAN_REDUCTION"):
        computed(with_variant("Sin"), drawn(0, 1, "f4"), chip=V950)


@pytest.mark.parametrize(
    ("call", "chip", "is_sound"), [(adv.silu, A2, False), (adv.silu, V950, True), (adv.sigmoid, A2, True)]
)
def test_working_in_place_is_a_finding_only_if_it_spoils_the_result(call, chip, is_sound):
    x = drawn(-3, 3, "f4")
    wanted = sigmoid(x.astype("f8")) * (x if call is adv.silu else 1)
    result = on_vector(lambda x: call(x, x, SIZE, ub(65536, 1024, asc.uint8)), x, chip=chip, run=strictly)
    assert np.allclose(x, wanted) == is_sound
    assert [each.code for each in result.findings] == ["race"] * (not is_sound)


def test_a_positive_base_survives_a_power_in_place():
    x = drawn(0.5, 3, "f4")
    wanted = x.astype("f8") ** 3
    result = on_vector(lambda x: adv.power(x, x, 3, SIZE, ub(65536, 8192, asc.uint8)), x, run=strictly)
    assert [(each.code, each.severity) for each in result.findings] == [("race", "warning")]
    assert_near(x, wanted, 1e-6)


def test_reusing_the_source_saves_a_slice():
    x, out = drawn(-9, 9, "f4"), np.zeros(SIZE, "f4")
    wanted = np.cos(x.astype("f8"))
    assert_clean(on_vector(lambda y, x: adv.cos(y, x, None, ub(65536, 256, asc.uint8), True), out, x, run=strictly))
    assert_near(out, wanted, 3e-7)


def test_too_little_scratch():
    found, result = computed(adv.erf, drawn(0, 1, "f4"), scratch=352)
    assert_only(result, "out-of-bounds", "Erf needs 384 bytes of scratch here, and has 352")
    assert (found == 77).all()


def test_a_type_that_the_routine_lacks():
    assert_only(computed(adv.floor, drawn(0, 9, "i4"))[1], "unsupported", "no Floor on int32, only on fp16, fp32")


def test_arguments_in_the_order_of_cpp_are_refused():
    with pytest.raises(ascsim.KernelError, match="takes the count first"):
        on_vector(lambda x: adv.sin(x, x, x, 8), drawn(0, 1, "f4"))


def test_the_sizes_that_the_host_gives():
    """Worked out from the reference's formulas."""
    assert sizes(OF_A2, "Sin", 1000, 4, False) == (12_000, 768, 3, 0)
    assert sizes(OF_A2, "Sin", 1000, 4, True) == (8000, 512, 3, 0)
    assert sizes(OF_A2, "Exp", 10, 2, False) == (1024, 1024, 8, 0)
    assert sizes(OF_A2, "Gelu", 1000, 2, False)[:2] == (12_000, 768)
    assert power_sizes(OF_A2, 1000, 2, False, True) == (28_256, 2048, 14, 256)
    assert power_sizes(OF_A2, 10, 4, True, True) == (1792, 1792, 7, 0)


def of_the_950(name, *operands, dtype=None):
    """Operands that are arrays become tensors."""

    def call(dst, *tensors, count, temp_buffer):
        refs = (each.ref for each in tensors)
        given = [next(refs) if isinstance(each, np.ndarray) else each for each in operands]
        formulas.apply(here(), name, [dst.ref, *given], count, None, formulas.Options())

    found, result = computed(call, *(each for each in operands if isinstance(each, np.ndarray)), chip=V950, dtype=dtype)
    assert_clean(result)
    return found


def test_the_routines_that_only_the_950_has():
    a, b = (np.resize(each, SIZE).astype("f4") for each in np.meshgrid(SPECIAL, SPECIAL))
    x, y, words = drawn(-9, 9, "f4"), drawn(-9, 9, "f4", 1), drawn(-99, 99, "i4")
    for found, wanted in [
        (of_the_950("IsFinite", a, dtype="i1"), np.isfinite(a)),
        (of_the_950("IsInf", a.astype("f2")), np.isinf(a)),
        (of_the_950("IsNan", a), np.isnan(a)),
        (of_the_950("LogicalXor", a, b, dtype="?"), np.logical_xor(a, b)),
        (of_the_950("LogicalAnd", a, b, dtype="?"), np.logical_and(a, b)),
        (of_the_950("LogicalNot", x > 0), x <= 0),
        (of_the_950("BitwiseXor", words, words[::-1].copy()), words ^ words[::-1]),
        (of_the_950("BitwiseNot", words), ~words),
        (of_the_950("Where", 7, words, x > 0), np.where(x > 0, 7, words)),
        (of_the_950("Clamp", x, -2, y), np.minimum(np.maximum(x, -2), y)),
        (of_the_950("Rint", x), np.rint(x)),
        (of_the_950("Fma", x, y, a), (x.astype("f8") * y + a).astype("f4")),
        (of_the_950("Hypot", a * 1e30, b * 1e30), np.hypot(a * 1e30, b * 1e30)),
    ]:
        np.testing.assert_allclose(found, wanted[:COUNT], 2e-7)
