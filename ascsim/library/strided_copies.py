"""The forms of DataCopy between GM and UB that the library makes of several copies: slices, and NZ to ND."""

from collections.abc import Sequence
from itertools import product
from typing import NamedTuple

from ascsim.base.arith import chunks
from ascsim.base.errors import KernelError
from ascsim.isa.copies import DATA_COPY, Bursts, Pads
from ascsim.isa.op import Ref
from ascsim.library.rearrange import FRACTAL
from ascsim.library.routine import MOST_BURSTS, at, per_block
from ascsim.program.pattern import BLOCK_BYTES
from ascsim.recorder import moves
from ascsim.recorder.core import Core
from ascsim.recorder.moves import InGm


class Slice(NamedTuple):
    """Of one dimension, in elements. The first of a list is the innermost."""

    start: int
    end: int  # included
    gap: int
    burst_blocks: int  # 1 in the outer dimensions, where a burst is one element
    size: int  # of the whole dimension


class Nz2NdFields(NamedTuple):
    matrices: int
    rows: int
    columns: int
    src_matrix_stride: int  # fractals
    src_column_stride: int  # rows of a fractal
    dst_pitch: int  # elements
    dst_matrix_stride: int  # elements


class _Sides(NamedTuple):
    dst: Ref
    src: Ref
    gm: InGm

    def moved(self, dst_elements: int, src_elements: int) -> "_Sides":
        loads = self.src.memory == "GM"
        gm = self.gm._replace(offset=self.gm.offset + self.src.dtype.nbytes(src_elements if loads else dst_elements))
        if loads:
            return _Sides(at(self.dst, dst_elements), self.src, gm)
        return _Sides(self.dst, at(self.src, src_elements), gm)


def _copy(core: Core, sides: _Sides, in_bytes: Bursts, prefers_plain: bool) -> None:
    number, length, src_gap, dst_gap = in_bytes
    if prefers_plain and not any(each % BLOCK_BYTES for each in in_bytes[1:]):
        bursts = Bursts(number, length // BLOCK_BYTES, src_gap // BLOCK_BYTES, dst_gap // BLOCK_BYTES)
        moves.copy(core, DATA_COPY, *sides, (bursts,))
    elif sides.src.memory == "GM":
        moves.padded_copy(core, *sides, in_bytes._replace(dst_gap=dst_gap // BLOCK_BYTES), True, Pads(), 0)
    else:
        moves.padded_copy(core, *sides, in_bytes._replace(src_gap=src_gap // BLOCK_BYTES), True, Pads(), 0)


def copy_slices(
    core: Core, dst: Ref, src: Ref, gm: InGm | None, dst_slices: Sequence[Slice], src_slices: Sequence[Slice]
) -> None:
    """One copy for each row of the innermost dimension. The source alone decides its bursts."""
    if gm is None or {dst.memory, src.memory} != {"GM", "UB"}:
        raise KernelError("a copy of slices goes between GM and UB")
    targets, sources = _row_starts(dst_slices), _row_starts(src_slices)
    if len(dst_slices) != len(src_slices) or len(targets) < len(sources):
        raise KernelError(f"the slices of the source have {len(sources):,} rows, and those of the target do not match")
    inner, size = src_slices[0], src.dtype.nbytes
    if size(gap := (dst_slices if src.memory == "GM" else src_slices)[0].gap) % BLOCK_BYTES:
        core.report("misaligned", f"the innermost stride in UB is {gap:,} elements. Make it a multiple of 32 bytes.")
    number = (inner.end - inner.start + 1 + inner.gap) // (inner.burst_blocks * per_block(src) + inner.gap)
    bursts = Bursts(number, inner.burst_blocks * BLOCK_BYTES, size(inner.gap), size(dst_slices[0].gap))
    for target, source in zip(targets, sources, strict=False):
        _copy(core, _Sides(dst, src, gm).moved(target, source), bursts, prefers_plain=True)


def _row_starts(slices: Sequence[Slice]) -> list[int]:
    if not slices or any(not 0 <= s.start <= s.end < s.size or s.gap < 0 or s.burst_blocks < 1 for s in slices):
        raise KernelError("each SliceInfo needs 0 <= start_index <= end_index < shape_value, and a positive burst_len")
    pitch, outer = slices[0].size, list[range]()
    for each in slices[1:]:
        outer.insert(0, range(each.start * pitch, each.end * pitch + 1, (each.gap + 1) * pitch))
        pitch *= each.size
    return [slices[0].start + sum(offsets) for offsets in product(*outer)]


def copy_nz_to_nd(core: Core, dst: Ref, src: Ref, gm: InGm | None, given: Nz2NdFields) -> None:
    """One copy for each column of fractals."""
    if gm is None or (src.memory, dst.memory) != ("UB", "GM"):
        raise KernelError("a copy with Nz2NdParamsFull goes from UB to GM")
    size, pitch = src.dtype.nbytes, given.dst_pitch
    for matrix, (column, width), (row, rows) in product(
        range(given.matrices), chunks(given.columns, FRACTAL), chunks(given.rows, MOST_BURSTS)
    ):
        source = (matrix * given.src_matrix_stride * FRACTAL + row) * FRACTAL + column * given.src_column_stride
        sides = _Sides(dst, src, gm).moved(matrix * given.dst_matrix_stride + row * pitch + column, source)
        _copy(core, sides, Bursts(rows, size(width), 0, size(pitch - width)), prefers_plain=not core.chip.padded_copy)
