"""AscendQuant: to int8, through fp16."""

from ascsim.base.dtypes import float16, float32
from ascsim.isa.architecture import Each
from ascsim.isa.op import Ref
from ascsim.library.formulas.listing import Listing, Vector
from ascsim.library.lane_steps import FindRoom, LaneSteps
from ascsim.library.quantisation.spreading import Factor, Scaling, over_all, row_by_row
from ascsim.library.routine import viewed
from ascsim.recorder.core import Core

_TYPES = Each("fp16>int8 fp32>int8")


def quantise(
    core: Core, dst: Ref, src: Ref, factors: tuple[Factor, Factor], count: int, channels: int, find_room: FindRoom
) -> None:
    """`factors` are the scale and the offset. As tensors they have an element for each of so many `channels`."""
    job = Scaling(dst, src, *factors, 1, count)
    with LaneSteps(core, "AscendQuant", find_room) as steps:
        if not steps.takes(_TYPES, dst, *job.tensors):
            return
        if not isinstance(job.scale, Ref):
            over_all(steps, _quantised, job)
        elif steps.demands(
            channels > 0 and count % channels == 0, f"whole rows of {channels:,} channels, and has {count:,} elements"
        ):
            scale, offset = (_narrowed(steps, each, channels) for each in factors)
            if scale is not job.scale:
                steps.barrier()
            rows = count // channels
            row_by_row(steps, _quantised, Scaling(dst, src, scale, offset, rows, channels), rows)


def _narrowed(steps: LaneSteps, factor: Factor, channels: int) -> Factor:
    """Before the 950 this is done in place, which spoils the kernel's fp32 tensor."""
    if not isinstance(factor, Ref) or factor.dtype is not float32:
        return factor
    narrow = viewed(factor, float16) if steps.follows else steps.take(channels, float16)
    steps.cast(channels, narrow, factor)
    return narrow


def _quantised(work: Listing, y: Vector, x: Vector, scale: Factor, offset: Factor) -> None:
    narrow = work.slice(float16)
    if x.dtype is float32:
        narrow[:] = x
    narrow[:] = (narrow if x.dtype is float32 else x) * scale + offset
    y[:] = narrow
