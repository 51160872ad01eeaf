import json
import multiprocessing
import os
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import ascsim
from ascsim.scheduling import row_major
from ascsim.studies import sweep as module
from ascsim.studies.grid import parse_values
from ascsim.studies.workers import WorkerDied, Workers
from tests.support import example, grouped, own, rgdr, wait_for_rows, written


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("a, b,", ["a", "b"]),
        ("1..3,8", [1, 2, 3, 8]),
        ("16:48:16", [16, 32, 48]),
        ("16..100*2", [16, 32, 64]),
        ("0..0.3:0.1", [0, 0.1, 0.2, 0.3]),
        ('[1,2],[3],"x,y",True', [[1, 2], [3], "x,y", True]),
    ],
)
def test_values_and_ranges(text, values):
    assert parse_values("key", text) == values


@pytest.mark.parametrize(
    ("vary", "words"),
    [
        ({"mapping.core": [1]}, "Did you mean 'mapping.cores'"),
        ({"dv": [1]}, "Did you mean 'problem.dv'"),
        ({"problem.dv": []}, "no values"),
        ({"problem.dv": "64..16"}, "is empty"),
        ({"problem.dv": "1..9:0"}, "never ends"),
        ({"problem.dv": "1..999999999999"}, "limit"),
        ({"problem.dv": range(2000), "problem.dk": range(2000)}, "limit"),
    ],
)
def test_bad_grids(vary, words):
    with pytest.raises(ascsim.ScenarioError, match=words):
        ascsim.sweep(rgdr(), vary)


def test_rows_match_single_runs_on_any_executor():
    vary = {"problem.dv": [16, 32], "hardware.clock_mhz": [1000, 2000]}
    alone = ascsim.sweep(rgdr(), vary, jobs=1)
    assert alone.rows[2]["duration_us"] == ascsim.run(rgdr(dv=32) | {"hardware": {"clock_mhz": 1000}}).duration_us
    assert ascsim.sweep(rgdr(), vary, jobs=2).rows == alone.rows
    with ThreadPoolExecutor(2) as threads:
        assert ascsim.sweep(rgdr(), vary, executor=threads).rows == alone.rows
    assert list(alone.to_frame()["problem.dv"]) == [16, 16, 32, 32]


def test_no_point_ends_the_sweep():
    rows = ascsim.sweep(own(), {"mapping.fault": ["die", "raise", ""], "mapping.tile": [3, 64, 65536]}, jobs=2).rows
    assert [row["status"] for row in rows] == ["illegal", "failed", "failed"] * 2 + ["illegal", "ok", "error"]
    for row, words in ((0, "multiple of 8"), (1, "process died"), (4, "a bug of the user's"), (8, "ub-overflow")):
        assert words in rows[row]["reason"]


def test_a_journal_is_reused_only_for_the_same_scenario(monkeypatch):
    first = ascsim.sweep(own(), {"mapping.tile": [64, 128]}, journal="j", jobs=1)
    with open("j", "a") as file:
        file.write('["cut sho')
    ran, evaluate = [], module._evaluate
    monkeypatch.setattr(module, "_evaluate", lambda *args: ran.append(args[-1]["mapping.tile"]) or evaluate(*args))
    assert ascsim.sweep(own(), {"mapping.tile": [64, 128, 256]}, journal="j", jobs=1).rows[:2] == first.rows
    ascsim.sweep(own(), {"mapping.tile": [256]}, journal="j", jobs=1)
    ascsim.sweep(own() | {"chip": "910B4"}, {"mapping.tile": [64]}, journal="j", jobs=1)
    assert ran == [256, 64]
    with pytest.raises(ascsim.ScenarioError, match="left alone"):
        ascsim.sweep(own(), {"mapping.tile": [64]}, journal=written("other.json", {}))


def test_ctrl_c_stops_cleanly_and_the_same_command_resumes():
    line = [
        sys.executable,
        "-m",
        "ascsim",
        "sweep",
        written("s.json", own(fault="slow")),
        "--vary",
        "mapping.tile=8..320:8",
    ]
    line += ["--csv", "t.csv", "--json", "--jobs", "2"]
    process = subprocess.Popen(line, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True, start_new_session=True)
    wait_for_rows(Path("t.csv.partial"), 4)
    os.killpg(process.pid, signal.SIGINT)
    _, errors = process.communicate()
    assert (process.returncode, "resumes" in errors, "Traceback" in errors) == (130, True, False)
    again = subprocess.run(line, capture_output=True, text=True, check=True)
    assert [row["status"] for row in json.loads(again.stdout)["rows"]] == ["ok"] * 40
    assert again.stderr.count("a kernel may print") <= 36
    assert sorted(path.name for path in Path().glob("t.*")) == ["t.csv"]


def test_a_plan_only_sweep_maps_overflows():
    rows = ascsim.sweep(example("ub_overflow"), {"problem.dv": [128, 160]}, simulate=False, jobs=1).rows
    assert [(row["status"], row["overflow_bytes"], row["duration_us"]) for row in rows] == [
        ("ok", 0, None),
        ("error", 7424, None),
    ]


def test_lambdas_reach_the_workers_and_what_cannot_travel_runs_here():
    lock = threading.Lock()
    schedulers = ["row_major", lambda grid: row_major(grid), lambda grid: lock and row_major(grid)]
    rows = ascsim.sweep(grouped(), {"mapping.scheduler": schedulers}, jobs=2).rows
    assert [row["duration_us"] for row in rows] == [
        ascsim.run(grouped(mapping={"scheduler": "row_major"})).duration_us
    ] * 3
    with Workers(2) as workers:
        places = dict(workers.map(lambda item: os.getpid(), [0, lock]))
    assert [places[0] == os.getpid(), places[1] == os.getpid()] == [False, True]


@pytest.mark.skipif(sys.platform != "linux", reason="elsewhere workers import modules afresh")
def test_workers_see_what_a_script_changed_in_its_modules(monkeypatch):
    monkeypatch.setattr(module, "_COLUMNS", "changed")
    with Workers(2) as workers:
        assert dict(workers.map(lambda _: sys.modules[module.__name__]._COLUMNS, [0, 1])) == {
            0: "changed",
            1: "changed",
        }


def test_a_workload_from_a_file_that_no_worker_can_import_runs_here(monkeypatch):
    monkeypatch.setattr("ascsim.studies.workers._FORKS", False)
    table = own() | {"workload": ascsim.Scenario.from_dict(own()).workload}
    assert [row["status"] for row in ascsim.sweep(table, {"mapping.tile": [64, 128]}, jobs=2).rows] == ["ok", "ok"]


@pytest.mark.parametrize("forks", [False, sys.platform == "linux"])
def test_a_script_needs_no_main_guard_and_a_cell_keeps_its_buffer_names(forks):
    cell = f"""
import dataclasses, ascsim.studies.workers
ascsim.studies.workers._FORKS = {forks}
from ascsim import lang as asc
def kernel(size):
    too_large = asc.LocalTensor(asc.float32, tile_size=size)
Problem = dataclasses.make_dataclass("Problem", [("size", int)])
own = ascsim.Workload("own", Problem, lambda problem, *_: ascsim.Launch(kernel, 1, [problem.size]))
table = dict(workload=own, chip="910B1", problem=dict(size=1))
print(*(row["reason"] for row in ascsim.sweep(table, {{"problem.size": [10**5, 10**6]}}, jobs=2).rows))
"""
    Path("script.py").write_text(
        f"import linecache\nlinecache.cache['cell'] = 1, None, {cell.splitlines()!r}, 'cell'\n"
        f"exec(compile({cell!r}, 'cell', 'exec'))"
    )
    done = subprocess.run([sys.executable, "script.py"], capture_output=True, text=True, check=True)
    assert (done.stdout.count("Past the end: 'too_large'"), done.stderr) == (2, "")


def every_fourth_dies(number):
    return os._exit(1) if number % 4 == 1 else number


def test_crashes_among_successes_cost_only_their_own_jobs():
    results = {}
    with Workers(2) as workers:
        for index, result in workers.map(every_fourth_dies, range(12)):
            results[index] = result
            time.sleep(0.05)  # so that crashes and successes arrive together
    assert [isinstance(results[i], WorkerDied) or results[i] for i in range(12)] == [
        0,
        True,
        2,
        3,
        4,
        True,
        6,
        7,
        8,
        True,
        10,
        11,
    ]


def test_an_interrupt_while_jobs_are_handed_out_stops_the_workers_quietly(caplog):
    class Interrupting(list):
        def __getitem__(self, index):
            if index == 9:
                raise KeyboardInterrupt
            return 0.001

    before = set(multiprocessing.active_children())
    for _ in range(60):  # it is a race
        with pytest.raises(KeyboardInterrupt), Workers(2) as workers:
            list(workers.map(time.sleep, Interrupting(range(20))))
    assert set(multiprocessing.active_children()) <= before
    assert caplog.text == ""
