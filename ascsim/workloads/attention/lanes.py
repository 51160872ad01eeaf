"""What the vector stages share: arithmetic on rows of fp32, and storing rows of the output."""

from typing import Any, NamedTuple

from ascsim import lang as asc
from ascsim.base.arith import ceildiv
from ascsim.workloads.casting import nearest
from ascsim.workloads.flags import hand_over
from ascsim.workloads.rows.arithmetic import LANES, Arithmetic, View

from .buffers import Slots
from .config import Config
from .tasks import Origin, Run, Task, runs

E = asc.HardEvent
INCOMING, AT_ONCE = 2, 3  # event ids, after those of the double buffers


class Share(NamedTuple):
    """The rows of a task that one vector core has."""

    first_row: int
    rows: int


def by_rows(call: Any, rows: int, dst: View, *sources: View, columns: int = 0) -> None:
    Arithmetic(rows, columns or dst.pitch, "mask").map(call, dst, *sources)


def spread(blocks: asc.LocalTensor, figures: asc.LocalTensor, rows: int) -> View:
    """An operand that has one figure all along each row."""
    asc.brcb(blocks, figures, ceildiv(rows, 8))
    return View(blocks, 8, 8)


def reduce_rows(call: Any, dst: asc.LocalTensor, src: View, rows: int, scratch: Slots, in_registers: bool) -> None:
    """By asc.max or asc.add, over rows of up to eight whole repeats. A2 is much quicker at blocks than at repeats."""
    repeats, (first, second) = src.pitch // LANES, scratch
    by_block = asc.block_reduce_max if call is asc.max else asc.block_reduce_sum
    by_block(first, src.tensor, rows * repeats, LANES, 1, 1, 8)
    if in_registers:
        by_repeat = asc.whole_reduce_max if call is asc.max else asc.whole_reduce_sum
        by_repeat(dst, first, 8 * repeats, rows, 1, 1, repeats, asc.ReduceOrder.ORDER_ONLY_VALUE)
    else:
        by_block(second, first, rows, 8 * repeats, 1, 1, repeats)
        lanes_of_each_block = (2**repeats - 1) * 0x01_01_01_01_01_01_01_01
        by_block(dst, second, ceildiv(rows, 8), [lanes_of_each_block, 0], 1, 1, 8)


def sync(event: asc.HardEvent) -> None:
    hand_over(event, AT_ONCE)


def output_of(config: Config, out: asc.GlobalTensor, origin: Origin, task: Task) -> asc.GlobalTensor:
    return out[((origin.token + task.first_token) * config.heads + task.first_head) * config.value_dim]


def store_output(
    config: Config, out: asc.GlobalTensor, tokens: int, share: Share, src: asc.LocalTensor, narrow: asc.LocalTensor
) -> None:
    """Some rows of a task, whose first row goes to `out`. They pass through `narrow`, which must be free."""
    width, pitch = config.value_dim, config.value_pitch
    asc.cast(narrow, src, nearest(config.dtype), share.rows * pitch)
    sync(E.V_MTE3)
    if tokens == 1:  # then the heads lie side by side, and make one run
        parts, gap = [Run(0, share.first_row, 0, share.rows)], 0
    else:
        parts, gap = list(runs(tokens, *share)), (config.heads - 1) * width
    for run in parts:
        dst = out[(run.token * config.heads + run.head) * width]
        if config.split_cores:
            asc.data_copy_pad(dst, narrow[run.row * pitch], asc.DataCopyExtParams(run.rows, 2 * width, 0, 2 * gap))
        else:
            asc.data_copy(dst, narrow[run.row * pitch], asc.DataCopyParams(run.rows, width // 16, 0, gap // 16))
