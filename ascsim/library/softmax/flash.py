"""The online softmaxes: SoftmaxFlashV2, and SoftmaxFlash, which also divides by the sum."""

from typing import NamedTuple

from ascsim.base.dtypes import float32
from ascsim.isa.lanewise import ADD, DIV, EXP, MAX, MUL, SUB
from ascsim.isa.op import Ref
from ascsim.library.routine import BLOCK, at
from ascsim.library.row_extrema import MAXIMA
from ascsim.library.row_steps import SUMS
from ascsim.library.softmax.plain import softmax
from ascsim.library.softmax.plan import Call, Plan
from ascsim.library.softmax.tiles import BasicFlashTile, Tile
from ascsim.library.softmax.tiling import flash_v2_kernel_tiling
from ascsim.recorder.core import Core


class Update(NamedTuple):
    """What the tiles before have come to, and where the factor that rescales their results goes."""

    factors: Ref
    sums: Ref
    maxima: Ref
    own_maxima: Ref | None = None  # a target for those of this source alone


class _Scratch(NamedTuple):
    wide: Ref  # the source, if it is not fp32
    new: Ref  # the maxima, and then the sums
    factors: Ref
    work: Ref


def flash_v2(core: Core, dst: Ref, sums: Ref, maxima: Ref, src: Ref, update: Update | None, call: Call) -> None:
    with Plan(core, "SoftmaxFlashV2", call) as plan:
        _flash(plan, dst, sums, maxima, src, update, divides=False)


def flash(core: Core, dst: Ref, sums: Ref, maxima: Ref, src: Ref, update: Update | None, call: Call) -> None:
    if update is None:
        softmax(core, dst, (sums, maxima), src, call._replace(options=call.options._replace(is_basic=False)))
        return
    with Plan(core, "SoftmaxFlash", call, follows=False) as plan:
        _flash(plan, dst, sums, maxima, src, update, divides=True)


def _flash(plan: Plan, dst: Ref, sums: Ref, maxima: Ref, src: Ref, update: Update | None, divides: bool) -> None:
    rows = plan.rows_of(src)
    results, is_packed = plan.rows_for(dst, rows), plan.options.is_packed
    tiles = plan.tiles(
        src, sums, lambda whole: flash_v2_kernel_tiling(whole, plan.floats, plan.is_basic, is_packed), BasicFlashTile
    )
    if not tiles:
        return
    scratch = _share_out(plan, tiles[0], src.dtype is not float32, bool(update))
    for tile in tiles:
        plan.barrier()
        own = tile.part(results), tile.statistic(sums), tile.statistic(maxima), tile.part(rows)
        if update:
            _update(tile, *own, update, scratch, divides)
        else:
            _start(tile, *own, scratch)
    plan.deliver(dst, results)


def _share_out(plan: Plan, tile: Tile, is_half: bool, updates: bool) -> _Scratch:
    """The library's sizes allow for a second statistic only in fp16 outside a basic block. Else it is the work."""
    wide, first = plan.take(tile.size * is_half), plan.take(tile.statistic_size)
    has_second = not plan.follows or (updates and is_half and (tile.width == 1 or not plan.is_basic))
    second, work = plan.take(tile.statistic_size * has_second), plan.take(0)
    return _Scratch(wide, second, first, work) if is_half else _Scratch(wide, first, second, work)


def _start(tile: Tile, dst: Ref, sums: Ref, maxima: Ref, src: Ref, scratch: _Scratch) -> None:
    steps, count, is_half, is_narrow = tile.steps, tile.statistic_size, src.dtype is not float32, sums.dtype.bits < 32
    x, y = tile.widened(tile.size, src, scratch.wide), scratch.wide if is_half else dst
    wide_sums, wide_maxima = (scratch.factors, scratch.factors) if is_narrow else (sums, maxima)
    if is_half:
        steps.barrier()
    tile.reduce(MAXIMA, wide_maxima, x, scratch.work)
    steps.barrier()
    shifted = x if isinstance(tile, BasicFlashTile) else y  # so a basic block spoils a source in fp32
    tile.apply(SUB, shifted, x, wide_maxima, scratch.work)
    steps.barrier()
    if is_narrow:
        tile.narrow(count, maxima, wide_maxima)
    steps.step(EXP, tile.size, y, shifted)
    if is_half:
        tile.narrow(tile.size, dst, y)
    tile.reduce(SUMS, wide_sums, y, scratch.work)
    if is_narrow:
        steps.barrier()
        tile.narrow(count, sums, wide_sums)


def _update(
    tile: Tile, dst: Ref, sums: Ref, maxima: Ref, src: Ref, update: Update, scratch: _Scratch, divides: bool
) -> None:
    steps, count, is_half = tile.steps, tile.statistic_size, src.dtype is not float32
    x, y = tile.widened(tile.size, src, scratch.wide), scratch.wide if is_half else dst
    factors, new = scratch.factors if is_half else tile.statistic(update.factors), scratch.new
    _raise_maxima(tile, factors, x, update, scratch)
    tile.apply(SUB, y, x, new, scratch.work)
    _store(tile, maxima, new)
    steps.barrier()
    steps.step(EXP, tile.size, y, y)
    tile.reduce(SUMS, new, y, scratch.work)
    spare, old_sums = tile.second_half(scratch.work), tile.statistic(update.sums)
    steps.barrier()
    if old_sums.dtype is not float32:
        old_sums = tile.widened(count, old_sums, spare)
        steps.barrier()
    scaled = old_sums if isinstance(tile, BasicFlashTile) and not is_half else spare  # which spoils them
    steps.step(MUL, count, scaled, factors, old_sums)
    total = sums if sums.dtype is float32 else new
    steps.step(ADD, count, total, scaled, new)
    if total is not sums:
        tile.narrow(count, sums, total)
    if divides:
        steps.each(DIV, count, factors, scaled, total)
        tile.apply(DIV, y, y, total, scratch.work)
        steps.barrier()
    if is_half:
        tile.narrow(tile.size, dst, y)
        store_factors(tile, update.factors, factors, spare)


def _raise_maxima(tile: Tile, factors: Ref, x: Ref, update: Update, scratch: _Scratch) -> None:
    """The new maxima go to the scratch."""
    steps, count, new = tile.steps, tile.statistic_size, scratch.new
    old = tile.widened(count, tile.statistic(update.maxima), scratch.factors)
    if x is scratch.wide:
        steps.barrier()
    tile.reduce(MAXIMA, new, x, scratch.work)
    steps.barrier()
    if update.own_maxima:
        _store(tile, tile.statistic(update.own_maxima), new)
        steps.barrier()
    steps.step(MAX, count, new, old, new)
    steps.step(SUB, count, scratch.factors, old, new)
    steps.step(EXP, count, factors, scratch.factors)


def _store(tile: Tile, dst: Ref, statistic: Ref) -> None:
    if dst.dtype is float32:
        tile.steps.move(tile.statistic_size, dst, statistic)
    else:
        tile.narrow(tile.statistic_size, dst, statistic)


def store_factors(tile: Tile, dst: Ref, factors: Ref, spare: Ref) -> None:
    """In fp16. Unless they are packed, each fills a block of that type, even if the sums are fp32."""
    if tile.width != BLOCK:
        tile.narrow(tile.statistic_size, tile.statistic(dst), factors)
        return
    for half in (spare, at(spare, BLOCK)):
        tile.steps.move(tile.statistic_size, half, factors, (2, 1, 2 * BLOCK, BLOCK))
    tile.steps.barrier()
    tile.narrow(2 * tile.statistic_size, at(dst, 2 * tile.first * BLOCK), spare)
