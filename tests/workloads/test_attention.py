"""Attention against FP64, and against counts worked out on paper."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import ascsim
from ascsim import lang as asc
from ascsim.workloads.attention import WORKLOADS
from ascsim.workloads.attention.problem import Problem
from ascsim.workloads.attention.tiling import resolve
from ascsim.workloads.needs import judged_by
from tests.support import scenario

ATTENTION, CHIPS = WORKLOADS["attention"], ["910B3", "950PR"]
MLA = {"heads": 70, "kv_heads": 1, "head_dim": 576, "v_head_dim": 512, "shared_kv": True}


def table(chip="910B3", mapping=None, **problem):
    usual = {"q_lens": [5], "kv_lens": [9], "heads": 2, "kv_heads": 1, "head_dim": 32, "dtype": "fp16"}
    return scenario("attention", chip, {"cores": 2} | (mapping or {}), **usual | problem)


def assert_right(table):
    result = ascsim.run(table, verify=True)
    assert (result.findings, result.verification.passed) == ((), True)
    return result


@pytest.mark.parametrize("chip", [*CHIPS, "310P3"])
@settings(max_examples=12)
@given(data=st.data())
def test_any_shape_and_mapping(chip, data):
    draw, causal = data.draw, data.draw(st.booleans())
    q_lens = draw(st.lists(st.sampled_from([1, 0, 2, 7, 65, 131]), min_size=1, max_size=2).filter(any))
    kv_heads, sizes = (
        draw(st.integers(1, 2)),
        st.sampled_from([64, 16, 80, 192] if chip == "310P3" else [64, 1, 23, 80, 192, 257]),
    )
    problem = {
        "q_lens": q_lens,
        "kv_lens": [queries * causal + draw(st.integers(1 - causal, 400)) for queries in q_lens],
        "heads": kv_heads * draw(st.integers(1, 3)),
        "kv_heads": kv_heads,
        "head_dim": draw(sizes),
        "v_head_dim": draw(st.none() | sizes),
        "page_size": draw(st.sampled_from([None, 128, 24, 1000])),
        "causal": causal,
        "dtype": "fp16" if chip == "310P3" else draw(st.sampled_from(["fp16", "bf16"])),
    }
    space = ATTENTION.space(Problem(**problem), ascsim.Device(chip).chip)
    space["key_multiple"] = [1, 100, 512]
    assert_right(table(chip, {key: draw(st.sampled_from(values)) for key, values in space.items()}, **problem))


@pytest.mark.parametrize("chip", CHIPS)
def test_mla_decodes_from_one_cache(chip):
    result = assert_right(table(chip, {"kv_splits": 2}, q_lens=[1, 2], kv_lens=[700, 3], page_size=128, **MLA))
    assert [tensor.name for tensor in result.plan.program.tensors][:3] == ["q", "k", "out"]


@pytest.mark.parametrize(("chip", "slots"), [("910B3", 3), ("950PR", 3), ("950PR", 1)])
def test_long_runs_of_steps_replay_as_they_compute(chip, slots):
    long = table(chip, {"block_kv": 64, "ring_slots": slots, "cores": 1}, q_lens=[3, 1], kv_lens=[1100, 1000])
    for timed, computed in zip(ascsim.run(long).timeline.cores, assert_right(long).timeline.cores, strict=True):
        np.testing.assert_array_equal(timed.end, computed.end)


def test_the_reference_on_paper():
    """Scores of 0 and ln 3 weigh the values 4 and 8 as 1 to 3. The first query sees only the first key."""
    problem = Problem(q_lens=(2,), kv_lens=(2,), heads=1, kv_heads=1, head_dim=1, dtype="fp16", page_size=1)
    given = {
        "q": np.ones((2, 1, 1)),
        "k": np.array([np.log(3), 0]).reshape(2, 1, 1, 1),
        "v": np.array([8.0, 4]).reshape(2, 1, 1, 1),
        "block_table": np.array([[1, 0]]),
    }
    np.testing.assert_allclose(ATTENTION.reference(problem, given)["out"].ravel(), [4, 7])


@pytest.mark.parametrize("call", ["fused_mul_add", "add", "ln", "duplicate"])
def test_verification_needs_the_rescale_the_mask_the_weights_and_the_padding(call, monkeypatch):
    monkeypatch.setattr(asc, call, lambda *args, **kwargs: None)
    result = ascsim.run(table(mapping={"block_kv": 64, "kv_splits": 2}, kv_lens=[200]), verify=True)
    assert not result.verification.passed


def test_wholly_masked_blocks_are_skipped():
    def tiles(causal):
        plan = ascsim.plan(table(q_lens=[512], kv_lens=[640], causal=causal))
        return sum(plan.details["attention"]["tiles_per_core"])

    assert (tiles(True), tiles(False)) == (2 * (2 + 3 + 4 + 5), 2 * 4 * 5)


@pytest.mark.parametrize("chip", CHIPS)
def test_keys_that_no_query_sees_count_for_nothing(chip):
    mapping = {"key_multiple": 512, "block_q": 64, "kv_splits": 3}
    result = assert_right(table(chip, mapping, q_lens=[150], kv_lens=[270], heads=1, head_dim=16))
    assert sum(task.keys for own in result.plan.schedule for task in own) == 3 * 270


@pytest.mark.parametrize(
    ("chip", "problem", "expected"),
    [
        ("910B3", {}, ("round_robin", 128, 512, 1)),
        ("910B3", {"causal": False, "page_size": 128}, ("round_robin", 128, 512, 1)),
        ("910B3", {"causal": False}, ("contiguous", 128, 512, 512)),
        ("910B3", MLA, ("contiguous", 128, 512, 512)),
        ("950PR", {"q_lens": [65], "kv_lens": [129]}, ("contiguous", 128, 128, 128)),
        ("950PR", {"q_lens": [64], "kv_lens": [129]}, ("contiguous", 64, 256, 256)),
        ("950PR", MLA | {"q_lens": [1] * 32, "kv_lens": [963] * 32}, ("contiguous", 64, 128, 128)),
        ("950PR", MLA | {"q_lens": [1] * 32, "kv_lens": [964] * 32}, ("snake", 64, 128, 128)),  # just over 64 MiB
    ],
)
def test_the_defaults_follow_the_vendors_choice_of_kernel(chip, problem, expected):
    chosen = ascsim.Scenario.from_dict(table(chip, **problem))
    mapping, _ = resolve(chosen.problem, chosen.mapping, chosen.chip)
    assert tuple(mapping[key] for key in ("scheduler", "block_q", "block_kv", "key_multiple")) == expected


def test_blocks_that_are_spelt_out_are_not_mixed_with_the_vendors():
    """Steps of 256 keys would not fit UB with these 128 rows."""
    mapping = ascsim.plan(table("950PR", {"block_q": 128}, q_lens=[64], kv_lens=[300], head_dim=128)).mapping
    assert (mapping["exchange"], mapping["block_kv"], mapping["key_multiple"]) == ("direct", 128, 1)


def test_short_queries_are_stacked_and_a_long_decode_is_split():
    plan = ascsim.plan(table(mapping={"cores": 20}, q_lens=[1], kv_lens=[4096], heads=16, kv_heads=2))
    assert plan.mapping["kv_splits"] == 8
    assert [(task.heads, task.keys) for own in plan.schedule for task in own] == [(8, 512)] * 16


def test_schedulers_differ_on_a_ragged_batch():
    def run(scheduler):
        return ascsim.run(table(mapping={"scheduler": scheduler}, q_lens=[1] * 4, kv_lens=[8192, 128] * 2)).to_dict()

    blind, balanced, own = run("round_robin"), run("longest_first"), run(lambda costs, cores: [[0, 1], [2, 3]])
    assert [report["attention"]["tiles_per_core"] for report in (blind, balanced, own)] == [[128, 2], *[[65, 65]] * 2]
    assert balanced["kernel_us"] < 0.6 * blind["kernel_us"]
    assert balanced["balance"]["imbalance"] < 1.1 < blind["balance"]["imbalance"]


def test_the_950_keeps_its_rings_out_of_gm_where_they_fit():
    def run(mapping=None, **problem):
        return ascsim.run(table("950PR", mapping, q_lens=[256], kv_lens=[1024], causal=False, **problem)).to_dict()

    direct, through_gm = run(head_dim=128), run({"exchange": "gm"}, head_dim=128)
    assert (direct["mapping"]["exchange"], run(head_dim=256)["mapping"]["exchange"]) == ("direct", "gm")
    assert direct["traffic"]["l2_bytes"] < through_gm["traffic"]["l2_bytes"] / 2


@pytest.mark.parametrize("chip", [*CHIPS, "310P3"])
@pytest.mark.parametrize(
    "problem",
    [
        {"q_lens": [1], "kv_lens": [9000], "heads": 1},
        {"q_lens": [300], "kv_lens": [300]},
        {"kv_lens": [300], "page_size": 1},
    ],
)
def test_the_declared_instructions_are_a_floor(chip, problem):
    needs, chosen = [], ascsim.Scenario.from_dict(table(chip, **problem))
    with judged_by(needs.append):
        ATTENTION.tiling(chosen.problem, chosen.mapping, chosen.chip)
    assert needs[0].instructions <= ascsim.plan(chosen).program.counts.sum() < 10 * needs[0].instructions


@pytest.mark.parametrize(
    ("refused", "words"),
    [
        (table(heads=6, kv_heads=4), "problem.heads: must be a multiple of kv_heads"),
        (table(q_lens=[1, 5], kv_lens=[9, 4]), r"problem.kv_lens\[1\]: is 4, which is below q_lens\[1\], 5"),
        (table(kv_lens=[0], causal=False), r"problem.kv_lens\[0\]: is 0"),
        (table(kv_lens=[9, 9]), "problem.kv_lens: needs a length for each of the 1"),
        (table(q_lens=[0]), "problem.q_lens: there are no queries"),
        (table(v_head_dim=64, shared_kv=True), "problem.v_head_dim"),
        (table(q_lens=[1, 0], kv_lens=[1, 10**8], page_size=1), "problem.page_size: the block table"),
        (table(head_dim=2048), "problem.head_dim"),
        (table(q_lens=[10**7], kv_lens=[10**7]), "instructions"),
        (table("310P3", dtype="bf16"), "problem.dtype"),
        (table("310P3", v_head_dim=40), "problem.v_head_dim: .* multiple of 16"),
        (table("310P3", {"kv_splits": 2}), "mapping.kv_splits: must be 1"),
        (table("310P3", {"block_q": 128}, q_lens=[128], kv_lens=[128], head_dim=256), "mapping.block_q: .* no room"),
        (table(mapping={"block_kv": 100}), "mapping.block_kv: must be a multiple of 64"),
        (table(mapping={"exchange": "direct"}), "mapping.exchange: only a 950"),
        (table("950PR", {"exchange": "direct"}, **MLA), "mapping.exchange: .* no room"),
        (table(mapping={"cores": 21, "kv_splits": 2}, kv_lens=[999]), "mapping.cores"),
        (table(mapping={"scheduler": lambda costs, cores: [[0], [0]]}), "mapping.scheduler: must deal each"),
    ],
)
def test_bad_input_is_named(refused, words):
    with pytest.raises(ascsim.ScenarioError, match=words):
        ascsim.run(refused)


def test_a_decode_of_half_lines_is_held_up_by_its_sectors():
    """Each 256-byte row of keys or values is two sectors, unless it touches the next row and they fill a line."""

    def cycles_per_row(kv_heads):
        decode = table(mapping={"cores": 1}, q_lens=[1], kv_lens=[8192], heads=2, kv_heads=kv_heads, head_dim=128)
        result = ascsim.run(decode | {"hardware": {"nd2nz_miss_request_cycles": 50, "clock_mhz": 1000}})
        return 1000 * result.kernel_us / (2 * 8192 * kv_heads)

    assert [cycles_per_row(1), cycles_per_row(2)] == pytest.approx([50, 100], rel=0.03)
