"""SoftMax, LogSoftMax, SimpleSoftMax and AdjustSoftMaxRes."""

from functools import partial
from math import log
from typing import Any

from ascsim.base.dtypes import float32, uint16, uint32
from ascsim.isa.lanewise import DIV, DUPLICATE, EXP, LN, MULS, SUB
from ascsim.isa.op import Ref
from ascsim.library.rearrange import FRACTAL
from ascsim.library.routine import BLOCK, at, per_block, viewed
from ascsim.library.row_extrema import MAXIMA, Family
from ascsim.library.row_steps import LONG_ROW, SUMS
from ascsim.library.softmax.plan import Call, Plan, Shape
from ascsim.library.softmax.tiles import Tile
from ascsim.library.softmax.tiling import Problem, SoftmaxTiling, softmax_kernel_tiling
from ascsim.library.steps import Steps
from ascsim.program.instruction import Pipe
from ascsim.recorder.core import Core

Statistics = tuple[Ref, Ref]
"""The sums, and the maxima."""


def softmax(core: Core, dst: Ref, statistics: Statistics | None, src: Ref, call: Call) -> None:
    if statistics is None:
        call = call._replace(options=call.options._replace(is_basic=False, fixed_rows=0))
    with Plan(core, "SoftMax", call) as plan:
        _normalise(plan, dst, statistics, src, takes_log=False)


def log_softmax(core: Core, dst: Ref, statistics: Statistics, src: Ref, call: Call) -> None:
    """The logarithm is to base 10, and the tiling is not used."""
    with Plan(core, "LogSoftMax", call._replace(tiling=SoftmaxTiling())) as plan:
        _normalise(plan, dst, statistics, src, takes_log=True)


def _retile(plan: Plan, problem: Problem) -> SoftmaxTiling:
    """Unlike its kin, it leaves out the rows of padding."""
    split = softmax_kernel_tiling(problem, plan.floats, plan.is_basic).split_m
    return problem._replace(rows=plan.shape.used_rows).tiling(split)


def _normalise(plan: Plan, dst: Ref, statistics: Statistics | None, src: Ref, takes_log: bool) -> None:
    rows = plan.rows_of(src)
    results = plan.rows_for(dst, rows)
    if not (tiles := plan.tiles(src, statistics[0] if statistics else viewed(src, float32), partial(_retile, plan))):
        return
    is_half, is_direct = src.dtype is not float32, statistics is not None and statistics[0].dtype is float32
    wide = plan.take(tiles[0].size * is_half)
    own, work = plan.take(tiles[0].statistic_size * (not is_direct)), plan.take(0)
    for tile in tiles:
        plan.barrier()
        sums, maxima = map(tile.statistic, statistics) if statistics else (own, own)
        x, y = tile.widened(tile.size, tile.part(rows), wide), wide if is_half else tile.part(results)
        if is_half:
            plan.barrier()
        tile.apply(SUB, y, x, _reduced(tile, MAXIMA, maxima, x, own, work), work)
        plan.barrier()
        powers = x if plan.follows and plan.options.reuses_source and not statistics else y
        plan.step(EXP, tile.size, powers, y)
        tile.apply(DIV, y, powers, _reduced(tile, SUMS, sums, powers, own, work), work)
        if takes_log:
            _log10(tile, y)
        if is_half:
            plan.barrier()
            tile.narrow(tile.size, tile.part(results), y)
    plan.deliver(dst, results)


def _reduced(tile: Tile, ops: Family, dst: Ref, src: Ref, own: Ref, work: Ref) -> Ref:
    """It writes a statistic to `dst`, and returns it in fp32."""
    wide = dst if dst.dtype is float32 else own
    tile.reduce(ops, wide, src, work)
    tile.steps.barrier()
    if wide is not dst:
        tile.narrow(tile.statistic_size, dst, wide)
        tile.steps.barrier()
    return wide


def _log10(tile: Tile, y: Ref) -> None:
    steps, blocks = tile.steps, tile.pitch // BLOCK
    count, starts, record = tile.size, range(1), None
    if steps.follows and tile.pitch >= LONG_ROW:
        count, starts = tile.pitch, range(0, tile.size, tile.pitch)
    elif steps.follows:
        count, starts, record = tile.rows * BLOCK, range(0, tile.pitch, BLOCK), (blocks, blocks, tile.pitch, tile.pitch)
    steps.barrier()
    for part in (at(y, start) for start in starts):
        steps.step(LN, count, part, part, record=record)
        steps.step(MULS, count, part, part, scalar=1 / log(10), record=record)


def simple_softmax(core: Core, dst: Ref, statistics: Statistics, src: Ref, call: Call) -> None:
    """The statistics are inputs here. In fp32 it needs no scratch, and has one tile."""
    is_half = src.dtype is not float32
    with Plan(core, "SimpleSoftMax", call if is_half else call._replace(tiling=SoftmaxTiling())) as plan:
        rows = plan.rows_of(src)
        results = plan.rows_for(dst, rows)
        tiles = plan.tiles(
            src, statistics[0], lambda whole: _retile(plan, whole) if is_half else whole.tiling(whole.rows)
        )
        wide, own = plan.take(plan.split * plan.shape.pitch), plan.take(0)
        for tile in tiles:
            sums, maxima = map(tile.statistic, statistics)
            x, y = tile.widened(tile.size, tile.part(rows), wide), wide if is_half else tile.part(results)
            maxima = tile.widened(tile.statistic_size, maxima, own)
            plan.barrier()
            tile.apply(SUB, y, x, maxima, own)
            plan.barrier()
            plan.each(EXP, tile.size, y, y)
            sums = tile.widened(tile.statistic_size, sums, own)
            plan.barrier()
            tile.apply(DIV, y, y, sums, own)
            if is_half:
                plan.barrier()
                tile.narrow(tile.size, tile.part(results), y)
                plan.barrier()
        plan.deliver(dst, results)


def adjust(
    core: Core, results: Ref, maxima: Ref, bits: int, value: Any, shape: Shape, is_nz: bool, is_packed: bool
) -> bool | None:
    """Fill each row whose maximum has these `bits`. Returns whether there was one, or None if no value is known.

    A run that computes no values fills no row.
    """
    words = viewed(maxima, uint32 if maxima.dtype is float32 else uint16)
    stride, found = 1 if is_packed and not is_nz else per_block(maxima), False
    with Steps(core, "AdjustSoftMaxRes") as steps:
        steps.hand_over(Pipe.V, Pipe.S)
        for row in range(shape.rows):
            if steps.read(at(words, row * stride)) != bits % (1 << words.dtype.bits):
                continue
            found = True
            for column in range(0, shape.pitch, FRACTAL) if is_nz else [0]:
                start = column * shape.rows + row * FRACTAL if is_nz else row * shape.pitch
                steps.each(DUPLICATE, FRACTAL if is_nz else shape.pitch, at(results, start), scalar=value)
    return found if core.shared.machine else None
