"""The cube core's two stages: scores = Q x K^T, and product = P x V."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from ascsim import lang as asc
from ascsim.base.arith import align_up, chunks
from ascsim.workloads import cube_moves
from ascsim.workloads.attention.buffers import Part, Slots, allocate, l1_sizes
from ascsim.workloads.attention.config import LANES, TILE, UB_SLOTS, VALUE_STRIP, Config, Flag, Rings, Tensors
from ascsim.workloads.attention.tasks import Step

E, P, PIPE = asc.HardEvent, asc.TPosition, asc.PipeID
QUERIES, PROBS = 4, 5  # event ids of L1, after those of the slots for keys and values
HOLD, PASS = 2, 3  # of the unit flag
# A rough count of the arithmetic for one tile in CATLASS's block_mmad_fai_qk_normal.hpp: the shapes and offsets of
# this tile and the next, and six layouts.
_OPS_PER_TILE = 100


class Buffers(NamedTuple):
    queries: Slots
    probs: Slots
    kv: Slots
    l0a: Slots
    l0b: Slots
    l0c: Slots


class Turns(NamedTuple):
    """The slots to use next. They run on from stage to stage, so that one's loads overlap the other's sums."""

    kv: int = 0
    l0: int = 0
    l0c: int = 0


class Block(NamedTuple):
    rows: int
    spans: tuple[int, ...]  # how many of its keys lie in each page
    slot: int  # of a ring in UB

    @property
    def keys(self) -> int:
        return sum(self.spans)


class Product(NamedTuple):
    """One Mmad, and where its operands start in L1."""

    m: int
    n: int
    k: int
    first_k: int
    first_n: int
    adds: bool
    ends_sums: bool
    ends_tile: bool


class Cube:
    def __init__(self, config: Config, gm: Tensors, rings: Rings) -> None:
        self.gm, self.rings, self.turns = gm, rings, Turns()
        self.config, self.can_repeat = config, not config.page_size
        self.buffers = Buffers(*_open(config, rings.probs if config.is_direct else None))

    def close(self) -> None:
        _close(self.config)

    def first_stage(self, step: Step) -> None:
        config, task = self.config, step.task
        if step.is_first:
            head = (step.origin.token + task.first_token) * config.heads + task.first_head
            self._load_queries(self.gm.q[head * config.head_dim], task.tokens, task.heads)
        block, pages = self._locate(step, self.gm.k, config.head_dim)
        self.turns = self._scores(self.turns, block, self.rings.slots(config, step.turn).scores, *pages)
        if step.is_last:
            asc.set_flag(E.MTE1_MTE2, QUERIES)

    def second_stage(self, step: Step) -> None:
        block, pages = self._locate(step, self.gm.v, self.config.stored_value_dim)
        _, probs, product = self.rings.slots(self.config, step.turn)
        self.turns = self._product(self.turns, block, probs, product, *pages)

    def repeat(self, step: Step, count: int) -> None:
        """The first stage of so many steps like this one, each followed by the second stage of an earlier one."""
        block, (keys,) = self._locate(step, self.gm.k, self.config.head_dim)
        _, (values,) = self._locate(step, self.gm.v, self.config.stored_value_dim)
        self.turns = self._repeat(self.turns, block, step.turn, count, keys, values, *self.rings)

    @asc.replayable
    def _repeat(self, turns: Turns, block: Block, turn: int, count: int, keys: Any, values: Any, *rings: Any) -> Turns:
        config, lag = self.config, self.config.ring_slots - 1
        stride = config.block_kv * config.kv_heads
        for i in range(count):
            ahead, behind = (block._replace(slot=_ub_slot(config, turn + i - by)) for by in (0, lag))
            scores = Rings(*rings).slots(config, turn + i).scores
            turns = self._scores(turns, ahead, scores, keys[i * stride * config.head_dim])
            _, probs, product = Rings(*rings).slots(config, turn + i - lag)
            turns = self._product(turns, behind, probs, product, values[(i - lag) * stride * config.stored_value_dim])
        return turns

    def _locate(self, step: Step, cache: asc.GlobalTensor, width: int) -> tuple[Block, list[asc.GlobalTensor]]:
        """With where each of its spans starts in the cache."""
        config, size = self.config, self.config.page_size
        spans, starts = [step.keys], [step.origin.key + step.first_key]
        if size:
            spans, starts, end = [], [], step.first_key + step.keys
            for page in range(step.first_key // size, asc.ceildiv(end, size)):
                first = max(step.first_key, page * size)
                spans.append(min(end, (page + 1) * size) - first)
                number = int(self.gm.block_table.get_value(step.task.sequence * config.table_width + page))
                starts.append(number * size + first % size)
        kv_head = step.task.first_head * config.kv_heads // config.heads
        pages = [cache[(start * config.kv_heads + kv_head) * width] for start in starts]
        return Block(step.task.rows, tuple(spans), _ub_slot(config, step.turn)), pages

    @asc.replayable
    def _load_queries(self, src: asc.GlobalTensor, tokens: int, heads: int) -> None:
        (dst,), width, height = self.buffers.queries, self.config.head_dim, align_up(tokens * heads, 16)
        pitch = self.config.heads * width
        asc.wait_flag(E.MTE1_MTE2, QUERIES)
        if tokens < heads:
            for token in range(tokens):
                params = asc.Nd2NzParams(1, heads, width, 0, width, height, tokens, 0)
                asc.data_copy(dst[16 * token], src[token * pitch], params)
        else:
            for head in range(heads):
                rows = dst[16 * head * tokens]
                cube_moves.load_nd(rows, src[head * width], rows=tokens, columns=width, pitch=pitch, dst_rows=height)
        asc.set_flag(E.MTE2_MTE1, QUERIES)
        asc.wait_flag(E.MTE2_MTE1, QUERIES)

    @asc.replayable
    def _scores(self, turns: Turns, block: Block, dst: Any, *pages: asc.GlobalTensor) -> Turns:
        config, (kv, l0, l0c) = self.config, turns
        pitch = align_up(block.keys, LANES) if config.is_direct else config.block_kv
        if config.is_direct:
            asc.cross_core_wait_flag(Flag.SCORES_FREE + block.slot, 2, PIPE.PIPE_FIX)
        for first, keys in chunks(block.keys, config.key_tile):
            pieces = _pieces(block, pages, first, keys, config.kv_heads * config.head_dim)
            self._load_tile(kv, config.head_dim, config.kv_heads * config.head_dim, *pieces)
            for at, k in chunks(config.head_dim, TILE):
                is_last = at + k == config.head_dim
                product = Product(block.rows, keys, k, at, 0, at > 0, is_last, is_last)
                self._multiply(Turns(kv, l0, l0c), self.buffers.queries[0], product, False)
                l0 = 1 - l0
            self._write_out(dst[first], l0c, block.rows, keys, pitch)
            kv, l0c = (kv + 1) % config.kv_slots, 1 - l0c
        asc.cross_core_set_flag(Flag.SCORES_READY, 2, PIPE.PIPE_FIX)
        return Turns(kv, l0, l0c)

    @asc.replayable
    def _product(self, turns: Turns, block: Block, probs: Any, dst: Any, *pages: asc.GlobalTensor) -> Turns:
        config, (kv, l0, l0c) = self.config, turns
        pitch = config.kv_heads * config.stored_value_dim
        if config.is_direct:
            asc.cross_core_wait_flag(Flag.PRODUCT_FREE + block.slot, 2, PIPE.PIPE_FIX)
        for left, width in chunks(config.value_dim, VALUE_STRIP):
            for first, keys in chunks(block.keys, TILE):
                self._load_tile(kv, width, pitch, *_pieces(block, [page[left] for page in pages], first, keys, pitch))
                if not left and not first:  # only now, so that the first values do not wait for the vector cores
                    probs = self._receive(probs, block)
                for at, n in chunks(width, TILE):
                    sums, is_last = (l0c + at // TILE) % 2, first + keys == block.keys
                    product = Product(block.rows, n, keys, first, at, first > 0, is_last, at + n == width)
                    self._multiply(Turns(kv, l0, sums), probs, product, True)
                    if is_last:
                        self._write_out(dst[left + at], sums, block.rows, n, config.value_pitch)
                    l0 = 1 - l0
                kv = (kv + 1) % config.kv_slots
            l0c = (l0c + asc.ceildiv(width, TILE)) % 2
        if not config.is_direct:
            asc.set_flag(E.MTE1_MTE2, PROBS)
        asc.cross_core_set_flag(Flag.PRODUCT_READY, 2, PIPE.PIPE_FIX)
        return Turns(kv, l0, l0c)

    def _load_tile(self, slot: int, columns: int, pitch: int, *pieces: tuple[int, asc.GlobalTensor]) -> None:
        height, row = align_up(sum(rows for rows, _ in pieces), 16), 0
        asc.scalar_ops(_OPS_PER_TILE)
        asc.wait_flag(E.MTE1_MTE2, slot)
        for rows, src in pieces:
            dst = self.buffers.kv[slot][16 * row]
            cube_moves.load_nd(dst, src, rows=rows, columns=columns, pitch=pitch, dst_rows=height)
            row += rows
        asc.set_flag(E.MTE2_MTE1, slot)
        asc.wait_flag(E.MTE2_MTE1, slot)

    def _receive(self, probs: Any, block: Block) -> asc.LocalTensor:
        """The probabilities, in L1."""
        if self.config.is_direct:
            asc.cross_core_wait_flag(Flag.PROBS_READY, 2, PIPE.PIPE_MTE1)
            return probs  # type: ignore[no-any-return]
        asc.cross_core_wait_flag(Flag.PROBS_READY, 2, PIPE.PIPE_MTE2)
        asc.wait_flag(E.MTE1_MTE2, PROBS)
        (dst,) = self.buffers.probs
        cube_moves.load_nd(dst, probs, rows=block.rows, columns=block.keys, pitch=self.config.block_kv)
        asc.set_flag(E.MTE2_MTE1, PROBS)
        asc.wait_flag(E.MTE2_MTE1, PROBS)
        return dst

    @asc.replayable
    def _multiply(self, slots: Turns, left: asc.LocalTensor, product: Product, is_values: bool) -> None:
        (kv, l0, l0c), (m, n, k, *_) = slots, product
        a, b, right = self.buffers.l0a[l0], self.buffers.l0b[l0], self.buffers.kv[kv]
        asc.wait_flag(E.M_MTE1, l0)
        cube_moves.load_l0(a, left, rows=m, k=k, src_rows=align_up(m, 16), first_k=product.first_k)
        if is_values:
            cube_moves.load_l0(
                b, right, rows=n, k=k, src_rows=align_up(k, 16), transposed=True, first_row=product.first_n
            )
        else:
            cube_moves.load_l0(b, right, rows=n, k=k, src_rows=align_up(n, 16), first_k=product.first_k)
        if product.ends_tile:
            asc.set_flag(E.MTE1_MTE2, kv)
        asc.set_flag(E.MTE1_M, l0)
        asc.wait_flag(E.MTE1_M, l0)
        unit_flag = PASS if product.ends_sums else HOLD
        cube_moves.multiply(self.buffers.l0c[l0c], a, b, m=m, n=n, k=k, accumulate=product.adds, unit_flag=unit_flag)
        asc.set_flag(E.M_MTE1, l0)

    def _write_out(self, dst: Any, slot: int, rows: int, columns: int, pitch: int) -> None:
        """In whole fractals across, so that the vector cores read nothing unwritten."""
        sums, columns = self.buffers.l0c[slot], align_up(columns, 16)
        if self.config.is_direct:
            params = asc.FixpipeParamsArch3510(columns, align_up(rows, 2), align_up(rows, 16), pitch)
            params.unit_flag, params.dual_dst_ctl = PASS, 1
            asc.fixpipe(dst, sums, params)
        else:
            cube_moves.write_out(dst, sums, rows=rows, columns=columns, pitch=pitch, unit_flag=PASS)


def _ub_slot(config: Config, turn: int) -> int:
    return turn % UB_SLOTS if config.is_direct else 0


def _pieces(
    block: Block, pages: Sequence[asc.GlobalTensor], first: int, keys: int, pitch: int
) -> Iterator[tuple[int, asc.GlobalTensor]]:
    """How many of some keys lie in each page, and where."""
    start = 0
    for span, page in zip(block.spans, pages, strict=True):
        low, high = max(first, start), min(first + keys, start + span)
        if low < high:
            yield high - low, page[(low - start) * pitch]
        start += span


def _free_flags(config: Config) -> Iterator[tuple[asc.HardEvent, int]]:
    yield from ((E.MTE1_MTE2, flag) for flag in (*range(config.kv_slots), QUERIES, PROBS))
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
        asc.cross_core_wait_flag(flag, 2, PIPE.PIPE_FIX)
