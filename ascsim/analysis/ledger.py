"""One pass over a core's rows, which books each pipe's time by the rules in `occupancy`."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ascsim.base.native import Loop, records
from ascsim.program.instruction import Kind, Pipe
from ascsim.program.program import Program
from ascsim.program.timeline import Cause, Floats, Timeline

_QUEUE, _FLAG = int(Cause.QUEUE), int(Cause.FLAG)
_INTERPRETED_S_PER_ROW = 5e-6


class Ledger(NamedTuple):
    # Per row that was issued:
    issued: Floats  # when the scalar pipe was done with it. The causes say what held that up, so it is not stored.
    begin: Floats  # of the time in which it kept its own pipe busy, or stalled
    end: Floats
    # Per instruction, the time that the scalar pipe stood at it, and that any other did:
    held_issue: Floats
    held_pipe: Floats
    busy_in: Floats  # per instruction, on the scalar pipe and on its own

    busy: Floats  # per pipe


class _Rows(NamedTuple):
    """The columns of a core's Program and Timeline."""

    ids: NDArray[np.int32]
    pipes: NDArray[np.int8]
    kinds: NDArray[np.int8]
    spent: Floats
    start: Floats
    end: Floats
    causes: NDArray[np.uint8]


class _Lane:
    visible: float  # when all its results so far were
    started: float  # its last row
    working: int  # its last copy or arithmetic
    place: int  # in the ring of its last starts


def ledger_of(program: Program, timeline: Timeline, index: int) -> Ledger:
    ids, times, distinct = program.cores[index].ids.astype(np.int32), timeline.cores[index], len(program.instructions)
    spent, issued = timeline.scalar_cycles(program, index), slice(times.rows_issued)
    rows = _Rows(ids[issued], program.pipes, program.kinds, spent, times.start, times.end, times.causes)
    ledger = Ledger(
        issued=np.full(len(ids), np.inf),
        begin=np.empty(len(ids)),
        end=np.empty(len(ids)),
        held_issue=np.zeros(distinct),
        held_pipe=np.zeros(distinct),
        busy_in=np.zeros(distinct),
        busy=np.zeros(len(Pipe)),
    )
    lanes = records(_Lane, len(Pipe), visible=times.begin)
    vacated = np.zeros((len(Pipe), min(timeline.queue_depth, len(ids))))
    _BOOK.suited_to(len(ids) * _INTERPRETED_S_PER_ROW)(rows, float(times.begin), lanes, vacated, ledger)
    return ledger


def _book(rows: _Rows, clock: float, lanes: list[_Lane], vacated: Floats, ledger: Ledger) -> None:
    """`vacated` has a ring for each pipe, of when its last rows left their places in its queue."""
    for row, number in enumerate(rows.ids):
        pipe, causes, ready = rows.pipes[number], rows.causes[row], clock + rows.spent[row]
        if pipe:
            lane = lanes[pipe]
            clock = max(ready, vacated[pipe, lane.place]) if causes & _QUEUE else ready
            vacated[pipe, lane.place] = rows.start[row]
            lane.place = lane.place + 1 if lane.place + 1 < vacated.shape[1] else 0
            _book_on_pipe(rows, row, clock, lane, ledger)
        else:
            clock = max(ready, rows.start[row]) if causes & _FLAG else ready
        ledger.issued[row] = clock
        ledger.busy[0] += rows.spent[row]
        ledger.busy_in[number] += rows.spent[row]
        ledger.held_issue[number] += clock - ready


def _book_on_pipe(rows: _Rows, row: int, issued: float, lane: _Lane, ledger: Ledger) -> None:
    number, start = rows.ids[row], rows.start[row]
    kind, begin, end = int(rows.kinds[number]), start, start
    if start == np.inf:
        return
    if kind == Kind.WAIT:
        begin = min(start, max(issued, lane.started, lane.visible))
        ledger.held_pipe[number] += end - begin
    elif kind in (Kind.COMPUTE, Kind.TRANSFER):
        end = max(rows.end[row], lane.visible)
        ledger.busy[rows.pipes[number]] += end - max(start, lane.visible)
        ledger.busy_in[number] += end - start
        if start < lane.visible:  # from here on, the latency of the one before hides behind this one
            ledger.end[lane.working] = start
            ledger.busy_in[rows.ids[lane.working]] -= lane.visible - start
        lane.visible, lane.working = end, row
    ledger.begin[row], ledger.end[row], lane.started = begin, end, start


_BOOK = Loop(_book, "its reports")
