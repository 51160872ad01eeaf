"""What goes wrong around a run gets a message, and leaves nothing behind."""

import io
import json
import os
import signal
import subprocess
import sys
import time
import zipfile
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import ascsim
from tests.support import cli, own, rgdr, scenario, written

on_linux = pytest.mark.skipif(sys.platform != "linux", reason="it needs /dev/full or /proc")
ASCSIM = sys.executable, "-m", "ascsim"
SMALL = rgdr(mapping={"cores": 1}, seq_lens=[1], nk=1, nv=1)


def test_a_plot_that_does_not_apply_is_a_warning_and_the_rest_is_written():
    copy = written("s.json", scenario("copy", "910B1", shape=[4, 64], dtype="fp16"))
    plots = [
        word for kind in ("tile_map", "queue_slots", "roofline", "balance") for word in ("--plot", kind, f"{kind}.png")
    ]
    outcome = cli("run", copy, *plots, "--pipe-csv", "p.csv")
    assert (outcome.exit_code, outcome.stderr.count("warning: "), "copy on" in outcome.stdout) == (0, 3, True)
    assert "warning: tile_map.png is not written: there are no tiles" in outcome.stderr
    assert sorted(path.name for path in Path().glob("*.*")) == ["balance.png", "p.csv", "s.json"]


def test_a_sweep_with_nothing_to_plot_still_writes_its_table():
    options = "--vary", "mapping.tile=3,5", "--vary", "l2=cold,warm", "--jobs", 1, "--csv", "t.csv"
    outcome = cli("sweep", written("s.json", own()), *options, "--plot", "p.png", "--heat-map", "h.png")
    assert (outcome.exit_code, Path("t.csv").read_text().count("illegal")) == (0, 4)
    assert outcome.stderr.count("warning: ") + len(list(Path().glob("*.png"))) == 2


@on_linux
@pytest.mark.parametrize("option", ["--save", "--html", "--trace", "--pipe-csv", "--timeline"])
@pytest.mark.parametrize("name", ["full.png", "full.pdf"])
def test_a_full_disk_names_the_output(option, name):
    Path(name).symlink_to("/dev/full")
    outcome = cli("run", written("s.json", SMALL), option, name)
    assert (outcome.exit_code, outcome.stderr) == (2, f"error: {name}: cannot be written: No space left on device\n")


@on_linux
def test_a_full_disk_under_a_journal_or_the_report():
    outcome = cli("sweep", written("s.json", SMALL), "--vary", "problem.dv=16", "--journal", "/dev/full")
    assert (outcome.exit_code, "No space left" in outcome.stderr, "Traceback" in outcome.stderr) == (2, True, False)
    with open("/dev/full", "w") as full:
        done = subprocess.run([*ASCSIM, "chips"], stdout=full, stderr=subprocess.PIPE, text=True)
    assert (done.returncode, done.stderr) == (2, "error: the report cannot be written: No space left on device\n")


def running_in(session):
    def fields(stat):
        try:
            return stat.read_text().rpartition(")")[2].split()
        except OSError:
            return "Z"

    return [f for f in map(fields, Path("/proc").glob("[0-9]*/stat")) if f[0] != "Z" and int(f[3]) == session]


def eventually(holds):
    return any(holds() or time.sleep(0.05) for _ in range(1200))


@on_linux
def test_workers_end_when_their_parent_is_killed():
    options = "--vary", "mapping.tile=8..8000:8", "--jobs", "2", "--journal", "j"
    line = [*ASCSIM, "sweep", written("s.json", own(fault="slow")), *options]
    parent = subprocess.Popen(line, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, start_new_session=True)
    try:
        assert eventually(Path("j").exists)
        assert len(running_in(parent.pid)) >= 3
        parent.kill()
        parent.wait()
        assert eventually(lambda: not running_in(parent.pid))
    finally:
        if running_in(parent.pid):
            os.killpg(parent.pid, signal.SIGKILL)


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    path = tmp_path_factory.mktemp("saved") / "r.ascsim"
    ascsim.run(SMALL).save(path)
    with zipfile.ZipFile(path) as bundle:
        return {name: bundle.read(name) for name in bundle.namelist()}


def edited(saved, manifest, **arrays):
    """`arrays` are changes to the first core's columns."""
    members = saved | {"manifest.json": json.dumps(manifest)}
    for column, change in arrays.items():
        name = (manifest["cores"][0] | manifest["timeline"]["cores"][0])[column]["array"]
        np.save(data := io.BytesIO(), change(np.load(io.BytesIO(saved[name]))))
        members[name] = data.getvalue()
    with zipfile.ZipFile("edited.ascsim", "w") as bundle:
        for name, data in members.items():
            bundle.writestr(name, data)
    return "edited.ascsim"


@pytest.mark.parametrize(
    "arrays",
    [
        {"ids": lambda ids: ids - 1},
        {"ids": lambda ids: ids + 1},
        {"offsets": lambda offsets: offsets[1:]},
        {"end": lambda end: end[1:]},
        {"start": lambda start: start * np.nan},
        {"causes": lambda causes: causes | 255},
    ],
)
def test_a_saved_result_whose_parts_disagree_is_refused(saved, arrays):
    manifest = json.loads(saved["manifest.json"])
    assert ascsim.Result.load(edited(saved, manifest)).duration_us > 0
    with pytest.raises(ascsim.ScenarioError, match="damaged or edited"):
        ascsim.Result.load(edited(saved, manifest, **arrays))


@settings(max_examples=60)
@given(st.data(), st.sampled_from([None, -1, "x", [], {}, 10**12, 1.5]))
def test_any_edit_to_a_saved_result_gives_a_report_or_a_message(saved, data, value):
    manifest = inner = json.loads(saved["manifest.json"])
    for _ in range(data.draw(st.integers(1, 5))):
        if inner and isinstance(inner, dict | list):
            table, key = inner, data.draw(st.sampled_from(list(inner) if type(inner) is dict else range(len(inner))))
            inner = table[key]
    table[key] = value
    outcome = cli("show", edited(saved, manifest), "--trace", "t.json", "--html", "p.html")
    assert outcome.exit_code in (0, 1) or outcome.stderr.startswith("error: edited.ascsim: ")
