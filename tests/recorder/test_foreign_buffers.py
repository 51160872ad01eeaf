"""A queue keeps any handle that it is given, and a buffer's state is its own (TQueBind in asc-devkit)."""

import numpy as np
import pytest

import ascsim
from ascsim import lang as asc
from tests.support import P


def queue_at(pipe, position, name):
    pipe.init_buffer(queue := asc.TQue(position, 1, name=name), 1, 32)
    return queue


def severities(result):
    return [(each.code, each.severity) for each in result.findings]


@pytest.mark.parametrize(("frees", "expected"), [(False, ["warning"]), (True, ["error", "warning"])])
def test_a_tbuf_passes_through_a_queue(frees, expected):
    def kernel(z):
        queue = queue_at(pipe := asc.TPipe(), P.VECOUT, "out")
        pipe.init_buffer(scratch := asc.TBuf(P.VECCALC), 32)
        asc.duplicate(tile := scratch.get(asc.float32), 3, 8)
        queue.enque(tile)
        asc.data_copy(asc.GlobalTensor(z), tile := queue.deque(asc.float32), 8)
        if frees:
            queue.free_tensor(tile)

    result = ascsim.launch(kernel, z := np.zeros(8, np.float32))
    assert (z == 3).all()
    assert sorted(severities(result)) == [("queue-misuse", severity) for severity in expected]


@pytest.mark.parametrize(("position", "severity"), [(P.VECIN, "warning"), (P.VECOUT, "error")])
def test_another_queue_frees_a_buffer_safely_only_if_its_event_is_the_same(position, severity):
    def kernel():
        own, other = queue_at(pipe := asc.TPipe(), P.VECIN, "own"), queue_at(pipe, position, "other")
        other.free_tensor(own.alloc_tensor(asc.float32))
        own.free_tensor(own.alloc_tensor(asc.float32))

    assert severities(ascsim.launch(kernel)) == [("queue-misuse", severity)]


def test_a_tensor_at_a_fixed_address_has_no_handle_to_queue():
    def kernel():
        (queue := queue_at(asc.TPipe(), P.VECIN, "in")).enque(asc.LocalTensor(asc.float32, P.VECCALC, 64, 8))
        assert not queue.has_tensor_in_que()

    assert severities(ascsim.launch(kernel)) == [("queue-misuse", "error")]
