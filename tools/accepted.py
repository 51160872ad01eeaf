"""What each instruction accepts. It is found by putting every type to the Op's own encoder and rule of types."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import product
from typing import Any, NamedTuple

from attrs import evolve

from ascsim import load_chip
from ascsim.base.dtypes import ALL_TYPES, DataType, float16, int8, uint8, uint64
from ascsim.hardware.chip import Chip
from ascsim.isa import Op
from ascsim.isa.architecture import architecture_of
from ascsim.isa.block_loads import BlockFields, SquareFieldsV2
from ascsim.isa.casts import Rounding
from ascsim.isa.comparisons import Comparison
from ascsim.isa.copies import Bursts, Nd2NzFields, Pads
from ascsim.isa.cube import MmadFields
from ascsim.isa.enums import CMPMODE, QuantModes, ReduceOrder, RoundMode
from ascsim.isa.fills import FillFields
from ascsim.isa.img2col import FeatureMap, ImageFields, ImageRegisters, Repeats
from ascsim.isa.lanes import Extent
from ascsim.isa.loads import LoadDataFields, SquareFields
from ascsim.isa.moves import GmAccess
from ascsim.isa.op import Encoding, Ref
from ascsim.isa.sums import BlockMode, DeqScale, Enhanced
from ascsim.isa.types import Path, Paths, Types
from ascsim.isa.write_out import SIGNED_AT
from ascsim.isa.write_out_layouts import FixpipeFields
from ascsim.program.instruction import Buffer, Instruction, Kind, Lanes, Memory, Pipe
from ascsim.program.opcode import Trait

CHIPS = {architecture_of(chip).name: chip for chip in map(load_chip, ("910B3", "310P3", "950PR"))}

_Build = Callable[[Encoding, Ref, Ref], Instruction | None]
"""Makes one form of an instruction, from its target and its source."""


class Trial(NamedTuple):
    """The ways in which one Op is tried."""

    forms: Mapping[str, _Build]  # by what tells each from the others
    paths: Sequence[Path] = (("UB", "UB"),)  # unless its rule of types lists them
    converts: bool = False  # whether its target may have another type than its source


class Accepted(NamedTuple):
    architecture: str
    form: str
    types: str  # one name, or `source>target`
    needs_count: bool
    instruction: Instruction


def _ref(memory: Memory, dtype: DataType) -> Ref:
    return Ref(Buffer(memory, memory, 0, 1 << 14, "static"), 0, dtype)


def _encoded(arguments: Callable[[Ref, Ref], tuple[Any, ...]]) -> _Build:
    return lambda call, dst, src: call.op.encode(call, *arguments(dst, src))


def _with(*rest: Any) -> _Build:
    return _encoded(lambda dst, src: (dst, src, *rest))


def _copy(*rest: Any, paths: Sequence[Path] = (), converts: bool = False) -> Trial:
    return Trial({"": _with(GmAccess(), *rest)}, paths, converts)


def _lanewise(params: object = None, sources: int = 1) -> _Build:
    """With no encoder, for what leaves all to its rule of types."""
    lanes = Lanes(1, 64, 64, counted=True)
    return lambda call, dst, src: Instruction(
        call.op, Kind.COMPUTE, Pipe.V, dst.elements(64), (src.elements(64),) * sources, params, lanes
    )


def _reduction(*orders: ReduceOrder, converts: bool = False) -> Trial:
    forms = {order.name * (len(orders) > 1): _with(Extent(8, 1), 1, (1, 8), order) for order in orders}
    return Trial(forms, converts=converts)


def _product(right: DataType | None = None, has_bias: bool = False) -> _Build:
    fields = MmadFields(16, 16, 64, 0, from_table=False, from_zero=not has_bias)
    return _encoded(
        lambda dst, a: (
            dst,
            a,
            _ref("L0B", right or a.dtype),
            _ref("BT", dst.dtype) if has_bias else None,
            fields,
            None,
        )
    )


def _write_out(mode: QuantModes) -> _Build:
    def arguments(dst: Ref, src: Ref) -> tuple[Any, ...]:
        one = 0x3F80_0000 | (dst.dtype is int8) << SIGNED_AT
        scales = _ref("L1", uint64) if mode.name.startswith("V") else None
        return dst, src, GmAccess(), scales, None, FixpipeFields(32, 16, 16, 32, mode, one, 1, 0, 0, False, 0, False)

    return _encoded(arguments)


def _unrolling(transposed: bool) -> _Build:
    fields = ImageFields(64, 64, 16, 0, 0, 1, 1, 1, 1, 1, 1, transposed, 0, 0, 0)
    return _with(fields, ImageRegisters(FeatureMap(4, 4, 0, 0, 0, 0), 0, Repeats(dst_stride=4), 0))


def _both_ways(build: Callable[[bool], _Build], paths: Sequence[Path] = ()) -> Trial:
    return Trial({"plain": build(False), "transposed": build(True)}, paths)


_TO_L0: Sequence[Path] = ("L1", "L0A"), ("L1", "L0B")
_BURST, _MATRIX = Bursts(1, 2, 0, 0), BlockMode.BLOCK_MODE_MATRIX
_COMPARISON = Trial({mode.name: _lanewise(Comparison(mode)) for mode in CMPMODE})
_ONLY_VALUE = ReduceOrder.ORDER_ONLY_VALUE

# The Ops that are not in here work within UB, and their rule of types says all.
_TRIALS = {
    "cast": Trial({mode.name.removeprefix("CAST_"): _lanewise(Rounding(mode)) for mode in RoundMode}, converts=True),
    **dict.fromkeys(["compare", "compare_scalar"], _COMPARISON),
    **dict.fromkeys(["duplicate", "create_vec_index"], Trial({"": _lanewise(sources=0)})),
    "transpose": Trial({"16 x 16": _with(16, 16), "other sizes": _with(32, 32)}),
    "whole_reduce_sum": _reduction(_ONLY_VALUE, converts=True),
    **{f"whole_reduce_{fold}": _reduction(*ReduceOrder) for fold in ("max", "min")},
    **{f"block_reduce_{fold}": _reduction(_ONLY_VALUE) for fold in ("sum", "max", "min")},
    "pair_reduce_sum": _reduction(_ONLY_VALUE),
    "set_cmp_mask": Trial({"": _with()}, [("UB", "CMP")]),
    "get_cmp_mask": Trial({"": _with()}, [("CMP", "UB")]),
    "data_copy": _copy(_BURST),
    "load_bias": _copy(_BURST, paths=[("L1", "BT")], converts=True),
    "nd2nz": _copy(Nd2NzFields(1, 16, 64, 0, 64, 16, 1, 0)),
    "data_copy_pad": _copy(Bursts(1, 32, 0, 0), True, Pads()),
    "load_data": _both_ways(lambda turns: _with(GmAccess(), LoadDataFields(0, 1, 1, 0, 0, turns))),
    "load_data_v2": _both_ways(lambda turns: _with(GmAccess(), BlockFields(0, 0, 4, 4, 4, 4, turns, 0))),
    "load_data_3d": _both_ways(_unrolling, _TO_L0),
    "load_tile": _both_ways(lambda turns: _with(GmAccess(), 64, 64, 64, turns), _TO_L0),
    "load_data_with_transpose": _copy(SquareFields(0, 1, 1, 0, 0, False)),
    "load_data_with_transpose_v2": _copy(SquareFieldsV2(0, 1, 1, 0, 0, 0, False)),
    "load_sparse_indices": Trial({"": _encoded(lambda _, indices: (_ref("L0B", int8), indices, 0, 1))}),
    "copy_scales": _copy(16, 2, 2, paths=[("GM", "L1")]),
    "load_scales": _copy(16, 64, 2, paths=_TO_L0),
    "load_fixpipe_buffer": _copy(_BURST),
    "fill": Trial(
        {"": _encoded(lambda dst, _: (dst, FillFields(1, 1, 0, 0)))}, [("L1", "L1"), ("L0A", "L0A"), ("L0B", "L0B")]
    ),
    "mmad": Trial(
        {"plain": _product(), "by a filter of int8": _product(int8), "with a bias": _product(has_bias=True)},
        [("L0A", "L0C")],
        converts=True,
    ),
    "mmad_with_sparse": Trial(
        {"": _encoded(lambda dst, a: (dst, a, _ref("L0B", a.dtype), MmadFields(16, 16, 64, 0, False, True)))},
        [("L0A", "L0C")],
        converts=True,
    ),
    "fixpipe": Trial(
        {mode.name: _write_out(mode) for mode in QuantModes},
        [("L0C", "GM"), ("L0C", "L1"), ("L0C", "UB")],
        converts=True,
    ),
    "copy_from_l0c": Trial(
        {mode.name: _with(_BURST, Enhanced(_MATRIX, mode), _ref("UB", float16)) for mode in DeqScale},
        [("L0C", "UB")],
        converts=True,
    ),
    "copy_to_l0c": Trial({"": _with(_BURST, Enhanced(_MATRIX))}, [("UB", "L0C")], converts=True),
    "broad_cast_vec_to_mm": Trial({"": _with(_BURST)}, [("UB", "L0C")], converts=True),
}


def _trial_of(op: Op) -> Trial | None:
    if trial := _TRIALS.get(op.name):
        return trial._replace(paths=list(op.types.table)) if isinstance(op.types, Paths) else trial
    if not op.operands or op.pipes == (Pipe.S,):
        return None
    if not isinstance(op.types, Types) or op.pipes != (Pipe.V,):
        raise LookupError(f"{op} needs a Trial in {__name__}")
    converts = any(">" in op.types.table[architecture_of(chip)] for chip in CHIPS.values())
    return Trial({"": _lanewise()}, converts=converts)


def _pairs(op: Op, trial: Trial, source: Memory) -> Iterator[tuple[DataType, DataType]]:
    for dtype in ALL_TYPES:
        if not trial.converts:
            yield dtype, uint8 if Trait.WRITES_BITS in op.traits else dtype
        elif source != "L0C" or dtype.bits in (16, 32):  # no sums have another width, and trying them all is slow
            yield from product([dtype], ALL_TYPES)


def _legal(op: Op, chip: Chip, build: _Build, dst: Ref, src: Ref) -> Instruction | None:
    call = Encoding(op, chip, {})
    instruction = build(call, dst, src)
    return None if call.faults or instruction is None or op.types(instruction, chip) else instruction


def _needs_count(op: Op, instruction: Instruction, chip: Chip) -> bool:
    lanes = instruction.lanes
    return bool(lanes and op.types(evolve(instruction, lanes=lanes._replace(counted=False)), chip))


def accepted(op: Op) -> Iterator[Accepted]:
    """Nothing, for an instruction that only orders others or runs on the scalar pipe."""
    if (trial := _trial_of(op)) is None:
        return
    for (source, target), (form, build) in product(trial.paths, trial.forms.items()):
        for given, made in _pairs(op, trial, source):
            types = f"{given}>{made}" if trial.converts and given is not made else given.name
            dst, src = _ref(target, made), _ref(source, given)
            for name, chip in CHIPS.items():
                if instruction := _legal(op, chip, build, dst, src):
                    yield Accepted(name, form, types, _needs_count(op, instruction, chip), instruction)
