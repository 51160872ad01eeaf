"""docs/calls.md is up to date, leaves nothing out, and says what a launch finds."""

import inspect
import re

import attrs
import pytest

import ascsim
from ascsim import lang as asc
from ascsim.base.dtypes import ALL_TYPES
from ascsim.isa import OPS
from tests.support import ROOT, P, codes
from tools.calls_page import PAGE, page

TEXT = PAGE.read_text("utf-8")
CHIPS = {"A2": "910B1", "310P": "310P1", "950": "950DT"}  # not those that the page was made with


def test_it_is_up_to_date():
    is_current = page() == TEXT
    assert is_current, "run `python -m tools.calls_page`"


def part(heading, text=TEXT):
    """Up to the next heading of the same rank or higher."""
    return re.split(rf"(?m)^#{{1,{heading.count('#')}}} ", text.split(f"\n{heading}\n")[1])[0]


def named(text):
    """The names that a row of a table starts with, or a paragraph does."""
    return set(re.findall(r"`(?:adv\.)?(\w+)[`(]", " ".join(re.findall(r"(?m)^\| .*? \||^`.*", text))))


def test_every_public_name_is_in_it():
    members = set(re.findall(r"`(\w+)`", part("## Enumerations and types")))
    basic = named(TEXT.replace(part("## Routines"), "")) | members
    assert {*asc.__all__, "abs", "max", "min", "range"} - basic == {"adv"}
    routines = named(part("## Routines") + part("## Parameter records") + part("## Enumerations and types"))
    assert set(asc.adv.__all__) - routines == {"concat", "extract"}  # which are the basic ones


@pytest.mark.parametrize(
    "cls", [asc.TPipe, asc.TBuf, asc.TBufPool, asc.TQueBind, asc.GlobalTensor, asc.LocalTensor, asc.adv.Matmul]
)
def test_every_method_is_under_its_class(cls):
    methods = {name for name, _ in inspect.getmembers(cls, inspect.isfunction) if not name.startswith("_")}
    assert methods <= named(part(f"### {cls.__name__}"))


def test_every_instruction_is_in_it():
    assert set(OPS) <= named(TEXT) | set(re.findall(r"it issues `(\w+)`", TEXT))


@pytest.mark.parametrize("record", [asc.Nd2NzParams, asc.LoadData2DParams, asc.MmadParams, asc.FixpipeParamsV220])
def test_the_cubes_page_has_each_field_in_order(record):
    rows = re.findall(r"(?m)^\| .*? \|", part(f"### {record.__name__}", (ROOT / "docs/cube.md").read_text("utf-8")))
    assert re.findall(r"`(\w+)`", " ".join(rows)) == list(attrs.fields_dict(record))


def listed(call, architecture, *words):
    """The types in the first row of a call's table that has all these words."""
    head, _, *rows = (line.split(" | ") for line in re.findall(r"(?m)^\|.*(?= \|$)|^\|-.*", part(f"### {call}")))
    cell = next(row for row in rows if all(word in " ".join(row) for word in words))[head.index(architecture)]
    names = set("".join(re.findall("`(.*)`", cell)).split())
    return {dtype.name for dtype in ALL_TYPES} - names if cell.startswith("all") else names


def at(position, dtype, address=0):
    return asc.LocalTensor(dtype, position, address, 512)


def turned(dtype):
    asc.load_data(at(P.B2, dtype), at(P.B1, dtype), asc.LoadData2DParams(if_transpose=True))


def absolute(dtype, *lanes):
    asc.abs(at(P.VECOUT, dtype), at(P.VECIN, dtype, 8192), *lanes)


def accepted(kernel, chip, *args):
    results = {dtype: ascsim.launch(kernel, dtype, *args, chip=chip, checks="cheap") for dtype in ALL_TYPES}
    return {dtype.name for dtype, result in results.items() if "unsupported" not in codes(result)}


@pytest.mark.parametrize(("architecture", "chip"), CHIPS.items())
def test_its_types_are_those_that_a_launch_accepts(architecture, chip):
    assert listed("load_data", architecture, "L0B", "transposed") == accepted(turned, chip)
    names = listed("abs", architecture)
    assert {name.removesuffix("*") for name in names} == accepted(absolute, chip, 32)
    assert {name for name in names if "*" not in name} == accepted(absolute, chip, 32, 1, asc.UnaryRepeatParams())
