"""A task that is not simulated still changes L2. In a replay its proxy runs, which only loads and stores."""

from contextlib import suppress
from math import prod
from typing import NamedTuple

from ascsim import lang as asc
from ascsim.base.arith import align_down, chunks
from ascsim.base.dtypes import as_dtype
from ascsim.hardware.chip import Chip
from ascsim.program.pattern import BLOCK_BYTES
from ascsim.studies.profiles.capture import Task
from ascsim.studies.profiles.operators import is_communication, mostly_reads, tensors_of
from ascsim.workloads.contract import Launch, Placeholder
from ascsim.workloads.profiled import Skip, Tensor

_TILE_BYTES = 64 << 10


class Touch(NamedTuple):
    """The last `nbytes` of a tensor."""

    elements: int
    dtype: asc.DataType
    nbytes: int
    writes: bool


def touches_of(task: Task, chip: Chip) -> tuple[Touch, ...]:
    """A task's time is used only to bound its bytes, and its proxy's time is in no total."""
    busy_ns = 1000 * max(0.0, task.duration_us - chip.launch_us)
    from_dram = min(_coarse(int(busy_ns * chip.dram_gb_per_s)), 2 * chip.l2_bytes)
    if task.signature.out_shapes:
        with suppress(ValueError):
            inputs, outputs = tensors_of(task.signature)
            found = [_touch(each, from_dram, writes=False) for each in inputs]
            found += [_touch(each, chip.l2_bytes, writes=True) for each in outputs]
            # An output that it had no time to write is a cache or a padded buffer, of which it changes little.
            most = 1000 * task.duration_us * chip.l2_gb_per_s
            return tuple(each for each in found if each.nbytes and not (each.writes and _size(each) > most))
    if is_communication(task.signature) or task.signature.unit == "cpu":
        return ()  # their time is mostly waiting
    nbytes = align_down(from_dram // 2, _TILE_BYTES)
    return (Touch(nbytes, asc.uint8, nbytes, not mostly_reads(task.signature)),) if nbytes else ()


def _coarse(nbytes: int) -> int:
    """To four bits, so that calls of about one duration share a proxy."""
    return align_down(nbytes, 1 << max(0, nbytes.bit_length() - 4))


def _size(touch: Touch) -> int:
    return touch.dtype.nbytes(touch.elements)


def _touch(tensor: Tensor, most: int, writes: bool) -> Touch:
    try:
        dtype = as_dtype(tensor.dtype)
    except Skip:
        dtype = asc.uint8
    elements = max(0, min(prod(tensor.shape), 1 << 36))
    return Touch(elements, dtype, align_down(min(dtype.nbytes(elements), most), BLOCK_BYTES), writes)


def proxy(touches: tuple[Touch, ...]) -> Launch:
    tensors = [
        Placeholder(each.elements, each.dtype, name=f"tensor {i}", role="output" if each.writes else "input")
        for i, each in enumerate(touches)
    ]
    return Launch(_kernel, 1, [touches, *tensors], kernel_type=asc.KernelType.AIV_ONLY, auto_sync=False)


def _kernel(touches: tuple[Touch, ...], *addresses: asc.GlobalAddress) -> None:
    tile = asc.LocalTensor(asc.uint8, asc.TPosition.VECCALC, 0, _TILE_BYTES)
    for touch, address in zip(touches, addresses, strict=True):
        tensor = asc.GlobalTensor(address).reinterpret_cast(asc.uint8)
        first = align_down(_size(touch) - touch.nbytes, BLOCK_BYTES)
        for start, count in chunks(touch.nbytes, _TILE_BYTES):
            if touch.writes:
                asc.data_copy(tensor[first + start], tile, count)
            else:
                asc.data_copy(tile, tensor[first + start], count)
        asc.pipe_barrier(asc.PipeID.PIPE_ALL)
