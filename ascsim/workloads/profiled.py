"""How a workload says which of a profiler's operators it serves. A profile has shapes and types, but no attributes."""

from collections.abc import Callable
from typing import Any, Literal, NamedTuple

from ascsim.base.arith import share
from ascsim.workloads.group_lists import MAX_GROUPS

_TYPES = {
    "FLOAT": "fp32",
    "FLOAT32": "fp32",
    "FLOAT16": "fp16",
    "BF16": "bf16",
    "BFLOAT16": "bf16",
    "BOOL": "bool",
    **{name.upper(): name for name in ("int4", "int8", "uint8", "int16", "uint16", "int32", "uint32", "int64")},
}
# The formats whose shape is the logical one. Any other lists blocks.
_PLAIN_FORMATS = frozenset(["", "ND", "NC", "NCL", "NCHW", "NHWC", "HWCN", "CHWN", "NCDHW", "NDHWC", "DHWCN", "DHWNC"])


class Skip(Exception):
    """Why an operator cannot be simulated."""


class Tensor(NamedTuple):
    shape: tuple[int, ...]
    type_name: str
    format: str

    @property
    def dtype(self) -> str:
        """A workload that does not take the type refuses it, and the operator is then skipped for that reason."""
        if self.type_name not in _TYPES:
            raise Skip(f"the type {self.type_name or '(none)'} is not modelled")
        return _TYPES[self.type_name]

    @property
    def is_nz(self) -> bool:
        """FRACTAL_NZ_C0_16 and its like also state the width of a block."""
        return self.format.startswith("FRACTAL_NZ")

    @property
    def plain_shape(self) -> tuple[int, ...]:
        """For an operator that is modelled on row-major data alone."""
        if self.shape and self.format not in _PLAIN_FORMATS:
            raise Skip(f"the format {self.format} is not modelled here")
        return self.shape

    @property
    def logical(self) -> tuple[int, ...]:
        """An NZ tensor lists its blocks, so its sizes come out padded."""
        if not self.is_nz:
            return self.plain_shape
        *batch, across, down, height, width = self.shape
        return *batch, down * height, across * width


class Room(NamedTuple):
    """A size in a problem that is only what a padded buffer or a paged cache has room for."""

    of: Literal["rows", "keys"]
    note: str  # the part of `assumes` that says so


class Translation(NamedTuple):
    workload: str
    problem: dict[str, Any]
    assumes: str = ""
    mapping: dict[str, Any] | None = None  # if the operator's name says which kernel it is
    room: Room | None = None

    def resized(self, keys: dict[str, Any], note: str) -> "Translation":
        """With what was in use, in place of the room."""
        assert self.room is not None
        return self._replace(problem=self.problem | keys, assumes=self.assumes.replace(self.room.note, note), room=None)


Reader = Callable[[list[Tensor], Tensor], Translation]
"""From an operator's inputs and its first output. A ValueError says that they are not this operator's."""


def even_split(total: int, parts: int) -> list[int]:
    if parts > MAX_GROUPS:
        raise Skip(f"it has more than {MAX_GROUPS:,} groups")
    return [share(total, parts, i)[1] for i in range(parts)]


def shape_at(inputs: list[Tensor], place: int | None) -> tuple[int, ...]:
    """Of an optional input. It is empty if that is absent."""
    return inputs[place].shape if place is not None and place < len(inputs) else ()


def joined(*assumptions: str) -> str:
    return "; ".join(filter(None, assumptions))
