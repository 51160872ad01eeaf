"""Noticing that a user has edited a copy of a built-in module, while their code still imports the original."""

from collections.abc import Iterator
from pathlib import Path

from ascsim.files.inputs import is_file, read_bytes
from ascsim.files.text import MAX_TEXT_BYTES

_PREFIX = "ascsim.workloads."


def ignored_edits(importer: Path, module: str, folder: Path) -> Iterator[str]:
    """A warning for each such copy of `module`, from beside the file that imports it up to the scenario's folder."""
    parts = module.removeprefix(_PREFIX).split(".")
    original = Path(__file__).parent.joinpath(*parts[:-1], f"{parts[-1]}.py")
    if not (module.startswith(_PREFIX) and original.is_file()):
        return
    homes = dict.fromkeys([importer.parent, *(home for home in importer.parents if home.is_relative_to(folder))])
    for copy in (home.joinpath(*parts[first:]).with_suffix(".py") for home in homes for first in range(len(parts))):
        if copy != importer and is_file(copy) and _is_edited_from(copy, original):
            yield (
                f"{copy} looks like an edited copy of {module}, but the code beside it imports the original, and so "
                "does not see those edits. Import the copy instead, or start from `ascsim fork WORKLOAD DIR`."
            )


def _is_edited_from(copy: Path, original: Path) -> bool:
    mine, theirs = read_bytes(copy, MAX_TEXT_BYTES).splitlines(), original.read_bytes().splitlines()
    return mine != theirs and 2 * len(set(mine) & set(theirs)) > len(set(theirs))
