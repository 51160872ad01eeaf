"""Why bytes were unwritten when an instruction read them, and so what cures it."""

from typing import NamedTuple

import numpy as np

from ascsim.isa.cube import Product
from ascsim.program.instruction import Instruction, Operand
from ascsim.program.opcode import Trait
from ascsim.program.pattern import Ints
from ascsim.program.program import CoreProgram, Program

_BY_MEMORY = {
    "L0A": "mmad reads whole fractals of m x k, so load all of them, or lower m or k.",
    "L0B": "mmad reads whole fractals of k x n, so load all of them, or lower k or n.",
    "L0C": "Lower m_size or n_size to what mmad computed, and read where it wrote.",
    "BT": "Copy all n elements of the bias into the table.",
    "FB": "Copy a quantisation word for each of the n columns into the fixpipe buffer.",
    "IDX": "Load this tile with load_data_with_sparse, which brings its indices.",
    "MXA": "Load the scales of this tile with load_scales.",
    "MXB": "Load the scales of this tile with load_scales.",
}


class Read(NamedTuple):
    """Of unwritten bytes."""

    core: CoreProgram
    row: int
    src: Operand
    first: int  # the address of the first of them


def cure(program: Program, read: Read) -> str:
    reader, memory = program.instructions[read.core.ids[read.row]], read.src.buffer.memory
    writes_there = program.column(lambda i: i.dst is not None and meet(i.dst, read.src), bool)
    rows = np.flatnonzero(writes_there.take(read.core.ids))
    earlier, later = _distinct(program, read.core, rows[rows < read.row][::-1]), rows[rows > read.row]
    if noted := next((i for i in (*earlier, reader) if i.note), None):
        return f"Note that {noted.note}" if noted is reader else f"At {noted.site}, {noted.note}"
    if lost := program.lost_writes.get(read.src.buffer):
        return lost
    if isinstance(reader.params, Product) and memory == "L0C":
        return "With cmatrix_init_val=False it adds to L0C, so give the first mmad of a result True."
    if read.src is reader.dst:
        return f"{reader.op} also reads its target, so set all of that with duplicate first."
    if earlier:
        in_bytes = ", for a padded copy takes its length in bytes" * earlier[0].has(Trait.PADS_BURSTS)
        advice = _BY_MEMORY.get(memory, f"Read less, or check its count, mask and strides{in_bytes}.")
        offset = read.first - read.src.buffer.address
        return f"The {earlier[0].op} at {earlier[0].site} leaves out offset {offset:,}. {advice}"
    if writer := next((i for i in _distinct(program, read.core, later) if i is not reader), None):
        return f"The {writer.op} at {writer.site} fills it only later. Issue that first."
    return _BY_MEMORY.get(memory, "Fill the buffer first, or read the one that was filled.")


def meet(dst: Operand, src: Operand) -> bool:
    """Whether they lie in one buffer, or else have bytes between their ends in common."""
    return dst.buffer is src.buffer or (dst.buffer.memory == src.buffer.memory and dst.meets(*src.span))


def _distinct(program: Program, core: CoreProgram, rows: Ints) -> list[Instruction]:
    return [program.instructions[number] for number in dict.fromkeys(core.ids[rows].tolist())]
