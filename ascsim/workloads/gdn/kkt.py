"""a[i, j] = beta[i] (k[i] . k[j]) exp(g[i] - g[j]), for j < i within a chunk."""

from collections.abc import Mapping

from ascsim import lang as asc
from ascsim.lang import GlobalTensor
from ascsim.workloads.flags import hand_over

from .mixed import MixedStage
from .tasks import Task
from .vector import narrow, widen

E = asc.HardEvent
_FULL, _FREE = 0, 1
_SLOTS = 2


class Kkt(MixedStage):
    """The cube runs up to two tasks ahead."""

    tensors = "key", "g_sum", "beta_t", "a", "ring"

    def open(self, gm: Mapping[str, GlobalTensor]) -> None:
        if self.on_vector:
            self.vector.load_mask(gm["masks"])
            for _ in range(_SLOTS):
                self.signal(_FREE)

    def close(self) -> None:
        for _ in range(_SLOTS * self.on_cube):
            self.wait(_FREE)

    def step(
        self, task: Task, key: GlobalTensor, g: GlobalTensor, beta: GlobalTensor, a: GlobalTensor, ring: GlobalTensor
    ) -> None:
        products = self.slot(ring, task.turn)
        if self.on_cube:
            self.wait(_FREE)
            self.cube.keys.load(key, self.config.nk * self.config.dk, task.rows)
            self.cube.multiply(products, self.cube.keys, self.cube.keys)
            self.signal(_FULL)
        if self.on_vector:
            self._apply_gates(task, g, beta, a, products)

    def _apply_gates(
        self, task: Task, g: GlobalTensor, beta: GlobalTensor, a: GlobalTensor, products: GlobalTensor
    ) -> None:
        ub, size = self.vector, self.config.chunk
        asc.data_copy(ub.gate, g, size)
        asc.data_copy(ub.narrow_beta, beta, size)
        self.wait(_FULL)
        hand_over(E.MTE2_V)
        widen(ub.beta, ub.narrow_beta, size)
        asc.ln(ub.factors, ub.beta, size)  # beta rides in the exponent, which saves expanding it too
        asc.add(ub.factors, ub.factors, ub.gate, size)
        for band in ub.bands(size, task.rows):
            if band.valid:
                decays, tile, count = ub.decays(ub.factors, band), ub.wide[1], band.rows * size
                hand_over(E.V_MTE2)
                ub.take(tile, products, band, size, via=0)
                asc.mul(tile, tile, decays, count)
                narrow(ub.narrow[0], tile, count)
                hand_over(E.V_MTE3)
                ub.store(a, ub.narrow[0], band, size, self.config.nv * size)
                hand_over(E.MTE3_S)
        hand_over(E.V_MTE2)
        self.signal(_FREE)
