"""What a kernel has told a Matmul object about the product in hand, and the order of its tiles."""

from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from ascsim.base.arith import align_up, ceildiv
from ascsim.base.errors import KernelError
from ascsim.hardware.fractals import c0
from ascsim.library.matmul.config import CubeFormat, Declaration, IterateOrder, MatmulPolicy, MatmulType
from ascsim.library.matmul.cube_tiling import TCubeTiling
from ascsim.library.matmul.places import Place, Source
from ascsim.recorder.core import Core


class Shape(NamedTuple):
    m: int = 0
    n: int = 0
    k: int = 0


class WholeShape(NamedTuple):
    """Of the matrices that the operands are parts of, which gives their pitches."""

    m: int = 0
    n: int = 0
    k_a: int = 0
    k_b: int = 0
    n_c: int = 0  # the width of C, if it is not n


class Input(NamedTuple):
    place: Place
    is_transposed: bool
    turn: int  # it rises each time that the kernel sets this operand, whose bytes may then be new


class Side(NamedTuple):
    """A or B in a product. Its *span* is its other axis than k: m for A, and n for B."""

    operand: MatmulType
    given: Input
    k_is_rows: bool
    span: int
    k: int
    whole_span: int
    whole_k: int
    room: Place | None


def source_of(core: Core, declared: Declaration, side: Side) -> Source:
    source = _as_it_lies(core, declared, side)
    if core.chip.loads_nd_as_nz or side.operand.memory == "L1":
        return source
    is_turned = source.k_is_rows and source.dtype.bits == 8 and core.architecture.transposes_only_16_bits
    if is_turned and source.place.ref.memory == "UB":
        raise KernelError(
            f"on {core.chip.name}, ascsim's Matmul takes an 8-bit operand from UB only with k along its rows"
        )
    return source._replace(room=side.room, uses_vector=declared.config.en_vec_nd2nz, is_turned=is_turned)


def _as_it_lies(core: Core, declared: Declaration, side: Side) -> Source:
    operand, place, is_950 = side.operand, side.given.place, core.architecture.loads_fractals_by_column
    if operand.format == CubeFormat.VECTOR:
        return Source(place, CubeFormat.VECTOR, False, 1)
    k_is_rows = side.k_is_rows != (operand.format == CubeFormat.COLUMN_MAJOR)
    rows, columns = (side.whole_k, side.whole_span) if k_is_rows else (side.whole_span, side.whole_k)
    if operand.memory == "L1" and not (declared.config.loads_several and (is_950 or declared.has_constant_tiling)):
        rows = side.k if k_is_rows else side.span  # the library then takes this core's part to be all that is there
    if operand.memory == "L1" or operand.format == CubeFormat.NZ:
        return Source(place, CubeFormat.NZ, k_is_rows, align_up(rows, 16))
    if operand.memory == "UB" and core.architecture.cube_reaches_ub:  # only this core's part, in rows of whole blocks
        columns = align_up(side.span if k_is_rows else side.k, c0(operand.dtype))
    return Source(place, CubeFormat.ND, k_is_rows, columns, declared.config.intrinsics_check and not is_950)


class Problem(NamedTuple):
    shape: Shape = Shape()
    whole: WholeShape = WholeShape()
    a: Input | None = None
    b: Input | None = None
    bias: Place | None = None
    scale: int | Place | None = None  # a quantisation word, or one for each column
    room: Place | None = None  # the UB that the kernel lends it, on a chip that needs some

    @property
    def inputs(self) -> tuple[Input, Input]:
        if self.a is None or self.b is None:
            raise KernelError(f"this Matmul has no {'B' if self.a else 'A'}. Call SetTensorA and SetTensorB first")
        return self.a, self.b

    def sides(self, declared: Declaration) -> tuple[Side, Side]:
        (a, b), (m, n, k), whole = self.inputs, self.shape, self.whole
        return (
            Side(declared.a, a, a.is_transposed, m, k, whole.m, whole.k_a, self.room),
            Side(declared.b, b, not b.is_transposed, n, k, whole.n, whole.k_b, self.room),
        )


class Tile(NamedTuple):
    """One base block of C."""

    row: int
    column: int
    k_step: int | None = None  # if it is only the partial sum of one base block along k

    def extent(self, shape: Shape, tiling: TCubeTiling) -> tuple[int, int]:
        m, n = tiling.base_m, tiling.base_n
        return min(m, shape.m - self.row * m), min(n, shape.n - self.column * n)

    def is_wanted(self, policy: MatmulPolicy) -> bool:
        if policy == MatmulPolicy.TrianUpperMatmulPolicy:
            return self.row <= self.column
        return policy != MatmulPolicy.TrianLowerMatmulPolicy or self.row >= self.column


def goes_down_first(declared: Declaration, tiling: TCubeTiling) -> bool:
    order = declared.config.iterate_order
    return (tiling.iterate_order if order == IterateOrder.UNDEF else order) == IterateOrder.ORDER_M


def tiles_of(declared: Declaration, tiling: TCubeTiling, shape: Shape) -> tuple[Tile, ...]:
    rows, columns = ceildiv(shape.m, tiling.base_m), ceildiv(shape.n, tiling.base_n)
    down_first = goes_down_first(declared, tiling)
    tiles = _in_order(rows, columns, max(1, tiling.step_n if down_first else tiling.step_m), down_first)
    if not declared.config.is_partial_output:
        return tiles
    return tuple(tile._replace(k_step=step) for tile in tiles for step in range(ceildiv(shape.k, tiling.base_k)))


@lru_cache(maxsize=64)
def _in_order(rows: int, columns: int, step: int, down_first: bool) -> tuple[Tile, ...]:
    if down_first:
        return tuple(Tile(row, column) for row, column in _in_bands(rows, columns, step))
    return tuple(Tile(row, column) for column, row in _in_bands(columns, rows, step))


def _in_bands(length: int, breadth: int, step: int) -> Iterator[tuple[int, int]]:
    """Along a band that is `step` tiles broad, and across it at each place."""
    for band in range(0, breadth, step):
        for along in range(length):
            for across in range(band, min(band + step, breadth)):
                yield along, across
