"""What the cores of one launch share while they are recorded."""

from typing import Any, NamedTuple

from ascsim.program.findings import Code, Finding, Severity
from ascsim.program.instruction import Buffer, Instruction
from ascsim.program.program import PIPES, CoreKind
from ascsim.program.site import Site
from ascsim.recorder.machine import Machine
from ascsim.recorder.request import KernelType, Request
from ascsim.recorder.turns import Turns


class StartAgain(BaseException):  # not an Exception, so that no kernel catches it
    """A guess has proved wrong, such as that at the kernel's type, and the recording must start again."""

    def __init__(self, kernel_type: KernelType) -> None:
        self.kernel_type = kernel_type


class Seat(NamedTuple):
    """A core's place in the launch."""

    kind: CoreKind
    block: int
    sub_block: int


class Shared:
    def __init__(self, request: Request, kernel_type: KernelType, guessing: bool) -> None:
        self.request, self.kernel_type, self.guessing = request, kernel_type, guessing
        self.cube_ratio, self.vector_ratio = kernel_type.cores
        team: list[tuple[CoreKind, int]] = [("AIC", 0)] * self.cube_ratio
        team += [("AIV", sub_block) for sub_block in range(self.vector_ratio)]
        if not request.chip.split_cores:
            team, self.cube_ratio, self.vector_ratio = [("AICORE" if self.cube_ratio else "AIV", 0)], 0, 1
        self.seats = [Seat(kind, block, sub_block) for block in range(request.block_dim) for kind, sub_block in team]

        self.machine = Machine(request.chip, request.contents, len(team)) if request.values else None
        self.known = {} if request.values else dict(request.contents)  # until the kernel writes to them
        self.turns = Turns(self.seats, interleaved=request.values)
        self.rows_left = request.max_instructions

        self.instructions: list[Instruction] = []
        self.numbers: dict[CoreKind, dict[object, int | None]] = {kind: {} for kind in PIPES}
        self.buffers: dict[object, Buffer] = {}
        self.library_buffers: dict[object, Buffer] = {}
        self.findings: dict[tuple[Code, Severity, Site], Finding] = {}
        self.lost_writes: dict[Buffer, str] = {}
        self.lost_sets: dict[Site, str | None] = {}  # why a cross-core set came to nothing, unless some core made it
        self.modes = dict(request.modes)  # as the last block on each core left them
        self.printed: list[str] = []
        self.stand_ins: dict[str, None] = {}  # routines whose instructions are ours, and not those of the vendor
        self.desks: dict[int, list[tuple[int, int]]] = {}  # by cube core: the rows and offsets before it serves
        self.deputies: dict[int, list[Any]] = {}  # by vector core, a Deputy for each time that it is served
        self.has_polling = False
        self.orders_all_pipes = False  # whether the compiler is to add the flags that queues would

    @property
    def is_mixed(self) -> bool:
        return bool(self.cube_ratio and self.vector_ratio)

    def needs_both_kinds(self) -> None:
        """The kernel tells cube cores from vector cores, so an undeclared one is taken to be mixed."""
        self.guess(KernelType.MIX_AIC_1_2)

    def guess(self, kernel_type: KernelType) -> None:
        """Start again as another type, unless it is declared or there is none wider left to try."""
        if self.guessing and self.request.chip.split_cores and self.kernel_type != KernelType.MIX_AIC_1_2:
            raise StartAgain(kernel_type)
