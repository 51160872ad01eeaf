"""Plots. Each takes an optional Axes and returns it, and a pipe has the same colour in all of them."""

from ascsim.plots import layout, load, studies, timelines
from ascsim.plots.canvas import legible, save

accuracy = legible(studies.accuracy)
balance = legible(load.balance)
bandwidth = legible(load.bandwidth)
memory_map = legible(layout.memory_map)
occupancy = legible(load.occupancy)
policy_loads = legible(load.policy_loads)
queue_slots = legible(load.queue_slots)
roofline = legible(load.roofline)
side_by_side = legible(timelines.side_by_side)
sweep_heat_map = legible(studies.sweep_heat_map)
sweep_lines = legible(studies.sweep_lines)
tile_map = legible(layout.tile_map)
timeline = legible(timelines.timeline)

__all__ = [
    "accuracy", "balance", "bandwidth", "memory_map", "occupancy", "policy_loads", "queue_slots", "roofline", "save",
    "side_by_side", "sweep_heat_map", "sweep_lines", "tile_map", "timeline",
]  # fmt: skip
