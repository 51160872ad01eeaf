"""A capture's tasks in the order that they ran, with L2 carried from each to the next, as on a Device."""

from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from math import prod
from typing import Any, NamedTuple

from attrs import evolve

from ascsim.base import progress
from ascsim.base.errors import AscsimError
from ascsim.engine.l2 import EMPTY, full_of_others, moved
from ascsim.engine.lowering import lower
from ascsim.engine.simulate import launch_tables
from ascsim.engine.tables import Tables
from ascsim.hardware.chip import Chip
from ascsim.runs import stages
from ascsim.runs.arguments import Arguments, named_placeholders
from ascsim.runs.gm import GlobalMemory
from ascsim.runs.record import Plan, Run
from ascsim.runs.scenario import Scenario
from ascsim.runs.stages import Options
from ascsim.studies.profiles.capture import Signature, Task
from ascsim.studies.profiles.proxies import Touch, proxy, touches_of
from ascsim.workloads.contract import Launch, Placeholder

_REMEMBERED_OUTPUTS = 32
_KEPT_KERNELS = 64
_PARAMETERS = "weight", "bias", "gamma"  # which no task has just written, whatever their size,
_CONVERSIONS = "cast", "to_nz", "transpose"  # unless the last one was one of these


class Replayed(NamedTuple):
    signature: Signature
    outcome: Run | str  # or why it cannot be simulated


class _Kernel(NamedTuple):
    """Recorded and lowered once, however often it is called."""

    plan: Plan
    call: Launch
    tables: Tables
    addresses: Mapping[Placeholder, int]  # at which it was recorded
    converts: bool = False

    @classmethod
    def of(cls, plan: Plan, call: Launch, gm: GlobalMemory) -> "_Kernel":
        addresses = {tensor: gm.address_of(tensor) for tensor in named_placeholders(call).values()}
        return cls(plan, call, lower(plan.program, plan.chip, locate=True), addresses)


class Replayer:
    def __init__(self, chip: Chip, options: Options, starts_dirty: bool) -> None:
        self._chip, self._options, self._flow = chip, options, _Flow()
        self._l2 = full_of_others(chip.l2_capacity_bytes, 1.0) if starts_dirty else EMPTY
        self._proxy_of = lru_cache(_KEPT_KERNELS)(lambda touches: _proxy(touches, chip, options))
        self._checked: set[Signature] = set()

    def replay(self, order: Sequence[Task], scenarios: Mapping[Signature, Mapping[str, Any]]) -> Iterator[Replayed]:
        """One for each task that has a scenario."""
        kernel_of = lru_cache(_KEPT_KERNELS)(lambda signature: _kernel(scenarios[signature], self._options))
        for done, task in enumerate(order):
            progress.report("replaying", done / len(order))
            with progress.job(quiet=True):
                outcome = self._take(task, kernel_of(task.signature) if task.signature in scenarios else "")
            if task.signature in scenarios:
                yield Replayed(task.signature, outcome)

    def _take(self, task: Task, kernel: _Kernel | str) -> Run | str:
        """An operator is checked at its first call. One that has only a reason runs as its proxy."""
        if isinstance(kernel, str):
            if touches := touches_of(task, self._chip):
                self._run(self._proxy_of(touches))
            return kernel
        finished = self._run(kernel)
        if task.signature in self._checked:
            return finished
        self._checked.add(task.signature)
        return stages.checked(finished, kernel.call, "cheap")

    def _run(self, kernel: _Kernel) -> Run:
        planned = evolve(kernel.plan, l2=self._l2, residue=None)
        tables = moved(kernel.tables, {old: self._flow.place(tensor) for tensor, old in kernel.addresses.items()})
        self._flow.finish_task(kernel.converts)
        timeline, left = launch_tables(tables, planned.program, planned.chip, False, self._options.engine, self._l2)
        self._l2 = left or EMPTY
        return Run(planned, timeline, planned.findings, ())


def _kernel(table: Mapping[str, Any], options: Options) -> _Kernel | str:
    """Or why there is none."""
    try:
        scenario, gm = Scenario.from_dict(table), GlobalMemory()
        call = stages.host_launch(scenario, options.max_instructions)
        recorded = stages.record_launch(scenario, call, options.max_instructions, gm=gm)
        return _Kernel.of(recorded.plan, call, gm)._replace(converts=table["problem"].get("op") in _CONVERSIONS)
    except AscsimError as error:
        return str(error)


def _proxy(touches: tuple[Touch, ...], chip: Chip, options: Options) -> _Kernel:
    call, gm = proxy(touches), GlobalMemory()
    arguments = Arguments(call.kernel, call.args, {}, None, gm)
    done, _ = stages.run_kernel(call, arguments, chip, Options(engine=options.engine), "cold")
    return _Kernel.of(done.plan, call, gm)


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
        self._converted: list[_Output] = []  # by the last task

    def place(self, tensor: Placeholder) -> int:
        contents = tensor.dtype.name, prod(tensor.shape)
        outputs = self._converted if tensor.name in _PARAMETERS else self._recent
        alike = (each.address for each in outputs if each.contents == contents and each.address not in self._read)
        address = next(alike, None) if tensor.role in ("input", "inout") and tensor.values is None else None
        if address is None:
            address = self._gm.address_of(object())
        self._read.add(address)
        if tensor.role == "output":
            self._written.append(_Output(contents, address))
        return address

    def finish_task(self, converts: bool) -> None:
        self._recent.extendleft(reversed(self._written))
        self._converted = self._written if converts else []
        self._read, self._written = set(), []
