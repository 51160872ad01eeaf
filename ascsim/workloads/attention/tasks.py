"""The work, cut into tasks for the cores and into the steps in which a task goes through its keys."""

from collections.abc import Iterator
from typing import NamedTuple

from ascsim.base.arith import align_up, ceildiv, chunks

from .problem import Problem

WHOLE = -1


class Task(NamedTuple):
    """Some queries of one sequence against a run of its keys. Its rows go head by head, and then token by token."""

    sequence: int
    first_token: int
    tokens: int
    first_head: int
    heads: int
    first_key: int
    keys: int
    part: int = WHOLE  # if other tasks have the rest of its keys, its place in the workspace

    @property
    def rows(self) -> int:
        return self.tokens * self.heads


class Merge(NamedTuple):
    """A task that was split. Its parts lie side by side in the workspace."""

    task: Task
    first_part: int
    parts: int


class Origin(NamedTuple):
    """Where a sequence starts, among all queries and in a cache that is not paged."""

    token: int
    key: int


class Schedule(NamedTuple):
    tasks: list[list[Task]]  # by cube core
    merges: list[Merge]
    origins: list[Origin]


class Step(NamedTuple):
    """One block of a task's keys on its way through the four stages."""

    task: Task
    origin: Origin
    first_key: int
    keys: int
    seen: int  # of these keys, how many the task's first token sees. Each later token sees one more.
    turn: int  # which picks its slots

    @property
    def is_first(self) -> bool:
        return self.first_key == self.task.first_key

    @property
    def is_last(self) -> bool:
        return self.first_key + self.keys == self.task.first_key + self.task.keys


class Run(NamedTuple):
    """Neighbouring rows that belong to one head."""

    row: int  # counted from the first that was asked for
    head: int
    token: int
    rows: int


def runs(tokens: int, first_row: int, rows: int) -> Iterator[Run]:
    """Those in some rows of a task that has so many tokens."""
    for head in range(first_row // tokens, ceildiv(first_row + rows, tokens)):
        start, end = max(first_row, head * tokens), min(first_row + rows, (head + 1) * tokens)
        yield Run(start - first_row, head, start - head * tokens, end - start)


def stacking(queries: int, group: int, block_q: int) -> tuple[int, int]:
    """The tokens and heads of a sequence's tasks. Short queries are stacked, and so is a group as wide as MLA's."""
    if 2 * group >= block_q:
        heads = min(group, block_q)
        return min(queries, block_q // heads), heads
    return min(queries, block_q), max(1, min(group, block_q // queries // 2 * 2))


def task_count(problem: Problem, queries: int, block_q: int) -> int:
    """Of one sequence, before any is split."""
    if not queries:
        return 0
    tokens, heads = stacking(queries, problem.group, block_q)
    return ceildiv(queries, tokens) * problem.kv_heads * ceildiv(problem.group, heads)


def whole_tasks(problem: Problem, block_q: int, key_multiple: int) -> Iterator[Task]:
    """By sequence, then by token, then by head. A causal task has the keys that its queries see, rounded up."""
    for sequence, (queries, length) in enumerate(zip(problem.q_lens, problem.kv_lens, strict=True)):
        if not queries:
            continue
        most_tokens, most_heads = stacking(queries, problem.group, block_q)
        for token, tokens in chunks(queries, most_tokens):
            keys = min(align_up(length - queries + token + tokens, key_multiple), length) if problem.causal else length
            for group_start in range(0, problem.heads, problem.group):
                for head, heads in chunks(problem.group, most_heads):
                    yield Task(sequence, token, tokens, group_start + head, heads, 0, keys)


def split(whole: Iterator[Task], most_keys: int) -> tuple[list[Task], list[Merge]]:
    tasks, merges, parts = list[Task](), list[Merge](), 0
    for task in whole:
        if task.keys <= most_keys:
            tasks.append(task)
            continue
        merges.append(Merge(task, parts, ceildiv(task.keys, most_keys)))
        for first_key, keys in chunks(task.keys, most_keys):
            tasks.append(task._replace(first_key=first_key, keys=keys, part=parts))
            parts += 1
    return tasks, merges
