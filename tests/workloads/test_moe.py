"""Gating, the permute and its inverse."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import ascsim
from ascsim import lang as asc
from ascsim.workloads.moe import WORKLOADS, reference
from ascsim.workloads.moe.problem import Gating, Permute
from ascsim.workloads.moe.profiled import OPERATORS
from ascsim.workloads.moe.routing import draw
from ascsim.workloads.profiled import Skip, Tensor
from tests.support import scenario

CHIPS = ["910B1", "950PR", "310P3"]
DEEPSEEK = {"experts": 256, "top_k": 8, "scores": "sigmoid", "bias": True, "groups": 8, "top_groups": 4}


def gating(chip="910B1", mapping=None, **problem):
    return scenario("moe_gating", chip, mapping, **{"tokens": 5, "experts": 37, "top_k": 3, "dtype": "fp16"} | problem)


def routed(workload, chip="910B1", mapping=None, **problem):
    defaults = {"tokens": 37, "experts": 9, "top_k": 3, "cols": 96, "dtype": "fp16"}
    return scenario(workload, chip, mapping, **defaults | problem)


def assert_right(table):
    result = ascsim.run(table, verify=True)
    assert result.verification.passed
    assert result.findings == ()


def mapping_from_the_space(data, table):
    workload = WORKLOADS[table["workload"]]
    space = workload.space(workload.problem(**table["problem"]), ascsim.load_chip(table["chip"]))
    return {key: data.draw(st.sampled_from(values[:3] if key == "cores" else values)) for key, values in space.items()}


def dtypes(chip):
    return st.sampled_from(["fp16", "fp32"] + ["bf16"] * (chip != "310P3"))


@settings(max_examples=25)
@given(st.data(), st.sampled_from(CHIPS), st.integers(0, 19), st.integers(1, 70), st.booleans())
def test_any_gating_matches_fp64(data, chip, tokens, size, is_plain):
    groups = 1 if is_plain or chip == "310P3" else data.draw(st.integers(1, 9))
    kept = data.draw(st.integers(1, groups))
    problem = {"tokens": tokens, "experts": groups * size, "top_k": data.draw(st.integers(1, kept * size))}
    if not is_plain:
        problem |= {"groups": groups, "top_groups": kept, "scores": data.draw(st.sampled_from(["softmax", "sigmoid"]))}
        problem |= {"bias": data.draw(st.booleans()), "renormalise": data.draw(st.booleans())}
    table = gating(chip, dtype=data.draw(dtypes(chip)), **problem)
    assert_right(table | {"mapping": mapping_from_the_space(data, table)})


@settings(max_examples=25)
@given(
    st.data(), st.sampled_from(["moe_permute", "moe_unpermute"]), st.sampled_from(CHIPS),
    st.integers(0, 41), st.integers(1, 40), st.integers(1, 99),
)  # fmt: skip
def test_any_routing_matches_fp64(data, workload, chip, tokens, experts, cols):
    top_k = data.draw(st.integers(1, min(experts, 5)))
    dtype = data.draw(dtypes(chip) | st.just("int8" if workload == "moe_permute" else "fp16"))
    problem = {"tokens": tokens, "experts": experts, "top_k": top_k, "dtype": dtype}
    if data.draw(st.booleans()):
        problem["group_list"] = data.draw(st.lists(st.integers(0, tokens), min_size=1, max_size=top_k))
    if workload == "moe_permute" and chip != "310P3":
        problem["out_dtype"] = data.draw(st.sampled_from([None, "int8"]))
    table = routed(workload, chip, cols=32 * (cols % 4 + 1) if chip == "310P3" else cols, **problem)
    mapping = mapping_from_the_space(data, table) | {"cols_per_tile": data.draw(st.sampled_from([None, 64]))}
    if workload == "moe_permute":
        mapping["sort_tile"] = data.draw(st.sampled_from([None, 32]))
    assert_right(table | {"mapping": mapping})


@pytest.mark.parametrize("chip", ["910B1", "310P3"])
def test_lists_longer_than_a_merge_holds_are_sorted(chip):
    tokens = 900 if chip == "310P3" else 2100
    assert_right(routed("moe_permute", chip, {"cores": 3}, tokens=tokens, cols=16, group_list=[7, 0, 40]))


@pytest.mark.parametrize(
    "table",
    [
        gating(mapping={"cores": 2}, **DEEPSEEK),
        routed("moe_permute", mapping={"cores": 3, "sort_tile": 2048}, tokens=2100, cols=16, group_list=[70, 0, 40]),
        routed("moe_unpermute", mapping={"cores": 2}, group_list=[30, 0, 9]),
    ],
)
def test_a_timing_only_run_foresees_the_indices(table):
    assert ascsim.run(table).cycles == ascsim.run(table, verify=True).cycles


@pytest.mark.parametrize(
    ("table", "call"), [(gating(), "exp"), (routed("moe_permute"), "muls"), (routed("moe_unpermute"), "add")]
)
def test_verification_fails_without_an_instruction(table, call, monkeypatch):
    monkeypatch.setattr(asc, call, lambda *args, **kwargs: None)
    assert not ascsim.run(table, verify=True).verification.passed


def chosen(logits, claimed=None, **problem):
    given = {"logits": np.array([logits])} | ({"expert_idx": np.array([claimed])} if claimed else {})
    keys = Gating(tokens=1, experts=len(logits), top_k=2, dtype="fp32", **problem)
    return [*reference.gating(keys, given)][1].values[0].tolist()


def test_the_kernel_may_settle_a_tie_and_nothing_else():
    logits = [0.0, 2.0, 1.0, 1.0 + 1e-7, 0.999]
    assert chosen(logits) == [1, 3]
    assert chosen(logits, [1, 2]) == [1, 2]
    for wrong in ([1, 4], [3, 1], [1, 1], [1, 99]):
        assert chosen(logits, wrong) == [1, 3]


def test_a_group_is_ranked_by_its_two_best():
    by_groups = {"scores": "sigmoid", "groups": 3, "top_groups": 1}
    assert chosen([9.0, -9.0, 1.0, 2.0, 0.0, 0.0], **by_groups) == [3, 2]
    assert chosen([9.0, -9.0, 1.0, 2.0, 0.0, 0.0], [0, 1], **by_groups) == [3, 2]
    assert chosen([9.0, -9.0, 1.0, 2.0, 2.0, 1.0], [4, 5], **by_groups) == [4, 5]


def test_the_routing_has_the_listed_rows_and_no_token_names_an_expert_twice():
    problem = Permute(tokens=50, experts=8, top_k=2, cols=8, dtype="fp16", group_list=(50, 0, 31, 19))
    named = draw(problem).experts.reshape(50, 2)
    assert np.bincount(named.ravel()).tolist() == [50, 0, 31, 19]
    assert (named[:, 0] != named[:, 1]).all()


def test_every_form_of_a_group_list_is_the_same_routing():
    forms = {"count": [30, 0, 9], "cumsum": [30, 30, 39], "sparse": [[0, 30], [2, 9], [1, 0]]}
    tables = [routed("moe_unpermute", group_list=sizes, group_list_type=kind) for kind, sizes in forms.items()]
    assert len({ascsim.run(table).cycles for table in tables}) == 1
    drawn = routed("moe_unpermute", group_list={"tokens": 37, "experts": 9, "top_k": 3})
    assert ascsim.run(drawn).cycles == ascsim.run(routed("moe_unpermute")).cycles


@pytest.mark.parametrize(
    ("bad", "words"),
    [
        (gating(top_k=38), "problem.top_k: must be at most the 37 experts"),
        (gating(groups=2, top_groups=1), "problem.groups: 2 groups do not divide"),
        (gating(experts=8, groups=2), "problem.top_groups: required"),
        (gating(experts=8, groups=2, top_groups=3), "problem.top_groups: must be at most the 2"),
        (gating(experts=8, groups=4, top_groups=1), "problem.top_k: must be at most the 2 experts of top_groups"),
        (gating(mapping={"kernel": "by_tile"}, bias=True), "mapping.kernel: by_tile has plain softmax"),
        (gating("310P3", dtype="bf16"), "has no bf16"),
        (gating(tokens=10**9, experts=4), "instructions"),
        (routed("moe_permute", group_list=[100, 12]), "adds up to 112 rows, but tokens x top_k is only 111"),
        (routed("moe_permute", group_list=[1] * 10), "is for 10 experts, but problem.experts is 9"),
        (routed("moe_permute", group_list=[5, 3], group_list_type="cumsum"), "a cumsum cannot fall"),
        (routed("moe_permute", mapping={"cores": 49}), "mapping.cores: the cores wait for each other"),
        (routed("moe_permute", tokens=10**8, cols=1), "instructions"),
        (routed("moe_permute", out_dtype="fp32"), "problem.out_dtype: rows stay fp16 or become int8"),
        (routed("moe_unpermute", "310P3", cols=17), "problem.cols: .* multiple of 32 bytes"),
    ],
)
def test_bad_input(bad, words):
    with pytest.raises(ascsim.AscsimError, match=words):
        ascsim.plan(bad)


def translated(name, *shapes):
    *inputs, y = (Tensor(shape, "BF16", "ND") for shape in shapes)
    return OPERATORS[name](inputs, y).problem


def test_profiled_operators_are_read_in_their_own_orders():
    assert translated("moegatingtopk", (12, 256), (256,), (12, 8)) == DEEPSEEK | {"tokens": 12, "dtype": "bf16"}
    x, rows, slots = (12, 64), (96, 64), (12, 8)
    problems = [
        translated("moeinitrouting", x, slots, slots, rows),
        translated("moeinitroutingv3", x, slots, rows),
        translated("moetokenunpermute", rows, (96,), slots, x),
        translated("moefinalizerouting", rows, x, (), (4, 64), slots, (96,), slots, x),
    ]
    assert {(each["tokens"], each["top_k"], each["cols"]) for each in problems} == {(12, 8, 64)}
    with pytest.raises(Skip, match="capacity"):
        translated("moeinitroutingv2", x, slots, (4, 30, 64))
