"""Tiling keys that a kernel tests for with TILING_KEY_IS. The vendor builds it once for each."""

import re

from ascsim.ascendc.building.text import Text
from ascsim.operators.expressions import calls_in, evaluated


def spelt(key: int) -> str:
    """The value of TILING_KEY_VAR, with so many zeros that it can be told from any number of the user's."""
    return f"0x{key:020x}UL"


def tested_keys(text: Text, key: int) -> list[int | None]:
    """None stands for one that only the compiler can work out."""
    tests = re.finditer(rf"{spelt(key)}\s*==\s*\(", text.code)
    return [evaluated(text.code[test.end() : text.closing(test.end() - 1)]) for test in tests]


def drop_other_branches(text: Text, key: int) -> None:
    """So that they cost no time to compile, and what they need and ascsim lacks does not matter."""
    for test in calls_in(text, r"if(?:\s+constexpr)?"):
        condition = text.code[slice(*test.inside)]
        block = re.compile(r"\s*\{").match(text.code, test.end)
        if block and spelt(key) in condition and evaluated(condition) == 0:
            text.replace(block.end(), text.closing(block.end() - 1), "")
