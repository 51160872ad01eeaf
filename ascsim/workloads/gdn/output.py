"""out = scale (exp(g) q h^T + (q k^T, decayed and causal) v_new)."""

from collections.abc import Mapping
from typing import NamedTuple

from ascsim import lang as asc
from ascsim.lang import GlobalTensor
from ascsim.workloads.flags import hand_over

from .config import padded
from .mixed import MixedStage
from .tasks import Task
from .vector import narrow

E = asc.HardEvent
_SCORES, _GATED, _LOCAL, _CARRIED = range(4)  # slots of the ring. The first three have flags that say they are full.
_FREE = 3


class _Gm(NamedTuple):
    query: GlobalTensor
    key: GlobalTensor
    v_new: GlobalTensor
    h: GlobalTensor
    g_sum: GlobalTensor
    out: GlobalTensor
    ring: GlobalTensor


class Output(MixedStage):
    """The cube starts a task only when the vector cores have finished the one before."""

    tensors = _Gm._fields

    def open(self, gm: Mapping[str, GlobalTensor]) -> None:
        if self.on_vector:
            count = self.vector.load_mask(gm["masks"][self.config.chunk**2])
            asc.muls(self.vector.resident, self.vector.resident, self.config.scale, count)
            self.signal(_FREE)

    def close(self) -> None:
        if self.on_cube:
            self.wait(_FREE)

    def step(self, task: Task, *tensors: GlobalTensor) -> None:
        gm, config = _Gm(*tensors), self.config
        if self.on_cube:
            self.wait(_FREE)
            self.cube.queries.load(gm.query, config.nk * config.dk, task.rows)
            self.cube.keys.load(gm.key, config.nk * config.dk, task.rows)
            self.cube.multiply(self.slot(gm.ring, _SCORES), self.cube.queries, self.cube.keys)
            self.cube.state.load(gm.h)
            self.cube.multiply(self.slot(gm.ring, _CARRIED), self.cube.queries, self.cube.state)
            self.signal(_SCORES)
        if self.on_vector:
            self._gate_scores(task, gm)
        if self.on_cube:
            self.wait(_GATED)
            self.cube.square.load(self.slot(gm.ring, _GATED))
            self.cube.values.load(gm.v_new, config.nv * config.dv, task.rows)
            self.cube.multiply(self.slot(gm.ring, _LOCAL), self.cube.square, self.cube.values.turned)
            self.signal(_LOCAL)
        if self.on_vector:
            self._add_parts(task, gm)

    def _gate_scores(self, task: Task, gm: _Gm) -> None:
        ub, size = self.vector, self.config.chunk
        asc.data_copy(ub.gate, gm.g_sum, size)
        hand_over(E.MTE2_V)
        asc.exp(ub.factors, ub.gate, size)
        asc.muls(ub.factors, ub.factors, self.config.scale, size)
        for band in ub.bands(size, task.rows):
            decays, scores, count = ub.decays(ub.gate, band), ub.wide[1], band.rows * size
            if band.is_first:
                self.wait(_SCORES)
            else:
                hand_over(E.MTE3_S)
            ub.take(scores, self.slot(gm.ring, _SCORES), band, size, via=0)
            asc.mul(scores, scores, decays, count)
            narrow(ub.narrow[0], scores, count)
            hand_over(E.V_MTE3)
            ub.store(self.slot(gm.ring, _GATED), ub.narrow[0], band.whole, size, size)
        self.signal(_GATED)

    def _add_parts(self, task: Task, gm: _Gm) -> None:
        ub, dv = self.vector, self.config.dv
        carried, other = ub.wide[:2]
        for band in ub.bands(self.config.chunk, task.rows):
            count = band.rows * padded(dv)
            ub.take(carried, self.slot(gm.ring, _CARRIED), band, dv, via=1)
            ub.expand_rows(other, ub.factors, band, dv)
            asc.mul(carried, carried, other, count)
            if band.is_first:
                self.wait(_LOCAL)
            ub.take(other, self.slot(gm.ring, _LOCAL), band, dv, via=2)
            asc.add(carried, carried, other, count)
            narrow(ub.narrow[2], carried, count)
            hand_over(E.V_MTE3)
            ub.store(gm.out, ub.narrow[2], band, dv, self.config.nv * dv)
            if band.is_last:
                self.signal(_FREE)
            hand_over(E.MTE3_S)
