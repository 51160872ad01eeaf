"""The cube core's part of each step: where its queries, keys and values lie."""

from collections.abc import Iterator
from functools import lru_cache

from ascsim import lang as asc

from .buffers import Part, Slots, allocate, l1_sizes
from .config import TILE, UB_SLOTS, Config, Flag, Rings, Tensors, wait_for
from .products import PROBS, QUERIES, Block, Buffers, Products, Turns, ub_slot
from .staged import StagedProducts
from .tasks import Step

E, P, PIPE = asc.HardEvent, asc.TPosition, asc.PipeID
_products = lru_cache(maxsize=1)(Products)  # one for all cores, so that replay looks it over only once


class Cube:
    def __init__(self, config: Config, gm: Tensors, rings: Rings) -> None:
        self.gm, self.rings, self.slots, self.turns = gm, rings, rings.by_turn(config), Turns()
        self.config, self.can_repeat = config, not config.page_size
        buffers = Buffers(*_open(config, rings.probs if config.is_direct else None))
        self.products = (_products if config.split_cores else StagedProducts)(config, buffers)

    def close(self) -> None:
        _close(self.config)

    def first_stage(self, step: Step) -> None:
        config, task = self.config, step.task
        if step.is_first:
            head = (step.origin.token + task.first_token) * config.heads + task.first_head
            self.products.load_queries(self.gm.q[head * config.head_dim], task.tokens, task.heads)
        block, pages = self._locate(step, self.gm.k, config.head_dim)
        self.turns = self.products.scores(self.turns, block, self.slots[step.turn].scores, *pages)
        if step.is_last:
            asc.set_flag(self.products.QUERIES_FREE, QUERIES)

    def second_stage(self, step: Step) -> None:
        block, pages = self._locate(step, self.gm.v, self.config.stored_value_dim)
        _, probs, product = self.slots[step.turn]
        self.turns = self.products.product(self.turns, block, probs, product, *pages)

    def repeat(self, step: Step, count: int) -> None:
        """The first stage of so many steps like this one, each followed by the second stage of an earlier one."""
        block, (keys,) = self._locate(step, self.gm.k, self.config.head_dim)
        _, (values,) = self._locate(step, self.gm.v, self.config.stored_value_dim)
        self.turns = self.products.repeat(self.turns, block, step.turn, count, keys, values, *self.rings)

    def _locate(self, step: Step, cache: asc.GlobalTensor, width: int) -> tuple[Block, list[asc.GlobalTensor]]:
        """With where each of its spans starts in the cache."""
        config, size = self.config, self.config.page_size
        spans, starts = [step.keys], [(0, step.origin.key + step.first_key)]
        if size:
            spans, starts, end = [], [], step.first_key + step.keys
            for page in range(step.first_key // size, asc.ceildiv(end, size)):
                first = max(step.first_key, page * size)
                spans.append(min(end, (page + 1) * size) - first)
                number = int(self.gm.block_table.get_value(step.task.sequence * config.table_width + page))
                starts.append((number, first % size))
        kv_head = step.task.first_head * config.kv_heads // config.heads
        (down, across), page_elements = config.cache_strides(width), size * config.kv_heads * width
        pages = [cache[number * page_elements + row * down + kv_head * width * across] for number, row in starts]
        return Block(step.task.rows, tuple(spans), ub_slot(config, step.turn)), pages


def _free_flags(config: Config) -> Iterator[tuple[asc.HardEvent, int]]:
    yield (Products if config.split_cores else StagedProducts).QUERIES_FREE, QUERIES
    yield from ((E.MTE1_MTE2, flag) for flag in (*range(config.kv_slots), PROBS))
    yield from ((E.M_MTE1, slot) for slot in range(2))


@asc.replayable
def _open(config: Config, ring: asc.LocalTensor | None) -> tuple[Slots, ...]:
    for event, flag in _free_flags(config):
        asc.set_flag(event, flag)
    return (
        *allocate(P.A1, l1_sizes(config), ring),
        *allocate(P.A2, [Part("L0A tile", config.dtype, TILE * TILE, 2)]),
        *allocate(P.B2, [Part("L0B tile", config.dtype, TILE * TILE, 2)]),
        *allocate(P.CO1, [Part("L0C tile", asc.float32, TILE * TILE, 2)]),
    )


@asc.replayable
def _close(config: Config) -> None:
    for event, flag in _free_flags(config):
        asc.wait_flag(event, flag)
    for flag in range(Flag.SCORES_FREE, Flag.PRODUCT_FREE + UB_SLOTS) if config.is_direct else ():
        wait_for(config, flag, PIPE.PIPE_FIX)
