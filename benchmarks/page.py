"""What the HTML page costs as kernels grow: its size, and the times to write it, open it and draw a frame.

python benchmarks/page.py [costs] [picture]

`picture` makes docs/images/source.png again. Both need the `test` extra and Chromium.
"""

import shutil
import sys
import tempfile
import time
from pathlib import Path

from playwright.sync_api import sync_playwright
from speed import ROOT, matmul, rgdr, timed

import ascsim

# The 90th percentile of 60 frames that zoom in and pan. Reading a pixel makes the browser finish each.
FRAME_MS = """() => {
    const times = Array.from({ length: 60 }, (_, turn) => {
        if (turn % 20 === 0) showAll();
        zoom(0.7);
        pan(0.1);
        const start = performance.now();
        draw();
        byId("tracks").getContext("2d").getImageData(0, 0, 1, 1);
        return performance.now() - start;
    });
    return times.sort((a, b) => a - b)[54];
}"""


def opened(browser, path, **options):
    page = browser.new_page(**options)
    page.goto(path.as_uri())
    page.wait_for_selector("#data", state="detached")
    page.evaluate("new Promise((drawn) => requestAnimationFrame(() => setTimeout(drawn)))")
    return page


def script_ms(page, script):
    return page.evaluate(f"() => {{ const start = performance.now(); {script}; return performance.now() - start; }}")


def costs(browser, path):
    print("kernel        rows  copies and arithmetic     MB  write s  open s  frame ms  unfolded  search ms  range ms")
    for case, scale in ((matmul, 1 / 64), (matmul, 3 / 8), (rgdr, 1), (matmul, 1.25)):
        result = ascsim.run(case(scale))
        result.to_dict()
        write_s, _ = timed(result.write_html, path)
        start = time.perf_counter()
        page = opened(browser, path, viewport={"width": 1600, "height": 1000})
        open_s, folded = time.perf_counter() - start, page.evaluate(FRAME_MS)
        search = script_ms(page, "search('copy')")
        totals = script_ms(page, "update({ mark: null, range: [run.window[0] + 1, run.window[1]] })")
        page.click("#unfold")
        program = result.plan.program
        print(
            f"{case.__name__:7}{program.counts.sum():11,}{program.work_count:23,}{path.stat().st_size / 1e6:7.2f}"
            f"{write_s:9.1f}{open_s:8.1f}{folded:10.1f}{page.evaluate(FRAME_MS):10.1f}{search:11.0f}{totals:10.0f}"
        )
        page.close()


def picture(browser, path):
    ascsim.run(ascsim.Scenario.load(ROOT / "scenarios/matmul_relu.toml")).write_html(path)
    page = opened(browser, path, viewport={"width": 1340, "height": 680})
    page.evaluate("""() => {
        const load = laneOf(shownCores()[0], "MTE2").busy;
        pick(load.at(load.length - 1));
        byId("code").scrollTop = 13 * 18;
    }""")
    page.locator("#workspace").screenshot(path=ROOT / "docs/images/source.png")


if __name__ == "__main__":
    with sync_playwright() as playwright, tempfile.TemporaryDirectory() as folder:
        chromium = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        for name in sys.argv[1:] or ["costs"]:
            {"costs": costs, "picture": picture}[name](chromium, Path(folder, "page.html"))
