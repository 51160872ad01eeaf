"""Writing a fork: all of it or nothing, and never over a file."""

import os
import secrets
import shutil
from collections.abc import Mapping
from contextlib import ExitStack, suppress
from importlib.metadata import version
from itertools import takewhile
from pathlib import Path
from typing import NamedTuple

from ascsim.base.errors import ScenarioError, brief, suggest
from ascsim.files.text import fold
from ascsim.workloads import package_of
from ascsim.workloads.forks.sources import forked_sources
from ascsim.workloads.forks.starters import starter, starters

_FORK_A_STEP = 'Fork the workload of one step, and name the fork in that step, as in workload = "my_matmul:matmul".'
_INSTEAD = {
    "ascendc": "it runs C++ of your own. `ascsim example axpy` writes a kernel to start from.",
    "operator": "it runs an operator of your own. `ascsim example row_scale` writes one to start from.",
    "sequence": f"it only lists steps, as `ascsim example moe_block` shows. {_FORK_A_STEP}",
    "decoder_layer": "it only lists steps. `ascsim plan --json` gives each one's problem and mapping, from which you "
    f"can write a sequence. {_FORK_A_STEP}",
}


class Fork(NamedTuple):
    workload: str  # as a scenario beside it names it
    scenario: Path
    package: Path
    sources: list[Path]


def write_fork(name: str, folder: str) -> Fork:
    """`folder` may hold other things already."""
    workload = _forkable(name)
    if not folder:
        raise ScenarioError("the folder's name is empty. For the working folder, give a dot.")
    package, scenario = Path(folder, f"my_{workload}"), Path(folder, "scenario.toml")
    named, sources = f"{package.name}:{workload}", forked_sources(package_of(workload))
    heading = f"# A fork of {workload} from ascsim {version('ascsim')}. It runs the code in {package.name}/.\n"
    try:
        _check_free(scenario, package)
        _write(package, sources, scenario, heading + starter(workload, named))
    except OSError as error:
        raise ScenarioError(f"{folder}: cannot be written: {error.strerror}") from None
    return Fork(named, scenario, package, [package / path for path in sources])


def _forkable(name: str) -> str:
    workload, known = fold(name), starters()
    if workload in _INSTEAD:
        raise ScenarioError(f"{workload} has no kernel to fork: {_INSTEAD[workload]}")
    if workload not in known:
        raise ScenarioError(f"there is no built-in workload {brief(name)}. {suggest(workload, known)}")
    return workload


def _check_free(scenario: Path, package: Path) -> None:
    for path in (scenario, package, package.with_suffix(".py")):  # the package would hide the last
        if os.path.lexists(path):
            raise ScenarioError(f"{path}: already exists, and is left alone. Choose another folder.")
    nearest = next(parent for parent in package.parents if os.path.lexists(parent))
    if not nearest.is_dir():
        raise ScenarioError(f"{nearest}: is not a folder, and is left alone. Choose another name.")


def _write(package: Path, sources: Mapping[Path, str], scenario: Path, text: str) -> None:
    """Each step that succeeds is undone if a later one fails."""
    scratch = package.with_name(f".{secrets.token_hex(4)}.{package.name}")
    with ExitStack() as undo:
        for parent in reversed(list(takewhile(lambda parent: not parent.exists(), package.parents))):
            undo.callback(_remove_if_empty, parent)
        undo.callback(shutil.rmtree, scratch, ignore_errors=True)
        for path, source in sources.items():
            (scratch / path).parent.mkdir(parents=True, exist_ok=True)
            (scratch / path).write_text(source, "utf-8")
        scratch.rename(package)
        undo.callback(shutil.rmtree, package, ignore_errors=True)
        with scenario.open("x", encoding="utf-8") as file:
            undo.callback(scenario.unlink)
            file.write(text)
        undo.pop_all()


def _remove_if_empty(folder: Path) -> None:
    with suppress(OSError):
        folder.rmdir()
