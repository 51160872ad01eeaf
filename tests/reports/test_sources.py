"""A result keeps the text that its kernel had."""

import importlib
import linecache
import runpy
import sys
import zipfile
from pathlib import Path

import pytest

import ascsim
from ascsim.files.inputs import Inputs
from ascsim.runs import sources
from tests.support import ROOT, example, floats, own, scenario
from tests.support.edits import KERNEL, PADDING, launch, launched


def text_of(result):
    (text,) = result.plan.sources.values()
    return text


def test_an_edit_after_the_run_changes_nothing_and_the_text_is_saved():
    text = f"# 核函数\n{KERNEL}"
    result = launched(text)
    Path("kernel.py").write_text(PADDING + KERNEL)
    result.save("r.ascsim")
    Path("kernel.py").unlink()
    assert result.plan.sources == ascsim.Result.load("r.ascsim").plan.sources == {str(Path.cwd() / "kernel.py"): text}


@pytest.mark.parametrize("edited", [PADDING + KERNEL, KERNEL.replace("(x), count", "(x), count // 2")])
def test_the_text_is_that_of_the_code_that_ran(edited):
    Path("kernel.py").write_text(KERNEL)
    path = str(Path("kernel.py").absolute())
    old, unused = (runpy.run_path(path)["kernel"] for _ in range(2))
    assert text_of(launch(old)) == KERNEL
    Path("kernel.py").write_text(edited)
    assert text_of(launch(old)) == KERNEL
    assert text_of(launch(runpy.run_path(path)["kernel"])) == edited
    linecache.clearcache()
    assert launch(unused).plan.sources == {}  # it is lost, and none is better than another


def test_a_helper_in_another_file_is_followed_through_a_reload(monkeypatch):
    monkeypatch.syspath_prepend(Path.cwd())
    helper, _, main = KERNEL.partition("def kernel")
    Path("own_helper.py").write_text(helper)
    path, main = str(Path("own_helper.py").absolute()), f"from own_helper import asc, load\ndef kernel{main}"
    try:
        assert launched(main).plan.sources[path] == helper
        Path(path).write_text(PADDING + helper)
        assert launched(main).plan.sources[path] == helper
        importlib.reload(sys.modules["own_helper"])
        assert launched(main).plan.sources[path] == PADDING + helper
    finally:
        del sys.modules["own_helper"]


def test_a_notebook_cell(monkeypatch):
    monkeypatch.setitem(linecache.cache, "<cell 3>", (0, None, KERNEL.splitlines(keepends=True), "<cell 3>"))
    exec(compile(KERNEL, "<cell 3>", "exec"), names := {})
    assert launch(names["kernel"]).plan.sources == {"<cell 3>": KERNEL}


def test_a_scenario_keeps_its_module_as_it_was_loaded():
    text = (ROOT / "tests/support/own_workload.py").read_text()
    Path("fill.py").write_text(text)
    first = ascsim.Scenario.from_dict(own() | {"workload": "fill.py:FILL"})
    Path("fill.py").write_text(PADDING + text)
    second = ascsim.Scenario.from_dict(own() | {"workload": "fill.py:FILL"})
    assert (text_of(ascsim.run(first)), text_of(ascsim.run(second))) == (text, PADDING + text)


def test_cpp_in_gbk_is_the_users_text_whatever_the_constants():
    text = "// 每个核依次处理一个分块，队列使用双缓冲\n" + (ROOT / "scenarios/axpy.cpp").read_text()  # noqa: RUF001
    Path("k.cpp").write_bytes(text.replace("\n", "\r\n").encode("gbk"))
    path = str(Path("k.cpp").absolute())
    planned = ascsim.plan(example("axpy", problem__source=path, mapping__constants={"BUFFER_NUM": 1}))
    assert planned.sources == {path: text}
    built = ascsim.load_kernel(path, constants={"BUFFER_NUM": 1})
    Path(path).write_text("// Edited since it was built.\n")
    assert text_of(ascsim.launch(built, floats(8), floats(8), floats(8), 2.0, 8, 8, chip="910B3")) == text


def test_it_is_no_input_and_has_a_limit(monkeypatch):
    Path("kernel.py").write_text(KERNEL)
    kernel = runpy.run_path(str(Path("kernel.py").absolute()))["kernel"]
    with Inputs().reading() as read:
        assert text_of(launch(kernel)) == KERNEL
    assert [path for path in read.contents if path.endswith("kernel.py")] == []
    monkeypatch.setattr(sources, "MAX_FILE_BYTES", len(KERNEL) - 1)
    assert launch(kernel).plan.sources == {}


def test_a_sequence_stores_each_file_once():
    step = {"workload": "swiglu", "problem": {"rows": 2, "cols": 24, "dtype": "fp16"}}
    result = ascsim.run(scenario("sequence", "910B1", steps=[step | {"name": name} for name in "ab"]))
    result.save("s.ascsim")
    kept = result.steps["a"].plan.sources
    assert [step.plan.sources for step in ascsim.Result.load("s.ascsim").steps.values()] == [kept, kept]
    with zipfile.ZipFile("s.ascsim") as bundle:
        assert sum(b"import " in bundle.read(name) for name in bundle.namelist()) == len(kept) > 0
