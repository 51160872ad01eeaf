"""Inputs stay what they were, and no output takes the place of one."""

import json
import os
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import chdir
from pathlib import Path

import attrs
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import ascsim
from ascsim.scheduling import row_major
from ascsim.studies import journal
from ascsim.studies import sweep as sweeping
from tests.support import cli, grouped, written

WORKLOAD = """
from dataclasses import dataclass
from pathlib import Path
import ascsim
from ascsim import lang as asc
from steps.work import work

@dataclass
class Problem:
    count: int = 1

def kernel(count):
    import late
    work(count + late.COUNT + int((Path(__file__).parent / "table.txt").read_text()) + {})

W = ascsim.Workload("own", Problem, lambda problem, *_: ascsim.Launch(kernel, 1, [problem.count]))
"""
# Each holds one number, and a larger one makes the run slower.
OWN_FILES = {
    "s.toml": 'workload = "wl:W"\nchip = "chip.toml"\n[problem]\ncount = {}',
    "chip.toml": 'extends = "base.toml"\n[figures]\nlaunch_us = {}',
    "base.toml": 'extends = "910B1"\n[figures]\nlaunch_core_us = {}',
    "wl.py": WORKLOAD,
    "steps/__init__.py": "EXTRA = {}",
    "steps/work.py": "from ascsim import lang\nfrom . import EXTRA\ndef work(n):\n    lang.scalar_ops(n + EXTRA + {})",
    "late.py": "COUNT = {}",
    "table.txt": "{}",
}
MOE_FILES = {
    "s.toml": 'workload = "grouped_matmul"\nchip = "910B1"\n[problem]\ngroup_list = "g.csv"\n'
    'n = 64\nk = {}\ndtype = "fp16"\n[mapping]\ncores = 2',
    "g.csv": "{},20",
    "other.csv": "7,{}",
    "other.toml": 'extends = "910B1"\n[figures]\nlaunch_us = {}',
}


def put(files, number=10, folder=".", only=None):
    """Edits of equal length within a second are those that Python's own cache of compiled modules misses."""
    for name in [only] if only else files:
        (path := Path(folder, name)).parent.mkdir(exist_ok=True, parents=True)
        path.write_text(files[name].format(number))
    return f"{folder}/s.toml"


def times(scenario, vary=None, **options):
    rows = ascsim.sweep(scenario, vary or {"l2": ["cold", "warm"]}, **{"jobs": 1} | options).rows
    assert {row["status"] for row in rows} == {"ok"}, rows[0]["reason"]
    return [row["duration_us"] for row in rows]


@pytest.fixture
def evaluated(monkeypatch):
    points, evaluate = [], sweeping._evaluate
    monkeypatch.setattr(sweeping, "_evaluate", lambda *args: points.append(args[-1]) or evaluate(*args))
    return points


VARIED = {"problem.group_list": ["g.csv", "other.csv"], "chip": ["910B1", "other.toml"]}


@pytest.mark.parametrize(("files", "vary"), [(OWN_FILES, None), (MOE_FILES, VARIED)], ids=["own", "built in"])
@settings(max_examples=8)
@given(st.data())
def test_a_resumed_sweep_equals_a_fresh_one_after_any_edits(files, vary, data):
    edits = data.draw(st.lists(st.tuples(st.sampled_from(list(files)), st.sampled_from([10, 48, 96])), max_size=4))
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        times(put(files), vary, journal="j")
        for name, number in edits:
            put(files, number, only=name)
            assert times("s.toml", vary, journal="j") == times("s.toml", vary)


@pytest.mark.parametrize("name", OWN_FILES)
def test_an_edit_is_seen_by_a_new_load_and_its_journal_and_by_nothing_else(name, evaluated):
    before = times(put(OWN_FILES), journal="j")
    assert (times("s.toml", journal="j"), len(evaluated)) == (before, 2)
    put(OWN_FILES, 96, only=name)
    assert min(times("s.toml", journal="j")) > max(before)


@pytest.mark.parametrize(("files", "name"), [*((OWN_FILES, n) for n in list(OWN_FILES)[:-1]), (MOE_FILES, "g.csv")])
def test_a_loaded_scenario_and_its_copies_are_frozen(files, name):
    expected = times(put(files, folder="twin"))
    loaded = ascsim.Scenario.load(put(files))
    put(files, 96, only=name)
    assert times(loaded) == times(loaded, jobs=2) == expected
    Path(name).unlink()
    key, value = ("problem.count", 10) if files is OWN_FILES else ("problem.n", 64)
    assert ascsim.run(loaded.replace({key: value})).duration_us == expected[0]


def test_a_scenario_does_not_share_the_callers_lists():
    table = grouped(group_list=[70, 1])
    loaded = ascsim.Scenario.from_dict(table)
    table["problem"]["group_list"].append(900)
    table["mapping"]["cores"] = 1
    assert (
        loaded.replace({"problem.n": 320}).to_dict() == ascsim.Scenario.from_dict(grouped(group_list=[70, 1])).to_dict()
    )


def test_a_file_that_a_users_own_reader_opens_cannot_change_unnoticed():
    def read(table, folder):
        return table | {"group_list": json.loads((folder / "sizes.json").read_text())}

    table = grouped(group_list=None)
    table["workload"] = attrs.evolve(ascsim.Scenario.from_dict(grouped()).workload, read=read)
    written("sizes.json", [70, 1])
    loaded = ascsim.Scenario.from_dict(table)
    written("sizes.json", [900])
    assert loaded.replace({"mapping.cores": 2}).problem.group_list == (70, 1)
    with pytest.raises(ascsim.ScenarioError, match="json: has changed since the scenario was loaded"):
        loaded.replace({"problem.n": 64})


def test_modules_beside_two_scenarios_do_not_mix():
    path, before = list(sys.path), set(sys.modules)
    fast, slow = (ascsim.Scenario.load(put(OWN_FILES, 10, folder)) for folder in ("a", "b"))
    for name in ("late.py", "steps/work.py"):
        put(OWN_FILES, 96, "b", name)
        edited = ascsim.Scenario.load("b/s.toml")
        assert times(fast) == times(slow) < times(edited)
        put(OWN_FILES, 10, "b", name)
    assert (sys.path, {"wl", "steps", "late"} & sys.modules.keys() - before) == (path, set())


BY_OTHER_MEANS = """
import importlib, pickle, sys
from dataclasses import make_dataclass
from pathlib import Path
import ascsim
{}
def kernel():
    ascsim.lang.scalar_ops({})
W = ascsim.Workload("own", make_dataclass("Problem", []), lambda *_: ascsim.Launch(kernel, 1, []))
"""


@pytest.mark.parametrize(
    ("home", "first", "count"),
    [
        ("src", "sys.path.append(str(Path(__file__).parents[1] / 'src'))\nimport kern", "kern.COUNTS[0]"),
        ("src", "sys.path.append(str(Path(__file__).parents[1] / 'src'))", "__import__('kern').COUNTS[0]"),
        ("own", "", "importlib.import_module('kern').COUNTS[0]"),
        ("own", "import kern\nimportlib.import_module('plug')", "kern.COUNTS[1]"),
        ("own", "importlib.import_module('plug')\nimport kern", "kern.COUNTS[1]"),
        ("own", "import ops\nimportlib.import_module('ops.plug')\nfrom ops.kern import COUNTS", "COUNTS[1]"),
        ("src", "sys.path.insert(0, str(Path(__file__).parents[1] / 'src'))\nimport twin", "twin.COUNT"),
        ("own", "import kern", "pickle.loads(b'ckern\\nCOUNTS\\n.')[0]"),
    ],
)
def test_nor_do_those_that_are_imported_by_other_means(home, first, count):
    def cycles(folder, number):
        files = {
            "own/s.toml": 'workload = "wl:W"\nchip = "910B1"\n[problem]',
            "own/wl.py": BY_OTHER_MEANS.format(first, count),
            f"{home}/kern.py": "COUNTS = [{}]",
            f"{home}/plug.py": "import kern\nkern.COUNTS *= 2",
            "own/ops/__init__.py": "",
            "own/ops/kern.py": "COUNTS = [{}]",
            "own/ops/plug.py": "from ops import kern\nkern.COUNTS *= 2",
            "own/twin.py": "COUNT = 1",
            "src/twin.py": "COUNT = {}",
        }
        put(files, number, folder)
        return [ascsim.run(f"{folder}/own/s.toml").timeline.kernel_cycles for _ in range(2)]

    path, few, many = list(sys.path), cycles("a", 10), cycles("b", 1000)
    assert few[0] == few[1] < many[0] == many[1] < cycles("a", 20_000)[0]
    assert (sys.path, {"kern", "plug", "wl"} & sys.modules.keys()) == (path, set())


COMMON = {
    "own/s.toml": 'workload = "wl:W"\nchip = "910B1"\n[problem]\nkind = "a"',
    "own/wl.py": "import sys, pathlib\nsys.path.append(str(pathlib.Path(__file__).parents[1]))\nfrom defs import W",
    "defs.py": """
from __future__ import annotations
import ascsim, dataclasses, enum
from typing import Literal

@dataclasses.dataclass
class Problem:
    kind: Literal["a", "b"]

class Size(enum.Enum):
    ONE, TWO = 1, 2
    def count(self):
        return {} * (self in COUNTED)

COUNTED = set(Size)
W = ascsim.Workload("own", Problem, lambda *_: ascsim.Launch(lambda: ascsim.lang.scalar_ops(Size.ONE.count()), 1, []))
""",
}


def test_records_and_sets_from_a_common_folder_serve_threads_and_journals():
    paths = [put(COMMON, number, folder)[:-6] + "own/s.toml" for folder, number in (("a", 10), ("b", 1000))]
    with ThreadPoolExecutor(4) as pool:
        found = list(pool.map(lambda path: ascsim.run(path).duration_us, paths * 8))
    expected = [times(path, {"problem.kind": ["b"]}, journal="j")[0] for path in paths]
    assert (found, expected[0] < expected[1]) == (expected * 8, True)


@pytest.mark.parametrize("package", ["pkg", "."])
def test_a_package_that_the_script_has_imported_stays_the_scripts(package):
    files = {"pkg/__init__.py": "", "pkg/settings.py": "COUNT = {}"}
    files["s.toml"] = 'workload = "pkg.wl:W"\nchip = "910B1"\n[problem]'
    files["pkg/wl.py"] = BY_OTHER_MEANS.format(f"from {package} import settings", "print(settings.COUNT) or 1")
    script = f"import ascsim, pkg.settings; pkg.settings.COUNT = 7; ascsim.plan({put(files)!r})"
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "7\n"


def test_a_workload_may_be_a_package():
    expected = times(put(OWN_FILES))
    put(
        {
            name.replace("wl.py", "wl/__init__.py").replace("table", "wl/table"): text
            for name, text in OWN_FILES.items()
        },
        folder="b",
    )
    assert times("b/s.toml") == expected


def test_a_journal_tells_functions_apart_by_all_that_they_use(evaluated):
    def scheduler(cores):
        return lambda grid: row_major(attrs.evolve(grid, cores=cores)) + [[]] * (grid.cores - cores)

    for cores, total in ((1, 2), (2, 4), (1, 4)):
        table = grouped(mapping={"scheduler": scheduler(cores)})
        varied = {"mapping.scheduler": [scheduler(cores)]}
        found = times(table, {"l2": ["cold"]}, journal="j") + times(grouped(), varied, journal="j")
        assert (found, len(evaluated)) == ([ascsim.run(table).duration_us] * 2, total)


def test_a_journal_of_another_release_is_run_again(evaluated, monkeypatch):
    times(put(MOE_FILES), journal="j")
    monkeypatch.setattr(journal, "_release", lambda: "another")
    times("s.toml", journal="j")
    assert len(evaluated) == 4


def test_a_journal_with_functions_is_reused_by_another_process():
    Path("script.py").write_text(
        "import ascsim\nfrom ascsim.scheduling import row_major\nNAMES = {'a', 'b', 'c'}\n"
        "vary = {'mapping.scheduler': [lambda grid: print('ran', len(NAMES)) or row_major(grid)]}\n"
        f"ascsim.sweep({put(MOE_FILES)!r}, vary, journal='j', jobs=1)"
    )
    line = sys.executable, "script.py"
    printed = [subprocess.check_output(line, text=True, env=os.environ | {"PYTHONHASHSEED": seed}) for seed in "12"]
    assert printed == ["ran 3\n", ""]


@pytest.mark.parametrize("name", OWN_FILES)
@pytest.mark.parametrize(
    "command",
    [
        ("run", "s.toml", "--save"),
        ("sweep", "s.toml", "--vary", "l2=cold,warm", "--jobs", 2, "--csv"),
        ("sweep", "s.toml", "--vary", "l2=cold", "--journal"),
    ],
)
def test_no_output_of_a_command_replaces_a_file_that_it_read(command, name):
    put(OWN_FILES)
    outcome = cli(*command, name)
    assert (outcome.exit_code, Path(name).read_text()) == (2, OWN_FILES[name].format(10))
    assert outcome.stderr.startswith("error: ")


def test_nor_under_another_name_or_when_only_a_value_or_a_row_names_it():
    put(MOE_FILES)
    os.link("g.csv", "hard.csv")
    Path("soft.csv").symlink_to("g.csv")
    row = {"id": "1", "scenario": grouped("other.toml", group_list="other.csv"), "measured": {"duration_us": 50}}
    for command in (
        ("run", "s.toml", "--pipe-csv", "hard.csv"),
        ("run", "s.toml", "--pipe-csv", "soft.csv"),
        ("sweep", "s.toml", "--vary", "problem.group_list=other.csv", "--csv", "other.csv"),
        ("sweep", "s.toml", "--vary", "problem.group_list.file=g.csv,other.csv", "--csv", "other.csv"),
        ("sweep", "s.toml", "--vary", "chip=other.toml", "--csv", "other.toml"),
        ("validate", written("rows.json", [row]), "--csv", "other.csv"),
        ("calibrate", "rows.json", "--out", "other.toml"),
    ):
        outcome = cli(*command)
        assert (outcome.exit_code, "already an input" in outcome.stderr) == (2, True), command
    assert [Path(name).read_text() for name in MOE_FILES] == [text.format(10) for text in MOE_FILES.values()]


@pytest.mark.parametrize(("files", "name"), [(MOE_FILES, "g.csv"), (OWN_FILES, "late.py"), (OWN_FILES, "table.txt")])
def test_nor_does_one_written_from_python(files, name):
    result, swept = ascsim.run(put(files)), ascsim.sweep("s.toml", {"l2": ["cold"]})
    for write in (result.save, result.write_html, result.write_trace, result.write_pipe_csv, swept.write_csv):
        with pytest.raises(ascsim.ScenarioError, match="already an input"):
            write(name)
    assert Path(name).read_text() == files[name].format(10)


def test_a_view_of_a_saved_result_does_not_replace_it():
    ascsim.run(put(MOE_FILES)).save("r.ascsim")
    loaded = ascsim.Result.load("r.ascsim")
    with pytest.raises(ascsim.ScenarioError, match="already an input"):
        loaded.write_html("r.ascsim")
    loaded.save("r.ascsim")
    assert ascsim.Result.load("r.ascsim").to_dict() == loaded.to_dict()
