"""The host's calls for broadcasts, reductions, masks and layouts. Each answers with the most and the least scratch.

A plan then has a tiling.
"""

from math import prod

from ascsim.ascendc.services.registry import service
from ascsim.ascendc.services.shapes import Numbers, first_axes, is_sound
from ascsim.base.errors import BuildError
from ascsim.hardware.chip import Chip
from ascsim.isa.architecture import V310P, architecture_of
from ascsim.library import axis_scratch, layout_tiling
from ascsim.library.layouts import Confusion
from ascsim.library.reduce import ReducePattern, Reduction
from ascsim.program.pattern import REPEAT_BYTES


@service
def broadcast_scratch(chip: Chip, size: int, rank: int, *shapes: int) -> Numbers:
    src, dst = shapes[:rank], shapes[rank:]
    if len(src) != len(dst) or not is_sound(src, size) or any(a not in (1, b) for a, b in zip(src, dst, strict=True)):
        return ()
    return axis_scratch.broadcast(architecture_of(chip), dst, src, size)


@service
def reduction_scratch(_: Chip, kind: int, is_along_rows: int, size: int, reuses: int, *shape: int) -> Numbers:
    rows, columns = first_axes(f"Reduce{Reduction(kind).name.title()}", shape, 2)
    pattern = ReducePattern(is_along_rows)
    return (axis_scratch.reduction(Reduction(kind), pattern, rows, columns, size, bool(reuses)),) * 2


@service
def sum_scratch(_: Chip, columns: int, size: int) -> Numbers:
    return (axis_scratch.row_sum(columns, size),) * 2 if is_sound((columns,), size) else ()


@service
def mean_scratch(_: Chip, columns: int, size: int, sum_size: int) -> Numbers:
    return (axis_scratch.row_mean(columns, size, sum_size),) * 2 if is_sound((columns,), size) else ()


@service
def xor_sum_scratch(_: Chip, size: int, reuses: int, *shape: int) -> Numbers:
    return ((3 - reuses) * max(prod(shape) * size, REPEAT_BYTES),) * 2 if is_sound(shape, size) else ()


@service
def cumsum_scratch(_: Chip, size: int, along_rows: int, *shape: int) -> Numbers:
    rows, columns = first_axes("CumSum", shape, 2)
    return axis_scratch.cumsum(rows, columns, size, bool(along_rows)) if is_sound(shape, size) else ()


@service
def select_scratch(_: Chip, mask_size: int, mask_pitch: int, reuses_mask: int, *shape: int) -> Numbers:
    packs = mask_pitch not in (0, 1, *shape[-1:]) and not reuses_mask
    return axis_scratch.select(prod(shape), prod(shape) * mask_size * packs)


@service
def drop_out_scratch(_: Chip, *shape: int) -> Numbers:
    return axis_scratch.drop_out(prod(shape))


@service
def pad_plan(_: Chip, nbytes: int, size: int, columns: int, *shape: int) -> Numbers:
    rows, pitch = first_axes("Pad", shape, 2)
    if not is_sound(shape, size):
        return ()
    return *layout_tiling.pad_scratch(rows * pitch), *layout_tiling.pad_tiling(rows, pitch, columns, nbytes, size)


@service
def unpad_plan(chip: Chip, nbytes: int, size: int, *shape: int) -> Numbers:
    rows, pitch = first_axes("UnPad", shape, 2)
    if not is_sound(shape, size):
        return ()
    sizes = layout_tiling.pad_scratch(rows * pitch) if architecture_of(chip) is V310P else (0, 0)
    return *sizes, *layout_tiling.unpad_tiling(rows, pitch, nbytes, size)


@service
def transpose_plan(_: Chip, nbytes: int, size: int, number: int, *shape: int) -> Numbers:
    if number not in set(Confusion):
        raise BuildError(f"ascsim has no Transpose with the TransposeType {number}. docs/library.md lists what it has")
    kind = Confusion(number)
    is_matrix = kind in (Confusion.TRANSPOSE_ND2ND_ONLY, Confusion.TRANSPOSE_ND2ND_021)
    first_axes(kind.name, shape, 2 if is_matrix else 3 if kind > Confusion.TRANSPOSE_ND2ND_ONLY else 4)
    if not is_sound(shape, size):
        return ()
    return *layout_tiling.transpose_scratch(kind, shape, size), *layout_tiling.transpose_tiling(
        kind, shape, nbytes, size
    )
