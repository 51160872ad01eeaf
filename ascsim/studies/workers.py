"""Runs many jobs through a concurrent.futures.Executor: here, in local processes, or on a Dask cluster."""

import multiprocessing
import os
import pickle
import signal
import sys
import warnings
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Executor, Future, ProcessPoolExecutor, wait
from contextlib import ExitStack
from itertools import chain
from typing import Any, Self, TypeVar

from ascsim.base import progress
from ascsim.base.errors import ScenarioError
from ascsim.files.records import Positive, convert

T = TypeVar("T")
R = TypeVar("R")

_CONNECT_TIMEOUT_S = 10


class WorkerDied(Exception):
    """Stands in for the result of a job that took its process down with it."""


def _quietly(function: Callable[[T], R], item: T) -> R:
    with progress.job(quiet=True):
        return function(item)


def _leave_interrupts_to_parent() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)


class Workers:
    """`executor` is an Executor or the address of a Dask scheduler. Without one, `jobs` local processes are used."""

    def __init__(self, jobs: int | None = None, executor: Executor | str | None = None) -> None:
        cpus = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
        self._jobs = min(convert(Positive, jobs, "jobs"), 256) if jobs is not None else cpus
        self._given = executor
        self._remote: Executor | None = None
        self._local: ProcessPoolExecutor | None = None
        self._stack = ExitStack()

    def __enter__(self) -> Self:
        self._remote = self._connect(self._given) if isinstance(self._given, str) else self._given
        return self

    def __exit__(self, *_: object) -> None:
        self._stop_local()
        self._stack.close()

    def _connect(self, address: str) -> Executor:
        try:
            from distributed import Client
        except ImportError:
            raise ScenarioError(
                'a Dask cluster needs the dask extra: pip install ".[dask]" in the ascsim folder'
            ) from None
        try:
            client = self._stack.enter_context(Client(address, timeout=_CONNECT_TIMEOUT_S, set_as_default=False))  # type: ignore[no-untyped-call]
        except (OSError, ValueError) as error:
            raise ScenarioError(f"cannot reach a Dask scheduler at {address}: {error}") from None
        executor: Executor = client.get_executor(pure=False)
        return executor

    def _stop_local(self) -> None:
        if self._local:
            processes = list(self._local._processes.values())  # the pool has no public way to stop running jobs
            self._local.shutdown(wait=False, cancel_futures=True)
            for process in processes:
                process.terminate()
                process.join()
            self._local = None

    def _submit(self, function: Callable[[T], R], item: T) -> Future[R]:
        if self._remote:
            return self._remote.submit(_quietly, function, item)
        if self._local is None:
            # Forking spares scripts a __main__ guard, and lets workers see a notebook's own workloads.
            context = multiprocessing.get_context("fork" if sys.platform == "linux" else "spawn")
            self._local = ProcessPoolExecutor(self._jobs, context, _leave_interrupts_to_parent)
        with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
            return self._local.submit(_quietly, function, item)

    def map(
        self, function: Callable[[T], R], items: Sequence[T], stage: str = ""
    ) -> Iterator[tuple[int, R | WorkerDied]]:
        """(index, result) of each item, as they finish."""
        spread = bool(self._remote) or (self._jobs > 1 and len(items) > 1 and _can_send(function))
        sent = [i for i, item in enumerate(items) if spread and (self._remote or _can_send(item))]
        kept = sorted(set(range(len(items))) - set(sent))
        results = chain(self._spread(function, items, sent), ((i, _quietly(function, items[i])) for i in kept))
        for done, result in enumerate(results, 1):
            if stage:
                progress.report(stage, done / len(items))
            yield result

    def _spread(
        self, function: Callable[[T], R], items: Sequence[T], sent: list[int]
    ) -> Iterator[tuple[int, R | WorkerDied]]:
        todo, suspects, broken = deque(sent), deque[int](), False
        running: dict[Future[R], int] = {}
        try:
            while todo or suspects or running:
                if broken and not running:
                    broken = False
                    self._stop_local()
                # After a crash, the jobs that were in flight run one at a time, to find which is to blame.
                alone = bool(suspects) and not running
                waiting, room = (suspects, int(alone)) if suspects else (todo, 1024 if self._remote else 2 * self._jobs)
                while waiting and not broken and len(running) < room:
                    try:
                        running[self._submit(function, items[waiting[0]])] = waiting[0]
                        waiting.popleft()
                    except BrokenExecutor:
                        if self._remote:
                            raise ScenarioError("the executor is broken, and takes no more work") from None
                        broken = True
                for future in wait(running, return_when=FIRST_COMPLETED).done:
                    index = running.pop(future)
                    if not _is_crash(future.exception()):
                        yield index, future.result()
                        continue
                    broken = not self._remote
                    if alone or self._remote:
                        yield index, WorkerDied("its worker process died, perhaps for lack of memory")
                    else:
                        suspects.append(index)
        finally:
            for future in running:
                future.cancel()


def _is_crash(error: BaseException | None) -> bool:
    return isinstance(error, BrokenExecutor) or type(error).__name__ == "KilledWorker"


def _can_send(item: Any) -> bool:
    try:
        pickle.dumps(item)
    except (pickle.PicklingError, AttributeError, TypeError):  # such as a lambda in a user's workload
        return False
    return True
