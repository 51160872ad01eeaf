"""What the twins share, and how the C++ case of a name is run."""

import re
from pathlib import Path
from types import SimpleNamespace

import pytest

from ascsim import lang as asc
from ascsim.lang import TPosition
from tests.support.cpp import run_case

SOURCES = {path: path.read_text() for path in Path(__file__).parent.glob("*.cpp")}
CASES = {name: path for path, text in SOURCES.items() for name in re.findall(r"\w+", text.rpartition("CASES(")[2])}
A2, A5, LITE = "910B1", "950PR", "310P3"
ONE, TWO, BITS = asc.UnaryRepeatParams(2, 3, 17, 25), asc.BinaryRepeatParams(2, 3, 4, 17, 25, 33), [0xF0F3, 0]


def entering(twins):
    """A decorator that adds to `twins`, once for each chip. `timed` is whether it also runs without values."""

    def twin(*chips, timed=True):
        def enter(function):
            twins.extend(pytest.param(function, chip, timed, id=f"{function.__name__}-{chip}") for chip in chips)
            return function

        return enter

    return twin


def kernel_type(name):
    if name == "flags":
        return asc.KernelType.MIX_AIV_1_0
    return asc.KernelType.AIC_ONLY if CASES[name].stem == "cube" else asc.KernelType.AIV_ONLY


def run(name, x=None, z=None, chip=A2, **options):
    options = {"kernel_type": kernel_type(name), "checks": "cheap", **options}
    return run_case(CASES[name], name, x, z, chip=chip, **options)


def slot(dtype, number, position=TPosition.VECCALC):
    return asc.LocalTensor(dtype, position, 8192 * number, 8192 * 8 // dtype.bits)


def gm(address, dtype=asc.float32):
    return asc.GlobalTensor(asc.GlobalAddress(address.buffer, dtype))


def ub():
    names = ["d", "a", "b", "hd", "ha", "hb", "sd", "sa", "sb", "id", "ia", "ib", "bytes", "words", "chars"]
    triples = [dtype for dtype in (asc.float32, asc.half, asc.int16, asc.int32) for _ in range(3)]
    dtypes = [*triples, asc.uint8, asc.uint32, asc.int8]
    return SimpleNamespace(**{name: slot(dtypes[number], number) for number, name in enumerate(names)})
