"""Runs what the manual, the notebooks and the scenarios show."""

import re
import runpy
import shlex
import sys
from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient

import ascsim
from tests.support import ROOT, cli

PAGES = [ROOT / "README.md", ROOT / "README.zh-CN.md", ROOT / "CONTRIBUTING.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page):
    return re.findall(r'^```(python|bash|toml)(?: title="(.*?)")?\n(.*?)^```', page.read_text("utf-8"), re.M | re.S)


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page)], ids=lambda page: page.name)
def test_examples(page, monkeypatch):
    """A block with a title is added to that file. Only the shell lines that call ascsim are run."""
    monkeypatch.syspath_prepend(Path.cwd())
    for language, title, code in blocks(page):
        if title:
            with open(title, "a") as file:
                file.write(code)
            sys.modules.pop(Path(title).stem, None)
        elif language == "python":
            exec(compile(code, str(page), "exec"), {})
        elif language == "toml":
            Path("block.toml").write_text(code)
            assert not ascsim.plan("block.toml").errors
        for line in code.splitlines() if language == "bash" else ():
            if line.startswith("ascsim "):
                result = cli(*shlex.split(line, comments=True)[1:])
                assert result.exit_code == 0, result.output
    for _, title, _ in blocks(page):
        sys.modules.pop(Path(title).stem, None)


def anchors(page):
    """As GitHub makes them from the headings."""
    prose = re.sub(r"^```.*?^```", "", page.read_text("utf-8"), flags=re.M | re.S)
    return {re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in re.findall(r"(?m)^#+ (.*)", prose)}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links(page):
    for name, anchor in set(re.findall(r"\]\(([^)# ]*)(?:#([^) ]+))?\)", page.read_text("utf-8"))):
        target = page.parent / name if name else page
        assert target.exists(), name
        assert not anchor or anchor in anchors(target), f"{name}#{anchor}"


@pytest.mark.parametrize("path", sorted((ROOT / "notebooks").glob("*.ipynb")), ids=lambda path: path.stem)
def test_notebooks(path, monkeypatch):
    monkeypatch.delenv("MPLBACKEND", raising=False)
    notebook = NotebookClient(
        nbformat.read(path, 4), timeout=300, resources={"metadata": {"path": path.parent}}
    ).execute()
    shown = {kind for cell in notebook.cells for output in cell.get("outputs", []) for kind in output.get("data", {})}
    assert {"image/png", "text/html"} <= shown


@pytest.mark.parametrize("path", sorted((ROOT / "scenarios").glob("*.toml")), ids=lambda path: path.stem)
def test_scenarios(path):
    assert [finding.code for finding in ascsim.run(path).findings] == ["ub-overflow"] * (path.stem == "ub_overflow")


@pytest.mark.parametrize(
    ("name", "words"),
    [
        pytest.param("lite_overflow_map", "384 of 1024 pairs overflow", marks=pytest.mark.slow),
        ("lite_buffers", "Not validated"),
        ("rgdr_idle_cores", "16 idle"),
        pytest.param("moe_policy_by_skew", "less than the vendor's diagonal", marks=pytest.mark.slow),
        pytest.param("ragged_tails", "1024 x 4098", marks=pytest.mark.slow),
        ("hardware_what_if", "streaming_add"),
    ],
)
def test_studies(name, words, capsys):
    runpy.run_path(ROOT / f"scenarios/{name}.py", run_name="__main__")
    assert words in capsys.readouterr().out
