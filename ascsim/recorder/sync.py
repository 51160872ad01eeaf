"""Barriers within a core, and flags between cores."""

from ascsim.isa.copies import DATA_COPY
from ascsim.isa.enums import PipeID
from ascsim.isa.op import Ref
from ascsim.isa.scalar import GET_VALUE, SET_VALUE
from ascsim.isa.sync import CROSS_CORE_SET_FLAG, CROSS_CORE_WAIT_FLAG, PIPE_BARRIER
from ascsim.program.crosscore import SYNC_AIC_TO_AIVS, SYNC_AICS, SYNC_AIVS, SYNC_AIVS_TO_AIC
from ascsim.program.instruction import DRAIN_ID, MODE_4_ID, SOFTWARE_ID, SOFTWARE_MODE, CrossFlag, Flag, Kind, Pipe
from ascsim.program.pattern import BLOCK_BYTES
from ascsim.program.program import PIPES
from ascsim.recorder import moves
from ascsim.recorder.core import Core
from ascsim.recorder.request import KernelType
from ascsim.recorder.shared import StartAgain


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
    if _set(core, CrossFlag(_counter(core, flag_id, mode, pipe), mode), pipe):
        _check_mode(core, mode)
        core.shared.lost_sets[core.site] = None
    else:
        message = f"an {core.kind} has no {PipeID(pipe).name}, so this flag is never set. Name the pipe that wrote."
        core.shared.lost_sets.setdefault(core.site, message)


def report_lost_sets(core: Core) -> None:
    """Code that both kinds of core run may name a pipe that only one has, so this waits until all are recorded."""
    for site, message in core.shared.lost_sets.items():
        if message:
            core.at(site).report("unsupported", message, "warning")


def wait_across(core: Core, flag_id: int, mode: int = 2, pipe: PipeID = PipeID.PIPE_S) -> None:
    if 4 not in core.chip.cross_core_modes:  # then a wait has no mode, and stops all issue
        mode, pipe = 2, PipeID.PIPE_S
    _wait(core, CrossFlag(_counter(core, flag_id, mode, pipe)), pipe)


def _counter(core: Core, flag_id: int, mode: int, pipe: PipeID) -> int:
    """In mode 4, an AIC has sixteen ids for each of its AIVs."""
    count = 32 if mode == 4 and core.kind == "AIC" else 16
    if not 0 <= flag_id < count and (pipe == PipeID.PIPE_ALL or Pipe(pipe) in PIPES[core.kind]):
        where = f" on an {core.kind} in mode 4" if mode == 4 else ""
        message = f"cross-core flag ids are 0 to {count - 1}{where}, so the chip takes {flag_id} as {flag_id % count}."
        core.report("field-range", f"{message} Use an id in that range.")
    return flag_id % count + MODE_4_ID * (mode == 4)


def _check_mode(core: Core, mode: int) -> None:
    shared = core.shared
    kernel_type = shared.kernel_type.name
    if mode == 1 and core.kind == "AIC":
        message = "cross-core mode 1 joins the AIVs of a block, so an AIC's flag reaches nobody. Use mode 0 or 2."
        core.report("unsupported", message)
    elif shared.guessing or mode not in core.chip.cross_core_modes:
        return
    elif mode in (2, 4) and not shared.is_mixed:
        message = f"cross-core mode {mode} joins an AIC and its AIVs, and this kernel is {kernel_type}."
        core.report("unsupported", f"{message} Use mode 0, or declare MIX_AIC_1_2.")
    elif mode == 4 and shared.vector_ratio == 1:
        message = f"Ascend C promises cross-core mode 4 only in MIX_AIC_1_2, not in {kernel_type}. Use mode 2."
        core.report("unsupported", message, "warning")
    else:
        _check_hardware_is_on(core)


def _check_hardware_is_on(core: Core) -> None:
    shared = core.shared
    if not shared.guessing and shared.kernel_type in (KernelType.AIV_ONLY, KernelType.AIC_ONLY):
        if shared.request.may_gain_sync:
            raise StartAgain(KernelType.MIX_AIV_1_0 if core.kind == "AIV" else KernelType.MIX_AIC_1_0)
        message = f"the sync hardware is off in an {shared.kernel_type.name} kernel. Declare a MIX kernel_type."
        core.report("unsupported", message, "warning")


def _set(core: Core, flag: CrossFlag, pipe: PipeID) -> bool:
    """Returns whether this core has the pipe."""
    issued = len(core.ids)
    core.issue(CROSS_CORE_SET_FLAG, (Kind.SET, flag, pipe))
    if len(core.ids) > issued:
        core.shared.turns.signal(core.index, flag)
    return len(core.ids) > issued


def _wait(core: Core, flag: CrossFlag, pipe: PipeID = PipeID.PIPE_S) -> None:
    issued = len(core.ids)
    core.issue(CROSS_CORE_WAIT_FLAG, (Kind.WAIT, flag, pipe))
    if len(core.ids) > issued:
        core.shared.turns.wait(core.index, flag)


def sync_all(core: Core, vector_cores_only: bool) -> None:
    """The library does not ask which cores there are, so the mixed barrier hangs a kernel that has one kind."""
    if not vector_cores_only:
        core.shared.needs_both_kinds()
    if core.kind == "AIC" and vector_cores_only and core.shared.is_mixed:
        return
    drain(core)
    _check_hardware_is_on(core)
    if core.kind != "AIC":
        _set(core, CrossFlag(SYNC_AIVS, 0) if vector_cores_only else CrossFlag(SYNC_AIVS_TO_AIC, 2), PipeID.PIPE_MTE3)
        _wait(core, CrossFlag(SYNC_AIVS if vector_cores_only else SYNC_AIC_TO_AIVS))
        return
    if not vector_cores_only:
        _wait(core, CrossFlag(SYNC_AIVS_TO_AIC))
    _set(core, CrossFlag(SYNC_AICS, 0), PipeID.PIPE_FIX)
    _wait(core, CrossFlag(SYNC_AICS))
    if not vector_cores_only:
        _set(core, CrossFlag(SYNC_AIC_TO_AIVS, 2), PipeID.PIPE_MTE3)


def software_sync_all(core: Core, counts: Ref, offset: int, staging: Ref, cores: int) -> None:
    """Each AIV counts up in its own block of GM, and polls the others'. The polling is recorded as one wait."""
    if core.kind == "AIC":
        return
    everyone = core.shared.request.block_dim * core.shared.vector_ratio
    if not 0 <= cores <= everyone:
        core.report("deadlock", f"sync_all waits for {cores} cores, and the launch has {everyone}. Lower used_cores.")
    cores, own = min(max(cores, 0), everyone) or everyone, core.number * BLOCK_BYTES
    block, place = staging._replace(address=staging.address + own), moves.InGm(offset + own, False)
    elements = BLOCK_BYTES // counts.dtype.sizeof()
    drain(core)
    moves.copy(core, DATA_COPY, block, counts, place, (elements,))
    drain(core)
    core.issue(SET_VALUE, (block,), None, (core.issue(GET_VALUE, (block,)) or 0) + 1)
    drain(core)
    moves.copy(core, DATA_COPY, counts, block, place, (elements,))
    drain(core)
    if core.number < cores:
        _set(core, CrossFlag(SOFTWARE_ID + cores, SOFTWARE_MODE), PipeID.PIPE_MTE3)
        _wait(core, CrossFlag(SOFTWARE_ID + cores))
