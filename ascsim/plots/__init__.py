"""Plots. Each takes an optional Axes and returns it, and a pipe has the same colour in all of them."""

from ascsim.plots.canvas import save
from ascsim.plots.layout import memory_map, tile_map
from ascsim.plots.load import balance, bandwidth, occupancy, policy_loads, queue_slots, roofline
from ascsim.plots.studies import accuracy, sweep_heat_map, sweep_lines
from ascsim.plots.timelines import side_by_side, timeline

__all__ = [
    "accuracy", "balance", "bandwidth", "memory_map", "occupancy", "policy_loads", "queue_slots", "roofline", "save",
    "side_by_side", "sweep_heat_map", "sweep_lines", "tile_map", "timeline",
]  # fmt: skip
