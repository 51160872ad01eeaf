"""What each operator's default mapping takes from the vendor's kernels for A2."""

from collections.abc import Callable
from typing import NamedTuple

from ascsim import lang as asc
from ascsim.hardware.chip import Chip, family_of
from ascsim.workloads.buffers import MAX_ROWS
from ascsim.workloads.rows.problem import Factors
from ascsim.workloads.rows.stages import Operator

_MERGED_COLUMNS = 2000  # AddRmsNorm's SMALL_REDUCE_NUM
_MULTI_ROW_COLUMNS = range(128, 255 * 64 + 1, 8)  # DynamicQuant's CheckMultiRowPreconditions
_ROW_STEP = 16  # AddRmsNormDynamicQuant's MAX_ROW_STEP


class Habits(NamedTuple):
    buffers: int
    factors: Factors = "vector"
    most_rows: int = MAX_ROWS
    frees_early: bool = False  # gives back the input slot once it is widened, and not when the tile is done


Rule = Callable[[Operator, Chip], Habits]
IN_REGISTERS = Habits(buffers=2)  # all the 950's kernels


def ours(operator: Operator, chip: Chip) -> Habits:
    """In published profiles of the vendor's A2 norms, load, compute and store times add up, so they use one buffer."""
    return Habits(buffers=1 if any(stage.has_statistics for stage in operator.stages) else 2)


def add_rms_norm(operator: Operator, chip: Chip) -> Habits:
    """MERGE_N and MULTI_N take several rows at a time, and the normal mode one."""
    merged = operator.width <= _MERGED_COLUMNS and family_of(chip) != "310P"
    if merged or (operator.dtype is asc.float16 and operator.width % 16 == 0):
        return Habits(buffers=1, frees_early=True)
    return Habits(buffers=1, factors="scalar", most_rows=1)


def dynamic_quant(operator: Operator, chip: Chip) -> Habits:
    """DynamicQuantMultiRow, or else DynamicQuantDbOpt."""
    if operator.width in _MULTI_ROW_COLUMNS:
        return Habits(buffers=1, frees_early=True)
    return Habits(buffers=2, factors="scalar")


def norm_quant(operator: Operator, chip: Chip) -> Habits:
    """The input slot is the quantisation's scratch, so the next load waits for the whole tile."""
    return Habits(buffers=1, factors="scalar", most_rows=_ROW_STEP)


def dequant_swiglu_quant(operator: Operator, chip: Chip) -> Habits:
    """The kernel for a call with no group index."""
    return Habits(buffers=1, factors="scalar", frees_early=True)
