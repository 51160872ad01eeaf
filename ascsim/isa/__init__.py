"""The instruction set: one Op for each instruction. Nothing outside this package matches on an instruction's name."""

from ascsim.isa import copies, cube, lanewise, reductions, scalar, shuffles, sync
from ascsim.isa.op import OPS, Op, op_of

__all__ = ["OPS", "Op", "copies", "cube", "lanewise", "op_of", "reductions", "scalar", "shuffles", "sync"]
