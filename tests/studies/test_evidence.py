"""Validation, calibration, and the accuracy that CI holds us to."""

import json
from collections import defaultdict
from pathlib import Path

import pytest

import ascsim
from ascsim.studies.measurements import read_measurements
from tests.support import ROOT, cli, rgdr, scenario


def row(name, table=None, us=10, **rest):
    return {"id": name, "scenario": table or rgdr(), "measured": {"duration_us": us}} | rest


def save(*rows, name="rows.jsonl"):
    Path(name).write_text("".join(json.dumps(each) + "\n" for each in rows))
    return name


@pytest.mark.parametrize(
    ("suite", "rows", "median", "p90"),
    [
        ("known_tiling", 37, 0.145, 0.35),
        ("rgdr", 21, 0.02, 0.065),
        ("library", 117, 0.09, 0.335),
        ("attention", 24, 0.15, 0.28),
        ("layer_operators", 46, 0.165, 0.445),
    ],
)
def test_accuracy_on_the_quick_rows_gets_no_worse(suite, rows, median, p90, quick):
    found = quick["summary"][suite]
    assert (found["rows"], found["failed"]) == (rows, 0)
    assert found["median_error"] <= median
    assert found["p90_error"] <= p90


@pytest.fixture(scope="module")
def quick():
    return ascsim.validate(quick=True, jobs=1).to_dict()


def test_the_errors_that_reports_quote_are_current(quick):
    groups = json.loads((ROOT / "models/accuracy.json").read_text())["groups"]
    quoted = {(g["family"], g["chip"]): g["held_out_errors"] for g in groups}
    for each in (each for each in quick["rows"] if each["held_out"]):
        assert round(abs(each["error"]), 4) in quoted[each["family"], each["chip"]], "run benchmarks/accuracy.py"


def test_the_order_of_published_optimisations():
    for series in ("mxfp4/8448x4096x4096", "quant_gmm/a2", "aswt/1024x2368", "aswt/2208"):
        order = ascsim.validate(match=series, jobs=1).to_dict()["order"]
        assert order["right"] == order["pairs"] > 0, series


def test_the_split_keeps_each_series_whole():
    sides = defaultdict(set)
    for each in read_measurements():
        sides[each.series or each.id].add(each.held_out)
    assert set(map(frozenset, sides.values())) == {frozenset([True]), frozenset([False])}


def test_reports_say_how_far_to_trust_them():
    validated, lite = (
        ascsim.run(rgdr(chip, {"kernel": k})).to_dict()["accuracy"] for chip, k in (("910B3", "fla"), ("310P3", "lite"))
    )
    assert validated["validated"]
    assert f"{validated['median_error']:.1%}" in validated["note"]
    assert (lite["validated"], lite["median_error"]) == (False, None)
    assert "no published timing" in lite["note"]
    assert "(fla kernel)" in ascsim.run(rgdr("910B3", {"kernel": "a2"})).to_dict()["accuracy"]["note"]


def test_errors_order_and_misses_on_paper():
    us = ascsim.run(rgdr()).duration_us
    rows = row("a", us=us / 1.1, series="s"), row("b", rgdr(dv=16), us=2 * us, series="s"), row("c", rgdr(nv=3))
    report = ascsim.validate(save(*rows), jobs=1).to_dict()
    assert [each["error"] for each in report["rows"]][::2] == [pytest.approx(0.1), 1]
    assert "multiple of nk" in report["rows"][2]["failure"]
    assert (report["summary"]["user"]["failed"], report["order"]) == (1, {"pairs": 1, "right": 0})
    assert report["series"][0]["regret"] == pytest.approx(1.2)


@pytest.mark.parametrize(
    ("bad", "words"),
    [
        (row("a"), "line 2: 'a': duplicate id"),
        (row("b", us=0), "'b': measured.duration_us: must be a positive"),
        (row("b") | {"measured": {}}, "'b': measured.duration_us: required"),
        (row("b", rgdr("999")), "'b': chip: unknown chip"),
    ],
)
def test_damaged_evidence_is_refused_by_name(bad, words):
    with pytest.raises(ascsim.ScenarioError, match=words):
        ascsim.validate(save(row("a"), bad))


def test_calibration_recovers_a_slower_board():
    def timed(count):
        table = scenario("elementwise", "910B1", op="add", shape=[count], dtype="fp32")
        return row(
            str(count), table, ascsim.run(table | {"hardware": {"dram_gb_per_s": 1250, "launch_us": 2.5}}).duration_us
        )

    fitted = save(*(timed(count << shift) for count in (1000, 1500) for shift in (0, 3, 7, 11)))
    unseen, before = save(timed(300), timed(5_000_000), name="unseen.jsonl"), Path(fitted).read_bytes()
    assert cli("calibrate", fitted, "--out", "board.toml", "--jobs", 1).exit_code == 0
    old, new = (
        ascsim.validate(unseen, chip=chip, jobs=1).to_dict()["summary"]["user"] for chip in (None, "board.toml")
    )
    assert new["median_error"] < 0.06 < 0.15 < old["median_error"]
    assert Path(fitted).read_bytes() == before
    assert "is an input" in cli("calibrate", fitted, "--chip", "board.toml", "--out", "board.toml").stderr
