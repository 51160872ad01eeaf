"""Which types a chip casts, and the rounding modes that every chip has."""

from ascsim import lang as asc
from ascsim.workloads.kit import Chip, ScenarioError


def nearest(target: asc.DataType, source: asc.DataType = asc.float32) -> asc.RoundMode:
    """The one that gives the nearest value. Where CAST_NONE does, the 310P often has no other."""
    needs_a_mode = target is asc.bfloat16 or (source.is_float and target is asc.int32)
    return asc.RoundMode.CAST_RINT if needs_a_mode else asc.RoundMode.CAST_NONE


def check_type(dtype: str, chip: Chip, key: str = "dtype") -> None:
    if dtype not in chip.cast_types:
        raise ScenarioError(f"problem.{key}: {chip.name} has no {dtype}. Use fp16 or fp32.")
