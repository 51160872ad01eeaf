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
from speed import ROOT, matmul, rgdr

import ascsim

DRAWN = "new Promise((drawn) => requestAnimationFrame(() => setTimeout(drawn)))"
# Reading a pixel makes the browser finish the frame on the thread that is timed.
FRAME = f"zoom(0.7); pan(0.1); await {DRAWN}; byId('tracks').getContext('2d').getImageData(0, 0, 1, 1)"


class Tab:
    """Its times are the CPU time of the page's main thread."""

    def __init__(self, browser, path, width, height):
        self.page = browser.new_page(viewport={"width": width, "height": height})
        self._tools = self.page.context.new_cdp_session(self.page)
        self._tools.send("Performance.enable", {"timeDomain": "threadTicks"})
        self.page.goto(path.as_uri())
        self.page.wait_for_selector("#data", state="detached")
        self.page.evaluate(DRAWN)

    def ms(self):
        metrics = self._tools.send("Performance.getMetrics")["metrics"]
        return 1000 * next(metric["value"] for metric in metrics if metric["name"] == "TaskDuration")

    def ms_of(self, script):
        before = self.ms()
        self.page.evaluate(f"async () => {{ {script}; }}")
        return self.ms() - before

    def frame_ms(self):
        """The 90th percentile of 40 frames that zoom in and pan."""
        return sorted(self.ms_of(FRAME if turn % 20 else f"showAll(); {FRAME}") for turn in range(40))[36]


def costs(browser, path):
    print("kernel        rows  copies and arithmetic     MB  write s  open s  frame ms  unfolded  search ms  range ms")
    for case, scale in ((matmul, 1 / 64), (matmul, 3 / 8), (rgdr, 1), (matmul, 1.25)):
        result = ascsim.run(case(scale))
        result.to_dict()
        start = time.process_time()
        result.write_html(path)
        write_s, tab = time.process_time() - start, Tab(browser, path, 1600, 1000)
        open_s, folded = tab.ms() / 1000, tab.frame_ms()
        search = tab.ms_of(f"search('MTE2'); await {DRAWN}")
        totals = tab.ms_of(f"update({{ mark: null, range: [run.window[0] + 1, run.window[1]] }}); await {DRAWN}")
        tab.page.click("#unfold")
        program = result.plan.program
        print(
            f"{case.__name__:7}{program.counts.sum():11,}{program.work_count:23,}{path.stat().st_size / 1e6:7.2f}"
            f"{write_s:9.1f}{open_s:8.2f}{folded:10.1f}{tab.frame_ms():10.1f}{search:11.0f}{totals:10.0f}"
        )
        tab.page.close()


def picture(browser, path):
    ascsim.run(ascsim.Scenario.load(ROOT / "scenarios/matmul_relu.toml")).write_html(path)
    page = Tab(browser, path, 1340, 620).page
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
