"""The host's calls for the softmaxes. Each answers with the most and the least scratch, and then a tiling."""

from math import prod

from ascsim.ascendc.services.registry import service
from ascsim.ascendc.services.shapes import Numbers, is_950, is_sound
from ascsim.hardware.chip import Chip
from ascsim.library.routine import FLOAT_BYTES
from ascsim.library.softmax import tiling
from ascsim.library.softmax.tiling import Problem


def _problem(shape: Numbers, size: int, statistic_size: int) -> Problem | None:
    if not (is_sound(shape) and {size, statistic_size} <= {2, 4}):
        return None
    return Problem(prod(shape[:-1]), shape[-1], size, statistic_size)


@service
def softmax_plan(chip: Chip, nbytes: int, size: int, updates: int, *shape: int) -> Numbers:
    """Of SoftMax and LogSoftMax, and of SoftmaxFlash, which alone `updates`."""
    if not (problem := _problem(shape, size, size)):
        return ()
    planned = tiling.host_tiling(problem, nbytes // FLOAT_BYTES, tiling.flash_row(problem, bool(updates)))
    return *tiling.flash_scratch(problem, bool(updates), is_950(chip)), *planned


@service
def softmax_grad_plan(chip: Chip, nbytes: int, size: int, is_front: int, *shape: int) -> Numbers:
    if not (problem := _problem(shape, size, size)):
        return ()
    planned = tiling.host_tiling(problem, nbytes // FLOAT_BYTES, tiling.grad_row(problem, bool(is_front)))
    return *tiling.grad_scratch(problem, bool(is_front), is_950(chip)), *planned


@service
def flash_v2_plan(chip: Chip, nbytes: int, size: int, statistic_size: int, *rest: int) -> Numbers:
    (updates, is_basic, is_packed), shape = map(bool, rest[:3]), rest[3:]
    if not (problem := _problem(shape, size, statistic_size)):
        return ()
    if is_950(chip):
        sizes = tiling.flash_v2_scratch_on_950(problem, updates, is_basic)
    else:
        sizes = tiling.flash_v2_scratch(problem, is_basic, is_packed)
    return *sizes, *tiling.flash_v2_host_tiling(problem, nbytes // FLOAT_BYTES, is_basic, is_packed)


@service
def flash_v3_plan(chip: Chip, nbytes: int, size: int, statistic_size: int, updates: int, *shape: int) -> Numbers:
    if not (problem := _problem(shape, size, statistic_size)):
        return ()
    planned = problem.tiling(nbytes // FLOAT_BYTES // tiling.flash_v3_row(problem))
    return *tiling.flash_v3_scratch(problem, bool(updates), is_950(chip)), *planned
