"""One core while it is recorded. Every instruction goes through `Core.issue`."""

from array import array
from collections.abc import Callable, Iterable
from enum import Enum
from numbers import Real
from typing import Any, NamedTuple, Self

from attrs import evolve

from ascsim.isa.architecture import architecture_of
from ascsim.isa.op import Encoding, Op, Ref
from ascsim.isa.rounding import giving_infinity
from ascsim.isa.scalar import TPIPE
from ascsim.program.findings import Code, Severity, finding_at
from ascsim.program.instruction import Buffer, BufferKind, Flag, Instruction, Memory, Pipe
from ascsim.program.opcode import Trait
from ascsim.program.program import PIPES
from ascsim.program.site import NOWHERE, Site
from ascsim.recorder.request import KernelType, refuse_size
from ascsim.recorder.shared import Shared, StartAgain
from ascsim.recorder.state import Modes, State

_LONG_STRETCH = 16


class Claim(NamedTuple):
    """On-chip memory that a kernel asks for."""

    name: str
    memory: Memory
    address: int
    nbytes: int
    kind: BufferKind
    parent: Buffer | None = None
    slot: int = 0
    slots: int = 1


class Core:
    def __init__(self, shared: Shared, index: int) -> None:
        self.shared, self.index, self.chip = shared, index, shared.request.chip
        self.architecture = architecture_of(self.chip)
        self.kind, self.block, self.sub_block = shared.seats[index]
        self.number = self.block * shared.vector_ratio + self.sub_block if self.kind == "AIV" else self.block
        self.site = NOWHERE  # of the call that is being recorded
        self.state = State()
        self.ids = array("i")
        self.offsets = array("q")
        self.seams = array("q")  # the rows at which each long repeated stretch begins and ends
        self.buffers: dict[Buffer, None] = {}
        self.close_tpipe: Callable[[], None] | None = None  # set while a TPipe is alive
        self.has_had_tpipe = self._has_started_framework = False
        self._numbers = shared.numbers[self.kind]

    @property
    def name(self) -> str:
        return f"{self.kind}{self.number}"

    def at(self, site: Site) -> Self:
        """Say where the next call was made. Its instructions, buffers and findings all carry that."""
        self.site = site
        return self

    def start_framework(self) -> None:
        """Only the first time counts: a later TPipe finds the tiling data read."""
        if not (self._has_started_framework or self.shared.request.generated):
            self._has_started_framework = True
            self.issue(TPIPE)

    def set_modes(self, modes: Modes) -> None:
        state = self.state
        if modes != state.modes:
            self.state = State(modes, state.events, state.queues)

    def change_modes(self, **changes: Any) -> None:
        self.set_modes(self.state.modes._replace(**changes))

    def issue(self, op: Op, args: tuple[Any, ...] = (), offset: int | None = None, scalar: Any = None) -> Any:
        """Record one instruction, and return its value if it has one and values are computed.

        `args` are for the Op's encoder. The offset in GM and the scalar operand vary without a new Instruction.
        """
        number, shared = self.number_of(op, args), self.shared
        if number is None:
            return None
        self.ids.append(number)
        if len(self.ids) > shared.rows_left:
            refuse_size(None, shared.request.max_instructions)
        if offset is not None:
            self.offsets.append(offset)
        if (machine := shared.machine) is None:
            return None
        execution = self.index, shared.instructions[number], offset or 0, scalar, self.report
        if not self.state.modes.gives_infinity:
            return machine.execute(*execution)
        with giving_infinity():
            return machine.execute(*execution)

    def number_of(self, op: Op, args: tuple[Any, ...]) -> int | None:
        """Of the Instruction that a call comes to here, if any. Each distinct call is encoded once."""
        key = op, args, self.site, self.state.modes.fused
        try:
            return self._numbers[key]
        except KeyError:
            return self._numbers.setdefault(key, self._encode(op, args))

    def repeat(self, ids: "array[int]", offsets: list[int], buffers: Iterable[Buffer], state: State) -> None:
        """Record again what was recorded before, at other offsets. Only a timing-only run may."""
        if len(ids) >= _LONG_STRETCH:
            self.seams.extend((len(self.ids), len(self.ids) + len(ids)))
        self.ids.extend(ids)
        if len(self.ids) > self.shared.rows_left:
            refuse_size(None, self.shared.request.max_instructions)
        self.offsets.fromlist(offsets)
        for buffer in buffers:
            self.buffers[buffer] = None
        self.state = state

    def _encode(self, op: Op, args: tuple[Any, ...]) -> int | None:
        shared = self.shared
        call = Encoding(op, self.chip, shared.library_buffers)
        instruction = op.encode(call, *map(whole, args))
        for fault in call.faults:
            self.report(*fault)
        if instruction is None and (reasons := [*call.notes, *(fault.message for fault in call.faults)]):
            shared.lost_writes.setdefault(_target(args), f"The {op} at {self.site} wrote nothing: {reasons[0]}")
        if instruction is None or not self._can_run(instruction):
            return None
        lanes = instruction.lanes and instruction.lanes._replace(fused=self.state.modes.fused)
        instruction = evolve(instruction, site=self.site, lanes=lanes, note=" Also, ".join(call.notes))
        if instruction.dst is not None:
            shared.known.pop(instruction.dst.buffer, None)
        shared.instructions.append(instruction)
        return len(shared.instructions) - 1

    def _can_run(self, instruction: Instruction) -> bool:
        flag = instruction.flag
        pipes = {instruction.pipe, *((flag.source, flag.target) if isinstance(flag, Flag) else ())}
        own = instruction.srcs if instruction.peers else [operand for operand, _ in instruction.accesses]
        if pipes <= set(PIPES[self.kind]) and all(self._has(operand.buffer.memory) for operand in own):
            return not instruction.peers or self._reaches_peers(instruction)
        if Pipe.FIX in pipes and not self.chip.has_fixpipe:
            if not instruction.has(Trait.HARMLESS_ELSEWHERE):
                cure = "The vector unit empties L0C, so use M_V and V_M."
                self.report("unsupported", f"{instruction.op} needs the FIX pipe, which {self.chip.name} lacks. {cure}")
        elif self.chip.split_cores and {Pipe.V} < pipes and not pipes <= set(PIPES["AIV"]):
            self.report("unsupported", f"no core has both pipes of {flag}. Use a cross-core flag between AIC and AIV.")
        elif not instruction.has(Trait.HARMLESS_ELSEWHERE):
            self.meet_foreign(instruction.op.name)
        return False

    def _reaches_peers(self, instruction: Instruction) -> bool:
        """With one AIV to a block, Ascend C takes a copy from UB to L1 through GM."""
        shared, needed = self.shared, max(instruction.peers) or 2
        shared.needs_both_kinds()
        if shared.is_mixed and shared.vector_ratio >= needed:
            return True
        message = f"{instruction.op} writes to another core of its block, and this kernel is {shared.kernel_type.name}."
        self.report("unsupported", f"{message} Declare MIX_AIC_1_2.")
        return False

    def _has(self, memory: Memory) -> bool:
        return memory == "GM" or self.kind == "AICORE" or (memory in ("UB", "CMP", "REG")) == (self.kind == "AIV")

    def meet_foreign(self, what: str) -> None:
        """Something for the other kind of core. In a mixed kernel the compiler drops it."""
        shared = self.shared
        if not self.chip.split_cores:
            raise StartAgain(KernelType.MIX_AIC_1_0)  # as an AICORE
        shared.guess(KernelType.AIC_ONLY if self.kind == "AIV" else KernelType.MIX_AIC_1_2)
        if not shared.is_mixed:
            kernel_type = shared.kernel_type.name
            message = f"{what} cannot run on an {self.kind}, and this kernel is {kernel_type}. Change kernel_type."
            self.report("unsupported", message)

    def claim(self, claim: Claim) -> Buffer:
        """Cores that make the same claim on the same line share one Buffer, and so share instructions."""
        key = claim, self.site.file, self.site.line
        buffer = self.shared.buffers.get(key)
        if buffer is None:
            buffer = self.shared.buffers[key] = Buffer(**claim._asdict(), site=self.site)
        if self._has(claim.memory) or not self.chip.split_cores:
            self.buffers[buffer] = None
        elif self.shared.guessing:
            self.meet_foreign("a buffer")
        return buffer

    def stands_in(self, routine: str) -> None:
        """Have the report say that a routine's values are right, but that its instructions are not the vendor's."""
        self.shared.stand_ins[routine] = None

    def report(self, code: Code, message: str, severity: Severity = "error", also: Site = NOWHERE) -> None:
        """A finding at the call that is being recorded, and `also` at its cause. The first of each sort is kept."""
        if (key := (code, severity, self.site)) not in self.shared.findings:
            self.shared.findings[key] = finding_at([self.site, also], code, message, severity)


def _target(args: tuple[Any, ...]) -> Buffer:
    """An encoder's tensors come first, alone or in a tuple, and the target before the sources."""
    return args.buffer if isinstance(args, Ref) else _target(args[0])


def whole(value: Any) -> Any:
    """Kernels compute sizes with NumPy scalars and true division. Instructions hold plain integers."""
    if type(value) is int or value is None:
        return value
    if isinstance(value, tuple) and not isinstance(value, Enum):
        return tuple.__new__(type(value), map(whole, value))  # which keeps a record's class
    if (
        isinstance(value, Real)
        and not isinstance(value, bool | Enum)
        and (isinstance(value, int) or float(value).is_integer())
    ):
        return int(value)  # type: ignore[call-overload]
    return value
