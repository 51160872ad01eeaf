"""Waits, loosened. Each is a relief, and its own remedy."""

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property, partial
from typing import NamedTuple

from ascsim.analysis.waits import Purpose, Wait, leading_kinds, rows_of, waits_of
from ascsim.engine.edits import Slack, with_slack, without_barriers
from ascsim.engine.tables import Tables
from ascsim.program.instruction import UNIT_FLAG_ID, CrossFlag, Flag, Kind, Pipe
from ascsim.program.matching import FlagRows
from ascsim.program.program import CoreKind
from ascsim.studies.advice.change import Change, listed
from ascsim.studies.advice.rerun import Rerun

_MOST_TRIED_ALONE = 8
_LATENCIES_IN_A_LONG_WAIT = 4
_FEW = 2
_BROADCAST_STEPS = 3  # a guess
_DROPPED = Purpose.VALUE, Purpose.ALL_PIPES, Purpose.ALL_CORES  # the others get one step of slack


class _Words(NamedTuple):
    description: str
    limit: str
    advice: str


class Waiting:
    """The changes that loosen one launch's waits."""

    def __init__(self, rerun: Rerun) -> None:
        self._rerun, self._waits = rerun, waits_of(rerun.program, rerun.summary.uses)
        self._leading = leading_kinds(rerun.program)

    def changes(self) -> Iterator[Change]:
        """Waits of one purpose go together, since loosening one often only exposes the next."""
        groups: dict[tuple[Purpose, CoreKind | None], list[Wait]] = {}
        for wait in filter(self._can_be_hidden, self._waits):
            groups.setdefault((wait.purpose, wait.kind if wait.purpose == Purpose.PEER else None), []).append(wait)
        yield from map(self._loosened, groups.values())
        yield from self._prefetching()
        yield from self._pipe_barriers()

    def _can_be_hidden(self, wait: Wait) -> bool:
        """A stream of data needs its waits. But one long wait shows a tile that could be cut up."""
        if _is_message(wait):  # the cube's side only waits for work
            return wait.kind != "AIC"
        if wait.purpose == Purpose.DATA or (wait.purpose == Purpose.PEER and wait.kind not in self._leading):
            latency = self._rerun.chip.load_latency_cycles + self._rerun.chip.miss_latency_cycles
            return wait.turns <= _FEW and wait.stall > _LATENCIES_IN_A_LONG_WAIT * latency * wait.turns
        return True

    @cached_property
    def _rows(self) -> dict[Wait, dict[int, FlagRows]]:
        return rows_of(self._rerun.program, self._waits)

    def _loosened(self, waits: Sequence[Wait]) -> Change:
        is_dropped = waits[0].purpose in _DROPPED

        def edit(tables: Tables) -> Tables:
            return with_slack(tables, [Slack(self._rows[wait], is_dropped, self._replacing(wait)) for wait in waits])

        words = self._words(waits)
        is_exact = waits[0].purpose == Purpose.BUFFER and self._has_room(waits)  # a lag also has a last tile to finish
        return Change(
            words.description,
            "sync",
            edit,
            self._rerun.above_floor,
            words.limit,
            words.advice,
            tuple(wait.first.site for wait in waits),
            bound="about" if is_exact else "at most",
            narrow=partial(self._narrow, waits),
        )

    def _replacing(self, wait: Wait) -> float:
        """A value that stays in UB takes a few short vector instructions, each of which waits for the one before."""
        is_broadcast = wait.purpose == Purpose.VALUE and _source(wait) == Pipe.V
        return _BROADCAST_STEPS * self._rerun.chip.vector_latency_cycles * is_broadcast

    def _prefetching(self) -> Iterator[Change]:
        """A scalar pipe that waits issues the next load late, however many buffers there are."""
        recurring = [wait for wait in self._waits if wait.kind != "AIC" and wait.turns > _FEW]
        holding = [wait for wait in recurring if wait.purpose == Purpose.VALUE and wait.stall]
        loads = [wait for wait in recurring if wait.purpose == Purpose.DATA and _source(wait) == Pipe.MTE2]
        if not (holding and loads):
            return
        where, chip, waited = self._rerun.at([holding[0].first.site]), self._rerun.chip, loads[0]
        yield Change(
            "each load issued one turn earlier",
            "sync",
            lambda tables: with_slack(tables, [Slack(self._rows[wait]) for wait in loads]),
            self._rerun.above_floor,
            f"loads that come late for {listed(map(_awaited, loads))}, since the scalar pipe first waits{where}",
            f"Prefetch: issue the next tile's loads before the wait{where}, with one more buffer for "
            f"{listed(_awaited(wait) if wait.queue else 'them' for wait in loads)}{self._lacking(loads)}",
            tuple(wait.first.site for wait in (*loads, holding[0])),
            extra_cycles=max(waited.stall / waited.turns, chip.load_latency_cycles),  # the first has no turn before it
            bound="about" if self._has_room(loads) else "at most",
        )

    def _narrow(self, waits: Sequence[Wait], is_enough: Callable[[Change], bool]) -> None:
        """The shortest waits are the first to be left as they are: by halves while they are many, then one by one."""
        kept = list(waits)
        while len(kept) > _MOST_TRIED_ALONE and is_enough(self._loosened(kept[: len(kept) // 2])):
            kept = kept[: len(kept) // 2]
        for wait in kept[::-1] if len(kept) <= _MOST_TRIED_ALONE else ():
            if (rest := [other for other in kept if other is not wait]) and is_enough(self._loosened(rest)):
                kept = rest

    def _words(self, waits: Sequence[Wait]) -> _Words:
        where, first = self._rerun.at(wait.first.site for wait in waits), waits[0]
        awaited = listed(map(_awaited, waits))
        match first.purpose:
            case Purpose.BUFFER:
                return self._of_buffers(waits)
            case Purpose.PEER if _is_message(first):
                return _Words(
                    "the Matmul object one tile ahead",
                    f"cube and vector cores that take turns: the AIV waits for the Matmul object{where}",
                    "Let the cube run ahead, by Iterate<false> with SetWorkspace, or by IterateAll into GM",
                )
            case Purpose.PEER if first.kind in self._leading:
                return _Words(
                    f"one tile more of lag in the wait for {awaited}",
                    f"cube and vector cores that take turns: the {first.kind} waits for {awaited}{where}",
                    f"Let the {first.kind} start on one more tile before it waits{where}, with room in GM for that",
                )
            case Purpose.DATA | Purpose.PEER:
                return _Words(
                    "no wait for a whole tile",
                    f"the wait for {awaited}{where}, for one long tile",
                    f"Cut what is waited for{where} into more tiles, with two buffers, so that the stages overlap",
                )
            case Purpose.CHAIN:
                return _Words(
                    f"one step of slack in the wait for {awaited}",
                    f"a chain of steps that each wait for the one before, at {awaited}{where}",
                    f"Work on two independent tiles in turn, so that one goes on while the other waits{where}",
                )
            case Purpose.VALUE:
                return _Words(
                    f"no wait for {awaited}",
                    f"the scalar pipe's wait for {awaited}{where}, in which it issues nothing",
                    f"Read many values after one wait{where}, or broadcast the value in UB, whose cost is a guess",
                )
            case Purpose.ALL_PIPES:
                return _Words(
                    "no barrier on all pipes",
                    f"the barrier on all pipes{where}, which makes them take turns",
                    f"Replace the barrier{where} by flags or queues between the pipes that share data",
                )
        return _Words(
            "no barrier among cores",
            f"the barrier among cores{where}, at which they wait for the slowest",
            f"Synchronise the cores less often{where}, or give them equal work between barriers",
        )

    def _of_buffers(self, waits: Sequence[Wait]) -> _Words:
        which = f"{'for' if waits[0].queue else 'behind'} {listed(map(_awaited, waits))}"
        where = self._rerun.at(wait.first.site for wait in waits if not wait.queue)
        pipes = listed((pipe.name for wait in waits for pipe in (wait.first.pipe, _source(wait))), len(Pipe))
        return _Words(
            f"one more buffer {which}",
            f"the wait for a free buffer {which}{where}, which makes {pipes} take turns",
            f"Add a buffer {which}{where}{', with an event id of its own' * bool(where)}{self._lacking(waits)}",
        )

    def _has_room(self, waits: Sequence[Wait]) -> bool:
        """Only a queue says which buffers there are, and so whether one more can be had."""
        return all(wait.queue for wait in waits) and not self._lacking(waits)

    def _lacking(self, waits: Sequence[Wait]) -> str:
        """A clause, if one more buffer in each of their queues does not fit."""
        for memory, found in self._rerun.run.plan.memory.items():
            wanted = sum(wait.queue.nbytes for wait in waits if wait.queue and wait.queue.memory == memory)
            if wanted and (lacking := found.needed_bytes + wanted - found.capacity_bytes) > 0:
                return f", and make the tiles smaller, since {memory} is {lacking:,} bytes short of that"
        return ""

    def _pipe_barriers(self) -> Iterator[Change]:
        program = self._rerun.program
        for pipe in Pipe:
            chosen = (program.kinds == Kind.BARRIER) & (program.pipes == pipe)
            if pipe != Pipe.S and chosen.any():
                sites = self._rerun.costliest(chosen)
                yield Change(
                    f"no need for the barriers on {pipe.name}",
                    "sync",
                    partial(without_barriers, chosen=chosen),
                    self._rerun.above_floor,
                    f"the barriers on {pipe.name}{self._rerun.at(sites)}, at which it waits for its own results",
                    f"Let each instruction on {pipe.name} cover more rows, or issue independent ones between barriers",
                    sites,
                    bound="at most",
                )


def _awaited(wait: Wait) -> str:
    flag = wait.first.flag
    if wait.queue:
        return f"queue '{wait.queue.name}'"
    if not isinstance(flag, Flag):
        return str(flag)
    return "the unit flag of L0C" if flag.id >= UNIT_FLAG_ID else f"flag {flag.source.name}_{flag.target.name}"


def _is_message(wait: Wait) -> bool:
    return isinstance(wait.first.flag, CrossFlag) and wait.first.flag.is_message


def _source(wait: Wait) -> Pipe:
    assert isinstance(wait.first.flag, Flag)
    return wait.first.flag.source
