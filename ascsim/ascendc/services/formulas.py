"""The scratch of the routines that work lane by lane. Each answers as `ascsim::Sizes` in formula_sizes.h."""

from ascsim.ascendc.services.registry import service
from ascsim.hardware.chip import Chip
from ascsim.isa.architecture import architecture_of
from ascsim.library.formulas import sizes
from ascsim.library.quantisation import sizes as of_quantisation


@service
def formula_sizes(chip: Chip, number: int, count: int, size: int, reuses_source: int) -> sizes.Sizes:
    return sizes.sizes(architecture_of(chip), list(sizes.FACTORS)[number], count, max(size, 1), bool(reuses_source))


@service
def power_sizes(chip: Chip, count: int, size: int, is_integer: int, has_scalar: int) -> sizes.Sizes:
    return sizes.power_sizes(architecture_of(chip), count, max(size, 1), bool(is_integer), bool(has_scalar))


@service
def sine_sizes(chip: Chip, count: int, size: int, algorithm: int) -> sizes.Sizes:
    return sizes.sine_sizes(count, max(size, 1), bool(algorithm))


@service
def quant_sizes(chip: Chip, count: int) -> sizes.Sizes:
    return of_quantisation.quant_sizes(count)


@service
def dequant_sizes(chip: Chip, *shape: int) -> sizes.Sizes:
    return of_quantisation.dequant_sizes(shape)


@service
def antiquant_sizes(chip: Chip, count: int, rows: int, scales: int, is_transposed: int, is_to_fp16: int) -> sizes.Sizes:
    return of_quantisation.antiquant_sizes(count, rows, scales, bool(is_transposed), bool(is_to_fp16))
