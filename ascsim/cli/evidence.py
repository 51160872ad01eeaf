"""Commands about chip models, and about timings from real chips."""

from typing import Any, get_args

import click

from ascsim.base.choices import L2State
from ascsim.base.errors import ScenarioError
from ascsim.cli.shell import Outcome, check_outputs, command, dask_option, draw, engine_option, jobs_option, written


@command
@click.argument("name", required=False)
def chips(name: str | None) -> Outcome:
    """List the chip models, or one chip's figures with their origins."""
    from ascsim.base.displayable import SCHEMA
    from ascsim.hardware.models import chip_names, load_chip

    if name:
        return Outcome("chip", load_chip(name).to_dict())
    return Outcome("chips", {"schema": SCHEMA, "chips": [load_chip(each).to_dict() for each in chip_names()]})


@command
@click.argument("file", required=False)
@click.option("--match", default="", metavar="TEXT", help="Only ids that contain it.")
@click.option("--quick", is_flag=True, help="Only launches under 40 µs.")
@click.option("--chip", metavar="MODEL", help="Simulate every row on this chip or model file.")
@click.option("--leave-out-sources", is_flag=True, help="Simulate each row as calibrated without its source.")
@click.option("--plot", metavar="F.png", help="Draw predicted against measured.")
@click.option("--csv", metavar="F.csv", help="Write every row.")
@engine_option
@jobs_option
@dask_option
def validate(file: str | None, plot: str | None, csv: str | None, dask: str | None, **options: Any) -> Outcome:
    """Set predicted against measured times, by default the published ones."""
    from ascsim.files.tables import write_csv
    from ascsim.studies import validate as study

    check_outputs([csv], [plot])
    found = study.validate(file, executor=dask, **options)
    if csv:
        write_csv(csv, found.rows)
    notes = written(csv)
    if plot:
        from ascsim import plots

        notes += draw(plot, lambda: plots.accuracy(found))
    return Outcome("validation", found.to_dict(), 0, notes)


@command
@click.argument("file")
@click.option("--out", required=True, metavar="MODEL.toml", help="The model to write.")
@click.option("--chip", metavar="NAME", help="The chip to fit, if the rows name several.")
@click.option(
    "--rounds", type=click.IntRange(1, 20), default=2, metavar="N", help="More fit closer, and take longer (2)."
)
@click.option("--shipped", is_flag=True, help="Fit every shipped model, and again without each source.")
@engine_option
@jobs_option
def calibrate(file: str, out: str, chip: str | None, shipped: bool, **options: Any) -> Outcome:
    """Fit a chip model's physical constants to measured times."""
    from ascsim.studies.fitted_models import calibrate_board, calibrate_shipped

    if shipped and chip:
        raise ScenarioError("--chip: --shipped fits every chip. Leave one of them out.")
    if not out.lower().endswith(".toml"):
        raise ScenarioError(f"--out: a model's name must end in .toml, and {out} does not")
    report = calibrate_shipped(file, out, **options) if shipped else calibrate_board(file, out, chip, **options)
    return Outcome("calibration", report)


@command
@click.argument("file")
@click.option("--chip", required=True, metavar="NAME", help="The chip that was profiled; the capture does not say.")
@click.option("--l2", type=click.Choice(get_args(L2State)), default="cold", help="What L2 starts with (cold).")
@click.option(
    "--top", type=click.IntRange(1), default=200, metavar="N", help="Simulate the N with the most time (200)."
)
@click.option("--in-order", is_flag=True, help="Replay the tasks as they ran, with L2 carried from each to the next.")
@click.option("--kv-len", type=click.IntRange(1), metavar="N", help="The mean keys of a sequence in a paged cache.")
@click.option("--csv", metavar="F.csv", help="Write the table.")
@click.option("--measurements", metavar="F.jsonl", help="Write the rows for `calibrate` and `validate`.")
@click.option(
    "--max-instructions", type=click.IntRange(1), default=20_000_000, metavar="N", help="Skip larger ones (20,000,000)."
)
@engine_option
@jobs_option
def compare(file: str, chip: str, csv: str | None, measurements: str | None, **options: Any) -> Outcome:
    """Simulate the operators in op_summary.csv or kernel_details.csv, or in the folder that holds it."""
    from ascsim.files.tables import write_csv
    from ascsim.studies.profiles import compare as study

    check_outputs([csv, measurements])
    found = study.compare(file, chip, **options)
    if csv:
        write_csv(csv, found.rows)
    if measurements:
        found.write_measurements(measurements)
    return Outcome("comparison", found.to_dict(), 0, written(csv, measurements))
