"""Runs many jobs through a concurrent.futures.Executor: here, in loky's processes, or on a Dask cluster."""

import multiprocessing
import os
import signal
import sys
import threading
import time
import warnings
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Executor, Future, wait
from contextlib import ExitStack, contextmanager, suppress
from itertools import takewhile
from math import inf
from typing import Any, Generic, Self, TypeVar

from attrs import Factory, define

from ascsim.base import progress
from ascsim.base.errors import ScenarioError
from ascsim.files.records import Positive, convert
from ascsim.studies.cluster import LOST, executor_of, is_lost
from ascsim.studies.packing import CannotTravel, packed, unpacked

T = TypeVar("T")
R = TypeVar("R")

_ORPHAN_CHECK_S = 0.25
_REMOTE_JOBS = 1024  # in flight at once
# Forked workers start at once, and see whatever a script has changed in its modules. Only Linux forks safely.
_FORKS = sys.platform == "linux"


class WorkerDied(Exception):
    """Stands in for the result of a job that took its process down with it."""


def _quietly(function: Callable[[T], R], item: T) -> R:
    with progress.job(quiet=True):
        return function(item)


def _unpack_and_run(job: bytes) -> Any:
    function, item = unpacked(job)
    return _quietly(function, item)


def _end_with(parent: int) -> None:
    """A parent that is killed cannot stop its workers, and they would wait for jobs for ever."""
    while os.getppid() == parent:
        time.sleep(_ORPHAN_CHECK_S)
    os._exit(1)


def _start_worker(parent: int, stdout_is_taken: bool) -> None:
    threading.Thread(target=_end_with, args=(parent,), daemon=True).start()
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent stops its workers itself
    if stdout_is_taken:
        sys.stdout = sys.stderr


@contextmanager
def _deaf_to_interrupts() -> Iterator[None]:
    """A process started meanwhile inherits that, so it prints no traceback if Ctrl-C comes while it starts."""
    with ExitStack() as stack:
        with suppress(ValueError):  # only the main thread may
            stack.callback(signal.signal, signal.SIGINT, signal.signal(signal.SIGINT, signal.SIG_IGN))
        yield


@define
class _Jobs(Generic[R]):
    """Where the items of one `map` stand, by their indices."""

    todo: deque[int]
    kept: list[int]  # for this process
    suspects: deque[int] = Factory(deque)  # in flight at a crash. They run one at a time, to find which is to blame.
    running: dict[Future[R], int] = Factory(dict)
    is_alone: bool = False  # whether what runs is one suspect
    has_broken: bool = False  # the local executor, which is replaced once nothing runs


class Workers:
    """`executor` is an Executor, a Dask Client or its scheduler's address. Without one, `jobs` processes are used."""

    def __init__(self, jobs: int | None = None, executor: Executor | str | None = None) -> None:
        cpus = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
        self.count = min(convert(Positive, jobs, "jobs"), 256) if jobs is not None else cpus
        self._given = executor
        self._remote: Executor | None = None
        self._local: Any = None  # a loky executor
        self._stack = ExitStack()

    def __enter__(self) -> Self:
        self._remote = None if self._given is None else self._stack.enter_context(executor_of(self._given))
        return self

    def __exit__(self, *_: object) -> None:
        self._stop_local()
        self._stack.close()

    def _stop_local(self) -> None:
        if self._local:
            self._local.shutdown(kill_workers=True)
            self._local = None

    def _start_local(self) -> None:
        # loky replaces a worker that has grown by this much. Numba and one large launch pass its default.
        os.environ.setdefault("LOKY_MAX_MEMORY_LEAK_SIZE", "4e9")
        from loky import ProcessPoolExecutor

        self._stack.enter_context(warnings.catch_warnings())
        warnings.filterwarnings("ignore", "A worker .* while some jobs")
        warnings.filterwarnings("ignore", ".* use of fork", DeprecationWarning)
        self._local = ProcessPoolExecutor(
            self.count,
            context=multiprocessing.get_context("fork") if _FORKS else None,
            initializer=_start_worker,
            initargs=(os.getpid(), sys.stdout is not sys.__stdout__ and not _FORKS),
        )
        with _deaf_to_interrupts():
            self._local.submit(int)  # the first job starts the processes

    def _submit(self, function: Callable[[T], R], item: T) -> Future[R]:
        if self._remote:
            try:
                return self._remote.submit(_quietly, function, item)
            except Exception as error:
                if is_lost(error) or isinstance(error, RuntimeError):  # which an executor raises once it is shut down
                    raise ScenarioError(LOST) from None
                raise
        job = packed((function, item))
        if self._local is None:
            self._start_local()
        future: Future[R] = self._local.submit(_unpack_and_run, job)
        return future

    def map(
        self, function: Callable[[T], R], items: Sequence[T], stage: str = "", deadline: float = inf
    ) -> Iterator[tuple[int, R | WorkerDied]]:
        """(index, result) of each item, as they finish. After `deadline`, a `time.time()`, it waits no longer."""
        for done, result in enumerate(self._results(function, items, deadline), 1):
            if stage:
                progress.report(stage, done / len(items))
            yield result

    def _results(
        self, function: Callable[[T], R], items: Sequence[T], deadline: float
    ) -> Iterator[tuple[int, R | WorkerDied]]:
        kept: list[int] = []
        if self._remote or (self.count > 1 and len(items) > 1):
            yield from self._spread(function, items, kept, deadline)
        else:
            kept += range(len(items))
        for index in takewhile(lambda _: time.time() < deadline, kept):
            yield index, _quietly(function, items[index])

    def _spread(
        self, function: Callable[[T], R], items: Sequence[T], kept: list[int], deadline: float
    ) -> Iterator[tuple[int, R | WorkerDied]]:
        """The items that cannot go to a worker are added to `kept`."""
        jobs = _Jobs[R](deque(range(len(items))), kept)
        try:
            while (jobs.todo or jobs.suspects or jobs.running) and time.time() < deadline:
                self._hand_out(jobs, lambda index: self._submit(function, items[index]))
                done = wait(jobs.running, None if deadline == inf else deadline - time.time(), FIRST_COMPLETED).done
                for future in sorted(done, key=jobs.running.__getitem__):
                    yield from self._take_back(jobs, future)
        finally:
            for future in jobs.running if self._remote else ():  # loky fails to shut down if it holds a cancelled one
                future.cancel()

    def _hand_out(self, jobs: _Jobs[R], submit: Callable[[int], Future[R]]) -> None:
        if jobs.has_broken and not jobs.running:
            jobs.has_broken = False
            self._stop_local()
        jobs.is_alone = bool(jobs.suspects) and not jobs.running
        usual_room = _REMOTE_JOBS if self._remote else 2 * self.count
        waiting, room = (jobs.suspects, int(jobs.is_alone)) if jobs.suspects else (jobs.todo, usual_room)
        while waiting and not jobs.has_broken and len(jobs.running) < room:
            try:
                jobs.running[submit(waiting[0])] = waiting[0]
                waiting.popleft()
            except CannotTravel:
                jobs.kept.append(waiting.popleft())
            except BrokenExecutor:
                jobs.has_broken = True

    def _take_back(self, jobs: _Jobs[R], future: Future[R]) -> Iterator[tuple[int, R | WorkerDied]]:
        """Its result, unless it is to run again."""
        index = jobs.running.pop(future)
        if future.cancelled() or (self._remote and is_lost(future.exception())):
            raise ScenarioError(LOST)
        if isinstance(future.exception(), CannotTravel):
            jobs.kept.append(index)
        elif not _is_crash(future.exception()):
            yield index, future.result()
        else:
            jobs.has_broken = not self._remote
            if jobs.is_alone or self._remote:
                yield index, WorkerDied("its worker process died, perhaps for lack of memory")
            else:
                jobs.suspects.append(index)


def _is_crash(error: BaseException | None) -> bool:
    return isinstance(error, BrokenExecutor) or type(error).__name__ == "KilledWorker"
