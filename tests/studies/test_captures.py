"""A capture as a whole: its folder, its totals, its chip and its order."""

import json
from importlib import import_module
from pathlib import Path

import pytest

import ascsim
from tests.studies.test_compare import HEADER, MATMUL, capture, task
from tests.support import cli

UNKNOWN = task("Unheard", "8", "FLOAT", "8", us="9.5")
COUNTED = [
    *HEADER,
    "Task Type",
    "Block Dim",
    "aicore_time(us)",
    "aic_total_cycles",
    "aiv_time(us)",
    "aiv_total_cycles",
    "cube_utilization(%)",
]


def test_the_covered_share_leaves_communication_out():
    rows = [[*MATMUL, "AI_CORE"], [*UNKNOWN, "AI_CORE"]]
    rows += [
        [*task(name, "", "", "", us="300"), unit] for name, unit in (("hcom_allReduce_", ""), ("Send", "COMMUNICATION"))
    ]
    rows += [[*task("MoeDistributeDispatchV2", "8", "FLOAT", "8", us="300"), "AI_VECTOR_CORE"]]
    rows += [[*task("Cast", "8", "FLOAT", "8", us="81"), "AI_CPU"]]
    path = capture(*rows, header=[*HEADER, "Task Type"])
    report = ascsim.compare(path, "910B1", jobs=1).to_dict()
    assert (report["total_us"], report["communication_us"], report["covered_share"]) == (1081, 900, 0.5)
    assert any("AI CPU" in each["reason"] for each in report["skipped"])
    assert all(part in cli("compare", path, "--chip", "910B1", "--jobs", "1").stdout for part in ("1,081.00", "50.0 %"))


@pytest.mark.parametrize("name", ["GeluV2", "gelu_3", "GeluV310", "Gelu_mix_aiv_0"])
def test_a_name_is_known_whatever_its_version_or_variant(name):
    assert ascsim.compare(capture(task(name, "8,8", "FLOAT16", "8,8")), "910B1", jobs=1).covered_share == 1


def folder(*names):
    for name in names:
        Path("prof", name).parent.mkdir(parents=True, exist_ok=True)
        capture(MATMUL, name=f"prof/{name}")
    Path("prof").mkdir(exist_ok=True)
    return "prof"


@pytest.mark.parametrize(
    ("names", "tasks", "warnings"),
    [
        (["PROF_1/out/op_summary_20260101.csv", "PROF_1/out/op_statistic_20260101.csv"], 1, 0),
        (["ASCEND_PROFILER_OUTPUT/kernel_details.csv", "PROF_1/out/op_summary_20260101.csv"], 1, 0),
        ([f"out/op_summary_slice_{n}_20260101.csv" for n in (0, 1, 10)], 3, 0),
        (["kernel_details.csv", "op_summary.csv"], 1, 1),
    ],
)
def test_a_folder_gives_its_one_capture(names, tasks, warnings):
    report = ascsim.compare(folder(*names), "910B1", jobs=1).to_dict()
    assert (report["tasks"], len(report["warnings"])) == (tasks, warnings)


@pytest.mark.parametrize(
    ("names", "words"),
    [
        ([], "has no kernel_details.csv or op_summary"),
        (["rank0/kernel_details.csv", "rank1/kernel_details.csv"], "holds 2 captures.*rank0"),
        (["r0/ASCEND_PROFILER_OUTPUT/kernel_details.csv", "r1/PROF_1/op_summary_1.csv"], "holds 2 captures"),
        (["op_summary_slice_0_1.csv", "op_summary_slice_0_2.csv"], "holds 2 captures"),
    ],
)
def test_a_folder_of_none_or_several_is_refused(names, words):
    with pytest.raises(ascsim.ScenarioError, match=words):
        ascsim.compare(folder(*names), "910B1")


def on_cube(blocks, mhz, cores=None):
    """The cores run for 80 of the task's 90.5 µs."""
    utilisation = f"{100 * blocks * 80 / 90.5 / cores:.3f}" if cores else "N/A"
    return [*MATMUL, "AI_CORE", blocks, 80, blocks * 80 * mhz, 0, 0, utilisation]


def on_vector(blocks, mhz, waves=1):
    return [*UNKNOWN, "AI_VECTOR_CORE", blocks, 0, 0, 8, blocks * 8 * mhz // waves, 0]


@pytest.mark.parametrize(
    ("rows", "chip", "words"),
    [
        ([on_cube(20, 1650), on_vector(40, 1650)], "910B4", None),
        ([on_cube(20, 1650), on_vector(40, 1650)], "910B3", ["1,650 MHz, where Ascend910B3 has 1,800", "Ascend910B4"]),
        ([on_cube(20, 1800)], "910B2", ["use 20 cube cores, where Ascend910B2 has 24", "Try --chip Ascend910B3"]),
        ([on_vector(48, 1800)], "910B3", ["use 48 vector cores"]),
        ([on_cube(24, 1800)], "910B1", ["1,800 MHz"]),
        ([on_cube(10, 1080)], "310P3", ["use 10 cube cores", "1,080 MHz", "Try --chip Ascend310P1"]),
        ([on_cube(10, 1150)], "310P3", ["1,150 MHz", "No shipped chip fits"]),
        ([on_cube(4, 1800, cores=24)], "910B3", ["use 24 cube cores"]),
        ([on_cube(20, 1800, cores=24)], "910B2", None),  # a kernel that leaves cores idle
        ([on_cube(20, 1800), on_cube(24, 1800)], "910B2", None),
        ([on_vector(8, 1800)], "910B3", None),
        ([on_vector(400, 1800, waves=10)], "910B3", None),
        ([[*on_cube(24, 1650)[:-5], 90_000, 1, 0, 0, 0]], "910B3", None),  # corrupt counters
    ],
)
def test_a_capture_from_another_chip_draws_a_warning(rows, chip, words):
    warnings = ascsim.compare(capture(*rows, header=COUNTED), chip, jobs=1).warnings
    assert len(warnings) == bool(words)
    assert all(part in warnings[0] for part in words or ())


def activation(rows=200, cols=320):
    return task("SwiGlu", f"{rows},{cols}", "FLOAT16", f"{rows},{cols // 2}")


def test_in_order_takes_what_a_sequence_takes():
    rows = [[*activation(), "12.5"], [*MATMUL, "10.0"], [*activation(), "11.0"], [*UNKNOWN, "10.5"]]
    path = capture(*rows, header=[*HEADER, "Task Start Time(us)"])
    found = ascsim.compare(path, "910B1", in_order=True)
    by_name = {row["operator"]: {key: row["scenario"][key] for key in ("workload", "problem")} for row in found.rows}
    steps = [{"name": "first", **by_name["MatMulV2"]}]
    steps += [{"name": name, "reads": "first", **by_name["SwiGlu"]} for name in "ab"]
    expected = ascsim.run({"workload": "sequence", "chip": "910B1", "problem": {"steps": steps}}).duration_us
    assert (found.to_dict()["simulated_us"], found.warnings) == (pytest.approx(expected), [])
    assert expected < ascsim.compare(path, "910B1", jobs=1).to_dict()["simulated_us"]
    assert json.loads(cli("compare", path, "--chip", "910B1", "--in-order", "--json").stdout) == found.to_dict()


def test_in_order_a_weight_is_never_an_earlier_output():
    product = task("MatMulV2", "100,384;320,384", "FLOAT16;FLOAT16", "100,320")
    path = capture(activation(320, 768), product)
    times = [
        next(row["simulated_us"] for row in found.rows if row["operator"] == "MatMulV2")
        for found in (ascsim.compare(path, "910B1", in_order=ordered, jobs=1) for ordered in (False, True))
    ]
    assert times[0] == times[1]


def test_a_replay_that_is_cut_short_says_so(monkeypatch):
    monkeypatch.setattr(import_module("ascsim.studies.profiles.compare"), "MAX_REPLAYED", 2)
    found = ascsim.compare(capture(MATMUL, MATMUL, MATMUL, activation()), "910B1", in_order=True)
    assert "the first 2 of 4 tasks" in found.warnings[0]
    assert "in the order of the rows" in found.warnings[1]
    assert ([row["calls"] for row in found.rows], "first runs after" in found.skipped[0]["reason"]) == ([3], True)
    with pytest.raises(ascsim.ScenarioError, match="Leave out one"):
        ascsim.compare("op_summary.csv", "910B1", in_order=True, l2="warm")


@pytest.mark.parametrize(("us", "warnings"), [("2", 1), ("20", 0)])
def test_assumed_sizes_that_the_time_belies_draw_a_warning(us, warnings):
    padded = task("GroupedMatmul", "512,64;4,64,32;;;;;;4", "FLOAT16;FLOAT16", "512,32", us=us)
    assert len(ascsim.compare(capture(padded), "910B1", jobs=1).warnings) == warnings


def test_an_operator_past_the_limit_is_skipped_with_what_was_assumed():
    padded = task("GroupedMatmul", "512,64;4,64,32;;;;;;4", "FLOAT16;FLOAT16", "512,32")
    (skipped,) = ascsim.compare(capture(padded), "910B1", jobs=1, max_instructions=5).skipped
    assert all(part in skipped["reason"] for part in ("over the limit of 5", "spread evenly"))
