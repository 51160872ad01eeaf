"""The cycles that one instruction takes in a loop."""

import numpy as np

import ascsim
from ascsim import lang as asc
from tests.support import E

_TRIPS = 3
_HOLDS = {"V": E.MTE2_V, "M": E.MTE1_M, "MTE1": E.MTE2_MTE1, "MTE2": E.MTE3_MTE2, "MTE3": E.MTE2_MTE3, "FIX": E.M_FIX}


class NoSuchPath(Exception):
    """The simulator has no such move, and says so."""


def cycles_each(body, pipe, chip, *, isolated, on="any"):
    """`body` gets a tensor in GM. If `isolated`, each trip waits for the last one's result.

    A flag holds the pipe until the whole loop is queued, so the scalar pipe's time is left out. So is the first trip,
    which fills L2. With `on` as "cube" or "vector", the loop runs on that side of a mixed launch.
    """

    def kernel(x):
        if on != "any" and asc.ascend_is_aic() != (on == "cube"):
            return
        asc.wait_flag(_HOLDS[pipe], 0)
        for _ in range(_TRIPS):
            body(asc.GlobalTensor(x))
            if isolated:
                asc.pipe_barrier(asc.PipeID[f"PIPE_{pipe}"])
        asc.set_flag(_HOLDS[pipe], 0)

    x, mixed = ascsim.Placeholder(1 << 20, "fp16"), None if on == "any" else asc.KernelType.MIX_AIC_1_2
    run = ascsim.launch(kernel, x, chip=chip, kernel_type=mixed, checks="cheap", auto_sync=False)
    for finding in run.findings:
        if finding.code == "unsupported":
            raise NoSuchPath(finding.message)
        assert finding.severity != "error", finding.message
    ends = max((core.end for core in run.timeline.cores), key=len)[1:-1].reshape(_TRIPS, -1).max(axis=1)
    return float(np.diff(ends)[-1])
