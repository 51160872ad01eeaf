"""A cube core's buffers, and a product of two matrices in L1 that goes to GM."""

from itertools import product
from typing import NamedTuple

from ascsim import lang as asc
from ascsim.base.arith import chunks
from ascsim.workloads import cube_moves
from ascsim.workloads.buffers import MAX_REPEATS
from ascsim.workloads.flags import hand_over

from .config import BASE, Config, padded
from .exits import exit_of

E, P = asc.HardEvent, asc.TPosition


class Matrix(NamedTuple):
    """In L1, as fractals. A product has k along the rows of an operand, or down its columns if it is `turned`."""

    tensor: asc.LocalTensor
    rows: int
    columns: int
    fills_in_strips: bool  # or else only in one run of fractals
    is_turned: bool = False

    @classmethod
    def allocate(cls, l1: asc.LocalMemAllocator, config: Config, rows: int, columns: int, name: str) -> "Matrix":
        return cls(l1.alloc(config.dtype, padded(rows) * padded(columns), name=name), rows, columns, config.split_cores)

    @property
    def turned(self) -> "Matrix":
        return self._replace(is_turned=True)

    @property
    def shape(self) -> tuple[int, int]:
        """m or n, and k."""
        return (self.columns, self.rows) if self.is_turned else (self.rows, self.columns)

    @asc.replayable
    def load(self, src: asc.GlobalTensor, pitch: int | None = None, valid: int | None = None) -> None:
        """Rows past the `valid` ones become zeros."""
        valid, height = valid or self.rows, padded(self.rows)
        if valid < self.rows:
            self._clear(valid)
        cube_moves.load_nd(
            self.tensor, src, rows=valid, columns=self.columns, pitch=pitch or self.columns, dst_rows=height
        )

    def _clear(self, first_row: int) -> None:
        height, strips = padded(self.rows), padded(self.columns) // 16
        if self.fills_in_strips:
            asc.fill(self.tensor[16 * first_row], asc.InitConstValueParams(strips, height - first_row, first_row, 0))
            return
        for first, fractals in chunks(strips * height // 16, MAX_REPEATS):
            asc.fill(self.tensor[256 * first], asc.InitConstValueParams(fractals, 0, 0, 0))

    def extract(self, dst: asc.LocalTensor, outer: tuple[int, int], k: tuple[int, int]) -> None:
        """Move a part to L0A or L0B, given as (start, length) along m or n, and along k."""
        cube_moves.load_l0(
            dst,
            self.tensor,
            rows=outer[1],
            k=k[1],
            src_rows=padded(self.rows),
            transposed=self.is_turned,
            first_row=outer[0],
            first_k=k[0],
        )


class Cube:
    """As in the public kernel, no buffer is doubled, so the pipes mostly take turns."""

    def __init__(self, config: Config) -> None:
        l1, dtype, size = asc.LocalMemAllocator(P.A1), config.dtype, config.chunk
        self.keys = Matrix.allocate(l1, config, size, config.dk, "keys")
        self.queries = Matrix.allocate(l1, config, size, config.dk, "queries or w")
        self.values = Matrix.allocate(l1, config, size, config.dv, "values")
        self.square = Matrix.allocate(l1, config, size, size, "token by token")
        self.state = Matrix.allocate(l1, config, config.dv, config.dk, "state in L1")
        self.l0a = asc.LocalTensor(dtype, P.A2, 0, BASE**2, name="L0A tile")
        self.l0b = asc.LocalTensor(dtype, P.B2, 0, BASE**2, name="L0B tile")
        self.l0c = asc.LocalTensor(asc.float32, P.CO1, 0, BASE**2, name="L0C tile")
        self.exit = exit_of(config)

    def multiply(
        self, dst: asc.GlobalTensor, a: Matrix, b: Matrix, pitch: int | None = None, valid: int | None = None
    ) -> None:
        """Store the first `valid` rows of the product."""
        (m, depth), (n, _) = a.shape, b.shape
        pitch = pitch or n
        hand_over(E.MTE2_MTE1)
        for (row, rows), (column, columns) in product(chunks(m, BASE), chunks(n, BASE)):
            self.exit.finish(E.FIX_M)
            for k in chunks(depth, BASE):
                hand_over(E.M_MTE1)
                a.extract(self.l0a, (row, rows), k)
                b.extract(self.l0b, (column, columns), k)
                hand_over(E.MTE1_M)
                cube_moves.multiply(self.l0c, self.l0a, self.l0b, m=rows, n=columns, k=k[1], accumulate=k[0] > 0)
            self.exit.to_gm(dst[row * pitch + column], self.l0c, rows, valid or rows, columns, pitch)
        hand_over(E.MTE1_MTE2)
