"""Chinese in plots, on a machine that has only the fonts that a test installs."""

import io
import warnings
from pathlib import Path

import matplotlib
import numpy as np
import pytest
from fontTools.fontBuilder import FontBuilder
from fontTools.pens.ttGlyphPen import TTGlyphPen
from matplotlib import font_manager, pyplot

import ascsim
from ascsim import lang as asc
from ascsim import plots
from ascsim.plots import fonts
from ascsim.plots.canvas import text
from tests.support import PAPER, P, cli, floats, scenario, written

STEP = {"name": "归一化", "workload": "rms_norm", "problem": {"rows": 2, "cols": 64, "dtype": "fp16"}}


def 缩放(x):
    pipe, queue = asc.TPipe(), asc.TQue(P.VECIN, 1, name="输入")
    pipe.init_buffer(queue, 1, 256)
    asc.data_copy(queue.alloc_tensor(asc.float32), asc.GlobalTensor(x), 64)


@pytest.fixture(scope="module")
def result():
    return ascsim.launch(缩放, floats(64), chip=PAPER, block_dim=1)


@pytest.fixture(autouse=True)
def _no_system_fonts(monkeypatch):
    """Fonts in the working folder count as installed since matplotlib made its list."""

    def forget():
        for function in (fonts._installed, fonts._warn, font_manager.FontManager._findfont_cached):
            function.cache_clear()

    own = [entry for entry in font_manager.fontManager.ttflist if entry.fname.startswith(matplotlib.get_data_path())]
    monkeypatch.setattr(font_manager.fontManager, "ttflist", own)
    monkeypatch.setattr(font_manager, "findSystemFonts", lambda: [str(p.absolute()) for p in Path().glob("*.ttf")])
    forget()
    yield
    forget()
    pyplot.close("all")


def install(family, characters="缩放输入归一化", weight=400):
    """Each character is a black square."""
    pen, font = TTGlyphPen(None), FontBuilder(1000)
    pen.moveTo((0, 0))
    for point in ((0, 800), (1000, 800), (1000, 0)):
        pen.lineTo(point)
    pen.closePath()
    font.setupGlyphOrder([".notdef", "square"])
    font.setupCharacterMap(dict.fromkeys(map(ord, characters), "square"))
    font.setupGlyf({".notdef": TTGlyphPen(None).glyph(), "square": pen.glyph()})
    font.setupHorizontalMetrics(dict.fromkeys([".notdef", "square"], (1000, 0)))
    font.setupHorizontalHeader(ascent=800, descent=-200)
    font.setupNameTable({"familyName": family, "styleName": "Regular"})
    font.setupOS2(usWeightClass=weight)
    font.setupPost()
    font.save(f"{family}.ttf")


def shown(ax):
    """As a notebook shows it, without `plots.save`."""
    ax.figure.savefig(io.BytesIO(), dpi=40)
    return ax.get_yticklabels()[0]


@pytest.mark.filterwarnings("error")
def test_an_installed_font_is_used_and_no_setting_changes(result, caplog):
    install("Squares", weight=500)
    Path("damaged.ttf").write_text("no font")
    settings = matplotlib.rcParams["font.family"].copy()
    label = shown(plots.memory_map(result))
    assert (label.get_text(), label.get_fontfamily()) == ("输入  256 B", [*settings, "Squares"])
    assert (matplotlib.rcParams["font.family"], caplog.text) == (settings, "")


def test_a_font_for_simplified_chinese_goes_first_unless_the_user_has_chosen(result):
    install("A Font")
    install("Noto Sans CJK JP")
    install("Noto Sans CJK SC", "输")
    assert shown(plots.memory_map(result)).get_fontfamily()[1:] == ["Noto Sans CJK SC", "Noto Sans CJK JP"]
    with matplotlib.rc_context({"font.family": ["DejaVu Sans", "A Font"]}):
        assert shown(plots.memory_map(result)).get_fontfamily() == ["DejaVu Sans", "A Font"]


def test_words_that_a_caller_adds_are_drawn_in_it_too():
    install("Squares")
    ax = pyplot.subplots(figsize=(1, 1))[1]
    ax.set_axis_off()
    ax.text(0.5, 0.5, "化", fontsize=200, ha="center", va="center")
    plots.save(ax, "p.png")
    assert np.all(pyplot.imread("p.png")[..., :3] == 0)


def test_without_a_font_there_is_one_warning_and_no_box(result):
    with warnings.catch_warnings(record=True, action="always") as caught:
        label = shown(ax := plots.memory_map(result))
        plots.save(ax, "p.svg")
    assert (label.get_text(), ax.get_title("left")[:6]) == ("??  256 B", "?? on ")
    assert ["fonts-noto-cjk" in str(warning.message) for warning in caught] == [True]


@pytest.mark.parametrize("has_font", [False, True])
def test_a_command_says_so_in_one_line(has_font):
    if has_font:
        install("Squares")
    path = written("s.json", scenario("sequence", "910B1", steps=[STEP]))
    *others, last = cli("run", path, "--timeline", "t.png").stderr.splitlines()
    assert ([line[:26] for line in others], last) == (["warning: no installed font"] * (not has_font), "Wrote t.png")


def test_a_label_is_cut_by_its_width():
    install("Squares")
    assert [text(label, 8) for label in ("归一化缩", "归一化缩放", "a\x1bcdefgh")] == [
        "归一化缩",
        "归一...",
        "a cdefgh",
    ]
