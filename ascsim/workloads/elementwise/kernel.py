"""A tile's inputs are loaded, cast and broadcast to its shape. The function's result is cast, and stored."""

from contextlib import nullcontext
from math import prod
from typing import NamedTuple

from ascsim import lang as asc
from ascsim.workloads.streaming.pipeline import Inputs, Pipeline, Sources, input_tensor
from ascsim.workloads.streaming.transfers import Transfers, copy_rows
from ascsim.workloads.streaming.walks import Axis, Box, Walk, padded, sizes_of

from .casts import Casts, held_as
from .functions import Function, Kind
from .lanes import Lanes
from .mapping import ScalarWork
from .spreading import fill_lanes, repeat_along
from .work import Work

_FEWEST_BY_BRCB = 8  # rows, which one repeat of it fills


class Tiling(NamedTuple):
    function: Function
    numbers: tuple[float, ...]
    walk: Walk
    lanes: int  # that rows are padded to in UB, or 1 if the tensors are walked as one row
    room: int  # elements in each buffer
    buffers: int
    scalar: ScalarWork
    l2_bypass: bool
    work: Work
    casts: Casts
    transfers: Transfers
    has_brcb: bool


class Stream(Pipeline):
    def __init__(self, tiling: Tiling, z: asc.GlobalTensor, inputs: list[asc.GlobalTensor]) -> None:
        tensors = zip((*tiling.function.inputs, "z"), (*inputs, z), strict=True)
        super().__init__(tiling.buffers, {name: (tensor.dtype, tiling.room) for name, tensor in tensors})
        self.tiling, self.transfers, work = tiling, tiling.transfers, tiling.work
        shared = [self.place(f"work {i}", work.dtype, tiling.room) for i in range(work.slots + work.temporaries)]
        self.slots, self.temporaries = shared[: work.slots], shared[work.slots :]
        self.scratch = (
            self.place("scratch", asc.uint8, work.scratch_bytes * tiling.room) if work.scratch_bytes else None
        )

    def lanes_of(self, shape: list[int]) -> Lanes:
        pitch = padded(shape, self.tiling.lanes)[-1]
        return Lanes(prod(shape[:-1]), shape[-1], pitch, self.temporaries, self.scratch, self.tiling.work.has_steps)

    def reads_by_scalar(self, box: Box, number: int) -> bool:
        """Whether the scalar pipe reads an input, which has one value for each row of the tile."""
        by_brcb = self.tiling.has_brcb and self.tiling.work.types[number].bits in (16, 32)
        return not box[-1].strides[number + 1] and not (by_brcb and prod(_shape_of(box, number)) >= _FEWEST_BY_BRCB)

    def load(self, box: Box, sources: Sources, inputs: Inputs) -> None:
        asc.scalar_ops(self.tiling.scalar.per_tile)
        for number, (local, x) in enumerate(zip(sources, inputs, strict=True)):
            own = self.lanes_of(_shape_of(box, number))
            if box[-1].strides[number + 1]:
                self.transfers.load(local, x, own.columns, [Axis(own.rows, (own.pitch, own.columns))])
            elif not self.reads_by_scalar(box, number):
                self.transfers.load(local, x, own.rows)

    def compute(self, box: Box, result: asc.LocalTensor, sources: Sources, inputs: Inputs) -> None:
        function, v = self.tiling.function, self.lanes_of(sizes_of(box))
        with asc.vector_function() if v.barriers else nullcontext():
            operands = [self.operand(box, number, sources[number], x) for number, x in enumerate(inputs)]
            made = operands[0].reinterpret_cast(asc.half) if function.kind is Kind.COMPARISON else operands[0]
            if held_as(made.dtype) is not held_as(result.dtype):
                function.body(v, made, *operands, *self.tiling.numbers)
                self.tiling.casts.convert(v, result, made)
            elif function.kind is Kind.AS_GIVEN:
                v.barrier()
                copy_rows(result.reinterpret_cast(made.dtype), made, v.count)
            else:
                function.body(v, result, *operands, *self.tiling.numbers)

    def operand(self, box: Box, number: int, local: asc.LocalTensor, x: asc.GlobalTensor) -> asc.LocalTensor:
        """An input in the type that it is computed in, and in the shape of the tile."""
        dtype, shape, own = self.tiling.work.types[number], sizes_of(box), _shape_of(box, number)
        is_column, by_scalar = not box[-1].strides[number + 1], self.reads_by_scalar(box, number)
        is_cast = held_as(local.dtype) is not dtype and not by_scalar
        repeated = [axis for axis in reversed(range(len(box) - 1)) if own[axis] < shape[axis]]
        # The stages take turns in the input's slot and in the last temporary, so that they end in the slot.
        stages = is_cast + is_column + len(repeated)
        targets = (
            (self.temporaries[-1] if left % 2 else self.slots[number]).reinterpret_cast(dtype)
            for left in reversed(range(stages))
        )
        v, latest = self.lanes_of([*own[:-1], shape[-1]]), local.reinterpret_cast(held_as(local.dtype))
        if is_cast:
            source, latest = latest, next(targets)
            self.tiling.casts.convert(v.one_for_each_row() if is_column else v, latest, source)
        if is_column:
            source, latest = latest, next(targets)
            _spread_column(v, latest, x if by_scalar else source)
        for axis in repeated:
            source, latest, own[axis] = latest, next(targets), shape[axis]
            repeat_along(latest, source, [*own[:-1], v.pitch], axis)
        return latest

    def store(self, box: Box, z: asc.GlobalTensor, result: asc.LocalTensor) -> None:
        v = self.lanes_of(sizes_of(box))
        if self.tiling.lanes == 1:
            self.transfers.store_run(z, result, v.columns)
        else:
            self.transfers.store(z, result, v.columns, [Axis(v.rows, (v.columns, v.pitch))])


def _shape_of(box: Box, number: int) -> list[int]:
    """Of one input's part of a tile."""
    return [axis.size if axis.strides[number + 1] else 1 for axis in box]


def _spread_column(v: Lanes, dst: asc.LocalTensor, column: asc.LocalTensor | asc.GlobalTensor) -> None:
    v.barrier()
    if isinstance(column, asc.LocalTensor):
        asc.adv.broadcast(dst, column, (v.rows, v.pitch), (v.rows, 1), v.scratch)
    else:
        for row in range(v.rows):
            fill_lanes(dst[row * v.pitch], column.get_value(row), v.columns)


def elementwise_kernel(tiling: Tiling, z: asc.GlobalAddress, *addresses: asc.GlobalAddress) -> None:
    asc.scalar_ops(tiling.scalar.at_start)
    out, inputs = asc.GlobalTensor(z), [input_tensor(address, tiling.l2_bypass) for address in addresses]
    stream = Stream(tiling, out, inputs)
    with stream.running():
        stream.sweep(tiling.walk, asc.get_block_idx(), 0, out, *inputs)
