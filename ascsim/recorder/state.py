"""All that a core remembers which affects its later instructions. It is immutable, so it can be saved and compared."""

from typing import Literal, NamedTuple, TypeVar

from ascsim.isa.cube import MmadShape
from ascsim.isa.lanes import Mask
from ascsim.program.instruction import Atomic, Buffer, Flag, Pipe

T = TypeVar("T")

Event = tuple[Pipe, Pipe]
"""(source, target)."""

Holders = tuple[str | None, ...]
"""Who holds each id of one event."""

EVENTS: dict[Event, int] = {(source, target): source * len(Pipe) + target for source in Pipe for target in Pipe}
"""The place of each event's holders in `State.events`."""

# The TPipe of a cube core keeps three ids for itself.
UNUSED_EVENTS: tuple[Holders, ...] = tuple(("the TPipe",) * 3 * (event == (Pipe.M, Pipe.MTE1)) for event in EVENTS)


class Modes(NamedTuple):
    mask: Mask | None = None
    counter_mode: bool = False
    atomic: Atomic | None = None
    fused: bool = False  # inside a vector function
    final_mmad: MmadShape | None = None  # the Mmad that the next Fixpipe under the unit flag trails
    draining: frozenset[int] = frozenset()  # the addresses in L0C that such a Fixpipe is emptying
    holds_known_values: bool = False  # whether a tensor that a timing-only run can read was ever copied in


class Slot(NamedTuple):
    phase: Literal["free", "allocated", "enqueued"] = "free"
    freed: Flag | None = None  # the backward flag that its next allocation waits for
    dequeued_by: Pipe | None = None


class QueueState(NamedTuple):
    first_buffer: Buffer  # which tells the queue from one that had its number before a reset
    slots: tuple[Slot, ...]
    cursor: int = 0
    fifo: tuple[tuple[int, Flag], ...] = ()  # slots, each with the flag that its deque waits for


class State(NamedTuple):
    modes: Modes = Modes()
    events: tuple[Holders, ...] = UNUSED_EVENTS
    queues: tuple[QueueState, ...] = ()


def replaced(items: tuple[T, ...], index: int, item: T) -> tuple[T, ...]:
    """With one item changed, or added if `index` is the length."""
    return (*items[:index], item, *items[index + 1 :])
