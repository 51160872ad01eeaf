"""DataCopy from L1 to the fixpipe buffer, which holds a quantisation word for each column of a result."""

from ascsim.isa.architecture import Each
from ascsim.isa.copies import BURST_FIELDS, Bursts
from ascsim.isa.costs import Move
from ascsim.isa.moves import GmAccess, copy_bytes, move
from ascsim.isa.op import Encoding, Op, Ref
from ascsim.isa.types import LONGS, NOTHING, Paths
from ascsim.program.instruction import Instruction, Pipe
from ascsim.program.pattern import BLOCK_BYTES, strided

_ROW_BYTES = 128  # the unit of the length and of the target's gap, and the target's alignment


def _encode(call: Encoding, dst: Ref, src: Ref, gm: GmAccess, how: Bursts | int) -> Instruction | None:
    """`how` may be a count of elements."""
    bursts = how if isinstance(how, Bursts) else Bursts(1, _whole_rows(call, src, how), 0, 0)
    count, length = call.field("block_count", bursts.number), call.field("block_len", bursts.length) * _ROW_BYTES
    source = strided(length, (count, length + call.field("src_stride", bursts.src_gap) * BLOCK_BYTES))
    target = strided(length, (count, length + call.field("dst_stride", bursts.dst_gap) * _ROW_BYTES))
    if isinstance(how, Bursts):
        call.notes.append(f"block_len counts {_ROW_BYTES} bytes in a copy to the fixpipe buffer.")
    return move(call, dst.shaped(target), src.shaped(source), gm)


def _whole_rows(call: Encoding, src: Ref, count: int) -> int:
    rows, dropped = divmod(src.dtype.nbytes(count), _ROW_BYTES)
    if dropped and count > 0:
        cure = f"Round the count up to a multiple of {_ROW_BYTES * 8 // src.dtype.bits}."
        note = f"a copy to the fixpipe buffer rounds down to {_ROW_BYTES} bytes, and so drops {dropped}. {cure}"
        call.report_and_note("truncated-copy", note)
    return rows


LOAD_FIXPIPE_BUFFER = Op(
    "load_fixpipe_buffer",
    pipes=(Pipe.FIX,),
    operands=("dst", "src"),
    encode=_encode,
    meaning=copy_bytes,
    cost=Move(),
    types=Paths({("L1", "FB"): Each(LONGS, v310p=NOTHING)}, "It goes from L1 to the position C2PIPE2GM."),
    fields=BURST_FIELDS,
    dst_alignment=lambda _: _ROW_BYTES,
)
