"""The 310P changes layouts with the vector unit, and so its Matmul object needs UB."""

from ascsim.base.arith import ceildiv
from ascsim.library.matmul.config import CubeFormat
from ascsim.library.matmul.cube_tiling import TCubeTiling
from ascsim.library.matmul.tiler.request import ROW_BYTES, ROWS, SCALE_BYTES, Matrix, Request
from ascsim.recorder.positions import TPosition

_BANKS = 16


def staged_bytes(matrix: Matrix, rows: int, k: int, is_along_k: bool, elements: int) -> int:
    """For `elements` of a load of rows x k. Rows that would all start in one bank get a block of padding each."""
    length, count = (k, rows) if is_along_k else (rows, k)
    collides = ceildiv(length, ROWS) % _BANKS == 0
    return matrix.dtype.nbytes(elements + collides * count * ROWS)


def _operand_bytes(request: Request, tiling: TCubeTiling) -> list[int]:
    a, b = request.a, request.b
    b_is_turned = b.format == CubeFormat.NZ and b.dtype.bits == 8 and not b.is_transposed
    loads = (
        (a, a.format == CubeFormat.ND, tiling.base_m, tiling.step_m, tiling.step_k_a, not a.is_transposed),
        (b, b.format == CubeFormat.ND or b_is_turned, tiling.base_n, tiling.step_n, tiling.step_k_b, b.is_transposed),
    )
    sizes = []
    for matrix, is_staged, base, step, k_step, is_along_k in loads:
        elements = base * tiling.base_k * (step * k_step if request.is_mdl else 1)
        sizes.append(is_staged * staged_bytes(matrix, base * step, tiling.base_k * k_step, is_along_k, elements))
    return sizes


def transfer_bytes(request: Request, tiling: TCubeTiling) -> int:
    """The largest piece that passes through UB."""
    c = request.c
    result = (
        c.dtype.sizeof() * tiling.base_m * tiling.base_n * (c.format == CubeFormat.ND or c.position == TPosition.GM)
    )
    bias = request.bias_bytes * (request.bias.position != TPosition.VECCALC)
    columns = tiling.base_n * max(bias, SCALE_BYTES * (request.a.dtype.bits == 8))
    return max(*_operand_bytes(request, tiling), result, columns)


def _tail_bytes(matrix: Matrix, row: int, rows: int) -> int:
    """For padding the last block of each row with zeros."""
    return rows * ROW_BYTES if matrix.dtype.nbytes(row) % ROW_BYTES and not matrix.is_in_l1 else 0


def shared_bytes(request: Request, tiling: TCubeTiling) -> int:
    a, b, c = request.a, request.b, request.c
    m, n, k = tiling.single_core_m, tiling.single_core_n, tiling.single_core_k
    of_a = _tail_bytes(a, m, tiling.base_k) if a.is_transposed else _tail_bytes(a, k, tiling.base_m)
    of_b = _tail_bytes(b, k, tiling.base_n) if b.is_transposed else _tail_bytes(b, n, tiling.base_k)
    total = max(of_a, of_b) if CubeFormat.ND in (a.format, b.format) else 0
    if c.position == TPosition.GM or (c.position == TPosition.VECCALC and c.format != CubeFormat.NZ):
        total += tiling.base_m * tiling.base_n * c.dtype.sizeof()
    if c.position == TPosition.GM and c.format == CubeFormat.ND:
        total += _tail_bytes(c, n, rows=1)
    return total + tiling.base_n * request.scale_bytes * (c.format == CubeFormat.NZ)
