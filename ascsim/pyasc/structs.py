"""Struct: a record that the host fills in, and whose fields a kernel reads as numbers of their types."""

import ctypes
from typing import Any, ClassVar

import numpy as np

from ascsim import lang
from ascsim.lang.tracer import running_core
from ascsim.pyasc.dtypes import DataType
from ascsim.pyasc.facades import Facade, lifted, lowered
from ascsim.pyasc.values import number


class Field(lang.Field):
    def __init__(self, dtype: DataType, default: Any = None, name: str | None = None, enum: str | None = None) -> None:
        super().__init__(dtype.in_lang, None if default is None else number(default, dtype).value)


class StructField(lang.StructField):
    def __init__(self, struct_cls: type["Struct"], default: "Struct | None" = None, name: str | None = None) -> None:
        super().__init__(struct_cls._lang_class, lowered(default))


class Struct(Facade, of=lang.Struct):
    """A number that does not fit its field wraps round."""

    _lang_class: ClassVar[Any]
    _alignment = 8

    def __init_subclass__(cls, pack: int = 8, of: type | None = None) -> None:
        members = {name: member for name, member in vars(cls).items() if isinstance(member, Field | StructField)}
        for name in members:
            delattr(cls, name)
        cls._alignment = pack
        super().__init_subclass__(of or type(cls.__name__, (lang.Struct,), members))

    def __init__(self, **fields: Any) -> None:
        self.in_lang = self._lang_class(**{name: self._fitted(name, value) for name, value in fields.items()})

    def _dtype_of(self, name: str) -> DataType | None:
        member = self._lang_class._members.get(name)
        return lifted(member.dtype) if isinstance(member, lang.Field) else None

    def _fitted(self, name: str, value: Any) -> Any:
        dtype = self._dtype_of(name)
        return lowered(value if dtype is None else number(value, dtype))

    def __getattr__(self, name: str) -> Any:
        value, dtype = super().__getattr__(name), self._dtype_of(name)
        return number(value, dtype) if dtype and running_core() else value

    def __setattr__(self, name: str, value: Any) -> None:
        super().__setattr__(name, self._fitted(name, value))

    def _in_c(self) -> ctypes.Structure:
        values = {name: self._field_in_c(name) for name in self._lang_class._members}
        layout = {"_pack_": self._alignment, "_fields_": [(name, type(value)) for name, value in values.items()]}
        record: ctypes.Structure = type("Record", (ctypes.Structure,), layout)(**values)
        return record

    def _field_in_c(self, name: str) -> Any:
        dtype, value = self._dtype_of(name), getattr(self, name)
        return value._in_c() if dtype is None else np.ctypeslib.as_ctypes_type(dtype.in_lang.numpy)(value)

    def pack(self) -> bytes:
        return bytes(self._in_c())
