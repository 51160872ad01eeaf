"""Questions about Python code: what it names, and whose it is."""

import sys
import sysconfig
from functools import cache, lru_cache
from pathlib import Path
from types import CodeType, FunctionType, ModuleType


@lru_cache(maxsize=4096)
def names_in(code: CodeType) -> frozenset[str]:
    """Its globals and attributes, and the strings that could name one. Functions within it count too."""
    return frozenset(code.co_names).union(*map(_names_in_constant, code.co_consts))


def _names_in_constant(constant: object) -> frozenset[str]:
    if isinstance(constant, CodeType):
        return names_in(constant)
    if isinstance(constant, tuple):
        return frozenset().union(*map(_names_in_constant, constant))
    parts = constant.split(".") if isinstance(constant, str) else []
    return frozenset(parts if all(map(str.isidentifier, parts)) else ())


def module_of(definition: object) -> str:
    """The name of the module in which a function, a class or a module was written."""
    if isinstance(definition, ModuleType):
        return definition.__name__
    if isinstance(definition, FunctionType):  # a wrapper's `__module__` is that of what it wraps
        return str(definition.__globals__.get("__name__"))
    return str(getattr(definition, "__module__", None))


def is_standard(module: str) -> bool:
    return module.partition(".")[0] in sys.stdlib_module_names


def is_installed(path: str) -> bool:
    """Whether a file belongs to Python, to an installed package, or to ascsim."""
    parts = Path(path).parts
    return "site-packages" in parts or "dist-packages" in parts or any(map(Path(path).is_relative_to, _homes()))


@cache
def _homes() -> tuple[Path, ...]:
    return Path(sysconfig.get_path("stdlib")), Path(__file__).absolute().parents[1]
