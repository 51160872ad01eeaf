"""The permute: sort the slots by expert, count each expert's, note each slot's row, and gather the rows.

Every core runs every stage, and they meet between stages.
"""

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from ascsim import lang as asc
from ascsim.base.arith import align_up, chunks, share
from ascsim.hardware.estimates import estimates
from ascsim.workloads.buffers import scratch
from ascsim.workloads.flags import hand_over_in_pipe

from .gather import RowCopier, RowQuantiser, RowTiles
from .moves import BATCH, Mover, known, read_batches
from .problem import Permute
from .routing import Forecast, Indices
from .sort import Sort, SortTensors

INDEX_TILE = 256  # indices in UB at a time
_OPS = estimates("moe")


class Tiling(NamedTuple):
    sort: Sort
    mover: Mover
    tiles: RowTiles


class Tensors(NamedTuple):
    x: asc.GlobalTensor
    expert_idx: asc.GlobalTensor
    expanded: asc.GlobalTensor
    row_idx: asc.GlobalTensor
    counts: asc.GlobalTensor
    records: asc.GlobalTensor
    sorted_experts: asc.GlobalTensor
    sorted_slots: asc.GlobalTensor
    tally: asc.GlobalTensor  # each expert's rows as int32, and in a block of its own their total
    arrivals: asc.GlobalTensor | None = None  # for the 310P's sync_all
    scale: asc.GlobalTensor | None = None
    expanded_scale: asc.GlobalTensor | None = None


@asc.replayable
def _store_numbers(mover: Mover, numbers: asc.LocalTensor, *targets: asc.GlobalTensor) -> None:
    """`numbers` has a block for each of a batch of rows, and then moves on to the next batch."""
    hand_over_in_pipe(asc.HardEvent.V_MTE3)
    for i, target in enumerate(targets):
        mover.store(target, numbers[8 * i], 1)
    hand_over_in_pipe(asc.HardEvent.MTE3_V)
    asc.adds(numbers, numbers, len(targets), 8 * BATCH)


class PermuteKernel:
    """The 310P has no atomic int32 and no store of four bytes, so there one core counts and places, by scalars."""

    def __init__(self, problem: Permute, tiling: Tiling, forecast: Forecast, gm: Tensors) -> None:
        self.problem, self.tiling, self.forecast, self.gm = problem, tiling, forecast, gm
        self.mover, self.is_parallel = tiling.mover, tiling.mover.padded_copy
        self.core, self.cores = asc.get_block_idx(), asc.get_block_num()
        self.total_at = align_up(problem.local_experts, 16)
        self.pipe = asc.TPipe()

    def process(self) -> None:
        gm = self.gm
        if not self.problem.slots:
            self.publish_no_counts()
            return
        if self.core == 0:
            self.clear()
        sorting = SortTensors(gm.expert_idx, gm.records, gm.sorted_experts, gm.sorted_slots)
        self.tiling.sort.process(self.pipe, sorting, self.forecast.experts, self.next_stage)
        for stage in (self.count, self.publish_counts):
            self.next_stage()
            stage()
        self.next_stage()
        (rows,) = known([gm.tally.get_value(self.total_at)], [self.forecast.rows])
        (self.place if self.is_parallel else self.place_by_scalars)(rows)
        self.next_stage(together=False)
        self.gather(rows)

    def clear(self) -> None:
        """What atomic stores will add to; or what loads of whole blocks will run on into."""
        if self.is_parallel:
            asc.adv.fill(self.gm.tally, self.problem.local_experts, 0)
        else:
            for indices in (self.gm.sorted_experts, self.gm.sorted_slots):
                asc.adv.fill(indices[self.problem.slots], 8, 0)
        self.next_stage(together=False)

    def next_stage(self, together: bool = True) -> None:
        asc.pipe_barrier(asc.PipeID.PIPE_ALL)
        self.pipe.reset()
        if together and self.gm.arrivals is None:
            asc.sync_all()
        elif together:
            asc.sync_all(self.gm.arrivals, scratch(self.pipe, "arrivals", asc.int32, 8 * self.cores))

    def batches(
        self, src: asc.GlobalTensor, forecast: Indices, first: int, count: int, ops_each: int
    ) -> Iterator[tuple[int, list[int]]]:
        """Of `count` indices in GM from `first` on, each batch's place and values."""
        tile = scratch(self.pipe, "indices", asc.int32, INDEX_TILE)
        for start, length in chunks(count, INDEX_TILE):
            start += first
            hand_over_in_pipe(asc.HardEvent.S_MTE2)
            self.mover.load(tile, src[start], length)
            hand_over_in_pipe(asc.HardEvent.MTE2_S)
            for place, values in read_batches(tile, forecast[start : start + length].tolist(), ops_each):
                yield start + place, values

    def count(self) -> None:
        gm, experts = self.gm, self.problem.local_experts
        if self.core and not self.is_parallel:
            return
        first, slots = share(self.problem.slots, self.cores if self.is_parallel else 1, self.core)
        if slots and self.is_parallel:
            asc.adv.fill(gm.row_idx[first], slots, -1)
            self.next_stage(together=False)
        tally, seen = scratch(self.pipe, "tally", asc.int32, experts), Counter[int]()
        asc.duplicate(tally, 0, align_up(experts, 8))
        in_order = self.forecast.sorted_experts
        for _, named in self.batches(gm.sorted_experts, in_order, first, slots, _OPS["per_counted_slot"]):
            seen.update(expert for expert in named if expert < experts)
            if named[-1] >= experts:
                break
        for expert, rows in seen.items():
            tally.set_value(expert, rows)
        hand_over_in_pipe(asc.HardEvent.V_MTE3)
        if self.is_parallel:
            asc.set_atomic_add(asc.int32)
        self.mover.store(gm.tally, tally, experts)
        asc.set_atomic_none()

    def publish_counts(self) -> None:
        if self.core:
            return
        experts = self.problem.local_experts
        tally, total = scratch(self.pipe, "tally", asc.int32, experts), scratch(self.pipe, "total", asc.int32, 8)
        counts = scratch(self.pipe, "counts", asc.int64, experts)
        self.mover.load(tally, self.gm.tally, experts)
        rows = [tally.get_value(expert) for expert in range(experts)]
        for expert, count in enumerate(rows):
            counts.set_value(expert, count)
        asc.scalar_ops(_OPS["per_expert"] * experts)
        asc.duplicate(total, sum(rows), 8)
        hand_over_in_pipe(asc.HardEvent.V_MTE3)
        self.mover.store_exactly(self.gm.counts, counts, experts)
        self.mover.store(self.gm.tally[self.total_at], total, 1)

    def publish_no_counts(self) -> None:
        if self.core:
            return
        experts = self.problem.local_experts
        zeros = scratch(self.pipe, "counts", asc.int32, 2 * experts)
        asc.duplicate(zeros, 0, 2 * experts)
        hand_over_in_pipe(asc.HardEvent.V_MTE3)
        self.mover.store_exactly(self.gm.counts, zeros.reinterpret_cast(asc.int64), experts)

    def place(self, rows: int) -> None:
        first, count = share(rows, self.cores, self.core)
        if not count:
            return
        firsts, numbers = scratch(self.pipe, "rows", asc.int32, BATCH), scratch(self.pipe, "by block", asc.int32, 128)
        asc.adv.arange(firsts, first, 1, BATCH)
        asc.brcb(numbers, firsts, BATCH // 8)
        for _, slots in self.batches(self.gm.sorted_slots, self.forecast.order, first, count, _OPS["per_placed_row"]):
            _store_numbers(self.mover, numbers, *(self.gm.row_idx[slot] for slot in slots))

    def place_by_scalars(self, rows: int) -> None:
        gm, own = self.gm, 0 if self.core else self.problem.slots
        for first, slots in self.batches(gm.sorted_slots, self.forecast.order, 0, own, _OPS["per_placed_row"]):
            for row, slot in enumerate(slots, first):
                gm.row_idx.set_value(slot, row if row < rows else -1)
                if gm.scale and gm.expanded_scale and row < rows:
                    gm.expanded_scale.set_value(row, gm.scale.get_value(slot // self.problem.top_k))

    def gather(self, rows: int) -> None:
        gm, cols, (first, count) = self.gm, self.problem.cols, share(rows, self.cores, self.core)
        if not count:
            return
        kind = RowQuantiser if self.problem.quantises else RowCopier
        stage = kind(self.pipe, self.mover, self.tiling.tiles, gm.x.dtype)
        for row, slots in self.batches(gm.sorted_slots, self.forecast.order, first, count, _OPS["per_gathered_row"]):
            tokens = [slot // self.problem.top_k for slot in slots]
            sources = [gm.x[token * cols] for token in tokens]
            scales = gm.expanded_scale[row] if gm.expanded_scale and self.is_parallel else None
            if scales and gm.scale:
                sources += [gm.scale[token] for token in tokens]
            stage.gather(gm.expanded[row * cols], scales, *sources)


def permute_kernel(
    problem: Permute, tiling: Tiling, forecast: Forecast, names: list[str], *addresses: asc.GlobalAddress
) -> None:
    gm = Tensors(**dict(zip(names, map(asc.GlobalTensor, addresses), strict=True)))
    PermuteKernel(problem, tiling, forecast, gm).process()
