"""The modes that outlast a kernel: how they are reset, what is left on at its end, and what the next one gets."""

from ascsim.program.site import NOWHERE
from ascsim.recorder.core import Core
from ascsim.recorder.masks import is_narrow
from ascsim.recorder.state import MaskSetting, Modes, Origin

_CURE = "before the end. The next kernel on this core starts in that state, unless it makes a TPipe"


def initialise(core: Core) -> None:
    """InitSocState, which a TPipe calls as it is made or reset."""
    cube = core.state.modes.cube._replace(padding_bits=0, boundary=0)
    if core.architecture.tpipe_resets_hf32:
        cube = cube._replace(uses_hf32=False, hf32_ties_to_zero=False)
    modes = core.state.modes._replace(atomic=None, cube=cube)
    if core.architecture.tpipe_resets_mask:
        modes = modes._replace(mask=None, mask_setting=None, counter_mode=None)
    core.set_modes(modes._replace(deq_scale=1.0) if core.architecture.tpipe_resets_deq_scale else modes)


def keep_chosen(core: Core, before: Modes) -> None:
    """Undo `initialise` for all that this kernel had set itself."""
    now = core.state.modes

    def is_inherited(origin: Origin | None) -> bool:
        return origin is not None and origin.is_inherited

    mask = now if is_inherited(before.mask_setting.origin if before.mask_setting else None) else before
    core.set_modes(
        now._replace(
            mask=mask.mask,
            mask_setting=mask.mask_setting,
            counter_mode=(now if is_inherited(before.counter_mode) else before).counter_mode,
            atomic=None if before.atomic and before.atomic.origin.is_inherited else before.atomic,
            deq_scale=now.deq_scale if before.deq_scale is None else before.deq_scale,
            cube=before.cube,
        )
    )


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
