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


@pytest.mark.parametrize(
    ("problem", "words"),
    [
        ({"op": "add", "y_shape": [5]}, r"y_shape: \[5\] does not broadcast with \[4, 6\]"),
        ({"op": "select", "mask_shape": [3, 1]}, "mask_shape: .* does not broadcast"),
        ({"op": "exp", "y_shape": [6]}, "y_shape: exp has no use for it"),
        ({"op": "exp", "dtype": "int32"}, "dtype: exp does not take that type"),
        ({"op": "logical_and"}, "dtype: logical_and takes only bool"),
        ({"op": "add", "dtype": "bool"}, "dtype: add does not give bool"),
        ({"op": "muls", "dtype": "int32", "value": 0.5}, "value: int32 cannot hold 0.5"),
        ({"op": "adds", "dtype": "int64", "value": 2**40}, "value: .* past the int32"),
        ({"op": "clip", "bounds": [2, 1]}, "bounds: the lower one comes first"),
        ({"op": "range", "dtype": "int8", "step": 10}, "shape: .* past the int8"),
    ],
)
def test_a_bad_elementwise_problem_names_its_key(problem, words):
    with pytest.raises(ascsim.ScenarioError, match=f"problem.{words}"):
        ascsim.run(scenario("elementwise", "910B1", **{"shape": [4, 6], "dtype": "fp16"} | problem))


@pytest.mark.parametrize(
    ("problem", "words"),
    [
        ({"op": "slice"}, "out_shape: slice needs it"),
        ({"op": "slice", "out_shape": [4, 3], "start": [0, 2], "step": [1, 2]}, "out_shape: on axis 1 .* index 6"),
        ({"op": "slice", "out_shape": [4, 3], "start": [0]}, "start: needs a value for each"),
        ({"op": "move", "axes": [1, 0]}, "axes: move has no use for it"),
        ({"op": "concat", "sizes": [2, 3]}, "sizes: they add up to 5"),
        ({"op": "split", "sizes": [6], "axis": 2}, "axis: shape has 2 axes"),
        ({"op": "broadcast", "out_shape": [4, 12]}, "out_shape: .* does not broadcast"),
        ({"op": "transpose", "axes": [1, 1]}, "axes: must name each"),
        ({"op": "to_nz", "shape": [6]}, "shape: to_nz needs at least 2"),
        ({"op": "gather", "indices": [4]}, "indices: .* from 0 to 3"),
        ({"op": "scatter", "slots": 3}, "slots: 3 cannot take 4 rows"),
        ({"op": "scatter", "slots": 9, "indices": [0, 1, 1, 2]}, "indices: must be different"),
        ({"op": "scatter", "slots": 9, "y_shape": [5, 6]}, "y_shape: must start with 4"),
        ({"shape": [4, 6, 2]}, "shape: must be a list of 2"),
    ],
)
def test_a_bad_copy_names_its_key(problem, words):
    with pytest.raises(ascsim.ScenarioError, match=f"problem.{words}"):
        ascsim.run(scenario("copy", "910B1", **{"shape": [4, 6], "dtype": "fp16"} | problem))


@pytest.mark.parametrize(
    ("workload", "problem"),
    [
        ("elementwise", {"op": "fill"}),
        ("elementwise", {"op": "mul", "y_shape": [2**30, 1]}),
        ("copy", {"op": "transpose"}),
        ("copy", {"op": "to_nz"}),
        ("copy", {"op": "gather", "indices": 2**40}),
        ("copy", {"op": "scatter", "slots": 2**40}),
    ],
)
def test_an_absurd_size_is_refused_at_once(workload, problem):
    with pytest.raises(ascsim.ScenarioError, match="over the limit"):
        ascsim.run(scenario(workload, "910B1", shape=[2**30, 2**30], dtype="fp16", **problem))


def test_a_load_has_nothing_to_verify():
    with pytest.raises(ascsim.ScenarioError, match="no reference for a load"):
        ascsim.run(scenario("copy", "910B1", shape=[4, 64], dtype="fp16"), verify=True)


@pytest.mark.parametrize(("elements", "blocks"), [(512, 1), (2048, 2), (32_768, 32), (262_144, 40)])
def test_an_add_takes_the_blocks_that_profiles_of_a_910b4_show(elements, blocks):
    problem = {"op": "add", "shape": [elements], "dtype": "bf16"}
    assert ascsim.plan({"workload": "elementwise", "chip": "910B4", "problem": problem}).mapping["cores"] == blocks


def test_only_a_tile_that_is_sized_at_run_time_costs_more_scalar_work():
    table = {"workload": "elementwise", "chip": "910B3", "problem": {"op": "add", "shape": [1 << 18], "dtype": "fp16"}}

    def scalar_us(**mapping):
        return ascsim.run(table | {"mapping": {"cores": 1} | mapping}).summary.pipes()["scalar_us"]

    chosen = ascsim.plan(table | {"mapping": {"cores": 1}}).mapping
    assert scalar_us() == scalar_us(**chosen) > scalar_us(tile_elems=chosen["tile_elems"])
