"""What the host tells the kernel, and the memory that follows from it."""

from typing import NamedTuple

from ascsim import lang as asc
from ascsim.base.arith import align_up, ceildiv
from ascsim.workloads.buffers import LIBRARY_BYTES

BASE = 128  # the most of m, n and k in one Mmad
GATE_HEADS = 64  # that the gates stage takes at a time


class Config(NamedTuple):
    nk: int
    nv: int
    dk: int
    dv: int
    chunk: int
    dtype: asc.DataType
    scale: float
    slot_elements: int
    tile_rows: int
    expands_by_row: bool
    split_cores: bool
    padded_copy: bool
    l0a_by_column: bool  # its fractals go down m first
    nz_stride_in_elements: bool  # for Fixpipe, and otherwise in blocks

    @property
    def vector_cores(self) -> int:
        """Of a block. They share the rows of each matrix."""
        return 2 if self.split_cores else 1

    @property
    def tile_elements(self) -> int:
        return self.tile_rows * padded(max(self.chunk, self.dk, self.dv))

    @property
    def resident_elements(self) -> int:
        """What stays in UB from task to task: a core's rows of the mask, or of the state."""
        cores = self.vector_cores
        return max(self.chunk // cores * self.chunk, ceildiv(self.dv, cores) * padded(self.dk))

    @property
    def staging_bytes(self) -> int:
        """At the start of UB, on a core whose sums leave L0C through it."""
        return 0 if self.split_cores else 2 * BASE**2

    @property
    def scratch_bytes(self) -> int:
        """For asc.adv.broadcast, which on the 310P builds a whole tile there and transposes it."""
        return LIBRARY_BYTES if self.split_cores else 4 * self.tile_elements + 32

    @property
    def ub_bytes(self) -> int:
        """Three fp32 tiles and three of 16 bits, and as many vectors a chunk long."""
        tiles = 3 * (4 + 2) * (self.tile_elements + self.chunk)
        library = 0 if self.split_cores else LIBRARY_BYTES  # at the top, through which loads to L1 pass
        return self.staging_bytes + tiles + 4 * self.resident_elements + self.scratch_bytes + library

    @property
    def l1_bytes(self) -> int:
        dk, dv = padded(self.dk), padded(self.dv)
        return 2 * (self.chunk * (2 * dk + dv + self.chunk) + dv * dk)


def padded(size: int) -> int:
    """To whole fractals, which are also whole blocks of UB."""
    return align_up(size, 16)
