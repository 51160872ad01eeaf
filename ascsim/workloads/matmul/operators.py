"""The default mappings of a plain matmul: as MatMulV3 and QuantBatchMatmulV3, in ops-nn.

The thresholds are those of matmul_v3_base_tiling.cpp, quant_batch_matmul_v3_basic_tiling.cpp and, for the 950,
base_block_calculator.cpp. Small shapes mostly go to a tiling that is not public, and `searched` stands in for it.
"""

from itertools import product
from typing import NamedTuple

from attrs import evolve

from ascsim.base.arith import align_up, ceildiv
from ascsim.workloads.cube_moves import MAX_PITCH

from .searched import searched
from .tiling import Choices, Host, nest, strips

_SHORT, _LONG = 128, 256  # the sides of the base tile
_L2_SHARE = 100 / 192  # that the operands and the output of one window may fill
_ROWS_LOADED_WELL = frozenset({32, 64, 96, 128, 160, 192, 224, 384})  # bytes, besides the multiples of 256


def a2_plain(host: Host) -> Choices:
    problem = host.problem
    is_large = min(host.m, problem.n) >= _LONG and _tiles(host, _SHORT, _LONG) >= host.cores
    if not _is_free(host):
        choices = searched(host)
    elif problem.input.is_float:
        choices = _large(host) if is_large else _small(host)
    else:
        choices = searched(_with_tile(host, align_up(host.m, 16), _decode_width(host)) if _decodes(host) else host)
    base_m, base_n = choices["base_m"], choices["base_n"]
    choices |= {"scheduler": "windows", "window": _window(host, base_m, base_n), "to_nz": _to_nz(host, base_m)}
    choices["shuffle_k"] = _staggers_k(host)
    return choices | (_dequantising(host, choices) if problem.dequant else {})


def plain_950(host: Host) -> Choices:
    """For int8, the largest tile if that gives every core one. The tail split then evens out the last round."""
    is_large = min(host.m, host.problem.n) >= _LONG and _tiles(host, _LONG, _LONG) >= host.cores
    is_fixed = is_large and host.problem.dtype == "int8" and _is_free(host, _LONG * _LONG)
    return searched(_with_tile(host, _LONG, _LONG) if is_fixed else host)


def _is_free(host: Host, sums: int = _SHORT * _LONG) -> bool:
    """Whether the user has left the tile and its room to the operator, on a chip that can hold it."""
    keys = "base_m", "base_n", "base_k", "k_l1_a", "k_l1_b", "l1_buffers", "l0c_buffers"
    return 4 * sums <= host.platform.l0c_bytes and not any(getattr(host.wanted, key) for key in keys)


def _with_tile(host: Host, base_m: int, base_n: int) -> Host:
    return evolve(host, wanted=evolve(host.wanted, base_m=base_m, base_n=base_n))


def _tiles(host: Host, base_m: int, base_n: int) -> int:
    return ceildiv(host.m, base_m) * ceildiv(host.problem.n, base_n)


def _large(host: Host) -> Choices:
    """A and B have half of L1 each. To make room for a bias, the narrower gives up half of its share."""
    base_m, base_n = (_LONG, _SHORT) if _is_tall(host) else (_SHORT, _LONG)
    base_k = host.deepest_step(base_m, base_n)
    slot, halved = host.l1_bytes // 4, 1 + host.problem.bias
    a, b = host.step_bytes(base_m, base_n, base_k)
    steps = (slot // a // halved, slot // b) if base_m < base_n else (slot // a, slot // b // halved)
    return strips((_evened(host, base_m, base_n), base_n, base_k), *nest(*steps))


def _small(host: Host) -> Choices:
    """Tilings recorded from MatMulV2 step through a tile of one fractal by 128 of k."""
    choices = searched(host)
    if choices["base_m"] == choices["base_n"] == 16:
        return searched(evolve(host, wanted=evolve(host.wanted, base_k=min(choices["base_k"], 128))))
    return choices


def _staggers_k(host: Host) -> bool:
    """QuantBatchMatmulV3 always does. So does MatMulV2, to whose tiling MatMulV3 hands problems of few rows."""
    return not host.problem.input.is_float or host.m <= _SHORT


def _is_tall(host: Host) -> bool:
    """Whether the tile's long side lies along m."""
    problem, m, n = host.problem, host.m, host.problem.n
    if problem.trans_a == problem.trans_b or problem.format_b == "NZ":
        return problem.trans_a and problem.trans_b
    if min(m, n) < host.cores // 2 * _LONG:
        return m > n
    return ceildiv(m, _LONG) * n + ceildiv(n, _SHORT) * m < ceildiv(m, _SHORT) * n + ceildiv(n, _LONG) * m


def _evened(host: Host, base_m: int, base_n: int) -> int:
    """Only on 24 cores: lower tiles fill the last of a few rounds, or even out a few bands."""
    if host.cores != 24 or host.problem.trans_a:
        return base_m
    tiles = _tiles(host, base_m, base_n)
    if tiles < 4 * host.cores:
        return align_up(ceildiv(host.m, align_up(tiles, host.cores) // ceildiv(host.problem.n, base_n)), 16)
    return align_up(ceildiv(host.m, ceildiv(host.m, base_m)), 16) if host.m <= 672 else base_m


class _Cut(NamedTuple):
    """One axis of the output, cut into windows."""

    length: int  # of a window
    sharers: int  # the cores that read one strip at the same time, in the last window


def _cuts(extent: int, base: int, cores: int, most_sharers: int) -> list[_Cut]:
    counts = (max(1, extent // (base * tiles)) for tiles in range(cores, max(1, cores // most_sharers) - 1, -1))
    lengths = dict.fromkeys(align_up(ceildiv(extent, count), base) for count in counts)
    cuts = (_Cut(length, ceildiv(cores, ceildiv((extent - 1) % length + 1, base))) for length in lengths)
    return [cut for cut in cuts if cut.sharers <= most_sharers]


def _window(host: Host, base_m: int, base_n: int) -> tuple[int, int]:
    """All of a problem that fits L2. Else a part that fits, in which few cores share a strip; or else one round."""
    problem, cores, room = host.problem, host.cores, _L2_SHARE * host.platform.l2_bytes

    def fits(m: int, n: int) -> bool:
        return host.nbytes((m + n) * host.k) + problem.output.nbytes(m * n) <= room

    if fits(host.m, problem.n):
        return ceildiv(host.m, base_m), ceildiv(problem.n, base_n)
    window = 4, max(1, cores // 4)
    most, fewer = (5, 4) if cores == 20 else (6, 3)
    is_wide, best = base_n >= base_m, (cores, cores)
    downs = _cuts(host.m, base_m, cores, fewer if is_wide and problem.trans_a else most)
    acrosses = _cuts(problem.n, base_n, cores, most if is_wide or problem.trans_b else fewer)
    pairs = [(down, across) for across, down in product(acrosses, downs)] if is_wide else product(downs, acrosses)
    for down, across in pairs:
        if fits(down.length, across.length) and down.sharers <= best[0] and across.sharers <= best[1]:
            window, best = (down.length // base_m, across.length // base_n), (down.sharers, across.sharers)
    return window


def _to_nz(host: Host, base_m: int) -> str:
    """Operands whose rows load slowly. With one band of tiles the weights are read once, so nothing is gained."""
    problem = host.problem
    if problem.input.bits != 16 or host.m <= base_m:
        return "none"

    def is_awkward(width: int, stored: str | None) -> bool:
        return stored != "NZ" and (width > MAX_PITCH or (2 * width % 256 > 0 and 2 * width not in _ROWS_LOADED_WELL))

    a = is_awkward(host.m if problem.trans_a else host.k, problem.format_a)
    b = is_awkward(host.k if problem.trans_b else problem.n, problem.format_b)
    return "both" if a and b else "a" if a else "b" if b else "none"


def _has_usual_layout(host: Host) -> bool:
    return host.problem.format_b == "NZ" and not (host.problem.trans_a or host.problem.trans_b)


def _decodes(host: Host) -> bool:
    return host.m <= 64 and host.k % 128 == 0 and _has_usual_layout(host)


def _decode_width(host: Host) -> int:
    """One tile for each core, unless that would be too wide."""
    share = align_up(ceildiv(host.problem.n, host.cores), 32)
    return max(64, share) if share <= (_LONG if host.problem.bias else 512) else _LONG


def _dequantising(host: Host, tile: Choices) -> Choices:
    """One vector core for each cube core, unless there are token scales and many tiles with a short k.

    Only the kernel that needs no vector core turns the unit flag on.
    """
    problem, m, k = host.problem, host.m, host.k
    if k <= 1152:
        is_busy = _tiles(host, tile["base_m"], tile["base_n"]) >= 682
    else:
        is_busy = k <= 1536 and m >= 12_544 and problem.n >= 1280
    vector_cores = 2 if is_busy and _has_usual_layout(host) and problem.dequant == "per_token" else 1
    vector_cores = min(tile["aiv_per_aic"], vector_cores)
    return {"aiv_per_aic": vector_cores, "unit_flag": not vector_cores, "workspace_slots": 2, "l2_bypass": "auto"}
