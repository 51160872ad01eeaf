"""DataCopy and DataCopyPad."""

from typing import Any

from ascsim.ascendc.calls.bench import Bench, Effect, Fields, Tensor, handles, lacking, sides
from ascsim.base.dtypes import int4, int8
from ascsim.isa.copies import ND2NZ, Bursts, Nd2NzFields, Pads, plain_copy
from ascsim.isa.fixpipe_buffer import LOAD_FIXPIPE_BUFFER
from ascsim.isa.op import Op, Ref
from ascsim.isa.sums import BROADCAST_TO_L0C, Enhanced
from ascsim.library import staged_nd2nz, strided_copies
from ascsim.library.matmul.desk import desk_of
from ascsim.library.matmul.places import Place
from ascsim.recorder import moves


def _copy(bench: Bench, op: Op, target: Ref, source: Ref, gm: moves.InGm | None, how: Any) -> None:
    """The client of a Matmul has its cube core make the copies to L1."""
    if target.memory == "L1" and (desk := desk_of(bench.core)):
        bench.effect = Effect.EACH_TIME
        desk.copy_in(bench.core, op, target, Place(source, *gm or ()), how)
    else:
        moves.copy(bench.core, op, target, source, gm, (how,))


@handles()
def data_copy(
    bench: Bench, dst: Tensor, src: Tensor, how: int | Fields, more: Fields = (), table: Ref | None = None
) -> None:
    target, source, gm = sides(dst, src)
    amount = Bursts(*how) if isinstance(how, tuple) else how
    if moves.is_between_l0c_and_ub(bench.core, target, source):
        moves.copy_sums(bench.core, target, source, amount, Enhanced._make((more or Enhanced())[:5]), table)
        return
    op = LOAD_FIXPIPE_BUFFER if target.memory == "FB" else plain_copy(target, source)
    _copy(bench, op, target, source, gm, amount)


@handles()
def nd2nz(bench: Bench, dst: Tensor, src: Tensor, fields: Fields) -> None:
    target, source, gm = sides(dst, src)
    if source.dtype is int4:  # whose sizes the library takes in bytes
        target, source = target._replace(dtype=int8), source._replace(dtype=int8)
    if gm and staged_nd2nz.is_staged(bench.core, target, source):
        staged_nd2nz.copy(bench.core, target, source, gm, Nd2NzFields(*fields))
    else:
        _copy(bench, ND2NZ, target, source, gm, Nd2NzFields(*fields))


@handles()
def broad_cast_vec_to_mm(bench: Bench, dst: Ref, src: Ref, *bursts: int) -> None:
    bench.core.issue(BROADCAST_TO_L0C, (dst, src, Bursts(*bursts)))


@handles()
def data_copy_pad(
    bench: Bench, dst: Tensor, src: Tensor, is_compact: int, bursts: Fields, is_wide: bool, pads: tuple[Any, ...] = ()
) -> None:
    if is_compact:
        raise lacking("DataCopyPad with PaddingMode::Compact")
    value = pads[3] if pads else 0
    moves.padded_copy(bench.core, *sides(dst, src), Bursts(*bursts[:4]), is_wide, Pads(*pads[:3]), value)


@handles()
def copy_slices(bench: Bench, dst: Tensor, src: Tensor, dims: int, *slices: tuple[Fields, ...]) -> None:
    targets, sources = ([strided_copies.Slice(*fields) for fields in side[:dims]] for side in slices)
    strided_copies.copy_slices(bench.core, *sides(dst, src), targets, sources)


@handles()
def copy_nz_to_nd(bench: Bench, dst: Tensor, src: Tensor, fields: Fields) -> None:
    strided_copies.copy_nz_to_nd(bench.core, *sides(dst, src), strided_copies.Nz2NdFields(*fields))
