"""The command that compares two runs."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, get_args

import click

from ascsim.base.choices import Checks
from ascsim.base.errors import ScenarioError
from ascsim.cli import shell
from ascsim.cli.shell import FAULTY_KERNEL, Outcome, check_outputs, command, load_scenario, written

if TYPE_CHECKING:
    from ascsim.runs.scenario import Scenario


@command
@click.argument("a")
@click.argument("b", required=False)
@click.option("--set", "changes", multiple=True, metavar="KEY=VALUE", help="Change a key on both sides.")
@click.option("--set-a", multiple=True, metavar="KEY=VALUE", help="Change a key in A alone.")
@click.option("--set-b", multiple=True, metavar="KEY=VALUE", help="Change a key in B alone.")
@click.option(
    "--max-slowdown", metavar="PERCENT", help="Exit with 1 if B is slower by more than this, hangs, or has a new error."
)
@click.option(
    "--checks",
    type=click.Choice(get_args(Checks)),
    help="`all` adds races and unwritten memory. It is the default with --max-slowdown, or if a saved side had it.",
)
@click.option("--verify", is_flag=True, help="Also compute values, compare them with FP64, and run all checks.")
@click.option("--html", metavar="F.html", help="Write one page, with both timelines and both sources.")
@shell.engine_option
@shell.limit_option
def diff(
    a: str, b: str | None, changes: Sequence[str], set_a: Sequence[str], set_b: Sequence[str], html: str | None,
    **options: Any,
) -> Outcome:  # fmt: skip
    """Say what changed from A to B. Each is a scenario or a saved result.

    B may be left out, to compare A with itself under --set-a or --set-b.
    """
    from ascsim.api import diffs
    from ascsim.reports.diff.verdict import slowdown_limit

    if b is None and not (set_a or set_b):
        raise ScenarioError(f"B: give a second file, or a key to change in {a}, as in --set-b mapping.cores=8")
    if options["max_slowdown"] is not None:
        slowdown_limit(options["max_slowdown"], "--max-slowdown")
    sides = _side(a, [*changes, *set_a]), _side(a if b is None else b, [*changes, *set_b])
    check_outputs([html])
    found = diffs.diff(*sides, **options)
    if html:
        found.write_html(html)
    return Outcome("diff", found.to_dict(), FAULTY_KERNEL * (found.passed is False), written(html))


def _side(path: str, changes: Sequence[str]) -> "Scenario | str":
    from ascsim.api.diffs import is_saved_result, refuse_program

    refuse_program(path)
    if not is_saved_result(path):
        return load_scenario(path, changes)
    if changes:
        cure = "Use --set-a or --set-b, for a side that is a scenario."
        raise ScenarioError(f"{path}: is a saved result, so its keys cannot be changed. {cure}")
    return path
