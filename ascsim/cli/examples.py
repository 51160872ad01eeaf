"""The command that writes starter scenarios."""

from collections.abc import Iterator, Mapping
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
        return _written(target.stem, {target: text}, f"Put its shapes right, and then: ascsim run {target}")
    paths = {path.stem: path for path in sorted(shipped("scenarios").glob("*.toml"))}
    entries = [
        {"name": stem} | {key: read_document(path)[key] for key in ("workload", "description")}
        for stem, path in paths.items()
    ]
    if name is None:
        return Outcome("examples", {"examples": entries})
    known = {entry["workload"]: paths[entry["name"]] for entry in reversed(entries)} | paths
    wanted = fold(name).removesuffix(".toml")
    if wanted not in known:
        raise ScenarioError(f"there is no example '{name}'. {suggest(wanted, known)} `ascsim example` lists them.")
    scenario, target = known[wanted], Path(out or f"{wanted}.toml")
    copies = {target: scenario} | {
        target.parent / each.relative_to(scenario.parent): each for each in _sources(scenario)
    }
    texts = {copy: original.read_text("utf-8") for copy, original in copies.items()}
    return _written(scenario.stem, texts, f"Next: ascsim run {target}")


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
