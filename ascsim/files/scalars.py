"""Single values as the types that keys ask for. Nothing is coerced that would lose or invent information."""

import math
import re
from contextlib import suppress
from numbers import Integral, Real
from typing import Any

from attrs import frozen

from ascsim.base.dtypes import as_dtype
from ascsim.base.errors import ScenarioError, brief, suggest
from ascsim.files.text import fold

MAX_INTEGER = 2**40


class Unfit(ScenarioError):
    """What is wrong with a value, in words that follow the name of its key."""


@frozen
class Range:
    """Bounds on a number, for use in `Annotated`."""

    low: float
    high: float = MAX_INTEGER

    def check(self, number: float) -> None:
        if not self.low <= number <= self.high:
            limit = f"at least {self.low:,}" if number < self.low else f"at most {self.high:,}"
            raise Unfit(f"must be {limit}, not {brief(number)}")


def text(value: Any) -> str:
    if not isinstance(value, str):
        raise Unfit(f"must be text in quotes, not {brief(value)}")
    return value.strip()


def truth(value: Any) -> bool:
    if isinstance(value, bool | str) and (word := fold(str(value))) in ("true", "false"):
        return word == "true"
    raise Unfit(f"must be true or false, not {brief(value)}")


def number(value: Any) -> float:
    if not _is_finite(value):
        raise _not_a("finite number", value)
    return float(value)


def whole_number(value: Any) -> int:
    if not (_is_finite(value) and (isinstance(value, Integral) or float(value).is_integer())):
        raise _not_a("whole number", value)
    return int(value)


def _is_finite(value: Any) -> bool:
    is_number = isinstance(value, Real) and not isinstance(value, bool)
    return is_number and abs(value) < 2**63 and math.isfinite(value)


def _not_a(wanted: str, value: Any) -> Unfit:
    quoted = isinstance(value, str) and re.fullmatch(r"\s*-?[\d.]+\s*", value)
    return Unfit(f"must be a {wanted}, not {brief(value)}" + (". Remove the quotes." if quoted else ""))


def choice(value: Any, choices: tuple[Any, ...]) -> Any:
    if type(value) is str and value in choices:
        return value
    spellings = {fold(str(value))}
    with suppress(ScenarioError):  # an element type has several names
        spellings.add(as_dtype(value).name)
    for option in choices:
        if fold(str(option)) in spellings:
            return option
    raise Unfit(f"{brief(value)} is not a choice here. {suggest(value, map(str, choices))}")
