"""The rows of a sweep, saved as they come, so that an interrupted one resumes."""

import json
import os
from collections.abc import Mapping
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

from ascsim.base.code import module_of
from ascsim.base.digest import digest
from ascsim.base.errors import ScenarioError
from ascsim.files.inputs import digest_of, unnoted
from ascsim.files.shipped import shipped
from ascsim.files.text import StrPath, check_writable
from ascsim.runs.scenario import Scenario, origin_of, table_of

_HEADER = b'{"ascsim_sweep": 1}\n'


def fingerprint(scenario: Scenario) -> str:
    """It changes with the scenario and its files, the chip, the user's code and ascsim, so no stale row is reused."""
    origin, package = origin_of(scenario), module_of(scenario.workload.tiling).partition(".")[0]
    own_file = scenario.source and os.path.abspath(scenario.source)  # its keys count, and its comments do not
    files = sorted(item for item in origin.inputs.digests.items() if item[0] != own_file)
    is_built_in = package == "ascsim"
    folders = origin.modules.folders[: 1 if is_built_in else 2]  # a user's code may open files in the working one
    parts = _release(), files, folders, table_of(scenario), origin.problem, scenario.chip.to_dict(), scenario.workload
    return digest(parts, "" if is_built_in else package)


@cache
def _release() -> str:
    """A checkout changes while its version stays."""
    files = sorted([*Path(__file__).parents[1].rglob("*.py"), *shipped("models").rglob("*.*")])
    with unnoted():
        return digest([version("ascsim"), version("numpy"), *map(Path.read_bytes, files)])


class Journal:
    """One JSON line per row, only ever appended. A line that an interruption cut short is ignored.

    A row's `inputs` are the digests of files that came to light only as it ran, and so are in no key.
    """

    def __init__(self, path: StrPath) -> None:
        self.path, self._rows = Path(path), dict[str, dict[str, Any]]()
        self._digest_of = cache(digest_of)
        check_writable(path)
        try:
            with unnoted():
                data = self.path.read_bytes() if self.path.is_file() else b""
        except OSError as error:
            raise ScenarioError(f"{path}: cannot be read: {error.strerror}") from None
        if not _HEADER.startswith(data[: len(_HEADER)]):
            raise ScenarioError(f"{path}: is not the journal of a sweep, so it is left alone. Choose another name.")
        self._lead = _HEADER[len(data) :] or b"\n" * (not data.endswith(b"\n"))
        for line in data.splitlines()[1:]:
            try:
                key, row = json.loads(line)
                self._rows[key] = dict(row, inputs=dict(row.get("inputs", {})))
            except (ValueError, TypeError, AttributeError, RecursionError):
                continue

    def get(self, key: str) -> dict[str, Any] | None:
        """The saved row, if it still holds. An exception may have had any cause, so a failed row never does."""
        row = self._rows.get(key)
        if row is None or row.get("status") not in ("ok", "error", "illegal"):
            return None
        return row if all(self._digest_of(path) == then for path, then in row["inputs"].items()) else None

    def add(self, key: str, row: Mapping[str, Any]) -> None:
        try:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            with self.path.open("ab") as file:
                file.write(self._lead + json.dumps([key, row]).encode() + b"\n")
        except OSError as error:
            raise ScenarioError(f"{self.path}: cannot be written: {error.strerror}") from None
        self._lead = b""
