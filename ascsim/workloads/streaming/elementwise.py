"""z = op(x, y), through the standard vector pipeline: buffer sets that take turns, ordered by hand-set flags."""

from collections.abc import Iterator
from contextlib import nullcontext
from math import prod
from typing import Annotated, Any, Literal, NamedTuple

import numpy as np
from attrs import frozen

from ascsim import lang as asc
from ascsim.base.arith import align_down, align_up, ceildiv, chunks, share
from ascsim.base.dtypes import as_dtype
from ascsim.base.errors import ScenarioError
from ascsim.files.records import Positive, Range
from ascsim.hardware.chip import Chip, family_of
from ascsim.workloads import gelu
from ascsim.workloads.casting import nearest
from ascsim.workloads.contract import Arrays, Launch, Placeholder
from ascsim.workloads.needs import declare
from ascsim.workloads.piecewise import Piece, bands, exact

E = asc.HardEvent
TypeName = Literal["fp32", "fp16", "bf16", "int8", "int32"]
_BINARY = {"add": asc.add, "mul": asc.mul, "maximum": asc.max}
_GRANULE = 256  # elements, so that every core's band starts on a cache line
_BYTES_WORTH_A_CORE = 16 << 10
_TILES_PER_REPLAY, _FLAGS_PER_TILE = 16, 8


@frozen
class Problem:
    op: Literal["add", "mul", "maximum", "cast", "gelu"]
    shape: tuple[Positive, ...]
    dtype: TypeName
    out_dtype: TypeName | None = None

    def __attrs_post_init__(self) -> None:
        if self.op == "cast" and self.out_dtype in (None, self.dtype):
            raise ScenarioError(f"problem.out_dtype: a cast needs a type other than its input's, {self.dtype}")
        if self.op != "cast" and (
            "int8" in (self.dtype, self.out_dtype) or (self.op == "gelu" and self.dtype == "int32")
        ):
            raise ScenarioError(f"problem.dtype: {self.op} does not take that type. Cast to fp16 or fp32 first.")


@frozen
class Mapping:
    cores: Annotated[int, Range(1, 4096)] | None = None
    tile_elems: Annotated[int, Range(1, 1 << 21)] | None = None
    buffers: Annotated[int, Range(1, 8)] | None = None
    l2_bypass: bool = False


class Tiling(NamedTuple):
    op: str
    total: int
    granule: int  # cores get whole numbers of these
    tile_elems: int
    buffers: int
    l2_bypass: bool
    work_type: asc.DataType | None  # what it computes in, if not its input's type
    work_tensors: int
    padded_copy: bool
    rounds_in_fp32: bool  # or else through int32


class Stream:
    def __init__(self, tiling: Tiling, inputs: list[asc.GlobalTensor], out_type: asc.DataType) -> None:
        self.tiling, self._top = tiling, 0
        types = {**{name: x.dtype for name, x in zip("xy", inputs, strict=False)}, "z": out_type}
        self.sets = [
            [self._place(f"{name} {turn}", dtype) for name, dtype in types.items()] for turn in range(tiling.buffers)
        ]
        self.work = [self._place(f"work {i}", tiling.work_type or inputs[0].dtype) for i in range(tiling.work_tensors)]

    def _place(self, name: str, dtype: asc.DataType) -> asc.LocalTensor:
        count = align_up(self.tiling.tile_elems, 32 // dtype.sizeof())
        self._top += dtype.nbytes(count)
        return asc.LocalTensor(dtype, asc.TPosition.VECCALC, self._top - dtype.nbytes(count), count, name=name)

    @asc.replayable
    def run(self, count: int, z: asc.GlobalTensor, *inputs: asc.GlobalTensor) -> None:
        for number, (offset, length) in enumerate(chunks(count, self.tiling.tile_elems)):
            self.tile(number % self.tiling.buffers, length, z[offset], *(x[offset] for x in inputs))

    @asc.replayable
    def tile(self, turn: int, count: int, z: asc.GlobalTensor, *inputs: asc.GlobalTensor) -> None:
        *sources, result = self.sets[turn]
        asc.wait_flag(E.V_MTE2, turn)
        for local, x in zip(sources, inputs, strict=True):
            self.load(local, x, count)
        asc.set_flag(E.MTE2_V, turn)
        asc.wait_flag(E.MTE2_V, turn)
        asc.wait_flag(E.MTE3_V, turn)
        with asc.vector_function() if self.work else nullcontext():
            self.compute(result, sources, count)
        asc.set_flag(E.V_MTE2, turn)
        asc.set_flag(E.V_MTE3, turn)
        asc.wait_flag(E.V_MTE3, turn)
        self.store(z, result, count)
        asc.set_flag(E.MTE3_V, turn)

    def load(self, dst: asc.LocalTensor, src: asc.GlobalTensor, count: int) -> None:
        if src.dtype.nbytes(count) % 32 and self.tiling.padded_copy:
            asc.data_copy_pad(dst, src, asc.DataCopyExtParams(1, src.dtype.nbytes(count)), asc.DataCopyPadParams())
        else:
            asc.data_copy(dst, src, align_up(count, 32 // src.dtype.sizeof()))

    def store(self, dst: asc.GlobalTensor, src: asc.LocalTensor, count: int) -> None:
        whole = align_down(count, 32 // dst.dtype.sizeof())
        if whole < count and self.tiling.padded_copy:
            asc.data_copy_pad(dst, src, asc.DataCopyExtParams(1, dst.dtype.nbytes(count)))
            return
        asc.data_copy(dst, src, whole)
        if whole < count:  # the end of the tensor, on a chip that cannot store part of a block
            for event in (E.V_S, E.MTE3_S):  # the data cache fetches the line that the copy ends in
                asc.set_flag(event)
                asc.wait_flag(event)
            for i in range(whole, count):
                dst.set_value(i, src.get_value(i))

    def compute(self, result: asc.LocalTensor, sources: list[asc.LocalTensor], count: int) -> None:
        op, work = self.tiling.op, self.work

        def step(call: Any, *args: Any) -> None:
            if work:  # which every tile shares
                asc.pipe_barrier(asc.PipeID.PIPE_V)
            call(*args, count)

        if (sources[0].dtype, result.dtype) == (asc.float32, asc.int8):  # round once, before going through fp16
            whole = sources[0] if self.tiling.rounds_in_fp32 else sources[0].reinterpret_cast(asc.int32)
            step(asc.cast, whole, sources[0], asc.RoundMode.CAST_RINT)
            if whole is not sources[0]:
                step(asc.cast, sources[0], whole, asc.RoundMode.CAST_NONE)
        if self.tiling.work_type not in (None, sources[0].dtype):
            for local, source in zip(work, sources, strict=False):
                step(asc.cast, local, source, nearest(local.dtype, source.dtype))
            sources = work[: len(sources)]
        target = result if sources[0].dtype is result.dtype else sources[0]
        if op in _BINARY:
            step(_BINARY[op], target, *sources)
        elif op == "gelu":
            x, t = sources[0], work[-1]
            step(asc.mul, t, x, x)
            step(asc.mul, t, t, x)
            step(asc.muls, t, t, gelu.CUBIC)
            step(asc.add, t, t, x)
            step(asc.muls, t, t, gelu.SCALE)
            step(asc.exp, t, t)
            step(asc.adds, t, t, 1)
            step(asc.div, target, x, t)
        if target is not result:
            if (target.dtype, result.dtype) == (asc.int32, asc.half):
                asc.set_deq_scale(1.0)
            step(asc.cast, result, target, nearest(result.dtype, target.dtype))


def elementwise_kernel(tiling: Tiling, z: asc.GlobalAddress, *addresses: asc.GlobalAddress) -> None:
    first, granules = share(ceildiv(tiling.total, tiling.granule), asc.get_block_num(), asc.get_block_idx())
    start = first * tiling.granule
    inputs = [asc.GlobalTensor(address + start) for address in addresses]
    for x in inputs if tiling.l2_bypass else ():
        x.set_l2_cache_hint(asc.CacheMode.CACHE_MODE_DISABLE)
    stream, out = Stream(tiling, inputs, z.dtype), asc.GlobalTensor(z + start)
    free = [(event, turn) for turn in range(tiling.buffers) for event in (E.V_MTE2, E.MTE3_V)]
    for flag in free:
        asc.set_flag(*flag)
    band = min(granules * tiling.granule, tiling.total - start)
    for offset, count in chunks(band, tiling.tile_elems * align_up(_TILES_PER_REPLAY, tiling.buffers)):
        stream.run(count, out[offset], *(x[offset] for x in inputs))
    for flag in free:
        asc.wait_flag(*flag)


def _work(problem: Problem, chip: Chip) -> tuple[asc.DataType | None, int]:
    """The type to compute in, and how many scratch tensors of it."""
    source, target = problem.dtype, problem.out_dtype or problem.dtype
    if problem.op == "cast":
        if {source, target} <= {"fp16", "bf16"} or {source, target} == {"int32", "bf16"}:
            return asc.float32, 1
        if "int8" in (source, target) and "fp16" not in (source, target):
            if "bf16" in (source, target) or source == "int32":
                raise ScenarioError(
                    f"problem.out_dtype: there is no cast from {source} to {target} in one or two steps"
                )
            return asc.half, 1
        return None, 0
    if problem.op == "gelu":
        return asc.float32, 1 + (source != "fp32")
    return (asc.float32, 2) if source not in chip.vector_types or source != target else (None, 0)


def prepare(problem: Problem, mapping: Mapping, chip: Chip) -> Launch:
    source, target = as_dtype(problem.dtype), as_dtype(problem.out_dtype or problem.dtype)
    for key, dtype in (("dtype", source), ("out_dtype", target)):
        if dtype.name not in chip.cast_types:
            raise ScenarioError(f"problem.{key}: {chip.name} has no {dtype}. Use fp16 or fp32.")
    total, names, buffers = prod(problem.shape), "xy"[: 1 + (problem.op in _BINARY)], mapping.buffers or 2
    work_type, work_tensors = _work(problem, chip)
    streamed = len(names) * source.sizeof() + target.sizeof()
    cores = mapping.cores or min(chip.vector_cores, ceildiv(total * streamed, _BYTES_WORTH_A_CORE))
    row = problem.shape[-1] if problem.shape else 1
    granule = row if row % _GRANULE == 0 and total // row >= 32 * cores else _GRANULE
    band = ceildiv(ceildiv(total, granule), cores) * granule
    fits = (chip.ub_bytes - chip.reserved_bytes) // (buffers * streamed + work_tensors * (work_type or source).sizeof())
    fits = max(32, align_down(fits, _GRANULE))
    tile = mapping.tile_elems or min(fits, align_up(ceildiv(band, ceildiv(band, fits)), _GRANULE))
    if not chip.padded_copy and min(source.nbytes(tile), target.nbytes(tile)) % 32:
        raise ScenarioError(
            f"mapping.tile_elems: {chip.name} has no padded copy, so a tile must be a multiple of 32 bytes"
        )
    tiling = Tiling(
        problem.op,
        total,
        granule,
        tile,
        buffers,
        mapping.l2_bypass,
        work_type,
        work_tensors,
        chip.padded_copy,
        family_of(chip) != "310P",
    )
    declare(_per_tile(problem, tiling) * ceildiv(total, tile))
    spare = 0 if chip.padded_copy else 32
    inputs = [Placeholder(problem.shape, source, name=name, role="input", spare_bytes=spare) for name in names]
    return Launch(
        elementwise_kernel,
        cores,
        [tiling, Placeholder(problem.shape, target, name="z", role="output"), *inputs],
        mapping=Mapping(cores, tile, buffers, mapping.l2_bypass),
        tiling={"block_dim": cores, "elems_per_core": min(band, total), "tile_elems": tile},
        cores=cores,
        kernel_type=asc.KernelType.AIV_ONLY,
        auto_sync=False,
    )


def reference(problem: Problem, given: Arrays) -> Iterator[Piece]:
    total, is_float = prod(problem.shape), as_dtype(problem.out_dtype or problem.dtype).is_float
    for band in bands(total):
        z = exact(given["x"].reshape(-1)[band])
        if problem.op in _BINARY:
            z = getattr(np, {"mul": "multiply"}.get(problem.op, problem.op))(z, exact(given["y"].reshape(-1)[band]))
        elif problem.op == "gelu":
            z = gelu.reference(z)
        yield Piece("z", problem.shape, band, z if is_float else np.rint(z))


def _per_tile(problem: Problem, tiling: Tiling) -> int:
    """The instructions of `Stream.tile`."""
    source, target = as_dtype(problem.dtype), as_dtype(problem.out_dtype or problem.dtype)
    inputs, work_type = 1 + (problem.op in _BINARY), tiling.work_type or source
    casts = inputs * (work_type is not source) + (work_type is not target)
    steps = casts + {"cast": 0, "gelu": 8}.get(problem.op, 1)
    return _FLAGS_PER_TILE + inputs + 1 + steps * (2 if tiling.work_tensors else 1)


def space(problem: Problem, chip: Chip) -> dict[str, list[Any]]:
    cores = sorted({max(1, chip.vector_cores // part) for part in (8, 4, 2, 1)})
    return {
        "cores": cores,
        "tile_elems": [1024, 2048, 4096, 8192, 16256, 16384],
        "buffers": [1, 2, 3],
        "l2_bypass": [False, True],
    }
