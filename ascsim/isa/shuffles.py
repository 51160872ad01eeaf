"""Vector instructions that move elements between lanes: broadcasts, gathers and transposes."""

from typing import NamedTuple

import numpy as np

from ascsim.isa.costs import Vector
from ascsim.isa.execution import Execution
from ascsim.isa.lanes import Extent, Strides, Sweep
from ascsim.isa.op import Encoding, Op, Ref
from ascsim.program.access import FRESH
from ascsim.program.instruction import Instruction, Pipe
from ascsim.program.opcode import Trait
from ascsim.program.pattern import REPEAT_BYTES, Pattern, contiguous


def _encode_brcb(call: Encoding, dst: Ref, src: Ref, repeats: int, strides: Strides) -> Instruction | None:
    sweep = Sweep.of(call, (None, repeats), dst.dtype)
    return sweep.instruction(sweep.operand(dst, strides), src.elements(8 * sweep.repeats))


def _brcb(run: Execution) -> None:
    run.write(run.read(run.srcs[0]).repeat(run.lanes.width // 8))


BRCB = Op("brcb", pipes=(Pipe.V,), operands=("dst", "src"), encode=_encode_brcb, meaning=_brcb, cost=Vector("brcb"))


class Gathering(NamedTuple):
    base: int  # bytes added to every offset


def _encode_gather(
    call: Encoding, dst: Ref, src: Ref, src_size: int, offsets: Ref, base: int, extent: Extent, stride: int
) -> Instruction | None:
    sweep = Sweep.of(call, extent, dst.dtype)
    if sweep.elements is None:
        runs = tuple((4 * first, 4 * count) for first, count in sweep.runs)
        target = sweep.operand(dst, (1, stride))
        table = offsets.shaped(Pattern(runs, ((sweep.repeats, 4 * sweep.width),)))
    else:
        target, table = sweep.operand(dst, None), offsets.elements(sweep.elements)
    return sweep.instruction(target, src.elements(max(src_size, 1)), table, params=Gathering(base))


def _gather(run: Execution) -> None:
    table = run.read(run.srcs[0])
    places = (run.read(run.srcs[1]).astype(np.int64) + run.params.base) // table.itemsize
    values = table.take(places, mode="clip")
    values.view(np.uint8).reshape(len(values), -1)[(places < 0) | (places >= len(table))] = FRESH
    run.write(values)


GATHER = Op(
    "gather",
    pipes=(Pipe.V,),
    operands=("dst", "src", "src_offset"),
    encode=_encode_gather,
    meaning=_gather,
    cost=Vector("gather"),
    params=Gathering,
    traits=frozenset({Trait.OPAQUE, Trait.INDEXED}),
)


class Transposition(NamedTuple):
    rows: int  # of the source


def _encode_transpose(call: Encoding, dst: Ref, src: Ref, rows: int, columns: int) -> Instruction | None:
    sweep = Sweep.counted(call, REPEAT_BYTES // src.dtype.sizeof(), rows * columns)
    matrix = contiguous(src.dtype.nbytes(rows * columns))
    return sweep.instruction(dst.shaped(matrix), src.shaped(matrix), params=Transposition(rows))


def _transpose(run: Execution) -> None:
    run.write(run.read(run.srcs[0]).reshape(run.params.rows, -1).T)


TRANSPOSE = Op(
    "transpose",
    pipes=(Pipe.V,),
    operands=("dst", "src"),
    encode=_encode_transpose,
    meaning=_transpose,
    cost=Vector("transpose"),
    params=Transposition,
)
