"""What the routines take, from what a kernel gives."""

from collections.abc import Sequence
from operator import index

from ascsim.base.dtypes import uint8
from ascsim.base.errors import KernelError
from ascsim.lang.tensors import LocalTensor
from ascsim.lang.tracer import current
from ascsim.library.routine import Room
from ascsim.recorder.core import whole


def room_in(given: LocalTensor | None) -> Room:
    if given is None and current().tpipe is None:
        raise KernelError("with no tensor for scratch a routine takes the TPipe's spare UB. Make a TPipe, or give one.")
    tensor = current().tpipe.pop_stack_buffer(uint8) if given is None else given
    return Room(tensor.ref, tensor.get_length())


def shape_of(sizes: Sequence[int]) -> tuple[int, ...]:
    return tuple(index(whole(size)) for size in sizes)
