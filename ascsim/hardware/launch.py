"""What a launch costs besides the kernel's instructions: dispatch, and fetching code that is not cached.

The third part of a launch, the framework's start-up, is an instruction of the scalar pipe.
"""

from typing import NamedTuple

from ascsim.hardware.chip import Chip
from ascsim.hardware.costs import on_tick
from ascsim.program.program import Program


class LaunchCost(NamedTuple):
    """In cycles."""

    dispatch: float
    code_fetch: float

    def cycles(self, is_code_cached: bool) -> float:
        return self.dispatch + (0 if is_code_cached else self.code_fetch)


def launch_cost(program: Program, chip: Chip) -> LaunchCost:
    dispatch_us = chip.launch_us + chip.launch_core_us * len(program.cores) + chip.launch_mixed_us * program.is_mixed
    return LaunchCost(*(on_tick(us * chip.clock_mhz) for us in (dispatch_us, _code_fetch_us(program, chip))))


def _code_fetch_us(program: Program, chip: Chip) -> float:
    """Each kind of core has its own code. All cores ask for the same lines, and are served in turn.

    A vector kernel without the framework is so short that fetching it is counted in dispatch.
    """
    has_cube, us = program.cores[0].kind == "AIC", 0.0
    blocks = program.first_wave_blocks  # later waves find the code there
    if has_cube:
        us += chip.launch_cube_us + chip.launch_cube_block_us * blocks
    if program.starts_framework.any() and (program.is_mixed or not has_cube):
        us += chip.launch_framework_us + chip.launch_framework_block_us * blocks
    return us


def head_start_bytes(program: Program, chip: Chip) -> float:
    """What the first cores can fetch from DRAM while the rest are being dispatched, as a mean over all of them.

    Cores are dispatched one after another. A timeline starts them together, once the last is there.
    """
    running = len(program.first_wave)
    own_rate = chip.miss_l1_bytes_per_cycle if program.cores[0].kind == "AIC" else chip.miss_ub_bytes_per_cycle
    dram_rate, step = chip.bytes_per_cycle(chip.dram_gb_per_s), chip.launch_core_us * chip.clock_mhz
    return step * sum(min(started * own_rate, dram_rate) for started in range(running)) / len(program.cores)
