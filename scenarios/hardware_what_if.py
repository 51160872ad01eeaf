"""What would more UB, or more bandwidth, buy?"""

from pathlib import Path

import ascsim

figures = ["ub_bytes", "dram_gb_per_s", "l2_gb_per_s"]
print(f"{'time saved by doubling':26}{'today':>10}" + "".join(f"{figure:>16}" for figure in figures))
for name in ("qwen_decode_310p", "qwen_decode_910b", "ragged_rows", "moe_layer", "skinny_matmul", "streaming_add"):
    scenario = ascsim.Scenario.load(Path(__file__).with_name(f"{name}.toml"))
    today = ascsim.run(scenario).duration_us
    doubled = [scenario.replace({f"hardware.{figure}": 2 * getattr(scenario.chip, figure)}) for figure in figures]
    print(
        f"{name:26}{today:7.1f} µs" + "".join(f"{1 - ascsim.run(other).duration_us / today:16.1%}" for other in doubled)
    )
print("\nThe host tiles again for each chip. No measurement covers a chip that does not exist.")
