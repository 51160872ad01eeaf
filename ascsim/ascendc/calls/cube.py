"""The cube chain: into L1 and L0, the multiply, the write-out, and the registers that they read."""

from collections.abc import Callable
from functools import partial
from typing import Any

from ascsim.ascendc.calls.bench import Bench, Fields, Tensor, as_reply, handles, lacking, member, sides
from ascsim.isa import block_loads, loads
from ascsim.isa.cube import MmadFields
from ascsim.isa.enums import QuantModes
from ascsim.isa.fills import FillFields
from ascsim.isa.img2col import FeatureMap, Repeats
from ascsim.isa.op import Op, Ref
from ascsim.isa.write_out_layouts import CO2Layout, FixpipeFields
from ascsim.recorder import cube_moves, cube_registers, moves, unit_flags
from ascsim.recorder.state import Matrices


def _load(op: Op, record: Callable[..., object], bench: Bench, dst: Tensor, src: Tensor, fields: Fields) -> None:
    moves.copy(bench.core, op, *sides(dst, src), (record(*fields),))


for _op, _record in (
    (loads.LOAD_DATA, loads.LoadDataFields),
    (loads.LOAD_DATA_WITH_TRANSPOSE, loads.SquareFields),
    (block_loads.LOAD_DATA_V2, block_loads.BlockFields),
    (block_loads.LOAD_DATA_WITH_TRANSPOSE_V2, block_loads.SquareFieldsV2),
):
    handles(_op.name)(partial(_load, _op, _record))


def _bits(value: Any, tensor: Ref) -> int:
    """Of one element, or of a byte of two."""
    bits = as_reply(value, tensor.dtype).value
    return (bits & 15) * 0x11 if tensor.dtype.bits == 4 else bits


@handles()
def load_3d(bench: Bench, dst: Ref, src: Ref, given: Fields, *switches: bool) -> None:
    fields = cube_moves.Load3dFields(*given[0], *given[1:])
    cube_moves.load_3d(bench.core, dst, src, fields._replace(padding_bits=_bits(fields.padding_bits, src)), *switches)


@handles()
def load_3d_pro(bench: Bench, dst: Ref, src: Ref, fields: Fields) -> None:
    cube_moves.load_3d_pro(bench.core, dst, src, cube_moves.Load3dProFields(*fields))


@handles()
def load_sparse(bench: Bench, dst: Ref, src: Ref, indices: Ref, fields: Fields) -> None:
    cube_moves.load_sparse(bench.core, dst, src, indices, loads.LoadDataFields(*fields))


@handles()
def fill(bench: Bench, dst: Ref, given: Fields) -> None:
    fields = FillFields(*given)
    cube_moves.fill(bench.core, dst, fields._replace(value_bits=_bits(fields.value_bits, dst)))


def _mmad_fields(given: Fields) -> MmadFields:
    count = len(MmadFields._fields)
    if any(given[count:]):
        raise lacking("Mmad with fmOffset, enSsparse or Winograd")
    return MmadFields(*given[:count])


@handles()
def mmad(bench: Bench, dst: Ref, a: Ref, b: Ref, bias: Ref | None, fields: Fields) -> None:
    unit_flags.mmad(bench.core, dst, a, b, bias, _mmad_fields(fields))


@handles()
def mmad_with_sparse(bench: Bench, dst: Ref, a: Ref, b: Ref, fields: Fields) -> None:
    unit_flags.mmad_with_sparse(bench.core, dst, a, b, _mmad_fields(fields))


@handles()
def fixpipe(bench: Bench, dst: Tensor, src: Ref, scales: Ref | None, given: Fields) -> None:
    fields = FixpipeFields(*given)
    fields = fields._replace(quant=member(QuantModes, fields.quant), layout=CO2Layout(fields.layout))
    unit_flags.fixpipe(bench.core, *sides(dst, src), scales, fields)


@handles()
def copy_out(bench: Bench, dst: Tensor, src: Ref, given: Fields) -> None:
    *own, clips, combines, _ = given
    if clips or combines:
        raise lacking("DataCopy with clipReluPre or eltWiseOp")
    fields = cube_moves.CopyOutFields(*own)
    cube_moves.copy_out(bench.core, *sides(dst, src), fields._replace(quant=member(QuantModes, fields.quant)))


for _setter in (
    cube_registers.set_padding,
    cube_registers.set_boundary,
    cube_registers.set_hf32,
    cube_registers.set_hf32_rounding,
    cube_registers.set_quant_word,
    cube_registers.set_fixpipe_config,
):
    handles(_setter.__name__)(lambda bench, *args, setter=_setter: setter(bench.core, *args))


@handles()
def set_feature_map(bench: Bench, fields: Fields, is_right: bool) -> None:
    cube_registers.set_feature_map(bench.core, FeatureMap(*fields), is_right)


@handles()
def set_repeats(bench: Bench, fields: Fields, with_stride: bool) -> None:
    setter = cube_registers.set_repeats_with_stride if with_stride else cube_registers.set_repeats
    setter(bench.core, Repeats(*fields))


@handles()
def set_matrices(bench: Bench, *fields: int) -> None:
    cube_registers.set_matrices(bench.core, Matrices(*fields))
