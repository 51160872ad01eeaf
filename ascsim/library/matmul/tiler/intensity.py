"""The split over cores that does most arithmetic for each byte, with a standard block and half of L1 for each operand.

It is taken when a host names only the whole matrices, with SetOrgShape.
"""

from collections.abc import Iterable
from functools import reduce
from typing import NamedTuple

from ascsim.base.arith import align_down, align_up, ceildiv
from ascsim.base.dtypes import float32
from ascsim.library.matmul.tiler.divisors import divisors
from ascsim.library.matmul.tiler.l0 import Base, for_sparse
from ascsim.library.matmul.tiler.l1 import Hold, Holds
from ascsim.library.matmul.tiler.request import ROW_BYTES, ROWS, Axes, Matrix, NoTilingError, Request

_LINE_BYTES = 256  # copies from GM are fastest in multiples of this
_BUSY_AREA = 128 * 256 * 4 // 5  # of C, for a core to be worth a standard block
_HALF_L0_BYTES = 32 << 10
_RESERVED_L1_BYTES = 256
_MOST_CORES_AT_FULL_RATE = 20
_SLOWDOWN_BY_WIDTH = {128: 2, 192: 2.7, 256: 1, 320: 2, 384: 1.5, 448: 1.7, 512: 1}  # of rows that are out of line
_WORST_SLOWDOWN = 4


class _Choice(NamedTuple):
    parts: Axes[int]
    block: Axes[int]  # in elements
    work: float  # in cycles, for one step along K
    traffic: float
    overlap: float  # the part of what a core reads that it does not share with the others

    @property
    def intensity(self) -> float:
        return self.work / self.traffic

    def takes_as_long_as(self, other: "_Choice") -> bool:
        return abs(self.work - other.work) < 0.01 * other.work


def _denser(best: _Choice, choice: _Choice) -> _Choice:
    if abs(choice.intensity - best.intensity) > 1e-4:
        return choice if choice.intensity > best.intensity else best
    wins = choice.overlap > best.overlap if choice.takes_as_long_as(best) else choice.work < best.work
    return choice if wins else best


def _lighter(best: _Choice, choice: _Choice) -> _Choice:
    if abs(choice.traffic - best.traffic) > 0.05 * choice.traffic:
        return choice if choice.traffic < best.traffic else best
    wins = choice.overlap > best.overlap if choice.takes_as_long_as(best) else choice.intensity > best.intensity
    return choice if wins else best


def line_of(matrix: Matrix) -> int:
    return _LINE_BYTES * 8 // matrix.dtype.bits


def share_in_lines(total: int, parts: int, line: int) -> int | None:
    """A share of whole lines, or None if that would leave the last core with nothing."""
    if parts == 1:
        return total
    share = align_up(ceildiv(total, parts), line)
    return share if share < ceildiv(total, parts - 1) else None


def _stored(request: Request) -> Axes[int]:
    return Axes(*(stored or own for stored, own in zip(request.stored, request.shape, strict=True)))


def _is_small(request: Request) -> bool:
    return request.shape.m * request.shape.n < _BUSY_AREA * request.cores


def applies(request: Request) -> bool:
    if request.is_310p or request.splits_k or request.cores_to_split_over == 1 or request.given[:2] != (None, None):
        return False
    return _is_small(request) or request.shape.m >= 128


def _shares(request: Request, parts: Axes[int], widths: Iterable[int] = ()) -> list[tuple[int, bool]]:
    """Along M and N, each with whether it stays in line. Only a size that is a multiple of a width has to."""
    a, b, shape = request.a, request.b, _stored(request)
    shares = []
    for matrix, is_row, total, count in (
        (a, a.is_transposed, shape.m, parts.m),
        (b, not b.is_transposed, shape.n, parts.n),
    ):
        matters = is_row and any(total % width == 0 for width in widths or [line_of(matrix)])
        share = share_in_lines(total, count, line_of(matrix)) if matters else ceildiv(total, count)
        shares.append((share or ceildiv(total, count), share is not None))
    return shares


def _judged(request: Request, parts: Axes[int], share: Axes[int], block: Axes[int], costs: Axes[float]) -> _Choice:
    """`costs` weigh the bytes of A, of B, and of both."""
    of_a = costs.m * request.a.dtype.nbytes(share.m * block.k) * ceildiv(share.n, block.n)
    of_b = costs.n * request.b.dtype.nbytes(share.n * block.k) * ceildiv(share.m, block.m)
    overlap = 1 - (parts.m * block.m + parts.n * block.n) / ((block.m + block.n) * request.cores)
    work = share.m * share.n * block.k / (ROWS * ROWS * request.k_unit)
    return _Choice(parts, block, work, costs.k * (of_a + of_b), overlap)


def _grids(cores: int) -> list[Axes[int]]:
    return [Axes(m, cores // m, 1) for m in divisors(cores, 1, cores)]


def standard_block(request: Request) -> Axes[int]:
    m, n = (256 if request.platform.l0c == 256 << 10 else 128), 256
    if request.a.is_transposed and request.b.is_transposed:
        m, n = 256, 128
    return Axes(request.fixed_base.m or m, request.fixed_base.n or n, 4 * request.k_unit)


def densest(request: Request, splits: Iterable[Axes[int]]) -> Axes[int]:
    block = standard_block(request)

    def judged(parts: Axes[int]) -> _Choice:
        (m, m_in_line), (n, n_in_line) = _shares(request, parts)
        return _judged(request, parts, Axes(m, n, 0), block, Axes(1, 1, 1 if m_in_line and n_in_line else 2))

    return reduce(_denser, map(judged, splits)).parts


def _small_block(request: Request, m: int, n: int) -> Axes[int]:
    k, m = min(4 * request.k_unit, align_up(_stored(request).k, 32)), min(128, align_up(m, ROWS))
    return Axes(m, min(384 if k <= 32 and m <= 64 else 256, align_up(n, ROWS)), k)


def _judged_small(request: Request, parts: Axes[int]) -> _Choice:
    shares = _shares(request, parts, _SLOWDOWN_BY_WIDTH)
    (m, _), (n, _) = shares
    of_a, of_b = (1 if in_line else _SLOWDOWN_BY_WIDTH.get(share, _WORST_SLOWDOWN) for share, in_line in shares)
    crowding = max(parts.m * parts.n / _MOST_CORES_AT_FULL_RATE, 1) if max(m, n) < 32 else 1
    return _judged(request, parts, Axes(m, n, 0), _small_block(request, m, n), Axes(of_a, of_b, crowding))


def _for_small(request: Request) -> tuple[Axes[int], Axes[int]]:
    (m, n, _), cores = request.shape, request.cores
    if m <= 128 and n >= 128 * cores:
        parts, block = Axes(1, cores, 1), _small_block(request, m, n // cores)
    elif n <= 256 and m >= 128 * cores:
        parts, block = Axes(cores, 1, 1), _small_block(request, m // cores, n)
    else:
        choices = (_judged_small(request, parts) for used in range(cores, 0, -1) for parts in _grids(used))
        parts, block, *_ = reduce(_lighter, choices)
    k = _HALF_L0_BYTES // (max(block.m, block.n) * ROW_BYTES) * request.k_unit
    return parts, block._replace(k=min(k, align_up(_stored(request).k, request.k_unit)))


def padded_block_bytes(matrix: Matrix, rows: int, k: int, is_along_k: bool) -> int:
    """In L1, where a load that transposes needs whole squares."""
    if not is_along_k and matrix.dtype == float32:
        k = align_up(k, ROWS)
    elif not is_along_k and matrix.is_narrow:
        rows = align_up(rows, ROW_BYTES * 8 // matrix.dtype.bits)
    return matrix.dtype.nbytes(rows * k)


def _in_whole_bursts(request: Request, steps: int, k: int) -> int:
    nbytes = request.a.dtype.nbytes(k)
    burst = next((burst for burst in (512, 256) if steps * nbytes > burst), None)
    if steps * k >= request.shape.k or burst is None or burst % nbytes:
        return steps
    return align_down(steps, burst // nbytes)


def halves_of_l1(request: Request, block: Axes[int]) -> Holds:
    a, b, l1 = request.a, request.b, request.platform.l1
    a_depth = l1 // 2 // (block.m * block.k) * 8 // a.dtype.bits
    b_depth = (l1 + _RESERVED_L1_BYTES) // 2 // (block.n * block.k) * 8 // b.dtype.bits
    used = a_depth * padded_block_bytes(a, block.m, block.k, not a.is_transposed)
    used += b_depth * padded_block_bytes(b, block.n, block.k, b.is_transposed)
    if used + block.n * request.bias_bytes > l1:
        a_depth, b_depth = (a_depth // 2, b_depth) if block.m <= block.n else (a_depth, b_depth // 2)
    steps = [_in_whole_bursts(request, depth // 2, block.k) for depth in (a_depth, b_depth)]
    if not min(steps):
        raise NoTilingError(f"{l1} bytes of L1 do not hold two base blocks of each operand")
    of_a, of_b = (Hold(align_down(each, min(steps)) * block.k // request.k_unit, buffers=2) for each in steps)
    return of_a, of_b


def plan_by_intensity(request: Request) -> tuple[Axes[int], Base, Holds]:
    """The parts along each axis, the base block, and what L1 holds."""
    if _is_small(request):
        parts, block = _for_small(request)
    else:
        parts, block = densest(request, _grids(request.cores)), standard_block(request)
    base = Base(block.m // ROWS, block.n // ROWS, block.k // request.k_unit)
    return parts, for_sparse(request, base), halves_of_l1(request, block)
