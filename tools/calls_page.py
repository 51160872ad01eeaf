"""Writes docs/calls.md from the Ops, and the signatures and docstrings of ascsim.lang: `python -m tools.calls_page`."""

import inspect
import re
from collections.abc import Iterator
from enum import Enum
from pathlib import Path
from typing import Any

import attrs

from ascsim import lang
from ascsim.isa import OPS
from tools.ascend_names import ascend_names
from tools.op_tables import code, facts, table, what_it_takes

PAGE = Path(__file__).parents[1] / "docs/calls.md"
_HEAD = Path(__file__).with_name("calls_head.txt")

# Each section, and the modules of ascsim.lang whose calls it has.
_SECTIONS = {
    "The launch": "kernel replay printing structs arith",
    "Tensors, memory and queues": "tensors pipe queues",
    "Copies": "copies",
    "Flags and barriers": "sync",
    "Masks and modes": "modes",
    "Lane by lane": "vector comparisons",
    "Reductions": "reductions",
    "Across lanes": "shuffles",
    "Sorting": "sorting",
    "The cube": "cube",
    "The cube's registers": "cube_registers",
}
_LATER_SECTIONS = "Routines", "Parameter records", "Enumerations and types", "Other instructions"

# A call issues the instruction of its own name, and these.
_ALSO_ISSUES = {
    "data_copy": {
        "nd2nz": "With `Nd2NzParams`",
        "load_bias": "Where it widens into the bias table",
        "copy_from_l0c": "With `DataCopyEnhancedParams`, [out of L0C](chips.md#the-310ps-core)",
        "copy_to_l0c": "The other way",
    },
    "load_data": {"load_data_v2": "With `LoadData2DParamsV2`", "load_data_3d": "With a 3D record"},
    "load_data_with_transpose": {"load_data_with_transpose_v2": "With `LoadData2dTransposeParamsV2`"},
    "load_data_with_sparse": {"load_sparse_indices": "After a `load_data` of int8"},
    "select": {
        "select_scalar": "With a scalar that comes first, or lies in a tensor or in the compare register",
        "select_by_address": "With the address of its bits in the compare register",
    },
    "transpose": {"transpose_images": "With `TransposeParamsExt`"},
}
_ISSUES_ANOTHERS = {
    "copy_out": "fixpipe",
    "load_data_with_stride": "load_data",
    "repeat_reduce_sum": "whole_reduce_sum",
}
_NO_CALL = {
    "broadcast reduce_matrix move_runs move_elements sort_by_key": "The routines, where they are "
    "[stand-ins](timing-model.md#guessed-rates) for the library's instructions.",
    "tpipe": "`TPipe()`, or `ascsim.Launch(framework=True)`. Either makes the launch pay for the framework's start-up. "
    "Under `Launch(generated=True)` a TPipe does not: it stands for buffers and flags that a compiler placed.",
    "auto_sync": "The compiler, which adds flags and barriers.",
    "unit_flag": "`mmad` and `fixpipe`, for the flags between them.",
}
_INTERNAL_METHODS = {"over", "values", "of"}


def public(module: Any) -> dict[str, Any]:
    """`abs`, `max` and `min` are public too, though a star import leaves them out."""
    names = {*module.__all__, *(("abs", "max", "min") if module is lang else ())}
    return {name: value for name, value in vars(module).items() if name in names and value is not range}


def _is_record(value: Any) -> bool:
    return inspect.isclass(value) and value is not lang.DataType and (attrs.has(value) or hasattr(value, "_fields"))


def _is_enum(value: Any) -> bool:
    return inspect.isclass(value) and issubclass(value, Enum)


def _calls(module: Any) -> dict[str, Any]:
    return {
        name: value
        for name, value in public(module).items()
        if callable(value) and not (_is_record(value) or _is_enum(value) or value is lang.DataType)
    }


_RECORDS = {name: value for module in (lang, lang.adv) for name, value in public(module).items() if _is_record(value)}


def _default(value: Any) -> str:
    if isinstance(value, Enum):
        return f"{type(value).__name__}.{value.name}"
    if isinstance(value, tuple):
        return next((name for name, each in public(lang).items() if each is value), f"{type(value).__name__}()")
    return hex(value) if isinstance(value, int) and value >> 32 else repr(value)


def _signature(name: str, call: Any) -> str:
    parts: list[str] = []
    for each in inspect.signature(call).parameters.values():
        if each.kind is each.VAR_POSITIONAL:
            parts.append(
                "<lanes>" if parts[:1] == ["dst"] else "..." if each.name in ("args", "_") else f"*{each.name}"
            )
        elif each.kind is each.VAR_KEYWORD:
            parts += ["**options"] * (each.name == "options")
        elif each.name != "self":
            parts += ["*"] * (each.kind is each.KEYWORD_ONLY and not {"*", "<lanes>"} & set(parts))
            default = getattr(call(), each.name) if each.default is attrs.NOTHING else each.default  # from a factory
            parts.append(each.name if default is each.empty else f"{each.name}={_default(default)}")
    return f"`{name}({', '.join(parts)})`"


def _doc(name: str, value: Any) -> str:
    """On one line, and without the forms that `<lanes>` stands for."""
    if not value.__doc__ or value.__doc__.startswith(f"{name}("):
        raise LookupError(f"{name} needs a docstring")
    paragraphs = inspect.cleandoc(value.__doc__).split("\n\n")
    return " ".join(" ".join(paragraphs[:1] if name in OPS and OPS[name].is_plain else paragraphs).split())


def _in_ascend_c(name: str, value: Any) -> str:
    return "" if _doc(name, value).startswith("Ours") else code(ascend_names(name))


def _records_of(name: str, call: Any) -> list[str]:
    signature = inspect.signature(call)
    if "<lanes>" in _signature(name, call):
        return ["BinaryRepeatParams" if "src1" in OPS[name].operands else "UnaryRepeatParams"]
    annotations = re.findall(r"\w+", " ".join(str(each.annotation) for each in signature.parameters.values()))
    return [word for word in dict.fromkeys(annotations) if word in _RECORDS]


def _entry(name: str, call: Any) -> Iterator[str]:
    """Of a call that issues instructions."""
    yield from (f"### {name}", _signature(name, call), _doc(name, call))
    ascend_c, records = _in_ascend_c(name, call), _records_of(name, call)
    notes = [f"Ascend C: {ascend_c}."] * bool(ascend_c)
    notes += [f"[Record{'s' * (len(records) > 1)}](#parameter-records): {code(records)}."] * bool(records)
    if other := _ISSUES_ANOTHERS.get(name):
        notes.append(f"It issues a [`{other}`](#{other}).")
    yield " ".join([*notes, *(facts(OPS[name]) if name in OPS else ())])
    yield what_it_takes(OPS[name]) if name in OPS else ""
    for other, when in _ALSO_ISSUES.get(name, {}).items():
        yield from (" ".join([f"{when}, it issues `{other}`.", *facts(OPS[other])]), what_it_takes(OPS[other]))


def _listed(calls: dict[str, Any], prefix: str = "") -> str:
    """Names whose calls differ in nothing else share a row."""
    rows: dict[tuple[str, str], list[str]] = {}
    for name, call in calls.items():
        does = "" if re.fullmatch(r"Ascend C's \w+\.", doc := _doc(name, call)) else doc
        rows.setdefault((_signature("", call).strip("`"), does), []).append(name)
    cells = [
        [
            ", ".join([*(f"`{prefix}{name}`" for name in names[:-1]), f"`{prefix}{names[-1]}{arguments}`"]),
            ", ".join(filter(None, (_in_ascend_c(name, calls[name]) for name in names))),
            does,
        ]
        for (arguments, does), names in rows.items()
    ]
    return table(["Call", "Ascend C", "Does"], cells) if cells else ""


def methods(cls: type) -> dict[str, Any]:
    """Those of a base class that is public too are listed there."""
    bases = [cls, *(base for base in cls.__mro__[1:] if base.__name__.startswith("_"))]
    found = {name: value for base in bases for name, value in vars(base).items() if inspect.isfunction(value)}
    return {name: value for name, value in found.items() if name[0] != "_" and name not in _INTERNAL_METHODS}


def _class(name: str, cls: type, prefix: str = "") -> Iterator[str]:
    yield from (f"### {name}", _signature(prefix + name, cls), _doc(name, cls), _listed(methods(cls)))


def _section(calls: dict[str, Any]) -> Iterator[str]:
    classes = {name: value for name, value in calls.items() if inspect.isclass(value) and methods(value)}
    with_ops = {*(name for name, op in OPS.items() if op.operands), *_ALSO_ISSUES, *_ISSUES_ANOTHERS}
    yield _listed({name: call for name, call in calls.items() if name not in classes and name not in with_ops})
    for name, call in calls.items():
        yield from _class(name, call) if name in classes else _entry(name, call) if name in with_ops else ()


def _routines() -> Iterator[str]:
    yield (
        "These are in `ascsim.lang.adv`, with `concat` and `extract`. [The high-level library](library.md) says how "
        "each is timed, and what scratch it needs. A `shape` is (rows, columns)."
    )
    calls = {name: call for name, call in _calls(lang.adv).items() if call is not getattr(lang, name, None)}
    yield _listed({name: call for name, call in calls.items() if not inspect.isclass(call)})
    yield from _class("Matmul", lang.adv.Matmul, "adv.")


def _records() -> Iterator[str]:
    yield "[Cube and mixed kernels](cube.md#parameter-records) has each field of the cube's four main records."
    rows = [
        [_signature("adv." * (not hasattr(lang, name)) + name, cls), _doc(name, cls)] for name, cls in _RECORDS.items()
    ]
    yield table(["Record, with its defaults", "Holds"], sorted(rows))


def _enumerations() -> Iterator[str]:
    names = public(lang) | {f"adv.{name}": value for name, value in public(lang.adv).items()}
    rows = [
        [f"`{name}`", _doc(name, cls) if cls is lang.HardEvent else f"`{' '.join(cls.__members__)}`"]
        for name, cls in sorted(names.items())
        if _is_enum(cls)
    ]
    types = [name for name, value in names.items() if isinstance(value, lang.DataType)]
    rows.append(["`DataType`", f"{code(types)}. `int4`, `bfloat16` and the MX types are ours."])
    rows.append(
        ["`FixpipeConfig`", code(name for name, value in names.items() if isinstance(value, lang.FixpipeConfig))]
    )
    yield table(["Name", "Members"], rows)
    yield "`range` and `static_range` are both Python's `range`."


def _other_instructions() -> Iterator[str]:
    yield "Findings and timelines name an instruction after its call, or as that call's entry says. These have no call."
    yield table(["Instruction", "Issued by"], [[code(names.split()), who] for names, who in _NO_CALL.items()])


def _paragraphs() -> Iterator[str]:
    anchors = {title: re.sub("[,']", "", title).lower().replace(" ", "-") for title in (*_SECTIONS, *_LATER_SECTIONS)}
    links = [f"[{title}](#{anchor})" for title, anchor in anchors.items()]
    yield _HEAD.read_text("utf-8").strip().format(contents=" · ".join(links))
    homes = {name: call.__module__.rpartition(".")[2] for name, call in _calls(lang).items()}
    for title, modules in _SECTIONS.items():
        yield f"## {title}"
        yield from _section({name: getattr(lang, name) for name in sorted(homes) if homes[name] in modules.split()})
    for title, part in zip(_LATER_SECTIONS, (_routines, _records, _enumerations, _other_instructions), strict=True):
        yield from (f"## {title}", *part())


def page() -> str:
    return "\n\n".join(filter(None, _paragraphs())) + "\n"


if __name__ == "__main__":
    PAGE.write_text(page(), "utf-8")
