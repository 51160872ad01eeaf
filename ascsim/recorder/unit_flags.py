"""Mmad and Fixpipe under the unit flag, which hands L0C over in blocks of 512 bytes.

Mmad waits until the flags of its blocks are down, and Fixpipe until they are up. With the value 3, each then flips
them. So Fixpipe may start as the final Mmad starts, and an Mmad may start while the previous Fixpipe runs, but not end
before it. Each wait becomes a flag between the two pipes, and one that nothing will end is a flag that nothing sets.
"""

from contextlib import nullcontext
from functools import lru_cache
from typing import Any

from ascsim.base.arith import align_up, ceildiv
from ascsim.base.dtypes import float32
from ascsim.isa.cube import MMAD, UNIT_HOLD, UNIT_PASS, Hf32, MmadFields, MmadShape, Product
from ascsim.isa.op import Op, Ref
from ascsim.isa.sparse import MMAD_WITH_SPARSE
from ascsim.isa.sync import UNIT_FLAG
from ascsim.isa.write_out import FIXPIPE, takes_one_word, takes_words
from ascsim.isa.write_out_layouts import ROW_BYTES, CO2Layout, FixpipeFields, as_taken
from ascsim.program.instruction import UNIT_FLAG_ID, Flag, Kind, Pipe
from ascsim.recorder.core import Core, whole
from ascsim.recorder.moves import InGm, copy
from ascsim.recorder.state import Blocks, Handover, Matrices, UnitFlags

_BLOCK_BYTES, _MOST_BLOCKS = 512, 4096
_FIRST_HALVES = int("01" * (_MOST_BLOCKS // 2), 2)  # of the 16 x 16 fractals
_UP, _DOWN = (Pipe.M, Pipe.FIX), (Pipe.FIX, Pipe.M)
_AHEAD = 1  # added to an address, for the flag of a call that is issued before the one that it waits for


def mmad(core: Core, dst: Ref, a: Ref, b: Ref, bias: Ref | None, fields: MmadFields) -> None:
    cube = core.state.modes.cube
    hf32: Hf32 | None = None
    if not core.chip.has_fixpipe:
        fields = fields._replace(unit_flag=0)  # which the library does not pass on
    if cube.uses_hf32 and a.dtype is float32:
        hf32 = "ties to zero" if cube.hf32_ties_to_zero else "ties to even"
    if _is_flagged(fields):
        product = whole(fields).product(bias is not None, hf32)
        _hand_over(core, MMAD, (dst, a, b, bias, fields, hf32), product, product.timed_as(a.dtype))
    else:
        core.issue(MMAD, (dst, a, b, bias, fields, hf32))


def mmad_with_sparse(core: Core, dst: Ref, a: Ref, b: Ref, fields: MmadFields) -> None:
    fields = fields._replace(is_bias=False)  # which the library does not pass on here
    if _is_flagged(fields):
        product = whole(fields).product(False, None)._replace(is_sparse=True)
        _hand_over(core, MMAD_WITH_SPARSE, (dst, a, b, fields), product, product.timed_as(a.dtype))
    else:
        core.issue(MMAD_WITH_SPARSE, (dst, a, b, fields))


def _is_flagged(fields: MmadFields) -> bool:
    return fields.unit_flag in (UNIT_HOLD, UNIT_PASS) and min(fields[:3]) > 0


def _hand_over(core: Core, op: Op, args: tuple[Any, ...], product: Product, shape: MmadShape) -> None:
    """Issue an Mmad with the flags around it. The first of its `args` is its target."""
    flags, dst, m, n = core.state.modes.unit_flags, args[0], product.m, product.n
    blocks = _blocks(dst.address, 4 * align_up(m, 16) * align_up(n, 16))
    if flags.handovers:
        adds = product.start == "dst"
        held = [_wait_for(core, each, adds) if each.owed & blocks else each for each in flags.handovers if each.owed]
        flags = flags._replace(handovers=tuple(held))
    if product.unit_flag == UNIT_PASS:
        flags = _raise(core, flags, Handover(dst.address, shape, core.site, blocks, blocks))
    core.issue(op, args)
    for drained in flags.draining:
        if drained.bits & blocks:
            _flag(core, Kind.WAIT, _DOWN, drained.address)
    _update(core, flags._replace(draining=tuple(each for each in flags.draining if not each.bits & blocks)))


def _wait_for(core: Core, handover: Handover, adds: bool) -> Handover:
    """An Mmad meets a result that no Fixpipe has taken yet."""
    if handover.is_in_the_way:
        return handover
    if adds:
        message = (
            "mmad adds to sums that an earlier one, with unit_flag 3, has already handed to Fixpipe, which stores "
            "them unfinished. Give unit_flag 2 to every Mmad of a result but the last."
        )
        core.report("race", message, also=handover.site)
    _flag(core, Kind.WAIT, _DOWN, handover.address + _AHEAD)
    machine = core.shared.machine
    return handover._replace(is_in_the_way=True, saved=machine.saved_l0c(core.index) if machine else None)


def _raise(core: Core, flags: UnitFlags, handover: Handover) -> UnitFlags:
    _flag(core, Kind.SET, _UP, handover.address)
    served = [early for early in flags.awaited if early.bits & handover.raised]
    for early in served:
        _flag(core, Kind.SET, _UP, early.address + _AHEAD)
        handover = _lowered(handover, early.bits)
        message = (
            "a fixpipe that was issued earlier waits for this mmad under the unit flag. ascsim computes values in the "
            "order of the calls, so that fixpipe's are wrong here. Issue each fixpipe after its last mmad."
        )
        core.report("unsupported", message, "warning")
    awaited = tuple(early for early in flags.awaited if early not in served)
    return UnitFlags((*flags.handovers, handover), flags.draining, awaited)


def fixpipe(core: Core, dst: Ref, src: Ref, gm: InGm | None, scales: Ref | None, fields: FixpipeFields) -> None:
    fields, unit = as_taken(fields, dst.memory, core.architecture), core.architecture.matrix_stride_rows
    _overwrite_registers(core, fields)
    scales = scales or (core.state.modes.cube.quant_words if takes_words(fields.quant) else None)
    wanted = fields.unit_flag in (UNIT_HOLD, UNIT_PASS) and _blocks_read(src.address, whole(fields), unit)
    if not (wanted and core.chip.has_fixpipe):
        copy(core, FIXPIPE, dst, src, gm, (scales, None, fields))
        return
    flags, taken = _await_results(core, Blocks(src.address, wanted))
    last, machine = flags.handovers[max(taken)] if taken else None, core.shared.machine
    with machine.l0c_as(core.index, last.saved) if machine and last and last.saved else nullcontext():
        copy(core, FIXPIPE, dst, src, gm, (scales, last.shape if last and not last.is_seen else None, fields))
    _update(core, _after_reading(core, flags, src.address, taken, lowers=fields.unit_flag == UNIT_PASS))


def _await_results(core: Core, wanted: Blocks) -> tuple[UnitFlags, dict[int, int]]:
    """Issue a Fixpipe's waits. It gives the flags then, and by the place of each handover, the blocks taken from it."""
    flags, missing, taken = core.state.modes.unit_flags, wanted.bits, dict[int, int]()
    for place, handover in enumerate(flags.handovers):
        if bits := handover.raised & missing:
            taken[place], missing = bits, missing & ~bits
            if not handover.is_seen:
                _flag(core, Kind.WAIT, _UP, handover.address)
    if missing:
        _flag(core, Kind.WAIT, _UP, wanted.address + _AHEAD)
        flags = flags._replace(awaited=(*flags.awaited, Blocks(wanted.address, missing)))
    return flags, taken


def _after_reading(core: Core, flags: UnitFlags, address: int, taken: dict[int, int], lowers: bool) -> UnitFlags:
    """Issue the sets that follow a Fixpipe."""
    if lowers and taken and not flags.handovers[max(taken)].is_in_the_way:
        _flag(core, Kind.SET, _DOWN, address)
        flags = flags._replace(draining=(*flags.draining, Blocks(address, sum(taken.values()))))
    handovers = [
        _read(core, each, taken[place] if lowers else 0) if place in taken else each
        for place, each in enumerate(flags.handovers)
    ]
    return flags._replace(handovers=tuple(each for each in handovers if each.raised))


def _overwrite_registers(core: Core, fields: FixpipeFields) -> None:
    """The library's Fixpipe goes through the registers that a kernel may have set for DataCopy."""
    cube = core.state.modes.cube
    if cube.matrices is not None and fields.layout != CO2Layout.NZ:
        cube = cube._replace(matrices=Matrices(fields.matrices, fields.src_matrix_stride, fields.dst_matrix_stride))
    if cube.quant_word is not None and takes_one_word(fields.quant):
        cube = cube._replace(quant_word=fields.deq_scalar)
    if cube is not core.state.modes.cube:
        core.change_modes(cube=cube)


def lower_all(core: Core) -> None:
    """Give up the results that no Fixpipe has taken."""
    flags = core.state.modes.unit_flags
    for handover in flags.handovers:
        if not handover.is_seen:
            _flag(core, Kind.WAIT, _UP, handover.address)
        _read(core, handover, handover.raised)
    _update(core, flags._replace(handovers=()))


def await_stores(core: Core) -> None:
    """Have the next Mmad wait for every Fixpipe under the unit flag, whichever blocks it writes."""
    flags = core.state.modes.unit_flags
    for drained in flags.draining:
        _flag(core, Kind.WAIT, _DOWN, drained.address)
    _update(core, flags._replace(draining=()))


def _read(core: Core, handover: Handover, lowered: int) -> Handover:
    later = _lowered(handover, lowered)._replace(is_seen=True)
    if later.is_in_the_way and not later.owed:
        _flag(core, Kind.SET, _DOWN, handover.address + _AHEAD)
        return later._replace(raised=0)
    return later


def _lowered(handover: Handover, bits: int) -> Handover:
    padding = (bits & _FIRST_HALVES) << 1
    return handover._replace(raised=handover.raised & ~bits, owed=handover.owed & ~(bits | padding))


def report_leaks(core: Core) -> None:
    for handover in core.state.modes.unit_flags.handovers:
        if handover.owed and not handover.is_in_the_way:
            m, n, *_ = handover.shape
            core.at(handover.site).report(
                "flag-leak",
                f"mmad with unit_flag 3 leaves the unit flag up on {handover.owed.bit_count()} blocks of L0C, so the "
                f"next kernel's Mmad hangs on them. Store all of its {m} x {n} result with unit_flag=3 in fixpipe, "
                "or use 0 in both calls, with an M_FIX flag between them.",
                "warning",
            )


def _blocks(address: int, nbytes: int) -> int:
    edges = address // _BLOCK_BYTES, ceildiv(address + nbytes, _BLOCK_BYTES)
    first, end = (min(max(edge, 0), _MOST_BLOCKS) for edge in edges)
    return (1 << end) - (1 << first)


@lru_cache(maxsize=1024)
def _blocks_read(address: int, fields: FixpipeFields, matrix_stride_rows: int) -> int:
    blocks = 0
    for matrix in range(min(fields.matrices, _MOST_BLOCKS) if fields.m > 0 else 0):
        for column in range(min(ceildiv(fields.n, 16), _MOST_BLOCKS)):
            row = matrix * fields.src_matrix_stride * matrix_stride_rows + column * fields.src_rows
            blocks |= _blocks(address + row * ROW_BYTES, fields.m * ROW_BYTES)
    return blocks


def _flag(core: Core, kind: Kind, event: tuple[Pipe, Pipe], address: int) -> None:
    core.issue(UNIT_FLAG, (kind, Flag(*event, UNIT_FLAG_ID + address)))


def _update(core: Core, flags: UnitFlags) -> None:
    if flags != core.state.modes.unit_flags:
        core.change_modes(unit_flags=flags)
