"""A saved result: a zip of one JSON manifest and NumPy arrays. Opening one runs no code."""

import json
import zipfile
import zlib
from typing import Any

import numpy as np
from attrs import asdict, evolve, fields

from ascsim.dtypes import as_dtype
from ascsim.errors import ScenarioError
from ascsim.files.text import StrPath, check_size, replacing
from ascsim.findings import Finding
from ascsim.hardware.chip import Chip, Figure
from ascsim.hardware.models import chip_names, load_chip
from ascsim.program.instruction import Buffer, CrossFlag, Flag, Instruction, Kind, Operand, Pipe
from ascsim.program.pattern import Pattern
from ascsim.program.program import CoreProgram, Program
from ascsim.program.timeline import CoreTimeline, Timeline, Traffic
from ascsim.results import Plan, Result
from ascsim.verification import Verification

FORMAT = 1
MAX_BYTES = 8 << 30
_PLAN_KEYS = "name", "available_cores", "scenario", "mapping", "tiling", "schedule", "details", "warm", "values"


def save(result: Result, path: StrPath) -> None:
    plan, program, packer = result.plan, result.plan.program, _Packer()
    manifest = {
        "format": FORMAT,
        "plan": {key: getattr(plan, key) for key in _PLAN_KEYS},
        "chip": plan.chip.to_dict(),
        "instructions": list(map(packer.instruction, program.instructions)),
        "cores": [packer.record(core, buffers=list(map(packer.buffer, core.buffers))) for core in program.cores],
        "tensors": list(map(packer.buffer, program.tensors)),
        "buffers": packer.buffers,
        "timeline": packer.record(
            result.timeline,
            cores=list(map(packer.record, result.timeline.cores)),
            traffic=asdict(result.timeline.traffic),
        ),
        "plan_findings": [finding.to_dict() for finding in plan.findings],
        "findings": [finding.to_dict() for finding in result.findings],
        "checks": result.checks,
        "verification": result.verification and result.verification.to_dict(),
    }
    with replacing(path) as scratch, zipfile.ZipFile(scratch, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as bundle:
        bundle.writestr("manifest.json", json.dumps(manifest, default=_plain))
        for name, array in packer.arrays.items():
            with bundle.open(name, "w", force_zip64=True) as member:
                np.save(member, array, allow_pickle=False)


def _plain(value: Any) -> Any:
    return value.tolist() if isinstance(value, np.generic | np.ndarray) else str(value)


class _Packer:
    def __init__(self) -> None:
        self.arrays: dict[str, Any] = {}
        self.buffers: list[dict[str, Any]] = []
        self._numbers: dict[Buffer, int] = {}

    def record(self, record: Any, **packed: object) -> dict[str, Any]:
        table: dict[str, Any] = {field.name: getattr(record, field.name) for field in fields(type(record))} | packed
        for key, value in table.items():
            if isinstance(value, np.ndarray):
                table[key] = {"array": f"{len(self.arrays)}.npy"}
                self.arrays[table[key]["array"]] = value
        return table

    def buffer(self, buffer: Buffer | None) -> int | None:
        if buffer is not None and buffer not in self._numbers:
            self.buffers.append(self.record(buffer, parent=self.buffer(buffer.parent)))
            self._numbers[buffer] = len(self.buffers) - 1
        return None if buffer is None else self._numbers[buffer]

    def instruction(self, i: Instruction) -> dict[str, Any]:
        def operand(o: Operand) -> list[Any]:
            return [self.buffer(o.buffer), o.address, o.dtype.name, o.pattern]

        dst, srcs = i.dst and operand(i.dst), list(map(operand, i.srcs))
        return self.record(i, kind=i.kind.name, pipe=i.pipe.name, dst=dst, srcs=srcs, slot=self.buffer(i.slot))


def load(path: StrPath) -> Result:
    check_size(path, MAX_BYTES)
    try:
        with zipfile.ZipFile(path) as bundle:
            if sum(member.file_size for member in bundle.infolist()) > MAX_BYTES:
                raise ScenarioError(f"{path}: unpacks to more than the limit of {MAX_BYTES:,} bytes")
            manifest = json.loads(bundle.read("manifest.json"))
            if manifest["format"] != FORMAT:
                raise ScenarioError(
                    f"{path}: has format {manifest['format']!r}, and this ascsim reads {FORMAT}. Upgrade ascsim."
                )
            return _Unpacker(bundle, manifest).result()
    except ScenarioError:
        raise
    except (zipfile.BadZipFile, zlib.error, OSError, EOFError, LookupError, TypeError, ValueError, RuntimeError):
        raise ScenarioError(f"{path}: is not a result that `ascsim run --save` wrote, or it is damaged") from None


def _tuples(value: Any) -> Any:
    return tuple(map(_tuples, value)) if isinstance(value, list) else value


def _findings(entries: list[dict[str, Any]]) -> tuple[Finding, ...]:
    return tuple(Finding(**{key: _tuples(value) for key, value in entry.items()}) for entry in entries)


def _chip(saved: dict[str, Any]) -> Chip:
    """Figures that the file predates come from a shipped chip of its kind."""
    shipped = list(map(load_chip, chip_names()))
    base = max(shipped, key=lambda chip: (chip.name == saved["name"], chip.architecture == saved["architecture"]))
    figures = {key: Figure(**entry) for key, entry in saved["figures"].items() if key in base.figures}
    chip = base.override({key: figure.value for key, figure in figures.items()})
    figures = {key: evolve(figure, value=getattr(chip, key)) for key, figure in figures.items()}
    return evolve(chip, name=saved["name"], architecture=saved["architecture"], figures={**base.figures, **figures})


class _Unpacker:
    def __init__(self, bundle: zipfile.ZipFile, manifest: dict[str, Any]) -> None:
        self.bundle, self.manifest = bundle, manifest
        self.buffers: list[Buffer] = []
        for entry in manifest["buffers"]:
            self.buffers.append(Buffer(**entry | {"parent": self.buffer(entry["parent"])}))

    def buffer(self, number: int | None) -> Buffer | None:
        return None if number is None else self.buffers[number]

    def record(self, table: dict[str, Any], **unpacked: object) -> dict[str, Any]:
        def value(entry: Any) -> Any:
            is_array = isinstance(entry, dict) and "array" in entry
            return np.load(self.bundle.open(entry["array"]), allow_pickle=False) if is_array else entry

        return {key: value(entry) for key, entry in table.items()} | unpacked

    def instruction(self, entry: dict[str, Any]) -> Instruction:
        def operand(buffer: int, address: int, dtype: str, pattern: list[Any]) -> Operand:
            return Operand(self.buffers[buffer], address, as_dtype(dtype), Pattern(*_tuples(pattern)))

        flag = entry["flag"]
        return Instruction(
            entry["op"],
            Kind[entry["kind"]],
            Pipe[entry["pipe"]],
            entry["dst"] and operand(*entry["dst"]),
            tuple(operand(*src) for src in entry["srcs"]),
            {key: _tuples(value) for key, value in entry["params"].items()},
            flag and (CrossFlag(*flag) if len(flag) == 2 else Flag(Pipe(flag[0]), Pipe(flag[1]), flag[2])),
            self.buffer(entry["slot"]),
            entry["site"],
        )

    def result(self) -> Result:
        saved, times = self.manifest, self.manifest["timeline"]
        program = Program(
            tuple(map(self.instruction, saved["instructions"])),
            tuple(CoreProgram(**self.record(c, buffers=tuple(map(self.buffer, c["buffers"])))) for c in saved["cores"]),
            tuple(self.buffers[number] for number in saved["tensors"]),
        )
        cores = tuple(CoreTimeline(**self.record(core)) for core in times["cores"])
        return Result(
            Plan(
                **saved["plan"], chip=_chip(saved["chip"]), program=program, findings=_findings(saved["plan_findings"])
            ),
            Timeline(**self.record(times, cores=cores, traffic=Traffic(**times["traffic"]))),
            _findings(saved["findings"]),
            tuple(saved["checks"]),
            saved["verification"] and Verification(**saved["verification"]),
        )
