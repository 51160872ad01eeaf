"""Runs an operator's tiling function, and holds what came of it."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

from ascsim.base.errors import KernelError, ScenarioError
from ascsim.hardware.chip import Chip
from ascsim.operators.contexts import Node, written_out
from ascsim.operators.definition import Parameter
from ascsim.operators.host_process import Hearing, run_host
from ascsim.operators.kernel_build import KernelBuild
from ascsim.operators.layouts import Layout, layout_of, values_in
from ascsim.operators.operator import OperatorSources

_INVALID_KEY = 2**64 - 1


class Tiling:
    """What an operator's host decided. `data` is the record's bytes, and `fields` the same by name."""

    def __init__(self, sources: OperatorSources, node: Node, chip: Chip, heard: Hearing) -> None:
        assert heard.result is not None
        self.block_dim: int = heard.result["blocks"]
        self.key: int = heard.result["key"]
        self.workspace_bytes: int = sum(heard.result["workspaces"])
        self.data = heard.data
        self._sources, self._node, self._chip, self._heard = sources, node, chip, heard

    @cached_property
    def fields(self) -> dict[str, Any]:
        """Only the kernel knows those of a plain struct, so asking for them builds it."""
        layout = record_of(self)
        return values_in(layout, self.data) if layout else {}

    def __repr__(self) -> str:
        sizes = f"{len(self.data):,} bytes of data, {self.workspace_bytes:,} of workspace"
        return f"Tiling(key {self.key}, {self.block_dim} blocks, {sizes})"


def kernel_of(tiling: Tiling) -> KernelBuild:
    return tiling._sources.kernel_build(tiling._node, tiling._chip, tiling.key)


def hearing_of(tiling: Tiling) -> Hearing:
    return tiling._heard


def record_of(tiling: Tiling) -> Layout | None:
    """The host's own, or else the kernel's struct that comes nearest to the size of the data."""
    if described := (tiling._heard.result or {}).get("record"):
        return layout_of(described)
    return min(kernel_of(tiling).read_records, key=lambda each: abs(each.nbytes - len(tiling.data)), default=None)


def read_inputs(node: Node, heard: Hearing) -> list[tuple[Parameter, bool]]:
    """Those whose values the tiling asked for, and whether they had any."""
    inputs = node.flat_inputs
    return [(inputs[place][0], inputs[place][1].data is not None) for place in heard.read_inputs]


def tile(
    sources: OperatorSources,
    node: Node,
    chip: Chip,
    name: str | None = None,
    compile_info: Any = None,
    workspaces: Sequence[int] = (),
) -> Tiling:
    op_type = node.definition.op_type
    context = written_out(node, name or op_type, compile_info, workspaces)
    heard = run_host(sources.host_build(chip), chip, context, [tensor.data for _, tensor in node.flat_inputs])
    has_failed = heard.result is None or "failed" in heard.result or heard.result["key"] == _INVALID_KEY
    for parameter, has_values in read_inputs(node, heard):
        if not has_values and (has_failed or parameter.gives_values):
            raise ScenarioError(f"{parameter}: the tiling of {op_type} reads its values. Give it some.")
    if heard.result is None:
        problem = f"crashes: {heard.crash}" if heard.crash else "ends its process."
        raise KernelError(f"the tiling of {op_type} {problem}{heard.explanation}")
    if has_failed:
        reason = f":{heard.explanation}" if heard.explanation else ", and logs no reason."
        raise ScenarioError(f"the {heard.result.get('failed', 'tiling')} of {op_type} fails{reason}")
    if heard.data_bytes > len(heard.data):
        raise ScenarioError(
            f"the tiling of {op_type} has {heard.data_bytes:,} bytes, over the limit of {len(heard.data):,}"
        )
    print(heard.printed, end="")
    return Tiling(sources, node, chip, heard)
