"""Copies, which depend on the core's atomic mode and padding value."""

from typing import Any, NamedTuple

import numpy as np

from ascsim.isa.copies import DATA_COPY_PAD, Bursts, Pads
from ascsim.isa.moves import AtomicMode, GmAccess
from ascsim.isa.op import Op, Ref
from ascsim.isa.sums import COPY_FROM_L0C, COPY_TO_L0C, Enhanced, takes_table
from ascsim.recorder.core import Core
from ascsim.recorder.state import AtomicSetting, PadBits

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
    atomic = None if loads or not modes.atomic else _atomic_mode(core, op, modes.atomic)
    core.issue(op, (dst, src, GmAccess(gm.bypass, atomic), *args), gm.offset, scalar)


def _atomic_mode(core: Core, op: Op, setting: AtomicSetting) -> AtomicMode:
    cause = f"set_atomic_{setting.how} was called {setting.origin}"
    if setting.origin.is_inherited:
        message = f"{op} is atomic, because {cause}. Call set_atomic_none there, or init_soc_state here."
        core.report("flag-leak", message, "warning", also=setting.origin.site)
    return AtomicMode(setting.how, setting.dtype, cause)


def padded_copy(
    core: Core, dst: Ref, src: Ref, gm: InGm | None, bursts: Bursts, wide_fields: bool, pads: Pads, value: Any
) -> None:
    """A call's own padding value goes into the same register as that of SetPadValue."""
    if pads.with_value and src.dtype.bits == 64 and isinstance(value, int | float) and value:
        core.report("field-range", f"padding_value is {value}, and {src.dtype} can be padded only with 0.")
    modes = core.state.modes
    if modes.pad_value is not None and pads.with_value:
        core.set_modes(modes._replace(pad_value=value if isinstance(value, int | float) else 0))
    elif modes.pad_value is not None:
        pads, value = pads._replace(with_value=True), modes.pad_value
        if isinstance(value, PadBits):
            value = np.array([value.word % 2**64], np.uint64).view(src.dtype.numpy)[0].item()
    copy(core, DATA_COPY_PAD, dst, src, gm, (bursts, wide_fields, pads), value)


def is_between_l0c_and_ub(core: Core, dst: Ref, src: Ref) -> bool:
    return not core.chip.split_cores and {dst.memory, src.memory} == {"L0C", "UB"}


def copy_sums(core: Core, dst: Ref, src: Ref, how: Bursts | int, enhanced: Enhanced, table: Ref | None) -> None:
    """Between L0C and UB. `table` has the scales, if the mode takes one for each column."""
    if not isinstance(how, Bursts):
        how, enhanced = Bursts(1, how, 0, 0), Enhanced()  # which is refused
    if dst.memory == "L0C":
        core.issue(COPY_TO_L0C, (dst, src, how, enhanced))
    else:
        core.issue(COPY_FROM_L0C, (dst, src, how, enhanced, table if takes_table(enhanced.deq_scale) else None))
