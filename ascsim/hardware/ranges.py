"""The interval that holds 80 % of measurements, from the errors on published timings that are like a given launch."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

import numpy as np

Kind = Literal["RGDR", "known tilings", "vendor operators"]

SHARE = 0.8
SIZES = ("under 10 µs", "10 to 100 µs", "over 100 µs")
_SIZE_EDGES_US = (10, 100)
_ENOUGH_ROWS, _ENOUGH_SOURCES = 20, 2
_REPEATS_WITHIN = 0.01  # no chip repeats a time more closely, so a range reaches that far to each side of a prediction


class Subject(NamedTuple):
    """What a launch's error depends on, besides its size."""

    kind: Kind  # how well its kernel is known
    likeness: str | None  # the workloads that are like it
    family: str | None  # None for a user's own kernel
    architecture: str
    chip: str


class Timing(NamedTuple):
    """A published one, with its ratios of measured to predicted."""

    subject: Subject
    source: str
    predicted_us: float
    left_out: float  # by the constants that were fitted without its source
    shipped: float


class Scope(NamedTuple):
    """Which timings count. None stands for any."""

    kind: Kind | None = None
    likeness: str | None = None
    family: str | None = None
    architecture: str | None = None
    chip: str | None = None
    size: str | None = None

    def among(self, timings: Sequence[Timing]) -> Sequence[Timing]:
        for key in Subject._fields:
            if wanted := getattr(self, key):
                timings = [each for each in timings if getattr(each.subject, key) == wanted]
        return [each for each in timings if size_of(each.predicted_us) == self.size] if self.size else timings

    def __str__(self) -> str:
        kind = None if self.kind == "RGDR" and self.family else self.kind or "all kernels"
        words = kind, self.family or self.likeness, self.size or "any size"
        return ", ".join([*filter(None, words), self.chip or self.architecture or "any chip"])


class Basis(NamedTuple):
    """What some timings say of a launch. `low` and `high` are ratios of measured to predicted."""

    scope: Scope
    rows: int
    low: float
    high: float
    median_error: float  # with sources left out


def size_of(us: float) -> str:
    return SIZES[bisect_right(_SIZE_EDGES_US, us)]


def basis_for(subject: Subject, size: str, timings: Sequence[Timing]) -> Basis | None:
    """From the narrowest scope that has enough timings."""
    has_tilings = bool(Scope("known tilings", architecture=subject.architecture).among(timings))
    for scope in _scopes(subject, size, has_tilings):
        found = scope.among(timings)
        if len(found) >= _ENOUGH_ROWS and len({timing.source for timing in found}) >= _ENOUGH_SOURCES:
            return _basis(scope, found)
    return None


def _scopes(subject: Subject, size: str, has_tilings: bool) -> Iterator[Scope]:
    """Ever wider. Only timings of known tilings can show that an architecture's own costs are right."""
    kind, architecture = subject.kind, subject.architecture
    if subject.family:
        yield Scope(*subject, size)
        yield Scope(kind, None, subject.family, architecture, size=size)
    if kind == "RGDR":
        yield Scope(kind, None, subject.family, architecture)
        kind = "known tilings"
    if not has_tilings:
        yield from (Scope(architecture=architecture, size=size), Scope(architecture=architecture))
        kind = "vendor operators"
    if subject.likeness:
        yield Scope(kind, subject.likeness, architecture=architecture, size=size)
    yield from (Scope(kind, architecture=architecture, size=size), Scope(kind, size=size), Scope(kind))


def _basis(scope: Scope, timings: Sequence[Timing]) -> Basis:
    """Both ratios of each timing count, since the next measurement may be from a new source or from a known one."""
    count, ratios = len(timings), [ratio for timing in timings for ratio in (timing.left_out, timing.shipped)]
    # A new value falls below the k-th of n with a chance of k / (n + 1), so fewer rows put the ends further out.
    tail = ((count + 1) * (1 - SHARE) / 2 - 0.5) / count
    low, high = np.quantile(ratios, [tail, 1 - tail], method="hazen").tolist()
    error = float(np.median([abs(1 / timing.left_out - 1) for timing in timings]))
    return Basis(scope, count, *around(1, low, high), error)


def around(prediction: float, low: float, high: float) -> tuple[float, float]:
    return min(low, (1 - _REPEATS_WITHIN) * prediction), max(high, (1 + _REPEATS_WITHIN) * prediction)
