"""Timings from real chips: one JSON object per line, each a scenario with what was measured."""

import hashlib
import json
import math
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from attrs import field, frozen

from ascsim.base.errors import ScenarioError, brief
from ascsim.files.documents import folded_keys, parse_json
from ascsim.files.inputs import Inputs
from ascsim.files.shipped import shipped
from ascsim.files.text import StrPath, read_text, write_text
from ascsim.hardware.chip import Chip
from ascsim.hardware.models import load_chip
from ascsim.runs.scenario import Scenario

MAX_FILE_BYTES = 64 << 20
HELD_OUT_SHARE = 0.3
PIPE_KEYS = (
    "vec_us",
    "mac_us",
    "scalar_us",
    "mte1_us",
    "mte2_us",
    "mte3_us",
    "fixpipe_us",
    "aiv_scalar_us",
    "aiv_mte2_us",
)

# A row that says "cold" has only not been warmed. If its note says what ran before, that gives the state of L2.
_STATES_BY_NOTE = {
    "model": r"^inside a model|input was just written",
    "dirty": r"after [\w. ]+ is (zeroed|overwritten)",
}


@frozen(eq=False)
class Measurement:
    id: str
    suite: str
    scenario: Mapping[str, Any]
    chip: Chip
    duration_us: float
    pipes: Mapping[str, float] = field(factory=dict)
    series: str | None = None
    note: str = ""
    source: str | None = None  # the repository or package that published it
    harness: bool = False  # whether its time includes a fixed cost of the program that took it, which is no kernel's
    folder: Path = Path()
    inputs: Inputs = field(factory=Inputs)  # the files that its scenario names, as they were when the row was read

    @property
    def held_out(self) -> bool:
        """Calibration never sees these. The draw depends on the name alone, and keeps each series whole."""
        digest = hashlib.sha256((self.series or self.id).encode()).digest()
        return int.from_bytes(digest[:4], "big") < HELD_OUT_SHARE * 2**32

    def load(self, chip: Chip | None = None) -> Scenario:
        with self.inputs.reading():
            return Scenario.from_dict({**self.scenario, "chip": chip or self.chip}, self.folder)


def by_launch(rows: Sequence[Measurement]) -> list[list[Measurement]]:
    """Rows of one source that time the same scenario go together, since one simulation serves them all."""
    groups: dict[str, list[Measurement]] = {}
    for row in rows:
        key = row.id
        with suppress(ScenarioError):  # the row reports that when it is run
            key = repr((row.source, row.scenario, row.load().l2))
        groups.setdefault(key, []).append(row)
    return list(groups.values())


def shipped_measurements() -> Path:
    return shipped("models/measurements.jsonl")


def read_measurements(path: StrPath | None = None) -> list[Measurement]:
    """By default, all that are shipped."""
    path = Path(path or shipped_measurements())
    rows = _read(path)
    for row in rows if path != shipped_measurements() else ():
        with suppress(ScenarioError):  # the row reports that when it is run
            row.load()  # so that it holds its files, and no output can take the place of one
    return rows


def _read(path: Path) -> list[Measurement]:
    """Damaged evidence is refused as a whole, with every faulty row named."""
    rows: dict[str, Measurement] = {}
    faults = []
    for line, entry in _entries(path):
        try:
            row = _measurement(entry, path.absolute().parent)
            if rows.setdefault(row.id, row) is not row:
                raise ScenarioError(f"'{row.id}': duplicate id. Each row needs its own.")
        except ScenarioError as error:
            faults.append(f"{path}, line {line}: {error}")
    if faults:
        raise ScenarioError("\n".join(faults[:10] + [f"and {len(faults) - 10} more"] * (len(faults) > 10)))
    if not rows:
        raise ScenarioError(f"{path}: holds no measurements")
    return list(rows.values())


def _entries(path: Path) -> Iterator[tuple[int, Any]]:
    """JSON Lines, or the same objects in one JSON list."""
    text = read_text(path, MAX_FILE_BYTES)
    lines = [
        (n, line)
        for n, line in enumerate(text.split("\n"), 1)
        if line.strip() and not line.lstrip().startswith(("#", "//"))
    ]
    if text.lstrip().startswith("["):
        lines = [(1, text)]
    for number, line in lines:
        try:
            entry = parse_json(line.strip().removesuffix(","))
        except ScenarioError as error:
            raise ScenarioError(f"{path}, line {number}: {error}. Each line must hold one whole measurement.") from None
        yield from enumerate(entry, 1) if isinstance(entry, list) else [(number, entry)]


def _measurement(entry: object, folder: Path) -> Measurement:
    row = folded_keys(entry, "the row")
    name = row.get("id")
    if not isinstance(name, str | int) or not str(name).strip():
        raise ScenarioError("id: required, but missing")
    try:
        scenario = folded_keys(row.get("scenario"), "scenario")
        measured = folded_keys(row.get("measured", {}), "measured")
        if "duration_us" not in measured:
            raise ScenarioError("measured.duration_us: required, but missing")
        times = {key: _time(key, measured[key]) for key in ("duration_us", *PIPE_KEYS) if key in measured}
        chip = load_chip(scenario.get("chip"), folder)  # type: ignore[arg-type]
    except ScenarioError as error:
        raise ScenarioError(f"'{name}': {error}") from None
    note = str(row.get("note", ""))
    return Measurement(
        id=str(name).strip(),
        suite=str(row.get("suite", "user")).strip().lower(),
        scenario=_as_timed(scenario, note),
        chip=chip,
        duration_us=times.pop("duration_us"),
        pipes=times,
        series=str(row["series"]) if row.get("series") else None,
        note=note,
        source=_publisher(str(row.get("source") or "")) or None,
        harness=row.get("harness") is True,
        folder=folder,
    )


def _as_timed(scenario: Mapping[str, Any], note: str) -> Mapping[str, Any]:
    states = [state for state, words in _STATES_BY_NOTE.items() if re.search(words, note.strip(), re.IGNORECASE)]
    is_cold = str(scenario.get("l2", "cold")).strip().lower() == "cold"
    return {**scenario, "l2": states[0]} if states and is_cold else scenario


def _publisher(credit: str) -> str:
    """From `owner/name: path` or `PyPI name version: path`. A fork keeps the name, so it counts with its origin."""
    place = credit.split(": ")[0].strip()
    found = re.fullmatch(r"[\w.-]+/([\w.-]+)(?:@\w+)?|PyPI (\S+).*", place)
    return found[1] or found[2] if found else place


def _time(key: str, value: Any) -> float:
    is_number = (
        isinstance(value, int | float) and not isinstance(value, bool) and abs(value) < 1e15 and math.isfinite(value)
    )
    if not is_number or value < 0 or (value == 0 and key == "duration_us"):
        raise ScenarioError(f"measured.{key}: must be a positive number of microseconds, not {brief(value)}")
    return float(value)


def write_measurements(path: StrPath, rows: Sequence[Mapping[str, Any]]) -> None:
    write_text(path, "".join(json.dumps(row) + "\n" for row in rows))
