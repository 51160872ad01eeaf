"""a_inv = (I + a)^-1 for each chunk, on the cube alone.

The cube cannot add two matrices, so every step is a whole product, and sums build up in L0C.
"""

from collections.abc import Mapping

from ascsim import lang as asc
from ascsim.workloads import cube_moves
from ascsim.workloads.flags import hand_over

from .config import Config
from .cube import Matrix
from .exits import exit_of
from .stage import Stage
from .tasks import Strides, Task

E, P = asc.HardEvent, asc.TPosition
_FRACTAL = 16


class SolveTril(Stage):
    """x is the inverse so far: of the 16 x 16 blocks on the diagonal, and then of blocks that double in size."""

    tensors = "a", "a_inv"

    def __init__(self, config: Config, strides: Mapping[str, Strides]) -> None:
        super().__init__(config, strides)
        if self.on_cube:
            l1, size, dtype = asc.LocalMemAllocator(P.A1), config.chunk, config.dtype
            self.one, self.minus_one, self.zero, self.a, self.minus_a, self.x, self.y = (
                Matrix.allocate(l1, config, size, size, name) for name in ("I", "-I", "0", "a in L1", "-a", "x", "y")
            )
            self.left, self.right = _pair(P.A2, dtype, size, "L0A"), _pair(P.B2, dtype, size, "L0B")
            self.sums = _pair(P.CO1, asc.float32, size, "L0C")
            self.exit = exit_of(config)

    def open(self, gm: Mapping[str, asc.GlobalTensor]) -> None:
        if self.on_cube:
            for number, matrix in enumerate((self.one, self.minus_one, self.zero)):
                matrix.load(gm["identities"][number * self.config.chunk**2])

    def step(self, task: Task, a: asc.GlobalTensor, a_inv: asc.GlobalTensor) -> None:
        if not self.on_cube:
            return
        size, pitch = self.config.chunk, self.config.nv * self.config.chunk
        self.a.load(a, pitch, task.rows)
        self._start()
        for squares in (True, True, False):
            self._extend_series(squares)
        result, block = self.sums[0], _FRACTAL
        while block < size:
            self._keep(self.x, result)
            self._join_blocks(block)
            result, block = self.sums[1], 2 * block
        self.exit.to_gm(a_inv, result, size, task.rows, size, pitch)

    def _start(self) -> None:
        """With d the diagonal blocks of a: y = d^2, and I - d in L0C."""
        hand_over(E.MTE2_MTE1)
        hand_over(E.M_MTE1)
        self._set_right(0, self.a)
        self._set_left(0, self.minus_one)
        self.exit.finish(E.FIX_M)
        self._multiply(0, 0, 0)
        self._keep(self.minus_a, self.sums[0])
        self._set_left(1, self.zero)
        self._set_right(1, self.zero)
        for l0 in (self.left[1], self.right[1]):
            self._set_blocks(l0, self.a, _FRACTAL, range(0, self.config.chunk, _FRACTAL))
        hand_over(E.MTE1_MTE2)
        hand_over(E.M_MTE1)
        self._multiply(1, 1, 1)
        self._keep(self.y, self.sums[1])
        self._set_right(0, self.minus_one)
        self.exit.finish(E.FIX_M)
        self._multiply(0, 1, 0)
        self._multiply(0, 0, 0, adds=True, is_loaded=True)

    def _extend_series(self, squares: bool) -> None:
        """x (I + y) in L0C, and perhaps y = y^2. Three of these give (I - d)(I + d^2)(I + d^4)(I + d^8)."""
        self._keep(self.x, self.sums[0])
        hand_over(E.M_MTE1)
        self._set_right(0, self.one)
        self.exit.finish(E.FIX_MTE1)
        self._set_left(0, self.x)
        self._multiply(0, 0, 0)
        self._set_right(1, self.y)
        if squares:
            self._set_left(1, self.y)
            self._multiply(1, 1, 1)
            self._keep(self.y, self.sums[1])
        self._multiply(0, 0, 1, adds=True, is_loaded=squares)

    def _join_blocks(self, block: int) -> None:
        """With the odd and the even blocks of x apart, odd + (I - odd a) even in L0C."""
        size = self.config.chunk
        hand_over(E.M_MTE1)
        if block == _FRACTAL:
            self._set_right(1, self.minus_a)
            self._set_left(0, self.one)
        self._set_right(0, self.one)
        self._set_left(1, self.zero)
        self.exit.finish(E.FIX_MTE1)
        self._set_blocks(self.left[1], self.x, block, range(block, size, 2 * block))
        self._multiply(0, 0, 0)
        self._multiply(1, 1, 0, is_loaded=True)
        hand_over(E.M_MTE1)
        self._multiply(0, 1, 1, adds=True, is_loaded=True)
        self._keep(self.y, self.sums[0])
        self._set_right(0, self.zero)
        self._set_blocks(self.right[0], self.x, block, range(0, size, 2 * block))
        self.exit.finish(E.FIX_MTE1)
        self._set_left(1, self.y)
        self._multiply(1, 1, 0, adds=True)

    def _keep(self, matrix: Matrix, sums: asc.LocalTensor) -> None:
        self.exit.to_l1(matrix.tensor, sums, matrix.rows)

    def _set_left(self, slot: int, matrix: Matrix) -> None:
        matrix.extract(self.left[slot], (0, matrix.rows), (0, matrix.rows))

    def _set_right(self, slot: int, matrix: Matrix) -> None:
        matrix.turned.extract(self.right[slot], (0, matrix.rows), (0, matrix.rows))

    def _set_blocks(self, l0: asc.LocalTensor, matrix: Matrix, block: int, corners: range) -> None:
        """Copy only some blocks of the diagonal, in strips of the fractals that are neighbours in L0."""
        is_right = l0 in self.right
        for corner in corners:
            for start in range(corner, corner + block, _FRACTAL):
                dst, strip, across = l0[start * matrix.rows + corner * _FRACTAL], (start, _FRACTAL), (corner, block)
                if is_right:
                    matrix.turned.extract(dst, across, strip)
                elif self.config.l0a_by_column:
                    matrix.extract(dst, across, strip)
                else:
                    matrix.extract(dst, strip, across)

    def _multiply(self, sums: int, left: int, right: int, adds: bool = False, is_loaded: bool = False) -> None:
        """Its operands are slots of L0C, L0A and L0B. With `is_loaded`, an earlier Mmad has waited for them."""
        if not is_loaded:
            hand_over(E.MTE1_M)
        size = self.config.chunk
        cube_moves.multiply(
            self.sums[sums], self.left[left], self.right[right], m=size, n=size, k=size, accumulate=adds
        )


def _pair(position: asc.TPosition, dtype: asc.DataType, size: int, name: str) -> tuple[asc.LocalTensor, ...]:
    l0 = asc.LocalMemAllocator(position)
    return tuple(l0.alloc(dtype, size * size, name=f"{name} matrix {slot}") for slot in range(2))
