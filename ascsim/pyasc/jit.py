"""`asc.jit`: a function that a kernel calls, or that the script launches as `kernel[block_dim, stream](...)`."""

import inspect
from collections.abc import Callable
from copy import deepcopy
from enum import Enum
from functools import cached_property, partial, update_wrapper
from types import FunctionType, ModuleType
from typing import Any

import numpy as np

from ascsim import lang
from ascsim.base.code import is_installed, names_in
from ascsim.base.errors import KernelError, brief, suggest
from ascsim.lang.tracer import current, running_core
from ascsim.pyasc.dtypes import DataType, KnownTypes
from ascsim.pyasc.facades import Facade, lifted, lowered
from ascsim.pyasc.session import KernelCall, session, without_our_frames
from ascsim.pyasc.state import Compilation, Progress, progress, running, warn_of_trap
from ascsim.pyasc.syntax import recompiled
from ascsim.pyasc.values import ConstExpr, at_run_time, number

_HEEDED = "kernel_type auto_sync insert_sync matmul_cube_only"
_FOR_THE_COMPILER = (
    "debug strip_loc verify_sync print_ir_before_all run_passes opt_level auto_sync_log bisheng_options always_compile "
    "capture_exceptions ir_multithreading core_num stream"
)
_OPTIONS = (*_HEEDED.split(), *_FOR_THE_COMPILER.split())


class JITFunction:
    def __init__(self, fn: Callable[..., Any], **options: Any) -> None:
        self.fn, self._options, self._signature = fn, options, inspect.signature(fn)
        for name in options.keys() - _OPTIONS:
            raise KernelError(f"asc.jit has no option '{name}'. {suggest(name, _OPTIONS)}")
        for name in self._signature.parameters.keys() & _OPTIONS:
            raise KernelError(f"pyasc refuses a parameter named '{name}', which is an option of asc.jit")
        self._constants = [name for name, p in self._signature.parameters.items() if "ConstExpr" in str(p.annotation)]
        update_wrapper(self, fn)

    @cached_property
    def _compiled(self) -> Callable[..., Any]:
        return recompiled(self.fn)

    def _bound(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> inspect.BoundArguments:
        try:
            call = self._signature.bind(*args, **kwargs)
        except TypeError as error:
            raise TypeError(f"{self.fn.__name__}(): {error}") from None
        call.apply_defaults()
        return call

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        if not running_core():
            return self.fn(*args, **kwargs)
        call = self._bound(args, kwargs)
        for name, value in call.arguments.items():
            call.arguments[name] = ConstExpr.unwrap(value) if name in self._constants else at_run_time(value)
        self._check_constants({name: call.arguments[name] for name in self._constants})
        returned = self._compiled(*call.args, **call.kwargs)
        return [*map(at_run_time, returned)] if isinstance(returned, tuple | list) else at_run_time(returned)

    def _check_constants(self, given: dict[str, Any]) -> None:
        first = progress().compilation.constants.setdefault(self, given)
        for name, value in given.items():
            if isinstance(value, int | float | str | Enum | DataType) and value != first[name]:
                warn_of_trap(
                    f"pyasc compiles {self.fn.__name__} once, with {name} = {first[name]!r}, so on a chip this call "
                    f"does not get {value!r}. Make it an ordinary parameter."
                )

    def __getitem__(self, grid: Any) -> Callable[..., None]:
        return partial(self._launch, grid[0] if isinstance(grid, tuple) else grid)

    def _launch(self, block_dim: int, /, *args: Any, **kwargs: Any) -> None:
        __tracebackhide__ = True
        options = self._options | {name: kwargs.pop(name) for name in _OPTIONS if name in kwargs}
        try:
            session().launch(self._call(block_dim, self._bound(args, kwargs), options))
        except Exception as error:
            error.with_traceback(without_our_frames(error.__traceback__))
            raise

    def _call(self, block_dim: int, call: inspect.BoundArguments, options: dict[str, Any]) -> KernelCall:
        given = {name: value for name, value in call.arguments.items() if name not in self._constants}
        tensors = {name: tensor for name, value in given.items() if (tensor := _as_tensor(name, value)) is not None}
        others = {name: _as_argument(name, value) for name, value in given.items() if name not in tensors}
        declared = _kernel_type(options.get("kernel_type"))
        with_matmul = lang.KernelType.AIC_ONLY if options.get("matmul_cube_only") else lang.KernelType.MIX_AIC_1_2
        may_use_cube = declared is None and _can_name(self.fn, "register_matmul", set())
        compilation = Compilation(options.get("insert_sync"), with_matmul if may_use_cube else None)

        def on_core(*addresses: lang.GlobalAddress) -> None:
            current().core.shared.orders_all_pipes = bool(compilation.inserts_sync)
            token = running.set(Progress(compilation))
            try:
                self(**call.arguments | deepcopy(others) | dict(zip(tensors, lifted(addresses), strict=False)))
            finally:
                running.reset(token)

        kernel_type, auto_sync = declared or lang.KernelType.AIV_ONLY, bool(options.get("auto_sync", True))
        return KernelCall(self.fn.__name__, on_core, tensors, lowered(block_dim), kernel_type, auto_sync)


def jit(fn: Callable[..., Any] | None = None, **options: Any) -> Any:
    return partial(JITFunction, **options) if fn is None else JITFunction(fn, **options)


def _kernel_type(given: Any) -> lang.KernelType | None:
    if given is not None and not isinstance(given, Enum):
        raise KernelError(f"kernel_type must be a config.KernelType, not {brief(given)}")
    return given and lang.KernelType[given.name.replace("HARD_SYNC", "1_0")]


def _as_tensor(name: str, value: Any) -> Any:
    if isinstance(value, np.ndarray):
        is_contiguous = value.flags.c_contiguous
    elif hasattr(value, "detach") and hasattr(value, "numpy"):
        is_contiguous = getattr(value, "is_contiguous", lambda: True)()
    else:
        return None
    if not is_contiguous:
        session().warn(
            f"'{name}' is not contiguous. ascsim follows its strides, but pyasc takes its memory as it lies."
        )
    return value


def _as_argument(name: str, value: Any) -> Any:
    if isinstance(value, bool):
        return number(value, KnownTypes.bool_)
    if isinstance(value, int) and not -(1 << 31) <= value < 1 << 31:
        raise KernelError(f"'{name}' is {value:,}, and pyasc passes an int as int32. Pass a numpy.int64.")
    if not isinstance(value, int | float | np.generic | Facade):
        kinds = "a tensor, a number or a Struct, unless it is annotated ConstExpr"
        raise KernelError(f"'{name}' is {brief(value)}, but an argument must be {kinds}")
    return at_run_time(int(value) if isinstance(value, int) else value)


def _can_name(thing: object, name: str, seen: set[int]) -> bool:
    """Whether a name occurs in the script's code that can be reached from a function, a class or a module."""
    thing = thing.fn if isinstance(thing, JITFunction) else thing
    if id(thing) in seen:
        return False
    seen.add(id(thing))
    if isinstance(thing, FunctionType) and not is_installed(thing.__code__.co_filename):
        names = names_in(thing.__code__)
        reached = [*map(thing.__globals__.get, names), *inspect.getclosurevars(thing).nonlocals.values()]
        members = [vars(each).get(word) for each in reached if isinstance(each, ModuleType) for word in names]
        return name in names or any(_can_name(each, name, seen) for each in (*reached, *members))
    if isinstance(thing, type):
        return any(_can_name(member, name, seen) for member in vars(thing).values())
    return getattr(thing, "__name__", None) == name and isinstance(thing, FunctionType)
