"""What an operator's own build and its aclnn call would give it."""

import numpy as np
import pytest

import ascsim
from ascsim.operators.auto_sync import auto_sync_of
from ascsim.operators.repository import Repository

ON, OFF = (f"add_ops_compile_options(OPTIONS --cce-auto-sync={word})" for word in ("on", "off"))
ROOT = 'option(USUAL "It (too)." ON)\noption(RARE "" OFF)\noption(CHANGED "" OFF)\nset(CHANGED ON)\n'


@pytest.mark.parametrize(
    ("text", "setting"),
    [
        (f"if (RARE) {OFF} endif()", True),
        (f"if (USUAL) {OFF} else() {ON} endif()", False),
        (f"if (NOT USUAL) {ON} elseif (NOT RARE) {OFF} else() {ON} endif()", False),
        (f"if (RARE) if ((A OR B) AND C) else() endif() {ON} endif() {OFF}", False),
        (f"if (CHANGED) {OFF} endif()", False),
        (f"if (OTHER) {OFF} else() {ON} endif()", "unknown"),
    ],
)
def test_auto_sync_is_that_of_a_build_with_the_default_options(tmp_path, text, setting):
    (tmp_path / ".git").mkdir()
    (tmp_path / "CMakeLists.txt").write_text(ROOT)
    (folder := tmp_path / "add").mkdir()
    (folder / "CMakeLists.txt").write_text(text)
    assert auto_sync_of(folder, Repository(folder), "Add", ["ascend910b"]).setting == setting


def test_a_float_attribute_may_be_read_as_a_double(repository, capsys):
    tensors = {"x": np.zeros((4, 8), "i4"), "step": np.ones(1, "i4")}
    probe = ascsim.load_operator(repository / "probes/probe")
    probe.launch(tensors, {"total": np.zeros(1, "i4")}, {"fault": "shows scale", "scale": 0.1})
    assert "0.100000001 0.100000000" in capsys.readouterr().out


def test_attributes_that_the_opdef_leaves_open_go_by_order(repository):
    bare, y = ascsim.load_operator(repository / "bare"), np.zeros(1, "f4")
    attrs = {"scale": 0.5, "count": 6, "is_on": True, "layout": "A"}
    result = bare.launch({"x": np.float32([100])}, {"y": y}, attrs, chip="910B3")
    assert y[0] == 100 + 3 + 1 + ord("A")
    assert [core.name for core in result.plan.program.cores] == ["AIC0"]
    with pytest.raises(ascsim.ScenarioError, match=r"attrs\.count: must be a number"):
        bare.launch({"x": y}, {"y": y}, attrs | {"count": None}, chip="910B3")
    with pytest.raises(ascsim.BuildError, match="does not have GroupBarrier"):
        bare.launch({"x": np.float32([-1])}, {"y": y}, attrs, chip="910B3")
