"""What a front end asks to have recorded."""

from collections.abc import Mapping
from enum import Enum
from typing import NoReturn

from attrs import field, frozen

from ascsim.base.errors import ScenarioError
from ascsim.hardware.chip import Chip
from ascsim.program.access import Array
from ascsim.program.instruction import Buffer
from ascsim.program.program import CoreKind
from ascsim.recorder.state import Modes

MAX_INSTRUCTIONS = 200_000_000

CoreModes = Mapping[tuple[CoreKind, int], Modes]
"""For each core of the chip that a kernel has run on, by kind and number."""


class KernelType(Enum):
    AIV_ONLY = "AIV_ONLY"
    AIC_ONLY = "AIC_ONLY"
    MIX_AIV_1_0 = "MIX_AIV_1_0"
    MIX_AIC_1_0 = "MIX_AIC_1_0"
    MIX_AIC_1_1 = "MIX_AIC_1_1"
    MIX_AIC_1_2 = "MIX_AIC_1_2"

    @property
    def cores(self) -> tuple[int, int]:
        """AICs and AIVs per block."""
        return (0, 1) if "AIV" in self.name else (1, 0 if self is KernelType.AIC_ONLY else int(self.name[-1]))


@frozen(eq=False, kw_only=True)
class Request:
    chip: Chip
    block_dim: int
    tensors: tuple[Buffer, ...]
    contents: Mapping[Buffer, Array]  # of the tensors that have any
    values: bool  # whether to compute them, which needs the contents of every tensor
    kernel_type: KernelType | None = None  # None leaves it to what the kernel turns out to use
    may_gain_sync: bool = False  # whether a type with one kind of core becomes MIX if it uses the sync hardware
    auto_sync: bool = True
    framework: bool = False  # whether each block starts Ascend C's framework before the kernel
    generated: bool = False  # whether nothing starts it, not even a TPipe
    max_instructions: int = MAX_INSTRUCTIONS
    modes: CoreModes = field(factory=dict)  # that earlier launches left


class TooLarge(ScenarioError):
    """A launch issues more instructions than its limit allows."""


def refuse_size(count: int | None, limit: int) -> NoReturn:
    amount = f"at least {count:,} instructions, over" if count else "more instructions than"
    raise TooLarge(
        f"this launch issues {amount} the limit of {limit:,}. Check the sizes and loop bounds. If they are meant, "
        "raise the limit with --max-instructions, or with max_instructions= in Python."
    )
