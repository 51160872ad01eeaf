"""The control register, and the functions from inside the vendor's basic API. The cases are in calls/inner.cpp."""

import numpy as np
import pytest

from ascsim import lang as asc
from ascsim.base.errors import BuildError
from tests.ascendc.calls.cases import run
from tests.support.cpp import assert_same_program

MOST, INF = 65504, np.inf


def overflowed(case):
    """Rows: to nearest even, to nearest, up, down, to zero, and the first doubled. 65520 is halfway to infinity."""
    x, z = np.zeros(16, np.float32), np.zeros((6, 16), np.float16)
    x[:4] = 65510, 65520, -1e6, 40000
    run(case, x, z)
    return z[:, :4].tolist()


def test_overflow_can_give_infinity_as_ieee_754_rounds():
    nearest, up, down = [MOST, INF, -INF, 40000], [INF, INF, -MOST, 40000], [MOST, MOST, -INF, 40000]
    inward, doubled = [MOST, MOST, -MOST, 40000], [INF, INF, -INF, INF]
    assert overflowed("infinite_overflow") == [nearest, nearest, up, down, inward, doubled]


def test_overflow_saturates_again_once_the_register_is_restored():
    assert overflowed("restored_overflow") == [[MOST, MOST, -MOST, 40000]] * 5 + [[MOST, MOST, -MOST, MOST]]


def test_other_bits_of_the_control_register_are_refused():
    with pytest.raises(BuildError, match="any bit of CTRL but 48"):
        run("other_control_bit")


def test_inner_calls_issue_what_the_public_ones_do():
    x, (ours, theirs) = np.arange(64, dtype=np.float32), np.zeros((2, 64), np.float32)
    assert_same_program(run("inner_calls", x, ours), run("public_calls", x, theirs))
    assert ours.any()
    assert ours.tobytes() == theirs.tobytes()


def test_the_address_of_a_buffer():
    z = np.zeros(2, np.uint32)
    run("buffer_address", z=z)
    assert z.tolist() == [96, 64]


def test_init_output_stores_255_blocks_at_a_time():
    z = np.zeros(4300, np.float32)
    result = run("initial_output", z=z, checks="all")
    assert np.flatnonzero(z == 1.5).tolist() == [*range(3, 4103), *range(4200, 4207)]
    assert {each.gm.pattern.nbytes for each in result.plan.program.instructions if each.gm} == {8160, 80, 28}
    assert [each.code for each in result.findings] == ["unwritten-output"]


def test_an_array_that_is_passed_twice_may_be_written_in_part():
    z = np.zeros(4300, np.float32)
    assert not run("initial_output", z, z, checks="all").findings


def test_an_event_id_that_was_never_set_is_a_warning():
    assert {(each.code, each.severity) for each in run("wild_event_id").findings} == {("field-range", "warning")}


def test_filler_that_repeats_one_element_may_be_broadcast():
    x, z = np.arange(5, 69, dtype=np.float32), np.zeros(64, np.float32)
    assert not run("filler_as_a_broadcast", x, z, checks="all").findings
    assert (z == 6).all()
    assert [each.code for each in run("filler_as_data", x, z, checks="all").findings] == ["uninitialised-read"]


@pytest.mark.parametrize(("kernel_type", "severity"), [("AIV_ONLY", "warning"), ("AIC_ONLY", "error")])
def test_a_second_pipe_hangs_only_a_cube_core(kernel_type, severity):
    findings = run("two_pipes", kernel_type=asc.KernelType[kernel_type]).findings
    assert [each.severity for each in findings if each.code == "queue-misuse"] == [severity]


def test_intrinsics_take_their_padding_mask_and_count_from_registers():
    x, z = np.arange(10, 18, dtype=np.float32), np.ones((3, 8), np.float32)
    run("register_intrinsics", x, z)
    assert z.tolist() == [[11, 13, -2.5, -2.5, 0, 0, 0, 0], [10, 11, 14, 0, 0, 0, 0, 0], [13, 11, 0, 0, 0, 0, 0, 0]]
