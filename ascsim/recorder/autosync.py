"""The compiler's automatic synchronisation on a vector core.

It adds barriers between dependent vector instructions, and flags between the scalar pipe and the others.
It adds nothing among V, MTE2 and MTE3. Sets of UB blocks are the bits of an integer.
"""

from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from ascsim.program.instruction import DRAIN_ID, Flag, Instruction, Kind, Operand, Pipe
from ascsim.program.pattern import BLOCK_BYTES, Pattern, expand

FLAG_ID = 1 << 10  # apart from every id that a kernel can hold

_Pair = tuple[Pipe, Pipe]
_PAIRS: tuple[_Pair, ...] = (
    (Pipe.V, Pipe.S), (Pipe.MTE2, Pipe.S), (Pipe.MTE3, Pipe.S),
    (Pipe.S, Pipe.V), (Pipe.S, Pipe.MTE2), (Pipe.S, Pipe.MTE3),
    (Pipe.V, Pipe.V),
)  # fmt: skip

Pending = tuple[tuple[int, int], ...]
"""Per pair of pipes, the blocks that the first has read and written, and that the second has not waited for."""


class Effect(NamedTuple):
    pipe: Pipe
    reads: int = 0
    writes: int = 0
    orders: frozenset[_Pair] = frozenset()


def effect_of(instruction: Instruction) -> Effect | None:
    pipe, flag = instruction.pipe, instruction.flag
    if instruction.kind == Kind.BARRIER:
        return Effect(pipe, orders=frozenset({(pipe, pipe)}))
    if instruction.kind == Kind.SET and isinstance(flag, Flag) and Pipe.S in flag[:2]:
        orders = {(pipe, flag.target), (pipe, pipe)}
        return Effect(pipe, orders=frozenset(orders | {(Pipe.S, pipe)} if flag.id == DRAIN_ID else orders))
    reads = 0
    for src in instruction.srcs:
        reads |= _blocks(src)
    writes = _blocks(instruction.dst) if instruction.dst else 0
    return Effect(pipe, reads, writes) if reads or writes else None


class Tracker:
    """Numbers each distinct Pending, and remembers every move between them. State 0 has nothing pending."""

    def __init__(self) -> None:
        self._states: list[Pending] = [((0, 0),) * len(_PAIRS)]
        self._numbers = {self._states[0]: 0}
        self._moves: dict[tuple[int, int], tuple[list[_Pair], int]] = {}

    def move(self, state: int, instruction: int, effect: Effect) -> tuple[list[_Pair], int]:
        """What must be synchronised first, and the state after the instruction if that is nothing."""
        move = self._moves.get((state, instruction))
        if move is None:
            later = _after(self._states[state], effect)
            if self._numbers.setdefault(later, len(self._states)) == len(self._states):
                self._states.append(later)
            move = self._moves[state, instruction] = list(_missing(self._states[state], effect)), self._numbers[later]
        return move


def _missing(pending: Pending, effect: Effect) -> Iterator[_Pair]:
    """The pairs that must be synchronised before this instruction."""
    touched = effect.reads | effect.writes
    for pair, (reads, writes) in zip(_PAIRS, pending, strict=True):
        if pair[1] == effect.pipe and (writes & touched or reads & effect.writes):
            yield pair


def _after(pending: Pending, effect: Effect) -> Pending:
    updated = []
    for pair, (reads, writes) in zip(_PAIRS, pending, strict=True):
        if pair in effect.orders:
            reads = writes = 0
        elif pair[0] == effect.pipe:
            writes |= effect.writes
            if effect.pipe != Pipe.S:  # a scalar read is over before the next instruction issues
                reads |= effect.reads
        elif pair[1] == Pipe.S and effect.pipe != Pipe.S:  # the newer writer is the one to wait for
            reads, writes = reads & ~effect.writes, writes & ~effect.writes
        updated.append((reads, writes))
    return tuple(updated)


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
