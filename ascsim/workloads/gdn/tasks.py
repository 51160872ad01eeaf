"""A task is one chunk of one head. This deals tasks to blocks, and finds a task's part of each tensor."""

from collections.abc import Iterable, Sequence
from itertools import accumulate
from math import prod
from typing import NamedTuple

from ascsim.base.arith import chunks

from .problem import Chunk, Problem
from .tensors import shapes

_BATCH = 32  # tasks that are replayed as one. It is even, so that their turns alternate from batch to batch.


class Place(NamedTuple):
    token: int
    chunk: int
    sequence: int
    head: int


class Task(NamedTuple):
    """What a stage needs besides its tensors."""

    rows: int
    is_first: bool  # of its sequence
    following: int  # the rows of the next chunk, or 0
    turn: int  # 0 or 1, for a pair of slots


class Batch(NamedTuple):
    """Places count from `start`, so that batches which are far apart can be alike."""

    start: Place
    tasks: tuple[tuple[Place, Task], ...]


Deal = list[list[Batch]]
"""The work of each block."""


class Strides(NamedTuple):
    """Of one tensor, in elements."""

    token: int = 0
    chunk: int = 0
    sequence: int = 0
    head: int = 0
    group: int = 1  # value heads that share one of its heads

    def offset(self, at: Place) -> int:
        start = at.token * self.token + at.chunk * self.chunk + at.sequence * self.sequence
        return start + at.head // self.group * self.head


def strides(problem: Problem) -> dict[str, Strides]:
    found = {}
    for name, shape in shapes(problem).items():
        outer, head = prod(shape[1:]), prod(shape[2:])
        if name in ("masks", "identities", "ring"):
            found[name] = Strides()
        elif name in ("g_sum", "beta_t", "h"):
            found[name] = Strides(chunk=outer, head=head)
        elif name == "state":
            found[name] = Strides(sequence=outer, head=head)
        else:
            found[name] = Strides(token=outer, head=head, group=problem.nv // shape[1])
    return found


def deal_chunks(problem: Problem, heads: int, blocks: int) -> Deal:
    """Round robin over the heads of each chunk."""
    tasks = [(chunk, head) for chunk in problem.chunks() for head in range(heads)]
    return [_batches(tasks[block::blocks]) for block in range(blocks)]


def deal_sequences(problem: Problem, schedule: Iterable[Iterable[tuple[int, int]]]) -> Deal:
    """All the chunks of each (sequence, head) in the schedule, in order."""
    every, bounds = list(problem.chunks()), [0, *accumulate(problem.chunk_counts)]
    return [
        _batches([(chunk, head) for sequence, head in own for chunk in every[bounds[sequence] : bounds[sequence + 1]]])
        for own in schedule
    ]


def _batches(tasks: Sequence[tuple[Chunk, int]]) -> list[Batch]:
    return [_batch(tasks[first : first + count]) for first, count in chunks(len(tasks), _BATCH)]


def _batch(tasks: Sequence[tuple[Chunk, int]]) -> Batch:
    first = tasks[0][0]
    own = [
        (
            Place(chunk.token - first.token, chunk.number - first.number, chunk.sequence - first.sequence, head),
            Task(chunk.rows, chunk.is_first, chunk.following, turn % 2),
        )
        for turn, (chunk, head) in enumerate(tasks)
    ]
    return Batch(Place(first.token, first.number, first.sequence, 0), tuple(own))
