"""The vector cores' first stage: the online softmax of one block of scores."""

from typing import Any, NamedTuple

from ascsim import lang as asc
from ascsim.base.arith import align_down, align_up, ceildiv, chunks
from ascsim.workloads.casting import nearest
from ascsim.workloads.rows.arithmetic import LANES, View

from .buffers import Ub
from .config import (
    HIDDEN,
    OPS,
    UB_SLOTS,
    Config,
    Flag,
    Rings,
    chunk_rows,
    signal,
    wait_for,
)
from .lanes import INCOMING, Share, by_rows, reduce_rows, spread
from .tasks import runs

E, PIPE = asc.HardEvent, asc.PipeID


class Diagonal(NamedTuple):
    """Of a block that holds keys which some of its queries must not see."""

    seen: int  # by the first token
    tokens: int
    first_row: int  # of this core's share


class Block(NamedTuple):
    rows: int  # of this core's share
    keys: int
    is_first: bool
    turn: int
    height: int  # of the probabilities, if they go straight to L1
    diagonal: Diagonal | None = None

    @property
    def width(self) -> int:
        return align_up(self.keys, LANES)


class Softmax:
    def __init__(self, config: Config, ub: Ub) -> None:
        self.config, self.ub = config, ub

    def places(self, share: Share, slots: Rings) -> tuple[Any, Any]:
        """Where this core's rows of scores and of probabilities start."""
        scores, probs, _ = slots
        if self.config.is_direct:
            return scores, probs[16 * share.first_row]
        return scores[share.first_row * self.config.block_kv], probs[share.first_row * self.config.block_kv]

    @asc.replayable
    def run(self, block: Block, scores: Any, probs: Any, mask: asc.GlobalTensor | None) -> None:
        config, parts = self.config, list(chunks(block.rows, chunk_rows(block.width)))
        reader = PIPE.PIPE_V if config.is_direct else PIPE.PIPE_MTE2
        wait_for(config, Flag.SCORES_READY, reader if parts else PIPE.PIPE_S)
        for number, (row, rows) in enumerate(parts):
            asc.scalar_ops(OPS["per_register_softmax_chunk" if config.register_vector else "per_softmax_chunk"])
            if block.diagonal:
                self._load_mask(block, row, rows, mask)
            if config.is_direct:
                self._chunk(block, row, rows, number % 2, scores[row * block.width], probs[16 * row])
                continue
            for ahead in range(number + bool(number), min(number + 2, len(parts))):
                self._load(block, ahead % 2, parts[ahead][1], scores[parts[ahead][0] * config.block_kv])
            asc.wait_flag(E.MTE2_V, number % 2)
            self._chunk(block, row, rows, number % 2, self.ub.scores[number % 2], probs[row * config.block_kv])
            asc.set_flag(E.V_MTE2, number % 2)
        signal(config, Flag.PROBS_READY, PIPE.PIPE_MTE3)
        if config.is_direct:
            signal(config, Flag.SCORES_FREE + block.turn % UB_SLOTS, PIPE.PIPE_V)

    def _load(self, block: Block, slot: int, rows: int, src: asc.GlobalTensor) -> None:
        blocks = align_up(block.keys, 16) // 8
        gaps = self.config.block_kv // 8 - blocks, block.width // 8 - blocks
        asc.wait_flag(E.V_MTE2, slot)
        asc.data_copy(self.ub.scores[slot], src, asc.DataCopyParams(rows, blocks, *gaps))
        asc.set_flag(E.MTE2_V, slot)

    def _load_mask(self, block: Block, row: int, rows: int, mask: Any) -> None:
        assert block.diagonal
        (seen, tokens, first_row), left = block.diagonal, _first_masked(block.diagonal)
        width, pitch = block.width - left, self.config.mask_shape[1]
        asc.wait_flag(E.V_MTE2, INCOMING)
        for run in runs(tokens, first_row + row, rows):
            src = mask[(self.config.rows + seen - left - 1 + run.token) * pitch]
            params = asc.DataCopyParams(run.rows, width // 8, (pitch - width) // 8, 0)
            asc.data_copy(self.ub.incoming[0][run.row * width], src, params)
        asc.set_flag(E.MTE2_V, INCOMING)

    def _chunk(self, block: Block, row: int, rows: int, slot: int, scores: asc.LocalTensor, dst: Any) -> None:
        ub, turn, matrix = self.ub, block.turn, View(scores, block.width)
        maxima, totals, factors = (each[turn % len(each)][row] for each in (ub.maxima, ub.totals, ub.factors))
        old_maxima, old_totals = (each[(turn - 1) % len(each)][row] for each in (ub.maxima, ub.totals))
        with asc.vector_function():
            self._scale_and_hide(block, rows, scores)
            reduce_rows(asc.max, maxima, matrix, rows, ub.folded, self.config.register_vector)
            if not block.is_first:
                asc.max(maxima, maxima, old_maxima, rows)
                asc.sub(factors, old_maxima, maxima, rows)
                asc.exp(factors, factors, rows)
            by_rows(asc.sub, rows, matrix, matrix, spread(ub.spread[0], maxima, rows))
            asc.exp(scores, scores, rows * block.width)
            self._send(block, rows, slot, scores, dst)
            reduce_rows(asc.add, totals, matrix, rows, ub.folded, self.config.register_vector)
            if not block.is_first:
                asc.mul_add_dst(totals, factors, old_totals, rows)

    def _scale_and_hide(self, block: Block, rows: int, scores: asc.LocalTensor) -> None:
        width = block.width
        if block.keys < width:
            padding = [2**LANES - 2 ** (block.keys % LANES), 0]
            asc.duplicate(scores[width - LANES], HIDDEN, padding, rows, 1, width // 8)
        asc.muls(scores, scores, self.config.head_dim**-0.5, rows * width)
        if block.diagonal:
            left = _first_masked(block.diagonal)
            masked, mask = View(scores[left], width), View(self.ub.incoming[0], width - left)
            asc.wait_flag(E.MTE2_V, INCOMING)
            by_rows(asc.add, rows, masked, masked, mask, columns=width - left)
            asc.set_flag(E.V_MTE2, INCOMING)

    def _send(self, block: Block, rows: int, slot: int, probs: asc.LocalTensor, dst: Any) -> None:
        """To GM in rows, or to L1 in fractals."""
        config, narrow, width = self.config, self.ub.outgoing[slot], block.width
        asc.wait_flag(E.MTE3_V, slot)
        if config.is_direct:
            strides = asc.UnaryRepeatParams(rows, 1, 1, width // 8)
            for column in range(0, width, LANES):
                asc.cast(narrow[column * rows], probs[column], nearest(config.dtype), LANES, rows, strides)
            params = asc.DataCopyParams(ceildiv(block.keys, 16), rows, 0, block.height - rows)
        else:
            asc.cast(narrow, probs, nearest(config.dtype), rows * width)
            params = asc.DataCopyParams(rows, width // 16, 0, (config.block_kv - width) // 16)
        asc.set_flag(E.V_MTE3, slot)
        asc.wait_flag(E.V_MTE3, slot)
        asc.data_copy(dst, narrow, params)
        asc.set_flag(E.MTE3_V, slot)


def _first_masked(diagonal: Diagonal) -> int:
    return align_down(max(diagonal.seen, 0), LANES)
