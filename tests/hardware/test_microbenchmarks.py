"""Every published time of a single instruction or a plain copy, against the shipped chips, fitted figures included."""

import tomllib
from typing import NamedTuple

import pytest

from tests.support import ROOT
from tests.support.microbench import ROWS, times
from tests.support.microbench.harness import NoSuchPath

_LISTED = tomllib.loads((ROOT / "tests/data/microbench_misses.toml").read_text())
MISSES = {name: error / 100 for group in _LISTED["misses"] for name, error in group["percent"].items()}
_DRIFT = 0.05  # of the simulated time, which a new fit may add to a listed miss


class Tolerance(NamedTuple):
    share: float
    cycles: float = 0


def tolerance(row):
    params = row["params"]
    if row["timing_kind"] == "vendor_model":
        return Tolerance(0.15, 2)
    if "traffic" in params:  # its kernel is not published
        return Tolerance(0.2)
    if row["op"] == "empty_kernel" or (row["op"] == "dma" and "GM" in (params["src"], params["dst"])):
        return Tolerance(0.15)
    return Tolerance(0.1) if row["id"].startswith("devkit") else Tolerance(0.05, 1.1)


@pytest.mark.parametrize("name", sorted(ROWS.keys() - MISSES.keys() - set(_LISTED["no_such_path"])))
def test_a_row_is_met(name):
    (simulated, measured), (share, cycles) = times(name), tolerance(ROWS[name])
    assert simulated == pytest.approx(measured, rel=share, abs=cycles)


@pytest.mark.parametrize("name", MISSES)
def test_a_listed_miss_gets_no_worse(name):
    (simulated, measured), listed = times(name), MISSES[name]
    assert abs(simulated / measured - 1) <= abs(listed) + _DRIFT * (1 + listed)


@pytest.mark.parametrize("name", _LISTED["no_such_path"])
def test_a_path_that_is_not_modelled_is_refused(name):
    with pytest.raises(NoSuchPath):
        times(name)


def test_no_row_is_left_out():
    assert len(ROWS) == 458
    assert all(group["reason"] for group in _LISTED["misses"])
