import json
import subprocess
import sys
from pathlib import Path

import pytest

import ascsim
from ascsim.base import progress
from tests.support import ROOT, cli, matmul, own, rgdr, written

OVERFLOW = ROOT / "scenarios/ub_overflow.toml"


def test_the_exit_status_tells_clean_from_faulty():
    faulty, clean = cli("run", OVERFLOW), cli("run", OVERFLOW, "--set", "problem.dv=128")
    assert (faulty.exit_code, clean.exit_code, cli("plan", OVERFLOW).exit_code) == (1, 0, 1)
    assert all(part in faulty.stdout for part in ("ub-overflow", "7,424", "UB map"))
    assert all(part in clean.stdout for part in ("Time", "occupancy", "spare", "Load balance", "Not validated"))


@pytest.mark.parametrize(
    ("arguments", "keys"),
    [
        (["plan", "s.json"], "schema mapping tiling schedule memory findings"),
        (["run", "s.json", "--explain"], "duration_us launch_us cycles cores pipes queues balance traffic bottleneck"),
        (["sweep", "s.json", "--vary", "mapping.tile=64,128", "--jobs", "1", "--plot", "p.png"], "rows"),
        (["tune", "s.json", "--jobs", "1"], "baseline best"),
        (["validate", "--match", "rgdr/a2-910b4-b1", "--plot", "p.png", "--jobs", "1"], "rows summary"),
        (["chips"], "chips"),
        (["chips", "310p3"], "figures"),
        (["example"], "examples"),
    ],
)
def test_json_is_one_object_and_text_is_a_table(arguments, keys):
    written("s.json", own())
    assert set(keys.split()) <= json.loads(cli(*arguments, "--json").stdout).keys()
    assert "──" in cli(*arguments).stdout


def test_views_from_a_run_and_from_its_saved_result():
    views = [
        "--timeline",
        "a/t.png",
        "--plot",
        "balance",
        "a/b.svg",
        "--html",
        "a/p.html",
        "--trace",
        "a/t.json",
        "--pipe-csv",
        "a/p.csv",
    ]
    ran = cli("run", written("s.json", rgdr()), "--verify", "--save", "r.ascsim", "--json")
    shown = cli("show", "r.ascsim", *views, "--cores", "0..1,AIV3", "--window", "1..2.5", "--json")
    assert (ran.exit_code, shown.stdout) == (0, ran.stdout)
    assert len(list(Path("a").iterdir())) == 5


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["run", "absent.toml"], "absent.toml: cannot be read"),
        (
            ["run", "s.json", "--set", "mapping.schedular=quota"],
            "s.json: mapping.schedular: unknown key. Did you mean 'scheduler'",
        ),
        (["run", "s.json", "--set", "cores"], "must be KEY=VALUE"),
        (["run", "s.json", "--timeline", "t.bmp"], "must end in .png"),
        (["run", "s.json", "--trace", "s.json"], "already an input"),
        (["run", "s.json", "--html", "s.json/p.html"], "cannot be written"),
        (["run", "s.json", "--max-instructions", "10"], "limit of 10"),
        (["sweep", "s.json", "--vary", "problem.dv="], "no values"),
        (["tune", "s.json", "--vary", "problem.dv=16"], "only mapping keys"),
        (["chips", "nvidia"], "unknown chip"),
        (["chips", "910C"], "Choose from: Ascend910_9362, Ascend910_9382"),
        (["example", "moe"], "there is no example"),
        (["show", "s.json"], "is not a result"),
    ],
)
def test_bad_input_exits_with_2(arguments, words):
    written("s.json", rgdr())
    result = cli(*arguments)
    assert (result.exit_code, result.stdout) == (2, "")
    assert words in result.stderr
    assert "Traceback" not in result.stderr


def test_errors_are_json_too():
    for arguments in (["absent.toml"], ["--bogus"]):
        assert json.loads(cli("run", *arguments, "--json").stdout).keys() == {"error"}


def test_a_bug_in_a_users_kernel_keeps_its_traceback():
    result = cli("run", written("s.json", own(fault="raise")))
    assert all(part in result.stderr for part in ("own_workload.py", "a bug of the user's", "running on AIV0"))


def test_an_example_never_replaces_the_users_edits():
    assert cli("example", "grouped_matmul").exit_code == cli("plan", "grouped_matmul.toml").exit_code == 0
    Path("grouped_matmul.toml").write_text("mine")
    assert cli("example", "grouped_matmul").exit_code == 2
    assert Path("grouped_matmul.toml").read_text() == "mine"


@pytest.mark.parametrize(("module", "absent"), [("ascsim.cli", "numpy"), ("ascsim.api", "matplotlib")])
def test_imports_stay_light(module, absent):
    code = f"import sys, {module}; sys.exit('{absent}' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_progress_shows_only_on_a_terminal_and_only_when_slow(monkeypatch, capsys):
    def shown(terminal, patience):
        monkeypatch.setattr(sys.stderr, "isatty", lambda: terminal)
        monkeypatch.setattr(progress, "PATIENCE_S", patience)
        ascsim.run(matmul())
        return "recording" in capsys.readouterr().err

    monkeypatch.delitem(sys.modules, "ipykernel", raising=False)
    assert [shown(True, 0), shown(True, 1000), shown(False, 0)] == [True, False, False]
