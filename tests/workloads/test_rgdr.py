from collections import Counter

import pytest

import ascsim
from ascsim.program.instruction import Flag, Kind, Pipe
from tests.support import codes, example, message, rgdr

KERNELS = [("310P3", "lite"), ("310P3", "v310"), ("910B1", "a2"), ("910B4", "fla")]


def test_lite_overflows_at_dv_160_and_not_at_128():
    result = ascsim.run(example("ub_overflow"))
    assert result.to_dict()["memory"]["UB"]["overflow_bytes"] == 7424
    assert all(part in message(result, "ub-overflow") for part in ("7,424", "'tmp'", "'beta'", "'g'"))
    assert result.duration_us > 0
    assert codes(ascsim.run(example("ub_overflow", problem__dv=128))) == []
    assert codes(ascsim.run(example("ub_overflow", mapping__budget="corrected"))) == []


def one_more_token(chip, dv):
    """What a second token adds to one head, as (instruction, count) pairs."""
    tables = [rgdr(chip, {"v_step": dv}, seq_lens=[n], nk=1, nv=1, dk=128, dv=dv) for n in (1, 2)]
    programs = [ascsim.plan(table).program for table in tables]
    return [
        (instruction, sign * count)
        for sign, program in zip((-1, 1), programs, strict=True)
        for instruction, count in zip(program.instructions, program.counts.tolist(), strict=True)
    ]


def vector_totals(issued):
    # Widening q, k and v, and scaling q, take 2 more repeats each for the second token. They are not the step's.
    work = [(i, count) for i, count in issued if i.pipe == Pipe.V and i.kind == Kind.COMPUTE]
    return sum(count for _, count in work), sum(count * i.lanes.repeats for i, count in work)


def test_lite_issues_the_originals_instructions_for_a_token():
    issued, totals = one_more_token("310P3", 128), Counter()
    for i, count in issued:
        totals[i.op.name, i.pipe] += count
        totals["V_S"] += count * (i.kind == Kind.SET and isinstance(i.flag, Flag) and i.flag[:2] == (Pipe.V, Pipe.S))
        totals["ub reads"] += count * (i.op.name == "get_value" and i.gm is None)
    assert vector_totals(issued) == (772, 2050 + 8)
    assert (totals["pipe_barrier", Pipe.V], totals["V_S"], totals["ub reads"]) == (260, 256, 642)
    assert (totals["set_value", Pipe.S], totals["data_copy", Pipe.MTE3]) == (128, 129)


def test_a2_issues_the_originals_instructions_for_a_token():
    assert vector_totals(one_more_token("910B1", 64)) == (17, 1035 + 7)


def issued_by(table, name):
    program = ascsim.plan(table).program
    return [i for i in map(program.instructions.__getitem__, program.cores[0].ids) if i.op.name == name]


def test_lite_keeps_its_partial_sums_a_block_apart_and_gets_a_barrier_before_each():
    table = rgdr("310P3", seq_lens=[1], nk=1, nv=1, dk=128, dv=16)
    sums = issued_by(table, "whole_reduce_sum")
    assert [i.dst.pattern.extent for i in sums] == [(0, 32 + 4)] * 32
    assert len(issued_by(table, "auto_sync")) == 32


def test_a2_folds_a_row_into_its_upper_half():
    folds = issued_by(rgdr(seq_lens=[1], nk=1, nv=1, dk=128), "add")
    assert [i.dst.address - i.srcs[0].address for i in folds] == [256, 256]


def test_v310_swaps_its_two_matrices_at_every_step_of_a_core():
    table = rgdr("310P3", {"kernel": "v310", "cores": 1, "v_step": 16}, seq_lens=[1, 3], nk=1, nv=2, dv=48)
    decays = [i for i in issued_by(table, "muls") if i.dst.buffer.name in ("state", "tmp")]
    assert [i.dst.buffer.name for i in decays] == ["tmp", "state"] * 12


def test_v310_cuts_slices_that_its_stores_overrun_unless_it_is_corrected():
    sizes = {"seq_lens": [1], "nk": 1, "nv": 2, "dk": 128, "dv": 144}
    assert "v_step = 72" in message(ascsim.run(rgdr("310P3", {"kernel": "v310"}, **sizes)), "misaligned")
    corrected = ascsim.run(rgdr("310P3", {"kernel": "v310", "budget": "corrected"}, **sizes), verify=True)
    assert corrected.verification.passed
    assert "misaligned" not in codes(corrected)


def test_v310_says_where_its_sums_are_not_the_originals():
    result = ascsim.run(rgdr("310P3", {"kernel": "v310"}, dk=96), verify=True)
    assert result.verification.passed
    assert "sums rows wrongly at dk = 96" in message(result, "unsupported")


@pytest.mark.parametrize(("dk", "is_right"), [(40, False), (44, True)])
def test_a2_stores_an_fp32_state_wrongly_if_a_row_is_a_block_short(dk, is_right):
    result = ascsim.run(rgdr(dk=dk, state_dtype="fp32"), verify=True)
    assert (result.verification.passed, "misaligned" not in codes(result)) == (is_right, is_right)


def test_the_quota_balancer_leaves_16_of_40_cores_idle():
    table = rgdr("910B4", seq_lens=[4] * 4, nk=4, nv=12, dk=128, dv=128)
    assert ascsim.run(table).to_dict()["balance"]["idle_cores"] == 16
    assert ascsim.run(table | {"mapping": {"scheduler": "round_robin"}}).to_dict()["balance"]["idle_cores"] == 0


@pytest.mark.parametrize(("chip", "kernel"), KERNELS)
@pytest.mark.parametrize(
    ("scheduler", "options"),
    [
        ("round_robin", {}),
        ("quota", {"g": False, "gk": "per_channel", "dk": 128, "dv": 48}),
        ("longest_first", {"seq_lens": [3, 0, 2], "accepted_tokens": [2, 0, 1], "state_indices": [6, 1, 4, 0, 2]}),
    ],
)
def test_output_and_state_match_fp64(chip, kernel, scheduler, options):
    result = ascsim.run(
        rgdr(chip, {"kernel": kernel, "scheduler": scheduler, "cores": 3, "v_step": 32}, **options), verify=True
    )
    assert set(result.verification.outputs) == {"out", "state"}
    assert result.verification.passed
    has_slices = options.get("dv", 32) > 32  # the original v310 loads the next while it still reads the last
    assert codes(result) == ["race"] * (kernel == "v310" and has_slices)


@pytest.mark.parametrize("options", [{"state_dtype": "fp32"}, {"dk": 40, "dv": 24}, {"dk": 256}, {"dk": 192}])
def test_a2_at_other_sizes(options):
    ascsim.run(rgdr(mapping={"state_out_buffers": 2, "attn_out_buffers": 2}, **options), verify=True).raise_for_errors()


def test_lite_keeps_the_originals_race_on_a_per_head_gate():
    result = ascsim.run(rgdr("310P3", g=False, gk="per_head"), verify=True)
    assert result.verification.passed
    assert "'gk_head'" in result.errors[0].message


def test_a_head_size_that_the_original_gets_wrong_runs_with_a_finding():
    result = ascsim.run(rgdr("310P3", dk=40))
    assert "dk = 40" in message(result, "misaligned")
    assert not result.timeline.hung


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"dvv": 1}, "problem.dvv: unknown key. Did you mean 'dv'"),
        ({"dk": "wide"}, "problem.dk: must be a whole number"),
        ({"seq_lens": [2, -1]}, r"problem.seq_lens\[1\]: must be at least 0"),
        ({"seq_lens": [17]}, r"problem.seq_lens\[0\].*16 tokens"),
        ({"nv": 5}, "problem.nv: must be a multiple of nk"),
        ({"state_indices": [0, 1, 10], "state_slots": 4}, r"problem.state_indices\[2\]"),
        ({"state_indices": [0, 1]}, "problem.state_indices: needs one slot"),
        ({"accepted_tokens": [3, 1]}, r"problem.accepted_tokens\[0\]"),
        ({"accepted_tokens": [1, 0]}, r"problem.accepted_tokens\[1\]"),
        ({"dk": 512, "dv": 512, "nv": 32}, "the tiling finds no fit"),
    ],
)
def test_bad_input_names_the_key(changes, words):
    with pytest.raises(ascsim.ScenarioError, match=words):
        ascsim.plan(rgdr(**changes))
