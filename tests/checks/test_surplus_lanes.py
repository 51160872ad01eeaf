"""An instruction at full length, on a view that ends sooner."""

import pytest

import ascsim
from ascsim import lang as asc
from tests.support import codes, rgdr


def overruns(then, offset=256):
    def kernel():
        pipe, pool = asc.TPipe(), asc.TBuf(asc.TPosition.VECCALC)
        pipe.init_buffer(pool, 1024)
        asc.duplicate(pool.get(asc.float32), 1, 256)
        result, short = pool.get_with_offset(64, 0, asc.float32), pool.get_with_offset(32, offset, asc.float32)
        asc.adds(result, short, 1, 64)
        then(result)

    return "out-of-bounds" in codes(ascsim.launch(kernel), "error")


@pytest.mark.parametrize(
    ("then", "is_fault"),
    [
        (lambda x: asc.exp(x, x, 32), False),
        (lambda x: asc.exp(x, x, 33), True),
        (lambda x: (asc.duplicate(x[32], 0, 16), asc.duplicate(x[48], 0, 16), asc.exp(x, x, 64)), False),
        (lambda x: (asc.duplicate(x[32], 0, 31), asc.exp(x, x, 64)), True),
    ],
)
def test_it_is_a_fault_only_if_those_lanes_are_used(then, is_fault):
    assert overruns(then) == is_fault


def test_it_must_stay_in_the_tbuf():
    assert overruns(lambda _: None, offset=896)


@pytest.mark.parametrize("dk", [128, 256])
def test_rgdr_subtracts_a_whole_step_in_the_last_slice_of_its_last_token(dk):
    table = rgdr(mapping={"v_step": 40, "cores": 1}, seq_lens=[16], nk=1, nv=2, dk=dk, dv=48)
    assert codes(ascsim.plan(table)) == []
