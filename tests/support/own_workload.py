"""A user's workload whose mappings fail in every way that one can."""

import os
import signal
import time
from dataclasses import dataclass

import ascsim
from ascsim import lang as asc


@dataclass
class Problem:
    count: int = 4096


@dataclass
class Mapping:
    tile: int = 256
    fault: str = ""


def kernel(z, count, mapping):
    tile = asc.LocalTensor(asc.float32, asc.TPosition.VECOUT, 0, mapping.tile)
    if mapping.fault == "raise":
        raise RuntimeError("a bug of the user's")
    if mapping.fault == "die":
        os.kill(os.getpid(), signal.SIGKILL)
    if mapping.fault == "slow":
        time.sleep(0.1)
    print("a kernel may print")
    asc.duplicate(tile, 1, mapping.tile)
    if mapping.fault != "race":
        asc.set_flag(asc.HardEvent.V_MTE3)
        asc.wait_flag(asc.HardEvent.V_MTE3)
    for offset in range(0, count, mapping.tile):
        asc.data_copy(asc.GlobalTensor(z)[offset], tile, min(mapping.tile, count - offset))


def tiling(problem, mapping, chip):
    if mapping.tile % 8:
        raise ascsim.ScenarioError("mapping.tile: must be a multiple of 8")
    return ascsim.Launch(kernel, 1, [ascsim.Placeholder(problem.count, "fp32", role="output"), problem.count, mapping])


FILL = ascsim.Workload("fill", Problem, tiling, mapping=Mapping, space=lambda problem, chip: {"tile": [64, 256, 1024]})
