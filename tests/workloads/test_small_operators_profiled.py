"""How the small operators of a profile are read."""

import pytest

import ascsim
from ascsim.studies.profiles.capture import Signature
from ascsim.studies.profiles.operators import translate
from ascsim.workloads.profiled import Skip
from tests.support import scenario

HALVES = "FLOAT16;" * 5


def read(operator, shapes, out_shapes, dtypes=HALVES, out_dtypes="FLOAT16", formats=""):
    fields = {
        "shapes": shapes,
        "out_shapes": out_shapes,
        "dtypes": dtypes,
        "out_dtypes": out_dtypes,
        "formats": formats,
    }
    return translate(Signature(operator=operator, **fields))


@pytest.mark.parametrize(
    ("row", "expected"),
    [
        (("Mul", "40,1;64", "40,64"), {"op": "mul", "shape": [40, 1], "y_shape": [64]}),
        (("Add", "2,64;", "2,64", "FLOAT;FLOAT16", "FLOAT"), {"y_shape": [], "y_dtype": "fp16"}),
        (("GreaterEqual", "35", "35", "INT64", "BOOL"), {"op": "greater_equal", "y_shape": [], "out_dtype": "bool"}),
        (("SelectV2", "8,8", "8,8", "BOOL", "INT64"), {"shape": [], "mask_shape": [8, 8], "dtype": "int64"}),
        (("MaskedFill", "8,64;8,1", "8,64", "FLOAT16;BOOL"), {"op": "select", "y_shape": [], "mask_shape": [8, 1]}),
        (("ClipByValueV2", "2;;", "2"), {"op": "clip"}),
        (("SoftplusV2", "2,32", "2,32"), {"op": "softplus"}),
        (("Fill", "1;", "128", "INT64;FLOAT16"), {"op": "fill", "shape": [128], "dtype": "fp16"}),
        (("Range", ";;", "50", "DOUBLE;DOUBLE;DOUBLE", "INT32"), {"op": "range", "dtype": "int32"}),
        (("TensorMove", "4,8", "4,8"), {"op": "move"}),
        (("StridedSlice", "4,8,32;3;3;3", "4,32"), {"op": "slice", "out_shape": [4, 1, 32]}),
        (("ConcatD", "2,4,16;2,4,48", "2,4,64"), {"axis": 2, "sizes": [16, 48]}),
        (("ConcatV2", "3;5;1", "8"), {"axis": 0, "sizes": [3, 5]}),
        (("Pack", "4,8;4,8;4,8", "4,3,8"), {"axis": 1, "sizes": [1, 1, 1]}),
        (("SplitV", "4,96;3;1", "4,64"), {"op": "split", "axis": 1, "sizes": [64, 16, 16]}),
        (("Split", "1;4,96", "4,32"), {"shape": [4, 96], "sizes": [32, 32, 32]}),
        (("Tile", "2,16;2", "6,16"), {"shape": [1, 2, 1, 16], "out_shape": [3, 2, 1, 16]}),
        (("RepeatInterleaveV2", "2,16;1", "6,16"), {"shape": [2, 1, 16, 1], "out_shape": [2, 3, 16, 1]}),
        (("Transpose", "2,8,8,32;4", "2,8,8,32"), {"axes": [0, 2, 1, 3]}),
        (("Transpose", "64,1,4;3", "1,4,64"), {"shape": [64, 4], "axes": [1, 0]}),
        (("TransData", "2,40", "3,1,16,16"), {"op": "to_nz", "shape": [2, 40]}),
        (("TransData", "1,1,16,16", "2,1", HALVES, "FLOAT16", "FRACTAL_NZ"), {"op": "from_nz", "shape": [2, 1]}),
        (("GatherV2", "100,32;1,7;1", "1,7,32"), {"op": "gather", "shape": [100, 32], "indices": 7}),
        (("Index", "100,32;1;2;7", "7,32"), {"op": "gather", "indices": 7}),
        (("ScatterPaKvCache", "3,2,16;5,8,2,16;3;3,2,32;5,8,2,32", "5,8,2,16"), {"slots": 40, "y_shape": [3, 2, 32]}),
        (("ReshapeAndCache", "3,2,16;3,2,32;5,8,2,16;5,8,2,32;3", "5,8,2,16"), {"slots": 40, "y_shape": [3, 2, 32]}),
        (("ScatterNdUpdate", "5,8,32;3,2;3,32", "5,8,32"), {"shape": [3, 32], "slots": 40}),
    ],
)
def test_a_problem_follows_from_the_shapes_and_runs(row, expected):
    found = read(*row)
    assert {key: found.problem[key] for key in expected} == expected
    assert ascsim.plan(scenario(found.workload, "910B1", **found.problem)).program.counts.sum()


@pytest.mark.parametrize(
    ("row", "words"),
    [
        (("Add", "4,8;3", "4,8"), "not those of this operator"),
        (("Transpose", "4,8;2", "4,9"), "not those of this operator"),
        (("ClipByValue", "4,8;4,8;", "4,8"), "bounds that are tensors"),
        (("GatherV2", "4,100;7;1", "4,7"), "along the first axis"),
        (("TransData", "1,32,8,8", "1,2,8,8,16"), "between ND and FRACTAL_NZ"),
        (("ScatterPaKvCache", "3,2,16;5,2,8,16;3", "5,2,8,16"), "only a cache of"),
    ],
)
def test_what_is_not_modelled_is_skipped_with_its_reason(row, words):
    with pytest.raises(Skip, match=words):
        read(*row)
