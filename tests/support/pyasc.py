"""Scripts for `ascsim exec`, written on the spot."""

import json
from pathlib import Path
from textwrap import dedent, indent

from tests.support import cli

HEAD = """\
import numpy as np
import asc
import asc.lib.runtime as rt
from asc.runtime import config
P = asc.TPosition

def gm(address):
    tensor = asc.GlobalTensor()
    tensor.set_global_buffer(address)
    return tensor

def drain():
    asc.pipe_barrier(asc.PipeID.PIPE_ALL)
"""


def script(*parts, name="script.py"):
    Path(name).write_text(HEAD + "".join(map(dedent, parts)))
    return name


def execute(file, *options):
    """The exit status, and the report."""
    result = cli("exec", file, "--json", "--engine", "simpy", *options)
    return result.exit_code, json.loads(result.stdout)


def passed(*parts):
    """The report of a script whose own assertions hold."""
    report = execute(script(*parts))[1]
    assert report["exit_code"] == 0, report.get("traceback") or report["error"]
    return report


def kernel(body, arguments="", parameters="", options=""):
    """The text of a kernel, and of its launch on one core."""
    lines = indent(dedent(body), "    ")
    return f"\n@asc.jit({options})\ndef kernel({parameters}):\n{lines}\nkernel[1]({arguments})\n"


def findings(report):
    return [finding for launch in report["launches"] for finding in launch["findings"]]


def line_of(mark, name="script.py"):
    """As a finding gives it."""
    number = next(n for n, line in enumerate(Path(name).read_text().splitlines(), 1) if line.endswith(f"# {mark}"))
    return f"{Path(name).resolve()}:{number}"
