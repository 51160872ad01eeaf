"""A small Python kernel as text, so that tests can edit it."""

import runpy
from pathlib import Path

import ascsim
from tests.support import PAPER, floats

KERNEL = """\
from ascsim import lang as asc


def load(tile, x, count):
    asc.data_copy(tile, asc.GlobalTensor(x), count)


def kernel(x, z):
    tile = asc.LocalTensor(asc.float32, asc.TPosition.VECCALC, 0, 8192)
    load(tile, x, 8000)
    asc.set_flag(asc.HardEvent.MTE2_MTE3)
    asc.wait_flag(asc.HardEvent.MTE2_MTE3)
    asc.data_copy(asc.GlobalTensor(z), tile, 4000)
"""
SET, WAIT = (f"    asc.{call}_flag(asc.HardEvent.MTE2_MTE3)\n" for call in ("set", "wait"))
RACY, HANGING = KERNEL.replace(SET + WAIT, ""), KERNEL.replace(SET, "")
PADDING = "# A new comment.\n" * 3


def launch(kernel, **options):
    return ascsim.launch(kernel, floats(8192), floats(4000), **{"chip": PAPER, "engine": "simpy"} | options)


def launched(text, name="kernel.py", **options):
    path = Path(name).absolute()
    path.parent.mkdir(exist_ok=True)
    path.write_text(text, encoding="utf-8")
    return launch(runpy.run_path(str(path))["kernel"], **options)
