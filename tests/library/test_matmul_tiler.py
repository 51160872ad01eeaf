"""The search for a TCubeTiling, against the rules that CANN's manual gives for one, and cases worked out on paper."""

import math

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ascsim.base.arith import ceildiv
from ascsim.base.dtypes import float16, float32, int8
from ascsim.base.errors import BuildError
from ascsim.hardware.models import load_chip
from ascsim.library.matmul.tiler.request import (
    UNSET,
    Axes,
    MatmulConfigParams,
    Matrix,
    MatrixMadType,
    NoTilingError,
    Platform,
    Request,
    ScheduleType,
)
from ascsim.library.matmul.tiler.search import can_avoid_l1_conflicts, find_tiling
from ascsim.recorder.positions import TPosition

A2, V950, V310P = (Platform.of(load_chip(name)) for name in ("910B1", "950PR", "310P3"))
HALF, TURNED = Matrix(dtype=float16), Matrix(dtype=float16, is_transposed=True)
SIZES = st.integers(1, 300) | st.integers(1, 9000) | st.integers(1, 64).map(lambda blocks: 128 * blocks)


def product(m, n, k, **changes):
    return Request(A2, HALF, HALF, stored=Axes(m, n, k), given=Axes(m, n, k))._replace(**changes)


@st.composite
def requests(draw):
    dtype = draw(st.sampled_from([float16, float32, int8]))
    a, b = (Matrix(dtype=dtype, is_transposed=draw(st.booleans())) for _ in range(2))
    request = product(draw(SIZES), draw(SIZES), draw(SIZES), a=a, b=b, platform=draw(st.sampled_from([A2, V950])))
    request = request._replace(cores=draw(st.sampled_from([1, 8, 20, 48])), splits_k=draw(st.booleans()))
    return request._replace(has_bias=draw(st.booleans()), given=draw(st.sampled_from([request.given, UNSET])))


@settings(max_examples=400)
@given(requests())
def test_a_tiling_covers_the_product_and_fits_the_buffers(request):
    t, room, size = find_tiling(request), request.platform, request.a.dtype.sizeof()
    shares = t.single_core_m, t.single_core_n, t.single_core_k
    assert math.prod(map(ceildiv, request.shape, shares)) <= t.used_core_num <= request.cores
    assert request.splits_k or t.single_core_k == request.shape.k
    assert t.base_m % 16 == t.base_n % 16 == t.base_k * size % 32 == 0
    assert t.base_m * t.base_k * size * t.db_l0a <= room.l0a
    assert t.base_n * t.base_k * size * t.db_l0b <= room.l0b
    assert t.base_m * t.base_n * 4 * t.db_l0c <= room.l0c
    assert (t.base_m * t.depth_a1 + t.base_n * t.depth_b1) * t.base_k * size <= t.share_l1_size <= room.l1
    assert t.depth_a1 / (t.step_m * t.step_k_a) in (1, 2)
    assert t.step_m == 1 or t.step_k_a * t.base_k >= t.single_core_k
    assert t.step_n == 1 or t.step_k_b * t.base_k >= t.single_core_k or t.base_k == 8


def test_a_large_product_gets_the_block_that_fills_l0c_and_half_of_l0b():
    tiling = find_tiling(product(4096, 6144, 4096, cores=24))
    assert (tiling.used_core_num, tiling.base_m, tiling.base_n, tiling.base_k) == (24, 128, 256, 64)
    assert tiling.single_core_m * tiling.single_core_n * 24 == 4096 * 6144


def test_what_fits_l1_is_loaded_once():
    tiling = find_tiling(product(256, 256, 256))
    assert tiling.share_l1_size == 2 * 256 * 256 * 2
    assert (tiling.step_m * tiling.base_m, tiling.step_k_a * tiling.base_k) == (256, 256)


def test_a_thin_product_is_split_along_k_only_if_asked():
    assert find_tiling(product(16, 16, 16384, b=TURNED, cores=8)).used_core_num == 1
    assert find_tiling(product(16, 16, 16384, b=TURNED, cores=8, splits_k=True)).single_core_k == 2048


def test_an_operand_in_tscm_takes_none_of_the_l1_on_offer():
    tiling = find_tiling(product(128, 128, 64, a=HALF._replace(position=TPosition.TSCM)))
    assert tiling.share_l1_size == 128 * 64 * 2


def test_the_310p_needs_ub_for_a_block_of_the_result():
    tiling = find_tiling(product(64, 32, 16, platform=V310P))
    assert (tiling.trans_length, tiling.share_ub_size) == (64 * 32 * 4, 64 * 32 * 4)


def test_an_outer_product_leaves_room_for_two_blocks_of_the_result():
    tiling = find_tiling(product(512, 512, 64, config=MatmulConfigParams(schedule_type=ScheduleType.OUTER_PRODUCT)))
    assert 2 * tiling.base_m * tiling.base_n * 4 == A2.l0c


@pytest.mark.parametrize(("k", "can"), [(128, True), (384, False)])
def test_single_buffers_share_the_first_half_of_l1(k, can):
    request = product(256, 256, k)
    assert can_avoid_l1_conflicts(request, find_tiling(request)) == can


@pytest.mark.parametrize(
    ("changes", "reason"),
    [
        ({"given": Axes(0, 64, 64)}, "they are 0, 64 and 64"),
        ({"given": UNSET, "stored": UNSET}, "must all be set"),
        ({"cores": 0}, "0 cores"),
        ({"fixed_base": Axes(256, 256, None)}, "262144 bytes of L0C, which has 131072"),
        ({"fixed_base": Axes(128, None, 512)}, "131072 bytes of L0A"),
        ({"fixed_base": Axes(16, 512, None), "has_bias": True}, "holds 256 columns"),
        ({"given": Axes(32, 512, 512), "fixed_base": Axes(64, None, None)}, "with baseM 64 .* share of 32 x 512"),
        ({"batches": 2}, "a batch of 2 takes 2097152 bytes of L1"),
        ({"config": MatmulConfigParams(schedule_type=ScheduleType.OUTER_PRODUCT)}, "all of K in one base block"),
    ],
)
def test_a_request_that_cannot_be_met_is_told_why(changes, reason):
    with pytest.raises(NoTilingError, match=reason):
        find_tiling(product(512, 512, 512, **changes))


def test_mx_is_refused_by_name():
    with pytest.raises(BuildError, match="MXMODE"):
        find_tiling(product(64, 64, 64, mad=MatrixMadType.MXMODE))


@pytest.mark.parametrize(("cores", "m", "k"), [(1, 384, 192), (1, 500, 250), (8, 768, 384), (2, 4000, 1000)])
def test_n_buffer_33_keeps_three_by_three_blocks_of_a(cores, m, k):
    config = MatmulConfigParams(schedule_type=ScheduleType.N_BUFFER_33)
    t = find_tiling(product(m, 1024, k, cores=cores, splits_k=True, config=config))
    assert t.step_m == ceildiv(t.single_core_m, t.base_m) <= 3
    assert t.step_k_a == t.step_k_b == ceildiv(t.single_core_k, t.base_k) <= 3
    assert (t.depth_a1, t.used_core_num <= cores, t.share_l1_size <= A2.l1) == (t.step_m * t.step_k_a, True, True)


def test_n_buffer_33_does_without_the_stored_shape():
    config = MatmulConfigParams(schedule_type=ScheduleType.N_BUFFER_33)
    assert find_tiling(product(768, 1024, 192, cores=8, config=config, stored=UNSET)).single_core_m == 384
