"""From a message to a handler and its arguments. Each distinct message is decoded once."""

from collections import Counter
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from ascsim.ascendc.addresses import Addresses
from ascsim.ascendc.building.lines import Lines
from ascsim.ascendc.calls import HANDLERS
from ascsim.ascendc.calls.bench import Buffers, Gm, Handler, dtype_numbered
from ascsim.ascendc.wire import GM_SLOT_BYTES, NUMBERS, Message
from ascsim.base.errors import KernelError
from ascsim.isa.op import Ref
from ascsim.program.instruction import Buffer
from ascsim.program.site import Site


class Decoded(NamedTuple):
    site: Site
    turn: int
    handler: Handler
    args: tuple[Any, ...]  # with a tensor in GM at address 0, and no scalar operand
    gm_place: int | None
    scalar_place: int | None
    scalar: Callable[[int], Any]

    def arguments(self, address: int, scalar: int) -> list[Any]:
        args = list(self.args)
        if self.gm_place is not None:
            ref, offset, bypasses = args[self.gm_place]
            args[self.gm_place] = Gm(ref, offset + address, bypasses)
        if self.scalar_place is not None:
            args[self.scalar_place] = self.scalar(scalar)
        return args


class Decoder(dict[bytes, Decoded]):
    def __init__(self, lines: Lines, buffers: Buffers, addresses: Addresses[Buffer]) -> None:
        self.lines, self._buffers, self._addresses = lines, buffers, addresses
        self._places: dict[tuple[int, ...], tuple[Site, int]] = {}
        self._turns = Counter[tuple[Site, str]]()

    def __missing__(self, key: bytes) -> Decoded:
        message = Message.parse(key)
        site, turn = self._place(message)
        args = tuple(self._items(iter(message.kinds), iter(message.words), message.text))
        gm_place = next((place for place, arg in enumerate(args) if isinstance(arg, Gm)), None)
        scalar_place = next((place for place, arg in enumerate(args) if callable(arg)), None)
        scalar = int if scalar_place is None else args[scalar_place]
        return self.setdefault(key, Decoded(site, turn, HANDLERS[message.name], args, gm_place, scalar_place, scalar))

    def site_of(self, key: bytes) -> Site:
        return self._place(Message.parse(key))[0]

    def _place(self, message: Message) -> tuple[Site, int]:
        if message.stack not in self._places:
            site = self.lines.site(message.stack)
            sort = site, message.name.partition("_")[0]  # InitBuffer has two handlers
            self._places[message.stack] = site, self._turns[sort]
            self._turns[sort] += 1
        return self._places[message.stack]

    def _items(self, kinds: Iterator[str], words: Iterator[int], text: str) -> Iterator[Any]:
        """Up to the bracket that ends them. A scalar operand is left as the function that reads it."""
        for kind in kinds:
            match kind:
                case ")":
                    return
                case "(":
                    yield tuple(self._items(kinds, words, text))
                case "n" | "t":
                    yield text if kind == "t" else None
                case "L":
                    word = next(words)
                    yield self._buffers.ref(word >> 32 & 0xFFFFFF, word & 0xFFFFFFFF, dtype_numbered(word >> 56))
                case "G":
                    yield self._in_gm(next(words))
                case _:
                    yield NUMBERS[kind.lower()] if kind.isupper() else NUMBERS[kind](next(words))

    def _in_gm(self, word: int) -> Gm:
        buffer = self._addresses.owner(word % 2**48 * GM_SLOT_BYTES)
        if buffer is None:
            raise KernelError(
                "an address in GM here is in no tensor. It is null, or freed, or the host's, or gigabytes out of "
                "bounds. Check SetGlobalBuffer, and any offset that could wrap round"
            )
        return Gm(Ref(buffer, 0, dtype_numbered(word >> 56)), -self._addresses.bases[buffer], word >> 48 & 0xFF)
