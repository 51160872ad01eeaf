"""The built-in kernels use only what their chip has, whichever figures of it are changed."""

from itertools import permutations

import pytest

import ascsim
from tests.support import matmul, scenario

SOFTMAX = scenario("softmax", "310P3", rows=20, cols=100, dtype="fp16")
TO_BF16 = {"dtype": "int8", "dequant": "per_channel", "out_dtype": "bf16"}
TYPES = ["fp32", "fp16", "int32", "int8", "uint8", "int64", "bool"]
CASTS = [
    scenario("elementwise", chip, op="cast", shape=[100], dtype=source, out_dtype=target)
    for chip in ("310P3", "910B1", "950PR")
    for source, target in permutations(TYPES + ["bf16"] * (chip != "310P3"), 2)
]
WITH_BF16 = {"cast_types": [*ascsim.load_chip("310P3").cast_types, "bf16"]}


@pytest.mark.parametrize(
    "table",
    [
        *CASTS,
        SOFTMAX,
        SOFTMAX | {"hardware": {"split_cores": True}},
        scenario("rms_norm", "310P3", rows=20, cols=100, dtype="bf16") | {"hardware": WITH_BF16},
        matmul(n=24, bias=True),
        matmul(**TO_BF16) | {"hardware": {"register_vector": True}},
        matmul("950PR", {"aiv_per_aic": 0}, **TO_BF16),
        matmul("950PR", {"aiv_per_aic": 0}, **TO_BF16) | {"hardware": {"register_vector": False}},
    ],
    ids=lambda table: " ".join(map(str, [table["workload"], table["chip"], *table["problem"].values()])),
)
def test_it_verifies_with_no_finding(table):
    result = ascsim.run(table, verify=True)
    assert (result.findings, result.verification.passed) == ((), True)


def test_fixpipe_on_a2_cannot_dequantise_to_bf16():
    with pytest.raises(ascsim.ScenarioError, match=r"aiv_per_aic: .*cannot turn int32 into bf16"):
        ascsim.run(matmul("910B1", {"aiv_per_aic": 0}, **TO_BF16))
