"""The user's own code, under each compiler: its crashes, its pointers, and the values that it reads."""

import re
from functools import partial

import numpy as np
import pytest

import ascsim
from tests.support import codes, floats
from tests.support.cpp import COMPILERS, KERNELS, marked, run_case

FILE = KERNELS / "scalar.cpp"


@pytest.fixture(params=COMPILERS)
def run(request):
    return partial(run_case, FILE, compiler=request.param, checks="cheap")


def stop(mark, words):
    return pytest.raises(ascsim.KernelError, match=re.escape(f"{marked(FILE, mark)}: on AIV2, ") + f".*{words}")


@pytest.mark.parametrize(
    ("name", "mark", "words"),
    [
        ("null_pointer", "null", "null pointer"),
        ("used_division", "division", "division by zero"),
        ("division_as_a_bound", "bound", "division by zero"),
        ("division_by_a_constant", "constant", "division by zero"),
        ("division_into_a_pointer", "stored", "division by zero"),
        ("recursion", "recursion", "the stack overflows"),
        ("assertion", "assertion", "GetBlockIdx.. < 2"),
    ],
)
def test_a_crash_gives_the_line_and_the_core(run, name, mark, words):
    for tensors in ([], [floats(64), floats(64)]):
        with stop(mark, words):
            run(name, *tensors, block_dim=4)
    assert not run("value_as_an_operand").findings


def test_a_crash_gives_the_callers(run):
    with pytest.raises(ascsim.KernelError, match=re.escape(f"called from {marked(FILE, 'its caller')}")):
        run("null_pointer", block_dim=4)


@pytest.mark.parametrize("name", ["silent_loop", "busy_loop", "vain_poll"])
def test_an_endless_loop_gives_the_line_and_the_core(name):
    with stop(name.replace("_loop", "").replace("vain_", ""), "endless loop"):
        run_case(FILE, name, block_dim=4)


def test_a_division_by_zero_whose_result_is_unused_is_a_warning(run):
    z = np.zeros(64, np.int32)
    (finding,) = run("unused_division", z=z).findings
    assert (finding.severity, finding.locations, z[0]) == ("warning", (marked(FILE, "unused"),), 7)


@pytest.mark.parametrize(
    ("name", "mark"),
    [
        ("branch_on_a_value", "branch"),
        ("index_by_a_value", "index"),
        ("equality", "equal"),
        ("falling", "order"),
        ("rising", "order"),
        ("hint_by_a_value", "hint"),
    ],
)
def test_timing_only_refuses_a_kernel_that_depends_on_unknown_values(run, name, mark):
    with pytest.raises(ascsim.KernelError, match=re.escape(f"from 'x' at {marked(FILE, mark)}")):
        run(name, floats(64), floats(64))


def test_timing_only_reads_the_tensors_that_have_values(run):
    for value, offset in ((1, 32), (6, 64)):
        result = run("index_by_a_value", np.full(64, value, np.int32), floats(64))
        assert result.plan.program.cores[0].offsets.tolist() == [0, offset]


def test_an_unknown_value_may_be_an_operand(run):
    assert run("value_as_an_operand", floats(64), floats(64)).duration_us == run("value_as_an_operand").duration_us


def test_raw_pointers_read_and_write_the_chips_memory(run):
    x, z = np.arange(64, dtype=np.float32), np.ones(64, np.float32)
    assert not run("pointers", x, z).findings
    assert z[:21].tolist() == [*(x[15::-1] * 2 + 1), 2, 3, 6, 9, 1]


def test_a_raw_store_is_checked_at_its_own_line(run):
    (finding,) = run("pointer_out_of_bounds").findings
    assert (finding.code, finding.locations) == ("out-of-bounds", (marked(FILE, "stray"),))


def test_each_core_has_its_own_globals(run):
    z = np.zeros(64, np.int32)
    assert not run("globals", z=z, block_dim=4).findings
    assert z[::16].tolist() == [1, 2, 3, 4]


def test_a_core_that_polls_lets_the_others_run(run):
    z = np.zeros(1, np.int32)
    result = run("polling", np.zeros(64, np.int32), z, block_dim=2, checks="all")
    assert (z[0], codes(result, "error"), codes(result, "warning")) == (4, [], ["race", "unsupported"])


def test_the_checks_in_the_build_change_no_result(run):
    z = np.zeros(64, np.float32)
    run("interleaving", np.arange(64, dtype=np.float32), z)
    assert z[:4].tolist() == [8, 0, 9, 1]


def test_operators_work_on_whole_tensors(run):
    x, z = np.arange(1, 65, dtype=np.float32), np.zeros(64, np.float32)
    assert not run("operators", x, z).findings
    a, b = x[:32].astype(np.float64), x[32:]
    np.testing.assert_allclose(z[:32], (a - b) * a / b + a, rtol=1e-5)
