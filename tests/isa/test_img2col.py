"""LoadData3DParamsV2, against a direct convolution and plain transposes."""

import numpy as np
import pytest

import ascsim
from ascsim import lang as asc
from ascsim.lang import cube
from ascsim.lang import cube_params as cp
from ascsim.lang import cube_registers as registers
from tests.isa.cube_bench import from_l1, integers, load_whole, local, multiply_out, nz
from tests.support import P
from tests.support.benches import A2, V950, assert_among, assert_clean, filled

Load3d, KEEP_BOTH = cp.LoadData3DParamsV2, cp.IsResetLoad3dConfig(False, False)


def convolved(image, weights, pads, strides, dilations, pad_value):
    """[H][W][C] by [N][filter H][filter W][C], to [place][N]."""
    padded = np.pad(image.astype("f8"), (pads[2:], pads[:2], (0, 0)), constant_values=pad_value)
    spans = [(taps - 1) * dilation + 1 for taps, dilation in zip(weights.shape[1:3], dilations, strict=True)]
    windows = np.lib.stride_tricks.sliding_window_view(padded, spans, axis=(0, 1))
    windows = windows[:: strides[0], :: strides[1], :, :: dilations[0], :: dilations[1]]
    return np.einsum("yxcij,nijc->yxn", windows, weights).reshape(-1, len(weights))


def channel_blocks(array, rows):
    """[rows][...][C] to [rows][C1][...][C0], with the channels left over at the end of each row."""
    width = 32 // array.itemsize
    return np.hstack([array[..., at : at + width].reshape(rows, -1) for at in range(0, array.shape[-1], width)])


@pytest.mark.parametrize("chip", [A2, V950])
@pytest.mark.parametrize(
    ("dtype", "channels", "pads", "strides", "dilations"),
    [
        ("f2", 32, (1, 1, 1, 1), (1, 1), (1, 1)),
        ("f2", 4, (0, 2, 1, 0), (2, 1), (1, 2)),
        ("f2", 24, (3, 0, 0, 1), (1, 3), (2, 1)),
        ("f4", 12, (1, 0, 2, 2), (2, 2), (1, 1)),
        ("i1", 48, (0, 0, 0, 1), (1, 2), (3, 2)),
    ],
)
def test_a_convolution(chip, dtype, channels, pads, strides, dilations):
    image, weights = integers((8, 10, channels), dtype, 1), integers((16, 2, 3, channels), dtype, 2)
    expected = convolved(image, weights, pads, strides, dilations, pad_value=-2)
    m, k = len(expected), 6 * channels
    matrix = np.pad(channel_blocks(weights, 16), ((0, 0), (0, -k % (32 // image.itemsize))))

    def body(out, staged, right):
        left = local(staged.dtype, P.A2)
        geometry = *strides[::-1], 3, 2, *dilations[::-1]
        asc.load_data(left, staged, Load3d(pads, 8, 10, channels, k, m, 0, 0, *geometry, pad_value=-2))
        multiply_out(out, left, load_whole(P.B2, right), m, 16, k)

    c = filled((m, 16), 0, "i4" if dtype == "i1" else "f4")
    assert_clean(from_l1(body, c, channel_blocks(image, 1), nz(matrix), chip=chip))
    np.testing.assert_array_equal(c, expected)


@pytest.mark.parametrize(
    ("chip", "dtype", "k"), [(A2, "f2", 48), (A2, "f4", 40), (A2, "f4", 48), (V950, "f4", 40), (V950, "i1", 64)]
)
def test_both_operands_are_transposed_out_of_larger_matrices(chip, dtype, k):
    a, b = integers((80, 96), dtype, 1), integers((80, 96), dtype, 2)

    def body(out, *staged):
        left, right = local(staged[0].dtype, P.A2), local(staged[0].dtype, P.B2)
        asc.load_data(left, staged[0], Load3d([0] * 4, 1, 80, 96, 64, k, 32, 16, en_transpose=True))
        registers.set_fmatrix(80, 1, [0] * 4, cp.FmatrixMode.FMATRIX_RIGHT)
        params = Load3d(channel_size=96, k_extension=32, m_extension=k, f_matrix_ctrl=True)
        if chip == A2:
            asc.load_data(right, staged[1], params, KEEP_BOTH)
        else:
            registers.set_load_data_repeat_with_stride(cp.LoadDataRepeatParamWithStride(dst_stride=2))
            cube.load_data_with_stride(right, staged[1], params, KEEP_BOTH)
        multiply_out(out, left, right, 64, 32, k, k_direction_align=True)

    c = filled((64, 32), 0, "i4" if dtype == "i1" else "f4")
    assert_clean(from_l1(body, c, nz(a), nz(b), chip=chip))
    np.testing.assert_array_equal(c, a[16 : 16 + k, 32:].T.astype("f4") @ b[:k, :32])


def unrolled(matrix, shape, load, chip=A2):
    """What `load` leaves in L0A, by way of a product with the identity."""

    def body(out, staged, identity):
        load(left := local(asc.half, P.A2), staged)
        multiply_out(out, left, load_whole(P.B2, identity), *shape, shape[1])

    assert_clean(from_l1(body, c := filled(shape), nz(matrix), nz(np.eye(shape[1], dtype="f2")), chip=chip))
    return c


MATRIX = np.arange(48 * 48).reshape(48, 48).astype("f2")
SKIPPING = np.r_[0:16, 32:48]


@pytest.mark.parametrize("chip", [A2, V950])
@pytest.mark.parametrize(("along_k", "expected"), [(0, MATRIX[SKIPPING, :16]), (1, MATRIX[:16, SKIPPING])])
def test_repeats_make_one_matrix(chip, along_k, expected):
    def load(left, staged):
        registers.set_load_data_repeat(cp.LoadDataRepeatParam(2, 2, along_k))
        asc.load_data(left, staged, Load3d([0] * 4, 1, 48, 48, 16, 16))

    np.testing.assert_array_equal(unrolled(MATRIX, expected.shape, load, chip), expected)


def test_the_packed_record_takes_the_map_and_the_padding_from_registers():
    def load(left, staged):
        registers.set_fmatrix(1, 48, [20, 0, 0, 0])
        registers.set_load_data_padding_value(7, asc.half)
        extents = 16 | 16 << 16 | 32 << 32 | 3 << 48
        asc.load_data(left, staged, cp.LoadData3DParamsV2Pro(48, ext_config=extents, filter_config=0x010101010102))

    expected = np.pad(MATRIX, ((20, 0), (0, 0)), constant_values=7)[6:38:2, 32:]
    np.testing.assert_array_equal(unrolled(MATRIX, (16, 16), load), expected)


@pytest.mark.parametrize("is_reset", [False, True])
def test_reading_wraps_at_the_boundary(is_reset):
    def load(left, staged):
        registers.set_load_data_boundary(48 * 32)
        if is_reset:
            asc.init_soc_state()
        asc.load_data(left, staged, Load3d([0] * 4, 1, 48, 48, 32, 48))

    expected = MATRIX[:, :32] if is_reset else np.tile(MATRIX[:, :16], 2)
    np.testing.assert_array_equal(unrolled(MATRIX, (48, 32), load), expected)


def test_it_reads_only_the_pixels_under_the_filter():
    def kernel(written):
        staged = local(asc.half, P.A1, 64 * 16)
        cube.fill(staged[16 * written], cp.InitConstValueParams(4, 1, 1, 1))
        asc.load_data(local(asc.half, P.A2), staged, Load3d([0] * 4, 8, 8, 16, 16, 16, stride_w=2, stride_h=2))

    def has_race(written):
        return "race" in {finding.code for finding in ascsim.launch(kernel, written, chip=A2).findings}

    assert [has_race(pixel) for pixel in (0, 1, 8, 16)] == [True, False, False, True]


@pytest.mark.parametrize(
    ("chip", "dtype", "params", "code", "words"),
    [
        (A2, asc.half, Load3d([0] * 4, 4, 4, 18, 16, 16), "field-range", "channel_size"),
        (A2, asc.half, Load3d([0] * 4, 4, 4, 32, 16, 16, 8), "field-range", "k_start_pt"),
        (A2, asc.half, Load3d([0] * 4, 4, 4, 16, 16, 16, filter_w=5), "field-range", "does not fit"),
        (A2, asc.half, Load3d([0] * 4, 4, 4, 16, 65535, 65535), "field-range", "no L0 holds"),
        (A2, asc.half, Load3d([0] * 4, 4, 4, 16, 16, 16, f_matrix_ctrl=True), "unsupported", "FMATRIX_RIGHT"),
        (A2, asc.int8, Load3d([0] * 4, 8, 4, 32, 32, 32, en_transpose=True), "unsupported", "that transposes"),
        (V950, asc.half, cp.LoadData3DParamsV2Pro(32, ext_config=32 | 16 << 16), "unsupported", "dst_stride"),
    ],
)
def test_what_cannot_be_unrolled(chip, dtype, params, code, words):
    def kernel():
        registers.set_fmatrix(4, 4, [0] * 4)
        asc.load_data(local(dtype, P.A2), local(dtype, P.A1), params)

    assert_among(ascsim.launch(kernel, chip=chip), code, words)
