"""The production tilings of grouped matmul, and of MX data.

The host cannot see the group list, so `m` is the row count of the whole input.
"""

from itertools import product
from typing import Any

from attrs import frozen

from ascsim.base.arith import align_down, align_up, ceildiv
from ascsim.hardware.fractals import c0, scale_bytes
from ascsim.workloads.kit import Platform

from .policies import keys_of
from .problem import Mapping, Problem

KIB = 1024
Choices = dict[str, Any]


@frozen
class Host:
    """What the host knows. Keys that the user set are in `wanted`, and the rest follow from them."""

    problem: Problem
    wanted: Mapping
    platform: Platform
    m: int
    k: int
    groups: int
    hint: int
    as_950: bool  # whether to choose as the 950's operators do
    fixpipe_makes_bf16: bool  # from int32

    @property
    def cores(self) -> int:
        return self.wanted.cores or self.platform.cube_cores

    @property
    def k_granule(self) -> int:
        return 64 if self.problem.is_mx else max(16, c0(self.problem.input))

    @property
    def l1_bytes(self) -> int:
        """With the few that the platform holds back, which the operators add again."""
        return align_up(self.platform.l1_bytes, KIB)

    @property
    def l1_slots(self) -> int:
        return self.wanted.l1_buffers or 2

    def nbytes(self, count: int) -> int:
        return self.problem.input.nbytes(count)

    def step_bytes(self, base_m: int, base_n: int, base_k: int) -> tuple[int, int]:
        """One k step of A and of B in L1, where a contiguous axis is padded to 32 bytes."""
        across = c0(self.problem.input)
        rows = (
            align_up(base_m, across if self.problem.trans_a else 16),
            align_up(base_n, 16 if self.problem.trans_b else across),
        )
        return self.nbytes(rows[0] * base_k), self.nbytes(rows[1] * base_k)

    def deepest_step(self, base_m: int, base_n: int) -> int:
        """The longest base_k for which both operands fit their share of L0."""
        slots = max(2, self.wanted.l0_buffers or 2)
        fits = (
            min(self.platform.l0a_bytes // self.nbytes(base_m), self.platform.l0b_bytes // self.nbytes(base_n)) // slots
        )
        fits = min([fits, *(strip for strip in (self.wanted.k_l1_a, self.wanted.k_l1_b) if strip)])
        return max(self.k_granule, 1 << max(fits, 1).bit_length() - 1)


def nest(step_a: int, step_b: int) -> tuple[int, int]:
    """Round the longer strip down to a multiple of the shorter."""
    step_a, step_b = max(step_a, 1), max(step_b, 1)
    return (align_down(step_a, step_b), step_b) if step_a > step_b else (step_a, align_down(step_b, step_a))


def strips(base: tuple[int, int, int], step_a: int, step_b: int) -> Choices:
    return {
        "base_m": base[0],
        "base_n": base[1],
        "base_k": base[2],
        "k_l1_a": step_a * base[2],
        "k_l1_b": step_b * base[2],
    }


def a2_grouped(host: Host) -> Choices:
    problem, wanted, hint = host.problem, host.wanted, host.hint
    is_int8 = problem.dtype == "int8"
    tall = is_int8 and (
        128 < hint <= 256 or (not problem.dequant and 0 < hint <= 128 and problem.n == 2048 and host.k in (7168, 7680))
    )
    base_n = wanted.base_n or (128 if tall else 256)
    full_m = 256 if tall else 128
    if wanted.base_n:
        full_m = min(full_m, max(16, align_down(host.platform.l0c_bytes // (4 * base_n), 16)))
    base_m = wanted.base_m or min(full_m, align_up(max(host.m, 1), 16))
    if not wanted.base_n:
        base_n = min(base_n, max(16, align_down(host.platform.l0c_bytes // (4 * base_m), 16)))
    base_k = wanted.base_k or host.deepest_step(max(base_m, full_m), base_n)

    usable = host.platform.l1_bytes - 8 * base_n * is_int8 - 4 * base_n * problem.bias
    half = (host.platform.l1_bytes + 256) // (2 * KIB) * KIB
    share_a, share_b = (half, usable - half) if base_m > base_n else (usable - half, half)
    share_a -= 4 * base_n * problem.bias * (host.l1_slots - 1) * (base_m <= base_n)  # we keep a bias row in each slot
    a, b = host.step_bytes(base_m, base_n, base_k)
    step_a, step_b = nest(share_a // host.l1_slots // a, share_b // host.l1_slots // b)
    choices = strips((base_m, base_n, base_k), step_a, step_b) | {"l0c_buffers": 1}
    plain = not (problem.trans_a or problem.trans_b or problem.split_k) and problem.format_b == "ND"
    if (
        problem.input.bits == 16
        and plain
        and problem.n == 2560
        and 320 <= host.k <= 384
        and host.m > 2048
        and host.m >= 256 * host.groups
    ):
        step_a = ceildiv(host.k, base_k)
        choices |= strips((base_m, base_n, base_k), step_a, max(1, step_a // 2)) | {"task_n": align_up(1280, base_n)}
    if is_int8:
        choices |= _a2_int8_cases(host, choices)
    return choices


def _a2_int8_cases(host: Host, base: Choices) -> Choices:
    base_m, base_n = base["base_m"], base["base_n"]
    problem, cores, hint, n = host.problem, host.cores, host.hint, host.problem.n
    columns, choices = ceildiv(n, base_n), {}
    if (
        host.groups == 1
        and 1 <= hint <= 256
        and (columns < cores or (columns < 3 * cores and columns % cores <= cores // 2))
    ):
        cores = choices["cores"] = host.wanted.cores or ceildiv(columns, ceildiv(columns, cores))

    tiny_groups = problem.dequant and host.m <= 32 * host.groups and (not problem.trans_b or n >= 2048)
    if problem.format_b == "NZ" and tiny_groups and host.groups * columns > cores:
        choices["task_n"] = align_up(1024, base_n) if n >= 2048 else _fullest_last_round(host, base_n, cores)

    def tasks(width: int) -> int:
        return host.groups * ceildiv(hint, base_m) * ceildiv(n, width)

    if problem.format_b == "NZ" and hint and n >= base_n and tasks(base_n) > cores:
        widths = (ceildiv(n, parts) for parts in range(1, cores + 1))
        fitting = (w for w in widths if (w == n or w % base_n == 0) and tasks(w) >= 0.95 * align_up(tasks(w), cores))
        if width := next(fitting, None):
            choices["task_n"] = align_up(width, base_n)
            choices |= _whole_a(host, base, align_up(hint, 16) + 16) if choices["task_n"] > base_n else {}

    is_one_group = host.groups == 1 and host.m and getattr(problem, "group_list_type", None) != "sparse"
    if is_one_group and problem.dequant and not hint and cores == 24:
        choices |= _retiled(host, base)

    busy_epilogue = problem.dequant == "per_token" and hint >= 128 and not 1024 < host.k < 2048
    return choices | {"aiv_per_aic": 2 if busy_epilogue else 1}


def _retiled(host: Host, base: Choices) -> Choices:
    """The kernel does this for itself: it evens out the rows, and takes the widest tasks that keep the cores busy."""
    n, base_n, rows = host.problem.n, base["base_n"], ceildiv(host.m, base["base_m"])
    choices = {"base_m": host.wanted.base_m or align_up(ceildiv(host.m, rows), 16)}
    if n <= base_n or rows * ceildiv(n, base_n) <= host.cores:
        return choices
    for width in (align_up(ceildiv(n, parts), base_n) for parts in range(1, host.cores + 1)):
        tasks = rows * ceildiv(n, width)
        if tasks >= 0.85 * align_up(tasks, host.cores) and (width != 768 or host.problem.format_b == "NZ"):
            whole_a = _whole_a(host, base | choices, choices["base_m"]) if width > base_n else {}
            return choices | whole_a | {"task_n": width}
    return choices


def _whole_a(host: Host, base: Choices, fewer_rows: int) -> Choices:
    """A wide task loads its rows of A once, if they fit beside B. Failing that, it tries fewer rows."""
    wanted = host.wanted
    if wanted.k_l1_a or wanted.task_n == base["base_n"] or "task_n" not in keys_of(wanted.scheduler or "diagonal"):
        return {}
    k, lower = align_up(host.k, base["base_k"]), min(base["base_m"], fewer_rows)
    strip_b = wanted.k_l1_b or base["k_l1_b"]
    room = host.platform.l1_bytes - host.l1_slots * base["base_n"] * strip_b - 2 * KIB * host.problem.bias
    heights = [base["base_m"]] if wanted.base_m else [base["base_m"], lower]
    return next(({"base_m": m, "k_l1_a": k} for m in heights if 0 < m * k < room), {})


def _fullest_last_round(host: Host, base_n: int, cores: int) -> int:
    def remainder(width: int) -> int:
        return host.groups * ceildiv(host.problem.n, width) % cores

    best = base_n
    for width in range(align_down(1024, base_n), base_n, -base_n):
        if remainder(width) == 0:
            return width
        if remainder(width) > remainder(best) or (remainder(width) == remainder(best) and host.problem.n % width == 0):
            best = width
    return best


def mx(host: Host) -> Choices:
    problem, wanted, l1, m, k = host.problem, host.wanted, host.platform.l1_bytes, max(host.m, 1), max(host.k, 1)
    across = c0(problem.input)
    base_m = wanted.base_m or align_up(min(m, 256), across if problem.trans_a else 16)
    base_n = wanted.base_n or align_up(min(problem.n, 256), 16 if problem.trans_b else across)
    base_k = wanted.base_k or min(align_up(min(k, 1024 // problem.input.bits), 64), host.deepest_step(base_m, base_n))
    (a, b), scale_a, scale_b = host.step_bytes(base_m, base_n, base_k), base_m * base_k // 32, base_n * base_k // 32
    scales, steps = scale_a + scale_b, ceildiv(k, base_k)

    def fit(depth_a: int, depth_b: int) -> bool:
        return depth_a * a + depth_b * b + max(depth_a, depth_b) * scales <= l1

    def depth_for(extent: int) -> int:  # enough for copies of 64 KiB
        wanted_depth = 2 * (align_up(ceildiv(64 * KIB, extent), 256) // host.nbytes(base_k))
        return min(1 << (max(wanted_depth, 2) - 1).bit_length(), 2 * steps)

    depth_a, depth_b = depth_for(min(m, base_m)), depth_for(min(problem.n, base_n))
    if not fit(depth_a, depth_b):
        depth_a = depth_b = 1 << max((l1 - 1) // (a + b + scales), 1).bit_length() - 1
    if k % 128 and depth_a <= depth_b:
        while 2 * depth_a * a <= l1 - depth_b * (b + scales):
            depth_a *= 2
        depth_a = depth_a if fit(depth_a, depth_b) else depth_b
    elif k % 128 and problem.trans_b and problem.format_b == "ND":
        while 2 * depth_b * b <= l1 - depth_a * (a + scales):
            depth_b *= 2
        depth_b = depth_b if fit(depth_a, depth_b) else depth_a
    step_a, step_b = (min(max(1, depth // 2), steps) for depth in (depth_a, depth_b))
    if max(step_a, step_b) < steps:
        step_a, step_b = nest(step_a, step_b)
    step_a, step_b = (
        ceildiv(wanted.k_l1_a or step_a * base_k, base_k),
        ceildiv(wanted.k_l1_b or step_b * base_k, base_k),
    )
    base = base_m, base_n, base_k
    chosen = _mx_slots(host, base, step_a, step_b)
    if problem.format_b != "NZ" or wanted.k_l1_a or wanted.k_l1_b or chosen["l1_buffers"] == 3:
        return chosen

    def strip_bytes(pair: tuple[int, int]) -> tuple[int, int]:
        return min(pair[0] * a, 64 * KIB) + min(pair[1] * b, 64 * KIB), pair[0] * a + pair[1] * b

    # With NZ weights, halve or double either strip if that makes room for a third slot.
    pairs = product(*((step // 2, step, min(2 * step, steps)) for step in (step_a, step_b)))
    allowed = [(x, y) for x, y in pairs if (x >= step_a and y >= step_b) or min(x * a, y * b) >= 48 * KIB]
    options = (_mx_slots(host, base, *pair) for pair in sorted(allowed, key=strip_bytes, reverse=True))
    return next((option for option in options if option["l1_buffers"] == 3), chosen)


def _mx_slots(host: Host, base: tuple[int, int, int], step_a: int, step_b: int) -> Choices:
    """Given the strips of data: the window of scales, and whether there is room for a third slot."""
    problem, wanted, l1, k = host.problem, host.wanted, host.platform.l1_bytes, max(host.k, 1)
    base_m, base_n, base_k = base
    (a, b), scale_a, scale_b = host.step_bytes(*base), base_m * base_k // 32, base_n * base_k // 32
    scales, steps = scale_a + scale_b, ceildiv(k, base_k)
    spare = max(1, (l1 - 2 * step_a * a - 2 * step_b * b) // (2 * max(step_a, step_b) * scales))
    factor_a = min(ceildiv(steps, step_a), 64 * KIB // scale_a, 127)
    factor_b = min(ceildiv(steps, step_b), 64 * KIB // scale_b, 127)
    if min(factor_a, factor_b) > spare:
        factor_a, factor_b = spare * max(step_a, step_b) // step_a, spare * max(step_a, step_b) // step_b
    scale_k = min(max(factor_a * step_a, factor_b * step_b, 1) * base_k, align_up(k, 64))

    def half_bytes(scale_k: int) -> int:
        return step_a * a + step_b * b + (base_m + base_n) * scale_bytes(scale_k) + 4 * base_n * problem.bias

    # The production rule checks only the whole of L1, and knows no bias. Shorten the window if a half would overflow.
    while half_bytes(scale_k) + max(0, host.l1_slots - 2) * max(step_a * a, step_b * b) > l1 // 2 and scale_k > base_k:
        scale_k = align_down(scale_k - 1, base_k)
    third_fits = (
        half_bytes(wanted.scale_k_l1 or scale_k) + max(step_a * a, step_b * b) + 4 * base_n * problem.bias <= l1 // 2
    )
    slots = 3 if third_fits and not problem.split_k else 2
    return strips(base, step_a, step_b) | {"scale_k_l1": scale_k, "l1_buffers": slots}


def grouped_950(host: Host) -> Choices:
    """Several groups of floats along m: the tile is fixed, and only a problem larger than L2 bypasses it."""
    problem, wanted, sums = host.problem, host.wanted, host.platform.l0c_bytes // 4
    base_n = wanted.base_n or min(256, max(16, align_down(sums // (wanted.base_m or 16), 16)))
    base_m = wanted.base_m or min(256, align_up(max(host.m, 1), 16), max(16, align_down(sums // base_n, 16)))
    base_k = wanted.base_k or host.deepest_step(base_m, base_n)
    slot = host.l1_bytes // 2 // host.l1_slots
    (a, b), bias = host.step_bytes(max(base_m, base_n), base_n, base_k), 4 * base_n * problem.bias
    total = host.nbytes((host.m + host.groups * problem.n) * host.k + host.m * problem.n)
    return strips((base_m, base_n, base_k), *nest((slot - bias) // a, slot // b)) | {
        "l0c_buffers": 1,
        "tail_split": "off",
        "balance_m": False,
        "l2_bypass": total >= host.platform.l2_bytes and "auto",
    }
