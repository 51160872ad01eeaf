"""The split over cores that takes the fewest base blocks on each, and then reads least."""

import math
from collections.abc import Iterator
from typing import NamedTuple

from ascsim.base.arith import align_up, ceildiv
from ascsim.hardware.fractals import FRACTAL_BYTES
from ascsim.library.matmul.tiler.divisors import divisors, rounded_up, well_divided_share
from ascsim.library.matmul.tiler.request import ROWS, SUM_BYTES, Axes, NoTilingError, Request

WHOLE = Axes(1, 1, 1)
_LONG_ROW = 16  # fractals: 512 bytes of fp16
_TINY = 32  # fractals: a tiny problem is only split along an axis that is longer
_TYPICAL_AREA, _TYPICAL_L0 = 128, 64  # fractals that L0C holds, and half of L0A


class Split(NamedTuple):
    parts: Axes[int]
    share: Axes[int]  # the fractals that a core's blocks are chosen for, which may be more than it has


class _Choice(NamedTuple):
    parts: Axes[int]
    blocks: float
    traffic: float
    has_long_rows: bool

    @property
    def rank(self) -> tuple[float, ...]:
        return self.blocks, -math.prod(self.parts), self.traffic, -self.parts.m * self.parts.n


def _typical_base(share: Axes[int], most_m: int) -> Axes[int]:
    n = min(_LONG_ROW, share.n)
    m = min(most_m, share.m, _TYPICAL_AREA // n)
    return Axes(m, n, min(_TYPICAL_L0 // max(m, n), share.k))


def _blocks(share: Axes[int]) -> int:
    m = _typical_base(share, _TYPICAL_L0).m
    n = min(share.n, _TYPICAL_AREA // m, _TYPICAL_L0)
    m = min(share.m, _TYPICAL_AREA // n, _TYPICAL_L0)
    return ceildiv(share.m, m) * ceildiv(share.n, n) * ceildiv(share.k, _TYPICAL_L0 // max(m, n))


def tscm_bytes(request: Request, share: Axes[int]) -> int:
    """What is set aside for a core's part of a B that the kernel puts in L1 itself."""
    return 2 * align_up(share.n, ceildiv(request.share_n_multiple, ROWS)) * share.k * FRACTAL_BYTES


class _Search:
    def __init__(self, request: Request) -> None:
        self.request, self.cores, self.total = request, request.cores, request.fractals
        m, n, k = self.total
        self.rounded = Axes(m, n, _rounded_k(k)) if request.splits_k else Axes(rounded_up(m), rounded_up(n), k)

    def best_parts(self) -> Axes[int]:
        best = _Choice(WHOLE, math.inf, math.inf, has_long_rows=False)
        for choice in filter(None, map(self._judged, self._candidates())):
            if self._improves(choice, best):
                best = choice._replace(has_long_rows=self._has_long_rows(choice.parts, if_possible=False))
        if self.request.b.is_in_l1 and best.blocks == math.inf:
            raise NoTilingError("no split over the cores leaves a part of B that fits TSCM")
        return best.parts

    def _improves(self, choice: _Choice, best: _Choice) -> bool:
        """Long rows in memory come before all else."""
        if self.request.b.is_transposed and not self.request.a.is_transposed:
            return self._is_better(choice, best)
        if choice.has_long_rows != best.has_long_rows:
            return choice.has_long_rows
        return self._is_better(choice, best)

    @staticmethod
    def _is_better(choice: _Choice, best: _Choice) -> bool:
        on_as_many_cores = math.prod(choice.parts) == math.prod(best.parts)
        return choice.rank < best.rank or (on_as_many_cores and choice.rank[2:] < best.rank[2:])

    def _has_long_rows(self, parts: Axes[int], if_possible: bool) -> bool:
        """Along M or N, for each operand that lies that way. `if_possible` excuses an axis that is short anyway."""
        a, b = self.request.a, self.request.b
        axes = (a.is_transposed, self.total.m, parts.m), (not b.is_transposed, self.total.n, parts.n)
        return (if_possible or parts != WHOLE) and all(
            ceildiv(total, count) >= _LONG_ROW or (if_possible and total < _LONG_ROW)
            for matters, total, count in axes
            if matters
        )

    def _candidates(self) -> Iterator[Axes[int]]:
        total, rounded, cores = self.total, self.rounded, self.cores
        squarest_m = math.sqrt(total.m / total.n * cores)
        for_m, for_n = math.ceil(squarest_m), math.ceil(cores / squarest_m)
        ms = {*self._counts(total.m, rounded.m, total.m), for_m, cores // for_n}
        ns = {*self._counts(total.n, rounded.n, total.n), for_n, cores // for_m}
        ks = self._counts(total.k, rounded.k, cores) if self.request.splits_k else [1]
        return (Axes(m, n, k) for n in sorted(ns) for m in sorted(ms) for k in ks if 0 < m * n * k <= cores)

    def _counts(self, total: int, rounded: int, most: int) -> list[int]:
        most = min(most, self.cores)
        return sorted({count for number in (total, rounded, self.cores) for count in divisors(number, 1, most)})

    def _judged(self, parts: Axes[int]) -> _Choice | None:
        total, rounded = self.total, self.rounded
        share = Axes(ceildiv(total.m, parts.m), ceildiv(total.n, parts.n), total.k // parts.k)
        if self.request.b.is_in_l1 and not self._fits_tscm(share):
            return None
        traffic = self._traffic(parts, share)
        if self.request.splits_k:
            share = share if rounded.k == total.k else share._replace(k=rounded.k // parts.k * 2)
            traffic *= share.k
        return _Choice(parts, _blocks(share), traffic, self._has_long_rows(parts, if_possible=True))

    def _fits_tscm(self, share: Axes[int]) -> bool:
        request, base = self.request, _typical_base(share, _LONG_ROW)
        columns = align_up(share.n * ROWS, align_up(request.share_n_multiple, ROWS))
        needed = tscm_bytes(request, share) + base.m * base.k * FRACTAL_BYTES + columns * request.bias_bytes
        return share.n * ROWS >= request.share_n_multiple and needed <= request.platform.l1

    def _traffic(self, parts: Axes[int], share: Axes[int]) -> float:
        """The rows of fractals that all the cores read, by how much of each operand L1 could hold."""
        (m, n, _), base, l1 = self.total, _typical_base(share, _LONG_ROW), self.request.platform.l1
        row, step = share.k * FRACTAL_BYTES, base.k * FRACTAL_BYTES
        a_once, b_once = m * parts.n, n * parts.m
        a_often, b_often = m * ceildiv(n, base.n), n * ceildiv(m, base.m)
        if min(share.m + share.n, share.m + 2 * base.n, share.n + 2 * base.m) * row <= l1:
            return a_once + b_once
        if 2 * min(base.n * row + base.m * step, base.m * row + base.n * step) > l1:
            return a_often + b_often
        if 2 * (base.m + base.n) * row <= l1:
            held_m = align_up(ceildiv(l1 - 2 * base.n * row, 2 * row), base.m)
            held_n = align_up(ceildiv(l1 - 2 * base.m * row, 2 * row), base.n)
            return min(a_once + n * ceildiv(m, held_m), b_once + m * ceildiv(n, held_n))
        keeps_a = min(share.m, 2 * base.m) * row + 2 * base.n * step <= l1
        keeps_b = min(b_often if keeps_a else share.n, 2 * base.n) * row + 2 * base.m * step <= l1
        return min(a_once + b_often if keeps_a else math.inf, b_once + a_often if keeps_b else math.inf)

    def share_for(self, parts: Axes[int]) -> Axes[int]:
        """One that divides well, if there are the cores for it."""
        total, rounded = self.total, self.rounded
        k = ceildiv(rounded.k if total.k % parts.k else total.k, parts.k)
        share = Axes(
            well_divided_share(total.m, rounded.m, parts.m), well_divided_share(total.n, rounded.n, parts.n), k
        )
        return share if math.prod(_divided(total, share)) <= self.cores else _divided(total, parts)


def _rounded_k(k: int) -> int:
    """A long K with few divisors is split as if it were the power of two below it."""
    is_poor = (k > 64 and len(divisors(k, 1, 64)) <= 2) or (k > 128 and len(divisors(k, 1, 128)) <= 4)
    return rounded_up(k) // 2 if is_poor else k


def _divided(total: Axes[int], by: Axes[int]) -> Axes[int]:
    return Axes(*map(ceildiv, total, by))


def _is_tiny(request: Request) -> bool:
    """It has fewer fractals of C than cores, and fits L0 whole."""
    (m, n, k), platform = request.fractals, request.platform
    fits = max(m, n) * k * FRACTAL_BYTES <= platform.l0a and m * n * ROWS * ROWS * SUM_BYTES <= platform.l0c
    is_ragged = request.splits_k and any(size > _TINY and size % _TINY for size in (m, n))
    return m * n <= request.cores and fits and not is_ragged


def _tiny_share(request: Request) -> Axes[int]:
    m, n, k = request.fractals
    counts = divisors(k, 2, request.cores) if request.splits_k and k > _TINY else []
    return Axes(min(m, _TINY), min(n, _TINY), ceildiv(_rounded_k(k), counts[0]) if counts else k)


def split_by_blocks(request: Request) -> Split:
    total = request.fractals
    if request.cores_to_split_over == 1:
        return Split(WHOLE, Axes(*(well_divided_share(size, rounded_up(size), 1) for size in total)))
    search = _Search(request)
    share = _tiny_share(request) if _is_tiny(request) else search.share_for(search.best_parts())
    return Split(_divided(total, share), share)
