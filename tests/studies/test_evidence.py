"""Validation, calibration, and the accuracy that CI holds us to."""

import json
from collections import defaultdict
from pathlib import Path

import pytest

import ascsim
from ascsim.hardware.accuracy import shipped_timings
from ascsim.studies.coverage import timings_of
from ascsim.studies.measurements import read_measurements, shipped_measurements
from ascsim.studies.scores import GROUPS, errors
from tests.support import cli, rgdr, scenario


def row(name, table=None, us=10, **rest):
    return {"id": name, "scenario": table or rgdr(), "measured": {"duration_us": us}} | rest


def save(*rows, name="rows.jsonl"):
    Path(name).write_text("".join(json.dumps(each) + "\n" for each in rows))
    return name


@pytest.fixture(scope="module")
def quick(tmp_path_factory):
    """The launches under 40 µs, with only every other of the many vendor operators."""
    rows = [json.loads(line) for line in shipped_measurements().read_text("utf-8").splitlines()]
    rows = [each for n, each in enumerate(rows) if each["suite"] != "library" or n % 2]
    path = save(*rows, name=tmp_path_factory.mktemp("quick") / "rows.jsonl")
    return ascsim.validate(path, quick=True, jobs=1).rows


@pytest.mark.parametrize(
    ("group", "rows", "median", "p90"),
    [
        ("known tilings", 25, 0.025, 0.125),
        ("RGDR", 21, 0.02, 0.085),
        ("vendor operators", 80, 0.105, 0.32),
        ("attention", 24, 0.155, 0.26),
        ("other layer operators", 42, 0.115, 0.335),
        ("310P", 7, 0.08, 0.79),
    ],
)
def test_accuracy_on_the_quick_rows_gets_no_worse(group, rows, median, p90, quick):
    found = errors(list(filter(GROUPS[group], quick)))
    assert (found["rows"], found["failed"]) == (rows, 0)
    assert found["median_error"] <= median
    assert found["p90_error"] <= p90


def test_the_errors_that_reports_quote_are_current(quick):
    quoted = {(each.subject.family, each.source, each.shipped) for each in shipped_timings()}
    for each in (each for each in quick if not each["harness"]):
        ratio = round(each["measured_us"] / each["predicted_us"], 3)
        assert (each["family"], each["source"], ratio) in quoted, "run benchmarks/accuracy.py"


def test_the_errors_with_a_source_left_out_are_current():
    found = ascsim.validate(match="p310/p1/M", quick=True, leave_out_sources=True, jobs=1)
    timings = timings_of(found.rows, found.as_shipped.rows).values()
    assert any(each.left_out != each.shipped for each in timings)
    quoted = {(each.subject, each.left_out) for each in shipped_timings()}
    assert {(each.subject, round(each.left_out, 3)) for each in timings} <= quoted, "run benchmarks/accuracy.py"
    assert "source left out" in str(found)
    with pytest.raises(ascsim.ScenarioError, match="left out only of the shipped"):
        ascsim.validate(chip="910B1", leave_out_sources=True)


def test_the_order_of_published_optimisations():
    for series in ("mxfp4/8448x4096x4096", "quant_gmm/a2", "aswt/1024x2368", "aswt/2208"):
        order = ascsim.validate(match=series, jobs=1).to_dict()["order"]
        assert order["right"] == order["pairs"] > 0, series


def test_the_split_keeps_each_series_whole():
    sides = defaultdict(set)
    for each in read_measurements():
        sides[each.series or each.id].add(each.held_out)
    assert set(map(frozenset, sides.values())) == {frozenset([True]), frozenset([False])}


def test_a_fork_counts_with_its_origin():
    credits = "hicann/cann-samples: a.md", "Someone/cann-samples@0abc: b.md", "PyPI tool 1.0.9: c.csv", "my board", None
    rows = read_measurements(save(*(row(str(n), source=credit) for n, credit in enumerate(credits))))
    assert [each.source for each in rows] == ["cann-samples", "cann-samples", "tool", "my board", None]


def test_errors_order_and_misses_on_paper():
    us = ascsim.run(rgdr()).duration_us
    rows = row("a", us=us / 1.1, series="s"), row("b", rgdr(dv=16), us=2 * us, series="s"), row("c", rgdr(nv=3))
    found = ascsim.validate(save(*rows), jobs=1)
    report, groups = found.to_dict(), found.accuracy_table()["groups"]
    assert sum(group["fitted_rows"] + len(group["held_out_errors"]) for group in groups) == 3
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
