"""From a Program and its Timeline to the detector's state."""

from collections import defaultdict
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ascsim.base.containers import new_nodes
from ascsim.base.native import records
from ascsim.checks.races import state
from ascsim.checks.races.state import ISSUE, LANES, NOBODY, Detector
from ascsim.engine.lowering import Signals, signals_of
from ascsim.engine.tables import Routes, Step, seats_of
from ascsim.program.atoms import partition
from ascsim.program.crosscore import COUNTER_LIMIT
from ascsim.program.footprints import Footprints, GmAccesses, footprints
from ascsim.program.instruction import DRAIN_ID, CrossFlag, Instruction, Kind, Operand, Pipe
from ascsim.program.opcode import Trait
from ascsim.program.pattern import Ints, Pattern
from ascsim.program.program import Program
from ascsim.program.ragged import Ragged
from ascsim.program.timeline import Timeline

_Region = tuple[str, Pattern, int]


class Use(NamedTuple):
    """What a Touch stands for."""

    number: int
    operand: Operand
    writes: bool
    peer: int


class Setup(NamedTuple):
    detector: Detector
    uses: list[Use]
    atoms_touched: int  # over all rows


def set_up(program: Program, timeline: Timeline) -> Setup:
    """In GM, only tensors that the kernel writes can race, and only a workspace can be read too soon."""
    written = {i.dst.buffer for i in program.instructions if i.dst}
    watched = program.column(lambda i: i.gm and (i.gm.buffer in written or i.gm.buffer.kind == "workspace"), bool)
    watched &= program.column(lambda i: bool(i.accesses), bool)  # which a flush has none of
    uses = [
        Use(number, operand, writes, peer)
        for number, instruction in enumerate(program.instructions)
        for operand, writes in instruction.accesses
        if operand.buffer.memory != "GM" or watched[number]
        for peer in (writes and instruction.peers) or (NOBODY,)
    ]
    gm, signals = footprints(program, GmAccesses.of(program, watched)), signals_of(program)
    rows, (shadows, touched) = _rows(program, timeline, watched, gm), _shadows(program, uses, gm)
    order = _order(program, signals, rows["number"])
    detector = Detector(rows, _actions(program, signals, uses), order, _wiring(signals.routes), shadows)
    return Setup(detector, uses, touched)


def _rows(program: Program, timeline: Timeline, watched: NDArray[np.bool_], gm: Footprints) -> Any:
    matters = program.column(lambda i: i.kind != Kind.SCALAR or bool(i.accesses), bool)
    kept = [matters.take(c.ids) & (t.start < np.inf) for c, t in zip(program.cores, timeline.cores, strict=True)]
    by_start = np.argsort(
        np.concatenate([t.start[own] for t, own in zip(timeline.cores, kept, strict=True)]), kind="stable"
    )
    rows, codes, first = records(state.Row, len(by_start)), gm.codes, 0
    for index, (core, own) in enumerate(zip(program.cores, kept, strict=True)):
        in_gm, code = np.flatnonzero(watched.take(core.ids)), np.zeros(len(own), np.int32)
        code[in_gm], codes = codes[: len(in_gm)], codes[len(in_gm) :]
        numbers = np.flatnonzero(own)
        part, first = rows[first : first + len(numbers)], first + len(numbers)
        part["core"], part["row"], part["number"], part["code"] = index, numbers, core.ids[numbers], code[numbers]
    return rows.take(by_start)


def _actions(program: Program, signals: Signals, uses: list[Use]) -> Any:
    def lane(instruction: Instruction) -> int:
        if not instruction.accesses:
            return NOBODY
        is_cached = instruction.kind == Kind.SCALAR and instruction.gm  # `CacheWatch` sees to the rest of its way
        return ISSUE if is_cached or instruction.has(Trait.DONE_AT_ISSUE) else instruction.pipe

    bounds = np.searchsorted([use.number for use in uses], np.arange(len(program.instructions) + 1))
    return records(
        state.Action,
        len(program.instructions),
        step=signals.steps,
        pipe=program.pipes,
        flag=signals.flags,
        drains=program.column(lambda i: i.flag is not None and i.flag.id == DRAIN_ID, bool),
        crosses=program.column(lambda i: isinstance(i.flag, CrossFlag), bool),
        lane=program.column(lane, np.int64),
        is_atomic=program.column(lambda i: bool(i.atomic), bool),
        first_touch=bounds[:-1],
        last_touch=bounds[1:],
    )


def _order(program: Program, signals: Signals, numbers: NDArray[np.int32]) -> state.Order:
    cores, is_connected = len(program.cores), len(signals.routes.flags) > 0
    width, per_core = LANES * (cores if is_connected else 1), signals.routes.flags_per_core(signals.flags)
    stops_issue = (program.kinds == Kind.WAIT) & (program.pipes == Pipe.S)
    stops = Ragged.of([np.append(np.flatnonzero(stops_issue.take(c.ids)), len(c.ids)) for c in program.cores])
    in_flight = _most_in_flight(signals, numbers)
    return state.Order(
        is_connected=is_connected,
        clocks=np.full((LANES * cores, width), -1, np.int32),
        stop_rows=stops.items,
        stop_clocks=np.zeros((len(stops.items), width), np.int32),
        next_stops=np.repeat(stops.bounds[:-1], LANES),
        counters=records(state.Counter, cores * per_core),
        per_core=per_core,
        nodes=new_nodes(in_flight),
        sent_clocks=np.zeros((in_flight + 1, width), np.int32),
        recent_waits=records(state.Wait, (cores * per_core * is_connected, COUNTER_LIMIT + 1)),
        overrun_by=np.full(len(program.instructions), NOBODY),
    )


def _most_in_flight(signals: Signals, numbers: NDArray[np.int32]) -> int:
    """A bound on the clocks that are sent and not yet taken, at any one time."""
    change = np.zeros(len(Step), np.int8)
    change[[Step.SET, Step.SET_EARLY, Step.WAIT, Step.SET_ACROSS]] = 1, 1, -1, max(1, signals.routes.rises_per_set)
    return int(np.cumsum(change[signals.steps].take(numbers), dtype=np.int32).max(initial=0)) + 1


def _wiring(routes: Routes) -> state.Wiring:
    unmatched = np.zeros(routes.by_core.shape, np.int64)
    return state.Wiring(routes.by_core, unmatched, *routes.senders, *routes.receivers, routes.flags)


def _shadows(program: Program, uses: list[Use], gm: Footprints) -> tuple[state.Shadows, int]:
    """And how many atoms the rows touch in all."""
    regions, on_chip, sizes = _on_chip_atoms([use.operand for use in uses if use.operand.buffer.memory != "GM"])
    spans = np.array([regions.get(_region(use.operand), (0, 0)) for use in uses], np.int64).reshape(-1, 2)
    touched = int(np.diff(spans).ravel() @ program.counts[[use.number for use in uses]])
    touched += int(gm.spans.lengths[~gm.codes[gm.codes < 0]].sum()) + len(gm.codes)
    seats = seats_of(program.follows)
    count = len(gm.atom_bytes) + len(sizes) * (seats.max() + 1)
    most = len(sizes) * (seats.max() + 1) * (1 + LANES) + len(gm.atom_bytes) * (1 + 2 * LANES * len(seats))
    # One row may clash in four ways with every instruction, through each of its operands. That is half the room.
    clashes = 2 * 4 * (len(program.instructions) + 1) * np.bincount([0, *(use.number for use in uses)]).max()
    return state.Shadows(
        touches=_touches(program, uses, spans + len(gm.spans.items)),
        listed=np.append(gm.spans.items, on_chip + len(gm.atom_bytes)),
        span_bounds=gm.spans.bounds,
        atom_bytes=np.append(gm.atom_bytes, sizes),
        chip_atoms=len(sizes),
        seats=seats,
        block_size=len(program.cores) // program.blocks,
        sitting=np.arange(seats.max() + 1),
        shadows=records(state.Shadow, count),
        accesses=records(state.Access, min(most, touched) + 1),
        clashes=records(state.Clash, clashes + 2),
    ), touched


def _touches(program: Program, uses: list[Use], spans: Ints) -> Any:
    def reads(use: Use) -> bool:
        return not use.writes or bool(program.instructions[use.number].atomic)

    return records(
        state.Touch,
        len(uses),
        number=range(len(uses)),
        writes=[use.writes for use in uses],
        in_gm=[use.operand.buffer.memory == "GM" for use in uses],
        peer=[use.peer for use in uses],
        needs_writer=[reads(use) and use.operand.buffer.kind in ("workspace", "output") for use in uses],
        first_atom=spans[:, 0],
        last_atom=spans[:, 1],
    )


def _region(operand: Operand) -> _Region:
    return operand.buffer.memory, operand.pattern, operand.address


def _on_chip_atoms(operands: list[Operand]) -> tuple[dict[_Region, tuple[int, int]], Ints, Ints]:
    """Where each region's atoms are listed, that list, and the atoms' sizes."""
    places: defaultdict[str, defaultdict[Pattern, set[int]]] = defaultdict(lambda: defaultdict(set))
    for operand in operands:
        places[operand.buffer.memory][operand.pattern].add(operand.address)
    regions: list[_Region] = []
    lists, sizes = [Ragged.of([])], [np.zeros(0, np.int64)]
    for memory, patterns in places.items():
        parts = partition([(pattern, np.array(sorted(addresses))) for pattern, addresses in patterns.items()])
        regions += [(memory, pattern, at) for pattern, addresses in patterns.items() for at in sorted(addresses)]
        lists.append(parts.regions._replace(items=parts.regions.items + sum(map(len, sizes))))
        sizes.append(parts.sizes)
    bounds, atoms = Ragged.joined(lists)
    return dict(zip(regions, pairwise(bounds.tolist()), strict=True)), atoms, np.concatenate(sizes)
