"""Would the (2, 2) output buffers that the Lite host refuses help?"""

from pathlib import Path

import ascsim

scenario = ascsim.Scenario.load(Path(__file__).with_name("qwen_decode_310p.toml"), {"mapping.budget": "corrected"})
print("tokens   the host's (1, 2)      (2, 2)   ratio")
for tokens in (1, 4, 8):
    sized = scenario.replace({"problem.seq_lens": [tokens]})
    host, doubled = (
        ascsim.run(sized),
        ascsim.run(sized.replace({"mapping.state_out_buffers": 2, "mapping.attn_out_buffers": 2})),
    )
    doubled.raise_for_errors()
    print(f"{tokens:6} {host.duration_us:16.1f} µs {doubled.duration_us:8.1f} µs   {doubled.cycles / host.cycles:.3f}")
print("\nThe kernel waits for each store as soon as it issues it, so a second buffer has nothing to overlap.")
print(host.to_dict()["accuracy"]["note"])
