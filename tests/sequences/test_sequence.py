"""Several launches from one scenario."""

import json
import pickle
import shutil
import zipfile
from pathlib import Path

import pytest

import ascsim
from ascsim import lang as asc
from ascsim import plots
from ascsim.reports import page
from tests.support import ROOT, cli, written
from tests.support.own_workload import Problem

ROWS, COLS = 157, 768
PRODUCT = {"group_list": [120, 0, 37], "n": 2 * COLS, "k": 256, "dtype": "bf16"}
FILL = "tests.support.own_workload:FILL"


def step(name, workload, reads=None, mapping=None, **problem):
    return {"name": name, "workload": workload, "problem": problem, "reads": reads, "mapping": mapping}


def sequence(*steps, **keys):
    return {"workload": "sequence", "chip": "910B3", "problem": {"steps": list(steps)}, **keys}


def block(reads="gate_up", rows=ROWS, dtype="bf16", **keys):
    return sequence(
        step("gate_up", "grouped_matmul", mapping={"scheduler": "swizzle"}, **PRODUCT),
        step("activate", "swiglu", reads, rows=rows, cols=COLS, dtype=dtype),
        **keys,
    )


def alone(table, place):
    entry = table["problem"]["steps"][place]
    return {"chip": table["chip"]} | {key: entry[key] for key in ("workload", "problem", "mapping")}


def test_the_steps_run_back_to_back_and_the_first_as_it_would_alone():
    report = json.loads(json.dumps(ascsim.run(block()).to_dict(), allow_nan=False))
    first, second = report["steps"]
    assert first["duration_us"] == ascsim.run(alone(block(), 0)).duration_us
    assert (first["start_us"], second["start_us"]) == (0, pytest.approx(first["duration_us"]))
    assert report["duration_us"] == pytest.approx(first["duration_us"] + second["duration_us"])
    assert first["share"] == pytest.approx(first["duration_us"] / report["duration_us"])
    assert report["device_memory"]["tensor_bytes"] == pytest.approx(
        2 * (ROWS * (256 + 3 * COLS) + 3 * 256 * 2 * COLS), abs=512
    )
    assert "Communication" in report["notes"][0]


@pytest.mark.parametrize(
    ("reads", "rows", "hits"),
    [
        (None, ROWS, 0),
        ("gate_up", ROWS, 1),
        ("Gate-Up.y", ROWS, 1),
        ({"x": "gate_up"}, ROWS, 1),
        ({"x": {"step": "gate_up", "offset": 100 * 2 * COLS}}, 50, 1),
        ({"step": "gate_up", "tensor": "weight", "offset": 256 * 2 * COLS}, 50, 0),  # of the expert that had no rows
    ],
)
def test_what_an_earlier_step_left_is_in_l2(reads, rows, hits):
    assert ascsim.run(block(reads, rows)).steps["activate"].summary.traffic()["l2_hit_rate"] == hits


def test_it_takes_what_the_same_launches_take_on_a_device():
    no_start_up = dict.fromkeys(["scalar_start_cycles", "scalar_start_misses", "scalar_reload_cycles"], 0)
    table, device = block(hardware=no_start_up), ascsim.Device("910B3", no_start_up)  # which a Launch may state
    first, second = (
        s.workload.tiling(s.problem, s.mapping, s.chip)
        for s in (ascsim.Scenario.from_dict(alone(table, i)) for i in (0, 1))
    )
    product = next(arg for arg in first.args if getattr(arg, "role", None) == "output")
    for call in (first, second):
        args = [product if call is second and getattr(arg, "name", None) == "x" else arg for arg in call.args]
        options = {"block_dim": call.block_dim, "kernel_type": call.kernel_type, "auto_sync": call.auto_sync}
        device.launch(call.kernel, *args, checks="cheap", **options)
    for ours, theirs in zip(ascsim.run(table).steps.values(), device.results, strict=True):
        assert ours.kernel_us == pytest.approx(theirs.kernel_us)


def test_a_warm_sequence_finds_its_weights_in_l2():
    table = block(l2="warm", mapping={"gate_up": {"l2_bypass": False}})
    assert ascsim.run(table).to_dict()["traffic"]["dram_read_bytes"] == 0


def test_a_sequence_in_a_model_starts_as_dirty_as_it_ends():
    tables = (block(l2=state, mapping={"gate_up": {"l2_bypass": False}}) for state in ("cold", "model", "dirty"))
    cold, model, dirty = (ascsim.run(table).to_dict()["traffic"] for table in tables)
    assert cold["dram_read_bytes"] == model["dram_read_bytes"] == dirty["dram_read_bytes"]
    assert (cold["dram_write_bytes"], model["dram_write_bytes"]) == (0, pytest.approx(cold["written_bytes"], rel=0.01))
    assert dirty["dram_write_bytes"] == pytest.approx(cold["dram_read_bytes"] + cold["written_bytes"], rel=0.01)


def test_one_memory_under_two_names_is_not_passed_over():
    square = step(
        "square", "elementwise", {"x": "gate_up", "y": "gate_up"}, op="mul", shape=[ROWS, 2 * COLS], dtype="bf16"
    )
    (warning,) = ascsim.plan(sequence(block()["problem"]["steps"][0], square)).to_dict()["warnings"]
    assert "'y' is the same memory as 'x'" in warning


def test_a_key_reaches_one_steps_mapping():
    scenario = ascsim.Scenario.from_dict(block()).replace({"mapping.activate.cores": 3, "mapping.Gate-Up.cores": 2})
    mappings = ascsim.plan(pickle.loads(pickle.dumps(scenario))).mapping
    assert (mappings["activate"]["cores"], mappings["gate_up"]["cores"], mappings["gate_up"]["scheduler"]) == (
        3,
        2,
        "swizzle",
    )
    default = ascsim.plan(alone(block(), 0) | {"mapping": {}}).mapping
    assert ascsim.plan(scenario.replace({"mapping.gate_up": {"scheduler": None}})).mapping["gate_up"] == default
    assert ascsim.run(scenario.to_dict()).duration_us == ascsim.run(scenario).duration_us


def test_sweep_tune_and_explain_time_the_whole():
    vary = {"mapping.activate.cores": [1, 40]}
    times = [ascsim.run(block(mapping={"activate": {"cores": cores}})).duration_us for cores in (1, 40)]
    assert [row["duration_us"] for row in ascsim.sweep(block(), vary, jobs=1).rows] == times
    slow = block(mapping={"activate": {"cores": 1}})
    tuned = ascsim.tune(slow, vary=vary, jobs=1)
    assert (tuned.best["changes"], tuned.best["duration_us"]) == ({"activate.cores": 40}, times[1])
    assert "activate.cores" in str(tuned)
    tried = {each["change"]: each["duration_us"] for each in ascsim.run(slow).explain("activate").experiments}
    assert tried["mapping.activate.cores = 40"] == times[1]
    assert "µs in all  time saved" in cli("run", written("s.json", sequence(NORM)), "--explain").stdout


def test_a_key_reaches_one_steps_problem():
    rows = ascsim.sweep(block(None), {"problem.steps.activate.problem.rows": [3]}, jobs=1).rows
    assert rows[0]["duration_us"] == ascsim.run(block(None, 3)).duration_us


def test_tensors_that_fit_only_one_step_at_a_time_draw_a_warning():
    table = sequence(NORM, NORM | {"name": "again"}, hardware={"memory_bytes": 2000})
    assert "do not all fit" in ascsim.plan(table).to_dict()["warnings"][0]


def test_each_step_is_verified_and_a_fault_names_its_step(monkeypatch):
    table = sequence(
        step("norm", "rms_norm", rows=5, cols=70, dtype="fp16"), step("fill", FILL, mapping={"fault": "race"})
    )
    faulty = ascsim.run(table, checks="all")
    assert [(f.code, f.message[:12]) for f in faulty.errors] == [("race", "step 'fill':")]
    assert cli("run", written("s.json", table), "--checks", "all").exit_code == 1
    assert ascsim.run(block(), verify=True).verification.passed
    monkeypatch.setattr(asc, "exp", lambda *args, **kwargs: None)
    wrong = ascsim.run(block(), verify=True).verification.outputs
    assert [name for name, output in wrong.items() if output["wrong_elements"]] == ["activate.y"]


def test_nothing_runs_after_a_hang():
    def tiling(problem, mapping, chip):
        return ascsim.Launch(lambda: asc.wait_flag(asc.HardEvent.V_MTE3), 1, [])

    result = ascsim.run(sequence(step("stuck", ascsim.Workload("stuck", Problem, tiling)), step("fill", FILL)))
    report = json.loads(json.dumps(result.to_dict()))
    assert (report["hung"], [each["name"] for each in report["steps"]]) == (True, ["stuck"])
    assert "Hangs after" in str(result)


def test_a_step_may_be_a_users_cpp():
    shutil.copy(ROOT / "scenarios/axpy.cpp", "axpy.cpp")
    x, y, z = ({"name": name, "shape": [8192], "dtype": "fp32"} for name in "xyz")
    own = step(
        "own",
        "ascendc",
        "norm",
        {"args": {"tile": 512, "alpha": 2.5}},
        source="axpy.cpp",
        args=[x, y, z | {"role": "output"}, "$alpha", 8192, "$tile"],
    )
    table = sequence(
        step("norm", "rms_norm", rows=8, cols=1024, dtype="fp32"),
        own,
        step("after", "softmax", "own", rows=8, cols=1024, dtype="fp32"),
    )
    ran = cli("run", written("s.json", table), "--set", "mapping.own.args.tile=256", "--json")
    _, middle, last = json.loads(ran.stdout)["steps"]
    assert (middle["mapping"]["args"], middle["traffic"]["l2_hit_rate"]) == ({"tile": 256, "alpha": 2.5}, 0.5)
    assert last["traffic"]["l2_hit_rate"] == 1
    assert "already an input" in cli("run", "s.json", "--html", "axpy.cpp").stderr


def test_views_from_a_run_and_from_its_saved_result():
    views = ["--timeline", "a/t.png", "--plot", "balance", "a/b.svg", "--html", "a/p.html", "--trace", "a/t.json"]
    ran = cli("run", written("s.json", block()), "--save", "r.ascsim", "--json")
    shown = cli("show", "r.ascsim", *views, "--pipe-csv", "a/p.csv", "--json")
    assert (ran.exit_code, shown.stdout, len(list(Path("a").iterdir()))) == (0, ran.stdout, 5)
    assert "are of gate_up, the longest step" in shown.stderr
    first, second = json.loads(ran.stdout)["steps"]
    events = json.loads(Path("a/t.json").read_text())["traceEvents"]
    assert [(e["name"], e["ts"]) for e in events if e.get("cat") == "step"] == [
        ("gate_up", 0),
        ("activate", round(second["start_us"], 3)),
    ]
    vector = [e["ts"] for e in events if e.get("cat") == "busy" and e["name"] == "exp"]
    assert (
        second["start_us"] + second["launch_us"]
        < min(vector)
        < max(vector)
        < first["duration_us"] + second["duration_us"]
    )
    arrows = [e["id"] for e in events if e["ph"] == "s"]
    assert len(set(arrows)) == len(arrows)
    own = json.loads(cli("show", "r.ascsim", "--step", "activate", "--json").stdout)
    assert (own["workload"], own["duration_us"]) == ("swiglu", second["duration_us"])
    assert "gate_up" in cli("plan", "s.json").stdout


def test_a_damaged_step_is_refused():
    ascsim.run(block()).save("r.ascsim")
    with zipfile.ZipFile("r.ascsim") as whole, zipfile.ZipFile("cut.ascsim", "w") as cut:
        for name in whole.namelist()[:-1]:
            cut.writestr(name, whole.read(name))
    assert "damaged" in cli("show", "cut.ascsim").stderr


def test_a_page_that_is_too_long_shows_one_block_and_then_stops(monkeypatch):
    result = ascsim.run(block())
    rows = [sum(len(core.ids) for core in run.plan.program.cores if core.block == 0) for run in result.steps.values()]
    for limit, stops in ((sum(rows), False), (sum(rows) - 5, True)):
        monkeypatch.setattr(page, "MAX_ROWS", limit)
        note = page.write_page(result, "p.html", None, None, result.to_dict())
        assert ("block 0 alone" in note, "It stops at" in note) == (True, stops)


def test_the_timeline_names_the_steps_as_text():
    table = block()
    table["problem"]["steps"][1]["name"] = "$a^$"
    ax = plots.timeline(ascsim.run(table), cores=[0, "aiv3"])
    assert [label.get_text() for label in ax.child_axes[0].get_xticklabels()] == ["gate_up", r"\$a^\$"]
    plots.save(ax, "t.png")


NORM = step("norm", "rms_norm", rows=4, cols=64, dtype="fp16")


@pytest.mark.parametrize(
    ("table", "more", "message"),
    [
        (block("gateup"), [], "step 'activate': reads: there is no step 'gateup'. Did you mean 'gate_up'?"),
        (block("activate"), [], "'activate' is itself"),
        (sequence(NORM | {"reads": "last"}, NORM | {"name": "last"}), [], "step 'norm': reads: 'last' is a later step"),
        (block("gate_up.z"), [], "'gate_up' has no tensor 'z'"),
        (block({"w": "gate_up"}), [], "reads.w: this step has no tensor 'w'"),
        (block(["gate_up"]), [], "reads: must name an earlier step"),
        (block(rows=100), [], "'x' is [100, 1536] of bf16, but 'gate_up.y' is [157, 1536] of bf16. To read a part"),
        (block({"step": "gate_up", "offset": 1}), [], "It reads past the end"),
        (block(dtype="fp16"), [], "Their types must be the same"),
        (block(rows=0), [], "step 'activate': problem.rows: must be"),
        (sequence(NORM, NORM | {"name": "Norm"}), [], "two steps are called 'Norm'"),
        (sequence(NORM | {"name": "a.b"}), [], "must be a word with no dot"),
        (sequence(), [], "must have 1 to 1,000 steps"),
        (sequence({"name": "a", "problem": {}}), [], "problem.steps[0].workload: required"),
        (sequence(step("inner", "sequence", steps=[NORM])), [], "a step is one launch"),
        (block(), ["--set", "mapping.activat.cores=2"], "there is no step of that name. Did you mean 'activate'?"),
        (block(), ["--set", "mapping.cores=2"], "Write mapping.STEP.cores"),
        (block(), ["--set", "mapping.activate=2"], "must be a table of that step's keys"),
        (block(), ["--set", "mapping.activate.core=2"], "step 'activate': mapping.core: unknown key"),
        (block(), ["--set", "problem.steps.down.problem.n=2"], "problem.steps.down: there is no step of that name"),
        (block(), ["--set", "problem.steps.activate.reads.x=a"], "so 'x' cannot be set within it"),
        (block(), ["--step", "down"], "none that ran is called 'down'"),
        (block(), ["--trace", "t.json", "--cores", "AIV99"], "no step has 'AIV99'"),
        (block(), ["--trace", "t.json", "--window", "900..999"], "is no stretch of steps"),
        (alone(block(), 1), ["--step", "x"], "--step: is for a sequence"),
    ],
)
def test_bad_input_is_named(table, more, message):
    outcome = cli("run", written("s.json", table), *more)
    assert (outcome.exit_code, "Traceback" in outcome.stderr) == (2, False)
    assert message in outcome.stderr


def test_studies_say_which_keys_a_sequence_has():
    written("s.json", block())
    assert (
        "Did you mean 'mapping.gate_up.scheduler'?" in cli("sweep", "s.json", "--vary", "mapping.scheduler=swat").stderr
    )
    assert "there is no step 'down'" in cli("sweep", "s.json", "--vary", "mapping.down.cores=2").stderr
    assert "Its steps are gate_up, activate" in cli("tune", "s.json").stderr
