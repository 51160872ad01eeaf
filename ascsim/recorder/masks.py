"""The core's mask and mask mode: what a vector call covers under them, and how it leaves them."""

from ascsim.base.errors import KernelError
from ascsim.isa.lanes import CounterMode, Extent, Mask, lane_bits
from ascsim.isa.op import Op
from ascsim.recorder.core import Core
from ascsim.recorder.state import MaskSetting, Modes, Origin

MASK_BITS = 128


def set_counter_mode(core: Core, on: bool) -> None:
    modes = core.state.modes
    setting = modes.mask_setting
    if setting and setting.is_count is None and modes.counter_mode:  # it has served as a count
        setting = setting._replace(is_count=True)
    core.set_modes(modes._replace(counter_mode=Origin(core.site) if on else None, mask_setting=setting))


def set_mask(core: Core, mask: Mask | None, is_count: bool | None = None, lanes: int = 64) -> None:
    """`lanes` are those of a repeat in the type that it is meant for. With no `mask`, all are on."""
    setting = None if mask is None else MaskSetting(Origin(core.site), is_count, is_narrow(mask, lanes))
    core.change_modes(mask=mask, mask_setting=setting)


def count_in_force(core: Core) -> int | None:
    """The mask as a count, if the core is in counter mode."""
    modes = core.state.modes
    return _as_count(modes.mask) if modes.counter_mode else None


def is_narrow(mask: Mask, lanes: int) -> bool:
    lanes = min(lanes, MASK_BITS)  # kernels often set a full mask through an 8-bit type
    return (lane_bits(mask, lanes).bit_count() if isinstance(mask, tuple) else mask) < lanes


def extent(core: Core, op: Op, mask: Mask | None, repeats: int | None, sets_mask: bool = True) -> Extent:
    """With no `repeats` it is the count form. Unless the call `sets_mask`, the core's own mask holds."""
    modes = core.state.modes
    if repeats is None:
        return _count_form(core, op, _checked_count(mask), sets_mask)
    if not sets_mask:
        return _under_core_mask(core, op, repeats)
    if mask != modes.mask or modes.mask_setting:
        core.set_modes(modes._replace(mask=mask, mask_setting=_overwritten(core, op, mask)))
    if modes.counter_mode:
        return _in_counter_mode(core, op, mask, repeats, isinstance(mask, tuple))
    return Extent(mask, repeats)


def _overwritten(core: Core, op: Op, mask: Mask | None) -> MaskSetting | None:
    """Later calls may mean to share this call's mask. If the kernel's own is still unused, they mean that."""
    modes = core.state.modes
    setting = modes.mask_setting
    if (
        setting is None
        or setting.is_used
        or setting.origin.is_inherited
        or (mask == modes.mask and not setting.reset_by)
    ):
        return None
    return setting._replace(reset_by=setting.reset_by or f"{op} at {core.site}")


def _checked_count(count: Mask | None) -> int:
    if count is None or isinstance(count, tuple):
        raise KernelError("a vector call takes a count, or a mask and a number of repeats")
    return count


def _count_form(core: Core, op: Op, count: int, sets_mask: bool) -> Extent:
    modes = core.state.modes
    if core.architecture.loops_in_software:
        note = f"on {core.chip.name} the count form ignores is_set_mask and the core's mask. Pass the real count."
        return Extent(count, None, note="" if sets_mask else note)
    if not sets_mask:
        _check_setting(core, op, modes)
        return Extent(_as_count(count if modes.mask is None else modes.mask), None)
    if modes.mask is not None or modes.counter_mode:
        reset(core, f"the count form of {op}", mode_too=True)
    return Extent(count, None)


def _under_core_mask(core: Core, op: Op, repeats: int) -> Extent:
    modes = core.state.modes
    _check_setting(core, op, modes)
    mask, setting = modes.mask, modes.mask_setting
    if modes.counter_mode:
        return _under_core_count(core, op, repeats, modes.counter_mode)
    if setting and setting.is_count and not setting.reset_by and mask is not None:
        note = (
            f"the mask was set as a count {setting.origin}, but the core is in normal mode, so {op} reads "
            f"{_as_count(mask):,} as one bit for each lane. Call set_mask_count first, or set a mask for normal mode."
        )
        core.report("field-range", note, also=setting.origin.site)
        return Extent((_as_count(mask), 0), repeats, note=note)
    if mask is None and not setting:
        return Extent(None, repeats)
    note = f"with is_set_mask=False, {op} uses the core's mask, {_history(setting)}. Set it first."
    return Extent(mask, repeats, note=note)


def _history(setting: MaskSetting | None) -> str:
    if setting and setting.reset_by:
        return f"which {setting.reset_by} has overwritten"
    return f"which was set {setting.origin}" if setting and setting.origin.site.file else "as an earlier call left it"


def _under_core_count(core: Core, op: Op, repeats: int, counter_mode: Origin) -> Extent:
    mask, setting = core.state.modes.mask, core.state.modes.mask_setting
    if mask is None:
        message = f"{_cause(counter_mode)}, and {op} relies on a count that is not set. Call set_vector_mask."
        core.report("field-range", message, also=counter_mode.site)
    if setting and setting.is_count and not counter_mode.is_inherited:
        return Extent(_as_count(mask), None, CounterMode(_cause(counter_mode), 1, False))
    return _in_counter_mode(core, op, mask, repeats, setting is not None and setting.is_count is False)


def _in_counter_mode(core: Core, op: Op, mask: Mask | None, repeats: int, meant_as_lanes: bool) -> Extent:
    origin = core.state.modes.counter_mode
    assert origin is not None
    if origin.is_inherited:
        message = f"{_cause(origin)}, so {op} takes its mask as a count. Start the kernel with set_mask_norm."
        core.report("flag-leak", message, "warning", also=origin.site)
    return Extent(_as_count(mask), None, CounterMode(_cause(origin), repeats, meant_as_lanes))


def _cause(counter_mode: Origin) -> str:
    return f"the core is in counter mode, which set_mask_count chose {counter_mode}"


def _check_setting(core: Core, op: Op, modes: Modes) -> None:
    """For a call that relies on the core's mask."""
    setting = modes.mask_setting
    if setting is None:
        return
    if not (setting.is_used or setting.reset_by):
        core.set_modes(modes._replace(mask_setting=setting._replace(is_used=True)))
    if setting.reset_by and (setting.is_narrow or setting.is_count or modes.counter_mode or modes.mask is not None):
        message = f"{op} relies on the mask that was set {setting.origin}, but {setting.reset_by} has overwritten it."
        core.report("field-range", f"{message} Set the mask, and its mode, again.", "warning", also=setting.origin.site)
    elif setting.origin.is_inherited and setting.is_narrow:
        message = f"{op} uses the mask that an earlier kernel left on this core, since this one has set none."
        core.report("flag-leak", f"{message} Set it, or start the kernel with reset_mask.", "warning")


def _as_count(mask: Mask | None) -> int:
    return int(mask[0] if isinstance(mask, tuple) else mask or 0)


def reset(core: Core, culprit: str, mode_too: bool = False) -> None:
    """A call has used the mask for its own ends."""
    modes = core.state.modes
    setting = modes.mask_setting
    if setting and setting.origin.is_inherited:
        setting = None
    elif setting and not setting.reset_by:
        is_count = setting.is_count or modes.counter_mode is not None
        setting = setting._replace(reset_by=f"{culprit} at {core.site}", is_count=is_count)
    counter_mode = None if mode_too else modes.counter_mode
    core.set_modes(modes._replace(mask=None, mask_setting=setting, counter_mode=counter_mode))


def comparison_extent(core: Core, op: Op, mask: Mask | None, repeats: int | None, sets_mask: bool = True) -> Extent:
    """Before the 950 it neither reads nor changes the mask and its mode."""
    if core.architecture.compare_obeys_mask:
        return extent(core, op, mask, repeats, sets_mask)
    if repeats is None:
        return Extent(_checked_count(mask), None)
    return Extent(None, repeats, note=f"on {core.chip.name}, {op} ignores its mask and covers whole repeats.")


def routine_extent(core: Core, op: Op, mask: Mask | None, repeats: int | None) -> Extent:
    """For a call that the library, before the 950, makes of several in normal mode."""
    if core.architecture.loops_in_software:
        return extent(core, op, mask, repeats)
    if origin := core.state.modes.counter_mode:
        message = f"{_cause(origin)}, and {op} sets masks for normal mode. Call set_mask_norm before it."
        core.report("field-range", message, also=origin.site)
    reset(core, op.name)
    return Extent(_checked_count(mask) if repeats is None else mask, repeats)
