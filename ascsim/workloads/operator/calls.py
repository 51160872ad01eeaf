"""From an operator and its tensors to a launch: the tiling, the kernel for it, and that kernel's arguments."""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np
from attrs import evolve

from ascsim.base.arith import ceildiv
from ascsim.base.dtypes import uint8, uint64
from ascsim.base.errors import ScenarioError
from ascsim.hardware.chip import Chip
from ascsim.operators import layouts, workspaces
from ascsim.operators.contexts import Node
from ascsim.operators.definition import Option
from ascsim.operators.kernel import Arrangement, OperatorKernel, TensorList
from ascsim.operators.mismatches import mismatches
from ascsim.operators.operator import OperatorSources
from ascsim.operators.tilings import Decision, tile
from ascsim.workloads.contract import AutoSync, Launch, Placeholder
from ascsim.workloads.operator.binding import Bound

_SHAPE_WORDS = 9  # for each output whose shape the kernel computes: its rank, and 8 sizes


class Choices(NamedTuple):
    """What a user may decide in the host's place."""

    cores: int | None = None
    tiling: Mapping[str, Any] = {}
    auto_sync: AutoSync | None = None


def operator_launch(sources: OperatorSources, bound: Bound, chip: Chip, choices: Choices) -> Launch:
    decision = _decided(sources, bound.node, chip, choices.cores)
    print(decision.heard.printed, end="")
    blocks = choices.cores if choices.cores and not decision.heard.has_counted_cores else decision.blocks
    if not blocks:
        raise ScenarioError(f"the tiling of {bound.node.definition.op_type} sets no blocks. Check its SetBlockDim.")
    data, record = _changed_data(decision, choices.tiling), decision.record
    args, arrangement = _arguments(bound, decision, data)
    auto_sync, source = sources.auto_sync(chip) if choices.auto_sync is None else (choices.auto_sync, None)
    described = _described(decision) | {"block_dim": blocks, "auto_sync": auto_sync, "auto_sync_from": source}
    return Launch(
        OperatorKernel(decision.kernel, arrangement),
        blocks,
        args,
        tiling=layouts.values_in(record, data) if record else {},
        cores=choices.cores,
        kernel_type=decision.kernel.selected.kernel_type if chip.split_cores else None,
        auto_sync=auto_sync,
        findings=list(mismatches(decision)),
        details={"operator": described},
    )


def _decided(sources: OperatorSources, node: Node, chip: Chip, cores: int | None) -> Decision:
    """`cores` are what the platform reports: cube cores if the kernel uses any, and else vector cores."""
    decision = tile(sources, node, chip)
    if cores is None or not decision.heard.has_counted_cores:
        return decision
    ratio = chip.vector_cores // chip.cube_cores
    vector_cores = cores * ratio if decision.kernel.uses_cube else cores
    return tile(sources, node, evolve(chip, cube_cores=ceildiv(vector_cores, ratio), vector_cores=vector_cores))


def _changed_data(decision: Decision, changes: Mapping[str, Any]) -> bytes:
    if not changes:
        return decision.heard.data
    if decision.record is None:
        raise ScenarioError("mapping.tiling: the kernel reads no tiling struct whose fields are known")
    return layouts.changed(decision.record, decision.heard.data, changes)


def _described(decision: Decision) -> dict[str, Any]:
    kernel, host = decision.kernel, decision.sources.host_build(decision.chip)
    return {
        "name": decision.node.definition.op_type,
        "kernel": kernel.project.files[0],
        "instance": kernel.instance,
        "key": decision.key,
        "workspace_bytes": decision.workspace_bytes,
        "record": decision.record and decision.record.name,
        "include": sorted({*host.headers.folders_in_use(host.files), *kernel.headers.folders_in_use(kernel.files)}),
    }


def _arguments(bound: Bound, decision: Decision, data: bytes) -> tuple[list[object], Arrangement]:
    parameters, runtimes = bound.node.definition.parameters, dict(_runtimes_tensors(decision, data))
    own, others, lists = list[tuple[str, object]](), list[tuple[str, object]](), dict[int, TensorList]()
    for place, parameter in enumerate(parameters):
        operands = bound.operands[parameter]
        if parameter.option != Option.DYNAMIC:
            own.append((parameter.name, operands[0] if operands else None))
            continue
        first = len(parameters) + len(runtimes) + len(others)
        lists[place] = tensors = TensorList(range(first, first + len(operands)), [each.shape for each in operands])
        others += [(f"{parameter.name}_{number}", operand) for number, operand in enumerate(operands)]
        words = np.zeros(len(tensors.words(tensors.places)), np.uint64)  # filled in once there are addresses
        own.append((f"{parameter.name}_list", Placeholder(words.shape, uint64, role="input", values=words)))
    own += runtimes.items()
    if static := decision.kernel.static_data:
        values = np.frombuffer(static.data, np.uint8)
        others.append(("static_data", Placeholder(values.shape, uint8, role="workspace", values=values)))
    names = [name for name, _ in own], [name for name, _ in others]
    return [arg for _, arg in (*own, *others)], Arrangement(*names, lists, decision.workspace_bytes)


def _runtimes_tensors(decision: Decision, data: bytes) -> Iterator[tuple[str, Placeholder]]:
    """The runtime leaves room for the largest of the operator's records."""
    kernel = decision.kernel
    if computed := sum(parameter.has_computed_shape for parameter in decision.node.definition.outputs):
        yield "output_shapes", Placeholder(computed * _SHAPE_WORDS, uint64, role="workspace")
    workspace_bytes = workspaces.room_for(decision.workspace_bytes, kernel.family)
    yield "workspace", Placeholder(workspace_bytes, uint8, role="workspace")
    room = max(8, len(data), *(record.nbytes for record in (*kernel.hosts_records, *kernel.read_records)))
    yield "tiling", Placeholder(room, uint8, role="input", values=np.frombuffer(data.ljust(room, b"\0"), np.uint8))
