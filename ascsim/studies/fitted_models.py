"""What `ascsim calibrate` writes: a model of one board, or the fitted constants of every shipped model."""

from collections.abc import Collection, Sequence
from pathlib import Path
from statistics import median
from typing import Any

import tomli_w
from attrs import evolve

from ascsim.base.choices import EngineChoice
from ascsim.base.displayable import SCHEMA
from ascsim.base.errors import ScenarioError
from ascsim.files.text import StrPath, check_writable, write_text
from ascsim.hardware.accuracy import BOARD_SOURCE
from ascsim.hardware.chip import Chip, with_values
from ascsim.hardware.later_figures import COUNTED_ELSEWHERE, split_off
from ascsim.hardware.linked import linked_values
from ascsim.hardware.models import chip_names, load_chip
from ascsim.studies.calibrate import Effort, Fit, fit, free_constants
from ascsim.studies.measurements import Measurement, read_measurements
from ascsim.studies.overlays import Overlay, folds_beside, overlaid, write_folds
from ascsim.studies.slopes import Constant
from ascsim.studies.targets import is_stand_in
from ascsim.studies.workers import Workers

# Larger launches would take most of the time of the shipped fit. They are validated like any other.
_MAX_KNOWN_INSTRUCTIONS, _MAX_STAND_IN_INSTRUCTIONS = 3_000_000, 600_000
# A model's bounds are for the published boards. Dispatch also depends on the driver and on the way of timing, and
# bandwidth on the board's memory and clocks, so a user's may lie further out: by these factors on the two bounds.
_BOARD_LEEWAY = {"launch_us": (0.4, 3.0), "dram_gb_per_s": (0.7, 1.2), "l2_gb_per_s": (0.7, 1.2)}
_OVERLAY_HEADER = (
    "# Written by `ascsim calibrate --shipped`. Each table replaces the starting values in the model of that name.\n"
)


def calibrate_board(
    path: StrPath, out: StrPath, chip: StrPath | None, rounds: int, jobs: int | None, engine: EngineChoice = "auto"
) -> dict[str, Any]:
    """Fit one chip to its rows in `path`, starting from its present model."""
    rows = read_measurements(path)
    names = list(dict.fromkeys(row.chip.name for row in rows))
    if chip is None and len(names) > 1:
        raise ScenarioError(f"{path}: has rows for {', '.join(names)}, and a model is of one chip. Choose with --chip.")
    base = _renewed(rows[0].chip if chip is None else load_chip(chip))
    check_writable(out)
    own = [evolve(row, chip=base) for row in rows if row.chip.name == base.name or len(names) == 1]
    if not own:
        raise ScenarioError(f"{path}: has no row for {base.name}, only for {', '.join(names)}")
    with Workers(jobs) as workers:
        found = fit(own, [_for_a_board(c, base) for c in free_constants([base])], Effort(rounds, workers, engine))
    moved = {
        c.key: value
        for c, value in zip(found.constants, found.values, strict=True)
        if abs(value - c.start) > 1e-3 * (c.high - c.low)
    }
    source = f"{BOARD_SOURCE} {len(found.errors_after)} timings in {Path(path).name}"
    write_text(
        out,
        _model(
            base, Path(out).stem, {key: {"value": v, "kind": "fitted", "source": source} for key, v in moved.items()}
        ),
    )
    return _report([found], own, out)


def _nearest_shipped(chip: Chip) -> Chip:
    def distance(other: Chip) -> tuple[bool, bool, int]:
        unequal = sum(figure.value != other.figures[key].value for key, figure in chip.figures.items())
        return other.architecture != chip.architecture, other.name != chip.name, unequal

    return min(map(load_chip, chip_names()), key=distance)


def _renewed(chip: Chip) -> Chip:
    """What an earlier release fitted stood for other mechanisms, so a shipped chip's figures take its place."""
    zeros = [key for key, figure in chip.figures.items() if figure.source == COUNTED_ELSEWHERE]
    if not zeros:
        return chip
    shipped, fitted = _nearest_shipped(chip), [key for key, figure in chip.figures.items() if figure.kind == "fitted"]
    figures = {key: shipped.figures[key] for key in (*zeros, *fitted)}
    chip = with_values(chip, {key: figure.value for key, figure in figures.items()})
    return evolve(chip, figures={**chip.figures, **figures})


def _for_a_board(constant: Constant, chip: Chip) -> Constant:
    down, up = _BOARD_LEEWAY.get(constant.key, (1, 1))
    low, high = round(constant.low * down, 6), round(constant.high * up, 6)
    return constant._replace(start=min(max(getattr(chip, constant.key), low), high), low=low, high=high)


def _model(base: Chip, name: str, figures: dict[str, Any]) -> str:
    """It extends a shipped chip and repeats whatever else differs, so that it stands without the user's other files."""
    parent = _nearest_shipped(base)
    changed = {key: figure.value for key, figure in base.figures.items() if figure.value != parent.figures[key].value}
    stated = changed.keys() | linked_values(changed, base.vector_cycles).keys()  # or those would follow, and differ
    fitted = [*figures, *(key for key in stated if base.figures[key].kind == "fitted")]
    stated |= split_off(fitted).keys()  # or it would read as an older calibration
    differing = {
        key: {"value": figure.value, "kind": figure.kind, "source": figure.source}
        for key, figure in base.figures.items()
        if key in stated
    }
    return tomli_w.dumps({"format": 1, "name": name, "extends": parent.name, "figures": differing | figures})


def calibrate_shipped(
    path: StrPath, out: StrPath, rounds: int, jobs: int | None, engine: EngineChoice = "auto"
) -> dict[str, Any]:
    """Fit each architecture from its uncalibrated values, on the rows that are not held out.

    The constants of each fit that leaves a source out go in a file beside `out`.
    """
    everything = read_measurements(path)
    sources = sorted({row.source for row in everything if row.source})
    rows = [evolve(row, chip=overlaid(row.chip.name, {})) for row in everything if not (row.held_out or row.harness)]
    if not rows:
        raise ScenarioError(f"{path}: every row is held out, so there is none to fit")
    limits = {row.id: _MAX_STAND_IN_INSTRUCTIONS if is_stand_in(row) else _MAX_KNOWN_INSTRUCTIONS for row in rows}
    for written in (out, folds_beside(out)):
        check_writable(written)
    fits: list[Fit] = []
    with Workers(jobs) as workers:
        for architecture in ("A2", "310P", "950"):  # the 310P borrows from A2, so it comes after
            if own := [row for row in rows if row.chip.architecture == architecture]:
                constants = [_lent(constant, fits) for constant in free_constants([row.chip for row in own])]
                fits.append(fit(own, constants, Effort(rounds, workers, engine, limits), sources))
    write_text(out, _OVERLAY_HEADER + tomli_w.dumps(_overlay(fits)))
    write_folds(folds_beside(out), {source: _overlay(fits, source) for source in sources})
    return _report(fits, rows, out) | {"folds": str(folds_beside(out))}


def _lent(constant: Constant, earlier: Sequence[Fit]) -> Constant:
    """As an earlier fit left it, if one had it."""
    for found in earlier:
        if constant in found.constants:
            index = found.constants.index(constant)
            folds = {source: values[index] for source, values in found.folds.items()}
            return constant._replace(start=found.values[index], lent=folds)
    return constant


def _own(found: Fit) -> list[tuple[int, Constant]]:
    return [(index, constant) for index, constant in enumerate(found.constants) if constant.lent is None]


def _overlay(fits: Sequence[Fit], without: str | None = None) -> Overlay:
    overlay: Overlay = {}
    for found in fits:
        values = found.folds[without] if without else found.values
        for index, constant in _own(found):
            if values[index] != constant.at(constant.start_position()):
                overlay.setdefault(constant.owner, {})[constant.key] = values[index]
    return overlay


def _medians(fits: Sequence[Fit], names: Collection[str]) -> dict[str, Any]:
    before = [abs(error) for found in fits for name, error in found.errors_before.items() if name in names]
    after = [abs(error) for found in fits for name, error in found.errors_after.items() if name in names]
    return {
        "rows": len(after),
        "fitted_median_error_before": median(before),
        "fitted_median_error_after": median(after),
    }


def _report(fits: Sequence[Fit], rows: Sequence[Measurement], out: StrPath) -> dict[str, Any]:
    suites = {row.id: row.suite for row in rows if any(row.id in found.errors_after for found in fits)}
    return {
        "schema": SCHEMA,
        "out": str(out),
        **_medians(fits, suites),
        "suites": {
            suite: _medians(fits, {name for name in suites if suites[name] == suite})
            for suite in dict.fromkeys(suites.values())
        },
        "constants": [
            {"model": c.owner, "key": c.key, "start": c.start, "value": found.values[i], "bounds": [c.low, c.high]}
            | (found.worths[i]._asdict() | {"verdict": found.worths[i].verdict} if found.worths else {})
            for found in fits
            for i, c in _own(found)
        ],
        "skipped": {name: reason for found in fits for name, reason in found.skipped.items()},
    }
