"""The keys of a scenario that runs C++."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal

from attrs import field, frozen

from ascsim.base.dtypes import DataType
from ascsim.files.records import Positive, Range, Verbatim, structure

Role = Literal["input", "output", "inout", "workspace"]


@frozen(kw_only=True)
class Described:
    """A tensor. A size or a value may be "$name"."""

    shape: Any
    dtype: DataType
    role: Role | None = None
    values: Any = None
    file: str | None = None
    tolerance: Annotated[float, Range(0)] = 0


@frozen(kw_only=True)
class TensorArgument(Described):
    name: str | None = None  # by default, that of the kernel's parameter
    role: Role = "input"


def _as_arguments(args: tuple[Any, ...]) -> tuple[Any, ...]:
    return tuple(
        structure(TensorArgument, arg, f"problem.args[{place}]") if isinstance(arg, Mapping) else arg
        for place, arg in enumerate(args)
    )


@frozen
class KernelProblem:
    source: str | tuple[str, ...]
    args: tuple[Any, ...] = field(default=(), converter=_as_arguments)
    entry: str | None = None
    include: str | tuple[str, ...] = ()
    reference: str | None = None
    folder: str = "."  # that the other paths start from


@frozen
class KernelMapping:
    cores: Positive | None = None
    args: Verbatim = field(factory=Verbatim)
    defines: Verbatim = field(factory=Verbatim)
    constants: Verbatim = field(factory=Verbatim)
    auto_sync: bool | Literal["unknown"] = True


def with_folder(table: dict[str, Any], folder: Path) -> dict[str, Any]:
    return table | {"folder": str(folder / str(table.get("folder", "")))}
