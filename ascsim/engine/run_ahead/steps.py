"""Turns a core's rows into the moves that its pipes make. There are fewer moves than rows, with the same times.

A scalar instruction only delays the next issue, so it is folded into that. A run of arithmetic and barriers that
the scalar pipe always keeps ahead of has fixed internal timing, so it is one move.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ascsim.engine.tables import Step, Tables
from ascsim.program.instruction import Pipe
from ascsim.program.pattern import expand
from ascsim.program.timeline import Cause, Floats

# As plain integers, which compare faster.
COMPUTE, BARRIER, WAIT, SET, TRANSFER, SCALAR, SET_EARLY, SET_ACROSS = map(int, Step)
RUN = len(Step)

_SHORTEST_RUN = 4


class Run(NamedTuple):
    """Times are from the start of its first row."""

    starts: list[float]
    causes: bytes  # of the rows after the first
    issue_left: list[float]  # per row, the scalar time from its issue to the last row's
    free: float
    done: float


class Move(NamedTuple):
    pipe: int
    step: int
    occupancy: float
    latency: float
    detail: Any  # a flag's number, or a Run


class CoreMoves(NamedTuple):
    moves: NDArray[np.int32]  # indices into Planner.moves
    issue_cycles: Floats  # per move, the scalar time since the one before
    closing_cycles: float  # scalar time after the last move


class Planner:
    def __init__(self, tables: Tables) -> None:
        self._tables, costs, steps = tables, tables.costs, tables.steps
        columns = tables.pipes, steps, costs.occupancy, costs.latency, tables.flags
        self.moves = list(map(Move, *(column.tolist() for column in columns)))
        self._issue: list[float] = costs.issue.tolist()
        self._lengths = np.where(steps == COMPUTE, costs.occupancy + costs.latency, 0)
        self._issue_within = [0.0] * len(self.moves)  # a run charges for the issue of its later rows itself
        self._joins = (tables.pipes == Pipe.V) & ((steps == COMPUTE) | (steps == BARRIER))
        self._longest_latency = float(costs.latency[self._joins].max(initial=0))
        self._stretches: dict[bytes, NDArray[np.int32]] = {}

    def plan(self, index: int) -> CoreMoves:
        ids = self._tables.rows.at(index).astype(np.int32)
        moves = np.where((self._tables.steps == SCALAR).take(ids), -1, ids)
        edges = np.flatnonzero(np.diff(self._joins.take(ids), prepend=False, append=False))
        firsts, lengths = edges[0::2], edges[1::2] - edges[0::2]
        firsts, lengths = firsts[lengths >= _SHORTEST_RUN], lengths[lengths >= _SHORTEST_RUN]
        if len(firsts):
            raw, known = ids.tobytes(), self._stretches
            keys = [raw[a:b] for a, b in zip((4 * firsts).tolist(), (4 * (firsts + lengths)).tolist(), strict=True)]
            for key in (key for key in keys if key not in known):
                known[key] = self._collapse(np.frombuffer(key, np.int32).tolist())
            moves[expand(firsts, lengths)] = np.concatenate([known[key] for key in keys])
        rows = np.flatnonzero(moves >= 0)
        spent = np.cumsum(self._tables.scalar_cycles(index))
        gaps = np.diff(spent[rows], prepend=0.0, append=spent[-1:].sum())
        gaps[1:] -= np.array(self._issue_within)[moves[rows]]
        return CoreMoves(moves[rows], gaps[:-1], float(gaps[-1]))

    def ends(self, ids: NDArray[np.int32], starts: Floats, transfer_ends: Floats) -> Floats:
        """When each of one pipe's rows ended. A flag goes up after all that came before it, unless it fires early."""
        steps, ends = self._tables.steps.take(ids), starts + self._lengths.take(ids)
        ends[steps == TRANSFER] = transfer_ends
        sets = np.flatnonzero((steps == SET) | (steps >= SET_EARLY))
        raised = np.where(steps[sets] == SET_EARLY, starts[sets], np.maximum.accumulate(ends)[sets])
        ends[sets] = raised + self._tables.costs.latency[ids[sets]]
        return ends

    def _collapse(self, ids: list[int]) -> NDArray[np.int32]:
        """Per row of a stretch: its own move, a run's move if it begins one, or -1 if it lies inside one."""
        moves, first = np.array(ids, np.int32), 0
        while first < len(ids):
            run = self._longest_run(ids[first : first + self._tables.costs.queue_depth])
            if len(run.starts) >= _SHORTEST_RUN:
                moves[first : first + len(run.starts)] = -1
                moves[first] = len(self.moves)
                self.moves.append(Move(Pipe.V, RUN, 0, 0, run))
                self._issue_within.append(run.issue_left[0])
                first += len(run.starts)
            else:
                first += 1
        return moves

    def _longest_run(self, ids: list[int]) -> Run:
        starts: list[float] = []
        issued: list[float] = []
        causes = bytearray()
        free = done = 0.0
        for number in ids:
            _, step, occupancy, latency, _ = self.moves[number]
            is_barrier = step == BARRIER
            start, clock = max(free, done * is_barrier), issued[-1] + self._issue[number] if issued else 0.0
            # Neither the scalar pipe, nor a result from before the run, may be able to hold a row up.
            if (issued and clock >= start) or (is_barrier and start <= self._longest_latency):
                break
            starts.append(start)
            issued.append(clock)
            causes.append(Cause.RESULTS if is_barrier and done >= free else Cause.PIPE)
            free, done = start + occupancy, done if is_barrier else max(done, start + occupancy + latency)
        return Run(starts, bytes(causes[1:]), [issued[-1] - clock for clock in issued], free, done)
