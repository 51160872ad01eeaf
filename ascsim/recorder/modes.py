"""The modes that outlast a kernel: how they are reset, what is left on at its end, and what the next one gets."""

from ascsim.program.site import NOWHERE
from ascsim.recorder.core import Core
from ascsim.recorder.masks import is_narrow
from ascsim.recorder.state import MaskSetting, Modes, Origin

_CURE = "before the end. The next kernel on this core starts in that state, unless it makes a TPipe"


def initialise(core: Core) -> None:
    """InitSocState, which a TPipe calls as it is made or reset."""
    modes = core.state.modes._replace(atomic=None)
    if core.architecture.tpipe_resets_mask:
        modes = modes._replace(mask=None, mask_setting=None, counter_mode=None)
    core.set_modes(modes._replace(deq_scale=1.0) if core.architecture.tpipe_resets_deq_scale else modes)


def report_leaks(core: Core) -> None:
    """A mask that a call sets for itself is left on by nearly every kernel, so only a chosen one counts."""
    modes, unless = core.state.modes, "" if core.architecture.tpipe_resets_mask else " and resets the mask itself"

    def leak(origin: Origin, message: str) -> None:
        if not origin.is_inherited:
            core.at(origin.site).report("flag-leak", message, "warning")

    if atomic := modes.atomic:
        leak(atomic.origin, f"atomic {atomic.how} is left on, for plain stores too. Call set_atomic_none {_CURE}.")
    if modes.counter_mode:
        leak(modes.counter_mode, f"counter mode is left on. Call set_mask_norm {_CURE}{unless}.")
    elif (setting := modes.mask_setting) and setting.is_narrow and not (setting.is_count or setting.reset_by):
        leak(setting.origin, f"a mask with lanes switched off is left on. Call reset_mask {_CURE}{unless}.")


def inherited(core: Core) -> Modes:
    """What the next launch or block on this core starts with."""
    modes = core.state.modes

    def earlier(origin: Origin) -> Origin:
        return origin._replace(is_inherited=True)

    setting = None if modes.mask is None else MaskSetting(Origin(NOWHERE, True), None, is_narrow(modes.mask, 64))
    return Modes(
        mask=modes.mask,
        mask_setting=setting,
        counter_mode=modes.counter_mode and earlier(modes.counter_mode),
        atomic=modes.atomic and modes.atomic._replace(origin=earlier(modes.atomic.origin)),
    )
