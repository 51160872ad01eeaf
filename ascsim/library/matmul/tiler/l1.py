"""How much of each operand is held in L1."""

from collections.abc import Iterator
from typing import NamedTuple

from ascsim.base.arith import align_down, align_up, ceildiv
from ascsim.base.dtypes import float32, int8
from ascsim.hardware.fractals import FRACTAL_BYTES
from ascsim.library.matmul.config import CubeFormat
from ascsim.library.matmul.tiler.divisors import largest_divisor
from ascsim.library.matmul.tiler.l0 import Base, load_count
from ascsim.library.matmul.tiler.request import ROWS, Axes, Matrix, NoTilingError, Request
from ascsim.library.matmul.tiler.ub import staged_bytes

A, B = 0, 1
_WORTHWHILE_LOAD = 32  # fractals


class Hold(NamedTuple):
    """One load of an operand into L1: its fractals along K, its base blocks along M or N, and its buffers."""

    k: int
    blocks: int = 1
    buffers: int = 1


Holds = tuple[Hold, Hold]  # of A and of B


class _Plan(NamedTuple):
    holds: Holds
    traffic: int  # rows of fractals that come from GM

    @property
    def rank(self) -> tuple[int, int]:
        return self.traffic, -sum(hold.blocks for hold in self.holds)


class _Side(NamedTuple):
    """An operand, in fractals along its own axis, which is M or N."""

    matrix: Matrix
    extent: int
    base: int
    k_multiple: int
    is_along_k: bool  # its rows in memory are

    @property
    def blocks(self) -> int:
        return ceildiv(self.extent, self.base)

    def nbytes(self, hold: Hold) -> int:
        return align_up(hold.k, self.k_multiple) * hold.blocks * self.base * hold.buffers * FRACTAL_BYTES

    def padded_bytes(self, hold: Hold) -> int:
        """What is allowed for it, in case that loads pad it."""
        dtype = self.matrix.dtype
        may_double = dtype == float32 or (dtype == int8 and not self.is_along_k)
        return 0 if self.matrix.is_in_l1 else self.nbytes(hold) * (1 + may_double)


def _with(holds: Holds, side: int, **changes: int) -> Holds:
    changed = holds[side]._replace(**changes)
    return (changed, holds[B]) if side == A else (holds[A], changed)


class _Search:
    def __init__(self, request: Request, share: Axes[int], base: Base) -> None:
        self.request, self.base, self.k, self.l1 = request, base, share.k, request.platform.l1
        a, b = request.a, request.b
        has_fp32 = float32 in (a.dtype, b.dtype)
        self.sides = (
            _Side(a, share.m, base.m, 1 + (has_fp32 and a.is_transposed), not a.is_transposed),
            _Side(b, share.n, base.n, 1 + (has_fp32 and (a.is_transposed or not b.is_transposed)), b.is_transposed),
        )
        self.steps = ceildiv(share.k, base.k)
        self.goes_through_ub = request.is_310p and request.is_mdl and request.config.en_vec_nd2nz

    def plans(self, k_to_cover: int) -> Iterator[_Plan | None]:
        """Of equals, the last is best."""
        a, b = self.request.a, self.request.b
        if not a.is_in_l1 and not b.is_in_l1:
            yield self._neither_whole()
        if self.steps * self.base.k >= k_to_cover or (a.format, b.format) != (CubeFormat.ND, CubeFormat.ND):
            yield from (self._one_whole(A, B), self._one_whole(B, A), self._both_whole())

    def _bias_bytes(self, holds: Holds) -> int:
        return holds[B].blocks * self.base.n * ROWS * self.request.bias_bytes * holds[B].buffers

    def _column_bytes(self, holds: Holds) -> int:
        return self._bias_bytes(holds) + holds[B].blocks * self.base.n * ROWS * self.request.scale_bytes

    def _fits_l1(self, holds: Holds) -> bool:
        of_a, of_b = (side.padded_bytes(hold) for side, hold in zip(self.sides, holds, strict=True))
        columns = self._column_bytes(holds) - self._bias_bytes(holds) * self.request.bias.is_in_l1
        return of_a + (of_b * 5 // 8 if self.request.is_sparse else of_b) + columns <= self.l1

    def _ub_bytes(self, holds: Holds, side: int) -> int:
        own, hold = self.sides[side], holds[side]
        if not self.goes_through_ub or own.matrix.format != CubeFormat.ND:
            return 0
        rows, k = hold.blocks * own.base * ROWS, align_up(hold.k, self.base.k) * self.request.k_unit
        return staged_bytes(own.matrix, rows, k, own.is_along_k, rows * k)

    def _fits(self, holds: Holds) -> bool:
        return self._fits_l1(holds) and self._ub_bytes(holds, A) + self._ub_bytes(holds, B) <= self.request.platform.ub

    def _room(self, holds: Holds, side: int, taken: int | None = None) -> int:
        """What the other operand leaves for this one."""
        other = 1 - side
        taken = self.sides[other].nbytes(holds[other]) if taken is None else taken
        room = self.l1 - taken - self._column_bytes(holds)
        return min(room, self.request.platform.ub - self._ub_bytes(holds, other)) if self.goes_through_ub else room

    def _worthwhile_steps(self, side: int) -> int:
        """Longer loads than this are thought to gain nothing."""
        by_size = ceildiv(ceildiv(_WORTHWHILE_LOAD, self.sides[side].base), self.base.k)
        return max(_WORTHWHILE_LOAD // load_count(self.base), by_size)

    def _k_within(self, holds: Holds, side: int, room: int) -> int:
        own = self.sides[side]
        return align_down(room // (own.base * holds[side].buffers * FRACTAL_BYTES), own.k_multiple)

    def _even_k(self, k: int, most_steps: int, least_steps: int = 1) -> int:
        """Cut down so that all loads along K are alike."""
        steps = max(min(min(k, self.k) // self.base.k, most_steps), least_steps)
        return largest_divisor(self.steps, steps) * self.base.k

    def _blocks_within(self, holds: Holds, side: int, room: int, bias_rows: int) -> int:
        own = self.sides[side]
        bias = bias_rows * own.base * FRACTAL_BYTES if side == B else 0
        return room // (own.nbytes(holds[side]._replace(blocks=1)) + bias)

    def _whole(self, side: int) -> Hold:
        return Hold(self.steps * self.base.k, self.sides[side].blocks)

    def _from_gm(self, side: int) -> int:
        return 0 if self.sides[side].matrix.is_in_l1 else self.sides[side].extent

    def _both_whole(self) -> _Plan | None:
        holds = self._whole(A), self._whole(B)
        traffic = self._from_gm(A) + self._from_gm(B)
        return _Plan(holds, traffic) if self._fits(holds) or not traffic else None

    def _one_whole(self, kept: int, streamed: int) -> _Plan | None:
        holds = _with((self._whole(A), self._whole(B)), streamed, k=self.base.k, blocks=1)
        own, other = self.sides[kept], self.sides[streamed]
        if other.matrix.is_in_l1 or not self._fits_l1(holds) or self._ub_bytes(holds, kept) >= self.request.platform.ub:
            return None
        if self._fits_l1(doubled := _with(holds, streamed, buffers=2)) and not self.goes_through_ub:
            holds = doubled
        taken = 0 if own.matrix.is_in_l1 else own.nbytes(holds[kept])
        k = self._k_within(holds, streamed, self._room(holds, streamed, taken))
        holds = _with(holds, streamed, k=self._even_k(k, self._worthwhile_steps(streamed), least_steps=0))
        if holds[streamed].k != self.k:
            return _Plan(holds, self._from_gm(kept) + own.blocks * other.extent) if holds[streamed].k else None
        room = self.l1 - taken - (self._bias_bytes(holds) if streamed == A else 0)
        blocks = largest_divisor(other.blocks, self._blocks_within(holds, streamed, room, self.request.has_bias))
        holds = _with(holds, streamed, blocks=blocks)
        if blocks * other.base == other.extent or (streamed == A and blocks == other.blocks):
            holds = _with(holds, streamed, buffers=1)
        return _Plan(holds, self._from_gm(kept) + other.extent) if blocks else None

    def _neither_whole(self) -> _Plan:
        holds = self._buffered()
        if self.base.k != self.k:
            holds = self._nested(self._lengthened(holds))
        return self._widened(holds)

    def _buffered(self) -> Holds:
        """One base block of each, with as many second buffers as fit."""

        def at(k_of_b: int) -> Holds:
            choices = [(Hold(self.base.k, 1, a), Hold(k_of_b, 1, b)) for a, b in ((2, 2), (2, 1), (1, 1))]
            return _with(next(filter(self._fits, choices), choices[-1]), B, k=self.base.k)

        holds = at(k_of_b=2)
        streams = self.sides[A].extent != self.base.m and self.k > self.base.k
        return at(self.base.k) if streams and not self._fits(_with(holds, B, k=self.k)) else holds

    def _lengthened(self, holds: Holds) -> Holds:
        """Along K. An operand whose rows run along K comes first, as it gains longer bursts."""
        a, b = self.sides
        if not a.is_along_k and not b.is_along_k:
            return self._lengthened_together(holds)
        first, second = (A, B) if not b.is_along_k or (a.is_along_k and a.base > b.base) else (B, A)
        own, dear = self.sides[first], self._allowance(second) * self.sides[second].base * holds[second].buffers
        unit = own.base * holds[first].buffers * FRACTAL_BYTES
        holds = _with(holds, first, k=self._even_k(self._room(holds, first, dear * self.base.k) // unit, self.steps))
        k = self._room(holds, second, holds[first].k * unit) // dear
        return _with(holds, second, k=self._even_k(k, self._worthwhile_steps(second)))

    def _allowance(self, side: int) -> int:
        """The bytes that a fractal of the second operand is charged: for some types, a whole base block's K."""
        own, dtype = self.sides[side], self.request.a.dtype
        multiple = max(ROWS, self.request.k_unit)
        k_bytes = dtype.nbytes(align_up(self.base.k * self.request.k_unit, multiple))
        if own.matrix.dtype == float32 and (side == B or not own.is_along_k):
            return ROWS * k_bytes
        if own.matrix.is_narrow and not own.is_along_k:
            return multiple * k_bytes
        return ROWS * k_bytes if own.matrix.is_narrow and side == A else FRACTAL_BYTES

    def _lengthened_together(self, holds: Holds) -> Holds:
        if self._fits_l1(long := _with(holds, B, k=self.k)):
            k = self._k_within(long, A, self._room(long, A))
            return _with(long, A, k=self._even_k(k, self._worthwhile_steps(A)))
        room = self.l1 - self._column_bytes(holds)
        rows = sum(side.base * hold.buffers for side, hold in zip(self.sides, holds, strict=True))
        usable = min(room, self.request.platform.ub) if self.goes_through_ub else room
        k = min(align_down(usable // (rows * FRACTAL_BYTES), self.base.k), self.k)
        k -= align_up(k, self.sides[A].k_multiple) * rows * FRACTAL_BYTES > room
        k = self._even_k(k, max(map(self._worthwhile_steps, (A, B))), least_steps=0)
        if not k:
            raise NoTilingError(f"{self.l1} bytes of L1 do not hold a base block of each operand")
        return _with(_with(holds, A, k=k), B, k=k)

    def _nested(self, holds: Holds) -> Holds:
        """The longer load along K is cut to a multiple of the shorter."""
        longer, short, long = int(holds[B].k > holds[A].k), *sorted(hold.k for hold in holds)
        if long % short == 0:
            return holds
        return _with(holds, longer, k=max(k for k in range(short, long, short) if k == short or self.k % k == 0))

    def _widened(self, holds: Holds) -> _Plan:
        """An operand that is held for all of K takes more blocks along its own axis."""
        a, b = self.sides
        a_first = self._grown(self._grown(holds, A), B)
        b_first = self._grown(holds, B)
        b_first = _with(self._grown(_with(b_first, B, k=self.k), A), B, k=holds[B].k)
        rereads_of_b = b.extent * ceildiv(a.blocks, a_first[A].blocks)
        by_a = _Plan(a_first, a.extent + rereads_of_b)
        by_b = _Plan(b_first, b.extent + a.extent * ceildiv(b.blocks, b_first[B].blocks))
        match [hold.k >= self.k for hold in holds]:
            case [True, True]:
                return by_a if by_a.traffic < by_b.traffic else by_b
            case [True, False]:
                return by_a._replace(holds=_with(a_first, B, blocks=1))
            case [False, True]:
                return by_b._replace(holds=_with(b_first, A, blocks=1))
        return _Plan(holds, rereads_of_b + a.extent * ceildiv(b.blocks, a_first[B].blocks))

    def _grown(self, holds: Holds, side: int) -> Holds:
        most = self._blocks_within(holds, side, self._room(holds, side), ceildiv(self.request.bias_bytes, 2))
        return _with(holds, side, blocks=largest_divisor(self.sides[side].blocks, max(most, 1)))


def choose_holds(request: Request, share: Axes[int], base: Base, k_parts: int) -> Holds:
    """Whichever reads least from GM: both operands whole in L1, one of them, or neither."""
    k_to_cover = ceildiv(ceildiv(request.shape.k, request.k_unit), k_parts)
    plans = [plan for plan in _Search(request, share, base).plans(k_to_cover) if plan]
    if not plans:
        raise NoTilingError(f"{request.platform.l1} bytes of L1 leave no room beside the operand in TSCM")
    return min(reversed(plans), key=lambda plan: plan.rank).holds
