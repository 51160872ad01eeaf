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
from ascsim.operators.layouts import Layout, layout_of
from ascsim.operators.operator import OperatorSources

_INVALID_KEY = 2**64 - 1


class Decision:
    """Of the host, for one call."""

    def __init__(self, sources: OperatorSources, node: Node, chip: Chip, heard: Hearing) -> None:
        assert heard.result is not None
        self.sources, self.node, self.chip, self.heard = sources, node, chip, heard
        self.blocks: int = heard.result["blocks"]
        self.key: int = heard.result["key"]
        self.workspace_bytes: int = sum(heard.result["workspaces"])
        self.hosts_record = layout_of(heard.result["record"]) if "record" in heard.result else None

    @cached_property
    def kernel(self) -> KernelBuild:
        return self.sources.kernel_build(self.node, self.chip, self.key)

    @cached_property
    def kernels_record(self) -> Layout | None:
        """Of the structs that it reads, the one that comes nearest to the size of the data."""
        return min(self.kernel.read_records, key=lambda each: abs(each.nbytes - len(self.heard.data)), default=None)

    @property
    def record(self) -> Layout | None:
        """Only the kernel knows the fields of a plain struct, so asking for that builds it."""
        return self.hosts_record or self.kernels_record

    @property
    def read_inputs(self) -> list[Parameter]:
        """Those whose values it was given."""
        return [parameter for parameter, has_values in _asked_for(self.node, self.heard) if has_values]


def _asked_for(node: Node, heard: Hearing) -> list[tuple[Parameter, bool]]:
    """The inputs whose values the tiling asked for, and whether they had any."""
    asked = [node.flat_inputs[place] for place in heard.read_inputs]
    return [(parameter, tensor.data is not None) for parameter, tensor in asked]


def tile(
    sources: OperatorSources,
    node: Node,
    chip: Chip,
    name: str | None = None,
    compile_info: Any = None,
    workspaces: Sequence[int] = (),
) -> Decision:
    op_type = node.definition.op_type
    context = written_out(node, name or op_type, compile_info, workspaces)
    heard = run_host(sources.host_build(chip), chip, context, [tensor.data for _, tensor in node.flat_inputs])
    has_failed = heard.result is None or "failed" in heard.result or heard.result["key"] == _INVALID_KEY
    for parameter, has_values in _asked_for(node, heard):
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
    return Decision(sources, node, chip, heard)
