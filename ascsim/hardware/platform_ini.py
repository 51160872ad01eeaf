"""Reads the counts, clock and sizes in a CANN platform file. Its rates are wrong as they stand, and are not read."""

import re
from collections.abc import Mapping
from pathlib import Path

from attrs import frozen

from ascsim.base.errors import ScenarioError, brief
from ascsim.files.text import read_text

_ARCHITECTURES = {
    "2002": "310P", "aic-m-200": "310P", "2201": "A2", "aic-c-220": "A2", "3510": "950", "aic-c-310": "950",
}  # fmt: skip
_REQUIRED = {
    "clock_mhz": "cube_freq",
    "ub_bytes": "ub_size",
    "l1_bytes": "l1_size",
    "l0a_bytes": "l0_a_size",
    "l0b_bytes": "l0_b_size",
    "l0c_bytes": "l0_c_size",
}
_OPTIONAL = {
    "l2_bytes": ("SoCInfo", "l2_size"),
    "memory_bytes": ("SoCInfo", "memory_size"),
    "bias_table_bytes": ("AICoreSpec", "bt_size"),
}


@frozen
class Platform:
    name: str
    architecture: str
    values: Mapping[str, int]
    memory_rate: int | None  # in no true unit, but it does rank the parts of the 950


def _entries(path: Path) -> dict[tuple[str, str], str]:
    """As in CANN's reader, and unlike configparser, the first of a repeated key wins and stray lines are skipped."""
    entries: dict[tuple[str, str], str] = {}
    section = ""
    for line in read_text(path, 1 << 20).splitlines():
        line = re.split(r"(?:^|\s)[#;]", line)[0].strip()
        key, _, value = line.partition("=")
        if line.startswith("["):
            section = line[1:].partition("]")[0].strip().lower()
        elif value := value.strip().strip("\"'"):
            entries.setdefault((section, key.strip().lower()), value)
    return entries


def read_platform(path: Path) -> Platform:
    entries = _entries(path)

    def number(section: str, key: str) -> int:
        text = entries.get((section.lower(), key))
        if text is None:
            raise ScenarioError(f"{path}: [{section}] has no {key}. Is it a file from CANN's data/platform_config?")
        if not re.fullmatch(r"[0-9]{1,18}", text):
            raise ScenarioError(f"{path}: [{section}] {key} must be a whole number in plain digits, not {brief(text)}")
        return int(text)

    version = entries.get(("version", "npuarch")) or entries.get(("version", "aic_version"))
    if version is None:
        raise ScenarioError(f"{path}: [version] has no NpuArch. Is it a file from CANN's data/platform_config?")
    architecture = _ARCHITECTURES.get(version.lower())
    if architecture is None:
        raise ScenarioError(f"{path}: architecture {brief(version)} is not modelled. Those that are: 2002, 2201, 3510.")

    cube_cores = number("SoCInfo", "cube_core_cnt" if ("socinfo", "cube_core_cnt") in entries else "ai_core_cnt")
    # On the 310P, vector_core_cnt counts extra cores that ordinary kernels do not run on.
    vector_cores = cube_cores if architecture == "310P" else number("SoCInfo", "vector_core_cnt")
    values = {"cube_cores": cube_cores, "vector_cores": vector_cores}
    values |= {ours: number("AICoreSpec", theirs) for ours, theirs in _REQUIRED.items()}
    values |= {ours: number(s, key) for ours, (s, key) in _OPTIONAL.items() if (s.lower(), key) in entries}
    has_rate = architecture == "950" and ("aicorememoryrates", "ddr_rate") in entries
    rate = number("AICoreMemoryRates", "ddr_rate") if has_rate else None
    return Platform(entries.get(("version", "soc_version"), path.stem), architecture, values, rate)
