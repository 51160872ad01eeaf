"""A digest of any Python object by its value, with the code in it, that is the same in every process."""

import hashlib
import pickle
import sys
from contextlib import suppress
from functools import cached_property
from types import CellType, CodeType, FunctionType, MappingProxyType, ModuleType, SimpleNamespace
from typing import Any

from ascsim.base.code import is_installed, is_standard, module_of, names_in

# What Python keeps in a module or a class for itself. Some of it comes and goes.
_BOOKKEEPING = frozenset([
    "__builtins__", "__cached__", "__dict__", "__file__", "__loader__", "__module__", "__name__", "__package__",
    "__path__", "__slotnames__", "__spec__", "__warningregistry__", "__weakref__", "_abc_impl", "_value2member_map_",
])  # fmt: skip
_PROTOCOL = 5


def digest(value: object, own_package: str = "") -> str:
    """An installed package counts by its version, unless it is `own_package`."""
    return _digest(value, own_package, enters_sets=True)


def _digest(value: object, own_package: str, enters_sets: bool) -> str:
    hashed = hashlib.sha256()
    _Digester(SimpleNamespace(write=hashed.update), own_package, enters_sets).dump(value)
    return hashed.hexdigest()[:16]


def _made_of(*parts: object) -> Any:
    """Pickle's recipe for an object. The parts are its state, so that they may lead back to it."""
    return SimpleNamespace, (), {"parts": parts}


class _Digester(pickle.Pickler):
    """Its pickles are hashed, and never loaded."""

    def __init__(self, file: Any, own_package: str, enters_sets: bool) -> None:
        super().__init__(file, _PROTOCOL)
        self._own_package, self._enters_sets = own_package, enters_sets

    def persistent_id(self, obj: Any) -> object:
        """Pickle would tell equal strings from identical ones, and write a set in the order of its hashes."""
        if type(obj) is str:
            return obj.encode(errors="surrogatepass")
        if type(obj) not in (set, frozenset):
            return None
        if not self._enters_sets:  # it only puts the members of another in order, and may be that very set
            return len(obj)
        return sorted(obj, key=lambda member: _digest(member, self._own_package, enters_sets=False))

    def reducer_override(self, obj: Any) -> Any:
        if obj is SimpleNamespace:
            return NotImplemented
        if isinstance(obj, FunctionType | type | ModuleType):
            return self._by_name(obj) if self._is_foreign(obj) else _by_value(obj)
        match obj:
            case CodeType():
                return _made_of(obj.co_code, obj.co_consts, obj.co_names, obj.co_varnames, obj.co_exceptiontable)
            case CellType():
                return _made_of(*(() if obj == CellType() else (obj.cell_contents,)))
            case MappingProxyType():
                return _made_of(dict(obj))
            case property():
                return _made_of(obj.fget, obj.fset)
            case cached_property():
                return _made_of(obj.func)
        if callable(obj) or isinstance(obj, classmethod):
            with suppress(AttributeError):
                return _made_of(type(obj), obj.__wrapped__)
        try:
            recipe = obj.__reduce_ex__(_PROTOCOL)
        except Exception:  # a lock, an open file or the like
            return _made_of(type(obj))
        return _made_of(recipe) if isinstance(recipe, str) else recipe

    def _is_foreign(self, definition: Any) -> bool:
        module = module_of(definition)
        file = getattr(sys.modules.get(module), "__file__", None)
        is_library = is_installed(file) if file else is_standard(module)
        return is_library and module.partition(".")[0] != self._own_package

    def _by_name(self, definition: Any) -> Any:
        module = module_of(definition)
        package = sys.modules.get(module.partition(".")[0])
        version = vars(package).get("__version__") if package else None
        wrapped = vars(definition).get("__wrapped__") if isinstance(definition, FunctionType) else None
        return _made_of(module, getattr(definition, "__qualname__", ""), str(version), wrapped)


def _by_value(definition: FunctionType | type | ModuleType) -> Any:
    own = {name: value for name, value in vars(definition).items() if name not in _BOOKKEEPING}
    if isinstance(definition, ModuleType):
        return _made_of(own)
    if isinstance(definition, type):
        return _made_of(definition.__qualname__, definition.__bases__, own)
    code, namespace = definition.__code__, definition.__globals__
    used = {name: namespace[name] for name in sorted(names_in(code) & namespace.keys() - _BOOKKEEPING)}
    imported = [sys.modules[name] for name in code.co_names if name not in namespace and _is_users_module(name)]
    defaults = definition.__defaults__, definition.__kwdefaults__
    return _made_of(code, defaults, definition.__closure__, own, used, imported)


def _is_users_module(name: str) -> bool:
    file = getattr(sys.modules.get(name), "__file__", None)
    return bool(file) and not is_installed(str(file))
