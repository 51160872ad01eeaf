"""A saved result: a zip of one JSON manifest and NumPy arrays. Opening one runs no code."""

import json
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from ascsim.base.errors import AscsimError, ScenarioError, brief
from ascsim.files.inputs import check_size, note
from ascsim.files.text import StrPath, replacing
from ascsim.reports.archive import format1, sequences
from ascsim.reports.archive.packing import FORMAT, Packer, Unpacker
from ascsim.reports.archive.soundness import is_sound
from ascsim.runs.record import Run
from ascsim.runs.sequence_record import AnyRun

MAX_BYTES = 8 << 30
_READERS: dict[object, type[Unpacker]] = {1: format1.Unpacker1, **dict.fromkeys([2, 3, 4, 6, FORMAT], Unpacker)}


def save(run: AnyRun, path: StrPath) -> None:
    arrays: dict[str, Any] = {}
    manifest = Packer(arrays).run(run) if isinstance(run, Run) else sequences.pack(run, arrays)
    with replacing(path) as scratch, zipfile.ZipFile(scratch, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as bundle:
        bundle.writestr("manifest.json", json.dumps(manifest, default=as_saved))
        for name, array in arrays.items():
            with bundle.open(name, "w", force_zip64=True) as member:
                np.save(member, array, allow_pickle=False)


def as_saved(value: Any) -> Any:
    """Of what JSON has no type for."""
    return value.tolist() if isinstance(value, np.generic | np.ndarray) else str(value)


def load(path: StrPath) -> AnyRun:
    check_size(path, MAX_BYTES)
    note(path)
    try:
        with blaming(path), zipfile.ZipFile(path) as bundle:
            return _unpacked(path, bundle)
    except (zipfile.BadZipFile, zlib.error, OSError, EOFError):
        raise _damaged(path) from None


def _unpacked(path: StrPath, bundle: zipfile.ZipFile) -> AnyRun:
    if sum(member.file_size for member in bundle.infolist()) > MAX_BYTES:
        raise ScenarioError(f"{path}: unpacks to more than the limit of {MAX_BYTES:,} bytes")
    manifest = json.loads(bundle.read("manifest.json"))
    number = manifest["format"]
    if number not in _READERS and number not in sequences.FORMATS:
        raise ScenarioError(
            f"{path}: has format {brief(number)}, and this ascsim reads up to {sequences.FORMAT}. Upgrade ascsim."
        )
    try:
        run = _READERS[number](bundle, manifest).run() if number in _READERS else sequences.unpack(bundle, manifest)
    except ScenarioError as error:  # about a figure or a type, and worded for a scenario
        raise _damaged(path) from error
    launches = [run] if isinstance(run, Run) else run.steps.values()
    if not all(is_sound(launch.plan.program, launch.timeline) for launch in launches):
        raise _damaged(path)
    return run


@contextmanager
def blaming(path: StrPath) -> Iterator[None]:
    """Around a reading of a saved result. Every view works on one that ascsim wrote, so the file is at fault."""
    try:
        yield
    except (AscsimError, OSError, MemoryError):
        raise
    except Exception as error:
        raise _damaged(path) from error


def _damaged(path: StrPath) -> ScenarioError:
    return ScenarioError(f"{path}: is not a result that `ascsim run --save` wrote, or it is damaged or edited")
