"""The record that tells a Matmul object how to cut up its work."""

from typing import NamedTuple


class TCubeTiling(NamedTuple):
    """The fields of the struct in cube_tiling.h, in its order and under pyasc's names. Sizes count elements."""

    used_core_num: int = 0
    m: int = 0
    n: int = 0
    k_a: int = 0  # the K of A as it lies in memory, and of B
    k_b: int = 0
    single_core_m: int = 0  # one core's share
    single_core_n: int = 0
    single_core_k: int = 0
    base_m: int = 0  # one Mmad
    base_n: int = 0
    base_k: int = 0
    depth_a1: int = 0  # base blocks that L1 holds
    depth_b1: int = 0
    step_m: int = 0  # base blocks in one load into L1, as are step_k_a and step_k_b
    step_n: int = 0
    is_bias: int = 0
    trans_length: int = 0  # bytes of UB for changing a layout, on the 310P
    iterate_order: int = 0  # 0 moves along M first, and 1 along N
    share_mode: int = 0
    share_l1_size: int = 0  # bytes used
    share_l0c_size: int = 0
    share_ub_size: int = 0
    batch_m: int = 0
    batch_n: int = 0
    single_batch_m: int = 0
    single_batch_n: int = 0
    step_k_a: int = 0
    step_k_b: int = 0
    depth_a_l1_cache_ub: int = 0
    depth_b_l1_cache_ub: int = 0
    db_l0a: int = 0  # 1 or 2 buffers
    db_l0b: int = 0
    db_l0c: int = 0
    a_layout_info_b: int = 0
    a_layout_info_s: int = 0
    a_layout_info_n: int = 0
    a_layout_info_g: int = 0
    a_layout_info_d: int = 0
    b_layout_info_b: int = 0
    b_layout_info_s: int = 0
    b_layout_info_n: int = 0
    b_layout_info_g: int = 0
    b_layout_info_d: int = 0
    c_layout_info_b: int = 0
    c_layout_info_s1: int = 0
    c_layout_info_n: int = 0
    c_layout_info_g: int = 0
    c_layout_info_s2: int = 0
    batch_num: int = 0
    mx_type_para: int = 0
