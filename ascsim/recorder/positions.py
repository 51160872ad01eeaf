"""The logical positions that Ascend C gives buffers, the memory behind each, and the flags of queues between them."""

from enum import IntEnum

from ascsim.base.errors import KernelError
from ascsim.hardware.chip import Chip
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

_ON_A_SHARED_CORE: dict[TPosition, Memory] = {TPosition.C1: "UB", TPosition.C2: "L0C", TPosition.CO2: "UB"}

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
_EVENTS_WITHOUT_FIXPIPE = _EVENTS | {("L0C", "UB"): (Pipe.M, Pipe.V), ("UB", "L0C"): (Pipe.V, Pipe.V)}
_ENDS = {
    TPosition.A2: (TPosition.A1, TPosition.A2),
    TPosition.B2: (TPosition.B1, TPosition.B2),
    TPosition.C2: (TPosition.C1, TPosition.C2),
    TPosition.C2PIPE2GM: (TPosition.B1, TPosition.C2PIPE2GM),
    TPosition.CO1: (TPosition.CO1, TPosition.CO2),
    TPosition.CO2: (TPosition.CO2, TPosition.GM),
    TPosition.VECOUT: (TPosition.VECOUT, TPosition.GM),
    TPosition.VECCALC: (TPosition.VECCALC, TPosition.VECCALC),
}


def memory_of(position: TPosition, chip: Chip | None) -> Memory:
    """With no chip, as outside a kernel, it is taken to have split cores."""
    is_shared = chip is not None and not chip.split_cores
    return _ON_A_SHARED_CORE[position] if is_shared and position in _ON_A_SHARED_CORE else MEMORY_OF[position]


def forward_event(src: TPosition, dst: TPosition, chip: Chip | None) -> Event:
    """(producer, consumer). It follows from the two memories alone, not from the pipes that touch the buffer."""
    path = memory_of(src, chip), memory_of(dst, chip)
    events = _EVENTS if chip is None or chip.has_fixpipe else _EVENTS_WITHOUT_FIXPIPE
    if path not in events:
        targets: list[str] = [target for source, target in events if source == path[0]] or ["none"]
        raise KernelError(
            f"a queue cannot lead from {TPosition(src).name} to {TPosition(dst).name}. "
            f"From {path[0]}, Ascend C has flags for these memories: {', '.join(targets)}."
        )
    return events[path]


def ends_of(position: TPosition) -> tuple[TPosition, TPosition]:
    """The two positions of a queue that is declared with one."""
    return _ENDS.get(position, (TPosition.GM, position))


def home_of(src: TPosition, dst: TPosition, chip: Chip | None) -> Memory:
    """Where the buffers of a queue lie."""
    leaves = dst == TPosition.GM or (dst == TPosition.CO2 and (src == TPosition.CO1 or memory_of(dst, chip) == "GM"))
    return memory_of(src if leaves else dst, chip)
