"""The limits on one launch."""

from typing import NamedTuple

from ascsim.base.errors import ScenarioError
from ascsim.hardware.chip import Chip
from ascsim.recorder.request import refuse_size
from ascsim.workloads.needs import Needs

MAX_VERIFIED_BYTES = 1 << 30


class Limits(NamedTuple):
    chip: Chip
    max_instructions: int
    verify: bool

    def check(self, needs: Needs) -> None:
        if needs.instructions > self.max_instructions:
            refuse_size(needs.instructions, self.max_instructions)
        total, chip = sum(tensor.nbytes for tensor in needs.tensors), self.chip
        if self.verify and total > MAX_VERIFIED_BYTES:
            raise ScenarioError(
                f"problem: its tensors take {total:,} bytes, and verification computes at most "
                f"{MAX_VERIFIED_BYTES:,}. Verify a smaller problem with the same mapping."
            )
        if total > chip.memory_bytes:
            largest = max(needs.tensors, key=lambda tensor: tensor.nbytes)
            raise ScenarioError(
                f"problem: its tensors take {total:,} bytes, '{largest.name}' the most, and {chip.name} has "
                f"{chip.memory_bytes:,}. Make it smaller, or raise hardware.memory_bytes."
            )
