"""How A and B pass through L1: block by block in the Norm loop, and several at a time in the MDL loop.

A *panel* is the part of an operand that L1 may keep from tile to tile: a few base blocks along its span, and all of k.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import NamedTuple

from ascsim.base.arith import align_up, ceildiv, chunks
from ascsim.base.errors import KernelError
from ascsim.hardware.fractals import c0
from ascsim.isa.scalar import SCALAR_OPS
from ascsim.library.matmul import through_ub
from ascsim.library.matmul.config import MatmulType, Wanted
from ascsim.library.matmul.places import Block, Source, block_bytes, start_of
from ascsim.library.matmul.station import Plot
from ascsim.library.routine import after
from ascsim.program.instruction import Buffer
from ascsim.recorder.core import Core
from ascsim.recorder.positions import TPosition
from ascsim.recorder.queues import Queue

_INTO_L1 = TPosition.GM, TPosition.A1


class Cut(NamedTuple):
    """One operand's share of the tiling."""

    name: str
    base_span: int
    base_k: int
    step_span: int
    step_k: int
    depth: int
    load_ops: int  # scalar instructions around each copy
    own_copy: Callable[[Wanted], None] | None


class Strip(NamedTuple):
    """What one tile needs of an operand."""

    panel: Source  # from its first element
    panel_span: int
    block: int  # which of its base blocks along that span is the tile's
    span: int
    k: int


class Stage(ABC):
    held: object = None  # all that it remembers

    def __init__(self, cut: Cut) -> None:
        self.cut = cut
        self.first_block = 0  # of the panel, which only the kernel's own copy is told

    def panel_blocks(self, k: int) -> int:
        """How many base blocks a panel has along its span."""
        return 1

    @abstractmethod
    def fetch(self, core: Core, strip: Strip, step: int) -> Block:
        """The base block for one step along k, which MTE1 may now read."""

    def finish(self, core: Core, strip: Strip, step: int) -> None:  # noqa: B027
        """MTE1 has been given its last read of that block."""

    def release(self, core: Core) -> None:  # noqa: B027
        """Give up the panel."""

    def _copy(self, core: Core, source: Source, dst: Block, blocks: tuple[int, int], sizes: tuple[int, int]) -> None:
        """From a base block of the panel. Both pairs are along the span, and then along k."""
        cut = self.cut
        if cut.own_copy:
            cut.own_copy(Wanted(cut.name, dst.ref, self.first_block + blocks[0], blocks[1], *sizes))
            return
        part = source.part(blocks[0] * cut.base_span, blocks[1] * cut.base_k)
        if core.chip.loads_nd_as_nz:
            part.copy_to(core, dst, *sizes)
        else:
            through_ub.copy_in(core, part, dst, *sizes)

    def _filled(self, core: Core, queue: Queue, buffer: Buffer) -> None:
        core.issue(SCALAR_OPS, (self.cut.load_ops,))
        queue.enque(core, buffer)
        queue.deque(core)


def _largest_block(cut: Cut, operand: MatmulType) -> int:
    usual = cut.name == "B"
    ways = {usual, usual != operand.is_trans}
    return max(block_bytes(cut.base_span, cut.base_k, operand.dtype, k_is_rows) for k_is_rows in ways)


class Resident(Stage):
    """The kernel has put the operand in L1 itself."""

    def fetch(self, core: Core, strip: Strip, step: int) -> Block:
        source = strip.panel.part(0, step * self.cut.base_k)
        return Block(source.place.ref, source.pitch, source.k_is_rows)


class Norm(Stage):
    """The first blocks of a panel stay in a cache. If it cannot hold them all, the rest pass through two buffers."""

    held: int = 0  # blocks in the cache

    def __init__(self, plot: Plot, cut: Cut, operand: MatmulType, k: int, is_banded: bool) -> None:
        super().__init__(cut)
        self._bytes, self._is_banded, steps = _largest_block(cut, operand), is_banded, ceildiv(k, cut.base_k)
        keeps_all = cut.depth >= steps * cut.step_span and not (cut.depth == 2 and steps == 1)
        passing = 0 if keeps_all else min(cut.depth, 2)
        self._kept = cut.depth - passing
        self._cache = plot.queue(f"cache of {cut.name}", _INTO_L1, 1, self._kept * self._bytes) if self._kept else None
        self._passage = plot.queue(cut.name, _INTO_L1, passing, self._bytes) if passing else None
        self._passing: Buffer | None = None

    def panel_blocks(self, k: int) -> int:
        return self.cut.step_span if self._is_banded else 1

    def fetch(self, core: Core, strip: Strip, step: int) -> Block:
        cut, source = self.cut, strip.panel
        number = strip.block * ceildiv(strip.k, cut.base_k) + step
        k = min(cut.base_k, strip.k - step * cut.base_k)
        queue, buffer, offset = self._room(core, number)
        block = source.in_l1(after(start_of(buffer, source.dtype), offset), strip.span, k)
        if queue:
            self._copy(core, source, block, (strip.block, step), (strip.span, k))
            self._filled(core, queue, buffer)
        return block

    def _room(self, core: Core, number: int) -> tuple[Queue | None, Buffer, int]:
        """For a block of the panel, with its queue unless it is there already."""
        if self._cache and number < self.held:
            return None, self._cache.buffers[0], number * self._bytes
        if self._cache and number == self.held < self._kept:
            if not self.held:
                self._cache.alloc(core)
            self.held += 1
            return self._cache, self._cache.buffers[0], number * self._bytes
        if self._passage:
            self._passing = self._passage.alloc(core)
            return self._passage, self._passing, 0
        if self._cache and number < self._kept:  # a triangular policy has skipped the blocks before it
            self.release(core)
            self._passing = self._cache.alloc(core)
            return self._cache, self._passing, 0
        raise KernelError(
            f"this Matmul's tiling keeps all of {self.cut.name} along k in {self._kept} blocks of L1, and the k that "
            "the kernel has set needs more. Give the tiling the largest k as its singleCoreK"
        )

    def finish(self, core: Core, strip: Strip, step: int) -> None:
        if self._passing and (queue := self._passage or self._cache):
            queue.free(core, self._passing)
        self._passing = None

    def release(self, core: Core) -> None:
        if self._cache and self.held:
            self._cache.free(core, self._cache.buffers[0])
        self.held = 0


class Mdl(Stage):
    """One copy brings `step_k` blocks along k. If that is all of k, it brings the whole panel, which then stays."""

    held: Buffer | None = None

    def __init__(self, plot: Plot, cut: Cut, operand: MatmulType) -> None:
        super().__init__(cut)
        blocks = cut.step_span * cut.step_k
        count = 1 if cut.depth // blocks % 2 else 2
        self._queue = plot.queue(cut.name, _INTO_L1, count, blocks * _largest_block(cut, operand))

    def _takes_all(self, k: int) -> bool:
        return k <= self.cut.step_k * self.cut.base_k

    def panel_blocks(self, k: int) -> int:
        return self.cut.step_span if self._takes_all(k) else 1

    def fetch(self, core: Core, strip: Strip, step: int) -> Block:
        cut, source = self.cut, strip.panel
        first = step // cut.step_k * cut.step_k * cut.base_k
        k, is_new = min(cut.step_k * cut.base_k, strip.k - first), self.held is None
        self.held = self.held or self._queue.alloc(core)
        block = source.in_l1(start_of(self.held, source.dtype), strip.panel_span, k)
        # Each base block must start a column of fractals.
        pitch = align_up(cut.base_span, c0(block.ref.dtype)) if block.k_is_rows else cut.base_span
        if is_new:
            at_once = strip.panel_span if pitch == cut.base_span else cut.base_span
            for index, (_, span) in enumerate(chunks(strip.panel_span, at_once)):
                self._copy(core, source, block.part(index * pitch, 0), (index, first // cut.base_k), (span, k))
            self._filled(core, self._queue, self.held)
        return block.part(strip.block * pitch, step * cut.base_k - first)

    def finish(self, core: Core, strip: Strip, step: int) -> None:
        is_last = (step + 1) % self.cut.step_k == 0 or (step + 1) * self.cut.base_k >= strip.k
        if is_last and not self._takes_all(strip.k):
            self.release(core)

    def release(self, core: Core) -> None:
        if self.held:
            self._queue.free(core, self.held)
        self.held = None
