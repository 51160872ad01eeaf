"""What a vector call covers, given the core's mask and mask mode, which the call may also change."""

from ascsim.base.errors import KernelError
from ascsim.isa.lanes import Extent, Mask
from ascsim.isa.lanewise import COPY, Record, Refs
from ascsim.recorder.core import Core


def extent(core: Core, mask: Mask | None, repeats: int | None, sets_mask: bool = True) -> Extent:
    """With no `repeats` it is the count form. Unless the call `sets_mask`, the core's own mask holds."""
    modes = core.state.modes
    if repeats is None:
        if mask is None or isinstance(mask, tuple):
            raise KernelError("a vector call takes a count, or a mask and a number of repeats")
        if not sets_mask:
            return _count(mask if modes.mask is None else modes.mask), None
        if modes.mask is not None or modes.counter_mode:  # the count form restores normal mode
            core.set_modes(modes._replace(mask=None, counter_mode=False))
        return mask, None
    if not sets_mask:
        mask = modes.mask
    elif mask != modes.mask:
        core.set_modes(modes._replace(mask=mask))
    return (_count(mask), None) if modes.counter_mode else (mask, repeats)


def _count(mask: Mask | None) -> int:
    return int(mask[0] if isinstance(mask, tuple) else mask or 0)


def copy(core: Core, refs: Refs, mask: Mask | None, repeats: int, record: Record, sets_mask: bool) -> None:
    """Unlike other calls, in counter mode it still repeats, and the mask counts the elements of one repeat."""
    rows = repeats if core.state.modes.counter_mode else None
    core.issue(COPY, (refs, extent(core, mask, repeats, sets_mask), record, rows))
