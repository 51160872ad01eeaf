"""The costs that are plain formulas: of the cube, of moves into L0, and of the scalar pipe."""

from typing import NamedTuple

from ascsim.base.arith import align_up, ceildiv
from ascsim.base.dtypes import DataType
from ascsim.hardware.chip import Chip
from ascsim.program.instruction import Operand
from ascsim.program.program import Program

TICKS = 64
"""Every time is a whole number of 1/64 cycles. Sums of those are exact in floating point, so ties are real ties."""


def on_tick(cycles: float) -> float:
    return round(cycles * TICKS) / TICKS


class Cost(NamedTuple):
    issue: float
    occupancy: float
    latency: float


def mte1_cost(dst: Operand, chip: Chip) -> tuple[float, float]:
    """(occupancy, latency) of a move out of L1, or of a fill."""
    rates = {
        "L0A": chip.l0a_bytes_per_cycle,
        "MXA": chip.scale_bytes_per_cycle,
        "MXB": chip.scale_bytes_per_cycle,
        "BT": chip.bias_bytes_per_cycle,
        "FB": chip.bias_bytes_per_cycle,
        "L1": chip.load_l1_bytes_per_cycle,
        "UB": chip.l1_ub_bytes_per_cycle,
    }
    rate = rates.get(dst.buffer.memory, chip.l0b_bytes_per_cycle)
    fixed = {"BT": 0, "FB": chip.fixpipe_buffer_cycles}.get(dst.buffer.memory, chip.mte1_cycles)
    return fixed + dst.pattern.nbytes / rate, chip.mte1_latency_cycles


def ub_to_l1_cost(dst: Operand, chip: Chip) -> tuple[float, float]:
    """(occupancy, latency). No two bursts share a cycle."""
    pattern = dst.pattern.merged()
    burst = pattern.runs[0][1]
    return chip.mte1_cycles + pattern.nbytes / min(burst, chip.ub_l1_bytes_per_cycle), chip.mte1_latency_cycles


def cube_depth(dtype: DataType, chip: Chip) -> int:
    """Steps of k in a cycle. A type that the chip lacks has its finding, and is timed as fp16 would be."""
    return chip.cube_k_per_cycle.get(dtype.name, 16)


def mmad_cycles(m: int, n: int, k: int, dtype: DataType, chip: Chip) -> float:
    depth = cube_depth(dtype, chip)
    fractal_k = max(depth, 8)  # k is padded to 32 bytes; fp32 takes several cycles over one such block
    return chip.mmad_cycles + ceildiv(m, 16) * ceildiv(n, 16) * align_up(k, fractal_k) / depth


def scalar_miss_cycles(program: Program, chip: Chip) -> float:
    """What a scalar access to GM adds on a miss. Cores read the same tables at the same moment, and take turns."""
    running = len(program.first_wave)
    return on_tick(chip.scalar_miss_cycles + chip.scalar_shared_miss_cycles * (running - 1))


def reload_cycles(program: Program, chip: Chip) -> float:
    """What each copy or arithmetic call adds to its issue, for loading and packing its parameters.

    Under the framework, addresses and sizes are known only at run time. Those of a few calls stay in registers.
    """
    is_spilt = program.starts_framework.any() and program.distinct_calls > chip.scalar_held_calls
    return chip.scalar_reload_cycles if is_spilt else 0.0
