"""The runtime allocates a little more than a tensor, and copies of whole blocks count on it."""

import numpy as np
import pytest
from attrs import evolve

import ascsim
from ascsim import lang as asc
from ascsim.checks.operands import check_bounds
from tests.support import ub


def overruns(read, is_from_acl=True):
    def kernel(x):
        read(asc.GlobalTensor(x), ub(0, 64, asc.float32))

    plan = ascsim.launch(kernel, np.zeros(8, "f4"), chip="910B3").plan
    return [each.severity for each in check_bounds(evolve(plan.program, is_from_acl=is_from_acl), plan.chip)]


@pytest.mark.parametrize(
    ("start", "is_from_acl", "severities"), [(7, True, []), (8, True, ["error"]), (1, False, ["error"])]
)
def test_a_copy_may_round_up_the_last_elements_from_any_start(start, is_from_acl, severities):
    assert overruns(lambda x, tile: asc.data_copy(tile, x[start], 8), is_from_acl) == severities


def test_a_read_of_exact_length_has_no_such_need():
    assert overruns(lambda x, _: x.get_value(8)) == ["error"]
