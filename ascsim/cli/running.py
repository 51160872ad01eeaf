"""Commands about one scenario."""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any, get_args

import click

from ascsim.base.choices import Checks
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
    from ascsim.api.result import Result, SequenceResult

_PLOTS = "occupancy", "queue_slots", "memory_map", "balance", "bandwidth", "roofline", "tile_map"


def view_options(body: Callable[..., Outcome]) -> Callable[..., Outcome]:
    options = [
        click.option("--explain", is_flag=True, help="Try other mappings too, and experiment however long it takes."),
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

    def present(self, result: "Result | SequenceResult", report: dict[str, Any] | None = None) -> Outcome:
        """A sequence has its own report and timeline. The other views are of one step, by default the longest.

        `report` is a launch's own, if the caller has it already.
        """
        from ascsim.api.result import Result, step_name

        options, notes, wanted = self.options, written(*self.files), self.options.get("step")
        shown: Result | SequenceResult
        if isinstance(result, Result):
            if wanted:
                raise ScenarioError(f"--step: is for a sequence, and {result.plan.name} is one launch")
            launch, shown, explain = result, result, result.explain
        else:
            name = step_name(result, wanted)
            launch, explain = result.steps[name], partial(result.explain, name)
            shown = launch if wanted else result
            if not wanted and any(options[key] for key in ("plots", "pipe_csv", "explain")):
                notes.append(f"--plot, --pipe-csv and --explain are of {name}, the longest step. --step picks another.")
        report = report or shown.to_dict()
        if options["save"]:
            result.save(options["save"])
        if options["explain"]:
            _add_explanation(report, explain().to_dict(), None if launch is result else name)
        notes += [*self._of_launch(launch), *self._timelines(shown, report)]
        faulty = result.errors or (result.verification and not result.verification.passed)
        return Outcome("run" if shown is launch else "sequence", report, FAULTY_KERNEL * bool(faulty), notes)

    def _of_launch(self, launch: "Result") -> Iterator[str]:
        if self.options["pipe_csv"]:
            launch.write_pipe_csv(self.options["pipe_csv"])
        for kind, path in self.options["plots"]:
            from ascsim import plots

            yield from draw(path, partial(getattr(plots, kind), launch))

    def _timelines(self, shown: "Result | SequenceResult", report: dict[str, Any]) -> Iterator[str]:
        if path := self.options["timeline"]:
            from ascsim import plots

            yield from draw(path, partial(plots.timeline, shown, cores=self.cores, window_us=self.window))
        if path := self.options["html"]:
            from ascsim.reports.page import write_page

            yield write_page(shown, path, self.cores, self.window, report)
        if path := self.options["trace"]:
            from ascsim.reports.trace import write_trace

            yield write_trace(shown, path, self.cores, self.window)


def _add_explanation(report: dict[str, Any], found: dict[str, Any], step: str | None) -> None:
    """In place of what the report found within its second."""
    report["explanation"] = {key: found[key] for key in ("limit", "advice", "experiments")}
    report["explanation"] |= {"step": step} if step else {}
    own = next((each for each in report.get("steps", ()) if each["name"] == step), report)
    own["bottleneck"] = found["bottleneck"]
    if not step:
        report["experiments"] = found["experiments"]


step_option = click.option("--step", metavar="NAME", help="Of a sequence, report and draw this step alone.")


@command
@click.argument("file")
@set_option
@click.option("--verify", is_flag=True, help="Also compute values, compare them with FP64, and run all checks.")
@click.option("--checks", type=click.Choice(get_args(Checks)), help="`all` adds races and unwritten memory.")
@click.option("--seed", type=click.IntRange(0), default=0, metavar="N", help="For the inputs of --verify.")
@engine_option
@step_option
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
    from ascsim.runs.record import Plan

    planned = api.plan(load_scenario(file, changes), max_instructions=max_instructions)
    view = "plan" if isinstance(planned, Plan) else "sequence_plan"
    return Outcome(view, planned.to_dict(), FAULTY_KERNEL * bool(planned.errors))


@command
@click.argument("file")
@step_option
@view_options
def show(file: str, **options: Any) -> Outcome:
    """Open a result that `run --save` wrote, for any view."""
    from ascsim.api import Result
    from ascsim.reports.archive import blaming

    views, result = Views(options), Result.load(file)
    with blaming(file):
        return views.present(result)
