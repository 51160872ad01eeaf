"""Builds a project for one architecture.

It is always preprocessed, which is quick. The result names the build in the cache, so any change to any file counts.
"""

import re
from collections.abc import Collection, Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from functools import cache, cached_property, partial
from pathlib import Path
from typing import NamedTuple

from ascsim.ascendc.building import diagnostics, dialect, for_gcc
from ascsim.ascendc.building.cache import cache_folder, folder_for, made
from ascsim.ascendc.building.constants import set_constants
from ascsim.ascendc.building.executable import PROGRAM, Executable
from ascsim.ascendc.building.headers import INCLUDE, LIBC, RUNTIME, include_folders
from ascsim.ascendc.building.project import Project
from ascsim.ascendc.building.text import Text
from ascsim.ascendc.building.toolchain import Role, find_compiler
from ascsim.base.errors import BuildError, ScenarioError
from ascsim.files import inputs


class _Target(NamedTuple):
    arch: int
    core: int
    model: str


TARGETS = {"A2": _Target(2201, 220, "C220"), "950": _Target(3510, 310, "C310"), "310P": _Target(2002, 200, "M200")}
_CUBE_WORDS = re.compile(
    r"\b(?:Mmad\w*|MatmulType|LoadData\w*|Fixpipe|mad|A1|B1|L1|__cube__|__mix__|KERNEL_TYPE_\w*AIC_\w+)\b"
)


def _macros(family: str, role: Role) -> list[str]:
    """Those of the vendor's compiler. Its pass for the host does not know the chip."""
    target, kind = TARGETS[family], "CUBE" if role == "AIC" else "VEC"
    common = ["__CCE__", f"ASCSIM_ARCH={target.arch}"]
    if role == "host":
        return [*common, "__NPU_HOST__"]
    own = [f"__NPU_ARCH__={target.arch}", f"__CCE_AICORE__={target.core}", f"__DAV_{target.model}__", "__NPU_DEVICE__"]
    return [*common, *own, *([f"__DAV_{target.model}_{kind}__", f"__DAV_{kind}__"] if family != "310P" else [])]


def _headers(launched: Iterable[str] = ()) -> list[str]:
    return [f"-isystem{folder}" for folder in include_folders(launched)]


@cache
def own_sources() -> bytes:
    """All of our C++, to name the runtime's builds after."""
    return b"".join(path.read_bytes() for path in sorted([*RUNTIME.iterdir(), *INCLUDE.rglob("*.h")]))


class Build:
    def __init__(self, project: Project, family: str, other_constants: Collection[str] = ()) -> None:
        """`other_constants` are those of the project's that its files need not define."""
        self.project, self.family, self._compiler = project, family, find_compiler()
        self.instance, self._other_constants = project.instance, set(other_constants)
        self._preprocessed: dict[Role, list[Future[Text]]] = {}
        self._texts: dict[Role, list[Text]] = {}
        self._executables: dict[Role, Executable] = {}
        self.contents: dict[str, bytes] = {}  # of the user's files, as they were built

    def texts(self, role: Role) -> list[Text]:
        if role not in self._texts:
            if role not in self._preprocessed:
                self._preprocess_all([role] if role == "host" or self.family == "310P" else ["AIV", "AIC"])
            self._texts[role] = self._translated([each.result() for each in self._preprocessed[role]], role)
            for file in self._files(role):
                inputs.note(file, inputs.digest_of(file))
                with inputs.unnoted():
                    self.contents.setdefault(file, Path(file).read_bytes())
        return self._texts[role]

    @property
    def asks_for_kind(self) -> bool:
        return any("g_coreType" in text.code for text in self.texts("AIV"))

    @cached_property
    def tells_kinds_apart(self) -> bool:
        """Whether the cube cores need a build of their own."""
        if self.family == "310P":
            return False
        codes = [text.compact for text in self.texts("AIV")]
        return self.asks_for_kind or codes != [text.compact for text in self.texts("AIC")]

    @cached_property
    def mentions_cube(self) -> bool:
        return self.family != "310P" and any(_CUBE_WORDS.search(text.compact) for text in self.texts("AIC"))

    @property
    def may_be_mixed(self) -> bool:
        return self.mentions_cube and self.tells_kinds_apart

    @property
    def is_cached(self) -> bool:
        with suppress(BuildError):
            return self._folder("AIV").is_dir()
        return False

    def executable(self, role: Role) -> Executable:
        role = "AIV" if role == "AIC" and not self.tells_kinds_apart else role
        if role not in self._executables or not self._executables[role].path.exists():
            self._executables[role] = Executable(made(self._folder(role), partial(self._make, role)), self._files(role))
        return self._executables[role]

    def prepare(self, roles: Iterable[Role] = ()) -> None:
        """Build for these and for the cores, side by side."""
        wanted: list[Role] = [*roles, "AIV"]
        wanted += ["AIC"] if self.may_be_mixed else []
        for role in wanted:
            self.texts(role)
        with ThreadPoolExecutor() as pool:
            list(pool.map(self.executable, wanted))

    def _files(self, role: Role) -> set[str]:
        return {file for text in self._texts[role] for file in text.files}

    def _preprocess_all(self, roles: list[Role]) -> None:
        """Side by side, since that is most of what a cached build costs."""
        with ThreadPoolExecutor() as pool:
            for role in roles:
                self._preprocessed[role] = [pool.submit(self._preprocess, file, role) for file in self.project.files]

    def _options(self, role: Role) -> list[str]:
        """For the preprocessor."""
        project = self.project
        defines = [*_macros(self.family, role), *(f"{name}={value}" for name, value in project.defines.items())]
        options = [*(f"-D{each}" for each in defines), *(f"-I{folder}" for folder in project.include)]
        return [*options, *self._compiler.overriding(LIBC), "-include", "ascsim/prelude.h"]

    def _adapt(self, text: Text) -> None:
        """A subclass may edit each text before it is translated."""

    def _preprocess(self, file: str, role: Role, launched: tuple[str, ...] = ()) -> Text:
        """`launched` are the kernels whose aclrtlaunch header the file has asked for."""
        options = [*self._compiler.options(role), *self._options(role), *_headers(launched)]
        options += ["-DASCSIM_ASC_FILE"] if file.endswith(".asc") else []
        done = self._compiler.run([*options, "-E", "-x", "c++", file], RUNTIME)
        if done.returncode == 0:
            return Text(done.stdout)
        output = done.stderr.decode(errors="replace")
        wanted = re.fullmatch(r"aclrtlaunch_(\w+)\.h", diagnostics.missing_header(output) or "")
        if not wanted or wanted[1] in launched:
            raise self._refusal(output)
        return self._preprocess(file, role, (*launched, wanted[1]))

    def _translated(self, texts: list[Text], role: Role) -> list[Text]:
        found = {name for text in texts for name in set_constants(text, self.project.constants)}
        if role == "AIV" and (missing := self.project.constants.keys() - found - self._other_constants):
            found = {name for text in self.texts("AIC") for name in set_constants(text, self.project.constants)}
            for name in sorted(missing - found):
                cure = "Names are case-sensitive. For a macro, use `defines`."
                raise ScenarioError(f"constants.{name}: the source defines no const or constexpr of that name. {cure}")
        for text in texts:
            self._adapt(text)
            dialect.translate(text, role == "host", self.project.defines)
            if self._compiler.family == "gcc":
                for_gcc.rewrite(text)
        if role != "host" and (instance := self.instance):
            texts[0].insert(len(texts[0].text), f"static bool ascsim_chosen = ::ascsim::choose(&{instance});\n")
        return texts

    def _folder(self, role: Role) -> Path:
        compiler, edited = self._compiler, [text.edited() for text in self.texts(role)]
        return folder_for(compiler, compiler.options(role), self._runtime_folder(role), *edited)

    def _runtime_folder(self, role: Role) -> Path:
        return folder_for(self._compiler, self._compiler.options(), role == "host", own_sources(), include_folders())

    def _make(self, role: Role, folder: Path) -> None:
        with ThreadPoolExecutor(2) as pool:
            runtime = pool.submit(made, self._runtime_folder(role), partial(self._make_runtime, role))
            objects = list(pool.map(partial(self._compiled, role, folder), range(len(self.project.files))))
        if (done := self._compiler.link([*objects, runtime.result() / "runtime.o"], role, folder / PROGRAM)).returncode:
            raise diagnostics.link_error(done.stderr.decode(errors="replace"))
        for each in objects:
            each.unlink()
        if role != "host":
            Executable(folder, self._files(role)).describe()

    def _make_runtime(self, role: Role, folder: Path) -> None:
        source = RUNTIME / ("host.cpp" if role == "host" else "device.cpp")
        arguments: list[str | Path] = [*self._compiler.options(), *_headers(), "-fno-exceptions", source]
        self._compile(arguments, folder / "runtime.o")

    def _compiled(self, role: Role, folder: Path, place: int) -> Path:
        source = folder / f"{place}.ii"
        source.write_bytes(self._texts[role][place].edited())
        self._compile([*self._compiler.options(role), source], source.with_suffix(".o"), self._compiler.standards)
        source.unlink()
        return source.with_suffix(".o")

    def _compile(self, arguments: list[str | Path], target: Path, standards: Iterable[Iterable[str]] = ((),)) -> None:
        outputs = []
        for standard in standards:
            if (done := self._compiler.run([*arguments, *standard, "-c", "-o", target], target.parent)).returncode == 0:
                return
            outputs.append(done.stderr.decode(errors="replace"))
        raise self._refusal(outputs[0])

    def _refusal(self, output: str) -> BuildError:
        code = " ".join(text.compact for texts in self._texts.values() for text in texts)
        return diagnostics.compile_error(output, [INCLUDE, cache_folder()], self._compiler.family == "gcc", code)
