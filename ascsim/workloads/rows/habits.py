"""What each operator's default mapping takes from the vendor's kernels. The names are those in hicann/ops-nn."""

from collections.abc import Callable
from typing import NamedTuple

from ascsim import lang as asc
from ascsim.base.arith import align_down, align_up, ceildiv
from ascsim.hardware.estimates import estimates
from ascsim.workloads.buffers import MAX_ROWS
from ascsim.workloads.kit import Chip, family_of

from .arithmetic import LANES
from .problem import Factors
from .stages import Operator

_ESTIMATES = estimates("rows")
_MERGED_COLUMNS = 2000  # SMALL_REDUCE_NUM, of RmsNorm and AddRmsNorm
_MULTI_ROW_COLUMNS = range(128, 255 * 64 + 1, 8)  # DynamicQuant's CheckMultiRowPreconditions
_FULL_LOAD_COLUMNS = 5120  # DequantSwigluQuant's Y_LAST_DIM_FULL_LOAD_MAX_VALUE
_NORM_QUANT_ROWS, _LAYER_NORM_ROWS = 16, 32  # MAX_ROW_STEP and N_ROW_LIMIT
_SPARE_BYTES = 1024  # of UB, which most tilings leave
_ELEMENTS_WORTH_A_CORE, _ELEMENTS_PER_RAGGED_STORE = 4096, 256


class Habits(NamedTuple):
    buffers: int
    factors: Factors = "vector"
    most_rows: int = MAX_ROWS
    cores: int | None = None  # or else the fewest that keep the longest band as short as it can be
    frees_early: bool = False  # gives back the input slot once it is widened, and not when the tile is done
    tile_ops: int = _ESTIMATES["per_tile"]


Rule = Callable[[Operator, int, Chip], Habits]  # the number is the problem's rows
_IN_REGISTERS = Habits(buffers=2, tile_ops=0)  # most of the 950's kernels
_ONE_ROW = Habits(buffers=1, factors="scalar", most_rows=1, tile_ops=0)


def _is_950(chip: Chip) -> bool:
    return chip.vendor_tilings == "950"


def _two_buffers(chip: Chip) -> Habits:
    return _IN_REGISTERS if _is_950(chip) else Habits(buffers=2)


def _pitch(operator: Operator) -> int:
    return align_up(operator.width, 32 // operator.dtype.sizeof())


def _rows_in_ub(row_bytes: int, chip: Chip, other_bytes: int = 0) -> int:
    """Callers give the bytes that the vendor's tiling budgets, which are not those of our buffers."""
    return max(1, (chip.ub_bytes - chip.reserved_bytes - _SPARE_BYTES - other_bytes) // row_bytes)


def gelu_residual(operator: Operator, rows: int, chip: Chip) -> Habits:
    """The vendor has no such operator. We take as few cores as pay for their launch."""
    row_work = align_up(operator.width, LANES) + _ELEMENTS_PER_RAGGED_STORE * bool(operator.width % operator.block)
    return Habits(buffers=2, cores=ceildiv(rows * row_work, _ELEMENTS_WORTH_A_CORE), tile_ops=0)


def rms_norm(operator: Operator, rows: int, chip: Chip) -> Habits:
    """MERGE_N takes several rows at a time, and the normal mode one."""
    if _is_950(chip):
        return _IN_REGISTERS
    merged = Habits(buffers=1, most_rows=_rows_in_ub(16 * _pitch(operator) + 260, chip), frees_early=True)
    if family_of(chip) != "310P":
        if _pitch(operator) <= _MERGED_COLUMNS:
            return merged
    elif operator.dtype is asc.float16 and operator.width == 128 and rows % 16 == 0:
        return merged._replace(cores=ceildiv(rows, align_up(ceildiv(rows, chip.vector_cores), 8)))
    return _ONE_ROW._replace(frees_early=True)


def add_rms_norm(operator: Operator, rows: int, chip: Chip) -> Habits:
    """MERGE_N and MULTI_N take several rows at a time, and SINGLE_N and the normal mode one."""
    if _is_950(chip):
        return _IN_REGISTERS
    on_a2 = family_of(chip) != "310P"
    if on_a2 and rows <= chip.vector_cores:
        return _ONE_ROW
    if (on_a2 and _pitch(operator) <= _MERGED_COLUMNS) or (operator.dtype is asc.float16 and operator.width % 16 == 0):
        return Habits(buffers=1, frees_early=True)
    return _ONE_ROW


def layer_norm(operator: Operator, rows: int, chip: Chip) -> Habits:
    """LayerNormV4SingleRead, since LayerNormV3's kernels are published for the 950 alone."""
    return _IN_REGISTERS if _is_950(chip) else Habits(buffers=1, factors="scalar", most_rows=_LAYER_NORM_ROWS)


def softmax(operator: Operator, rows: int, chip: Chip) -> Habits:
    """SoftmaxV2's kernels are published for the 950 alone."""
    return _IN_REGISTERS if _is_950(chip) else Habits(buffers=_ESTIMATES["softmax_buffers"])


def swiglu(operator: Operator, rows: int, chip: Chip) -> Habits:
    """CalcOptBaseShape tries ever narrower tiles that fill UB, and there is a core for each tile."""
    size = operator.dtype.sizeof()
    block, line, elements = 32 // size, 512 // size, chip.ub_bytes // (20 if size == 2 else 28)
    widest, tiles = operator.width if operator.width <= elements else max(line, align_down(elements, line)), 1
    for columns in widest, *range(align_down(widest - 1, line), 0, -line):
        height = max(1, elements // align_up(columns, block))
        tiles = max(tiles, ceildiv(rows, height) * ceildiv(operator.width, columns))
        if height >= rows:
            break
    return _two_buffers(chip)._replace(cores=tiles)


def rope(operator: Operator, rows: int, chip: Chip) -> Habits:
    """RotateHalfTiling, in hicann/ops-transformer, deals whole tokens, or the heads of a single one."""
    tokens = rows // operator.inputs[-1].heads
    return _two_buffers(chip)._replace(cores=tokens if tokens > 1 else rows)


def dynamic_quant(operator: Operator, rows: int, chip: Chip) -> Habits:
    """DynamicQuantMultiRow takes a tile at a time. Other widths take DynamicQuantDbOpt."""
    if _is_950(chip):
        return _IN_REGISTERS
    if operator.width not in _MULTI_ROW_COLUMNS:
        return Habits(buffers=2, factors="scalar")
    row_bytes = (15 if operator.weights else 11) * operator.width
    most = min(_rows_in_ub(row_bytes, chip), _MULTI_ROW_COLUMNS[-1] // operator.width)
    return Habits(buffers=1, most_rows=most, frees_early=True)


def norm_quant(operator: Operator, rows: int, chip: Chip) -> Habits:
    """Before the 950, the input slot is the quantisation's scratch, so the next load waits for the whole tile."""
    if _is_950(chip):
        return _IN_REGISTERS._replace(buffers=1, frees_early=True)
    size, pitch = operator.dtype.sizeof(), _pitch(operator)
    most = min(_NORM_QUANT_ROWS, _rows_in_ub((4 * size + 8) * pitch, chip, 3 * size * pitch))
    return Habits(buffers=1, factors="scalar", most_rows=most)


def dequant_swiglu_quant(operator: Operator, rows: int, chip: Chip) -> Habits:
    """The kernels for a call with no group index. The 950's gives a core to each tile that fills UB."""
    if not _is_950(chip):
        return Habits(buffers=1, factors="scalar", frees_early=True)
    if operator.width > _FULL_LOAD_COLUMNS:
        return _IN_REGISTERS
    most = _rows_in_ub((4 * operator.dtype.sizeof() + 6) * operator.width + 96, chip, 12 * operator.width)
    return _IN_REGISTERS._replace(cores=ceildiv(rows, most))
