"""The vector cores' second stage: add a block's product to the running sums, and at the last block divide."""

from typing import Any, NamedTuple

from ascsim import lang as asc
from ascsim.base.arith import chunks
from ascsim.workloads.rows.arithmetic import View

from .buffers import Ub
from .config import OPS, UB_SLOTS, Config, Flag, Rings, chunk_rows, signal, wait_for
from .lanes import INCOMING, Share, by_rows, spread, store_output, sync

E, PIPE = asc.HardEvent, asc.PipeID


class Ending(NamedTuple):
    """Of a task's last block."""

    tokens: int
    first_row: int  # of this core's share


class Block(NamedTuple):
    rows: int  # of this core's share
    is_first: bool
    turn: int
    ending: Ending | None = None


class Rescale:
    def __init__(self, config: Config, ub: Ub) -> None:
        self.config, self.ub = config, ub

    def place(self, share: Share, slots: Rings) -> Any:
        """Where this core's rows start in the slot."""
        return slots.products if self.config.is_direct else slots.products[share.first_row * self.config.value_pitch]

    @asc.replayable
    def run(self, block: Block, product: Any, spilt: Any, out: Any = None, log_sums: Any = None) -> None:
        """With `log_sums` the task is one part of a split one, and `out` is its place in the workspace."""
        config, pitch = self.config, self.config.value_pitch
        reader = PIPE.PIPE_V if config.is_direct else PIPE.PIPE_MTE2
        wait_for(config, Flag.PRODUCT_READY, reader if block.rows else PIPE.PIPE_S)
        for row, rows in chunks(block.rows, chunk_rows(pitch)):
            asc.scalar_ops(OPS["per_rescale_chunk"])
            sums = self.ub.sums[0][0 if config.spills else row * pitch]
            added = product[row * pitch]
            if not config.is_direct:
                added = self._load(rows, added, spilt[row * pitch] if config.spills and not block.is_first else None)
            with asc.vector_function():
                self._add(block, row, rows, View(sums, pitch), View(added, pitch))
                if block.ending:
                    self._finish(block, Share(row, rows), sums, out, log_sums)
                elif config.spills:
                    _store(spilt[row * pitch], sums, rows * pitch)
                    sync(E.MTE3_MTE2)
            if not config.is_direct:
                asc.set_flag(E.V_MTE2, INCOMING)
        if config.is_direct:
            signal(config, Flag.PRODUCT_FREE + block.turn % UB_SLOTS, PIPE.PIPE_V)

    def _load(self, rows: int, product: asc.GlobalTensor, spilt: asc.GlobalTensor | None) -> asc.LocalTensor:
        count, (incoming,) = rows * self.config.value_pitch, self.ub.incoming
        asc.wait_flag(E.V_MTE2, INCOMING)
        asc.data_copy(incoming, product, count)
        if spilt is not None:
            asc.data_copy(self.ub.sums[0], spilt, count)
        asc.set_flag(E.MTE2_V, INCOMING)
        asc.wait_flag(E.MTE2_V, INCOMING)
        return incoming

    def _add(self, block: Block, row: int, rows: int, sums: View, product: View) -> None:
        if block.is_first:
            asc.adds(sums.tensor, product.tensor, 0, rows * sums.pitch)
        else:
            factors = self.ub.factors[block.turn % len(self.ub.factors)][row]
            by_rows(asc.fused_mul_add, rows, sums, spread(self.ub.spread[0], factors, rows), product)

    def _finish(self, block: Block, chunk: Share, sums: asc.LocalTensor, out: Any, log_sums: Any) -> None:
        assert block.ending
        ub, (row, rows), matrix = self.ub, chunk, View(sums, self.config.value_pitch)
        maxima, totals = (each[block.turn % len(each)][row] for each in (ub.maxima, ub.totals))
        by_rows(asc.div, rows, matrix, matrix, spread(ub.spread[0], totals, rows))
        row += block.ending.first_row
        if log_sums is None:
            asc.wait_flag(E.MTE3_V, 1)
            store_output(self.config, out, block.ending.tokens, Share(row, rows), sums, ub.outgoing[1])
            asc.set_flag(E.MTE3_V, 1)
        else:
            asc.ln(totals, totals, rows)
            asc.add(totals, totals, maxima, rows)
            _store(log_sums[8 * row], spread(ub.spread[0], totals, rows).tensor, 8 * rows)
            _store(out[row * matrix.pitch], sums, rows * matrix.pitch)


def _store(dst: asc.GlobalTensor, src: asc.LocalTensor, count: int) -> None:
    """From a buffer that has no second slot."""
    sync(E.V_MTE3)
    asc.data_copy(dst, src, count)
    sync(E.MTE3_V)
