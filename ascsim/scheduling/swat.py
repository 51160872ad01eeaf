"""SWAT with tail split: tiles that run together form a compact window, and the last round's tiles are cut up.

`_Round` is the algorithm. `swat` applies it to all cores at once, and `SwatScheduler` to one, as the original does.
"""

from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from attrs import evolve, frozen

from ascsim.base.arith import align_up, ceildiv
from ascsim.base.errors import KernelError, ScenarioError
from ascsim.scheduling.grid import Grid, Tile

TailSplit = Literal["off", "kernel", "auto"] | tuple[int, int]
_WINDOW_ROWS = 4


class _Item(NamedTuple):
    """A tile's place in the grid, and the part of it that one core computes."""

    row: int
    column: int
    m: int
    n: int
    m_shift: int = 0
    n_shift: int = 0


@frozen
class _Round:
    """One group, dealt from core `start` on."""

    m: int
    n: int
    height: int
    width: int
    cores: int
    start: int
    align: tuple[int, int] = (1, 1)
    factors: tuple[int, int] = (1, 1)

    @property
    def count(self) -> int:
        return ceildiv(self.m, self.height) * ceildiv(self.n, self.width)

    @property
    def last_core(self) -> int:
        """Before any split."""
        return (self.start + self.count - 1) % self.cores

    @property
    def tail_count(self) -> int:
        return min(self.last_core + 1, self.count)

    @property
    def end_core(self) -> int:
        return self.last_core + self.tail_count * (self.factors[0] * self.factors[1] - 1)

    def tile(self, number: int) -> _Item:
        rows, columns = ceildiv(self.m, self.height), ceildiv(self.n, self.width)
        window = min(_WINDOW_ROWS, rows)
        last = rows // window - 1  # the last window takes all the rows that are left
        index = min(number // (window * columns), last)
        column, row = divmod(number - index * window * columns, window if index < last else rows - last * window)
        row, column = index * window + row, columns - 1 - column if index % 2 else column
        return _Item(
            row, column, min(self.height, self.m - row * self.height), min(self.width, self.n - column * self.width)
        )

    def items(self, core: int) -> Iterator[_Item]:
        """What a core does, in order. A piece may be empty."""
        pieces = self.factors[0] * self.factors[1]
        whole = self.count - self.tail_count * (pieces > 1)
        if core < self.cores:
            yield from map(self.tile, range((core - self.start) % self.cores, whole, self.cores))
        first = self.last_core + 1 - self.tail_count
        if pieces > 1 and first <= core <= self.end_core:
            tile = self.tile(whole + (core - first) // pieces)
            across, down = divmod(core % pieces, self.factors[0])  # by the core's own number, so pieces come rotated
            height = align_up(ceildiv(tile.m, self.factors[0]), self.align[0])
            width = align_up(ceildiv(tile.n, self.factors[1]), self.align[1])
            m, n = min(height, tile.m - down * height), min(width, tile.n - across * width)
            yield (
                _Item(tile.row, tile.column, m, n, down * height, across * width)
                if min(m, n) > 0
                else tile._replace(m=0, n=0)
            )

    def automatic_factors(self) -> tuple[int, int]:
        """The limits come from the ragged edge even when full tiles are split, and the granule stops at 16."""
        room = (self.cores - self.last_core - 1) // self.tail_count + 1
        edges = (self.m - 1) % self.height + 1, (self.n - 1) % self.width + 1
        down, across = (min(ceildiv(edge, min(16, align)), room) for edge, align in zip(edges, self.align, strict=True))
        while down * across > room:
            down, across = (down - 1, across) if down >= across else (down, across - 1)
        return down, across

    def split(self, factors: tuple[int, int] | None) -> "_Round":
        """The original drops pieces that are addressed to cores that do not exist. We refuse."""
        cut = evolve(self, factors=factors or self.automatic_factors())
        lost = [item for core in range(self.cores, cut.end_core + 1) for item in cut.items(core) if item.m]
        if lost:
            elements = sum(item.m * item.n for item in lost)
            raise ScenarioError(
                f"mapping.tail_split: {list(cut.factors)} on {self.tail_count} tail tiles needs cores up to "
                f"{cut.end_core}, and there are {self.cores}. {len(lost)} pieces with {elements:,} output elements "
                'would be lost. Use smaller factors, or "auto".'
            )
        return cut


def balanced_height(m: int, base_m: int) -> int:
    """Rows of equal height: 257 become 144 + 113, not 256 + 1."""
    return align_up(ceildiv(m, ceildiv(m, base_m)), 16)


class SwatOutcome(NamedTuple):
    schedule: list[list[Tile]]
    factors: tuple[int, int]
    end_core: int
    pieces: list[Tile]
    empty_pieces: int
    split_requested: bool


def swat_outcome(grid: Grid, tail_split: TailSplit, tail_align: Sequence[int], balance_m: bool) -> SwatOutcome:
    schedule: list[list[Tile]] = [[] for _ in range(grid.cores)]
    pieces: list[Tile] = []
    factors, end_core, empty, requested = (1, 1), grid.cores - 1, 0, False
    for group, (m, n, k) in enumerate(grid.groups):
        if min(m, n, k) <= 0:
            continue
        height = balanced_height(m, grid.base_m) if balance_m else grid.base_m
        deal = _Round(
            m, n, height, grid.base_n, grid.cores, (end_core + 1) % grid.cores, (tail_align[0], tail_align[1])
        )
        # Only the last entry of the list is ever split, so a trailing empty expert switches this off.
        if group == len(grid.groups) - 1 and tail_split != "off":
            requested = tail_split != "kernel" or deal.last_core + 1 <= grid.cores // 2
            if requested:
                deal = deal.split(None if isinstance(tail_split, str) else (tail_split[0], tail_split[1]))
        factors, end_core = deal.factors, deal.end_core
        for core, own in enumerate(schedule):
            items = list(deal.items(core))
            own += [
                Tile(group, item.row * height + item.m_shift, item.column * grid.base_n + item.n_shift, item.m, item.n)
                for item in items
                if item.m
            ]
            if factors != (1, 1) and deal.last_core - deal.tail_count < core <= end_core:
                pieces += own[-1:] if items[-1].m else []
                empty += not items[-1].m
    return SwatOutcome(schedule, factors, end_core, pieces, empty, requested)


def swat(
    grid: Grid, tail_split: TailSplit = "kernel", tail_align: Sequence[int] = (1, 1), balance_m: bool = False
) -> list[list[Tile]]:
    """`tail_split` is "off", "auto", explicit factors, or "kernel": automatic if at least half the cores would idle."""
    return swat_outcome(grid, tail_split, tail_align, balance_m).schedule


class SwatScheduler:
    """The original's per-core object. In a kernel, pass `get_block_idx()` and `get_block_num()`."""

    def __init__(self, base_m: int, base_n: int, block_idx: int, block_num: int) -> None:
        self._base_m, self._base_n, self._core, self._cores = base_m, base_n, block_idx, block_num
        self._align = 1, 1
        self._deal: _Round | None = None
        self._items: Iterator[_Item] = iter(())
        self._item = _Item(0, 0, 0, 0)

    def update_base_m(self, base_m: int) -> None:
        """Set the tile height for the problems that follow."""
        self._base_m = base_m

    def set_tail_align(self, m_align: int, n_align: int) -> None:
        self._align = m_align, n_align

    def update_next_problem(self, shape: Sequence[int]) -> None:
        """Move on to a group of (m, n, k). An empty one has no tiles, and leaves the start core alone."""
        self._items = iter(())
        if min(shape[:3]) <= 0:
            return
        if self._deal and self._deal.factors != (1, 1):
            raise KernelError("a group follows a tail split. Only the last may be split, or the original loses work.")
        start = (self.get_end_block_idx() + 1) % self._cores
        self._deal = _Round(shape[0], shape[1], self._base_m, self._base_n, self._cores, start)
        self._items = self._deal.items(self._core)

    def update_tail_tile(self, m_factor: int | None = None, n_factor: int = 1) -> None:
        """Split the current group's tail tiles, by automatic factors if none are given. Call it before get_tile_idx."""
        if self._deal is None:
            raise KernelError("update_tail_tile needs a problem: call update_next_problem first")
        self._deal = evolve(self._deal, align=self._align).split(None if m_factor is None else (m_factor, n_factor))
        self._items = self._deal.items(self._core)

    def get_tile_idx(self) -> tuple[int, int] | None:
        """The (row, column) of this core's next tile, or None when the group has no more for it."""
        item = next(self._items, None)
        if item is None:
            return None
        self._item = item
        return item.row, item.column

    def get_block_shape(self, tile_idx: tuple[int, int] | None = None) -> tuple[int, int, int, int]:
        """(m, n, m shift, n shift) within the tile that get_tile_idx last gave. An empty piece is all zeros."""
        if tile_idx not in (None, self._item[:2]):
            raise KernelError(f"get_block_shape is asked for tile {tile_idx}, but the current tile is {self._item[:2]}")
        return self._item[2:]

    def get_end_block_idx(self) -> int:
        return self._deal.end_core if self._deal else self._cores - 1
