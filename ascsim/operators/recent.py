"""Keeps the operators that scenarios ran last, so that each point of a sweep need not preprocess them again."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

from ascsim.ascendc.building.cache import cache_folder
from ascsim.ascendc.building.project import Project
from ascsim.ascendc.building.toolchain import find_compiler
from ascsim.files import inputs
from ascsim.operators.folders import OperatorFolder
from ascsim.operators.operator import OperatorSources
from ascsim.operators.repository import files_under

_MOST_KEPT = 8


class _Kept(NamedTuple):
    sources: OperatorSources
    digests: dict[str, str]  # of the files that it has read


_kept: dict[str, _Kept] = {}


@contextmanager
def recent_sources(folder: OperatorFolder, project: Project) -> Iterator[OperatorSources]:
    """New ones, if any file has changed since. The files that they read are noted as inputs."""
    own = [str(path) for side in ("op_host", "op_kernel") for path in files_under(folder.path / side)]
    key = repr((folder, project, own, find_compiler(), cache_folder()))
    kept = _kept.pop(key, None)
    if kept is None or any(inputs.digest_of(file) != digest for file, digest in kept.digests.items()):
        kept = _Kept(OperatorSources(folder, project), {})
    try:
        yield kept.sources
    finally:
        kept.digests.update(
            {file: inputs.digest_of(file) for file in {*own, *kept.sources.files} - kept.digests.keys()}
        )
        for file, digest in kept.digests.items():
            inputs.note(file, digest)
        _kept[key] = kept
        for old in list(_kept)[:-_MOST_KEPT]:
            del _kept[old]
