"""The recurrence over chunks: v_new = u - w S^T, then S = exp(g[last]) S + v_new^T (exp(g[last] - g) k).

S stays in UB in fp32. h keeps it as it was at the start of each chunk.
"""

from typing import NamedTuple

from ascsim import lang as asc
from ascsim.lang import GlobalTensor
from ascsim.workloads.flags import hand_over

from .config import padded
from .mixed import MixedStage
from .tasks import Task
from .vector import Band, narrow, widen

E = asc.HardEvent
_STATE, _PREDICTED, _KEYS, _UPDATE = range(4)  # slots of the ring, each with the flag that says that it is full


class _Gm(NamedTuple):
    key: GlobalTensor
    w: GlobalTensor
    u: GlobalTensor
    g_sum: GlobalTensor
    state: GlobalTensor
    h: GlobalTensor
    v_new: GlobalTensor
    ring: GlobalTensor


class State(MixedStage):
    """Each step needs the one before, so the cube and the vector cores take turns."""

    tensors = _Gm._fields

    def step(self, task: Task, *tensors: GlobalTensor) -> None:
        gm, config = _Gm(*tensors), self.config
        if self.on_vector and task.is_first:
            self._load_state(gm)
            self._prefetch(gm.key, gm.g_sum, task.rows)
        if self.on_cube:
            self.wait(_STATE)
            self.cube.state.load(self.slot(gm.ring, _STATE))
            self.cube.queries.load(gm.w, config.nv * config.dk, task.rows)
            self.cube.multiply(self.slot(gm.ring, _PREDICTED), self.cube.queries, self.cube.state)
            self.signal(_PREDICTED)
        if self.on_vector:
            self._correct_values(task, gm)
        if self.on_cube:
            self.wait(_KEYS)
            self.cube.keys.load(self.slot(gm.ring, _KEYS))
            self.cube.values.load(gm.v_new, config.nv * config.dv, task.rows)
            self.cube.multiply(self.slot(gm.ring, _UPDATE), self.cube.values.turned, self.cube.keys.turned)
            self.signal(_UPDATE)
        if self.on_vector:
            self._update_state(task, gm)

    def _load_state(self, gm: _Gm) -> None:
        ub, dk, dv = self.vector, self.config.dk, self.config.dv
        for band in ub.bands(dv, dv):
            hand_over(E.MTE3_S)
            ub.take(self._rows_of_state(band), gm.state, band, dk, via=2)
            self._store_state(band, self.slot(gm.ring, _STATE), gm.h)
        self.signal(_STATE)

    def _prefetch(self, key: GlobalTensor, g_sum: GlobalTensor, rows: int) -> None:
        """A chunk's gates, and its first band of keys."""
        self._load_keys(key, self.vector.bands(self.config.chunk, rows)[0])
        asc.data_copy(self.vector.gate, g_sum, self.config.chunk)

    def _load_keys(self, key: GlobalTensor, band: Band) -> None:
        self.vector.load(self.vector.narrow[0], key, band, self.config.dk, self.config.nk * self.config.dk)

    def _correct_values(self, task: Task, gm: _Gm) -> None:
        """Give the cube v_new, and the keys as they will have decayed by the end of the chunk."""
        ub, size, dk, dv = self.vector, self.config.chunk, self.config.dk, self.config.dv
        keys, values, other = ub.wide
        hand_over(E.MTE2_V)
        asc.adds(ub.factors, ub.gate, -ub.gate.get_value(size - 1), size)
        asc.muls(ub.factors, ub.factors, -1.0, size)
        asc.exp(ub.factors, ub.factors, size)
        asc.exp(ub.gate, ub.gate, size)
        for band in ub.bands(size, task.rows):
            of_keys, of_values = band.rows * padded(dk), band.rows * padded(dv)
            if not band.is_first:
                self._load_keys(gm.key, band)
                hand_over(E.MTE2_V)
            ub.load(ub.narrow[1], gm.u, band, dv, self.config.nv * dv)
            widen(keys, ub.narrow[0], of_keys)
            hand_over(E.MTE2_V)
            widen(values, ub.narrow[1], of_values)
            hand_over(E.V_MTE2)
            ub.expand_rows(other, ub.factors, band, dk)
            asc.mul(keys, keys, other, of_keys)
            if band.is_first:
                self.wait(_PREDICTED)
            ub.take(other, self.slot(gm.ring, _PREDICTED), band, dv, via=1)
            asc.sub(values, values, other, of_values)
            narrow(ub.narrow[1], values, of_values)
            narrow(ub.narrow[0], keys, of_keys)
            hand_over(E.V_MTE3)
            ub.store(gm.v_new, ub.narrow[1], band, dv, self.config.nv * dv)
            ub.store(self.slot(gm.ring, _KEYS), ub.narrow[0], band.whole, dk, dk)
            if band.is_last:
                self.signal(_KEYS)
            hand_over(E.MTE3_S)

    def _update_state(self, task: Task, gm: _Gm) -> None:
        ub, config = self.vector, self.config
        size, nv, dk, dv = config.chunk, config.nv, config.dk, config.dv
        bands = ub.bands(dv, dv)
        asc.muls(ub.resident, ub.resident, ub.gate.get_value(size - 1), sum(b.rows for b in bands) * padded(dk))
        if task.following:
            hand_over(E.V_MTE2)
            self._prefetch(gm.key[size * config.nk * dk], gm.g_sum[nv * size], task.following)
        self.wait(_UPDATE)
        targets = (self.slot(gm.ring, _STATE), gm.h[nv * dv * dk]) if task.following else (gm.state,)
        for band in bands:
            state, count = self._rows_of_state(band), band.rows * padded(dk)
            if not band.is_first:
                hand_over(E.MTE3_S)
            ub.take(ub.wide[0], self.slot(gm.ring, _UPDATE), band, dk, via=2)
            asc.add(state, state, ub.wide[0], count)
            narrow(ub.narrow[2], state, count)
            self._store_state(band, *targets)
        if task.following:
            self.signal(_STATE)

    def _rows_of_state(self, band: Band) -> asc.LocalTensor:
        return self.vector.resident[band.within * padded(self.config.dk)]

    def _store_state(self, band: Band, *targets: GlobalTensor) -> None:
        hand_over(E.V_MTE3)
        for target in targets:
            self.vector.store(target, self.vector.narrow[2], band, self.config.dk, self.config.dk)
