"""The core that is running the kernel function now. Every call of the language ends in `Core.emit`."""

from array import array
from collections.abc import Callable
from contextvars import ContextVar
from numbers import Real
from typing import TYPE_CHECKING, Any, NamedTuple

from attrs import evolve

from ascsim.errors import KernelError
from ascsim.findings import Code, Finding, Severity
from ascsim.lang import autosync
from ascsim.lang.sites import caller, site
from ascsim.program.instruction import Buffer, BufferKind, Flag, Instruction, Kind, Memory, Pipe
from ascsim.program.program import PIPES, CoreKind

if TYPE_CHECKING:
    from ascsim.lang.pipe import TPipe
    from ascsim.lang.recording import Recording
    from ascsim.lang.replay import Anchor, State, Take
    from ascsim.lang.tensors import GlobalTensor

Builder = Callable[..., Instruction | None]
"""Makes the Instruction for one distinct call, from the core and the call's arguments. None does nothing."""


class Form(NamedTuple):
    """A distinct call, ready to be issued again."""

    id: int
    instruction: Instruction
    effect: autosync.Effect | None


class Core:
    def __init__(self, recording: "Recording", index: int, kind: CoreKind, block: int, sub_block: int) -> None:
        self.recording, self.chip = recording, recording.chip
        self.index, self.kind, self.block, self.sub_block = index, kind, block, sub_block
        self.number = block * recording.vector_ratio + sub_block if kind == "AIV" else block
        self.ids = array("i")
        self.offsets = array("q")
        self.buffers: dict[Buffer, None] = {}
        self.pipe: TPipe | None = None

        # All bookkeeping that affects later instructions, as immutable values, so that replay can save it.
        self.books: dict[object, Any] = {"sync": 0}
        self.state: State | None = None  # set while `books` is shared with a saved state
        self.takes: dict[object, Take] = {}
        self.anchors: list[Anchor | None] | None = None  # while a body is recorded, one per GM offset
        self.claims: dict[Buffer, None] | None = None  # and the memory that it claims
        self.identified = 0  # rises when the kernel asks which core this is
        self.spoiled = 0  # rises when something happens that cannot be replayed
        self._forms = recording.forms[kind]

    def edit(self) -> dict[object, Any]:
        """The books, for writing."""
        if self.state is not None:
            self.books, self.state = dict(self.books), None
        return self.books

    def emit(self, build: Builder, args: tuple[Any, ...], gm: "GlobalTensor | None" = None, scalar: Any = None) -> Any:
        """Issue one instruction. Its GM offset and scalar operand vary freely; `args` decide the rest."""
        frame = caller()
        key = build, args, id(frame.f_code), frame.f_lasti, "fused" in self.books
        try:
            form = self._forms[key]
        except KeyError:
            self.recording.pinned.append(frame.f_code)
            form = self._forms[key] = self._make_form(build(self, *map(whole, args)), site(frame))
        if form is None:
            return None
        if form.effect is not None:
            self._synchronise(form.id, form.effect)
        self.ids.append(form.id)
        if len(self.ids) > self.recording.rows_left:
            self.recording.refuse_size()
        if gm is not None:
            self.offsets.append(gm.offset)
            if self.anchors is not None:
                self.anchors.append(gm.anchor)
        if self.recording.machine is None:
            return None
        return self.recording.machine.execute(self.index, form.instruction, gm.offset if gm else 0, scalar)

    def _make_form(self, instruction: Instruction | None, where: str) -> Form | None:
        if instruction is None or not self._can_run(instruction):
            return None
        fused = {"fused": True} if "fused" in self.books and instruction.pipe == Pipe.V else {}
        instruction = evolve(instruction, site=where, params={**instruction.params, **fused})
        recording = self.recording
        if instruction.dst is not None:
            recording.known.pop(instruction.dst.buffer, None)
        recording.instructions.append(instruction)
        effect = autosync.effect_of(instruction) if recording.auto_sync and self.kind == "AIV" else None
        return Form(len(recording.instructions) - 1, instruction, effect)

    def _can_run(self, instruction: Instruction) -> bool:
        flag = instruction.flag
        pipes = {instruction.pipe, *(flag[:2] if isinstance(flag, Flag) else ())}
        memories = {operand.buffer.memory for operand, _ in instruction.accesses}
        if pipes <= set(PIPES[self.kind]) and all(map(self.has, memories)):
            return True
        if {Pipe.V} < pipes and not pipes <= set(PIPES["AIV"]):
            self.report("unsupported", f"no core has both pipes of {flag}. Use a cross-core flag between AIC and AIV.")
        elif instruction.op != "pipe_barrier":
            self.recording.meet_foreign(self, instruction.op)
        return False

    def has(self, memory: Memory) -> bool:
        return memory == "GM" or (memory == "UB") == (self.kind == "AIV")

    def _synchronise(self, number: int, effect: autosync.Effect) -> None:
        missing, state = self.recording.tracker.move(self.books["sync"], number, effect)
        for source, target in missing:
            if source == target:
                self.emit(barrier, (source, "auto_sync"))
            else:
                flag = Flag(source, target, autosync.FLAG_ID)
                self.emit(flag_call, ("auto_sync", Kind.SET, flag))
                self.emit(flag_call, ("auto_sync", Kind.WAIT, flag))
        if missing:
            _, state = self.recording.tracker.move(self.books["sync"], number, effect)
        if state != self.books["sync"]:
            self.edit()["sync"] = state

    def buffer(
        self,
        name: str,
        memory: Memory,
        address: int,
        nbytes: int,
        kind: BufferKind,
        parent: Buffer | None = None,
        slot: tuple[int, int] = (0, 1),
    ) -> Buffer:
        """Claim on-chip memory. Cores that make the same claim share one Buffer, and so share instructions."""
        key = name, memory, address, nbytes, kind, site(caller()), parent, *slot
        buffer = self.recording.buffers.get(key) or self.recording.buffers.setdefault(key, Buffer(*key))
        if self.has(memory) or not self.chip.split_cores:
            self.claim({buffer: None})
        elif self.recording.guessing:
            self.recording.meet_foreign(self, "a buffer")
        return buffer

    def claim(self, buffers: dict[Buffer, None]) -> None:
        self.buffers |= buffers
        if self.claims is not None:
            self.claims |= buffers

    def report(self, code: Code, message: str, severity: Severity = "error") -> None:
        """A finding at the calling line of the kernel."""
        where = site(caller())
        self.recording.findings.setdefault((code, where), Finding(code, message, (where,), severity))

    def check_field(self, name: str, value: int, bits: int, advice: str = "Split the call.") -> int:
        """The value that the hardware sees in a field of this width."""
        kept = value % (1 << bits)
        if kept != value:
            self.report(
                "field-range",
                f"{name} is {value:,}, but the field holds 0 to {(1 << bits) - 1:,}, so the chip uses {kept:,}. "
                f"{advice}",
            )
        return kept


def whole(value: Any) -> Any:
    """Kernels compute sizes with NumPy scalars and true division. Instructions hold plain integers."""
    if type(value) is tuple:
        return tuple(map(whole, value))
    if isinstance(value, Real) and not isinstance(value, int) and float(value).is_integer():
        return int(value)  # type: ignore[call-overload]
    return value


def flag_call(_: Core, op: str, kind: Kind, flag: Flag, slot: Buffer | None = None) -> Instruction:
    return Instruction(op, kind, flag.source if kind == Kind.SET else flag.target, flag=flag, slot=slot)


def barrier(_: Core, pipe: Pipe, op: str = "pipe_barrier") -> Instruction:
    return Instruction(op, Kind.BARRIER, pipe)


def scalar_call(_: Core, op: str, count: int = 1, slot: Buffer | None = None) -> Instruction:
    return Instruction(op, Kind.SCALAR, Pipe.S, params={"count": count}, slot=slot)


running: ContextVar[Core] = ContextVar("running")


def current() -> Core:
    try:
        return running.get()
    except LookupError:
        raise KernelError(
            "this call only works inside a running kernel. "
            "Launch it with ascsim.launch(kernel, ...) or kernel[block_dim](...)."
        ) from None
