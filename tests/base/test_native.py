"""Compiled loops: when Numba is loaded, what is said, and where the result is kept."""

import heapq
import os
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ascsim.base import containers

LOOP = """
from ascsim.base.native import Loop
from parts.job import Job
from parts.step import step

def total(job: Job):
    return sum_of(job.count)

def sum_of(count):
    result = 0
    for _ in range(count):
        result += step()
    return result

print(Loop(total, "a sum").compiled(Job(count=10, spare=0)))
"""
JOB = "from typing import NamedTuple\n\nclass Job(NamedTuple):\n    {}: int\n    {}: int\n"


@pytest.fixture
def loop():
    """Its helper lies in another folder, and takes a constant from a third file."""
    Path("parts").mkdir()
    Path("parts/step.py").write_text("from parts.size import SIZE\n\ndef step():\n    return SIZE\n")
    Path("parts/size.py").write_text("SIZE = 2\n")
    Path("parts/job.py").write_text(JOB.format("count", "spare"))
    Path("loop.py").write_text(LOOP)


def python(*arguments, **variables):
    environment = {key: value for key, value in os.environ.items() if key != "NUMBA_CACHE_DIR"} | variables
    done = subprocess.run([sys.executable, "-B", *arguments], capture_output=True, text=True, env=environment)
    assert done.returncode == 0, done.stderr
    return done.stdout.strip(), done.stderr.strip()


ONCE = "ascsim is compiling a sum. That takes some seconds, and is done once."


def test_it_compiles_once_and_again_after_any_change(loop):
    assert [python("loop.py"), python("loop.py")] == [("20", ONCE), ("20", "")]
    Path("parts/size.py").write_text("SIZE = 3\n")
    assert python("loop.py") == ("30", ONCE)
    Path("parts/step.py").write_text("def step():\n    return 4\n")
    assert python("loop.py") == ("40", ONCE)
    Path("parts/job.py").write_text(JOB.format("spare", "count"))
    assert python("loop.py") == ("40", ONCE)


def test_a_read_only_install_keeps_it_in_the_users_cache_or_else_does_without(loop):
    Path("__pycache__").write_text("")  # unlike a permission, this stops root too
    assert [python("loop.py"), python("loop.py")] == [("20", ONCE), ("20", "")]
    answer, said = python("loop.py", XDG_CACHE_HOME=os.devnull, HOME=os.devnull)
    assert answer == "20"
    assert "The result cannot be kept" in said


def test_a_damaged_cache_is_passed_over(loop):
    python("loop.py")
    next(Path("__pycache__").glob("*.nbi")).write_bytes(b"")
    assert python("loop.py")[0] == "20"


CHOICES = """
import sys, ascsim
def engine(elements):
    table = {"workload": "elementwise", "chip": "910B1", "mapping": {"tile_elems": 256}}
    result = ascsim.run(table | {"problem": {"op": "add", "shape": [elements], "dtype": "fp16"}}, checks="all")
    return result.to_dict()["engine"], "numba" in sys.modules
"""


def test_auto_loads_numba_only_for_a_launch_that_repays_it_and_then_keeps_to_it():
    said = python("-c", CHOICES + "print(*engine(4096), *engine(1 << 22), *engine(4096))")[0]
    assert said == "simpy False compiled True compiled True"


def test_many_small_launches_repay_it_too():
    assert python("-c", CHOICES + "print(*[engine(1 << 15)[0] for _ in range(20)][::19])")[0] == "simpy compiled"


@given(st.lists(st.none() | st.tuples(st.integers(0, 5).map(float), st.integers(-9, 9)), max_size=60))
def test_the_heap_against_pythons(steps):
    ours, theirs = containers.new_heap(60), []
    for entry in steps:
        if entry:
            containers.heap_push(ours, *entry)
            heapq.heappush(theirs, entry)
        elif theirs:
            assert (containers.least_value(ours), containers.heap_pop(ours)) == heapq.heappop(theirs)
    assert containers.heap_length(ours) == len(theirs)


@given(st.lists(st.tuples(st.integers(0, 2), st.booleans()), max_size=80))
def test_lists_keep_their_order_and_reuse_their_nodes(steps):
    nodes, ours, theirs = containers.new_nodes(6), [0, 0, 0], [[], [], []]
    for value, (which, adds) in enumerate(steps):
        if adds and sum(map(len, theirs)) < 6:
            ours[which] = containers.append(nodes, ours[which], value)
            theirs[which].append(value)
        elif theirs[which]:
            assert containers.oldest(nodes, ours[which]) == theirs[which].pop(0)
            ours[which] = containers.drop_oldest(nodes, ours[which])
        assert bool(ours[which]) == bool(theirs[which])
