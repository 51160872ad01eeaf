"""Transpose with a record of parameters: of 16 x 16 elements, or between NCHW and NHWC."""

from enum import IntEnum
from typing import NamedTuple

from ascsim.isa.op import Ref
from ascsim.isa.shuffles import TRANSPOSE
from ascsim.isa.stand_ins import TRANSPOSE_IMAGES, Images
from ascsim.recorder.core import Core


class TransposeType(IntEnum):
    """Numbered as in Ascend C, whose other kinds belong to other calls."""

    TRANSPOSE_TYPE_NONE = 0
    TRANSPOSE_ND2ND_B16 = 10
    TRANSPOSE_NCHW2NHWC = 11
    TRANSPOSE_NHWC2NCHW = 12


class TransposeFields(NamedTuple):
    n: int
    c: int
    h: int
    w: int
    kind: int


def transpose(core: Core, dst: Ref, src: Ref, scratch: Ref, given: TransposeFields) -> None:
    if given.kind == TransposeType.TRANSPOSE_ND2ND_B16:
        if (given.h, given.w) != (16, 16):
            core.report(
                "field-range", f"TRANSPOSE_ND2ND_B16 takes 16 x 16, not {given.h} x {given.w}. Loop over tiles."
            )
        core.issue(TRANSPOSE, (dst, src, 16, 16))
    elif given.kind in (TransposeType.TRANSPOSE_NCHW2NHWC, TransposeType.TRANSPOSE_NHWC2NCHW):
        images = Images(given.n, given.c, given.h * given.w, given.kind == TransposeType.TRANSPOSE_NCHW2NHWC)
        core.issue(TRANSPOSE_IMAGES, (dst, src, scratch, images))
    elif given.kind != TransposeType.TRANSPOSE_TYPE_NONE:
        names = ", ".join(kind.name for kind in TransposeType if kind)
        core.report("unsupported", f"transpose has no transpose_type {given.kind}. Use one of {names}.")
