"""The command that runs a whole C++ program, or a pyasc script."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, get_args

import click

from ascsim.base.choices import Checks
from ascsim.base.errors import ScenarioError
from ascsim.cli.running import Views, view_options
from ascsim.cli.shell import FAULTY_KERNEL, Outcome, assignments, command, engine_option, limit_option

if TYPE_CHECKING:
    from ascsim.api import Device
    from ascsim.api.programs import Execution

_CPP_OPTIONS = {"defines": "-D", "include": "-I", "constants": "--constant"}
_AUTO_SYNC = {"on": True, "off": False, "unknown": "unknown"}
_NOT_COMPUTED = "it read results that --timing-only never computed, so its own checks and its exit code mean nothing."


@command
@click.argument("files", nargs=-1, required=True)
@click.option(
    "--chip", default="910B1", metavar="NAME", help="A chip, or a model file (910B1, or what a script asks for)."
)
@click.option("-D", "defines", multiple=True, metavar="NAME[=VALUE]", help="Define a macro.")
@click.option("-I", "include", multiple=True, metavar="DIR", help="Look for headers there too.")
@click.option("--constant", "constants", multiple=True, metavar="NAME=VALUE", help="Give a constexpr another value.")
@click.option("--timing-only", is_flag=True, help="Compute no values, for huge tensors.")
@click.option(
    "--auto-sync",
    type=click.Choice(list(_AUTO_SYNC)),
    default="on",
    help="As --cce-auto-sync. With `unknown`, a race that it would cure is a warning.",
)
@click.option(
    "--checks", type=click.Choice(get_args(Checks)), default="all", help="`cheap` skips races and unwritten memory."
)
@click.option("--launch", type=click.IntRange(1), metavar="N", help="The launch for the views; by default the longest.")
@engine_option
@view_options
@limit_option
def exec(files: Sequence[str], program_arguments: Sequence[str], **options: Any) -> Outcome:
    """Run an Ascend C program that has main(), or a pyasc script, and report each launch.

    What follows -- is for the program.
    """
    from ascsim.api import Device

    views, device = Views(options), Device(options["chip"], engine=options["engine"])
    how = {key: options[key] for key in ("timing_only", "checks", "max_instructions")}
    how["auto_sync"] = _AUTO_SYNC[options["auto_sync"]]
    run = _run_script if any(file.lower().endswith(".py") for file in files) else _run_program
    return _outcome(run(files, program_arguments, device, options, how), views, options["launch"])


def _run_program(
    files: Sequence[str], arguments: Sequence[str], device: "Device", options: dict[str, Any], how: dict[str, Any]
) -> "Execution":
    from ascsim.api.programs import execute
    from ascsim.ascendc.building.project import Project

    defines = {name: value if equals else "1" for name, equals, value in (d.partition("=") for d in options["defines"])}
    project = Project.of(files, options["include"], defines, assignments("--constant", options["constants"]))
    return execute(project, arguments, device, **how)


def _run_script(
    files: Sequence[str], arguments: Sequence[str], device: "Device", options: dict[str, Any], how: dict[str, Any]
) -> "Execution":
    from ascsim.api.scripts import execute_script

    if len(files) > 1:
        raise ScenarioError(f"{', '.join(files)}: a script is run alone. Put its own arguments after --.")
    for key, flag in _CPP_OPTIONS.items():
        if options[key]:
            raise ScenarioError(f"{flag}: is for C++, and {files[0]} is a script. Put its own arguments after --.")
    is_chip_given = click.get_current_context().get_parameter_source("chip") != click.core.ParameterSource.DEFAULT
    return execute_script(files[0], arguments, device, is_chip_given, **how)


def _outcome(execution: "Execution", views: Views, number: int | None) -> Outcome:
    from ascsim.api.result import launch_reports
    from ascsim.base.displayable import SCHEMA
    from ascsim.hardware.accuracy import combined_trust

    launches, notes = execution.launches, list[str]()
    reports = launch_reports(launches)
    parts = [(each["duration_us"], each["accuracy"]) for each in reports]
    warnings = [*execution.warnings, *[_NOT_COMPUTED] * execution.has_read_unknown]
    shown = number - 1 if number else max(range(len(launches)), key=lambda i: launches[i].duration_us, default=0)
    if shown < len(launches):
        # The longest had the first claim on the experiments' time. One that the user picks may have had none.
        presented = views.present(launches[shown], None if number else reports[shown])
        reports[shown], notes = dict(presented.report), list(presented.notes)
    elif number or any([*views.files, *views.pictures]):
        warnings.append(f"no view is written, because the program made {len(launches)} launches.")
    elif not launches and not execution.error:
        warnings.append("it launched no kernel.")
    report = {
        "schema": SCHEMA,
        "exit_code": execution.exit_code,
        "stdout": execution.stdout,
        "duration_us": sum(result.duration_us for result in launches),
        "accuracy": combined_trust(launches[0].plan.chip, parts) if launches else None,
        "launches": reports,
        "warnings": warnings,
        **({"error": execution.error} if execution.error else {}),
        **({"traceback": execution.traceback} if execution.traceback else {}),
    }
    has_failed = execution.error or (execution.exit_code and not execution.has_read_unknown)
    status = FAULTY_KERNEL * bool(has_failed or any(result.errors for result in launches))
    ending = f"error: {execution.error}" if execution.error else execution.traceback
    return Outcome("program", report, status, [*notes, ending or ""])
