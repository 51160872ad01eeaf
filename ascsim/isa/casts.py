"""Cast, and the rounding modes that each architecture has between each pair of types."""

from typing import NamedTuple

import numpy as np

from ascsim.base.dtypes import DataType, float16, int32
from ascsim.hardware.chip import Chip
from ascsim.isa.architecture import A2, V950, Each, architecture_of
from ascsim.isa.enums import RoundMode
from ascsim.isa.execution import Execution
from ascsim.isa.lanewise import UNARY, vector_op
from ascsim.isa.rounding import convert
from ascsim.program.instruction import Instruction

_NONE, _DIRECTED = "NONE", "FLOOR CEIL ROUND TRUNC"
_ROUNDED = f"RINT {_DIRECTED}"
_EITHER, _ALL = f"{_ROUNDED} NONE", f"{_ROUNDED} NONE ODD"
_ONLY_950 = Each("", v950=_NONE)
_UNLISTED = {"int4"}  # the table alone decides on these, whatever the chip's `cast_types` say

# Where the reference and the library differ, this follows the library. The 310P's goes from fp32 to int32, not to
# int64, and the 950's takes CAST_NONE wherever A2's does.
_MODES: dict[str, dict[str, Each[str]]] = {
    "int4": {"fp16": Each(_NONE, v310p=""), "bf16": _ONLY_950, "int16": _ONLY_950},
    "int8": {"fp16": Each(_NONE), "int16": _ONLY_950, "int32": _ONLY_950},
    "uint8": {"fp16": Each(_NONE), "uint16": _ONLY_950, "uint32": _ONLY_950},
    "int16": {
        "fp16": Each(_EITHER, v310p=_NONE),
        "fp32": Each(_NONE, v310p=""),
        **dict.fromkeys(["uint8", "int32", "uint32", "int4"], _ONLY_950),
    },
    "uint16": dict.fromkeys(["uint8", "uint32"], _ONLY_950),
    "int32": {
        "fp32": Each(_EITHER, v310p=_NONE),
        "fp16": Each(_ALL),  # it ignores the mode
        "int16": Each(_NONE),
        "int64": Each(_NONE, v310p=""),
        **dict.fromkeys(["uint8", "uint16"], _ONLY_950),
    },
    "uint32": dict.fromkeys(["uint8", "int16", "uint16"], _ONLY_950),
    "int64": {"fp32": Each(_ROUNDED, v310p=""), "int32": Each(_NONE, v310p="")},
    "fp16": {
        "fp32": Each(_NONE),
        "bf16": Each("", v950=_ROUNDED),
        "int16": Each(_ROUNDED, v310p="RINT"),
        "int32": Each(_ROUNDED),
        **dict.fromkeys(["int8", "uint8"], Each(_EITHER, v310p=f"{_DIRECTED} NONE")),
        "int4": Each(_EITHER, v310p=_NONE),
    },
    "bf16": {"fp32": Each(_NONE, v310p=""), "fp16": Each("", v950=_ROUNDED), "int32": Each(_ROUNDED, v310p="")},
    "fp32": {
        "fp16": Each(_ALL, v310p="NONE ODD"),
        "int32": Each(_ROUNDED),
        **dict.fromkeys(["fp32", "bf16", "int16", "int64"], Each(_ROUNDED, v310p="")),
    },
}


class Rounding(NamedTuple):
    mode: RoundMode


def is_scaled(source: DataType, target: DataType) -> bool:
    """Whether a cast multiplies by the core's dequantisation scale, which is then its scalar."""
    return source is int32 and target is float16


def _modes(source: str, target: str, chip: Chip) -> list[str]:
    """A what-if chip has the 950's casts with `direct_casts`, and for a type that it adds to `cast_types`."""
    own = architecture_of(chip)
    listed = {source, target} - _UNLISTED
    is_added = not all(any(row[own] for row in _MODES.get(name, {}).values()) for name in listed)
    column = V950 if chip.direct_casts or is_added else A2 if own is V950 else own
    row = _MODES.get(source, {}).get(target)
    return row[column].split() if row and listed <= set(chip.cast_types) else []


def _cast_types(instruction: Instruction, chip: Chip) -> str | None:
    assert instruction.dst is not None
    source, target = instruction.srcs[0].dtype.name, instruction.dst.dtype.name
    if lacking := [name for name in (source, target) if name not in {*chip.cast_types, *_UNLISTED}]:
        return f"{chip.name} has no casts for {lacking[0]}."
    mode, modes = instruction.params.mode.name, [f"CAST_{name}" for name in _modes(source, target, chip)]
    if mode in modes:
        return None
    if modes:
        stand_in = "CAST_NONE" if mode == "CAST_RINT" else "CAST_RINT" if mode == "CAST_NONE" else None
        cure = f"Use {stand_in}, which gives the nearest value too." if stand_in in modes else "Use one of those."
        return f"{chip.name} has no {mode} from {source} to {target}, only {', '.join(modes)}. {cure}"
    return _no_direct_cast(source, target, chip)


def _no_direct_cast(source: str, target: str, chip: Chip) -> str:
    vias = [via for via in _MODES.get(source, ()) if via not in _UNLISTED]
    steps = [via for via in vias if _modes(source, via, chip) and _modes(via, target, chip)]
    cure = f" Go through {steps[0]}." if steps and source != target else ""
    return f"{chip.name} cannot cast {source} to {target} in one step.{cure}"


def _cast(run: Execution) -> None:
    values, mode = run.read(run.srcs[0]), run.params.mode
    if is_scaled(run.srcs[0].dtype, run.dst.dtype):
        values, mode = values.astype(np.float32) * run.constant(float16).astype(np.float32), RoundMode.CAST_RINT
    run.write(convert(values, run.dst.dtype, mode))


CAST = vector_op("cast", UNARY, meaning=_cast, params=Rounding, types=_cast_types)
