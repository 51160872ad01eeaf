"""What the views say of a registry operator: how it was built, and its tiling record."""

from collections.abc import Iterator, Mapping
from itertools import groupby
from typing import Any

from ascsim.reports.blocks import Table, cell

_MOST_RUNS = 8


def operator_facts(report: Mapping[str, Any]) -> Iterator[tuple[str, str]]:
    operator = report["operator"]
    yield "Operator", f"{operator['name']}, from {operator['kernel']}"
    key = f"key {operator['key']}" + f" ({operator['instance']})" * bool(operator["instance"])
    yield "Tiling", f"{key}, {operator['block_dim']:,} blocks, {operator['workspace_bytes']:,} bytes of workspace"
    if changes := report["mapping"].get("tiling"):
        yield "Changed by hand", ", ".join(f"{name}={value}" for name, value in _flat(changes))
    setting = {True: "on", False: "off"}.get(operator["auto_sync"], "unknown")
    reason = {"": ", as by default", None: ""}.get(operator["auto_sync_from"], f", from {operator['auto_sync_from']}")
    yield "Auto-sync", setting + reason
    if operator["include"]:
        yield "Shared headers", ", ".join(operator["include"])


def record_table(report: Mapping[str, Any]) -> Table:
    rows = [[name, _shown(value)] for name, value in _flat(report["tiling"])]
    return Table(f"Tiling record: {report['operator']['record']}", ["field", "value"], rows)


def _flat(record: Mapping[Any, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for name, value in record.items():
        is_of_records = isinstance(value, list) and any(isinstance(item, Mapping) for item in value)
        if isinstance(value, Mapping) or is_of_records:
            yield from _flat(dict(enumerate(value)) if is_of_records else value, f"{prefix}{name}.")
        else:
            yield f"{prefix}{name}", value


def _shown(value: Any) -> str:
    """An array's like items are counted."""
    if not isinstance(value, list):
        return f"{value:g}" if isinstance(value, float) else cell(value)
    runs = [(item, len(list(alike))) for item, alike in groupby(value)]
    parts = [str(item) + f" × {count}" * (count > 1) for item, count in runs[:_MOST_RUNS]]
    return f"[{', '.join(parts)}{', ...' * (len(runs) > _MOST_RUNS)}]"
