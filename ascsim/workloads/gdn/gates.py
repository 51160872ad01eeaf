"""The start of the fused kernel: sum the gates within each chunk, and lay them and beta out by head."""

from collections.abc import Mapping

from ascsim import lang as asc
from ascsim.base.arith import chunks
from ascsim.workloads.flags import hand_over

from .config import GATE_HEADS, Config, padded
from .stage import Stage
from .tasks import Strides, Task

E = asc.HardEvent


class Gates(Stage):
    """A task is a chunk of all heads, and only a block's first vector core works."""

    tensors = "g", "beta", "g_sum", "beta_t"

    def __init__(self, config: Config, strides: Mapping[str, Strides]) -> None:
        super().__init__(config, strides)
        self.works = self.on_vector and not (config.split_cores and asc.get_sub_block_idx())
        if self.works:
            ub, count = asc.LocalMemAllocator(), config.chunk * GATE_HEADS
            self.g, self.g_by_head = (ub.alloc(asc.float32, count, name=n) for n in ("g by token", "g by head"))
            self.beta, self.beta_by_head = (
                ub.alloc(asc.half, count, name=n) for n in ("beta by token", "beta by head")
            )

    def step(
        self, task: Task, g: asc.GlobalTensor, beta: asc.GlobalTensor, g_sum: asc.GlobalTensor, beta_t: asc.GlobalTensor
    ) -> None:
        size, dtype, width = self.config.chunk, self.config.dtype, GATE_HEADS
        for first, heads in chunks(self.config.nv if self.works else 0, GATE_HEADS):
            if task.rows < size:
                asc.duplicate(self.g, 0.0, size * width)
                asc.duplicate(self.beta, 0.0, size * width)
                hand_over(E.V_MTE2)
            self._load(self.g, g[first], task.rows, heads)
            self._load(self.beta.reinterpret_cast(dtype), beta[first], task.rows, heads)
            hand_over(E.MTE2_V)
            for row in range(width, size * width, width):
                asc.add(self.g[row], self.g[row], self.g[row - width], heads)
            asc.transpose(self.g_by_head, self.g, size, width)
            asc.transpose(self.beta_by_head, self.beta, size, width)
            hand_over(E.V_MTE3)
            asc.data_copy(g_sum[first * size], self.g_by_head, heads * size)
            asc.data_copy(beta_t[first * size], self.beta_by_head.reinterpret_cast(dtype), heads * size)
            hand_over(E.MTE3_S)

    def _load(self, dst: asc.LocalTensor, src: asc.GlobalTensor, rows: int, heads: int) -> None:
        nv, size, width = self.config.nv, src.dtype.sizeof(), GATE_HEADS
        if self.config.padded_copy:
            bursts = asc.DataCopyExtParams(rows, heads * size, (nv - heads) * size, (width - heads) * size // 32)
            asc.data_copy_pad(dst, src, bursts, asc.DataCopyPadParams())
        else:  # the surplus lanes are never stored
            for row in range(rows):
                asc.data_copy(dst[row * width], src[row * nv], padded(heads))
