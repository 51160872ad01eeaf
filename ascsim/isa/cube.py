"""The cube chain: L1 to L0, the multiply, and the write-out.

A fractal is 16 rows of 32 bytes. L0A holds an m x k matrix as [m/16][k/c0][16][c0], L0B holds a k x n matrix as
[k/c0][n/16][16][c0], and L0C holds the result as [n/16][m][16], where c0 is the number of elements in 32 bytes.
"""

from functools import partial
from typing import Literal, NamedTuple

import numpy as np
from attrs import evolve

from ascsim.base.arith import align_up, ceildiv
from ascsim.base.dtypes import DataType, mxfp4, mxfp8, mxscale
from ascsim.hardware import transfer_costs
from ascsim.hardware.chip import Chip
from ascsim.hardware.costs import Cost, mmad_cycles
from ascsim.hardware.fractals import SELF_ORDERING_BLOCKS, c0, scale_bytes
from ascsim.isa.costs import CostClass, Move
from ascsim.isa.enums import QuantModes, RoundMode
from ascsim.isa.execution import Execution
from ascsim.isa.moves import COPY_PIPES, GmAccess, copy_bytes, move, store
from ascsim.isa.op import Encoding, Op, Ref
from ascsim.isa.rounding import convert
from ascsim.program.access import pack
from ascsim.program.instruction import Buffer, Instruction, Kind, Memory, Operand, Pipe
from ascsim.program.opcode import Trait
from ascsim.program.pattern import BLOCK_BYTES, Pattern, contiguous, strided

FRACTAL_BYTES = 512
_MAX_FIXPIPE_ROWS = 8192
_MX_TYPES = mxfp8, mxfp4


def _fractals(ref: Ref, rows: int, k: int) -> Operand:
    return ref.shaped(contiguous(ceildiv(rows, 16) * ceildiv(k, c0(ref.dtype)) * FRACTAL_BYTES))


class Fractals(NamedTuple):
    transposed: bool


class LoadDataFields(NamedTuple):
    first: int
    repeats: int
    src_stride: int
    sid: int
    dst_gap: int
    transposed: bool
    descending: bool


def _encode_load_data(call: Encoding, dst: Ref, src: Ref, gm: GmAccess, given: LoadDataFields) -> Instruction | None:
    count = call.field("repeat_times", given.repeats, 8)
    src_stride, dst_gap = call.field("src_stride", given.src_stride, 16), call.field("dst_gap", given.dst_gap, 16)
    transposed = bool(given.transposed) and src.dtype.bits == 16
    if given.transposed and not transposed:
        call.report("unsupported", f"load_data transposes only 16-bit types, not {src.dtype}. Use load_tile.")
    if src.memory == "GM" and dst.memory != "L1" and not call.chip.gm_to_l0:
        call.report("unsupported", f"{call.chip.name} has no path from GM to {dst.memory}. Go through L1.")
    step = src_stride * FRACTAL_BYTES * (-1 if given.descending else 1)
    source = Pattern(((given.first * FRACTAL_BYTES, FRACTAL_BYTES),), ((count, step),))
    target = strided(FRACTAL_BYTES, (count, (1 + dst_gap) * FRACTAL_BYTES))
    return move(call, dst.shaped(target), src.shaped(source), gm, Fractals(transposed))


def _load_data(run: Execution) -> None:
    values = run.read(run.srcs[0])
    run.write_bytes(pack(values.reshape(-1, 16, 16).transpose(0, 2, 1).copy() if run.params.transposed else values))


_copy_op = partial(Op, pipes=COPY_PIPES, operands=("dst", "src"))
LOAD_DATA = _copy_op("load_data", encode=_encode_load_data, meaning=_load_data, cost=Move(), params=Fractals)


class Tile(NamedTuple):
    rows: int
    k: int
    transposed: bool


def _encode_load_tile(
    call: Encoding, dst: Ref, src: Ref, gm: GmAccess, rows: int, k: int, src_rows: int, transposed: bool
) -> Instruction | None:
    height, width = (k, rows) if transposed else (rows, k)
    source = strided(height * BLOCK_BYTES, (ceildiv(width, c0(src.dtype)), src_rows * BLOCK_BYTES))
    return move(call, _fractals(dst, rows, k), src.shaped(source), gm, Tile(rows, k, transposed))


def _load_tile(run: Execution) -> None:
    src, (rows, k, transposed) = run.srcs[0], run.params
    width, height = c0(src.dtype), k if transposed else rows
    matrix = run.read(src).reshape(-1, height, width).transpose(1, 0, 2).reshape(height, -1)
    padded = np.zeros((align_up(rows, 16), align_up(k, width)), matrix.dtype)
    padded[:rows, :k] = (matrix.T if transposed else matrix)[:rows, :k]
    fractals = padded.reshape(-1, 16, ceildiv(k, width), width)
    run.write(fractals.transpose(0, 2, 1, 3) if run.dst.buffer.memory == "L0A" else fractals.transpose(2, 0, 1, 3))


LOAD_TILE = _copy_op("load_tile", encode=_encode_load_tile, meaning=_load_tile, cost=Move(), params=Tile)


def _scales(call: Encoding, data: Ref, rows: int, k: int) -> Operand:
    """Scales lie at a sixteenth of their data's address."""
    buffer = data.buffer
    memory: Memory = "MXA" if buffer.memory == "L0A" else "MXB"
    scales = Buffer(f"{buffer.label} scales", memory, buffer.address // 16, buffer.nbytes // 16, "library")
    scales = call.scale_buffers.setdefault(buffer, scales)
    return Operand(scales, data.address // 16, mxscale, contiguous(rows * scale_bytes(k)))


def _encode_copy_scales(
    call: Encoding, dst: Ref, src: Ref, gm: GmAccess, rows: int, width: int, pitch: int
) -> Instruction | None:
    return move(call, dst.elements(rows * width), src.shaped(strided(width, (rows, pitch)).merged()), gm)


def _encode_load_scales(
    call: Encoding, dst: Ref, src: Ref, gm: GmAccess, rows: int, k: int, pitch: int
) -> Instruction | None:
    return move(call, _scales(call, dst, rows, k), src.shaped(strided(scale_bytes(k), (rows, pitch))), gm)


COPY_SCALES = _copy_op(
    "copy_scales", encode=_encode_copy_scales, meaning=copy_bytes, cost=Move(transfer_costs.gathering_load)
)
LOAD_SCALES = _copy_op(
    "load_scales", encode=_encode_load_scales, meaning=copy_bytes, cost=Move(), src_alignment=lambda _: 2
)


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
    m, n, k = call.field("m", given.m, 12), call.field("n", given.n, 12), call.field("k", given.k, 12)
    memories = dst.memory, a.memory, b.memory, bias.memory if bias else "BT"
    if memories != ("L0C", "L0A", "L0B", "BT"):
        call.report("unsupported", f"mmad takes tensors in L0C, L0A, L0B and the bias table, not in {memories}.")
        return None
    if given.from_table and not given.from_zero and bias is None:
        call.report("unsupported", "cmatrix_source needs the bias tensor as an argument here.")
    if not (m and n and k):
        return None
    product = Product(m, n, k, "bias" if bias else "zero" if given.from_zero else "dst", given.unit_flag)
    target = dst.elements(align_up(m, 16) * align_up(n, 16))
    srcs = [a.elements(k) if m == 1 else _fractals(a, m, k), _fractals(b, n, k)]
    if a.dtype in _MX_TYPES:
        srcs += [_scales(call, a, m, k), _scales(call, b, n, k)]
    if product.start != "zero":
        srcs.append(bias.elements(n) if bias else target)
    return Instruction(call.op, Kind.COMPUTE, Pipe.M, target, tuple(srcs), product)


def _mmad(run: Execution) -> None:
    m, n, k, start, _ = run.params
    a_tile, b_tile, *rest = run.srcs
    width = c0(a_tile.dtype)
    depth = ceildiv(k, width)
    a, b = run.read(a_tile), run.read(b_tile)
    a = a.reshape(1, -1) if m == 1 else a.reshape(-1, depth, 16, width).transpose(0, 2, 1, 3).reshape(-1, depth * width)
    b = b.reshape(depth, -1, 16, width).transpose(1, 2, 0, 3).reshape(-1, depth * width)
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
    return None if result.name == wanted else f"mmad on {a} accumulates in {wanted}, but its target is {result}."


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
    dst_alignment=lambda _: 1024,
)

MmadShape = tuple[int, int, int, DataType]
"""m, n, k and the type that is multiplied."""


class WriteOut(NamedTuple):
    scale_bits: int | None  # an fp32 factor
    relu: bool
    unit_flag: int
    trails: MmadShape | None  # under the unit flag, the Mmad that it cannot overtake


class FixpipeFields(NamedTuple):
    n: int
    m: int
    src_rows: int
    dst_pitch: int
    quant: QuantModes
    deq_scalar: int
    matrices: int
    src_matrix_stride: int
    dst_matrix_stride: int
    relu: bool
    unit_flag: int


def _encode_fixpipe(
    call: Encoding, dst: Ref, src: Ref, gm: GmAccess, scales: Ref | None, trails: MmadShape | None, given: FixpipeFields
) -> Instruction | None:
    size = dst.dtype.nbytes
    n, m = call.field("n_size", given.n, 12), min(max(given.m, 0), _MAX_FIXPIPE_ROWS)
    if m != given.m:
        message = f"m_size is {given.m:,}, but fixpipe writes 0 to {_MAX_FIXPIPE_ROWS:,} rows. Split the call."
        call.report("field-range", message)
    source = strided(m * 64, (given.matrices, given.src_matrix_stride * 1024), (ceildiv(n, 16), given.src_rows * 64))
    target = strided(size(n), (given.matrices, size(given.dst_matrix_stride)), (m, size(given.dst_pitch)))
    factor = given.deq_scalar if given.quant >= QuantModes.DEQF16 and not scales else None
    params = WriteOut(factor, given.relu, given.unit_flag, trails)
    instruction = move(call, dst.shaped(target), src.shaped(source), gm, params)
    return evolve(instruction, srcs=(*instruction.srcs, scales.elements(n))) if instruction and scales else instruction


def _fixpipe(run: Execution) -> None:
    (matrices, _), (m, _) = run.dst.pattern.loops
    n = run.dst.pattern.runs[0][1] // run.dst.dtype.sizeof()
    values = run.read(run.srcs[0]).reshape(matrices, -1, m, 16).transpose(0, 2, 1, 3).reshape(matrices, m, -1)[..., :n]
    if run.params.scale_bits is not None:
        values = values.astype(np.float32) * np.uint32(run.params.scale_bits % 2**32).view(np.float32)
    if len(run.srcs) > 1:
        values = values.astype(np.float32) * run.read(run.srcs[1])
    if run.params.relu:
        values = np.maximum(values, 0)
    store(run, pack(np.ascontiguousarray(convert(np.ascontiguousarray(values), run.dst.dtype, RoundMode.CAST_NONE))))


class _WritingOut(Move):
    def price_transfer(self, instruction: Instruction, offset: int, chip: Chip) -> transfer_costs.TransferCost:
        trails: MmadShape | None = instruction.params.trails
        path = partial(transfer_costs.write_out, at_least=mmad_cycles(*trails, chip) if trails else 0)
        return transfer_costs.write_cost(instruction, offset, chip, path)


FIXPIPE = Op(
    "fixpipe",
    pipes=(Pipe.FIX,),
    operands=("dst", "src", "scales"),
    encode=_encode_fixpipe,
    meaning=_fixpipe,
    cost=_WritingOut(),
    params=WriteOut,
    traits=frozenset({Trait.CONVERTS}),
)


def is_under_unit_flag(instruction: Instruction) -> bool:
    return isinstance(instruction.params, Product | WriteOut) and bool(instruction.params.unit_flag)
