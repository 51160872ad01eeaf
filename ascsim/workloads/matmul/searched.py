"""Our own tiling, for shapes and chips whose operator has none that is public or that we follow."""

from ascsim.base.arith import align_up, ceildiv
from ascsim.hardware.fractals import c0

from .tiling import KIB, Choices, Host, strips


def searched(host: Host) -> Choices:
    """The largest tile that L0C holds, shrunk while that spreads the work over the cores in fewer bytes each."""
    problem, wanted, platform = host.problem, host.wanted, host.platform
    rows = max(1, host.m if problem.split_k else ceildiv(host.m, host.groups))
    across = max(16, c0(problem.input))

    shortest = 256 // host.nbytes(1)  # a row of fewer bytes loads no faster

    def sizes(extent: int, contiguous: bool) -> list[int]:
        # Along an operand's contiguous axis, only powers of two keep its rows on cache lines.
        options = [256, 128, 64, 32, 16] if contiguous else range(256, 0, -16)
        return sorted(
            {
                min(size, align_up(extent, across if contiguous else 16))
                for size in options
                if size >= across or not contiguous
            }
        )

    def load_on_busiest_core(tile: tuple[int, int]) -> tuple[float, int]:
        m, n = tile
        rounds = ceildiv(host.groups * ceildiv(rows, m) * ceildiv(problem.n, n), host.cores)
        loaded = max(m, shortest * problem.trans_a) + max(
            n, shortest * (not problem.trans_b and problem.format_b == "ND")
        )
        edge = max(loaded, 3 * m * n / 256, 32 * KIB / host.nbytes(max(host.k, 1)))  # loads, or the cube, or a floor
        return rounds * edge, -n * m - n

    heights = (
        [wanted.base_m]
        if wanted.base_m
        else [m for m in sizes(rows, problem.trans_a) if m.bit_count() == 1 or m >= rows]
    )
    widths = [wanted.base_n] if wanted.base_n else sizes(problem.n, not problem.trans_b)
    tiles = [(m, n) for m in heights for n in widths]
    base_m, base_n = min(
        [tile for tile in tiles if 4 * tile[0] * tile[1] <= platform.l0c_bytes] or tiles[:1], key=load_on_busiest_core
    )
    base_k = wanted.base_k or min(host.deepest_step(base_m, base_n), 256, align_up(max(host.k, 1), host.k_granule))
    # Where Fixpipe can apply the scales by itself, no vector core is needed.
    can_convert = problem.output.name == "fp16" or (host.as_950 and host.fixpipe_makes_bf16)
    in_fixpipe = problem.dequant == "per_channel" and not problem.activation and can_convert
    room = platform.l1_bytes // host.l1_slots - 4 * base_n * (problem.bias + bool(problem.dequant))
    fits = max(1, min(room // sum(host.step_bytes(base_m, base_n, base_k)), KIB // host.nbytes(base_k)))
    step = min(1 << fits.bit_length() - 1, ceildiv(max(host.k, 1), base_k))
    return strips((base_m, base_n, base_k), step, step) | {"aiv_per_aic": 0 if in_fixpipe else 2}
