"""The chunked gated delta rule, against FP64, against RGDR's kernel, and against counts from the public kernel."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import ascsim
from ascsim import lang as asc
from ascsim.workloads import profiled_operators
from ascsim.workloads.gdn import WORKLOADS
from ascsim.workloads.gdn.problem import Problem
from ascsim.workloads.profiled import Skip, Tensor
from tests.support import assert_same_timeline, codes, rgdr, scenario

STAGES = ["kkt", "solve_tril", "wy", "state", "output", "all"]
GDN = WORKLOADS["gdn_chunk"]


def gdn(chip="910B1", mapping=None, **changes):
    problem = {"seq_lens": [70, 0, 3], "nk": 1, "nv": 2, "dk": 32, "dv": 48, "chunk": 32} | changes
    return scenario("gdn_chunk", chip, {"cores": 2} | (mapping or {}), **problem)


def assert_right(table):
    result = ascsim.run(table, verify=True)
    assert (result.findings, result.verification.passed) == ((), True)


@pytest.mark.parametrize("stage", STAGES)
@settings(max_examples=5)
@given(data=st.data())
def test_any_shape_and_mapping(stage, data):
    chip, chunk = data.draw(st.sampled_from(["910B3", "950PR"])), data.draw(st.sampled_from([32, 16, 64, 128]))
    nk, sizes = data.draw(st.integers(1, 2)), st.integers(1, 140)
    problem = {
        "seq_lens": data.draw(st.lists(st.integers(0, 2 * chunk + 1), min_size=1, max_size=2).filter(any)),
        "nk": nk,
        "nv": nk * data.draw(st.integers(1, 2)),
        "dk": data.draw(sizes),
        "dv": data.draw(sizes),
        "chunk": chunk,
        "dtype": data.draw(st.sampled_from(["fp16", "bf16"])),
        "stage": stage,
        "scale": data.draw(st.sampled_from([1.0, 0.3])),
    }
    space = GDN.space(Problem(**problem), ascsim.load_chip(chip)) | {"cores": [1, 3]}
    assert_right(gdn(chip, {key: data.draw(st.sampled_from(values)) for key, values in space.items()}, **problem))


@pytest.mark.parametrize(
    "table",
    [
        gdn("950PR", seq_lens=[257], nv=1, dk=128, dv=128, chunk=128),
        gdn(seq_lens=[129], nv=1, dk=256, dv=250, chunk=128, dtype="bf16"),
        gdn(mapping={"cores": 1}, seq_lens=[1], nk=5, nv=65, dk=1, dv=1, chunk=16),
        gdn("310P3", seq_lens=[65, 0, 3], nv=1, dk=16, dv=144, chunk=64),
    ],
)
def test_large_heads_many_heads_and_the_310p(table):
    assert_right(table)


def run_with(table, given):
    """The workload's own launch, on these arrays. Returns its tensors by name."""
    loaded = ascsim.Scenario.from_dict(table)
    call = loaded.workload.tiling(loaded.problem, loaded.mapping, loaded.chip)
    arrays = {}
    for tensor in (arg for arg in call.args if isinstance(arg, ascsim.Placeholder)):
        values = given.get(tensor.name, 0) if tensor.values is None else tensor.values
        arrays[tensor.name] = np.broadcast_to(values, tensor.shape).astype(tensor.dtype.numpy, order="C")
    args = [arrays[arg.name] if isinstance(arg, ascsim.Placeholder) else arg for arg in call.args]
    ascsim.launch(call.kernel, *args, chip=loaded.chip, block_dim=call.block_dim, kernel_type=call.kernel_type)
    return arrays


def test_it_ends_in_the_state_that_rgdr_does():
    """RGDR takes 16 tokens of each sequence at a call, and carries its state on in fp32."""
    lengths, sizes = [40, 7], {"nk": 1, "nv": 2, "dk": 32, "dv": 16, "scale": 0.25}
    table, rng = gdn(seq_lens=lengths, chunk=32, dtype="bf16", **sizes), np.random.default_rng(0)
    inputs = dict(GDN.inputs(Problem(**table["problem"]), rng))
    inputs |= {"value": rng.standard_normal((47, 2, 16)), "state": rng.standard_normal((2, 2, 16, 32))}
    chunked = run_with(table, inputs)

    states, out = inputs["state"].copy(), np.zeros((47, 2, 16))
    for sequence, first, count in [(0, 0, 16), (0, 16, 16), (0, 32, 8), (1, 40, 7)]:
        tokens = slice(first, first + count)
        step = {name: chunked[name][tokens] for name in ("query", "key", "value", "beta", "g")}
        decoded = run_with(rgdr(seq_lens=[count], state_dtype="fp32", **sizes), step | {"state": states[sequence]})
        states[sequence], out[tokens] = decoded["state"][-1], decoded["out"]
    for ours, theirs in ((chunked["state"], states), (chunked["out"], out)):
        assert np.abs(ours.astype(float) - theirs).max() < 2**-6 * np.abs(theirs).max()


def test_verification_fails_if_the_state_does_not_decay(monkeypatch):
    muls = asc.muls
    monkeypatch.setattr(asc, "muls", lambda dst, *args: "state" in repr(dst.ref.buffer) or muls(dst, *args))
    assert not ascsim.run(gdn(stage="state"), verify=True).verification.passed


@pytest.mark.parametrize(("chip", "stage"), [("910B1", "all"), ("310P3", "state")])
def test_replay_changes_no_time(chip, stage):
    table = gdn(chip, {"cores": 1}, seq_lens=[16 * 17 + 1], chunk=16, stage=stage)  # more tasks than one batch holds
    replayed, computed = ascsim.run(table), ascsim.run(table, verify=True)
    assert_same_timeline(replayed, computed)
    for one, other in zip(replayed.plan.program.cores, computed.plan.program.cores, strict=True):
        np.testing.assert_array_equal(one.offsets, other.offsets)


@pytest.mark.parametrize(
    ("stage", "products"), [("kkt", 1), ("solve_tril", 24), ("wy", 2), ("state", 2), ("output", 3), ("all", 32)]
)
def test_a_chunk_takes_as_many_products_as_in_the_public_kernel(stage, products):
    program = ascsim.plan(gdn(seq_lens=[128], nv=1, dk=128, dv=128, chunk=128, stage=stage)).program
    assert sum(n for i, n in zip(program.instructions, program.counts, strict=True) if i.op.name == "mmad") == products


def test_longest_first_evens_out_ragged_sequences():
    """Round robin gives both long sequences to one core: 16 chunks against 9."""
    tables = [
        gdn(mapping={"scheduler": name}, seq_lens=[256, 32, 256, 32], nv=1, stage="state")
        for name in ("round_robin", "longest_first")
    ]
    uneven, even = (ascsim.run(table).duration_us for table in tables)
    assert even < 0.7 * uneven


@pytest.mark.parametrize(
    ("table", "words"),
    [
        (gdn(nk=3, nv=4), "problem.nv: must be a multiple of nk"),
        (gdn(seq_lens=[0]), "problem.seq_lens: there are no tokens"),
        (gdn(chunk=48), "problem.chunk: must be 16, 32, 64 or 128"),
        (gdn(dk=512, dv=400), "problem.dk: .* bytes of UB"),
        (gdn("310P3", dtype="bf16"), "problem.dtype: .* no bf16"),
        (gdn("310P3", dv=40), "problem.dv: .* pad 40 to 48"),
        (gdn(mapping={"cores": 25}), "mapping.cores: .* 24 blocks at once"),
        (gdn(mapping={"cores": 6}) | {"hardware": {"vector_cores": 10}}, "mapping.cores: .* 5 blocks at once"),
        (gdn(mapping={"tile_rows": 12}), "mapping.tile_rows: must be a multiple of 8"),
        (gdn(seq_lens=[10**12]), "instructions"),
        (rgdr(seq_lens=[17]), r"problem.seq_lens\[0\]: .* gdn_chunk"),
    ],
)
def test_what_cannot_run_is_refused_by_its_key(table, words):
    with pytest.raises(ascsim.AscsimError, match=words):
        ascsim.run(table)


def test_tiles_too_tall_for_ub_are_a_finding():
    assert "ub-overflow" in codes(ascsim.run(gdn(mapping={"tile_rows": 128}, dk=256, stage="wy")))


def translated(name, inputs, output):
    def tensor(text):
        return Tensor(tuple(map(int, text.split(","))) if text else (), "FLOAT16", "ND")

    return profiled_operators()[name.lower()]([tensor(text) for text in inputs.split(";")], tensor(output))


K, V, G, A, H = "1,2,300,64", "1,4,300,32", "1,4,300", "1,4,300,64", "1,4,6,64,32"
TOKENS = "300,2,64;300,2,64;300,4,32;300,4"


@pytest.mark.parametrize(
    ("name", "inputs", "output", "differs"),
    [
        ("ChunkScaledDotKkt", f"{K};{G};{G};3;12", A, {"stage": "kkt", "dv": 64}),
        ("SolveTri", "1,300,4,64;3;12", "1,300,4,64", {"stage": "solve_tril", "nk": 4, "dv": 64}),
        ("SolveTri", "4,300,64;3;12", "4,300,64", {"stage": "solve_tril", "nk": 4, "dv": 64}),
        ("RecomputeWUFwd", f"{K};{V};{G};{A};{G};;3;12", A, {"stage": "wy"}),
        ("ChunkGatedDeltaRuleFwdH", f"{K};{A};{V};{G};2,4,64,32;3;12", H, {"stage": "state"}),
        ("ChunkFwdO", f"{K};{K};{V};{H};{G};3;12", V, {"stage": "output"}),
        ("ChunkFwdO", f"{K};{K};{V};1,4,3,64,32;{G};;", V, {"stage": "output", "seq_lens": [300], "chunk": 128}),
        ("ChunkGatedDeltaRule", f"{TOKENS};2,4,32,64;2;300,4", "300,4,32", {"stage": "all"}),
        ("ChunkGatedDeltaRule", f"{TOKENS};300,4;9,4,32,64;3;2", "300,4,32", {"stage": "all"}),
    ],
)
def test_profiled_operators(name, inputs, output, differs):
    usual = {"seq_lens": [150, 150], "nk": 2, "nv": 4, "dk": 64, "dv": 32, "chunk": 64, "dtype": "fp16"}
    assert translated(name, inputs, output).problem == usual | differs


def test_a_gate_for_each_channel_is_skipped():
    with pytest.raises(Skip, match="each channel"):
        translated("RecomputeWUFwd", f"{K};{V};{G};{A};;{A}", A)


def test_the_310ps_rgdr_is_read_with_no_place_kept_for_gk():
    read = translated("RecurrentGatedDeltaRuleV310", "6,2,64;6,2,64;6,4,32;6,4;9,4,32,64;2;6;6,4;2", "6,4,32")
    assert (read.problem["seq_lens"], read.problem["g"], read.problem["gk"]) == ([3, 3], True, "none")
    assert read.mapping == {"kernel": "v310"}
