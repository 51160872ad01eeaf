"""The chip, as CANN reports it to the host."""

from ascsim.ascendc.services.registry import service
from ascsim.hardware.chip import Chip


@service
def core_counts(chip: Chip) -> tuple[int, int]:
    return chip.cube_cores, chip.vector_cores


@service
def chip_name(chip: Chip) -> bytes:
    return chip.name.encode()[:256]


@service
def chip_figures(chip: Chip) -> tuple[int, ...]:
    """As `ChipFigures` in services.h."""
    ub, l1 = chip.ub_bytes - chip.reserved_bytes, chip.l1_bytes - chip.reserved_bytes
    on_chip = chip.l0a_bytes, chip.l0b_bytes, chip.l0c_bytes, l1, chip.l2_bytes, ub
    cores = max(chip.cube_cores, 1)  # a Platform that is made by hand may have none
    rates = (round(chip.bytes_per_cycle(each) / cores) for each in (chip.l2_gb_per_s, chip.dram_gb_per_s))
    return *on_chip, chip.memory_bytes, chip.bias_table_bytes, chip.reserved_bytes, round(chip.clock_mhz), *rates
