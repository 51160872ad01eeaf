"""Broadcasts and reductions along an axis."""

from collections.abc import Callable, Sequence

from ascsim.isa.stand_ins import Fold
from ascsim.lang.adv.operands import room_in, shape_of
from ascsim.lang.tensors import LocalTensor
from ascsim.lang.tracer import here
from ascsim.library import broadcast as broadcasts
from ascsim.library import reduce as reductions
from ascsim.library.reduce import ReducePattern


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
    target, source, room = shape_of(dst_shape), shape_of(src_shape), room_in(shared_tmp_buffer)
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
        scratch, shape = (src if is_reuse_source else room_in(shared_tmp_buffer)).ref, shape_of(src_shape)
        reductions.reduce(here(), fold, pattern, dst.ref, src.ref, scratch, shape, src_inner_pad, is_reuse_source)

    call.__name__ = call.__qualname__ = f"reduce_{fold.name.lower()}"
    return call


reduce_sum, reduce_max, reduce_min = map(_reduction, Fold)
