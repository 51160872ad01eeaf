"""Executors that the user supplies, a Dask cluster among them."""

import logging
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError, Executor, Future
from contextlib import ExitStack, contextmanager
from typing import Any

from ascsim.base.errors import ScenarioError, brief

LOST = "the cluster was lost, or cancelled the work. Start it again, and repeat the command."
_CONNECT_TIMEOUT_S = 10
_DASK_LOSSES = "ClosedClientError", "CommClosedError"


@contextmanager
def executor_of(given: Any) -> Iterator[Executor]:
    """From an Executor, a Dask Client, or the address of a Dask scheduler."""
    with ExitStack() as stack:
        if isinstance(given, str):
            stack.enter_context(_without_tracebacks())
            given = stack.enter_context(_connect(given))
        executor = _DaskExecutor(given) if hasattr(given, "get_executor") else given
        if not isinstance(executor, Executor):
            raise ScenarioError(
                f"executor: must be a concurrent.futures.Executor, a Dask Client or an address, not {brief(given)}"
            )
        yield executor


class _DaskExecutor(Executor):
    """Dask's own never ends a future whose result is on its way when the scheduler is lost."""

    def __init__(self, client: Any) -> None:
        self._client = client

    def submit(self, function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Future[Any]:
        from asyncio import run_coroutine_threadsafe

        task = self._client.submit(function, *args, pure=False, **kwargs)
        return run_coroutine_threadsafe(_result_of(task), self._client.loop.asyncio_loop)


async def _result_of(task: Any) -> Any:
    try:
        return await task
    except CancelledError:  # which asyncio would turn into its own kind
        raise ConnectionError from None


def _connect(address: str) -> Any:
    try:
        from distributed import Client
    except ImportError:
        raise ScenarioError('a Dask cluster needs the dask extra: pip install ".[dask]" in the ascsim folder') from None
    try:
        return Client(address, timeout=_CONNECT_TIMEOUT_S, set_as_default=False)  # type: ignore[no-untyped-call]
    except (OSError, ValueError) as error:
        raise ScenarioError(f"cannot reach a Dask scheduler at {address}: {error}") from None


@contextmanager
def _without_tracebacks() -> Iterator[None]:
    """A client logs one when it is closed while it tries to reach a lost scheduler. LOST says all there is to say."""

    def is_plain(record: logging.LogRecord) -> bool:
        return not record.exc_info

    logger = logging.getLogger("distributed.client")
    logger.addFilter(is_plain)
    try:
        yield
    finally:
        logger.removeFilter(is_plain)


def is_lost(error: BaseException | None) -> bool:
    return isinstance(error, CancelledError | ConnectionError) or type(error).__name__ in _DASK_LOSSES
