"""As much of an instruction's kind as a reader of Programs needs. `isa.Op` adds the rest."""

from enum import Enum, auto

from attrs import frozen


class Trait(Enum):
    """What code outside `isa` may ask of an instruction. It never asks for the name."""

    STARTS_FRAMEWORK = auto()  # it starts Ascend C's framework, and reads the tiling data
    TAKES_SLOT = auto()  # of a TQue
    DEQUEUES = auto()
    FREES_SLOT = auto()
    FIRES_EARLY = auto()  # as a set on M, it does not wait for earlier results
    HARMLESS_ELSEWHERE = auto()  # a core that lacks its pipe skips it
    DONE_AT_ISSUE = auto()  # it is over before the next instruction is issued
    OPAQUE = auto()  # which bytes of a source reach the target depends on values
    READS_BY_INDEX = auto()  # its first source is all that it may read, not what it does read
    WRITES_BY_INDEX = auto()  # likewise its target
    FLUSHES_CACHE = auto()  # the scalar data cache: the line of its operand, which it does not read, or else all
    WRITES_BITS = auto()  # one for each lane
    PADS_BURSTS = auto()  # on the chip, each of its bursts starts on a block
    CONVERTS = auto()  # a copy whose target may have another type than its source


@frozen(eq=False, repr=False)
class Opcode:
    name: str
    traits: frozenset[Trait]

    def __repr__(self) -> str:
        return self.name
