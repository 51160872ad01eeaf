import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

import ascsim
from tests.support import scenario

OPERATORS = ["rms_norm", "layer_norm", "softmax", "swiglu", "gelu_residual", "rope"]
CHIPS, TAILS = ["310P3", "910B1", "950PR"], ["mask", "split", "scalar"]


def table(operator, chip, rows, cols, mapping=None, dtype="fp16", **problem):
    return scenario(
        operator, chip, mapping, rows=rows, cols=cols + cols % 2 * (operator == "rope"), dtype=dtype, **problem
    )


def assert_right(table):
    result = ascsim.run(table, verify=True)
    assert result.verification.passed
    assert result.findings == ()


@pytest.mark.parametrize("chip", CHIPS)
@pytest.mark.parametrize("operator", OPERATORS)
@pytest.mark.parametrize("shape", [(17, 65), (257, 1538), (100, 4097), (129, 768), (70, 1), (2, 70_001)], ids=str)
def test_the_default_mapping_matches_fp64(chip, operator, shape):
    assert_right(table(operator, chip, *shape))


@pytest.mark.slow
@pytest.mark.parametrize(("operator", "chip"), list(zip(OPERATORS, 2 * CHIPS, strict=True)))
def test_a_large_ragged_problem_matches_fp64(operator, chip):
    assert_right(table(operator, chip, 1024, 4097))


@settings(max_examples=120)
@given(
    st.sampled_from(OPERATORS), st.sampled_from(CHIPS), st.sampled_from(TAILS),
    st.sampled_from(["fp16", "bf16", "fp32"]),
    st.integers(1, 12), st.integers(1, 400), st.sampled_from([None, 64, 192]), st.integers(1, 2), st.booleans(),
    st.sampled_from(["vector", "scalar"]),
)  # fmt: skip
def test_any_shape_and_realisation(operator, chip, tail, dtype, rows, cols, cols_per_tile, buffers, masked, factors):
    assume(chip != "310P3" or (tail != "mask" and dtype != "bf16"))
    mapping = {"tail": tail, "cols_per_tile": cols_per_tile, "buffers": buffers, "cores": 3}
    mapping |= {"factors": factors} if "norm" in operator else {}
    assert_right(
        table(operator, chip, rows, cols, mapping, dtype, **{"masked": masked} if operator == "softmax" else {})
    )


@settings(max_examples=15)
@given(
    st.sampled_from(CHIPS), st.sampled_from(["fp16", "fp32"]), st.integers(1, 5), st.integers(2, 7),
    st.integers(1, 140), st.sampled_from([None, 1, 4]), st.sampled_from([None, 64]), st.sampled_from([None, "scalar"]),
)  # fmt: skip
def test_the_heads_of_a_token_share_its_angles(chip, dtype, tokens, heads, cols, rows_per_tile, cols_per_tile, tail):
    mapping = {"cores": 3, "rows_per_tile": rows_per_tile, "cols_per_tile": cols_per_tile, "tail": tail}
    assert_right(table("rope", chip, tokens * heads, cols, mapping, dtype, heads=heads))


@pytest.mark.parametrize("operator", OPERATORS)
def test_the_realisations_differ_only_at_a_ragged_width(operator):
    aligned = {ascsim.run(table(operator, "910B1", 129, 768, {"tail": tail})).cycles for tail in TAILS}
    ragged = {ascsim.plan(table(operator, "910B1", 17, 210, {"tail": tail})).program.counts.sum() for tail in TAILS}
    assert (len(aligned), len(ragged)) == (1, 3)


@pytest.mark.parametrize("operator", OPERATORS)
def test_launch_cost_dominates_a_small_problem(operator):
    report = ascsim.run(table(operator, "910B1", 17, 65)).to_dict()
    assert report["bottleneck"]["resource"] == "launch"
    assert len(report["cores"]) == {"swiglu": 1, "gelu_residual": 2}.get(operator, 17)


@pytest.mark.parametrize(
    ("operator", "chip", "rows", "cols", "dtype", "expected"),
    [
        # 195,328 B / (16 x 1,024 + 260) is 11 rows, and a core's 110 make ten such tiles.
        ("rms_norm", "910B4", 4400, 1024, "bf16", {"cores": 40, "rows_per_tile": 11, "factors": "vector"}),
        ("rms_norm", "910B4", 4400, 2001, "bf16", {"rows_per_tile": 1, "factors": "scalar", "buffers": 1}),
        ("rms_norm", "910B4", 2, 12_288, "bf16", {"cols_per_tile": 12_288}),
        ("rms_norm", "310P3", 48, 128, "fp16", {"cores": 6, "factors": "vector"}),
        ("rms_norm", "310P3", 49, 128, "fp16", {"cores": 7, "factors": "scalar"}),
        ("layer_norm", "910B4", 128, 1152, "bf16", {"cores": 32, "factors": "scalar"}),
        ("layer_norm", "950PR", 128, 1152, "bf16", {"buffers": 2, "factors": "vector"}),
        # UB holds 9,830 elements of a tile. Most come of 512 columns: 4 down, of 19 rows, by 2 across.
        ("swiglu", "910B4", 64, 768, "bf16", {"cores": 8}),
        ("dequant_swiglu_quant", "950PR", 127, 512, "bf16", {"cores": 4}),
    ],
)
def test_default_mappings_are_those_of_the_vendors_tilings(operator, chip, rows, cols, dtype, expected):
    mapping = ascsim.plan(table(operator, chip, rows, cols, dtype=dtype)).mapping
    assert {key: mapping[key] for key in expected} == expected


@pytest.mark.parametrize(
    ("operator", "factors"), [("rms_norm", "vector"), ("layer_norm", "vector"), ("add_rms_norm", "scalar")]
)
def test_a_plain_norm_with_a_tile_of_its_own_takes_all_its_rows_at_once(operator, factors):
    usual, own = (ascsim.plan(table(operator, "910B1", 2, 2048, each)).mapping for each in ({}, {"rows_per_tile": 2}))
    assert (usual["factors"], own["factors"]) == ("scalar", factors)


def test_swiglu_runs_in_a_ub_too_small_for_the_vendors_tiling():
    assert ascsim.plan(table("swiglu", "910B1", 2, 512) | {"hardware": {"ub_bytes": 4096}}).mapping["cores"] == 2


@pytest.mark.parametrize(("tokens", "cores"), [(1, 8), (3, 3)])
def test_rope_deals_whole_tokens_or_the_heads_of_one(tokens, cores):
    assert ascsim.plan(table("rope", "910B1", 8 * tokens, 64, heads=8)).mapping["cores"] == cores


def test_efficiency_falls_past_an_alignment_boundary():
    aligned, ragged = (
        ascsim.run(table("swiglu", "910B1", 64, cols, dtype="fp32")).to_dict()["efficiency"] for cols in (64, 65)
    )
    assert (aligned["lane_efficiency"], aligned["dma_efficiency"]) == (1, 1)
    assert ragged["lane_efficiency"] == 65 / 128
    assert ragged["dma_efficiency"] < 0.6


@pytest.mark.parametrize(
    ("bad", "words"),
    [
        (table("softmax", "910B1", 0, 8), "problem.rows: must be at least 1"),
        (table("softmax", "910B1", 1, -8), "problem.cols: must be at least 1"),
        (scenario("rope", "910B1", rows=1, cols=7, dtype="fp16"), "must be even"),
        (table("rope", "910B1", 7, 8, heads=2), "problem.heads: must divide the 7 rows"),
        (table("rms_norm", "310P3", 1, 8, dtype="bf16"), "has no bf16"),
        (table("rms_norm", "310P3", 1, 65, {"tail": "mask"}), "mask needs a padded copy"),
    ],
)
def test_bad_input(bad, words):
    with pytest.raises(ascsim.ScenarioError, match=words):
        ascsim.plan(bad)
