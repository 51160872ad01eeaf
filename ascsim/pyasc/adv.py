"""`asc.adv` and `asc.lib.host`: the high-level library, and its tilings."""

from functools import cache
from typing import Any

from ascsim import lang
from ascsim.pyasc.facades import exposed


@cache
def names() -> dict[str, Any]:
    return {name: exposed(getattr(lang.adv, name)) for name in lang.adv.__all__}


def enumerations() -> dict[str, Any]:
    return {}
