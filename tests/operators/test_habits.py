"""What the hosts and kernels of the vendor's own operators lean on, beyond the documented interface."""

import numpy as np
import pytest

import ascsim
from tests.support.cpp import COMPILERS


@pytest.fixture(scope="module")
def habits(repository):
    return ascsim.load_operator(repository / "habits")


def launched(operator, **attrs):
    x, y = np.arange(1, 65, dtype="f4"), np.zeros(64, "f4")
    return operator.launch({"x": x}, {"y": y}, attrs, chip="910B3"), x, y


@pytest.mark.parametrize("compiler", COMPILERS)
def test_calls_are_passed_as_template_arguments(repository, compiler, monkeypatch):
    monkeypatch.setenv("ASCSIM_CXX", compiler)
    result, x, y = launched(ascsim.load_operator(repository / "habits"))
    assert not result.findings
    np.testing.assert_allclose(y, np.sin(3 * np.sqrt(x) - x), atol=1e-4)


def test_a_host_reads_and_writes_json(habits, capsys):
    launched(
        habits, plan=' {"more": [null, true, -1.5e0, {}], "plan": {"name": "a\\"b", "factor": 2, "sizes": [7, 9]}}'
    )
    assert capsys.readouterr().out == '{"factor":2,"sizes":[7,9],"name":"a\\"b"} [null,true,-1.5,{}]\n'


@pytest.mark.parametrize(
    ("plan", "problem"),
    [('{"plan": {}}', "no key factor"), ('{"plan" 1}', "a colon"), ("[1 2]", "a comma"), ('"open', "end of a string")],
)
def test_json_that_is_wrong_throws(habits, plan, problem):
    with pytest.raises(ascsim.ScenarioError, match=problem):
        launched(habits, plan=plan)


@pytest.mark.parametrize(("kept", "severity"), [(40, "warning"), (0, "error")])
def test_a_load_of_a_table_that_is_only_partly_filled(repository, kept, severity):
    (finding,) = launched(ascsim.load_operator(repository / "habits", defines={"KEPT": kept}))[0].findings
    assert (finding.code, finding.severity) == ("uninitialised-read", severity)
    assert f"reads {4 * (64 - kept)} bytes of 'workspace'" in finding.message


def test_a_blocked_image_had_its_channels_second(habits, capsys):
    x, y = np.ones((1, 2, 1, 1, 2, 16), "f4"), np.zeros(64, "f4")
    habits.launch({"x": x}, {"y": y}, chip="910B3", formats={"x": "NDC1HWC0"}, origin_shapes={"x": [1, 3, 2, 1, 2]})
    assert capsys.readouterr().out == "a volume\n"
