"""What an instruction costs when it has its core to itself.

An instruction holds its pipe for its *occupancy*. Its result is visible a *latency* later.
"""

from typing import NamedTuple

from ascsim.arith import align_up, ceildiv
from ascsim.hardware.chip import Chip
from ascsim.hardware.vector_costs import vector_cost
from ascsim.program.instruction import CrossFlag, Instruction, Kind, Pipe
from ascsim.program.program import Program

TICKS = 64
"""Every time is a whole number of 1/64 cycles. Sums of those are exact in floating point, so ties are real ties."""


def on_tick(cycles: float) -> float:
    return round(cycles * TICKS) / TICKS


class Cost(NamedTuple):
    issue: float
    occupancy: float
    latency: float


def instruction_cost(instruction: Instruction, chip: Chip) -> Cost:
    """For a transfer this is only the issue: the rest depends on its address and on other cores."""
    occupancy, latency = _pipe_cost(instruction, chip)
    return Cost(on_tick(_issue_cycles(instruction, chip)), on_tick(occupancy), on_tick(latency))


def _issue_cycles(instruction: Instruction, chip: Chip) -> float:
    if instruction.slot is not None:
        return chip.scalar_queue_cycles
    if instruction.is_work:
        return chip.scalar_call_cycles
    if instruction.op == "init_buffer":
        return chip.scalar_setup_cycles
    if instruction.op in ("get_value", "set_value"):
        return chip.scalar_gm_cycles if instruction.gm else chip.scalar_ub_cycles
    if instruction.kind == Kind.SCALAR:
        return chip.scalar_op_cycles * int(instruction.params.get("count", 1))
    return chip.flag_cycles


def _pipe_cost(instruction: Instruction, chip: Chip) -> tuple[float, float]:
    if instruction.kind == Kind.SET:
        crosses = isinstance(instruction.flag, CrossFlag)
        return chip.flag_cycles, chip.cross_core_cycles if crosses else chip.flag_latency_cycles
    if instruction.kind in (Kind.WAIT, Kind.BARRIER):
        return chip.flag_cycles, 0
    if instruction.kind != Kind.COMPUTE or instruction.dst is None:
        return 0, 0
    if instruction.pipe == Pipe.V:
        return vector_cost(instruction, chip)
    if instruction.pipe == Pipe.M:
        params = instruction.params
        return mmad_cycles(params["m"], params["n"], params["k"], params["input"], chip), chip.mmad_latency_cycles
    rates = {"L0A": chip.l0a_bytes_per_cycle, "MXA": chip.l0a_bytes_per_cycle, "BT": chip.bias_bytes_per_cycle}
    rate = rates.get(instruction.dst.buffer.memory, chip.l0b_bytes_per_cycle)
    return chip.mte1_cycles + instruction.dst.pattern.nbytes / rate, chip.mte1_latency_cycles


def mmad_cycles(m: int, n: int, k: int, dtype: str, chip: Chip) -> float:
    depth = chip.cube_k_per_cycle.get(dtype, 16)
    fractal_k = max(depth, 8)  # k is padded to 32 bytes; fp32 takes several cycles over one such block
    return chip.mmad_cycles + ceildiv(m, 16) * ceildiv(n, 16) * align_up(k, fractal_k) / depth


def launch_cycles(program: Program, chip: Chip) -> float:
    """The part of a task's duration in which no instruction of the kernel runs."""
    us = chip.launch_us + chip.launch_core_us * len(program.cores)
    if any(instruction.op == "tpipe" for instruction in program.instructions):
        us += chip.launch_framework_us + chip.launch_framework_block_us * program.blocks
    if program.cores[0].kind == "AIC":
        us += chip.launch_cube_us + chip.launch_cube_block_us * program.blocks + chip.launch_mixed_us * program.is_mixed
    return on_tick(us * chip.clock_mhz)


def scalar_miss_cycles(program: Program, chip: Chip) -> float:
    """What a scalar access to GM adds on a miss. Cores read the same tables at the same moment, and take turns."""
    running = sum(core.follows is None for core in program.cores)
    return on_tick(chip.scalar_miss_cycles + chip.scalar_shared_miss_cycles * (running - 1))
