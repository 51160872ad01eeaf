"""One timeline of several launches: the part of each that a view shows, and where it lies."""

from numbers import Integral
from typing import NamedTuple

from ascsim.base.errors import ScenarioError, brief
from ascsim.reports.selection import (
    Cores,
    Window,
    choose_cores,
    choose_window,
    rows_within,
    window_within,
    within_budget,
)
from ascsim.runs.record import Run
from ascsim.runs.sequence_record import AnyRun, SequenceRun

Interval = tuple[float, float]


class Stretch(NamedTuple):
    run: Run
    cores: list[int]
    window: Interval  # in the launch's own cycles
    offset: float = 0.0  # of those, on the whole timeline


class Band(NamedTuple):
    """A step, with its launch cost."""

    name: str
    begin: float
    end: float


class Shown(NamedTuple):
    stretches: list[Stretch]
    window: Interval  # in cycles
    bands: list[Band]
    note: str = ""  # if it had to be cut short

    @property
    def core_names(self) -> list[str]:
        """Those of one launch are in its own order. Of several, each AIC stands before its two AIVs."""
        cores = [part.run.plan.program.cores[index] for part in self.stretches for index in part.cores]
        ordered = (
            sorted(cores, key=lambda core: (core.number * (1 + (core.kind == "AIC")), core.kind))
            if self.bands
            else cores
        )
        return list(dict.fromkeys(core.name for core in ordered))


def shown_of(result: AnyRun, cores: Cores, window_us: Window, most_rows: int | None = None) -> Shown:
    if isinstance(result, SequenceRun):
        return _of_sequence(result, cores, window_us, most_rows)
    chosen, window, note = choose_cores(result, cores), choose_window(result, window_us), ""
    if most_rows:
        window, note = within_budget(result, chosen, window, most_rows)
    return Shown([Stretch(result, chosen, window)], window, [], note)


def _of_sequence(sequence: SequenceRun, cores: Cores, window_us: Window, most_rows: int | None) -> Shown:
    starts = zip(sequence.steps.items(), sequence.start_cycles, strict=True)
    bands = [Band(name, start, start + run.cycles) for (name, run), start in starts]
    window = window_within(bands[-1].end, sequence.plan.chip.clock_mhz, window_us, "steps that take")
    shown = Shown(_stretches(sequence, _core_lists(sequence, cores), window), window, bands)
    if (
        not most_rows
        or sum(len(rows_within(part.run, part.cores, part.window)) for part in shown.stretches) <= most_rows
    ):
        return shown
    if cores is None:
        first = _of_sequence(sequence, 0, window_us, most_rows)
        return first._replace(
            note=f"It shows block 0 alone, since all have over {most_rows:,} instructions. {first.note}"
        )
    return _cut_short(shown, most_rows)


def _core_lists(sequence: SequenceRun, cores: Cores) -> list[list[int]]:
    """For each step. A core need only be in one of them."""
    launched = [run.plan.program.cores for run in sequence.steps.values()]
    if cores is None:
        return [list(range(len(own))) for own in launched]
    given = [cores] if isinstance(cores, str | int) else cores
    wanted: list[object] = [each if isinstance(each, Integral) else str(each).strip().upper() for each in given]
    known = {label for own in launched for core in own for label in (core.block, core.name)}
    if not wanted:
        raise ScenarioError("cores: choose at least one")
    for missing in (each for each in wanted if each not in known):
        raise ScenarioError(f"cores: no step has {brief(missing)}. Give block numbers, or names such as AIV0.")
    return [[i for i, core in enumerate(own) if core.block in wanted or core.name in wanted] for own in launched]


def _stretches(sequence: SequenceRun, cores: list[list[int]], window: Interval) -> list[Stretch]:
    found = []
    for run, start, chosen in zip(sequence.steps.values(), sequence.start_cycles, cores, strict=True):
        offset = start + run.timeline.launch_cycles
        own = max(0.0, window[0] - offset), min(run.timeline.kernel_cycles, window[1] - offset)
        if chosen and own[0] < own[1]:
            found.append(Stretch(run, chosen, own, offset))
    return found


def _cut_short(shown: Shown, most_rows: int) -> Shown:
    kept, left = [], most_rows
    for part in shown.stretches:
        window, note = within_budget(part.run, part.cores, part.window, left)
        kept.append(part._replace(window=window))
        if note:
            break
        left -= len(rows_within(part.run, part.cores, window))
    last = kept[-1].offset + kept[-1].window[1]
    note = (
        f"It stops at {kept[-1].run.plan.chip.us(last):,.2f} µs, after {most_rows:,} instructions. "
        "Choose fewer cores or a later window to see the rest."
    )
    return Shown(kept, (shown.window[0], last), shown.bands, note)
