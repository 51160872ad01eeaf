"""The meaning of copies."""

from collections.abc import Callable

import numpy as np

from ascsim.numerics.step import FRESH, Step, pack
from ascsim.program.access import Array
from ascsim.program.pattern import BLOCK_BYTES

_ATOMICS = {"add": np.add, "max": np.maximum, "min": np.minimum}


def store(step: Step, data: Array) -> None:
    """Write bytes, or in an atomic mode combine them with what is there."""
    if atomic := step.params.get("atomic"):
        step.write(_ATOMICS[atomic](step.read(step.dst), data.view(step.dst.dtype.numpy)))
    else:
        step.write_bytes(data)


def _copy(step: Step) -> None:
    store(step, step.read_bytes(step.srcs[0]))


def _padded_copy(step: Step) -> None:
    if "filler" not in step.params:
        return _copy(step)
    src, left = step.srcs[0], step.params["left_bytes"]
    bursts = step.read_bytes(src).reshape(-1, src.pattern.runs[0][1])
    rows = np.full((len(bursts), step.dst.pattern.runs[0][1]), FRESH, np.uint8)
    size = src.dtype.sizeof()
    if step.params["filler"] != "arbitrary" and bursts.shape[1] >= size:
        filler = bursts[:, None, :size] if step.params["filler"] == "first" else pack(step.constant(src.dtype))
        rows.reshape(len(rows), -1, size)[...] = filler
    rows[:, left : left + bursts.shape[1]] = bursts
    return step.write_bytes(rows)


def _nd2nz(step: Step) -> None:
    (matrices, _), (blocks, _), (rows, _) = step.dst.pattern.loops
    data = step.read_bytes(step.srcs[0]).reshape(matrices, rows, -1)
    padded = np.zeros((matrices, rows, blocks * BLOCK_BYTES), np.uint8)
    padded[..., : data.shape[-1]] = data
    step.write_bytes(padded.reshape(matrices, rows, blocks, BLOCK_BYTES).transpose(0, 2, 1, 3))


def _load_bias(step: Step) -> None:
    step.write(step.read(step.srcs[0]))


MEANINGS: dict[str, Callable[[Step], None]] = {
    "data_copy": _copy,
    "copy_scales": _copy,
    "load_scales": _copy,
    "data_copy_pad": _padded_copy,
    "nd2nz": _nd2nz,
    "load_bias": _load_bias,
}
