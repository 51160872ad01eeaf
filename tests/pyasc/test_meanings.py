"""Where pyasc means something else than `ascsim.lang`."""

import operator

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from ascsim.pyasc.dtypes import DataType
from ascsim.pyasc.values import number
from tests.support.pyasc import findings, kernel, line_of, passed


@given(st.sampled_from(["int8", "uint16", "int32", "uint32", "int64"]), st.data())
def test_whole_numbers_compute_as_in_c(name, data):
    limits = np.iinfo(name)
    a, b = (data.draw(st.integers(limits.min + 1, limits.max)) for _ in range(2))
    assume(b)
    x, y = np.array([a], name), np.array([b], name)
    for function in (operator.add, operator.sub, operator.mul, operator.xor, operator.lt):
        assert function(number(a, DataType(name)), b).value == function(x, y).item()
    remainder = np.fmod(x, y).item()
    assert (a % number(b, DataType(name))).value == remainder
    assert (number(a, DataType(name)) / b).value == (a - remainder) // b


def printed(body, *rest, before=""):
    return passed(before, kernel(body, *rest))["stdout"].split()


def test_an_argument_is_an_int32_and_a_constexpr_is_python_s():
    body = "print(-(-n // t), (3 - n) // t, (3 - n) % t, n / t * t, n * 30_000_000, n * 0.5)"
    assert printed(body, "100, 64", "n: int, t: int") == ["1", "-1", "-33", "64", "-1294967296", "0"]
    constants = "n: asc.ConstExpr[int], t: 'asc.ConstExpr'"
    assert printed(body, "100, 64", constants) == ["2", "-2", "31", "100.0", "3000000000", "50.0"]


def test_a_constant_is_left_to_the_chip_once_it_is_passed_chosen_or_counted():
    helpers = """
        SEVEN = asc.ConstExpr(7)

        @asc.jit
        def half(a, b: asc.ConstExpr = 7):
            return a / 2, b / 2, 7
    """
    body = """
        a, b, c = half(SEVEN)
        d = e = 1
        if asc.get_block_num() > 0 and not asc.get_block_idx():
            d = 7
        if SEVEN > 0:
            e = 7
        print(a, b, c / 2, d / 2, e / 2, (7 if e else 0) / 2, 0.1 * asc.number(1, asc.half))
        for i in range(7, 8):
            print(i / 2)
        for i in asc.static_range(7, 8):
            print(i / 2)
    """
    assert printed(body, before=helpers) == ["3", "3.5", "3", "3", "3.5", "3", "0.0999755859375", "3", "3.5"]


def test_values_have_the_types_of_their_tensors_and_fields():
    struct = """
        class Inner(asc.Struct):
            small = asc.Field(asc.uint8, default=300)

        class Outer(asc.Struct, pack=1):
            inner = asc.StructField(Inner)
            big = asc.Field(asc.int64)

        record = Outer(big=-7)
        assert (record.big // 2, record.pack()) == (-4, b"\\x2c\\xf9" + b"\\xff" * 7)
    """
    body = """
        tiling.inner.small = tiling.inner.small + 250
        print(gm(x).get_value(0) * 2, tiling.inner.small, tiling.big // 2, tiling.big.ceildiv(2), wide << 40)
        print(x.dtype, x.dtype.is_float(), x.dtype == asc.DataType("int8"))
    """
    launch = kernel(body, "np.array([100], 'i1'), record, np.int64(1)", "x, tiling, wide")
    words = passed(struct, launch, "print(record.inner.small)")["stdout"].split()
    assert words == ["-56", "38", "-3", "-3", str(1 << 40), "int8", "False", "True", "44"]


def test_calls_on_the_scalar_unit():
    body = """
        print(asc.scalar_get_count_of_value(11, 1), asc.scalar_get_count_of_value(11, 0))
        print(asc.scalar_get_sff_value(24, 1), asc.scalar_get_sff_value(3, 0), asc.scalar_get_sff_value(0, 1))
        print(asc.scalar_count_leading_zero(15), asc.count_bits_cnt_same_as_sign_bit(-16))
        print(asc.scalar_cast(2.5, asc.int32, asc.RoundMode.CAST_ROUND), asc.property(asc.TOTAL_L0C_SIZE))
    """
    assert printed(body) == ["3", "61", "3", "2", "-1", "60", "59", "3", "131072"]


@pytest.mark.parametrize(
    ("body", "words"),
    [
        ("for i in range(3, 0, -1):  # here\n    raise ValueError", "never runs"),
        ("total = 0\nfor i in range(3):  # here\n    total += 1", "'total' is a Python number"),
        ("sized(1)\nsized(2)  # here", "compiles sized once, with size = 1"),
        ("asc.MmadParams(16, 16, 16)  # here", "mmad does nothing"),
    ],
)
def test_a_trap_of_the_compiler_draws_a_warning(body, words):
    (found,) = findings(passed("@asc.jit\ndef sized(size: asc.ConstExpr[int]): pass", kernel(body)))
    assert (found["severity"], words in found["message"], found["locations"]) == ("warning", True, [line_of("here")])


def test_a_loop_that_pyasc_compiles_as_written_draws_none():
    body = """
        total, folded = asc.number(0, asc.int32), 0
        for i in range(3):
            for j in asc.range(2):
                step = 1
                step += 1
                total += step
        for i in asc.static_range(3):
            folded += i
        print(total, folded)
    """
    report = passed(kernel(body))
    assert (report["stdout"], findings(report)) == ("12 3\n", [])


ARRAYS = "x, z = np.arange(128, dtype='f4'), np.zeros(128, 'f4')"
STATIC = "a, b = asc.LocalTensor(x.dtype, P.VECIN, 0, 128), asc.LocalTensor(x.dtype, P.VECOUT, 512, 128)"


def in_ub(call, expected):
    body = (
        f"{STATIC}\nasc.data_copy(a, gm(x), 128)\nasc.duplicate(b, 0, 128, True)\n{call}\nasc.data_copy(gm(z), b, 128)"
    )
    launch = kernel(body, "x, z", "x, z", "insert_sync=True")
    return findings(passed(ARRAYS, launch, f"np.testing.assert_array_equal(z, {expected})"))


@pytest.mark.parametrize(
    ("call", "expected"),
    [
        ("asc.adds(b, a, 1.0, 128, True)", "x + 1"),
        ("asc.set_vector_mask(8); asc.add(b, a, a, count=128, is_set_mask=False)", "2 * x"),
        ("asc.add(b, a, a, 64, 2, asc.BinaryRepeatParams())", "2 * x"),
        ("asc.copy(b, a, 64, 2, asc.CopyRepeatParams(dst_stride=1, dst_repeat_size=8))", "x % 8"),
        ("b.set_addr_with_offset(a, 0)", "x"),
        ("asc.data_copy(b, a, asc.DataCopyParams(1, 16), enhanced_params=asc.DataCopyEnhancedParams())", "x"),
    ],
)
def test_calls_take_pyasc_s_parameters(call, expected):
    assert not in_ub(call, expected)


def test_insert_sync_erases_the_kernel_s_own_flags():
    assert not in_ub("asc.wait_flag(asc.HardEvent.MTE3_V, 0)", "0")


@pytest.mark.parametrize(("options", "codes"), [("", []), ("insert_sync=False", ["race"])])
def test_an_automatic_tensor_turns_insert_sync_on_and_each_unrolled_turn_has_one(options, codes):
    body = """
        halves = []
        for i in asc.static_range(2):
            halves.append(asc.LocalTensorAuto(x.dtype, (8, 8)))
            asc.data_copy(halves[i], gm(x)[64 * i :], 64)
        for i in asc.static_range(2):
            asc.data_copy(gm(z)[64 * i :], halves[i], 64)
    """
    report = passed(ARRAYS, kernel(body, "x, z", "x, z", options), "assert (z == x).all()")
    assert [found["code"] for found in findings(report)] == codes


def test_a_kernel_with_no_matmul_is_vector_only():
    body = "print(asc.ascend_is_aic())\nasc.duplicate(asc.LocalTensorAuto(asc.half, 16), 0, 16)"
    assert set(printed(body)) == {"False"}
    assert printed("print(asc.ascend_is_aic())", "kernel_type=config.KernelType.MIX_AIC_1_2").count("True") == 1


def test_a_queue_fills_in_a_tensor_which_knows_its_position_tag_and_shape():
    body = """
        pipe, queue, a = asc.TPipe(), asc.TQueBind(P.VECIN, P.VECOUT), asc.LocalTensor(x.dtype)
        pipe.init_buffer(queue, 1, 512)
        queue.alloc_tensor(a)
        a.set_user_tag(5)
        a.set_shape_info(asc.ShapeInfo(asc.array(asc.int32, (4, 32))))
        asc.data_copy(a, gm(x), asc.get_shape_size(a.get_shape_info()))
        queue.enque(a)
        queue.deque(a)
        asc.data_copy(gm(z), a, a.get_size())
        print(a[8:].get_user_tag(), a.get_position() == P.VECOUT, a.get_shape_info().shape(1))
    """
    report = passed(ARRAYS, kernel(body, "x, z", "x, z"), "assert (z == x).all()")
    assert (report["stdout"], findings(report)) == ("5 True 32\n", [])


@pytest.mark.parametrize("weighs_blocks", [False, True])
def test_bilinear_interpolation(weighs_blocks):
    data = """
        rng = np.random.default_rng(0)
        table, weights = (rng.integers(-8, 8, size).astype("f2") for size in (1024, 48))
        offsets, z = 32 * rng.integers(0, 64, 48).astype("u4"), np.zeros(256, "f2")
    """
    body = f"""
        a, b, c = asc.LocalTensorAuto(asc.half, 1024), asc.LocalTensorAuto(asc.uint32, 48), asc.LocalTensorAuto(z.dtype, 48)
        out, scratch = asc.LocalTensorAuto(asc.half, 256), asc.LocalTensorAuto(asc.uint8, 3072)
        for local, address in ((a, table), (b, offsets), (c, weights)):
            asc.data_copy(local, gm(address), local.get_size())
        asc.bilinear_interpolation(out, a, b, c, 128, 3, {weighs_blocks}, 1, 128, 2, scratch)
        asc.data_copy(gm(z), out, 256)
    """  # noqa: E501
    check = f"""
        products = table.reshape(64, 16)[offsets // 32] * (weights if {weighs_blocks} else weights[:6].repeat(8))[:, None]
        np.testing.assert_array_equal(z, products.reshape(2, 3, 128).sum(1).ravel())
    """  # noqa: E501
    names = "table, offsets, weights, z"
    assert not findings(passed(data, kernel(body, names, names), check))
