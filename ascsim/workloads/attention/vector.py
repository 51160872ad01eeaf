"""A vector core's part of each step: its share of the rows, and where they lie."""

from collections.abc import Iterator
from functools import lru_cache
from typing import Any

from ascsim import lang as asc
from ascsim.base.arith import align_up, ceildiv

from . import rescale, softmax
from .buffers import Slots, Ub, allocate, ub_sizes
from .config import UB_SLOTS, Config, Flag, Rings, Tensors, signal
from .lanes import INCOMING, Share, output_of
from .tasks import WHOLE, Step

E = asc.HardEvent


class Stages:
    def __init__(self, config: Config, ub: Ub) -> None:
        self.config, self.softmax, self.rescale = config, softmax.Softmax(config, ub), rescale.Rescale(config, ub)

    @asc.replayable
    def repeat(self, block: softmax.Block, share: Share, first: int, count: int, spilt: Any, *rings: Any) -> None:
        slots, lag = Rings(*rings).by_turn(self.config), self.config.ring_slots - 1
        for turn in range(first, first + count):
            ahead, behind = turn % len(slots), (turn - lag) % len(slots)
            self.softmax.run(block._replace(turn=ahead), *self.softmax.places(share, slots[ahead]), None)
            self.rescale.run(rescale.Block(share.rows, False, behind), self.rescale.place(share, slots[behind]), spilt)


_stages = lru_cache(maxsize=1)(Stages)  # one for all cores, so that replay looks it over only once


class Vector:
    can_repeat = True

    def __init__(self, config: Config, gm: Tensors, rings: Rings) -> None:
        self.config, self.gm, self.rings, self.sub_block = config, gm, rings, asc.get_sub_block_idx()
        self.slots = rings.by_turn(config)
        self.stages = _stages(config, Ub(*_open(config, rings.products if config.is_direct else None)))
        self.softmax, self.rescale = self.stages.softmax, self.stages.rescale
        self.spilt = gm.spilt_sums[asc.get_block_idx() * config.share * config.value_pitch] if config.spills else None

    def close(self) -> None:
        _close()

    def first_stage(self, step: Step) -> None:
        share = self._share(step)
        block, places = self._scores(step, share), self.softmax.places(share, self.slots[step.turn])
        self.softmax.run(block, *places, self.gm.mask if block.diagonal else None)

    def second_stage(self, step: Step) -> None:
        config, gm, task, share = self.config, self.gm, step.task, self._share(step)
        product = self.rescale.place(share, self.slots[step.turn])
        block, results = rescale.Block(share.rows, step.is_first, step.turn), list[Any]()
        if step.is_last:
            block = block._replace(ending=rescale.Ending(task.tokens, share.first_row))
            first = task.part * config.rows
            if task.part == WHOLE:
                results = [output_of(config, gm.out, step.origin, task)]
            else:
                results = [gm.part_outputs[first * config.value_pitch], gm.part_log_sums[8 * first]]
        self.rescale.run(block, product, self.spilt, *results)

    def repeat(self, step: Step, count: int) -> None:
        """The first stage of so many steps like this one, each followed by the second stage of an earlier one."""
        share = self._share(step)
        self.stages.repeat(self._scores(step, share), share, step.turn, count, self.spilt, *self.rings)

    def _share(self, step: Step) -> Share:
        rows = step.task.rows
        most = ceildiv(rows, self.config.vector_cores)
        return Share(self.sub_block * most, min(most, rows - self.sub_block * most))

    def _scores(self, step: Step, share: Share) -> softmax.Block:
        height = align_up(step.task.rows, 16) * self.config.is_direct
        seen = max(step.seen, 1 - step.task.tokens)  # at which even the last token sees none
        diagonal = softmax.Diagonal(seen, step.task.tokens, share.first_row) if seen < step.keys else None
        return softmax.Block(share.rows, step.keys, step.is_first, step.turn, height, diagonal)


def _free_flags() -> Iterator[tuple[asc.HardEvent, int]]:
    yield from ((E.V_MTE2, flag) for flag in (0, 1, INCOMING))
    yield from ((E.MTE3_V, flag) for flag in (0, 1))


@asc.replayable
def _open(config: Config, ring: asc.LocalTensor | None) -> tuple[Slots, ...]:
    for event, flag in _free_flags():
        asc.set_flag(event, flag)
    for flag in range(Flag.SCORES_FREE, Flag.PRODUCT_FREE + UB_SLOTS) if config.is_direct else ():
        signal(config, flag, asc.PipeID.PIPE_V)
    return allocate(asc.TPosition.VECCALC, ub_sizes(config), ring)


@asc.replayable
def _close() -> None:
    for event, flag in _free_flags():
        asc.wait_flag(event, flag)
