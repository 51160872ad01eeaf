"""`ascsim fork`, and plain copies of a built-in workload."""

import ast
import contextlib
import errno
import inspect
import json
import os
import re
import shlex
import shutil
from pathlib import Path

import attrs
import pytest

import ascsim
from ascsim.studies import workers
from ascsim.workloads import _PACKAGES, kit, rgdr
from ascsim.workloads.forks.starters import starters
from tests.support import ROOT, assert_same_timeline, cli, scenario, written
from tests.support import rgdr as rgdr_table
from tests.support.interface import members, parameters

NO_KERNEL = ["ascendc", "operator", "sequence", "decoder_layer"]
ONE_OF_EACH_PACKAGE = {_PACKAGES[name]: name for name in starters()}.values()
SMALLER = {"rows": 4, "cols": 64, "tokens": 8, "seq_lens": [3], "nk": 1, "nv": 1, "dk": 64, "dv": 64, "channels": 64}
SMALLER |= {"n": 64, "k": 64, "shape": [32, 64], "q_lens": [16], "kv_lens": [32], "heads": 2}


def forked(workload, folder="fork"):
    result = cli("fork", "--json", "--", workload, folder)
    assert result.exit_code == 0, result.output
    return Path(json.loads(result.stdout)["path"])


def small(workload):
    sizes = {key: SMALLER[key] for key in starters()[workload]["problem"].keys() & SMALLER.keys()}
    sizes |= {"chunk": 16} if workload == "gdn_chunk" else {}
    return {f"problem.{key}": size for key, size in sizes.items()} | {"mapping.cores": 2}


def edit(path, old, new):
    text = Path(path).read_text()
    assert old in text
    Path(path).write_text(text.replace(old, new))


def tree():
    return {path: path.is_file() and path.read_bytes() for path in Path().rglob("*")}


def test_each_workload_has_a_starter_or_advice():
    assert {*starters(), *NO_KERNEL} == set(_PACKAGES)
    for name in NO_KERNEL:
        result = cli("fork", name, "fork")
        assert result.exit_code == 2
        assert re.search(rf"{name} has no kernel to fork: .*`ascsim \w+", result.stderr)
    assert "Did you mean 'softmax'?" in cli("fork", "softmx", "fork").stderr
    assert not tree()


@pytest.mark.parametrize("name", starters())
def test_a_fork_runs_as_the_original_does(name):
    fork = ascsim.Scenario.load(forked(name), small(name))
    mine, original = ascsim.run(fork, verify=True), ascsim.run(fork.replace({"workload": name}))
    assert_same_timeline(mine, original)
    assert (mine.cycles, mine.plan.mapping) == (original.cycles, original.plan.mapping)
    assert (mine.verification.passed, list(mine.findings)) == (True, [])
    files = {line.rpartition(":")[0] for each in mine.plan.program.instructions for line in each.site.stack}
    files -= {"", contextlib.__file__}
    assert files
    assert all(Path(file).is_relative_to(Path("fork").absolute()) for file in files)


@pytest.mark.slow
@pytest.mark.parametrize("name", starters())
def test_a_fork_verifies_and_tunes_as_it_is_written(name):
    path = forked(name)
    assert cli("run", path, "--verify").exit_code == 0
    mine, original = (
        ascsim.tune(ascsim.Scenario.load(path, changes), runs=4, jobs=2).best for changes in ({}, {"workload": name})
    )
    assert (mine["mapping"], mine["duration_us"]) == (original["mapping"], original["duration_us"])


@pytest.mark.parametrize("name", ONE_OF_EACH_PACKAGE)
def test_a_fork_runs_all_its_files_and_imports_only_what_is_kept(name, capsys):
    path, sources = forked(name), sorted(Path("fork").absolute().rglob("*.py"))
    imported = set()
    for source in sources:
        text = source.read_text()
        for node in ast.walk(ast.parse(text)):
            if isinstance(node, ast.Import):
                imported |= {alias.name for alias in node.names}
            elif isinstance(node, ast.ImportFrom) and not node.level:
                imported |= {f"{node.module}.{alias.name}" for alias in node.names}
        source.write_text(f"{text}\nprint(__file__)\n")
    kept = {f"{module.__name__}.{key}" for module in (ascsim, ascsim.lang, kit) for key in module.__all__}
    assert {each for each in imported if each.startswith("ascsim")} - kept == {"ascsim.lang"}
    ascsim.Scenario.load(path)
    assert sorted(map(Path, capsys.readouterr().out.splitlines())) == sources


def kit_interface():
    for key in kit.__all__:
        yield key
        thing = getattr(kit, key)
        if key not in (*ascsim.__all__, *ascsim.lang.__all__):  # the others are in the public interface
            if inspect.isclass(thing):
                yield from members(key, thing)
            elif inspect.isroutine(thing):
                yield from parameters(key, thing)


def test_the_kit_keeps_all_that_earlier_forks_may_use():
    assert set((ROOT / "tests/data/kit.txt").read_text().splitlines()) - set(kit_interface()) == set()


@pytest.mark.parametrize(
    ("file", "old", "new"),
    [
        ("kernel.py", '_OPS["per_sequence"]', "9000"),
        ("shared/estimates.py", '"per_step": 400', '"per_step": 9000'),
        ("shared/scheduling/heads.py", "core + 1, 0", "core, 0"),
    ],
)
def test_an_edit_takes_effect_and_outdates_a_journal(file, old, new):
    def swept():
        fork = ascsim.Scenario.load(path, small("rgdr") | {"problem.nv": 2})
        return ascsim.sweep(fork, {"l2": ["cold"]}, journal="journal").rows[0]["duration_us"]

    path = forked("rgdr")
    before = swept()
    edit(f"fork/my_rgdr/{file}", old, new)
    assert swept() > before


@pytest.mark.parametrize("forks", [True, pytest.param(False, marks=pytest.mark.slow)])
def test_a_moved_fork_sweeps_and_tunes_in_workers(forks, monkeypatch):
    monkeypatch.setattr(workers, "_FORKS", forks)
    forked("softmax", "here")
    edit("here/my_softmax/kernel.py", "asc.TPipe()", "asc.scalar_ops(100_000) or asc.TPipe()")
    os.renames("here", "far/away")
    fork, vary = ascsim.Scenario.load("far/away/scenario.toml", small("softmax")), {"mapping.cores": [1, 2, 3]}
    times = [row["duration_us"] for row in ascsim.sweep(fork, vary, jobs=2).rows]
    assert times == [ascsim.run(fork.replace({"mapping.cores": cores})).duration_us for cores in (1, 2, 3)]
    assert min(times) > 5 * ascsim.run(fork.replace({"workload": "softmax"})).duration_us
    assert ascsim.tune(fork, vary=vary, jobs=2).best["duration_us"] == min(times)


@pytest.mark.parametrize("named", ["sub.my_reduce_sum", "sub/my_reduce_sum/__init__.py"])
def test_a_step_may_name_a_fork(named):
    forked("reduce_sum", "sub")
    step = {"name": "sum", "workload": f"{named}:reduce_sum", "problem": {"shape": [4, 64], "dtype": "fp32"}}
    table = scenario("sequence", "910B1", steps=[step])
    before = ascsim.run(table).duration_us
    edit("sub/my_reduce_sum/kernel.py", "asc.TPipe()", "asc.scalar_ops(100_000) or asc.TPipe()")
    assert ascsim.run(table).duration_us > 5 * before


def test_only_the_original_has_its_accuracy():
    def validated(workload):
        report = ascsim.run(rgdr_table() | {"workload": workload}).to_dict()
        return report["accuracy"]["validated"], "your own kernel" in report["accuracy"]["note"]

    forked("rgdr", ".")
    original = rgdr.WORKLOADS["rgdr"]
    assert validated("rgdr") == validated(original) == (True, False)
    assert validated("my_rgdr:rgdr") == validated(attrs.evolve(original)) == (False, True)


@pytest.mark.parametrize(
    "folder", ["我的 内核", "-1.x:y", "a'b\"$c\\", "ascsim", "my_reduce_sum", "site-packages/x.py"]
)
def test_any_folder_serves_and_the_next_command_can_be_pasted(folder):
    next_command = cli("fork", "--", "Reduce-Sum", folder).stderr.partition("Next: ascsim ")[2]
    result = cli(*shlex.split(next_command), "--set", "problem.shape=[2, 8]")
    assert result.exit_code == 0, result.output


@pytest.mark.parametrize("taken", ["fork/scenario.toml", "fork/my_rgdr/x", "fork/my_rgdr.py", "fork"])
def test_nothing_is_overwritten(taken):
    Path(taken).parent.mkdir(parents=True, exist_ok=True)
    Path(taken).write_text("mine")
    before, result = tree(), cli("fork", "rgdr", "fork")
    assert (result.exit_code, tree()) == (2, before)
    assert "is left alone" in result.stderr


@pytest.mark.parametrize("fault", [OSError(errno.ENOSPC, "No space left on device"), KeyboardInterrupt()])
@pytest.mark.parametrize("at", ["kernel.py", "scenario.toml"])
def test_a_failure_leaves_nothing(at, fault, monkeypatch):
    def opened(path, mode="r", *args, **options):
        if path.name == at and "r" not in mode:
            raise fault
        return real(path, mode, *args, **options)

    real = Path.open
    Path("empty").mkdir()
    monkeypatch.setattr(Path, "open", opened)
    assert cli("fork", "reduce_sum", "empty/new/deeper").exit_code == (2 if fault.args else 130)
    assert list(tree()) == [Path("empty")]


def test_a_workload_with_no_example_has_its_starter():
    assert cli("example", "rope").exit_code == 0
    assert ascsim.Scenario.load("rope.toml").workload.name == "rope"


def test_no_package_imports_itself_by_its_full_name():
    for package in {_PACKAGES[name] for name in starters()}:
        for path in (ROOT / "ascsim/workloads" / package).rglob("*.py"):
            assert not re.search(rf"ascsim\.workloads(\.| import ){package}\b", path.read_text()), path


def plain_copy():
    shutil.copytree(ROOT / "ascsim/workloads/rgdr", "mine")
    path = written("mine.json", rgdr_table() | {"workload": "mine:rgdr"})
    return lambda: cli("run", path, "--json")


def test_a_plain_copy_runs_its_own_code():
    run = plain_copy()
    before = json.loads(run().stdout)["cycles"]
    edit("mine/kernel.py", '_OPS["per_sequence"]', "9000")
    result = run()
    assert (json.loads(result.stdout)["cycles"] > before, result.stderr) == (True, "")


@pytest.mark.parametrize("edited", ["mine/host.py", "lengths.py"])
def test_an_edit_to_a_copy_that_is_not_imported_is_pointed_out(edited):
    run = plain_copy()
    shutil.copy(ROOT / "ascsim/workloads/lengths.py", ".")
    edit(
        "mine/__init__.py",
        "from . import host, problem",
        "from ascsim.workloads.rgdr import host\nfrom . import problem",
    )
    assert run().stderr == ""
    edit(edited, "from ", "# An edit.\nfrom ")
    (warning,) = run().stderr.splitlines()
    assert warning.startswith(f"warning: {Path(edited).absolute()} looks like an edited copy of ascsim.workloads.")
