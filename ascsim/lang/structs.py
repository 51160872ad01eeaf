"""Struct: a tiling record with typed fields, which the host fills in and each core gets a copy of."""

from collections.abc import Callable
from copy import deepcopy
from numbers import Real
from typing import Any, ClassVar, Self

from ascsim.base.dtypes import DataType, as_dtype
from ascsim.base.errors import KernelError, brief, suggest
from ascsim.isa.rounding import from_scalar
from ascsim.lang.integers import typed
from ascsim.lang.unknown import Unknown


class Field:
    """A number. `name` and `enum` are for pyasc's compiler, and have no effect here."""

    def __init__(self, dtype: DataType, default: Any = None, name: str | None = None, enum: str | None = None) -> None:
        self.dtype, self.default = as_dtype(dtype), default

    def _stored(self, value: Any, title: str) -> Any:
        if isinstance(value, Unknown):
            return value
        kept = from_scalar(value, self.dtype).item() if isinstance(value, Real) else None
        if kept is None or (kept != value and not self.dtype.is_float):
            raise KernelError(f"{title} is {self.dtype}, which cannot hold {brief(value)}")
        return typed(kept, self.dtype)


class StructField:
    """A Struct within a Struct."""

    def __init__(self, struct_cls: type["Struct"], default: "Struct | None" = None, name: str | None = None) -> None:
        self.struct_cls, self.default = struct_cls, default

    def _stored(self, value: Any, title: str) -> "Struct":
        if value is None:
            return self.struct_cls()
        if not isinstance(value, self.struct_cls):
            raise KernelError(f"{title} must be a {self.struct_cls.__name__}, not {brief(value)}")
        return deepcopy(value)


class Struct:
    """A tiling record. Subclass it, with a `Field` or a `StructField` for each member."""

    _members: ClassVar[dict[str, Field | StructField]] = {}

    def __init_subclass__(cls, pack: int = 8) -> None:
        own = {name: member for name, member in vars(cls).items() if isinstance(member, Field | StructField)}
        cls._members = cls._members | own

    def __init__(self, **fields: Any) -> None:
        for name, member in self._members.items():
            if (value := fields.pop(name, member.default)) is None and isinstance(member, Field):
                raise KernelError(f"{type(self).__name__}.{name} has no default, so give it a value")
            setattr(self, name, value)
        for name, value in fields.items():
            setattr(self, name, value)  # which names the stranger

    def __setattr__(self, name: str, value: Any) -> None:
        if name not in self._members:
            raise KernelError(f"{type(self).__name__} has no field '{name}'. {suggest(name, self._members)}")
        vars(self)[name] = self._members[name]._stored(value, f"{type(self).__name__}.{name}")

    def create_local(self) -> Self:
        """A copy of it."""
        return deepcopy(self)

    def __repr__(self) -> str:
        return f"{type(self).__name__}({', '.join(f'{name}={value!r}' for name, value in vars(self).items())})"


def call_with_own_structs(kernel: Callable[..., object], /, *args: object, **kwargs: object) -> object:
    """What one core writes to a Struct, no other sees."""

    def own(arg: object) -> object:
        return arg.create_local() if isinstance(arg, Struct) else arg

    return kernel(*map(own, args), **{name: own(arg) for name, arg in kwargs.items()})
