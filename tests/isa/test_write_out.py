"""Fixpipe's layouts, its path to L1, and DataCopy out of L0C with the registers that it reads."""

import numpy as np
import pytest

from ascsim import lang as asc
from ascsim.lang import cube
from ascsim.lang import cube_params as cp
from ascsim.lang import cube_registers as registers
from tests.isa.cube_bench import from_l1, integers, load_whole, local, multiply_out, nz
from tests.support import E, P, sync, ub
from tests.support.benches import A2, V950, assert_among, assert_clean, assert_only, drain, filled

Q, Fix, Fix950, Copy = asc.QuantModes, asc.FixpipeParamsV220, cp.FixpipeParamsArch3510, cp.DataCopyCO12DstParams
A, B = integers((32, 16), "f2", 1), integers((48, 16), "f2", 2)
C = A.astype("f4") @ B.T


def signed_word(scale):
    return np.float32(scale).view("u4").astype("u8") | np.uint64(1 << 46)


def written(write, out, *arrays, chip=A2, unit_flag=0, **options):
    """`write` gets `out`, C in L0C, and the arrays in L1."""

    def body(target, a, b, *rest):
        sums, left, right = local(asc.float32, P.CO1), load_whole(P.A2, a), load_whole(P.B2, b)
        drain()
        asc.mmad(sums, left, right, asc.MmadParams(32, 48, 16, unit_flag))
        if not unit_flag:
            drain()
        write(target, sums, *rest)

    return from_l1(body, out, A, B, *arrays, chip=chip, **options)


@pytest.mark.parametrize("chip", [A2, V950])
@pytest.mark.parametrize(
    ("dtype", "mode", "n", "width"),
    [("f4", Q.NoQuant, 48, 16), ("f4", Q.NoQuant, 40, 8), ("f2", Q.F322F16, 48, 16), ("i1", Q.QF322B8_PRE, 48, 32)],
)
def test_fractals_in_gm(chip, dtype, mode, n, width):
    expected = filled((-(-n // width), 32 * width), 0, dtype)
    for column, at in zip(expected, range(0, n, width), strict=True):
        part = C[:30, at : min(at + width, n)].ravel()
        column[: len(part)] = part
    stride = 32 * width if chip == V950 else expected[0].nbytes // 32

    def write(out, sums):
        params = Fix(n, 30, 32, stride, mode, int(signed_word(1)), is_channel_split=width == 8)
        asc.fixpipe(out, sums, params, config=cp.CFG_NZ)

    assert_only(written(write, c := np.zeros_like(expected), chip=chip), "unwritten-output")  # below row 30
    np.testing.assert_array_equal(c, expected)


@pytest.mark.parametrize(
    ("m", "batch", "expected"),
    [
        (30, cp.Nz2DnParams(), C[:30, :40].T),
        (16, cp.Nz2DnParams(2, 16, 640), np.stack([C[:16, :40].T, C[16:, :40].T])),
        (16, cp.Nz2DnParams(src_nz_c0_stride=2), C[::2, :40].T),
    ],
)
def test_columns(m, batch, expected):
    def write(out, sums):
        asc.fixpipe(out, sums, Fix950(40, m, 32, m, params=batch), config=cp.CFG_COLUMN_MAJOR)

    assert_clean(written(write, c := filled(expected.shape), chip=V950))
    np.testing.assert_array_equal(c, expected)
    assert_among(written(write, c, chip=A2), "unsupported", "cannot write columns")


@pytest.mark.parametrize("unit_flag", [0, 3])
@pytest.mark.parametrize(("chip", "stride"), [(A2, 32), (V950, 512)])
def test_a_result_in_l1_feeds_the_next_product(chip, stride, unit_flag):
    def write(out, sums, identity):
        staged = local(asc.half, P.C1, 32 * 48, 4 << 16)
        asc.fixpipe(staged, sums, Fix(48, 32, 32, stride, Q.F322F16, unit_flag=unit_flag), config=cp.CFG_NZ)
        sync(E.FIX_MTE1)
        sync(E.M_MTE1)
        multiply_out(out, load_whole(P.A2, identity), load_whole(P.B2, staged), 16, 32, 48)

    assert_clean(written(write, c := filled((16, 32)), nz(np.eye(16, 48, 20, "f2")), chip=chip, unit_flag=unit_flag))
    np.testing.assert_array_equal(c, C.T[20:36])


@pytest.mark.parametrize(
    ("target", "params", "words"),
    [
        (lambda: ub(0, 2048), Fix(48, 32, 32, 64), "another core"),
        (lambda: local(asc.float32, P.C1), Fix(48, 32, 32, 64), "cannot write fp32 to L1"),
        (lambda: local(asc.half, P.C1), Fix(48, 32, 32, 64, Q.F322F16, is_channel_split=True), "is for fp32"),
    ],
)
def test_what_fixpipe_cannot_write(target, params, words):
    def write(_, sums):
        asc.fixpipe(target(), sums, params, config=cp.CFG_NZ)

    assert_among(written(write, filled(8)), "unsupported", words)


@pytest.mark.parametrize(("chip", "matrix_stride"), [(A2, 1), (V950, 16)])
def test_a_copy_takes_its_batch_and_its_scale_from_registers(chip, matrix_stride):
    def write(out, sums):
        registers.set_fixpipe_nz2nd_flag(2, matrix_stride, 16 * 48)
        registers.set_fixpipe_pre_quant_flag(int(signed_word(2)))
        cube.copy_out(out, sums, Copy(48, 16, 48, 32, Q.QF322B8_PRE, relu_pre=1, nz2nd_en=True))

    assert_clean(written(write, c := filled((32, 48), 0, "i1"), chip=chip))
    np.testing.assert_array_equal(c, (2 * C).clip(0, 127))


@pytest.mark.parametrize("chip", [A2, V950])
def test_a_copy_takes_a_scale_for_each_column_from_the_fixpipe_buffer(chip):
    scales = np.arange(32) % 2 + 1

    def write(out, sums, staged, count=32):
        cube.load_fixpipe_buffer(words := local(asc.uint64, P.C2PIPE2GM, 32, 128), staged, count)
        registers.set_fix_pipe_config(words)
        asc.pipe_barrier(asc.PipeID.PIPE_FIX)
        cube.copy_out(out, sums, Copy(32, 32, 32, 32, Q.VQF322B8_PRE))

    assert_clean(written(write, c := filled((32, 32), 0, "i1"), signed_word(scales), chip=chip))
    np.testing.assert_array_equal(c, (C[:, :32] * scales).clip(-128, 127))
    short = written(lambda *tensors: write(*tensors, 24), c, signed_word(scales), chip=chip)
    assert_among(short, "truncated-copy", "128 bytes")
    assert_among(short, "uninitialised-read", "in FB")


def test_a_copy_names_the_registers_that_are_not_set():
    result = written(
        lambda out, sums: cube.copy_out(out, sums, Copy(48, 32, 48, 32, Q.QF322B8_PRE, nz2nd_en=True)),
        filled((32, 48), 0, "i1"),
    )
    assert_among(result, "unsupported", "set_fixpipe_nz2nd_flag and set_fixpipe_pre_quant_flag")


@pytest.mark.parametrize("stores", [False, True])
def test_the_config_lowers_unit_flags_that_were_left_up(stores):
    def write(out, sums, lowers=False):
        if stores:
            asc.fixpipe(out, sums, Fix(16, 32, 32, 16, unit_flag=3))
        registers.set_fix_pipe_config(sums, lowers)

    assert_among(written(write, filled((32, 16)), unit_flag=3), "flag-leak", "unit flag")
    assert_clean(written(lambda *tensors: write(*tensors, True), filled((32, 16)), unit_flag=3))
