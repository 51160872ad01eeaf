"""The scratch that the host's calls ask for."""

from ascsim.base.arith import align_up
from ascsim.library.formulas.sizes import Sizes
from ascsim.library.routine import FLOAT_BYTES
from ascsim.program.pattern import BLOCK_BYTES, REPEAT_BYTES

_SPARE_FLOATS = 72


def quant_sizes(count: int) -> Sizes:
    return Sizes(align_up(max(2 * count, 2 * REPEAT_BYTES), BLOCK_BYTES), 2 * REPEAT_BYTES, 2)


def dequant_sizes(shape: tuple[int, ...]) -> Sizes:
    """Of one or two dimensions."""
    if len(shape) not in (1, 2):
        return Sizes(0, 0, 0)
    rows, columns = (1, *shape)[-2:]
    most, least = (FLOAT_BYTES * ((each + 1) * columns + _SPARE_FLOATS) for each in (rows, 1))
    return Sizes(most, least, 1, _SPARE_FLOATS + columns) if len(shape) == 2 else Sizes(most, least, 2, _SPARE_FLOATS)


def antiquant_sizes(count: int, rows: int, scales: int, is_transposed: bool, is_to_fp16: bool) -> Sizes:
    if is_to_fp16:
        return Sizes(0, 0, 0)
    if scales == 1:
        return Sizes(FLOAT_BYTES * count, 4 * REPEAT_BYTES, 1)
    nbytes = FLOAT_BYTES * (80 * scales if is_transposed else 2 * scales + 64 * rows)
    return Sizes(nbytes, nbytes, 0, nbytes)
