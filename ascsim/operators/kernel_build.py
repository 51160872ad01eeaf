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
from ascsim.ascendc.kernel import chosen_entry
from ascsim.base.errors import BuildError, ScenarioError
from ascsim.operators import kernel_edits, plain_keys
from ascsim.operators.debug_info import described_union
from ascsim.operators.definition import Definition
from ascsim.operators.element_types import cpp_name
from ascsim.operators.folders import code_of, listed
from ascsim.operators.includes import SharedHeaders
from ascsim.operators.layouts import Layout, layout_of
from ascsim.operators.signatures import Signature
from ascsim.operators.static_data import StaticData, defines_arrays, static_data
from ascsim.operators.template_keys import Instance, instance_for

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
        self._folders = headers.options_for(Path(project.files[0]))
        self._generated, self._default_records = dict[str, Layout](), list[str]()

    def _options(self, role: Role) -> list[str]:
        macros = *self.variant.macros, ("TILING_KEY_VAR", plain_keys.spelt(self.variant.key))
        defines = [f"-D{name}={value}" for name, value in macros]
        return ["-DASCSIM_OPERATOR", *defines, *self._folders, *super()._options(role), "-include", "ascsim/operator.h"]

    def _adapt(self, text: Text) -> None:
        variant = self.variant
        self.entry_name = kernel_edits.entry_name(text, variant.entry)
        if selected := instance_for(text, variant.key, variant.op_type):
            self.selected = selected
        if selected and dialect.kernels_in(text).get(self.entry_name):
            self.instance = f"{self.entry_name}<{', '.join(selected.arguments)}>"
        plain_keys.drop_other_branches(text, variant.key)
        kernel_edits.drop_launchers(text)
        kernel_edits.hide_from_libc(text)
        self._generated = kernel_edits.declare_records(text, self.hosts_records)
        names = f"{variant.op_type}_{variant.key}", variant.op_type
        hosts = [self._records[name].name for name in names if name in self._records]
        choices = self.selected.record, *kernel_edits.registered_records(text, variant.key), *hosts
        if name := next(filter(None, choices), None):
            kernel_edits.name_record(text, name)
            self._default_records = [name]

    @property
    def hosts_records(self) -> list[Layout]:
        """Those of this operator, for any key."""
        own = re.compile(rf"{self.variant.op_type}(_\d+)?")
        return [layout for name, layout in self._records.items() if own.fullmatch(name)]

    @cached_property
    def files(self) -> set[str]:
        return {file for role in self._roles for text in self.texts(role) for file in text.files}

    @property
    def uses_cube(self) -> bool:
        """As far as its source shows."""
        declared = self.selected.kernel_type or chosen_entry(self, self.entry_name).kernel_type
        return bool(declared.cores[0]) if declared else self.mentions_cube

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

    @property
    def _programs(self) -> list[Path]:
        return sorted({self.executable(role).path for role in (self._roles if self.may_be_mixed else self._roles[:1])})

    @cached_property
    def static_data(self) -> StaticData | None:
        """Only if it defines arrays in GM."""
        return static_data(self._programs) if defines_arrays(self.files) else None

    @cached_property
    def read_records(self) -> list[Layout]:
        """The structs that the kernel reads its tiling as, in the branches that are left."""
        found = [name.decode() for path in self._programs for name in _READ_STRUCT.findall(path.read_bytes())]
        names = [re.sub(r"(\(anonymous namespace\)|\{anonymous\})::", "", name) for name in found]
        names = list(dict.fromkeys(names or self._default_records))
        if all(name in self._generated for name in names):
            return [self._generated[name] for name in names]
        members = [f"{name} record_{place};" for place, name in enumerate(names)]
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
        options = *self._compiler.options("tiling"), *self._compiler.all_types
        try:
            self._compile([*options, source], target, self._compiler.standards)
            described = described_union(target, "ascsim_records")
        except BuildError:  # such as for a struct that is local to a function
            described = {"name": "", "bytes": 0, "fields": []}
        (folder / "records.json").write_text(json.dumps(described))
        source.unlink()
        target.unlink(missing_ok=True)
