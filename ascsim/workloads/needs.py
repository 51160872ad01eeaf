"""How a host says what its launch will need, so that one past a limit is refused before any work is dealt out."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import NamedTuple

from ascsim.workloads.contract import Placeholder


class Needs(NamedTuple):
    instructions: int  # no more than the kernel will issue, so that nothing within the limit is refused
    tensors: tuple[Placeholder, ...] = ()


_judge: ContextVar[Callable[[Needs], None] | None] = ContextVar("judge", default=None)


def declare(instructions: int, tensors: Iterable[Placeholder] = ()) -> None:
    if judge := _judge.get():
        judge(Needs(instructions, tuple(tensors)))


@contextmanager
def judged_by(judge: Callable[[Needs], None]) -> Iterator[None]:
    token = _judge.set(judge)
    try:
        yield
    finally:
        _judge.reset(token)
