"""The keys of a scenario that runs a registry operator."""

from collections.abc import Mapping
from typing import Any, Literal

from attrs import field, frozen

from ascsim.files.records import Positive, Verbatim, structure
from ascsim.workloads.ascendc.problem import Described


@frozen(kw_only=True)
class OperatorTensor(Described):
    format: str | None = None
    origin_shape: Any = None


@frozen
class OperatorProblem:
    path: str
    name: str | None = None
    inputs: Verbatim = field(factory=Verbatim)
    outputs: Verbatim = field(factory=Verbatim)
    attrs: Verbatim = field(factory=Verbatim)
    sizes: Verbatim = field(factory=Verbatim)
    include: str | tuple[str, ...] = ()
    reference: str | None = None
    folder: str = "."  # that the other paths start from

    def __attrs_post_init__(self) -> None:
        self.tensors("inputs")
        self.tensors("outputs")

    def tensors(self, side: str) -> dict[str, OperatorTensor | list[OperatorTensor]]:
        table: Mapping[str, Any] = getattr(self, side)
        return {
            name: [
                structure(OperatorTensor, each, f"problem.{side}.{name}[{place}]") for place, each in enumerate(given)
            ]
            if isinstance(given, list | tuple)
            else structure(OperatorTensor, given, f"problem.{side}.{name}")
            for name, given in table.items()
            if given is not None
        }


@frozen
class OperatorMapping:
    cores: Positive | None = None
    tiling: Verbatim = field(factory=Verbatim)
    defines: Verbatim = field(factory=Verbatim)
    constants: Verbatim = field(factory=Verbatim)
    auto_sync: bool | Literal["unknown"] | None = None
