import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

import ascsim
from tests.support import scenario
from tests.workloads.test_fused_rows import launched
from tests.workloads.test_limits import floor_of
from tests.workloads.test_rows import CHIPS, assert_right


def conv(chip="910B1", mapping=None, **problem):
    return scenario(
        "causal_conv1d", chip, mapping, **{"seq_lens": [3], "channels": 32, "width": 4, "dtype": "fp16"} | problem
    )


@settings(max_examples=30)
@given(
    st.sampled_from(CHIPS), st.lists(st.integers(0, 9), min_size=1, max_size=4), st.integers(1, 150),
    st.integers(2, 5), st.sampled_from(["fp16", "bf16", "fp32"]), st.booleans(), st.data(),
)  # fmt: skip
def test_any_shape_and_mapping(chip, seq_lens, channels, width, dtype, bias, data):
    assume(any(seq_lens) and (chip, dtype) != ("310P3", "bf16"))
    problem = {"seq_lens": seq_lens, "channels": channels, "width": width, "dtype": dtype, "bias": bias}
    loaded = ascsim.Scenario.from_dict(conv(chip, **problem))
    space = loaded.workload.space(loaded.problem, loaded.chip)
    table = conv(chip, {key: data.draw(st.sampled_from(values), label=key) for key, values in space.items()}, **problem)
    assert_right(table)
    assert floor_of(table) <= ascsim.plan(table).program.counts.sum()


@pytest.mark.parametrize("chip", CHIPS)
@pytest.mark.parametrize(("seq_lens", "channels", "cores"), [([2, 90], 17, 2), ([1, 2], 4099, None), ([5, 1], 3, None)])
def test_long_wide_and_narrow_problems(chip, seq_lens, channels, cores):
    assert_right(conv(chip, {"cores": cores}, seq_lens=seq_lens, channels=channels))


def test_the_oldest_token_meets_the_first_tap():
    table = conv(seq_lens=[2], channels=1, width=3, dtype="fp32")
    out = launched(table, x=[[3], [4]], weight=[[100], [10], [1]], state=[[1], [2]], starts=[0, 2])
    np.testing.assert_allclose(out["y"].ravel(), [123, 234])
    assert out["state"].ravel().tolist() == [3, 4]


@pytest.mark.parametrize(
    ("chip", "seq_lens", "channels", "kernel", "tile", "block_dim"),
    [
        ("910B3", [1], 2048, "update", 512, 4),  # the smallest of the vendor's tiles that divides the channels
        ("910B3", [1] * 12, 8192, "update", 2048, 40),  # 48 tasks
        ("910B3", [80], 512, "fn", 512, 40),
        ("910B3", [40], 12288, "fn", 3072, 40),  # 3 tiles would not divide 40 cores
        ("310P3", [9], 8192, "update", 1024, 8),
    ],
)
def test_the_default_mapping(chip, seq_lens, channels, kernel, tile, block_dim):
    report = ascsim.plan(conv(chip, seq_lens=seq_lens, channels=channels)).to_dict()
    assert (report["mapping"]["kernel"], report["mapping"]["channels_per_tile"]) == (kernel, tile)
    assert report["tiling"]["block_dim"] == block_dim


@pytest.mark.parametrize(
    ("bad", "words"),
    [
        (conv(seq_lens=[0]), "problem.seq_lens: there are no tokens"),
        (conv(width=1), "problem.width: must be"),
        (conv("310P3", dtype="bf16"), "has no bf16"),
        (conv("310P3", {"cores": 2}, channels=3), "mapping.cores: must be 1"),
        (conv(mapping={"channels_per_tile": 20}), "mapping.channels_per_tile: must be all the channels, or"),
        (conv(seq_lens=[1 << 30]), "at least .* instructions, over the limit"),
    ],
)
def test_bad_input(bad, words):
    with pytest.raises(ascsim.ScenarioError, match=words):
        ascsim.run(bad)
