"""The base block: what one Mmad multiplies."""

from collections.abc import Iterator
from typing import Literal, NamedTuple

from ascsim.base.arith import align_up, ceildiv
from ascsim.base.dtypes import float32
from ascsim.hardware.fractals import FRACTAL_BYTES
from ascsim.library.matmul.config import CubeFormat
from ascsim.library.matmul.tiler.divisors import sizes_near
from ascsim.library.matmul.tiler.request import ROW_BYTES, ROWS, SUM_BYTES, Axes, NoTilingError, Request

Axis = Literal["m", "n"]

_MOST = 64  # fractals along any axis
_SQUARE = 11  # the side of a square that fills 128 KB of L0C
_SPARSE_K = 64  # elements
_L0A_BYTES_A_CYCLE, _L0B_BYTES_A_CYCLE, _LEAST_LOAD_CYCLES = 256, 128, 6


class Base(NamedTuple):
    """Its size in fractals, and the buffers that it has in L0A, L0B and L0C."""

    m: int
    n: int
    k: int
    a_buffers: int = 2
    b_buffers: int = 2
    c_buffers: int = 1


class _Merit(NamedTuple):
    traffic: int
    work: int
    area: int
    loads: int  # instructions from L1
    hides_loads: bool

    def beats(self, other: "_Merit") -> bool:
        if self.hides_loads != other.hides_loads:
            return self.hides_loads
        if self.traffic != other.traffic:
            return self.traffic < other.traffic
        if self.work == other.work:
            return self.loads < other.loads
        return self.work > other.work and self.work * self.area >= other.work * other.area


class _Search:
    def __init__(self, request: Request, share: Axes[int]) -> None:
        self.request, self.share = request, share
        platform, fixed = request.platform, request.fixed_base
        self.buffers = {"m": _buffers(fixed.m, platform.l0a), "n": _buffers(fixed.n, platform.l0b)}
        self.room = {
            axis: _MOST if matrix.is_in_l1 else min(platform.l1, l0 // self.buffers[axis]) // FRACTAL_BYTES
            for axis, matrix, l0 in (("m", request.a, platform.l0a), ("n", request.b, platform.l0b))
        }
        self.area = platform.l0c // (ROWS * ROWS * SUM_BYTES)
        self.multiple = {"m": 1, "n": 2 if request.b.is_narrow else 1}
        self.extent = {"m": share.m, "n": align_up(share.n, self.multiple["n"])}

    def best(self, first: Axis, second: Axis) -> Base | None:
        chosen: tuple[Base, _Merit] | None = None
        for base in filter(self._is_allowed, self._candidates(first, second)):
            merit = self._merit(base)
            if chosen is None or merit.beats(chosen[1]):
                chosen = base, merit
        return chosen[0] if chosen else None

    def _candidates(self, first: Axis, second: Axis) -> Iterator[Base]:
        for outer in self._sizes(first, _SQUARE, _MOST, min(self.area, self.room[first])):
            most = min(self.area // outer, self.room[second])
            for inner in self._sizes(second, most, most, min(most, self.room[first])):
                m, n = (outer, inner) if first == "m" else (inner, outer)
                most_k = min(self.room["m"] // m, self.room["n"] // n)
                for k in sorted(sizes_near(self.share.k, most_k, most_k, _MOST), reverse=True):
                    if k <= most_k:
                        yield Base(m, n, max(k, self._k_multiple), self.buffers["m"], self.buffers["n"])

    def _sizes(self, axis: Axis, target: int, most: int, limit: int) -> list[int]:
        request = self.request
        if axis == "n" and request.has_bias:
            columns = request.platform.bias_table // (ROWS * SUM_BYTES) if request.is_a2 else _MOST
            target, most, limit = min(target, columns), min(most, columns), min(limit, _MOST)
        if fixed := getattr(request.fixed_base, axis):
            sizes = {ceildiv(fixed, ROWS)}
        else:
            sizes = {align_up(size, self.multiple[axis]) for size in sizes_near(self.extent[axis], target, most)}
        return sorted((size for size in sizes if size <= min(limit, self.extent[axis])), reverse=True)

    @property
    def _k_multiple(self) -> int:
        """NZ fp32 that is stored along K comes in pairs of fractals."""
        a, b = self.request.a, self.request.b
        along_k = [matrix for matrix, is_so in ((a, a.is_transposed), (b, not b.is_transposed)) if is_so]
        return 1 + any(matrix.dtype == float32 and matrix.format == CubeFormat.NZ for matrix in along_k)

    def _is_allowed(self, base: Base) -> bool:
        request = self.request
        wide = 8 if float32 in (request.a.dtype, request.b.dtype) else 16
        is_needlessly_narrow = request.fixed_base.n is None and base.n < wide <= self.share.n
        fits = self._fits_l0_when_padded(base) and self._l1_bytes(base) <= request.platform.l1
        return fits and not is_needlessly_narrow and base.k % self._k_multiple == 0

    def _fits_l0_when_padded(self, base: Base) -> bool:
        """A transposing load moves whole squares, which for fp32 and for narrow types are two fractals."""
        a, b, platform = self.request.a, self.request.b, self.request.platform
        m, n, k = base.m, base.n, base.k
        if a.dtype == float32:
            in_a, in_b = m * _even(k, a.is_transposed), n * _even(k, a.is_transposed or not b.is_transposed)
        elif a.is_narrow:
            in_a, in_b = _even(m, a.is_transposed) * k, _even(n, not b.is_transposed) * k
        else:
            return True
        return 2 * in_a * FRACTAL_BYTES <= platform.l0a and 2 * in_b * FRACTAL_BYTES <= platform.l0b

    def _l1_bytes(self, base: Base) -> int:
        request = self.request
        rows = base.m * (not request.a.is_in_l1) + base.n * (not request.b.is_in_l1)
        bias = request.bias_bytes if request.is_a2 and not request.bias.is_in_l1 else 0
        return rows * base.k * FRACTAL_BYTES + base.n * ROWS * (bias + request.scale_bytes)

    def _merit(self, base: Base) -> _Merit:
        m, n, k = base.m, base.n, base.k
        loads = (m * k * FRACTAL_BYTES // _L0A_BYTES_A_CYCLE, n * k * FRACTAL_BYTES // _L0B_BYTES_A_CYCLE)
        load_cycles = sum(max(cycles, _LEAST_LOAD_CYCLES) for cycles in loads)
        return _Merit(self._traffic(base), m * n * k, m * n, load_count(base), load_cycles < m * n * k)

    def _traffic(self, base: Base) -> int:
        """The rows of fractals that go into L0."""
        (m, n, k), platform = self.share, self.request.platform
        if m * k * FRACTAL_BYTES <= platform.l0a or n * k * FRACTAL_BYTES <= platform.l0b:
            return m + n
        of_a, of_b = m * ceildiv(n, base.n), n * ceildiv(m, base.m)
        return min(n + of_a, m + of_b) if base.k >= k else of_a + of_b


def _even(fractals: int, is_needed: bool) -> int:
    return align_up(fractals, 1 + is_needed)


def _buffers(fixed_rows: int | None, l0_bytes: int) -> int:
    return 1 if fixed_rows and fixed_rows * ROW_BYTES > l0_bytes // 2 else 2


def load_count(base: Base) -> int:
    """The instructions that bring a base block from L1."""
    return (base.k if base.n > 1 else 1) + (base.m if base.k > 1 else 1)


def for_sparse(request: Request, base: Base) -> Base:
    """A sparse B is loaded 64 elements of K at a time."""
    if not request.is_sparse:
        return base
    k = max(base.k * request.k_unit // _SPARSE_K, 1) * _SPARSE_K // request.k_unit
    a_buffers = base.a_buffers if 2 * base.m * k * FRACTAL_BYTES <= request.platform.l0a else 1
    b_buffers = base.b_buffers if 2 * base.n * k * FRACTAL_BYTES <= request.platform.l0b else 1
    return Base(base.m, base.n, k, a_buffers, b_buffers)


def choose_base(request: Request, share: Axes[int]) -> Base:
    """The block that moves least into L0, of those whose Mmad hides its loads."""
    search = _Search(request, share)
    base = search.best("n", "m") or search.best("m", "n")
    if base is None:
        fixed = [f"base{axis} {size}" for axis, size in zip("MN", request.fixed_base, strict=False) if size]
        raise NoTilingError(
            f"no base block {'with ' + ' and '.join(fixed) + ' ' if fixed else ''}fits the buffers and a core's "
            f"share of {share.m * ROWS} x {share.n * ROWS}"
        )
    return for_sparse(request, base)
