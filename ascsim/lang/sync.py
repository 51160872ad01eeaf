"""Flags and barriers, within a core and between cores."""

from typing import Any

from ascsim.base.errors import KernelError
from ascsim.isa.enums import PipeID
from ascsim.isa.sync import SET_FLAG, WAIT_FLAG
from ascsim.lang.enums import HardEvent
from ascsim.lang.overloads import or_else
from ascsim.lang.tensors import GlobalAddress, GlobalTensor, LocalTensor
from ascsim.lang.tracer import here
from ascsim.program.instruction import Kind
from ascsim.recorder import sync
from ascsim.recorder.core import whole


def set_flag(event: HardEvent, event_id: int = 0) -> None:
    """Raise a flag, once the earlier work of its source pipe is done. It holds nothing up."""
    here().issue(SET_FLAG, (Kind.SET, event, event_id))


def wait_flag(event: HardEvent, event_id: int = 0) -> None:
    """Hold the later work of the flag's target pipe until it is up, and then lower it."""
    here().issue(WAIT_FLAG, (Kind.WAIT, event, event_id))


def pipe_barrier(pipe: PipeID) -> None:
    """Hold a pipe's later work until its earlier work is done. PIPE_ALL drains every pipe."""
    sync.barrier(here(), pipe)


def cross_core_set_flag(flag_id: int, mode_id: int = 2, pipe: PipeID = PipeID.PIPE_MTE3) -> None:
    """Raise a counter on other cores, once the earlier work of `pipe` is done."""
    sync.set_across(here(), flag_id, mode_id, pipe)


def cross_core_wait_flag(flag_id: int, mode_id: int = 2, pipe: PipeID = PipeID.PIPE_S) -> None:
    """Wait for the counter to be non-zero, and take one off. Before the 950 this stops all issue."""
    sync.wait_across(here(), flag_id, mode_id, pipe)


def _through_gm(
    gm_workspace: GlobalTensor, ub_workspace: LocalTensor, used_cores: int = 0, is_aiv_only: bool = True
) -> None:
    if not (isinstance(gm_workspace, GlobalTensor) and isinstance(ub_workspace, LocalTensor)):
        raise KernelError("the workspaces of sync_all are a GlobalTensor and then a LocalTensor")
    sync.software_sync_all(here(), gm_workspace.ref, gm_workspace.offset, ub_workspace.ref, whole(used_cores))


def _has_workspaces(*args: Any, **kwargs: Any) -> bool:
    return len(args) > 1 or "ub_workspace" in kwargs or any(isinstance(arg, GlobalAddress) for arg in args)


@or_else(_through_gm, _has_workspaces)
def sync_all(is_aiv_only: bool = True) -> None:
    """A barrier over all vector cores, or over all cores of a mixed launch.

    `sync_all(gm_workspace, ub_workspace, used_cores=0)` needs no sync hardware. Each workspace has 32 bytes for each
    core, and that in GM must start as zeros.
    """
    sync.sync_all(here(), is_aiv_only)
