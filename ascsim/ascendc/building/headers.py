"""Where our headers are, and the ones that are generated from the instruction set and the recorder's tables."""

import re
from collections.abc import Iterable, Iterator, Mapping
from enum import IntEnum
from functools import cache
from pathlib import Path
from string import ascii_uppercase

from ascsim.ascendc import wire
from ascsim.ascendc.building import formulas, graph_types
from ascsim.ascendc.building.aliases import ALIASES
from ascsim.ascendc.building.cache import written
from ascsim.ascendc.building.records import RECORDS, struct_lines
from ascsim.ascendc.calls.vector import PLAIN_OPS
from ascsim.isa import enums, lanewise
from ascsim.isa.op import Op
from ascsim.isa.types import Types
from ascsim.isa.write_out_layouts import CO2Layout
from ascsim.library.layouts import Confusion
from ascsim.library.transpose import TransposeType
from ascsim.program.instruction import Pipe
from ascsim.recorder.positions import TPosition
from ascsim.recorder.request import KernelType

INCLUDE, RUNTIME = Path(__file__).parents[1] / "include", Path(__file__).parents[1] / "runtime"
LIBC = INCLUDE / "libc"
"""The headers that take the place of the C library's."""

KERNEL_TYPES = tuple(KernelType)
"""By their numbers in C++. Those that follow are for chips whose cores are of one kind."""
_SINGLE_KIND_TYPES = "AICORE", "VECTORCORE", "MIX_AICORE", "MIX_VECTOR_CORE"

_SHARED_NUMBERS = "ON_CHIP_WINDOW GM_WINDOW WINDOWS_END GM_SLOT_BYTES MOST_TAKES PATIENCE_S VARIED RISING FALLING"
_MACROS = {lanewise.UNARY: "UNARY", lanewise.BINARY: "BINARY", lanewise.WITH_SCALAR: "WITH_SCALAR"}
_OLDER_NAMES = {"fused_mul_add_relu": ["MulAddRelu"]}
_OTHER_TRANSPOSES = "TRANSPOSE_ND_UB_GM TRANSPOSE_GRAD_ND_UB_GM TRANSPOSE_ND2NZ_WITH_INTLV"
_DECLARED_IN_CAPITALS = re.compile(r"\b(?:class|bool|int|auto|\w+_t|[A-Z][a-z]\w*)&? ([A-Z][A-Z0-9_]*)(?= =|[,>])")
_LACKING = 100  # and up: the members of an enumeration that only C++ has


def _enum(head: str, members: Mapping[str, int], lacking: str = "") -> str:
    numbers = {**members, **{name: _LACKING + place for place, name in enumerate(lacking.split())}}
    return f"enum {head} {{ {', '.join(f'{name} = {int(number)}' for name, number in numbers.items())} }};"


def _numbered(names: Iterable[str]) -> dict[str, int]:
    return {name: number for number, name in enumerate(names)}


def _scoped(enum: type[IntEnum], name: str = "", lacking: str = "") -> str:
    return _enum(f"class {name or enum.__name__} : uint8_t", enum.__members__, lacking)


def _wire_terms() -> Iterator[str]:
    yield "#include <cstdint>\nnamespace ascsim {"
    for name in _SHARED_NUMBERS.split():
        yield f"constexpr uint64_t {name} = {getattr(wire, name)};"
    dtypes = [dtype.name.replace("bool", "boolean") if dtype else "none" for dtype in wire.DTYPES]
    yield _enum("class DType : uint8_t", _numbered(dtypes))
    yield from map(_scoped, (wire.Frame, wire.Fault, wire.Source))
    yield f"constexpr uint32_t UB_POSITION = {TPosition.VECCALC:d};"
    yield f"constexpr uint32_t PLAIN_TRANSPOSE = {Confusion.TRANSPOSE_ND2ND_ONLY:d};"
    yield "}"


def _enums() -> Iterator[str]:
    """An operator's host must not see these, for it opens AscendC beside namespaces that have the same names."""
    yield "#include <cstdint>"
    yield _enum("pipe_t", enums.PipeID.__members__)
    yield _enum("QuantMode_t", enums.QuantModes.__members__, "DEQS16 VDEQS16 REQ4 VREQ4 QF322S4_PRE VQF322S4_PRE")
    kernel_types = [*(each.name for each in KERNEL_TYPES), *_SINGLE_KIND_TYPES]
    yield _enum("KernelMetaType", _numbered(f"KERNEL_TYPE_{name}" for name in kernel_types))
    yield "namespace AscendC {"
    yield from map(_scoped, (enums.CMPMODE, enums.ReduceOrder, enums.CacheLine, enums.DcciDst, CO2Layout))
    transposes = {**TransposeType.__members__, **Confusion.__members__}
    yield _enum("class TransposeType : uint8_t", transposes, _OTHER_TRANSPOSES)
    yield _scoped(enums.SelMode, "SELMODE")
    yield _scoped(enums.RoundMode, lacking="CAST_HYBRID UNKNOWN")
    positions = {**TPosition.__members__, "LCM": TPosition.VECCALC, "MAX": max(TPosition) + 1}
    yield _enum("class TPosition : uint8_t", positions)
    yield _enum("class HardEvent : uint8_t", {f"{a.name}_{b.name}": 8 * a + b for a in Pipe for b in Pipe}, "MAX")
    yield "}"


def _lanewise(op: Op) -> Iterator[str]:
    converts = isinstance(op.types, Types) and op.types.converts
    camel = op.name.removeprefix("bitwise_").title().replace("_", "")
    for name in (camel, *_OLDER_NAMES.get(op.name, ())):
        types = "ASCSIM_TWO_TYPES, U" if converts else "ASCSIM_ONE_TYPE, T"
        yield f'ASCSIM_{_MACROS[op.operands]}({name}, "{op.name}", {types})'
        if op.operands == lanewise.WITH_SCALAR and not converts:
            yield f"ASCSIM_SPELT_TWICE({name})"


def _macro_shields() -> dict[str, str]:
    """Around our headers, so that a user's macro may have a name that they declare, such as M or RANK."""
    text = "".join(path.read_text("utf-8") for path in INCLUDE.glob("ascsim/**/*.h"))
    names = sorted({*ascii_uppercase, *_DECLARED_IN_CAPITALS.findall(re.sub(r"//.*", "", text))})
    return {
        "ascsim/generated/hide_macros.h": "".join(f'#pragma push_macro("{name}")\n#undef {name}\n' for name in names),
        "ascsim/generated/restore_macros.h": "".join(f'#pragma pop_macro("{name}")\n' for name in names),
    }


@cache
def _generated() -> dict[str, str]:
    lines = {
        "ascsim/generated/wire_terms.h": list(_wire_terms()),
        "ascsim/generated/enums.h": list(_enums()),
        "ascsim/generated/records.h": [
            '#include "ascsim/constants.h"\nnamespace AscendC {',
            *(line for record in RECORDS for line in struct_lines(record)),
            "}",
        ],
        "ascsim/generated/lanewise.h": [line for op in PLAIN_OPS for line in _lanewise(op)],
        "ascsim/generated/graph_macros.h": list(graph_types.macro_lines()),
        "ascsim/generated/graph_enums.h": list(graph_types.enum_lines()),
        **formulas.HEADERS,
        "graph/c_types.h": list(graph_types.c_lines()),
        **{alias: [f'#include "{header}"'] for header, aliases in ALIASES.items() for alias in aliases},
    }
    return {name: "\n".join(["#pragma once", *text, ""]) for name, text in lines.items()} | _macro_shields()


def include_folders(launched: Iterable[str] = ()) -> list[Path]:
    """`launched` are the kernels that a program wants an aclrtlaunch_NAME.h for."""
    launchers = {
        f"aclrtlaunch_{kernel}.h": f'#pragma once\n#include "acl/acl.h"\nASCSIM_LAUNCHER({kernel})\n'
        for kernel in sorted(launched)
    }
    return [INCLUDE, *(written(files) for files in (_generated(), launchers) if files)]
