"""Sorting in UB. A record is an fp32 score and its index: two words, or on the 310P a proposal of eight."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from ascsim import lang as asc
from ascsim.base.arith import align_up, chunks
from ascsim.workloads.buffers import MAX_REPEATS, scratch
from ascsim.workloads.kit import Chip, family_of


class Records(NamedTuple):
    words: int
    per_repeat: int

    @classmethod
    def on(cls, chip: Chip) -> "Records":
        return cls(8, 16) if family_of(chip) == "310P" else cls(2, 32)

    def sorter(self, pipe: asc.TPipe, most: int) -> "Sorter":
        ranked, tmp = (scratch(pipe, name, asc.float32, self.words * most) for name in ("records", "sort's scratch"))
        if self.words > 2:  # a proposal's other words are never written, but are copied with it
            asc.duplicate(tmp, 0, self.words * most)
        return Sorter(self, ranked, tmp)

    def extract(self, scores: asc.LocalTensor, ids: asc.LocalTensor, src: asc.LocalTensor, count: int) -> None:
        for first, size in chunks(align_up(count, self.per_repeat), MAX_REPEATS * self.per_repeat):
            indices = ids[first].reinterpret_cast(asc.uint32)
            asc.extract(scores[first], indices, src[self.words * first], size // self.per_repeat)


class Sorter(NamedTuple):
    records: Records
    ranked: asc.LocalTensor
    tmp: asc.LocalTensor

    def sort(self, scores: asc.LocalTensor, ids: asc.LocalTensor, count: int) -> asc.LocalTensor:
        """By falling score. The scores are filled up to a multiple of 32."""
        repeats = align_up(count, 32) // self.records.per_repeat
        ready = self.tmp if self.records.words > 2 else scores
        asc.concat(ready, scores, self.tmp, repeats)
        asc.sort(self.ranked, ready, ids.reinterpret_cast(asc.uint32), self.tmp, repeats, True)
        return self.ranked


def merge(
    dst: asc.LocalTensor, lists: Sequence[asc.LocalTensor], lengths: Sequence[int], until_one_ends: bool = False
) -> list[Any]:
    """Of two to four lists. With `until_one_ends` it returns how many records it took from each."""
    taken: list[Any] = [*lengths, 0, 0][:4]
    sources = asc.MrgSortSrcList(*[*lists, *lists][:4])
    asc.mrg_sort(dst, sources, tuple(taken), taken, (1 << len(lists)) - 1, 1, until_one_ends)
    return taken[: len(lists)]
