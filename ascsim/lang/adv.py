"""Ascend C's high-level routines. With no `shared_tmp_buffer`, each takes the UB above the TPipe's last buffer."""

from collections.abc import Callable, Sequence
from operator import index

from ascsim.base.dtypes import uint8
from ascsim.base.errors import KernelError
from ascsim.isa.stand_ins import Fold
from ascsim.lang.tensors import LocalTensor
from ascsim.lang.tracer import current, here
from ascsim.library import broadcast as broadcasts
from ascsim.library import reduce as reductions
from ascsim.library.reduce import ReducePattern
from ascsim.library.routine import Room
from ascsim.recorder.core import whole

__all__ = ["ReducePattern", "broadcast", "reduce_max", "reduce_min", "reduce_sum"]


def _room(given: LocalTensor | None) -> Room:
    if given is None and current().tpipe is None:
        raise KernelError("with no shared_tmp_buffer a routine takes the TPipe's spare UB. Make a TPipe, or give one.")
    tensor = current().tpipe.pop_stack_buffer(uint8) if given is None else given
    return Room(tensor.ref, tensor.get_length())


def _shape(sizes: Sequence[int]) -> tuple[int, ...]:
    return tuple(index(whole(size)) for size in sizes)


def broadcast(
    dst: LocalTensor,
    src: LocalTensor,
    dst_shape: Sequence[int],
    src_shape: Sequence[int],
    shared_tmp_buffer: LocalTensor | None = None,
    *,
    axis: int | None = None,
) -> None:
    """Repeat src along the axis on which its size is 1, which the shapes show if `axis` is left out."""
    target, source, room = _shape(dst_shape), _shape(src_shape), _room(shared_tmp_buffer)
    along = int(target[-1:] != source[-1:]) if axis is None else axis
    broadcasts.broadcast(here(), dst.ref, src.ref, target, source, along, room)


def _reduction(fold: Fold) -> Callable[..., None]:
    def call(
        dst: LocalTensor,
        src: LocalTensor,
        src_shape: Sequence[int],
        src_inner_pad: bool = True,
        shared_tmp_buffer: LocalTensor | None = None,
        *,
        pattern: ReducePattern,
        is_reuse_source: bool = False,
    ) -> None:
        """AR gives a result for each row, and RA one for each column. `is_reuse_source` lets it overwrite src."""
        scratch, shape = (src if is_reuse_source else _room(shared_tmp_buffer)).ref, _shape(src_shape)
        reductions.reduce(here(), fold, pattern, dst.ref, src.ref, scratch, shape, src_inner_pad, is_reuse_source)

    call.__name__ = call.__qualname__ = f"reduce_{fold.name.lower()}"
    return call


reduce_sum, reduce_max, reduce_min = map(_reduction, Fold)
