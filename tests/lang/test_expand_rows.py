"""expand_rows against the loop that it stands for."""

import numpy as np
import pytest

import ascsim
from ascsim import lang as asc
from tests.support import E, P


def loop(dst, src, rows, columns):
    for row in range(rows):
        asc.set_flag(E.V_S, 0)
        asc.wait_flag(E.V_S, 0)
        value = src.get_value(row)
        asc.set_flag(E.S_V, 0)
        asc.wait_flag(E.S_V, 0)
        asc.duplicate(dst[row * columns], value, columns)


def expanded(expand, rows, columns, chip="910B1"):
    def kernel(x, y):
        src, dst = asc.LocalTensor(asc.float32, P.VECIN, 0, 64), asc.LocalTensor(asc.float32, P.VECIN, 256, 64 * 512)
        asc.data_copy(src, asc.GlobalTensor(x), 64)
        asc.pipe_barrier(asc.PipeID.PIPE_ALL)
        expand(dst, src, rows, columns)
        asc.pipe_barrier(asc.PipeID.PIPE_ALL)
        asc.data_copy(asc.GlobalTensor(y), dst, rows * columns)

    y = np.zeros((rows, columns), np.float32)
    result = ascsim.launch(kernel, np.arange(64, dtype=np.float32), y, chip=chip)
    assert result.findings == ()
    assert (y == np.arange(rows)[:, None]).all()
    return result.to_dict()["cycles"]


@pytest.mark.parametrize("chip", ["910B1", "310P3", "950PR"])
@pytest.mark.parametrize(("rows", "columns"), [(1, 8), (64, 128), (13, 512)])
def test_it_takes_the_time_of_the_loop(chip, rows, columns):
    assert expanded(asc.expand_rows, rows, columns, chip) == pytest.approx(expanded(loop, rows, columns, chip), abs=2)


def test_rows_must_be_whole_blocks():
    with pytest.raises(ascsim.KernelError, match="whole 32-byte blocks, not 4 x 12"):
        expanded(asc.expand_rows, 4, 12)
