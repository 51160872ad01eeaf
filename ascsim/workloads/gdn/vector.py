"""A vector core's buffers, and the steps that several stages take on them."""

from typing import NamedTuple

from ascsim import lang as asc
from ascsim.base.arith import ceildiv, chunks
from ascsim.workloads.casting import nearest
from ascsim.workloads.flags import hand_over

from .config import Config, padded

E = asc.HardEvent


class Band(NamedTuple):
    """Rows of a matrix that a core works on at once."""

    first: int
    rows: int
    valid: int  # those that exist in GM. The others are zeros.
    within: int  # where it starts among the core's own rows
    is_last: bool

    @property
    def is_first(self) -> bool:
        return self.within == 0

    @property
    def whole(self) -> "Band":
        """With its zeros, which the cube needs."""
        return self._replace(valid=self.rows)


class Vector:
    """In UB, a matrix has its rows padded to 16 elements. Arithmetic is in fp32."""

    def __init__(self, config: Config) -> None:
        self.config, self.number = config, asc.get_sub_block_idx() if config.split_cores else 0
        ub, size, tile = asc.LocalMemAllocator(), config.chunk, config.tile_elements
        if config.staging_bytes:
            ub.alloc(asc.uint8, config.staging_bytes, name="sums in UB")
        self.wide = tuple(ub.alloc(asc.float32, tile, name=f"fp32 tile {i}") for i in range(3))
        self.narrow = tuple(ub.alloc(config.dtype, tile, name=f"16-bit tile {i}") for i in range(3))
        self.resident = ub.alloc(asc.float32, config.resident_elements, name="mask or state")
        self.gate, self.beta, self.factors = (ub.alloc(asc.float32, size, name=n) for n in ("g", "beta", "factors"))
        self.narrow_beta = ub.alloc(config.dtype, size, name="16-bit beta")
        self.scratch = ub.alloc(asc.uint8, config.scratch_bytes, name="scratch")

    def bands(self, height: int, valid: int) -> list[Band]:
        """This core's share of a matrix, of which only the first `valid` rows exist."""
        share = ceildiv(height, self.config.vector_cores)
        start = self.number * share
        return [
            Band(start + at, rows, max(0, min(rows, valid - start - at)), at, at + rows == share)
            for at, rows in chunks(share, self.config.tile_rows)
        ]

    def load(self, dst: asc.LocalTensor, src: asc.GlobalTensor, band: Band, columns: int, pitch: int) -> None:
        if band.valid < band.rows:
            asc.duplicate(dst.reinterpret_cast(asc.uint16), 0, band.rows * padded(columns))
            hand_over(E.V_MTE2)
        if not band.valid:
            return
        if _needs_padded_copy(columns, pitch):
            bursts = asc.DataCopyExtParams(band.valid, 2 * columns, 2 * (pitch - columns), 0)
            asc.data_copy_pad(dst, src[band.first * pitch], bursts, asc.DataCopyPadParams())
        else:
            asc.data_copy(dst, src[band.first * pitch], _bursts(band.valid, columns, pitch, columns))

    def store(self, dst: asc.GlobalTensor, src: asc.LocalTensor, band: Band, columns: int, pitch: int) -> None:
        if not band.valid:
            return
        if _needs_padded_copy(columns, pitch):
            bursts = asc.DataCopyExtParams(band.valid, 2 * columns, 0, 2 * (pitch - columns))
            asc.data_copy_pad(dst[band.first * pitch], src, bursts)
        else:
            asc.data_copy(dst[band.first * pitch], src, _bursts(band.valid, columns, columns, pitch))

    def take(self, dst: asc.LocalTensor, slot: asc.GlobalTensor, band: Band, columns: int, via: int) -> None:
        """Load and widen what the cube left in a slot of the ring."""
        self.load(self.narrow[via], slot, band, columns, columns)
        hand_over(E.MTE2_V)
        widen(dst, self.narrow[via], band.rows * padded(columns))

    def load_mask(self, mask: asc.GlobalTensor) -> int:
        """Returns the number of elements."""
        count = self.config.chunk**2 // self.config.vector_cores
        asc.data_copy(self.resident, mask[self.number * count], count)
        hand_over(E.MTE2_V)
        return count

    def expand_rows(self, dst: asc.LocalTensor, src: asc.LocalTensor, band: Band, columns: int) -> None:
        """Fill each row with its token's element of `src`."""
        if self.config.expands_by_row:
            asc.expand_rows(dst, src[band.first], band.rows, padded(columns))
        else:
            asc.adv.broadcast(dst, src[band.first], (band.rows, padded(columns)), (band.rows, 1), self.scratch)

    def repeat_row(self, dst: asc.LocalTensor, src: asc.LocalTensor, band: Band) -> None:
        size = self.config.chunk
        for first, lanes in chunks(size, 64):
            asc.adds(dst[first], src[first], 0.0, lanes, band.rows, asc.UnaryRepeatParams(1, 1, size // 8, 0))

    def decays(self, logarithms: asc.LocalTensor, band: Band) -> asc.LocalTensor:
        """exp(logarithms[i] - gate[j]) under the mask, in the first fp32 tile. The second is spoiled."""
        decays, columns, size = self.wide[0], self.wide[1], self.config.chunk
        count = band.rows * size
        self.expand_rows(decays, logarithms, band, size)
        self.repeat_row(columns, self.gate, band)
        asc.sub(decays, decays, columns, count)
        asc.mins(decays, decays, 0.0, count)  # or it would overflow above the diagonal
        asc.exp(decays, decays, count)
        asc.mul(decays, decays, self.resident[band.within * size], count)
        return decays


def widen(dst: asc.LocalTensor, src: asc.LocalTensor, count: int) -> None:
    asc.cast(dst, src, asc.RoundMode.CAST_NONE, count)


def narrow(dst: asc.LocalTensor, src: asc.LocalTensor, count: int) -> None:
    asc.cast(dst, src, nearest(dst.dtype), count)


def _needs_padded_copy(columns: int, pitch: int) -> bool:
    return columns % 16 > 0 or pitch // 16 >= 1 << 16  # a plain copy's gap has 16 bits


def _bursts(rows: int, columns: int, src_pitch: int, dst_pitch: int) -> asc.DataCopyParams:
    if src_pitch == dst_pitch:
        return asc.DataCopyParams(1, rows * columns // 16)
    return asc.DataCopyParams(rows, columns // 16, (src_pitch - columns) // 16, (dst_pitch - columns) // 16)
