"""Layouts, units and quantisation on the cube, against NumPy and values worked out by hand."""

from functools import partial

import numpy as np
import pytest

import ascsim
from ascsim import lang as asc
from tests.support import P
from tests.support.benches import A2, V950, assert_among, assert_clean, assert_only, drain, filled, fractals, on_cube

Q, Fix = asc.QuantModes, asc.FixpipeParamsV220
A, B = np.random.default_rng(0).integers(-3, 4, (2, 32, 64)).astype("f2")


def multiply(a, b, c, *quantisation, **options):
    def body(out, sums, left, right):
        asc.mmad(sums, left, right, asc.MmadParams(32, 32, a.shape[1]))
        drain()
        asc.fixpipe(out, sums, Fix(32, 32, 32, 32, *quantisation))

    return on_cube(body, a, b, c, **options)


@pytest.mark.parametrize(("chip", "down_first"), [(A2, False), (V950, True)])
def test_the_order_of_fractals_in_l0a(chip, down_first):
    right, unported = filled((2, 32, 32))
    assert_clean(multiply(A, B, right, chip=chip, a_down_first=down_first))
    multiply(A, B, unported, chip=chip, a_down_first=not down_first)
    np.testing.assert_array_equal(right, A @ B.T)
    assert (unported != right).any()


def word(scale, offset=0, signed=False, shift=0):
    shifting = (shift - 1) << 32 | 1 << 36 if shift else 0
    return int(np.float32(scale).view("u4")) | shifting | (offset % 512) << 37 | signed << 46


# Each sum is 32 x 9 x 11 = 3,168. In 10 bits of mantissa, 0.3 is 0.2998046875.
@pytest.mark.parametrize(
    ("chip", "dtype", "mode", "scalar", "expected"),
    [
        (A2, "f2", Q.DEQF16, word(0.3), 950),
        (A2, "f2", Q.DEQF16, word(1, shift=4), 198),
        (V950, "f2", Q.DEQF16, word(1, shift=4), 3168),
        (A2, "i1", Q.REQ8, word(1 / 32, -20, True), 79),
        (A2, "i1", Q.REQ8, word(1 / 32, 40, True), 127),
        (A2, "u1", Q.REQ8, word(1 / 32, 40), 139),
        (V950, asc.bfloat16, Q.QS322BF16_PRE, word(1 / 32), 99),
    ],
)
def test_the_quantisation_word(chip, dtype, mode, scalar, expected):
    c = filled(1024, 0, dtype)
    assert_clean(multiply(filled((32, 32), 9, "i1"), filled((32, 32), 11, "i1"), c, mode, scalar, chip=chip))
    assert set(c.astype(float)) == {expected}


def test_the_mode_must_fit_the_types():
    ones = filled((32, 32), 1, "i1")
    assert_only(multiply(A, B, filled(1024, 0, "f2")), "unsupported", "never inferred", "F322F16")
    assert_clean(multiply(A, B, filled(1024, 0, "f2"), Q.F322F16))
    assert_only(
        multiply(ones, ones, filled(1024, 0, asc.bfloat16), Q.DEQF16, word(1)), "unsupported", "int32 into bf16"
    )
    assert_only(multiply(ones, ones, filled(1024, 0, "f2"), Q.DEQF16, 1), "field-range", "bits of an fp32")


def with_bias(how, chip):
    def kernel(bias, c):
        staged, table = asc.LocalTensor(asc.float32, P.C1, 0, 256), asc.LocalTensor(asc.float32, P.C2, 0, 64)
        left, right = (asc.LocalTensor(asc.float32, position, 0, 256) for position in (P.A2, P.B2))
        sums = asc.LocalTensor(asc.float32, P.CO1, 0, 512)
        asc.data_copy(staged, asc.GlobalTensor(bias), 256)
        drain()
        asc.data_copy(table, staged, how)
        for tile in (left, right):
            asc.load_data(tile, staged, asc.LoadData2DParams(1, 2))  # its second fractal, which is zeros
        drain()
        asc.mmad(sums, left, right, table, asc.MmadParams(16, 24, 8, cmatrix_init_val=False))
        drain()
        asc.fixpipe(asc.GlobalTensor(c), sums, Fix(24, 16, 16, 24))

    c = filled((16, 24))
    return ascsim.launch(kernel, np.pad(np.arange(24, dtype="f4"), (0, 232)), c, chip=chip), c


@pytest.mark.parametrize(("chip", "how"), [(A2, asc.DataCopyParams(1, 2)), (V950, asc.DataCopyParams(1, 4)), (A2, 32)])
def test_the_unit_of_a_copy_to_the_bias_table(chip, how):
    result, c = with_bias(how, chip)
    assert_clean(result)
    assert (c == np.arange(24)).all()


def test_a_bias_that_is_not_whole_units_is_cut_short():
    result, _ = with_bias(24, A2)
    assert_among(result, "truncated-copy", "64 of 96 bytes", "multiple of 16")
    assert_among(result, "uninitialised-read", "rounds down to 64")


@pytest.mark.parametrize(("dtype", "side"), [("f2", 16), ("i1", 32), ("f4", 16)])
def test_a_transposing_load_gives_the_product_with_the_transpose(dtype, side):
    def kernel(a, b, c):
        staged = [asc.LocalTensor(a.dtype, P.A1, 4096 * i, side * side) for i in range(2)]
        left, right = (asc.LocalTensor(a.dtype, position, 0, side * side) for position in (P.A2, P.B2))
        sums = asc.LocalTensor(c.dtype, P.CO1, 0, side * side)
        for tile, address in zip(staged, (a, b), strict=True):
            asc.data_copy(tile, asc.GlobalTensor(address), side * side)
        drain()
        asc.load_data(left, staged[0], asc.LoadData2DParams(0, a.dtype.nbytes(side * side) // 512, 1))
        asc.load_data_with_transpose(right, staged[1], asc.LoadData2dTransposeParams())
        drain()
        asc.mmad(sums, left, right, asc.MmadParams(side, side, side))
        drain()
        asc.fixpipe(asc.GlobalTensor(c), sums, Fix(side, side, side, side))

    a, b = (each[:side, :side].astype(dtype) for each in (A, B))
    c = filled((side, side), 0, "i4" if dtype == "i1" else "f4")
    assert_clean(ascsim.launch(kernel, fractals(a, False), fractals(b, True), c))
    np.testing.assert_array_equal(c, a.astype(float) @ b.astype(float))


def test_rows_of_a_result_may_not_meet_in_gm():
    def body(out, sums, left, right):
        asc.mmad(sums, left, right, asc.MmadParams(32, 32, 64))
        drain()
        asc.fixpipe(out, sums, Fix(32, 32, 32, 16))

    assert_among(on_cube(body, A, B, filled(1024)), "race", "more than once")


@pytest.mark.parametrize(("chip", "stride"), [(A2, 1), (V950, 16)])
def test_the_unit_of_the_stride_between_matrices_in_l0c(chip, stride):
    def body(out, sums, left, right):
        asc.mmad(sums, left, right, asc.MmadParams(32, 32, 64))
        drain()
        asc.fixpipe(out, sums, Fix(32, 16, 32, 32, nd_num=2, src_nd_stride=stride, dst_nd_stride=512))

    assert_clean(on_cube(body, A, B, c := filled((32, 32)), chip, a_down_first=chip == V950))
    np.testing.assert_array_equal(c, A @ B.T)


def test_what_the_library_and_the_reference_disagree_on_is_a_warning():
    def kernel(first, from_zero):
        a, b, table = (asc.LocalTensor(asc.float32, position, 0, 256) for position in (P.A2, P.B2, P.C2))
        asc.load_data(b, asc.LocalTensor(asc.float32, P.B1, 0, 4096), asc.LoadData2DParams(first, 2, 2))
        params = asc.MmadParams(16, 16, 8, cmatrix_init_val=from_zero)
        asc.mmad(asc.LocalTensor(asc.float32, P.CO1, 0, 256), a, b, table, params)

    launch = partial(ascsim.launch, kernel, checks="cheap")
    assert_only(launch(1, False, chip=V950), "unsupported", "start_index", severity="warning")
    assert_only(launch(0, True, chip=V950), "unsupported", "bias may be lost", severity="warning")
    assert_clean(launch(1, False, chip=A2))


@pytest.mark.parametrize(("chip", "found"), [("910B3", ["unsupported"]), ("950PR", [])])
def test_only_a_chip_with_mx_types_moves_their_scales(chip, found):
    def kernel(x):
        data = asc.LocalTensor(asc.mxfp8, asc.TPosition.A2, 0, 1024)
        asc.load_scales(data, asc.LocalTensor(asc.mxscale, asc.TPosition.A1, 0, 1024), 16, 64, 2)

    result = ascsim.launch(kernel, ascsim.Placeholder(8, "fp32"), chip=chip, checks="cheap")
    assert [finding.code for finding in result.findings] == found
