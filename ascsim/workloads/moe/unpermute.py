"""The permute's inverse: each core takes a band of tokens, and sums each token's rows in fp32, by their weights."""

from typing import Any, NamedTuple

from ascsim import lang as asc
from ascsim.base.arith import align_up, chunks, share
from ascsim.hardware.estimates import estimates
from ascsim.workloads.buffers import scratch
from ascsim.workloads.casting import nearest

from .moves import Mover, convert, known
from .problem import Unpermute
from .routing import Forecast

_OPS = estimates("moe")


class Tiling(NamedTuple):
    mover: Mover
    tile_tokens: int  # whose indices and weights are in UB at a time
    tile_cols: int
    buffers: int


class UnpermuteKernel:
    def __init__(self, problem: Unpermute, tiling: Tiling, dtype: asc.DataType) -> None:
        self.cols, self.top_k, self.dtype = problem.cols, problem.top_k, dtype
        self.mover, self.tile_cols = tiling.mover, tiling.tile_cols
        pipe, width, slots = asc.TPipe(), align_up(tiling.tile_cols, 16), align_up(tiling.tile_tokens * self.top_k, 16)
        self.rows_in = asc.TQue(asc.TPosition.VECIN, 1)
        self.indices_in = asc.TQue(asc.TPosition.VECIN, 1)
        self.weights_in = asc.TQue(asc.TPosition.VECIN, 1)
        self.sums_out = asc.TQue(asc.TPosition.VECOUT, 1)
        pipe.init_buffer(self.rows_in, tiling.buffers, dtype.nbytes(width))
        pipe.init_buffer(self.indices_in, 1, 4 * slots)
        pipe.init_buffer(self.weights_in, 1, dtype.nbytes(slots))
        pipe.init_buffer(self.sums_out, 1, dtype.nbytes(width))
        self.weights = scratch(pipe, "weights in fp32", asc.float32, slots)
        self.term = scratch(pipe, "term", asc.float32, width)
        self.total = None if dtype is asc.float32 else scratch(pipe, "total", asc.float32, width)

    def load(self, queue: asc.TQue, src: asc.GlobalTensor, count: int) -> asc.LocalTensor:
        tile = queue.alloc_tensor(src.dtype)
        self.mover.load(tile, src, count)
        queue.enque(tile)
        return queue.deque(src.dtype)

    def load_weights(self, src: asc.GlobalTensor, count: int) -> None:
        tile = self.load(self.weights_in, src, count)
        convert(self.weights, tile, count)
        self.weights_in.free_tensor(tile)

    @asc.replayable
    def read(self, indices: asc.LocalTensor, token: int) -> tuple[tuple[Any, ...], ...]:
        """A token's rows, and their weights."""
        slots = range(token * self.top_k, (token + 1) * self.top_k)
        asc.scalar_ops(_OPS["per_unpermuted_slot"] * self.top_k)
        return tuple(tuple(tensor.get_value(slot) for slot in slots) for tensor in (indices, self.weights))

    @asc.replayable
    def combine(self, weights: tuple[Any, ...], dst: asc.GlobalTensor, *rows: asc.GlobalTensor) -> None:
        for first, count in chunks(self.cols, self.tile_cols):
            total = self.total or self.sums_out.alloc_tensor(self.dtype)
            if not rows:
                asc.duplicate(total, 0, count)
            for i, (row, weight) in enumerate(zip(rows, weights, strict=True)):
                self.weigh(self.term if i else total, row[first], weight, count)
                if i:
                    asc.add(total, total, self.term, count)
            self.store(dst[first], total, count)

    def weigh(self, dst: asc.LocalTensor, src: asc.GlobalTensor, weight: Any, count: int) -> None:
        asc.scalar_ops(_OPS["per_unpermuted_row"])
        row = self.load(self.rows_in, src, count)
        if self.dtype is asc.float32:
            asc.muls(dst, row, weight, count)
            self.rows_in.free_tensor(row)
        else:
            asc.cast(dst, row, asc.RoundMode.CAST_NONE, count)
            self.rows_in.free_tensor(row)
            asc.muls(dst, dst, weight, count)

    def store(self, dst: asc.GlobalTensor, total: asc.LocalTensor, count: int) -> None:
        result = total
        if self.dtype is not asc.float32:
            result = self.sums_out.alloc_tensor(self.dtype)
            asc.cast(result, total, nearest(self.dtype), count)
        self.sums_out.enque(result)
        self.mover.store(dst, self.sums_out.deque(self.dtype), count)
        self.sums_out.free_tensor(result)


def unpermute_kernel(problem: Unpermute, tiling: Tiling, forecast: Forecast, *addresses: asc.GlobalAddress) -> None:
    expanded, row_idx, all_weights, y = map(asc.GlobalTensor, addresses)
    cols, top_k = problem.cols, problem.top_k
    top, band = share(problem.tokens, asc.get_block_num(), asc.get_block_idx())
    kernel, expected = UnpermuteKernel(problem, tiling, y.dtype), forecast.row_of_slot.reshape(-1, top_k)
    with asc.vector_function():
        for first, tokens in chunks(band, tiling.tile_tokens):
            first += top
            indices = kernel.load(kernel.indices_in, row_idx[first * top_k], tokens * top_k)
            kernel.load_weights(all_weights[first * top_k], tokens * top_k)
            for token, expected_rows in enumerate(expected[first : first + tokens].tolist()):
                rows, weights = kernel.read(indices, token)
                local = [pair for pair in zip(known(rows, expected_rows), weights, strict=True) if pair[0] >= 0]
                sources = (expanded[row * cols] for row, _ in local)
                kernel.combine(tuple(weight for _, weight in local), y[(first + token) * cols], *sources)
            kernel.indices_in.free_tensor(indices)
