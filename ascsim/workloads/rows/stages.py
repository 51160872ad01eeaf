"""What a row operator is made of: matrices that it walks, and stages that each work on a tile, in fp32.

A stage with statistics needs a pass of its own: `gather` over every column tile of a row, before any `finish`.
When a row fits in one tile, `finish` continues from what `gather` left in UB.
"""

from typing import Any, ClassVar, Literal, NamedTuple

from ascsim import lang as asc
from ascsim.base.arith import ceildiv

from .arithmetic import Arithmetic, View


class Stream(NamedTuple):
    """What the operator walks in GM: one of the `parts` that lie side by side in a tensor's rows."""

    tensor: str
    part: int = 0
    parts: int = 1
    per: Literal["element", "row", "column"] = "element"
    dtype: asc.DataType | None = None  # if it is not the operator's
    heads: int = 1  # the rows that share one of its own

    def shape(self, rows: int, width: int) -> tuple[int, ...]:
        """Of the whole tensor."""
        if self.per == "element":
            return rows // self.heads, self.parts * width
        return (rows,) if self.per == "row" else (self.parts * width,)

    def offset(self, row: int, column: int, width: int) -> int:
        if self.per == "row":
            return row
        return ((row // self.heads if self.per == "element" else 0) * self.parts + self.part) * width + column


class Scratch(NamedTuple):
    """One stage's view of UB."""

    tmp: View
    partial: View
    stats: tuple[asc.LocalTensor, ...]  # one value per row in each; the last is for any passing use
    blocks: View
    pairs: asc.LocalTensor | None  # for a chip that writes each maximum with its index
    weights: tuple[View, ...]
    in_registers: bool  # the 950's kernels, which copy nothing from one place in UB to another

    def in_blocks(self, stat: asc.LocalTensor, rows: int) -> View:
        """Each row's value, in a block that serves every column."""
        asc.brcb(self.blocks.tensor, stat, ceildiv(rows, 8), asc.BrcbRepeatParams())
        return self.blocks

    def spread(self, on: Arithmetic, stat: asc.LocalTensor) -> View:
        """Each row's value at every column of `tmp`, as the library's Broadcast leaves it."""
        blocks = self.in_blocks(stat, on.rows)
        if self.in_registers:
            return blocks
        on.convert(self.tmp, blocks)
        return self.tmp

    def weight(self, on: Arithmetic, index: int) -> View:
        """In fp32. One that stays in UB as it was loaded is widened for each tile, into `tmp`."""
        if self.weights[index].tensor.dtype is asc.float32:
            return self.weights[index]
        on._replace(rows=1).convert(self.tmp, self.weights[index]._replace(pitch=self.tmp.pitch))
        return self.tmp._replace(pitch=0)


class Stage:
    weights: tuple[Stream, ...] = ()  # per column or per row
    has_statistics: ClassVar[bool] = False
    steps: ClassVar[int] = 1  # that go over every element of a tile

    def __init__(self, width: int, *outputs: Stream) -> None:
        self.width, self.outputs = width, outputs

    def gather(self, on: Arithmetic, x: list[View], s: Scratch, first: bool, only: bool) -> None:
        """Add one column tile to the statistics of its rows."""

    def settle(self, rows: int, s: Scratch, only: bool) -> None:
        """Turn the statistics into what `finish` needs."""

    def finish(self, on: Arithmetic, y: list[View], x: list[View], s: Scratch, only: bool) -> None:
        """Compute the results, which are the next stage's `x`. `y[i]` may be `x[i]`."""


class Operator(NamedTuple):
    width: int  # of each stream
    dtype: asc.DataType
    inputs: tuple[Stream, ...]
    stages: tuple[Stage, ...]
    spends_an_input: bool = False  # the first stage alone reads the last input, whose room then serves as `tmp`

    @property
    def weights(self) -> tuple[Stream, ...]:
        return tuple(stream for stage in self.stages for stream in stage.weights)

    @property
    def outputs(self) -> tuple[Stream, ...]:
        """The last stage's come first."""
        return tuple(stream for stage in reversed(self.stages) for stream in stage.outputs)

    @property
    def halves(self) -> int:
        """The streams that make up a row of the main output."""
        return self.outputs[0].parts

    @property
    def block(self) -> int:
        """The elements that make whole blocks in any of its matrices."""
        return 32 // min(self.type_of(s).sizeof() for s in self.inputs + self.outputs if s.per == "element")

    def type_of(self, stream: Stream) -> asc.DataType:
        return stream.dtype or self.dtype


def accumulate(on: Arithmetic, call: Any, total: asc.LocalTensor, src: View, s: Scratch, first: bool) -> None:
    """Fold one column tile into each row's sum or maximum."""
    on.reduce(call, total if first else s.stats[-1], src, s.partial, s.pairs)
    if not first:
        call(total, total, s.stats[-1], on.rows)
