"""Flags and barriers."""

from ascsim.ascendc.calls.bench import Bench, Effect, Gm, handles, member
from ascsim.isa.enums import PipeID
from ascsim.isa.op import Ref
from ascsim.program.instruction import Pipe
from ascsim.recorder import events, sync


@handles()
def set_flag(bench: Bench, source: int, target: int, event_id: int) -> None:
    events.set_flag(bench.core, (member(Pipe, source), member(Pipe, target)), event_id)


@handles()
def wait_flag(bench: Bench, source: int, target: int, event_id: int) -> None:
    events.wait_flag(bench.core, (member(Pipe, source), member(Pipe, target)), event_id)


@handles()
def pipe_barrier(bench: Bench, pipe: int) -> None:
    sync.barrier(bench.core, member(PipeID, pipe))


@handles()
def set_across(bench: Bench, flag_id: int, mode: int, pipe: int) -> None:
    sync.set_across(bench.core, flag_id, mode, member(PipeID, pipe))


@handles()
def wait_across(bench: Bench, flag_id: int, mode: int, pipe: int) -> None:
    sync.wait_across(bench.core, flag_id, mode, member(PipeID, pipe))


@handles()
def sync_all(bench: Bench, vector_cores_only: bool) -> None:
    sync.sync_all(bench.core, vector_cores_only)


@handles(effect=Effect.EACH_TIME)  # it depends on the core's number
def software_sync_all(bench: Bench, counts: Gm, staging: Ref, cores: int) -> None:
    sync.software_sync_all(bench.core, counts.ref, counts.offset, staging, cores)
