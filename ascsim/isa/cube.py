"""Mmad, and the layouts of its operands.

A fractal is 16 rows of 32 bytes, and c0 is the number of elements in a row. L0A holds an m x k matrix as
[m/16][k/c0][16][c0], or on the 950 as [k/c0][m/16][16][c0]. L0B holds a k x n matrix as [k/c0][n/16][16][c0], and L0C
the result as [n/16][m][16], with m rounded up to 16.
"""

from typing import Literal, NamedTuple

import numpy as np

from ascsim.base.arith import align_up, ceildiv
from ascsim.base.dtypes import DataType, float16, int4, int8, mxfp4, mxfp8, mxscale, uint8
from ascsim.hardware.chip import Chip
from ascsim.hardware.costs import Cost, mmad_cycles
from ascsim.hardware.fractals import FRACTAL_BYTES, SELF_ORDERING_BLOCKS, c0, scale_bytes
from ascsim.isa.architecture import architecture_of
from ascsim.isa.costs import CostClass
from ascsim.isa.execution import Execution
from ascsim.isa.op import Encoding, Op, Ref, bits
from ascsim.program.access import Array
from ascsim.program.instruction import Instruction, Kind, Memory, Operand, Pipe
from ascsim.program.pattern import contiguous, strided

UNIT_HOLD, UNIT_PASS = 2, 3  # the values of `unit_flag`: wait for the flags of L0C, and then also flip them
_MX_TYPES = mxfp8, mxfp4

MmadShape = tuple[int, int, int, DataType]
"""m, n, k and the type that is multiplied."""


def fractals(ref: Ref, rows: int, k: int) -> Operand:
    return ref.shaped(contiguous(ceildiv(rows, 16) * ceildiv(k, c0(ref.dtype)) * FRACTAL_BYTES))


def scales_of(call: Encoding, data: Ref, rows: int, k: int) -> Operand:
    """MX scales lie at a sixteenth of their data's address."""
    buffer = data.buffer
    memory: Memory = "MXA" if buffer.memory == "L0A" else "MXB"
    scales = call.library_buffer(f"{buffer.label} scales", memory, buffer.address // 16, buffer.nbytes // 16)
    return Operand(scales, data.address // 16, mxscale, contiguous(rows * scale_bytes(k)))


def checked_unit_flag(call: Encoding, value: int) -> int:
    if value in (0, UNIT_HOLD, UNIT_PASS):
        return value
    call.report("field-range", f"unit_flag is {value}, and {call.op} takes 0, 2 or 3. The last call on a result has 3.")
    return 0


Hf32 = Literal["ties to even", "ties to zero"]
"""How fp32 operands are rounded to the shorter mantissa of HF32."""


class Product(NamedTuple):
    m: int
    n: int
    k: int
    start: Literal["zero", "dst", "bias"]  # what the products are added to
    unit_flag: int
    keeps_fractals: bool = False  # in A, even if m is 1
    hf32: Hf32 | None = None
    is_sparse: bool = False

    @property
    def orders_itself(self) -> bool:
        """Whether it is long enough for the hardware to keep it behind the Mmad before it."""
        return ceildiv(self.m, 16) * ceildiv(self.n, 16) >= SELF_ORDERING_BLOCKS

    @property
    def is_gemv(self) -> bool:
        """Whether it reads A as k elements in a row."""
        return self.m == 1 and not self.keeps_fractals

    def timed_as(self, dtype: DataType) -> MmadShape:
        """The plain Mmad that takes as long. HF32 gets through as many bytes of k in a cycle as fp16 does."""
        if self.hf32:
            return self.m, self.n, 2 * self.k, float16
        return self.m, self.n, ceildiv(self.k, 2) if self.is_sparse else self.k, dtype


class MmadFields(NamedTuple):
    m: int
    n: int
    k: int
    unit_flag: int
    from_table: bool
    from_zero: bool
    is_bias: bool = False  # the old way to clear `from_zero`
    aligns_k: bool = False
    disables_gemv: bool = False

    @property
    def clears(self) -> bool:
        return self.from_zero and not self.is_bias

    def product(self, has_bias: bool, hf32: Hf32 | None) -> Product:
        if has_bias or (self.from_table and not self.clears):
            return Product(self.m, self.n, self.k, "bias", self.unit_flag, bool(self.disables_gemv), hf32)
        start: Literal["zero", "dst"] = "zero" if self.clears else "dst"
        return Product(self.m, self.n, self.k, start, self.unit_flag, bool(self.disables_gemv), hf32)


def _encode_mmad(
    call: Encoding, dst: Ref, a: Ref, b: Ref, bias: Ref | None, given: MmadFields, hf32: Hf32 | None
) -> Instruction | None:
    if given.disables_gemv and not call.architecture.has_gemv_switch:
        call.report("unsupported", f"{call.chip.name} has no disable_gemv. Give mmad m = 2 instead.")
    if (bias or given.from_table) and not call.chip.has_bias_table:
        cure = "Put the bias in L0C with broad_cast_vec_to_mm, and set cmatrix_init_val=False."
        call.report("unsupported", f"{call.chip.name} has no bias table. {cure}")
        bias, given = None, given._replace(from_table=False, from_zero=True)
    return encode_product(call, dst, a, b, bias, given, hf32)


def encode_product(
    call: Encoding, dst: Ref, a: Ref, b: Ref, bias: Ref | None, given: MmadFields, hf32: Hf32 | None
) -> Instruction | None:
    m, n, k = call.field("m", given.m), call.field("n", given.n), call.field("k", given.k)
    memories = dst.memory, a.memory, b.memory, bias.memory if bias else "BT"
    if memories != ("L0C", "L0A", "L0B", "BT"):
        call.report("unsupported", f"{call.op} takes tensors in L0C, L0A, L0B and the bias table, not in {memories}.")
        return None
    if given.clears and bias is not None:
        message = "mmad has a bias, but cmatrix_init_val is True, which the library passes on: the bias may be lost."
        call.report("unsupported", f"{message} ascsim adds it. Set cmatrix_init_val=False.", "warning")
    if not (m and n and k):
        return None
    unit_flag = checked_unit_flag(call, given.unit_flag)
    product = given._replace(m=m, n=n, k=k, unit_flag=unit_flag).product(bias is not None, hf32)
    target = dst.elements(align_up(m, 16) * align_up(n, 16))
    srcs = [_left(call, a, product, given.aligns_k), fractals(b, n, k)]
    if a.dtype in _MX_TYPES:
        srcs += [scales_of(call, a, m, k), scales_of(call, b, n, k)]
    if product.start != "zero":
        srcs.append(target if product.start == "dst" else (bias or _bias_table(call, dst.dtype)).elements(n))
    return Instruction(call.op, Kind.COMPUTE, Pipe.M, target, tuple(srcs), product)


def _left(call: Encoding, a: Ref, product: Product, aligns_k: bool) -> Operand:
    """A transposing load pads k to 16, which is two fractals of fp32. `aligns_k` steps over the spare one."""
    if product.is_gemv:
        return a.elements(product.k)
    if aligns_k and a.dtype.bits == 32 and call.architecture.l0a_order == "Zz":
        used, pitch = ceildiv(product.k, 8) * FRACTAL_BYTES, 2 * ceildiv(product.k, 16) * FRACTAL_BYTES
        return a.shaped(strided(used, (ceildiv(product.m, 16), pitch)).merged())
    return fractals(a, product.m, product.k)


def _bias_table(call: Encoding, dtype: DataType) -> Ref:
    """With no tensor to give an address, the bias is at the start of the table."""
    return Ref(call.library_buffer("bias table", "BT", 0, call.chip.bias_table_bytes), 0, dtype)


def rows_by_k(values: Array, k: int, width: int, along_k: bool) -> Array:
    """The matrix that fractals of this width hold, with its padding."""
    depth = ceildiv(k, width)
    if along_k:
        return values.reshape(-1, depth, 16, width).transpose(0, 2, 1, 3).reshape(-1, depth * width)
    return values.reshape(depth, -1, width).transpose(1, 0, 2).reshape(-1, depth * width)


def left_matrix(run: Execution) -> Array:
    product, tile = run.params, run.srcs[0]
    if product.is_gemv:
        return run.read(tile).reshape(1, -1)[:, : product.k]
    along_k = run.architecture.l0a_order == "Zz"
    return rows_by_k(run.read(tile), product.k, c0(tile.dtype), along_k)[: product.m, : product.k]


def _mmad(run: Execution) -> None:
    product: Product = run.params
    a_tile, b_tile, *rest = run.srcs
    b = rows_by_k(run.read(b_tile), product.k, c0(b_tile.dtype), False)[: product.n, : product.k]
    # float64 holds every int8 sum exactly, and has a fast matrix product.
    wide: type[np.floating] = np.float32 if a_tile.dtype.is_float else np.float64
    left, right = left_matrix(run).astype(wide), b.astype(wide)
    if a_tile.dtype in _MX_TYPES:
        for matrix in (left, right):
            matrix *= run.read(rest.pop(0)).astype(wide).reshape(len(matrix), -1).repeat(32, axis=1)[:, : product.k]
    if product.hf32:
        left, right = (_as_hf32(each, product.hf32, run.architecture.hf32_mantissa_bits) for each in (left, right))
    accumulate(run, left @ right.T)


def _as_hf32(values: Array, rounding: Hf32, mantissa_bits: int) -> Array:
    words, dropped = values.view(np.uint32), 23 - mantissa_bits
    tie_goes_up = words >> dropped & 1 if rounding == "ties to even" else 0
    rounded = (words + (1 << dropped - 1) - 1 + tie_goes_up) >> dropped << dropped
    return np.where(np.isfinite(values), rounded.view(np.float32), values)


def accumulate(run: Execution, products: Array) -> None:
    """Add the m x n products to what the Mmad starts from, which is its last source, and write them."""
    (m, n), start = products.shape, run.params.start
    result = np.zeros((align_up(m, 16), align_up(n, 16)), run.dst.dtype.numpy)
    result[:m, :n] = products
    blocks = result.reshape(len(result), -1, 16).transpose(1, 0, 2)
    if start == "bias":
        result[:m, :n] += run.read(run.srcs[-1]).astype(result.dtype)
    elif start == "dst":
        blocks += run.read(run.srcs[-1]).reshape(blocks.shape)
    run.write(blocks)


def _mmad_types(instruction: Instruction, chip: Chip) -> str | None:
    assert instruction.dst is not None
    a, b, result = instruction.srcs[0].dtype, instruction.srcs[1].dtype, instruction.dst.dtype
    if a.name not in chip.cube_k_per_cycle or (a is not b and (a, b) != (uint8, int8)):
        return f"{chip.name} has no mmad on {a} x {b}. It has {', '.join(chip.cube_k_per_cycle)}."
    wanted = "fp32" if a.is_float else "int32"
    if result.name != wanted and not (result is a is float16 and architecture_of(chip).sums_in_fp16):
        return f"mmad on {a} accumulates in {wanted}, but its target is {result}."
    has_tensor = instruction.params.start == "bias" and instruction.srcs[-1].buffer.kind != "library"
    if a is int4 and (instruction.params.k % 2 or has_tensor):  # Matmul adds one by cmatrix_source alone
        return "mmad on int4 takes an even k, and no bias."
    if instruction.params.start == "bias" and (bias := instruction.srcs[-1].dtype) is not result:
        return f"mmad on {a} takes a bias of {wanted}, not {bias}. data_copy widens fp16 on its way to the bias table."
    return None


def whole_fractals(instruction: Instruction) -> int:
    """The alignment of a target in L0C."""
    assert instruction.dst is not None
    return instruction.dst.dtype.nbytes(256)


class _Multiply(CostClass):
    def price(self, instruction: Instruction, chip: Chip) -> Cost:
        product: Product = instruction.params
        cycles = mmad_cycles(*product.timed_as(instruction.srcs[0].dtype), chip)
        return Cost(chip.scalar_call_cycles, cycles, chip.mmad_latency_cycles)


MMAD = Op(
    "mmad",
    pipes=(Pipe.M,),
    operands=("dst", "fm", "filter", "bias"),
    encode=_encode_mmad,
    meaning=_mmad,
    cost=_Multiply(),
    params=Product,
    types=_mmad_types,
    fields=dict.fromkeys("mnk", bits(12)),
    dst_alignment=whole_fractals,
)
