"""Mmad with a B that keeps two of every four elements along k, and the load of the indices that say which.

Each kept element has an index of two bits, lowest first in its byte. The first of a pair counts from the start of its
four, and the second from one further on. Indices lie as their elements do, at a quarter of the address.
"""

import numpy as np
from attrs import evolve

from ascsim.base.arith import ceildiv
from ascsim.base.dtypes import int8, uint8
from ascsim.hardware.chip import Chip
from ascsim.hardware.fractals import FRACTAL_BYTES, c0
from ascsim.isa.architecture import Each, architecture_of
from ascsim.isa.costs import Move
from ascsim.isa.cube import MMAD, MmadFields, Product, accumulate, encode_product, fractals, left_matrix, rows_by_k
from ascsim.isa.execution import Execution
from ascsim.isa.moves import GmAccess, copy_bytes, move
from ascsim.isa.op import Encoding, Op, Ref, bits
from ascsim.isa.types import NOTHING, Paths
from ascsim.program.instruction import Instruction, Operand, Pipe
from ascsim.program.pattern import Pattern, contiguous

_PER_BYTE = 4
_INDEX_BYTES = FRACTAL_BYTES // _PER_BYTE  # of one fractal
_EXISTS = Each(True, v310p=False, v950=False)


def _indices_of(call: Encoding, data: Ref, nbytes: int) -> Operand:
    """Those of `nbytes` of a tensor in L0B."""
    start, end = data.buffer.address // _PER_BYTE, data.buffer.end_within(call.chip.l0b_bytes) // _PER_BYTE
    buffer = call.library_buffer(f"{data.buffer.label} indices", "IDX", start, end - start)
    return Operand(buffer, data.address // _PER_BYTE, uint8, contiguous(nbytes // _PER_BYTE))


def _encode_load(call: Encoding, dst: Ref, src: Ref, first: int, repeats: int) -> Instruction | None:
    if dst.memory != "L0B" or dst.dtype is not int8:
        call.report("unsupported", f"load_data_with_sparse loads int8 to L0B, and not {dst.dtype} to {dst.memory}.")
        return None
    count = call.field("repeat_times", repeats)
    source = Pattern(((call.field("start_index", first) * _INDEX_BYTES, count * _INDEX_BYTES),))
    return move(call, _indices_of(call, dst, count * FRACTAL_BYTES), src.shaped(source), GmAccess())


LOAD_SPARSE_INDICES = Op(
    "load_sparse_indices",
    pipes=(Pipe.MTE1,),
    operands=("dst", "src"),
    encode=_encode_load,
    meaning=copy_bytes,
    cost=Move(),
    types=Paths(
        {("L1", "IDX"): Each("uint8", v310p=NOTHING, v950=NOTHING)}, "Only A2 and A3 multiply sparse matrices."
    ),
    fields={"start_index": bits(16), "repeat_times": bits(8)},
)


def _encode_mmad(call: Encoding, dst: Ref, a: Ref, b: Ref, given: MmadFields) -> Instruction | None:
    dense = encode_product(call, dst, a, b, None, given._replace(disables_gemv=True), None)
    if dense is None:
        return None
    product: Product = dense.params
    kept = fractals(b, product.n, ceildiv(product.k, 2))
    srcs = dense.srcs[0], kept, _indices_of(call, b, kept.pattern.nbytes), *dense.srcs[2:]
    return evolve(dense, srcs=srcs, params=product._replace(is_sparse=True))


def _mmad(run: Execution) -> None:
    n, k, width = run.params.n, run.params.k, c0(int8)
    indices = run.read(run.srcs[2])[:, None] >> np.arange(0, 8, 2) & 3
    kept, indices = (rows_by_k(each, ceildiv(k, 2), width, False)[:n] for each in (run.read(run.srcs[1]), indices))
    places = np.arange(kept.shape[1])
    right = np.zeros((n, 2 * kept.shape[1] + 1))
    np.add.at(right, (np.arange(n)[:, None], places // 2 * 4 + places % 2 + indices), kept)
    accumulate(run, left_matrix(run).astype(np.float64) @ right[:, :k].T)


def _types(instruction: Instruction, chip: Chip) -> str | None:
    if not _EXISTS[architecture_of(chip)]:
        return f"{chip.name} has no {instruction.op}. Multiply the whole of B with mmad."
    if (dtype := instruction.srcs[0].dtype) is not int8:
        return f"{instruction.op} takes int8, not {dtype}."
    return MMAD.types(instruction, chip)


MMAD_WITH_SPARSE = evolve(
    MMAD, name="mmad_with_sparse", operands=("dst", "fm", "filter"), encode=_encode_mmad, meaning=_mmad, types=_types
)
