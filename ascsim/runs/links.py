"""Puts each tensor that a step reads where an earlier step has it, so that L2 serves it as it would on the chip."""

from collections.abc import Mapping
from math import prod
from typing import NamedTuple

from ascsim.base.errors import ScenarioError, suggest
from ascsim.files.text import fold
from ascsim.runs.arguments import named_placeholders
from ascsim.runs.gm import GlobalMemory
from ascsim.workloads.contract import Launch, Placeholder
from ascsim.workloads.steps import Source, Step

Tensors = Mapping[str, Placeholder]


class _Span(NamedTuple):
    first: int
    end: int


class Links:
    """The GM of one sequence. Steps are added in order."""

    def __init__(self) -> None:
        self.gm = GlobalMemory()
        self.warnings: list[str] = []
        self.tensor_bytes = 0  # of the distinct tensors, workspaces aside
        self._tensors: dict[str, Tensors] = {}

    def add(self, step: Step, call: Launch) -> dict[str, str]:
        """Returns the source of each input that has one, as STEP.TENSOR."""
        own, spans, reads = named_placeholders(call), dict[str, _Span](), {}
        for wanted, source in step.sources.items():
            name = _first_input(own) if wanted is None else _named(own, wanted, f"reads.{wanted}: this step")
            other_name, other = self._find(source)
            offset = _offset_bytes(name, own[name], other_name, other, source.offset)
            span = _Span(start := self.gm.address_of(other) + offset, start + own[name].nbytes)
            if shared := next((n for n, s in spans.items() if s.first < span.end and span.first < s.end), None):
                self.warnings.append(
                    f"step '{step.name}': '{name}' is the same memory as '{shared}'. Within one launch it is simulated "
                    "as a tensor of its own, which is not in L2, so the step may be faster than is shown."
                )
                continue
            self.gm.place_at(own[name], other, offset)
            spans[name], reads[name] = span, other_name
        self._tensors[fold(step.name)] = own
        self.tensor_bytes += sum(t.nbytes for name, t in own.items() if name not in reads and t.role != "workspace")
        return reads

    def _find(self, source: Source) -> tuple[str, Placeholder]:
        tensors, whose = self._tensors[fold(source.step)], f"reads: '{source.step}'"
        name = _first_output(tensors, whose) if source.tensor is None else _named(tensors, source.tensor, whose)
        return f"{source.step}.{name}", tensors[name]


def _first_input(tensors: Tensors) -> str:
    for name, tensor in tensors.items():
        if tensor.role not in ("output", "workspace"):
            return name
    raise ScenarioError("reads: this step has no input")


def _first_output(tensors: Tensors, whose: str) -> str:
    for role in ("output", "inout"):
        for name, tensor in tensors.items():
            if tensor.role == role:
                return name
    raise ScenarioError(
        f'{whose} has no tensor whose role is output. Name one, as "STEP.TENSOR": {", ".join(tensors)}.'
    )


def _named(tensors: Tensors, name: str, whose: str) -> str:
    matches = [name] if name in tensors else [known for known in tensors if fold(known) == fold(name)]
    if len(matches) != 1:
        raise ScenarioError(f"{whose} has no tensor '{name}'. {suggest(name, tensors)}")
    return matches[0]


def _offset_bytes(name: str, tensor: Placeholder, other_name: str, other: Placeholder, offset: int | None) -> int:
    """Shapes may differ, as after a reshape, but the elements must be the same."""
    size, room = prod(tensor.shape), prod(other.shape) - (offset or 0)
    if tensor.dtype == other.dtype and (size == room or (offset is not None and size < room)):
        return other.dtype.nbytes(offset or 0)
    if tensor.dtype != other.dtype:
        hint = "Their types must be the same."
    elif size < room:
        hint = (
            f'To read a part, give its first element: {name} = {{ step = "{other_name.split(".")[0]}", offset = 0 }}.'
        )
    else:
        hint = "It reads past the end."
    raise ScenarioError(
        f"reads: '{name}' is {list(tensor.shape)} of {tensor.dtype}, but '{other_name}' is {list(other.shape)} of "
        f"{other.dtype}{f', from element {offset:,}' if offset else ''}. {hint}"
    )
