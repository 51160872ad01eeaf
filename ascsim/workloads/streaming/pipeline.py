"""The standard vector pipeline: buffer sets that take turns, ordered by hand-set flags."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from math import prod
from typing import Annotated, Any

from attrs import frozen

from ascsim import lang as asc
from ascsim.base.arith import align_up
from ascsim.workloads.kit import Chip, Launch, Range

from .transfers import per_block
from .walks import Box, Walk, sizes_of

E = asc.HardEvent
Sources = list[asc.LocalTensor]
Inputs = tuple[asc.GlobalTensor, ...]
BUFFERS = 2  # by default
_RAGGED_ROWS_WORTH_A_CORE = 64


@frozen
class TileMapping:
    cores: Annotated[int, Range(1, 4096)] | None = None
    tile_elems: Annotated[int, Range(1, 1 << 21)] | None = None
    buffers: Annotated[int, Range(1, 8)] | None = None
    l2_bypass: bool = False


def space(problem: object, chip: Chip) -> dict[str, list[Any]]:
    return {
        "cores": sorted({max(1, chip.vector_cores // part) for part in (8, 4, 2, 1)}),
        "tile_elems": [1024, 2048, 4096, 8192, 16256, 16384],
        "buffers": [1, 2, 3],
        "l2_bypass": [False, True],
    }


def cores_for(usual: int, mapping: TileMapping, chip: Chip, ragged: int = 0) -> int:
    return mapping.cores or min(chip.vector_cores, max(usual, ragged // _RAGGED_ROWS_WORTH_A_CORE))


def ragged_rows(box: Box, dtype: asc.DataType) -> int:
    """Each takes a transfer's time for a partial block, however short it is."""
    return prod(sizes_of(box[:-1])) if box[-1].size % per_block(dtype) else 0


def launch_of(kernel: Callable[..., None], args: Sequence[object], mapping: TileMapping, **tiling: object) -> Launch:
    assert mapping.cores is not None
    return Launch(
        kernel,
        mapping.cores,
        args,
        mapping=mapping,
        tiling={"block_dim": mapping.cores, **tiling, "tile_elems": mapping.tile_elems},
        cores=mapping.cores,
        kernel_type=asc.KernelType.AIV_ONLY,
        auto_sync=False,
    )


def input_tensor(address: asc.GlobalAddress, l2_bypass: bool) -> asc.GlobalTensor:
    tensor = asc.GlobalTensor(address)
    if l2_bypass:
        tensor.set_l2_cache_hint(asc.CacheMode.CACHE_MODE_DISABLE)
    return tensor


class Pipeline:
    """A subclass says how a tile is loaded, computed and stored. In each set of buffers, the result's is the last."""

    FLAGS_PER_TILE = 8
    FREED_BY: tuple[asc.HardEvent, ...] = E.V_MTE2, E.MTE3_V

    def __init__(self, buffers: int, tensors: Mapping[str, tuple[asc.DataType, int]]) -> None:
        self._top = 0
        self.sets = [[self.place(f"{name} {turn}", *each) for name, each in tensors.items()] for turn in range(buffers)]

    def place(self, name: str, dtype: asc.DataType, count: int) -> asc.LocalTensor:
        count = align_up(count, per_block(dtype))
        self._top += dtype.nbytes(count)
        return asc.LocalTensor(dtype, asc.TPosition.VECCALC, self._top - dtype.nbytes(count), count, name=name)

    @contextmanager
    def running(self) -> Iterator[None]:
        free = [(event, turn) for turn in range(len(self.sets)) for event in self.FREED_BY]
        for flag in free:
            asc.set_flag(*flag)
        yield
        for flag in free:
            asc.wait_flag(*flag)

    def sweep(self, walk: Walk, core: int, turn: int, *tensors: asc.GlobalTensor) -> int:
        """Through a core's share of the walk. It starts with the buffers of `turn`, and returns whose turn is next."""
        for offsets, box, tiles in walk.batches(core, asc.get_block_num()):
            self.batch(turn, box, tiles, *(tensor[offset] for tensor, offset in zip(tensors, offsets, strict=True)))
            turn = (turn + tiles) % len(self.sets)
        return turn

    @asc.replayable
    def batch(self, turn: int, box: Box, tiles: int, *tensors: asc.GlobalTensor) -> None:
        steps = [box[0].size * stride for stride in box[0].strides]
        for i in range(tiles):
            moved = (tensor[i * step] for tensor, step in zip(tensors, steps, strict=True))
            self.tile((turn + i) % len(self.sets), box, *moved)

    @asc.replayable
    def tile(self, turn: int, box: Box, z: asc.GlobalTensor, *inputs: asc.GlobalTensor) -> None:
        *sources, result = self.sets[turn]
        asc.wait_flag(E.V_MTE2, turn)
        self.load(box, sources, inputs)
        asc.set_flag(E.MTE2_V, turn)
        asc.wait_flag(E.MTE2_V, turn)
        asc.wait_flag(E.MTE3_V, turn)
        self.compute(box, result, sources, inputs)
        asc.set_flag(E.V_MTE2, turn)
        asc.set_flag(E.V_MTE3, turn)
        asc.wait_flag(E.V_MTE3, turn)
        self.store(box, z, result)
        asc.set_flag(E.MTE3_V, turn)

    def load(self, box: Box, sources: Sources, inputs: Inputs) -> None:
        raise NotImplementedError

    def compute(self, box: Box, result: asc.LocalTensor, sources: Sources, inputs: Inputs) -> None:
        raise NotImplementedError

    def store(self, box: Box, z: asc.GlobalTensor, result: asc.LocalTensor) -> None:
        raise NotImplementedError
