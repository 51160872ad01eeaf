"""Commands about one launch."""

import re
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from ascsim.base.errors import ScenarioError, suggest
from ascsim.cli.shell import (
    FAULTY_KERNEL,
    Outcome,
    check_outputs,
    command,
    draw,
    engine_option,
    limit_option,
    load_scenario,
    set_option,
    written,
)

if TYPE_CHECKING:
    from ascsim.api import Result

_PLOTS = "occupancy", "queue_slots", "memory_map", "balance", "bandwidth", "roofline", "tile_map"


def view_options(body: Callable[..., Outcome]) -> Callable[..., Outcome]:
    options = [
        click.option("--explain", is_flag=True, help="Simulate again with one thing changed at a time."),
        click.option("--timeline", metavar="F.png", help="Draw the timeline."),
        click.option(
            "--plot",
            "plots",
            type=(click.Choice(_PLOTS), str),
            multiple=True,
            metavar="KIND F.png",
            help=f"Draw one of: {', '.join(_PLOTS)}.",
        ),
        click.option("--html", metavar="F.html", help="Write one page, with a timeline that zooms."),
        click.option("--trace", metavar="F.json", help="Write a trace for Perfetto."),
        click.option("--pipe-csv", metavar="F.csv", help="Write per-core times as in PipeUtilization.csv."),
        click.option("--save", metavar="F.ascsim", help="Save the result, for `ascsim show`."),
        click.option("--cores", metavar="0,3..5,AIV9", help="Blocks or cores for the timeline, page and trace."),
        click.option("--window", metavar="FROM..TO", help="Their stretch of time, in µs."),
    ]
    for option in reversed(options):
        body = option(body)
    return body


class Views:
    def __init__(self, options: dict[str, Any]) -> None:
        from ascsim.studies.grid import parse_values

        self.options, self.window = options, None
        self.files = [options[key] for key in ("save", "html", "trace", "pipe_csv")]
        self.pictures = [options["timeline"], *(path for _, path in options["plots"])]
        check_outputs(self.files, self.pictures)
        self.cores = parse_values("--cores", options["cores"]) if options["cores"] else None
        if options["window"]:
            found = re.fullmatch(r"\s*(\d*\.?\d+)\s*(?:\.\.|[:,-])\s*(\d*\.?\d+)\s*", options["window"])
            if not found:
                raise ScenarioError(f"--window: must be two times in µs, such as 10..25.5, not '{options['window']}'")
            self.window = float(found[1]), float(found[2])

    def present(self, result: "Result") -> Outcome:
        options, report, notes = self.options, result.to_dict(), written(*self.files)
        if options["save"]:
            result.save(options["save"])
        if options["pipe_csv"]:
            result.write_pipe_csv(options["pipe_csv"])
        if options["explain"]:
            explanation = result.explain().to_dict()
            report["explanation"] = {key: explanation[key] for key in ("limit", "advice", "experiments")}
        if any(self.pictures):
            from ascsim import plots

            notes += draw(options["timeline"], partial(plots.timeline, result, cores=self.cores, window_us=self.window))
            for kind, path in options["plots"]:
                notes += draw(path, partial(getattr(plots, kind), result))
        if options["html"]:
            from ascsim.reports.page import write_page

            notes.append(write_page(result, options["html"], self.cores, self.window, report))
        if options["trace"]:
            from ascsim.reports.trace import write_trace

            notes.append(write_trace(result, options["trace"], self.cores, self.window))
        faulty = result.errors or (result.verification and not result.verification.passed)
        return Outcome("run", report, FAULTY_KERNEL * bool(faulty), notes)


@command
@click.argument("file")
@set_option
@click.option("--verify", is_flag=True, help="Also compute values, compare them with FP64, and run all checks.")
@click.option("--checks", type=click.Choice(["cheap", "all"]), help="`all` adds races and unwritten memory.")
@click.option("--seed", type=click.IntRange(0), default=0, metavar="N", help="For the inputs of --verify.")
@engine_option
@view_options
@limit_option
def run(file: str, changes: Sequence[str], verify: bool, **options: Any) -> Outcome:
    """Simulate a scenario, and print the report."""
    from ascsim import api

    how = {key: options.pop(key) for key in ("checks", "seed", "engine", "max_instructions")}
    scenario, views = load_scenario(file, changes), Views(options)
    return views.present(api.run(scenario, verify, **how))


@command
@click.argument("file")
@set_option
@limit_option
def plan(file: str, changes: Sequence[str], max_instructions: int) -> Outcome:
    """Print the tiling, schedule and buffers, without simulating."""
    from ascsim import api

    planned = api.plan(load_scenario(file, changes), max_instructions=max_instructions)
    return Outcome("plan", planned.to_dict(), FAULTY_KERNEL * bool(planned.errors))


@command
@click.argument("file")
@view_options
def show(file: str, **options: Any) -> Outcome:
    """Open a result that `run --save` wrote, for any view."""
    from ascsim.api import Result
    from ascsim.reports.archive import blaming

    views, result = Views(options), Result.load(file)
    with blaming(file):
        return views.present(result)


@command
@click.argument("name", required=False)
@click.option("--out", metavar="F.toml", help="Where to write it; by default NAME.toml.")
def example(name: str | None, out: str | None) -> Outcome:
    """Write a starter scenario with any C++ that it runs, or list them. NAME may also be a workload."""
    from ascsim.files.documents import read_document
    from ascsim.files.shipped import shipped
    from ascsim.files.text import fold, write_text

    paths = {path.stem: path for path in sorted(shipped("scenarios").glob("*.toml"))}
    entries = [
        {"name": stem} | {key: read_document(path)[key] for key in ("workload", "description")}
        for stem, path in paths.items()
    ]
    if name is None:
        return Outcome("examples", {"examples": entries})
    known = {entry["workload"]: paths[entry["name"]] for entry in reversed(entries)} | paths
    wanted = fold(name).removesuffix(".toml")
    if wanted not in known:
        raise ScenarioError(f"there is no example '{name}'. {suggest(wanted, known)} `ascsim example` lists them.")
    scenario, target = known[wanted], Path(out or f"{wanted}.toml")
    sources = [path for path in sorted(scenario.parent.glob(f"{scenario.stem}*")) if path.suffix in (".cpp", ".py")]
    is_cpp = scenario.with_suffix(".cpp") in sources
    copies = {target: scenario} | {target.with_name(path.name): path for path in sources if is_cpp}
    for copy, original in copies.items():
        if copy.is_file() and copy.read_bytes() != original.read_bytes():
            raise ScenarioError(f"{copy}: already exists, and is left alone. Choose another name or folder with --out.")
    for copy, original in copies.items():
        if not copy.is_file():
            write_text(copy, original.read_text("utf-8"))
    note = f"Wrote {', '.join(map(str, copies))}. Next: ascsim run {target}"
    return Outcome(None, {"name": scenario.stem, "path": str(target), "files": list(map(str, copies))}, 0, [note])
