"""BilinearInterpolation, as A2's library does it: gather blocks, weigh them, and add up each row."""

from typing import NamedTuple

from ascsim.base.dtypes import float16, uint16
from ascsim.isa.lanes import Extent, Mask
from ascsim.isa.lanewise import ADD, ADDS, MUL
from ascsim.isa.op import Ref
from ascsim.library.routine import BLOCKS_IN_A_REPEAT, Routine, at, per_block, per_repeat, viewed
from ascsim.recorder import vector
from ascsim.recorder.core import Core

_PACKED = 1, BLOCKS_IN_A_REPEAT


class Tensors(NamedTuple):
    dst: Ref
    table: Ref
    offsets: Ref
    weights: Ref
    weight_count: int
    scratch: Ref


class Fields(NamedTuple):
    columns: int  # the repeats that are added up into one
    weighs_blocks: bool  # or else whole repeats
    dst_block_stride: int
    dst_row_elements: int
    rows: int


def interpolate(core: Core, tensors: Tensors, mask: Mask | None, fields: Fields) -> None:
    if tensors.dst.dtype is not float16:
        core.report("unsupported", f"bilinear_interpolation takes fp16, not {tensors.dst.dtype}.")
        return
    if core.architecture.has_register_routines or not core.chip.split_cores:
        core.stands_in("BilinearInterpolation")
    products = viewed(tensors.scratch, float16)
    with Routine(core, "bilinear_interpolation") as routine:
        _weigh(routine, products, tensors, fields)
        _add_rows(routine, products, mask, fields)
        row_blocks = fields.dst_row_elements // per_block(products)
        strides = fields.dst_block_stride, 1, row_blocks, fields.columns * BLOCKS_IN_A_REPEAT
        routine.lanewise(ADDS, (tensors.dst, products), Extent(mask, fields.rows), strides, scalar=0)


def _weigh(routine: Routine, products: Ref, tensors: Tensors, fields: Fields) -> None:
    repeats = fields.columns * fields.rows
    count = repeats * per_repeat(products)
    weights = at(products, count)
    target, table = viewed(products, uint16), viewed(tensors.table, uint16)
    vector.gather_blocks(routine.core, target, table, tensors.offsets, repeats, _PACKED)
    vector.brcb(routine.core, weights, tensors.weights, tensors.weight_count // BLOCKS_IN_A_REPEAT, _PACKED)
    routine.barrier()
    block_stride, repeat_stride = _PACKED if fields.weighs_blocks else (0, 1)
    strides = 1, block_stride, 1, BLOCKS_IN_A_REPEAT, repeat_stride, BLOCKS_IN_A_REPEAT
    routine.lanewise(MUL, (products, weights, products), Extent(per_repeat(products), repeats), strides)
    routine.barrier()


def _add_rows(routine: Routine, products: Ref, mask: Mask | None, fields: Fields) -> None:
    """Each into its first repeat."""
    lanes, strides = per_repeat(products), (1, 1, 1, 0, BLOCKS_IN_A_REPEAT, 0)
    for row in range(fields.rows if fields.columns > 1 else 0):
        total = at(products, row * fields.columns * lanes)
        routine.lanewise(ADD, (total, at(total, lanes), total), Extent(mask, fields.columns - 1), strides)
    routine.barrier()
