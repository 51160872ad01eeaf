"""Flags and barriers, within a core and between cores."""

from ascsim.isa.enums import PipeID
from ascsim.isa.sync import SET_FLAG, WAIT_FLAG
from ascsim.lang.enums import HardEvent
from ascsim.lang.tracer import here
from ascsim.program.instruction import Kind
from ascsim.recorder import sync


def set_flag(event: HardEvent, event_id: int = 0) -> None:
    here().issue(SET_FLAG, (Kind.SET, event, event_id))


def wait_flag(event: HardEvent, event_id: int = 0) -> None:
    here().issue(WAIT_FLAG, (Kind.WAIT, event, event_id))


def pipe_barrier(pipe: PipeID) -> None:
    sync.barrier(here(), pipe)


def cross_core_set_flag(flag_id: int, mode_id: int = 2, pipe: PipeID = PipeID.PIPE_MTE3) -> None:
    """Raise a counter on other cores, once the earlier work of `pipe` is done."""
    sync.set_across(here(), flag_id, mode_id, pipe)


def cross_core_wait_flag(flag_id: int, mode_id: int = 2, pipe: PipeID = PipeID.PIPE_S) -> None:
    """Wait for the counter to be non-zero, and take one off. Before the 950 this stops all issue."""
    sync.wait_across(here(), flag_id, mode_id, pipe)


def sync_all(is_aiv_only: bool = True) -> None:
    """A barrier over all vector cores, or over all cores of a mixed launch."""
    sync.sync_all(here(), is_aiv_only)
