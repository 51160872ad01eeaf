"""Scratch in UB, for kernels that name each buffer, and the limits that size it."""

from ascsim import lang as asc
from ascsim.base.arith import align_up

MAX_REPEATS = 255
MAX_ROWS = 248  # as many, in whole groups of 8
LIBRARY_BYTES = 8 << 10  # the top of UB, which library routines such as Brcb and Select may use


def scratch(pipe: asc.TPipe, name: str, dtype: asc.DataType, count: int) -> asc.LocalTensor:
    buffer = asc.TBuf(name=name)
    pipe.init_buffer(buffer, align_up(dtype.nbytes(count), 32))
    return buffer.get(dtype)
