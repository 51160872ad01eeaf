"""The ops with no input: a constant, and a range."""

from typing import NamedTuple

from ascsim import lang as asc
from ascsim.base.arith import chunks
from ascsim.workloads.flags import hand_over
from ascsim.workloads.streaming.transfers import Transfers
from ascsim.workloads.streaming.walks import Walk

from .casts import Casts
from .lanes import Lanes
from .mapping import ScalarWork
from .spreading import fill_lanes

RANGE_TENSORS = 4  # of 32 bits: a tile's distances from its first value, its values, and two for casts
RANGE_CALLS = 7  # for a tile: a barrier, an Adds, a store and four flags


class Tiling(NamedTuple):
    numbers: tuple[float, ...]
    walk: Walk
    room: int  # elements in each buffer
    scalar: ScalarWork
    casts: Casts
    transfers: Transfers


def fill_kernel(tiling: Tiling, z: asc.GlobalAddress) -> None:
    """One tile is filled, and stored again and again."""
    asc.scalar_ops(tiling.scalar.at_start)
    out, (value,) = asc.GlobalTensor(z), tiling.numbers
    tile = asc.LocalTensor(z.dtype, asc.TPosition.VECCALC, 0, tiling.room)
    fill_lanes(tile, value if z.dtype.is_float else int(value), tiling.room)
    hand_over(asc.HardEvent.V_MTE3)

    @asc.replayable
    def store(dst: asc.GlobalTensor, count: int, tiles: int) -> None:
        for i in range(tiles):
            asc.scalar_ops(tiling.scalar.per_tile)
            tiling.transfers.store_run(dst[i * count], tile, count)

    for (start,), (axis,), tiles in tiling.walk.batches(asc.get_block_idx(), asc.get_block_num()):
        store(out[start], axis.size, tiles)


def range_kernel(tiling: Tiling, z: asc.GlobalAddress) -> None:
    """Arange runs once, and each tile adds its own first value."""
    asc.scalar_ops(tiling.scalar.at_start)
    dtype, ub = asc.float32 if z.dtype.is_float else asc.int32, asc.LocalMemAllocator()
    out, (first, step) = asc.GlobalTensor(z), (each if dtype.is_float else int(each) for each in tiling.numbers)
    distances, values, *temporaries = (ub.alloc(dtype, tiling.room, name=f"work {i}") for i in range(RANGE_TENSORS))
    result = values if z.dtype is dtype else ub.alloc(z.dtype, tiling.room, name="z")
    asc.adv.arange(distances, 0, step, min(tiling.walk.extent, tiling.walk.split.size))
    for (start,), (axis,), tiles in tiling.walk.batches(asc.get_block_idx(), asc.get_block_num()):
        for offset, count in chunks(tiles * axis.size, axis.size):
            asc.scalar_ops(tiling.scalar.per_tile)
            v = Lanes(1, count, count, temporaries)
            v(asc.adds, values, distances, first + (start + offset) * step)
            if result is not values:
                tiling.casts.convert(v, result, values)
            hand_over(asc.HardEvent.V_MTE3)
            tiling.transfers.store_run(out[start + offset], result, count)
            hand_over(asc.HardEvent.MTE3_V)
