"""What all plots share."""

import io
import warnings
from collections.abc import Callable
from functools import wraps
from itertools import accumulate
from pathlib import Path
from typing import Any, ParamSpec
from unicodedata import east_asian_width

from matplotlib.axes import Axes

from ascsim.base.errors import ScenarioError
from ascsim.files.text import StrPath, replacing
from ascsim.plots.fonts import add_fallbacks, drawable
from ascsim.runs.sequence_record import AnyPlan

P = ParamSpec("P")

# For series that are not pipes: Paul Tol's muted palette, which is also safe for colour-blind readers.
SERIES = "#332288", "#CC6677", "#44AA99", "#999933", "#88CCEE", "#882255", "#DDCC77", "#117733", "#AA4499"
MARKERS = "osD^vP<>X"
FAULT = "#BB0000"
_DPI = 120
_OPTIONS: dict[str, Any] = {"png": {"pil_kwargs": {"compress_level": 3}}}  # nearly as small, in half the time
FORMATS = "png", "svg", "pdf", "jpg", "jpeg"


class NothingToPlot(ScenarioError):
    """This kind of plot does not apply to this result."""


def axes(ax: Axes | None, width: float = 9, height: float = 4.2) -> Axes:
    if ax is None:
        from matplotlib import pyplot

        ax = pyplot.subplots(figsize=(width, height), layout="constrained")[1]
    ax.spines[["top", "right"]].set_visible(False)
    return ax


def text(label: object, limit: int = 48) -> str:
    """A user's words, which matplotlib must not read as mathematics, nor hide for a leading underscore."""
    shown = drawable(_shortened("".join(c if c.isprintable() or c == "\n" else " " for c in str(label)), limit))
    return " " * shown.startswith("_") + shown.replace("$", r"\$")


def _shortened(words: str, limit: int) -> str:
    """To the width of so many letters. A Chinese character takes two."""
    ends = list(accumulate(1 + (east_asian_width(character) in "WF") for character in words))
    return words if max(ends, default=0) <= limit else words[: sum(end <= limit - 3 for end in ends)] + "..."


def legible(plot: Callable[P, Axes]) -> Callable[P, Axes]:
    """The same plot, with fonts for all of its words."""

    @wraps(plot)
    def drawn(*args: P.args, **options: P.kwargs) -> Axes:
        ax = plot(*args, **options)
        add_fallbacks(ax.figure)
        return ax

    return drawn


def heading(ax: Axes, words: str) -> None:
    ax.set_title(words, loc="left", fontsize=11)


def title(ax: Axes, plan: AnyPlan, rest: str) -> None:
    heading(ax, f"{text(plan.name)} on {text(plan.chip.name)}: {rest}")


def legend(ax: Axes, **options: Any) -> None:
    """Beside the plot, where it hides nothing."""
    ax.legend(loc="upper left", bbox_to_anchor=(1.005, 1), frameon=False, fontsize=9, **options)


def picture_format(path: StrPath) -> str:
    suffix = Path(path).suffix.lower().removeprefix(".")
    if suffix not in FORMATS:
        raise ScenarioError(f"{path}: a picture's name must end in .{', .'.join(FORMATS)}")
    return suffix


def save(ax: Axes, path: StrPath) -> None:
    """Write the figure that holds `ax`, in the format that the suffix names, and close it."""
    from matplotlib import pyplot

    figure, kind = ax.get_figure(root=True), picture_format(path)
    assert figure is not None
    picture = io.BytesIO()  # the PDF backend cannot recover from a write that fails
    add_fallbacks(figure)  # for any words that the caller has added
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # which has had its one warning
        if layout := figure.get_layout_engine():  # left to `savefig`, laying out would render every image twice
            figure.set_dpi(_DPI)
            layout.execute(figure)
            figure.set_layout_engine(None)
        figure.savefig(picture, format=kind, dpi=_DPI, **_OPTIONS.get(kind, {}))
    with replacing(path) as scratch:
        scratch.write_bytes(picture.getbuffer())
    pyplot.close(figure)
