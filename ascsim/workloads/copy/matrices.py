"""Copies that rearrange a tile in UB. The last axis of each tile is a strip: some rows of the matrix."""

from math import prod

from ascsim import lang as asc
from ascsim.base.arith import align_up, ceildiv, chunks
from ascsim.workloads.buffers import MAX_REPEATS
from ascsim.workloads.flags import hand_over
from ascsim.workloads.streaming.pipeline import Inputs, Pipeline, Sources
from ascsim.workloads.streaming.transfers import BLOCK_BYTES, copy_rows
from ascsim.workloads.streaming.walks import Axis, Box, box_of, dense_strides, sizes_of

from .problem import NZ_ROWS, nz_width
from .rows import Buffers, as_bits, pitch_of, rows_into


def transposed_rows(dtype: asc.DataType) -> int:
    """What a strip is padded to. Only 16-bit types have the instruction for 16 x 16."""
    return 16 if dtype.bits == 16 else 32


class _Rearranger(Pipeline):
    def __init__(self, buffers: Buffers) -> None:
        super().__init__(buffers.sets, dict.fromkeys("xz", (buffers.dtype, buffers.elements)))
        self.dtype, self.transfers = buffers.dtype, buffers.transfers


class Transposer(_Rearranger):
    """The strip runs on in the target, and the axis before it in the source. All others lie side by side in UB."""

    def _matrix(self, box: Box) -> tuple[int, list[int]]:
        """As it is loaded: its rows, and the shape of one."""
        *others, columns, rows = sizes_of(box)
        return align_up(rows, transposed_rows(self.dtype)), [*others, pitch_of(columns, self.dtype)]

    def load(self, box: Box, sources: Sources, inputs: Inputs) -> None:
        (_, row), strip = self._matrix(box), box[-1]
        axes = Axis(strip.size, (prod(row), strip.strides[1])), *rows_into(box[:-1], row[-1])
        self.transfers.load(sources[0], inputs[0], box[-2].size, axes)

    def compute(self, box: Box, result: asc.LocalTensor, sources: Sources, inputs: Inputs) -> None:
        rows, row = self._matrix(box)
        asc.transpose(as_bits(result), as_bits(sources[0]), rows, prod(row))

    def store(self, box: Box, z: asc.GlobalTensor, result: asc.LocalTensor) -> None:
        rows, row = self._matrix(box)
        axes = box_of(sizes_of(box[:-1]), [axis.strides[0] for axis in box[:-1]], dense_strides([*row, rows])[:-1])
        self.transfers.store(z, result, box[-1].size, axes)


class ToNz(_Rearranger):
    """A tile is columns by rows. In NZ, the stride of the columns is that of a group of them, over its width."""

    def load(self, box: Box, sources: Sources, inputs: Inputs) -> None:
        (columns, _), (rows, (_, stride)) = box
        pitch = align_up(columns, nz_width(self.dtype))
        self.transfers.load(sources[0], inputs[0], columns, [Axis(rows, (pitch, stride))])

    def compute(self, box: Box, result: asc.LocalTensor, sources: Sources, inputs: Inputs) -> None:
        (columns, rows), width = sizes_of(box), nz_width(self.dtype)
        groups, group = ceildiv(columns, width), align_up(rows, NZ_ROWS) * width
        if rows % NZ_ROWS:
            asc.duplicate(result.reinterpret_cast(asc.uint16), 0, self.dtype.nbytes(groups * group) // 2)
            asc.pipe_barrier(asc.PipeID.PIPE_V)
        copy_rows(result, sources[0], width, [Axis(groups, (group, width)), Axis(rows, (width, groups * width))])
        if columns % width:
            asc.pipe_barrier(asc.PipeID.PIPE_V)
            _clear_ends(
                result[(groups - 1) * group], rows, self.dtype.nbytes(columns % width), self.dtype.nbytes(width)
            )

    def store(self, box: Box, z: asc.GlobalTensor, result: asc.LocalTensor) -> None:
        ((columns, (stride, _)), (rows, _)), width = box, nz_width(self.dtype)
        group = align_up(rows, NZ_ROWS) * width
        self.transfers.store(z, result, group, [Axis(ceildiv(columns, width), (stride * width, group))])


def _clear_ends(group: asc.LocalTensor, rows: int, kept_bytes: int, row_bytes: int) -> None:
    halves, lanes = group.reinterpret_cast(asc.uint16), row_bytes // 2
    if mask := (1 << lanes) - (1 << ceildiv(kept_bytes, 2)):
        for first, repeats in chunks(rows, MAX_REPEATS):
            asc.duplicate(halves[first * lanes], 0, [mask, 0], repeats, 1, row_bytes // BLOCK_BYTES)
    if kept_bytes % 2:  # which no vector instruction can write alone
        hand_over(asc.HardEvent.V_S)
        for row in range(rows):
            as_bits(group).set_value(row * row_bytes + kept_bytes, 0)
        hand_over(asc.HardEvent.S_V)


class FromNz(_Rearranger):
    """Its tiles are those of ToNz."""

    def load(self, box: Box, sources: Sources, inputs: Inputs) -> None:
        ((columns, (_, stride)), (rows, _)), width = box, nz_width(self.dtype)
        groups = Axis(ceildiv(columns, width), (rows * width, stride * width))
        self.transfers.load(sources[0], inputs[0], rows * width, [groups])

    def compute(self, box: Box, result: asc.LocalTensor, sources: Sources, inputs: Inputs) -> None:
        (columns, rows), width = sizes_of(box), nz_width(self.dtype)
        groups = ceildiv(columns, width)
        copy_rows(result, sources[0], width, [Axis(groups, (width, rows * width)), Axis(rows, (groups * width, width))])

    def store(self, box: Box, z: asc.GlobalTensor, result: asc.LocalTensor) -> None:
        (columns, _), (rows, (stride, _)) = box
        self.transfers.store(z, result, columns, [Axis(rows, (stride, align_up(columns, nz_width(self.dtype))))])
