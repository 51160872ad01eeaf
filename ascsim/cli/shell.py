"""What every command shares: its options, its output, and its exit status."""

import atexit
import errno
import gc
import inspect
import json
import os
import sys
import traceback
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, redirect_stdout
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, get_args

import click

from ascsim.base.cautions import Caution
from ascsim.base.choices import EngineChoice
from ascsim.base.code import is_installed
from ascsim.base.errors import AscsimError, KernelError, ScenarioError
from ascsim.base.garbage import rare_collections

if TYPE_CHECKING:
    from matplotlib.axes import Axes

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
    type=click.Choice(get_args(EngineChoice)),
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
        passed: list[str] = []
        if self.takes_program_arguments and "--" in args:
            args, passed = args[: args.index("--")], args[args.index("--") + 1 :]
        as_json = "--json" in args
        try:
            rest = super().parse_args(ctx, args)
        except click.UsageError as error:
            if as_json:
                click.echo(json.dumps({"error": error.format_message()}))
            raise
        ctx.params |= {"program_arguments": passed} if self.takes_program_arguments else {}
        return rest

    @property
    def takes_program_arguments(self) -> bool:
        """Those after --."""
        return self.callback is not None and "program_arguments" in inspect.signature(self.callback).parameters


def command(body: Callable[..., Outcome]) -> click.Command:
    @click.command(body.__name__, cls=_Command)
    @click.option("--json", "as_json", is_flag=True, help="Print one JSON object, and nothing else.")
    @wraps(body)
    def invoke(as_json: bool, **options: Any) -> None:
        os.environ.setdefault("MPLBACKEND", "Agg")
        atexit.register(gc.freeze)  # so that leaving does not first search every module for garbage
        with _cautions() as lines:
            try:
                outcome = _perform(body, options, as_json)
            except (Exception, KeyboardInterrupt) as error:
                message = _explained(error)
                status = INTERRUPTED if isinstance(error, KeyboardInterrupt) else BAD_INPUT
                outcome = Outcome(None, {"error": message}, status, [message])
        sys.exit(_deliver(outcome._replace(notes=[*dict.fromkeys(lines), *outcome.notes]), as_json))

    return invoke


@contextmanager
def _cautions() -> Iterator[list[str]]:
    """Keeps them for after the report, where they are seen. Python shows any other warning in its own way."""
    lines, show_other = list[str](), warnings.showwarning

    def show(message: Warning | str, *others: Any) -> None:
        if isinstance(message, Caution):
            lines.append(f"warning: {message}")
        else:
            show_other(message, *others)

    with warnings.catch_warnings(action="always", category=Caution):
        warnings.showwarning = show  # type: ignore[assignment]
        yield lines


def _perform(body: Callable[..., Outcome], options: dict[str, Any], as_json: bool) -> Outcome:
    from ascsim.files.inputs import Inputs

    stdout = sys.stderr if as_json else sys.stdout  # a kernel may print
    with rare_collections(), redirect_stdout(stdout), Inputs().reading():
        return body(**options)


def _deliver(outcome: Outcome, as_json: bool) -> int:
    """Print it, and return the exit status."""
    try:
        _print(outcome, as_json)
    except OSError as error:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or Python would try again as it leaves
        if isinstance(error, BrokenPipeError):  # a reader such as `head` has seen enough
            return outcome.status
        click.echo(f"error: the report cannot be written: {error.strerror}", err=True)
        return BAD_INPUT
    return outcome.status


def _explained(error: BaseException) -> str:
    notes = getattr(error, "__notes__", [])
    if isinstance(error, KeyboardInterrupt):
        return " ".join(["Interrupted.", *notes])
    if isinstance(error, MemoryError):
        return "error: out of memory. Make the problem smaller."
    if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT):
        return f"error: {error.strerror}. Free some space, and repeat the command."
    if not isinstance(error, AscsimError):  # from a user's own code, which needs its traceback
        return "".join(traceback.format_exception(error)).rstrip()
    if isinstance(error, KernelError):
        home = os.path.dirname(os.path.dirname(__file__))
        frames = [frame for frame in traceback.extract_tb(error.__traceback__) if not frame.filename.startswith(home)]
        frames = [frame for frame in frames if not is_installed(frame.filename)]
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


def check_outputs(files: Iterable[str | None], pictures: Iterable[str | None] = ()) -> None:
    """Before the work starts, so that none is lost to a bad name, and no input to an output."""
    from ascsim.files.inputs import reserve_output
    from ascsim.files.shipped import shipped
    from ascsim.files.text import check_writable

    drawn, taken = list(filter(None, pictures)), set[Path]()
    for path in [*filter(None, files), *drawn]:
        check_writable(path)
        reserve_output(path)
        if (target := Path(os.path.realpath(path))) in taken:
            raise ScenarioError(f"{path}: is already an output of this command. Choose another name.")
        if target.is_relative_to(shipped("models")) and target.exists():
            raise ScenarioError(f"{path}: is one of ascsim's own models, and is left alone. Choose another name.")
        taken.add(target)
    if drawn:
        from ascsim.plots.canvas import picture_format

        for path in drawn:
            picture_format(path)


def draw(path: str | None, plot: Callable[[], "Axes"]) -> list[str]:
    """Save a picture, if one is wanted, and return what to say of it. One that does not apply stops no other output."""
    if not path:
        return []
    from ascsim.plots.canvas import NothingToPlot, save

    try:
        save(plot(), path)
    except NothingToPlot as error:
        return [f"warning: {path} is not written: {error}"]
    return [f"Wrote {path}"]


def written(*paths: str | None) -> list[str]:
    return [f"Wrote {path}" for path in paths if path]
