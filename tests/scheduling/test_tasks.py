"""The policies for whole tasks."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ascsim.scheduling.tasks import POLICIES


@given(st.sampled_from(list(POLICIES)), st.lists(st.integers(1, 99), min_size=1, max_size=30), st.integers(1, 8))
def test_each_task_is_dealt_once(name, costs, cores):
    dealt = POLICIES[name](costs, cores)
    assert (len(dealt), sorted(task for own in dealt for task in own)) == (cores, list(range(len(costs))))


@pytest.mark.parametrize(
    ("name", "dealt"),
    [
        ("round_robin", [[0, 2, 4], [1, 3, 5]]),
        ("snake", [[0, 3, 4], [1, 2, 5]]),
        ("contiguous", [[0, 1, 2, 3], [4, 5]]),
        ("longest_first", [[1, 2, 5], [0, 3, 4]]),
    ],
)
def test_rising_costs(name, dealt):
    assert POLICIES[name]([1, 2, 3, 4, 5, 6], 2) == dealt
