"""The run-ahead engine against one that takes an event for every instruction."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import ascsim
from tests.support import grouped, matmul, rgdr, scenario
from tests.support.plain_engine import PlainEngine
from tests.support.random_kernels import CALLS, calls, hardware, launch


def assert_same_times(result):
    plain = PlainEngine(result.plan.program, result.plan.chip)
    for times, start, end in zip(result.timeline.cores, plain.start, plain.end, strict=True):
        np.testing.assert_array_equal(times.start, start)
        np.testing.assert_array_equal(times.end, end)


@settings(max_examples=150)
@given(calls(), hardware, st.integers(1, 4), st.booleans())
def test_random_kernels(steps, figures, cores, auto_sync):
    assert_same_times(launch(steps, cores, hardware=figures, auto_sync=auto_sync))


@settings(max_examples=100)
@given(calls([*CALLS, "set", "set", "wait"]), hardware, st.integers(1, 4))
def test_random_kernels_that_may_hang_or_run_in_waves(steps, figures, on_chip):
    assert_same_times(launch(steps, 3, hardware=figures | {"vector_cores": on_chip}))


@pytest.mark.parametrize(
    "table",
    [
        rgdr(),
        rgdr("310P3", dv=16),
        matmul(mapping={"base_m": 64, "cores": 3}),
        grouped("950PR", dtype="mxfp8", trans_b=True),
        grouped(dtype="int8", dequant="per_token", mapping={"cores": 2, "aiv_per_aic": 2, "workspace_slots": 1}),
        scenario("softmax", "950PR", rows=40, cols=333, dtype="fp16"),
    ],
)
def test_built_in_kernels(table):
    assert_same_times(ascsim.run(table))
