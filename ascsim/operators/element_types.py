"""Element types, as an OpDef, a kernel and ascsim each call them."""

from ascsim.base import dtypes
from ascsim.base.dtypes import DataType

_WHOLE = [f"{sign}int{bits}" for bits in (8, 16, 32, 64) for sign in ("", "u")]
_ROWS = [
    ("DT_FLOAT", "float", dtypes.float32),
    ("DT_FLOAT16", "half", dtypes.float16),
    ("DT_BF16", "bfloat16_t", dtypes.bfloat16),
    ("DT_DOUBLE", "double", dtypes.float64),
    ("DT_BOOL", "bool", dtypes.bool_),
    ("DT_INT4", "AscendC::int4b_t", dtypes.int4),
    ("DT_FLOAT8_E4M3FN", "fp8_e4m3fn_t", dtypes.mxfp8),
    ("DT_FLOAT4_E2M1", "fp4x2_e2m1_t", dtypes.mxfp4),
    ("DT_FLOAT8_E8M0", "fp8_e8m0_t", dtypes.mxscale),
    *((f"DT_{name.upper()}", f"{name}_t", dtypes.as_dtype(name)) for name in _WHOLE),
]
GRAPH_NAMES: dict[DataType, str] = {dtype: graph_name for graph_name, _, dtype in _ROWS}
OWN_TYPES: dict[str, DataType] = {graph_name: dtype for graph_name, _, dtype in _ROWS}
_CPP_NAMES = {graph_name: cpp_name for graph_name, cpp_name, _ in _ROWS}


def cpp_name(graph_name: str) -> str:
    """A type that ascsim lacks gets a name that no kernel builds with."""
    return _CPP_NAMES.get(graph_name) or own_name(graph_name)


def own_name(graph_name: str) -> str:
    return OWN_TYPES[graph_name].name if graph_name in OWN_TYPES else graph_name.removeprefix("DT_").lower()
