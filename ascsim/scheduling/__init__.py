"""Policies that deal the tiles of a grouped matmul to cube cores.

A scheduler is any function from a `Grid` to one list of `Tile`s per core. Pass your own as `mapping.scheduler`.
"""

from ascsim.scheduling.grid import Grid, Scheduler, Tile
from ascsim.scheduling.orders import blocked, column_major, diagonal, longest_first, row_major, swizzle, windows
from ascsim.scheduling.swat import SwatScheduler, swat

__all__ = [
    "Grid", "Scheduler", "SwatScheduler", "Tile",
    "blocked", "column_major", "diagonal", "longest_first", "row_major", "swat", "swizzle", "windows",
]  # fmt: skip
