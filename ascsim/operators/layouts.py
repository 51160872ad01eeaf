"""The fields of a tiling record: reading them from its bytes, changing them, and declaring them to a kernel."""

from collections.abc import Iterable, Iterator, Mapping
from numbers import Real
from typing import Any, NamedTuple

import numpy as np

from ascsim.ascendc.wire import DTYPES
from ascsim.base.dtypes import DataType
from ascsim.base.errors import ScenarioError, brief, suggest
from ascsim.operators.element_types import GRAPH_NAMES, cpp_name


class Field(NamedTuple):
    name: str
    offset: int
    element: "DataType | Layout"
    shape: tuple[int, ...]


class Layout(NamedTuple):
    name: str
    nbytes: int
    fields: tuple[Field, ...]
    is_of_library: bool

    @property
    def numpy(self) -> np.dtype[Any]:
        names, offsets = [field.name for field in self.fields], [field.offset for field in self.fields]
        formats = [np.dtype((field.element.numpy, field.shape)) for field in self.fields]
        return np.dtype({"names": names, "formats": formats, "offsets": offsets, "itemsize": self.nbytes})


def layout_of(described: Mapping[str, Any]) -> Layout:
    """From the JSON of runtime/tiling.cpp, or of debug_info.py."""
    fields = tuple(
        Field(field["name"], field["offset"], element, tuple(field["shape"]))
        for field in described["fields"]
        if (element := layout_of(field["record"]) if "record" in field else DTYPES[field["dtype"]])
    )
    return Layout(described["name"], described["bytes"], fields, described.get("is_of_library", False))


def values_in(layout: Layout, data: bytes) -> dict[str, Any]:
    """Without the fields that start past the end of the data."""
    record = np.frombuffer(data.ljust(layout.nbytes, b"\0"), layout.numpy, 1)[0]
    return {field.name: _plain(record[field.name]) for field in layout.fields if field.offset < len(data)}


def _plain(value: Any) -> Any:
    if value.ndim:
        return [_plain(item) for item in value]
    if value.dtype.names is not None:
        return {name: _plain(value[name]) for name in value.dtype.names}
    return float(str(value)) if value.dtype == np.float32 else value.item()  # so that 0.1 stays 0.1


def changed(layout: Layout, data: bytes, changes: Mapping[str, Any]) -> bytes:
    """A nested field is named in a nested table, or with dots."""
    copy = bytearray(data.ljust(layout.nbytes, b"\0"))
    _assign(np.frombuffer(copy, layout.numpy, 1).reshape(()), changes, "mapping.tiling")
    return bytes(copy[: len(data)])


def _assign(target: Any, value: Any, where: str) -> None:
    if isinstance(value, Mapping):
        for dotted, item in value.items():
            name, _, rest = str(dotted).partition(".")
            _assign(_part(target, name, where), {rest: item} if rest else item, f"{where}.{name}")
    elif target.ndim:
        if not isinstance(value, list | tuple) or len(value) > len(target):
            raise ScenarioError(f"{where}: is an array, so it takes a list of up to {len(target)}, not {brief(value)}")
        _assign(target, dict(enumerate(value)), where)
    elif target.dtype.names is not None:
        raise ScenarioError(f"{where}: is a record. Name one of its fields: {', '.join(target.dtype.names)}.")
    elif _holds(target.dtype, value):
        target[...] = value
    else:
        raise ScenarioError(f"{where}: is {target.dtype}, which cannot hold {brief(value)}")


def _part(target: Any, name: str, where: str) -> Any:
    names = [str(place) for place in range(len(target))] if target.ndim else target.dtype.names or ()
    if name not in names:
        raise ScenarioError(f"{where}.{name}: the tiling record has no such field. {suggest(name, names)}")
    return target[int(name), ...] if target.ndim else target[name]


def _holds(dtype: np.dtype[Any], value: Any) -> bool:
    if not isinstance(value, Real | np.bool_):
        return False
    if dtype.kind not in "iub":
        return True
    least, most = (0, 1) if dtype.kind == "b" else (np.iinfo(dtype).min, np.iinfo(dtype).max)
    number: Any = value
    return bool(least <= number <= most and number == int(number))


def with_nested(layouts: Iterable[Layout]) -> Iterator[Layout]:
    """Each after those that it holds."""
    for layout in layouts:
        yield from with_nested(field.element for field in layout.fields if isinstance(field.element, Layout))
        yield layout


def declaration(layout: Layout) -> str:
    """The struct that the vendor's build generates for a record of the host's."""
    members = [
        f"{_type_name(field.element)} {field.name}{''.join(f'[{size}]' for size in field.shape)} = {{}};"
        for field in layout.fields
    ]
    return f"struct alignas(8) {layout.name} {{ {' '.join(members)} }};"


def _type_name(element: DataType | Layout) -> str:
    if isinstance(element, Layout):
        return f"{'::AscendC::tiling' * element.is_of_library}::{element.name}"
    return cpp_name(GRAPH_NAMES[element])
