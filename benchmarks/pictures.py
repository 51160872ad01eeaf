"""Draws the plots of the README and the manual again, from the shipped scenarios. Give names to draw only those."""

import sys
from pathlib import Path

import ascsim
from ascsim import plots

ROOT = Path(__file__).resolve().parent.parent
SCENARIOS = ROOT / "scenarios"


def overflow():
    return plots.memory_map(ascsim.plan(SCENARIOS / "ub_overflow.toml"))


def balance():
    scenario = ascsim.Scenario.load(SCENARIOS / "speculative_decode.toml")
    runs = {name: ascsim.run(scenario.replace({"mapping.scheduler": name})) for name in ("quota", "longest_first")}
    return plots.policy_loads(runs)


def layer():
    return plots.timeline(ascsim.run(SCENARIOS / "qwen35_decode.toml"))


PICTURES = {picture.__name__: picture for picture in (overflow, balance, layer)}

if __name__ == "__main__":
    if unknown := set(sys.argv[1:]) - PICTURES.keys():
        sys.exit(f"There is no picture '{min(unknown)}'. Choose from: {', '.join(PICTURES)}.")
    for name in sys.argv[1:] or PICTURES:
        plots.save(PICTURES[name](), ROOT / f"docs/images/{name}.png")
