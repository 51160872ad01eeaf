"""Every finding from C++, at the user's own line."""

from typing import get_args

import pytest

import ascsim
from ascsim.program.findings import Code
from tests.support import cli, floats, message
from tests.support.cpp import KERNELS, marked, run_case
from tests.support.pages import page_data, source_line, stacks

FILE = KERNELS / "findings.cpp"


def run(name, **options):
    return run_case(FILE, name, **options)


def verdicts(result):
    return {(finding.code, finding.severity) for finding in result.findings}


@pytest.mark.parametrize("has_values", [True, False])
@pytest.mark.parametrize("code", [code for code in get_args(Code) if code != "unwritten-output"])
def test_a_fault_is_found_at_its_line(code, has_values):
    tensors = {} if has_values else {"x": floats(64), "z": floats(64)}
    result = run(code.replace("-", "_"), checks="all", **tensors)
    assert any(marked(FILE, code) in finding.locations for finding in result.findings if finding.code == code)


def test_an_output_that_is_half_written_has_its_parameters_name():
    result = run("unwritten_output", z=ascsim.Placeholder(64, "fp32", role="output"), checks="all")
    assert "'z'" in message(result, "unwritten-output")


def test_a_finding_has_the_callers_and_the_variables_names():
    (finding,) = run("out_of_bounds").findings
    assert finding.stacks[0][:2] == (marked(FILE, "out-of-bounds"), marked(FILE, "the caller"))
    assert "32 bytes past the end of 'tile'" in finding.message
    assert "'inQueue[1]'" in message(run("ub_overflow"), "ub-overflow")


def test_the_critical_path_and_the_page_have_lines_and_callers():
    result, line, caller = run("out_of_bounds"), marked(FILE, "out-of-bounds"), marked(FILE, "the caller")
    assert [line, caller] in [stack.split(" < ")[:2] for stack in result.to_dict()["critical_path"]["by_stack"]]
    result.save("run.ascsim")
    assert cli("show", "run.ascsim", "--html", "page.html").exit_code == 1
    data = page_data("page.html")
    assert (line, caller) in {stack[:2] for stack in stacks(data)}
    assert source_line(data, line).strip() == "Duplicate(tensor, 2.0f, count);  // out-of-bounds"


@pytest.mark.parametrize(
    ("setting", "found"), [(True, set()), (False, {("race", "error")}), ("unknown", {("race", "warning")})]
)
def test_auto_sync_has_three_settings(setting, found):
    assert verdicts(run("needs_auto_sync", auto_sync=setting)) == found


def test_a_view_is_judged_by_the_bytes_that_are_touched():
    assert not run("view_that_fits").findings
    assert ("ub-overflow", "error") in verdicts(run("view_that_does_not"))


@pytest.mark.parametrize(
    ("harmless", "harmful", "chip", "code"),
    [
        ("in_the_compilers_ub", "past_the_compilers_ub", "950PR", "ub-overflow"),
        ("unread_stream", "read_stream", "910B1", "race"),
        ("into_spare_l0", "into_used_l0", "910B1", "out-of-bounds"),
    ],
)
def test_a_fault_that_does_no_harm_is_a_warning(harmless, harmful, chip, code):
    assert verdicts(run(harmless, chip=chip)) == {(code, "warning")}
    assert verdicts(run(harmful, chip=chip)) == {(code, "error")}


@pytest.mark.parametrize("name", ["scales_under_the_result", "scales_in_a_register"])
def test_fixpipe_takes_its_scales_as_libraries_give_them(name):
    assert not run(name, checks="cheap").findings
