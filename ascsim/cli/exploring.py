"""Commands that explore a design space."""

import hashlib
import os
import time
from collections.abc import Sequence
from itertools import chain
from pathlib import Path
from typing import Any

import click

from ascsim.base.errors import ScenarioError
from ascsim.cli import shell
from ascsim.cli.shell import Outcome, assignments, check_outputs, command, draw, load_scenario, written

_VALUES = "KEY=A,B,C"


@command
@click.argument("file")
@click.option(
    "--vary", multiple=True, required=True, metavar=_VALUES, help="Values, or ranges: 1..8, 16..256:16, 16..256*2."
)
@shell.set_option
@click.option("--csv", metavar="F.csv", help="Write the table.")
@click.option("--plot", metavar="F.png", help="Draw lines.")
@click.option("--heat-map", metavar="F.png", help="Draw a heat map over the first two keys.")
@click.option("--plan-only", is_flag=True, help="Find overflows and illegal points without simulating.")
@click.option("--journal", metavar="F", help="Keep rows here, to extend the sweep later.")
@shell.engine_option
@shell.jobs_option
@shell.dask_option
@shell.limit_option
def sweep(
    file: str, vary: Sequence[str], changes: Sequence[str], csv: str | None, plot: str | None, heat_map: str | None,
    plan_only: bool, journal: str | None, dask: str | None, **options: Any,
) -> Outcome:  # fmt: skip
    """Run every combination of some keys' values. If it is interrupted, the same command resumes it."""
    from ascsim.files.inputs import note
    from ascsim.studies import sweep as study
    from ascsim.studies.grid import parse_values

    scenario = load_scenario(file, changes)
    grid = {key: parse_values(key, text) for key, text in assignments("--vary", vary).items()}
    for value in chain.from_iterable(grid.values()):
        if isinstance(value, str) and os.path.isfile(value):  # an input, even if no row gets to read it
            note(value)
    check_outputs([csv, journal or (csv and f"{csv}.partial")], [plot, heat_map])
    if heat_map and len(vary) < 2:
        raise ScenarioError("--heat-map: needs two --vary keys. For one, use --plot.")
    saved = Path(journal) if journal else Path(f"{csv}.partial") if csv else _cached_journal(file, *vary, *changes)
    try:
        found = study.sweep(scenario, grid, simulate=not plan_only, journal=saved, executor=dask, **options)
    except KeyboardInterrupt as interrupt:
        interrupt.add_note(f"The finished rows are in {saved}, and the same command resumes from them.")
        raise
    if csv:
        found.write_csv(csv)
    notes, value = written(csv), "ub_needed_bytes" if plan_only else "duration_us"
    if plot or heat_map:
        from ascsim import plots

        notes += draw(plot, lambda: plots.sweep_lines(found, value=value))
        notes += draw(heat_map, lambda: plots.sweep_heat_map(found, value=value))
    if saved and not journal:
        saved.unlink(missing_ok=True)
    return Outcome("sweep", found.to_dict(), 0, notes)


def _cached_journal(file: str, *arguments: str) -> Path | None:
    """For a sweep that names no output. Without a cache folder that can be written, it runs unsaved."""
    folder = Path(os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")) / "ascsim"
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError:
        return None
    name = hashlib.sha256(repr((os.path.abspath(file), arguments)).encode()).hexdigest()[:16]
    return folder / f"sweep-{name}.jsonl" if os.access(folder, os.W_OK) else None


@command
@click.argument("files", nargs=-1, required=True, metavar="FILE...")
@shell.set_option
@click.option(
    "--vary", multiple=True, metavar=_VALUES, help="Search these mapping keys, in place of the workload's space."
)
@click.option("--across", multiple=True, metavar=_VALUES, help="Tune one mapping for all these problems.")
@click.option("--runs", type=click.IntRange(1), metavar="N", help="Simulate at most this many candidates (48).")
@click.option("--seconds", type=float, metavar="S", help="Or finish in this time.")
@click.option("--seed", type=int, default=0, metavar="N")
@click.option("--top", type=click.IntRange(1), default=3, metavar="N", help="How many mappings to show (3).")
@shell.engine_option
@shell.jobs_option
@shell.dask_option
@shell.limit_option
def tune(
    files: Sequence[str],
    changes: Sequence[str],
    vary: Sequence[str],
    across: Sequence[str],
    dask: str | None,
    **options: Any,
) -> Outcome:
    """Find the best legal mapping, beside the vendor's. Several files are tuned for their total time."""
    began = time.monotonic()
    from ascsim.studies.tuning import tune as study

    scenarios = [load_scenario(file, changes) for file in files]
    grids: dict[str, Any] = {"vary": assignments("--vary", vary) or None, "across": assignments("--across", across)}
    if options["seconds"] and options["seconds"] > 0.001:  # starting up has used some
        options["seconds"] = max(options["seconds"] - (time.monotonic() - began), 0.001)
    return Outcome("tuning", study.tune(scenarios, **grids, executor=dask, **options).to_dict())
