"""A registry operator, run from its own folder."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any

from ascsim.api.device import checked_auto_sync, chip_for
from ascsim.api.result import Result, as_result
from ascsim.ascendc.building.project import Project
from ascsim.ascendc.kernel import Paths
from ascsim.base.choices import Checks, EngineChoice, L2State
from ascsim.base.errors import ScenarioError, brief
from ascsim.files.records import Positive, convert
from ascsim.files.text import StrPath
from ascsim.hardware.chip import Chip
from ascsim.operators.contexts import chip_of, node_of
from ascsim.operators.folders import find_operator
from ascsim.operators.layouts import values_in
from ascsim.operators.operator import OperatorSources
from ascsim.operators.tilings import Decision, tile
from ascsim.recorder.request import MAX_INSTRUCTIONS
from ascsim.runs.arguments import Arguments, as_array
from ascsim.runs.stages import Options, run_kernel
from ascsim.tiling.context import TilingContext
from ascsim.workloads.contract import AutoSync, Placeholder
from ascsim.workloads.operator.binding import Given, bind
from ascsim.workloads.operator.calls import Choices, operator_launch

Table = Mapping[str, Any] | None


class Tiling:
    """What an operator's host decided. `data` is the record's bytes."""

    def __init__(self, decision: Decision) -> None:
        self.block_dim, self.key, self.workspace_bytes = decision.blocks, decision.key, decision.workspace_bytes
        self.data, self._decision = decision.heard.data, decision

    @cached_property
    def fields(self) -> dict[str, Any]:
        """The record by name. Only the kernel knows those of a plain struct, so asking for them builds it."""
        record = self._decision.record
        return values_in(record, self.data) if record else {}

    def __repr__(self) -> str:
        sizes = f"{len(self.data):,} bytes of data, {self.workspace_bytes:,} of workspace"
        return f"Tiling(key {self.key}, {self.block_dim} blocks, {sizes})"


class Operator:
    """Make one with `load_operator`."""

    def __init__(self, sources: OperatorSources) -> None:
        self._sources = sources

    def tiling(self, context: TilingContext) -> Tiling:
        """Run its tiling function on a context from ContextBuilder."""
        if not isinstance(context, TilingContext):
            raise ScenarioError(f"tiling: takes what build_tiling_context() returns, not {brief(context)}")
        chip = chip_of(context.platform)
        node = node_of(self._sources.definition(chip), context)
        decision = tile(self._sources, node, chip, context.op_name, context.compile_info, context.workspace_sizes)
        print(decision.heard.printed, end="")
        return Tiling(decision)

    def launch(
        self,
        inputs: Table = None,
        outputs: Table = None,
        attrs: Table = None,
        *,
        chip: Chip | StrPath | None = None,
        formats: Mapping[str, str] | None = None,
        origin_shapes: Mapping[str, Sequence[int]] | None = None,
        cores: int | None = None,
        tiling: Table = None,
        hardware: Table = None,
        l2: L2State = "cold",
        auto_sync: AutoSync | None = None,
        checks: Checks = "all",
        max_instructions: int = MAX_INSTRUCTIONS,
        engine: EngineChoice = "auto",
    ) -> Result:
        """Tile and run it. Tensors are arrays or Placeholders, or lists of them, under their names in the OpDef.

        Arrays receive its output. With any Placeholder that has no values, the run is timing only.
        """
        target, start = chip_for(chip, hardware), convert(L2State, l2, "l2")
        options, seen = Options.of(checks, engine, max_instructions), dict[int, Any]()
        sides = [_operands(_table(side, name), seen) for side, name in ((inputs, "inputs"), (outputs, "outputs"))]
        more = [_table(attrs, "attrs"), _table(formats, "formats"), _table(origin_shapes, "origin_shapes")]
        bound = bind(self._sources.definition(target), Given(*sides, *more))
        count = None if cores is None else convert(Positive, cores, "cores")
        choices = Choices(count, _table(tiling, "tiling"), checked_auto_sync(auto_sync))
        call = operator_launch(self._sources, bound, target, choices)
        operands = [each for own in bound.operands.values() for each in own]
        has_values = all(each.values is not None for each in operands if isinstance(each, Placeholder))
        arguments = Arguments(call.kernel, call.args, {}, {} if has_values else None)
        return as_result(run_kernel(call, arguments, target, options, start)[0])

    def __repr__(self) -> str:
        folder = self._sources.folder
        return f"<operator {folder.name or folder.path.name} in {folder.path}>"


def _table(given: object, what: str) -> Mapping[str, Any]:
    if not isinstance(given, Mapping | None):
        raise ScenarioError(f"{what}: must be a dictionary by name, not {brief(given)}")
    return given or {}


def _operands(given: Mapping[str, Any], seen: dict[int, Any]) -> dict[str, Any]:
    """With torch's tensors as arrays. One that is given twice stays one."""

    def operand(name: str, tensor: Any) -> Any:
        if isinstance(tensor, list | tuple):
            return [operand(name, each) for each in tensor]
        array = as_array(name, tensor)
        return tensor if array is None else seen.setdefault(id(tensor), array)

    return {name: operand(name, tensor) for name, tensor in given.items()}


def load_operator(
    path: StrPath,
    name: str | None = None,
    *,
    defines: Mapping[str, object] | None = None,
    include: Paths = (),
    constants: Mapping[str, object] | None = None,
) -> Operator:
    """The operator in a folder that has op_host/ and op_kernel/. `name` chooses, if there are several.

    Each part is built when it is first needed, and raises BuildError if it does not build.
    """
    if not isinstance(name, str | None):
        raise ScenarioError(f"name: must be an operator's name, not {brief(name)}")
    return Operator(OperatorSources(find_operator(path, name), Project.of_options(include, defines, constants)))
