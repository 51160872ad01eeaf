"""TPipe, TBufPool, TQue, TBuf, and tensors at fixed addresses."""

from typing import Any

from ascsim.ascendc import sources
from ascsim.ascendc.calls.bench import Bench, Effect, Reply, handles, position
from ascsim.base.errors import KernelError
from ascsim.isa.op import Ref
from ascsim.program.instruction import Buffer, Memory, Pipe
from ascsim.recorder import events
from ascsim.recorder.allocator import Allocator, Arena, Pool, Scratch
from ascsim.recorder.core import Claim
from ascsim.recorder.positions import TPosition, ends_of, forward_event, memory_of
from ascsim.recorder.queues import Queue
from ascsim.recorder.state import Event

_USUAL_ENDS = max(TPosition) + 1


def _made(bench: Bench, number: int, what: str, call: str = "InitBuffer") -> Any:
    if not 0 < number < len(bench.objects):
        raise KernelError(f"this {what} has no memory: call {call} for it first")
    return bench.objects[number]


def _arena(bench: Bench, number: int) -> Arena:
    arena: Arena = _made(bench, number, "TBufPool or TPipe", "InitBufPool")
    return arena


def _queue(bench: Bench, number: int) -> Queue:
    queue: Queue = _made(bench, number, "queue")
    return queue


def _memory(bench: Bench, where: int) -> Memory:
    return memory_of(position(where), bench.core.chip)


def _given_name(bench: Bench, call: str, kind: str) -> str:
    site = bench.core.site
    return sources.first_argument(site, call, bench.turn) or f"{kind} at line {site.line}"


def _assigned_name(bench: Bench, kind: str) -> str:
    site = bench.core.site
    return sources.assigned(site, bench.turn) or f"{kind} at line {site.line}"


@handles(effect=Effect.SET_UP)
def make_pipe(bench: Bench) -> int:
    bench.pipe = Allocator(bench.core)
    return bench.keep(bench.pipe)


@handles(effect=Effect.SET_UP)
def leave_pipe(bench: Bench, number: int) -> None:
    """Its closing barrier counts only if the kernel goes on after it."""
    bench.leaving = bench.objects[number]


@handles(effect=Effect.SET_UP)
def init_pipe(bench: Bench, number: int) -> None:
    bench.pipe = bench.objects[number]
    bench.objects[number].init(bench.core)


@handles(effect=Effect.SET_UP)
def destroy_pipe(bench: Bench, number: int) -> None:
    bench.objects[number].destroy(bench.core)


@handles(effect=Effect.SET_UP)
def reset_arena(bench: Bench, number: int) -> None:
    if isinstance(arena := bench.objects[number], Allocator):
        arena.reset(bench.core)
    elif arena:
        arena.release(bench.core)


@handles(effect=Effect.SET_UP)
def init_queue(bench: Bench, arena: int, number: int, src: int, dst: int, depth: int, count: int, nbytes: int) -> int:
    ends = ends_of(position(src)) if dst == _USUAL_ENDS else (position(src), position(dst))
    number = number or bench.keep(Queue(_given_name(bench, "InitBuffer", "queue"), *ends, depth, bench.core.chip))
    _arena(bench, arena).allocate(bench.core, bench.objects[number], count, nbytes)
    return number


@handles(effect=Effect.SET_UP)
def init_buffer(bench: Bench, arena: int, number: int, where: int, nbytes: int) -> int:
    number = number or bench.keep(Scratch(_given_name(bench, "InitBuffer", "buffer"), _memory(bench, where)))
    _arena(bench, arena).allocate(bench.core, bench.objects[number], 1, nbytes)
    return number


@handles(effect=Effect.SET_UP)
def init_pool(bench: Bench, arena: int, number: int, where: int, most: int, nbytes: int, shared: int | None) -> int:
    number = number or bench.keep(Pool(_given_name(bench, "InitBufPool", "pool"), _memory(bench, where), most))
    other = None if shared is None else _made(bench, shared, "shared TBufPool", "InitBufPool")
    _arena(bench, arena).allocate_pool(bench.core, bench.objects[number], nbytes, other)
    return number


@handles()
def claim(bench: Bench, where: int, address: int, nbytes: int) -> Reply:
    wanted = Claim(_assigned_name(bench, "tensor"), _memory(bench, where), address, nbytes, "static")
    return bench.tensor(bench.core.claim(wanted))


@handles()
def get_buffer(bench: Bench, number: int, nbytes: int | None = None) -> Reply:
    scratch: Scratch = _made(bench, number, "TBuf")
    if nbytes is not None:
        scratch.check_room(bench.core, nbytes)
    return bench.tensor(scratch.buffer, nbytes)


@handles()
def get_view(bench: Bench, number: int, offset: int, nbytes: int) -> Reply:
    scratch: Scratch = _made(bench, number, "TBuf")
    return bench.tensor(scratch.view(bench.core, _assigned_name(bench, "view"), offset, nbytes))


def spare_ub(bench: Bench) -> Buffer:
    if bench.pipe is None:
        raise KernelError("this takes the UB above a TPipe's last buffer. Make a TPipe, or give it a scratch tensor")
    spare = bench.pipe.spare_ub(bench.core)
    bench.tensor(spare)
    return spare


@handles()
def pop_stack_buffer(bench: Bench) -> Reply:
    return bench.tensor(spare_ub(bench))


def _event(bench: Bench, positions: tuple[int, ...]) -> Event | None:
    return forward_event(position(positions[0]), position(positions[1]), bench.core.chip) if positions else None


@handles()
def alloc_tensor(bench: Bench, number: int) -> Reply:
    return bench.tensor(_queue(bench, number).alloc(bench.core))


@handles()
def enque(bench: Bench, number: int, tensor: Ref, *positions: int) -> None:
    _queue(bench, number).enque(bench.core, tensor.buffer, _event(bench, positions))


@handles()
def deque(bench: Bench, number: int, *positions: int) -> Reply:
    return bench.tensor(_queue(bench, number).deque(bench.core, _event(bench, positions)))


@handles()
def deque_in_place(bench: Bench, number: int, tensor: Ref) -> None:
    _queue(bench, number).bring_forward(bench.core, tensor.buffer)
    deque(bench, number)


@handles()
def free_tensor(bench: Bench, number: int, tensor: Ref) -> None:
    _queue(bench, number).free(bench.core, tensor.buffer)


@handles()
def free_all_event(bench: Bench, number: int) -> None:
    if number and (queue := _queue(bench, number)).is_attached(bench.core):
        queue.free_all_events(bench.core)


@handles()
def count_queued(bench: Bench, number: int) -> int:
    return len(_queue(bench, number).state(bench.core).fifo)


@handles()
def has_idle_buffer(bench: Bench, number: int) -> int:
    return any(slot.phase == "free" for slot in _queue(bench, number).state(bench.core).slots)


@handles()
def fetch_event_id(bench: Bench, source: int, target: int) -> int:
    return events.fetch(bench.core, (Pipe(source), Pipe(target)))


@handles()
def alloc_event_id(bench: Bench, source: int, target: int) -> int:
    return events.take(bench.core, (Pipe(source), Pipe(target)), "alloc_event_id")


@handles()
def release_event_id(bench: Bench, source: int, target: int, event_id: int) -> None:
    events.release(bench.core, (Pipe(source), Pipe(target)), event_id)
