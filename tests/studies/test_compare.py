import csv
import tracemalloc
from pathlib import Path

import pytest

import ascsim
from ascsim.studies.profiles.capture import read_capture
from tests.support import ROOT, matmul

HEADER = [
    "Op Name", "OP Type", "Task Duration(us)", "Input Shapes", "Input Data Types", "Input Formats", "Output Shapes",
    "Output Data Types", "aic_mac_time(us)", "aic_mte2_time(us)",
]  # fmt: skip
MATMUL = [
    "mm",
    "MatMulV2",
    "90.500",
    '"200,384;320,384"',
    "FLOAT16;FLOAT16",
    "ND;ND",
    '"200,320"',
    "FLOAT16",
    "1.5",
    "60.25",
]


def task(operator, shapes, dtypes, out, out_dtype="FLOAT16", formats="ND", us="20.25"):
    return ["x", operator, us, f'"{shapes}"', dtypes, formats, f'"{out}"', out_dtype, "0", "0"]


def quantised(version, optional_shapes):
    return task(f"QuantBatchMatmul{version}", f"128,512;512,1024;{optional_shapes}", "INT8;INT8", "128,1024")


def capture(*rows, header=HEADER, name="op_summary.csv"):
    with open(name, "w", newline="") as file:
        csv.writer(file).writerows([header, *rows])
    return name


def test_one_row_for_each_operator_and_shape_ranked_by_saving():
    norm = task("RmsNorm", "4,8,128;128", "DT_BF16;DT_BF16", "4,8,128;4,8,1", "DT_BF16;FLOAT")
    skipped = (
        task("Sort", "8", "FLOAT", "8"),
        task("ClipByValue", "8,8;8;8", "FLOAT;FLOAT;FLOAT", "8,8"),
        task("Sort", "8", "FLOAT", "8", us="N/A"),
    )
    found = ascsim.compare(capture(norm, MATMUL, *skipped, MATMUL), "910B1", jobs=1)
    first, second = found.rows
    assert (first["operator"], first["calls"], first["measured_us"], first["measured_pipe"]) == (
        "MatMulV2",
        2,
        90.5,
        "mte2",
    )
    assert first["simulated_us"] == ascsim.run(matmul(trans_b=True)).duration_us
    assert first["saving_us"] == 2 * (90.5 - first["simulated_us"])
    assert second["scenario"]["problem"] == {"rows": 32, "cols": 128, "dtype": "bf16"}
    assert {each["reason"] for each in found.skipped} == {
        "no workload models this operator", "bounds that are tensors are not modelled", "no duration was recorded",
    }  # fmt: skip
    found.write_measurements("rows.jsonl")
    assert [row["predicted_us"] for row in ascsim.validate("rows.jsonl", jobs=1).rows] == [
        r["simulated_us"] for r in found.rows
    ]


@pytest.mark.parametrize(
    ("row", "expected"),
    [
        (
            task("MatMulV3", "64,32;64,48;48", "FLOAT16;FLOAT16;FLOAT", "32,48"),
            {"m": 32, "k": 64, "trans_a": True, "trans_b": False, "bias": True},
        ),
        (
            task("MatMul", "32,64;3,4,16,16", "FLOAT16;FLOAT16", "32,48", formats="FORMAT_ND;FRACTAL_NZ"),
            {"format_b": "NZ", "n": 48, "trans_b": False},
        ),
        (task("BatchMatMulV2", "2,16,32;2,32,48", "FLOAT16;FLOAT16", "2,16,48"), {"group_list": [16, 16]}),
        (
            task("GroupedMatmul", "10,64;4,64,32;;;;;;4;10", "INT8;INT8;;;;;;INT64;FLOAT", "10,32"),
            {"group_list": [3, 3, 2, 2], "dequant": "per_token"},
        ),
        (quantised("V4", ";128;1024"), {"bias": False, "dequant": "per_token"}),
        (quantised("V4", "1024;;1024"), {"bias": True, "dequant": "per_channel"}),
        (quantised("V4", ";1;1024"), {"bias": False, "dequant": "per_channel"}),
        (quantised("V3", "1024;;;128"), {"bias": False, "dequant": "per_token"}),
        (quantised("V3", "1024;;1024"), {"bias": True, "dequant": "per_channel"}),
        (
            task("MatMulV3", "128,512;64,32,16,16", "FLOAT16;FLOAT16", "128,1024", formats="ND;FRACTAL_NZ_C0_16"),
            {"format_b": "NZ", "n": 1024, "k": 512, "trans_b": False},
        ),
        (
            task("MatMulV3", "128,512;32,32,16,32", "INT8;INT8", "128,1024", "INT32", "ND;FRACTAL_NZ_C0_32"),
            {"format_b": "NZ", "n": 1024, "k": 512, "trans_b": False},
        ),
        (
            task("MatMulV2", "128,1,16,16;128,4,16,16", "FLOAT16;FLOAT16", "2,64", formats="FRACTAL_NZ;FRACTAL_NZ"),
            {"format_a": "NZ", "m": 2, "n": 64, "k": 2048, "trans_a": False, "trans_b": True},
        ),
        (task("MatMulCommon", "32,64;48,64", "FLOAT16;FLOAT16", "32,48"), {"m": 32, "n": 48, "trans_b": True}),
        (task("BatchMatMulNd", "2,16,32;2,32,48", "FLOAT16;FLOAT16", "2,16,48"), {"group_list": [16, 16]}),
        (task("SwiGlu", "8,256", "FLOAT16", "8,128"), {"rows": 8, "cols": 128}),
        (task("Cast", "8,8", "FLOAT", "8,8"), {"op": "cast", "dtype": "fp32", "out_dtype": "fp16"}),
        (
            task("RecurrentGatedDeltaRule", "4,1,64;4,1,64;4,2,32;4,2;8,2,32,64;3;4;4,2", "DT_BF16;" * 5, "4,2,32"),
            {"seq_lens": [2, 2], "nv": 2},
        ),
    ],
)
def test_problems_follow_from_shapes(row, expected):
    (found,) = ascsim.compare(capture(row), "910B1", jobs=1).rows
    assert {key: found["scenario"]["problem"][key] for key in expected} == expected


@pytest.mark.parametrize(
    ("row", "out_format", "words"),
    [
        (task("SoftmaxV2", "4,4,16,16", "FLOAT16", "4,4,16,16", formats="FRACTAL_NZ"), "FRACTAL_NZ", "FRACTAL_NZ"),
        (task("SwiGlu", "1,2,8,8,16", "FLOAT16", "1,1,8,8,16", formats="NC1HWC0"), "NC1HWC0", "format NC1HWC0"),
        (task("RmsNorm", "64,64;64", "FLOAT16;FLOAT16", "4,4,16,16"), "FRACTAL_NZ", "format FRACTAL_NZ"),
        (task("MatMul", "16,16;1,1,16,16", "FLOAT16;FLOAT16", "16,16", formats="ND;FRACTAL_Z"), "ND", "FRACTAL_Z"),
        (quantised("V4", ";128,4;4,8"), "ND", "vary along k"),
        (quantised("V5", ";128;1024"), "ND", "no workload"),
    ],
)
def test_what_would_be_misread_is_skipped_with_the_cause(row, out_format, words):
    found = ascsim.compare(capture([*row, out_format], header=[*HEADER, "Output Formats"]), "910B1", jobs=1)
    assert not found.rows
    assert words in found.skipped[0]["reason"]


def test_pipe_times_of_a_chip_with_one_kind_of_core():
    row = [*task("Gelu", "8,8", "FLOAT16", "8,8")[:-2], "1.5", "9.25"]
    (found,) = ascsim.compare(capture(row, header=[*HEADER[:-2], "vec_time(us)", "mte2_time(us)"]), "310P3").rows
    assert (found["measured_pipe"], found["measured_pipes"]) == ("mte2", {"vec_us": 1.5, "mte2_us": 9.25})


def test_corrupt_counters_are_distrusted():
    (found,) = ascsim.compare(capture([*MATMUL[:-1], "900000.0"]), "910B1", jobs=1).rows
    assert (found["measured_us"], found["measured_pipe"]) == (90.5, None)


@pytest.mark.parametrize(
    ("rows", "header", "words"),
    [
        ([MATMUL], [*HEADER[:2], "Speed", *HEADER[3:]], "has no column 'Task Duration"),
        ([], HEADER, "no tasks"),
        ([MATMUL, task("Add", "8", "FLOAT", "8", us="fast")], HEADER, "line 3: the duration 'fast'"),
        ([MATMUL, task("Add", "8", "FLOAT", "8", us="2,5")], HEADER, "decimal point and some a decimal comma"),
    ],
)
def test_bad_captures(rows, header, words):
    with pytest.raises(ascsim.ScenarioError, match=words):
        read_capture(capture(*rows, header=header))


def test_a_capture_is_streamed():
    path = capture(*[MATMUL] * 60_000)
    tracemalloc.start()
    (calls,) = read_capture(path).values()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert len(calls.durations_us) == 60_000
    assert peak < Path(path).stat().st_size


def test_a_real_capture():
    path = ROOT.parent / "shared/samples/profiler/kernel_details.csv"
    if not path.exists():
        pytest.skip("real captures are not distributed with ascsim")
    report = ascsim.compare(path, "910B4", l2="model", jobs=1).to_dict()  # the products' inputs were in L2
    products = [row for row in report["rows"] if row["operator"] == "MatMulV3"]
    assert (report["tasks"], len(products), report["warnings"]) == (400, 4, [])
    assert report["covered_share"] >= 0.9
    assert all(row["simulated_us"] == pytest.approx(row["measured_us"], rel=0.15) for row in products)
