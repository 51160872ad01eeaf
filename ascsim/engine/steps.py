"""Turns a core's rows into the steps that its pipes take. There are fewer steps than rows, with the same times.

A scalar instruction only delays the next issue, so it is folded into that. A run of arithmetic and barriers that
the scalar pipe always keeps ahead of has fixed internal timing, so it is one step.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ascsim.hardware.chip import Chip
from ascsim.hardware.costs import instruction_cost, scalar_miss_cycles
from ascsim.program.instruction import CrossFlag, Instruction, Kind, Pipe
from ascsim.program.pattern import Ints, expand
from ascsim.program.program import Program
from ascsim.program.timeline import Floats

COMPUTE, BARRIER, WAIT, SET, TRANSFER, SCALAR = map(int, Kind)
SET_EARLY, SET_ACROSS, RUN = 6, 7, 8

_DATA_CACHE_LINE = 64
_SHORTEST_RUN = 4


class Run(NamedTuple):
    """Times are from the start of its first row."""

    starts: list[float]
    issue_left: list[float]  # per row, the scalar time from its issue to the last row's
    free: float
    done: float


class Step(NamedTuple):
    pipe: Pipe
    kind: int
    occupancy: float
    latency: float
    detail: Any  # a flag, or a Run


class CoreSteps(NamedTuple):
    steps: NDArray[np.int32]  # indices into Planner.steps
    issue_cycles: Floats  # per step, the scalar time since the one before
    closing_cycles: float  # scalar time after the last step


def _step_kind(instruction: Instruction) -> int:
    if instruction.kind == Kind.SET and isinstance(instruction.flag, CrossFlag):
        return SET_ACROSS
    return SET_EARLY if instruction.fires_early else int(instruction.kind)


def scalar_misses(program: Program, index: int) -> Ints:
    """The rows whose scalar access to GM is the core's first to that cache line."""
    core = program.cores[index]
    rows = program.gm_rows(core)
    scalar = program.kinds[core.ids[rows]] == SCALAR
    if not scalar.any():
        return np.zeros(0, np.int64)
    rows = rows[scalar]
    used, inverse = np.unique(core.ids[rows], return_inverse=True)
    tensors = [program.tensors.index(gm.buffer) for i in used if (gm := program.instructions[i].gm)]
    lines = core.offsets[scalar] // _DATA_CACHE_LINE * len(program.tensors) + np.array(tensors, np.int64)[inverse]
    return np.sort(rows[np.unique(lines, return_index=True)[1]])


class Planner:
    def __init__(self, program: Program, chip: Chip) -> None:
        self._program, self._depth = program, chip.queue_depth
        self._costs = [instruction_cost(instruction, chip) for instruction in program.instructions]
        self.issue, self.occupancy, self.latency = np.array(self._costs).reshape(-1, 3).T.copy()
        self.miss_cycles = scalar_miss_cycles(program, chip)
        self.misses = [scalar_misses(program, index) for index in range(len(program.cores))]
        self.steps = [
            Step(i.pipe, _step_kind(i), occupancy, latency, i.flag)
            for i, (_, occupancy, latency) in zip(program.instructions, self._costs, strict=True)
        ]
        self._kinds = np.array([step.kind for step in self.steps], np.int8)
        self._lengths = np.where(self._kinds == COMPUTE, self.occupancy + self.latency, 0)
        self._issue_within = [0.0] * len(self.steps)  # a run charges for the issue of its later rows itself
        self._joins = (program.pipes == Pipe.V) & ((program.kinds == COMPUTE) | (program.kinds == BARRIER))
        self._longest_latency = float(self.latency[self._joins].max(initial=0))
        self._stretches: dict[bytes, NDArray[np.int32]] = {}

    def scalar_cycles(self, index: int) -> Floats:
        cycles: Floats = self.issue.take(self._program.cores[index].ids)
        cycles[self.misses[index]] += self.miss_cycles
        return cycles

    def plan(self, index: int) -> CoreSteps:
        ids = self._program.cores[index].ids
        steps = np.where((self._program.kinds == SCALAR).take(ids), -1, ids)
        edges = np.flatnonzero(np.diff(self._joins.take(ids), prepend=False, append=False))
        firsts, lengths = edges[0::2], edges[1::2] - edges[0::2]
        firsts, lengths = firsts[lengths >= _SHORTEST_RUN], lengths[lengths >= _SHORTEST_RUN]
        if len(firsts):
            raw, known = ids.tobytes(), self._stretches
            keys = [raw[a:b] for a, b in zip((4 * firsts).tolist(), (4 * (firsts + lengths)).tolist(), strict=True)]
            for key in (key for key in keys if key not in known):
                known[key] = self._collapse(np.frombuffer(key, np.int32).tolist())
            steps[expand(firsts, lengths)] = np.concatenate([known[key] for key in keys])
        rows = np.flatnonzero(steps >= 0)
        spent = np.cumsum(self.scalar_cycles(index))
        gaps = np.diff(spent[rows], prepend=0.0, append=spent[-1:].sum())
        gaps[1:] -= np.array(self._issue_within)[steps[rows]]
        return CoreSteps(steps[rows], gaps[:-1], float(gaps[-1]))

    def ends(self, ids: NDArray[np.int32], starts: Floats, transfer_ends: Floats) -> Floats:
        """When each of one pipe's rows ended. A flag goes up after all that came before it, unless it fires early."""
        kinds, ends = self._kinds.take(ids), starts + self._lengths.take(ids)
        ends[kinds == TRANSFER] = transfer_ends
        sets = np.flatnonzero((kinds == SET) | (kinds >= SET_EARLY))
        raised = np.where(kinds[sets] == SET_EARLY, starts[sets], np.maximum.accumulate(ends)[sets])
        ends[sets] = raised + self.latency[ids[sets]]
        return ends

    def _collapse(self, ids: list[int]) -> NDArray[np.int32]:
        """Per row of a stretch: its own step, a run's step if it begins one, or -1 if it lies inside one."""
        steps, first = np.array(ids, np.int32), 0
        while first < len(ids):
            run = self._longest_run(ids[first : first + self._depth])
            if len(run.starts) >= _SHORTEST_RUN:
                steps[first : first + len(run.starts)] = -1
                steps[first] = len(self.steps)
                self.steps.append(Step(Pipe.V, RUN, 0, 0, run))
                self._issue_within.append(run.issue_left[0])
                first += len(run.starts)
            else:
                first += 1
        return steps

    def _longest_run(self, ids: list[int]) -> Run:
        starts: list[float] = []
        issued: list[float] = []
        free = done = 0.0
        for number in ids:
            issue, occupancy, latency = self._costs[number]
            is_barrier = self.steps[number].kind == BARRIER
            start, clock = max(free, done * is_barrier), issued[-1] + issue if issued else 0.0
            # Neither the scalar pipe, nor a result from before the run, may be able to hold a row up.
            if clock > start or (is_barrier and start < self._longest_latency):
                break
            starts.append(start)
            issued.append(clock)
            free, done = start + occupancy, done if is_barrier else max(done, start + occupancy + latency)
        return Run(starts, [issued[-1] - clock for clock in issued], free, done)
