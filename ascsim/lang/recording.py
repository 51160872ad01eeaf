"""Runs a kernel function once per core, and collects the Program."""

from collections import Counter, deque
from collections.abc import Callable, Mapping
from typing import Any, NoReturn, Protocol

import numpy as np
from attrs import frozen
from greenlet import greenlet
from numpy.typing import NDArray

from ascsim import progress
from ascsim.errors import ScenarioError
from ascsim.findings import Finding
from ascsim.hardware.chip import Chip
from ascsim.lang.autosync import Tracker
from ascsim.lang.core import Core, Form, running
from ascsim.lang.enums import KernelType
from ascsim.lang.replay import State, Take
from ascsim.program.crosscore import Switchboard
from ascsim.program.instruction import Buffer, CrossFlag, Instruction
from ascsim.program.program import CoreKind, CoreProgram, Program


class Machine(Protocol):
    """Computes values as instructions are recorded."""

    def execute(self, core: int, instruction: Instruction, offset: int, scalar: Any) -> Any: ...
    def release(self, core: int) -> None: ...


@frozen(eq=False)
class Request:
    """What to record."""

    kernel: Callable[[], object]
    chip: Chip
    block_dim: int
    kernel_type: KernelType | None  # None leaves it to what the kernel turns out to use
    tensors: tuple[Buffer, ...]
    known: Mapping[Buffer, NDArray[np.uint8]]  # the contents of the tensors that have any
    make_machine: Callable[[], Machine] | None
    auto_sync: bool
    max_instructions: int


class _OtherKernelType(BaseException):  # not an Exception, so that no kernel catches it
    def __init__(self, kernel_type: KernelType) -> None:
        self.kernel_type = kernel_type


def record(request: Request) -> Program:
    """An undeclared kernel type starts as vector-only, and the recording restarts when that proves wrong."""
    kernel_type, guessing = request.kernel_type or KernelType.AIV_ONLY, request.kernel_type is None
    while True:
        try:
            program = Recording(request, kernel_type, guessing).run()
        except _OtherKernelType as other:
            kernel_type = other.kernel_type
            continue
        used = {core.kind for core in program.cores if program.is_work[core.ids].any()}
        talks = any(isinstance(instruction.flag, CrossFlag) for instruction in program.instructions)
        if not (guessing and program.is_mixed) or len(used) == 2 or talks:
            return program
        kernel_type, guessing = KernelType.MIX_AIC_1_0 if "AIC" in used else KernelType.MIX_AIV_1_0, False


def refuse_size(count: int | None, limit: int) -> NoReturn:
    amount = f"about {count:,} instructions, over" if count else "more instructions than"
    raise ScenarioError(
        f"this launch issues {amount} the limit of {limit:,}. Check the sizes and loop bounds. If they are meant, "
        "raise the limit with --max-instructions, or with max_instructions= in Python."
    )


class Recording:
    """What the cores of one launch share while they are recorded."""

    def __init__(self, request: Request, kernel_type: KernelType, guessing: bool) -> None:
        self.request, self.kernel_type, self.guessing = request, kernel_type, guessing
        self.chip, self.auto_sync, self.rows_left = request.chip, request.auto_sync, request.max_instructions
        self.known = dict(request.known)
        self.machine = request.make_machine() if request.make_machine else None
        self.instructions: list[Instruction] = []
        self.forms: dict[CoreKind, dict[object, Form | None]] = {"AIC": {}, "AIV": {}}
        self.pinned: list[object] = []  # forms are keyed by the id of a code object, which must therefore live
        self.buffers: dict[object, Buffer] = {}
        self.states: dict[object, State] = {}
        self.takes: dict[object, Take] = {}  # those that any core may replay
        self.tracker = Tracker()
        self.findings: dict[object, Finding] = {}

        self.cube_ratio, self.vector_ratio = kernel_type.cores
        self.cores: list[Core] = []
        team: list[tuple[CoreKind, int]] = [("AIC", 0)] * self.cube_ratio
        team += [("AIV", sub_block) for sub_block in range(self.vector_ratio)]
        for block in range(request.block_dim):
            for kind, sub_block in team:
                self.cores.append(Core(self, len(self.cores), kind, block, sub_block))
        self._board: Switchboard[None] = Switchboard(self.cores)
        self._signals: Counter[tuple[int, int]] = Counter()
        self._moves = 0
        self._stalled = False

    def run(self) -> Program:
        if self.machine is None:
            for core in self.cores:
                self._run_core(core)
        else:
            self._interleave()
        fits = [self.chip.cube_cores // self.cube_ratio] if self.cube_ratio else []
        fits += [self.chip.vector_cores // self.vector_ratio] if self.vector_ratio else []
        wave = max(1, min(fits)) * (self.cube_ratio + self.vector_ratio)
        cores = tuple(
            CoreProgram(
                core.kind,
                core.number,
                core.block,
                np.frombuffer(core.ids, np.int32),
                np.frombuffer(core.offsets, np.int64),
                tuple(core.buffers),
                core.index - wave if core.index >= wave else None,
            )
            for core in self.cores
        )
        return Program(tuple(self.instructions), cores, self.request.tensors, tuple(self.findings.values()))

    def _run_core(self, core: Core) -> None:
        token = running.set(core)
        try:
            self.request.kernel()
            if core.pipe is not None:
                core.pipe.reset()  # its closing barrier is the end of the kernel
        except Exception as error:
            error.add_note(f"The kernel was running on {core.kind}{core.number} (block {core.block}).")
            raise
        finally:
            running.reset(token)
        self.rows_left -= len(core.ids)
        self._moves += 1
        core.takes.clear()
        if self.machine:
            self.machine.release(core.index)
        progress.report("recording", (core.index + 1) / len(self.cores))

    def _interleave(self) -> None:
        """With values, a core that waits for another's data must let that core run first."""
        turns = deque((greenlet(self._run_core), core) for core in self.cores)
        idle_turns = 0
        while turns:
            runner, core = turns.popleft()
            moves = self._moves
            runner.switch(core)
            if not runner.dead:
                turns.append((runner, core))
            idle_turns = 0 if self._moves != moves else idle_turns + 1
            # If nobody can move, let them all go on: the engine decides whether the chip would hang.
            self._stalled = self._stalled or idle_turns > len(turns)

    def signal(self, core: Core, flag: CrossFlag) -> None:
        if self.machine:
            self._moves += 1
            self._signals.update(counter for counter, _ in self._board.set(core.index, flag, None))

    def await_signal(self, core: Core, flag: CrossFlag) -> None:
        if self.machine:
            while self._signals[core.index, flag.id] <= 0 and not self._stalled:
                parent = greenlet.getcurrent().parent
                assert parent is not None
                parent.switch()
            self._signals[core.index, flag.id] -= 1
            self._moves += 1

    def asks_core_kind(self) -> None:
        if self.guessing and self.chip.split_cores and self.kernel_type != KernelType.MIX_AIC_1_2:
            raise _OtherKernelType(KernelType.MIX_AIC_1_2)

    def meet_foreign(self, core: Core, op: str) -> None:
        """A call for the other kind of core. In a mixed kernel the compiler drops it."""
        if not self.chip.split_cores:
            core.report("unsupported", f"{op} needs the cube unit, which is not modelled on {self.chip.name}.")
        elif self.guessing and self.kernel_type != KernelType.MIX_AIC_1_2:
            raise _OtherKernelType(KernelType.AIC_ONLY if core.kind == "AIV" else KernelType.MIX_AIC_1_2)
        elif not (self.cube_ratio and self.vector_ratio):
            core.report(
                "unsupported",
                f"{op} cannot run on an {core.kind}, and this kernel is {self.kernel_type.name}. Change kernel_type.",
            )

    def refuse_size(self) -> NoReturn:
        refuse_size(None, self.request.max_instructions)
