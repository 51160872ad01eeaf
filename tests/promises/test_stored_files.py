"""What a release saved, every later one opens whole."""

import json
import shutil
import zipfile
from pathlib import Path

import pytest

import ascsim
from ascsim.studies import sweep
from tests.support import ROOT, cli, golden, rgdr

FORMAT_1 = ROOT / "tests/data/format1"


def holds(now, then):
    """Whether a report has all that it had. It may have gained keys."""
    if isinstance(then, dict):
        return all(holds(now[key], value) for key, value in then.items())
    if isinstance(then, list):
        return len(now) == len(then) and all(map(holds, now, then))
    return now == (pytest.approx(then, rel=1e-12) if isinstance(then, float) else then)


def unjudged(report):
    """Accuracy and the limit are not stored. They are what today's published timings and experiments say."""
    kept = {key: value for key, value in report.items() if key not in ("accuracy", "bottleneck", "explanation")}
    return kept | ({"steps": list(map(unjudged, report["steps"]))} if "steps" in report else {})


SAVED = [
    (f"format{number}/{name}", report) for number in range(1, 10) for name, report in golden(f"format{number}/reports")
]


@pytest.mark.parametrize(("name", "report"), SAVED, ids=[name for name, _ in SAVED])
def test_a_result_gives_the_same_report_and_every_view(name, report):
    saved = ROOT / f"tests/data/{name}.ascsim"
    views = "--html", "p.html", "--trace", "t.json", "--pipe-csv", "p.csv", "--timeline", "t.png", "--save", "r.ascsim"
    shown = cli("show", saved, "--explain", "--plot", "roofline", "r.png", *views)
    assert shown.exit_code == any(finding["severity"] == "error" for finding in report["findings"]), shown.output
    for path in (saved, "r.ascsim"):
        now = ascsim.Result.load(path).to_dict()
        stored, same = unjudged(report), unjudged(now)
        assert [key for key, value in stored.items() if not holds(same[key], value)] == []
        assert now["bottleneck"].keys() >= {"resource", "share"}
        assert now.get("explanation", {}).keys() >= report.get("explanation", {}).keys()
        assert now["accuracy"].keys() >= report.get("accuracy", {}).keys()
        assert (now["accuracy"]["range_us"] is None) == now["hung"]


def test_a_calibrated_chip_keeps_its_figures_and_is_not_charged_twice():
    chip = ascsim.load_chip(FORMAT_1 / "board.toml")
    assert (chip.launch_us, chip.figures["vector_row_sum_cycles"].kind) == (0.9006, "fitted")
    assert (chip.scalar_start_cycles, chip.scalar_start_misses, chip.scalar_reload_cycles) == (0, 0, 0)
    result = ascsim.run(rgdr(chip))
    assert result.cycles == pytest.approx(8617.4, rel=0.05)  # as it gave then
    assert "calibrate a board again" in result.to_dict()["accuracy"]["note"]


def test_calibrating_an_old_board_again_brings_it_up_to_date():
    Path("rows.jsonl").write_text(json.dumps({"id": "a", "scenario": rgdr("910B1"), "measured": {"duration_us": 6}}))
    options = "--chip", FORMAT_1 / "board.toml", "--out", "new.toml", "--rounds", 1, "--jobs", 1
    assert cli("calibrate", "rows.jsonl", *options).exit_code == 0
    chip = ascsim.load_chip("new.toml")
    note = ascsim.run(rgdr(chip)).to_dict()["accuracy"]["note"]
    assert chip.scalar_start_cycles > 0
    assert ("earlier release" in note, "your calibration" in note) == (False, True)


def test_a_model_that_extends_none_needs_no_later_figure():
    with zipfile.ZipFile(FORMAT_1 / "hung.ascsim") as saved:
        first_keys = json.loads(saved.read("manifest.json"))["chip"]["figures"]
    figures = {key: figure.value for key, figure in ascsim.load_chip("910B1").figures.items() if key in first_keys}
    Path("own.json").write_text(json.dumps({"format": 1, "architecture": "A2", "figures": figures}))
    assert ascsim.load_chip("own.json").l1_conflict_share == 0


def test_a_journal_keeps_its_rows_and_can_be_extended(monkeypatch):
    before = Path(shutil.copy(FORMAT_1 / "sweep.jsonl", "j")).read_bytes()
    vary = {"problem.dv": [16, 32, 0]}
    fresh = ascsim.sweep(rgdr(), vary, journal="j", jobs=1).rows
    assert Path("j").read_bytes().startswith(before)
    # Rows are reused only by the code that wrote them, so pretend to be that.
    monkeypatch.setattr(sweep, "fingerprint", lambda scenario: "e6fbf26807f4814d")
    monkeypatch.setattr(sweep, "_evaluate", lambda *_: pytest.fail("a saved row was run again"))
    kept = ascsim.sweep(rgdr(), vary, journal="j", jobs=1).rows
    assert [row.keys() for row in kept] == [row.keys() for row in fresh]
    assert (kept[0]["duration_us"], kept[2]) == (4.845472972972973, fresh[2])
