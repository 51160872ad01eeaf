"""Vector calls that all cover the same lanes of a tile."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

from attrs import frozen

from ascsim import lang as asc
from ascsim.base.arith import align_up

COMPARED_LANES = 128  # Compare runs only whole repeats, which have at most so many


@frozen
class Lanes:
    """`v(asc.add, z, x, y)` is `asc.add(z, x, y, count)`, after a barrier if the calls depend on each other."""

    rows: int
    columns: int
    pitch: int
    temporaries: Sequence[asc.LocalTensor] = ()
    scratch: asc.LocalTensor | None = None  # for a routine of the library, or for the bits of a comparison
    barriers: bool = True

    @property
    def count(self) -> int:
        return (self.rows - 1) * self.pitch + self.columns

    @property
    def bits(self) -> asc.LocalTensor:
        assert self.scratch is not None
        return self.scratch

    def one_for_each_row(self) -> "Lanes":
        return Lanes(1, self.rows, self.pitch, self.temporaries, self.scratch, self.barriers)

    def __call__(self, call: Callable[..., object], *args: Any, **options: Any) -> None:
        self.barrier()
        call(*args, self.count, **options)

    def barrier(self) -> None:
        if self.barriers:
            asc.pipe_barrier(asc.PipeID.PIPE_V)

    def temporary(self, number: int, dtype: asc.DataType) -> asc.LocalTensor:
        return self.temporaries[number].reinterpret_cast(dtype)

    def places(self) -> Iterator[int]:
        return (row * self.pitch + column for row in range(self.rows) for column in range(self.columns))

    def compare(self, x: asc.LocalTensor, y: asc.LocalTensor | float, mode: asc.CMPMODE) -> None:
        self.barrier()
        count = align_up(self.count, min(COMPARED_LANES, 256 // x.dtype.sizeof()))
        if isinstance(y, asc.LocalTensor):
            asc.compare(self.bits, x, y, mode, count)
        else:
            asc.compare_scalar(self.bits, x, y, mode, count)

    def select(self, z: asc.LocalTensor, x: asc.LocalTensor, y: asc.LocalTensor) -> None:
        """x where the last comparison held. Before the 950 Select takes only floats, so other types pass as those."""
        dtype = {2: asc.half, 4: asc.float32}.get(z.dtype.sizeof(), z.dtype)
        z, x, y = (each.reinterpret_cast(dtype) for each in (z, x, y))
        self(asc.select, z, self.bits, x, y, asc.SelMode.VSEL_TENSOR_TENSOR_MODE)
