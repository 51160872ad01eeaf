"""Test benches that put data on the chip, so that a test is only the calls that it is about."""

import numpy as np

import ascsim
from ascsim import lang as asc
from tests.support import P, ub

A2, V310, V950 = CHIPS = "910B1", "310P3", "950PR"
UNARY, BINARY = asc.UnaryRepeatParams(), asc.BinaryRepeatParams()


def drain():
    asc.pipe_barrier(asc.PipeID.PIPE_ALL)


def filled(count, value=0, dtype="f4"):
    return np.full(count, value, getattr(dtype, "numpy", dtype))


def on_vector(body, *arrays, chip=A2, run=ascsim.launch):
    """`body` gets a copy in UB of each array, and what it leaves there is copied back."""

    def kernel(*addresses):
        pairs = [
            (asc.GlobalTensor(address), ub(place << 15, array.size, address.dtype, f"tile {place}"))
            for place, (address, array) in enumerate(zip(addresses, arrays, strict=True))
        ]
        for outside, inside in pairs:
            asc.data_copy(inside, outside, inside.get_size())
        drain()
        body(*(inside for _, inside in pairs))
        drain()
        for outside, inside in pairs:
            asc.data_copy(outside, inside, inside.get_size())

    return run(kernel, *arrays, **{"chip": chip} if chip else {})


def fractals(matrix, down_first):
    """The bytes of a matrix in L0, as fractals of 16 rows of 32 bytes."""
    tiles = matrix.reshape(len(matrix) // 16, 16, -1, 32 // matrix.itemsize)
    return tiles.transpose((2, 0, 1, 3) if down_first else (0, 2, 1, 3)).copy()


def on_cube(body, a, b, c, chip=A2, a_down_first=False):
    """`body` gets c in GM, L0C, and a [m, k] and b [n, k] in L0A and L0B."""

    def kernel(left, right, out):
        tiles = []
        for place, (address, position) in enumerate(((left, P.A2), (right, P.B2))):
            source = asc.GlobalTensor(address)
            count = source.get_size()
            staged = asc.LocalTensor(address.dtype, P.A1, place << 16, count)
            tiles.append(asc.LocalTensor(address.dtype, position, 0, count, name=position.name))
            asc.data_copy(staged, source, count)
            drain()
            asc.load_data(tiles[-1], staged, asc.LoadData2DParams(0, address.dtype.nbytes(count) // 512, 1))
        drain()
        sums = asc.LocalTensor(asc.float32 if left.dtype.is_float else asc.int32, P.CO1, 0, 1 << 14)
        body(asc.GlobalTensor(out), sums, *tiles)

    return ascsim.launch(kernel, fractals(a, a_down_first), fractals(b, True), c, chip=chip)


def assert_only(result, code, *words, severity=None):
    """That all findings have this code, and that one of them has all the words."""
    assert {finding.code for finding in result.findings} == {code}, result.findings
    assert_among(result, code, *words, severity=severity)


def assert_among(result, code, *words, severity=None):
    fitting = [f for f in result.findings if f.code == code and severity in (None, f.severity)]
    assert any(all(word in finding.message for word in words) for finding in fitting), result.findings


def assert_clean(result):
    assert result.findings == ()
