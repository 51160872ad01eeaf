"""The 950's paths between an AIC and its AIVs: Fixpipe to UB, and a copy from UB to L1."""

import numpy as np
import pytest

import ascsim
from ascsim import lang as asc
from tests.isa.cube_bench import integers, nz
from tests.support import E, P, sync
from tests.support.benches import A2, V950, assert_among, assert_clean

A, B = integers((32, 16), "f2", 1), integers((64, 16), "f2", 2)
C = A.astype("f4") @ B.T
A_IS_THERE, C_IS_THERE = 0, 1


def product(a, b, c, dual, sub_block, skipped):
    """Each AIV passes half of A to the cube core, and stores what it gets of the product."""
    left = asc.LocalTensor(asc.half, P.A1, 0, A.size)
    sums = asc.LocalTensor(asc.float32, P.VECIN, 1024, C.size // (2 if dual else 1))
    if asc.ascend_is_aic():
        right = asc.LocalTensor(asc.half, P.B1, 1024, B.size)
        l0a, l0b = asc.LocalTensor(asc.half, P.A2, 0, A.size), asc.LocalTensor(asc.half, P.B2, 0, B.size)
        l0c = asc.LocalTensor(asc.float32, P.CO1, 0, C.size)
        asc.data_copy(right, asc.GlobalTensor(b), B.size)
        sync(E.MTE2_MTE1)
        if skipped != A_IS_THERE:
            asc.cross_core_wait_flag(A_IS_THERE)
        asc.load_tile(l0a, left, 32, 16, 32)
        asc.load_tile(l0b, right, 64, 16, 64)
        sync(E.MTE1_M)
        asc.mmad(l0c, l0a, l0b, asc.MmadParams(32, 64, 16))
        sync(E.M_FIX)
        pitch = 32 if dual == 2 else 64
        asc.fixpipe(sums, l0c, asc.FixpipeParamsArch3510(64, 32, 32, pitch, dual_dst_ctl=dual, sub_block_id=sub_block))
        asc.cross_core_set_flag(C_IS_THERE, 2, asc.PipeID.PIPE_FIX)
        return
    own, half = asc.get_sub_block_idx(), asc.LocalTensor(asc.half, P.VECIN, 0, A.size // 2)
    asc.data_copy(half, asc.GlobalTensor(a)[own * half.size], half.size)
    sync(E.MTE2_MTE3)
    asc.data_copy(left[own * half.size], half, half.size)
    asc.cross_core_set_flag(A_IS_THERE)
    if skipped != C_IS_THERE or not own:
        asc.cross_core_wait_flag(C_IS_THERE)
    if dual or own == sub_block:
        asc.data_copy(
            asc.GlobalTensor(c)[asc.get_block_idx() // 2 * C.size + bool(dual) * own * sums.size], sums, sums.size
        )


def launch(dual=1, sub_block=False, skipped=None, chip=V950, blocks=2, **options):
    c = np.zeros((blocks, *C.shape), "f4")
    return ascsim.launch(product, nz(A), nz(B), c, dual, sub_block, skipped, chip=chip, block_dim=blocks, **options), c


@pytest.mark.parametrize(("dual", "sub_block"), [(0, False), (0, True), (1, False), (2, False)])
def test_data_goes_both_ways_without_gm(dual, sub_block):
    result, c = launch(dual, sub_block)
    assert_clean(result)
    wanted = np.stack(np.hsplit(C, 2)).reshape(C.shape) if dual == 2 else C
    np.testing.assert_array_equal(c, [wanted, wanted])


def test_writes_to_different_vector_cores_are_told_apart():
    def outlines(sub_block):
        return [i.outline for i in launch(0, sub_block)[0].plan.program.instructions if i.peers]

    assert outlines(False) == outlines(False) != outlines(True)


def test_a_later_wave_does_not_race_with_the_first():
    assert_clean(launch(blocks=3, hardware={"cube_cores": 1, "vector_cores": 2})[0])


@pytest.mark.parametrize(("skipped", "memory"), [(A_IS_THERE, "in L1"), (C_IS_THERE, "in UB")])
def test_a_missing_flag_is_a_race(skipped, memory):
    assert_among(launch(skipped=skipped)[0], "race", memory)


def test_two_targets_take_half_the_time_of_one():
    def busy_cycles(dual):
        report = launch(dual)[0].to_dict()
        return report["cores"][0]["pipes"]["FIX"]["busy_us"] * report["cycles"] / report["duration_us"]

    assert busy_cycles(0) - busy_cycles(1) == pytest.approx(C.nbytes / 2 / 128, abs=1)


def test_the_paths_need_a_950_and_two_aivs():
    assert_among(launch(chip=A2)[0], "unsupported", "from UB to L1")
    assert_among(launch(kernel_type=asc.KernelType.MIX_AIC_1_1)[0], "unsupported", "Declare MIX_AIC_1_2")
    assert_among(launch(dual=3)[0], "field-range", "dual_dst_ctl is 3")
