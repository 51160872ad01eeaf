"""Policies with fixed tiles. All but the last deal them round robin, and differ only in how they number them."""

from collections.abc import Callable, Iterable, Iterator
from math import lcm

from ascsim.base.arith import align_up, ceildiv, chunks
from ascsim.scheduling.greedy import greedy
from ascsim.scheduling.grid import Grid, Tile

_Order = Callable[[int, int], Iterable[tuple[int, int]]]
"""From the number of tile rows and columns to the (row, column) of each tile in turn."""


def _tiles(grid: Grid, group: int, order: _Order, height: int, width: int) -> Iterator[Tile]:
    m, n, k = grid.groups[group]
    for row, column in order(ceildiv(m, height), ceildiv(n, width)) if m and n and k else ():
        yield Tile(group, row * height, column * width, min(height, m - row * height), min(width, n - column * width))


def _deal(
    grid: Grid, order: _Order, carry_over: bool, height: int | None = None, width: int | None = None
) -> list[list[Tile]]:
    """With `carry_over`, each group starts at the core after the one where the last ended."""
    schedule: list[list[Tile]] = [[] for _ in range(grid.cores)]
    dealt = 0
    for group in range(len(grid.groups)):
        dealt *= carry_over
        for tile in _tiles(grid, group, order, height or grid.base_m, width or grid.base_n):
            schedule[dealt % grid.cores].append(tile)
            dealt += 1
    return schedule


def _by_rows(rows: int, columns: int) -> Iterator[tuple[int, int]]:
    return ((row, column) for row in range(rows) for column in range(columns))


def _by_bands(rows: int, columns: int, height: int, snake: bool) -> Iterator[tuple[int, int]]:
    """Down each column of a band of rows, then across. A snake crosses every other band backwards."""
    for band, (top, count) in enumerate(chunks(rows, height)):
        for column in range(columns)[:: -1 if snake and band % 2 else 1]:
            yield from ((row, column) for row in range(top, top + count))


def _by_diagonals(rows: int, columns: int) -> Iterator[tuple[int, int]]:
    if rows <= 5:
        yield from _by_rows(rows, columns)
        return
    for top, height in chunks(rows, 8):
        for left, width in chunks(columns, 8):
            yield from _wrapped(top, left, height, width)


def _wrapped(top: int, left: int, height: int, width: int) -> Iterator[tuple[int, int]]:
    """A block of tiles, along diagonals that wrap round."""
    return ((top + i % height, left + (i + i // lcm(height, width)) % width) for i in range(height * width))


def row_major(grid: Grid, carry_over: bool = True, task_n: int | None = None) -> list[list[Tile]]:
    return _deal(grid, _by_rows, carry_over, width=task_n)


def column_major(grid: Grid, carry_over: bool = True, task_n: int | None = None) -> list[list[Tile]]:
    return _deal(grid, lambda rows, columns: _by_bands(rows, columns, rows, False), carry_over, width=task_n)


def diagonal(grid: Grid, carry_over: bool = True, task_n: int | None = None) -> list[list[Tile]]:
    """A2's GroupedMatmul: blocks of 8 x 8 tiles, each walked along wrapped diagonals."""
    return _deal(grid, _by_diagonals, carry_over, width=task_n)


def windows(
    grid: Grid, window: tuple[int, int], carry_over: bool = True, task_n: int | None = None
) -> list[list[Tile]]:
    """MatMulV3's: a snake through windows of so many tile rows and columns, each walked along wrapped diagonals."""

    def order(rows: int, columns: int) -> Iterator[tuple[int, int]]:
        for band, (top, height) in enumerate(chunks(rows, window[0])):
            for left, width in list(chunks(columns, window[1]))[:: -1 if band % 2 else 1]:
                yield from _wrapped(top, left, height, width)

    return _deal(grid, order, carry_over, width=task_n)


def swizzle(grid: Grid, offset: int = 3, direction: int = 0, carry_over: bool = True) -> list[list[Tile]]:
    """CATLASS's: a snake through bands of `offset` tile rows, or of tile columns if `direction` is 1."""

    def order(rows: int, columns: int) -> Iterable[tuple[int, int]]:
        if direction == 0:
            return _by_bands(rows, columns, offset, True)
        return ((row, column) for column, row in _by_bands(columns, rows, offset, True))

    return _deal(grid, order, carry_over)


def blocked(grid: Grid, block: tuple[int, int]) -> list[list[Tile]]:
    """One large rectangle per core and pass. A pass takes as many rows of blocks as the cores can cover."""
    return _deal(
        grid, lambda rows, columns: _by_bands(rows, columns, max(1, grid.cores // columns), False), True, *block
    )


def longest_first(grid: Grid) -> list[list[Tile]]:
    """Greedy by each tile's padded multiply-accumulates. No kernel schedules so; it is a yardstick for the rest."""
    tiles = [
        tile for group in range(len(grid.groups)) for tile in _tiles(grid, group, _by_rows, grid.base_m, grid.base_n)
    ]
    dealt = greedy(tiles, lambda t: align_up(t.m, 16) * align_up(t.n, 16) * grid.groups[t.group][2], grid.cores)
    return [sorted(own) for own in dealt]
