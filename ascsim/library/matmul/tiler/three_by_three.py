"""ScheduleType::N_BUFFER_33, in which a core's part of A is at most 3 x 3 base blocks, and stays in L1."""

from collections.abc import Iterator

from ascsim.base.arith import ceildiv
from ascsim.hardware.fractals import FRACTAL_BYTES
from ascsim.library.matmul.tiler import intensity
from ascsim.library.matmul.tiler.l0 import Base
from ascsim.library.matmul.tiler.l1 import Hold, Holds
from ascsim.library.matmul.tiler.request import ROWS, SUM_BYTES, Axes, NoTilingError, Request

BLOCKS = 3


def split(request: Request) -> tuple[Axes[int], Base]:
    """Over several cores. There may be more parts than cores, and then the kernel has to loop."""
    (m, n, k), block = request.shape, intensity.standard_block(request)
    along_m, along_k = ceildiv(m, BLOCKS * block.m), ceildiv(k, BLOCKS * block.k)
    if along_k > 1 and not request.splits_k:
        raise NoTilingError(f"N_BUFFER_33 takes a K of {BLOCKS * block.k} on a core. Call EnableMultiCoreSplitK")
    most = min(n // block.n, request.cores // (along_m * along_k)) + 1
    parts = intensity.densest(request, (Axes(along_m, along_n, along_k) for along_n in range(1, most + 1)))
    return parts, Base(block.m // ROWS, block.n // ROWS, block.k // request.k_unit)


def _smaller(size: int, total: int) -> Iterator[int]:
    """The size, and then those that cut the total into more blocks."""
    size = max(size, ceildiv(total, BLOCKS))
    yield size
    yield from (ceildiv(total, count) for count in range(ceildiv(total, size) + 1, BLOCKS + 1))


def fitted_base(request: Request, base: Base) -> Base:
    """For one core: grown until three span M and K, and then cut back until L0 holds it."""
    total, platform, fixed = request.fractals, request.platform, request.fixed_base
    l0a, l0b = platform.l0a // FRACTAL_BYTES, platform.l0b // FRACTAL_BYTES
    l0c = platform.l0c // (ROWS * ROWS * SUM_BYTES)
    for k in _smaller(base.k, total.k):
        for m in _smaller(base.m, total.m):
            n = base.n if fixed.n else min(base.n, l0b // k, l0c // m)
            if n and m * k <= l0a and n * k <= l0b and m * n <= l0c and (m == base.m or not fixed.m):
                return Base(m, n, k, min(l0a // (m * k), 2), min(l0b // (n * k), 2), min(l0c // (m * n), 2))
    raise NoTilingError("N_BUFFER_33 needs a core's M and K to be 3 base blocks at most, and no such block fits L0")


def holds_for(request: Request, shape: Axes[int], base: Base, blocks_of_b: int) -> Holds:
    """All of A, and up to so many blocks of B along N."""
    a = Hold(ceildiv(shape.k, base.k * request.k_unit) * base.k, ceildiv(shape.m, base.m * ROWS))
    room = request.platform.l1 - a.k * a.blocks * base.m * FRACTAL_BYTES - base.n * ROWS * request.bias_bytes
    blocks = min(blocks_of_b, room // (base.n * (a.k * FRACTAL_BYTES + ROWS * request.scale_bytes)))
    if blocks < 1:
        raise NoTilingError(f"{request.platform.l1} bytes of L1 do not hold the blocks of N_BUFFER_33")
    return a, Hold(a.k, blocks // 2, buffers=2) if blocks > 1 else Hold(a.k)
