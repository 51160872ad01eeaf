"""The unit flag of each block of L0C, and the pitch at which each Mmad leaves its result."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import ascsim
from ascsim import lang as asc
from tests.support import P, codes, message
from tests.support.benches import assert_among, assert_clean, assert_only, drain, filled, on_cube

Fix, Mmad = asc.FixpipeParamsV220, asc.MmadParams
A, B = np.random.default_rng(1).integers(-3, 4, (2, 64, 16)).astype("f2")


def run(body, shape=(64, 64)):
    c = filled(shape)
    return on_cube(body, A, B, c), c


@settings(max_examples=25)
@given(st.permutations([(row, column) for row in (0, 32) for column in (0, 16, 32, 48)]), st.integers(1, 3))
def test_a_result_may_leave_in_parts_in_any_order(parts, steps):
    def body(out, sums, a, b):
        for _ in range(2):
            for step in range(steps):
                asc.mmad(sums, a, b, Mmad(64, 64, 16, 2 + (step == steps - 1), cmatrix_init_val=step == 0))
            for row, column in parts:
                asc.fixpipe(out[row * 64 + column], sums[column * 64 + row * 16], Fix(16, 32, 64, 64, unit_flag=3))
            asc.pipe_barrier(asc.PipeID.PIPE_FIX)

    result, c = run(body)
    assert_clean(result)
    np.testing.assert_array_equal(c, steps * (A @ B.T))


def with_flags(mmads, fixpipes, columns=64):
    def body(out, sums, a, b):
        for flag in mmads:
            asc.mmad(sums, a, b, Mmad(64, 64, 16, flag))
        for flag in fixpipes:
            asc.fixpipe(out, sums, Fix(columns, 64, 64, columns, unit_flag=flag))
            asc.pipe_barrier(asc.PipeID.PIPE_FIX)

    return run(body, (64, columns))[0]


@pytest.mark.parametrize(("mmads", "fixpipes"), [([3], [3]), ([2, 3], [3]), ([3], [2, 3])])
def test_flags_that_pair_up_are_clean(mmads, fixpipes):
    assert_clean(with_flags(mmads, fixpipes))


@pytest.mark.parametrize(("mmads", "fixpipes"), [([2], [2]), ([2], [3]), ([0], [3]), ([3], [3, 3])])
def test_a_fixpipe_hangs_on_flags_that_are_not_up(mmads, fixpipes):
    result = with_flags(mmads, fixpipes)
    assert_among(result, "deadlock", "no mmad has raised", "unit_flag 3")
    assert "missing set" not in message(result, "deadlock")


def test_an_mmad_hangs_on_flags_that_are_not_lowered():
    assert_among(with_flags([3, 3], [2]), "deadlock", "no fixpipe lowers")


@pytest.mark.parametrize(("fixpipes", "columns", "blocks"), [([2], 64, 32), ([3], 48, 8)])
def test_a_flag_that_is_left_up_is_told_to_be_stored_and_not_waited_for(fixpipes, columns, blocks):
    result = with_flags([3], fixpipes, columns)
    assert_only(result, "flag-leak", f"{blocks} blocks", "unit_flag=3 in fixpipe")
    assert "Wait" not in message(result, "flag-leak")


@pytest.mark.parametrize("m", [1, 5, 8, 9, 17, 40])
def test_a_ragged_result_leaves_no_flag_up(m):
    def body(out, sums, a, b):
        for _ in range(2):
            asc.mmad(sums, a, b, Mmad(m, 64, 16, 3))
            asc.fixpipe(out, sums, Fix(64, m, -m % 16 + m, 64, unit_flag=3))
            asc.pipe_barrier(asc.PipeID.PIPE_FIX)
            asc.pipe_barrier(asc.PipeID.PIPE_M)

    assert_clean(run(body, (m, 64))[0])


@pytest.mark.parametrize("after_a_full_tile", [False, True])
@pytest.mark.parametrize(("m", "wrong", "right"), [(16, 64, 16), (32, 64, 32), (20, 20, 32)])
def test_fixpipe_must_read_at_the_pitch_of_its_mmad(after_a_full_tile, m, wrong, right):
    def tail(src_stride):
        def body(out, sums, a, b):
            for rows in [64] * after_a_full_tile + [m]:
                asc.mmad(sums, a, b, Mmad(rows, 64, 16))
                drain()
            asc.fixpipe(out, sums, Fix(64, m, src_stride, 64))

        return run(body, (m, 64))

    (faulty, _), (twin, c) = tail(wrong), tail(right)
    assert_only(faulty, "uninitialised-read", f"src_stride of {wrong}", f"16: {right}")
    assert (len(faulty.findings), twin.findings, c.tolist()) == (1, (), (A[:m] @ B.T).tolist())


def test_sums_are_added_at_one_pitch_to_what_an_mmad_began():
    def sums_of(*steps):
        def body(out, sums, a, b):
            for m, from_zero in steps:
                asc.mmad(sums, a, b, Mmad(m, 64, 16, cmatrix_init_val=from_zero))
                drain()

        return run(body)[0]

    assert_only(sums_of((64, True), (32, False)), "uninitialised-read", "the same m")
    assert_only(sums_of((64, False)), "uninitialised-read", "cmatrix_init_val")
    assert codes(sums_of((64, True), (64, False), (32, True), (32, False))) == []


@pytest.mark.parametrize(("m", "n"), [(64, 16), (16, 64), (16, 32)])
def test_fixpipe_may_not_read_on_into_an_older_result(m, n):
    def tail(m, n):
        def body(out, sums, a, b):
            for side in (64, 16):
                asc.mmad(sums, a, b, Mmad(side, side, 16))
                drain()
            asc.fixpipe(out, sums, Fix(n, m, 16, n))

        return run(body, (m, n))[0]

    assert_only(tail(m, n), "uninitialised-read", "16 x 16", "Lower m_size and n_size")
    assert_clean(tail(16, 16))


def test_the_unit_flag_keeps_a_result_until_its_fixpipe_comes():
    def body(out, sums, a, b):
        for m in (64, 16):
            asc.mmad(sums, a, b, Mmad(m, 64, 16, 3))
            asc.pipe_barrier(asc.PipeID.PIPE_M)
        for row, m in ((0, 64), (64, 16)):
            asc.fixpipe(out[row * 64], sums, Fix(64, m, m, 64, unit_flag=3))

    result, c = run(body, (80, 64))
    assert (result.findings, c.tolist()) == ((), (np.vstack([A, A[:16]]) @ B.T).tolist())


def test_one_row_of_fractals_is_no_vector():
    def kernel(m):
        a, b = (asc.LocalTensor(asc.half, position, 0, 512) for position in (P.A2, P.B2))
        for tile, rows in ((a, 1), (b, 16)):
            asc.load_tile(tile, asc.LocalTensor(asc.half, P.A1, 0, 512), rows, 32, 16)
        asc.mmad(asc.LocalTensor(asc.float32, P.CO1, 0, 256), a, b, Mmad(m, 16, 32))

    assert_only(ascsim.launch(kernel, 1, checks="cheap"), "unsupported", "m = 2")
    assert_clean(ascsim.launch(kernel, 2, checks="cheap"))


def test_fixpipe_may_take_some_columns_and_rows_but_no_more_than_there_are():
    def part(first_row, params):
        def body(out, sums, a, b):
            asc.mmad(sums, a, b, Mmad(32, 64, 16))
            drain()
            asc.fixpipe(out, sums[16 * first_row], params)

        return run(body, (params.m_size, 32))[0]

    assert_clean(part(0, Fix(32, 32, 64, 32)))
    assert_clean(part(16, Fix(32, 16, 32, 32)))
    assert_only(part(16, Fix(32, 32, 32, 32)), "uninitialised-read", "reads 32 rows", "Lower m_size")


def test_only_the_last_mmad_of_a_sum_may_hand_it_over():
    def two_steps(first_flag):
        def body(out, sums, a, b):
            asc.mmad(sums, a, b, Mmad(64, 64, 16, first_flag))
            asc.mmad(sums, a, b, Mmad(64, 64, 16, 3, cmatrix_init_val=False))
            asc.fixpipe(out, sums, Fix(64, 64, 64, 64, unit_flag=3))

        return run(body)[0]

    assert_among(two_steps(3), "race", "unfinished", "unit_flag 2")
    assert_clean(two_steps(2))


@pytest.mark.parametrize(("is_bare", "races"), [(False, False), (True, True)])
def test_only_the_librarys_fixpipe_waits_for_the_one_before(is_bare, races):
    def kernel(y):
        y, sums = asc.GlobalTensor(y), asc.LocalTensor(asc.float32, asc.TPosition.CO1, 0, 256)
        for _ in range(2):
            if is_bare:
                asc.copy_out(y, sums, asc.DataCopyCO12DstParams(16, 16, 32, 16))
            else:
                asc.fixpipe(y, sums, asc.FixpipeParamsV220(16, 16, 16, 16))

    findings = ascsim.launch(kernel, ascsim.Placeholder(256, "fp32"), chip="910B1").findings
    assert any(finding.code == "race" for finding in findings) == races
