"""The buffers in UB and L1, apart from any rings. The host adds up the same lists that the kernel allocates."""

from typing import NamedTuple

from ascsim import lang as asc
from ascsim.base.arith import align_up
from ascsim.workloads.rows.arithmetic import LANES

from .config import CHUNK, Config, chunk_rows

Slots = tuple[asc.LocalTensor, ...]


class Part(NamedTuple):
    name: str
    dtype: asc.DataType
    size: int  # of one slot, in elements
    slots: int = 1

    @property
    def nbytes(self) -> int:
        return self.slots * self.dtype.nbytes(self.size)


class Ub(NamedTuple):
    scores: Slots  # a chunk each, unless the ring itself lies in UB
    incoming: Slots  # a chunk of the mask or of a product
    outgoing: Slots  # a chunk of probabilities or of the output
    sums: Slots  # of the products so far
    folded: Slots  # for the stages of a reduction
    spread: Slots  # a block for each row, filled with one figure
    # A figure for each row, and a slot for each step in flight:
    maxima: Slots  # of the scores so far
    totals: Slots  # of the probabilities so far
    factors: Slots  # by which this step's maxima shrink what came before


def ub_sizes(config: Config) -> list[Part]:
    rows, steps = align_up(config.share, 8), max(config.ring_slots, 2)
    summed = min(rows, chunk_rows(config.value_pitch)) if config.spills else rows
    chunk = min(CHUNK, rows * max(config.block_kv, config.value_pitch))
    return [
        Part("scores", asc.float32, chunk, 0 if config.is_direct else 2),
        Part("incoming", asc.float32, chunk),
        Part("outgoing", config.dtype, chunk, 2),
        Part("sums", asc.float32, summed * config.value_pitch),
        Part("folded", asc.float32, align_up(chunk // 8, LANES), 2),
        Part("spread", asc.float32, 8 * rows),
        *(Part(name, asc.float32, rows, steps) for name in ("maxima", "totals", "factors")),
    ]


def l1_sizes(config: Config) -> list[Part]:
    return [
        Part("queries", config.dtype, config.height * align_up(config.head_dim, 16)),
        Part("probabilities", config.dtype, config.height * config.block_kv, 0 if config.is_direct else 1),
        Part("keys or values", config.dtype, config.kv_slot_size, config.kv_slots),
    ]


def allocate(position: asc.TPosition, parts: list[Part], after: asc.LocalTensor | None = None) -> tuple[Slots, ...]:
    """End to end, from the start of the memory or from the end of a ring."""
    address, allocated = after.get_phy_addr() + after.get_length() if after else 0, []
    for name, dtype, size, count in parts:
        slots = []
        for slot in range(count):
            slots.append(asc.LocalTensor(dtype, position, address, size, name=f"{name} {slot}" if count > 1 else name))
            address += dtype.nbytes(size)
        allocated.append(tuple(slots))
    return tuple(allocated)
