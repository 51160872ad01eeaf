"""The 310P's sorts. Their records are region proposals of 8 elements: x1, y1, x2, y2, score, label and two spare."""

from functools import partial

from ascsim.isa.architecture import Each
from ascsim.isa.costs import Vector
from ascsim.isa.execution import Execution
from ascsim.isa.lanewise import vector_op
from ascsim.isa.op import Encoding, Field, Overlap, Ref, bits
from ascsim.isa.sorting import Layout, by_records, merge_op, write_sorted
from ascsim.isa.types import FLOATS, NOTHING, Types
from ascsim.program.instruction import Instruction, Operand
from ascsim.program.opcode import Trait
from ascsim.program.pattern import Pattern

PROPOSAL_ELEMENTS, SORTED_PROPOSALS = 8, 16
Y1, SCORE, LABEL = 1, 4, 5
_TYPES = Types(Each(NOTHING, v310p=FLOATS), "Proposals are fp16 or fp32, on the 310P. Elsewhere use sort32.")


def proposal_layout(size: int) -> Layout:
    return Layout(PROPOSAL_ELEMENTS * size, SCORE * size)


def _count(call: Encoding, repeats: int) -> int:
    return SORTED_PROPOSALS * call.field("repeat_time", repeats)


def _column(call: Encoding, proposals: Ref, count: int, place: int) -> Operand:
    size = proposals.dtype.sizeof()
    first = call.field("mode_number", place) * size
    return proposals.shaped(Pattern(((first, size),), ((count, PROPOSAL_ELEMENTS * size),)))


def _encode_concat(call: Encoding, dst: Ref, src: Ref, repeats: int, place: int) -> Instruction | None:
    count = _count(call, repeats)
    return by_records(call, count).instruction(_column(call, dst, count, place), src.elements(count))


def _encode_extract(call: Encoding, dst: Ref, src: Ref, repeats: int, place: int) -> Instruction | None:
    count = _count(call, repeats)
    return by_records(call, count).instruction(dst.elements(count), _column(call, src, count, place))


def _encode_sort(call: Encoding, dst: Ref, src: Ref, repeats: int) -> Instruction | None:
    count = _count(call, repeats)
    return by_records(call, count).instruction(*(ref.elements(count * PROPOSAL_ELEMENTS) for ref in (dst, src)))


def _move(run: Execution) -> None:
    run.write(run.read(run.srcs[0]).copy())


def _sort(run: Execution) -> None:
    layout = proposal_layout(run.srcs[0].dtype.sizeof())
    write_sorted(run, run.read_bytes(run.srcs[0]).reshape(-1, SORTED_PROPOSALS, layout.nbytes), layout)


_op = partial(
    vector_op,
    operands=("dst", "proposals"),
    cost=Vector("copy"),
    types=_TYPES,
    fields={"repeat_time": bits(8), "mode_number": Field(LABEL, "It names x1, y1, x2, y2, the score or the label.")},
    overlap=Overlap.UNCHECKED,
)
PROPOSAL_CONCAT = _op("proposal_concat", operands=("proposals", "src"), encode=_encode_concat, meaning=_move)
PROPOSAL_EXTRACT = _op("proposal_extract", encode=_encode_extract, meaning=_move)
RP_SORT16 = _op("rp_sort16", encode=_encode_sort, meaning=_sort, traits=frozenset({Trait.OPAQUE}))
MRG_SORT4 = merge_op("mrg_sort4", proposal_layout, _TYPES, length_bits=12)
