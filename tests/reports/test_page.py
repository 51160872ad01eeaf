"""The page, in Chromium."""

import re
import shutil
from pathlib import Path

import numpy as np
import pytest
from attrs import evolve
from playwright.sync_api import sync_playwright

import ascsim
from ascsim import lang as asc
from ascsim.reports import page
from ascsim.reports.page.packing import Column, packed
from ascsim.reports.selection import COLOURS
from tests.support import PAPER, ROOT, E, P, example, floats, grouped, sync, ub
from tests.support.browser import Reader

HOSTILE = "</script><img src=x onerror=alert(1)><!--$title"
WHITE = "#FFFFFF"


def load(queue, source, count):
    tile = queue.alloc_tensor(asc.float32)
    asc.data_copy(tile, source, count)  # the load
    queue.enque(tile)


def two_loads(x, y):
    """On PAPER, x comes in the first µs and y in the next two. Then V works, and the store takes one more."""
    pipe, small, large = asc.TPipe(), asc.TQue(P.VECIN, 1, name="small"), asc.TQue(P.VECIN, 1, name="large")
    pipe.init_buffer(small, 1, 32_000)
    pipe.init_buffer(large, 2, 64_000)  # the large buffers
    load(small, asc.GlobalTensor(x)[8000 * asc.get_block_idx() :], 8000)  # first caller
    load(large, asc.GlobalTensor(y), 16_000)  # second caller
    a, b = small.deque(asc.float32), large.deque(asc.float32)
    asc.add(a, a, b, 8000)  # the sum
    sync(E.V_MTE3)
    asc.data_copy(asc.GlobalTensor(x)[8000 * asc.get_block_idx() :], a, 8000)
    small.free_tensor(a)
    large.free_tensor(b)


def line(comment):
    lines = Path(__file__).read_text("utf-8").split("\n")
    return next(number for number, text in enumerate(lines, 1) if text.endswith(f"# {comment}"))


def row(comment):
    return f"#line-{line(comment)}"


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")):
        pytest.skip("Chromium is not installed")
    with sync_playwright() as playwright:
        launched = playwright.chromium.launch(executable_path=chromium)
        yield Reader(launched.new_page())
        launched.close()


@pytest.fixture
def reader(browser):
    """No test may cause an error in a script, or a request."""
    browser.complaints.clear()
    browser.page.set_viewport_size({"width": 1300, "height": 1000})
    yield browser
    assert browser.complaints == []


@pytest.fixture(scope="module")
def loads(tmp_path_factory):
    result = ascsim.launch(two_loads, floats(32_000), floats(16_000), chip=PAPER, block_dim=4)
    result.write_html(path := tmp_path_factory.mktemp("page") / "p.html")
    return result, path


@pytest.fixture
def paper(reader, loads):
    return reader.visit(loads[1])


@pytest.fixture(scope="module")
def mixed():
    return ascsim.run(grouped(dtype="int8", dequant="per_token", mapping={"cores": 2, "aiv_per_aic": 2}))


def test_columns_come_back_as_they_were_packed(paper):
    columns = {
        "none": [],
        "zeros": [0, 0],
        "small": [1, -1, 127, -128, 128, 2**31 - 1],
        "wide": [2**52, -(2**40), 2**31],
    }
    table = {
        f"{name} {rises}": Column(np.array(own, np.int64), rises)
        for name, own in columns.items()
        for rises in (False, True)
    }
    found = paper.ask(
        "Object.values((await unpack(given)).table).map((column) => [...column])", packed({"table": table})
    )
    assert found == [own for own in columns.values() for _ in range(2)]


def test_the_answer_comes_first_and_links_to_its_lines(reader, loads):
    result = loads[0]
    report = result.to_dict()
    report["bottleneck"] = report["bottleneck"] | {"locations": [f"{__file__}:{line('the sum')}"]}
    page.write_page(result, "p.html", None, None, report)
    reader.visit("p.html")
    assert reader.text("#answer strong") == f"{result.duration_us:.2f} µs"
    tops = [reader.page.locator(part).bounding_box()["y"] for part in ("#answer", "#panes", "#memories", "#details")]
    assert tops == sorted(tops)
    reader.page.click(f"#answer >> text=test_page.py:{line('the sum')}")
    assert "asc.add(a, a, b" in reader.text("#code [aria-selected=true]")


def test_the_timeline_paints_work_stalls_and_the_critical_path(paper):
    assert paper.colour("AIV0", "MTE2", 2.5) == COLOURS["MTE2"]
    assert paper.colour("AIV0", "MTE2", 3.5) == WHITE
    assert (paper.colour("AIV0", "V", 0.15), paper.colour("AIV0", "V", 0.15, 4)) == (COLOURS["MTE2"], WHITE)
    assert paper.colour("AIV0", "MTE2", 2.5, -10) == "#000000"
    paper.page.uncheck("#showsCritical")
    assert paper.colour("AIV0", "MTE2", 2.5, -10) == WHITE


def test_spans_narrower_than_a_pixel_show_as_their_share(paper):
    """A thousand spans cover a quarter of the first half of the time."""
    build = """(() => {
        const begin = Float64Array.from({ length: 1000 }, (_, i) => 4 * i), end = begin.map((time) => time + 1);
        return [...new Spans({ role: "busy" }, begin, end, begin, begin).addCover(new Float32Array(4), 0, 8000)];
    })()"""
    assert paper.ask(build) == [0.25, 0.25, 0, 0]


def test_tooltips(paper):
    paper.page.click("#unfold")
    tip = paper.hover("AIV2", "MTE2", 0.5)
    for words in (
        "AIV2 MTE2 busy",
        "1,000 cycles",
        "x in GM, offset 64,000: 32,000 B of fp32",
        "small in UB, address 0",
    ):
        assert words in tip
    assert f"test_page.py:{line('the load')} asc.data_copy(tile, source, count)" in tip
    assert f"test_page.py:{line('first caller')}" in tip
    assert "waits for MTE2" in paper.hover("AIV2", "V", 2)
    assert paper.hover("AIV2", "MTE2", 3.7) == ""
    assert "large: 1 of 2 slots in use" in paper.hover("AIV2", "large", 2)
    drawn = [int(re.search(r": (\d+) of", paper.hover(None, pool, 0.5))[1]) for pool in ("DRAM", "L2")]
    assert sum(drawn) == 4 * 32
    paper.page.uncheck("#showsQueues")
    assert not paper.ask("tracks.some((track) => track.kind === 'queue')")


def test_zooming_and_panning(paper):
    _, whole = paper.view
    paper.page.click("#in")
    assert paper.view == pytest.approx([whole / 4, 3 * whole / 4])
    paper.page.keyboard.down("Shift")
    paper.drag(paper.point("AIV0", "V", 2), paper.point("AIV0", "V", 2.5))
    paper.page.keyboard.up("Shift")
    assert paper.view[0] == pytest.approx(whole / 4 - 0.5, abs=0.01)
    paper.page.click("#out")
    assert paper.view == [0, whole]
    paper.page.mouse.move(*(before := paper.point("AIV0", "V", 1)))
    paper.page.keyboard.down("Control")
    paper.page.mouse.wheel(0, -300)
    paper.page.keyboard.up("Control")
    assert np.ptp(paper.view) < whole / 2
    assert paper.point("AIV0", "V", 1) == pytest.approx(before, abs=3)
    first = paper.view[0]
    paper.page.mouse.wheel(100, 0)
    assert paper.view[0] > first
    paper.page.click("#all")
    y = paper.page.locator("#overview").bounding_box()["y"] + 9
    one, two, three = ((paper.point("AIV0", "V", us)[0], y) for us in (1, 2, 3))
    paper.drag(one, two)
    assert paper.view == pytest.approx([1, 2], abs=0.02)
    paper.page.mouse.click(*three)
    assert paper.view == pytest.approx([2.5, 3.5], abs=0.02)
    paper.press("0")
    paper.page.mouse.dblclick(*paper.point("AIV0", "MTE2", 0.5))
    assert np.ptp(paper.view) == pytest.approx(3)


def test_like_cores_fold_and_unfold(paper):
    assert paper.cores == ["AIV0"]
    assert "AIV1, AIV2, AIV3" in paper.hover("AIV0", None, 1)
    paper.click("AIV0", None, 1)
    assert paper.cores == ["AIV0", "AIV1", "AIV2", "AIV3"]
    paper.click("AIV2", None, 1)
    assert paper.cores == ["AIV2"]
    paper.page.click("#loads button >> nth=3")
    assert paper.cores == ["AIV3"]
    assert "44 of 48 are not used" in paper.text("#loads")


def test_a_range_has_totals(paper):
    paper.drag(paper.point("AIV0", "S", 2.5), paper.point("AIV0", "S", 0.5))
    rows = {name: figures for name, *figures in paper.rows("#inspector tr")}
    assert rows["AIV MTE2"][:2] == ["8", "99.9 %"]  # the flag between the loads takes a cycle
    assert float(rows["AIV MTE2"][2]) == float(rows["AIV V waits for MTE2"][3]) == pytest.approx(2, abs=0.02)
    assert any(name.startswith(f"test_page.py:{line('the load')}") for name in rows)
    paper.page.click("#inspector >> text=Zoom to it")
    assert paper.view == pytest.approx([0.3, 2.7], abs=0.02)


def test_the_figures_are_those_of_the_report(reader, mixed):
    report = mixed.to_dict()
    found = reader.open(mixed).ask(
        """[...lineCosts.values()].filter(({ own }) => own.calls).map(({ file, line, own }) =>
            [`${run.files[file].path}:${line}`, [own.calls, own.busy / run.ticksPerUs, own.stall / run.ticksPerUs,
             own.critical / costedDuration, own.banks / run.ticksPerUs]])"""
    )
    keys = "calls", "busy_us", "stall_us", "critical_share", "bank_conflict_us"
    assert dict(found) == {each["location"]: pytest.approx([each[key] for key in keys]) for each in report["lines"]}
    totals = reader.ask(
        "rangeTotals(...run.window).map((p) => [p.name, [sum(p.busy), sum(p.stalled)].map((t) => t / run.ticksPerUs)])"
    )
    for name, times in totals:
        uses = [core["pipes"][name[4:]] for core in report["cores"] if core["name"][:3] == name[:3]]
        means = np.mean([(use["busy_us"], sum(use["stalls"].values())) for use in uses], axis=0)
        assert times == pytest.approx(list(means), abs=1e-6)


def test_a_line_shows_its_callers_and_they_show_what_is_beneath_them(paper):
    busy = {
        name: float(paper.rows(f"{row(name)} .gutter")[0][2]) for name in ("the load", "first caller", "second caller")
    }
    assert busy == pytest.approx({"the load": 3, "first caller": 1, "second caller": 2}, abs=0.015)
    assert paper.page.is_visible(f"{row('first caller')} .beneath")
    assert paper.text(f"{row('the load')} .token-comment") == "# the load"
    paper.page.click(row("the load"))
    assert "2 on the cores shown" in paper.text("#matches")
    assert paper.colour("AIV0", "MTE2", 0.8) == COLOURS["MTE2"]
    assert paper.colour("AIV0", "MTE3", 3.9) not in (COLOURS["MTE3"], WHITE)
    callers = [(cells[0], cells[3]) for cells in paper.rows("#line tr")[1:]]
    assert callers == [
        (f"test_page.py:{line(name)}only", us) for name, us in (("second caller", "2.00"), ("first caller", "1.00"))
    ]
    paper.page.click("#line button >> nth=0")
    assert paper.colour("AIV0", "MTE2", 0.8) != COLOURS["MTE2"] == paper.colour("AIV0", "MTE2", 2.8)
    paper.page.click(f"#line >> text=test_page.py:{line('first caller')}")
    assert "first caller" in paper.text("#code [aria-selected=true]")
    assert paper.colour("AIV0", "MTE2", 0.8) == COLOURS["MTE2"] != paper.colour("AIV0", "MTE2", 2.8)
    paper.page.click("#hottest")
    assert paper.rows("#line tr")[1][0].startswith(f"test_page.py:{line('the load')}")


def test_an_instruction_leads_to_its_line_and_its_caller(paper):
    paper.click("AIV0", "MTE2", 2)
    assert "y in GM, offset 0: 64,000 B" in paper.text("#inspector")
    assert paper.ask("[...document.querySelectorAll('.in-stack')].map((row) => '#' + row.id)") == [
        row("the load"),
        row("second caller"),
    ]
    assert f"test_page.py:{line('second caller')}" in paper.text("#line .chosen")
    paper.click("AIV0", "MTE3", 0.1)
    paper.sees("#code [aria-selected=true]", "wait_flag")
    assert paper.page.locator("#file").get_attribute("title").endswith("__init__.py")
    paper.page.select_option("#file", index=0)
    assert paper.page.is_visible(row("the sum"))


def test_search(paper):
    paper.press("/")
    paper.page.keyboard.type("DataCopy")
    paper.sees("#matches", ": 3 on")
    seen = []
    for key in ("Enter", "Enter", "Enter", "Enter", "Shift+Enter"):
        paper.press(key)
        seen.append(re.search(r": (\d) of 3", paper.text("#matches"))[1])
    assert seen == list("12313")
    assert "MTE3 busy" in paper.text("#inspector")
    paper.page.click("#previous")
    assert "y in GM" in paper.text("#inspector")
    for query, words in (("the sum", "1 of 1"), (f"page.py:{line('the load')}", "1 of 2"), ("(*[", "nothing")):
        paper.page.fill("#search", query)
        paper.press("Enter")
        assert words in paper.text("#matches")
    paper.page.click("#unmark")
    assert (paper.page.input_value("#search"), paper.page.is_visible("#marking")) == ("", False)


def test_search_by_expert_and_arrows_between_cores(reader, mixed):
    reader.open(mixed)
    reader.page.fill("#search", "expert 3")
    reader.press("Enter")
    assert re.search(r"Tile\s+expert 3\n", reader.text("#inspector"))
    assert reader.ask("['expert 31', 'expert 3, rows'].map(matcher('expert 3'))") == [False, True]
    reader.press("Escape")
    reader.page.click("#all")
    kinds = reader.ask("arrowsDrawn.map(({ set, wait }) => set.core.kind + wait.core.kind)")
    assert "AICAIV" in kinds
    reader.ask("goToEnd(arrowsDrawn.find(({ set, wait }) => set.core.kind + wait.core.kind === 'AICAIV').wait)")
    assert re.search(r"AIV\d \w+ waits for another core.*Set by\s+AIC\d FIX", reader.text("#inspector"), re.S)
    reader.page.click("#inspector >> text=/AIC. FIX at/")
    assert re.search(r"Taken by\s+AIV\d.*; AIV\d", reader.text("#inspector"))
    reader.press("j")
    assert "Set by" in reader.text("#inspector")


def test_an_arrow_runs_from_the_end_of_a_load_to_the_wait_for_it(paper):
    ends = """arrowsDrawn.map(({ set, wait }) =>
        [run.instructions[set.id].pipe, run.instructions[wait.id].pipe, Math.round(wait.time / run.ticksPerUs)])"""
    assert paper.ask(ends)[:3] == [["MTE2", "V", 1], ["MTE2", "V", 3], ["V", "MTE3", 3]]
    paper.page.uncheck("#showsArrows")
    assert paper.ask(ends) == []
    paper.click("AIV0", "V", 2)
    assert paper.ask(ends) == [["MTE2", "V", 3]]


def test_the_keyboard_alone(paper):
    _, whole = paper.view
    paper.press("w")
    first, last = paper.view
    paper.press("d", "d", "a")
    assert (last - first, paper.view[0] > 0) == (pytest.approx(whole * 2 / 3), True)
    paper.press("s", "?")
    assert (np.ptp(paper.view), paper.page.is_visible("#keys")) == (pytest.approx(whole), True)
    paper.press("Escape")
    paper.page.focus("#help")
    paper.press("Tab", "ArrowDown", "ArrowDown")
    assert "x in GM" in paper.text("#inspector")
    paper.press("Shift+ArrowRight")
    assert "3,001 cycles" in paper.text("#inspector")
    paper.press("f")
    assert np.ptp(paper.view) == pytest.approx(1.2 * 3.001)
    paper.press("ArrowLeft", "u")
    assert ("x in GM" in paper.text("#inspector"), len(paper.cores)) == (True, 4)
    width = paper.page.locator("#timeline").bounding_box()["width"]
    paper.page.focus("#divider")
    paper.press("ArrowRight")
    assert paper.page.locator("#timeline").bounding_box()["width"] == pytest.approx(width + 40, abs=2)
    paper.page.focus("#code")
    paper.press("ArrowDown", "ArrowUp", "n")
    assert re.match(rf"test_page.py:{line('the load')}: \d of 8", paper.text("#matches"))
    paper.press("Escape")
    assert not paper.page.is_visible("#marking")


def test_a_buffer_leads_to_its_line_and_its_instructions(paper):
    assert "160,000 of 196,608 bytes, 36,608 spare" in paper.text("#memories")
    paper.page.click("#memories >> text=large[0]")
    assert "the large buffers" in paper.text("#code [aria-selected=true]")
    assert "large[0] in UB: 2 on" in paper.text("#matches")


def faulty(x):
    pipe, queue = asc.TPipe(), asc.TQue(P.VECIN, 1, name=HOSTILE)
    pipe.init_buffer(queue, 2, 131_072)  # too much </script><img src=x onerror=alert(1)>
    asc.data_copy(queue.alloc_tensor(asc.float32), asc.GlobalTensor(x), 8000)
    if asc.get_block_idx():
        asc.wait_flag(E.MTE2_V)  # never set


def test_an_overflow_and_a_hang_with_names_that_look_like_markup(reader):
    reader.open(ascsim.launch(faulty, floats(8000), chip=PAPER, block_dim=2))
    assert "65,536 too many" in reader.text("#memories")
    whole, beyond = (reader.page.locator(part).bounding_box()["width"] for part in (".map > div", ".beyond"))
    assert (beyond / whole, reader.text(".map .past")) == (pytest.approx(0.25, abs=0.01), f"{HOSTILE}[1]")
    assert reader.cores == ["AIV0", "AIV1"]
    assert "V waits for MTE2 for ever" in reader.hover("AIV1", "V", 1.1)
    assert HOSTILE in reader.hover("AIV0", "MTE2", 0.5)
    reader.page.click(f"#faults >> text=test_page.py:{line('never set')}")
    assert reader.text(f"{row('never set')} + .finding").startswith("error deadlock: AIV1 hangs")
    assert "Add the missing set" in reader.text("#line")
    assert "<img src=x" in reader.text("#code .row:has(.error) >> nth=0")
    assert reader.page.locator("img").count() == 0


def test_a_file_with_such_a_name_and_no_text(reader):
    space = {"asc": asc, "ub": ub}
    exec(compile("def kernel():\n    asc.duplicate(ub(0, 64), 1.0, 128)", f"{HOSTILE}\udcff", "exec"), space)
    reader.open(ascsim.launch(space["kernel"]))
    assert "not available" in reader.text("#stale")
    assert "onerror" in reader.text("#file")
    assert reader.text("#line-2 .error") == "! 2"
    assert reader.page.locator("img").count() == 0


def test_a_sequence(reader):
    steps = [
        {"name": "product", "workload": "matmul", "problem": {"m": 64, "n": 256, "k": 256, "dtype": "fp16"}},
        {"name": "sum", "workload": "elementwise", "problem": {"op": "add", "shape": [64, 256], "dtype": "fp16"}},
    ]
    result = ascsim.run({"workload": "sequence", "chip": "910B3", "problem": {"steps": steps}})
    result = evolve(result, steps=dict(zip(("product", HOSTILE), result.steps.values(), strict=True)))
    start = result.steps["product"].duration_us
    whole = reader.open(result).view
    assert whole == pytest.approx([0, result.duration_us])
    x, y = reader.point(None, "DRAM", start + 1)[0], reader.page.locator("#axis").bounding_box()["y"] + 8
    reader.page.mouse.click(x, y)
    assert reader.view == pytest.approx([start, result.duration_us], abs=0.3)
    for part in ("#memories", "#loads", "#line"):
        assert f"step {HOSTILE}" in reader.text(part)
    first = result.steps[HOSTILE].to_dict()["lines"][0]
    assert reader.rows("#line tr")[1][2] == f"{100 * first['critical_share']:.1f}"
    reader.page.fill("#search", "mmad")
    reader.press("Enter")
    assert "product: AIC" in reader.text("#inspector")
    reader.page.select_option("#step", label="All steps")
    assert (reader.view, reader.page.locator("img").count()) == (whole, 0)


def test_cores_a_window_and_a_cut(reader, loads, monkeypatch):
    reader.open(loads[0], cores=["AIV3"], window_us=(0.5, 2))
    assert (reader.cores, reader.view) == (["AIV3"], [0.5, 2])
    assert "offset 96,000" in reader.hover("AIV3", "MTE2", 0.7)
    monkeypatch.setattr(page, "MAX_ROWS", 60)
    assert "after 60 of" in reader.open(loads[0]).text("#note")


def test_every_span_at_the_edges_of_a_window_can_be_described(reader, mixed):
    reader.open(mixed, cores=0, window_us=(0.3 * mixed.kernel_us, 0.6 * mixed.kernel_us))
    spans = "run.cores.flatMap((core) => core.lanes.flatMap(seriesOf))"
    assert min(reader.ask(f"{spans}.flatMap((own) => [...own.row].map((_, i) => spanFacts(own.at(i)).length))")) >= 2


def test_an_empty_kernel(reader):
    assert "No instruction runs" in reader.open(ascsim.launch(lambda: None)).text("#status")
    assert not reader.page.is_visible("#panes")


def test_cpp_in_a_narrow_window(reader):
    reader.page.set_viewport_size({"width": 400, "height": 700})
    reader.open(ascsim.run(example("matmul_relu", mapping__cores=2)))
    assert reader.ask("document.documentElement.scrollWidth") <= 400
    timeline, source = (reader.page.locator(part).bounding_box() for part in ("#timeline", "#source"))
    assert source["y"] >= timeline["y"] + timeline["height"]
    assert reader.text("#code .token-keyword >> nth=0") == "using"
    reader.page.click("#code .row:has-text('Mmad(sums')")
    reader.press("Enter")
    assert "m 64 × n 128 × k 128" in reader.text("#inspector")


@pytest.mark.parametrize(
    "path", sorted(ROOT.glob("tests/data/format*/*.ascsim")), ids=lambda p: f"{p.parent.name}-{p.stem}"
)
def test_every_stored_result(reader, path):
    result = ascsim.Result.load(path)
    assert reader.open(result).view[1] >= result.kernel_us - 1e-4
    assert reader.ask("(moveAcross(1), moveAcross(1), byId('inspector').textContent)").count("µs") >= 2


def test_an_old_result_says_that_its_source_may_have_changed(reader, loads):
    reader.open(evolve(loads[0], plan=evolve(loads[0].plan, sources={})))
    assert "may have changed" in reader.text("#stale")


def test_several_in_one_notebook(reader, loads, mixed):
    assert ("<iframe" in mixed._repr_html_(), ".page()" in mixed._repr_html_()) == (False, True)
    Path("notebook.html").write_text(
        loads[0].page()._repr_html_() + mixed.page(cores=0, height=700)._repr_html_(), "utf-8"
    )
    reader.page.goto(Path("notebook.html").absolute().as_uri())
    one, other = (reader.page.frame_locator(f"iframe >> nth={number}") for number in (0, 1))
    one.locator(row("the load")).click()
    one.locator("#line .link >> nth=0").click()
    assert "second caller" in one.locator("#code [aria-selected=true]").inner_text()
    assert other.locator("#code .row >> nth=1").inner_text()
    assert (other.locator("#marking").is_visible(), reader.page.url.endswith("notebook.html")) == (False, True)
