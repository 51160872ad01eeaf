"""The graph engine's numbers for element types and formats (CANN metadef, graph/c_types.h), and their C++."""

from collections.abc import Iterator

# In the order of their numbers. One is not in use.
_TYPES = (
    "FLOAT FLOAT16 INT8 INT32 UINT8 - INT16 UINT16 UINT32 INT64 UINT64 DOUBLE BOOL STRING DUAL_SUB_INT8 DUAL_SUB_UINT8 "
    "COMPLEX64 COMPLEX128 QINT8 QINT16 QINT32 QUINT8 QUINT16 RESOURCE STRING_REF DUAL VARIANT BF16 UNDEFINED INT4 "
    "UINT1 INT2 UINT2 COMPLEX32 HIFLOAT8 FLOAT8_E5M2 FLOAT8_E4M3FN FLOAT8_E8M0 FLOAT6_E3M2 FLOAT6_E2M3 FLOAT4_E2M1 "
    "FLOAT4_E1M2 HIFLOAT4 MAX"
)
_FORMATS = (
    "NCHW NHWC ND NC1HWC0 FRACTAL_Z NC1C0HWPAD NHWC1C0 FSR_NCHW FRACTAL_DECONV C1HWNC0 FRACTAL_DECONV_TRANSPOSE "
    "FRACTAL_DECONV_SP_STRIDE_TRANS NC1HWC0_C04 FRACTAL_Z_C04 CHWN FRACTAL_DECONV_SP_STRIDE8_TRANS HWCN NC1KHKWHWC0 "
    "BN_WEIGHT FILTER_HWCK HASHTABLE_LOOKUP_LOOKUPS HASHTABLE_LOOKUP_KEYS HASHTABLE_LOOKUP_VALUE "
    "HASHTABLE_LOOKUP_OUTPUT HASHTABLE_LOOKUP_HITS C1HWNCoC0 MD NDHWC FRACTAL_ZZ FRACTAL_NZ NCDHW DHWCN NDC1HWC0 "
    "FRACTAL_Z_3D CN NC DHWNC FRACTAL_Z_3D_TRANSPOSE FRACTAL_ZN_LSTM FRACTAL_Z_G RESERVED ALL NULL ND_RNN_BIAS "
    "FRACTAL_ZN_RNN NYUV NYUV_A NCL FRACTAL_Z_WINO C1HWC0 FRACTAL_NZ_C0_16 FRACTAL_NZ_C0_32 FRACTAL_NZ_C0_2 "
    "FRACTAL_NZ_C0_4 FRACTAL_NZ_C0_8 END"
)
TYPE_NUMBERS = {f"DT_{name}": number for number, name in enumerate(_TYPES.split()) if name != "-"}
FORMAT_NUMBERS = {f"FORMAT_{name}": number for number, name in enumerate(_FORMATS.split())} | {"FORMAT_MAX": 255}
NUMBERS = TYPE_NUMBERS | FORMAT_NUMBERS
TYPE_NAMES = {number: name for name, number in TYPE_NUMBERS.items()}


def macro_lines() -> Iterator[str]:
    """For a kernel, which compares ORIG_DTYPE_ and FORMAT_ macros with them in #if.

    The vendor's compiler gives a .asc file none, so the data_utils.h of its samples declares a DT_UNDEFINED of its own.
    """
    yield "#if !defined(ASCSIM_HAS_GRAPH_TYPES)"
    yield from (f"#define {name} {number}" for name, number in NUMBERS.items())
    yield "#endif\n#if defined(ASCSIM_ASC_FILE)\n#undef DT_UNDEFINED\n#endif"


def c_lines() -> Iterator[str]:
    for enum, numbers in (("C_DataType", TYPE_NUMBERS), ("C_Format", FORMAT_NUMBERS)):
        yield f"enum {enum} {{ {', '.join(f'C_{name} = {number}' for name, number in numbers.items())} }};"


def enum_lines() -> Iterator[str]:
    """For the host. In a program that has both sides, they take the place of the macros."""
    yield '#include "graph/c_types.h"\n#define ASCSIM_HAS_GRAPH_TYPES'
    yield from (f"#undef {name}" for name in NUMBERS)
    for enum, numbers in (("DataType", TYPE_NUMBERS), ("Format", FORMAT_NUMBERS)):
        cases = "".join(f'case ge::{name}: return "{name.removeprefix("FORMAT_")}"; ' for name in numbers)
        yield f"namespace ge {{ enum {enum} {{ {', '.join(f'{name} = C_{name}' for name in numbers)} }}; }}"
        yield f"namespace ascsim {{ inline const char* name_of(ge::{enum} value) {{"
        yield f'switch (value) {{ {cases} default: return "UNDEFINED"; }} }} }}'
