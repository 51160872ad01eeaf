"""Stand-ins that only move elements: by strides, or into the order of their keys."""

from typing import NamedTuple

import numpy as np

from ascsim.base.arith import ceildiv
from ascsim.isa.costs import Vector
from ascsim.isa.execution import Execution
from ascsim.isa.lanes import Sweep
from ascsim.isa.lanewise import UNARY, vector_op
from ascsim.isa.op import Encoding, Op, Overlap, Ref
from ascsim.program.instruction import Instruction
from ascsim.program.opcode import Trait
from ascsim.program.pattern import REPEAT_BYTES, Pattern, strided


def _encode_move(call: Encoding, dst: Ref, src: Ref, written: Pattern, read: Pattern) -> Instruction | None:
    size = dst.dtype.sizeof()
    sweep = Sweep.counted(call, REPEAT_BYTES // size, written.nbytes // size)
    return sweep.instruction(dst.shaped(written), src.shaped(read))


def _move(name: str, rate: str) -> Op:
    return vector_op(
        name,
        UNARY,
        encode=_encode_move,
        meaning=lambda run: run.write_bytes(run.read_bytes(run.srcs[0]).copy()),
        cost=Vector(rate),
        overlap=Overlap.TRAILING,
    )


MOVE_RUNS, MOVE_ELEMENTS = _move("move_runs", "data_copy"), _move("move_elements", "gather")


class Ranking(NamedTuple):
    rows: int
    columns: int
    kept: int  # the first so many of each row
    descends: bool


class Listed(NamedTuple):
    """A tensor with a row for each row of keys."""

    ref: Ref
    pitch: int  # elements


def _encode_sort(call: Encoding, dst: Listed, keys: Ref, payload: Listed | None, params: Ranking) -> Instruction | None:
    """With no `payload` it writes the places of the keys. It is priced as a gather for each byte of a key."""
    rows, columns, kept, _ = params
    size, width = keys.dtype.sizeof(), REPEAT_BYTES // keys.dtype.sizeof()
    sweep = Sweep.counted(call, width, rows * columns)._replace(repeats=rows * ceildiv(columns, width) * size)
    target, *carried = (
        ref.shaped(strided(ref.dtype.nbytes(count), (rows, ref.dtype.nbytes(pitch))))
        for (ref, pitch), count in [(dst, kept), *([(payload, columns)] if payload else [])]
    )
    return sweep.instruction(target, keys.elements(rows * columns), *carried, params=params)


def _sort(run: Execution) -> None:
    """It is stable, and takes NaN as the greatest."""
    rows, columns, kept, descends = run.params
    keys = run.read(run.srcs[0]).reshape(rows, columns)
    keys = keys.astype(np.float32) if run.srcs[0].dtype.is_float else keys
    if descends:
        order = columns - 1 - np.argsort(keys[:, ::-1], axis=1, kind="stable")[:, ::-1]
    else:
        order = np.argsort(keys, axis=1, kind="stable")
    order = order[:, :kept]
    run.write(np.take_along_axis(run.read(run.srcs[1]).reshape(rows, columns), order, 1) if run.srcs[1:] else order)


SORT_BY_KEY = vector_op(
    "sort_by_key",
    ("dst", "keys", "payload"),
    encode=_encode_sort,
    meaning=_sort,
    cost=Vector("gather"),
    params=Ranking,
    overlap=Overlap.UNCHECKED,
    traits=frozenset({Trait.OPAQUE}),
)
