"""Every op of `elementwise` and `copy`, at ragged shapes and on every architecture."""

from math import prod
from typing import get_args

import pytest
from hypothesis import given, reject, settings
from hypothesis import strategies as st

import ascsim
from ascsim import lang as asc
from ascsim.workloads.elementwise.functions import FUNCTIONS, Kind
from ascsim.workloads.elementwise.problem import Op, TypeName
from ascsim.workloads.needs import judged_by
from tests.support import scenario

CHIPS = "910B1", "950PR", "310P3"
TYPES = st.sampled_from(get_args(TypeName))
SHAPES = st.lists(st.sampled_from([17, 3, 2, 1, 9, 16, 65, 300]), min_size=1, max_size=4).filter(
    lambda s: prod(s) < 4000
)
MAPPINGS = st.fixed_dictionaries(
    {
        "cores": st.sampled_from([3, None]),
        "tile_elems": st.sampled_from([256, 1024, None]),
        "buffers": st.integers(1, 3),
    }
)


def assert_right(table):
    declared = []
    loaded = ascsim.Scenario.from_dict(table)
    with judged_by(declared.append):
        loaded.workload.tiling(loaded.problem, loaded.mapping, loaded.chip)
    computed = ascsim.run(table, verify=True)
    assert (computed.findings, computed.verification.passed) == ((), True)
    timed = ascsim.run(table | {"mapping": computed.to_dict()["mapping"]})
    assert timed.duration_us == computed.duration_us
    assert declared[0].instructions <= timed.plan.program.counts.sum()


def broadcast_from(draw, shape):
    return [draw(st.sampled_from([size, 1])) for size in shape[draw(st.sampled_from([0, 0, 1, 4])) :]]


def type_for(op):
    kind = FUNCTIONS[op].kind if op in FUNCTIONS else None
    return "bool" if kind is Kind.LOGIC else "fp16" if kind is Kind.FLOAT else "int32"


@st.composite
def lanewise_problems(draw):
    op, shape = draw(st.sampled_from(["mul", "cast", "select", "less", "fill", "range", "softplus"])), draw(SHAPES)
    problem = {"op": op, "shape": shape, "dtype": draw(TYPES), "out_dtype": draw(TYPES) if op == "cast" else None}
    for name in FUNCTIONS[op].inputs[1:] if op in FUNCTIONS else ():
        problem[f"{name}_shape"] = broadcast_from(draw, shape)
    return problem | ({"value": -3} if op == "fill" else {})


@st.composite
def copy_problems(draw):
    ops = "transpose", "slice", "concat", "split", "broadcast", "to_nz", "from_nz", "gather", "scatter", "move"
    op, shape = draw(st.sampled_from(ops)), draw(SHAPES)
    problem = {"op": op, "shape": shape, "dtype": draw(TYPES)}
    if op == "slice":
        start, step = [draw(st.integers(0, n // 2)) for n in shape], [draw(st.integers(1, 3)) for _ in shape]
        out_shape = [len(range(*each)) for each in zip(start, shape, step, strict=True)]
        return problem | {"start": start, "step": step, "out_shape": out_shape}
    if op in ("concat", "split"):
        axis = draw(st.integers(0, len(shape) - 1))
        first = draw(st.integers(1, shape[axis]))
        return problem | {"axis": axis, "sizes": list(filter(None, [first, shape[axis] - first]))}
    return problem | {
        "transpose": {"axes": draw(st.permutations(range(len(shape))))},
        "broadcast": {"shape": broadcast_from(draw, shape), "out_shape": shape},
        "gather": {"indices": 5},
        "scatter": {"slots": shape[0] + 2, "y_shape": [shape[0], 40]},
    }.get(op, {})


@pytest.mark.parametrize("chip", CHIPS)
@pytest.mark.parametrize(("workload", "problems"), [("elementwise", lanewise_problems()), ("copy", copy_problems())])
@settings(max_examples=20)
@given(data=st.data(), mapping=MAPPINGS)
def test_ragged_problems_verify_with_no_finding(chip, workload, problems, data, mapping):
    try:
        assert_right(scenario(workload, chip, mapping, **data.draw(problems)))
    except ascsim.ScenarioError:  # a type that the op or the chip lacks
        reject()


@pytest.mark.parametrize("op", [op for op in get_args(Op) if op != "cast"])
def test_every_function_matches_fp64(op):
    for chip in CHIPS:
        result = ascsim.run(scenario("elementwise", chip, op=op, shape=[301], dtype=type_for(op)), verify=True)
        assert (result.findings, result.verification.passed) == ((), True)


@pytest.mark.parametrize(
    ("chip", "source", "target", "casts"),
    [
        ("910B1", "int8", "bf16", 3),
        ("910B1", "int64", "bf16", 2),
        ("950PR", "int32", "uint8", 1),
        ("910B1", "int32", "uint8", 2),
    ],
)
def test_a_cast_takes_the_chips_own_chain(chip, source, target, casts):
    table = scenario("elementwise", chip, op="cast", shape=[64], dtype=source, out_dtype=target)
    assert [each.op.name for each in ascsim.plan(table).program.instructions].count("cast") == casts
    assert_right(table)


@pytest.mark.parametrize(
    ("call", "workload", "problem"),
    [
        ("duplicate", "copy", {"op": "to_nz"}),
        ("transpose", "copy", {"op": "transpose"}),
        ("gather", "copy", {"op": "slice", "out_shape": [20, 20], "step": [1, 2]}),
        ("select", "elementwise", {"op": "select", "mask_shape": [20, 1]}),
        ("compare", "elementwise", {"op": "equal"}),
    ],
)
def test_verification_fails_without_an_instruction(call, workload, problem, monkeypatch):
    table = scenario(workload, "910B1", shape=[20, 41], dtype="fp16", **problem)
    assert_right(table)
    monkeypatch.setattr(asc, call, lambda *args, **kwargs: None)
    assert not ascsim.run(table, verify=True).verification.passed


def test_a_barrier_precedes_the_cast_of_a_result():
    assert_right(scenario("elementwise", "910B1", op="neg", shape=[9], dtype="fp32", out_dtype="fp16"))


def test_a_scatter_leaves_out_the_rows_of_slot_minus_one():
    def stores(indices):
        table = scenario("copy", "910B1", op="scatter", shape=[3, 2, 64], dtype="bf16", slots=8, indices=indices)
        assert_right(table)
        program = ascsim.plan(table).program
        return sum(
            n for each, n in zip(program.instructions, program.counts, strict=True) if each.op.name == "data_copy"
        )

    assert (stores([7, 0, 2]), stores([7, -1, 2])) == (6, 4)
