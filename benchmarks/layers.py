"""How long whole layers take to simulate, and the slowest of the published rows that layers are made of.

python benchmarks/layers.py [layers] [rows]
"""

import json
import subprocess
import sys

from speed import MSKPP_SHARE, baseline_rate, load_numba, scenario, timed

import ascsim
from ascsim.studies.measurements import read_measurements

QWEN3_30B_A3B = {
    "model_type": "qwen3_moe",
    "torch_dtype": "bfloat16",
    "hidden_size": 2048,
    "num_hidden_layers": 48,
    "num_attention_heads": 32,
    "num_key_value_heads": 4,
    "head_dim": 128,
    "num_experts": 128,
    "num_experts_per_tok": 8,
    "moe_intermediate_size": 768,
}
BATCHES = {"decode of 12 tokens": ([1] * 12, [2048] * 12), "prefill of 4,096 tokens": ([4096], [4096])}
SLOWEST_SHOWN = 5


def report(table):
    return ascsim.run(table).to_dict()


def measure(name):
    load_numba()
    q_lens, kv_lens = BATCHES[name]
    table = scenario("decoder_layer", "910B2", config=QWEN3_30B_A3B, q_lens=q_lens, kv_lens=kv_lens)
    rate, (seconds, found) = baseline_rate(), timed(report, table)
    return seconds, found["instructions"], (rate + baseline_rate()) / 2


def layers():
    """The median of three fresh processes."""
    print(f"{'Qwen3-30B-A3B layer':26}{'instructions':>14}{'seconds':>9}{'times msKPP':>13}")
    for name in BATCHES:
        runs = [
            subprocess.run([sys.executable, __file__, "--one", name], capture_output=True, check=True) for _ in range(3)
        ]
        seconds, instructions, rate = sorted(json.loads(run.stdout) for run in runs)[1]
        print(f"{name:26}{instructions:14,}{seconds:9.2f}{instructions / seconds / (MSKPP_SHARE * rate):13.0f}")


def rows():
    load_numba()
    chosen = [row for row in read_measurements() if row.suite in ("attention", "layer_operators")]
    times = sorted((timed(report, row.load())[0], row.id) for row in chosen)
    print(
        f"{len(times)} rows: {times[len(times) // 2][0]:.2f} s at the median, {sum(s for s, _ in times):.0f} s in all"
    )
    for seconds, name in times[: -SLOWEST_SHOWN - 1 : -1]:
        print(f"{name:54}{seconds:7.2f} s")


if __name__ == "__main__":
    if sys.argv[1:2] == ["--one"]:
        print(json.dumps(measure(sys.argv[2])))
    else:
        for part in sys.argv[1:] or ["layers", "rows"]:
            {"layers": layers, "rows": rows}[part]()
