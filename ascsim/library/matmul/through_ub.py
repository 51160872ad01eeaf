"""How a Matmul's operands and bias arrive on a core whose loads cannot change a layout, and that has no bias table.

The *room* is the UB that the kernel gave to SetLocalWorkspace. Each use of it ends with V waiting for MTE3.
"""

from itertools import product
from typing import NamedTuple

from ascsim.base.arith import align_down, align_up, ceildiv, chunks
from ascsim.base.dtypes import int16
from ascsim.base.errors import KernelError
from ascsim.hardware.fractals import c0
from ascsim.isa.copies import DATA_COPY, Bursts
from ascsim.isa.enums import PipeID
from ascsim.isa.lanes import Extent
from ascsim.isa.lanewise import ADDS, DUPLICATE
from ascsim.isa.op import Ref
from ascsim.isa.shuffles import TRANS_DATA_TO_5HD, ListFields
from ascsim.isa.sums import BROADCAST_TO_L0C
from ascsim.library.matmul.config import CubeFormat
from ascsim.library.matmul.places import MOST_GAP, Block, Place, Source, load
from ascsim.library.routine import MOST_BURSTS, MOST_REPEATS, Routine, after, at, counted, viewed
from ascsim.program.instruction import Pipe
from ascsim.program.pattern import BLOCK_BYTES
from ascsim.recorder import sync
from ascsim.recorder.core import Core
from ascsim.recorder.events import hand_over


class _Part(NamedTuple):
    """Of a matrix as it is stored."""

    row: int
    rows: int
    block: int
    blocks: int


def room_for(room: Place | None, nbytes: int, what: str) -> Ref:
    if room is None or room.nbytes < nbytes:
        has = f"has {room.nbytes:,}" if room else "was given none"
        raise KernelError(
            f"on this chip a Matmul needs {nbytes:,} bytes of UB for {what}, and it {has}. "
            "Give SetLocalWorkspace that many"
        )
    return room.ref


def copy_in(core: Core, source: Source, dst: Block, span: int, k: int) -> None:
    """It leaves MTE2 waiting for whatever filled `dst`, so the flags of a queue from GM to L1 will do."""
    rows, columns = (k, span) if source.k_is_rows else (span, k)
    blocks, is_in_ub = ceildiv(columns, c0(source.dtype)), source.place.ref.memory == "UB"
    if source.is_turned or (source.uses_vector and source.format == CubeFormat.ND and not is_in_ub):
        _by_vector(core, source, dst, rows, columns)
        return
    if is_in_ub:
        hand_over(core, Pipe.MTE2, Pipe.MTE3)
    if source.format == CubeFormat.NZ:
        source.copy_to(core, dst, span, k)
    elif rows == 1:
        load(core, DATA_COPY, dst.ref, source.place, Bursts(blocks, 1, 0, dst.rows - 1))
    else:
        for block in range(blocks):
            _load_rows(core, after(dst.ref, block * dst.rows * BLOCK_BYTES), source, _Part(0, rows, block, 1))
    if is_in_ub:
        hand_over(core, Pipe.MTE3, Pipe.MTE2)


def _load_rows(core: Core, dst: Ref, source: Source, part: _Part) -> None:
    """With no gaps between them. The rest of a row's last block is whatever follows it."""
    first = source.place.at(part.row * source.pitch).after(part.block * BLOCK_BYTES)
    gap, odd = divmod(source.dtype.nbytes(source.pitch) - part.blocks * BLOCK_BYTES, BLOCK_BYTES)
    is_strided = not odd and 0 <= gap < MOST_GAP
    for row, count in chunks(part.rows, MOST_BURSTS if is_strided else 1):
        bursts = Bursts(count, part.blocks, gap * is_strided, 0)
        load(core, DATA_COPY, after(dst, row * part.blocks * BLOCK_BYTES), first.at(row * source.pitch), bursts)


def _by_vector(core: Core, source: Source, dst: Block, rows: int, columns: int) -> None:
    """Each part is loaded to one half of the room, and reordered into the other."""
    stored = viewed(room_for(source.room, 2 * 33 * BLOCK_BYTES, "a change of layout"), source.dtype)
    assert source.room is not None
    half, blocks = source.room.nbytes // (2 * BLOCK_BYTES), ceildiv(columns, c0(source.dtype))
    fractals, across = after(stored, half * BLOCK_BYTES), min(blocks, MOST_REPEATS, half // 33)
    down = align_down(min(MOST_REPEATS, half // across - 1), 32)
    with Routine(core, "Matmul") as routine:
        for own_rows, own_blocks in product(chunks(rows, down), chunks(blocks, across)):
            part = _Part(*own_rows, *own_blocks)
            hand_over(core, Pipe.V, Pipe.MTE2)
            strides = _load_part(core, stored, source, part)
            hand_over(core, Pipe.MTE2, Pipe.V)
            if source.is_turned:
                _turn(routine, dst, fractals, stored, part, strides, min(32 * part.blocks, columns - 32 * part.block))
            else:
                _reorder(routine, dst, fractals, stored, part)
            hand_over(core, Pipe.MTE3, Pipe.V)
    hand_over(core, Pipe.MTE3, Pipe.MTE2)


def _load_part(core: Core, dst: Ref, source: Source, part: _Part) -> tuple[int, int]:
    """Returns the blocks from one row to the next, and from one column to the next."""
    if source.format != CubeFormat.NZ:
        _load_rows(core, dst, source, part)
        return part.blocks, 1
    height = align_up(part.rows, 16)
    own = source._replace(place=source.place.after((part.block * source.pitch + part.row) * BLOCK_BYTES))
    own.copy_to(core, Block(dst, height, True), 32 * part.blocks, part.rows)
    return 1, height


def _reorder(routine: Routine, dst: Block, fractals: Ref, stored: Ref, part: _Part) -> None:
    height = part.rows | 1  # an odd pitch spreads a row's blocks over the banks
    for first, count in chunks(part.blocks, 8):
        refs = at(viewed(fractals, int16), 16 * first * height), at(viewed(stored, int16), 16 * first)
        routine.lanewise(ADDS, refs, Extent(16 * count, part.rows), (height, 1, 1, part.blocks), scalar=0)
    hand_over(routine.core, Pipe.V, Pipe.MTE3)
    target = after(dst.ref, (part.block * dst.rows + part.row) * BLOCK_BYTES)
    routine.copy(target, fractals, Bursts(part.blocks, part.rows, height - part.rows, dst.rows - part.rows))


def _turn(
    routine: Routine, dst: Block, fractals: Ref, stored: Ref, part: _Part, strides: tuple[int, int], columns: int
) -> None:
    """Each call transposes squares of 16 x 16 bytes."""
    (down, across), height = strides, 32 * part.blocks
    for band, half in product(range(ceildiv(part.rows, 16)), (0, 1)):
        sources = tuple(at(stored, 32 * down * (16 * band + i)) for i in range(16))
        targets = tuple(at(fractals, 32 * (band // 2 * height + 16 * half + i)) for i in range(16))
        fields = ListFields(band % 2 == 1, half == 1, part.blocks, *((32, across) if part.blocks > 1 else (0, 0)))
        routine.core.issue(TRANS_DATA_TO_5HD, (targets, sources, fields))
        routine.barrier()
    hand_over(routine.core, Pipe.V, Pipe.MTE3)
    target = after(dst.ref, (part.row // 32 * dst.rows + 32 * part.block) * BLOCK_BYTES)
    routine.copy(target, fractals, Bursts(ceildiv(part.rows, 32), columns, height - columns, dst.rows - columns))


def row_in_ub(core: Core, row: Place, count: int, room: Ref) -> Ref:
    """A value for each column of whole fractals. Those that the copy does not reach are zero."""
    if row.ref.memory == "UB":
        return row.ref
    nbytes, copied = row.ref.dtype.nbytes(align_up(count, 16)), align_up(row.ref.dtype.nbytes(count), BLOCK_BYTES)
    if copied < nbytes:
        with Routine(core, "Matmul") as routine:
            routine.barrier()
            routine.lanewise(
                DUPLICATE, (viewed(after(room, copied), int16),), counted((nbytes - copied) // 2), scalar=0
            )
    hand_over(core, Pipe.V, Pipe.MTE2)
    load(core, DATA_COPY, room, row, Bursts(1, copied // BLOCK_BYTES, 0, 0))
    hand_over(core, Pipe.MTE2, Pipe.V)
    return viewed(room, row.ref.dtype)


def start_from_bias(core: Core, sums: Ref, bias: Place, room: Place | None, m: int, n: int) -> None:
    if bias.ref.memory != "UB":
        bias = Place(row_in_ub(core, bias, n, room_for(room, bias.ref.dtype.nbytes(align_up(n, 16)), "the bias")))
    sync.barrier(core, PipeID.PIPE_V)  # the tile before must have left
    down = ceildiv(m, 16)
    for band, (first, count) in product(range(down), chunks(ceildiv(n, 16), MOST_REPEATS)):
        refs = at(sums, 256 * (first * down + band)), at(bias.ref, 16 * first)
        core.issue(BROADCAST_TO_L0C, (*refs, Bursts(count, 1, 0, down - 1)))
    hand_over(core, Pipe.V, Pipe.M)
