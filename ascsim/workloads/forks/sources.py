"""The files of a fork: a workload's package, and under `shared/` whatever else it imports that a copy can serve for.

Only the modules' names in import statements change, so each line keeps its number.
"""

import ast
import re
from collections.abc import Iterator, Mapping
from importlib.util import resolve_name
from pathlib import Path
from textwrap import wrap

from ascsim.files.documents import read_document
from ascsim.files.shipped import shipped

Place = tuple[str, ...]
"""A module's name within the fork."""

_ASCSIM = Path(__file__).parents[2]
_ESTIMATES = "ascsim.hardware.estimates"
# What is not copied, and the name under which later releases keep it.
_KEPT = {
    "ascsim.workloads.kit": "ascsim.workloads.kit",
    "ascsim.base.errors": "ascsim",
    "ascsim.base.dtypes": "ascsim.lang",
}
_SHARED: dict[str, Place] = {
    "ascsim.workloads": ("shared",),
    "ascsim.scheduling": ("shared", "scheduling"),
    "ascsim.base.arith": ("shared", "arith"),
    "ascsim.hardware.fractals": ("shared", "fractals"),
    _ESTIMATES: ("shared", "estimates"),
}
_ESTIMATES_MODULE = '''"""The scalar work that the kernel charges where the original does arithmetic."""

_ESTIMATES = {{
{tables}
}}


def estimates(kernel: str) -> dict[str, int]:
    return _ESTIMATES[kernel]
'''


def _file_of(module: str) -> Path | None:
    stem = _ASCSIM.joinpath(*module.split(".")[1:])
    return next(filter(Path.is_file, (stem / "__init__.py", Path(f"{stem}.py"))), None)


def forked_sources(package: str) -> dict[Path, str]:
    """By their paths within the fork."""
    homes = {package: (), **_SHARED}
    texts, todo = dict[Path, str](), [package]
    while todo:
        module = todo.pop()
        file, place = _file_of(module), _place_of(module, homes)
        if file is None or place is None or module == _ESTIMATES:
            continue
        is_package = file.name == "__init__.py"
        path = Path(*place, "__init__.py") if is_package else Path(*place).with_suffix(".py")
        if path in texts:
            continue
        text = file.read_text("utf-8")
        if is_package and place[:1] == ("shared",):  # it would import a whole other workload
            text = ""
        own_package = module if is_package else module.rpartition(".")[0]
        texts[path] = _relinked(text, own_package, path.parent.parts, homes)
        todo += [own_package, *_imported(text, own_package)]
    if tables := _estimates("".join(texts.values())):
        texts[Path("shared/estimates.py")] = _ESTIMATES_MODULE.format(tables=tables)
    return dict(sorted(({path.with_name("__init__.py"): "" for path in texts} | texts).items()))


def _place_of(module: str, homes: Mapping[str, Place]) -> Place | None:
    """None if it is not copied."""
    for home, place in homes.items():
        if f"{module}.".startswith(f"{home}.") and module not in _KEPT:
            return *place, *module.split(".")[home.count(".") + 1 :]
    return None


def _imports(text: str, package: str) -> Iterator[tuple[ast.ImportFrom, str]]:
    for node in ast.walk(ast.parse(text)):
        if isinstance(node, ast.ImportFrom):
            yield node, resolve_name("." * node.level + (node.module or ""), package)


def _imported(text: str, package: str) -> Iterator[str]:
    """Any name that it imports may be a module too."""
    for node, module in _imports(text, package):
        yield from (module, *(f"{module}.{alias.name}" for alias in node.names))


def _relinked(text: str, package: str, folder: Place, homes: Mapping[str, Place]) -> str:
    lines = text.splitlines(keepends=True)
    for node, module in _imports(text, package):
        place = _place_of(module, homes)
        name = _KEPT.get(module, module) if place is None else _relative(place, folder)
        lines[node.lineno - 1] = re.sub(r"from \S+", f"from {name}", lines[node.lineno - 1], count=1)
    return "".join(lines)


def _relative(place: Place, folder: Place) -> str:
    common = max(count for count in range(len(folder) + 1) if place[:count] == folder[:count])
    return "." * (1 + len(folder) - common) + ".".join(place[common:])


def _estimates(code: str) -> str:
    """The entries of models/estimates/ that the code names, as Python."""
    lines = []
    for kernel in sorted(set(re.findall(r'estimates\("(\w+)"\)', code))):
        lines.append(f'    "{kernel}": {{')
        for key, entry in read_document(shipped(f"models/estimates/{kernel}.toml")).items():
            if f'"{key}"' in code:
                origin = f"In {entry['unit']}; {entry['kind']}: {entry['source']}"
                lines += [*(f"        # {line}" for line in wrap(origin, 110)), f'        "{key}": {entry["value"]},']
        lines.append("    },")
    return "\n".join(lines)
