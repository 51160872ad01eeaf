"""The compiler's automatic synchronisation on a vector core.

It adds barriers between dependent vector instructions, and flags between the scalar pipe and the others.
It adds nothing among V, MTE2 and MTE3, unless pyasc is asked to order those too.
Sets of UB blocks are the bits of an integer.
"""

from array import array
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ascsim.isa.sync import AUTO_SYNC
from ascsim.program.instruction import DRAIN_ID, Flag, Instruction, Kind, Operand, Pipe
from ascsim.program.pattern import BLOCK_BYTES, Pattern, expand
from ascsim.program.program import PIPES
from ascsim.recorder.core import Core

FLAG_ID = 1 << 10  # apart from every id that a kernel can hold

_Pair = tuple[Pipe, Pipe]
_PAIRS: tuple[_Pair, ...] = (
    (Pipe.V, Pipe.S), (Pipe.MTE2, Pipe.S), (Pipe.MTE3, Pipe.S),
    (Pipe.S, Pipe.V), (Pipe.S, Pipe.MTE2), (Pipe.S, Pipe.MTE3),
    (Pipe.V, Pipe.V),
)  # fmt: skip
_ALL_PAIRS = tuple((source, target) for source in PIPES["AIV"] for target in PIPES["AIV"] if source or target)

Pending = tuple[tuple[int, int], ...]
"""Per pair of pipes, the blocks that the first has read and written, and that the second has not waited for."""


class Effect(NamedTuple):
    pipe: Pipe
    reads: int = 0
    writes: int = 0
    orders: frozenset[_Pair] = frozenset()


def synchronise(cores: Sequence[Core]) -> None:
    """Add it to vector cores that are wholly recorded. Done any sooner, it would keep most loops from replaying."""
    compiler = _Compiler(cores[0])
    for core in cores:
        state, rows, core.ids = 0, core.ids, array("i")
        for first, last in pairwise([0, *core.seams, len(rows)]):
            state, stretch = compiler.stretch(state, rows[first:last].tobytes())
            core.ids.extend(stretch)


class _Compiler:
    """It numbers each distinct Pending, and remembers every move between them. State 0 has nothing pending."""

    def __init__(self, core: Core) -> None:
        self._core, self._instructions = core, core.shared.instructions
        self._effects = list(map(_effect_of, self._instructions))
        self._pairs = _ALL_PAIRS if core.shared.orders_all_pipes else _PAIRS
        self._watched = [_at_risk(self._effects, target) for _, target in self._pairs]
        self._states: list[Pending] = [((0, 0),) * len(self._pairs)]
        self._numbers = {self._states[0]: 0}
        self._moves: dict[tuple[int, int], tuple[int, list[int]]] = {}
        self._stretches: dict[tuple[int, bytes], tuple[int, array[int]]] = {}

    def stretch(self, state: int, ids: bytes) -> tuple[int, "array[int]"]:
        """The state after some rows, and those rows with what they need."""
        key = state, ids
        if key not in self._stretches:
            rows = array("i")
            for number in array("i", ids):
                state, own = self._moves.get((state, number)) or self._move(state, number)
                rows.fromlist(own)
            self._stretches[key] = state, rows
        return self._stretches[key]

    def _move(self, state: int, number: int) -> tuple[int, list[int]]:
        pending, rows = self._states[state], list[int]()
        if effect := self._effects[number]:
            for pair in list(_missing(self._pairs, pending, effect)):
                rows += self._ordering(pair, number)
                stops_issue = {(pair[0], pair[0])} if pair[1] == Pipe.S else set()
                pending = self._updated(pending, Effect(pair[0], orders=frozenset({pair} | stops_issue)))
            pending = self._updated(pending, effect)
        later = self._numbers.setdefault(pending, len(self._states))
        if later == len(self._states):
            self._states.append(pending)
        return self._moves.setdefault((state, number), (later, [*rows, number]))

    def _ordering(self, pair: _Pair, before: int) -> Iterator[int]:
        """A barrier, or a set and its wait, on the line of the instruction that needs them."""
        core, flag = self._core.at(self._instructions[before].site), Flag(*pair, FLAG_ID)
        for args in [(Kind.BARRIER, pair[0])] if pair[0] == pair[1] else [(Kind.SET, flag), (Kind.WAIT, flag)]:
            number = core.number_of(AUTO_SYNC, args)
            assert number is not None
            yield number

    def _updated(self, pending: Pending, effect: Effect) -> Pending:
        updated = []
        for pair, (reads, writes), watched in zip(self._pairs, pending, self._watched, strict=True):
            if pair in effect.orders:
                reads = writes = 0
            elif pair[0] == effect.pipe:
                writes |= effect.writes & watched.writes
                if effect.pipe != Pipe.S:  # a scalar read is over before the next instruction issues
                    reads |= effect.reads & watched.reads
            elif pair[1] == Pipe.S and effect.pipe != Pipe.S:  # the newer writer is the one to wait for
                reads, writes = reads & ~effect.writes, writes & ~effect.writes
            updated.append((reads, writes))
        return tuple(updated)


def _effect_of(instruction: Instruction) -> Effect | None:
    pipe, flag = instruction.pipe, instruction.flag
    if instruction.kind == Kind.BARRIER:
        return Effect(pipe, orders=frozenset({(pipe, pipe)}))
    if instruction.kind == Kind.SET and isinstance(flag, Flag) and Pipe.S in flag[:2]:
        orders = {(pipe, flag.target), (pipe, pipe)}
        return Effect(pipe, orders=frozenset(orders | {(Pipe.S, pipe)} if flag.id == DRAIN_ID else orders))
    reads = writes = 0
    for operand, is_written in instruction.accesses:
        reads, writes = (reads, writes | _blocks(operand)) if is_written else (reads | _blocks(operand), writes)
    return Effect(pipe, reads, writes) if reads or writes else None


def _at_risk(effects: Sequence[Effect | None], pipe: Pipe) -> Effect:
    """The reads and writes that anything on a pipe could clash with. Forgetting the rest keeps the states few."""
    reads = writes = 0
    for effect in effects:
        if effect and effect.pipe == pipe:
            reads, writes = reads | effect.writes, writes | effect.reads | effect.writes
    return Effect(pipe, reads, writes)


def _missing(pairs: Sequence[_Pair], pending: Pending, effect: Effect) -> Iterator[_Pair]:
    """The pairs that must be synchronised before this instruction."""
    touched = effect.reads | effect.writes
    for pair, (reads, writes) in zip(pairs, pending, strict=True):
        if pair[1] == effect.pipe and (writes & touched or reads & effect.writes):
            yield pair


def _blocks(operand: Operand) -> int:
    if operand.buffer.memory != "UB" or not 0 <= operand.address < 1 << 24:
        return 0
    block, phase = divmod(operand.address, BLOCK_BYTES)
    return _relative_blocks(operand.pattern.merged(), phase) << block


@lru_cache(maxsize=4096)
def _relative_blocks(pattern: Pattern, phase: int) -> int:
    starts, lengths = pattern.intervals()
    first = np.maximum(starts + phase, 0) // BLOCK_BYTES
    blocks = expand(first, np.maximum(-(-(starts + phase + lengths) // BLOCK_BYTES) - first, 0))
    bits = np.zeros(blocks.max(initial=0) + 1, bool)
    bits[blocks] = True
    return int.from_bytes(np.packbits(bits, bitorder="little").tobytes(), "little")
