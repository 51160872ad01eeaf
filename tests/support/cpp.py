"""C++ for tests: small sources, the lines that they mark, and Programs without their names and places."""

import importlib.util
import re
import shutil
from collections.abc import Mapping
from enum import Enum
from functools import cache
from pathlib import Path

import attrs
import numpy as np
import pytest

import ascsim
from ascsim import lang as asc
from ascsim.program.instruction import Buffer
from ascsim.program.opcode import Opcode
from ascsim.program.site import Site
from tests.support import ROOT

KERNELS = ROOT / "tests/ascendc/kernels"
HEAD = '#include "kernel_operator.h"\nusing namespace AscendC;\n'
COMPILERS = [
    *(
        pytest.param(name, marks=pytest.mark.skipif(not shutil.which(name), reason="absent"))
        for name in ("clang++", "g++")
    ),
    pytest.param(
        "ziglang",
        marks=[pytest.mark.slow, pytest.mark.skipif(not importlib.util.find_spec("ziglang"), reason="absent")],
    ),
]


def source(text, name="kernel.cpp", head=HEAD):
    """With the usual head, the first line of `text` is line 3."""
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_text(head + text)
    return name


def marked(path, mark):
    """`file:line` of the line that ends in this comment."""
    (number,) = (n for n, line in enumerate(path.read_text().splitlines(), 1) if line.endswith(f"// {mark}"))
    return f"{path}:{number}"


@cache
def _loaded(path, compiler):
    with pytest.MonkeyPatch.context() as patch:
        if compiler:
            patch.setenv("ASCSIM_CXX", compiler)
        return ascsim.load_kernel(path)


def run_case(path, name, x=None, z=None, compiler=None, **options):
    """Of a file that ends in CASES(...)."""
    number = re.findall(r"\w+", path.read_text().rpartition("CASES(")[2]).index(name)
    x, z = (np.zeros(64, np.float32) if each is None else each for each in (x, z))
    options = {"chip": "910B1", "engine": "simpy", **options}
    return ascsim.launch(_loaded(path, compiler), x, z, number, **options)


def bare(thing):
    """Without what may differ between the two languages: names, and places in the source."""
    match thing:
        case Site():
            return None
        case str():
            return re.sub(r"\S+\.(py|cpp|h):\d+|'.*'", "", thing)
        case Buffer():
            return thing.name if thing.memory == "GM" else (thing.memory, thing.kind != "static" and thing.address)
        case float() | np.floating() if np.isnan(thing):
            return "nan"
        case Opcode() | Enum() | asc.DataType():
            return thing.name
        case np.ndarray():
            return thing.tolist()
        case Mapping():
            return {name: bare(each) for name, each in thing.items()}
        case tuple() | list():
            return bare(thing._asdict()) if hasattr(thing, "_asdict") else [bare(each) for each in thing]
    return bare(attrs.asdict(thing, recurse=False)) if attrs.has(type(thing)) else thing


def assert_same_program(found, wanted):
    programs = found.plan.program, wanted.plan.program
    for cores in zip(*(program.cores for program in programs), strict=True):
        ours, theirs = ([each.instructions[i] for i in core.ids] for each, core in zip(programs, cores, strict=True))
        for own, other in zip(ours, theirs, strict=False):
            assert bare(own) == bare(other), f"{own.site} and {other.site}"
        assert len(ours) == len(theirs)
        assert cores[0].offsets.tolist() == cores[1].offsets.tolist()
