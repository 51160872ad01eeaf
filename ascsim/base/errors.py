"""The exceptions that ascsim raises on purpose, and the wording that they share."""

from collections.abc import Iterable
from difflib import get_close_matches


class AscsimError(Exception):
    """Base of every error whose message is written for the user."""


class ScenarioError(AscsimError, ValueError):
    """Bad input: a scenario, a chip model, a data file or a launch argument."""


class ContextError(AscsimError, ValueError):
    """Bad use of a ContextBuilder or a TilingContext."""


class KernelError(AscsimError):
    """The simulated kernel has an error finding, or uses the language in a way that means nothing."""


class BuildError(AscsimError):
    """C++ does not build, or calls something that ascsim lacks, or there is no compiler."""


class UnknownValueError(KernelError):
    """A timing-only kernel depends on a value that was never computed."""


def suggest(word: object, known: Iterable[str]) -> str:
    """A sentence that offers the nearest known word, or lists them all."""
    by_lower = {name.lower(): name for name in known}
    nearest = get_close_matches(str(word).lower(), by_lower, n=1)
    if nearest:
        return f"Did you mean '{by_lower[nearest[0]]}'?"
    return f"Choose from: {', '.join(by_lower.values()) or '(none)'}."


def some_of(words: Iterable[str], most: int) -> str:
    """The first few distinct ones, and how many are left out."""
    distinct = list(dict.fromkeys(words))
    return ", ".join(distinct[:most]) + f" and {len(distinct) - most} more" * (len(distinct) > most)


def brief(value: object, limit: int = 60) -> str:
    """A user's value, short enough to quote in a message."""
    text = repr(value)
    return text if len(text) <= limit else text[: limit - 3] + "..."
