"""Runs many jobs through a concurrent.futures.Executor: here, in loky's processes, or on a Dask cluster."""

import io
import linecache
import marshal
import multiprocessing
import os
import pickle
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
from types import CodeType
from typing import Any, Self, TypeVar

import cloudpickle

from ascsim.base import progress
from ascsim.base.errors import ScenarioError
from ascsim.files.records import Positive, convert
from ascsim.studies.cluster import LOST, executor_of, is_lost

T = TypeVar("T")
R = TypeVar("R")

_ORPHAN_CHECK_S = 0.25
# Forked workers start at once, and see whatever a script has changed in its modules. Only Linux forks safely.
_FORKS = sys.platform == "linux"


class WorkerDied(Exception):
    """Stands in for the result of a job that took its process down with it."""


def _quietly(function: Callable[[T], R], item: T) -> R:
    with progress.job(quiet=True):
        return function(item)


class _CannotTravel(Exception):
    """A job holds something that exists only in this process, such as a lock or a module made on the fly."""


class _Pickler(cloudpickle.Pickler):  # type: ignore[misc]
    """cloudpickle drops where a script's functions were written, which a kernel's sites and buffer names need."""

    def reducer_override(self, obj: Any) -> Any:
        if isinstance(obj, CodeType):
            return _code, (marshal.dumps(obj), linecache.getlines(obj.co_filename))
        return super().reducer_override(obj)


def _code(data: bytes, lines: list[str]) -> CodeType:
    code: CodeType = marshal.loads(data)
    linecache.cache[code.co_filename] = 0, None, lines, code.co_filename  # a notebook's cell is in no file
    return code


def _packed(function: Callable[[T], R], item: T) -> bytes:
    job = io.BytesIO()
    try:
        _Pickler(job).dump((function, item))
    except (pickle.PicklingError, AttributeError, TypeError):
        raise _CannotTravel from None
    return job.getvalue()


def _unpack_and_run(job: bytes) -> Any:
    try:
        function, item = pickle.loads(job)
    except (ImportError, AttributeError):
        raise _CannotTravel from None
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
        job = _packed(function, item)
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
        todo, suspects, broken = deque(range(len(items))), deque[int](), False
        running: dict[Future[R], int] = {}
        try:
            while (todo or suspects or running) and time.time() < deadline:
                if broken and not running:
                    broken = False
                    self._stop_local()
                # After a crash, the jobs that were in flight run one at a time, to find which is to blame.
                alone = bool(suspects) and not running
                waiting, room = (suspects, int(alone)) if suspects else (todo, 1024 if self._remote else 2 * self.count)
                while waiting and not broken and len(running) < room:
                    try:
                        running[self._submit(function, items[waiting[0]])] = waiting[0]
                        waiting.popleft()
                    except _CannotTravel:
                        kept.append(waiting.popleft())
                    except BrokenExecutor:
                        broken = True
                done = wait(running, None if deadline == inf else deadline - time.time(), FIRST_COMPLETED).done
                for future in sorted(done, key=running.__getitem__):
                    index = running.pop(future)
                    if future.cancelled() or (self._remote and is_lost(future.exception())):
                        raise ScenarioError(LOST)
                    if isinstance(future.exception(), _CannotTravel):
                        kept.append(index)
                    elif not _is_crash(future.exception()):
                        yield index, future.result()
                    elif alone or self._remote:
                        broken = not self._remote
                        yield index, WorkerDied("its worker process died, perhaps for lack of memory")
                    else:
                        broken = True
                        suspects.append(index)
        finally:
            for future in running if self._remote else ():  # loky fails to shut down if it holds a cancelled one
                future.cancel()


def _is_crash(error: BaseException | None) -> bool:
    return isinstance(error, BrokenExecutor) or type(error).__name__ == "KilledWorker"
