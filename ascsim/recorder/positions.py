"""The logical positions that Ascend C gives buffers, the memory behind each, and the flags of queues between them."""

from enum import IntEnum

from ascsim.base.errors import KernelError
from ascsim.program.instruction import Memory, Pipe
from ascsim.recorder.state import Event


class TPosition(IntEnum):
    GM = 0
    A1 = 1
    A2 = 2
    B1 = 3
    B2 = 4
    C1 = 5
    C2 = 6
    CO1 = 7
    CO2 = 8
    VECIN = 9
    VECOUT = 10
    VECCALC = 11
    SPM = 12
    TSCM = 13
    C2PIPE2GM = 14


MEMORY_OF: dict[TPosition, Memory] = {
    TPosition.GM: "GM",
    TPosition.A1: "L1",
    TPosition.A2: "L0A",
    TPosition.B1: "L1",
    TPosition.B2: "L0B",
    TPosition.C1: "L1",
    TPosition.C2: "BT",
    TPosition.CO1: "L0C",
    TPosition.CO2: "GM",
    TPosition.VECIN: "UB",
    TPosition.VECOUT: "UB",
    TPosition.VECCALC: "UB",
    TPosition.SPM: "L1",
    TPosition.TSCM: "L1",
    TPosition.C2PIPE2GM: "FB",
}

# GetQueEvt in Ascend C's library (asc-devkit)
_EVENTS: dict[tuple[Memory, Memory], Event] = {
    ("GM", "UB"): (Pipe.MTE2, Pipe.V),
    ("GM", "L1"): (Pipe.MTE2, Pipe.MTE1),
    ("GM", "L0A"): (Pipe.MTE2, Pipe.M),
    ("GM", "L0B"): (Pipe.MTE2, Pipe.M),
    ("UB", "GM"): (Pipe.V, Pipe.MTE3),
    ("UB", "UB"): (Pipe.MTE2, Pipe.MTE3),
    ("UB", "L1"): (Pipe.MTE3, Pipe.MTE1),
    ("L1", "UB"): (Pipe.MTE1, Pipe.V),
    ("L1", "L0A"): (Pipe.MTE1, Pipe.M),
    ("L1", "L0B"): (Pipe.MTE1, Pipe.M),
    ("L1", "BT"): (Pipe.MTE1, Pipe.M),
    ("L1", "FB"): (Pipe.MTE1, Pipe.FIX),
    ("L0A", "L0C"): (Pipe.M, Pipe.V),
    ("L0B", "L0C"): (Pipe.M, Pipe.V),
    ("L0C", "GM"): (Pipe.M, Pipe.FIX),
    ("L0C", "UB"): (Pipe.M, Pipe.FIX),
    ("L0C", "L1"): (Pipe.M, Pipe.FIX),
}
_ENDS = {
    TPosition.A2: (TPosition.A1, TPosition.A2),
    TPosition.B2: (TPosition.B1, TPosition.B2),
    TPosition.C2: (TPosition.C1, TPosition.C2),
    TPosition.C2PIPE2GM: (TPosition.B1, TPosition.C2PIPE2GM),
    TPosition.CO1: (TPosition.CO1, TPosition.CO2),
    TPosition.VECOUT: (TPosition.VECOUT, TPosition.GM),
    TPosition.VECCALC: (TPosition.VECCALC, TPosition.VECCALC),
}


def forward_event(src: TPosition, dst: TPosition) -> Event:
    """(producer, consumer). It follows from the two memories alone, not from the pipes that touch the buffer."""
    path = MEMORY_OF[src], MEMORY_OF[dst]
    if path not in _EVENTS:
        targets: list[str] = [target for source, target in _EVENTS if source == path[0]] or ["none"]
        raise KernelError(
            f"a queue cannot lead from {TPosition(src).name} to {TPosition(dst).name}. "
            f"From {path[0]}, Ascend C has flags for these memories: {', '.join(targets)}."
        )
    return _EVENTS[path]


def ends_of(position: TPosition) -> tuple[TPosition, TPosition]:
    """The two positions of a queue that is declared with one."""
    return _ENDS.get(position, (TPosition.GM, position))


def home_of(src: TPosition, dst: TPosition) -> Memory:
    """Where the buffers of a queue lie."""
    return MEMORY_OF[src if MEMORY_OF[dst] == "GM" else dst]
