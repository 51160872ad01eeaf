import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

import ascsim
from ascsim.workloads.profiled import Skip
from tests.support import scenario
from tests.workloads.test_limits import floor_of
from tests.workloads.test_profiled_rows import read
from tests.workloads.test_rows import CHIPS, assert_right


@settings(max_examples=25)
@given(
    st.sampled_from(CHIPS), st.tuples(st.integers(1, 4), st.integers(1, 40), st.integers(1, 300)), st.integers(-1, 1),
    st.sampled_from(["fp16", "bf16", "fp32"]), st.data(),
)  # fmt: skip
def test_any_shape_and_mapping(chip, shape, axis, dtype, data):
    assume((chip, dtype) != ("310P3", "bf16"))
    problem = {"shape": shape, "axis": axis, "dtype": dtype}
    loaded = ascsim.Scenario.from_dict(scenario("reduce_sum", chip, **problem))
    space = loaded.workload.space(loaded.problem, loaded.chip)
    table = scenario("reduce_sum", chip, {key: data.draw(st.sampled_from(v)) for key, v in space.items()}, **problem)
    assert_right(table)
    assert floor_of(table) <= ascsim.plan(table).program.counts.sum()


@pytest.mark.parametrize("chip", CHIPS)
@pytest.mark.parametrize(("shape", "axis"), [([3, 40_001], 1), ([257, 17], 0)])
def test_an_axis_longer_than_a_tile(chip, shape, axis):
    assert_right(scenario("reduce_sum", chip, shape=shape, axis=axis, dtype="fp16"))


def test_an_axis_that_is_not_there():
    with pytest.raises(ascsim.ScenarioError, match=r"problem\.axis: a shape of 2 axes has no axis 2"):
        ascsim.plan(scenario("reduce_sum", "910B1", shape=[2, 2], axis=2, dtype="fp16"))


@pytest.mark.parametrize(
    ("x", "y", "shape", "is_guessed"),
    [
        ("f2,8", "f2,1", [2, 8, 1], False),
        ("f2,8,64", "f2,64", [2, 8, 64], False),
        ("f3,4,4", "f3,4", [12, 4, 1], True),
        ("f3,4,4", "f3,1,4", [3, 4, 4], False),
    ],
)
def test_a_profiles_axis_is_found_from_its_shapes(x, y, shape, is_guessed):
    found = read("ReduceSum", f"{x} l1", y)
    assert (found.problem["shape"], bool(found.assumes)) == (shape, is_guessed)


@pytest.mark.parametrize(
    ("x", "y", "words"),
    [("f2,3,4", "f3", "adjacent"), ("f100000", "f", "one long sum"), ("f999,2,3", "f999,3", "many")],
)
def test_what_is_not_modelled_is_skipped(x, y, words):
    with pytest.raises(Skip, match=words):
        read("ReduceSum", f"{x} l1", y)
