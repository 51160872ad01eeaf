"""From a request to the record: the split over cores, then the base block, then what L1 holds."""

import math

from ascsim.base.arith import align_up, ceildiv
from ascsim.base.dtypes import float32
from ascsim.base.errors import BuildError
from ascsim.library.matmul.config import CubeFormat
from ascsim.library.matmul.cube_tiling import TCubeTiling
from ascsim.library.matmul.tiler import intensity, three_by_three, ub
from ascsim.library.matmul.tiler.cores import split_by_blocks, tscm_bytes
from ascsim.library.matmul.tiler.l0 import Base, choose_base
from ascsim.library.matmul.tiler.l1 import Holds, choose_holds
from ascsim.library.matmul.tiler.request import (
    ROW_BYTES,
    ROWS,
    SUM_BYTES,
    Axes,
    MatrixMadType,
    MatrixTraverse,
    NoTilingError,
    Request,
    ScheduleType,
)
from ascsim.recorder.positions import TPosition

_MOST_BIAS_COLUMNS = 256  # on A2
_M_FIRST, _N_FIRST = 0, 1
_LAYOUT_FIELDS = [name for name in TCubeTiling._fields if "_layout_" in name]


def _require_fit(what: str, nbytes: int, memory: str, room: int) -> None:
    if nbytes > room:
        raise NoTilingError(f"{what} takes {nbytes} bytes of {memory}, which has {room}")


def _check_request(request: Request) -> None:
    if min(*request.shape, *request.shape_to_split) <= 0:
        raise NoTilingError(
            "M, N and K must all be set, and above 0, but they are {}, {} and {}".format(*request.shape)
        )
    if request.cores < 1:
        raise NoTilingError(f"there are {request.cores} cores to split over")
    platform, fixed = request.platform, request.fixed_base
    m, n, k = fixed.m or ROWS, fixed.n or ROWS, fixed.k or request.k_unit
    _require_fit("the fixed base block", request.a.dtype.nbytes(m * k) if fixed.m else 0, "L0A", platform.l0a)
    _require_fit("the fixed base block", request.b.dtype.nbytes(n * k) if fixed.n else 0, "L0B", platform.l0b)
    _require_fit("the base block", m * n * SUM_BYTES, "L0C", platform.l0c)
    if request.has_bias and request.is_a2 and n > _MOST_BIAS_COLUMNS:
        raise NoTilingError(f"the bias table holds {_MOST_BIAS_COLUMNS} columns, and baseN is {n}")
    if request.has_bias and request.is_310p and request.bias.is_in_l1:
        raise NoTilingError("the 310P cannot take a bias from TSCM")


def _core_shape(request: Request, parts: Axes[int]) -> Axes[int]:
    """In elements. M and N are whole fractals or more if there are several cores, and so may exceed the matrix."""
    if request.cores_to_split_over == 1:
        return request.shape_to_split
    a, b, c, total = request.a, request.b, request.c, request.fractals
    m, n, k = map(ceildiv, request.shape, parts)
    wants_lines = intensity.applies(request) or CubeFormat.NZ in (a.format, b.format)
    mostly_writes = 2 * m * n * c.dtype.bits > k * (n * a.dtype.bits + m * b.dtype.bits)

    def share(fractals: int, count: int, line: int, is_row: bool) -> int:
        in_lines = c.format == CubeFormat.NZ or (wants_lines and is_row)
        return (in_lines and intensity.share_in_lines(fractals * ROWS, count, line)) or ceildiv(fractals * ROWS, count)

    return Axes(
        share(total.m, parts.m, intensity.line_of(a), a.is_transposed),
        share(total.n, parts.n, intensity.line_of(b), not b.is_transposed or mostly_writes),
        ceildiv(total.k, parts.k) * request.k_unit if request.splits_k else k,
    )


def _order(request: Request, shape: Axes[int], base: Base, holds: Holds) -> int:
    """So that an operand which L1 holds for all of K is used up before it goes."""
    if request.config.traverse != MatrixTraverse.NOSET:
        return _M_FIRST if request.config.traverse == MatrixTraverse.FIRSTM else _N_FIRST
    a, b = holds
    a_stays, b_stays = (hold.k * request.k_unit >= shape.k for hold in holds)
    if a_stays and b_stays:
        keeping_a = shape.m + shape.n * ceildiv(shape.m, a.blocks * base.m * ROWS)
        keeping_b = shape.n + shape.m * ceildiv(shape.n, b.blocks * base.n * ROWS)
        return _N_FIRST if keeping_a < keeping_b else _M_FIRST
    return _N_FIRST if a_stays else _M_FIRST


def _for_outer_product(request: Request, k: int, order: int, base: Base, holds: Holds) -> tuple[Base, Holds]:
    """It works on two blocks of C at a time."""
    if base.k * request.k_unit < k and (request.is_mdl or (request.config.mm_config_type == 0 and request.batches)):
        raise NoTilingError(f"OUTER_PRODUCT needs all of K in one base block, and {k} does not fit")
    if 2 * base.m * base.n * ROWS * ROWS * SUM_BYTES <= request.platform.l0c:
        return base, holds
    a, b = holds
    if order == _M_FIRST:
        return base._replace(n=ceildiv(base.n, 2)), (a, b._replace(blocks=2 * b.blocks))
    return base._replace(m=ceildiv(base.m, 2)), (a._replace(blocks=2 * a.blocks), b)


def _record(request: Request, parts: Axes[int], base: Base, holds: Holds) -> TCubeTiling:
    shape, stored = _core_shape(request, parts), Axes(*(-1 if size is None else size for size in request.stored))
    order = _order(request, shape, base, holds)
    if request.config.schedule_type == ScheduleType.OUTER_PRODUCT:
        base, holds = _for_outer_product(request, shape.k, order, base, holds)
    a, b = holds
    a_steps, b_steps = ceildiv(a.k, base.k), ceildiv(b.k, base.k)
    return TCubeTiling(
        used_core_num=math.prod(parts) if request.cores_to_split_over > 1 else request.cores,
        m=stored.m,
        n=stored.n,
        k_a=stored.k,
        k_b=stored.k if request.stored_k_b is None else request.stored_k_b,
        single_core_m=shape.m,
        single_core_n=shape.n,
        single_core_k=shape.k,
        base_m=base.m * ROWS,
        base_n=base.n * ROWS,
        base_k=base.k * request.k_unit,
        depth_a1=a_steps * a.blocks * a.buffers,
        depth_b1=b_steps * b.blocks * b.buffers,
        step_m=a.blocks,
        step_n=b.blocks,
        step_k_a=a_steps,
        step_k_b=b_steps,
        is_bias=int(request.has_bias),
        iterate_order=order,
        db_l0a=base.a_buffers,
        db_l0b=base.b_buffers,
        db_l0c=base.c_buffers,
        batch_num=request.batches,
        **dict.fromkeys(("batch_m", "batch_n", "single_batch_m", "single_batch_n"), 1),
        **dict(zip(_LAYOUT_FIELDS, (*request.a_layout, *request.b_layout, *request.c_layout), strict=True)),
    )


def _for_fp32(request: Request, tiling: TCubeTiling) -> TCubeTiling:
    """Its B is padded to 16 elements of K in L1, so fewer blocks may fit, and blocks of 8 cannot be loaded together."""
    buffers, padded_k = tiling.depth_b1 // (tiling.step_k_b * tiling.step_n), align_up(tiling.base_k, ROWS)
    a_k = padded_k if request.a.is_transposed else tiling.base_k
    elements = tiling.depth_a1 * tiling.base_m * a_k + tiling.depth_b1 * tiling.base_n * padded_k
    if request.is_a2 and float32.nbytes(elements) > request.platform.l1:
        depth = max(tiling.depth_b1 * tiling.base_k // padded_k, 1)
        tiling = tiling._replace(depth_b1=depth, step_n=min(tiling.step_n, depth))
    return tiling._replace(step_k_b=1, depth_b1=tiling.step_n * buffers) if tiling.base_k < ROWS else tiling


def _with_sizes(request: Request, tiling: TCubeTiling) -> TCubeTiling:
    a, b = request.a, request.b
    l1 = 0 if a.is_in_l1 else tiling.depth_a1 * a.dtype.nbytes(tiling.base_m * tiling.base_k)
    l1 += 0 if b.is_in_l1 else tiling.depth_b1 * b.dtype.nbytes(tiling.base_n * tiling.base_k)
    l1 += tiling.base_n * request.bias_bytes if request.is_a2 and not request.bias.is_in_l1 else 0
    tiling = tiling._replace(share_l1_size=l1, share_l0c_size=tiling.base_m * tiling.base_n * SUM_BYTES)
    if not request.is_310p:
        return tiling
    return tiling._replace(
        trans_length=ub.transfer_bytes(request, tiling), share_ub_size=ub.shared_bytes(request, tiling)
    )


def _finished(request: Request, parts: Axes[int], base: Base, holds: Holds) -> TCubeTiling:
    tiling = _record(request, parts, base, holds)
    return _with_sizes(request, _for_fp32(request, tiling) if request.b.dtype == float32 else tiling)


def _check_tiling(request: Request, tiling: TCubeTiling) -> None:
    platform, c = request.platform, request.c
    _require_fit("the tiling", tiling.share_l1_size, "L1", platform.l1)
    _require_fit("the tiling", tiling.share_ub_size, "UB", platform.ub)
    m, n, k = tiling.single_core_m, tiling.single_core_n, tiling.single_core_k
    if not request.is_plain_batch:
        elements = request.batches * ((m + n) * k + n * request.has_bias)
        _require_fit(f"a batch of {request.batches}", request.a.dtype.nbytes(elements), "L1", platform.l1)
    if (
        request.is_310p
        and (c.position, c.format) == (TPosition.VECCALC, CubeFormat.ND)
        and c.dtype.nbytes(n) % ROW_BYTES
    ):
        raise NoTilingError(f"on the 310P, rows of an ND result in UB must be whole blocks, and {n} elements are not")


def _for_three_by_three(request: Request) -> TCubeTiling:
    if request.cores_to_split_over == 1:
        parts, share = split_by_blocks(request)
        base = three_by_three.fitted_base(request, choose_base(request, share))
        usual = choose_holds(request, share, base, 1)
    else:
        parts, base = three_by_three.split(request)
        usual = intensity.halves_of_l1(request, intensity.standard_block(request))
    shape = _core_shape(request, parts)
    order = _order(request, shape, base, usual)
    if math.prod(parts) > request.cores:
        m, k = three_by_three.BLOCKS * base.m * ROWS, three_by_three.BLOCKS * base.k * request.k_unit
        shape = Axes(min(m, request.shape.m), shape.n, min(k, request.shape.k))
    tiling = _finished(request, parts, base, three_by_three.holds_for(request, shape, base, usual[1].blocks))
    cores = min(tiling.used_core_num, request.cores)
    return tiling._replace(used_core_num=cores, single_core_m=shape.m, single_core_k=shape.k, iterate_order=order)


def find_tiling(request: Request) -> TCubeTiling:
    """It raises NoTilingError, with the reason, where GetTiling fails."""
    if request.mad == MatrixMadType.MXMODE:
        raise BuildError("ascsim cannot find a Matmul tiling for MatrixMadType::MXMODE")
    _check_request(request)
    if request.config.schedule_type == ScheduleType.N_BUFFER_33:
        return _for_three_by_three(request)
    if intensity.applies(request):
        return _finished(request, *intensity.plan_by_intensity(request))
    parts, share = split_by_blocks(request)
    if request.b.is_in_l1 and request.cores_to_split_over > 1:
        platform = request.platform
        request = request._replace(platform=platform._replace(l1=platform.l1 - tscm_bytes(request, share)))
    base = choose_base(request, share)
    tiling = _finished(request, parts, base, choose_holds(request, share, base, parts.k))
    _check_tiling(request, tiling)
    return tiling


def can_avoid_l1_conflicts(request: Request, tiling: TCubeTiling) -> bool:
    """Whether each buffer of A and of B can have a half of L1, which is a bank, to itself."""
    a, b = request.a, request.b
    if not request.is_mdl or any(
        each.position != TPosition.GM for each in (a, b, request.bias)[: 2 + request.has_bias]
    ):
        return False
    first, second = tiling.base_n * SUM_BYTES * request.has_bias, tiling.base_n * request.scale_bytes
    for matrix, rows, blocks, depth, is_along_k in (
        (a, tiling.base_m, tiling.step_m * tiling.step_k_a, tiling.depth_a1, not a.is_transposed),
        (b, tiling.base_n, tiling.step_n * tiling.step_k_b, tiling.depth_b1, b.is_transposed),
    ):
        nbytes = blocks * intensity.padded_block_bytes(matrix, rows, tiling.base_k, is_along_k)
        first, second = first + nbytes, second + nbytes * (depth // blocks % 2 == 0)
    return max(first, second) <= request.platform.l1 // 2
