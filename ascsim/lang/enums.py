"""The enumerations of the kernel language, spelt as in pyasc."""

from enum import Enum, IntEnum
from typing import TYPE_CHECKING

from ascsim.program.instruction import Memory, Pipe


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

if TYPE_CHECKING:

    class _Events(type):
        def __getattr__(cls, name: str) -> "HardEvent": ...
        def __getitem__(cls, name: str) -> "HardEvent": ...

    class HardEvent(tuple[Pipe, Pipe], metaclass=_Events): ...

else:
    HardEvent = Enum("HardEvent", {f"{a.name}_{b.name}": (a, b) for a in Pipe for b in Pipe}, type=tuple)
    HardEvent.__doc__ = "SRC_DST for every pair of pipes. Each member is the tuple (source, target)."
    HardEvent.__hash__ = tuple.__hash__


class PipeID(IntEnum):
    PIPE_S = Pipe.S
    PIPE_V = Pipe.V
    PIPE_M = Pipe.M
    PIPE_MTE1 = Pipe.MTE1
    PIPE_MTE2 = Pipe.MTE2
    PIPE_MTE3 = Pipe.MTE3
    PIPE_FIX = Pipe.FIX
    PIPE_ALL = 7


class RoundMode(IntEnum):
    CAST_NONE = 0
    CAST_RINT = 1
    CAST_FLOOR = 2
    CAST_CEIL = 3
    CAST_ROUND = 4
    CAST_TRUNC = 5
    CAST_ODD = 6


class CacheMode(IntEnum):
    CACHE_MODE_DISABLE = 0
    CACHE_MODE_NORMAL = 1


class KernelType(Enum):
    AIV_ONLY = "AIV_ONLY"
    AIC_ONLY = "AIC_ONLY"
    MIX_AIV_1_0 = "MIX_AIV_1_0"
    MIX_AIC_1_0 = "MIX_AIC_1_0"
    MIX_AIC_1_1 = "MIX_AIC_1_1"
    MIX_AIC_1_2 = "MIX_AIC_1_2"

    @property
    def cores(self) -> tuple[int, int]:
        """AICs and AIVs per block."""
        return (0, 1) if "AIV" in self.name else (1, 0 if self is KernelType.AIC_ONLY else int(self.name[-1]))


class CMPMODE(IntEnum):
    LT = 0
    GT = 1
    EQ = 2
    LE = 3
    GE = 4
    NE = 5


class SelMode(IntEnum):
    VSEL_CMPMASK_SPR = 0
    VSEL_TENSOR_SCALAR_MODE = 1
    VSEL_TENSOR_TENSOR_MODE = 2


class ReduceOrder(IntEnum):
    ORDER_VALUE_INDEX = 0
    ORDER_INDEX_VALUE = 1
    ORDER_ONLY_VALUE = 2
    ORDER_ONLY_INDEX = 3


class MaskMode(IntEnum):
    NORMAL = 0
    COUNTER = 1


class QuantModes(IntEnum):
    NoQuant = 0
    F322F16 = 1
    F322BF16 = 2
    DEQF16 = 3
    QF322B8_PRE = 4
    REQ8 = 5
