"""What the routines take, from what a kernel gives."""

from collections.abc import Sequence
from operator import index

from ascsim.base.arith import align_up
from ascsim.base.dtypes import uint8
from ascsim.base.errors import KernelError
from ascsim.isa.op import Ref
from ascsim.lang.tensors import LocalTensor
from ascsim.lang.tracer import current
from ascsim.library.matrix import Matrix
from ascsim.library.routine import Room, per_block
from ascsim.recorder.core import whole


def room_in(given: LocalTensor | None) -> Room:
    if given is None and current().tpipe is None:
        raise KernelError("with no tensor for scratch a routine takes the TPipe's spare UB. Make a TPipe, or give one.")
    tensor = current().tpipe.pop_stack_buffer(uint8) if given is None else given
    return Room(tensor.ref, tensor.get_length())


def shape_of(sizes: Sequence[int]) -> tuple[int, ...]:
    return tuple(index(whole(size)) for size in sizes)


def sizes_of(shape: Sequence[int], names: str) -> tuple[int, ...]:
    """`names` are those of the sizes that it must have."""
    if len(shape) != len(names.split(",")):
        raise KernelError(f"the shape here is ({names}), not {tuple(shape)}")
    return shape_of(shape)


def matrix_of(tensor: LocalTensor, shape: Sequence[int]) -> Matrix:
    """Each row starts on a block."""
    rows, columns = sizes_of(shape, "rows, columns")
    return Matrix(tensor.ref, rows, columns, align_up(columns, per_block(tensor.ref)))


def ref_of(tensor: LocalTensor | None) -> Ref | None:
    return None if tensor is None else tensor.ref
