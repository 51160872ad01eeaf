"""The modules `asc` and `torch_npu`, which can be imported only while a script runs."""

import difflib
import importlib
import importlib.util
import os
import sys
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from functools import cache, partial
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any
from unittest.mock import patch

from ascsim import lang
from ascsim.pyasc import control, dtypes, enums, queues, structs, tensors, values
from ascsim.pyasc.adv import ADV
from ascsim.pyasc.calls import CALLS
from ascsim.pyasc.facades import Lacking, exposed
from ascsim.pyasc.host import HOST
from ascsim.pyasc.jit import JITFunction, jit
from ascsim.pyasc.matmul_config import MATMUL_ENUMS
from ascsim.pyasc.npu_tensors import NPU, npu_on_cpu
from ascsim.pyasc.records import RECORDS
from ascsim.pyasc.runtime import CONFIG, RUNTIME
from ascsim.pyasc.scalars import SCALARS

Names = Mapping[str, Any]

_ONLY_OURS = {"adv", "replayable", "SameOnAllCores", "vector_function", "KernelType"}
_WRITTEN: list[Any] = [
    *(dtypes.DataType, values.ConstExpr, values.PlainValue, values.Array, values.number, control.static_range),
    *(structs.Field, structs.StructField, structs.Struct, queues.TQue, queues.TQueBind, queues.TBuf, queues.TPipe),
    *(tensors.LocalTensorAuto, tensors.LocalMemAllocator, tensors.ShapeInfo, tensors.get_shape_size, jit),
]


@cache
def _language() -> Names:
    ours = {name: getattr(lang, name) for name in {*lang.__all__, "abs", "max", "min"} - _ONLY_OURS}
    return {
        **{name: exposed(thing) for name, thing in (ours | CALLS | RECORDS).items()},
        **{name: getattr(enums, name) for name in enums.__all__},
        **{thing.__name__: thing for thing in _WRITTEN},
        **vars(dtypes.KnownTypes),
        **SCALARS,
        **MATMUL_ENUMS,
        **dict.fromkeys(["RuntimeBool", "RuntimeInt", "RuntimeFloat", "RuntimeNumeric"], values.PlainValue),
        "KnownTypes": dtypes.KnownTypes,
        "array": values.Array,
        "range": control.Range,
    }


def _names_in(module: str) -> Names | None:
    """pyasc's own modules hold parts of the language. Here each holds all of it."""
    match module.split("."):
        case ["asc", "adv", *_] | ["asc", "language", "adv", *_]:
            return ADV
        case ["asc"] | ["asc", "language"] | ["asc", "language", "basic" | "core" | "fwk", *_]:
            return _language()
    others: dict[str, Names] = {
        "asc.lib": {},
        "asc.lib.host": HOST,
        "asc.lib.runtime": RUNTIME,
        "asc.runtime": {},
        "asc.runtime.config": CONFIG,
        "asc.runtime.jit": {"jit": jit, "JITFunction": JITFunction},
        "torch_npu": {"npu": NPU},
        "torch_npu.npu": vars(NPU),
    }
    return others.get(module)


def _missing(module: ModuleType, name: str) -> Any:
    if name.startswith("__"):
        raise AttributeError(name)
    whole = f"{module.__name__}.{name}"
    if name in ("adv", "language", "basic", "core", "fwk", "runtime", "config", "lib", "host") and _is_ours(whole):
        return importlib.import_module(whole)
    nearest = difflib.get_close_matches(name, module.__all__, n=1, cutoff=0.85)
    raise Lacking(whole + (f". Did you mean '{nearest[0]}'?" if nearest else ""))


def _is_ours(module: str) -> bool:
    return module.partition(".")[0] in ("asc", "torch_npu") and _names_in(module) is not None


class _Importer(MetaPathFinder, Loader):
    def __init__(self, cleanups: ExitStack) -> None:
        self._cleanups, self._is_finding_torch = cleanups, False

    def find_spec(self, name: str, path: object, target: object = None) -> ModuleSpec | None:
        if name == "torch" and not self._is_finding_torch:
            return self._find_torch()
        return ModuleSpec(name, self, is_package=True) if _is_ours(name) else None

    def exec_module(self, module: ModuleType) -> None:
        names = _names_in(module.__name__) or {}
        vars(module).update(names, __all__=list(names), __getattr__=partial(_missing, module))

    def _find_torch(self) -> ModuleSpec | None:
        """It is adapted once the script imports it, since that takes seconds."""
        with patch.object(self, "_is_finding_torch", True):
            spec = importlib.util.find_spec("torch")
        if spec and spec.loader:
            load = spec.loader.exec_module

            def load_and_adapt(torch: ModuleType) -> None:
                load(torch)
                self._cleanups.enter_context(npu_on_cpu(torch))

            spec.loader.exec_module = load_and_adapt  # type: ignore[assignment, method-assign]
        return spec


def _take_out() -> dict[str, ModuleType]:
    return {name: sys.modules.pop(name) for name in list(sys.modules) if name.split(".")[0] in ("asc", "torch_npu")}


@contextmanager
def importable() -> Iterator[None]:
    """They hide the real ones, if those are installed."""
    with ExitStack() as cleanups:
        cleanups.callback(sys.modules.update, _take_out())
        cleanups.callback(_take_out)
        cleanups.enter_context(patch.dict(os.environ, TORCH_DEVICE_BACKEND_AUTOLOAD="0"))
        cleanups.enter_context(patch.object(sys, "meta_path", [_Importer(cleanups), *sys.meta_path]))
        if "torch" in sys.modules:
            cleanups.enter_context(npu_on_cpu(sys.modules["torch"]))
        yield
