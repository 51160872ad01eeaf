"""The enumerations that instructions take, spelt as in pyasc."""

from enum import IntEnum

from ascsim.program.instruction import Pipe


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


class QuantModes(IntEnum):
    NoQuant = 0
    F322F16 = 1
    F322BF16 = 2
    DEQF16 = 3
    QF322B8_PRE = 4
    REQ8 = 5
    VDEQF16 = 6
    VQF322B8_PRE = 7
    VREQ8 = 8
    QS322BF16_PRE = 9
    VQS322BF16_PRE = 10
    QF322F16_PRE = 11
    VQF322F16_PRE = 12
    QF322BF16_PRE = 13
    VQF322BF16_PRE = 14
    QF322F32_PRE = 15
    VQF322F32_PRE = 16


class CacheLine(IntEnum):
    SINGLE_CACHE_LINE = 0
    ENTIRE_DATA_CACHE = 1


class DcciDst(IntEnum):
    CACHELINE_ALL = 0
    CACHELINE_UB = 1
    CACHELINE_OUT = 2
    CACHELINE_ATOMIC = 3
