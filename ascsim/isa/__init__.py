"""The instruction set: one Op for each instruction. Nothing outside this package matches on an instruction's name."""

from ascsim.isa import (  # noqa: F401  (each enters its Ops in OPS)
    block_gather,
    block_loads,
    casts,
    comparisons,
    compound,
    copies,
    cube,
    dequantise,
    fills,
    fixpipe_buffer,
    img2col,
    indexed,
    lanewise,
    loads,
    logic,
    proposals,
    rearrangements,
    reductions,
    scalar,
    selections,
    shuffles,
    sorting,
    sparse,
    stand_ins,
    sums,
    sync,
    write_out,
)
from ascsim.isa.op import OPS, Op, op_of

__all__ = ["OPS", "Op", "op_of"]
