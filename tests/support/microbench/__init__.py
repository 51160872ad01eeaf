"""The rows of tests/data/microbench.jsonl, each as a tiny kernel on the shipped chip.

`python -m tests.support.microbench` prints every row's error.
"""

from functools import cache
from math import prod

import ascsim
from tests.support import golden
from tests.support.microbench import arithmetic, moves, whole_chip

ROWS = {row["id"]: row for row in golden("microbench")}
_PARTS = {"A2/A3": "910B1", "950": "950PR", "910B2C": "910B2"}
_BY_OP = {
    "dma": moves.transfer,
    "dma_peak": moves.ceiling,
    "tload": moves.tile_load,
    "mmad": arithmetic.mmad,
    "dma_chip": whole_chip.streaming,
    "empty_kernel": whole_chip.empty_kernel,
}


@cache
def _times(name):
    row = ROWS[name]
    return _BY_OP.get(row["op"], arithmetic.vector)(row, ascsim.load_chip(_PARTS.get(row["chip"], row["chip"])))


def times(name):
    """(simulated, measured), in one unit. Where a source gives only ratios, both are relative to the rows' mean."""
    row = ROWS[name]
    if "ticks_1ghz" not in row["measured"]:
        return _times(name)
    cases = [_times(other) for other in ROWS if ROWS[other]["op"] == row["op"]]
    means = (prod(column) ** (1 / len(cases)) for column in zip(*cases, strict=True))
    return tuple(time / mean for time, mean in zip(_times(name), means, strict=True))
