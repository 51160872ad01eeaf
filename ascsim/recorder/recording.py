"""Runs a kernel once per core, and collects the Program."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from types import MappingProxyType
from typing import NamedTuple, NoReturn

import numpy as np

from ascsim.base import progress
from ascsim.base.errors import KernelError
from ascsim.program.access import Array
from ascsim.program.instruction import Buffer, CrossFlag
from ascsim.program.program import CoreKind, CoreProgram, Program
from ascsim.program.ragged import Ragged
from ascsim.recorder import modes, pipe_flags, serving, sync, unit_flags
from ascsim.recorder.autosync import synchronise
from ascsim.recorder.core import Core
from ascsim.recorder.request import CoreModes, KernelType, Request, refuse_size
from ascsim.recorder.shared import Shared, StartAgain

FrontEnd = Callable[[], Callable[[Core], object]]
"""Gives a function that runs the kernel on one core. It is asked again whenever the recording starts afresh."""


class Recording(NamedTuple):
    program: Program
    gm: Mapping[Buffer, Array] | None  # what each tensor holds at the end, if values were computed
    modes: CoreModes  # that the next launch finds
    stand_ins: tuple[str, ...] = ()
    sources: Mapping[str, bytes] = MappingProxyType({})  # the files that a compiled kernel was built from


class CompiledKernel(ABC):
    """A kernel that is not a Python function, and so brings its own front end."""

    @abstractmethod
    def record(self, args: Sequence[object], request: Request) -> Recording:
        """Each tensor among the `args` is a Ref."""

    def __call__(self, *args: object, **kwargs: object) -> NoReturn:
        raise KernelError("a compiled kernel cannot be called. Run it with ascsim.launch(kernel, ...).")


def record(front_end: FrontEnd, request: Request) -> Recording:
    """An undeclared kernel type starts as vector-only, and the recording restarts when that proves wrong."""
    kernel_type, guessing = request.kernel_type or KernelType.AIV_ONLY, request.kernel_type is None
    while True:
        shared = Shared(request, kernel_type, guessing)
        try:
            program = _record_cores(front_end(), shared)
        except StartAgain as other:
            kernel_type = other.kernel_type
            continue
        except Exception:
            print(*shared.printed, sep="", end="")
            raise
        if not (guessing and program.is_mixed) or (narrower := _narrower_type(program)) is None:
            print(*shared.printed, sep="", end="")  # only now, so that a fresh start prints nothing twice
            gm = shared.machine.gm if shared.machine else None
            return Recording(program, gm, shared.modes, tuple(shared.stand_ins))
        kernel_type, guessing = narrower, False


def _narrower_type(program: Program) -> KernelType | None:
    """For a mixed kernel in which only one kind of core does anything."""
    used = {core.kind for core in program.cores if program.is_work[core.ids].any()}
    if len(used) == 2 or any(isinstance(instruction.flag, CrossFlag) for instruction in program.instructions):
        return None
    return KernelType.MIX_AIC_1_0 if "AIC" in used else KernelType.MIX_AIV_1_0


def _record_cores(kernel: Callable[[Core], object], shared: Shared) -> Program:
    cores = [Core(shared, index) for index in range(len(shared.seats))]
    shared.turns.run(lambda index: _record_core(kernel, cores[index]))
    if shared.is_mixed:
        serving.splice(cores)
        sync.report_lost_sets(cores[0])
    if (shared.request.auto_sync or shared.orders_all_pipes) and shared.vector_ratio:
        synchronise([core for core in cores if core.kind != "AIC"])
    if sum(len(core.ids) for core in cores) > shared.request.max_instructions:
        refuse_size(None, shared.request.max_instructions)
    return _collected(cores, shared)


def _collected(cores: Sequence[Core], shared: Shared) -> Program:
    index_type = np.int16 if len(shared.instructions) < 1 << 15 else np.int32
    rows, wave = Ragged.of([core.ids for core in cores], index_type), _cores_at_once(shared)
    for core in cores:
        del core.ids, core.seams  # a core may outlive this, held by a cycle of the kernel's objects
    programs = tuple(
        CoreProgram(
            kind=core.kind,
            number=core.number,
            block=core.block,
            ids=rows.at(core.index),
            offsets=np.frombuffer(core.offsets, np.int64),
            buffers=tuple(core.buffers),
            follows=core.index - wave if core.index >= wave else None,
        )
        for core in cores
    )
    findings, tensors = tuple(shared.findings.values()), shared.request.tensors
    return Program(tuple(shared.instructions), programs, tensors, findings, shared.lost_writes, shared.has_polling)


def _record_core(kernel: Callable[[Core], object], core: Core) -> None:
    shared, chip = core.shared, core.chip
    kind: CoreKind = "AIC" if core.kind == "AIC" else "AIV"  # an AICORE keeps its modes when its cube rests
    seat = kind, core.number % (chip.vector_cores if kind == "AIV" else chip.cube_cores)
    core.set_modes(shared.modes.get(seat, core.state.modes))
    try:
        if shared.request.framework:
            modes.initialise(core)
            if core.kind == shared.seats[0].kind:
                core.start_framework()
        kernel(core)
        if core.close_tpipe:
            core.close_tpipe()
        if core.kind == "AIC" and core.has_had_tpipe:
            pipe_flags.supply(core)
    except Exception as error:
        if f"on {core.name}," not in str(error):
            error.add_note(f"The kernel was running on {core.name} (block {core.block}).")
        raise
    modes.report_leaks(core)
    unit_flags.report_leaks(core)
    shared.modes[seat] = modes.inherited(core)
    shared.rows_left -= len(core.ids)
    if shared.machine:
        shared.machine.release(core.index)
    progress.report("recording", (core.index + 1) / len(shared.seats))


def _cores_at_once(shared: Shared) -> int:
    chip = shared.request.chip
    kinds = (chip.cube_cores, shared.cube_ratio), (chip.vector_cores, shared.vector_ratio)
    blocks = min(cores // per_block for cores, per_block in kinds if per_block)
    return max(1, blocks) * (shared.cube_ratio + shared.vector_ratio)
