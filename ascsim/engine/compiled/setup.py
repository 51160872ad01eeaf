"""From Tables to the engine's state, and from that state to an Outcome.

Numba compiles again for other types of array, so they are fixed here. Only the largest keep the narrow types that
nearly every launch has: the rows, the transfers' shapes and the atoms' sizes.
"""

from typing import Any

import numpy as np

from ascsim.base.containers import new_heap, new_nodes
from ascsim.base.native import records
from ascsim.engine.compiled import state
from ascsim.engine.compiled.state import NEVER, NOBODY, PIPES, World
from ascsim.engine.tables import CoreLog, Lines, Outcome, Stale, Step, Tables, Totals, seats_of
from ascsim.program.footprints import Footprints
from ascsim.program.pattern import Ints


def new_world(tables: Tables, lines: Lines) -> World:
    return World(_cores(tables), _agenda(tables), _flags(tables), _memory(tables, lines))


def _cores(tables: Tables) -> state.Cores:
    costs, rows, misses = tables.costs, tables.rows, tables.scalar_misses
    depth = min(costs.queue_depth, int(rows.lengths.max()) + 1)
    # Cores that follow each other use the same queues. A place that an earlier one left holds nobody up.
    rings = _seat_lanes(tables) * depth
    return state.Cores(
        rows=rows.items,
        actions=_actions(tables),
        scalar_misses=np.append(misses.items + np.repeat(rows.bounds[:-1], misses.lengths), len(rows.items)),
        scalar_miss_cycles=float(costs.scalar_miss),
        queue_depth=depth,
        cores=_core_records(tables),
        lanes=records(state.Lane, len(rings), ring=rings, moving=NOBODY),
        places=records(state.Place, int(rings.max()) + depth),
        start=np.full(len(rows.items), NEVER),
        end=np.full(len(rows.items), NEVER),
        causes=np.zeros(len(rows.items), np.uint8),
    )


def _seat_lanes(tables: Tables) -> Ints:
    return (seats_of(tables.follows)[:, None] * PIPES + np.arange(PIPES)).ravel()


def _actions(tables: Tables) -> Any:
    costs, steps = tables.costs, tables.steps
    return records(
        state.Action,
        len(steps),
        issue=costs.issue,
        occupancy=costs.occupancy,
        latency=costs.latency,
        step=steps,
        pipe=tables.pipes,
        flag=tables.flags,
        crosses=(steps == Step.WAIT) & np.isin(tables.flags, tables.routes.flags),
    )


def _core_records(tables: Tables) -> Any:
    follows, rows = tables.follows, tables.rows
    successors = np.full(len(follows), NOBODY)
    successors[follows[follows >= 0]] = np.flatnonzero(follows >= 0)
    return records(
        state.Core,
        len(follows),
        begin=np.where(follows < 0, 0, NEVER),
        finish=NEVER,
        row=rows.bounds[:-1],
        last_row=rows.bounds[1:],
        rows_left=rows.lengths,
        transfer=tables.transfers.bounds[:-1],
        miss=tables.scalar_misses.bounds[:-1],
        successor=successors,
    )


def _agenda(tables: Tables) -> state.Agenda:
    lanes, first = PIPES * len(tables.follows), PIPES * np.flatnonzero(tables.follows < 0)
    sleepers, ready = records(state.Sleeper, lanes, raised=NEVER), np.zeros(lanes + 1, np.int64)
    sleepers["is_ready"][first], ready[0], ready[1 : len(first) + 1] = True, len(first), first
    return state.Agenda(new_heap(lanes + _issued(tables, Step.SET_ACROSS)), sleepers, ready)


def _issued(tables: Tables, step: Step) -> int:
    return int(tables.counts[tables.steps == step].sum())


def _flags(tables: Tables) -> state.Flags:
    routes, cores = tables.routes, len(tables.follows)
    per_core, rises = routes.flags_per_core(tables.flags), routes.rises_per_set * _issued(tables, Step.SET_ACROSS)
    rises += _issued(tables, Step.SET) + _issued(tables, Step.SET_EARLY)
    return state.Flags(
        counters=records(state.Flag, cores * per_core, watcher=NOBODY),
        per_core=per_core,
        nodes=new_nodes(rises + PIPES * cores),
        routes=routes.by_core,
        unmatched=np.zeros_like(routes.by_core),
        sender_bounds=routes.senders.bounds,
        senders=routes.senders.items,
        receiver_bounds=routes.receivers.bounds,
        receivers=routes.receivers.items,
        raises=routes.flags,
    )


def _memory(tables: Tables, lines: Lines) -> state.Memory:
    figures, footprints, count = tables.costs.memory, tables.transfers.footprints, len(tables.transfers.shapes)
    lanes, running = PIPES * len(tables.follows), PIPES * int((tables.follows < 0).sum())
    leaders = min(running, int(footprints.spans.lengths.max(initial=1)))  # of one transfer
    return state.Memory(
        figures=figures,
        costs=tables.costs.transfers,  # type: ignore[arg-type]
        shapes=tables.transfers.shapes,
        codes=footprints.codes,
        span_bounds=footprints.spans.bounds,
        span_atoms=footprints.spans.items,
        ranges=tables.transfers.ranges,
        rivals=np.zeros_like(tables.transfers.ranges),
        cache=_cache(footprints, lines, figures.l2_capacity_bytes),
        dram=_pool(figures.dram_bytes_per_cycle, running),
        l2=_pool(figures.l2_bytes_per_cycle, running),
        ports=records(
            state.Port, lanes, seat=_seat_lanes(tables), last_follower=NOBODY, head_start=figures.head_start_bytes
        ),
        nodes=new_nodes(running * leaders),
        log=state.TransferLog(*np.zeros((3, count), np.float32), np.zeros(count, bool)),  # type: ignore[call-arg]
        tally=records(state.Tally, 1),
    )


def _cache(footprints: Footprints, held: Lines, capacity_bytes: int) -> state.Cache:
    count, sizes = len(footprints.atom_bytes), footprints.atom_bytes
    lines, ring = records(state.Line, count + 1, fetcher=NOBODY), np.append(held.atoms, count)
    lines["older"][ring], lines["newer"][ring] = np.roll(ring, 1), np.roll(ring, -1)
    lines["is_held"][held.atoms], lines["is_dirty"][held.atoms] = True, held.dirty
    stale_bytes = np.array([held.stale.nbytes], np.int64)
    room = capacity_bytes - stale_bytes - int(sizes[held.atoms].sum())
    return state.Cache(lines, sizes, room, stale_bytes, float(held.stale.dirty_share), np.zeros(count + 1, np.int64))


def _pool(bytes_per_cycle: float, lanes: int) -> state.Pool:
    return state.Pool(records(state.Meter, 1, bytes_per_cycle=bytes_per_cycle, due=NEVER), new_heap(lanes))


def _column(array: Any, name: str) -> Any:
    return array[name]


def share_done(world: World) -> float:
    return float(1 - _column(world.cores.cores, "rows_left").sum() / max(1, len(world.cores.rows)))


def outcome_of(world: World, tables: Tables) -> Outcome:
    cores, cache = world.cores, world.memory.cache
    begins, finishes, rows = (_column(cores.cores, name).tolist() for name in ("begin", "finish", "row"))
    logs = []
    for index, (begin, finish, row) in enumerate(zip(begins, finishes, rows, strict=True)):
        own, moves = tables.rows.span(index), tables.transfers.of_core(index)
        per_row = cores.start[own], cores.end[own], cores.causes[own]
        per_transfer = {name: column[moves.start : moves.stop] for name, column in world.memory.log._asdict().items()}
        logs.append(CoreLog(*per_row, **per_transfer, begin=begin, finish=finish, rows_issued=row - own.start))
    atoms, tally = cache.listing[1 : cache.listing[0] + 1], world.memory.tally[0]
    totals = Totals(float(tally.missed_bytes), float(tally.dram_read_bytes), float(tally.dram_write_bytes))
    stale = Stale(int(cache.stale_bytes[0]), cache.stale_dirty_share)
    return Outcome(logs, totals, Lines(atoms, _column(cache.lines, "is_dirty")[atoms], stale))
