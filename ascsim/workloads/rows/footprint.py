"""The kernel's buffers. The host sizes tiles by the same sums that the kernel allocates."""

from collections.abc import Sequence
from itertools import accumulate
from typing import NamedTuple

from ascsim import lang as asc
from ascsim.base.arith import align_up

from .arithmetic import LANES
from .stages import Operator, Stream

STATISTICS = 4


def kept(stream: Stream) -> str:
    """The name of a weight's buffer."""
    return stream.tensor + f" part {stream.part}" * (stream.parts > 1)


def in_fp32(stream: Stream) -> str:
    """The name of an input's buffer."""
    return f"{kept(stream)} in fp32"


class Footprint(NamedTuple):
    operator: Operator
    rows: int
    columns: int
    padded_copy: bool

    @property
    def pitch(self) -> int:
        return align_up(self.columns, self.operator.block)

    @property
    def padded_rows(self) -> int:
        return align_up(self.rows, 8)

    @property
    def resident(self) -> tuple[Stream, ...]:
        """The weights that are loaded once, and stay as they came. Any others come with each tile."""
        whole_rows = self.columns == self.operator.width
        return tuple(s for s in self.operator.weights if s.per == "column" and whole_rows)

    @property
    def queued(self) -> tuple[Stream, ...]:
        """What lies in a slot of the input queue."""
        return self.operator.inputs + tuple(s for s in self.operator.weights if s not in self.resident)

    def starts(self, streams: Sequence[Stream]) -> list[int]:
        """In bytes, where each lies in a queue's slot, and lastly where they end."""
        counts = {"element": self.rows * self.pitch, "column": self.pitch, "row": self.padded_rows}
        return [0, *accumulate(self.operator.type_of(stream).nbytes(counts[stream.per]) for stream in streams)]

    @property
    def in_bytes(self) -> int:
        return self.starts(self.queued)[-1]

    @property
    def end_bytes(self) -> int:
        """After the outputs in a slot, each has room for the last blocks of its rows."""
        return 0 if self.padded_copy else 32 * self.rows

    @property
    def out_bytes(self) -> int:
        return max(self.starts(s.outputs)[-1] + len(s.outputs) * self.end_bytes for s in self.operator.stages)

    def scratch(self) -> dict[str, int]:
        """fp32 elements, by name."""
        operator, tile, rows = self.operator, self.rows * self.pitch, self.padded_rows
        sizes = {in_fp32(s): tile for s in operator.inputs if operator.dtype is not asc.float32 or s.heads > 1}
        if not (sizes and operator.spends_an_input):
            sizes["tmp"] = tile
        sizes |= {kept(s): self.pitch if s.per == "column" else 8 * rows for s in operator.weights}
        sizes |= {kept(s): operator.type_of(s).nbytes(self.pitch) // 4 for s in self.resident}
        if stages := sum(stage.has_statistics for stage in operator.stages):
            sizes["partial results"] = self.rows * LANES
            sizes |= {"statistics": stages * STATISTICS * rows, "row values": 8 * rows}
        return sizes | ({} if self.padded_copy else {"gather offsets": 16})

    def total_bytes(self, buffers: int) -> int:
        return buffers * (self.in_bytes + self.out_bytes) + 4 * sum(self.scratch().values())
