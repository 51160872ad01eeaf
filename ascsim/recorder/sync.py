"""Barriers within a core, and flags between cores."""

from ascsim.isa.enums import PipeID
from ascsim.isa.sync import CROSS_CORE_SET_FLAG, CROSS_CORE_WAIT_FLAG, PIPE_BARRIER
from ascsim.program.instruction import DRAIN_ID, CrossFlag, Flag, Kind, Pipe
from ascsim.program.program import PIPES
from ascsim.recorder.core import Core
from ascsim.recorder.request import KernelType

_SYNC_AICS, _SYNC_AIVS_TO_AIC, _SYNC_AIC_TO_AIVS, _SYNC_AIVS = 11, 12, 13, 14


def barrier(core: Core, pipe: PipeID) -> None:
    if pipe == PipeID.PIPE_ALL:
        drain(core)
    elif pipe != PipeID.PIPE_S:  # which the hardware keeps in order
        core.issue(PIPE_BARRIER, (Kind.BARRIER, Pipe(pipe)))


def drain(core: Core) -> None:
    """A barrier on all pipes: each reports to the scalar pipe, which issues nothing meanwhile."""
    for kind in (Kind.SET, Kind.WAIT):
        for pipe in PIPES[core.kind][1:]:
            core.issue(PIPE_BARRIER, (kind, Flag(pipe, Pipe.S, DRAIN_ID)))


def set_across(core: Core, flag_id: int, mode: int, pipe: PipeID) -> None:
    shared, issued = core.shared, len(core.ids)
    flag = CrossFlag(flag_id % (32 if mode == 4 else 16), mode)
    core.issue(CROSS_CORE_SET_FLAG, (Kind.SET, flag, pipe, flag_id))
    if len(core.ids) > issued:
        shared.turns.signal(core.index, flag)
    if not shared.guessing and shared.kernel_type in (KernelType.AIV_ONLY, KernelType.AIC_ONLY):
        message = f"the sync hardware is off in an {shared.kernel_type.name} kernel. Declare a MIX kernel_type."
        core.report("unsupported", message, "warning")


def wait_across(core: Core, flag_id: int, mode: int = 2, pipe: PipeID = PipeID.PIPE_S) -> None:
    aimed = 4 in core.chip.cross_core_modes  # without that mode, a wait stops all issue
    flag = CrossFlag(flag_id % (32 if aimed and mode == 4 else 16))
    core.issue(CROSS_CORE_WAIT_FLAG, (Kind.WAIT, flag, pipe if aimed else PipeID.PIPE_S, flag_id))
    core.shared.turns.wait(core.index, flag)


def sync_all(core: Core, vector_cores_only: bool) -> None:
    if not vector_cores_only:
        core.shared.needs_both_kinds()
    mixed = core.shared.is_mixed and not vector_cores_only
    if core.kind == "AIC" and vector_cores_only and core.shared.is_mixed:
        return
    drain(core)
    if core.kind == "AIV":
        set_across(core, _SYNC_AIVS_TO_AIC if mixed else _SYNC_AIVS, 2 if mixed else 0, PipeID.PIPE_MTE3)
        wait_across(core, _SYNC_AIC_TO_AIVS if mixed else _SYNC_AIVS)
        return
    if mixed:
        wait_across(core, _SYNC_AIVS_TO_AIC)
    set_across(core, _SYNC_AICS, 0, PipeID.PIPE_FIX)
    wait_across(core, _SYNC_AICS)
    if mixed:
        set_across(core, _SYNC_AIC_TO_AIVS, 2, PipeID.PIPE_MTE3)
