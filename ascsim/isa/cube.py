"""Mmad, and the layouts of its operands.

A fractal is 16 rows of 32 bytes, and c0 is the number of elements in a row. L0A holds an m x k matrix as
[m/16][k/c0][16][c0], or on the 950 as [k/c0][m/16][16][c0]. L0B holds a k x n matrix as [k/c0][n/16][16][c0], and L0C
the result as [n/16][m][16], with m rounded up to 16.
"""

from typing import Literal, NamedTuple

import numpy as np

from ascsim.base.arith import align_up, ceildiv
from ascsim.base.dtypes import DataType, mxfp4, mxfp8, mxscale
from ascsim.hardware.chip import Chip
from ascsim.hardware.costs import Cost, mmad_cycles
from ascsim.hardware.fractals import FRACTAL_BYTES, SELF_ORDERING_BLOCKS, c0, scale_bytes
from ascsim.isa.costs import CostClass
from ascsim.isa.execution import Execution
from ascsim.isa.op import Encoding, Op, Ref, bits
from ascsim.program.access import Array
from ascsim.program.instruction import Instruction, Kind, Memory, Operand, Pipe
from ascsim.program.pattern import contiguous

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


class Product(NamedTuple):
    m: int
    n: int
    k: int
    start: Literal["zero", "dst", "bias"]  # what the products are added to
    unit_flag: int

    @property
    def orders_itself(self) -> bool:
        """Whether it is long enough for the hardware to keep it behind the Mmad before it."""
        return ceildiv(self.m, 16) * ceildiv(self.n, 16) >= SELF_ORDERING_BLOCKS


class MmadFields(NamedTuple):
    m: int
    n: int
    k: int
    unit_flag: int
    from_table: bool
    from_zero: bool


def _encode_mmad(call: Encoding, dst: Ref, a: Ref, b: Ref, bias: Ref | None, given: MmadFields) -> Instruction | None:
    m, n, k = call.field("m", given.m), call.field("n", given.n), call.field("k", given.k)
    memories = dst.memory, a.memory, b.memory, bias.memory if bias else "BT"
    if memories != ("L0C", "L0A", "L0B", "BT"):
        call.report("unsupported", f"mmad takes tensors in L0C, L0A, L0B and the bias table, not in {memories}.")
        return None
    if given.from_table and not given.from_zero and bias is None:
        call.report("unsupported", "cmatrix_source needs the bias tensor as an argument here.")
    if given.from_zero and bias is not None:
        message = "mmad has a bias, but cmatrix_init_val is True, which the library passes on: the bias may be lost."
        call.report("unsupported", f"{message} ascsim adds it. Set cmatrix_init_val=False.", "warning")
    if not (m and n and k):
        return None
    product = Product(
        m, n, k, "bias" if bias else "zero" if given.from_zero else "dst", checked_unit_flag(call, given.unit_flag)
    )
    target = dst.elements(align_up(m, 16) * align_up(n, 16))
    srcs = [a.elements(k) if m == 1 else fractals(a, m, k), fractals(b, n, k)]
    if a.dtype in _MX_TYPES:
        srcs += [scales_of(call, a, m, k), scales_of(call, b, n, k)]
    if product.start != "zero":
        srcs.append(bias.elements(n) if bias else target)
    return Instruction(call.op, Kind.COMPUTE, Pipe.M, target, tuple(srcs), product)


def _rows_by_k(run: Execution, tile: Operand, along_k: bool) -> Array:
    values, width = run.read(tile), c0(tile.dtype)
    depth = ceildiv(run.params.k, width)
    if along_k:
        return values.reshape(-1, depth, 16, width).transpose(0, 2, 1, 3).reshape(-1, depth * width)
    return values.reshape(depth, -1, width).transpose(1, 0, 2).reshape(-1, depth * width)


def _mmad(run: Execution) -> None:
    m, n, k, start, _ = run.params
    a_tile, b_tile, *rest = run.srcs
    a = run.read(a_tile).reshape(1, -1) if m == 1 else _rows_by_k(run, a_tile, run.architecture.l0a_order == "Zz")
    b = _rows_by_k(run, b_tile, False)
    # float64 holds every int8 sum exactly, and has a fast matrix product.
    wide: type[np.floating] = np.float32 if a_tile.dtype.is_float else np.float64
    left, right = a[:m, :k].astype(wide), b[:n, :k].astype(wide)
    if a_tile.dtype in _MX_TYPES:
        for matrix in (left, right):
            matrix *= run.read(rest.pop(0)).astype(wide).reshape(len(matrix), -1).repeat(32, axis=1)[:, :k]
    result = np.zeros((align_up(m, 16), align_up(n, 16)), run.dst.dtype.numpy)
    result[:m, :n] = left @ right.T
    blocks = result.reshape(len(result), -1, 16).transpose(1, 0, 2)
    if start == "bias":
        result[:m, :n] += run.read(rest[0]).astype(result.dtype)
    elif start == "dst":
        blocks += run.read(rest[0]).reshape(blocks.shape)
    run.write(blocks)


def _mmad_types(instruction: Instruction, chip: Chip) -> str | None:
    assert instruction.dst is not None
    a, b, result = instruction.srcs[0].dtype, instruction.srcs[1].dtype, instruction.dst.dtype
    if a.name not in chip.cube_k_per_cycle or a is not b:
        return f"{chip.name} has no mmad on {a} x {b}. It has {', '.join(chip.cube_k_per_cycle)}."
    wanted = "fp32" if a.is_float else "int32"
    if result.name != wanted:
        return f"mmad on {a} accumulates in {wanted}, but its target is {result}."
    if instruction.params.start == "bias" and (bias := instruction.srcs[-1].dtype) is not result:
        return f"mmad on {a} takes a bias of {wanted}, not {bias}. data_copy widens fp16 on its way to the bias table."
    return None


class _Multiply(CostClass):
    def price(self, instruction: Instruction, chip: Chip) -> Cost:
        product: Product = instruction.params
        cycles = mmad_cycles(product.m, product.n, product.k, instruction.srcs[0].dtype, chip)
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
    dst_alignment=lambda _: 1024,
)
