"""What the host hands the matmul kernel."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from attrs import frozen

from ascsim import lang as asc
from ascsim.base.arith import align_up, chunks
from ascsim.hardware.fractals import c0, scale_bytes
from ascsim.scheduling.grid import Tile

from .layout import Layout

LIST_WORDS = 8  # of a tensor list: a line of the data cache

Block = Tile
"""A tile of at most base_m x base_n. A wider task is computed as several."""


def blocks_of(tasks: Sequence[Tile], base_m: int, base_n: int) -> Iterator[Block]:
    for task in tasks:
        for n_offset, n in chunks(task.n, base_n):
            for m_offset, m in chunks(task.m, base_m):
                yield Block(task.group, task.m_offset + m_offset, task.n_offset + n_offset, m, n)


class Tensors(NamedTuple):
    x: asc.GlobalTensor
    weight: asc.GlobalTensor
    bias: asc.GlobalTensor
    x_scale: asc.GlobalTensor
    weight_scale: asc.GlobalTensor
    group_list: asc.GlobalTensor
    tensor_lists: asc.GlobalTensor
    ring: asc.GlobalTensor
    y: asc.GlobalTensor


class Rewrite(NamedTuple):
    """A row-major operand that is first rewritten as NZ, in a workspace."""

    name: str  # in Tensors
    rows: int
    columns: int


class Part(NamedTuple):
    name: str
    slot: int
    bank: int
    dtype: asc.DataType
    elements: int


@frozen(eq=False, kw_only=True)
class Config:
    layout: Layout
    schedule: Sequence[Sequence[Tile]]
    bypass: Sequence[bool]  # per group, whether its weights stay out of L2
    ub_bytes: int
    l1_bytes: int
    l1_bank_bytes: int  # 0 if the layout takes no notice of banks
    max_pitch: int  # of an ND to NZ copy
    register_vector: bool
    is_unified: bool  # whether one core has both units
    base_m: int
    base_n: int
    base_k: int
    k_l1_a: int
    k_l1_b: int
    scale_k_l1: int = 0
    l1_buffers: int
    l0_buffers: int
    l0c_buffers: int
    unit_flag: bool = False
    pipeline: str
    shuffle_k: bool
    library: bool
    aiv_per_aic: int = 1
    workspace_slots: int = 0
    broadcast_scales: bool = False
    task_n: int | None = None
    tensor_lists: int = 0  # through which it finds its tensors
    rewrites: tuple[Rewrite, ...] = ()  # `layout` is then that of the workspaces

    @property
    def scales_in_fixpipe(self) -> bool:
        return self.aiv_per_aic == 0

    @property
    def shares_a(self) -> bool:
        """Whether the blocks of a wide task all use one copy of A, which spans k."""
        return (self.task_n or 0) > self.base_n and self.k_l1_a >= self.layout.a.k

    @property
    def a_slots(self) -> int:
        """A shared copy gets one slot if there is no room for more."""
        nbytes = sum(part.dtype.nbytes(part.elements) for part in self._parts(self.l1_buffers))
        return 1 if self.shares_a and nbytes > self.l1_bytes else self.l1_buffers

    @property
    def l1_depths(self) -> tuple[int, ...]:
        """The slots of A, of B and of any scales."""
        return (self.a_slots, self.l1_buffers, min(self.l1_buffers, 2))[: 2 + self.layout.problem.is_mx]

    def blocks(self, core: int) -> Iterator[Block]:
        return blocks_of(self.schedule[core], self.base_m, self.base_n)

    def l1_parts(self) -> list[Part]:
        return self._parts(self.a_slots)

    def _parts(self, a_slots: int) -> list[Part]:
        """A third slot of A joins the first bank, and a third slot of B the second."""
        problem, parts = self.layout.problem, []
        dtype = problem.input
        for slot in range(self.l1_buffers):
            for name, matrix, rows, k in (
                ("A", self.layout.a, self.base_m, self.k_l1_a),
                ("B", self.layout.b, self.base_n, self.k_l1_b),
            ):
                count = align_up(rows, c0(dtype) if matrix.transposed else 16) * k
                bank = int(name == "B") if slot == 2 == self.l1_buffers - 1 else slot % 2
                if name == "B" or slot < a_slots:
                    parts.append(Part(name, slot, bank, dtype, count))
                if problem.is_mx and slot < 2:
                    parts.append(Part(f"{name} scales", slot, slot, asc.mxscale, rows * scale_bytes(self.scale_k_l1)))
            if problem.bias and not self.is_unified:
                parts.append(Part("bias", slot, slot % 2, asc.float32 if dtype.is_float else asc.int32, self.base_n))
        return parts + [
            Part("column scales", slot, slot, asc.float32, self.base_n) for slot in range(2 * self.scales_in_fixpipe)
        ]
