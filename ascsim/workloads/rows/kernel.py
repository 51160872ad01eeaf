"""The skeleton: each core takes a band of rows, and walks it in tiles through one input and one output queue."""

from collections.abc import Sequence
from typing import NamedTuple

from ascsim import lang as asc
from ascsim.base.arith import align_up, ceildiv, chunks, share
from ascsim.workloads.casting import nearest
from ascsim.workloads.rows.arithmetic import LANES, Arithmetic, View
from ascsim.workloads.rows.operators import Operator, Scratch, Stream
from ascsim.workloads.rows.transfers import Mover

_STATISTICS = 4


class Tiling(NamedTuple):
    rows: int
    band_granule: int
    tile_rows: int
    column_tiles: tuple[tuple[int, int], ...]
    buffers: int
    tail: str
    padded_copy: bool
    paired_maxima: bool


class Footprint(NamedTuple):
    """The kernel's buffers. The host sizes tiles by the same sums that the kernel allocates."""

    operator: Operator
    dtype: asc.DataType
    rows: int
    columns: int
    padded_copy: bool

    @property
    def pitch(self) -> int:
        return align_up(self.columns, 32 // self.dtype.sizeof())

    @property
    def in_bytes(self) -> int:
        return self.dtype.nbytes((len(self.operator.inputs) * self.rows + len(self.operator.weights)) * self.pitch)

    @property
    def out_bytes(self) -> int:
        return len(self.operator.outputs) * self.rows * (self.dtype.nbytes(self.pitch) + 32 * (not self.padded_copy))

    def scratch(self) -> dict[str, int]:
        """fp32 elements, by name."""
        tile, rows = self.rows * self.pitch, align_up(self.rows, 8)
        sizes = {f"input {i} in fp32": tile for i in range(len(self.operator.inputs) * (self.dtype is not asc.float32))}
        sizes |= {"tmp": tile} | dict.fromkeys(self.operator.weights, self.pitch)
        if self.operator.has_statistics:
            sizes |= {"partial results": self.rows * LANES, "statistics": _STATISTICS * rows, "row values": 8 * rows}
        return sizes | ({} if self.padded_copy else {"gather offsets": 16})

    def total_bytes(self, buffers: int) -> int:
        return buffers * (self.in_bytes + self.out_bytes) + 4 * sum(self.scratch().values())


class RowKernel:
    def __init__(self, operator: Operator, tiling: Tiling, dtype: asc.DataType) -> None:
        self.operator, self.tiling, self.dtype = operator, tiling, dtype
        self.only = len(tiling.column_tiles) == 1
        sizes = Footprint(operator, dtype, tiling.tile_rows, max(n for _, n in tiling.column_tiles), tiling.padded_copy)
        self.pitch, self.tile = sizes.pitch, sizes.rows * sizes.pitch

        pipe = asc.TPipe()
        self.tiles_in, self.tiles_out, pool = (
            asc.TQue(asc.TPosition.VECIN, 1),
            asc.TQue(asc.TPosition.VECOUT, 1),
            asc.TBuf(),
        )
        pipe.init_buffer(self.tiles_in, tiling.buffers, sizes.in_bytes)
        pipe.init_buffer(self.tiles_out, tiling.buffers, sizes.out_bytes)
        pipe.init_buffer(pool, 4 * sum(sizes.scratch().values()))
        self.fp32, used = {}, 0
        for name, count in sizes.scratch().items():
            self.fp32[name] = pool.get_with_offset(count, 4 * used, asc.float32, name=name, must_fit=True)
            used += count

        tmp = self.fp32["tmp"]
        stats = tuple(self.fp32.get("statistics", tmp)[i * align_up(sizes.rows, 8)] for i in range(_STATISTICS))
        partial, blocks = self.fp32.get("partial results", tmp), self.fp32.get("row values", tmp)
        pairs = blocks if tiling.paired_maxima else None
        self.scratch = Scratch(View(tmp, self.pitch), View(partial, LANES, LANES), stats, View(blocks, 8, 8), pairs)
        self.weights = [View(self.fp32[name], 0) for name in operator.weights]
        self.offsets = self.fp32.get("gather offsets", tmp).reinterpret_cast(asc.uint32)
        block = 32 // dtype.sizeof()
        if not tiling.padded_copy and tiling.tail == "split" and operator.width % block:
            for i in range(block):
                self.offsets.set_value(i, i * dtype.sizeof())

    def process(self, gm: dict[str, asc.GlobalTensor]) -> None:
        operator, tiling = self.operator, self.tiling
        first, granules = share(ceildiv(tiling.rows, tiling.band_granule), asc.get_block_num(), asc.get_block_idx())
        top = first * tiling.band_granule
        band = min(granules * tiling.band_granule, tiling.rows - top)

        def at(streams: Sequence[Stream], row: int, column: int) -> list[asc.GlobalTensor]:
            return [gm[s.tensor][((top + row) * s.parts + s.part) * operator.width + column] for s in streams]

        for row, rows in chunks(band, tiling.tile_rows):
            for column, columns in tiling.column_tiles if operator.has_statistics and not self.only else ():
                self.first_pass(
                    rows, columns, column == 0, column + columns == operator.width, *at(operator.inputs, row, column)
                )
            for column, columns in tiling.column_tiles:
                weights = [gm[name][column] for name in operator.weights if row == 0 or not self.only]
                self.last_pass(
                    rows, columns, *at(operator.outputs, row, column), *at(operator.inputs, row, column), *weights
                )

    def load(self, rows: int, columns: int, sources: Sequence[asc.GlobalTensor]) -> tuple[asc.LocalTensor, list[View]]:
        """Bring in the inputs, and any weights that follow them in `sources`, as fp32."""
        inputs, mover = self.operator.inputs, Mover(rows, columns, self.tiling.tail, self.tiling.padded_copy)
        slot = self.tiles_in.alloc_tensor(self.dtype)
        views = [View(slot[i * self.tile], self.pitch) for i in range(len(inputs))]
        weights = [
            View(slot[len(inputs) * self.tile + i * self.pitch], self.pitch) for i in range(len(sources) - len(inputs))
        ]
        for view, stream, src in zip(views, inputs, sources, strict=False):
            mover.load(view, src, stream.parts * self.operator.width)
        for view, src in zip(weights, sources[len(inputs) :], strict=True):
            mover._replace(rows=1).load(view, src, columns)
        self.tiles_in.enque(slot)
        slot = self.tiles_in.deque(self.dtype)

        widen = (asc.adds, 0) if self.dtype is asc.float32 else (asc.cast, asc.RoundMode.CAST_NONE)
        for view, wide in zip(weights, self.weights, strict=False):
            Arithmetic(1, columns, self.tiling.tail).map(widen[0], wide._replace(pitch=self.pitch), view, widen[1])
        if self.dtype is asc.float32:
            return slot, views
        wide_views = [View(self.fp32[f"input {i} in fp32"], self.pitch) for i in range(len(inputs))]
        for view, wide in zip(views, wide_views, strict=True):
            Arithmetic(rows, columns, self.tiling.tail).map(asc.cast, wide, view, asc.RoundMode.CAST_NONE)
        return slot, wide_views

    @asc.replayable
    def first_pass(self, rows: int, columns: int, first: bool, last: bool, *sources: asc.GlobalTensor) -> None:
        slot, x = self.load(rows, columns, sources)
        self.operator.gather(Arithmetic(rows, columns, self.tiling.tail), x, self.scratch, first, False)
        self.tiles_in.free_tensor(slot)
        if last:
            self.operator.settle(rows, self.scratch, False)

    @asc.replayable
    def last_pass(self, rows: int, columns: int, *tensors: asc.GlobalTensor) -> None:
        operator, outputs = self.operator, self.operator.outputs
        on, mover = (
            Arithmetic(rows, columns, self.tiling.tail),
            Mover(rows, columns, self.tiling.tail, self.tiling.padded_copy),
        )
        slot, x = self.load(rows, columns, tensors[len(outputs) :])
        if self.only:
            operator.gather(on, x, self.scratch, True, True)
            operator.settle(rows, self.scratch, True)

        result = self.tiles_out.alloc_tensor(self.dtype)
        y = [View(result[i * self.tile], self.pitch) for i in range(len(outputs))]
        ends = [
            result[len(outputs) * self.tile + i * self.tiling.tile_rows * 32 // self.dtype.sizeof()]
            for i in range(len(y))
        ]
        operator.finish(on, y if self.dtype is asc.float32 else x, x, self.weights, self.scratch, self.only)
        self.tiles_in.free_tensor(slot)
        for view, wide, end in zip(y, x, ends, strict=False):
            if self.dtype is not asc.float32:
                on.map(asc.cast, view, wide, nearest(self.dtype))
            mover.stage(end, view, self.offsets)
        self.tiles_out.enque(result)
        result = self.tiles_out.deque(self.dtype)
        for dst, view, end, stream in zip(tensors, y, ends, outputs, strict=False):
            mover.store(dst, view, end, stream.parts * operator.width)
        self.tiles_out.free_tensor(result)


def row_kernel(operator: Operator, tiling: Tiling, names: Sequence[str], *addresses: asc.GlobalAddress) -> None:
    gm = dict(zip(names, map(asc.GlobalTensor, addresses), strict=True))
    with asc.vector_function():
        RowKernel(operator, tiling, addresses[0].dtype).process(gm)
