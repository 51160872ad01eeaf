"""The skeleton: each core takes a band of rows, and walks it in tiles through one input and one output queue."""

from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from ascsim import lang as asc
from ascsim.base.arith import ceildiv, chunks, share

from .arithmetic import LANES, Arithmetic, View
from .footprint import STATISTICS, Footprint, in_fp32, kept
from .stages import Operator, Scratch, Stage, Stream
from .transfers import Mover

Release = Literal["widened", "computed", "stored"]  # when a tile gives back its input slot


class Tiling(NamedTuple):
    rows: int
    band_granule: int
    tile_rows: int
    column_tiles: tuple[tuple[int, int], ...]
    buffers: int
    tail: str
    padded_copy: bool
    paired_maxima: bool
    release: Release
    in_registers: bool
    folds_by_column: bool
    tile_ops: int  # scalar instructions


class Tile(NamedTuple):
    rows: int
    columns: int
    first: bool  # of its rows' column tiles
    head: int  # that its first row is, where rows share an input
    streams: tuple[Stream, ...]  # that it loads and stores


Tensors = dict[Stream, asc.GlobalTensor]


class RowKernel:
    def __init__(self, operator: Operator, tiling: Tiling) -> None:
        self.operator, self.tiling = operator, tiling
        self.only = len(tiling.column_tiles) == 1
        self.sizes = Footprint(operator, tiling.tile_rows, max(n for _, n in tiling.column_tiles), tiling.padded_copy)
        self.pitch = self.sizes.pitch

        pipe, pool, counts = asc.TPipe(), asc.TBuf(), self.sizes.scratch()
        self.tiles_in, self.tiles_out = asc.TQue(asc.TPosition.VECIN, 1), asc.TQue(asc.TPosition.VECOUT, 1)
        pipe.init_buffer(self.tiles_in, tiling.buffers, self.sizes.in_bytes)
        pipe.init_buffer(self.tiles_out, tiling.buffers, self.sizes.out_bytes)
        pipe.init_buffer(pool, 4 * sum(counts.values()))
        self.fp32, used = {}, 0
        for name, count in counts.items():
            self.fp32[name] = pool.get_with_offset(count, 4 * used, asc.float32, name=name, must_fit=True)
            used += count
        tmp = self.fp32["tmp" if "tmp" in counts else in_fp32(operator.inputs[-1])]
        self.scratch = tuple(self.scratch_of_stages(tmp))

        self.offsets = self.fp32.get("gather offsets", tmp).reinterpret_cast(asc.uint32)
        block, types = 32 // operator.dtype.sizeof(), [operator.type_of(s) for s in operator.outputs if s.per != "row"]
        if not tiling.padded_copy and tiling.tail == "split" and operator.width % block and operator.dtype in types:
            for i in range(block):
                self.offsets.set_value(i, i * operator.dtype.sizeof())
        if asc.int8 in types:
            asc.set_deq_scale(1.0)

    def scratch_of_stages(self, tmp: asc.LocalTensor) -> Iterator[Scratch]:
        partial, blocks, stats = (self.fp32.get(name, tmp) for name in ("partial results", "row values", "statistics"))
        pairs, rows, used = blocks if self.tiling.paired_maxima else None, self.sizes.padded_rows, 0
        for stage in self.operator.stages:
            own = tuple(stats[(used + i) * rows] for i in range(STATISTICS * stage.has_statistics))
            used += len(own)
            yield Scratch(
                tmp=View(tmp, self.pitch),
                partial=View(partial, LANES, LANES),
                stats=own,
                blocks=View(blocks, 8, 8),
                pairs=pairs,
                weights=tuple(map(self.weight, stage.weights)),
                in_registers=self.tiling.in_registers,
            )

    def weight(self, stream: Stream) -> View:
        tensor = self.fp32[kept(stream)]
        if stream in self.sizes.resident:
            return View(tensor.reinterpret_cast(self.operator.type_of(stream)), 0)
        return View(tensor, 8, 8) if stream.per == "row" else View(tensor, 0)

    def process(self, gm: dict[str, asc.GlobalTensor]) -> None:
        operator, tiling, width = self.operator, self.tiling, self.operator.width
        first, granules = share(ceildiv(tiling.rows, tiling.band_granule), asc.get_block_num(), asc.get_block_idx())
        top, heads = first * tiling.band_granule, max(stream.heads for stream in operator.inputs)
        band = min(granules * tiling.band_granule, tiling.rows - top)
        gathering = [] if self.only else [i for i, stage in enumerate(operator.stages) if stage.has_statistics]
        weights, outputs = operator.weights, operator.outputs
        per_row = tuple(s for s in weights if s.per == "row")
        matrices = tuple(s for s in outputs if s.per == "element")

        def at(streams: tuple[Stream, ...], row: int, column: int) -> list[asc.GlobalTensor]:
            return [gm[s.tensor][s.offset(top + row, column, width)] for s in streams]

        for row, rows in chunks(band, tiling.tile_rows):
            head = (top + row) % heads
            for index in gathering:
                streams = operator.inputs + tuple(s for stage in operator.stages[:index] for s in stage.weights)
                for column, columns in tiling.column_tiles:
                    tile = Tile(rows, columns, column == 0, head, streams)
                    self.gathering_pass(tile, index, column + columns == width, *at(streams, row, column))
            for column, columns in tiling.column_tiles:
                loaded = per_row if self.only and row else weights  # those per column stay in UB
                streams = operator.inputs + loaded + (matrices if column else outputs)
                self.last_pass(Tile(rows, columns, column == 0, head, streams), *at(streams, row, column))

    @asc.replayable
    def gathering_pass(self, tile: Tile, index: int, last: bool, *tensors: asc.GlobalTensor) -> None:
        """For the statistics of one stage, in a row that is too wide for UB. The stages before it are done again."""
        on, stages = self.arithmetic(tile.rows, tile.columns), self.operator.stages
        slot, x = self.load(tile, dict(zip(tile.streams, tensors, strict=True)))
        for stage, scratch in zip(stages[:index], self.scratch, strict=False):
            stage.finish(on, x, x, scratch, False)
        stages[index].gather(on, x, self.scratch[index], tile.first, False)
        self.tiles_in.free_tensor(slot)
        if last:
            stages[index].settle(tile.rows, self.scratch[index], False)

    @asc.replayable
    def last_pass(self, tile: Tile, *tensors: asc.GlobalTensor) -> None:
        on, gm = self.arithmetic(tile.rows, tile.columns), dict(zip(tile.streams, tensors, strict=True))
        slot, x = self.load(tile, gm)
        self.release(slot, "widened")
        for stage, scratch in zip(self.operator.stages, self.scratch, strict=True):
            if self.only:
                stage.gather(on, x, scratch, True, True)
                stage.settle(tile.rows, scratch, True)
            if not stage.outputs:
                stage.finish(on, x, x, scratch, self.only)
                continue
            is_last, result = stage is self.operator.stages[-1], self.tiles_out.alloc_tensor(self.operator.dtype)
            out = self.views(result, stage.outputs)
            y = [view if is_last and view.tensor.dtype is asc.float32 else x[i] for i, view in enumerate(out)]
            stage.finish(on, y, x, scratch, self.only)
            if is_last:
                self.release(slot, "computed")
            self.store(tile, gm, stage, result, out, y)
        self.release(slot, "stored")

    def release(self, slot: asc.LocalTensor, now: Release) -> None:
        if now == self.tiling.release:
            self.tiles_in.free_tensor(slot)

    def load(self, tile: Tile, gm: Tensors) -> tuple[asc.LocalTensor, list[View]]:
        """Bring in the inputs, as fp32, and any weights that are in `gm`."""
        asc.scalar_ops(self.tiling.tile_ops)
        operator, slot, queued = self.operator, self.tiles_in.alloc_tensor(self.operator.dtype), self.sizes.queued
        views = dict(zip(queued, self.views(slot, queued), strict=True))
        views |= {stream: self.weight(stream)._replace(pitch=self.pitch) for stream in self.sizes.resident}
        for stream in filter(gm.__contains__, views):
            if stream.per == "element":
                mover = self.mover(ceildiv(tile.head % stream.heads + tile.rows, stream.heads), tile.columns)
                mover.load(views[stream], gm[stream], stream.parts * operator.width)
            else:
                count = tile.rows if stream.per == "row" else tile.columns
                self.mover(1, count).load(views[stream], gm[stream], count)
        self.tiles_in.enque(slot)
        slot = self.tiles_in.deque(operator.dtype)
        for stream in filter(gm.__contains__, queued[len(operator.inputs) :]):
            self.keep(tile, stream, views[stream])
        return slot, [self.widen(tile, stream, views[stream]) for stream in operator.inputs]

    def keep(self, tile: Tile, weight: Stream, src: View) -> None:
        """Take a weight out of the slot, as fp32."""
        dst = self.weight(weight)
        if weight.per == "row":
            asc.brcb(dst.tensor, src.tensor, ceildiv(tile.rows, 8), asc.BrcbRepeatParams())
        else:
            self.arithmetic(1, tile.columns).convert(dst._replace(pitch=self.pitch), src)

    def widen(self, tile: Tile, stream: Stream, src: View) -> View:
        if in_fp32(stream) not in self.fp32:
            return src
        wide = View(self.fp32[in_fp32(stream)], self.pitch)
        if stream.heads == 1:
            self.arithmetic(tile.rows, tile.columns).convert(wide, src)
        else:
            for token, start in enumerate(range(-tile.head, tile.rows, stream.heads)):
                top, bottom = max(start, 0), min(start + stream.heads, tile.rows)
                self.arithmetic(bottom - top, tile.columns).convert(wide.from_row(top), View(src.at(token, 0), 0))
        return wide

    def store(
        self, tile: Tile, gm: Tensors, stage: Stage, slot: asc.LocalTensor, out: list[View], y: list[View]
    ) -> None:
        """Narrow the results `y` to their places `out` in the slot, unless they are there already, and send them."""
        on, mover = self.arithmetic(tile.rows, tile.columns), self.mover(tile.rows, tile.columns)
        start = self.sizes.starts(stage.outputs)[-1]
        ends = [_within(slot, start + i * self.sizes.end_bytes, view.tensor.dtype) for i, view in enumerate(out)]
        for stream, view, wide, end in zip(stage.outputs, out, y, ends, strict=True):
            if view.tensor.dtype is asc.int8:
                on.round_to_int8(view, wide, self.scratch[-1].tmp)
            elif view is not wide:
                on.convert(view, wide)
            if stream.per == "element":
                mover.stage(end, view, self.offsets)
        self.tiles_out.enque(slot)
        slot = self.tiles_out.deque(self.operator.dtype)
        for stream, view, end in zip(stage.outputs, out, ends, strict=True):
            if stream.per == "element":
                mover.store(gm[stream], view, end, stream.parts * self.operator.width)
            elif stream in gm:
                mover.store_row_values(gm[stream], view.tensor)
        self.tiles_out.free_tensor(slot)

    def views(self, slot: asc.LocalTensor, streams: Sequence[Stream]) -> list[View]:
        return [
            View(
                _within(slot, start, self.operator.type_of(s)), self.sizes.padded_rows if s.per == "row" else self.pitch
            )
            for s, start in zip(streams, self.sizes.starts(streams), strict=False)
        ]

    def arithmetic(self, rows: int, columns: int) -> Arithmetic:
        return Arithmetic(rows, columns, self.tiling.tail, self.tiling.folds_by_column)

    def mover(self, rows: int, columns: int) -> Mover:
        return Mover(rows, columns, self.tiling.tail, self.tiling.padded_copy)


def _within(slot: asc.LocalTensor, start_bytes: int, dtype: asc.DataType) -> asc.LocalTensor:
    return slot[start_bytes // slot.dtype.sizeof()].reinterpret_cast(dtype)


def row_kernel(operator: Operator, tiling: Tiling, names: Sequence[str], *addresses: asc.GlobalAddress) -> None:
    gm = dict(zip(names, map(asc.GlobalTensor, addresses), strict=True))
    with asc.vector_function():
        RowKernel(operator, tiling).process(gm)
