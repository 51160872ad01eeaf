import attrs
import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

import ascsim
from tests.support import scenario
from tests.workloads.test_limits import floor_of
from tests.workloads.test_rows import CHIPS, assert_right

QUANTISERS = ["dynamic_quant", "rms_norm_dynamic_quant", "add_rms_norm_dynamic_quant", "dequant_swiglu_quant"]
OPERATORS = ["add_rms_norm", *QUANTISERS]


def launched(table, **given):
    """The tensors by name after a launch on these inputs, with ones for any other."""
    loaded = ascsim.Scenario.from_dict(table)
    launch = loaded.workload.tiling(loaded.problem, loaded.mapping, loaded.chip)
    tensors = {arg.name: arg for arg in launch.args if isinstance(arg, ascsim.Placeholder)}
    arrays = {name: np.full(t.shape, given.get(name, 1), t.dtype.numpy) for name, t in tensors.items()}
    args = [arrays[arg.name] if isinstance(arg, ascsim.Placeholder) else arg for arg in launch.args]
    ascsim.launch(launch.kernel, *args, chip=loaded.chip, block_dim=launch.block_dim).raise_for_errors()
    return arrays


@settings(max_examples=40)
@given(st.sampled_from(OPERATORS), st.sampled_from(CHIPS), st.integers(1, 9), st.integers(1, 140), st.data())
def test_any_shape_and_mapping(operator, chip, rows, cols, data):
    dtype = data.draw(st.sampled_from(["int32"] * 2 * ("swiglu" in operator) + ["fp16", "bf16", "fp32"]))
    problem = {"rows": rows, "cols": cols, "dtype": dtype}
    problem |= {"smooth": data.draw(st.booleans())} if operator in QUANTISERS else {}
    assume(chip != "310P3" or dtype != "bf16")
    loaded = ascsim.Scenario.from_dict(scenario(operator, chip, **problem))
    space = loaded.workload.space(loaded.problem, loaded.chip) | {"cols_per_tile": [None, None, 32, 128]}
    mapping = {key: data.draw(st.sampled_from(values), label=key) for key, values in space.items()}
    assume((chip, mapping["tail"]) != ("310P3", "mask"))
    table = scenario(operator, chip, mapping, **problem)
    assert_right(table)
    assert floor_of(table) <= ascsim.plan(table).program.counts.sum()


@pytest.mark.parametrize("chip", CHIPS)
@pytest.mark.parametrize("operator", OPERATORS)
@pytest.mark.parametrize("shape", [(67, 5), (2, 30_001)], ids=str)
def test_the_default_mapping_matches_fp64(chip, operator, shape):
    dtype = "int32" if "swiglu" in operator else "fp16"
    assert_right(scenario(operator, chip, {"cores": 2}, rows=shape[0], cols=shape[1], dtype=dtype))


@pytest.mark.parametrize("mapping", [{"factors": "vector"}, {"factors": "scalar"}, {"cols_per_tile": 32}], ids=str)
@pytest.mark.parametrize("operator", QUANTISERS)
def test_a_row_of_zeros_stays_zero(operator, mapping):
    table = scenario(operator, "910B1", mapping, rows=2, cols=40, dtype="fp16")
    out = launched(table, x=[[0], [2]], residual=0)
    assert out["y"].tolist() == [[0] * 40, [127] * 40]
    assert out["scale"][0] == 0 < out["scale"][1]


@pytest.mark.parametrize("tail", ["mask", "scalar"])
def test_quantisation_rounds_to_the_nearest_step(tail):
    table = scenario("dynamic_quant", "910B1", {"tail": tail}, rows=1, cols=5, dtype="fp32")
    out = launched(table, x=[-254, 1.2, 0.8, -3.2, 200.6])
    assert out["y"].tolist() == [[-127, 1, 0, -2, 100]]
    assert out["scale"].tolist() == [pytest.approx(2)]


@pytest.mark.parametrize(("output", "fault"), [("y", lambda y: y - 2 * np.sign(y)), ("scale", lambda s: s * 1.001)])
def test_verification_sees_two_steps_and_a_wrong_scale(output, fault):
    table = scenario("dynamic_quant", "910B1", rows=3, cols=64, dtype="fp16")
    workload = ascsim.Scenario.from_dict(table).workload

    def faulty(problem, given):
        right = workload.reference(problem, given)
        return right | {output: fault(right[output])}

    verdict = ascsim.run(table | {"workload": attrs.evolve(workload, reference=faulty)}, verify=True).verification
    assert [name for name, found in verdict.outputs.items() if found["wrong_elements"]] == [output]


@pytest.mark.parametrize(
    ("operator", "names"),
    [
        ("add_rms_norm", ["x", "residual", "gamma", "y", "sum"]),
        ("add_rms_norm_dynamic_quant", ["x", "residual", "gamma", "y", "scale", "sum"]),
    ],
)
def test_the_main_tensors_come_first(operator, names):
    assert list(launched(scenario(operator, "910B1", rows=1, cols=32, dtype="fp16"))) == names


@pytest.mark.parametrize("operator", OPERATORS)
def test_a_models_rows_are_read_once(operator):
    cols = 4096 if "swiglu" in operator else 8192
    report = ascsim.run(scenario(operator, "910B1", rows=2, cols=cols, dtype="bf16")).to_dict()
    assert report["mapping"]["cols_per_tile"] == cols
