"""The commands that write something to start from."""

import shlex
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

import click

from ascsim.base.errors import ScenarioError, suggest
from ascsim.cli.shell import Outcome, command


@command
@click.argument("name", required=False)
@click.option("--out", metavar="F.toml", help="Where to write it; by default NAME.toml.")
@click.option("--from", "folder", metavar="DIR", help="Write one for the operator there, which NAME may choose.")
@click.option("-I", "include", multiple=True, metavar="DIR", help="With --from, look for headers there too.")
def example(name: str | None, out: str | None, folder: str | None, include: tuple[str, ...]) -> Outcome:
    """Write a starter scenario with the files that it needs, or list them. NAME may also be a workload."""
    from ascsim.files.documents import read_document
    from ascsim.files.shipped import shipped
    from ascsim.files.text import fold

    if folder is not None:
        from ascsim.workloads.operator.starter import starter

        target, text = starter(folder, name, include, Path(out) if out else None)
        return _written(target.stem, {target: text}, f"Put its shapes right, and then: ascsim run {_typed(target)}")
    paths = {path.stem: path for path in sorted(shipped("scenarios").glob("*.toml"))}
    entries = [
        {"name": stem} | {key: read_document(path)[key] for key in ("workload", "description")}
        for stem, path in paths.items()
    ]
    if name is None:
        return Outcome("examples", {"examples": entries})
    known = {entry["workload"]: paths[entry["name"]] for entry in reversed(entries)} | paths
    wanted = fold(name).removesuffix(".toml")
    target = Path(out or f"{wanted}.toml")
    if wanted not in known:
        return _written(wanted, {target: _starter(name, wanted, known)}, f"Next: ascsim run {_typed(target)}")
    scenario = known[wanted]
    copies = {target: scenario} | {
        target.parent / each.relative_to(scenario.parent): each for each in _sources(scenario)
    }
    texts = {copy: original.read_text("utf-8") for copy, original in copies.items()}
    return _written(scenario.stem, texts, f"Next: ascsim run {_typed(target)}")


@command
@click.argument("workload")
@click.argument("folder", metavar="DIR")
def fork(workload: str, folder: str) -> Outcome:
    """Write a working copy of a built-in workload to edit, with DIR/scenario.toml that runs it."""
    from ascsim.workloads.forks.writing import write_fork

    made = write_fork(workload, folder)
    files = [str(path) for path in (made.scenario, *made.sources)]
    note = f"Wrote {made.scenario}, and {len(made.sources)} files to edit in {made.package}."
    report = {"workload": made.workload, "path": files[0], "files": files}
    return Outcome(None, report, 0, [f"{note} Next: ascsim run {_typed(made.scenario)} --verify"])


def _typed(path: Path) -> str:
    """As a shell takes it, and not for an option."""
    return shlex.quote("./" * str(path).startswith("-") + str(path))


def _starter(name: str, workload: str, examples: Iterable[str]) -> str:
    """For a workload that no example runs."""
    from ascsim.workloads.forks.starters import starter, starters

    if workload not in starters():
        hint = suggest(workload, [*examples, *starters()])
        raise ScenarioError(f"there is no example '{name}'. {hint} `ascsim example` lists them.")
    return starter(workload, workload)


def _sources(scenario: Path) -> Iterator[Path]:
    """Its model's config; or if it runs C++, the files named after it, and those of its operator."""
    yield from scenario.parent.glob(f"{scenario.stem}_config.json")
    operator = scenario.with_suffix("")
    if operator.is_dir() or scenario.with_suffix(".cpp").exists():
        for path in sorted([*scenario.parent.glob(f"{scenario.stem}*"), *operator.glob("*/*")]):
            yield from [path] * (path.suffix in (".cpp", ".h", ".py"))


def _written(name: str, texts: Mapping[Path, str], advice: str) -> Outcome:
    """The scenario is the first."""
    from ascsim.files.text import write_text

    for path, text in texts.items():
        if path.is_file() and path.read_bytes() != text.encode():
            raise ScenarioError(f"{path}: already exists, and is left alone. Choose another name or folder with --out.")
    for path, text in texts.items():
        if not path.is_file():
            write_text(path, text)
    files = list(map(str, texts))
    return Outcome(None, {"name": name, "path": files[0], "files": files}, 0, [f"Wrote {', '.join(files)}. {advice}"])
