"""Finds and loads chip models: the shipped ones by name, and a user's by path."""

from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any, Literal

from attrs import evolve, field, frozen

from ascsim.base.errors import ScenarioError, brief, suggest
from ascsim.files.documents import read_document
from ascsim.files.inputs import unnoted
from ascsim.files.records import structure
from ascsim.files.shipped import shipped
from ascsim.files.text import StrPath
from ascsim.hardware.chip import BY_COST_CLASS, FIGURE_KEYS, Chip, Figure, check_rate_keys, checked_value
from ascsim.hardware.kinship import bare_name, nearest_chip, platform_figures
from ascsim.hardware.later_figures import LENT_FIGURES, split_off
from ascsim.hardware.linked import linked_values
from ascsim.hardware.platform_ini import read_platform

MAX_EXTENDS = 8


@frozen
class _Model:
    """One model file. `extends` names a shipped chip or architecture, or another file."""

    format: Literal[1] = 1
    name: str | None = None
    architecture: str | None = None
    extends: str | None = None
    figures: Mapping[str, Any] = field(factory=dict)


@frozen
class _Layers:
    """A model merged with all that it extends."""

    name: str = ""
    architecture: str = ""
    figures: Mapping[str, Figure] = field(factory=dict)
    owners: Mapping[str, str] = field(factory=dict)


def chip_names() -> list[str]:
    return sorted(path.stem for path in shipped("models/chips").glob("*.toml"))


def load_chip(chip: Chip | StrPath, folder: Path | None = None, *, fitted: bool = True) -> Chip:
    """A chip from its name, or from the path of a model .toml or a CANN platform .ini.

    A relative path starts at `folder`. With `fitted` off, a shipped model keeps its uncalibrated values.
    """
    if isinstance(chip, Chip):
        return chip
    if not isinstance(chip, str | Path):
        raise ScenarioError(f"chip: must be a name or a path, not {brief(chip)}")
    if name := _shipped_name(str(chip)):
        return _shipped_chip(name, fitted)
    path = (folder or Path()) / str(chip).strip()
    if path.suffix.lower() == ".ini":
        return _from_platform(path)
    if path.suffix.lower() in (".toml", ".json"):
        return _build(_layers(path, fitted), path)
    family = bare_name(str(chip)).replace("910c", "91093").replace("a3", "91093")
    kin = [name for name in chip_names() if family and bare_name(name).startswith(family)]
    hint = f"Choose from: {', '.join(kin)}." if len(kin) > 1 else suggest(f"Ascend{family}", chip_names())
    raise ScenarioError(
        f"chip: unknown chip {brief(str(chip))}. {hint} "
        "`ascsim chips` lists them; a path to a .toml model or a platform .ini also works."
    )


def _shipped_name(text: str) -> str | None:
    return _shipped_names().get(bare_name(text))


@cache
def _shipped_names() -> dict[str, str]:
    return {bare_name(name): name for name in chip_names()}


@cache
def _shipped_chip(name: str, fitted: bool) -> Chip:
    path = shipped(f"models/chips/{name}.toml")
    return _build(_layers(path, fitted), path)


@cache
def _shipped_document(name: str) -> dict[str, Any]:
    with unnoted():  # they count as part of ascsim
        return read_document(shipped("models") / name)


def _layers(path: Path, fitted: bool, depth: int = 0) -> _Layers:
    if depth > MAX_EXTENDS:
        raise ScenarioError(f"{path}: `extends` goes more than {MAX_EXTENDS} files deep; does it loop?")
    is_shipped = path.is_relative_to(shipped("models"))
    document = _shipped_document(str(path.relative_to(shipped("models")))) if is_shipped else read_document(path)
    model = structure(_Model, document, f"{path}: model")
    base = _layers(_locate(model.extends, path), fitted, depth + 1) if model.extends else _Layers()
    own = {key: _figure(key, entry, base.figures.get(key), path) for key, entry in model.figures.items()}
    if fitted and is_shipped:
        fits = _shipped_document("fitted.toml").get(path.stem, {})
        own |= {key: _calibrated(own[key], value) for key, value in fits.items()}
    if not is_shipped:
        own |= split_off([key for key in own if own[key].kind == "fitted" or not model.extends], own)
    inherited_figures = base.figures
    if model.architecture and base.architecture not in ("", model.architecture):
        inherited_figures = {key: _borrowed(key, figure, base.architecture) for key, figure in base.figures.items()}
    figures = {**inherited_figures, **own}
    linked = _linked(own, figures, path)
    return _Layers(
        model.name or path.stem,
        model.architecture or base.architecture,
        figures | linked,
        {**dict.fromkeys(linked, path.stem), **base.owners, **dict.fromkeys(own, path.stem)},
    )


def _figure(key: str, entry: object, inherited: Figure | None, path: Path) -> Figure:
    where = f"{path}: figures"
    described = isinstance(entry, dict) and "value" in entry
    figure = structure(Figure, entry, f"{where}.{key}") if described else Figure(entry, source=path.name)
    value = checked_value(key, figure.value, where)
    if key in BY_COST_CLASS:
        check_rate_keys(value, _plain_rates(), f"{where}.{key}")
    if key == "vector_cycles":
        value = {**(inherited.value if inherited else _plain_rates()), **value}
    elif inherited and isinstance(value, dict) and not figure.complete:
        value = {**inherited.value, **value}
    if inherited:
        figure = evolve(figure, unit=figure.unit or inherited.unit, fit=figure.fit or inherited.fit)
    return evolve(figure, value=value)


@cache
def _plain_rates() -> dict[str, tuple[float, float]]:
    """One cycle a repeat for every cost class, which is what a model that extends none starts from."""
    return dict.fromkeys(_shipped_document("arch/a2.toml")["figures"]["vector_cycles"]["value"], (1.0, 1.0))


def _calibrated(start: Figure, value: float) -> Figure:
    source = f"calibrated on published timings, from a {start.kind} {start.value:g} ({start.source})"
    return evolve(start, value=value, kind="fitted", source=source)


def _linked(own: Mapping[str, Figure], figures: Mapping[str, Figure], path: Path) -> dict[str, Figure]:
    rates = figures["vector_cycles"].value if "vector_cycles" in figures else _plain_rates()
    values = linked_values({key: figure.value for key, figure in own.items()}, rates)
    unstated = Figure(None, kind="derived", source=f"follows from other figures of {path.name}")
    return {key: evolve(figures.get(key, unstated), value=value) for key, value in values.items()}


def _borrowed(key: str, figure: Figure, architecture: str) -> Figure:
    """Timing that was measured or fitted on one architecture is only a guess on another."""
    is_timing = "cycle" in key or figure.kind != "specified"
    return evolve(figure, kind="guessed", source=f"borrowed from {architecture}") if is_timing else figure


def _locate(extends: str, child: Path) -> Path:
    if name := _shipped_name(extends):
        return shipped(f"models/chips/{name}.toml")
    architectures = {path.stem: path for path in shipped("models/arch").glob("*.toml")}
    return architectures.get(extends.lower(), child.parent / extends)


def _build(layers: _Layers, path: Path) -> Chip:
    for architecture, keys in LENT_FIGURES.items():
        for key in [key for key in keys if key not in layers.figures]:
            lent = _borrowed(key, _layers(_locate(architecture, path), False).figures[key], architecture.upper())
            layers = evolve(layers, figures={**layers.figures, key: lent}, owners={**layers.owners, key: path.stem})
    if missing := [key for key in FIGURE_KEYS if key not in layers.figures]:
        raise ScenarioError(
            f"{path}: the model lacks {len(missing)} figures, such as {', '.join(missing[:3])}. "
            'Start from a shipped chip, for example with extends = "Ascend910B1".'
        )
    figures = {key: layers.figures[key] for key in FIGURE_KEYS}
    values = {key: figure.value for key, figure in figures.items()}
    return Chip(layers.name, layers.architecture, figures, layers.owners, **values)


def _from_platform(path: Path) -> Chip:
    platform = read_platform(path)
    kin = nearest_chip(platform, map(load_chip, chip_names()))
    name = kin.name if bare_name(kin.name) == bare_name(platform.name) else platform.name
    return _build(_Layers(name, kin.architecture, platform_figures(platform, kin, path), kin.owners), path)
