"""From an operator and its tensors to a launch: the tiling, the kernel for it, and that kernel's arguments."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from attrs import evolve

from ascsim.ascendc.kernel import chosen_entry
from ascsim.base.arith import ceildiv
from ascsim.base.dtypes import uint8, uint64
from ascsim.base.errors import ScenarioError
from ascsim.hardware.chip import Chip
from ascsim.operators import layouts, workspaces
from ascsim.operators.contexts import Node
from ascsim.operators.definition import Option, Parameter
from ascsim.operators.kernel import OperatorKernel, TensorList
from ascsim.operators.kernel_build import KernelBuild
from ascsim.operators.operator import OperatorSources
from ascsim.operators.tilings import Tiling, hearing_of, kernel_of, read_inputs, record_of, tile
from ascsim.program.findings import Finding
from ascsim.workloads.contract import AutoSync, Launch, Placeholder
from ascsim.workloads.operator.binding import Bound, Operand

_SHAPE_WORDS = 9  # for each output whose shape the kernel computes: its rank, and 8 sizes


class Choices(NamedTuple):
    """What a user may decide in the host's place."""

    cores: int | None = None
    tiling: Mapping[str, Any] = {}
    auto_sync: AutoSync | None = None


def operator_launch(sources: OperatorSources, bound: Bound, chip: Chip, choices: Choices) -> Launch:
    node = bound.node
    tiling = _tiled(sources, node, chip, choices.cores)
    heard, build, layout = hearing_of(tiling), kernel_of(tiling), record_of(tiling)
    blocks = choices.cores if choices.cores and not heard.has_counted_cores else tiling.block_dim
    if not blocks:
        raise ScenarioError(f"the tiling of {node.definition.op_type} sets no blocks. Check its SetBlockDim.")
    if choices.tiling and layout is None:
        raise ScenarioError("mapping.tiling: the kernel reads no tiling struct whose fields are known")
    data = layouts.changed(layout, tiling.data, choices.tiling) if layout else tiling.data
    names, args, count, lists = _arguments(bound, tiling.workspace_bytes, data, build)
    own = sources.auto_sync(chip)
    auto_sync = own.setting if choices.auto_sync is None else choices.auto_sync
    host = sources.host_build(chip)
    described = {
        "name": node.definition.op_type,
        "kernel": build.project.files[0],
        "instance": build.instance,
        "block_dim": blocks,
        "key": tiling.key,
        "workspace_bytes": tiling.workspace_bytes,
        "record": layout and layout.name,
        "auto_sync": auto_sync,
        "auto_sync_from": own.source if choices.auto_sync is None else None,
        "include": sorted({*host.headers.folders_in_use(host.files), *build.headers.folders_in_use(build.files)}),
    }
    return Launch(
        OperatorKernel(build, names, count, lists, tiling.workspace_bytes),
        blocks,
        args,
        tiling=layouts.values_in(layout, data) if layout else {},
        kernel_type=build.selected.kernel_type if chip.split_cores else None,
        auto_sync=auto_sync,
        findings=list(_findings(node, tiling, chip, layout)),
        details={"operator": described},
    )


def _tiled(sources: OperatorSources, node: Node, chip: Chip, cores: int | None) -> Tiling:
    """`cores` are what the platform reports: cube cores if the kernel uses any, and else vector cores."""
    tiling = tile(sources, node, chip)
    if cores is None or not hearing_of(tiling).has_counted_cores:
        return tiling
    ratio = chip.vector_cores // chip.cube_cores
    vector_cores = cores * ratio if _uses_cube(kernel_of(tiling)) else cores
    return tile(sources, node, evolve(chip, cube_cores=ceildiv(vector_cores, ratio), vector_cores=vector_cores))


def _uses_cube(build: KernelBuild) -> bool:
    declared = build.selected.kernel_type or chosen_entry(build, build.entry_name).kernel_type
    return bool(declared.cores[0]) if declared else build.mentions_cube


def _arguments(
    bound: Bound, workspace_bytes: int, data: bytes, build: KernelBuild
) -> tuple[list[str], list[object], int, dict[int, TensorList]]:
    """Their names, themselves, how many are the kernel's own, and the lists among those."""
    definition = bound.node.definition
    own: list[tuple[str, object]] = [(p.name, next(iter(bound.operands[p]), None)) for p in definition.parameters]
    if computed := sum(parameter.has_computed_shape for parameter in definition.outputs):
        own.append(("output_shapes", Placeholder(computed * _SHAPE_WORDS, uint64, role="workspace")))
    # The runtime leaves room for the largest of the operator's records.
    room = max(
        [
            len(data),
            8,
            *(layout.nbytes for layout in build.hosts_records),
            *(each.nbytes for each in build.read_records),
        ]
    )
    own.append(("workspace", Placeholder(workspaces.room_for(workspace_bytes, build.family), uint8, role="workspace")))
    own.append(
        ("tiling", Placeholder(room, uint8, role="input", values=np.frombuffer(data.ljust(room, b"\0"), np.uint8)))
    )
    count, lists = len(own), dict[int, TensorList]()
    for place, parameter in enumerate(definition.parameters):
        if parameter.option == Option.DYNAMIC:
            lists[place] = tensors = _listed(parameter, bound.operands[parameter], own)
            words = np.zeros(len(tensors.words(tensors.places)), np.uint64)
            name = f"{parameter.name}_list"
            own[place] = name, Placeholder(words.shape, uint64, role="input", values=words)
    return [name for name, _ in own], [arg for _, arg in own], count, lists


def _listed(parameter: Parameter, operands: Sequence[Operand], arguments: list[tuple[str, object]]) -> TensorList:
    """Add them to the arguments."""
    places = range(len(arguments), len(arguments) + len(operands))
    arguments += [(f"{parameter.name}_{number}", operand) for number, operand in enumerate(operands)]
    return TensorList(places, [operand.shape for operand in operands])


def _findings(node: Node, tiling: Tiling, chip: Chip, layout: layouts.Layout | None) -> Iterator[Finding]:
    definition = node.definition
    if not definition.is_for(chip):
        message = (
            f"the OpDef is configured for {', '.join(definition.chips)}, so CANN would not build it for {chip.name}."
        )
        yield Finding("unsupported", message, severity="warning")
    for parameter, has_values in read_inputs(node, hearing_of(tiling)):
        if has_values and not parameter.gives_values:
            message = f"the tiling reads the values of '{parameter.name}', which a board's host would not have."
            yield Finding("unsupported", f"{message} Mark it with ValueDepend in the OpDef.", severity="warning")
    if layout and layout.fields and max(field.offset for field in layout.fields) >= len(tiling.data):
        message = (
            f"the kernel's {layout.name} has {layout.nbytes:,} bytes, and the host sets only {len(tiling.data):,}."
        )
        yield Finding("out-of-bounds", f"{message} Give both the same fields, and check SetDataSize.")
