"""All that a host can tell the search."""

from enum import IntEnum
from typing import Generic, NamedTuple, Self, TypeVar

from ascsim.base.arith import ceildiv
from ascsim.base.dtypes import DataType, float32
from ascsim.base.errors import AscsimError
from ascsim.hardware.chip import Chip, family_of
from ascsim.hardware.fractals import c0
from ascsim.library.matmul.config import CubeFormat
from ascsim.recorder.positions import TPosition

T = TypeVar("T")

ROWS = 16  # of a fractal
ROW_BYTES = 32
SUM_BYTES = 4  # of an element in L0C
SCALE_BYTES = 8  # of a column's factor for dequantising


class NoTilingError(AscsimError):
    """No tiling meets the request. GetTiling then returns -1."""


class MatrixTraverse(IntEnum):
    NOSET = 0
    FIRSTM = 1
    FIRSTN = 2


class MatrixMadType(IntEnum):
    NORMAL = 0
    HF32 = 1
    MXMODE = 2


class DequantType(IntEnum):
    SCALAR = 0
    TENSOR = 1


class ScheduleType(IntEnum):
    INNER_PRODUCT = 0
    OUTER_PRODUCT = 1
    N_BUFFER_33 = 2


class Axes(NamedTuple, Generic[T]):
    m: T
    n: T
    k: T


UNSET: Axes[int | None] = Axes(None, None, None)


class Matrix(NamedTuple):
    position: TPosition = TPosition.GM
    format: CubeFormat = CubeFormat.ND
    dtype: DataType = float32
    is_transposed: bool = False

    @property
    def is_in_l1(self) -> bool:
        return self.position == TPosition.TSCM

    @property
    def is_narrow(self) -> bool:
        return self.dtype.bits <= 8


class Platform(NamedTuple):
    """The architecture, and the bytes of each memory that the Matmul object may use."""

    architecture: str
    l1: int
    l0a: int
    l0b: int
    l0c: int
    ub: int
    bias_table: int

    @classmethod
    def of(cls, chip: Chip) -> Self:
        l1, ub = chip.l1_bytes - chip.reserved_bytes, chip.ub_bytes - chip.reserved_bytes
        return cls(family_of(chip), l1, chip.l0a_bytes, chip.l0b_bytes, chip.l0c_bytes, ub, chip.bias_table_bytes)


class MatmulConfigParams(NamedTuple):
    mm_config_type: int = 1  # 0 for the Norm template, and 1 for MDL
    enable_l1_cache_ub: bool = False
    schedule_type: ScheduleType = ScheduleType.INNER_PRODUCT
    traverse: MatrixTraverse = MatrixTraverse.NOSET
    en_vec_nd2nz: bool = False


class Layout(NamedTuple):
    """Of a batch of matrices."""

    b: int = 0
    s: int = 0
    n: int = 0
    g: int = 0
    d: int = 0


class Request(NamedTuple):
    platform: Platform
    a: Matrix = Matrix()
    b: Matrix = Matrix()
    c: Matrix = Matrix()
    bias: Matrix = Matrix()
    has_bias: bool = False
    stored: Axes[int | None] = UNSET  # the matrices as they lie in memory; its k is that of A
    stored_k_b: int | None = None
    given: Axes[int | None] = UNSET  # the part of them to multiply
    fixed_share: Axes[int | None] = UNSET  # of one core
    fixed_base: Axes[int | None] = UNSET
    cores: int = 1
    splits_k: bool = False
    share_n_multiple: int = 1
    is_sparse: bool = False
    dequant: DequantType = DequantType.SCALAR
    mad: MatrixMadType = MatrixMadType.NORMAL
    config: MatmulConfigParams = MatmulConfigParams()
    a_layout: Layout = Layout()
    b_layout: Layout = Layout()
    c_layout: Layout = Layout()
    batches: int = 0
    is_plain_batch: bool = False  # its matrices lie one after another, and need not fit L1 together

    @property
    def shape(self) -> Axes[int]:
        """Of the product, in elements."""
        return _first_set(self.given, self.stored)

    @property
    def shape_to_split(self) -> Axes[int]:
        return _first_set(self.fixed_share, self.given, self.stored)

    @property
    def cores_to_split_over(self) -> int:
        return self.cores if self.fixed_share == UNSET else 1

    @property
    def fractals(self) -> Axes[int]:
        m, n, k = self.shape_to_split
        return Axes(ceildiv(m, ROWS), ceildiv(n, ROWS), ceildiv(k, self.k_unit))

    @property
    def k_unit(self) -> int:
        return c0(self.a.dtype)

    @property
    def is_a2(self) -> bool:
        return self.platform.architecture == "A2"

    @property
    def is_310p(self) -> bool:
        return self.platform.architecture == "310P"

    @property
    def is_mdl(self) -> bool:
        return self.config.mm_config_type == 1

    @property
    def bias_bytes(self) -> int:
        """For each column."""
        return self.bias.dtype.sizeof() * self.has_bias

    @property
    def scale_bytes(self) -> int:
        """For each column."""
        return SCALE_BYTES * (self.dequant == DequantType.TENSOR)


def _first_set(*choices: Axes[int | None]) -> Axes[int]:
    return Axes(*(next((size for size in axis if size is not None), 0) for axis in zip(*choices, strict=True)))
