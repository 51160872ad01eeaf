"""An operator's kernel, with the arguments that the vendor's runtime would give it."""

import inspect
import struct
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from attrs import evolve

from ascsim.ascendc.addresses import Addresses
from ascsim.ascendc.arguments import Pointer, packed, parameter_names
from ascsim.ascendc.kernel import chosen_entry, record_entry
from ascsim.ascendc.running.session import Call
from ascsim.base.errors import BuildError, ScenarioError
from ascsim.isa.op import Ref
from ascsim.operators import workspaces
from ascsim.operators.kernel_build import KernelBuild
from ascsim.program.program import Program
from ascsim.recorder.recording import CompiledKernel, Recording
from ascsim.recorder.request import Request

Shape = tuple[int, ...]
_NO_SHAPE = 0xFFFF_FFFF


class TensorList(NamedTuple):
    """The tensors that a dynamic parameter's own points to."""

    places: Sequence[int]  # among the launch's arguments
    shapes: Sequence[Shape]

    def words(self, addresses: Sequence[int]) -> list[int]:
        """As tensor_lists.h reads them."""
        described = [
            word
            for index, shape in enumerate(self.shapes)
            for word in (len(shape) | (index or len(self.shapes)) << 32, *(shape or (_NO_SHAPE,)))
        ] or [1 << 32, _NO_SHAPE]
        return [8 * (1 + len(described)), *described, *(addresses or [0])]


class Arrangement(NamedTuple):
    """Of a launch's arguments. The kernel's own come first, and end in the workspace and the tiling."""

    own_names: Sequence[str]
    other_names: Sequence[str]  # of the tensors in lists, and last of any static data
    lists: Mapping[int, TensorList]  # by their places
    workspace_bytes: int  # that the host asked for


class OperatorKernel(CompiledKernel):
    def __init__(self, build: KernelBuild, arrangement: Arrangement) -> None:
        self._build, self._arrangement, count = build, arrangement, len(arrangement.own_names)
        self.entry = chosen_entry(build, build.entry_name)
        if len(self.entry.parameters) != count:
            own = ", ".join(parameter.name for parameter in self.entry.parameters)
            due = f"the OpDef calls for {count}: {', '.join(arrangement.own_names)}"
            raise BuildError(f"{self.entry.name} takes {len(self.entry.parameters)} arguments ({own}), and {due}")
        self.__name__ = self.entry.name
        names = [*arrangement.own_names, *arrangement.other_names]
        kind = inspect.Parameter.POSITIONAL_ONLY
        self.__signature__ = inspect.Signature([inspect.Parameter(name, kind) for name in parameter_names(names)])

    def record(self, args: Sequence[object], request: Request) -> Recording:
        addresses = Addresses.of(request.tensors)
        buffers = {place: arg.buffer for place, arg in enumerate(args) if isinstance(arg, Ref)}
        pointers = [addresses.bases[buffers[place]] if place in buffers else 0 for place in range(len(args))]
        contents = dict(request.contents)
        for place, tensors in self._arrangement.lists.items():
            words = tensors.words([pointers[each] for each in tensors.places])
            contents[buffers[place]] = np.frombuffer(bytearray(struct.pack(f"<{len(words)}Q", *words)), np.uint8)
        count, asked = len(self._arrangement.own_names), self._arrangement.workspace_bytes
        workspace, reserved = count - 2, workspaces.system_bytes(self._build.family)
        system, pointers[workspace] = pointers[workspace], pointers[workspace] + reserved
        data = packed(self.entry, list(map(Pointer, pointers[:count])), addresses, {})
        static = self._build.static_data
        shifts = {program: pointers[-1] + shift for program, shift in static.shifts.items()} if static else {}
        call = Call(self._build, self.entry.identity, data, addresses, system, shifts)
        recording = record_entry(call, evolve(request, contents=contents))
        self._check_key(recording.program)
        overruns = workspaces.overruns(recording.program, buffers[workspace], asked, reserved)
        findings = (*overruns, *recording.program.findings)
        return recording._replace(program=evolve(recording.program, findings=findings, is_from_acl=True))

    def _check_key(self, program: Program) -> None:
        """If the kernel's keys cannot all be read from its source, one that does nothing is taken to be missing."""
        keys = self._build.keys
        if None in keys and self._build.variant.key not in keys and not any(i.gm for i in program.instructions):
            raise ScenarioError(self._build.lacks_key)
