"""Commands about one launch."""

import re
from collections.abc import Callable, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

import click

from ascsim.base.errors import ScenarioError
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
