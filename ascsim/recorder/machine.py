"""The memories of a launch, and the execution of one instruction on them.

Each core runs in program order, which is the right answer for any kernel that has no race.
"""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import numpy as np

from ascsim.hardware.chip import Chip
from ascsim.isa.architecture import architecture_of
from ascsim.isa.execution import Execution, Reporter
from ascsim.isa.op import op_of
from ascsim.program.access import FRESH, Array
from ascsim.program.instruction import Buffer, Instruction, Operand

_MAX_ON_CHIP_BYTES = 1 << 26


class Machine:
    def __init__(self, chip: Chip, contents: Mapping[Buffer, Array], block_size: int) -> None:
        self._chip, self._architecture, self._block_size = chip, architecture_of(chip), block_size
        self._at_first, self.gm = contents, dict(contents)  # a tensor is copied when it is first written
        self._on_chip: dict[int, dict[str, Array]] = {}

    def execute(self, core: int, instruction: Instruction, offset: int, scalar: Any, report: Reporter) -> Any:
        if not instruction.peers:
            return self._execute(core, instruction, offset, scalar, report)
        for peer in range(len(instruction.peers)):
            self._execute(core, instruction, offset, scalar, report, peer)
        return None

    def _execute(
        self, core: int, instruction: Instruction, offset: int, scalar: Any, report: Reporter, peer: int = 0
    ) -> Any:
        if instruction.dst is None and not instruction.srcs:
            return None
        target = instruction.dst and instruction.dst.buffer
        if target and target.memory == "GM" and self.gm[target] is self._at_first[target]:
            self.gm[target] = self.gm[target].copy()

        def locate(operand: Operand) -> tuple[Array, int]:
            if operand.buffer.memory == "GM":
                return self.gm[operand.buffer], offset
            if instruction.peers and operand is instruction.dst:
                owner = core - core % self._block_size + instruction.peers[peer]
                return self.memory(owner, operand.buffer), operand.address
            return self.memory(core, operand.buffer), operand.address

        try:
            with np.errstate(all="ignore"):
                run = Execution(instruction, scalar, locate, self._architecture, report, peer)
                return op_of(instruction).meaning(run)
        except (ValueError, IndexError, TypeError):
            if op_of(instruction).types(instruction, self._chip):  # it has no meaning, and will get its finding
                return None
            raise

    def memory(self, core: int, buffer: Buffer) -> Array:
        """The one that a buffer lies in. It grows to hold an overflow, so that such a kernel still computes."""
        memories = self._on_chip.setdefault(core, {})
        old = memories.get(buffer.memory)
        if old is None or len(old) < min(buffer.end, _MAX_ON_CHIP_BYTES):
            size = max(self._chip.capacity(buffer.memory), min(buffer.end, _MAX_ON_CHIP_BYTES))
            memories[buffer.memory] = np.full(size, FRESH, np.uint8)
            if old is not None:
                memories[buffer.memory][: len(old)] = old
        return memories[buffer.memory]

    def saved_l0c(self, core: int) -> bytes:
        return self._on_chip.get(core, {}).get("L0C", np.zeros(0)).tobytes()

    @contextmanager
    def l0c_as(self, core: int, saved: bytes) -> Iterator[None]:
        """For a Fixpipe that the chip runs before an Mmad that was issued earlier."""
        memories = self._on_chip[core]
        now, memories["L0C"] = memories["L0C"], np.frombuffer(saved, np.uint8)
        yield
        memories["L0C"] = now

    def release(self, core: int) -> None:
        self._on_chip.pop(core, None)
