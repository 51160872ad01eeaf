"""The 950's Quantize, Dequantize and AntiQuantize, whose config says what shares a scale."""

from enum import IntEnum
from functools import partial
from typing import NamedTuple

from ascsim.base.dtypes import float16, float32, int16
from ascsim.isa.architecture import Each
from ascsim.isa.enums import RoundMode
from ascsim.isa.op import Ref
from ascsim.library.formulas.listing import Body, Listing, Vector
from ascsim.library.formulas.terms import cast
from ascsim.library.lane_steps import FindRoom, LaneSteps
from ascsim.library.quantisation.antiquantise import antiquantised, in_slice
from ascsim.library.quantisation.spreading import Factor, Scaling, over_all, piece_by_piece, row_by_row
from ascsim.recorder.core import Core

_FLOATS = "fp16", "bf16", "fp32"


class Policy(IntEnum):
    PER_TENSOR = 0
    PER_CHANNEL = 1
    PER_TOKEN = 2
    PER_GROUP = 3


class Config(NamedTuple):
    policy: Policy
    rounding: RoundMode
    k_dim: int  # the axis along which the groups lie
    group_size: int


def _quantised(work: Listing, y: Vector, x: Vector, scale: Factor, offset: Factor, rounding: RoundMode) -> None:
    (wide, spare), whole, narrow = work.slices(2), work.slice(int16), work.slice(float16)
    wide[:] = in_slice(wide, x) * in_slice(spare, scale)
    if offset is not None:
        wide[:] = wide + in_slice(spare, offset)
    whole[:] = cast(wide, rounding)
    narrow[:] = whole
    y[:] = narrow


def _dequantised(work: Listing, y: Vector, x: Vector, scale: Factor, offset: None) -> None:
    wide, spare = work.slices(2)
    (y if y.dtype is float32 else wide)[:] = in_slice(wide, x) * in_slice(spare, scale)
    if y.dtype is not float32:
        y[:] = wide


def _forms(sources: tuple[str, ...], targets: tuple[str, ...]) -> Each[str]:
    """A scale is a number, or a tensor of floats."""
    scaled = [f"{a}+{b}" if a != b else a for a in sources for b in (a, *_FLOATS)]
    return Each("", v950=" ".join(dict.fromkeys(a if a == b else f"{a}>{b}" for a in scaled for b in targets)))


_TYPES = {
    "Quantize": _forms(_FLOATS, ("int8",)),
    "Dequantize": _forms(("int32", "fp32"), _FLOATS),
    "AntiQuantize": _forms(("int8",), _FLOATS),
}


def _antiquantised(work: Listing, y: Vector, x: Vector, *factors: Factor) -> None:
    """Unlike AscendAntiQuant, it computes fp16 in fp32 too."""
    if y.dtype is not float16:
        antiquantised(work, y, x, *factors)
        return
    wide = work.slice()
    antiquantised(work, wide, x, *factors)
    y[:] = wide


def scale_by_policy(core: Core, name: str, job: Scaling, config: Config, find_room: FindRoom) -> None:
    bodies: dict[str, Body] = {
        "Quantize": partial(_quantised, rounding=config.rounding),
        "Dequantize": _dequantised,
        "AntiQuantize": _antiquantised,
    }
    is_whole, is_grouped = config.policy == Policy.PER_TENSOR, config.policy == Policy.PER_GROUP
    with LaneSteps(core, name, find_room) as steps:
        if not (
            steps.takes(_TYPES[name], job.dst, *job.tensors)
            and steps.demands(
                is_whole != isinstance(job.scale, Ref), "a scalar scale for PER_TENSOR, and else a tensor"
            )
            and steps.demands(name != "Dequantize" or job.offset is None, "hasOffset to be false")
            and steps.demands(not is_grouped or config.group_size > 0, "a groupSize for PER_GROUP")
            and job.rows * job.columns
        ):
            return
        if is_whole:
            over_all(steps, bodies[name], job)
        elif config.policy == Policy.PER_CHANNEL or (is_grouped and config.k_dim == 0):
            row_by_row(steps, bodies[name], job, config.group_size if is_grouped else job.rows)
        else:
            piece_by_piece(steps, bodies[name], job, config.group_size if is_grouped else job.columns)
