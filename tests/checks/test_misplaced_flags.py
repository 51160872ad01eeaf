"""A race whose flag is there, but in the wrong place, names that call."""

import pytest

import ascsim
from ascsim import lang as asc
from tests.support import E, P, codes, floats, message, ub


def race_of(*order):
    def kernel(x):
        tile = ub(0, 64)
        calls = {
            "load": lambda: asc.data_copy(tile, asc.GlobalTensor(x), 64),
            "set": lambda: asc.set_flag(E.MTE2_V),
            "wait": lambda: asc.wait_flag(E.MTE2_V),
            "exp": lambda: asc.exp(tile, tile, 64),
        }
        for name in order:
            calls[name]()

    return message(ascsim.launch(kernel, floats(64)), "race")


def test_a_set_that_comes_too_soon_and_a_wait_that_comes_too_late():
    assert "set_flag at test_misplaced_flags.py:15 would, if it came after" in race_of("set", "load", "wait", "exp")
    assert "wait_flag at test_misplaced_flags.py:16 would, if it came before" in race_of("load", "set", "exp", "wait")


@pytest.mark.parametrize("order", [("load", "exp"), ("set", "wait", "load", "exp")])
def test_a_flag_that_no_one_move_would_mend_is_not_named(order):
    assert "would, if" not in race_of(*order)


@pytest.mark.parametrize("is_its_own", [True, False])
def test_an_enque_is_named_only_if_it_is_of_that_buffer(is_its_own):
    def kernel(x):
        pipe, queue = asc.TPipe(), asc.TQue(P.VECIN, 1)
        pipe.init_buffer(queue, 1, 256)
        own = queue.alloc_tensor(asc.float32)
        tile = own if is_its_own else ub(1024, 64)
        queue.enque(own)
        asc.data_copy(tile, asc.GlobalTensor(x), 64)
        own = queue.deque(asc.float32)
        asc.exp(tile, tile, 64)
        queue.free_tensor(own)

    assert ("The enque at" in message(ascsim.launch(kernel, floats(64)), "race")) == is_its_own


@pytest.mark.parametrize("mode", [1, 2, 4])
@pytest.mark.parametrize("engine", ["simpy", "compiled"])
def test_a_flag_for_peers_on_a_core_that_has_none_is_a_finding(mode, engine):
    def kernel(x):
        asc.cross_core_set_flag(0, mode, asc.PipeID.PIPE_V)

    mixed = asc.KernelType.MIX_AIC_1_2
    result = ascsim.launch(kernel, floats(8), chip="310P3", block_dim=2, kernel_type=mixed, engine=engine)
    assert "unsupported" in codes(result, "error")
    assert "no cross-core flags" in str(result)
