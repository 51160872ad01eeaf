"""What holds for every workload."""

import json

import numpy as np
import pytest

import ascsim
from ascsim import lang as asc
from tests.support import grouped, matmul, rgdr, scenario

TABLES = [
    rgdr(),
    rgdr("310P3"),
    rgdr("310P3", {"kernel": "v310"}),
    matmul("950PR"),
    matmul(mapping={"scheduler": "blocked"}),
    grouped("950PR", dtype="mxfp4", trans_b=True),
    grouped(dtype="int8", dequant="per_token", mapping={"cores": 2}),
    scenario("layer_norm", "910B1", {"cols_per_tile": 128}, rows=9, cols=333, dtype="bf16"),
    scenario("rope", "310P3", rows=40, cols=70, dtype="fp16"),
    scenario("elementwise", "910B1", {"tile_elems": 256, "cores": 2}, op="add", shape=[30_001], dtype="fp16"),
]


@pytest.mark.parametrize("table", TABLES)
def test_timing_is_the_same_with_values(table):
    """With values nothing is replayed, so this also shows that replay changes nothing."""
    timed, computed = ascsim.run(table), ascsim.run(table, verify=True)
    for a, b in zip(timed.timeline.cores, computed.timeline.cores, strict=True):
        np.testing.assert_array_equal(a.end, b.end)


@pytest.mark.parametrize("table", TABLES)
def test_the_resolved_mapping_gives_the_same_run(table):
    report = json.loads(json.dumps(ascsim.run(table).to_dict(), allow_nan=False))
    again = ascsim.run(table | {"mapping": report["mapping"]}).to_dict()
    assert (again["cycles"], again["mapping"]) == (report["cycles"], report["mapping"])


@pytest.mark.parametrize(
    ("table", "call"), [(TABLES[0], "sub"), (TABLES[1], "add"), (TABLES[3], "load_tile"), (TABLES[7], "sqrt")]
)
def test_verification_fails_without_an_instruction(table, call, monkeypatch):
    monkeypatch.setattr(asc, call, lambda *args, **kwargs: None)
    result = ascsim.run(table, verify=True)
    assert not result.verification.passed
    with pytest.raises(ascsim.KernelError, match="verification failed"):
        result.raise_for_errors()
