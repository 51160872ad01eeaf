"""A routine whose instructions follow A2's library there, and stand in for the library of any other chip."""

from collections.abc import Iterator
from typing import Any, Self

from ascsim.base.arith import align_up, chunks
from ascsim.base.dtypes import DataType, bfloat16, float16, float32
from ascsim.hardware.chip import REGISTER_FILE_BYTES
from ascsim.isa.architecture import A2, V310P
from ascsim.isa.casts import CAST, Rounding
from ascsim.isa.enums import RoundMode
from ascsim.isa.lanewise import ADDS, COPY, Record
from ascsim.isa.op import Op, Ref
from ascsim.isa.scalar import GET_VALUE
from ascsim.library.routine import MOST_REPEATS, Room, Routine, after, counted, viewed
from ascsim.program.instruction import Buffer, Pipe
from ascsim.program.pattern import BLOCK_BYTES
from ascsim.recorder.core import Core
from ascsim.recorder.events import hand_over

FLOATS = float16, float32
REGISTERS = Room(
    Ref(Buffer("the registers", "REG", 0, REGISTER_FILE_BYTES, "library"), 0, float32), REGISTER_FILE_BYTES
)


class Steps(Routine):
    """A stand-in leaves the kernel's scratch alone and works in REGISTERS, since other libraries size it differently.

    On the 950 its instructions are priced as those of one vector function. `follows=False` makes it one on A2 too.
    """

    def __init__(self, core: Core, name: str, scratch: Room | None = None, follows: bool = True) -> None:
        super().__init__(core, name)
        self.follows = follows and core.architecture is A2
        self.room = scratch if scratch and self.follows else REGISTERS
        self._was_fused = core.state.modes.fused

    def __enter__(self) -> Self:
        if not self.follows:
            self.core.stands_in(self.name)
        if self.core.architecture.has_register_routines:
            self._fuse(True)
            self.barrier()  # one vector function starts when the one before has ended
        return self

    def __exit__(self, *_: object) -> None:
        if not self.follows:
            self.barrier()
        self._fuse(self._was_fused)
        super().__exit__()

    def _fuse(self, fused: bool) -> None:
        self.core.change_modes(fused=fused)

    @property
    def floats(self) -> int:
        """How many fit in what is left of the scratch."""
        return max(self.room.nbytes, 0) // float32.sizeof()

    def take(self, count: int, dtype: DataType = float32) -> Ref:
        """The next whole blocks of the scratch."""
        (ref, left), nbytes = self.room, align_up(dtype.nbytes(count), BLOCK_BYTES)
        self.room = Room(after(ref, nbytes), left - nbytes)
        return viewed(ref, dtype)

    def has_room(self, nbytes: int) -> bool:
        """Whether so much of the scratch is left. If not, that is a finding."""
        if self.room.nbytes < nbytes:
            message = f"{self.name} needs {nbytes:,} bytes of scratch here, and has {max(self.room.nbytes, 0):,}."
            self.core.report("out-of-bounds", f"{message} Give it more, or leave more of UB free.")
        return self.room.nbytes >= nbytes

    def accepts(self, ref: Ref, types: tuple[DataType, ...] = FLOATS) -> bool:
        """Whether a tensor has one of these types. If not, that is a finding."""
        if ref.dtype not in types:
            wanted = " or ".join(map(str, types))
            self.core.report("unsupported", f"on {self.core.chip.name}, {self.name} takes {wanted}, not {ref.dtype}.")
        return ref.dtype in types

    def demands(self, holds: bool, what: str) -> bool:
        """A rule for the sizes that it is given. To break it is a finding."""
        if not holds:
            self.core.report("field-range", f"{self.name} needs {what}.")
        return holds

    def repeats(self, count: int) -> Iterator[tuple[int, int]]:
        """(first, how many) for each instruction, where A2's library issues one however many repeats there are."""
        return chunks(count, max(count, 1) if self.follows else MOST_REPEATS)

    def each(self, op: Op, count: int, *refs: Ref, scalar: Any = None, record: Record = None) -> None:
        """On so many elements."""
        self.lanewise(op, refs, counted(count), record, scalar=scalar)

    def step(self, op: Op, count: int, *refs: Ref, scalar: Any = None, record: Record = None) -> None:
        """The same, and then a barrier."""
        self.each(op, count, *refs, scalar=scalar, record=record)
        self.barrier()

    def cast(self, count: int, dst: Ref, src: Ref, mode: RoundMode = RoundMode.CAST_NONE) -> None:
        if mode == RoundMode.CAST_NONE and src.dtype is float32 and dst.dtype is bfloat16:
            mode = RoundMode.CAST_RINT
        self.lanewise(CAST, (dst, src), counted(count), None, Rounding(mode))

    def put(self, count: int, dst: Ref, src: Ref) -> None:
        """A cast, or between equal types an Adds of 0."""
        if dst.dtype is src.dtype:
            self.each(ADDS, count, dst, src, scalar=0)
        else:
            self.cast(count, dst, src)

    def convert(self, count: int, dst: Ref, src: Ref) -> None:
        """The same, and then a barrier."""
        self.put(count, dst, src)
        self.barrier()

    def move(self, count: int, dst: Ref, src: Ref, record: Record = None) -> None:
        """A Copy, which the 310P lacks."""
        if self.core.architecture is V310P:
            self.each(ADDS, count, dst, src, scalar=0, record=record)
        else:
            self.lanewise(COPY, (dst, src), counted(count), record, None)

    def read(self, element: Ref) -> Any:
        """On the scalar pipe. It is None in a run that computes no values."""
        return self.core.issue(GET_VALUE, (element,))

    def hand_over(self, source: Pipe, target: Pipe) -> None:
        hand_over(self.core, source, target)
