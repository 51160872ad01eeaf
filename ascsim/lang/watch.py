"""The Python state that a replayable body can reach: a fingerprint of it, and a quick test that it still stands."""

import re
from array import array
from collections import OrderedDict, defaultdict, deque
from collections.abc import Callable, Iterable, Mapping, Sequence
from enum import Enum
from functools import cache, cached_property, lru_cache, partial
from itertools import compress
from operator import call, eq, getitem, is_, is_not
from pathlib import PurePath
from types import (
    BuiltinFunctionType,
    CellType,
    EllipsisType,
    FunctionType,
    GenericAlias,
    GetSetDescriptorType,
    MappingProxyType,
    MemberDescriptorType,
    MethodDescriptorType,
    MethodType,
    MethodWrapperType,
    ModuleType,
    NoneType,
    NotImplementedType,
    SimpleNamespace,
    UnionType,
    WrapperDescriptorType,
)
from typing import Any, NamedTuple

import numpy as np

from ascsim.base.code import module_of
from ascsim.base.dtypes import DataType
from ascsim.hardware.chip import Chip
from ascsim.isa.op import Ref
from ascsim.lang.integers import EXACT_TYPES
from ascsim.lang.pipe import TBuf, TBufPool, TPipe
from ascsim.lang.queues import TQue, TQueBind
from ascsim.lang.reach import Reach, Unwatchable, is_library, total_length
from ascsim.lang.tensors import GlobalAddress, GlobalTensor, LocalTensor
from ascsim.lang.unknown import Unknown
from ascsim.program.instruction import Buffer

# Beyond these, looking for a change takes longer than running a body.
_MAX_GUARDS, _MAX_ARRAY_BYTES = 2000, 1 << 16
_FIRST_CREDIT, _WATCHES_KEPT = 4000, 64

ATOMS = frozenset([NoneType, bool, int, float, str, bytes, range, LocalTensor, DataType, Buffer, Chip, *EXACT_TYPES])
"""Types whose values cannot change, and that bring no code of the user's."""

CONSTANTS = (
    Enum, complex, np.number, np.bool_, np.dtype, np.ufunc, PurePath, re.Pattern,
    EllipsisType, NotImplementedType, GenericAlias, UnionType, MethodDescriptorType, WrapperDescriptorType,
)  # fmt: skip
"""And others that cannot change, subclasses included."""

_ACCESSORS = (MemberDescriptorType, GetSetDescriptorType, type(Ref.buffer))
_IS_NATIVE = 1 << 8  # Py_TPFLAGS_IMMUTABLETYPE
_UNSET = object()

# For the types written in C that only refer to other objects, the attributes that do.
_LINKS: dict[type, tuple[str, ...]] = {
    object: (),
    SimpleNamespace: (),
    type(cache(int)): (),
    slice: ("start", "stop", "step"),
    partial: ("func", "args", "keywords"),
    property: ("fget", "fset"),
    staticmethod: ("__func__",),
    classmethod: ("__func__",),
    MethodType: ("__func__", "__self__"),
    MethodWrapperType: ("__name__", "__self__"),
    BuiltinFunctionType: ("__name__", "__self__"),
}


class _Shape(NamedTuple):
    """How a class keeps its state."""

    native: type  # its first base that is written in C
    slots: tuple[str, ...]
    has_dict: bool
    is_library: bool  # then code that is out of reach reads its fields


@lru_cache(maxsize=1024)
def _shape(cls: type) -> _Shape:
    def is_native(base: type) -> bool:
        return bool(base.__flags__ & _IS_NATIVE) or isinstance(vars(base).get("__new__"), BuiltinFunctionType)

    written = [base for base in cls.__mro__ if not is_native(base)]
    slots = [name for base in written for name, item in vars(base).items() if isinstance(item, MemberDescriptorType)]
    bases = [base for base in written if base.__name__ not in ("ABC", "Generic", "Protocol", "SameOnAllCores")]
    native = next(filter(is_native, cls.__mro__))
    return _Shape(native, tuple(slots), bool(cls.__dictoffset__), is_library(cls) or any(map(is_library, bases)))


class Watch:
    """Equal fingerprints mean that a body cannot tell two states apart, even those of different cores."""

    def __init__(self, reach: Reach, tokens: dict[object, object], objects: Sequence[object]) -> None:
        self._reach, self._tokens, self._objects = reach, tokens, objects  # it keeps their ids from being reused
        size = -1
        while size != reach.size:  # more code may name more fields, and those may hold more code
            size = reach.size
            self._readers: list[Callable[[], object]] = []  # each must give the very same object again
            self._read: list[object] = []
            self._measures: list[Callable[[], object]] = []  # and each of these an equal one
            self._measured: list[object] = []
            self.tensors: set[GlobalAddress] = set()  # those in reach, which cannot also move as arguments
            self._places: dict[int, int] = {}  # by id, the order in which objects were met
            self._links = 0  # guards, and references to an object that was met before
            try:
                self.fingerprint = self._token((self._all(objects), self._variables()))
            except RecursionError:
                raise Unwatchable from None

    @property
    def cost(self) -> int:
        """Of making it, in the time that recording an instruction takes."""
        return 10 + self._links // 2

    def holds(self) -> bool:
        """Whether nothing in reach has changed."""
        try:
            if list(map(call, self._measures)) != self._measured:
                return False
            return all(map(is_, map(call, self._readers), self._read)) or self._holds_equal_atoms()
        except (LookupError, ValueError, Unwatchable):  # an item or a variable is gone, or an array has grown
            return False

    def _holds_equal_atoms(self) -> bool:
        now = list(map(call, self._readers))
        changes = compress(zip(self._read, now, strict=True), map(is_not, self._read, now))
        if not all(type(old) is type(new) in ATOMS and old == new for old, new in changes):
            return False
        self._read = now
        return True

    def _token(self, description: object) -> object:
        """One object for all equal descriptions, which then compare at no cost."""
        return self._tokens.setdefault(description, object())

    def _count_link(self) -> None:
        self._links += 1
        if self._links > _MAX_GUARDS:
            raise Unwatchable

    def _guarded(self, read: Callable[..., object], *args: object) -> Any:
        self._count_link()
        self._readers.append(reader := partial(read, *args))
        self._read.append(value := reader())
        return value

    def _measure(self, read: Callable[..., object], *args: object) -> Any:
        self._count_link()
        self._measures.append(measure := partial(read, *args))
        self._measured.append(amount := measure())
        return amount

    def _variables(self) -> object:
        self._measure(total_length, self._reach.namespaces)
        found = []
        for variable in self._reach.variables():
            value, links = variable.namespace[variable.name], self._links
            if not _is_definition(variable.name, value):
                self._guarded(getitem, *variable)
            description = None if isinstance(value, _ACCESSORS) else self._of(value)
            if links == self._links or variable.is_built_in:
                self._reach.settle(variable)
            else:
                found.append((variable.name, description))
        return tuple(found)

    def _all(self, values: Iterable[object]) -> object:
        return tuple(map(self._of, values))

    def _of(self, value: Any) -> object:
        kind = type(value)
        if kind in ATOMS:
            return kind, value
        if constant := self._reach.constants.get(id(value)):
            return constant[1]
        if id(value) in self._places:
            self._count_link()
            return self._places[id(value)]
        self._places[id(value)], links, size = len(self._places), self._links, self._reach.size
        description = self._describe(kind, value)
        if links != self._links or size != self._reach.size:
            return description
        del self._places[id(value)]
        self._reach.constants[id(value)] = value, (token := self._token(description))
        return token

    def _describe(self, kind: type, value: Any) -> object:
        if kind in (TQue, TQueBind, TBuf):
            self._guarded(getattr, value._books, "buffers")
            return kind, value.name, value._books.setting()
        if kind in (GlobalAddress, GlobalTensor):
            self._guarded(getattr, value, "version")
            self.tensors.add(value)
            return kind, *[getattr(value, slot, None) for slot in GlobalAddress.__slots__]
        if kind in (TPipe, TBufPool, Unknown):  # what a TPipe has handed out is part of a core's Moment
            return kind
        if kind is cached_property:  # without its lock
            return self._of(value.func)
        if kind is FunctionType:
            return self._function(value)
        if kind is object or isinstance(value, type | ModuleType):
            return self._definition(value)
        self._reach.add_class(kind)
        if isinstance(value, Enum) and not _is_fixed(kind):
            return kind, value, self._fields(_shape(kind), value)
        if isinstance(value, CONSTANTS):
            return kind, value
        shape = _shape(kind)
        return kind, self._contents(shape.native, value), self._fields(shape, value)

    def _definition(self, value: object) -> object:
        if isinstance(value, type):
            self._reach.add_class(value, constructed=True)
        elif isinstance(value, ModuleType):
            self._reach.add_module(value)
        return "the very", value

    def _function(self, function: FunctionType) -> object:
        code, attributes = function.__code__, vars(function)
        if attributes.keys() <= {"__wrapped__", "__isabstractmethod__"}:
            own = self._of(attributes.get("__wrapped__"))
        else:
            own = self._mapping(attributes)
        if is_library(function):
            return (id(code) if "__wrapped__" in attributes else function), own
        self._reach.add_function(function)
        if not _is_fixed(function):
            self._measure(len, attributes)
        cells = zip(code.co_freevars, function.__closure__ or (), strict=True)
        closure = tuple(self._cell(cell) for name, cell in cells if name != "__class__")
        defaults = self._all([*(function.__defaults__ or ()), *(function.__kwdefaults__ or {}).values()])
        return id(code), id(function.__globals__), closure, defaults, own

    def _cell(self, cell: CellType) -> object:
        if cell == CellType():  # its variable is not yet assigned
            return ("unset", self._measure(eq, cell, CellType()))
        return self._of(self._guarded(getattr, cell, "cell_contents"))

    def _contents(self, native: type, value: Any) -> object:
        """The state that a type written in C keeps."""
        if native in _LINKS:
            return self._all([getattr(value, name) for name in _LINKS[native]])
        if native in (tuple, frozenset):
            return self._all(value)
        if native in (list, deque):
            return self._all([self._guarded(getitem, value, i) for i in range(self._measure(len, value))])
        if native in (dict, defaultdict, OrderedDict, MappingProxyType):
            return self._mapping(value), self._of(getattr(value, "default_factory", None))
        if native is set and len(value) <= _MAX_GUARDS:
            return self._all(self._measure(list, value))
        if native in (np.ndarray, array, bytearray):
            return self._measure(_array_state, value)
        if native in ATOMS or native is type(np.sum):
            return value
        raise Unwatchable

    def _mapping(self, mapping: Mapping[Any, Any]) -> object:
        keys = self._measure(list, mapping)
        return self._all(keys), self._all([self._guarded(mapping.get, key) for key in keys])

    def _fields(self, shape: _Shape, value: object) -> object:
        wanted: Callable[[Iterable[str]], list[str]] = list if shape.is_library else self._reach.among
        fields = [(name, self._guarded(getattr, value, name, _UNSET)) for name in wanted(shape.slots)]
        if shape.has_dict:
            namespace, is_fixed = vars(value), _is_fixed(type(value))
            self._measure(len if is_fixed else list, namespace)
            if not is_fixed:
                self._guarded(type, value)
            fields += [(name, self._guarded(getitem, namespace, name)) for name in wanted(namespace)]
        return tuple([(name, self._of(field)) for name, field in fields])


def _is_definition(name: str, value: object) -> bool:
    """Whether `import`, `def` or `class` bound a name to something of a library's. That needs no guard."""
    is_named = isinstance(value, FunctionType | type) and value.__name__ == name
    return isinstance(value, _ACCESSORS) or ((is_named or isinstance(value, ModuleType)) and _is_fixed(value))


def _is_fixed(definition: object) -> bool:
    """No kernel changes a library, and the built-in kernels change none of their own definitions."""
    return is_library(definition) or module_of(definition).startswith("ascsim.")


def _array_state(values: Any) -> object:
    view = np.asarray(values)
    if view.nbytes > _MAX_ARRAY_BYTES or view.dtype.hasobject:
        raise Unwatchable
    return view.dtype, view.shape, view.tobytes()


class Watcher:
    """The Watches of one body. It gives up once they have cost more than replay has saved."""

    def __init__(self, tokens: dict[object, object]) -> None:
        self._reach, self._tokens = Reach(), tokens
        self._watches: dict[tuple[int, ...], Watch] = {}
        self.credit = _FIRST_CREDIT  # in instructions

    def watch(self, objects: Sequence[object]) -> Watch | None:
        """Of the body and of the objects that it is given. None means that it has to be run."""
        key = tuple(map(id, objects))
        watch = self._watches.get(key)
        if watch is not None and watch.holds():
            return watch
        if self.credit <= 0:
            return None
        if len(self._watches) >= _WATCHES_KEPT:
            self._watches.clear()
        try:
            watch = self._watches[key] = Watch(self._reach, self._tokens, objects)
        except Unwatchable:
            self.credit -= _MAX_GUARDS // 2
            return None
        self.credit -= watch.cost
        return watch
