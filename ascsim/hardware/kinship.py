"""Which shipped chip lends its timing to the part that a platform file describes, and on what terms."""

import re
from collections.abc import Iterable
from pathlib import Path

from attrs import evolve

from ascsim.hardware.chip import Chip, Figure, checked_value
from ascsim.hardware.platform_ini import Platform

_FAMILIES = "950pr", "950dt", "91093", "910b"  # each has memory of its own kind
# `ddr_rate` of the parts that the shipped models stand for, in the CANN platform files (hicann/runtime).
_MEMORY_RATES = {"950pr": 31, "950dt": 80}


def bare_name(name: str) -> str:
    return re.sub(r"[\s_-]", "", name.lower()).removeprefix("ascend")


def _family(name: str) -> str | None:
    return next(filter(bare_name(name).startswith, _FAMILIES), None)


def nearest_chip(platform: Platform, shipped: Iterable[Chip]) -> Chip:
    """By name, then by family, and only then by figures: parts of two families may agree in every count and size."""
    name = bare_name(platform.name)

    def distance(chip: Chip) -> tuple[int, ...]:
        own, family = bare_name(chip.name), _family(chip.name)
        is_variant = name.startswith(own) and own not in _FAMILIES  # as the 910B2C is of the 910B2
        rate_gap = abs(_MEMORY_RATES.get(family or "", 0) - (platform.memory_rate or 0))
        unequal = sum(getattr(chip, key) != value for key, value in platform.values.items())
        return own != name, not is_variant, family != _family(platform.name), rate_gap, unequal

    return min((chip for chip in shipped if chip.architecture == platform.architecture), key=distance)


def platform_figures(platform: Platform, kin: Chip, path: Path) -> dict[str, Figure]:
    """The file's counts, clock and sizes, with the rest from its kin."""
    is_same_part, figures = bare_name(kin.name) == bare_name(platform.name), dict(kin.figures)
    for key, value in platform.values.items():
        if not (is_same_part and key == "clock_mhz" and figures[key].kind == "measured"):  # real boards outrank it
            checked = checked_value(key, value, f"{path}: platform")
            figures[key] = Figure(checked, figures[key].unit, "specified", path.name)
    for key in () if is_same_part else ("dram_gb_per_s", "l2_gb_per_s"):
        figures[key] = evolve(figures[key], kind="guessed", source=f"borrowed from {kin.name}")
    usual = _MEMORY_RATES.get(_family(kin.name) or "")
    if usual and platform.memory_rate not in (None, usual):
        figures["dram_gb_per_s"] = _scaled_dram(kin, (platform.memory_rate or 0) / usual, path)
    return figures


def _scaled_dram(kin: Chip, ratio: float, path: Path) -> Figure:
    start = kin.figures["dram_gb_per_s"]
    value = checked_value("dram_gb_per_s", round(start.value * ratio, 1), f"{path}: by its ddr_rate, platform")
    fit = start.fit and (start.fit[0] * ratio, start.fit[1] * ratio)
    source = f"borrowed from {kin.name}, times {ratio:.2f} by the ddr_rate of {path.name}"
    return evolve(start, value=value, kind="guessed", source=source, fit=fit)
