"""SoftmaxFlashV3, for scores from which a share `alpha` of their mean was taken in each of several parts of a row."""

from typing import NamedTuple

from ascsim.base.dtypes import float16, float32
from ascsim.isa.lanewise import ADD, COPY, EXP, MAX, MUL, MULS, SUB
from ascsim.isa.op import Ref
from ascsim.library.matrix import Matrix
from ascsim.library.routine import BLOCK, REPEAT, at, counted
from ascsim.library.row_extrema import MAXIMA
from ascsim.library.row_steps import SUMS, WIDE, fold_tail, fold_wide_rows, spread
from ascsim.library.softmax.flash import store_factors
from ascsim.library.softmax.plan import Call, Plan
from ascsim.library.softmax.tiles import Tile
from ascsim.library.softmax.tiling import flash_v3_row
from ascsim.recorder.core import Core


class Running(NamedTuple):
    means: Ref
    sums: Ref
    maxima: Ref


class Shifting(NamedTuple):
    rounds: int  # so far, with this one
    parts: int
    alpha: float

    @property
    def ratio(self) -> float:
        return self.alpha / (1 - self.alpha)


class _Scratch(NamedTuple):
    x: Ref
    means: Ref  # of this source, and then its sums
    work: Ref
    maxima: Ref
    shifts: Ref
    old_shifts: Ref
    row: Ref


def flash_v3(
    core: Core, dst: Ref, new: Running, src: Ref, factors: Ref, old: Running | None, how: Shifting, call: Call
) -> None:
    with Plan(core, "SoftmaxFlashV3", call._replace(options=call.options._replace(is_basic=False))) as plan:
        if not _is_sound(plan, src, new, how):
            return
        if not (tiles := plan.tiles(src, new.sums, lambda whole: whole.tiling(plan.floats // flash_v3_row(whole)))):
            return
        size, count = tiles[0].size, tiles[0].statistic_size
        scratch = _Scratch(*map(plan.take, (size, count, plan.split * REPEAT, count, count, count, 0)))
        for tile in tiles:
            plan.barrier()
            plan.convert(tile.size, scratch.x, tile.part(src))
            _level_parts(tile, how, scratch)
            own, before = Running(*map(tile.statistic, new)), old and Running(*map(tile.statistic, old))
            _raise_maxima(tile, own, before, how, scratch)
            _exponentiate(tile, tile.part(dst), own, before, scratch)
            if old:
                store_factors(tile, factors, scratch.maxima, scratch.work)


def _is_sound(plan: Plan, src: Ref, new: Running, how: Shifting) -> bool:
    columns = plan.shape.columns
    return (
        plan.accepts(src, (float16,))
        and plan.accepts(new.sums, (float32,))
        and plan.demands(not plan.options.is_nz, "a matrix in rows, not in NZ")
        and plan.demands(how.parts == BLOCK and how.rounds > 0 and how.alpha != 1, "8 parts, a round, and an alpha < 1")
        and plan.demands(columns >= WIDE and columns % REPEAT == 0, f"rows of 512 + 64 n columns, not {columns:,}")
    )


def _level_parts(tile: Tile, how: Shifting, scratch: _Scratch) -> None:
    """Shift each part of a row as if the mean of the whole row had been taken from it."""
    steps, count, part = tile.steps, tile.statistic_size, tile.columns // how.parts
    x, part_means, gaps = tile.matrix(scratch.x), scratch.maxima, scratch.shifts
    fold_wide_rows(steps, SUMS, scratch.work, x)
    fold_tail(steps, ADD, Matrix(scratch.work, tile.rows, REPEAT, REPEAT), x)
    steps.barrier()
    steps.reduce(SUMS.blocks, part_means, scratch.work, counted(tile.rows * REPEAT))
    steps.barrier()
    steps.step(MULS, count, part_means, part_means, scalar=1 / part)
    steps.reduce(SUMS.blocks, gaps, part_means, counted(count))
    steps.barrier()
    spread(steps, scratch.work, gaps, tile.rows)
    steps.barrier()
    steps.step(MULS, count, scratch.means, scratch.work, scalar=1 / how.parts)
    steps.step(SUB, count, gaps, scratch.means, part_means)
    steps.step(MULS, count, gaps, gaps, scalar=how.ratio)
    for row in range(tile.rows):
        spread(steps, scratch.work, at(gaps, row * how.parts), how.parts)
        steps.barrier()
        steps.lanewise(COPY, (scratch.row, scratch.work), counted(part), (1, 0, part // BLOCK, 1), how.parts)
        steps.barrier()
        steps.step(SUB, tile.columns, x.at(row), x.at(row), scratch.row)


def _raise_maxima(tile: Tile, new: Running, old: Running | None, how: Shifting, scratch: _Scratch) -> None:
    """With an update, it leaves the factors where the maxima were in the scratch. `new` may be `old`."""
    steps, count, mean = tile.steps, tile.statistic_size, scratch.work
    tile.reduce(MAXIMA, scratch.maxima, scratch.x, scratch.work)
    steps.barrier()
    if old:
        steps.step(MULS, count, mean, old.means, scalar=how.rounds - 1)
        steps.step(ADD, count, mean, mean, scratch.means)
        steps.step(MULS, count, mean, mean, scalar=1 / how.rounds)
        _shift(tile, scratch.old_shifts, (old.means, mean), how)
        steps.step(ADD, count, scratch.old_shifts, old.maxima, scratch.old_shifts)
    steps.move(count, new.means, mean if old else scratch.means)
    steps.barrier()
    _shift(tile, scratch.shifts, (scratch.means, new.means), how)
    steps.step(ADD, count, new.maxima, scratch.maxima, scratch.shifts)
    if old:
        steps.step(MAX, count, new.maxima, new.maxima, scratch.old_shifts)
        steps.step(SUB, count, scratch.maxima, scratch.old_shifts, new.maxima)
        steps.step(EXP, count, scratch.maxima, scratch.maxima)


def _shift(tile: Tile, dst: Ref, means: tuple[Ref, Ref], how: Shifting) -> None:
    tile.steps.step(SUB, tile.statistic_size, dst, *means)
    tile.steps.step(MULS, tile.statistic_size, dst, dst, scalar=how.ratio)


def _exponentiate(tile: Tile, dst: Ref, new: Running, old: Running | None, scratch: _Scratch) -> None:
    steps, count, x = tile.steps, tile.statistic_size, scratch.x
    steps.step(SUB, count, scratch.shifts, new.maxima, scratch.shifts)
    tile.apply(SUB, x, x, scratch.shifts, scratch.work)
    steps.barrier()
    steps.step(EXP, tile.size, x, x)
    tile.narrow(tile.size, dst, x)
    steps.barrier()
    tile.reduce(SUMS, scratch.means if old else new.sums, x, scratch.work)
    if old:
        steps.step(MUL, count, new.sums, scratch.maxima, old.sums)
        steps.step(ADD, count, new.sums, new.sums, scratch.means)
