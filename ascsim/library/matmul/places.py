"""Where a Matmul's matrices lie, and the copies that bring their parts into L1."""

from typing import Any, NamedTuple, Self

from ascsim.base.arith import align_up, ceildiv
from ascsim.base.dtypes import DataType, int8
from ascsim.base.errors import KernelError
from ascsim.hardware.fractals import c0
from ascsim.isa.copies import DATA_COPY, ND2NZ, Bursts, Nd2NzFields
from ascsim.isa.op import Op, Ref
from ascsim.library.matmul.config import CubeFormat
from ascsim.library.routine import after
from ascsim.program.instruction import Buffer
from ascsim.program.pattern import BLOCK_BYTES
from ascsim.recorder import moves
from ascsim.recorder.core import Core

MOST_GAP = 65535


class Place(NamedTuple):
    """A tensor in any memory."""

    ref: Ref
    offset: int = 0  # in GM
    bypass: bool = False
    nbytes: int = 0  # on the chip, if it is known

    @property
    def gm(self) -> moves.InGm | None:
        return moves.InGm(self.offset, self.bypass) if self.ref.memory == "GM" else None

    def after(self, nbytes: int) -> Self:
        if self.ref.memory == "GM":
            return self._replace(offset=self.offset + nbytes)
        return self._replace(ref=after(self.ref, nbytes))

    def at(self, elements: int) -> Self:
        return self.after(elements * self.ref.dtype.bits // 8)

    def viewed(self, dtype: DataType) -> Self:
        return self._replace(ref=self.ref._replace(dtype=dtype))


def start_of(buffer: Buffer, dtype: DataType) -> Ref:
    return Ref(buffer, buffer.address, dtype)


def load(core: Core, op: Op, dst: Ref, src: Place, how: Any) -> None:
    moves.copy(core, op, dst._replace(dtype=src.ref.dtype), src.ref, src.gm, (how,))


def load_row(core: Core, dst: Ref, src: Place, count: int) -> None:
    """It reads no further than the last element, where a plain copy would take whole blocks."""
    load(core, ND2NZ, dst, src, Nd2NzFields(1, 1, count, 0, count, 1, 1, 0))


class Block(NamedTuple):
    """Fractals in L1. Those of a column lie end to end."""

    ref: Ref
    rows: int  # in a column
    k_is_rows: bool

    def part(self, span: int, k: int) -> "Block":
        row, column = (k, span) if self.k_is_rows else (span, k)
        return self._replace(ref=after(self.ref, (column // c0(self.ref.dtype) * self.rows + row) * BLOCK_BYTES))


def padded_rows(rows: int, dtype: DataType, k_is_rows: bool) -> int:
    """Narrow types are transposed in squares, which are taller than a fractal."""
    return align_up(rows, max(16, c0(dtype)) if k_is_rows else 16)


def block_bytes(span: int, k: int, dtype: DataType, k_is_rows: bool) -> int:
    rows, columns = (k, span) if k_is_rows else (span, k)
    return padded_rows(rows, dtype, k_is_rows) * ceildiv(columns, c0(dtype)) * BLOCK_BYTES


class Source(NamedTuple):
    """A or B as it lies."""

    place: Place
    format: CubeFormat  # ND, NZ or VECTOR
    k_is_rows: bool
    pitch: int  # the length of a row, or for NZ the rows in a column of fractals
    may_split_rows: bool = False  # whether rows that are too far apart for one copy are taken one by one
    # Where loads cannot change a layout:
    room: Place | None = None
    uses_vector: bool = False  # to make fractals of rows
    is_turned: bool = False  # whether it is transposed on its way to L1

    @property
    def dtype(self) -> DataType:
        return self.place.ref.dtype

    def part(self, span: int, k: int) -> "Source":
        row, column = (k, span) if self.k_is_rows else (span, k)
        if self.format != CubeFormat.NZ:
            return self._replace(place=self.place.at(row * self.pitch + column))
        width = c0(self.dtype)
        if column % width:
            raise KernelError(f"Matmul cuts an NZ matrix at column {column}. Make its base sizes multiples of {width}")
        return self._replace(place=self.place.at(row * width + column * self.pitch))

    def in_l1(self, ref: Ref, span: int, k: int) -> Block:
        k_is_rows = self.k_is_rows and not self.is_turned
        rows = 1 if self.format == CubeFormat.VECTOR else padded_rows(k if k_is_rows else span, self.dtype, k_is_rows)
        return Block(ref, rows, k_is_rows)

    def copy_to(self, core: Core, dst: Block, span: int, k: int) -> None:
        rows, columns = (k, span) if self.k_is_rows else (span, k)
        if self.format == CubeFormat.NZ:
            self._copy_fractals(core, dst, align_up(rows, 16), ceildiv(columns, c0(dst.ref.dtype)))
        elif dst.ref.dtype.bits == 4:
            pairs = self._replace(place=self.place.viewed(int8), pitch=self.pitch // 2)
            pairs._copy_rows(core, dst, rows, ceildiv(columns, 2))
        else:
            self._copy_rows(core, dst, rows, columns)

    def _copy_rows(self, core: Core, dst: Block, rows: int, columns: int) -> None:
        if rows > 1 and not (self.pitch >= MOST_GAP and self.may_split_rows):
            load(core, ND2NZ, dst.ref, self.place, Nd2NzFields(1, rows, columns, 0, self.pitch, dst.rows, 1, 0))
            return
        for row in range(rows):
            fields = Nd2NzFields(1, 1, columns, 0, columns, dst.rows, 1, 0)
            load(core, ND2NZ, after(dst.ref, row * BLOCK_BYTES), self.place.at(row * self.pitch), fields)

    def _copy_fractals(self, core: Core, dst: Block, rows: int, columns: int) -> None:
        if self.pitch < rows:
            raise KernelError(f"Matmul takes {rows} rows of an NZ matrix that has {self.pitch}. Check SetOrgShape")
        if self.pitch - rows < MOST_GAP:
            load(core, DATA_COPY, dst.ref, self.place, Bursts(columns, rows, self.pitch - rows, dst.rows - rows))
            return
        for column in range(columns):
            src = self.place.after(column * self.pitch * BLOCK_BYTES)
            load(core, DATA_COPY, after(dst.ref, column * dst.rows * BLOCK_BYTES), src, Bursts(1, rows, 0, 0))
