"""The public interface as lines of text: names, parameters, flags and report keys.

`python -m tests.support.interface` prints them.
"""

import inspect
import json
from enum import Enum

import attrs

import ascsim
from ascsim import plots, scheduling
from ascsim.api.diffs import Diff
from ascsim.api.operators import Operator
from ascsim.cli import main
from tests.support import cli, grouped, rgdr, scenario, written

# The manual does not name these, although they have no underscore.
INTERNAL = {"attach", "over", "ref", "anchor", "bypass", "version", "summary", "figures", "owners"}
# Tables whose keys are data, such as the names of pipes or of a workload's choices.
KEYED_BY_DATA = {
    "stalls",
    "by_resource",
    "by_cause",
    "by_line",
    "by_stack",
    "outputs",
    "summary",
    "chips",
    "skipped",
    "value",
    "reads",
    "config",
}
MEASURED = [
    {"id": str(n), "series": "s", "scenario": rgdr(nv=2 * n), "measured": {"duration_us": 4 * n, "vec_us": n}}
    for n in (1, 2)
]
TINY_LLAMA = {
    "model_type": "llama",
    "hidden_size": 64,
    "intermediate_size": 64,
    "num_hidden_layers": 1,
    "num_attention_heads": 1,
}
PROFILE = """Type,Duration(us),Input Shapes,Input Data Types,Output Shapes,Output Data Types
Add,9,"8,8;8,8",FLOAT;FLOAT,"8,8",FLOAT
Other,1,8,FLOAT,8,FLOAT
"""


def parameters(name, function):
    try:
        found = [p for p in inspect.signature(function).parameters.values() if p.name not in ("self", "cls")]
    except ValueError:  # a built-in
        return
    for place, p in enumerate(found):
        label = {p.VAR_POSITIONAL: "*", p.VAR_KEYWORD: "**", p.KEYWORD_ONLY: p.name}.get(p.kind, f"{place}: {p.name}")
        plain = isinstance(p.default, bool | int | float | str | tuple | None)
        yield f"{name}({label}{'' if p.default is p.empty else f' = {p.default!r}' if plain else ' = ...'})"


def members(name, cls):
    if issubclass(cls, Enum):
        yield from (f"{name}.{key}" for key in cls.__members__)
        return
    if cls is not ascsim.Chip:  # which only load_chip makes
        yield from parameters(name, cls)
    own = {key for base in cls.__mro__ if base.__module__.startswith("ascsim") for key in vars(base)}
    for key in own | set(attrs.fields_dict(cls) if attrs.has(cls) else ()):
        if not key.startswith("_") and key not in INTERNAL:
            yield f"{name}.{key}"
            if inspect.isroutine(method := getattr(cls, key, None)):
                yield from parameters(f"{name}.{key}", method)


def names():
    yield from (line for line in members("Diff", Diff) if not line.startswith("Diff("))  # which only `diff` makes
    for method in (Operator.launch, Operator.tiling):
        yield from parameters(method.__qualname__, method)
    for module in (ascsim, ascsim.lang, ascsim.lang.adv, plots, scheduling):
        for key in [*module.__all__, *["abs", "max", "min", "range"] * (module is ascsim.lang)]:
            name, thing = f"{module.__name__}.{key}", getattr(module, key)
            yield name
            if inspect.isclass(thing):
                yield from members(name, thing)
            elif inspect.isroutine(thing):
                yield from parameters(name, thing)


def flags():
    for name, command in main.commands.items():
        yield from (f"ascsim {name} {flag}" for parameter in command.params for flag in parameter.opts)


def keys(value, path):
    if isinstance(value, dict):
        for key, item in value.items():
            inner = f"{path}.{'*' if path.rpartition('.')[2] in KEYED_BY_DATA else key}"
            yield inner
            yield from keys(item, inner)
    elif isinstance(value, list):
        for item in value:
            yield from keys(item, f"{path}[]")


def report_keys():
    """It writes files into the current folder."""
    vector = written("vector.json", rgdr("310P3", dv=160, dk=128))
    mixed = written("mixed.json", grouped(dtype="int8", dequant="per_token"))
    layer = written("layer.json", scenario("decoder_layer", "910B1", config=TINY_LLAMA, q_lens=[1], kv_lens=[9]))
    measured, one = written("measured.json", MEASURED), ("--jobs", 1)
    with open("profile.csv", "w") as file:
        file.write(PROFILE)
    for line in [
        ("plan", mixed),
        ("run", vector),
        ("run", mixed, "--verify", "--explain"),
        ("sweep", mixed, "--vary", "l2=cold", *one),
        ("tune", mixed, "--vary", "mapping.base_m=64,100", *one),
        ("run", layer, "--verify"),
        ("plan", layer),
        ("diff", vector, "--set-b", "problem.dv=32", "--max-slowdown", 5),
        ("diff", layer, "--set-b", "l2=warm"),
        ("chips", "910B1"),
        ("example",),
        ("validate", measured, *one),
        ("calibrate", measured, "--out", "board.toml", "--rounds", 1, *one),
        ("compare", "profile.csv", "--chip", "910B1", *one),
    ]:
        report = json.loads(cli(*line, "--json").stdout)
        assert "error" not in report, report
        if line[0] == "chips":  # every figure has the same keys
            yield from (f"figure {key}" for key in report["figures"])
            report["figures"] = {"*": report["figures"]["ub_bytes"]}
        for step in report.get("steps", ()) if line[0] != "diff" else ():  # which have their own workloads' keys
            step |= {"problem": {}, "mapping": {}}
        yield from keys(report, f"report {line[0]}{' of steps' * bool(report.get('steps'))}")


def interface():
    return {*names(), *flags(), *report_keys()}


if __name__ == "__main__":
    from contextlib import chdir
    from tempfile import TemporaryDirectory

    with TemporaryDirectory() as folder, chdir(folder):
        print(*sorted(interface()), sep="\n")
