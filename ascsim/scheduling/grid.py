"""The work to be dealt, and the test that a schedule does each piece of it once."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from attrs import frozen

from ascsim.base.errors import ScenarioError


class Tile(NamedTuple):
    """A rectangle of one group's output, which one core computes over all of k."""

    group: int
    m_offset: int
    n_offset: int
    m: int
    n: int


@frozen
class Grid:
    """`groups` holds (m, n, k) for each entry of the group list. One with a zero is empty."""

    groups: Sequence[tuple[int, int, int]]
    cores: int
    base_m: int
    base_n: int


Scheduler = Callable[[Grid], Sequence[Sequence[Tile]]]


def check_coverage(grid: Grid, schedule: Sequence[Sequence[Tile]]) -> None:
    if len(schedule) != grid.cores:
        raise ScenarioError(
            f"mapping.scheduler: must give a list for each of the {grid.cores} cores, not {len(schedule)}"
        )
    by_group = defaultdict(list)
    for tile in (tile for tiles in schedule for tile in tiles):
        m, n, k = grid.groups[tile.group] if 0 <= tile.group < len(grid.groups) else (0, 0, 0)
        if not (
            k and 0 <= tile.m_offset < tile.m_offset + tile.m <= m and 0 <= tile.n_offset < tile.n_offset + tile.n <= n
        ):
            raise ScenarioError(f"mapping.scheduler: {tile} is empty, or lies outside its group")
        by_group[tile.group].append((tile.m_offset, tile.m_offset + tile.m, tile.n_offset, tile.n_offset + tile.n))
    for group, (m, n, k) in enumerate(grid.groups):
        if m and n and k:
            edges = np.array([*by_group[group], (0, m, 0, n)])
            rows, columns = np.unique(edges[:, :2]), np.unique(edges[:, 2:])
            cover = np.zeros((len(rows) - 1, len(columns) - 1), np.int64)
            for (top, bottom), (left, right) in zip(
                rows.searchsorted(edges[:-1, :2]), columns.searchsorted(edges[:-1, 2:]), strict=True
            ):
                cover[top:bottom, left:right] += 1
            if (cover != 1).any():
                area = np.outer(np.diff(rows), np.diff(columns))
                raise ScenarioError(
                    f"mapping.scheduler: in group {group}, {area[cover == 0].sum():,} output elements are never "
                    f"computed and {area[cover > 1].sum():,} are computed more than once"
                )
