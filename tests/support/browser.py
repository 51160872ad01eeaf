"""A reader of the page in Chromium, who points at times and lanes."""

from pathlib import Path

from playwright.sync_api import expect


class Reader:
    def __init__(self, page):
        self.page, self.complaints = page, []
        page.set_default_timeout(20_000)
        page.on("pageerror", lambda error: self.complaints.append(error.stack))
        page.on("console", lambda message: message.type == "error" and self.complaints.append(message.text))
        page.on("request", lambda request: request.url.startswith("file:") or self.complaints.append(request.url))

    def open(self, result, **choices):
        result.write_html("p.html", **choices)
        return self.visit("p.html")

    def visit(self, path):
        self.page.goto(Path(path).absolute().as_uri())
        self.page.wait_for_selector("#data", state="detached")
        return self

    def ask(self, expression, argument=None):
        """Once the next frame is drawn."""
        frame = "await new Promise((drawn) => requestAnimationFrame(() => setTimeout(drawn)))"
        return self.page.evaluate(f"async (given) => {{ {frame}; return {expression}; }}", argument)

    def text(self, selector):
        return self.page.inner_text(selector)

    def sees(self, selector, words):
        expect(self.page.locator(selector)).to_contain_text(words, timeout=20_000)

    def rows(self, selector):
        return self.ask(
            "[...document.querySelectorAll(given)].map((row) => [...row.children].map((c) => c.textContent))", selector
        )

    def press(self, *keys):
        for key in keys:
            self.page.keyboard.press(key)

    @property
    def view(self):
        return self.ask("state.view.map((time) => time / run.ticksPerUs)")

    @property
    def cores(self):
        return self.ask("tracks.filter((track) => track.kind === 'heading').map((track) => track.subject.name)")

    def _on_canvas(self, core, name, us):
        """`name` is a pipe or a queue, a pool with no core, or None for a core's heading."""
        find = """(() => {
            const core = run.cores.find((each) => each.name === given.core), lanes = byId("lanes");
            const levels = core?.queues ?? run.pools;
            const level = levels.find((each) => each.about.name === given.name);
            const track = trackOf(level ?? laneOf(core, given.name) ?? core);
            scrollToTrack(track);
            return [newFrame().x(given.us * run.ticksPerUs), track.top - lanes.scrollTop + 0.6 * track.height];
        })()"""
        return self.ask(find, {"core": core, "name": name, "us": us})

    def point(self, core, name, us):
        x, y = self._on_canvas(core, name, us)
        self.page.locator("#tracks").scroll_into_view_if_needed()
        box = self.page.locator("#tracks").bounding_box()
        return box["x"] + x, box["y"] + y

    def colour(self, core, name, us, down=0):
        x, y = self._on_canvas(core, name, us)
        read = "[...byId('tracks').getContext('2d').getImageData(...given, 1, 1).data]"
        return "#{:02X}{:02X}{:02X}".format(*self.ask(read, [int(x), int(y) + down]))

    def hover(self, *place):
        self.page.mouse.move(*self.point(*place))
        return self.text("#tip") if self.page.is_visible("#tip") else ""

    def click(self, *place):
        self.page.mouse.click(*self.point(*place))

    def drag(self, start, end):
        self.page.mouse.move(*start)
        self.page.mouse.down()
        self.page.mouse.move(*end, steps=2)
        self.page.mouse.up()
