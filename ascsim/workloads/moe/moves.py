"""Copies of any length, and reads of indices that steer a kernel."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from ascsim import lang as asc
from ascsim.base.arith import align_up, chunks
from ascsim.workloads.casting import nearest

BATCH = 16  # indices that are read, and then acted on, in one loop body


class Mover(NamedTuple):
    """With no padded copy, a copy runs on to the end of its last block."""

    padded_copy: bool

    def load(self, dst: asc.LocalTensor, src: asc.GlobalTensor, count: int) -> None:
        if self.padded_copy:
            asc.data_copy_pad(dst, src, asc.DataCopyExtParams(1, src.dtype.nbytes(count)), asc.DataCopyPadParams())
        else:
            asc.data_copy(dst, src, align_up(count, 32 // src.dtype.sizeof()))

    def store(self, dst: asc.GlobalTensor, src: asc.LocalTensor, count: int) -> None:
        if self.padded_copy:
            asc.data_copy_pad(dst, src, asc.DataCopyExtParams(1, dst.dtype.nbytes(count)))
        else:
            asc.data_copy(dst, src, align_up(count, 32 // dst.dtype.sizeof()))

    def store_exactly(self, dst: asc.GlobalTensor, src: asc.LocalTensor, count: int) -> None:
        """With no padded copy it goes by the scalar pipe, so the core must own the 64-byte lines."""
        if self.padded_copy:
            self.store(dst, src, count)
            return
        for i in range(count):
            dst.set_value(i, src.get_value(i))


def convert(dst: asc.LocalTensor, src: asc.LocalTensor, count: int) -> None:
    if dst.dtype is src.dtype:
        asc.adds(dst, src, 0, count)
    else:
        asc.cast(dst, src, nearest(dst.dtype), count)


def fill_tail(dst: asc.LocalTensor, count: int, value: float, rows: int = 1, pitch: int = 0) -> None:
    """Fill fp32 rows from `count` up to a multiple of 32, which a sort takes whole."""
    if used := count % 32:
        asc.duplicate(dst[count - used], value, [(1 << 32) - (1 << used), 0], rows, 1, pitch // 8)


def known(values: Sequence[Any], forecast: Any) -> list[int]:
    """What was read, or in a timing-only run what would have been."""
    return list(map(int, values if isinstance(values[0], int) else forecast))


@asc.replayable
def _read(indices: asc.LocalTensor, first: int, count: int, ops_each: int) -> tuple[Any, ...]:
    asc.scalar_ops(ops_each * count)
    return tuple(indices.get_value(first + i) for i in range(count))


def read_batches(indices: asc.LocalTensor, forecast: Sequence[int], ops_each: int) -> Iterator[tuple[int, list[int]]]:
    """Each batch's place, and its indices. `ops_each` is the scalar work that goes with one."""
    for first, count in chunks(len(forecast), BATCH):
        yield first, known(_read(indices, first, count, ops_each), forecast[first : first + count])
