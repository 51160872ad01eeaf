"""The ascendc workload, on the starters that `example` writes."""

import json
from pathlib import Path

import numpy as np
import pytest

import ascsim
from tests.support import cli, codes

SMALL = [
    *({"name": name, "shape": [20_000], "dtype": "fp32"} for name in "xy"),
    {"name": "z", "shape": [20_000], "dtype": "fp32", "role": "output"},
    *(2.5, 20_000, "$tile"),
]


@pytest.fixture
def axpy():
    assert cli("example", "axpy").exit_code == 0
    return lambda **changes: ascsim.Scenario.load(
        "axpy.toml", {"problem.args": SMALL, "mapping.cores": 2} | {k.replace("__", "."): v for k, v in changes.items()}
    )


def edit(old, new):
    Path("axpy.cpp").write_text(Path("axpy.cpp").read_text().replace(old, new))


def test_verification_sees_a_fault_in_the_source(axpy):
    assert ascsim.run(axpy(), verify=True).to_dict()["verification"]["passed"]
    edit("Add(z, z, y, count)", "Sub(z, z, y, count)")
    assert not ascsim.run(axpy(), verify=True).to_dict()["verification"]["passed"]


def test_the_starter_program_passes(axpy):
    result = cli("exec", "axpy_main.cpp", "--chip", "910B3")
    assert (result.exit_code, result.stdout[:9]) == (0, "right, in")


def test_a_constant_changes_the_kernel(axpy):
    plans = [ascsim.plan(axpy(mapping__constants__BUFFER_NUM=n, mapping__args__tile=8000)) for n in (2, 3)]
    assert [plan.to_dict()["memory"]["UB"]["needed_bytes"] for plan in plans] == [192_000, 288_000]
    assert list(map(codes, plans)) == [[], ["ub-overflow"]]


def test_a_sweep_runs_again_when_an_included_file_has_changed(axpy):
    Path("outer.cpp").write_text('#include "axpy.cpp"')

    def times():
        grid = "--vary", "mapping.args.tile=1024,4096", "--set", "problem.source=outer.cpp"
        result = cli("sweep", "axpy.toml", *grid, "--journal", "rows.jsonl", "--jobs", 1, "--json")
        assert result.exit_code == 0, result.output
        return [row["duration_us"] for row in json.loads(result.stdout)["rows"]]

    before = times()
    assert before == times()
    assert before[0] != before[1]
    edit("Add(z, z, y, count);", "for (int i = 0; i < 20; ++i) Add(z, z, y, count);")
    assert all(new > old for new, old in zip(times(), before, strict=True))


def test_tuning_passes_over_a_tile_that_overflows(axpy):
    tuned = ascsim.tune(axpy(), jobs=1, vary={"mapping.args.tile": [64, 2048, 10_000]})
    assert tuned.best["choices"] == {"args.tile": 2048}


def test_a_saved_result_opens_without_the_source(axpy):
    result = ascsim.run(axpy())
    result.save("axpy.ascsim")
    Path("axpy.cpp").unlink()
    assert ascsim.Result.load("axpy.ascsim").to_dict() == result.to_dict()


def test_values_come_from_the_scenario_or_a_file(axpy):
    np.arange(20_000, dtype=np.float32).tofile("x.bin")
    args = [SMALL[0] | {"file": "x.bin"}, SMALL[1] | {"values": 1}, *SMALL[2:]]
    Path("own.py").write_text("import numpy\ndef ramp(): return 2.5 * numpy.arange(20_000) + 1")
    result = ascsim.run(axpy(problem__args=args, problem__reference="own:ramp"), verify=True)
    assert result.to_dict()["verification"]["passed"]


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"problem__args": SMALL[:-1]}, "axpy takes 6 arguments"),
        ({"problem__args": [*SMALL[:4], -1, "$tile"]}, "argument 'n' of axpy: is uint64, which cannot hold -1"),
        ({"problem__args": [*SMALL[:4], "$n", "$tile"]}, r"problem.args\[4\]: mapping.args has no 'n'"),
        ({"mapping__args__tiles": 1}, "mapping.args.tiles: has no effect"),
        ({"problem__source": "apxy.cpp"}, "apxy.cpp"),
        ({"problem__reference": "axpy_reference:apxy"}, "has no function 'apxy'"),
    ],
)
def test_a_mistake_is_named(axpy, changes, words):
    with pytest.raises(ascsim.ScenarioError, match=words):
        ascsim.run(axpy(**changes), verify=True)
