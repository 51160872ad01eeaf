"""Small scenarios, and a chip with round numbers for times worked out on paper."""

import json
import time
from pathlib import Path

import attrs
import numpy as np
from click.testing import CliRunner

import ascsim
from ascsim import lang as asc
from ascsim.cli import main

ROOT = Path(__file__).resolve().parents[2]
E, P = asc.HardEvent, asc.TPosition

# 1000 cycles to the µs. Every call issues in 1 cycle, a flag takes 1 to arrive, and a transfer moves 32 bytes a cycle.
PAPER = ascsim.load_chip("910B1", fitted=False).override(
    {"clock_mhz": 1000, "dram_gb_per_s": 10**6, "l2_gb_per_s": 10**6, "dram_write_cost": 1, "l2_write_cost": 1}
    | dict.fromkeys(["launch_us", "launch_core_us", "launch_framework_us", "launch_framework_block_us"], 0)
    | dict.fromkeys(["launch_cube_us", "launch_cube_block_us", "launch_mixed_us"], 0)
    | dict.fromkeys(["load_latency_cycles", "miss_latency_cycles", "store_latency_cycles"], 0)
    | dict.fromkeys(["dram_request_bytes", "dram_burst_share", "l2_eager_write_share", "vector_latency_cycles"], 0)
    | dict.fromkeys(["scalar_call_cycles", "scalar_queue_cycles", "scalar_setup_cycles", "scalar_start_cycles"], 1)
    | dict.fromkeys(["scalar_reload_cycles", "scalar_start_misses"], 0)
    | dict.fromkeys(["load_ub_bytes_per_cycle", "miss_ub_bytes_per_cycle", "store_bytes_per_cycle"], 32)
    | {"dram_turnaround_cost": 0, "ub_read_write_cycles": 0}
)


def golden(name):
    return [json.loads(line) for line in (ROOT / "tests/data" / f"{name}.jsonl").read_text().splitlines()]


def scenario(workload, chip, mapping=None, **problem):
    return {"workload": workload, "chip": chip, "problem": problem, "mapping": mapping or {}}


def rgdr(chip="910B1", mapping=None, **changes):
    return scenario("rgdr", chip, mapping, **{"seq_lens": [2, 1], "nk": 2, "nv": 4, "dk": 64, "dv": 32} | changes)


def matmul(chip="910B1", mapping=None, **changes):
    return scenario("matmul", chip, mapping, **{"m": 200, "n": 320, "k": 384, "dtype": "fp16"} | changes)


def grouped(chip="910B1", mapping=None, **changes):
    problem = {"group_list": [70, 0, 1, 150], "n": 320, "k": 256, "dtype": "fp16"} | changes
    return scenario("grouped_matmul", chip, mapping, **problem)


def example(name, **changes):
    return ascsim.Scenario.load(ROOT / f"scenarios/{name}.toml", {k.replace("__", "."): v for k, v in changes.items()})


def codes(outcome, severity=None):
    return sorted({finding.code for finding in outcome.findings if severity in (None, finding.severity)})


def message(outcome, code):
    return next(finding.message for finding in outcome.findings if finding.code == code)


def assert_same_timeline(one, other):
    assert one.timeline.traffic == other.timeline.traffic
    for mine, theirs in zip(one.timeline.cores, other.timeline.cores, strict=True):
        for column, values in attrs.asdict(mine).items():
            np.testing.assert_array_equal(values, getattr(theirs, column), column)


def sync(event, event_id=0):
    asc.set_flag(event, event_id)
    asc.wait_flag(event, event_id)


def ub(address, count, dtype=asc.float32, name=None):
    return asc.LocalTensor(dtype, P.VECCALC, address, count, name=name or f"at {address}")


def floats(count):
    return ascsim.Placeholder(count, "fp32")


def own(**mapping):
    return scenario(f"{ROOT}/tests/support/own_workload.py:FILL", "910B1", mapping)


def cli(*arguments):
    return CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)


def written(name, table):
    Path(name).write_text(json.dumps(table))
    return name


def wait_for_rows(journal, count):
    for _ in range(1200):
        if journal.exists() and len(journal.read_bytes().splitlines()) > count:
            return
        time.sleep(0.05)
