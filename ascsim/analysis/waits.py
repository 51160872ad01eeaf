"""A kernel's waits, by what they are for: a free buffer, data, another core, a value, or a barrier."""

from collections import defaultdict
from collections.abc import Sequence
from enum import Enum, auto
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ascsim.analysis.occupancy import CoreUse
from ascsim.program.instruction import DRAIN_ID, SOFTWARE_MODE, Buffer, CrossFlag, Flag, Instruction, Kind, Pipe
from ascsim.program.matching import FlagRows, local_flags
from ascsim.program.opcode import Trait
from ascsim.program.program import CoreKind, Program
from ascsim.program.site import Site
from ascsim.program.timeline import Floats

_DOWNSTREAM = Pipe.MTE2, Pipe.MTE1, Pipe.M, Pipe.FIX, Pipe.V, Pipe.MTE3  # the way that data takes through a core
# The source reads a memory that the target writes. Other flags against the stream bring results back to its head.
_FREEING = {
    (Pipe.MTE1, Pipe.MTE2), (Pipe.M, Pipe.MTE1), (Pipe.M, Pipe.MTE2), (Pipe.FIX, Pipe.M), (Pipe.V, Pipe.M),
    (Pipe.V, Pipe.MTE1), (Pipe.V, Pipe.MTE2), (Pipe.MTE3, Pipe.V), (Pipe.MTE3, Pipe.MTE2),
}  # fmt: skip
_BARRIER_MODES = 0, 1, SOFTWARE_MODE


class Purpose(Enum):
    BUFFER = auto()  # a producer waits until its consumer is done
    DATA = auto()  # a consumer waits for its producer
    CHAIN = auto()  # a step needs what the one before brought to the end of the stream
    VALUE = auto()  # the scalar pipe waits for another
    ALL_PIPES = auto()  # a barrier on them
    PEER = auto()  # a cube core waits for its vector cores, or they for it
    ALL_CORES = auto()  # a barrier among them


class Wait(NamedTuple):
    """The instructions that wait for one thing."""

    purpose: Purpose
    first: Instruction
    numbers: tuple[int, ...]
    kind: CoreKind  # of the core that stood there the longest
    stall: float  # the cycles that it did
    turns: int  # how often it came there

    @property
    def queue(self) -> Buffer | None:
        """One of the buffers of the TQue that it belongs to."""
        return self.first.slot


def waits_of(program: Program, uses: Sequence[CoreUse]) -> list[Wait]:
    """The longest first. A queue's are one wait, as are a cross-core flag's; others are told apart by line."""
    barriers, reloads = _barrier_sites(program), _reloads_its_stores(program)
    groups = defaultdict[tuple[Purpose, object], list[int]](list)
    for number in np.flatnonzero((program.kinds == Kind.WAIT) & (program.counts > 0)).tolist():
        wait = program.instructions[number]
        if purpose := _purpose(wait, barriers, reloads):
            groups[purpose, _identity(wait, purpose)].append(number)
    stalls = _stalls(list(groups.values()), uses)
    waits = [_wait(program, key[0], numbers, own) for (key, numbers), own in zip(groups.items(), stalls, strict=True)]
    return sorted(waits, key=lambda wait: -wait.stall)


def _stalls(groups: Sequence[Sequence[int]], uses: Sequence[CoreUse]) -> Floats:
    """By group of instructions, and core."""
    group_of = {number: group for group, numbers in enumerate(groups) for number in numbers}
    stalls = np.zeros((len(groups), len(uses)))
    for core, use in enumerate(uses):
        for number in use.stalled_in.keys() & group_of.keys():
            stalls[group_of[number], core] += use.stalled_in[number]
    return stalls


def _wait(program: Program, purpose: Purpose, numbers: list[int], stalls: Floats) -> Wait:
    core = program.cores[int(stalls.argmax())]
    turns = int(np.isin(core.ids, numbers).sum())
    return Wait(purpose, program.instructions[numbers[0]], tuple(numbers), core.kind, float(stalls.max()), turns)


class _Barriers(NamedTuple):
    sites: set[Site]  # one call both sets and waits
    ids: set[int]


def _barrier_sites(program: Program) -> _Barriers:
    sets = [i for i in program.instructions if isinstance(i.flag, CrossFlag) and i.kind == Kind.SET]
    among_all = [i for i in sets if isinstance(i.flag, CrossFlag) and i.flag.mode in _BARRIER_MODES]
    return _Barriers({i.site for i in among_all}, {i.flag.id for i in among_all if i.flag})


def _purpose(wait: Instruction, barriers: _Barriers, reloads: bool) -> Purpose | None:
    """None for those that only tidy up, or that follow the scalar pipe."""
    flag = wait.flag
    if isinstance(flag, CrossFlag):
        return Purpose.ALL_CORES if flag.id in barriers.ids or wait.site in barriers.sites else Purpose.PEER
    assert isinstance(flag, Flag)
    if flag.id == DRAIN_ID:
        return Purpose.ALL_CORES if wait.site in barriers.sites else Purpose.ALL_PIPES
    if wait.slot and (wait.has(Trait.TAKES_SLOT) or wait.has(Trait.DEQUEUES)):
        return Purpose.BUFFER if wait.has(Trait.TAKES_SLOT) else Purpose.DATA
    if wait.slot or flag.source in (Pipe.S, flag.target):
        return None
    if flag.target == Pipe.S:
        return Purpose.VALUE
    if _DOWNSTREAM.index(flag.source) < _DOWNSTREAM.index(flag.target):
        return Purpose.DATA
    is_reload = reloads and flag[:2] == (Pipe.MTE3, Pipe.MTE2)
    return Purpose.BUFFER if flag[:2] in _FREEING and not is_reload else Purpose.CHAIN


def _reloads_its_stores(program: Program) -> bool:
    """Whether loads can only be waiting for stores to reach GM: they read such a tensor, into other buffers."""
    loads, stores = ([i for i in program.instructions if i.gm and i.pipe == pipe] for pipe in (Pipe.MTE2, Pipe.MTE3))
    stored_from, stored_to = {i.srcs[0].span for i in stores}, {i.dst.buffer for i in stores if i.dst}
    targets = {i.dst for i in loads if i.dst and i.dst.buffer.memory == "UB"}
    is_reused = any(target.meets(*span) for target in targets for span in stored_from)
    return not is_reused and any(i.srcs[0].buffer in stored_to for i in loads)


def _identity(wait: Instruction, purpose: Purpose) -> tuple[object, ...]:
    if slot := wait.slot:
        return slot.name, slot.site, wait.pipe
    if purpose in (Purpose.ALL_PIPES, Purpose.ALL_CORES):
        return (wait.site,)
    assert wait.flag is not None
    return (wait.flag.id,) if isinstance(wait.flag, CrossFlag) else (wait.site, wait.flag.source, wait.pipe)


def rows_of(program: Program, waits: Sequence[Wait]) -> dict[Wait, dict[int, FlagRows]]:
    """By core, the rows of each wait, and those of the sets on that core that they take."""
    group_of = np.full(len(program.instructions), -1, np.int32)
    for group, wait in enumerate(waits):
        group_of[list(wait.numbers)] = group
    found: dict[Wait, dict[int, FlagRows]] = {wait: {} for wait in waits}
    alike: dict[bytes, dict[int, FlagRows]] = {}
    for index, core in enumerate(program.cores):
        stream = core.ids.tobytes()
        if stream not in alike:
            alike[stream] = _rows_on_core(program, index, group_of.take(core.ids))
        for group, rows in alike[stream].items():
            found[waits[group]][index] = rows
    return found


def _rows_on_core(program: Program, index: int, groups: NDArray[np.int32]) -> dict[int, FlagRows]:
    taken = np.full(len(groups), -1)
    for sets, waits in local_flags(program, index).values():
        taken[waits] = sets[: len(waits)]
    rows = np.flatnonzero(groups >= 0)
    own = {group: rows[groups[rows] == group] for group in np.unique(groups[rows]).tolist()}
    return {group: FlagRows(taken[waits][taken[waits] >= 0], waits) for group, waits in own.items()}


def leading_kinds(program: Program) -> set[CoreKind]:
    """The kinds of core that signal their peers before they first wait for them, and so wait for a reply."""
    is_across = program.column(lambda i: isinstance(i.flag, CrossFlag), bool)
    firsts = ((core.kind, core.ids[is_across.take(core.ids)][:1]) for core in program.cores if core.block == 0)
    return {kind for kind, first in firsts if (program.kinds[first] == Kind.SET).any()}
