"""A model's config.json, as a sequence."""

import json
from pathlib import Path

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

import ascsim
from ascsim.runs.scenario import steps_of
from tests.sequences.configs import DEEPSEEK, LLAMA, PUBLISHED, QWEN3_MOE, QWEN3_NEXT, QWEN35, SMALL
from tests.support import cli, scenario, written


def layer(config, chip="910B3", mapping=None, **changes):
    return scenario(
        "decoder_layer", chip, mapping, **{"config": config, "q_lens": [1] * 12, "kv_lens": [100] * 12} | changes
    )


def outline(config, **changes):
    return steps_of(ascsim.Scenario.from_dict(layer(config, **changes))).outline


def problems(config, **changes):
    return {step.name: step.problem for step in outline(config, **changes).steps}


def products(config, **changes):
    return [(p["n"], p["k"]) for p in problems(config, **changes).values() if "k" in p]


@pytest.mark.parametrize("name", PUBLISHED)
def test_the_weights_come_to_the_published_size(name):
    config, billions = PUBLISHED[name]
    assert outline(config).memory["model_weight_bytes"] / 2e9 == pytest.approx(billions, rel=0.008)


def test_the_cache_on_paper():
    tokens = 1200
    assert outline(LLAMA).memory["model_kv_cache_bytes"] == tokens * 128 * 1024
    assert outline(LLAMA, tensor_parallel=16).memory["kv_cache_bytes"] == tokens * 2 * 128 * 2  # one head, copied
    assert outline(DEEPSEEK, tensor_parallel=8).memory["kv_cache_bytes"] == tokens * 576 * 2
    assert outline(QWEN3_NEXT).memory["kv_cache_bytes"] == 12 * 2 * (32 * 128 * 128 + 3 * 8192)


def test_the_products_are_those_in_real_captures():
    """Qwen3-30B-A3B with 16 local experts, and a DeepSeek-V3 prefill on 8 chips."""
    assert products(QWEN3_MOE, expert_parallel=8) == [
        (5120, 2048),
        (2048, 4096),
        (128, 2048),
        (1536, 2048),
        (2048, 768),
    ]
    assert len(problems(QWEN3_MOE, expert_parallel=8)["gate_up"]["group_list"]) == 16
    found = products(DEEPSEEK, q_lens=[3585], kv_lens=[3585], tensor_parallel=8, expert_parallel=128)
    attention, experts = [(2112, 7168), (3072, 1536), (4096, 512), (7168, 2048)], [(4096, 7168), (7168, 2048)]
    assert found == [*attention, (256, 7168), *experts, (512, 7168), (7168, 256)]


@pytest.mark.parametrize(
    ("config", "index", "expected"),
    [
        (DEEPSEEK, None, (3, "latent attention", "MoE", 58)),
        (DEEPSEEK, 2, (2, "latent attention", "dense MLP", 3)),
        (QWEN35, None, (0, "gated delta rule", "dense MLP", 48)),
        (QWEN35, 7, (7, "attention", "dense MLP", 16)),
        (QWEN3_MOE | {"mlp_only_layers": [5], "intermediate_size": 64}, 5, (5, "attention", "dense MLP", 1)),
        (
            SMALL["qwen3_next"] | {"layer_types": ["full_attention", *["linear_attention"] * 3]},
            0,
            (0, "attention", "MoE", 1),
        ),
    ],
)
def test_each_layer_is_of_its_own_kind(config, index, expected):
    found = outline(config, layer=index).details["layer"]
    assert tuple(found[key] for key in ("index", "mixer", "mlp", "alike")) == expected


@pytest.mark.parametrize(
    ("changes", "counts", "width"),
    [
        ({"routing": "even"}, [3] * 8, 64),
        ({"routing": [12, 0, 0, 0, 1, 2, 9, 0]}, [12, 0, 0, 0, 1, 2, 9, 0], 64),
        ({"routing": "even", "tensor_parallel": 2}, [3] * 8, 32),
        ({"routing": [9, 0, 0, 0, 1, 2, 12, 0], "tensor_parallel": 2, "expert_parallel": 2}, [1, 2, 12, 0], 64),
        ({"routing": "even", "expert_parallel": 4}, [12, 12], 64),  # from four batches
        ({"routing": "even", "tensor_parallel": 4, "expert_parallel": 4, "q_lens": [2], "kv_lens": [2]}, [1, 0], 64),
        ({"routing": [40, 1], "expert_parallel": 4}, [40, 1], 64),
    ],
)
def test_the_experts_of_one_chip(changes, counts, width):
    down = problems(SMALL["qwen3_moe"], **changes)["down"]
    assert (down["group_list"], down["k"]) == (counts, width)


def test_the_report_says_what_is_left_out_and_what_does_not_fit():
    found = outline(QWEN3_MOE, chip="310P3", tensor_parallel=1)
    assert (found.memory["fits"], "does not fit" in found.warnings[0]) == (False, True)
    assert any("taken as fp16" in note for note in found.notes)
    split = outline(QWEN3_MOE, tensor_parallel=2, quant="w8a8")
    assert (split.memory["fits"], split.warnings) == (True, [])
    assert split.memory["model_weight_bytes"] == pytest.approx(30.5e9 / 2, rel=0.04)
    assert "an all-reduce of 49,152 bytes after o_proj" in split.notes[0]


LENGTHS = st.lists(
    st.tuples(st.sampled_from([1, 1, 3, 9, 70]), st.sampled_from([0, 0, 5, 200])), min_size=1, max_size=3
)


@pytest.mark.parametrize(
    ("kind", "index"), [("llama", 0), ("qwen3_moe", 0), ("qwen3_next", 0), ("qwen3_next", 3), ("deepseek_v3", 3)]
)
@settings(max_examples=2)
@given(
    LENGTHS,
    st.sampled_from(["910B3", "950PR"]),
    st.sampled_from(["none", "w8a8"]),
    st.sampled_from([1, 2]),
    st.sampled_from([1, 2]),
)
@example([(20, 7), (2, 130)], "950PR", "w8a8", 2, 1)
def test_every_step_verifies(kind, index, lengths, chip, quant, tensor_ranks, expert_ranks):
    keys = {"q_lens": [new for new, _ in lengths], "kv_lens": list(map(sum, lengths)), "layer": index, "quant": quant}
    keys |= {"tensor_parallel": tensor_ranks, "expert_parallel": 1 if kind == "llama" else expert_ranks}
    result = ascsim.run(layer(SMALL[kind], chip, **keys), verify=True)
    assert (result.findings, result.verification.passed, result.to_dict()["warnings"]) == ((), True, [])


def test_the_310p_runs_a_gated_delta_layer_with_the_serving_kernel():
    result = ascsim.run(layer(SMALL["qwen3_next"], "310P3", q_lens=[1, 20], kv_lens=[9, 20]), verify=True)
    assert (result.findings, result.verification.passed) == ((), True)
    assert result.steps["rgdr"].plan.mapping["kernel"] == "v310"


def test_a_step_can_be_remapped_or_replaced():
    own = {"name": "swiglu", "workload": "elementwise", "problem": {"op": "silu", "shape": [12, 384], "dtype": "bf16"}}
    with pytest.raises(ascsim.ScenarioError, match=r"step 'down': reads: 'x' is \[12, 192\]"):
        ascsim.plan(layer(SMALL["llama"], steps=[own]))
    own |= {"workload": "swiglu", "problem": {"rows": 12, "cols": 192, "dtype": "bf16"}, "mapping": {"buffers": 3}}
    report = ascsim.plan(layer(SMALL["llama"], mapping={"qkv": {"cores": 1}}, steps=[own])).to_dict()
    steps = {step["name"]: step for step in report["steps"]}
    assert (steps["swiglu"]["mapping"]["buffers"], steps["swiglu"]["reads"]) == (3, {"x": "gate_up.y"})
    assert steps["qkv"]["mapping"]["cores"] == 1


def test_a_config_is_a_file_or_its_folder_and_the_report_keeps_it():
    Path("model").mkdir()
    config = SMALL["deepseek_v3"] | {"q_lora_rank": None, "routing_file": {"Unread": [1]}}
    Path("model/config.json").write_bytes(json.dumps(config).encode("utf-8-sig"))
    Path("rows.csv").write_text("\n".join(["2"] * 8 + ["1"] * 8))
    ran = cli("run", written("s.json", layer("model", routing="rows.csv", layer=3)), "--json")
    report = json.loads(ran.stdout)
    assert "q_b" not in [step["name"] for step in report["steps"]]
    assert "already an input" in cli("run", "s.json", "--html", "model/config.json").stderr
    Path("model/config.json").unlink()
    assert ascsim.run(report["scenario"]).duration_us == report["duration_us"]


def without(config, key):
    return {name: value for name, value in config.items() if name != key}


@pytest.mark.parametrize(
    ("config", "changes", "message"),
    [
        (LLAMA | {"model_type": "mixtral"}, {}, "model_type: 'mixtral' is unsupported"),
        (without(LLAMA, "model_type"), {}, "config.json: lacks the key 'model_type'"),
        (without(LLAMA, "intermediate_size"), {}, "lacks the key 'intermediate_size', which a llama model needs"),
        (without(QWEN3_MOE, "num_experts"), {}, "lacks the key 'num_experts'"),
        (without(DEEPSEEK, "q_lora_rank"), {}, "lacks the key 'q_lora_rank'"),
        (without(QWEN3_NEXT, "full_attention_interval"), {}, "'layer_types' or 'full_attention_interval'"),
        (QWEN3_NEXT | {"layer_types": ["full_attention"]}, {}, "lists 1 layers, but num_hidden_layers is 48"),
        (QWEN3_MOE | {"use_sliding_window": True}, {}, "sliding window is unsupported"),
        (LLAMA | {"hidden_act": "gelu"}, {}, "hidden_act"),
        (LLAMA | {"hidden_size": "big"}, {}, "hidden_size: must be"),
        (LLAMA | {"num_key_value_heads": 5}, {}, "32 is not a multiple of num_key_value_heads, 5"),
        (LLAMA, {"config": "absent.json"}, "absent.json: cannot be read"),
        (LLAMA, {"tensor_parallel": 3}, "3 chips do not divide the config's num_attention_heads, 32"),
        (LLAMA, {"expert_parallel": 2}, "has no experts"),
        (QWEN3_MOE, {"expert_parallel": 3}, "3 chips do not divide the 128 experts"),
        (QWEN3_MOE, {"expert_parallel": 2, "tensor_parallel": 3}, "one must be a multiple of the other"),
        (LLAMA, {"layer": 32}, "problem.layer: the model has layers 0 to 31"),
        (LLAMA, {"q_lens": [5], "kv_lens": [4]}, "problem.kv_lens[0]: is 4, which is below q_lens[0], 5"),
        (LLAMA, {"q_lens": [5]}, "needs a length for each of the 1 sequences"),
        (QWEN3_MOE, {"routing": [1] * 128}, "adds up to 128 rows, but 12 tokens that each pick 8 experts make 96"),
        (QWEN3_MOE, {"routing": [1] * 96}, "needs rows for each of 128 experts, not 96"),
        (QWEN3_MOE, {"routing": [96] + [0] * 127}, "at most 12 rows"),
        (QWEN3_MOE, {"routing": {"tokens": 64}}, "problem.routing.tokens: is 64, but this layer has 12"),
        (QWEN3_MOE, {"routing": "skewed"}, "must be uniform, even"),
        (
            LLAMA,
            {"q_lens": [10**9], "kv_lens": [10**9]},
            "problem.q_lens: adds up to 1,000,000,000 tokens, over the limit",
        ),
        (QWEN3_MOE, {"routing": [-1]}, "problem.routing[0]"),
        (LLAMA, {"steps": [{"name": "atention", "workload": "copy", "problem": {}}]}, "Did you mean 'attention'?"),
    ],
)
def test_bad_input_is_named(config, changes, message):
    table = layer(written("config.json", config))
    outcome = cli("run", written("s.json", table | {"problem": table["problem"] | changes}))
    assert (outcome.exit_code, message in outcome.stderr) == (2, True), outcome.stderr
