"""The meaning of the cube chain. lang/cube.py describes the layouts."""

from collections.abc import Callable

import numpy as np

from ascsim.arith import align_up, ceildiv
from ascsim.numerics.moves import store
from ascsim.numerics.rounding import convert
from ascsim.numerics.step import Step, pack
from ascsim.program.instruction import Operand


def _c0(operand: Operand) -> int:
    return 256 // operand.dtype.bits


def _load_data(step: Step) -> None:
    values = step.read(step.srcs[0])
    step.write_bytes(
        pack(values.reshape(-1, 16, 16).transpose(0, 2, 1).copy() if step.params["transposed"] else values)
    )


def _load_tile(step: Step) -> None:
    src, rows, k = step.srcs[0], step.params["rows"], step.params["k"]
    c0, transposed = _c0(src), step.params["transposed"]
    height = k if transposed else rows
    matrix = step.read(src).reshape(-1, height, c0).transpose(1, 0, 2).reshape(height, -1)
    padded = np.zeros((align_up(rows, 16), align_up(k, c0)), matrix.dtype)
    padded[:rows, :k] = (matrix.T if transposed else matrix)[:rows, :k]
    fractals = padded.reshape(-1, 16, ceildiv(k, c0), c0)
    step.write(fractals.transpose(0, 2, 1, 3) if step.dst.buffer.memory == "L0A" else fractals.transpose(2, 0, 1, 3))


def _mmad(step: Step) -> None:
    m, n, k = (step.params[name] for name in "mnk")
    a_tile, b_tile, *rest = step.srcs
    c0 = _c0(a_tile)
    depth = ceildiv(k, c0)
    a, b = step.read(a_tile), step.read(b_tile)
    a = a.reshape(1, -1) if m == 1 else a.reshape(-1, depth, 16, c0).transpose(0, 2, 1, 3).reshape(-1, depth * c0)
    b = b.reshape(depth, -1, 16, c0).transpose(1, 2, 0, 3).reshape(-1, depth * c0)
    # float64 holds every int8 sum exactly, and has a fast matrix product.
    wide: type[np.floating] = np.float32 if a_tile.dtype.is_float else np.float64
    left, right = a[:m, :k].astype(wide), b[:n, :k].astype(wide)
    if a_tile.dtype.name.startswith("mx"):
        for matrix in (left, right):
            matrix *= step.read(rest.pop(0)).astype(wide).reshape(len(matrix), -1).repeat(32, axis=1)[:, :k]
    result = np.zeros((align_up(m, 16), align_up(n, 16)), step.dst.dtype.numpy)
    result[:m, :n] = left @ right.T
    blocks = result.reshape(len(result), -1, 16).transpose(1, 0, 2)
    if step.params["start"] == "bias":
        result[:m, :n] += step.read(rest[0]).astype(result.dtype)
    elif step.params["start"] == "dst":
        blocks += step.read(rest[0]).reshape(blocks.shape)
    step.write(blocks)


def _fixpipe(step: Step) -> None:
    (matrices, _), (m, _) = step.dst.pattern.loops
    n = step.dst.pattern.runs[0][1] // step.dst.dtype.sizeof()
    values = (
        step.read(step.srcs[0]).reshape(matrices, -1, m, 16).transpose(0, 2, 1, 3).reshape(matrices, m, -1)[..., :n]
    )
    if (bits := step.params["scale_bits"]) is not None:
        values = values.astype(np.float32) * np.uint32(bits % 2**32).view(np.float32)
    if len(step.srcs) > 1:
        values = values.astype(np.float32) * step.read(step.srcs[1])
    if step.params["relu"]:
        values = np.maximum(values, 0)
    store(step, pack(np.ascontiguousarray(convert(np.ascontiguousarray(values), step.dst.dtype, "CAST_NONE"))))


MEANINGS: dict[str, Callable[[Step], None]] = {
    "load_data": _load_data,
    "load_tile": _load_tile,
    "mmad": _mmad,
    "fixpipe": _fixpipe,
}
