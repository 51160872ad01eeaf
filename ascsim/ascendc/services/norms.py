"""The host's calls for the normalisations. A plan is the most and the least scratch, and then any tiling that fits."""

from ascsim.ascendc.services.registry import service
from ascsim.ascendc.services.shapes import Numbers, as_numbers, first_axes, is_950, is_sound
from ascsim.base.arith import align_up, ceildiv
from ascsim.hardware.chip import Chip
from ascsim.library.norms import tiling, welford
from ascsim.library.routine import REPEAT
from ascsim.program.pattern import BLOCK_BYTES, REPEAT_BYTES


def _rows(routine: str, shape: Numbers, columns: int, size: int) -> tiling.Rows | None:
    batch, length, pitch = first_axes(routine, shape, 3)
    return tiling.Rows(batch, length, pitch, columns, size) if is_sound(shape) and size in (2, 4) else None


@service
def rms_norm_plan(_: Chip, nbytes: int, size: int, is_basic: int, columns: int, *shape: int) -> Numbers:
    if not (rows := _rows("RmsNorm", shape, columns, size)) or not (sizes := tiling.rms_scratch(rows, bool(is_basic))):
        return ()
    return *sizes, *as_numbers(tiling.rms_tiling(rows, nbytes, bool(is_basic)))


@service
def layer_norm_plan(_: Chip, nbytes: int, size: int, reuses: int, *shape: int) -> Numbers:
    """The fourth axis of the shape is the columns without their padding. Only a tiling needs it."""
    if not (rows := _rows("LayerNorm", shape, first_axes("LayerNorm", shape, 4 if nbytes else 3)[-1], size)):
        return ()
    return *tiling.layer_scratch(rows, bool(reuses)), *as_numbers(tiling.layer_tiling(rows, nbytes, bool(reuses)))


@service
def deep_norm_plan(_: Chip, nbytes: int, size: int, reuses: int, is_basic: int, columns: int, *shape: int) -> Numbers:
    if not (rows := _rows("DeepNorm", shape, columns, size)) or (is_basic and not rows.suits_basic_block):
        return ()
    planned = tiling.deep_tiling(rows, nbytes, bool(reuses), bool(is_basic))
    return *tiling.layer_scratch(rows, bool(reuses)), *as_numbers(planned)


@service
def separate_norm_plan(chip: Chip, nbytes: int, size: int, gives_rstd: int, *shape: int) -> Numbers:
    if not is_sound(shape, size):
        return ()
    if is_950(chip):
        sizes = tiling.separate_scratch_on_950(shape[0], shape[-1], bool(gives_rstd))
        return *sizes, *as_numbers(tiling.separate_tiling_on_950(shape[-1]))
    rows, columns = first_axes("LayerNorm", shape, 2)
    pitch = align_up(columns, BLOCK_BYTES // size)
    return *tiling.separate_scratch(rows, pitch, size), *as_numbers(
        tiling.separate_tiling(rows, columns, pitch, nbytes)
    )


@service
def normalize_scratch(chip: Chip, gamma_size: int, size: int, *shape: int) -> Numbers:
    if is_950(chip):
        return 0, 0
    rows, columns = first_axes("Normalize", shape, 2)
    if not is_sound(shape, size):
        return ()
    return tiling.normalize_scratch(rows, align_up(columns, BLOCK_BYTES // size), gamma_size)


@service
def welford_update_scratch(chip: Chip, size: int, reuses: int, *shape: int) -> Numbers:
    if is_950(chip):
        return 0, 0
    (rows, lanes), least = first_axes("WelfordUpdate", shape, 2), welford.copies_in_update(size == 2, bool(reuses))
    return ceildiv(rows * lanes, REPEAT) * least * REPEAT_BYTES, least * REPEAT_BYTES


@service
def welford_finalize_scratch(chip: Chip, *shape: int) -> Numbers:
    return tiling.welford_finalize_scratch(shape[-1], is_950(chip)) if is_sound(shape) else ()


def _rows_and_columns(routine: str, shape: Numbers, size: int) -> tiling.Rows | None:
    return _rows(routine, shape, first_axes(routine, shape, 4)[-1], size)


@service
def layer_norm_grad_plan(chip: Chip, nbytes: int, size: int, reuses: int, *shape: int) -> Numbers:
    if not (rows := _rows_and_columns("LayerNormGrad", shape, size)):
        return ()
    how = bool(reuses), is_950(chip)
    return *tiling.grad_scratch(rows, *how), *as_numbers(tiling.grad_tiling(rows, nbytes, *how))


@service
def layer_norm_grad_beta_plan(_: Chip, nbytes: int, size: int, *shape: int) -> Numbers:
    if not (rows := _rows_and_columns("LayerNormGradBeta", shape, size)):
        return ()
    return *tiling.grad_beta_scratch(rows), *as_numbers(tiling.grad_beta_tiling(rows, nbytes))
