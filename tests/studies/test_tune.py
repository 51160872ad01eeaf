import time
import tomllib

import pytest
from attrs import evolve
from hypothesis import given, settings
from hypothesis import strategies as st

import ascsim
from ascsim import lang as asc
from ascsim.base import progress
from ascsim.engine.bound import lower_bound
from ascsim.runs.stages import Options, host_launch
from ascsim.studies import workers
from ascsim.studies.tuning import trials, tune, tuner
from ascsim.studies.tuning.candidates import space_of
from tests.support import example, grouped, matmul, own, own_workload, rgdr, scenario
from tests.support.random_kernels import calls, hardware, launch

SPACES = [
    rgdr("910B4", {"cores": 8}, seq_lens=[6, 1, 2, 1], nk=2, nv=4, dk=128, dv=128),
    matmul(m=512, n=576, k=1024),
    grouped("950PR", group_list=[300, 20, 0, 700], n=512, k=512, dtype="mxfp8", trans_b=True),
    scenario("softmax", "910B1", rows=30, cols=520, dtype="fp16"),
    scenario("elementwise", "910B1", op="gelu", shape=[400_000], dtype="fp16"),
]


@settings(max_examples=150)
@given(calls(), hardware, st.integers(1, 4), st.sampled_from(["cold", "warm", "dirty", "model"]))
def test_the_bound_never_exceeds_the_simulated_time(steps, figures, cores, l2):
    """These kernels only read x and only write y, so even those that race in UB meet the bound's condition."""
    result = launch(steps, cores, hardware=figures, l2=l2)
    assert (
        lower_bound(result.plan.program, result.plan.chip, l2 == "warm", result.plan.residue).us <= result.duration_us
    )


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
    # A key that paring leaves to the host may take a value outside the space, and do better still.
    assert found.best["duration_us"] <= 1.001 * min(*times, found.baseline["duration_us"])  # or all but tie
    assert ascsim.run(table | {"mapping": found.best["mapping"]}).duration_us == found.best["duration_us"]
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


def test_a_space_with_no_legal_point_names_the_main_constraint():
    with pytest.raises(ascsim.ScenarioError, match="the most, 2, is ub-overflow"):
        ascsim.tune(own(), vary={"mapping.tile": [3, 65536, 131072]}, jobs=1)


def test_a_search_cut_short_by_races_is_not_called_proven():
    vary = {"mapping.fault": ["", "race"], "mapping.tile": [2048, 4096]}
    short, full = (ascsim.tune(own(), vary=vary, runs=runs, jobs=1).to_dict() for runs in (1, 4))
    assert (short["search"]["proven"], full["search"]["proven"]) == (False, True)
    assert full["search"]["rejected"] == 2


def test_a_search_cut_short_says_so_and_does_not_claim_the_baseline_won():
    found = ascsim.tune(SPACES[1], seconds=0.01, jobs=1)
    report = found.to_dict()
    assert (report["search"]["fair"], report["search"]["simulated"], report["best"]["changes"]) == (False, 0, {})
    assert "The budget ended before a fair search: 0 of 192 candidates" in str(found)
    assert "Nothing that was tried beats" not in str(found)
    assert ascsim.tune(own(), jobs=1).to_dict()["search"]["warning"] is None


class Clock:
    """Time passes only while a candidate is recorded."""

    now = 0.0

    def time(self):
        return self.now

    monotonic = time


def counted(clock, recorded, cost_s):
    def kernel(z, count, mapping):
        recorded.append(mapping.tile)
        clock.now += cost_s
        own_workload.kernel(z, count, mapping)

    def tiling(problem, mapping, chip):
        return evolve(own_workload.tiling(problem, mapping, chip), kernel=kernel)

    return {"workload": evolve(own_workload.FILL, tiling=tiling), "chip": "910B1", "problem": {"count": 16384}}


MANY_TILES = {"mapping.tile": list(range(256, 8192, 8))}


def test_it_records_only_what_it_is_about_to_use():
    recorded = []
    report = ascsim.tune(counted(Clock(), recorded, 0), vary=MANY_TILES, runs=5, jobs=1).to_dict()
    assert len(recorded) <= 1 + 3 * 5
    assert report["search"]["untried"] >= 992 - 3 * 5


@pytest.mark.parametrize("cost_s", [0.2, 1.9])
def test_it_keeps_to_its_seconds(cost_s, monkeypatch):
    clock = Clock()
    for module in (progress, workers, tune, tuner, trials):
        monkeypatch.setattr(module, "time", clock)
    report = ascsim.tune(counted(clock, [], cost_s), vary=MANY_TILES, seconds=30, jobs=1).to_dict()
    assert 27 <= clock.now <= 33
    assert report["best"]["gain"] > 0


def test_a_trial_stops_in_the_middle_of_a_launch_when_its_time_is_up(monkeypatch):
    clock, cores = Clock(), []

    def kernel():
        cores.append(asc.get_block_idx())
        clock.now += 1

    monkeypatch.setattr(progress, "time", clock)
    workload = evolve(own_workload.FILL, tiling=lambda *_: ascsim.Launch(kernel, 40, []))
    scenarios = [ascsim.Scenario.from_dict({"workload": workload, "chip": "910B1", "problem": {}})]
    assert trials.attempt(scenarios, Options(), trials.Trial({"tile": 8}, deadline=2.5)) is None
    assert cores == [0, 1, 2]


def test_workers_are_not_waited_for_past_a_deadline():
    with workers.Workers(2) as pool:
        assert list(pool.map(time.sleep, [3600, 3600], deadline=time.time() + 0.2)) == []


DECODE = grouped(
    "910B3", group_list=[9, 3, 1, 5, 2, 4], n=4096, k=1024, dtype="int8", dequant="per_token", format_b="NZ"
)


def test_a_scheduler_is_not_credited_with_the_gain_of_narrower_tasks():
    """24 tasks of 1024 columns leave 16 of the 20 cores idle in the second round. SWAT has no wide tasks."""
    found = ascsim.tune(
        DECODE, vary={"mapping.scheduler": ["diagonal", "swizzle"], "mapping.workspace_slots": [2, 4]}, jobs=1
    )
    assert found.baseline["mapping"]["task_n"] == 1024
    assert found.best["changes"] == {"task_n": 256}
    assert ascsim.run(DECODE | {"mapping": {"task_n": 256}}).duration_us == found.best["changes_us"]
    assert found.best["changes_us"] < 0.9 * found.baseline["duration_us"]

    catlass, library = found.to_dict()["ports"]
    assert catlass["changes"]["settings"]["L0TileShape"] == "GemmShape<32, 256, 128>"
    assert (library["baseline"]["singleCoreN"], library["changes"]["settings"]["singleCoreN"]) == (1024, 256)
    assert library["changes"]["rewrites"] == {}
    assert "Fewest changes  task_n=256" in str(found)


def test_each_of_the_fewest_changes_is_needed():
    space = {"cores": [6, 48], "tile_elems": [1024, 4096], "buffers": [1, 2], "l2_bypass": [False]}
    found = ascsim.tune(SPACES[4], vary={f"mapping.{key}": values for key, values in space.items()}, jobs=1)
    changes, best_us = found.best["changes"], found.best["duration_us"]
    assert found.best["changes_minimal"]
    assert 0 < len(changes) < 4
    assert ascsim.run(SPACES[4] | {"mapping": changes}).duration_us <= 1.01 * best_us
    for dropped in changes:
        rest = {key: value for key, value in changes.items() if key != dropped}
        assert ascsim.run(SPACES[4] | {"mapping": rest}).duration_us > best_us + 0.1 * min(
            0.1 * best_us, found.baseline["duration_us"] - best_us
        )


def ports_of(table):
    loaded = ascsim.Scenario.from_dict(table)
    return {port.target: port for port in loaded.workload.ports(host_launch(loaded, 1 << 40))}


@pytest.mark.parametrize(
    ("dtype", "rows", "hint", "published"),
    [
        ("fp16", 64, 0, (64, 256, 64, 12, 4)),
        ("int8", 32, 0, (32, 256, 128, 28, 4)),
        ("int8", 512, 200, (256, 128, 128, 4, 4)),
    ],
)
def test_the_vendors_own_tilings_come_back_as_its_fields(dtype, rows, hint, published):
    table = grouped("910B1", group_list=[rows], n=4096, k=7168, dtype=dtype, expected_rows=hint)
    fields = ports_of(table)["TCubeTiling"].settings
    assert tuple(fields[name] for name in ("baseM", "baseN", "baseK", "stepKa", "stepKb")) == published
    assert (fields["depthA1"], fields["depthB1"], fields["dbL0A"], fields["dbL0C"]) == (2 * published[3], 8, 2, 1)


@pytest.mark.parametrize(
    ("mapping", "policy", "caveats"),
    [
        ({"pipeline": "pingpong"}, "MmadAtlasA2Pingpong<true>", 0),
        ({"pipeline": "pingpong", "shuffle_k": True}, "MmadAtlasA2Preload<true, true>", 1),
        ({"pipeline": "preload", "unit_flag": False, "k_l1_a": 512}, "MmadAtlasA2Preload<false, false>", 1),
        ({"pipeline": "preload_async"}, "MmadAtlasA2PreloadAsync<1, 2, 2, 2, 1, true, false>", 0),
        ({"pipeline": "preload", "l1_buffers": 3}, "MmadAtlasA2PreloadAsync<2, 3, 2, 2, 1, true, false>", 1),
    ],
)
def test_catlass_settings(mapping, policy, caveats):
    tile = {"base_m": 128, "base_n": 256, "base_k": 64, "k_l1_a": 256, "k_l1_b": 256}
    port = ports_of(matmul(mapping=tile | {"scheduler": "swizzle", "swizzle": [3, 1]} | mapping, k=1024))["CATLASS"]
    assert list(port.settings.values())[:4] == [
        "GemmShape<128, 256, 256>", "GemmShape<128, 256, 64>", policy, "GemmIdentityBlockSwizzle<3, 1>",
    ]  # fmt: skip
    assert len(port.caveats) == caveats


def test_rgdr_is_carried_by_its_tiling_and_a_new_scheduler_needs_a_rewrite():
    vary = {"mapping.scheduler": ["quota", "longest_first"], "mapping.v_step": [32, 64]}
    found = ascsim.tune(SPACES[0], vary=vary, jobs=1)
    (port,) = found.to_dict()["ports"]
    tiling = ascsim.plan(SPACES[0] | {"mapping": found.best["mapping"]}).tiling
    assert [port["best"]["settings"][name] for name in ("vStep", "ubRestBytes")] == [64, tiling["ub_rest_bytes"]]
    assert list(port["best"]["rewrites"]) == ["scheduler"]
    assert "The kernel must be rewritten" in str(found)
