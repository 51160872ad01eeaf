"""What a handler works with: one core, the objects that its kernel has made, and the launch's numbered buffers."""

from collections.abc import Callable
from enum import Enum, IntEnum, auto
from typing import Any, NamedTuple, TypeVar

from ascsim.ascendc.wire import DTYPES, Source
from ascsim.base.dtypes import DataType
from ascsim.base.errors import BuildError, KernelError
from ascsim.hardware.chip import Chip
from ascsim.isa.op import Ref
from ascsim.isa.rounding import from_scalar
from ascsim.program.instruction import Buffer
from ascsim.program.site import Site
from ascsim.recorder.allocator import Allocator
from ascsim.recorder.core import Core
from ascsim.recorder.moves import InGm
from ascsim.recorder.positions import MEMORY_OF, TPosition, memory_of

E = TypeVar("E", bound=IntEnum)
F = TypeVar("F", bound=Callable[..., Any])

_FIRST_BUFFER = 32  # lower numbers are positions


class Reply(NamedTuple):
    value: int = 0
    more: int = 0


class Effect(Enum):
    """What the memo may do with a call."""

    PLAIN = auto()  # it depends only on its arguments, the core's State and the set-up calls before it
    SET_UP = auto()  # it changes the Bench
    EACH_TIME = auto()


class Handler(NamedTuple):
    run: Callable[..., Reply | int | None]
    effect: Effect


HANDLERS: dict[str, Handler] = {}


def handles(name: str = "", effect: Effect = Effect.PLAIN) -> Callable[[F], F]:
    """By default, it handles the call of its own name."""

    def enter(function: F) -> F:
        HANDLERS[name or function.__name__] = Handler(function, effect)
        return function

    return enter


class Gm(NamedTuple):
    """A GlobalTensor, or a pointer into GM."""

    ref: Ref
    offset: int
    bypasses: int  # 1 for reads, and 2 for writes

    @property
    def as_source(self) -> InGm:
        return InGm(self.offset, bool(self.bypasses & 1))

    @property
    def as_target(self) -> InGm:
        return InGm(self.offset, bool(self.bypasses & 2))


Tensor = Ref | Gm
Fields = tuple[Any, ...]
"""Those of a record, in their order."""


def ref_and_offset(tensor: Tensor) -> tuple[Ref, int | None]:
    return (tensor.ref, tensor.offset) if isinstance(tensor, Gm) else (tensor, None)


def sides(dst: Tensor, src: Tensor) -> tuple[Ref, Ref, InGm | None]:
    """The two tensors of a copy, as the recorder takes them."""
    if isinstance(src, Gm):
        if isinstance(dst, Gm):
            raise KernelError("no copy goes from GM to GM. Go through UB")
        return dst, src.ref, src.as_source
    return (dst.ref, src, dst.as_target) if isinstance(dst, Gm) else (dst, src, None)


def lacking(what: str) -> BuildError:
    return BuildError(f"ascsim does not have {what}. docs/cpp.md lists what it has")


def member(enum: type[E], number: int) -> E:
    try:
        return enum(number)
    except ValueError:
        raise lacking(f"this member of {enum.__name__}") from None


def dtype_numbered(number: int) -> DataType:
    if (dtype := DTYPES[number]) is None:
        raise lacking("instructions on this element type")
    return dtype


def as_reply(value: Any, dtype: DataType) -> Reply:
    return Reply(int.from_bytes(from_scalar(value, dtype).tobytes(), "little"), Source.COMPUTED)


class Buffers:
    """The numbers by which C++ knows on-chip buffers. They are the same on all cores."""

    def __init__(self, chip: Chip) -> None:
        whole = {memory: Buffer(f"{memory} by address", memory, 0, 0, "static") for memory in MEMORY_OF.values()}
        self._by_number = {int(at): whole[memory] for at in TPosition if (memory := memory_of(at, chip)) != "GM"}
        self._numbers: dict[Buffer, int] = {}

    def number(self, buffer: Buffer) -> int:
        number = self._numbers.setdefault(buffer, _FIRST_BUFFER + len(self._numbers))
        self._by_number[number] = buffer
        return number

    def ref(self, number: int, address: int, dtype: DataType) -> Ref:
        if number not in self._by_number:
            raise KernelError("a LocalTensor here has no memory. Get it from a queue or a TBuf, or give it an address")
        return Ref(self._by_number[number], address - (address >> 31 << 32), dtype)


class Bench:
    def __init__(self, core: Core, buffers: Buffers, divisions: dict[Site, str]) -> None:
        self.core, self.buffers, self.divisions = core, buffers, divisions
        self.objects: list[Any] = [None]  # queues, TBufs, pools and TPipes, by the numbers that C++ holds
        self.pipe: Allocator | None = None  # the newest
        self.leaving: Allocator | None = None  # one whose destructor has run, perhaps only as the kernel ends
        # Of the call in hand:
        self.turn = 0  # its place among those of its name on its line
        self.effect = Effect.PLAIN
        self.claims: list[Buffer] = []
        self.read: str | None = None  # what it takes a value from

    def keep(self, thing: object) -> int:
        self.objects.append(thing)
        return len(self.objects) - 1

    def tensor(self, buffer: Buffer, nbytes: int | None = None) -> Reply:
        if buffer in self.core.buffers:
            self.claims.append(buffer)
        address = buffer.address % (1 << 32)
        return Reply(self.buffers.number(buffer) << 32 | address, buffer.nbytes if nbytes is None else nbytes)

    def value(self, value: Any, dtype: DataType, source: str) -> Reply:
        """`value` is None if this run does not have it."""
        self.read = source
        if value is None and self.core.shared.machine is None:
            return Reply(0, Source.UNKNOWN)
        return as_reply(0 if value is None else value, dtype)


def position(number: int) -> TPosition:
    return member(TPosition, number)
