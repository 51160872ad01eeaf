"""What changed between two results. Times on the paper chip: a transfer of 8,000 floats takes 1 µs."""

import json
import re
from pathlib import Path
from xml.etree import ElementTree

import pytest
from attrs import evolve
from hypothesis import given
from hypothesis import strategies as st

import ascsim
from ascsim import plots
from ascsim.reports.diff.alignment import File, FilePair
from tests.support import ROOT, cli, own, rgdr, scenario, written
from tests.support.edits import HANGING, KERNEL, PADDING, RACY, SET, WAIT, launched

HALVED = KERNEL.replace("x, 8000", "x, 4000")
MISALIGNED = "    asc.duplicate(tile[8001:], 0, 8)\n"


def report(a, b, **options):
    return ascsim.diff(a, b, **options).to_dict()


def numbers(row):
    return tuple(location and int(location.rpartition(":")[2]) for location in row["location"])


def statuses(a, b):
    return [(row["status"], row["code"]) for row in report(a, b)["findings"]]


def without_text(result):
    return evolve(result, plan=evolve(result.plan, sources={}))


def lasting(duration_us):
    """The same kernel, behind a launch that brings it to this time."""
    kernel_us = launched(KERNEL).duration_us
    return launched(KERNEL, hardware={"launch_us": duration_us - kernel_us})


@pytest.mark.parametrize("name", ["kernel.py", "copy/kernel.py", "copy/faster.py"])
@pytest.mark.parametrize("keep", [lambda result: result, without_text], ids=["text", "no text"])
def test_time_is_traced_to_a_line_that_an_edit_has_shifted(name, keep):
    found = report(keep(launched(KERNEL)), launched(PADDING + HALVED, name))
    before, after = found["duration_us"]
    assert after - before == pytest.approx(-0.5)
    assert sorted(map(numbers, found["lines"])) == [(5, 8), (11, 14), (12, 15), (13, 16)]
    first = found["lines"][0]
    assert (numbers(first), first["critical_us"]) == ((5, 8), pytest.approx([1, 0.5], abs=0.005))
    busy = {row["pipe"]: row["busy_us"] for row in found["pipes"]}
    assert (busy["MTE2"], busy["MTE3"]) == (pytest.approx([1, 0.5]), pytest.approx([0.5, 0.5]))
    for side in (0, 1):
        assert sum(row["critical_us"][side] for row in found["critical_path"]) == pytest.approx((before, after)[side])
    assert any("lacks the text" in warning for warning in found["warnings"]) == (keep is without_text)


def test_lines_are_edited_moved_added_and_removed():
    fill, scale = "    asc.duplicate(tile[8000:], 0, 8)\n", "    asc.muls(tile[8064:], tile[8064:], 2.0, 64)\n"
    before = KERNEL.replace(SET, fill + SET) + scale
    after = KERNEL.replace("tile, 4000", "tile, 2000").replace(WAIT, WAIT + "    asc.scalar_ops(9)\n") + fill
    rows = report(launched(before), launched(after))["lines"]
    changed = {row["status"]: numbers(row) for row in rows if row["status"] != "same"}
    assert changed == {"moved": (11, 15), "edited": (14, 14), "added": (None, 13), "removed": (15, None)}


LINES = st.lists(st.sampled_from(["", "}", "add(a, b)", "add(a, c)", "  add(a, b)", "wait()", "x = 1"]), max_size=14)


@given(LINES, LINES)
def test_every_line_stands_once_and_in_order(a, b):
    pair = FilePair(*(File("k", "\n".join(["top", *lines, ""]), {}) for lines in (a, b)))
    for side, lines in enumerate((a, b)):
        assert [row[side] for row in pair.rows if row[side]] == list(range(1, len(lines) + 2))
    assert len(set(pair.forward.values())) == len(pair.forward)


def test_findings_are_new_mended_or_still_there():
    racy, clean = launched(RACY), launched(KERNEL)
    assert statuses(clean, racy) == [("new", "race")]
    assert statuses(racy, clean) == [("mended", "race")]
    assert statuses(racy, launched(PADDING + RACY, "other.py")) == [("remaining", "race")]
    assert statuses(without_text(racy), launched(PADDING + RACY)) == [("remaining", "race")]
    assert statuses(racy, launched(KERNEL + RACY)) == [("remaining", "race")]  # its twin, further down the file


def test_the_same_fault_at_another_line_is_new():
    aligned = MISALIGNED.replace("8001", "8000").replace("0, 8)", "1, 8)")
    swapped = MISALIGNED.replace("8001", "8000") + aligned.replace("8000", "8001")
    found = statuses(launched(KERNEL + MISALIGNED + aligned), launched(KERNEL + swapped))
    assert [status for status, code in found if code == "misaligned"] == ["new", "mended"]


def test_an_overflow_of_another_size_is_still_there():
    found = report(*(own(tile=tile) for tile in (65536, 131072)))
    assert {row["status"] for row in found["findings"]} == {"remaining"}
    assert found["memory"][0]["needed_bytes"] == found["buffers"][0]["bytes"] == [4 * 65536, 4 * 131072]
    assert found["settings"] == [{"key": "mapping.tile", "value": [65536, 131072]}]


def test_a_fault_that_was_not_looked_for_is_neither_mended_nor_new():
    racy, unchecked = launched(RACY), launched(RACY, checks="cheap")
    assert statuses(racy, unchecked) == statuses(unchecked, racy) == [("unchecked", "race")]
    assert ("unchecked", "race") in statuses(racy, launched(HANGING))
    assert "B was run without the checks races" in " ".join(report(racy, unchecked)["warnings"])
    assert ascsim.diff(unchecked, racy, max_slowdown=50).passed is False


def test_a_scenario_gets_the_checks_that_the_comparison_needs():
    racy = own(fault="race")
    assert statuses(own(), racy) == []
    assert statuses(ascsim.run(own(), checks="all"), racy) == [("new", "race")]
    assert ascsim.diff(own(), racy, max_slowdown=5).passed is False
    assert ascsim.diff(own(), racy, max_slowdown=5, checks="cheap").passed is True


def test_the_limit_on_a_slowdown():
    a, b = lasting(10), lasting(10.5)
    verdicts = [ascsim.diff(a, b, max_slowdown=limit).passed for limit in (5, "5%", " 5 % ", "5.0", 4.999, 0, None)]
    assert verdicts == [True, True, True, True, False, False, None]
    assert ascsim.diff(a, a, max_slowdown=0).passed is ascsim.diff(b, a, max_slowdown=0).passed is True
    assert "5.004 % slower" in str(ascsim.diff(a, lasting(10.5004), max_slowdown=5))


@pytest.mark.parametrize("limit", ["-5", "nan", "inf", "", "5,5", "five", "5%%", -1, float("nan"), True, [5]])
def test_a_bad_limit_is_refused_before_any_run(limit):
    with pytest.raises(ascsim.ScenarioError, match="max_slowdown: must be a percentage"):
        ascsim.diff("absent.toml", "absent.toml", max_slowdown=limit)


def test_a_hang_is_never_faster():
    clean, hung = launched(KERNEL), launched(HANGING)
    assert hung.duration_us < clean.duration_us
    for a in (clean, hung):
        found = ascsim.diff(a, hung, max_slowdown=1000)
        assert (found.passed, found.to_dict()["change"]) == (False, None)
        assert "less time" not in str(found)
    assert ascsim.diff(hung, clean, max_slowdown=0).passed is True


def test_it_says_when_the_runs_are_not_alike():
    first = ascsim.run(rgdr())
    assert report(first, rgdr())["settings"] == report(first, rgdr())["warnings"] == []
    for other, key, words in [
        (rgdr("910B3"), "chip", "The chips differ"),
        (rgdr(dv=16), "problem.dv", "The problems differ"),
        (rgdr() | {"hardware": {"dram_gb_per_s": 900}}, "hardware.dram_gb_per_s", "figures differ"),
        (rgdr() | {"l2": "warm"}, "l2", "L2 in different states"),
        (own(), "workload", "The workloads differ"),
    ]:
        found = report(first, other)
        assert key in [row["key"] for row in found["settings"]]
        assert [words in warning for warning in found["warnings"]] == [True]


def test_a_small_change_is_within_the_models_error():
    rows = scenario("swiglu", "910B1", rows=8, cols=64, dtype="fp16")
    small, large = (ascsim.diff(rows, rows | {"hardware": {"launch_us": us}}) for us in (1.0, 9.0))
    assert (small.to_dict()["within_error"], large.to_dict()["within_error"]) == (True, False)
    assert "smaller than the model's median error" in " ".join(str(small).split())


def steps(*names, **mapping):
    problem = {"rows": 4, "cols": 24, "dtype": "fp16"}
    return scenario(
        "sequence", "910B1", mapping, steps=[{"name": n, "workload": "swiglu", "problem": problem} for n in names]
    )


def test_sequences_are_compared_by_step():
    found = report(steps("first", "gone", "last"), steps("first", "last", last={"rows_per_tile": 1, "cores": 1}))
    assert [row["name"] for row in found["steps"]] == [["first", "first"], ["gone", None], ["last", "last"]]
    assert "mapping.last.rows_per_tile" in [row["key"] for row in found["settings"]]
    assert all(row["calls"][0] == row["calls"][1] for row in found["lines"] if row["step"] == "first")
    assert all(row["calls"][1] == 0 for row in found["lines"] if row["step"] == "gone")
    assert found["warnings"] == ["Only one side has the step gone."]
    lone = report(steps("one", "two"), scenario("swiglu", "910B1", rows=4, cols=24, dtype="fp16"))
    assert [row["name"] for row in lone["steps"]] == [["one", "swiglu"], ["two", None]]


@pytest.mark.parametrize("name", ["format1/hung", "format5/steps"])
def test_old_results_have_every_view(name):
    shown = cli("diff", *[ROOT / f"tests/data/{name}.ascsim"] * 2, "--html", "p.html")
    assert (shown.exit_code, "new:" in shown.output) == (0, False), shown.output
    assert "its text was not kept" in Path("p.html").read_text("utf-8")


def test_the_command():
    file, slower = written("fill.json", own()), ("--set-b", "mapping.tile=8")
    assert cli("run", file, "--checks", "all", "--save", "before").exit_code == 0
    assert cli("diff", "before", file, "--max-slowdown", 0).exit_code == 0
    assert cli("diff", "before", file, *slower).exit_code == 0
    failed = cli("diff", "before", file, *slower, "--max-slowdown", "5 %", "--html", "p.html", "--json")
    assert (failed.exit_code, json.loads(failed.stdout)["gate"]["passed"], Path("p.html").exists()) == (1, False, True)
    both = cli("diff", file, "--set", "mapping.tile=64", "--set-a", "mapping.tile=32", "--json")
    assert json.loads(both.stdout)["settings"] == [{"key": "mapping.tile", "value": [32, 64]}]
    for arguments, words in [
        ((file,), "give a second file"),
        (("before", file, "--set", "l2=warm"), "is a saved result"),
        (("before", "absent.ascsim"), "cannot be read"),
        ((file, file, "--max-slowdown", "-3"), "--max-slowdown: must be"),
        (("before", file, "--html", "before"), "is already an input"),
        (("before", file, "--html", file), "is already an input"),
    ]:
        refused = cli("diff", *arguments)
        assert (refused.exit_code, words in refused.output) == (2, True), refused.output
    assert ascsim.diff(Path("before"), file).to_dict()["change"] == 0


def test_other_things_are_refused():
    for thing, words in [(ascsim.plan(own()), "b: must be a result"), (ascsim.run(own()).to_dict(), "b: is a report")]:
        with pytest.raises(ascsim.ScenarioError, match=words):
            ascsim.diff(own(), thing)


def test_frames_have_a_column_for_each_side():
    found = ascsim.diff(launched(KERNEL), launched(HALVED))
    assert found.to_frame().loc[0, ["critical_us_a", "critical_us_b"]].tolist() == pytest.approx([1, 0.5], abs=0.005)
    assert found.to_frame("memory")["needed_bytes_b"].tolist() == [4 * 8192]
    with pytest.raises(ascsim.ScenarioError, match="Did you mean 'pipes'"):
        found.to_frame("pipe")


@pytest.fixture
def quick_launch_and_quick_kernel():
    """The second has the shorter kernel and the longer time: 1 + 1.5 µs, and 4 + 1."""
    return launched(KERNEL, hardware={"launch_us": 1}), launched(HALVED, hardware={"launch_us": 4})


def test_the_page_has_one_time_axis_with_the_launch(quick_launch_and_quick_kernel):
    ascsim.diff(*quick_launch_and_quick_kernel).write_html("p.html")
    picture = ElementTree.fromstring(re.search(r"<svg.*</svg>", Path("p.html").read_text("utf-8"))[0])
    ends = [float(line.get("x1")) for line in picture.findall("g/line[@class='end']")]
    launches = [float(bar.get("width")) for bar in picture.findall("g/rect")]
    assert [5 * x / ends[1] for x in (*ends, *launches)] == pytest.approx([2.5, 5, 1, 4], abs=0.02)
    loads = [re.search(r"h(\d+)V", area.get("d"))[1] for area in picture.findall("g/path[@fill='#0072B2']")]
    assert [5 * int(x) / ends[1] for x in loads] == pytest.approx([1, 4], abs=0.02)


def test_the_page_is_one_file_in_which_users_text_stays_text():
    attack = "<script src=//x>"
    edited = f"# {attack} $answer\n" + RACY.replace("0, 8192)", f"0, 8192, name='{attack}')")
    found = ascsim.diff(launched(KERNEL), launched(edited, "<img src=x>.py"))
    found.write_html("p.html")
    page = Path("p.html").read_text("utf-8")
    assert not re.search(r"<(script|img|link)|url\(", page + found._repr_html_())
    assert "# &lt;script src=//x&gt; $answer" in page
    assert (page.count('class="row removed"'), page.count('class="row added"'), page.count(">race</mark>")) == (2, 1, 2)


def test_side_by_side_draws_the_launch(quick_launch_and_quick_kernel):
    ax = plots.side_by_side(*quick_launch_and_quick_kernel)
    assert ax.get_xlim() == pytest.approx((0, 5), abs=0.01)
    assert [patch.get_width() for patch in ax.patches] == pytest.approx([1, 4])
    pixels, lanes = ax.images[0].get_array(), [label.get_text() for label in ax.get_yticklabels()]
    for lane, wanted in zip((row for row, name in enumerate(lanes) if name == "MTE2"), [(1, 2), (4, 4.5)], strict=True):
        inked = (pixels[7 * lane + 2, :, 0] < 0.5).nonzero()[0]
        assert 5 * inked[[0, -1]] / pixels.shape[1] == pytest.approx(wanted, abs=0.02)
    with pytest.raises(ascsim.ScenarioError, match="two launches"):
        plots.side_by_side(ascsim.run(steps("one")), quick_launch_and_quick_kernel[0])


def test_the_gate_verifies_b_if_a_was_verified():
    assert cli("example", "axpy").exit_code == 0
    small = [{"name": name, "shape": [4096], "dtype": "fp32"} for name in "xyz"]
    small[2]["role"] = "output"
    before = ascsim.Scenario.load("axpy.toml", {"problem.args": [*small, 2.5, 4096, "$tile"]})
    wrong = before.replace({"problem.args": [*small, 2.5, 2048, "$tile"]})
    report = ascsim.diff(ascsim.run(before, verify=True), wrong, max_slowdown=2).to_dict()
    assert (report["verified"], report["gate"]["passed"]) == ([True, False], False)


def test_a_program_in_place_of_a_side_is_told_how_to_become_one():
    refusal = cli("diff", "main.cpp", "main.cpp")
    assert (refusal.exit_code, "`ascsim exec` on it with --save" in refusal.output) == (2, True)
