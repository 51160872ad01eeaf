"""How fast ascsim is. Each case runs in a fresh process, so nothing is cached, beside a baseline timed in the same one.

python benchmarks/speed.py [throughput] [scaling] [checks] [waits] [studies]
"""

import compileall
import gc
import json
import os
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from unittest.mock import patch

import simpy

import ascsim

ROOT = Path(__file__).resolve().parent.parent
MSKPP_SHARE = 0.08  # instructions that msKPP simulates for each item that the baseline passes


def scenario(workload, chip, mapping=None, **problem):
    return {"workload": workload, "chip": chip, "problem": problem, "mapping": mapping or {}}


def add(scale):
    mapping = {"tile_elems": 4096, "buffers": 2}
    return scenario("elementwise", "910B1", mapping, op="add", shape=[int(8192 * scale), 8192], dtype="fp16")


def matmul(scale):
    return scenario("matmul", "910B1", m=int(8192 * scale), n=8192, k=8192, dtype="fp16")


def rgdr(scale):
    return scenario("rgdr", "910B3", seq_lens=[4] * int(128 * scale), nk=16, nv=32, dk=128, dv=128)


def moe(tokens):
    """The size of a DeepSeek expert's first matmul."""
    routing = {"tokens": tokens, "experts": 16, "top_k": 2, "skew": 0.7}
    types = {"dtype": "int8", "out_dtype": "bf16", "dequant": "per_token", "format_b": "NZ"}
    return scenario("grouped_matmul", "910B3", group_list=routing, n=4096, k=7168, **types)


CASES = {case.__name__: case for case in (add, matmul, rgdr)}


def timed(function, *args, **options):
    start = time.perf_counter()
    result = function(*args, **options)
    return time.perf_counter() - start, result


def baseline_rate(items=50_000):
    env = simpy.Environment()
    store = simpy.Store(env, 32)

    def producer():
        for item in range(items):
            yield store.put(item)

    def consumer():
        for _ in range(items):
            yield store.get()
            yield env.timeout(1)

    env.process(producer())
    env.process(consumer())
    return items / timed(env.run)[0]


def peak_bytes():
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)


def load_numba():
    """With one tile on another chip, so that nothing of a case is cached."""
    tiny = scenario("elementwise", "310P3", op="cast", shape=[256], dtype="fp16", out_dtype="fp32")
    ascsim.run(tiny, engine="compiled", checks="all").to_dict()
    gc.collect()


def measure(name, scale, options):
    load_numba()
    rate, before = baseline_rate(), peak_bytes()
    seconds, result = timed(ascsim.run, CASES[name](scale), **options)
    report_seconds = timed(result.to_dict)[0]
    return {
        "seconds": seconds + report_seconds,
        "instructions": result.plan.program.work_count,
        "rows": int(result.plan.program.counts.sum()),
        "grown": peak_bytes() - before,
        "peak": peak_bytes(),
        "mskpp": MSKPP_SHARE * (rate + baseline_rate()) / 2,
    }


def fresh(name, scale=1, **options):
    command = [sys.executable, __file__, "--one", json.dumps([name, scale, options])]
    return json.loads(subprocess.run(command, capture_output=True, check=True).stdout)


def median_run(name, **options):
    return sorted((fresh(name, **options) for _ in range(5)), key=lambda m: m["seconds"] * m["mskpp"])[2]


def throughput():
    print(f"{'case':8}{'instructions':>14}{'seconds':>9}{'times msKPP':>13}{'peak MB':>9}{'with all checks':>17}")
    for name in CASES:
        m, checked = median_run(name), median_run(name, checks="all")
        speed = m["instructions"] / m["seconds"] / m["mskpp"]
        slowdown = checked["seconds"] * checked["mskpp"] / (m["seconds"] * m["mskpp"])
        print(
            f"{name:8}{m['instructions']:14,}{m['seconds']:9.2f}{speed:13.0f}{m['peak'] / 1e6:9.0f}{slowdown:15.1f} x"
        )


def scaling():
    print("At ten times the size: time, growth in memory, and the bytes that each further instruction takes")
    for name in CASES:
        small, large = fresh(name), fresh(name, 10)
        each = [(large["grown"] - small["grown"]) / (large[key] - small[key]) for key in ("instructions", "rows")]
        ratios = f"{large['seconds'] / small['seconds']:5.1f} x {large['grown'] / small['grown']:5.1f} x"
        print(f"{name:8}{ratios}{each[0]:6.0f} B per copy or arithmetic, {each[1]:.0f} B counting flags too")


def checks():
    plain, full = fresh("add", 1 / 8), fresh("add", 1 / 8, verify=True)
    print(
        "Add, 1024 x 8192, with values, all checks and the FP64 comparison: "
        f"{full['seconds'] / plain['seconds']:.1f} x timing only"
    )
    small, large = fresh("add", 1 / 2, checks="all"), fresh("add", 5, checks="all")
    print(
        f"All checks at ten times the size: {large['seconds'] / small['seconds']:.1f} x the time, "
        f"{large['grown'] / small['grown']:.1f} x the memory"
    )


def command(label, *arguments, repeats=1, table=None):
    """`table` is a scenario, which the arguments call s.json."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "s.json").write_text(json.dumps(table))
        line = [sys.executable, "-m", "ascsim", *(a.replace("@", f"{ROOT}/scenarios/") for a in arguments)]
        times = sorted(
            timed(subprocess.run, line, cwd=folder, capture_output=True, check=True)[0] for _ in range(repeats)
        )
    print(f"{label:58}{times[len(times) // 2]:7.2f} s")
    return times[len(times) // 2]


def waits():
    compileall.compile_dir(ROOT / "ascsim", quiet=1)  # as any install does
    command("ascsim --help", "--help", repeats=5)
    with tempfile.TemporaryDirectory() as cache, patch.dict(os.environ, NUMBA_CACHE_DIR=cache):
        for label in ("compiling, in a first run", "a small run, on the compiled engine"):
            command(label, "run", "@ragged_rows.toml", "--engine", "compiled")
        command("compiling the race detector", "run", "@ragged_rows.toml", "--engine", "compiled", "--checks", "all")
    command("a small run", "run", "@ragged_rows.toml", repeats=5)
    command(
        "rms_norm, 1024 x 4097",
        "run",
        "@ragged_rows.toml",
        "--set",
        "problem.rows=1024",
        "--set",
        "problem.cols=4097",
        repeats=3,
    )
    views = "--timeline", "t.png", "--html", "p.html"
    command("the README's demo, with its timeline and page", "run", "@speculative_decode.toml", *views, repeats=3)

    from ascsim import plots

    result = ascsim.run(rgdr(1.6))
    with tempfile.TemporaryDirectory() as folder:
        seconds = timed(lambda: plots.save(plots.timeline(result), f"{folder}/t.png"))[0]
    print(f"{f'the timeline of {result.plan.program.work_count:,} instructions':58}{seconds:7.2f} s")


def studies():
    command("tuning a decode step on the 310P", "tune", "@qwen_decode_310p.toml", "--jobs", "2")
    command("tuning a 1024 x 576 x 6144 matmul", "tune", "@skinny_matmul.toml", "--jobs", "2")
    for label, tokens in (("decode", 64), ("prefill", 8192)):
        command(f"tuning an MoE {label} of {tokens} tokens", "tune", "s.json", "--jobs", "2", table=moe(tokens))
    command("the same, with --seconds 30", "tune", "s.json", "--jobs", "2", "--seconds", "30", table=moe(8192))
    sweep = "sweep", "@moe_layer.toml", "--vary", "problem.group_list.seed=1..24", "--jobs"
    one = command("a sweep of 24 points, one job", *sweep, "1", repeats=3)
    two = command("the same, two jobs", *sweep, "2", repeats=3)
    print(f"{'two jobs against one':58}{one / two:7.2f} x")
    command("the whole of validate", "validate", "--jobs", "2")


if __name__ == "__main__":
    if sys.argv[1:2] == ["--one"]:
        print(json.dumps(measure(*json.loads(sys.argv[2]))))
    else:
        load_numba()  # so that no case compiles
        parts = {part.__name__: part for part in (throughput, scaling, checks, waits, studies)}
        for name in sys.argv[1:] or parts:
            parts.get(name, lambda: sys.exit(__doc__))()
            print()
