"""pyasc's element types, which have other names and methods than ours."""

from types import SimpleNamespace

from attrs import frozen

from ascsim.base import dtypes


@frozen(repr=False)
class DataType:
    name: str

    @property
    def in_lang(self) -> dtypes.DataType:
        return dtypes.bool_ if self == int1 else dtypes.as_dtype(self.name)

    @property
    def bitwidth(self) -> int | None:
        return None if self.is_void() else 1 if self == int1 else self.in_lang.bits

    def is_signed(self) -> bool:
        return self.name.startswith("int")

    def is_unsigned(self) -> bool:
        return self.name.startswith("uint")

    def is_int(self) -> bool:
        return "int" in self.name

    def is_float(self) -> bool:
        return "float" in self.name

    def is_numeric(self) -> bool:
        return self.is_int() or self.is_float()

    def is_void(self) -> bool:
        return self.name == "void"

    def sizeof(self) -> int:
        return self.in_lang.sizeof()

    def __repr__(self) -> str:
        return self.name


int1, int32, int64, uint32, uint64 = map(DataType, ("int1", "int32", "int64", "uint32", "uint64"))
float32 = DataType("float32")

_NAMES = "void int1 int8 int16 int32 int64 uint8 uint16 uint32 uint64 float16 float32 float64"
_ALIASES = {
    "bit": "int1",
    "bool_": "int8",
    "int_": "int32",
    "half": "float16",
    "float_": "float32",
    "double": "float64",
}
KnownTypes = SimpleNamespace(**{name: DataType(_ALIASES.get(name, name)) for name in [*_NAMES.split(), *_ALIASES]})
