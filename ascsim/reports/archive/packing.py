"""A Run as a manifest and arrays, and back. Buffers and sites are stored once, and named by number."""

import zipfile
from enum import Enum
from hashlib import sha256
from typing import Any, get_type_hints

import numpy as np
from attrs import asdict, evolve, fields

from ascsim.base.dtypes import as_dtype
from ascsim.engine.l2 import L2
from ascsim.engine.residue import Residue
from ascsim.engine.tables import Stale
from ascsim.hardware.chip import Chip, Figure, checked_value, with_values
from ascsim.hardware.later_figures import split_off
from ascsim.hardware.models import chip_names, load_chip
from ascsim.isa import OPS, Op
from ascsim.isa.write_out import WriteOut
from ascsim.program.atoms import Places
from ascsim.program.findings import Finding
from ascsim.program.instruction import Buffer, CrossFlag, Flag, Instruction, Kind, Lanes, Operand, Pipe
from ascsim.program.pattern import Pattern
from ascsim.program.program import CoreProgram, Program
from ascsim.program.site import Site
from ascsim.program.timeline import CoreTimeline, Timeline, Traffic
from ascsim.runs.record import Plan, Run
from ascsim.runs.verification import Verification

FORMAT = 8
_PLAN_KEYS = "name", "available_cores", "scenario", "mapping", "tiling", "schedule", "details", "warm", "values"

Entry = dict[str, Any]


class Packer:
    def __init__(self, arrays: dict[str, Any]) -> None:
        self.arrays = arrays
        self._buffers: list[Entry] = []
        self._sites: list[list[Any]] = []
        self._numbers: dict[Buffer | Site, int] = {}

    def run(self, run: Run) -> Entry:
        plan, program, timeline = run.plan, run.plan.program, run.timeline
        return {
            "format": FORMAT,
            "plan": {key: getattr(plan, key) for key in _PLAN_KEYS},
            "residue": plan.residue,
            "chip": plan.chip.to_dict(),
            "l2": plan.l2 and self.record(plan.l2, places=np.array(plan.l2.places)),
            "instructions": list(map(self.instruction, program.instructions)),
            "cores": [self.record(core, buffers=list(map(self.buffer, core.buffers))) for core in program.cores],
            "tensors": list(map(self.buffer, program.tensors)),
            "buffers": self._buffers,
            "sites": self._sites,
            "sources": {file: self.text(text) for file, text in plan.sources.items()},
            "timeline": self.record(
                timeline, cores=list(map(self.record, timeline.cores)), traffic=asdict(timeline.traffic)
            ),
            "plan_findings": [asdict(finding) for finding in plan.findings],
            "findings": [asdict(finding) for finding in run.findings],
            "checks": run.checks,
            "verification": run.verification and run.verification.to_dict(),
        }

    def record(self, record: Any, **packed: object) -> Entry:
        table: Entry = {field.name: getattr(record, field.name) for field in fields(type(record))} | packed
        for key, value in table.items():
            if isinstance(value, np.ndarray):
                table[key] = {"array": f"{len(self.arrays)}.npy"}
                self.arrays[table[key]["array"]] = value
        return table

    def text(self, text: str) -> Entry:
        """Named by its content, so the steps of a sequence share it."""
        data = text.encode(errors="replace")
        name = f"{sha256(data).hexdigest()}.npy"
        self.arrays[name] = np.frombuffer(data, np.uint8)
        return {"array": name}

    def site(self, site: Site | None) -> int | None:
        if site is not None and site not in self._numbers:
            self._sites.append([site.file, site.line, self.site(site.caller)])
            self._numbers[site] = len(self._sites) - 1
        return None if site is None else self._numbers[site]

    def buffer(self, buffer: Buffer | None) -> int | None:
        if buffer is not None and buffer not in self._numbers:
            self._buffers.append(self.record(buffer, parent=self.buffer(buffer.parent), site=self.site(buffer.site)))
            self._numbers[buffer] = len(self._buffers) - 1
        return None if buffer is None else self._numbers[buffer]

    def operand(self, operand: Operand) -> list[Any]:
        return [self.buffer(operand.buffer), operand.address, operand.dtype.name, operand.pattern]

    def instruction(self, i: Instruction) -> Entry:
        return self.record(
            i,
            op=i.op.name,
            kind=i.kind.name,
            pipe=i.pipe.name,
            dst=i.dst and self.operand(i.dst),
            srcs=list(map(self.operand, i.srcs)),
            scratch=i.scratch and self.operand(i.scratch),
            atomic_type=i.atomic_type and i.atomic_type.name,
            params=i.params and {k: v.name if isinstance(v, Enum) else v for k, v in i.params._asdict().items()},
            lanes=i.lanes and i.lanes._asdict(),
            slot=self.buffer(i.slot),
            site=self.site(i.site),
        )


def tuples(value: Any) -> Any:
    return tuple(map(tuples, value)) if isinstance(value, list) else value


def _findings(entries: list[Entry]) -> tuple[Finding, ...]:
    return tuple(Finding(**{key: tuples(value) for key, value in entry.items()}) for entry in entries)


def _params(op: Op, entry: Entry | None) -> Any:
    if entry is None:
        return None
    hints = get_type_hints(op.params)
    enums = {key: hint for key, hint in hints.items() if isinstance(hint, type) and issubclass(hint, Enum)}
    params = op.params(**{key: enums[key][v] if key in enums else tuples(v) for key, v in entry.items()})
    if isinstance(params, WriteOut) and params.trails:
        m, n, k, dtype = params.trails
        return params._replace(trails=(m, n, k, as_dtype(dtype)))
    return params


class Unpacker:
    def __init__(self, bundle: zipfile.ZipFile, manifest: Entry) -> None:
        self.bundle, self.manifest = bundle, manifest
        self._sites: list[Site] = []
        for file, line, caller in manifest.get("sites", ()):
            self._sites.append(Site(file, line, None if caller is None else self._sites[caller]))
        self._buffers: list[Buffer] = []
        for entry in manifest["buffers"]:
            linked = {"parent": self.buffer(entry["parent"]), "site": self.site(entry["site"])}
            self._buffers.append(Buffer(**entry | linked))

    def run(self) -> Run:
        saved, l2 = self.manifest, self.manifest.get("l2") and self.record(self.manifest["l2"])
        program = Program(
            tuple(map(self.instruction, saved["instructions"])),
            tuple(CoreProgram(**self.record(c, buffers=tuple(map(self.buffer, c["buffers"])))) for c in saved["cores"]),
            tuple(self._buffers[number] for number in saved["tensors"]),
        )
        plan = Plan(
            **saved["plan"],
            chip=self.chip(saved["chip"]),
            program=program,
            findings=_findings(saved["plan_findings"]),
            l2=_l2(l2) if l2 else None,
            residue=Residue(*saved["residue"]) if saved.get("residue") else None,
            sources={file: data.tobytes().decode() for file, data in self.record(saved.get("sources", {})).items()},
        )
        verification = saved["verification"] and Verification(**saved["verification"])
        timeline = self.timeline(saved["timeline"], program)
        return Run(plan, timeline, _findings(saved["findings"]), tuple(saved["checks"]), verification)

    def site(self, entry: Any) -> Site:
        site: Site = self._sites[entry]
        return site

    def buffer(self, number: int | None) -> Buffer | None:
        return None if number is None else self._buffers[number]

    def record(self, table: Entry, **unpacked: object) -> Entry:
        def value(entry: Any) -> Any:
            is_array = isinstance(entry, dict) and "array" in entry
            return np.load(self.bundle.open(entry["array"]), allow_pickle=False) if is_array else entry

        return {key: value(entry) for key, entry in table.items()} | unpacked

    def operand(self, buffer: int, address: int, dtype: str, pattern: list[Any]) -> Operand:
        return Operand(self._buffers[buffer], address, as_dtype(dtype), Pattern(*tuples(pattern)))

    def instruction(self, entry: Entry) -> Instruction:
        op, flag, lanes = OPS[entry["op"]], entry["flag"], entry["lanes"]
        return Instruction(
            op,
            Kind[entry["kind"]],
            Pipe[entry["pipe"]],
            dst=entry["dst"] and self.operand(*entry["dst"]),
            srcs=tuple(self.operand(*src) for src in entry["srcs"]),
            params=_params(op, entry["params"]),
            lanes=lanes and Lanes(**{key: tuples(value) for key, value in lanes.items()}),
            bypass=entry["bypass"],
            atomic=entry["atomic"],
            atomic_type=entry.get("atomic_type") and as_dtype(entry["atomic_type"]),  # format 2 lacks these three
            scratch=entry.get("scratch") and self.operand(*entry["scratch"]),
            note=entry.get("note", ""),
            flag=flag and (CrossFlag(*flag) if len(flag) == 2 else Flag(Pipe(flag[0]), Pipe(flag[1]), flag[2])),
            slot=self.buffer(entry["slot"]),
            site=self.site(entry["site"]),
            peers=tuple(entry.get("peers", ())),
        )

    def timeline(self, entry: Entry, program: Program) -> Timeline:
        cores = tuple(CoreTimeline(**self.record(core)) for core in entry["cores"])
        return Timeline(**self.record(entry, cores=cores, traffic=Traffic(**entry["traffic"])))

    def chip(self, saved: Entry) -> Chip:
        """Figures that the file predates come from a shipped chip of its kind."""
        shipped = map(load_chip, chip_names())
        base = max(shipped, key=lambda chip: (chip.name == saved["name"], chip.architecture == saved["architecture"]))
        figures = {key: Figure(**entry) for key, entry in saved["figures"].items() if key in base.figures}
        figures |= split_off(figures, figures)
        values = {key: checked_value(key, figure.value, "chip") for key, figure in figures.items()}
        chip = self.with_saved(base, values)
        figures = {key: evolve(figure, value=getattr(chip, key)) for key, figure in figures.items()}
        return evolve(chip, name=saved["name"], architecture=saved["architecture"], figures={**chip.figures, **figures})

    def with_saved(self, base: Chip, values: Entry) -> Chip:
        """The saved rates are those that were used, whatever the figures that they are linked to say."""
        rates = {**base.vector_cycles, **values["vector_cycles"]}
        return with_values(with_values(base, values), {"vector_cycles": rates})


def _l2(saved: Entry) -> L2:
    kernels, stale = tuple(saved.get("kernels", ())), Stale(*saved.get("stale", ()))
    return L2(Places(*saved["places"]), saved["dirty"], kernels=kernels, stale=stale)
