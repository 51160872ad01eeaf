"""At which head sizes does the Lite tiling overflow UB, and what does the corrected budget cost?"""

from pathlib import Path

import ascsim
from ascsim import plots


def main():
    scenario = ascsim.Scenario.load(Path(__file__).with_name("ub_overflow.toml"))
    sizes = range(16, 513, 16)
    found = ascsim.sweep(scenario, {"problem.dk": sizes, "problem.dv": sizes}, simulate=False)
    overflowing = [row for row in found.rows if row["overflow_bytes"]]
    worst = max(row["overflow_bytes"] for row in overflowing)
    print(f"{len(overflowing)} of {len(found.rows)} pairs overflow, by up to {worst:,} bytes.")
    plots.save(plots.sweep_heat_map(found, value="overflow_bytes"), "out/lite_overflow_map.png")

    print("\n  dk   dv   v_step: vendor, corrected   simulated time, corrected over vendor (not validated)")
    for row in overflowing[:: len(overflowing) // 8]:
        sized = scenario.replace({key: row[key] for key in found.keys})
        vendor, corrected = (
            ascsim.run(sized.replace({"mapping.budget": budget})) for budget in ("vendor", "corrected")
        )
        steps = vendor.plan.mapping["v_step"], corrected.plan.mapping["v_step"]
        dk, dv, ratio = row["problem.dk"], row["problem.dv"], corrected.cycles / vendor.cycles
        print(f"{dk:4} {dv:4} {steps[0]:16} {steps[1]:10}   {ratio:.3f}")


if __name__ == "__main__":
    main()
