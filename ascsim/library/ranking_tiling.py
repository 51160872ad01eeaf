"""TopkTiling, and the bytes of scratch for sorting, as asc-devkit's host functions work them out."""

from typing import NamedTuple

from ascsim.base.arith import align_up
from ascsim.isa.architecture import A2, Architecture
from ascsim.isa.proposals import PROPOSAL_ELEMENTS, SORTED_PROPOSALS
from ascsim.isa.sorting import RECORD_BYTES, SORTED_RECORDS
from ascsim.program.pattern import BLOCK_BYTES

_INDEX_BYTES = 4
_PATTERN_BYTES = 64  # for the GatherMasks of TOPK_NSMALL
_BUCKETS = 256  # of a pass of a radix sort, each with a count of 2 bytes


class Problem(NamedTuple):
    pitch: int
    rows: int
    kept: int
    size: int  # bytes of a value
    has_indices: bool
    is_small: bool
    descends: bool


class Tiling(NamedTuple):
    """Offsets and sizes count elements of the values' type. Twelve words of patterns follow in the record."""

    tmp_local_size: int = 0
    all_data_size: int = 0
    inner_data_size: int = 0
    sort_repeat: int = 0
    mrg_sort_repeat: int = 0
    k_align_four_bytes: int = 0
    k_align_two_bytes: int = 0
    mask_offset: int = 0
    mask_vreducev2_four_bytes: int = 0
    mask_vreducev2_two_bytes: int = 0
    mrg_sort_src1_offset: int = 0
    mrg_sort_src2_offset: int = 0
    mrg_sort_src3_offset: int = 0
    mrg_sort_two_queue_src1_offset: int = 0
    mrg_four_queue_tail_para1: int = 0
    mrg_four_queue_tail_para2: int = 0
    src_index_offset: int = 0
    copy_ub_to_ub_block_count: int = 0
    topk_mrg_src1_mask_size_offset: int = 0
    topk_n_small_src_index_offset: int = 0


def record_bytes(architecture: Architecture, size: int) -> int:
    return PROPOSAL_ELEMENTS * size if architecture.sorts_proposals else RECORD_BYTES


def top_k_scratch(architecture: Architecture, problem: Problem) -> int:
    record, indices = record_bytes(architecture, problem.size), _INDEX_BYTES * (not problem.has_indices)
    if not problem.is_small:
        return problem.pitch * (2 * record + (_INDEX_BYTES if architecture.sorts_proposals else indices))
    count = problem.pitch * problem.rows
    if architecture is A2:
        return count * (record + indices + _INDEX_BYTES * (not problem.descends)) + _PATTERN_BYTES
    return count * (2 * record if architecture.sorts_proposals else record + indices)


def top_k_tiling(architecture: Architecture, problem: Problem) -> tuple[int, ...]:
    """The fields that the 310P's and the 950's libraries alone would read differently are as for A2's."""
    tiling = (_of_short_rows if problem.is_small else _of_long_rows)(architecture, problem)
    patterns = _patterns(problem) if problem.is_small and architecture is A2 else [0] * 12
    return *tiling._replace(all_data_size=problem.pitch * problem.rows), *patterns


def _of_long_rows(architecture: Architecture, problem: Problem) -> Tiling:
    pitch, rows, kept, size = problem[:4]
    record = record_bytes(architecture, size) // size
    return Tiling(
        tmp_local_size=top_k_scratch(architecture, problem) // size,
        inner_data_size=pitch * record,
        sort_repeat=pitch // (SORTED_PROPOSALS if architecture.sorts_proposals else SORTED_RECORDS),
        mrg_sort_repeat=pitch // 4,
        k_align_four_bytes=align_up(kept, 8),
        k_align_two_bytes=align_up(kept, 16),
        mask_offset=rows * align_up(kept, BLOCK_BYTES // size),
        mask_vreducev2_four_bytes=2 * kept,
        mask_vreducev2_two_bytes=4 * kept,
        mrg_sort_src1_offset=record,
        mrg_sort_src2_offset=2 * record,
        mrg_sort_src3_offset=3 * record,
        mrg_sort_two_queue_src1_offset=record,
        mrg_four_queue_tail_para1=2 * pitch,
        mrg_four_queue_tail_para2=_INDEX_BYTES // size,
        src_index_offset=2 * pitch * record * (not problem.has_indices),
        copy_ub_to_ub_block_count=pitch * record * size // BLOCK_BYTES,
    )


def _of_short_rows(architecture: Architecture, problem: Problem) -> Tiling:
    count, size = problem.pitch * problem.rows, problem.size
    records = count * record_bytes(architecture, size) // size
    patterns = records + count * (not problem.descends)
    indices = patterns + _PATTERN_BYTES // size
    end = indices + count * _INDEX_BYTES // size * (not problem.has_indices)
    return Tiling(
        tmp_local_size=end if architecture is A2 else top_k_scratch(architecture, problem) // size,
        inner_data_size=records,
        k_align_four_bytes=align_up(problem.kept, 8),
        mask_offset=problem.rows * problem.kept,
        topk_mrg_src1_mask_size_offset=patterns,
        topk_n_small_src_index_offset=indices * (not problem.has_indices),
    )


def _patterns(problem: Problem) -> list[int]:
    """Bits that pick, from 32 records, the first values in fp32, the first indices, and the first values in fp16."""

    def words(period: int, lane: int, width: int, is_used: bool) -> list[int]:
        bits = sum(1 << period * record + lane for record in range(problem.kept * is_used))
        return [bits >> start & (1 << width) - 1 for start in range(0, SORTED_RECORDS * period, width)]

    return [*words(2, 0, 32, problem.size == 4), *words(2, 1, 32, True), *words(4, 0, 16, problem.size == 2)]


def radix_sort_scratch(count: int, size: int, index_size: int, indices: tuple[bool, bool], reuses_source: bool) -> int:
    """`indices` say whether the source, and the target, have them."""
    count, (has_source, has_target) = align_up(count, SORTED_RECORDS), indices
    makes_indices, each = has_target and not has_source, 7
    if size > 1:
        each += _INDEX_BYTES * makes_indices + (size + index_size * has_source) * (not reuses_source)
    elif makes_indices:
        each -= 2
    return count * each + 2 * _BUCKETS


def radix_top_k_scratch(problem: Problem, is_unsigned: bool, reuses_source: bool, is_sorted: bool) -> int:
    pitch, rows, kept, size = problem[:4]
    nbytes = size * (max(pitch, _BUCKETS) if size == 8 else pitch) + max(_INDEX_BYTES * pitch, 2 * _BUCKETS)
    if not reuses_source and not (is_unsigned and problem.descends):
        nbytes += size * pitch
    if not problem.has_indices:
        nbytes += _INDEX_BYTES * pitch * (rows if problem.is_small else 1)
    return nbytes + is_sorted * radix_sort_scratch(kept, size, _INDEX_BYTES, (True, True), False)
