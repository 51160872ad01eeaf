"""Marking a kernel, and what a kernel can ask about its launch."""

import inspect
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial, update_wrapper
from types import MethodType
from typing import TYPE_CHECKING, Any, Generic, TypeVar, overload

from ascsim.isa.scalar import SCALAR_OPS
from ascsim.lang.tracer import current, here, running_core, spoil_replay
from ascsim.recorder import clock
from ascsim.recorder.core import Core
from ascsim.recorder.request import KernelType

if TYPE_CHECKING:
    from ascsim.api import Result

T = TypeVar("T")


class ConstExpr(Generic[T]):
    """An annotation for compile-time arguments. Here every argument is an ordinary value."""

    def __new__(cls, value: T) -> T:  # type: ignore[misc]
        return value


class Kernel:
    """A function marked with `jit`. Call it from another kernel, or launch it as `kernel[block_dim](...)`."""

    def __init__(
        self, function: Callable[..., Any], kernel_type: KernelType | None, auto_sync: bool, insert_sync: bool = False
    ) -> None:
        self.function, self.kernel_type, self.auto_sync = function, kernel_type, auto_sync
        self._insert_sync = insert_sync
        update_wrapper(self, function)

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        if self._insert_sync and (core := running_core()):  # the host may call it too
            core.shared.orders_all_pipes = True
        return self.function(*args, **kwargs)

    def __get__(self, instance: object, owner: type | None = None) -> Any:
        return self if instance is None else MethodType(self, instance)

    def __getitem__(self, grid: int | tuple[int, object]) -> Callable[..., "Result"]:
        from ascsim.api import launch  # the one call that goes up the layers

        block_dim = grid[0] if isinstance(grid, tuple) else grid

        def run(*args: Any, **kwargs: Any) -> "Result":
            call = inspect.signature(self.function).bind(*args, **kwargs)
            result = launch(self, *call.args, block_dim=block_dim, **call.kwargs)
            for finding in result.errors:  # pyasc code does not look at what a launch returns
                warnings.warn(f"{finding.code}: {finding.message}", stacklevel=2)
            return result

        return run


@overload
def jit(function: Callable[..., Any], /) -> Kernel: ...
@overload
def jit(
    *, kernel_type: KernelType | None = None, auto_sync: bool = True, **options: object
) -> Callable[[Callable[..., Any]], Kernel]: ...
def jit(
    function: Callable[..., Any] | None = None,
    /,
    *,
    kernel_type: KernelType | None = None,
    auto_sync: bool = True,
    **options: object,
) -> Any:
    """Mark a kernel, or a function that a kernel calls.

    With `insert_sync=True`, the compiler orders all pipes of a vector core. With `matmul_cube_only=True`, the kernel
    has only cube cores unless it gives a type. Other options have no effect.
    """
    kernel_type = kernel_type or (KernelType.AIC_ONLY if options.get("matmul_cube_only") else None)
    mark = partial(Kernel, kernel_type=kernel_type, auto_sync=auto_sync, insert_sync=bool(options.get("insert_sync")))
    return mark if function is None else mark(function)


def _identified() -> Core:
    tracer = current()
    tracer.identified += 1
    return tracer.core


def get_block_idx() -> int:
    """This core's number among the cores of its kind."""
    return _identified().number


def get_block_num() -> int:
    """The launch's block_dim, on every kind of core."""
    return current().core.shared.request.block_dim


def get_sub_block_idx() -> int:
    """Which of its block's AIVs this is, and 0 on a cube core."""
    return _identified().sub_block


def get_sub_block_num() -> int:
    """AIVs per block on a vector core, and 1 on a cube core."""
    core = current().core
    return core.shared.vector_ratio if core.kind == "AIV" else 1


get_task_ratio = get_sub_block_num


def get_system_cycle() -> int:
    """A count of instructions, not a time. It draws a warning."""
    spoil_replay()
    return clock.system_cycle(here())


def ascend_is_aic() -> bool:
    """Whether this is a cube core. A kernel with no type that asks is taken to be mixed."""
    core = current().core
    core.shared.needs_both_kinds()
    return core.kind == "AIC"


def ascend_is_aiv() -> bool:
    """Whether this is a vector core, or the 310P's one core."""
    return not ascend_is_aic()


@contextmanager
def vector_function() -> Iterator[None]:
    """Ours: on the 950, the vector calls inside form one loop over registers. Other chips take no notice."""
    core = current().core
    was_fused = core.state.modes.fused
    core.set_modes(core.state.modes._replace(fused=True))
    yield
    core.set_modes(core.state.modes._replace(fused=was_fused))


def scalar_ops(count: int) -> None:
    """Ours: charge `count` simple scalar instructions. Plain Python arithmetic takes no simulated time."""
    if count > 0:
        here().issue(SCALAR_OPS, (count,))
