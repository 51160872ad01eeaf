"""Sweeps on a Dask cluster that the test starts itself."""

import json
import os
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path

import pytest

import ascsim
from tests.support import own, rgdr, wait_for_rows, written

distributed = pytest.importorskip("distributed")
pytestmark = pytest.mark.filterwarnings("ignore")
TILES = {"mapping.tile": range(8, 328, 8)}


def local_cluster(workers):
    options = {"threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None, "scheduler_port": 0}
    return distributed.LocalCluster(n_workers=workers, **options)


def midway(action):
    """A thread that acts once the journal has some rows, and then notes how many it had."""
    journal = Path("j").absolute()

    def act():
        wait_for_rows(journal, 3)
        action()
        thread.rows_done = len(journal.read_bytes().splitlines()) - 1

    thread = threading.Thread(target=act)
    thread.start()
    return thread


def test_it_survives_losing_a_worker():
    with local_cluster(2) as cluster:
        victim = cluster.workers[0].pid
        killer = midway(lambda: os.kill(victim, signal.SIGKILL))
        found = ascsim.sweep(own(fault="slow"), TILES, executor=cluster.scheduler_address, journal="j")
        killer.join()
    assert killer.rows_done < 40
    assert found.rows == ascsim.sweep(own(), TILES, jobs=1).rows


def test_a_result_that_is_lost_on_its_way_ends_the_sweep(monkeypatch):
    async def lose(*_, **__):
        raise distributed.comm.CommClosedError

    with local_cluster(1) as cluster, distributed.Client(cluster) as client:
        monkeypatch.setattr(client, "_gather", lose)
        with pytest.raises(ascsim.ScenarioError, match="the cluster was lost"):
            ascsim.sweep(own(), {"mapping.tile": [64]}, executor=client)


def test_a_client_serves_as_executor_and_the_files_travel_with_the_scenario():
    Path("mine.py").write_text(Path(own()["workload"].rpartition(":")[0]).read_text())
    Path("chip.toml").write_text('extends = "910B1"\n[figures]\nclock_mhz = 1000\n')
    loaded = ascsim.Scenario.from_dict(own() | {"workload": "mine:FILL", "chip": "chip.toml"})
    vary = {"mapping.tile": [64, 128]}
    here = ascsim.sweep(loaded, vary, jobs=1).rows
    for name in ("mine.py", "chip.toml"):
        Path(name).unlink()
    with local_cluster(1) as cluster, distributed.Client(cluster) as client:
        assert ascsim.sweep(loaded, vary, executor=client).rows == here
    assert here[0]["status"] == "ok"


def test_a_lost_cluster_gets_a_message_and_keeps_the_rows_so_far():
    def start(program, *options):
        line = [sys.executable, "-m", f"distributed.cli.{program}", "--host", "127.0.0.1", "--no-dashboard", *options]
        process = subprocess.Popen([*line, "--scheduler-file", "cluster.json"], stderr=subprocess.DEVNULL)
        stack.enter_context(process)
        stack.callback(process.kill)
        return process

    with ExitStack() as stack:
        scheduler = start("dask_scheduler", "--port", "0", "--dashboard-address", "127.0.0.1:0")
        start("dask_worker", "--no-nanny", "--nthreads", "1")
        wait_for_rows(Path("cluster.json"), 3)
        options = "--vary", "mapping.tile=8..320:8", "--dask", json.loads(Path("cluster.json").read_text())["address"]
        killer = midway(scheduler.kill)
        line = sys.executable, "-m", "ascsim", "sweep", written("s.json", own(fault="slow")), *options
        done = subprocess.run([*line, "--journal", "j"], capture_output=True, text=True)
        killer.join()
    assert (done.returncode, "error: the cluster was lost" in done.stderr, "Traceback" in done.stderr) == (
        2,
        True,
        False,
    )
    assert 3 <= killer.rows_done < 40


def test_an_executor_that_is_shut_down_or_is_none():
    with ThreadPoolExecutor(1) as closed:
        pass
    for executor, words in ((closed, "was lost"), (3, "executor: must be")):
        with pytest.raises(ascsim.ScenarioError, match=words):
            ascsim.sweep(rgdr(), {"problem.dv": [16]}, executor=executor)
