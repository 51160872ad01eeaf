"""CreateVecIndex, Sort, Extract, Transpose with a record, and the copies that are made of several."""

from functools import partial

import numpy as np
import pytest

import ascsim
from ascsim import lang as asc
from ascsim.lang import sorting
from ascsim.lang.vector import create_vec_index
from ascsim.lang.vector_params import Nz2NdParamsFull, SliceInfo, TransposeParamsExt
from ascsim.library.transpose import TransposeType
from tests.support import ub
from tests.support.benches import A2, CHIPS, V310, V950, assert_clean, assert_only, drain, filled, on_vector

strictly = partial(ascsim.launch, auto_sync=False)
each_chip = pytest.mark.parametrize("chip", CHIPS)


@each_chip
@pytest.mark.parametrize("dtype", ["f4", "i2"])
@pytest.mark.parametrize("count", [3, 37, 128, 300])
def test_an_index_counts_up(chip, dtype, count):
    out = filled(320, -1, dtype)
    assert_clean(on_vector(lambda x: create_vec_index(x, 5, count), out, chip=chip, run=strictly))
    assert out.tolist() == [*range(5, 5 + count), *[-1] * (320 - count)]


@each_chip
@pytest.mark.parametrize(("mask", "lanes"), [(19, range(19)), ([1 << 40 | 6, 0], [1, 2, 40])])
def test_an_index_counts_masked_lanes_too(chip, mask, lanes):
    out, expected = filled(512, -1, "i4"), filled(512, -1, "i4")
    for repeat in range(3):
        for lane in lanes:
            expected[repeat * 128 + lane // 8 * 16 + lane % 8] = 10 + repeat * 64 + lane
    assert_clean(on_vector(lambda x: create_vec_index(x, 10, mask, 3, 2, 16), out, chip=chip, run=strictly))
    np.testing.assert_array_equal(out, expected)


@pytest.mark.parametrize(("chip", "dtype"), [(A2, "f4"), (V950, "f2"), (V310, "f4"), (V310, "f2")])
@pytest.mark.parametrize("repeats", [1, 2, 4, 5, 13, 16, 17, 70])
def test_a_full_sort_is_stable_and_extract_parts_its_records(chip, dtype, repeats):
    count = (16 if chip == V310 else 32) * repeats
    scores = np.random.default_rng(0).integers(-99, 99, count).astype(dtype)
    values, indices = scores.copy(), np.arange(count, dtype="u4")

    size = 8 * count if chip == V310 else 8 * count // scores.itemsize

    def body(x, order):
        records, tmp, spare = (ub(40_000 * place, size, x.dtype) for place in (2, 3, 4))
        joined = tmp[0]
        sorting.concat(joined, x, spare, repeats)
        sorting.sort(records, joined, order, tmp, repeats, is_full_sort=True)
        sorting.extract(x, order, records, repeats)

    assert_clean(on_vector(body, values, indices, chip=chip, run=strictly))
    np.testing.assert_array_equal(indices, np.argsort(-scores, kind="stable"))
    np.testing.assert_array_equal(values, scores[indices])


@each_chip
@pytest.mark.parametrize("dtype", ["f4", "u1"])
def test_images_go_to_channels_last_and_back(chip, dtype):
    first = np.arange(2 * 3 * 32).astype(dtype)
    last, again = np.zeros_like(first), np.zeros_like(first)

    def body(x, y, z):
        tmp = ub(1 << 17, 7 * 1024, asc.uint8)
        asc.transpose(y, x, tmp, TransposeParamsExt(2, 3, 4, 8, TransposeType.TRANSPOSE_NCHW2NHWC))
        asc.transpose(z, y, tmp, TransposeParamsExt(2, 3, 4, 8, TransposeType.TRANSPOSE_NHWC2NCHW))

    assert_clean(on_vector(body, first, last, again, chip=chip))
    np.testing.assert_array_equal(last, first.reshape(2, 3, 32).transpose(0, 2, 1).ravel())
    np.testing.assert_array_equal(again, first)


def test_a_transposition_needs_its_scratch():
    params = TransposeParamsExt(1, 2, 2, 4, TransposeType.TRANSPOSE_NCHW2NHWC)
    result = on_vector(lambda x, y, tmp: asc.transpose(y, x, tmp, params), filled(16), filled(16), filled(8))
    assert_only(result, "out-of-bounds", "2,048 bytes")


@pytest.mark.parametrize("gap", [7, 8])
def test_slices_go_in_and_out(gap):
    source, out = np.arange(3 * 88, dtype="f4").reshape(3, 88), np.zeros((3, 88), "f4")
    outside = [SliceInfo(16, 63 + gap, gap, 3, 88), SliceInfo(0, 2, 1, 1, 3)]
    inside = [SliceInfo(0, 47, 0, 3, 48), SliceInfo(0, 1, 0, 1, 2)]

    def kernel(x, y):
        tile = ub(0, 96)
        asc.data_copy(tile, asc.GlobalTensor(x), inside, outside, 2)
        drain()
        asc.data_copy(asc.GlobalTensor(y), tile, outside, inside, 2)

    assert_only(strictly(kernel, source, out), "unwritten-output")
    kept = np.zeros((3, 88), bool)
    kept[::2, 16:40] = kept[::2, 40 + gap : 64 + gap] = True
    np.testing.assert_array_equal(out, np.where(kept, source, 0))


@each_chip
@pytest.mark.parametrize("dtype", ["f2", "f4"])
def test_fractals_are_stored_as_rows(chip, dtype):
    matrices, out = np.arange(2 * 16 * 32).reshape(2, 16, 32).astype(dtype), np.zeros((2, 16, 48), dtype)

    def kernel(x, y):
        tile = ub(0, matrices.size, x.dtype)
        asc.data_copy(tile, asc.GlobalTensor(x), matrices.size)
        drain()
        asc.data_copy(asc.GlobalTensor(y), tile, Nz2NdParamsFull(2, 13, 32, 2, 16, 48, 16 * 48))

    fractals = matrices.reshape(2, 16, 2, 16).transpose(0, 2, 1, 3).copy()
    assert_only(strictly(kernel, fractals, out, chip=chip), "unwritten-output")
    np.testing.assert_array_equal(out[:, :13, :32], matrices[:, :13])
    assert np.count_nonzero(out) == 2 * 13 * 32 - 1
