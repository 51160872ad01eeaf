"""What `ascsim calibrate` writes: a model of one board, or the fitted constants of every shipped model."""

from collections.abc import Sequence
from pathlib import Path
from statistics import median
from typing import Any

import tomli_w
from attrs import evolve

from ascsim.base.displayable import SCHEMA
from ascsim.base.errors import ScenarioError
from ascsim.engine.simulate import EngineChoice
from ascsim.files.text import StrPath, check_writable, write_text
from ascsim.hardware.chip import Chip, with_values
from ascsim.hardware.linked import linked_values
from ascsim.hardware.models import chip_names, load_chip
from ascsim.studies.calibrate import Effort, Fit, fit, free_constants
from ascsim.studies.measurements import Measurement, read_measurements
from ascsim.studies.workers import Workers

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
    base = rows[0].chip if chip is None else load_chip(chip)
    check_writable(out)
    own = [evolve(row, chip=base) for row in rows if row.chip.name == base.name or len(names) == 1]
    if not own:
        raise ScenarioError(f"{path}: has no row for {base.name}, only for {', '.join(names)}")
    with Workers(jobs) as workers:
        found = fit(own, free_constants([base]), Effort(rounds, workers, engine))
    moved = {
        c.key: value
        for c, value in zip(found.constants, found.values, strict=True)
        if abs(value - c.start) > 1e-3 * (c.high - c.low)
    }
    source = f"calibrated on {len(found.errors_after)} timings in {Path(path).name}"
    write_text(
        out,
        _model(
            base, Path(out).stem, {key: {"value": v, "kind": "fitted", "source": source} for key, v in moved.items()}
        ),
    )
    return _report([found], out)


def _model(base: Chip, name: str, figures: dict[str, Any]) -> str:
    """It extends a shipped chip and repeats whatever else differs, so that it stands without the user's other files."""
    kin = [chip for chip in map(load_chip, chip_names()) if chip.architecture == base.architecture] or [
        load_chip("910B1")
    ]
    parent = next((chip for chip in kin if chip.name == base.name), kin[0])
    changed = {key: figure.value for key, figure in base.figures.items() if figure.value != parent.figures[key].value}
    stated = changed.keys() | linked_values(changed, base.vector_cycles).keys()  # or those would follow, and differ
    differing = {
        key: {"value": figure.value, "kind": figure.kind, "source": figure.source}
        for key, figure in base.figures.items()
        if key in stated
    }
    return tomli_w.dumps({"format": 1, "name": name, "extends": parent.name, "figures": differing | figures})


def calibrate_shipped(
    path: StrPath, out: StrPath, rounds: int, jobs: int | None, engine: EngineChoice = "auto"
) -> dict[str, Any]:
    """Fit each architecture from its uncalibrated values, on the rows that are not held out."""
    rows = [row for row in read_measurements(path) if not row.held_out]
    check_writable(out)
    overlay: dict[str, dict[str, float]] = {}
    fits = []
    with Workers(jobs) as workers:
        for architecture in ("A2", "310P", "950"):  # the 310P borrows from A2, so it comes after
            own = [_uncalibrated(row, overlay) for row in rows if row.chip.architecture == architecture]
            owners = {owner for row in own for owner in row.chip.owners.values()} - overlay.keys()
            if own:
                fits.append(
                    fit(own, free_constants([row.chip for row in own], owners), Effort(rounds, workers, engine))
                )
                for constant, value in zip(fits[-1].constants, fits[-1].values, strict=True):
                    if value != constant.start:
                        overlay.setdefault(constant.owner, {})[constant.key] = value
    write_text(out, _OVERLAY_HEADER + tomli_w.dumps(overlay))
    return _report(fits, out)


def _uncalibrated(row: Measurement, overlay: dict[str, dict[str, float]]) -> Measurement:
    chip = load_chip(row.chip.name, fitted=False)
    borrowed: dict[str, Any] = {
        key: overlay[owner][key] for key, owner in chip.owners.items() if key in overlay.get(owner, {})
    }
    return evolve(row, chip=with_values(chip, borrowed))


def _report(fits: Sequence[Fit], out: StrPath) -> dict[str, Any]:
    return {
        "schema": SCHEMA,
        "out": str(out),
        "rows": sum(len(found.errors_after) for found in fits),
        "fitted_median_error_before": median(abs(error) for found in fits for error in found.errors_before.values()),
        "fitted_median_error_after": median(abs(error) for found in fits for error in found.errors_after.values()),
        "constants": [
            {"model": c.owner, "key": c.key, "start": c.start, "value": value, "bounds": [c.low, c.high]}
            for found in fits
            for c, value in zip(found.constants, found.values, strict=True)
        ],
        "skipped": {name: reason for found in fits for name, reason in found.skipped.items()},
    }
