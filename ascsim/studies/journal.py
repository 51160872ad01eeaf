"""The rows of a sweep, saved as they come, so that an interrupted one resumes."""

import hashlib
import inspect
import json
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ascsim.base.errors import ScenarioError
from ascsim.files.text import StrPath, check_writable
from ascsim.runs.scenario import Scenario

_HEADER = b'{"ascsim_sweep": 1}\n'


def fingerprint(scenario: Scenario) -> str:
    """It changes with the scenario, the chip, ascsim's code and the workload's, so that no stale row is reused."""
    sources = sorted(Path(__file__).parents[1].rglob("*.py"))
    home = sys.modules.get(getattr(inspect.unwrap(scenario.workload.tiling), "__module__", ""))
    sources += [Path(file)] if (file := getattr(home, "__file__", None)) and Path(file).is_file() else []
    digest = hashlib.sha256(json.dumps([scenario.to_dict(), scenario.chip.to_dict()], default=str).encode())
    for source in sources:
        digest.update(source.read_bytes())
    return digest.hexdigest()[:16]


class Journal:
    """One JSON line per row, only ever appended. A line that an interruption cut short is ignored."""

    def __init__(self, path: StrPath) -> None:
        self.path, self.rows = Path(path), dict[str, dict[str, Any]]()
        check_writable(path)
        data = self.path.read_bytes() if self.path.exists() else b""
        if not _HEADER.startswith(data[: len(_HEADER)]):
            raise ScenarioError(f"{path}: is not the journal of a sweep, so it is left alone. Choose another name.")
        self._lead = _HEADER[len(data) :] or b"\n" * (not data.endswith(b"\n"))
        for line in data.splitlines()[1:]:
            try:
                key, row = json.loads(line)
                self.rows[key] = dict(row)
            except (ValueError, TypeError):
                continue

    def add(self, key: str, row: Mapping[str, Any]) -> None:
        try:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            with self.path.open("ab") as file:
                file.write(self._lead + json.dumps([key, row]).encode() + b"\n")
        except OSError as error:
            raise ScenarioError(f"{self.path}: cannot be written: {error.strerror}") from None
        self._lead = b""
