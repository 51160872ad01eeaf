"""Fitted constants as they are stored: for the shipped models, and for each fit that left a source out."""

import json
from collections.abc import Mapping
from pathlib import Path

from ascsim.files.shipped import shipped
from ascsim.files.text import StrPath, write_text
from ascsim.hardware.chip import Chip, with_values
from ascsim.hardware.models import load_chip

Overlay = dict[str, dict[str, float]]  # by model file and figure, what replaces its starting value


def overlaid(name: str, overlay: Overlay) -> Chip:
    """A shipped chip with these constants in place of the shipped ones."""
    chip = load_chip(name, fitted=False)
    return with_values(
        chip, {key: overlay[owner][key] for key, owner in chip.owners.items() if key in overlay.get(owner, {})}
    )


def folds_beside(fitted: StrPath) -> Path:
    return Path(fitted).with_name(f"{Path(fitted).stem}_folds.json")


def write_folds(path: StrPath, folds: Mapping[str, Overlay]) -> None:
    lines = (f"{json.dumps(source)}: {json.dumps(overlay, separators=(',', ':'))}" for source, overlay in folds.items())
    write_text(path, "{\n" + ",\n".join(lines) + "\n}\n")


def shipped_folds() -> dict[str, Overlay]:
    """By the source that was left out."""
    folds: dict[str, Overlay] = json.loads(folds_beside(shipped("models/fitted.toml")).read_text("utf-8"))
    return folds
