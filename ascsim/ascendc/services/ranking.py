"""The host's calls for Sort and TopK. Each answers with the most and the least scratch, and a plan adds a tiling."""

from ascsim.ascendc.services.registry import service
from ascsim.ascendc.services.shapes import Numbers, is_950, is_sound
from ascsim.hardware.chip import Chip
from ascsim.isa.architecture import architecture_of
from ascsim.isa.sorting import RECORD_BYTES
from ascsim.library import ranking_tiling


def _problem(pitch: int, rows: int, kept: int, size: int, *flags: int) -> ranking_tiling.Problem:
    return ranking_tiling.Problem(pitch, rows, kept, size, *map(bool, flags))


@service
def record_sort_scratch(chip: Chip, count: int, size: int, is_for_concat: int) -> Numbers:
    architecture = architecture_of(chip)
    return (
        count * ranking_tiling.record_bytes(architecture, size) * (architecture.sorts_proposals or not is_for_concat),
    ) * 2


@service
def sort_scratch(chip: Chip, count: int, size: int, index_size: int, is_radix: int, *flags: int) -> Numbers:
    has_source, has_target, reuses = map(bool, flags)
    if not is_950(chip) or (has_source and not has_target):
        return ()
    radix = ranking_tiling.radix_sort_scratch(count, size, index_size, (has_source, has_target), reuses)
    return (radix if is_radix else count * RECORD_BYTES,) * 2


@service
def top_k_plan(chip: Chip, *numbers: int) -> Numbers:
    problem, architecture = _problem(*numbers), architecture_of(chip)
    if not is_sound(problem[:2], problem.size):
        return ()
    nbytes = ranking_tiling.top_k_scratch(architecture, problem)
    return nbytes, nbytes, *ranking_tiling.top_k_tiling(architecture, problem)


@service
def radix_top_k_scratch(chip: Chip, is_unsigned: int, reuses: int, is_sorted: int, *numbers: int) -> Numbers:
    problem = _problem(*numbers)
    if not (is_950(chip) and is_sound(problem[:3], problem.size) and problem.kept <= problem.pitch):
        return ()
    return (ranking_tiling.radix_top_k_scratch(problem, bool(is_unsigned), bool(reuses), bool(is_sorted)),) * 2
