"""Sorts the slots by expert: runs that fit UB, and then rounds of four-way merges through GM."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from ascsim import lang as asc
from ascsim.base.arith import align_up, ceildiv, chunks
from ascsim.hardware.estimates import estimates
from ascsim.workloads.buffers import scratch
from ascsim.workloads.flags import hand_over_in_pipe

from .moves import Mover, fill_tail, known
from .records import Records, merge
from .routing import Indices

_WAYS = 4
_WINDOW_WORDS = 2048  # of each list that a merge holds in UB: 1,024 records, as in the original
_LOWEST = -3.4e38


class Span(NamedTuple):
    first: int
    length: int


class SortTensors(NamedTuple):
    expert_idx: asc.GlobalTensor
    records: asc.GlobalTensor  # two halves, which the rounds use in turn
    sorted_experts: asc.GlobalTensor
    sorted_slots: asc.GlobalTensor


class Sort(NamedTuple):
    """A record's score is minus its expert, since the unit sorts downwards. It keeps equal ones in order."""

    slots: int
    run: int
    mover: Mover
    records: Records

    def process(self, pipe: asc.TPipe, gm: SortTensors, forecast: Indices, next_stage: Callable[[], None]) -> None:
        core, cores = asc.get_block_idx(), asc.get_block_num()
        lists = [Span(*run) for run in chunks(self.slots, self.run)]
        src, dst = gm.records, gm.records[self.records.words * self.slots] if len(lists) > 1 else gm.records
        if own := lists[core::cores]:
            self.sort_runs(pipe, gm, own, len(lists) == 1)
        while len(lists) > 1:
            next_stage()
            sets = [lists[first : first + _WAYS] for first in range(0, len(lists), _WAYS)]
            if own_sets := sets[core::cores]:
                merger = Merger(self, pipe, gm, len(sets) == 1)
                for each in own_sets:
                    merger.process(dst, src, each, forecast)
            lists, src, dst = [Span(each[0].first, sum(span.length for span in each)) for each in sets], dst, src

    def sort_runs(self, pipe: asc.TPipe, gm: SortTensors, runs: Sequence[Span], is_last: bool) -> None:
        named, slots = (scratch(pipe, name, asc.int32, self.run) for name in ("experts", "slots"))
        scores, sorter = named.reinterpret_cast(asc.float32), self.records.sorter(pipe, self.run)
        for first, count in runs:
            self.mover.load(named, gm.expert_idx[first], count)
            asc.adv.arange(slots, first, 1, align_up(count, 32))
            hand_over_in_pipe(asc.HardEvent.MTE2_V)
            asc.cast(scores, named, asc.RoundMode.CAST_NONE, count)
            asc.muls(scores, scores, -1, count)
            fill_tail(scores, count, _LOWEST)
            ranked = sorter.sort(scores, slots, count)
            if is_last:
                self.store_results(gm, Span(first, count), ranked, named, slots)
            else:
                self.store_records(gm.records, Span(first, count), ranked)
            asc.pipe_barrier(asc.PipeID.PIPE_ALL)

    def store_records(self, dst: asc.GlobalTensor, span: Span, ranked: asc.LocalTensor) -> None:
        hand_over_in_pipe(asc.HardEvent.V_MTE3)
        self.mover.store(dst[self.records.words * span.first], ranked, self.records.words * span.length)

    def store_results(
        self, gm: SortTensors, span: Span, ranked: asc.LocalTensor, named: asc.LocalTensor, slots: asc.LocalTensor
    ) -> None:
        scores, count = named.reinterpret_cast(asc.float32), align_up(span.length, 8)
        self.records.extract(scores, slots, ranked, span.length)
        asc.muls(scores, scores, -1, count)
        asc.cast(named, scores, asc.RoundMode.CAST_ROUND, count)
        hand_over_in_pipe(asc.HardEvent.V_MTE3)
        self.mover.store(gm.sorted_experts[span.first], named, span.length)
        self.mover.store(gm.sorted_slots[span.first], slots, span.length)


class Merger:
    """Loads a window of each list, merges until one window ends, and stores what came out."""

    def __init__(self, sort: Sort, pipe: asc.TPipe, gm: SortTensors, is_last: bool) -> None:
        self.sort, self.gm, self.is_last, self.words = sort, gm, is_last, sort.records.words
        self.window = _WINDOW_WORDS // self.words
        self.windows = [scratch(pipe, f"list {i}", asc.float32, _WINDOW_WORDS) for i in range(_WAYS)]
        self.merged = scratch(pipe, "merged", asc.float32, _WAYS * _WINDOW_WORDS)
        self.results = [scratch(pipe, name, asc.int32, _WAYS * self.window) for name in ("experts", "slots")]
        if not sort.mover.padded_copy:  # what follows the last result in its block is stored too
            asc.duplicate(self.merged, 0, _WAYS * _WINDOW_WORDS)

    def process(self, dst: asc.GlobalTensor, src: asc.GlobalTensor, lists: Sequence[Span], forecast: Indices) -> None:
        keys = [np.sort(forecast[a : a + n] * len(forecast) + np.arange(a, a + n)) for a, n in lists]
        done = [0] * len(lists)
        while live := [i for i, span in enumerate(lists) if done[i] < span.length]:
            heads = [keys[i][done[i] :][: self.window] for i in live]
            windows = [Span(lists[i].first + done[i], len(head)) for i, head in zip(live, heads, strict=True)]
            cut = min(head[-1] for head in heads)
            taken = known(self.merge(src, windows), [np.searchsorted(head, cut, "right") for head in heads])
            out = Span(lists[0].first + sum(done), sum(taken))
            if self.is_last:
                self.sort.store_results(self.gm, out, self.merged, *self.results)
            else:
                self.sort.store_records(dst, out, self.merged)
            for i, count in zip(live, taken, strict=True):
                done[i] += count

    def merge(self, src: asc.GlobalTensor, spans: Sequence[Span]) -> list[int]:
        asc.scalar_ops(estimates("moe")["per_merged_list"] * len(spans))
        hand_over_in_pipe(asc.HardEvent.MTE3_MTE2)
        for window, (first, count) in zip(self.windows, spans, strict=False):
            self.sort.mover.load(window, src[self.words * first], self.words * count)
        hand_over_in_pipe(asc.HardEvent.MTE2_V)
        lengths = [span.length for span in spans]
        if len(spans) > 1:
            return merge(self.merged, self.windows[: len(spans)], lengths, until_one_ends=True)
        asc.data_copy(self.merged, self.windows[0], align_up(self.words * lengths[0], 8))
        return lengths


def run_length(slots: int, most: int) -> int:
    """The original cuts the slots into a power of four of runs, so that every merge has four lists."""
    runs = 1
    while runs * most < slots:
        runs *= _WAYS
    return align_up(max(1, ceildiv(slots, runs)), 32)
