"""What the host tells the kernel, and the rings and flags through which its cores pass data."""

from enum import IntEnum
from math import lcm
from typing import Any, NamedTuple, Self

from ascsim import lang as asc
from ascsim.base.arith import align_down, align_up, ceildiv
from ascsim.hardware.estimates import estimates
from ascsim.workloads.rows.arithmetic import LANES

TILE = 128  # the side of one Mmad
CHUNK = 8192  # the fp32 elements that a vector core works on at a time
UB_SLOTS = 2  # of a ring that lies in UB
LOADER_BYTES = 32 << 10  # at the start of UB, on a core that has both units
HIDDEN = -1e38  # the score of a key that a query must not see. Twice this still fits fp32.
OPS = estimates("attention")


class Flag(IntEnum):
    """Between the cores of a block. Each of the last two starts a run of ids, one for each slot in UB."""

    SCORES_READY = 0
    PROBS_READY = 1
    PRODUCT_READY = 2
    SCORES_FREE = 3
    PRODUCT_FREE = SCORES_FREE + UB_SLOTS


class Tensors(NamedTuple):
    """The kernel's arguments. One that the problem or the mapping has no use for is None."""

    q: Any
    k: Any
    v: Any
    out: Any
    q_lens: Any
    kv_lens: Any
    block_table: Any
    mask: Any
    scores: Any
    probs: Any
    products: Any
    spilt_sums: Any
    part_outputs: Any
    part_log_sums: Any


class Config(NamedTuple):
    dtype: asc.DataType
    heads: int
    kv_heads: int
    head_dim: int
    value_dim: int
    causal: bool
    shared_kv: bool
    page_size: int  # 0 if the cache is not paged
    table_width: int
    nz_rows: int  # the height of a page in fractals, or 0 if the cache is row-major

    rows: int  # of the tallest task
    block_kv: int
    key_multiple: int
    ring_slots: int
    is_direct: bool  # whether the rings lie in UB and L1, and not in GM
    overlap_tasks: bool

    split_cores: bool
    register_vector: bool
    kv_slots: int = 2  # in L1
    spills: bool = False  # whether the running sums of P x V wait in GM between steps

    @property
    def vector_cores(self) -> int:
        """That share a task."""
        return 2 if self.split_cores else 1

    @property
    def period(self) -> int:
        """The turns after which all slots come round again."""
        return lcm(self.ring_slots, UB_SLOTS) if self.is_direct else max(self.ring_slots, 2)

    @property
    def height(self) -> int:
        """Of the tallest task in L1 and L0."""
        return align_up(self.rows, 16)

    @property
    def share(self) -> int:
        """The most rows that one vector core has."""
        return ceildiv(self.rows, self.vector_cores)

    @property
    def value_pitch(self) -> int:
        """Of products and their sums."""
        return align_up(self.value_dim, 16)

    @property
    def stored_value_dim(self) -> int:
        return self.head_dim if self.shared_kv else self.value_dim

    def cache_strides(self, width: int) -> tuple[int, int]:
        """From one key of a page to the next, and for each column, in steps of 16."""
        return (16, self.nz_rows) if self.nz_rows else (self.kv_heads * width, 1)

    @property
    def key_tile(self) -> int:
        """Keys go to L1 in whole rows, so fewer at a time if they are wide."""
        return TILE if self.head_dim <= 288 else TILE // 2 if self.head_dim <= 576 else TILE // 4

    @property
    def kv_slot_size(self) -> int:
        return max(self.key_tile * align_up(self.head_dim, 16), TILE * min(self.value_pitch, TILE))

    @property
    def mask_shape(self) -> tuple[int, int]:
        """Row `rows + i` of the mask hides the columns past i."""
        return 2 * self.rows + LANES, min(align_up(self.rows + self.key_multiple - 1 + LANES, LANES), self.block_kv)

    @property
    def slot_sizes(self) -> tuple[int, int, int]:
        """The elements in one slot of each of the `Rings`."""
        rows = self.share if self.is_direct else self.rows
        return rows * self.block_kv, self.height * self.block_kv, rows * self.value_pitch


def chunk_rows(width: int) -> int:
    """Their figures then start on a block."""
    return align_down(min(CHUNK // width, TILE), 8)


def signal(config: Config, flag: int, pipe: asc.PipeID) -> None:
    """Tell the other kind of core, if there is one."""
    if config.split_cores:
        asc.cross_core_set_flag(flag, 2, pipe)


def wait_for(config: Config, flag: int, pipe: asc.PipeID) -> None:
    if config.split_cores:
        asc.cross_core_wait_flag(flag, 2, pipe)


class Rings(NamedTuple):
    """Scores go from the cube core to the vector cores, probabilities back, and products forth again."""

    scores: Any
    probs: Any
    products: Any

    @classmethod
    def of(cls, config: Config, gm: Tensors, block: int) -> Self:
        scores, probs, products = config.slot_sizes
        if not config.is_direct:
            first = block * config.ring_slots
            return cls(gm.scores[first * scores], gm.probs[first * probs], gm.products[first * products])
        in_l1 = asc.LocalTensor(config.dtype, asc.TPosition.A1, 0, config.ring_slots * probs, name="probabilities")
        if not config.split_cores:  # each result is used at once, so they all take turns in one slot
            results = asc.LocalTensor(asc.float32, asc.TPosition.VECIN, LOADER_BYTES, max(scores, products))
            return cls(results, in_l1, results)
        ub = asc.LocalMemAllocator(asc.TPosition.VECIN)
        in_ub = ub.alloc(asc.float32, UB_SLOTS * scores, name="scores")
        return cls(in_ub, in_l1, ub.alloc(asc.float32, UB_SLOTS * products, name="products"))

    def by_turn(self, config: Config) -> "list[Rings]":
        """The slots of each turn in a period."""
        scores, probs, products = config.slot_sizes
        depth = UB_SLOTS if config.is_direct and config.split_cores else config.ring_slots
        return [
            Rings(
                self.scores[turn % depth * scores],
                self.probs[turn % config.ring_slots * probs],
                self.products[turn % depth * products],
            )
            for turn in range(config.period)
        ]
