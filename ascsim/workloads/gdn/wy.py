"""u = a_inv (beta v) and w = a_inv (beta exp(g) k). The factors go into the columns of a_inv."""

from collections.abc import Mapping

from ascsim import lang as asc
from ascsim.lang import GlobalTensor
from ascsim.workloads.flags import hand_over

from .mixed import MixedStage
from .tasks import Task
from .vector import Band, narrow, widen

E = asc.HardEvent
_FOR_U, _FOR_W = _SLOTS = 0, 1
_FULL, _FREE = 0, 2  # plus the slot


class Wy(MixedStage):
    tensors = "a_inv", "g_sum", "beta_t", "value", "key", "u", "w", "ring"

    def open(self, gm: Mapping[str, GlobalTensor]) -> None:
        for slot in _SLOTS * self.on_cube:
            self.signal(_FREE + slot)

    def close(self) -> None:
        for slot in _SLOTS * self.on_vector:
            self.wait(_FREE + slot)

    def step(self, task: Task, a_inv: GlobalTensor, g: GlobalTensor, beta: GlobalTensor, *rest: GlobalTensor) -> None:
        if self.on_vector:
            self._scale_columns(task, a_inv, g, beta, rest[-1])
        if self.on_cube:
            self._multiply(task, *rest)

    def _scale_columns(
        self, task: Task, a_inv: GlobalTensor, g: GlobalTensor, beta: GlobalTensor, ring: GlobalTensor
    ) -> None:
        ub, size = self.vector, self.config.chunk
        asc.data_copy(ub.narrow_beta, beta, size)
        for band in ub.bands(size, task.rows):
            ub.load(ub.narrow[0], a_inv, band, size, self.config.nv * size)
            hand_over(E.MTE2_V)
            widen(ub.beta, ub.narrow_beta, size)
            widen(ub.wide[0], ub.narrow[0], band.rows * size)
            self._pass_on(ub.beta, band, ring, _FOR_U)
            asc.data_copy(ub.gate, g, size)
            hand_over(E.MTE2_V)
            asc.exp(ub.factors, ub.gate, size)
            asc.mul(ub.factors, ub.factors, ub.beta, size)
            self._pass_on(ub.factors, band, ring, _FOR_W)

    def _pass_on(self, factors: asc.LocalTensor, band: Band, ring: GlobalTensor, slot: int) -> None:
        ub, size = self.vector, self.config.chunk
        ub.repeat_row(ub.wide[1], factors, band)
        asc.mul(ub.wide[2], ub.wide[0], ub.wide[1], band.rows * size)
        narrow(ub.narrow[1], ub.wide[2], band.rows * size)
        if band.is_first:
            self.wait(_FREE + slot)
        hand_over(E.V_MTE3)
        ub.store(self.slot(ring, slot), ub.narrow[1], band.whole, size, size)
        hand_over(E.MTE3_S)
        if band.is_last:
            self.signal(_FULL + slot)

    def _multiply(
        self, task: Task, value: GlobalTensor, key: GlobalTensor, u: GlobalTensor, w: GlobalTensor, ring: GlobalTensor
    ) -> None:
        cube, config = self.cube, self.config
        cube.keys.load(key, config.nk * config.dk, task.rows)
        cube.values.load(value, config.nv * config.dv, task.rows)
        for slot, dst, right in ((_FOR_U, u, cube.values), (_FOR_W, w, cube.keys)):
            self.wait(_FULL + slot)
            cube.square.load(self.slot(ring, slot))
            cube.multiply(dst, cube.square, right.turned, config.nv * right.columns, task.rows)
            self.signal(_FREE + slot)
