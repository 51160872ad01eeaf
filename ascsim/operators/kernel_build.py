"""Builds an operator's kernel for one tiling key and one set of types, as the vendor's build does."""

import json
import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from ascsim.ascendc.building import dialect, for_gcc
from ascsim.ascendc.building.build import Build
from ascsim.ascendc.building.cache import folder_for, made
from ascsim.ascendc.building.constants import set_constants
from ascsim.ascendc.building.project import Project
from ascsim.ascendc.building.text import Text
from ascsim.ascendc.building.toolchain import Role
from ascsim.base.errors import BuildError, ScenarioError
from ascsim.operators import plain_keys
from ascsim.operators.debug_info import described_union
from ascsim.operators.definition import Definition
from ascsim.operators.element_types import cpp_name
from ascsim.operators.expressions import calls_in, evaluated
from ascsim.operators.folders import code_of, listed, plain
from ascsim.operators.includes import SharedHeaders
from ascsim.operators.layouts import Layout, declaration, layout_of, with_nested
from ascsim.operators.signatures import Signature
from ascsim.operators.template_keys import Instance, instance_for

_HOSTS_RECORDS = 'static_assert(true, "the host\'s records");'
_READ_STRUCT = re.compile(rb"ascsim::tiling_name\(\) \[(?:with )?Tiling = ([^\0]*)\]\0")


class Variant(NamedTuple):
    """What tells one build of an operator's kernel from another."""

    op_type: str
    entry: str  # the name that the kernel should have
    key: int
    macros: tuple[tuple[str, str], ...]


def type_macros(definition: Definition, signature: Signature) -> Iterator[tuple[str, str]]:
    """An output that has an input's name is that input, changed in place."""
    input_names = {parameter.name for parameter in definition.inputs}
    for parameter, kind in signature.kinds.items():
        name = parameter.name.upper() + "_REF" * (parameter.side == "outputs" and parameter.name in input_names)
        yield f"DTYPE_{name}", cpp_name(kind.type)
        yield f"ORIG_DTYPE_{name}", kind.type
        yield f"FORMAT_{name}", f"FORMAT_{kind.format}"


class KernelBuild(Build):
    def __init__(
        self,
        project: Project,
        family: str,
        variant: Variant,
        headers: SharedHeaders,
        records: Mapping[str, Layout],
        hosts_constants: Collection[str],
    ) -> None:
        """`records` are the host's, by the names that they are registered under."""
        super().__init__(project, family, hosts_constants)
        self.variant, self.headers, self._records = variant, headers, records
        self.entry_name, self.selected = variant.entry, Instance((), None, None)
        self._folders, self._record_name = headers.options_for(Path(project.files[0])), ""

    def _options(self, role: Role) -> list[str]:
        macros = dict(self.variant.macros) | {
            "TILING_KEY_VAR": plain_keys.spelt(self.variant.key),
            "ASCSIM_OPERATOR": "1",
        }
        defines = [f"-D{name}={value}" for name, value in macros.items()]
        return [*defines, *self._folders, *super()._options(role), "-include", "ascsim/operator.h"]

    def _adapt(self, text: Text) -> None:
        variant = self.variant
        self.entry_name = _entry_name(text, variant.entry)
        if selected := instance_for(text, variant.key, variant.op_type):
            self.selected = selected
        if selected and dialect.kernels_in(text).get(self.entry_name):
            self.instance = f"{self.entry_name}<{', '.join(selected.arguments)}>"
        plain_keys.drop_other_branches(text, variant.key)
        _drop_launchers(text)
        _hide_from_libc(text)
        self._declare_records(text)
        self._name_record(text)

    def _declare_records(self, text: Text) -> None:
        """Those that the kernel has no struct of its own for."""
        layouts = {each.name: each for each in with_nested(self.hosts_records)}
        declared = set(re.findall(r"\b(?:struct|class|using)\s+(?:\w+\s*\(+[^{};]*\)\s*)?(\w+)\s*[{:=]", text.code))
        declared |= set(re.findall(r"\}\s*(\w+)\s*;", text.code))  # by a typedef
        structs = [
            declaration(each) for name, each in layouts.items() if not each.is_of_library and name not in declared
        ]
        text.insert(text.text.index(_HOSTS_RECORDS), " ".join(structs))

    def _name_record(self, text: Text) -> None:
        """The one that GET_TILING_DATA reads: that of this key, or else the default. The kernel's come first."""
        variant, keyed, default = self.variant, list[str](), list[str]()
        for call in calls_in(text, "REGISTER_TILING_DEFAULT|REGISTER_TILING_FOR_TILINGKEY"):
            condition = text.text[slice(*call.inside)].partition('"')[2].rpartition('"')[0]
            if call.name == "REGISTER_TILING_DEFAULT":
                default.append(call.arguments[0])
            elif evaluated(condition, {"TILING_KEY_VAR": variant.key}):
                keyed.append(call.arguments[-1])
            text.replace(call.start, call.end, "")
        names = f"{variant.op_type}_{variant.key}", variant.op_type
        hosts = [self._records[name].name for name in names if name in self._records]
        self._record_name = next(filter(None, (self.selected.record, *keyed, *default, *hosts)), "")
        for use in re.finditer(r"\bAscsimTiling\b", text.code) if self._record_name else ():
            text.replace(*use.span(), " ".join(self._record_name.split()))

    @property
    def hosts_records(self) -> list[Layout]:
        """Those of this operator, for any key."""
        own = re.compile(rf"{self.variant.op_type}(_\d+)?")
        return [layout for name, layout in self._records.items() if own.fullmatch(name)]

    @cached_property
    def files(self) -> set[str]:
        return {file for role in self._roles for text in self.texts(role) for file in text.files}

    @property
    def _roles(self) -> Sequence[Role]:
        return ("AIV",) if self.family == "310P" else ("AIV", "AIC")

    @cached_property
    def tests_keys_by_directive(self) -> bool:
        """If so, the keys that it has cannot all be seen once it is preprocessed."""
        return any(re.search(r"#\s*(?:el)?if\b.*TILING_KEY_", code_of(Path(file))) for file in self.files)

    @cached_property
    def keys(self) -> set[int | None]:
        """Those that it tests for. None stands for any that cannot be seen."""
        texts = [text for role in self._roles for text in self.texts(role)]
        tested = {each for text in texts for each in plain_keys.tested_keys(text, self.variant.key)}
        return tested | ({None} if self.tests_keys_by_directive and not self.instance else set())

    def check_key(self) -> None:
        if self.keys and not self.instance and self.keys.isdisjoint({None, self.variant.key}):
            raise ScenarioError(self.lacks_key)

    @property
    def lacks_key(self) -> str:
        known = listed(str(key) for key in self.keys if key is not None)
        problem = f"{self.project.files[0]}: has no kernel for tiling key {self.variant.key}, which the host chose."
        return problem + f" For these types, its TILING_KEY_IS tests are for {known}." * bool(known)

    @cached_property
    def read_records(self) -> list[Layout]:
        """The structs that the kernel reads its tiling as, in the branches that are left."""
        programs = {self.executable(role).path for role in (self._roles if self.may_be_mixed else self._roles[:1])}
        found = [name.decode() for path in sorted(programs) for name in _READ_STRUCT.findall(path.read_bytes())]
        names = [re.sub(r"(\(anonymous namespace\)|\{anonymous\})::", "", name) for name in found]
        members = [f"{name} record_{place};" for place, name in enumerate(dict.fromkeys(names or [self._record_name]))]
        if not any((*names, self._record_name)):
            return []
        body = " ".join(["AscsimRecords() {} ~AscsimRecords() {}", *members])
        probe = f"union AscsimRecords {{ {body} }} ascsim_records;\n"
        folder = made(folder_for(self._folder("AIV"), probe), lambda folder: self._describe(probe, folder))
        union = layout_of(json.loads((folder / "records.json").read_bytes()))
        return [field.element for field in union.fields if isinstance(field.element, Layout)]

    def _describe(self, probe: str, folder: Path) -> None:
        """With no function bodies there is little debug information, and it is quick to read."""
        text = Text(self.texts("AIV")[0].text.encode("latin-1"))
        set_constants(text, self.project.constants)
        self._adapt(text)
        dialect.translate(text, is_host=True)
        if self._compiler.family == "gcc":
            for_gcc.rewrite(text)
        (source := folder / "records.ii").write_bytes(text.edited() + probe.encode())
        target = source.with_suffix(".o")
        try:
            self._compile(
                [*self._compiler.options("tiling"), *self._compiler.all_types, source], target, self._compiler.standards
            )
            described = described_union(target, "ascsim_records")
        except BuildError:  # such as for a struct that is local to a function
            described = {"name": "", "bytes": 0, "fields": []}
        (folder / "records.json").write_text(json.dumps(described))
        source.unlink()
        target.unlink(missing_ok=True)


def _drop_launchers(text: Text) -> None:
    """A kernel's file often keeps a host function that launches it, which the vendor's compiler passes over."""
    for launch in re.finditer("<<<", text.code):
        blocks = [each for each in text.blocks_around(launch.start()) if text.code[:each].rstrip().endswith(")")]
        for body in blocks[-1:]:
            text.replace(body + 1, text.closing(body), "")


def _hide_from_libc(text: Text) -> None:
    """Operators have names such as div and exp. With C++ linkage, those only overload the C library's."""
    for kernel in re.finditer(r"\b(extern\s+)(?:__aicore__\s+)?__global__\b", text.code):
        text.replace(*kernel.span(1), " ")


def _entry_name(text: Text, wanted: str) -> str:
    names = list(dialect.kernels_in(text))
    return next((name for name in names if plain(name) == plain(wanted)), names[0] if len(names) == 1 else wanted)
