"""Flags and barriers: those that a kernel asks for, and those that queues and the compiler add."""

from collections.abc import Callable

from ascsim.isa.costs import Ordering
from ascsim.isa.enums import PipeID
from ascsim.isa.op import Encoding, Op, no_values
from ascsim.program.instruction import Buffer, CrossFlag, Flag, Instruction, Kind, Pipe
from ascsim.program.opcode import Trait

_UNWIRED = ({Pipe.M, Pipe.MTE3}, {Pipe.FIX, Pipe.MTE3})


def _encode(call: Encoding, kind: Kind, on: Flag | Pipe, slot: Buffer | None = None) -> Instruction:
    """A set or a wait on a flag, or else a barrier or some bookkeeping on a pipe."""
    if isinstance(on, Flag):
        return Instruction(call.op, kind, on.source if kind == Kind.SET else on.target, flag=on, slot=slot)
    return Instruction(call.op, kind, on, slot=slot)


def _encode_event(call: Encoding, kind: Kind, event: tuple[Pipe, Pipe], event_id: int) -> Instruction:
    source, target = event
    if not 0 <= event_id < call.chip.event_ids:
        message = f"event id {event_id} is outside 0 to {call.chip.event_ids - 1}. Reuse an id once its wait is issued."
        call.report("field-range", message)
    if {source, target} in _UNWIRED:
        message = f"the Ascend C guide lists no flag between {source.name} and {target.name}. Go through MTE1."
        call.report("unsupported", message, "warning")
    return _encode(call, kind, Flag(source, target, abs(event_id)))


def _encode_cross_core(call: Encoding, kind: Kind, flag: CrossFlag, pipe: PipeID, asked_id: int) -> Instruction:
    modes = call.chip.cross_core_modes
    if flag.id != asked_id:
        call.report("field-range", f"cross-core flag ids are 0 to 15, so the chip takes {asked_id} as {flag.id}.")
    if kind == Kind.SET and flag.mode not in modes:
        has = f"has cross-core modes {', '.join(map(str, modes))}" if modes else "has no cross-core flags"
        call.report("unsupported", f"{call.chip.name} {has}, and this call uses mode {flag.mode}.")
    elif kind == Kind.SET and pipe in (PipeID.PIPE_S, PipeID.PIPE_ALL):
        call.report("unsupported", f"a cross-core flag cannot be set from {pipe.name}. Name the pipe that wrote.")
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
