"""The `operator` workload, from the command line."""

import json
import shutil
import tomllib
from pathlib import Path

import pytest

from tests.support import ROOT, cli

SCENARIO = ROOT / "scenarios/row_scale.toml"
SMALL = "--set", "problem.sizes.rows=16"


def report(*line):
    return json.loads(cli(*line, "--json").stdout)


def test_plan_prints_the_record_and_the_map():
    lines = [line.split() for line in cli("plan", SCENARIO).stdout.splitlines()]
    # The host sees 196,352 bytes, or 47 rows of 4,096. One is for gamma, and the rest make four tiles.
    assert ["rowsPerTile", "11"] in lines
    assert ["inQueue[1]", "49,152", "45,056"] in lines


def test_it_verifies_with_an_attribute_and_can_fail_to():
    assert report("run", SCENARIO, *SMALL, "--verify")["verification"]["passed"]
    assert not report("run", SCENARIO, *SMALL, "--verify", "--set", "mapping.tiling.alpha=1")["verification"]["passed"]


def test_a_sweep_maps_where_it_overflows():
    # Five rows must fit in 196,608 bytes.
    found = report(
        "sweep", SCENARIO, *SMALL, "--plan-only", "--jobs", "1", "--vary", "problem.sizes.cols=9824,9825,9832"
    )
    assert [row["status"] for row in found["rows"]] == ["ok", "illegal", "error"]


def test_tune_searches_a_field_and_takes_no_tiling_that_skips_work():
    line = "tune", SCENARIO, "--set", "problem.sizes.rows=400", "--jobs", "1"
    found = report(*line, "--vary", "mapping.tiling.rowsPerTile=2,12", "--vary", "mapping.tiling.rows=40,400")
    assert found["best"]["mapping"]["tiling"].get("rows", 400) == 400
    assert "ub-overflow" in json.dumps(found["rejected"])


def test_an_edit_is_seen_by_the_next_run():
    assert cli("example", "row_scale").exit_code == 0
    host = Path("row_scale/op_host/row_scale.cpp")
    assert report("plan", "row_scale.toml")["tiling"]["rowsPerTile"] == 11
    host.write_text(host.read_text().replace("TILES_IN_UB = 4", "TILES_IN_UB = 2"))
    result = cli("plan", "row_scale.toml")
    assert (result.exit_code, "ub-overflow" in result.stdout) == (1, True)


def test_a_kernel_named_like_a_c_function_that_takes_a_tbuf_for_a_queue():
    assert cli("example", "row_scale").exit_code == 0
    kernel = Path("row_scale/op_kernel/row_scale.cpp")
    more = "TPipe pipe; TBuf<> old; pipe.InitBuffer(old, 2, 40);"
    kernel.write_text(kernel.read_text().replace("void row_scale", "void div").replace("TPipe pipe;", more))
    assert report("plan", "row_scale.toml")["memory"]["UB"]["needed_bytes"] == 184_320 + 2 * 64


def test_a_kernel_whose_own_copy_of_the_record_has_drifted():
    assert cli("example", "row_scale").exit_code == 0
    kernel = Path("row_scale/op_kernel/row_scale.cpp")
    own = "struct RowScaleTiling { uint32_t cols, rows, rowsPerTile; float alpha; };"
    kernel.write_text(kernel.read_text().replace("using namespace", f"{own} using namespace"))
    found = report("plan", "row_scale.toml", "--set", "problem.sizes.rows=1024")["findings"]
    assert [each["message"][:70] for each in found] == [
        "the host puts 'cols' at byte 4 of RowScaleTiling, and the kernel's Row"
    ]
    kernel.write_text(kernel.read_text(), "utf-16")
    assert "row_scale.cpp: is UTF-16" in report("plan", "row_scale.toml")["error"]


def test_a_table_that_the_kernel_defines_in_gm():
    assert cli("example", "row_scale").exit_code == 0
    kernel, reference = Path("row_scale/op_kernel/row_scale.cpp"), Path("row_scale_reference.py")
    table = "const __gm__ float TABLE[8] = {1, 2, 3, 4, 5, 6, 7, 8};\nusing namespace"
    kernel.write_text(kernel.read_text().replace("using namespace", table).replace("T*)gamma", "T*)TABLE"))
    reference.write_text(reference.read_text().replace("* gamma", "* range(1, 9)"))
    found = report("run", "row_scale.toml", *SMALL, "--set", "problem.sizes.cols=8", "--verify")
    assert (found["verification"]["passed"], found["findings"]) == (True, [])


def test_a_saved_result_shows_the_same():
    ran = cli("run", SCENARIO, *SMALL, "--save", "saved.ascsim").stdout
    assert "RowScale, from" in ran
    assert cli("show", "saved.ascsim").stdout == ran


def test_a_starter_from_the_opdef(repository):
    assert cli("example", "--from", repository / "lists", "--out", "own/sum.toml").exit_code == 0
    problem = tomllib.loads(Path("own/sum.toml").read_text())["problem"]
    tensor = {"shape": ["$rows", "$cols"], "dtype": "fp32"}
    assert (problem["inputs"], problem["outputs"]) == ({"terms": [tensor]}, {"y": tensor})
    assert problem["attrs"] == {"weights": [], "forgets_system": False}
    assert cli("example", "Probe", "--from", repository).exit_code == 0
    assert report("plan", "probe.toml")["tiling"]["inner"]["row"] == [20, 30, 0]


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ("problem.path={repository}", "has several operators. Give the `name` of one: "),
        ("problem.path={repository}/common", "has no operator, because it has no op_host/ and no op_kernel/"),
        ("problem.path=nowhere", "nowhere: is not a folder"),
        ("problem.name=RowScales", "Did you mean 'RowScale'?"),
        ("problem.inputs={{}}", "inputs.x: RowScale requires it"),
        ("problem.inputs.x.dtype=bf16", "inputs.x: is bf16, and RowScale takes only fp16, fp32"),
        ("problem.inputs.x.shap=3", "problem.inputs.x.shap"),
        ("problem.attrs.alpha=much", "attrs.alpha: must be a number"),
        ("problem.sizes.cols=7", "a row has 28 bytes, which is no multiple of 32"),
        ("problem.sizes.cols=0", "row_scale.cpp:13: on the host, a division"),
        ("problem.sizes.depth=3", "problem.sizes.depth: has no effect"),
    ],
)
def test_bad_input_names_its_cause(repository, change, words):
    result = cli("run", SCENARIO, "--set", change.format(repository=repository))
    assert (result.exit_code, "Traceback" in result.stderr) == (2, False)
    assert words in " ".join(result.stderr.split())


def test_two_operators_that_share_their_folders(repository):
    for source in (ROOT / "scenarios/row_scale", repository / "probes/probe"):
        shutil.copytree(source, "both", dirs_exist_ok=True)
    both = "--set", f"problem.path={Path('both').absolute()}"
    assert "Probe, RowScale" in cli("plan", SCENARIO, *both).stderr
    assert report("plan", SCENARIO, *both, "--set", "problem.name=row_scale")["tiling"]["rows"] == 2048
