"""What a kernel fixes about a Matmul object as it declares it: its operands' types, and its options."""

from collections.abc import Callable
from enum import IntEnum
from typing import NamedTuple

from attrs import frozen

from ascsim.base.dtypes import DataType, bfloat16, float16, float32, int4, int8, int32
from ascsim.base.errors import KernelError
from ascsim.isa.op import Ref
from ascsim.program.instruction import Memory
from ascsim.recorder.positions import MEMORY_OF, TPosition


class CubeFormat(IntEnum):
    ND = 0
    NZ = 1
    ZN = 2
    ZZ = 3
    NN = 4
    ND_ALIGN = 5
    SCALAR = 6
    VECTOR = 7
    COLUMN_MAJOR = 8


class LayoutMode(IntEnum):
    NONE = 0
    BSNGD = 1
    SBNGD = 2
    BNGS1S2 = 3
    NORMAL = 4


class BatchMode(IntEnum):
    NONE = 0
    BATCH_LESS_THAN_L1 = 1
    BATCH_LARGE_THAN_L1 = 2
    SINGLE_LARGE_THAN_L1 = 3


class IterateOrder(IntEnum):
    ORDER_M = 0
    ORDER_N = 1
    UNDEF = 2


class ScheduleType(IntEnum):
    INNER_PRODUCT = 0
    OUTER_PRODUCT = 1


class MatmulPolicy(IntEnum):
    MatmulPolicy = 0
    TrianUpperMatmulPolicy = 1
    TrianLowerMatmulPolicy = 2
    NBuffer33MatmulPolicy = 3


@frozen
class MatmulType:
    """`is_trans` says that the operand may be transposed. Each call that sets it says whether it is."""

    position: TPosition
    format: CubeFormat
    dtype: DataType
    is_trans: bool = False
    layout: LayoutMode = LayoutMode.NONE
    ib_share: bool = False

    @property
    def memory(self) -> Memory:
        return MEMORY_OF[self.position]


@frozen
class MatmulConfig:
    """The fields of the C++ struct, in its order and under pyasc's names."""

    do_norm: bool = True
    do_basic_block: bool = False
    do_multi_data_load: bool = False
    basic_m: int = 0
    basic_n: int = 0
    basic_k: int = 0
    intrinsics_check: bool = False
    is_n_batch: bool = False
    en_vec_nd2nz: bool = False
    do_special_basic_block: bool = False
    do_mte2_preload: int = 0
    single_core_m: int = 0
    single_core_n: int = 0
    single_core_k: int = 0
    step_m: int = 0
    step_n: int = 0
    base_mn: int = 0
    single_core_mn: int = 0
    en_unit_flag: bool = True
    is_per_tensor: bool = False
    has_anti_quant_offset: bool = False
    do_ib_share_norm: bool = False
    do_special_mdl: bool = False
    enable_init: bool = True
    batch_mode: BatchMode = BatchMode.BATCH_LESS_THAN_L1
    enable_end: bool = True
    enable_get_tensor_c: bool = True
    enable_set_org_shape: bool = True
    enable_set_bias: bool = True
    enable_set_tail: bool = True
    enable_quant_vector: bool = True
    enable_set_define_data: bool = True
    iterate_mode: int = 0xFF
    enable_reuse: bool = True
    enable_ub_reuse: bool = False
    enable_l1_cache_ub: bool = False
    intra_block_part_sum: bool = False
    iterate_order: IterateOrder = IterateOrder.UNDEF
    schedule_type: ScheduleType = ScheduleType.INNER_PRODUCT
    enable_double_cache: bool = False
    is_bias_batch: bool = True
    enable_static_pad_zeros: bool = False
    is_partial_output: bool = False
    enable_mix_dual_master: bool = False
    is_a2b2_shared: bool = False
    is_enable_channel_split: bool = False
    enable_kdim_reorder_load: bool = False
    is_co1_shared: bool = False
    shared_co1_buffer_size: int = 64 << 10
    batch_out_mode: int = 0
    enable_l1_bank_conflict_optimise: bool = False
    enable_relu: bool = False

    @property
    def loads_several(self) -> bool:
        """Whether it has the MDL loop, which brings several base blocks into L1 at once."""
        return self.do_multi_data_load or self.do_special_mdl


_INPUT_FORMATS = CubeFormat.ND, CubeFormat.NZ, CubeFormat.COLUMN_MAJOR
_FORMATS = {
    "A": (*_INPUT_FORMATS, CubeFormat.VECTOR),
    "B": _INPUT_FORMATS,
    "C": (*_INPUT_FORMATS, CubeFormat.ND_ALIGN),
}


class Wanted(NamedTuple):
    """Blocks of A or B that the kernel is to bring into L1 itself."""

    operand: str
    dst: Ref
    span_block: int  # which base block is the first, along m or n
    k_block: int
    span: int  # elements
    k: int


class Declaration(NamedTuple):
    a: MatmulType
    b: MatmulType
    c: MatmulType
    bias: MatmulType
    config: MatmulConfig
    policy: MatmulPolicy = MatmulPolicy.MatmulPolicy
    has_constant_tiling: bool = False
    copy_a: Callable[[Wanted], None] | None = None  # in place of the library's copy from GM
    copy_b: Callable[[Wanted], None] | None = None

    @property
    def sum_type(self) -> DataType:
        """That of L0C."""
        return float32 if self.a.dtype.is_float else int32

    @property
    def is_quantised(self) -> bool:
        """Whether the sums need a scale on their way out."""
        return self.c.dtype is not self.sum_type and not (self.sum_type is float32 and self.c.dtype.is_float)

    @property
    def uses_unit_flag(self) -> bool:
        return self.config.en_unit_flag and self.c.memory != "L0C" and not self.config.is_enable_channel_split

    def check(self) -> None:
        for name, operand in zip("ABC", self[:3], strict=True):
            if operand.format not in _FORMATS[name]:
                raise KernelError(f"ascsim's Matmul does not take {name} in CubeFormat::{operand.format.name}")
        if self.a.dtype is not self.b.dtype:
            raise KernelError(f"ascsim's Matmul takes A and B of one type, and not {self.a.dtype} and {self.b.dtype}")
        if self.a.dtype not in (float16, bfloat16, float32, int8, int4):
            raise KernelError(f"ascsim's Matmul takes fp16, bf16, fp32, int8 or int4, and not {self.a.dtype}")
        if self.config.intra_block_part_sum:
            raise KernelError("ascsim's Matmul does not have intraBlockPartSum")

    def stand_ins(self) -> list[str]:
        """The options that are given their values, but not their own instructions."""
        config = self.config
        options = {
            "basic-block loop": config.do_basic_block or config.do_special_basic_block,
            "special MDL loop": config.do_special_mdl,
            "preloading": config.do_mte2_preload,
            "outer-product order": config.schedule_type == ScheduleType.OUTER_PRODUCT,
            "sharing of L1": self.a.ib_share != self.b.ib_share,
            "sharing of L0": config.is_a2b2_shared or config.is_co1_shared,
            "cache in L0": 0 < config.single_core_m <= config.basic_m and 0 < config.single_core_k <= config.basic_k,
            "padding to the base shape": config.enable_static_pad_zeros,
            "NBuffer33 loop": self.policy == MatmulPolicy.NBuffer33MatmulPolicy,
            "batch loop": self.a.layout != LayoutMode.NONE,
        }
        return [f"Matmul's {name}" for name, is_on in options.items() if is_on]
