"""The types and casts of each chip, against lists copied call by call from the Ascend C API reference (asc-devkit)."""

from itertools import product

import pytest

import ascsim
from ascsim import lang as asc
from ascsim.base.dtypes import as_dtype
from ascsim.isa import op_of
from tests.support import codes, floats, message, ub
from tests.support.benches import A2, CHIPS, UNARY, V310, V950, assert_clean, assert_only, filled, on_vector

SHORT = {"i8": "int8", "u8": "uint8", "i16": "int16", "u16": "uint16", "i32": "int32", "u32": "uint32"}
SHORT |= {"i64": "int64", "u64": "uint64", "f16": "fp16", "b16": "bf16", "f32": "fp32"}
F, N, W = "f16 f32", "i16 i32 f16 f32", "i16 u16 i32 u32 f16 f32"
ALL, INTEGERS = " ".join(SHORT), "i8 u8 i16 u16 i32 u32 i64 u64"


def unary(call):
    return lambda d, a, b, bits: call(d, a, 256)


def binary(call):
    return lambda d, a, b, bits: call(d, a, b, 256)


def with_scalar(call):
    return lambda d, a, b, bits: call(d, a, 1, 256)


def by_repeats(call, *first):
    return lambda d, a, b, bits: call(d, a, *first, 1, 1, 8)


TENSORS = asc.SelMode.VSEL_TENSOR_TENSOR_MODE
# The call, and its types on A2, the 310P and the 950.
LEGAL = {
    **{name: (binary(getattr(asc, name)), N, N, ALL) for name in ("add", "sub", "max", "min")},
    "mul": (binary(asc.mul), N, N, f"{W} b16 i64 u64"),
    "div": (binary(asc.div), F, F, f"{W} i64 u64"),
    **{name: (with_scalar(getattr(asc, name)), N, N, f"{N} i8 u8 b16 i64 u64") for name in ("adds", "maxs", "mins")},
    "muls": (with_scalar(asc.muls), N, N, f"{N} b16 i64 u64"),
    **{name: (unary(getattr(asc, name)), F, F, F) for name in ("exp", "ln", "sqrt", "rsqrt")},
    "leaky_relu": (with_scalar(asc.leaky_relu), F, F, F),
    "abs": (unary(asc.abs), F, F, f"{N} i8 i64"),
    "relu": (unary(asc.relu), f"{F} i32", f"{F} i32", f"{F} i32 i64"),
    "bitwise_not": (unary(asc.bitwise_not), "i16 u16", "i16 u16", f"{INTEGERS} {F}"),
    # A2's library takes 32 bits in the count form, and counts them in halves.
    "bitwise_or": (binary(asc.bitwise_or), "i16 u16 i32 u32", "i16 u16", INTEGERS),
    "shift_left": (with_scalar(asc.shift_left), "i16 u16 i32 u32", "", INTEGERS),
    "duplicate": (lambda d, a, b, bits: asc.duplicate(d, 1, 256), f"{W} b16", f"{W} b16", ALL),
    "copy": (lambda d, a, b, bits: asc.copy(d, a, 32, 1, asc.CopyRepeatParams()), f"{W} b16", "", ALL),
    "compare EQ": (lambda d, a, b, bits: asc.compare(bits, a, b, asc.CMPMODE.EQ, 256), f"{F} i32", F, ALL),
    "compare LT": (lambda d, a, b, bits: asc.compare(bits, a, b, asc.CMPMODE.LT, 256), F, F, ALL),
    "select": (lambda d, a, b, bits: asc.select(d, bits, a, b, TENSORS, 256), F, F, ALL),
    "brcb": (lambda d, a, b, bits: asc.brcb(d, a, 1), f"{W} b16", W, ALL),
    "gather": (lambda d, a, b, bits: asc.gather(d, a, bits.reinterpret_cast(asc.uint32), 0, 8), f"{W} b16", W, ALL),
    "transpose": (lambda d, a, b, bits: asc.transpose(d, a), *["i16 u16 f16"] * 3),
    "block_reduce_sum": (by_repeats(asc.block_reduce_sum, 1, 32), F, F, F),
    "pair_reduce_sum": (by_repeats(asc.pair_reduce_sum, 1, 32), F, F, F),
    "reduce_sum": (lambda d, a, b, bits: asc.reduce_sum(d, a, b, 256), F, F, f"{F} i32 u32 i64 u64"),
    "whole_reduce_max": (by_repeats(asc.whole_reduce_max, 32, 1), F, F, W),
}


def accepted(kernels, chip):
    results = {
        key: ascsim.launch(kernel, chip=chip, checks="cheap", auto_sync=False) for key, kernel in kernels.items()
    }
    return {key for key, result in results.items() if "unsupported" not in codes(result, "error")}


@pytest.mark.parametrize("name", LEGAL)
def test_each_call_takes_the_listed_types_and_no_others(name):
    call, *columns = LEGAL[name]

    def body(dtype):
        return lambda: call(*(ub(4096 * i, 512, dtype) for i in range(3)), ub(1 << 14, 64, asc.uint8))

    for chip, listed in zip(CHIPS, columns, strict=True):
        assert accepted({short: body(as_dtype(full)) for short, full in SHORT.items()}, chip) == set(listed.split()), (
            chip
        )


def test_the_950_has_its_longest_and_shortest_types_only_in_the_count_form():
    def add(*extent):
        return on_vector(lambda z: asc.adds(z, z, 1, *extent), filled(32, 0, "i8"), chip=V950)

    assert_only(add(32, 1, UNARY), "unsupported", "only in the count form")
    assert_clean(add(32))


R, RN = "RINT FLOOR CEIL ROUND TRUNC", "RINT FLOOR CEIL ROUND TRUNC NONE"
CASTS = {
    A2: {
        "f32": {"f32": R, "f16": f"{RN} ODD", "b16": R, "i16": R, "i32": R, "i64": R},
        "f16": {"f32": "NONE", "i32": R, "i16": R, "i8": RN, "u8": RN},
        "b16": {"f32": "NONE", "i32": R},
        "i8": {"f16": "NONE"},
        "u8": {"f16": "NONE"},
        "i16": {"f16": RN, "f32": "NONE"},
        "i32": {"f32": RN, "f16": f"{RN} ODD", "i16": "NONE", "i64": "NONE"},
        "i64": {"f32": R, "i32": "NONE"},
    },
    V310: {
        "f32": {"f16": "NONE ODD", "i32": R},
        "f16": {"f32": "NONE", "i32": R, "i16": "RINT", "i8": RN[5:], "u8": RN[5:]},
        "i8": {"f16": "NONE"},
        "u8": {"f16": "NONE"},
        "i16": {"f16": "NONE"},
        "i32": {"f32": "NONE", "f16": f"{RN} ODD", "i16": "NONE"},
    },
}
ADDED_ON_950 = {
    "f16": {"b16": R},
    "b16": {"f16": R},
    **{
        source: dict.fromkeys(targets.split(), "NONE")
        for source, targets in {
            "i8": "i16 i32",
            "u8": "u16 u32",
            "i16": "u8 i32 u32",
            "u16": "u8 u32",
            "i32": "u8 u16",
            "u32": "u8 i16 u16",
        }.items()
    },
}
CASTS[V950] = {source: CASTS[A2].get(source, {}) | ADDED_ON_950.get(source, {}) for source in SHORT}


@pytest.mark.parametrize("chip", CHIPS)
def test_each_chip_has_the_listed_casts_and_no_others(chip):
    triples = list(product(SHORT, SHORT, asc.RoundMode))

    def kernel():
        for source, target, mode in triples:
            asc.cast(ub(0, 32, as_dtype(SHORT[target])), ub(1024, 32, as_dtype(SHORT[source])), mode, 32)

    plan = ascsim.launch(kernel, chip=chip, checks="cheap", auto_sync=False).plan
    verdicts = [op_of(instruction).types(instruction, plan.chip) for instruction in plan.program.instructions]
    legal = {(s, t, mode.name[5:]) for (s, t, mode), problem in zip(triples, verdicts, strict=True) if not problem}
    assert legal == {
        (s, t, mode) for s, row in CASTS[chip].items() for t, modes in row.items() for mode in modes.split()
    }


@pytest.mark.parametrize(
    ("chip", "target", "wrong", "right"), [(A2, "i4", "CAST_NONE", "CAST_RINT"), (V310, "f2", "CAST_RINT", "CAST_NONE")]
)
def test_a_missing_rounding_mode_is_told_which_does_the_same(chip, target, wrong, right):
    def cast(mode):
        return on_vector(
            lambda z, x: asc.cast(z, x, asc.RoundMode[mode], 64), filled(64, 0, target), filled(64), chip=chip
        )

    assert_only(cast(wrong), "unsupported", f"Use {right}")
    assert_clean(cast(right))


@pytest.mark.parametrize(
    ("chip", "adds", "extrema"),
    [(A2, f"{N} i8 b16", f"{N} i8 b16"), (V310, "i16 f16 f32", ""), (V950, f"{N} i8 b16", f"{N} i8 b16")],
)
def test_atomic_stores(chip, adds, extrema):
    def is_legal(switch_on, dtype):
        def kernel(z):
            switch_on(dtype)
            asc.data_copy(asc.GlobalTensor(z), ub(0, 32, dtype), 32)

        return "unsupported" not in codes(
            ascsim.launch(kernel, ascsim.Placeholder(32, dtype), chip=chip, checks="cheap")
        )

    for switch_on, listed in ((asc.set_atomic_add, adds), (asc.set_atomic_max, extrema), (asc.set_atomic_min, extrema)):
        assert {short for short, full in SHORT.items() if is_legal(switch_on, as_dtype(full))} == set(listed.split())


def test_a_what_if_chip_has_what_it_adds_as_the_950_does():
    def add(**hardware):
        return ascsim.launch(lambda: asc.add(*[ub(0, 128, asc.bfloat16)] * 3, 128), hardware=hardware, checks="cheap")

    assert_only(add(), "unsupported", "no add on bf16")
    assert_clean(add(vector_types=[*ascsim.load_chip(A2).vector_types, "bf16"]))


@pytest.mark.parametrize(
    "how", [asc.DataCopyExtParams(1, 32), asc.Nd2NzParams(1, 1, 8, 0, 8, 1, 1, 0)], ids=["pad", "nz"]
)
def test_only_the_plain_copy_goes_from_ub_to_ub(how):
    call = asc.data_copy if isinstance(how, asc.Nd2NzParams) else asc.data_copy_pad
    assert_only(ascsim.launch(lambda: call(ub(0, 8), ub(64, 8), how), checks="cheap"), "unsupported", "from UB to UB")
    assert_clean(ascsim.launch(lambda x: call(ub(0, 8), asc.GlobalTensor(x), how), floats(8)))


@pytest.mark.parametrize(
    "call",
    [
        lambda z, x: asc.copy(z, x, 64, 1, asc.CopyRepeatParams()),
        lambda z, x: asc.transpose(z, x),
        lambda z, x: asc.whole_reduce_max(z, x, 64, 1, 1, 1, 8),
        lambda z, x: asc.bitwise_and(z.reinterpret_cast(asc.uint16), z.reinterpret_cast(asc.uint16), x, 64),
    ],
)
def test_types_that_cannot_be_computed_together_are_a_finding_and_no_exception(call):
    assert "mixes" in message(on_vector(call, filled(256, 0, "f2"), filled(256)), "unsupported")
