"""A saved result: a zip of one JSON manifest and NumPy arrays. Opening one runs no code."""

import json
import zipfile
import zlib
from typing import Any

import numpy as np

from ascsim.base.errors import ScenarioError
from ascsim.files.inputs import check_size, note
from ascsim.files.text import StrPath, replacing
from ascsim.reports.archive import format1
from ascsim.reports.archive.packing import FORMAT, Packer, Unpacker
from ascsim.runs.record import Run

MAX_BYTES = 8 << 30
_READERS: dict[object, type[Unpacker]] = {1: format1.Unpacker1, FORMAT: Unpacker}


def save(run: Run, path: StrPath) -> None:
    packer = Packer()
    manifest = packer.run(run)
    with replacing(path) as scratch, zipfile.ZipFile(scratch, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as bundle:
        bundle.writestr("manifest.json", json.dumps(manifest, default=_plain))
        for name, array in packer.arrays.items():
            with bundle.open(name, "w", force_zip64=True) as member:
                np.save(member, array, allow_pickle=False)


def _plain(value: Any) -> Any:
    return value.tolist() if isinstance(value, np.generic | np.ndarray) else str(value)


def load(path: StrPath) -> Run:
    check_size(path, MAX_BYTES)
    note(path)
    try:
        with zipfile.ZipFile(path) as bundle:
            if sum(member.file_size for member in bundle.infolist()) > MAX_BYTES:
                raise ScenarioError(f"{path}: unpacks to more than the limit of {MAX_BYTES:,} bytes")
            manifest = json.loads(bundle.read("manifest.json"))
            if manifest["format"] not in _READERS:
                raise ScenarioError(
                    f"{path}: has format {manifest['format']!r}, and this ascsim reads up to {FORMAT}. Upgrade ascsim."
                )
            return _READERS[manifest["format"]](bundle, manifest).run()
    except ScenarioError:
        raise
    except (zipfile.BadZipFile, zlib.error, OSError, EOFError, LookupError, TypeError, ValueError, RuntimeError):
        raise ScenarioError(f"{path}: is not a result that `ascsim run --save` wrote, or it is damaged") from None
