"""Limits come before work."""

import tracemalloc
from contextlib import contextmanager
from pathlib import Path

import attrs
import numpy as np
import pytest
from hypothesis import given, reject, settings
from hypothesis import strategies as st

import ascsim
from ascsim.files.documents import parse_toml
from ascsim.workloads import piecewise
from ascsim.workloads.matmul import reference as matmul_reference
from ascsim.workloads.needs import judged_by
from tests.support import cli, grouped, matmul, rgdr, scenario, written
from tests.workloads.test_common import TABLES

MIB, TOO_MANY = 1 << 20, "at least .* instructions, over the limit"
ROW_OPERATORS = ["rms_norm", "layer_norm", "softmax", "swiglu", "gelu_residual", "rope"]


@contextmanager
def taking_at_most(nbytes):
    tracemalloc.start()
    try:
        yield
        assert tracemalloc.get_traced_memory()[1] <= nbytes
    finally:
        tracemalloc.stop()


def add(count, **mapping):
    return scenario("elementwise", "910B1", mapping, op="add", shape=[count], dtype="fp16")


@pytest.mark.parametrize(
    ("table", "words"),
    [
        (matmul(m=MIB, n=MIB, k=16), TOO_MANY),
        (matmul("950PR", m=MIB, n=MIB, k=16), TOO_MANY),
        (matmul(m=MIB // 4, n=MIB // 4, k=16), "its tensors take .* 'y' the most"),
        (matmul(mapping={"scheduler": "blocked", "block": [1, 1]}, m=8192, n=8192), TOO_MANY),
        (matmul(mapping={"base_m": 16, "base_n": 16}, m=60_000, n=60_000, k=16) | {"chip": "950PR"}, TOO_MANY),
        (matmul(m=60_000, n=60_000, k=100_000), TOO_MANY),
        (grouped("950PR", {"cores": 4096}, group_list=[1] * 30_000), TOO_MANY),
        (add(2**31, tile_elems=128), "at least 201,326,592 instructions"),
        (add(2**40), TOO_MANY),
        (scenario("elementwise", "910B1", {"tile_elems": 256}, op="gelu", shape=[2**31], dtype="fp16"), TOO_MANY),
        (scenario("copy", "910B1", {"pattern": "all_read_all_staggered"}, shape=[MIB, MIB], dtype="fp32"), TOO_MANY),
        (scenario("softmax", "910B1", {"tail": "scalar"}, rows=MIB, cols=63, dtype="fp16"), TOO_MANY),
        (scenario("swiglu", "310P3", rows=100 * MIB, cols=17, dtype="fp16"), TOO_MANY),
        (rgdr("310P3", seq_lens=[0] * 20_000 + [1]), TOO_MANY),
    ],
)  # fmt: skip
def test_a_launch_past_a_limit_is_refused_before_its_work_is_dealt(table, words):
    loaded = ascsim.Scenario.from_dict(table)
    with taking_at_most(16 * MIB), pytest.raises(ascsim.ScenarioError, match=words):
        ascsim.run(loaded)


def test_too_much_to_verify_is_refused_before_its_work_is_dealt():
    loaded = ascsim.Scenario.from_dict(matmul(mapping={"base_m": 16, "base_n": 16}, m=32_768, n=32_768, k=16))
    with taking_at_most(MIB), pytest.raises(ascsim.ScenarioError, match="verification computes at most"):
        ascsim.run(loaded, verify=True)


def one_of(*values):
    return st.sampled_from(values)


def tables(make, chips, mapping, **problem):
    return st.builds(make, one_of(*chips), st.fixed_dictionaries(mapping), **problem)


def of(workload):
    return lambda chip, mapping, **problem: scenario(workload, chip, mapping, **problem)


SPLIT, ALL = ("910B1", "950PR"), ("910B1", "950PR", "310P3")
TILES = {"base_m": one_of(None, 16, 64), "base_n": one_of(None, 64), "base_k": one_of(None, 64), "cores": one_of(2)}
DEALS = {"scheduler": one_of(None, "blocked", "diagonal"), "block": one_of(None, (17, 33)), "task_n": one_of(None, 512)}
ROW_TILES = {"rows_per_tile": one_of(None, 1, 8), "cols_per_tile": one_of(None, 64), "tail": one_of(None, "scalar")}
ANY_TABLE = {
    "matmul": tables(
        matmul, SPLIT, TILES | DEALS, m=st.integers(1, 300), n=st.integers(1, 300), k=one_of(16, 500),
        dtype=one_of("fp16", "int8", "mxfp8"), trans_a=st.booleans(), trans_b=st.booleans(),
    ),
    "grouped_matmul": tables(
        grouped, SPLIT, TILES | {"aiv_per_aic": one_of(0, 1, 2)}, group_list=st.lists(one_of(0, 1, 200), min_size=1),
        dtype=one_of("int8"), dequant=one_of(None, "per_channel", "per_token"),
    ),
    "elementwise": tables(
        of("elementwise"), ALL, {"tile_elems": one_of(None, 128)}, op=one_of("add", "cast", "gelu"),
        shape=st.tuples(st.integers(1, 50_000)), dtype=one_of("fp16", "bf16", "fp32"), out_dtype=one_of(None, "fp32"),
    ),
    "copy": tables(
        of("copy"), SPLIT, {"pattern": one_of("once", "repeat_quarters", "all_read_all_staggered")},
        shape=st.tuples(st.integers(1, 200), st.integers(1, 3000)), dtype=one_of("fp16"),
    ),
    "rows": st.sampled_from(ROW_OPERATORS).flatmap(
        lambda operator: tables(
            of(operator), ALL, ROW_TILES, rows=st.integers(1, 20), cols=one_of(2, 64, 130, 1000),
            dtype=one_of("fp16", "fp32"),
        )
    ),
    "rgdr": tables(
        rgdr, ALL, {"kernel": one_of("lite", "v310", "a2", "fla"), "v_step": one_of(None, 16)},
        seq_lens=st.lists(one_of(2, 1, 0), min_size=1, max_size=6), dk=one_of(16, 64, 128, 256),
    ),
}  # fmt: skip


def floor_of(table):
    declared, loaded = [], ascsim.Scenario.from_dict(table)
    with judged_by(declared.append):
        loaded.workload.tiling(loaded.problem, loaded.mapping, loaded.chip)
    return declared[0].instructions


@pytest.mark.parametrize("kind", ANY_TABLE)
@settings(max_examples=25)
@given(st.data())
def test_no_launch_within_the_limit_is_refused(kind, data):
    try:
        floor = floor_of(table := data.draw(ANY_TABLE[kind]))
    except ascsim.ScenarioError:
        reject()
    assert floor <= ascsim.plan(table).program.counts.sum()


def test_nor_is_one_whose_tensors_differ_in_how_they_are_copied():
    table = scenario("rope", "310P3", {"rows_per_tile": 4, "cols_per_tile": 64}, rows=7, cols=1000, dtype="fp32")
    assert floor_of(table) <= ascsim.plan(table).program.counts.sum()


@pytest.mark.parametrize("key", ["a" + ".a" * 20_000, "a" + ' . "b.c"' * 20_000, "a" + ".'#'" * 20_000], ids=len)
@pytest.mark.parametrize("form", ["{} = 1", "{} = 1\n", "[{}]", "[[{}]]", "x = {{ {} = 1 }}", 'x = "\'"\n{} = 1'])
def test_a_deep_toml_key_is_refused_before_it_is_parsed(key, form):
    Path("deep.toml").write_text(form.format(key))
    with taking_at_most(32 * MIB), pytest.raises(ascsim.ScenarioError, match="toml: is nested more than 16"):
        ascsim.Scenario.load("deep.toml")


def test_dots_in_strings_comments_and_numbers_are_not_keys():
    dots = "a." * 40
    text = f'a = "\\"{dots}" # {dots}\nb = """\n"{dots}""""\nc = \'\'\'\n{dots}\'\'\'\nd = [{"1.5, " * 40}]'
    assert parse_toml(text) == {"a": f'"{dots}', "b": f'"{dots}"', "c": dots, "d": [1.5] * 40}


@pytest.mark.parametrize("dtype", ["mxfp8", "mxfp4"])
def test_more_slots_than_event_ids_names_the_key(dtype):
    outcome = cli("run", written("s.json", matmul("950PR", {"l1_buffers": 4}, dtype=dtype)))
    assert outcome.exit_code == 2
    assert "mapping.l1_buffers: 4 needs 10 event ids" in outcome.stderr


def test_verification_holds_no_whole_tensor_in_fp64(monkeypatch):
    monkeypatch.setattr(matmul_reference, "_SIDE", 256)
    table = matmul(m=16, n=2048, k=2048, dtype="int8")
    ascsim.run(matmul(m=16, dtype="int8"), verify=True, engine="simpy")  # its imports do not count
    with taking_at_most(5 * 4 * MIB):
        assert ascsim.run(table, verify=True, engine="simpy").verification.passed


@pytest.mark.parametrize(
    "table", [*TABLES[::2], TABLES[5], TABLES[7], TABLES[9], rgdr(state_indices=[4, 4, 1], state_slots=9)]
)
def test_a_reference_in_pieces_gives_the_verdict_of_a_whole_one(table, monkeypatch):
    workload = ascsim.Scenario.from_dict(table).workload

    def shifted(problem, given):  # so that some elements are wrong, and some are only just right
        for piece in workload.reference.pieces(problem, given):
            yield piece._replace(values=piece.values * 1.008)

    def verdict(reference):
        return ascsim.run(table | {"workload": attrs.evolve(workload, reference=reference)}, verify=True).verification

    monkeypatch.setattr(piecewise, "_BAND_ELEMENTS", 640)
    monkeypatch.setattr(matmul_reference, "_SIDE", 96)
    assert verdict(workload.reference).passed
    in_pieces = verdict(piecewise.Piecewise(shifted))
    whole = verdict(lambda problem, given: piecewise.Piecewise(shifted)(problem, given))
    assert not whole.passed
    for name, output in whole.outputs.items():
        assert in_pieces.outputs[name]["wrong_elements"] == output["wrong_elements"]
        np.testing.assert_allclose(in_pieces.outputs[name]["max_abs_error"], output["max_abs_error"])
