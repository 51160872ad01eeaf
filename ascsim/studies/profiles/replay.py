"""A capture's tasks in the order that they ran, with L2 carried from each to the next, as on a Device."""

from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from math import prod
from typing import Any, NamedTuple

from attrs import evolve

from ascsim.base import progress
from ascsim.base.errors import AscsimError
from ascsim.engine.l2 import EMPTY, moved
from ascsim.engine.lowering import lower
from ascsim.engine.simulate import launch_tables
from ascsim.engine.tables import Tables
from ascsim.runs import stages
from ascsim.runs.arguments import named_placeholders
from ascsim.runs.gm import GlobalMemory
from ascsim.runs.record import Run
from ascsim.runs.scenario import Scenario
from ascsim.runs.stages import Options, Recorded
from ascsim.studies.profiles.capture import Signature
from ascsim.workloads.contract import Placeholder

_REMEMBERED_OUTPUTS = 32
_KEPT_KERNELS = 64
_PARAMETERS = "weight", "bias", "gamma"  # which no task has just written, whatever their size


class Replayed(NamedTuple):
    signature: Signature
    outcome: Run | str  # or why it cannot be simulated


class _Kernel(NamedTuple):
    """Recorded and lowered once, however often it is called."""

    recorded: Recorded
    tables: Tables
    addresses: Mapping[Placeholder, int]  # at which it was recorded


def replay(
    order: Sequence[Signature], scenarios: Mapping[Signature, Mapping[str, Any]], options: Options
) -> Iterator[Replayed]:
    """One for each task. An operator is checked at its first call, and one that fails is reported once."""
    kernel_of = lru_cache(_KEPT_KERNELS)(lambda signature: _kernel(scenarios[signature], options))
    failed, checked, flow, l2 = set[Signature](), set[Signature](), _Flow(), EMPTY
    for done, signature in enumerate(order):
        progress.report("replaying", done / len(order))
        if signature in failed:
            continue
        with progress.job(quiet=True):
            try:
                kernel = kernel_of(signature)
            except AscsimError as error:
                failed.add(signature)
                yield Replayed(signature, str(error))
                continue
            planned, call = kernel.recorded.plan, kernel.recorded.call
            tables = moved(kernel.tables, {old: flow.place(tensor) for tensor, old in kernel.addresses.items()})
            flow.finish_task()
            timeline, left = launch_tables(tables, planned.program, planned.chip, False, options.engine, l2)
            finished = Run(evolve(planned, l2=l2), timeline, planned.findings, ())
            if signature not in checked:
                checked.add(signature)
                finished = stages.checked(finished, call, "cheap")
            l2 = left or EMPTY
        yield Replayed(signature, finished)


def _kernel(table: Mapping[str, Any], options: Options) -> _Kernel:
    scenario, gm = Scenario.from_dict(table), GlobalMemory()
    call = stages.host_launch(scenario, options.max_instructions)
    recorded = stages.record_launch(scenario, call, options.max_instructions, gm=gm)
    addresses = {tensor: gm.address_of(tensor) for tensor in named_placeholders(call).values()}
    return _Kernel(recorded, lower(recorded.plan.program, scenario.chip, locate=True), addresses)


class _Output(NamedTuple):
    contents: tuple[str, int]  # its type and its number of elements
    address: int


class _Flow:
    """A capture has no addresses. So an input is taken to be the latest output of its type and size, if recent."""

    def __init__(self) -> None:
        self._gm = GlobalMemory()
        self._recent: deque[_Output] = deque(maxlen=_REMEMBERED_OUTPUTS)
        self._read: set[int] = set()
        self._written: list[_Output] = []

    def place(self, tensor: Placeholder) -> int:
        contents = tensor.dtype.name, prod(tensor.shape)
        is_activation = tensor.role in ("input", "inout") and tensor.values is None and tensor.name not in _PARAMETERS
        alike = (each.address for each in self._recent if each.contents == contents and each.address not in self._read)
        address = next(alike, None) if is_activation else None
        if address is None:
            address = self._gm.address_of(object())
        self._read.add(address)
        if tensor.role == "output":
            self._written.append(_Output(contents, address))
        return address

    def finish_task(self) -> None:
        self._recent.extendleft(reversed(self._written))
        self._read, self._written = set(), []
