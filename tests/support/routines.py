"""A bench for the library's routines: tensors of just the size asked for, and no help from auto-sync."""

from types import SimpleNamespace

import numpy as np

import ascsim
from ascsim import lang as asc
from ascsim.base.arith import align_up
from tests.support import ub
from tests.support.benches import A2, drain


def normal(*shape, dtype="f4", seed=0):
    return np.random.default_rng(seed).normal(size=shape).astype(dtype)


def padded(matrix, value=77):
    """Its rows start on blocks."""
    return np.pad(matrix, ((0, 0), (0, -matrix.shape[1] % (32 // matrix.itemsize))), constant_values=value)


def launch(body, scratch=0, chip=A2, **arrays):
    """`body` gets each array as a tensor in UB, and `tmp`. Returns the result, with the arrays as it left them."""
    flat = [np.resize(array.ravel(), align_up(array.size, 32 // array.itemsize)) for array in arrays.values()]

    def kernel(*addresses):
        starts = np.cumsum([0, *(array.nbytes for array in flat)]).tolist()
        tensors = {
            name: ub(start, array.size, address.dtype, name)
            for name, start, array, address in zip(arrays, starts, flat, addresses, strict=False)
        }
        for tensor, address in zip(tensors.values(), addresses, strict=True):
            asc.data_copy(tensor, asc.GlobalTensor(address), tensor.get_size())
        drain()
        body(SimpleNamespace(**tensors, tmp=ub(starts[-1], max(scratch, 1), asc.uint8, "tmp")))
        drain()
        for tensor, address in zip(tensors.values(), addresses, strict=True):
            asc.data_copy(asc.GlobalTensor(address), tensor, tensor.get_size())

    result = ascsim.launch(kernel, *flat, chip=chip, auto_sync=False, engine="simpy")
    left = {
        name: own[: array.size].reshape(array.shape) for (name, array), own in zip(arrays.items(), flat, strict=True)
    }
    return SimpleNamespace(result=result, findings=result.findings, **left)


def compute(body, scratch=0, chip=A2, **arrays):
    """The same, for a call that has no fault."""
    left = launch(body, scratch, chip, **arrays)
    assert left.findings == (), left.findings
    return left


def assert_close(found, wanted):
    """To a few roundings of the type of what was found."""
    tolerance = 3e-3 if found.dtype.itemsize == 2 else 2e-5
    np.testing.assert_allclose(found, np.broadcast_to(wanted, found.shape), tolerance, tolerance / 2)
