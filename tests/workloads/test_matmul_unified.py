"""matmul and grouped_matmul on the 310P."""

import cProfile

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import ascsim
from tests.support import grouped, matmul
from tests.workloads.test_matmul import SCHEDULERS, assert_right

CHIP = "310P3"
SIZES = st.sampled_from([1, 7, 16, 17, 33, 65]) | st.integers(1, 150)
KINDS = [
    {"dtype": "fp16"},
    {"dtype": "fp16", "out_dtype": "fp32"},
    {"dtype": "int8"},
    {"dtype": "int8", "dequant": "per_channel"},
    {"dtype": "int8", "dequant": "per_token", "activation": "gelu"},
]
FORMATS = st.sampled_from(["ND", "NZ"])
LAYOUTS = {"trans_a": st.booleans(), "trans_b": st.booleans(), "bias": st.booleans(), "format_b": FORMATS}
CHOICES = {
    "scheduler": SCHEDULERS,
    "base_m": [32, 64],
    "base_n": [32, 128],
    "base_k": [32],
    "pipeline": ["pingpong", "preload", "preload_async"],
    "l0c_buffers": [1, 2],
    "shuffle_k": [True],
}


@settings(max_examples=12)
@given(
    st.sampled_from(KINDS), st.fixed_dictionaries({"n": SIZES, "k": SIZES, **LAYOUTS}),
    st.lists(SIZES, min_size=1, max_size=3),
    st.fixed_dictionaries({"cores": st.integers(1, 3)}, optional={k: st.sampled_from(v) for k, v in CHOICES.items()}),
)  # fmt: skip
def test_any_shape_layout_and_mapping(kind, problem, rows, mapping):
    if len(rows) == 1:
        assert_right(matmul(CHIP, mapping, m=rows[0], **kind, **problem))
    else:
        assert_right(grouped(CHIP, mapping, group_list=[*rows, 0], **kind, **problem))


@pytest.mark.parametrize(
    "table",
    [
        matmul(CHIP, m=40, n=257, k=48),  # a last tile of one column
        matmul(CHIP, {"base_m": 32}, m=100, n=1, k=40),
        grouped(CHIP, group_list=[5, 3], n=3, k=16),  # whose groups share a cache line
        grouped(CHIP, group_list=[40, 7], group_axis="k", m=24, k=None, n=40, trans_a=True),
        matmul(CHIP, m=20, n=48, k=100, dtype="int8", format_a="NZ", format_b="NZ", trans_a=True),
        matmul("910B1", m=20, n=48, k=100, format_a="NZ"),
    ],
)
def test_awkward_cases(table):
    assert_right(table)


@pytest.mark.parametrize("chip", [CHIP, "910B1"])
def test_nz_weights_may_be_taller_than_a_gap_can_say(chip):
    assert ascsim.run(matmul(chip, m=1, n=66_000, k=32, trans_b=True, format_b="NZ")).findings == ()


@pytest.mark.parametrize(
    ("table", "expected"),
    [
        (matmul(CHIP, m=3072, n=1024, k=2048), [8, 256, 256, 256, 256]),
        (matmul(CHIP, m=2, n=1024, k=2048, trans_b=True), [8, 16, 128, 768, 768]),  # 131,072 / 144, in 256s
        (grouped(CHIP, group_list=[200, 200], n=512, k=2048), [8, 256, 256, 128, 256]),
        (grouped(CHIP, group_list=[2, 2], n=512, k=2048, format_b="NZ"), [8, 16, 256, 128, 256]),
    ],
)
def test_the_default_tilings(table, expected):
    mapping = ascsim.plan(table).mapping
    assert [mapping[key] for key in ("cores", "base_m", "base_n", "k_l1_a", "k_l1_b")] == expected


def test_more_cores_can_be_had_by_overriding_the_chip():
    result = ascsim.run(matmul(CHIP, m=2, n=2560, k=64) | {"hardware": {"cube_cores": 10, "vector_cores": 10}})
    assert ([core["name"] for core in result.to_dict()["cores"]][-1], result.findings) == ("AICORE9", ())


@pytest.mark.parametrize(
    ("table", "words"),
    [
        (matmul(CHIP, dtype="bf16"), "takes fp16 or int8, not bf16"),
        (matmul(CHIP, out_dtype="bf16"), "problem.out_dtype: .* cannot give bf16"),
        (grouped(CHIP, group_list=[16, 0], group_axis="k", m=16, k=None), "no group along k may be empty"),
        (matmul(CHIP, {"scheduler": "blocked", "block": [256, 40]}), "starts at column 280"),
    ],
)
def test_bad_input(table, words):
    with pytest.raises(ascsim.ScenarioError, match=words):
        ascsim.plan(table)


@pytest.mark.parametrize("chip", [CHIP, "910B1"])
def test_tiles_are_replayed(chip):
    with cProfile.Profile() as profile:
        ascsim.plan(matmul(chip, {"base_m": 32, "base_n": 32, "cores": 1}, m=320, n=320, k=64))
    calls = {entry.code.co_name: entry.callcount for entry in profile.getstats() if not isinstance(entry.code, str)}
    assert max(calls["_tile"], calls.get("_write") or calls["_store"]) < 10  # of 100
