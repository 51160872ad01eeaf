"""All that the page's scripts draw from. Times are ticks, and keys are spelt as JavaScript spells them."""

from collections.abc import Mapping
from typing import Any

from ascsim.hardware.costs import TICKS
from ascsim.reports.page.code import Code
from ascsim.reports.page.folds import folds
from ascsim.reports.page.packing import ticks
from ascsim.reports.page.series import Series, last_moment
from ascsim.reports.page.sources import source_files
from ascsim.reports.page.steps import step_of
from ascsim.reports.page.traffic import Traffic
from ascsim.reports.selection import COLOURS
from ascsim.reports.sequence_view import answered_step
from ascsim.reports.stretches import Shown
from ascsim.runs.record import Run
from ascsim.runs.sequence_record import AnyRun, launches_of

_MOST_SAMPLES = 1 << 16  # of bandwidth, over the whole timeline


def contents(result: AnyRun, shown: Shown, report: Mapping[str, Any]) -> dict[str, Any]:
    runs = {"": result} if isinstance(result, Run) else dict(result.steps)
    names = shown.core_names
    numbers = {name: number for number, name in enumerate(names)}
    first, last = shown.window[0], last_moment(shown)
    code, series, traffic, first_row = Code(), Series(last), Traffic(), 0
    for part in shown.stretches:
        program, place = part.run.plan.program, list(runs.values()).index(part.run)
        rows = {}  # per core, the page's number for its first row
        for index in part.cores:
            rows[index], first_row = first_row, first_row + len(program.cores[index].ids)
        cores = {index: numbers[program.cores[index].name] for index in part.cores}
        first_id = code.add_instructions(program)
        series.add_pipes(part, cores, rows, first_id)
        series.add_queues(part, cores, place)
        series.add_bandwidth(part, _MOST_SAMPLES * (part.window[1] - part.window[0]) / (last - first or 1))
        traffic.add(part, cores, rows, first_id)
    steps = [step_of(name, run, code) for name, run in runs.items()]
    for step, run, band in zip(steps, runs.values(), shown.bands, strict=False):
        own = [part for part in shown.stretches if part.run is run]
        step |= {"begin": int(ticks(band.begin)), "end": int(ticks(band.end)), "folds": folds(own, names)}
    for finding in result.findings:
        code.add_locations(finding.locations_and_callers)
    about = report if isinstance(result, Run) else answered_step(report)
    code.add_locations(limits := about["bottleneck"]["locations"])
    return {
        "ticksPerUs": TICKS * result.plan.chip.clock_mhz,
        "ticksPerCycle": TICKS,
        "window": ticks([first, max(last, first + 1)]).tolist(),
        "colours": COLOURS,
        "isSequence": not isinstance(result, Run),
        "steps": steps,
        "cores": names,
        "folds": folds(shown.stretches, names),
        "findings": [finding.to_dict() for finding in result.findings],
        "limitLocations": list(limits),
        **series.to_dict(),
        **traffic.to_dict(),
        **code.to_dict(),
        "files": source_files(list(code.files), launches_of(result.plan)),
    }
