import tomllib

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import ascsim
from ascsim.engine.bound import lower_bound
from ascsim.studies.tuning.candidates import space_of
from tests.support import example, grouped, matmul, own, rgdr, scenario
from tests.support.random_kernels import calls, hardware, launch

SPACES = [
    rgdr("910B4", {"cores": 8}, seq_lens=[6, 1, 2, 1], nk=2, nv=4, dk=128, dv=128),
    matmul(m=512, n=576, k=1024),
    grouped("950PR", group_list=[300, 20, 0, 700], n=512, k=512, dtype="mxfp8", trans_b=True),
    scenario("softmax", "910B1", rows=30, cols=520, dtype="fp16"),
    scenario("elementwise", "910B1", op="gelu", shape=[400_000], dtype="fp16"),
]


@settings(max_examples=150)
@given(calls(), hardware, st.integers(1, 4), st.sampled_from(["cold", "warm"]))
def test_the_bound_never_exceeds_the_simulated_time(steps, figures, cores, l2):
    """These kernels only read x and only write y, so even those that race in UB meet the bound's condition."""
    result = launch(steps, cores, hardware=figures, l2=l2)
    assert lower_bound(result.plan.program, result.plan.chip, l2 == "warm").us <= result.duration_us


@pytest.mark.parametrize("table", [*SPACES, grouped(dtype="int8", dequant="per_token"), rgdr("310P3")])
@pytest.mark.parametrize("hardware", [{}, {"dram_gb_per_s": 50, "l2_bytes": 1 << 17}])
def test_the_bound_is_close_on_built_in_kernels(table, hardware):
    result = ascsim.run(table | {"hardware": hardware})
    assert 0.15 * result.duration_us < lower_bound(result.plan.program, result.plan.chip).us <= result.duration_us


@pytest.mark.parametrize(
    "table",
    [pytest.param(t, id=t["workload"], marks=[pytest.mark.slow] * (t["workload"] != "matmul")) for t in SPACES],
)
def test_it_finds_the_optimum_with_a_quarter_of_the_simulations(table):
    space = space_of([ascsim.Scenario.from_dict(table)], None)
    rows = ascsim.sweep(table, {f"mapping.{key}": values for key, values in space.items()}, jobs=1).rows
    times = [row["duration_us"] for row in rows if row["status"] == "ok"]
    found = ascsim.tune(table, runs=len(times) // 4, top=1, jobs=1)
    assert found.best["duration_us"] == min(*times, found.baseline["duration_us"])
    assert found.to_dict()["search"]["simulated"] <= len(times) // 4


def test_the_answer_is_the_same_for_any_number_of_jobs():
    one, two = (ascsim.tune(SPACES[4], runs=6, seed=3, jobs=jobs).to_dict() for jobs in (1, 2))
    assert one == two


def test_the_pasted_block_gives_the_promised_time():
    found = ascsim.tune(SPACES[1], vary={"mapping.base_m": [64, 128], "mapping.scheduler": ["swat", "swizzle"]}, jobs=1)
    pasted = tomllib.loads(str(found)[str(found).index("[mapping]") :])
    assert ascsim.run(SPACES[1] | pasted).duration_us == found.best["duration_us"]


def test_it_never_recommends_a_fault_even_when_the_vendor_has_one():
    report = ascsim.tune(example("ub_overflow"), vary={"mapping.v_step": [80, 160]}, jobs=1).to_dict()
    assert report["baseline"]["reason"].startswith("ub-overflow")
    assert [row["mapping"]["v_step"] for row in report["rows"]] == [80]
    assert [(each["constraint"], each["count"]) for each in report["rejected"]] == [("ub-overflow", 1)]
    assert report["best"]["within_error"]


def test_a_faster_mapping_that_races_is_not_recommended():
    report = ascsim.tune(
        own(), vary={"mapping.fault": ["", "race", "raise"], "mapping.tile": [64, 1024]}, jobs=1
    ).to_dict()
    assert {row["mapping"]["fault"] for row in report["rows"]} == {""}
    assert {each["constraint"] for each in report["rejected"]} == {"race", "RuntimeError"}


def test_several_problems_are_tuned_for_their_total():
    found = ascsim.tune(own(), across={"problem.count": [1024, 65536]}, jobs=1)
    each = [ascsim.run(own(**found.best["mapping"]) | {"problem": {"count": n}}).duration_us for n in (1024, 65536)]
    assert (found.best["durations_us"], found.best["duration_us"]) == (each, sum(each))


def test_a_budget_in_seconds_still_gives_an_answer():
    report = ascsim.tune(SPACES[1], seconds=0.01, jobs=1).to_dict()
    assert report["best"]["duration_us"] <= report["baseline"]["duration_us"]
    assert not report["search"]["proven"]


def test_a_space_with_no_legal_point_names_the_main_constraint():
    with pytest.raises(ascsim.ScenarioError, match="the most, 2, is ub-overflow"):
        ascsim.tune(own(), vary={"mapping.tile": [3, 65536, 131072]}, jobs=1)


def test_a_search_cut_short_by_races_is_not_called_proven():
    vary = {"mapping.fault": ["", "race"], "mapping.tile": [2048, 4096]}
    short, full = (ascsim.tune(own(), vary=vary, runs=runs, jobs=1).to_dict() for runs in (1, 4))
    assert (short["search"]["proven"], full["search"]["proven"]) == (False, True)
    assert full["best"]["duration_us"] < short["best"]["duration_us"]
