"""The two products on a core that has both units, such as the 310P's. Queries and results pass through UB.

Its loads cannot turn rows into fractals, so its cache is kept in fractals. Results leave L0C on V, where the softmax
and the rescale then run, and so need no flag on the way.
"""

from itertools import product
from typing import Any

from ascsim import lang as asc
from ascsim.base.arith import align_up, ceildiv, chunks
from ascsim.workloads.cube_staging import Loader

from .config import LOADER_BYTES, TILE, Config
from .lanes import AT_ONCE, sync
from .products import Block, Buffers, Products

E = asc.HardEvent
_BAND = 16  # rows that leave L0C at a time
_BAND_PITCH = 2 * _BAND + 1  # blocks between their fractals. It is odd, to spread a row over the banks.
_BAND_BYTES = 32 * _BAND_PITCH * TILE // 16
_FRACTALS = asc.DataCopyEnhancedParams(asc.BlockMode.BLOCK_MODE_MATRIX)


class StagedProducts(Products):
    QUERIES_FULL, QUERIES_FREE = E.MTE3_MTE1, E.MTE1_MTE3

    def __init__(self, config: Config, buffers: Buffers) -> None:
        super().__init__(config, buffers)
        pipe, band = asc.TPipe(), asc.TBuf(asc.TPosition.VECCALC)
        for event, _ in product((E.MTE2_V, E.V_MTE2, E.V_MTE3, E.MTE3_V), range(AT_ONCE + 1)):
            pipe.alloc_event_id(event)  # so that the loader's queues keep off the vector stages' ids
        pipe.init_buffer(band, _BAND_BYTES)
        self.band, self.loader = band.get(asc.float32), Loader(pipe, (LOADER_BYTES - _BAND_BYTES) // 4)

    def _load_nd(self, dst: asc.LocalTensor, src: asc.GlobalTensor, **shape: int) -> None:
        self.loader.load_nd(dst, src, **shape)

    def _receive(self, probs: Any, block: Block) -> Any:
        sync(E.MTE3_MTE1)
        return probs

    def _write_out(self, dst: Any, slot: int, rows: int, columns: int, pitch: int) -> None:
        """They come in fractals, whose rows are two blocks long. Each `adds` puts one of the two in its row."""
        fractals = ceildiv(columns, 16)
        bursts = asc.DataCopyParams(fractals, 1, align_up(rows, 16) // 16 - 1, 1)
        strides = asc.UnaryRepeatParams(2, _BAND_PITCH, pitch // 8, 2)
        sync(E.M_V)
        for row, count in chunks(rows, _BAND):
            asc.data_copy(self.band, self.buffers.l0c[slot][16 * row], bursts, _FRACTALS)
            for half in (0, 8):
                asc.adds(dst[row * pitch + half], self.band[half], 0, 8 * fractals, count, strides)
        sync(E.V_M)
