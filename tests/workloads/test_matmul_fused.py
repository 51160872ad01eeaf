"""SwiGLU, requantisation and narrow weights in matmul and grouped matmul."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import ascsim
from ascsim import lang as asc
from ascsim.scheduling import row_major
from ascsim.workloads.matmul import WORKLOADS
from ascsim.workloads.matmul.problem import Matmul
from ascsim.workloads.matmul.profiled import OPERATORS
from ascsim.workloads.profiled import Tensor
from tests.support import scenario

SWIGLU, INT8, INT4 = {"activation": "swiglu"}, {"out_dtype": "int8"}, {"weight_dtype": "int4"}
SWIGLU_QUANT = {"dtype": "int8"} | SWIGLU | INT8
INPUTS = [
    {"dtype": "bf16"},
    {"dtype": "fp16", "bias": True},
    {"dtype": "int8", "dequant": "per_channel", "bias": True},
    {"dtype": "int8"} | INT4,
    {"dtype": "bf16", "bias": True} | INT4,
    {"dtype": "fp16"} | INT4,
    {"dtype": "bf16", "weight_dtype": "int8"},
]


def backwards(grid):
    return [tiles[::-1] for tiles in row_major(grid)]


SCHEDULERS = ["swat", "diagonal", "row_major", "column_major", "swizzle", "blocked", "longest_first", backwards]


def fused(chip="910B1", mapping=None, **problem):
    defaults = {"group_list": [37, 0, 20], "n": 128, "k": 64, "dtype": "fp16"}
    return scenario("grouped_matmul", chip, {"cores": 2} | (mapping or {}), **defaults | problem)


def assert_right(table):
    result = ascsim.run(table, verify=True)
    assert result.verification.passed
    assert result.findings == ()
    return result


@settings(max_examples=30)
@given(
    st.data(), st.sampled_from(["910B1", "950PR"]), st.sampled_from(INPUTS),
    st.sampled_from([SWIGLU, INT8, SWIGLU | INT8, {}]), st.lists(st.integers(0, 70), min_size=1, max_size=3),
    st.integers(1, 90), st.integers(1, 150), st.booleans(), st.booleans(),
)  # fmt: skip
def test_any_fused_form_matches_fp64(data, chip, inputs, outputs, rows, half, k, trans_b, is_nz):
    is_packed = inputs.get("weight_dtype") == "int4"
    granule = 1 if trans_b or outputs != SWIGLU else 64 if is_nz else 1 + is_packed  # for the ring of tiles
    problem = {"n": 2 * granule * asc.ceildiv(half, granule), "k": k + k % 2 * is_packed, "trans_b": trans_b}
    problem |= inputs | outputs | {"format_b": "NZ" if is_nz else "ND"}
    space = WORKLOADS["matmul"].space(Matmul(m=70, **problem), ascsim.load_chip(chip))
    space |= {"scheduler": SCHEDULERS, "cores": [1, 3], "round_rows": [None, 16], "pipeline": ["pingpong", "preload"]}
    mapping = {key: data.draw(st.sampled_from(values)) for key, values in space.items()}
    if len(rows) == 1 and rows[0]:
        assert_right(scenario("matmul", chip, mapping, m=rows[0], **problem))
    else:
        assert_right(scenario("grouped_matmul", chip, mapping, group_list=rows, **problem))


@pytest.mark.parametrize(
    "problem",
    [SWIGLU | {"bias": True}, INT8, SWIGLU_QUANT, SWIGLU_QUANT | INT4, {"dtype": "int8", "format_b": "NZ"} | INT4],
)
def test_the_310p_takes_the_stages_in_turn(problem):
    assert_right(fused("310P3", {"base_n": 64}, trans_b=True, n=192, k=320, **problem))


@pytest.mark.parametrize(
    "table",
    [
        fused(group_list=[3], n=2 * 5003, k=32, **SWIGLU_QUANT),
        fused(group_list=[[2, 9], [0, 40], [1, 0]], group_list_type="sparse", dtype="int8", k=8256, n=16, **INT4),
        fused(group_list=[9, 9, 30], group_list_type="cumsum", **SWIGLU_QUANT | INT4),
        fused(dtype="int8", activation="gelu", **INT8),
        fused(dtype="bf16", n=48, k=1100, trans_b=True, format_b="NZ", **INT4),
        fused("950PR", dtype="mxfp8", trans_b=True, **SWIGLU),
        fused(dtype="fp32", trans_a=True, **SWIGLU),
        fused(mapping={"base_m": 16, "base_n": 32, "epilogue": "tiles", "workspace_slots": 1}, **SWIGLU | INT4),
    ],
)
def test_the_rarer_paths_match_fp64_and_take_the_same_time_with_values(table):
    assert assert_right(table).cycles == ascsim.run(table).cycles


def test_the_report_counts_the_rows_of_x_and_not_their_parts():
    report = ascsim.run(fused(dtype="int8", **INT4)).to_dict()
    assert sum(report["matmul"]["useful_macs_per_core"]) == 57 * 128 * 64
    assert [m for m, _, _ in report["matmul"]["groups"]] == [37, 0, 20]


def test_the_reference_on_paper():
    problem = Matmul(m=1, n=4, k=1, dtype="fp16", **SWIGLU | INT8)
    given = {"x": np.array([[1.0]]), "weight": np.array([[[40.0, 0.0, -2.0, 7.0]]])}
    outputs = WORKLOADS["matmul"].reference(problem, given)  # silu(40) is 40, and silu(0) is 0
    np.testing.assert_allclose([*outputs["y"][0], *outputs["y_scale"]], [-127, 0, 80 / 127])


@pytest.mark.parametrize(
    ("table", "call"),
    [
        (fused(**SWIGLU), "exp"),
        (fused(**INT8), "abs"),
        (fused(dtype="int8", **INT4), "bitwise_and"),
        (fused(**INT4), "mul"),
    ],
)
def test_verification_fails_without_an_instruction(table, call, monkeypatch):
    monkeypatch.setattr(asc, call, lambda *args, **kwargs: None)
    assert not ascsim.run(table, verify=True).verification.passed


def microseconds(workload="grouped_matmul", mapping=None, **problem):
    return ascsim.run(scenario(workload, "910B3", mapping, **problem)).duration_us


@pytest.mark.parametrize(("groups", "k"), [([256] * 10, 2048), ([5120], 512)])
def test_fusing_swiglu_saves_time(groups, k):
    layer = {"group_list": groups, "n": 2048, "k": k, "dtype": "bf16"}
    apart = microseconds(**layer) + microseconds("swiglu", rows=sum(groups), cols=1024, dtype="bf16")
    assert microseconds(**layer, **SWIGLU) < apart


def test_rounds_let_requantisation_overlap_the_cube():
    layer = {"group_list": [640] * 4, "n": 2048, "k": 2048, "format_b": "NZ"} | SWIGLU_QUANT
    assert microseconds(mapping={"round_rows": 640}, **layer) < microseconds(**layer)


def test_int4_weights_speed_up_a_decode_step():
    layer = {"group_list": [2] * 20, "n": 2048, "k": 2048, "dtype": "int8", "dequant": "per_token", "format_b": "NZ"}
    assert microseconds(**layer, **INT4) < 0.75 * microseconds(**layer)


@pytest.mark.parametrize(
    ("bad", "words"),
    [
        (fused(n=127, **SWIGLU), "problem.n: swiglu multiplies the two halves"),
        (fused(mapping={"epilogue": "tiles"}, n=72, format_b="NZ", **SWIGLU), "mapping.epilogue: .* n / 2 is 36"),
        (fused(mapping={"epilogue": "tiles"}, **INT8), "mapping.epilogue: a row's scale depends on all its tiles"),
        (fused("310P3", **INT4), "problem.weight_dtype: on Ascend310P3"),
        (fused("310P3", dtype="int8", **INT4), "problem.trans_b: Ascend310P3 cannot transpose int4"),
        (fused("310P3", n=48, **SWIGLU), "problem.n: .* multiple of 32"),
        (fused(n=127, **INT4), "problem.n: int4 packs two"),
        (fused(k=63, dtype="int8", **INT4), "problem.k: int4 packs two"),
        (fused(dtype="fp32", **INT4), "problem.weight_dtype: narrow weights go with"),
        (fused(dtype="int8", bias=True, **INT4), "problem.bias: the operator does not have this"),
        (fused(dtype="int8", out_dtype="int32", **SWIGLU), "problem.out_dtype"),
        (fused(group_axis="k", m=16, k=None, **SWIGLU), "problem.activation: .* when group_axis is k"),
        (fused(mapping={"aiv_per_aic": 0}, **SWIGLU), "mapping.aiv_per_aic: a fused product needs"),
        (fused(mapping={"cores": 25}, **INT8), "mapping.cores: the cores wait for each other"),
        (fused(mapping={"base_n": 32}, format_b="NZ", **INT4), "mapping: a tile starts at column"),
        (fused(group_list=[1 << 20], n=1 << 20, **SWIGLU), "instructions"),
    ],
)
def test_bad_input(bad, words):
    with pytest.raises(ascsim.ScenarioError, match=words):
        ascsim.plan(bad)


def translated(name, *tensors):
    *inputs, y = (Tensor(tuple(shape), dtype, "ND") for dtype, *shape in tensors)
    problem = OPERATORS[name](inputs, y).problem
    return problem["n"], problem["k"], problem.get("group_list"), problem.get("weight_dtype"), problem.get("bias")


def test_profiled_operators_are_read_in_their_own_orders():
    x, other, y = ("INT8", 6, 64), ("FLOAT", 6), ("INT8", 6, 128)
    stacked, packed, single = ("INT8", 2, 64, 256), ("INT32", 2, 64, 32), ("INT8", 64, 256)
    assert translated("groupedmatmulswigluquant", x, stacked, other, y) == (256, 64, [3, 3], None, None)
    assert translated("groupedmatmulswigluquantv2", x, other, other, packed, y) == (256, 64, [3, 3], "int4", None)
    assert translated("groupedmatmulswigluquantweightnztensorlist", x, *[single] * 3, other, y)[2] == [2, 2, 2]
    assert translated("groupedmatmul", x, packed, ("FLOAT", 2, 256), ("BF16", 6, 256))[3:] == ("int4", False)
    weight_only = ("BF16", 6, 64), single, ("BF16", 256), ("BF16", 6, 256)
    assert translated("weightquantbatchmatmul", *weight_only) == (256, 64, None, "int8", False)
    qwen = [("INT8", 2, 128)] * 2 + [other] * 2 + [("INT8", 256, 512, 128)] + [other] * 3 + [("INT32", 4)]
    assert translated("qwenw4a8int4matmul", *qwen, ("FLOAT16", 4, 512)) == (512, 256, [1] * 4, "int4", None)
