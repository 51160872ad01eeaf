"""How the three architectures differ in units, layouts and habits. Their types and field ranges are in each Op.

The source is the Ascend C API reference, and its library where the two disagree (asc-devkit).
"""

from typing import Generic, Literal, TypeVar

from attrs import evolve, frozen

from ascsim.hardware.chip import Chip, family_of

T = TypeVar("T")

RESERVED_UB, RESERVED_UB_BYTES = "reserved UB", 8 << 10  # at its top, which some library routines take as scratch


@frozen(eq=False, kw_only=True)
class Architecture:
    name: str

    bias_unit_bytes: int  # of block_len and dst_stride, in a copy to the bias table
    l0a_order: Literal["Zz", "Nz"]  # whether the fractals of A run along k first, or down m
    matrix_stride_rows: int  # of L0C, in one unit of Fixpipe's src_nd_stride
    loads_fractals_by_column: bool  # so that LoadData's start_index counts source strides, and img2col has a dst_stride
    has_gemv_switch: bool
    hf32_mantissa_bits: int
    fixpipe_has_all_layouts: bool  # columns to GM, and any layout or type to L1
    cube_reaches_ub: bool  # whether an AIC can write to the UB of its AIVs, and they to its L1
    counts_nz_stride_in_elements: bool  # Fixpipe's dst_stride, which is otherwise in blocks
    fp32_nz_bytes_in_ub: int  # the width of a column in an ND to NZ copy
    transposes_only_16_bits: bool  # on the way to L0
    sums_in_fp16: bool  # as well as in fp32
    fills_in_one_run: bool  # of repeat_times fractals, with no block_num or dst_gap
    shifts_before_quantising: bool  # whether bit 36 of Fixpipe's quantisation word counts

    atomic_add_types: tuple[str, ...]
    atomic_extremum_types: tuple[str, ...]
    flushes_atomic_lines: bool

    loops_in_software: bool  # so that the count forms neither read nor change the core's mask
    has_register_routines: bool  # its library works in registers, and has forms and types that the others lack
    takes_any_scalar: bool  # one that lies in a tensor, or stands first
    emulates_compare_register: bool  # in a variable
    sorts_proposals: bool  # and not records of a score and an index
    tpipe_sets_l0_flags: bool  # on a cube core
    tpipe_resets_mask: bool
    tpipe_resets_deq_scale: bool
    tpipe_resets_hf32: bool

    compare_obeys_mask: bool
    compares_int32_for_equality_only: bool
    counts_32_bit_logic_in_halves: bool  # And and Or then accept those types in their count form
    limits_shifts: bool  # to the width of the type
    rounds_shifts: bool
    fills_masked_groups: bool  # a block or pair with no lane on gets a neutral result, and is not skipped
    reduces_to_pairs_only: bool  # of a value and its index
    count_sum: Literal["in sequence", "whole repeats, then the tail", "by lanes if short"]
    indexes_narrow_types_in_16_bits: bool  # in Gather and Scatter
    gather_mask_patterns: int
    gather_mask_counts: Literal["each repeat", "all"]

    select_takes_reserved_ub: bool
    emulates_brcb_and_nd2nz: bool  # in routines that take the reserved UB too


_ATOMIC_TYPES = "int8", "int16", "fp16", "bf16", "int32", "fp32"

A2 = Architecture(
    name="A2",
    bias_unit_bytes=64,
    l0a_order="Zz",
    matrix_stride_rows=16,
    loads_fractals_by_column=False,
    has_gemv_switch=False,
    hf32_mantissa_bits=11,
    fixpipe_has_all_layouts=False,
    cube_reaches_ub=False,
    counts_nz_stride_in_elements=False,
    fp32_nz_bytes_in_ub=64,
    transposes_only_16_bits=False,
    sums_in_fp16=False,
    fills_in_one_run=False,
    shifts_before_quantising=True,
    atomic_add_types=_ATOMIC_TYPES,
    atomic_extremum_types=_ATOMIC_TYPES,
    flushes_atomic_lines=False,
    loops_in_software=False,
    has_register_routines=False,
    takes_any_scalar=False,
    emulates_compare_register=False,
    sorts_proposals=False,
    tpipe_sets_l0_flags=True,
    tpipe_resets_mask=True,
    tpipe_resets_deq_scale=False,
    tpipe_resets_hf32=False,
    compare_obeys_mask=False,
    compares_int32_for_equality_only=True,
    counts_32_bit_logic_in_halves=True,
    limits_shifts=True,
    rounds_shifts=True,
    fills_masked_groups=False,
    reduces_to_pairs_only=False,
    count_sum="in sequence",
    indexes_narrow_types_in_16_bits=False,
    gather_mask_patterns=7,
    gather_mask_counts="each repeat",
    select_takes_reserved_ub=True,
    emulates_brcb_and_nd2nz=False,
)
V310P = evolve(
    A2,
    name="310P",
    transposes_only_16_bits=True,
    sums_in_fp16=True,
    fills_in_one_run=True,
    fp32_nz_bytes_in_ub=32,
    atomic_add_types=("int16", "fp16", "fp32"),
    atomic_extremum_types=(),
    sorts_proposals=True,
    tpipe_sets_l0_flags=False,
    tpipe_resets_mask=False,
    counts_32_bit_logic_in_halves=False,
    reduces_to_pairs_only=True,
    count_sum="whole repeats, then the tail",
    gather_mask_patterns=6,
    gather_mask_counts="all",
    emulates_brcb_and_nd2nz=True,
)
V950 = evolve(
    A2,
    name="950",
    bias_unit_bytes=32,
    l0a_order="Nz",
    matrix_stride_rows=1,
    loads_fractals_by_column=True,
    has_gemv_switch=True,
    hf32_mantissa_bits=10,
    fixpipe_has_all_layouts=True,
    cube_reaches_ub=True,
    counts_nz_stride_in_elements=True,
    fp32_nz_bytes_in_ub=32,
    shifts_before_quantising=False,
    flushes_atomic_lines=True,
    loops_in_software=True,
    has_register_routines=True,
    takes_any_scalar=True,
    emulates_compare_register=True,
    tpipe_sets_l0_flags=False,
    tpipe_resets_deq_scale=True,
    tpipe_resets_hf32=True,
    compare_obeys_mask=True,
    compares_int32_for_equality_only=False,
    counts_32_bit_logic_in_halves=False,
    limits_shifts=False,
    rounds_shifts=False,
    fills_masked_groups=True,
    count_sum="by lanes if short",
    indexes_narrow_types_in_16_bits=True,
    select_takes_reserved_ub=False,  # it has 8 KiB for this beyond the UB that kernels see
)
_BY_NAME = {architecture.name: architecture for architecture in (A2, V310P, V950)}


def architecture_of(chip: Chip) -> Architecture:
    return _BY_NAME[family_of(chip)]


class Each(Generic[T]):
    """A row of a table, with a column for each architecture. One that is left out is as on A2."""

    def __init__(self, a2: T, *, v310p: T | None = None, v950: T | None = None) -> None:
        self._columns = {A2: a2, V310P: a2 if v310p is None else v310p, V950: a2 if v950 is None else v950}

    def __getitem__(self, architecture: Architecture) -> T:
        return self._columns[architecture]
