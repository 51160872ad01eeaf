"""SoftmaxGrad, which is y * (dy - sum(y * dy)), and SoftmaxGradFront, which is that sum."""

from ascsim.base.arith import chunks
from ascsim.base.dtypes import float32
from ascsim.isa.lanes import Extent
from ascsim.isa.lanewise import ADD, COPY, DUPLICATE, MUL, SUB
from ascsim.isa.op import Ref
from ascsim.library.routine import BLOCK, MOST_REPEATS, REPEAT, at, counted
from ascsim.library.row_steps import SUMS, spread
from ascsim.library.softmax.plan import Call, Plan
from ascsim.library.softmax.tiles import BasicTile, Tile
from ascsim.library.softmax.tiling import grad_kernel_tiling
from ascsim.program.instruction import Pipe
from ascsim.recorder.core import Core


def softmax_grad(core: Core, dst: Ref, grad: Ref, src: Ref, is_front: bool, call: Call) -> None:
    with Plan(core, "SoftmaxGrad", call) as plan:
        grads, rows, is_half = plan.rows_of(grad), plan.rows_of(src), src.dtype is not float32
        results = dst if is_front else plan.rows_for(dst, rows)
        tiles = plan.tiles(src, src, lambda whole: grad_kernel_tiling(whole, plan.floats, is_front, plan.is_basic))
        if not tiles:
            return
        size, count = tiles[0].size, tiles[0].statistic_size
        wide_src, wide_grad, products = plan.take(size * is_half), plan.take(size * is_half), plan.take(size)
        own, work = plan.take(count * (is_half or not is_front)), plan.take(0)
        for tile in tiles:
            y = tile.widened(tile.size, tile.part(rows), wide_src)
            dy = tile.widened(tile.size, tile.part(grads), wide_grad)
            plan.barrier()
            plan.step(MUL, tile.size, products, y, dy)
            sums = tile.statistic(dst) if is_front and not is_half else own
            _sum_rows(tile, sums, products, work)
            plan.barrier()
            if not is_front:
                _subtract(tile, products, dy, sums)
                plan.step(MUL, tile.size, products if is_half else tile.part(results), y, products)
            if is_half and is_front:
                tile.narrow(tile.statistic_size, tile.statistic(dst), sums)
            elif is_half:
                tile.narrow(tile.size, tile.part(results), products)
        if not is_front:
            plan.deliver(dst, results)


def _sum_rows(tile: Tile, dst: Ref, products: Ref, work: Ref) -> None:
    """A2's library has an older way here than in SoftMax: it reduces the blocks of each strip, and adds those up."""
    steps, src, blocks = tile.steps, tile.matrix(products), tile.rows * BLOCK
    if not steps.follows or isinstance(tile, BasicTile):
        tile.reduce(SUMS, dst, products, work)
        return
    whole, tail = tile.columns - tile.columns % REPEAT, tile.columns % REPEAT
    for start in range(0, whole, REPEAT):
        steps.reduce(SUMS.blocks, dst, src.at(0, start), counted(tile.rows * REPEAT), (1, src.pitch_blocks))
        _gather(tile, work, dst, blocks, is_first=not start)
    if whole:
        steps.reduce(SUMS.blocks, work, work, counted(blocks))
    if tail:
        for first, rows in chunks(tile.rows, MOST_REPEATS):
            steps.reduce(SUMS.repeats, at(dst, first), src.at(first, whole), Extent(tail, rows), (1, src.pitch_blocks))
        _gather(tile, work, dst, blocks, is_first=not whole)
    else:
        steps.barrier()
    _spread_exactly(tile, dst, work)


def _gather(tile: Tile, total: Ref, part: Ref, count: int, is_first: bool) -> None:
    tile.steps.barrier()
    if is_first:
        tile.steps.copy(total, part, count)
    else:
        tile.steps.each(ADD, count, total, total, part)
    tile.steps.barrier()


def _spread_exactly(tile: Tile, dst: Ref, sums: Ref) -> None:
    """The rows after the last eight go through the scalar pipe."""
    steps, done = tile.steps, tile.rows - tile.rows % BLOCK
    spread(steps, dst, sums, done, tile.width)
    if done < tile.rows:
        steps.hand_over(Pipe.V, Pipe.S)
        values = {row: steps.read(at(sums, row)) for row in range(done, tile.rows)}
        steps.hand_over(Pipe.S, Pipe.V)
        for row, value in values.items():
            steps.each(DUPLICATE, tile.width, at(dst, row * tile.width), scalar=value)


def _subtract(tile: Tile, dst: Ref, dy: Ref, sums: Ref) -> None:
    steps, blocks = tile.steps, tile.pitch // BLOCK
    if not steps.follows:
        tile.apply(SUB, dst, dy, sums, dst)
        steps.barrier()
        return
    for first, repeats in chunks(blocks, MOST_REPEATS):
        record = blocks, tile.width // BLOCK, 1, 0
        steps.lanewise(COPY, (at(dst, first * BLOCK), sums), counted(tile.rows * BLOCK), record, repeats)
    steps.barrier()
    steps.step(SUB, tile.size, dst, dy, dst)
