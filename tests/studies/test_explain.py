import pytest

import ascsim
from tests.support import example, floats
from tests.support.random_kernels import launch


def test_a_quoted_gain_is_a_simulated_one():
    result = ascsim.run(example("speculative_decode"))
    explanation = result.explain()
    better = ascsim.run(example("speculative_decode", mapping__scheduler="longest_first"))
    assert "the vector pipe" in explanation.limit
    assert "mapping.scheduler = longest_first" in explanation.advice
    assert f"{1 - better.duration_us / result.duration_us:.1%} less" in explanation.advice
    assert "mapping.scheduler = longest_first" in set(explanation.to_frame()["change"])


def test_a_bare_kernel_is_tried_on_a_better_chip():
    steps = [("load", pick, 31) for pick in (1, 2, 4, 5)]
    result = launch(steps, hardware={"dram_gb_per_s": 2})
    explanation = result.explain()
    doubled = next(e for e in explanation.experiments if "twice the DRAM" in e["change"])
    assert "DRAM bandwidth" in explanation.limit
    assert "random_kernels.py:" in explanation.limit
    assert doubled["duration_us"] == launch(steps, hardware={"dram_gb_per_s": 4}).duration_us
    assert sum(explanation.critical_path["by_cause"].values()) == pytest.approx(1)


def test_a_hang_is_explained_as_one():
    result = ascsim.launch(lambda x: ascsim.lang.wait_flag(ascsim.lang.HardEvent.MTE2_V), floats(8))
    assert "hangs" in result.explain().limit
