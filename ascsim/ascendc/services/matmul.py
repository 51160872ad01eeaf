"""Matmul's tiling, for the classes in ascsim/library/matmul_tilers.h."""

from collections.abc import Iterator
from enum import IntEnum
from itertools import islice
from typing import TypeVar

from ascsim.ascendc.building.build import TARGETS
from ascsim.ascendc.services.registry import service
from ascsim.base import dtypes
from ascsim.hardware.chip import Chip
from ascsim.library.matmul.config import CubeFormat
from ascsim.library.matmul.tiler.classes import sizes_or_unset
from ascsim.library.matmul.tiler.request import (
    DequantType,
    Layout,
    MatmulConfigParams,
    Matrix,
    MatrixMadType,
    MatrixTraverse,
    NoTilingError,
    Platform,
    Request,
    ScheduleType,
)
from ascsim.library.matmul.tiler.search import can_avoid_l1_conflicts, find_tiling
from ascsim.recorder.positions import TPosition

E = TypeVar("E", bound=IntEnum)

_FAMILIES = {target.arch: family for family, target in TARGETS.items()}
_TYPE_NUMBERS = {
    dtypes.float32: (0,),
    dtypes.float16: (1,),
    dtypes.int8: (2,),
    dtypes.int32: (3,),
    dtypes.uint8: (4,),
    dtypes.int16: (6,),
    dtypes.uint16: (7,),
    dtypes.uint32: (8,),
    dtypes.int64: (9,),
    dtypes.uint64: (10,),
    dtypes.bfloat16: (27, 33),
    dtypes.int4: (29,),
    dtypes.mxfp8: (34, 35, 36, 38),  # the search cares only for the width of these
    dtypes.mxfp4: (37, 39),
}
_TYPES = {number: dtype for dtype, numbers in _TYPE_NUMBERS.items() for number in numbers}


def _matrix(name: str, numbers: Iterator[int]) -> Matrix:
    position, layout, dtype, is_transposed = islice(numbers, 4)
    try:
        return Matrix(TPosition(position), CubeFormat(layout), _TYPES[dtype], bool(is_transposed))
    except (KeyError, ValueError):
        raise NoTilingError(
            f"{name} cannot have TPosition {position}, CubeFormat {layout} and DataType {dtype}"
        ) from None


def _member(kind: type[E], number: int) -> E:
    if number not in list(kind):
        raise NoTilingError(f"{number} is not a {kind.__name__}")
    return kind(number)


def _config(numbers: Iterator[int]) -> MatmulConfigParams:
    template, caches, schedule, traverse, uses_ub = islice(numbers, 5)
    order = _member(ScheduleType, schedule), _member(MatrixTraverse, traverse)
    return MatmulConfigParams(template, bool(caches), *order, bool(uses_ub))


def _request(numbers: Iterator[int]) -> Request:
    """In the order of `MatmulApiTilingBase::request`."""
    return Request(
        platform=Platform(_FAMILIES[next(numbers)], *islice(numbers, 6)),
        a=_matrix("A", numbers),
        b=_matrix("B", numbers),
        c=_matrix("C", numbers),
        bias=_matrix("the bias", numbers),
        stored=sizes_or_unset(*islice(numbers, 3)),
        given=sizes_or_unset(*islice(numbers, 3)),
        fixed_share=sizes_or_unset(*islice(numbers, 3)),
        fixed_base=sizes_or_unset(*islice(numbers, 3)),
        a_layout=Layout(*islice(numbers, 5)),
        b_layout=Layout(*islice(numbers, 5)),
        c_layout=Layout(*islice(numbers, 5)),
        config=_config(numbers),
        stored_k_b=next(numbers),
        has_bias=bool(next(numbers)),
        cores=next(numbers),
        splits_k=bool(next(numbers)),
        share_n_multiple=next(numbers),
        is_sparse=bool(next(numbers)),
        dequant=_member(DequantType, next(numbers)),
        mad=_member(MatrixMadType, next(numbers)),
        batches=next(numbers),
        is_plain_batch=bool(next(numbers)),
    )


@service
def matmul_tiling(chip: Chip, *numbers: int) -> tuple[int, ...]:
    """The record, the answer to EnableL1BankConflictOptimise, and 0. Or the bytes of the reason, and -1."""
    try:
        request = _request(iter(numbers))
        tiling = find_tiling(request)
    except NoTilingError as error:
        return *str(error).encode(), -1
    return *tiling, can_avoid_l1_conflicts(request, tiling), 0
