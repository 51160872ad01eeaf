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


class Launched(NamedTuple):
    """All that the cost depends on."""

    cores: int
    first_wave_blocks: int  # later waves find the code there
    is_mixed: bool
    has_cube: bool
    starts_framework: bool

    @classmethod
    def of(cls, program: Program) -> "Launched":
        has_cube, framework = program.cores[0].kind == "AIC", bool(program.starts_framework.any())
        return cls(len(program.cores), program.first_wave_blocks, program.is_mixed, has_cube, framework)

    def cost(self, chip: Chip) -> LaunchCost:
        dispatch_us = chip.launch_us + chip.launch_core_us * self.cores + chip.launch_mixed_us * self.is_mixed
        return LaunchCost(*(on_tick(us * chip.clock_mhz) for us in (dispatch_us, self._code_fetch_us(chip))))

    def _code_fetch_us(self, chip: Chip) -> float:
        """Each kind of core has its own code. All cores ask for the same lines, and are served in turn.

        A vector kernel without the framework is so short that fetching it is counted in dispatch.
        """
        us, blocks = 0.0, self.first_wave_blocks
        if self.has_cube:
            us += chip.launch_cube_us + chip.launch_cube_block_us * blocks
        if self.starts_framework and (self.is_mixed or not self.has_cube):
            us += chip.launch_framework_us + chip.launch_framework_block_us * blocks
        return us


def launch_cost(program: Program, chip: Chip) -> LaunchCost:
    return Launched.of(program).cost(chip)


def head_start_bytes(program: Program, chip: Chip) -> float:
    """What the first cores can fetch from DRAM while the rest are being dispatched, as a mean over all of them.

    Cores are dispatched one after another. A timeline starts them together, once the last is there.
    """
    running = len(program.first_wave)
    own_rate = chip.miss_l1_bytes_per_cycle if program.cores[0].kind == "AIC" else chip.miss_ub_bytes_per_cycle
    dram_rate, step = chip.bytes_per_cycle(chip.dram_gb_per_s), chip.launch_core_us * chip.clock_mhz
    return step * sum(min(started * own_rate, dram_rate) for started in range(running)) / len(program.cores)
