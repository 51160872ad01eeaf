"""What every command shares: its options, its output, and its exit status."""

import atexit
import gc
import json
import os
import sys
import traceback
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import redirect_stdout
from functools import wraps
from typing import TYPE_CHECKING, Any, NamedTuple

import click

from ascsim.base.errors import AscsimError, KernelError, ScenarioError
from ascsim.base.garbage import rare_collections

if TYPE_CHECKING:
    from ascsim.runs.scenario import Scenario

FAULTY_KERNEL, BAD_INPUT, INTERRUPTED = 1, 2, 130

set_option = click.option(
    "--set", "changes", multiple=True, metavar="KEY=VALUE", help="Change a key, such as mapping.cores=8."
)
limit_option = click.option(
    "--max-instructions",
    type=click.IntRange(1),
    default=200_000_000,
    metavar="N",
    help="Refuse larger launches (200,000,000).",
)
jobs_option = click.option(
    "--jobs", type=click.IntRange(1), metavar="N", help="Processes to use; by default one per CPU."
)
engine_option = click.option(
    "--engine",
    type=click.Choice(["auto", "simpy", "compiled"]),
    default="auto",
    help="They give the same times. `auto` takes `compiled` when that repays loading it.",
)
dask_option = click.option("--dask", metavar="ADDRESS", help="Run on the Dask cluster whose scheduler is there.")


class Outcome(NamedTuple):
    view: str | None
    report: Mapping[str, Any]
    status: int = 0
    notes: Sequence[str] = ()  # for standard error, after the report


class _Command(click.Command):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        as_json = "--json" in args
        try:
            return super().parse_args(ctx, args)
        except click.UsageError as error:
            if as_json:
                click.echo(json.dumps({"error": error.format_message()}))
            raise


def command(body: Callable[..., Outcome]) -> click.Command:
    @click.command(body.__name__, cls=_Command)
    @click.option("--json", "as_json", is_flag=True, help="Print one JSON object, and nothing else.")
    @wraps(body)
    def invoke(as_json: bool, **options: Any) -> None:
        os.environ.setdefault("MPLBACKEND", "Agg")
        atexit.register(gc.freeze)  # so that leaving does not first search every module for garbage
        try:
            with rare_collections(), redirect_stdout(sys.stderr if as_json else sys.stdout):  # a kernel may print
                outcome = body(**options)
        except (Exception, KeyboardInterrupt) as error:
            message = _explained(error)
            status = INTERRUPTED if isinstance(error, KeyboardInterrupt) else BAD_INPUT
            outcome = Outcome(None, {"error": message}, status, [message])
        _print(outcome, as_json)
        sys.exit(outcome.status)

    return invoke


def _explained(error: BaseException) -> str:
    notes = getattr(error, "__notes__", [])
    if isinstance(error, KeyboardInterrupt):
        return " ".join(["Interrupted.", *notes])
    if isinstance(error, MemoryError):
        return "error: out of memory. Make the problem smaller."
    if not isinstance(error, AscsimError):  # from a user's own code, which needs its traceback
        return "".join(traceback.format_exception(error)).rstrip()
    if isinstance(error, KernelError):
        home = os.path.dirname(os.path.dirname(__file__))
        frames = [frame for frame in traceback.extract_tb(error.__traceback__) if not frame.filename.startswith(home)]
        notes = [*(f"  at {frame.filename}:{frame.lineno}" for frame in frames[-1:]), *notes]
    return "\n".join([f"error: {error}", *notes])


def _print(outcome: Outcome, as_json: bool) -> None:
    if as_json:
        click.echo(json.dumps(outcome.report, default=str))
    elif outcome.view:
        from ascsim.reports.views import as_text

        text = as_text(outcome.view, outcome.report, sys.stdout.isatty() and not os.environ.get("NO_COLOR"))
        encoding = sys.stdout.encoding or "utf-8"
        if "utf" not in encoding.lower():
            text = text.replace("µ", "u").replace("─", "-").encode(encoding, "replace").decode(encoding)
        click.echo(text)
    for note in filter(None, outcome.notes):
        click.echo(note, err=True)


def assignments(option: str, items: Iterable[str]) -> dict[str, str]:
    pairs: dict[str, str] = {}
    for item in items:
        key, equals, value = (part.strip() for part in item.partition("="))
        if not (key and equals):
            raise ScenarioError(f"{option}: '{item}' must be KEY=VALUE, such as mapping.cores=8")
        if key in pairs and option != "--set":
            raise ScenarioError(f"{option}: {key} is given twice. List its values once, between commas.")
        pairs[key] = value
    return pairs


def load_scenario(path: str, changes: Iterable[str]) -> "Scenario":
    from ascsim.files.documents import parse_value
    from ascsim.runs.scenario import Scenario

    return Scenario.load(path, {key: parse_value(text) for key, text in assignments("--set", changes).items()})


def check_outputs(
    inputs: Iterable[str | None], files: Iterable[str | None], pictures: Iterable[str | None] = ()
) -> None:
    """Before the work starts, so that none is lost to a bad name, and no input to an output."""
    from ascsim.files.text import check_writable

    drawn = list(filter(None, pictures))
    taken = {os.path.realpath(path): "an input" for path in inputs if path}
    for path in [*filter(None, files), *drawn]:
        check_writable(path)
        if use := taken.get(os.path.realpath(path)):
            raise ScenarioError(f"{path}: is already {use} of this command. Choose another name.")
        taken[os.path.realpath(path)] = "an output"
    if drawn:
        from ascsim.plots.canvas import picture_format

        for path in drawn:
            picture_format(path)
