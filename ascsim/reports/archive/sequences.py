"""A sequence as a manifest, in which each step that ran is packed as a run is."""

import zipfile
from typing import Any

from ascsim.reports.archive.packing import Entry, Packer, Unpacker
from ascsim.runs.sequence_record import PlannedStep, SequencePlan, SequenceRun

FORMAT = 9
FORMATS = 5, 7, FORMAT  # their steps are launches in formats 4, 6 and 8
_PLAN_KEYS = "name", "scenario", "details", "warm"


def pack(sequence: SequenceRun, arrays: dict[str, Any]) -> Entry:
    ran = zip(sequence.plan.steps, sequence.steps.values(), strict=False)
    return {
        "format": FORMAT,
        "plan": {key: getattr(sequence.plan, key) for key in _PLAN_KEYS},
        "steps": [{"name": step.name, "reads": step.reads, "run": Packer(arrays).run(run)} for step, run in ran],
    }


def unpack(bundle: zipfile.ZipFile, manifest: Entry) -> SequenceRun:
    runs = {entry["name"]: Unpacker(bundle, entry["run"]).run() for entry in manifest["steps"]}
    steps = tuple(PlannedStep(entry["name"], runs[entry["name"]].plan, entry["reads"]) for entry in manifest["steps"])
    return SequenceRun(SequencePlan(**manifest["plan"], chip=steps[0].plan.chip, steps=steps), runs)
