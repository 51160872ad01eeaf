"""How fast C++ builds, starts and records. Rates are set beside the same kernel in Python, in the same run.

python benchmarks/cpp.py
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from unittest.mock import patch

import numpy as np

import ascsim
from ascsim.ascendc.building.toolchain import find_compiler
from ascsim.runs import stages

ROOT = Path(__file__).resolve().parent.parent
sys.path.insert(0, str(ROOT))

from tests.ascendc.test_twins import AXPY, axpy  # noqa: E402

CALLS_PER_TILE, TILE = 17, 256
START = f"""
import time, numpy, ascsim
ascsim.launch(lambda: None, chip="910B1")
start, x = time.perf_counter(), numpy.zeros((3, 64), numpy.float32)
ascsim.launch(ascsim.load_kernel({str(AXPY)!r}), *x, 2.5, 64, 64, chip="910B1", block_dim=1)
print(time.perf_counter() - start)
"""


def starts():
    """From load_kernel to the result of one tile, each in a fresh process that has already run a Python kernel."""
    with tempfile.TemporaryDirectory() as cache, patch.dict(os.environ, ASCSIM_CACHE_DIR=cache):
        first, *cached = (float(subprocess.check_output([sys.executable, "-c", START])) for _ in range(6))
    print(f"first build, with the runtime {first:6.2f} s\ncached {np.median(cached):29.2f} s")


def recording_seconds(kernel, tensors, count):
    """The best of three. What follows recording is the same for both languages."""
    times, record = [], stages._record

    def timed(*args, **options):
        start = time.perf_counter()
        recorded = record(*args, **options)
        times.append(time.perf_counter() - start)
        return recorded

    with patch.object(stages, "_record", timed):
        for _ in range(3):
            ascsim.launch(kernel, *tensors, 2.5, count, TILE, chip="910B1", block_dim=48, checks="cheap")
    return min(times)


def rate(kernel, tiles, has_values):
    count = tiles * TILE
    tensors = [np.zeros(count, np.float32) if has_values else ascsim.Placeholder(count, "fp32") for _ in range(3)]
    return tiles * CALLS_PER_TILE / recording_seconds(kernel, tensors, count)


def rates():
    kernel = ascsim.load_kernel(AXPY)
    for label, has_values, tiles in (("timing only", False, 600_000), ("with values", True, 6000)):
        cpp, python = rate(kernel, tiles, has_values), rate(axpy, 6000, has_values)
        print(f"{label}: {cpp:12,.0f} calls a second, {cpp / python:.2f} times the rate in Python")


if __name__ == "__main__":
    print(find_compiler().version.splitlines()[0])
    starts()
    rates()
