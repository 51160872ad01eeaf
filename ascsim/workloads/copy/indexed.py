"""Rows that an index names: gathered from a table, or scattered into caches."""

from typing import NamedTuple

from ascsim import lang as asc
from ascsim.base.arith import align_down, share
from ascsim.workloads.streaming.pipeline import Inputs, Sources, input_tensor
from ascsim.workloads.streaming.transfers import per_block
from ascsim.workloads.streaming.walks import Axis, Box, Walk, pieces

from .rows import Buffers, Relay, pitch_of


class GatherTiling(NamedTuple):
    buffers: Buffers
    walk: Walk  # through the result, the table and the indices
    width: int
    l2_bypass: bool


class Gatherer(Relay):
    """It loads a row for each index, and stores a tile of them at once."""

    def __init__(self, tiling: GatherTiling) -> None:
        super().__init__(tiling.buffers)
        self.width = tiling.width

    def load(self, box: Box, sources: Sources, inputs: Inputs) -> None:
        (table, indices), columns = inputs, box[-1].size
        pitch = pitch_of(columns, table.dtype)
        for row in range(box[0].size if len(box) > 1 else 1):
            self.transfers.load(sources[0][row * pitch], table[int(indices.get_value(row)) * self.width], columns)


def gather_kernel(tiling: GatherTiling, z: asc.GlobalAddress, x: asc.GlobalAddress, indices: asc.GlobalAddress) -> None:
    tensors = asc.GlobalTensor(z), input_tensor(x, tiling.l2_bypass), asc.GlobalTensor(indices)
    gatherer = Gatherer(tiling)
    with gatherer.running():
        gatherer.sweep(tiling.walk, asc.get_block_idx(), 0, *tensors)


class ScatterTiling(NamedTuple):
    buffers: Buffers
    rows: int
    widths: tuple[int, ...]  # of a row of each tensor
    l2_bypass: bool

    def tiles(self, width: int) -> list[tuple[int, Box]]:
        """Where each piece of a row starts, and its shape."""
        dtype, start, found = self.buffers.dtype, 0, list[tuple[int, Box]]()
        extent = align_down(self.buffers.elements, per_block(dtype))
        for size, times in pieces(width, extent, self.buffers.transfers.shortest_store(dtype)):
            found += [(start + i * size, (Axis(size, (1, 1)),)) for i in range(times)]
            start += size * times
        return found


def scatter_kernel(tiling: ScatterTiling, *addresses: asc.GlobalAddress) -> None:
    """Row by row: its key, and then its value. The addresses are the caches, the sources, and the indices."""
    count, relay, turn = len(tiling.widths), Relay(tiling.buffers), 0
    caches, indices = [asc.GlobalTensor(each) for each in addresses[:count]], asc.GlobalTensor(addresses[-1])
    sources = [input_tensor(each, tiling.l2_bypass) for each in addresses[count:-1]]
    moves = list(zip(caches, sources, tiling.widths, map(tiling.tiles, tiling.widths), strict=True))
    first, rows = share(tiling.rows, asc.get_block_num(), asc.get_block_idx())
    with relay.running():
        for row in range(first, first + rows):
            slot = int(indices.get_value(row))
            for cache, source, width, tiles in moves if slot >= 0 else ():
                for start, box in tiles:
                    relay.tile(turn, box, cache[slot * width + start], source[row * width + start])
                    turn = (turn + 1) % tiling.buffers.sets
