"""DataCopy with Nd2NzParams from GM to L1, on a chip whose loads cannot change the layout.

The library takes each tile of 64 x 64 bytes through the top of UB, where the vector unit reorders it.
"""

from itertools import product

from ascsim.base.arith import ceildiv, chunks
from ascsim.base.dtypes import int16, int32
from ascsim.isa.copies import DATA_COPY, ND2NZ, Bursts, Nd2NzFields
from ascsim.isa.lanes import Extent
from ascsim.isa.lanewise import ADDS, DUPLICATE
from ascsim.isa.op import Encoding, Ref
from ascsim.library.routine import Routine, after, at, per_block, viewed
from ascsim.program.instruction import Pipe
from ascsim.program.pattern import BLOCK_BYTES
from ascsim.recorder import moves
from ascsim.recorder.core import Core, whole
from ascsim.recorder.events import hand_over
from ascsim.recorder.moves import InGm

_SIDE_BYTES = 64


def is_staged(core: Core, dst: Ref, src: Ref) -> bool:
    return (src.memory, dst.memory) == ("GM", "L1") and not core.chip.loads_nd_as_nz


def copy(core: Core, dst: Ref, src: Ref, gm: InGm, given: Nd2NzFields) -> None:
    given, call = whole(given), Encoding(ND2NZ, core.chip, core.shared.library_buffers)
    if src.dtype.bits not in (16, 32) or (src.dtype.name == "bf16" and "bf16" not in core.chip.cast_types):
        cure = "Copy it column by column, or keep it NZ in GM."
        core.report("unsupported", f"{core.chip.name} has no nd2nz on {src.dtype} from GM to L1. {cure}")
        return
    matrices, rows = call.field("nd_num", given.matrices), call.field("n_value", given.rows)
    columns, pitch = call.field("d_value", given.columns), call.field("src_d_value", given.src_pitch, rows > 1)
    if given.dst_row_stride != 1 and rows > 1:
        call.report("unsupported", f"on {core.chip.name} the library takes dst_nz_n_stride as 1.", "warning")
    for fault in call.faults:
        core.report(*fault)
    reserved, side = call.reserved_ub(), _SIDE_BYTES // src.dtype.sizeof()
    stage = Ref(reserved.buffer, reserved.address, src.dtype)
    with Routine(core, "nd2nz") as routine:
        for (row, height), (column, width), matrix in product(
            chunks(rows, side), chunks(columns, side), range(matrices)
        ):
            first = matrix * given.src_matrix_stride + row * pitch + column
            hand_over(core, Pipe.MTE3, Pipe.MTE2)
            _load(core, stage, src, gm._replace(offset=gm.offset + src.dtype.nbytes(first)), height, width, pitch)
            target = at(dst, matrix * given.dst_matrix_stride + row * per_block(src) + column * given.dst_c0_stride)
            _reorder(routine, target, stage, height, width, given.dst_c0_stride)
        hand_over(core, Pipe.MTE3, Pipe.MTE2)


def _load(core: Core, stage: Ref, src: Ref, gm: InGm, rows: int, columns: int, pitch: int) -> None:
    block = per_block(src)
    blocks = ceildiv(columns, block)
    if columns % block == 0 and pitch % block == 0:
        moves.copy(core, DATA_COPY, stage, src, gm, (Bursts(rows, blocks, max(pitch // block - blocks, 0), 0),))
    else:
        for row in range(rows):
            place = gm._replace(offset=gm.offset + src.dtype.nbytes(row * pitch))
            moves.copy(core, DATA_COPY, at(stage, row * blocks * block), src, place, (Bursts(1, blocks, 0, 0),))
    hand_over(core, Pipe.MTE2, Pipe.V)


def _reorder(routine: Routine, dst: Ref, stage: Ref, rows: int, columns: int, dst_rows: int) -> None:
    block, source = per_block(stage), viewed(stage, int16 if stage.dtype.bits == 16 else int32)
    blocks, fractals = ceildiv(columns, block), after(source, _SIDE_BYTES**2)
    if tail := columns % block:
        spare = Extent(((1 << block) - (1 << tail), 0), rows)
        routine.lanewise(DUPLICATE, (at(source, columns - tail),), spare, (1, blocks), scalar=0)
        routine.barrier()
    for column in range(blocks):
        refs = at(fractals, column * rows * block), at(source, column * block)
        routine.lanewise(ADDS, refs, Extent(block, rows), (1, 1, 1, blocks), scalar=0)
    hand_over(routine.core, Pipe.V, Pipe.MTE3)
    for column in range(blocks):
        target = after(dst, column * dst_rows * BLOCK_BYTES)
        routine.copy(target, viewed(at(fractals, column * rows * block), stage.dtype), Bursts(rows, 1, 0, 0))
