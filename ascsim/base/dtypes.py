"""Element types, with their names in scenarios, in NumPy and in kernels."""

from typing import Any

import numpy as np
from attrs import frozen

from ascsim.base.errors import ScenarioError, brief, suggest


@frozen(eq=False, repr=False)
class DataType:
    """An element type. There is one instance of each, so they compare by identity."""

    name: str
    bits: int
    numpy_name: str

    def sizeof(self) -> int:
        """Bytes per element. A 4-bit type reports 1, the size of a pair."""
        return max(1, self.bits // 8)

    def nbytes(self, count: int) -> int:
        """Bytes that `count` packed elements take."""
        return (count * self.bits + 7) // 8

    @property
    def is_float(self) -> bool:
        return "float" in self.numpy_name

    def is_int(self) -> bool:
        return "int" in self.numpy_name

    @property
    def numpy(self) -> np.dtype[Any]:
        if self.numpy_name not in np.sctypeDict:
            import ml_dtypes  # noqa: F401  (registers its types; timing-only runs never pay for the import)
        return np.dtype(self.numpy_name)

    def __repr__(self) -> str:
        return self.name

    def __reduce__(self) -> tuple[Any, ...]:
        return as_dtype, (self.name,)


float16 = DataType("fp16", 16, "float16")
bfloat16 = DataType("bf16", 16, "bfloat16")
float32 = DataType("fp32", 32, "float32")
float64 = DataType("fp64", 64, "float64")
int4 = DataType("int4", 4, "int4")
int8 = DataType("int8", 8, "int8")
int16 = DataType("int16", 16, "int16")
int32 = DataType("int32", 32, "int32")
int64 = DataType("int64", 64, "int64")
uint8 = DataType("uint8", 8, "uint8")
uint16 = DataType("uint16", 16, "uint16")
uint32 = DataType("uint32", 32, "uint32")
uint64 = DataType("uint64", 64, "uint64")
bool_ = DataType("bool", 8, "bool")
mxfp8 = DataType("mxfp8", 8, "float8_e4m3fn")
mxfp4 = DataType("mxfp4", 4, "float4_e2m1fn")
mxscale = DataType("mxscale", 8, "float8_e8m0fnu")

ALL_TYPES = [value for value in list(globals().values()) if isinstance(value, DataType)]
_BY_NAME = {t.name: t for t in ALL_TYPES} | {t.numpy_name: t for t in ALL_TYPES} | {"half": float16, "float": float32}


def as_dtype(value: object) -> DataType:
    """The DataType that a name, a NumPy type or a torch type stands for."""
    if isinstance(value, DataType):
        return value
    name = value.__name__ if isinstance(value, type) else str(value)
    found = _BY_NAME.get(name.strip().lower().removeprefix("torch."))
    if found is None:
        raise ScenarioError(f"unknown element type {brief(value)}. {suggest(name, (t.name for t in ALL_TYPES))}")
    return found
