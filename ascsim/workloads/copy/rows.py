"""Copies whose rows keep their order: by MTE alone, or with a Gather that picks every nth element."""

from math import prod
from typing import NamedTuple

from ascsim import lang as asc
from ascsim.base.arith import align_up, chunks
from ascsim.workloads.streaming.pipeline import E, Inputs, Pipeline, Sources
from ascsim.workloads.streaming.transfers import Transfers, per_block
from ascsim.workloads.streaming.walks import Box, box_of, dense_strides, sizes_of

PICKED_AT_ONCE = 512  # Arange takes longer over more offsets than it saves


class Buffers(NamedTuple):
    """What any of the copies' pipelines is made from."""

    dtype: asc.DataType
    sets: int
    elements: int  # of a result
    transfers: Transfers
    step: int  # between the elements that a Picker picks


def as_bits(tile: asc.LocalTensor) -> asc.LocalTensor:
    """In a type that every instruction which only moves lanes takes."""
    return tile.reinterpret_cast({8: asc.uint8, 16: asc.uint16, 32: asc.uint32, 64: asc.uint64}[tile.dtype.bits])


def rows_into(box: Box, pitch: int) -> Box:
    """The axes above a tile's rows, for a load that lays those `pitch` apart."""
    sizes = sizes_of(box)[:-1]
    return box_of(sizes, dense_strides([*sizes, pitch])[:-1], [axis.strides[1] for axis in box[:-1]])


def rows_out_of(box: Box, pitch: int) -> Box:
    """The same for a store."""
    sizes = sizes_of(box)[:-1]
    return box_of(sizes, [axis.strides[0] for axis in box[:-1]], dense_strides([*sizes, pitch])[:-1])


def pitch_of(columns: int, dtype: asc.DataType) -> int:
    return align_up(columns, per_block(dtype))


class Relay(Pipeline):
    """A tile is stored from the buffer that it was loaded into."""

    FLAGS_PER_TILE = 4
    FREED_BY = (E.MTE3_MTE2,)

    def __init__(self, buffers: Buffers) -> None:
        super().__init__(buffers.sets, {"tile": (buffers.dtype, buffers.elements)})
        self.transfers = buffers.transfers

    @asc.replayable
    def tile(self, turn: int, box: Box, z: asc.GlobalTensor, *inputs: asc.GlobalTensor) -> None:
        asc.wait_flag(E.MTE3_MTE2, turn)
        self.load(box, self.sets[turn], inputs)
        asc.set_flag(E.MTE2_MTE3, turn)
        asc.wait_flag(E.MTE2_MTE3, turn)
        self.store(box, z, self.sets[turn][0])
        asc.set_flag(E.MTE3_MTE2, turn)

    def load(self, box: Box, sources: Sources, inputs: Inputs) -> None:
        columns = box[-1].size
        self.transfers.load(sources[0], inputs[0], columns, rows_into(box, pitch_of(columns, sources[0].dtype)))

    def store(self, box: Box, z: asc.GlobalTensor, result: asc.LocalTensor) -> None:
        self.transfers.store(z, result, box[-1].size, rows_out_of(box, pitch_of(box[-1].size, z.dtype)))


class Picker(Pipeline):
    """It loads the whole span of each row, with what lies between the elements."""

    def __init__(self, buffers: Buffers) -> None:
        dtype, self.step = buffers.dtype, buffers.step
        super().__init__(buffers.sets, {"x": (dtype, buffers.elements * self.step), "z": (dtype, buffers.elements)})
        self.transfers = buffers.transfers
        self.offsets = self.place("offsets", asc.int32, PICKED_AT_ONCE)
        asc.adv.arange(self.offsets, 0, dtype.nbytes(self.step), min(buffers.elements, PICKED_AT_ONCE))
        asc.pipe_barrier(asc.PipeID.PIPE_V)

    def load(self, box: Box, sources: Sources, inputs: Inputs) -> None:
        span, pitch = (box[-1].size - 1) * self.step + 1, pitch_of(box[-1].size, sources[0].dtype)
        self.transfers.load(sources[0], inputs[0], span, rows_into(box, pitch * self.step))

    def compute(self, box: Box, result: asc.LocalTensor, sources: Sources, inputs: Inputs) -> None:
        pitch, offsets = pitch_of(box[-1].size, result.dtype), self.offsets.reinterpret_cast(asc.uint32)
        for row in range(prod(sizes_of(box[:-1]))):
            for column, count in chunks(box[-1].size, PICKED_AT_ONCE):
                first = row * pitch + column
                asc.gather(as_bits(result[first]), as_bits(sources[0][first * self.step]), offsets, 0, count)

    def store(self, box: Box, z: asc.GlobalTensor, result: asc.LocalTensor) -> None:
        self.transfers.store(z, result, box[-1].size, rows_out_of(box, pitch_of(box[-1].size, z.dtype)))
