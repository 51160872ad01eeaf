"""Flags and barriers: those that a kernel asks for, and those that queues and the compiler add."""

from collections.abc import Callable

from ascsim.isa.costs import Ordering
from ascsim.isa.enums import PipeID
from ascsim.isa.op import Encoding, Op, no_values
from ascsim.program.instruction import SOFTWARE_ID, SOFTWARE_MODE, Buffer, CrossFlag, Flag, Instruction, Kind, Pipe
from ascsim.program.opcode import Trait

# The members of Ascend C's HardEvent (asc-devkit), as the targets of each source.
_WIRED = {
    Pipe.S: {Pipe.V, Pipe.MTE2, Pipe.MTE3},
    Pipe.V: {Pipe.S, Pipe.V, Pipe.M, Pipe.MTE1, Pipe.MTE2, Pipe.MTE3},
    Pipe.M: {Pipe.S, Pipe.V, Pipe.MTE1, Pipe.MTE2, Pipe.FIX},
    Pipe.MTE1: {Pipe.V, Pipe.M, Pipe.MTE2, Pipe.MTE3, Pipe.FIX},
    Pipe.MTE2: {Pipe.S, Pipe.V, Pipe.M, Pipe.MTE1, Pipe.MTE3, Pipe.FIX},
    Pipe.MTE3: {Pipe.S, Pipe.V, Pipe.MTE1, Pipe.MTE2},
    Pipe.FIX: {Pipe.S, Pipe.M, Pipe.MTE1, Pipe.MTE2, Pipe.MTE3, Pipe.FIX},
}
_MOST_MEANT = 255  # CATLASS leaves the ids for L0C unset if it has unit flags, and chips run that


def _encode(call: Encoding, kind: Kind, on: Flag | Pipe, slot: Buffer | None = None) -> Instruction:
    """A set or a wait on a flag, or else a barrier or some bookkeeping on a pipe."""
    if isinstance(on, Flag):
        return Instruction(call.op, kind, on.source if kind == Kind.SET else on.target, flag=on, slot=slot)
    return Instruction(call.op, kind, on, slot=slot)


def _encode_event(call: Encoding, kind: Kind, event: tuple[Pipe, Pipe], event_id: int) -> Instruction:
    source, target = event
    if abs(event_id) > _MOST_MEANT:
        message = "this event id is too large to be meant, so it seems to be a variable that was never set."
        call.report("field-range", f"{message} It is taken as a free id. Give it a value.", "warning")
    elif not 0 <= event_id < call.chip.event_ids:
        message = f"event id {event_id} is outside 0 to {call.chip.event_ids - 1}. Reuse an id once its wait is issued."
        call.report("field-range", message)
    if target not in _WIRED[source]:
        via = next(
            (pipe for pipe in (Pipe.MTE1, Pipe.MTE2) if pipe in _WIRED[source] and target in _WIRED[pipe]), Pipe.M
        )
        cure = f"Use pipe_barrier(PipeID.PIPE_{source.name})." if source == target else f"Go through {via.name}."
        call.report("unsupported", f"Ascend C has no flag between {source.name} and {target.name}. {cure}", "warning")
    return _encode(call, kind, Flag(source, target, abs(event_id)))


def _encode_cross_core(call: Encoding, kind: Kind, flag: CrossFlag, pipe: PipeID) -> Instruction:
    modes = call.chip.cross_core_modes
    if flag.is_message:
        return Instruction(call.op, kind, Pipe(pipe), flag=flag)
    if kind == Kind.SET and flag.mode not in (*modes, SOFTWARE_MODE if flag.id >= SOFTWARE_ID else None):
        has = f"has cross-core modes {', '.join(map(str, modes))}" if modes else "has no cross-core flags"
        cure = "Use one of those." if modes else "Give sync_all a workspace in GM and one in UB."
        call.report("unsupported", f"{call.chip.name} {has}, and this call uses mode {flag.mode}. {cure}")
    elif kind == Kind.SET and (pipe == PipeID.PIPE_ALL or (pipe == PipeID.PIPE_S and flag.mode != 4)):
        message = f"a cross-core flag of mode {flag.mode} cannot be set from {pipe.name}. Name the pipe that wrote."
        call.report("unsupported", message)
    return Instruction(call.op, kind, Pipe.S if pipe == PipeID.PIPE_ALL else Pipe(pipe), flag=flag)


def _ordering(name: str, *traits: Trait, encode: Callable[..., Instruction] = _encode) -> Op:
    return Op(
        name,
        pipes=tuple(Pipe),
        operands=(),
        encode=encode,
        meaning=no_values,
        cost=Ordering(),
        traits=frozenset(traits),
    )


SET_FLAG = _ordering("set_flag", encode=_encode_event)
WAIT_FLAG = _ordering("wait_flag", encode=_encode_event)
PIPE_BARRIER = _ordering("pipe_barrier", Trait.HARMLESS_ELSEWHERE)
CROSS_CORE_SET_FLAG = _ordering("cross_core_set_flag", encode=_encode_cross_core)
CROSS_CORE_WAIT_FLAG = _ordering("cross_core_wait_flag", encode=_encode_cross_core)

ALLOC_TENSOR = _ordering("alloc_tensor", Trait.TAKES_SLOT)
ENQUE = _ordering("enque")
DEQUE = _ordering("deque", Trait.DEQUEUES)
FREE_TENSOR = _ordering("free_tensor", Trait.FREES_SLOT)
FREE_ALL_EVENT = _ordering("free_all_event")

AUTO_SYNC = _ordering("auto_sync")
UNIT_FLAG = _ordering("unit_flag", Trait.FIRES_EARLY)
