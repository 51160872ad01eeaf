"""The gating kernels. Each core takes a band of tokens."""

from math import inf
from typing import NamedTuple

from ascsim import lang as asc
from ascsim.base.arith import align_up, ceildiv, chunks, share
from ascsim.workloads.buffers import scratch
from ascsim.workloads.casting import nearest

from .moves import Mover, convert, fill_tail, known
from .problem import Gating
from .records import Records, merge

_SCORES, _INDICES = 1, 2  # gather_mask's patterns for the two words of a record
_EPSILON = 1e-20


class Tiling(NamedTuple):
    by_tile: bool
    band_granule: int
    tile_rows: int
    buffers: int
    mover: Mover
    records: Records


class RowGating:
    """MoeGatingTopK: a token at a time, with the row's statistics passing through the scalar pipe."""

    def __init__(self, problem: Gating, tiling: Tiling, dtype: asc.DataType) -> None:
        self.problem, self.mover, self.records, self.dtype = problem, tiling.mover, tiling.records, dtype
        self.pipe = pipe = asc.TPipe()
        width, top_k = align_up(problem.experts, 32), align_up(problem.top_k, 32)
        self.logits_in = asc.TQue(asc.TPosition.VECIN, 1)
        self.weights_out, self.experts_out = asc.TQue(asc.TPosition.VECOUT, 1), asc.TQue(asc.TPosition.VECOUT, 1)
        pipe.init_buffer(self.logits_in, tiling.buffers, dtype.nbytes(width))
        pipe.init_buffer(self.weights_out, tiling.buffers, dtype.nbytes(top_k))
        pipe.init_buffer(self.experts_out, tiling.buffers, 4 * top_k)
        self.wide, self.scores, self.keys, self.bias, self.tmp = (
            scratch(pipe, name, asc.float32, width + 32) for name in ("logits in fp32", "scores", "keys", "bias", "tmp")
        )
        self.total = scratch(pipe, "total", asc.float32, 8)
        self.make_room()

    def make_room(self) -> None:
        width = align_up(self.problem.experts, 32)
        self.ids = scratch(self.pipe, "expert ids", asc.int32, width)
        self.sorter = self.records.sorter(self.pipe, width)
        asc.adv.arange(self.ids, 0, 1, width)

    def load(self, src: asc.GlobalTensor) -> asc.LocalTensor:
        row = self.logits_in.alloc_tensor(self.dtype)
        self.mover.load(row, src, self.problem.experts)
        self.logits_in.enque(row)
        return self.logits_in.deque(self.dtype)

    def load_bias(self, src: asc.GlobalTensor) -> None:
        row = self.load(src)
        convert(self.bias, row, self.problem.experts)
        self.logits_in.free_tensor(row)

    @asc.replayable
    def compute(self, rows: int, logits: asc.GlobalTensor, weights: asc.GlobalTensor, ids: asc.GlobalTensor) -> None:
        self.score(logits)
        chosen, result = self.experts_out.alloc_tensor(asc.int32), self.weights_out.alloc_tensor(self.dtype)
        self.choose(chosen)
        self.weigh(result, chosen)
        for queue, tensor, dst in ((self.weights_out, result, weights), (self.experts_out, chosen, ids)):
            queue.enque(tensor)
            self.mover.store_exactly(dst, queue.deque(tensor.dtype), self.problem.top_k)
            queue.free_tensor(tensor)

    def score(self, logits: asc.GlobalTensor) -> None:
        experts, scores = self.problem.experts, self.scores
        x = row = self.load(logits)
        if self.dtype is not asc.float32:
            convert(x := self.wide, row, experts)
        if self.problem.scores == "sigmoid":
            asc.adv.sigmoid(scores, x, experts, self.tmp)
        else:
            asc.reduce_max(self.total, x, self.tmp, experts)
            asc.adds(scores, x, -self.total.get_value(0), experts)
            asc.exp(scores, scores, experts)
            asc.reduce_sum(self.total, scores, self.tmp, experts)
            asc.muls(scores, scores, 1 / self.total.get_value(0), experts)
        if self.problem.bias:
            asc.add(self.keys, scores, self.bias, experts)
        else:
            asc.adds(self.keys, scores, 0, experts)
        self.logits_in.free_tensor(row)

    def choose(self, chosen: asc.LocalTensor) -> None:
        fill_tail(self.keys, self.problem.experts, -inf)
        asc.pipe_barrier(asc.PipeID.PIPE_ALL)
        ranked = self.sorter.sort(self.keys, self.ids, self.problem.experts)
        self.records.extract(self.tmp, chosen, ranked, self.problem.top_k)

    def weigh(self, result: asc.LocalTensor, chosen: asc.LocalTensor) -> None:
        top_k, offsets = self.problem.top_k, self.tmp.reinterpret_cast(asc.int32)
        weights = result if self.dtype is asc.float32 else self.wide
        asc.muls(offsets, chosen, 4, top_k)
        asc.gather(weights, self.scores, offsets.reinterpret_cast(asc.uint32), 0, top_k)
        if self.problem.sums_to_one:
            asc.reduce_sum(self.total, weights, self.tmp, top_k)
            asc.duplicate(self.tmp, self.total.get_value(0) + _EPSILON, top_k)
            asc.div(weights, weights, self.tmp, top_k)
        asc.muls(weights, weights, 1.0, top_k)  # the operator's routed_scaling_factor
        if self.dtype is not asc.float32:
            convert(result, weights, top_k)


class GroupGating(RowGating):
    """Sorts each group, ranks the groups by the sum of their two best, and merges the lists of those that are kept."""

    def make_room(self) -> None:
        pipe, groups = self.pipe, self.problem.groups
        self.size = self.problem.experts // groups
        self.pitch = align_up(self.size, 32)
        self.ids = scratch(pipe, "expert ids", asc.int32, groups * self.pitch)
        self.spread = scratch(pipe, "keys by group", asc.float32, groups * self.pitch)
        self.lists, self.merged, self.spare = (
            scratch(pipe, name, asc.float32, 2 * groups * self.pitch) for name in ("lists", "merged", "spare")
        )
        self.group_ids = scratch(pipe, "group ids", asc.int32, 64)
        self.group_keys = scratch(pipe, "group keys", asc.float32, 64)
        for group in range(groups if self.size % 32 else 0):
            asc.adv.arange(self.ids[group * self.pitch], group * self.size, 1, self.pitch)

    def choose(self, chosen: asc.LocalTensor) -> None:
        top_k, length = self.problem.top_k, min(self.problem.top_k, self.size)
        self.sort_groups()
        first, *others = (self.lists[2 * self.pitch * group] for group in self.best_groups())
        best, count, (target, spare) = first, length, (self.merged, self.spare)
        for start, more in chunks(len(others), 3):
            merge(target, [best, *others[start : start + more]], [count] + more * [length])
            best, count, target, spare = target, min(top_k, count + more * length), spare, target
        _words(chosen, best.reinterpret_cast(asc.int32), _INDICES, top_k)

    def sort_groups(self) -> None:
        groups, pitch, keys, ids = self.problem.groups, self.pitch, self.keys, self.ids.reinterpret_cast(asc.uint32)
        if self.size % 32:
            keys, offsets = self.spread, self.spare.reinterpret_cast(asc.int32)
            asc.muls(offsets, self.ids, 4, groups * pitch)
            asc.gather(keys, self.keys, offsets.reinterpret_cast(asc.uint32), 0, groups * pitch)
            fill_tail(keys, self.size, -inf, groups, pitch)
        else:
            asc.adv.arange(self.ids, 0, 1, groups * pitch)
        if pitch == 32:
            asc.sort32(self.lists, keys, ids, groups)
            return
        for first in range(0, groups * pitch, pitch):
            asc.sort(self.lists[2 * first], keys[first], ids[first], self.spare, pitch // 32, True)

    def best_groups(self) -> list[int]:
        groups, kept = self.problem.groups, self.problem.kept_groups
        asc.gather_mask(self.spare, self.lists, _SCORES, True, 4, asc.GatherMaskParams(1, groups, self.pitch // 4, 0))
        asc.pair_reduce_sum(self.group_keys, self.spare, 1, 2 * groups, 1, 1, 8)
        asc.adv.arange(self.group_ids, 0, 1, 32)
        fill_tail(self.group_keys, groups, -inf)
        asc.sort32(self.merged, self.group_keys, self.group_ids.reinterpret_cast(asc.uint32), 1)
        _words(self.group_ids, self.merged.reinterpret_cast(asc.int32), _INDICES, kept)
        self.sort_by_number(kept)
        return known([self.group_ids.get_value(rank) for rank in reversed(range(kept))], range(kept))

    def sort_by_number(self, kept: int) -> None:
        """The kept groups, highest first. They are merged from the lowest, which then wins a tie."""
        asc.cast(self.group_keys, self.group_ids, asc.RoundMode.CAST_ROUND, kept)
        fill_tail(self.group_keys, kept, -inf)
        asc.sort32(self.merged, self.group_keys, self.group_ids.reinterpret_cast(asc.uint32), 1)
        _words(self.group_keys, self.merged, _SCORES, kept)
        asc.cast(self.group_ids, self.group_keys, asc.RoundMode.CAST_ROUND, kept)


class TileGating:
    """MoeGatingTopKSoftmax: the library's SoftMax and TopK, on a tile of tokens."""

    def __init__(self, problem: Gating, tiling: Tiling, dtype: asc.DataType) -> None:
        self.problem, self.dtype = problem, dtype
        self.pitch, self.out_pitch = align_up(problem.experts, 32), align_up(problem.top_k, 8)
        pipe, rows = asc.TPipe(), tiling.tile_rows
        self.logits_in = asc.TQue(asc.TPosition.VECIN, 1)
        self.weights_out, self.experts_out = asc.TQue(asc.TPosition.VECOUT, 1), asc.TQue(asc.TPosition.VECOUT, 1)
        pipe.init_buffer(self.logits_in, tiling.buffers, dtype.nbytes(rows * self.pitch))
        pipe.init_buffer(self.weights_out, tiling.buffers, 4 * rows * self.out_pitch)
        pipe.init_buffer(self.experts_out, tiling.buffers, 4 * rows * self.out_pitch)
        self.scores = scratch(pipe, "scores", asc.float32, rows * self.pitch)
        self.best = scratch(pipe, "best scores", asc.float32, rows * self.out_pitch)
        self.sums, self.maxima = (scratch(pipe, name, asc.float32, 8 * rows) for name in ("sums", "maxima"))
        self.ids = scratch(pipe, "expert ids", asc.int32, self.pitch)
        asc.adv.arange(self.ids, 0, 1, self.pitch)

    @asc.replayable
    def compute(self, rows: int, logits: asc.GlobalTensor, weights: asc.GlobalTensor, ids: asc.GlobalTensor) -> None:
        self.score(rows, logits)
        top_k = self.problem.top_k
        chosen, result = self.experts_out.alloc_tensor(asc.int32), self.weights_out.alloc_tensor(self.dtype)
        best = result if self.dtype is asc.float32 else self.best
        asc.adv.top_k(best, chosen, self.scores, self.ids, top_k, (rows, self.pitch))
        if self.dtype is not asc.float32:
            self.narrow(result, rows)
        for queue, tensor, dst in ((self.weights_out, result, weights), (self.experts_out, chosen, ids)):
            queue.enque(tensor)
            gap = self.out_pitch // 8 - ceildiv(dst.dtype.nbytes(top_k), 32)
            asc.data_copy_pad(dst, queue.deque(dst.dtype), asc.DataCopyExtParams(rows, dst.dtype.nbytes(top_k), gap))
            queue.free_tensor(tensor)

    def score(self, rows: int, logits: asc.GlobalTensor) -> None:
        experts, pitch, nbytes = self.problem.experts, self.pitch, self.dtype.nbytes
        tile = self.logits_in.alloc_tensor(self.dtype)
        bursts = asc.DataCopyExtParams(rows, nbytes(experts), 0, nbytes(pitch - experts) // 32)
        whole = asc.DataCopyExtParams(1, nbytes(rows * pitch))
        asc.data_copy_pad(tile, logits, whole if pitch == experts else bursts, asc.DataCopyPadParams())
        self.logits_in.enque(tile)
        convert(self.scores, self.logits_in.deque(self.dtype), rows * pitch)
        self.logits_in.free_tensor(tile)
        fill_tail(self.scores, experts, -inf, rows, pitch)
        asc.adv.softmax(self.scores, self.sums, self.maxima, self.scores, shape=(rows, pitch))
        fill_tail(self.scores, experts, -1, rows, pitch)

    def narrow(self, dst: asc.LocalTensor, rows: int) -> None:
        """Each row still starts on the block that it did."""
        strides = asc.UnaryRepeatParams(1, 1, self.out_pitch // 8, self.out_pitch // 8)
        for first, lanes in chunks(self.problem.top_k, 64):
            asc.cast(dst[first], self.best[first], nearest(self.dtype), lanes, rows, strides)


def _words(dst: asc.LocalTensor, records: asc.LocalTensor, pattern: int, count: int) -> None:
    asc.gather_mask(dst, records, pattern, True, 2 * count, asc.GatherMaskParams(1, 1, 8, 0))


def gating_kernel(problem: Gating, tiling: Tiling, *addresses: asc.GlobalAddress) -> None:
    logits, *bias, weights, ids = map(asc.GlobalTensor, addresses)
    first, granules = share(ceildiv(problem.tokens, tiling.band_granule), asc.get_block_num(), asc.get_block_idx())
    top = first * tiling.band_granule
    kind = TileGating if tiling.by_tile else GroupGating if problem.drops_groups else RowGating
    with asc.vector_function():
        kernel = kind(problem, tiling, logits.dtype)
        if bias and isinstance(kernel, RowGating):
            kernel.load_bias(*bias)
        for row, rows in chunks(min(granules * tiling.band_granule, problem.tokens - top), tiling.tile_rows):
            token = top + row
            slot = token * problem.top_k
            kernel.compute(rows, logits[token * problem.experts], weights[slot], ids[slot])
