"""The compare register as a kernel sets and gets it, and the forms of Select that take more than bits from memory."""

from functools import partial
from typing import NamedTuple

import numpy as np

from ascsim.base.arith import ceildiv
from ascsim.base.dtypes import uint8, uint32
from ascsim.isa.comparisons import REGISTER, REGISTER_BYTES, SELECT, check_selector
from ascsim.isa.costs import Vector
from ascsim.isa.execution import Execution
from ascsim.isa.lanes import Extent, Sweep, lane_numbers
from ascsim.isa.lanewise import Record, Refs, operands_of, sweep_of, vector_op
from ascsim.isa.op import Encoding, Overlap, Ref
from ascsim.program.access import Array
from ascsim.program.instruction import Instruction, Operand
from ascsim.program.pattern import contiguous


def _encode_move(call: Encoding, dst: Ref, src: Ref) -> Instruction | None:
    target, source = (ref._replace(dtype=uint8).elements(REGISTER_BYTES) for ref in (dst, src))
    return Sweep.counted(call, REGISTER_BYTES, REGISTER_BYTES).instruction(target, source)


_move = partial(
    vector_op,
    encode=_encode_move,
    meaning=lambda run: run.write_bytes(run.read_bytes(run.srcs[0])),
    cost=Vector("copy"),
    overlap=Overlap.UNCHECKED,
    dst_alignment=lambda _: REGISTER_BYTES,
    src_alignment=lambda _: REGISTER_BYTES,
)
SET_CMP_MASK = _move("set_cmp_mask", ("src",))
GET_CMP_MASK = _move("get_cmp_mask", ("dst",))


class Selection(NamedTuple):
    scalar_first: bool  # then a set bit chooses the scalar


def _encode_with_scalar(
    call: Encoding, refs: Refs, extent: Extent, record: Record, selector: Ref, element: Ref | None, params: Selection
) -> Instruction | None:
    """The scalar is the `element`, in UB or in the register, if there is one."""
    check_selector(call, selector)
    sweep, scalar = sweep_of(call, extent, refs), [element.elements(1)] if element else []
    bits = sweep.bit_mask(selector, sweep.repeats)
    return sweep.instruction(*operands_of(sweep, refs, record), *scalar, bits, params=params, banked=True)


def _is_set(run: Execution, bits: Operand) -> Array:
    return np.asarray(np.unpackbits(run.read_bytes(bits), bitorder="little")[lane_numbers(run.lanes)] > 0)


def _select_with_scalar(run: Execution) -> None:
    src, *element, bits = run.srcs
    scalar = run.read(element[0]) if element else run.constant(run.dst.dtype)
    run.write(np.where(_is_set(run, bits) != run.params.scalar_first, run.read(src), scalar))


_select = partial(vector_op, cost=SELECT.cost, types=SELECT.types, fields=SELECT.fields, traits=SELECT.traits)
SELECT_SCALAR = _select(
    "select_scalar",
    ("dst", "sel_mask", "src", "value"),
    encode=_encode_with_scalar,
    meaning=_select_with_scalar,
    params=Selection,
)


class Reach(NamedTuple):
    ub_bytes: int


def _encode_by_address(call: Encoding, refs: Refs, extent: Extent, record: Record) -> Instruction | None:
    """Only the values say where its bits lie, so they are no operand."""
    sweep, address = sweep_of(call, extent, refs), REGISTER._replace(dtype=uint32).elements(1)
    return sweep.instruction(*operands_of(sweep, refs, record), address, params=Reach(call.chip.ub_bytes), banked=True)


def _select_by_address(run: Execution) -> None:
    first, second, register = run.srcs
    address, nbytes = int(run.read(register)[0]), ceildiv(int(lane_numbers(run.lanes)[-1]) + 1, 8)
    if address + nbytes > run.params.ub_bytes:
        message = f"select takes its bits from the address {address:,} in the compare register, which is not in UB."
        run.report("out-of-bounds", f"{message} Give set_cmp_mask a tensor that holds the address of the bits.")
    bits = Operand(run.dst.buffer, address, uint8, contiguous(nbytes))
    run.write(np.where(_is_set(run, bits), run.read(first), run.read(second)))


SELECT_BY_ADDRESS = _select(
    "select_by_address",
    ("dst", "src0", "src1", "address"),
    encode=_encode_by_address,
    meaning=_select_by_address,
    params=Reach,
)
