"""The logical positions that Ascend C gives buffers, and the memory behind each."""

from enum import IntEnum

from ascsim.program.instruction import Memory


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
}
