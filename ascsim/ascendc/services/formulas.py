"""The scratch of the routines that work lane by lane. Each answers as `ascsim::Sizes` in formula_sizes.h."""

from ascsim.ascendc.services.registry import service
from ascsim.hardware.chip import Chip
from ascsim.isa.architecture import architecture_of
from ascsim.library.formulas import sizes


@service
def formula_sizes(chip: Chip, number: int, count: int, size: int, reuses_source: int) -> sizes.Sizes:
    return sizes.sizes(architecture_of(chip), list(sizes.FACTORS)[number], count, max(size, 1), bool(reuses_source))


@service
def power_sizes(chip: Chip, count: int, size: int, is_integer: int, has_scalar: int) -> sizes.Sizes:
    return sizes.power_sizes(architecture_of(chip), count, max(size, 1), bool(is_integer), bool(has_scalar))


@service
def sine_sizes(chip: Chip, count: int, size: int, algorithm: int) -> sizes.Sizes:
    return sizes.sine_sizes(count, max(size, 1), bool(algorithm))
