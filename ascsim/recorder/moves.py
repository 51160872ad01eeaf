"""Copies and the cube's calls, which depend on the core's atomic mode and unit flag."""

from typing import Any, NamedTuple

from ascsim.isa.cube import FIXPIPE, MMAD, FixpipeFields, MmadFields
from ascsim.isa.moves import GmAccess
from ascsim.isa.op import Op, Ref
from ascsim.isa.sync import UNIT_FLAG
from ascsim.program.instruction import UNIT_FLAG_ID, Flag, Kind, Pipe
from ascsim.recorder.core import Core

_UNIT_FINAL = 3
_ON_CHIP = GmAccess()


class InGm(NamedTuple):
    """Of the side of a copy that lies in GM."""

    offset: int
    bypass: bool


def copy(core: Core, op: Op, dst: Ref, src: Ref, gm: InGm | None, args: tuple[Any, ...], scalar: Any = None) -> None:
    """`args` are the rest of what the Op's encoder takes."""
    if gm is None:
        core.issue(op, (dst, src, _ON_CHIP, *args), None, scalar)
        return
    modes, loads = core.state.modes, src.buffer.memory == "GM"
    if loads and not modes.holds_known_values and src.buffer in core.shared.known:
        core.set_modes(modes._replace(holds_known_values=True))
    core.issue(op, (dst, src, GmAccess(gm.bypass, None if loads else modes.atomic), *args), gm.offset, scalar)


def mmad(core: Core, dst: Ref, a: Ref, b: Ref, bias: Ref | None, fields: MmadFields) -> None:
    """The unit flag hands L0C over block by block.

    So Fixpipe may start as the final Mmad starts, and an Mmad may start while the previous Fixpipe runs, but not end
    before it.
    """
    if fields.unit_flag == _UNIT_FINAL:
        _unit_flag(core, Kind.SET, Pipe.M, Pipe.FIX, dst)
        core.set_modes(core.state.modes._replace(final_mmad=(fields.m, fields.n, fields.k, a.dtype)))
    core.issue(MMAD, (dst, a, b, bias, fields))
    modes = core.state.modes
    if fields.unit_flag and dst.address in modes.draining:
        _unit_flag(core, Kind.WAIT, Pipe.FIX, Pipe.M, dst)
        core.set_modes(modes._replace(draining=modes.draining - {dst.address}))


def fixpipe(core: Core, dst: Ref, src: Ref, gm: InGm | None, scales: Ref | None, fields: FixpipeFields) -> None:
    if fields.unit_flag != _UNIT_FINAL:
        copy(core, FIXPIPE, dst, src, gm, (scales, None, fields))
        return
    _unit_flag(core, Kind.WAIT, Pipe.M, Pipe.FIX, src)
    copy(core, FIXPIPE, dst, src, gm, (scales, core.state.modes.final_mmad, fields))
    _unit_flag(core, Kind.SET, Pipe.FIX, Pipe.M, src)
    modes = core.state.modes
    core.set_modes(modes._replace(final_mmad=None, draining=modes.draining | {src.address}))


def _unit_flag(core: Core, kind: Kind, source: Pipe, target: Pipe, sums: Ref) -> None:
    core.issue(UNIT_FLAG, (kind, Flag(source, target, UNIT_FLAG_ID + sums.address)))
