"""Loads into L1 that are more than a plain copy, worked out on paper."""

import pytest

import ascsim
from ascsim import lang as asc
from tests.support import PAPER, P

ROWS = 64
FREE = dict.fromkeys(["nd2nz_row_cycles", "nd2nz_split_cycles", "nd2nz_shift_cycles", "nd2nz_unaligned_cycles"], 0)


def mte2_cycles(load, dtype, l2, **figures):
    def kernel(x):
        load(asc.LocalTensor(dtype, P.A1, 0, 0), asc.GlobalTensor(x))

    x, chip = ascsim.Placeholder(1 << 20, dtype), PAPER.override(FREE | figures)
    return ascsim.launch(kernel, x, chip=chip, l2=l2, checks="cheap").summary.pipes()["mte2_us"] * 1000


def converting(first, length):
    return lambda dst, src: asc.data_copy(dst, src[first], asc.Nd2NzParams(1, ROWS, length, 0, 2048, ROWS, 1, 0))


@pytest.mark.parametrize(
    ("first", "length", "requests", "shifts"),
    [(0, 512, 1, 0), (0, 416, 3, 0), (256, 512, 2, 0), (128, 512, 3, 0), (64, 512, 4, 1)],
)
def test_a_converted_row_is_cut_at_lines_and_then_into_exact_pieces(first, length, requests, shifts):
    cycles = mte2_cycles(converting(first, length), asc.int8, "warm", nd2nz_request_cycles=10, nd2nz_shift_cycles=3)
    assert cycles == pytest.approx(ROWS * (10 * requests + 3 * shifts))


def test_a_converting_load_draws_more_from_l2():
    cycles = mte2_cycles(converting(0, 512), asc.int8, "warm", l2_gb_per_s=16, nd2nz_l2_cost=1.5)
    assert cycles == pytest.approx(ROWS * 512 * 1.5 / 16)


@pytest.mark.parametrize(
    ("pitch", "length", "factor"),
    [(8192, 512, 3.75), (4096, 512, 1.75), (12288, 512, 1.75), (2048, 512, 1), (8704, 512, 1), (8192, 4096, 2)],
)
def test_rows_a_large_power_of_two_apart_draw_more_from_l2(pitch, length, factor):
    def load(dst, src):
        asc.data_copy(dst, src, asc.DataCopyParams(ROWS, length // 32, (pitch - length) // 32, 0))

    cycles = mte2_cycles(load, asc.int8, "warm", l2_gb_per_s=16, l2_conflict_pitch_bytes=8192, l2_conflict_cost=4)
    assert cycles == pytest.approx(ROWS * length * factor / 16)


@pytest.mark.parametrize(("pitch", "fetches"), [(128, ROWS * 16 / 512), (512, ROWS * 16 / 512), (1024, ROWS)])
def test_rows_of_scales_share_a_fetch_only_if_they_are_close(pitch, fetches):
    def load(dst, src):
        asc.copy_scales(dst, src, ROWS, 16, pitch)

    assert mte2_cycles(load, asc.mxscale, "cold", nd2nz_miss_request_cycles=100) == pytest.approx(100 * fetches)
