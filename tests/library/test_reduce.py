"""The reductions by a pattern against NumPy, with no help from auto-sync. Padding is left unwritten."""

import numpy as np
import pytest

import ascsim
from ascsim import lang as asc
from ascsim.lang import adv
from tests.support import ub
from tests.support.benches import A2, V310, V950, assert_clean, assert_only, drain, filled, on_vector

AR, RA = adv.ReducePattern.AR, adv.ReducePattern.RA


def check(fold, pattern, shape, dtype="f4", reuses=False, chip=A2):
    (rows, columns), block = shape, 32 // np.dtype(dtype).itemsize
    pitch, count = columns + -columns % block, shape[1 - pattern]
    matrix = np.random.default_rng(0).integers(-900, 900, shape).astype(dtype)
    padded = np.full((rows, pitch), -5000 if fold == "min" else 5000, dtype)
    padded[:, :columns] = matrix
    out, is_ragged = filled(count + -count % block, 0, dtype), chip != V310

    def kernel(x, y):
        src, dst = ub(0, padded.size, x.dtype, "src"), ub(80 << 10, out.size, x.dtype, "dst")
        if is_ragged:
            gap = (pitch - columns) * out.itemsize
            asc.data_copy_pad(src, asc.GlobalTensor(x), asc.DataCopyExtParams(rows, matrix[0].nbytes, gap, 0))
        else:
            asc.data_copy(src, asc.GlobalTensor(x), padded.size)
        asc.duplicate(dst, 0, out.size)
        drain()
        scratch = ub(96 << 10, padded.nbytes, asc.uint8, "scratch")
        getattr(adv, f"reduce_{fold}")(dst, src, shape, True, scratch, pattern=pattern, is_reuse_source=reuses)
        drain()
        asc.data_copy(asc.GlobalTensor(y), dst, out.size)

    assert_clean(ascsim.launch(kernel, padded, out, chip=chip, auto_sync=False))
    np.testing.assert_array_equal(out[:count], getattr(matrix, fold)(int(pattern)))


ROWS = [(3, 5), (21, 7), (9, 8), (10, 16), (5, 43), (7, 64), (260, 70), (2, 300), (6, 128), (9, 333), (3, 4100)]


@pytest.mark.parametrize("reuses", [False, True])
@pytest.mark.parametrize("shape", ROWS, ids=str)
@pytest.mark.parametrize(("fold", "dtype"), [("sum", "f4"), ("max", "f4"), ("min", "f2")])
def test_each_row_gives_one_result(fold, dtype, shape, reuses):
    check(fold, AR, shape, dtype, reuses)


@pytest.mark.parametrize("reuses", [False, True])
@pytest.mark.parametrize("shape", [(1, 20), (2, 8), (8, 70), (13, 21)], ids=str)
@pytest.mark.parametrize(("fold", "dtype"), [("sum", "f4"), ("max", "f2")])
def test_each_column_gives_one_result(fold, dtype, shape, reuses):
    check(fold, RA, shape, dtype, reuses)


@pytest.mark.parametrize("chip", [V310, V950])
@pytest.mark.parametrize("shape", [(11, 5), (5, 43), (9, 333)], ids=str)
@pytest.mark.parametrize(("fold", "dtype"), [("sum", "f4"), ("max", "f2")])
def test_the_other_chips_give_the_same(chip, shape, fold, dtype):
    check(fold, AR, shape, dtype, True, chip)
    check(fold, RA, shape, dtype, False, chip)


@pytest.mark.parametrize("pattern", [AR, RA])
@pytest.mark.parametrize("dtype", ["f4", "i4"])
def test_only_the_950_takes_packed_rows_and_integers(pattern, dtype):
    def body(src, dst):
        adv.reduce_sum(dst, src, (4, 6), False, pattern=pattern, is_reuse_source=True)

    src, dst = np.arange(24, dtype=dtype), filled(8, 0, dtype)
    assert_only(on_vector(body, src, dst), "unsupported", "src_inner_pad" if dtype == "f4" else "Cast to fp32")
    assert_clean(on_vector(body, src, dst, chip=V950))
    assert dst.tolist() == ([15, 51, 87, 123, 0, 0, 0, 0] if pattern == AR else [36, 40, 44, 48, 52, 56, 0, 0])


def test_the_source_is_kept_unless_it_may_be_reused():
    src = np.arange(4 * 200, dtype="f4")
    on_vector(lambda x, y, tmp: adv.reduce_sum(y, x, (4, 200), True, tmp, pattern=AR), src, filled(8), filled(512))
    np.testing.assert_array_equal(src, np.arange(4 * 200))
