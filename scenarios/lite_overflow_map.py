"""At which head sizes does the Lite tiling overflow UB, and what does the corrected budget cost?"""

from pathlib import Path

import ascsim
from ascsim import plots

# The buffers depend on the number of heads but not on the cores' work, so the map plans a single token.
scenario = ascsim.Scenario.load(Path(__file__).with_name("ub_overflow.toml"))
sizes = range(16, 513, 16)
found = ascsim.sweep(scenario, {"problem.dk": sizes, "problem.dv": sizes}, simulate=False)
overflowing = [row for row in found.rows if row["overflow_bytes"]]
print(
    f"{len(overflowing)} of {len(found.rows)} pairs overflow, by up to {max(r['overflow_bytes'] for r in overflowing):,} bytes."
)
plots.save(plots.sweep_heat_map(found, value="overflow_bytes"), "out/lite_overflow_map.png")

print("\n  dk   dv   v_step: vendor, corrected   simulated time, corrected over vendor (not validated)")
for row in overflowing[:: len(overflowing) // 8]:
    sized = scenario.replace({key: row[key] for key in found.keys})
    vendor, corrected = (ascsim.run(sized.replace({"mapping.budget": budget})) for budget in ("vendor", "corrected"))
    steps = vendor.plan.mapping["v_step"], corrected.plan.mapping["v_step"]
    print(
        f"{row['problem.dk']:4} {row['problem.dv']:4} {steps[0]:16} {steps[1]:10}   {corrected.cycles / vendor.cycles:.3f}"
    )
