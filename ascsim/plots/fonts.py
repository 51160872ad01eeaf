"""Fonts for the characters that matplotlib's own lacks, such as Chinese."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache

from matplotlib import font_manager, rcParams
from matplotlib.artist import Artist
from matplotlib.font_manager import FontEntry, FontProperties
from matplotlib.ft2font import FT2Font
from matplotlib.text import Text

from ascsim.base.cautions import caution

# Those with the simplified forms come first, since one character has several. Any other font may follow.
_PREFERRED = (
    "Noto Sans CJK SC", "Noto Sans SC", "Source Han Sans", "Microsoft YaHei", "PingFang SC", "Hiragino Sans GB",
    "SimHei", "WenQuanYi", "Noto Sans CJK",
)  # fmt: skip
_UNREADABLE = OSError, RuntimeError, ValueError  # a file that is gone, or damaged, or has only bitmaps


def drawable(words: str) -> str:
    """With a question mark for each character that no installed font has."""
    lacking = _fallbacks(_lacking(words, rcParams["font.family"]))[1]
    return words.translate(dict.fromkeys(map(ord, lacking), "?"))


def add_fallbacks(figure: Artist) -> None:
    """Give each of its texts the fonts that it needs, behind its own. No setting of matplotlib's changes."""
    for label in figure.findobj(Text):
        own = label.get_fontfamily()
        if more := _fallbacks(_lacking(label.get_text(), own))[0]:
            label.set_fontfamily([*own, *more])


def _lacking(words: str, families: Sequence[str]) -> frozenset[str]:
    lacking = {character for character in words if not character.isascii()}
    for family in families if lacking else ():
        font = font_manager.get_font(font_manager.findfont(FontProperties(family=[family])))
        lacking = {character for character in lacking if not font.get_char_index(ord(character))}
    return frozenset(lacking)


def _fallbacks(lacking: frozenset[str]) -> tuple[list[str], frozenset[str]]:
    """Families that have these characters, and the characters that none has."""
    families = []
    for entry in _installed() if lacking else ():
        if lacking.isdisjoint(_characters(entry.fname)):
            continue
        _give_normal_weight(entry)
        left = _lacking("".join(lacking), [entry.name])  # a file may hold several fonts
        families += [entry.name] * (left < lacking)
        if not (lacking := left):
            break
    if lacking:
        _warn()
    return families, lacking


@cache
def _installed() -> list[FontEntry]:
    """Best first. matplotlib lists the fonts once, and so misses any that came later."""
    manager = font_manager.fontManager
    for path in set(font_manager.findSystemFonts()) - {entry.fname for entry in manager.ttflist}:
        with suppress(*_UNREADABLE):
            manager.addfont(path)
    fonts = (entry for entry in manager.ttflist if "LastResort" not in entry.name.replace(" ", ""))  # all boxes
    return sorted(fonts, key=_rank)


def _rank(entry: FontEntry) -> tuple[int, str]:
    return next((place for place, name in enumerate(_PREFERRED) if name in entry.name), len(_PREFERRED)), entry.name


def _give_normal_weight(entry: FontEntry) -> None:
    """Or matplotlib would complain of a family such as WenQuanYi Zen Hei at each size of text."""
    known = font_manager.fontManager.ttflist
    if not any(other.name == entry.name and other.weight in (400, "normal") for other in known):
        known.append(replace(entry, weight=400))


@cache
def _characters(path: str) -> frozenset[str]:
    with suppress(*_UNREADABLE):
        return frozenset(map(chr, FT2Font(path).get_charmap()))
    return frozenset()


@cache
def _warn() -> None:
    """Once, however many labels and plots there are."""
    caution(
        "no installed font has all the characters of a plot's labels, so some are not shown. For Chinese, Japanese or "
        "Korean, install Noto Sans CJK (on Debian or Ubuntu, `apt install fonts-noto-cjk`), and run again. In a "
        "notebook, restart the kernel first."
    )
