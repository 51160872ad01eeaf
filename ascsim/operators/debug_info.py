"""The fields of a plain struct, from the DWARF of an object file."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ascsim.ascendc.wire import DTYPES
from ascsim.base.dtypes import as_dtype

_BOOLEAN, _FLOAT, _SIGNED, _SIGNED_CHAR = 2, 4, 5, 6  # DW_ATE_
_ALIASES = "DW_TAG_typedef", "DW_TAG_const_type", "DW_TAG_volatile_type", "DW_TAG_enumeration_type"
_RECORDS = "DW_TAG_structure_type", "DW_TAG_class_type", "DW_TAG_union_type"


def described_union(file: Path, variable: str) -> dict[str, Any]:
    """The type of a global variable, as `layout_of` takes it."""
    from elftools.elf.elffile import ELFFile  # only a fresh build needs it

    with file.open("rb") as stream:
        dwarf: Any = ELFFile(stream).get_dwarf_info()
        entries = (entry for unit in dwarf.iter_CUs() for entry in unit.iter_DIEs())
        return _record(_type_of(next(entry for entry in entries if _name(entry) == variable)))


def _value(entry: Any, name: str, default: Any = None) -> Any:
    attribute = entry.attributes.get(f"DW_AT_{name}")
    return default if attribute is None else attribute.value


def _name(entry: Any) -> str:
    return str(_value(entry, "name", b"").decode(errors="replace"))


def _type_of(entry: Any) -> Any:
    entry = entry.get_DIE_from_attribute("DW_AT_type")
    return _type_of(entry) if entry.tag in _ALIASES and _value(entry, "type") else entry


def _record(entry: Any) -> dict[str, Any]:
    return {"name": _name(entry), "bytes": _value(entry, "byte_size", 0), "fields": list(_fields(entry, 0))}


def _fields(record: Any, start: int) -> Iterator[dict[str, Any]]:
    """With those of its bases and unnamed members, and without bit fields."""
    for member in record.iter_children():
        is_static, is_bits = _value(member, "declaration"), _value(member, "bit_size")
        if member.tag not in ("DW_TAG_member", "DW_TAG_inheritance") or is_static or is_bits:
            continue
        offset, element, shape = start + _value(member, "data_member_location", 0), _type_of(member), []
        if not _name(member):
            yield from _fields(element, offset)
            continue
        while element.tag == "DW_TAG_array_type":
            shape += [_value(axis, "count", _value(axis, "upper_bound", -1) + 1) for axis in element.iter_children()]
            element = _type_of(element)
        kind = {"record": _record(element)} if element.tag in _RECORDS else {"dtype": _number_type(element)}
        yield {"name": _name(member), "offset": offset, "shape": shape, **kind}


def _number_type(entry: Any) -> int:
    """A pointer counts as its address."""
    encoding, bits = _value(entry, "encoding"), 8 * _value(entry, "byte_size", 8)
    kind = "fp" if encoding == _FLOAT else "int" if encoding in (_SIGNED, _SIGNED_CHAR) else "uint"
    return DTYPES.index(as_dtype("bool" if encoding == _BOOLEAN else f"{kind}{bits}") if bits <= 64 else None)
