"""What does the A2 balancer lose to idle cores?"""

from pathlib import Path

import ascsim
from ascsim import plots

scenario = ascsim.Scenario.load(Path(__file__).with_name("speculative_decode.toml"))
batches = {
    "1 x 4": [4],
    "4 x 4": [4] * 4,
    "7 x 4": [4] * 7,
    "32 x 4": [4] * 32,
    "ragged": list(scenario.problem.seq_lens),
}
print("batch    " + "".join(f"{name:>26}" for name in ("quota (the vendor's)", "round_robin", "longest_first")))
for name, lengths in batches.items():
    sized = scenario.replace({"problem.seq_lens": lengths, "problem.accepted_tokens": None})
    results = {
        s: ascsim.run(sized.replace({"mapping.scheduler": s})) for s in ("quota", "round_robin", "longest_first")
    }
    cells = [f"{r.duration_us:.1f} µs, {r.to_dict()['balance']['idle_cores']:2} idle" for r in results.values()]
    print(f"{name:9}" + "".join(f"{cell:>26}" for cell in cells))
print("\nIdle cores cost time only where filling them would shorten the busiest core, as in the ragged batch.")
print(results["quota"].to_dict()["accuracy"]["note"])
plots.save(plots.policy_loads(results), "out/rgdr_idle_cores.png")
