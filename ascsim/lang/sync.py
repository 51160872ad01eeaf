"""Flags and barriers, within a core and between cores."""

from ascsim.lang.core import Core, barrier, current, flag_call
from ascsim.lang.enums import HardEvent, PipeID
from ascsim.program.instruction import DRAIN_ID, CrossFlag, Flag, Instruction, Kind, Pipe
from ascsim.program.program import PIPES

_SYNC_AICS, _SYNC_AIVS_TO_AIC, _SYNC_AIC_TO_AIVS, _SYNC_AIVS = 11, 12, 13, 14
_UNWIRED = ({Pipe.M, Pipe.MTE3}, {Pipe.FIX, Pipe.MTE3})


def set_flag(event: HardEvent, event_id: int = 0) -> None:
    current().emit(_flag, ("set_flag", Kind.SET, event, event_id))


def wait_flag(event: HardEvent, event_id: int = 0) -> None:
    current().emit(_flag, ("wait_flag", Kind.WAIT, event, event_id))


def _flag(core: Core, op: str, kind: Kind, event: HardEvent, event_id: int) -> Instruction:
    if not 0 <= event_id < core.chip.event_ids:
        core.report(
            "field-range",
            f"event id {event_id} is outside 0 to {core.chip.event_ids - 1}. Reuse an id once its wait is issued.",
        )
    if set(event) in _UNWIRED:
        core.report(
            "unsupported",
            f"the Ascend C guide lists no flag between {event[0].name} and {event[1].name}. Go through MTE1.",
            "warning",
        )
    return flag_call(core, op, kind, Flag(event[0], event[1], abs(event_id)))


def pipe_barrier(pipe: PipeID) -> None:
    core = current()
    if pipe == PipeID.PIPE_ALL:
        drain(core)
    elif pipe != PipeID.PIPE_S:  # which the hardware keeps in order
        core.emit(barrier, (Pipe(pipe),))


def drain(core: Core) -> None:
    """A barrier on all pipes: each reports to the scalar pipe, which issues nothing meanwhile."""
    for kind in (Kind.SET, Kind.WAIT):
        for pipe in PIPES[core.kind][1:]:
            core.emit(flag_call, ("pipe_barrier", kind, Flag(pipe, Pipe.S, DRAIN_ID)))


def cross_core_set_flag(flag_id: int, mode_id: int = 2, pipe: PipeID = PipeID.PIPE_MTE3) -> None:
    """Raise a counter on other cores, once the earlier work of `pipe` is done."""
    core = current()
    flag = CrossFlag(flag_id % (32 if mode_id == 4 else 16), mode_id)
    issued = len(core.ids)
    core.emit(_cross_core, (Kind.SET, flag, pipe, flag_id))
    if len(core.ids) > issued:
        core.recording.signal(core, flag)


def cross_core_wait_flag(flag_id: int, mode_id: int = 2, pipe: PipeID = PipeID.PIPE_S) -> None:
    """Wait for the counter to be non-zero, and take one off. Before the 950 this stops all issue."""
    core = current()
    aimed = 4 in core.chip.cross_core_modes
    flag = CrossFlag(flag_id % (32 if aimed and mode_id == 4 else 16))
    core.emit(_cross_core, (Kind.WAIT, flag, pipe if aimed else PipeID.PIPE_S, flag_id))
    core.recording.await_signal(core, flag)


def _cross_core(core: Core, kind: Kind, flag: CrossFlag, pipe: PipeID, flag_id: int) -> Instruction:
    recording, modes = core.recording, core.chip.cross_core_modes
    if flag.id != flag_id:
        core.report("field-range", f"cross-core flag ids are 0 to 15, so the chip takes {flag_id} as {flag.id}.")
    if kind == Kind.SET:
        if flag.mode not in modes:
            has = f"has cross-core modes {', '.join(map(str, modes))}" if modes else "has no cross-core flags"
            core.report("unsupported", f"{core.chip.name} {has}, and this call uses mode {flag.mode}.")
        elif pipe in (PipeID.PIPE_S, PipeID.PIPE_ALL):
            core.report("unsupported", f"a cross-core flag cannot be set from {pipe.name}. Name the pipe that wrote.")
        elif not recording.guessing and recording.kernel_type.name.endswith("_ONLY"):
            core.report(
                "unsupported",
                f"the sync hardware is off in an {recording.kernel_type.name} kernel. Declare a MIX kernel_type.",
                "warning",
            )
    op = "cross_core_set_flag" if kind == Kind.SET else "cross_core_wait_flag"
    return Instruction(op, kind, Pipe.S if pipe == PipeID.PIPE_ALL else Pipe(pipe), flag=flag)


def sync_all(is_aiv_only: bool = True) -> None:
    """A barrier over all vector cores, or over all cores of a mixed launch."""
    core = current()
    if not is_aiv_only:
        core.recording.asks_core_kind()
    mixed = not is_aiv_only and core.recording.cube_ratio and core.recording.vector_ratio
    if core.kind == "AIC" and is_aiv_only and core.recording.vector_ratio:
        return
    drain(core)
    if core.kind == "AIV":
        cross_core_set_flag(_SYNC_AIVS_TO_AIC if mixed else _SYNC_AIVS, 2 if mixed else 0, PipeID.PIPE_MTE3)
        cross_core_wait_flag(_SYNC_AIC_TO_AIVS if mixed else _SYNC_AIVS)
        return
    if mixed:
        cross_core_wait_flag(_SYNC_AIVS_TO_AIC)
    cross_core_set_flag(_SYNC_AICS, 0, PipeID.PIPE_FIX)
    cross_core_wait_flag(_SYNC_AICS)
    if mixed:
        cross_core_set_flag(_SYNC_AIC_TO_AIVS, 2, PipeID.PIPE_MTE3)
