import pytest

import ascsim
from tests.support import example, scenario


@pytest.mark.parametrize("chip", ["310P3", "910B1", "950PR"])
@pytest.mark.parametrize(
    "problem",
    [
        {"op": "add", "dtype": "fp16"},
        {"op": "mul", "dtype": "fp32"},
        {"op": "maximum", "dtype": "int32"},
        {"op": "gelu", "dtype": "fp16"},
        {"op": "cast", "dtype": "fp32", "out_dtype": "fp16"},
        {"op": "cast", "dtype": "int8", "out_dtype": "fp32"},
    ],
)
def test_elementwise_matches_fp64(chip, problem):
    result = ascsim.run(
        scenario("elementwise", chip, {"tile_elems": 1024, "cores": 3}, shape=[7, 1009], **problem), verify=True
    )
    assert result.verification.passed
    assert result.findings == ()


def test_bypassing_l2_for_the_inputs_leaves_it_to_the_output():
    cached, bypassed = (ascsim.run(example("streaming_add", mapping__l2_bypass=b)) for b in (False, True))
    assert bypassed.duration_us < 0.85 * cached.duration_us
    assert bypassed.timeline.traffic.dram_write_bytes < cached.timeline.traffic.dram_write_bytes / 2


@pytest.mark.parametrize("destination", ["ub", "l1"])
def test_repeating_a_quarter_that_fits_l2_beats_repeating_the_whole(destination):
    whole, quarters = (
        ascsim.run(
            scenario(
                "copy",
                "910B1",
                {"pattern": pattern, "tile": [64, 1024]},
                shape=[12288, 12288],
                dtype="fp16",
                destination=destination,
            )
        )
        for pattern in ("repeat_whole", "repeat_quarters")
    )
    assert quarters.duration_us < 0.6 * whole.duration_us
    assert [result.to_dict()["traffic"]["l2_hit_rate"] for result in (whole, quarters)] == [0, 0.75]
