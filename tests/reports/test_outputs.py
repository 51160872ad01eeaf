import csv
import json
import zipfile
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
from matplotlib import pyplot
from matplotlib.colors import to_rgb

import ascsim
from ascsim import lang as asc
from ascsim import plots
from ascsim.files.tables import write_csv
from ascsim.reports import page
from tests.support import PAPER, E, P, example, floats, grouped, own, rgdr

NAMES = "</script><script>document.title='owned'</script>", "=1+1", r"$\frac{$ [bold]"


def hostile(x):
    pipe = asc.TPipe()
    for name in NAMES:
        queue = asc.TQue(P.VECIN, 1, name=name)
        pipe.init_buffer(queue, 2, 40_960)
        tile = queue.alloc_tensor(asc.float32)
        asc.data_copy(tile, asc.GlobalTensor(x), 10_240)
        queue.enque(tile)
        asc.exp(queue.deque(asc.float32), tile, 10_240)


@pytest.fixture(scope="module")
def small():
    return ascsim.launch(hostile, floats(10_240), chip=PAPER, block_dim=2)


@pytest.fixture(scope="module")
def mixed():
    return ascsim.run(grouped(dtype="int8", dequant="per_token", mapping={"cores": 2, "aiv_per_aic": 2}), verify=True)


@pytest.fixture(autouse=True)
def _close_figures():
    yield
    pyplot.close("all")


@pytest.mark.parametrize(
    "name", ["timeline", "occupancy", "queue_slots", "memory_map", "balance", "bandwidth", "roofline"]
)
def test_a_plot_draws_on_the_axes_that_it_is_given(name, small, mixed):
    for result in (small, mixed):
        ax = pyplot.subplots()[1]
        assert getattr(plots, name)(result, ax) is ax
        assert ax.has_data()
        plots.save(ax, "p.png")
        assert pyplot.imread("p.png").std() > 0.03


def test_the_timeline_paints_a_pipe_while_it_is_busy(small):
    """The three loads take 1,280 cycles each, back to back, and the last Exp follows them."""
    ax = plots.timeline(small, cores=["aiv1"], window_us=(3, 4.1))
    pixels = ax.images[0].get_array()
    assert [label.get_text() for label in ax.get_yticklabels()] == ["AIV1  S", "MTE2", "V"]
    np.testing.assert_allclose(pixels[7 + 2, [0, -1]], [to_rgb("#0072B2"), (1, 1, 1)], atol=0.01)
    np.testing.assert_allclose(pixels[14 + 2, [0, -1]], [(1, 1, 1), to_rgb("#009E73")], atol=0.01)
    with pytest.raises(ascsim.ScenarioError, match="AIV0 to AIV1"):
        plots.timeline(small, cores=[7])


def test_plots_of_several_runs(small, mixed):
    assert "B: AIC" in " ".join(label.get_text() for label in plots.side_by_side(small, mixed).get_yticklabels())
    assert len(plots.policy_loads({"a": small, "b": mixed}).patches) == 48 + 2
    found = ascsim.sweep(own(), {"mapping.tile": [3, 64, 65536], "problem.count": [512, 1024]}, jobs=1)
    assert len(plots.sweep_lines(found).lines) == 3
    assert "4 of 6 cells" in plots.sweep_heat_map(found).get_title("left")


def test_the_tile_map_marks_tail_pieces():
    planned = ascsim.plan(example("tail_split"))
    assert len(plots.tile_map(planned).patches) == len(planned.details["matmul"]["tail_pieces"]) == 32


def test_users_names_stay_text(small):
    assert all(name in str(small) for name in NAMES[1:])
    assert "<script" not in small._repr_html_() + small.plan._repr_html_()
    plots.save(plots.memory_map(small), "p.svg")
    write_csv("t.csv", small.to_dict()["queues"])
    assert [row["name"] for row in csv.DictReader(Path("t.csv").read_text().splitlines())][1] == "'=1+1"


def test_tables_become_data_frames(mixed):
    assert len(mixed.to_frame()) == 2 * 6 + 4 * 4
    assert mixed.to_frame("critical_path").groupby("by")["share"].sum()["resource"] == pytest.approx(1)
    assert "L0C" in set(mixed.plan.to_frame()["memory"])
    assert mixed.plan.chip.to_frame().set_index("figure")["value"]["cube_cores"] == 24
    with pytest.raises(ascsim.ScenarioError, match="Did you mean 'queues'"):
        mixed.to_frame("queue")


def test_the_trace_has_processes_tracks_arrows_and_counters(mixed):
    mixed.write_trace("t.json")
    events, report = json.loads(Path("t.json").read_text())["traceEvents"], mixed.to_dict()
    processes = {e["pid"]: e["args"]["name"] for e in events if e["name"] == "process_name"}
    tracks = {e["tid"]: (processes[e["pid"]], e["args"]["name"]) for e in events if e["name"] == "thread_name"}
    busy = Counter()
    for event in (event for event in events if event.get("cat") == "busy"):
        busy[tracks[event["tid"]]] += event["dur"]
    assert busy["AIC0", "M"] == pytest.approx(report["cores"][0]["pipes"]["M"]["busy_us"], abs=0.02)
    starts, ends = ({e["id"]: e for e in events if e["ph"] == phase} for phase in "sf")
    assert all(starts[key]["ts"] <= ends[key]["ts"] for key in starts.keys() | ends.keys())
    assert any(starts[key]["pid"] != ends[key]["pid"] for key in starts)
    assert {"DRAM", "L2", "sums_in"} <= {e["name"] for e in events if e["ph"] == "C"}


def test_pipe_figures_under_the_vendors_columns(mixed):
    mixed.write_pipe_csv("p.csv")
    rows = list(csv.DictReader(Path("p.csv").read_text().splitlines()))
    assert [(row["block_id"], row["sub_block_id"]) for row in rows[2:4]] == [("0", "vector1"), ("1", "cube0")]
    assert float(rows[1]["aiv_vec_time(us)"]) == pytest.approx(
        mixed.to_dict()["cores"][1]["pipes"]["V"]["busy_us"], abs=1e-6
    )
    assert rows[1]["aic_cube_ratio"] == "N/A"


def test_a_long_timeline_is_cut_with_a_note(mixed, monkeypatch):
    monkeypatch.setattr(page, "MAX_ROWS", 100)
    mixed.write_html("p.html")
    assert "after 100 of" in Path("p.html").read_text("utf-8")


def test_a_saved_result_gives_the_same_views(small, mixed):
    hung = ascsim.launch(lambda: asc.wait_flag(E.MTE2_V))
    for result in (small, mixed, hung, ascsim.run(rgdr("310P3"))):
        result.save("r.ascsim")
        opened = ascsim.Result.load("r.ascsim")
        assert opened.to_dict() == result.to_dict()
        for each, name in ((result, "a"), (opened, "b")):
            each.write_trace(f"{name}.json")
            each.write_html(f"{name}.html")
        assert (Path("a.json").read_bytes(), Path("a.html").read_bytes()) == (
            Path("b.json").read_bytes(),
            Path("b.html").read_bytes(),
        )
        assert plots.timeline(opened).has_data()


def test_other_files_are_refused(small):
    small.save("r.ascsim")
    Path("cut.ascsim").write_bytes(Path("r.ascsim").read_bytes()[:2000])
    with zipfile.ZipFile("new.ascsim", "w") as bundle:
        bundle.writestr("manifest.json", '{"format": 99}')
    for name, words in (("cut.ascsim", "damaged"), ("new.ascsim", "Upgrade ascsim"), ("absent", "cannot be read")):
        with pytest.raises(ascsim.ScenarioError, match=words):
            ascsim.Result.load(name)
