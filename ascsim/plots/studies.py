"""Plots of sweeps and of validation."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import FuncFormatter

from ascsim.base.errors import ScenarioError, suggest
from ascsim.plots.canvas import FAULT, MARKERS, SERIES, axes, heading, legend, text

if TYPE_CHECKING:
    from ascsim.studies.sweep import Sweep
    from ascsim.studies.validate import Validation

_UNITS = {"duration_us": "simulated duration, µs", "kernel_us": "simulated kernel time, µs"}


def _known(name: str, choices: Sequence[str]) -> str:
    if name not in choices:
        raise ScenarioError(f"this sweep has no '{name}' to plot. {suggest(name, choices)}")
    return name


def _is_numeric(sweep: "Sweep", key: str) -> bool:
    return all(isinstance(row[key], int | float) and not isinstance(row[key], bool) for row in sweep.rows)


def _levels(sweep: "Sweep", key: str) -> list[str]:
    return list(dict.fromkeys(str(row[key]) for row in sweep.rows))


def sweep_lines(sweep: "Sweep", ax: Axes | None = None, *, x: str | None = None, value: str = "duration_us") -> Axes:
    """`value` against the key `x`, with a line for each setting of the other keys. Points with an error are crossed."""
    x = _known(x, sweep.keys) if x else max(sweep.keys, key=lambda k: (_is_numeric(sweep, k), len(_levels(sweep, k))))
    _known(value, list(sweep.rows[0]))
    ax, numeric, levels = axes(ax), _is_numeric(sweep, x), _levels(sweep, x)
    lines: defaultdict[str, list[Mapping[str, Any]]] = defaultdict(list)
    for row in sorted(sweep.rows, key=lambda row: row[x] if numeric else 0):
        lines[", ".join(f"{key.rpartition('.')[2]} = {row[key]}" for key in sweep.keys if key != x)].append(row)
    faulty = []
    for number, (label, rows) in enumerate(lines.items()):
        points = [
            (r[x] if numeric else levels.index(str(r[x])), np.nan if r[value] is None else r[value]) for r in rows
        ]
        style: dict[str, Any] = {
            "color": SERIES[number % len(SERIES)],
            "marker": MARKERS[number % 8],
            "linestyle": "-" if numeric else ":",
        }
        ax.plot(*zip(*points, strict=True), markersize=4, label=text(label, 60) if number < 18 else None, **style)
        faulty += [point for point, row in zip(points, rows, strict=True) if row["status"] == "error"]
    if faulty:
        ax.plot(*zip(*faulty, strict=True), "x", color=FAULT, markersize=10, label="has an error finding")
    if not numeric:
        ax.set_xticks(range(len(levels)), [text(level, 20) for level in levels], rotation=30 * (len(levels) > 6))
    ax.set(xlabel=text(x), ylabel=_UNITS.get(value, text(value)))
    ax.set_ylim(0, 1.08 * ax.get_ylim()[1])
    if len(sweep.keys) > 1 or faulty:
        legend(ax)
    return ax


def sweep_heat_map(
    sweep: "Sweep", ax: Axes | None = None, *, x: str | None = None, y: str | None = None, value: str = "duration_us"
) -> Axes:
    """`value` over two keys; over any others, its least. A cell with no error-free point is crossed."""
    if len(sweep.keys) < 2:
        raise ScenarioError("a heat map needs a sweep over two keys")
    x = _known(x or next(key for key in sweep.keys if key != y), sweep.keys)
    y = _known(y or next(key for key in sweep.keys if key != x), sweep.keys)
    _known(value, list(sweep.rows[0]))
    columns, rows = _levels(sweep, x), _levels(sweep, y)
    values, legal = np.full((len(rows), len(columns)), np.nan), np.zeros((len(rows), len(columns)), bool)
    for row in sorted(sweep.rows, key=lambda row: row["status"] != "ok"):
        at = rows.index(str(row[y])), columns.index(str(row[x]))
        if row[value] is not None and (row["status"] == "ok" or not legal[at]):
            values[at] = np.fmin(values[at], row[value])
        legal[at] |= row["status"] == "ok"
    ax = axes(ax, 8, 6)
    image = ax.imshow(values, origin="lower", aspect="auto", cmap="cividis")
    ax.figure.colorbar(image, ax=ax, label=_UNITS.get(value, text(value)))
    if not legal.all():
        ax.plot(*np.nonzero(~legal)[::-1], "X", color=FAULT, markeredgecolor="white", markeredgewidth=0.5, markersize=7)
        heading(ax, f"{(~legal).sum():,} of {legal.size:,} cells, crossed, are illegal or have an error")
    for axis, levels in ((ax.xaxis, columns), (ax.yaxis, rows)):
        every = -(-len(levels) // 16)
        axis.set_ticks(range(0, len(levels), every), [text(level, 16) for level in levels[::every]], fontsize=8)
    ax.set(xlabel=text(x), ylabel=text(y))
    return ax


def accuracy(validation: "Validation", ax: Axes | None = None) -> Axes:
    """Predicted against measured. Rows that calibration used are hollow."""
    ax, rows = axes(ax, 8.5, 6), [row for row in validation.rows if row["predicted_us"]]
    has_sides = validation.is_split and not validation.as_shipped
    for number, suite in enumerate(dict.fromkeys(row["suite"] for row in rows)):
        for fitted in (False, True):
            own = [r for r in rows if r["suite"] == suite and (has_sides and not r["held_out"]) == fitted]
            if own:
                colour, part = (SERIES[number % len(SERIES)], (", fitted" if fitted else ", held out") * has_sides)
                ax.plot(
                    [r["measured_us"] for r in own], [r["predicted_us"] for r in own], MARKERS[number % len(MARKERS)],
                    color=colour, markerfacecolor="none" if fitted else colour, markersize=4, label=text(suite) + part,
                )  # fmt: skip
    times = [row[key] for row in validation.rows for key in ("measured_us", "predicted_us") if row[key]]
    span = np.array([min(times) / 1.5, max(times) * 1.5])
    ax.loglog(span, span, color="black", linewidth=0.8)
    ax.fill_between(span, 0.85 * span, 1.15 * span, color="#dddddd", linewidth=0, label="within 15 %")
    for axis in (ax.xaxis, ax.yaxis):
        axis.set_major_formatter(FuncFormatter(lambda us, _: f"{us:,g}"))
    ax.set(xlabel="measured, µs", ylabel="predicted, µs", xlim=span, ylim=span)
    failed = len(validation.rows) - len(rows)
    how = ", each with its source left out" * bool(validation.as_shipped)
    heading(ax, f"{len(rows)} timings from real chips{how}" + f"; {failed} more failed to simulate" * bool(failed))
    legend(ax)
    return ax
