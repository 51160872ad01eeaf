"""The cube core's two products: scores = Q x K^T, and P x V."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from ascsim import lang as asc
from ascsim.base.arith import align_up, chunks
from ascsim.workloads import cube_moves
from ascsim.workloads.rows.arithmetic import LANES

from .buffers import Slots
from .config import OPS, TILE, UB_SLOTS, Config, Flag, Rings, signal, wait_for

E, PIPE = asc.HardEvent, asc.PipeID
QUERIES, PROBS = 4, 5  # event ids of L1, after those of the slots for keys and values
HOLD, PASS = 2, 3  # of the unit flag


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


class Mmad(NamedTuple):
    m: int
    n: int
    k: int
    first_k: int  # of all that its result sums over
    depth: int  # which is this much
    ends_tile: bool  # whether it is the last to read its keys or values
    of_values: bool = False


class Products:
    QUERIES_FULL, QUERIES_FREE = E.MTE2_MTE1, E.MTE1_MTE2

    def __init__(self, config: Config, buffers: Buffers) -> None:
        self.config, self.buffers = config, buffers

    @asc.replayable
    def repeat(self, turns: Turns, block: Block, turn: int, count: int, keys: Any, values: Any, *rings: Any) -> Turns:
        """As `Cube.repeat`, in a cache of rows that is not paged."""
        config, lag = self.config, self.config.ring_slots - 1
        slots, stride = Rings(*rings).by_turn(config), config.block_kv * config.kv_heads
        for i in range(count):
            ahead, behind = (turn + i) % len(slots), (turn + i - lag) % len(slots)
            src = keys[i * stride * config.head_dim]
            turns = self.scores(turns, block._replace(slot=ub_slot(config, ahead)), slots[ahead].scores, src)
            (_, probs, product), src = slots[behind], values[(i - lag) * stride * config.stored_value_dim]
            turns = self.product(turns, block._replace(slot=ub_slot(config, behind)), probs, product, src)
        return turns

    @asc.replayable
    def load_queries(self, src: asc.GlobalTensor, tokens: int, heads: int) -> None:
        (dst,), width, height = self.buffers.queries, self.config.head_dim, align_up(tokens * heads, 16)
        pitch = self.config.heads * width
        asc.wait_flag(self.QUERIES_FREE, QUERIES)
        if tokens == 1:
            self._load_nd(dst, src, rows=heads, columns=width, pitch=width)
        elif tokens < heads and self.config.split_cores:
            for token in range(tokens):
                params = asc.Nd2NzParams(1, heads, width, 0, width, height, tokens, 0)
                asc.data_copy(dst[16 * token], src[token * pitch], params)
        else:
            for head in range(heads):
                rows = dst[16 * head * tokens]
                self._load_nd(rows, src[head * width], rows=tokens, columns=width, pitch=pitch, dst_rows=height)
        asc.set_flag(self.QUERIES_FULL, QUERIES)
        asc.wait_flag(self.QUERIES_FULL, QUERIES)

    @asc.replayable
    def scores(self, turns: Turns, block: Block, dst: Any, *pages: asc.GlobalTensor) -> Turns:
        config, (kv, l0, l0c) = self.config, turns
        pitch = align_up(block.keys, LANES) if config.is_direct else config.block_kv
        down, _ = config.cache_strides(config.head_dim)
        if config.is_direct:
            wait_for(config, Flag.SCORES_FREE + block.slot, PIPE.PIPE_FIX)
        for first, keys in chunks(block.keys, config.key_tile):
            self._load_tile(kv, config.head_dim, down, *_pieces(block, pages, first, keys, down))
            for at, k in chunks(config.head_dim, TILE):
                mmad = Mmad(block.rows, keys, k, at, config.head_dim, ends_tile=at + k == config.head_dim)
                self._multiply(Turns(kv, l0, l0c), self.buffers.queries[0], mmad)
                l0 = 1 - l0
            self._write_out(dst[first], l0c, block.rows, keys, pitch)
            kv, l0c = (kv + 1) % config.kv_slots, 1 - l0c
        signal(config, Flag.SCORES_READY, PIPE.PIPE_FIX)
        return Turns(kv, l0, l0c)

    @asc.replayable
    def product(self, turns: Turns, block: Block, probs: Any, dst: Any, *pages: asc.GlobalTensor) -> Turns:
        config, (kv, l0, l0c) = self.config, turns
        down, across = config.cache_strides(config.stored_value_dim)
        if config.is_direct:
            wait_for(config, Flag.PRODUCT_FREE + block.slot, PIPE.PIPE_FIX)
        for left, width in chunks(config.value_dim, TILE):
            strip = [page[left * across] for page in pages]
            for first, keys in chunks(block.keys, TILE):
                self._load_tile(kv, width, down, *_pieces(block, strip, first, keys, down))
                if not left and not first:  # only now, so that the first values do not wait for the vector cores
                    probs = self._receive(probs, block)
                mmad = Mmad(block.rows, width, keys, first, block.keys, ends_tile=True, of_values=True)
                self._multiply(Turns(kv, l0, l0c), probs, mmad)
                kv, l0 = (kv + 1) % config.kv_slots, 1 - l0
            self._write_out(dst[left], l0c, block.rows, width, config.value_pitch)
            l0c = 1 - l0c
        if not config.is_direct:
            asc.set_flag(E.MTE1_MTE2, PROBS)
        signal(config, Flag.PRODUCT_READY, PIPE.PIPE_FIX)
        return Turns(kv, l0, l0c)

    def _load_nd(self, dst: asc.LocalTensor, src: asc.GlobalTensor, **shape: int) -> None:
        cube_moves.load_nd(dst, src, **shape)

    def _load_tile(self, slot: int, columns: int, pitch: int, *pieces: tuple[int, asc.GlobalTensor]) -> None:
        height, row = align_up(sum(rows for rows, _ in pieces), 16), 0
        asc.scalar_ops(OPS["per_tile"])
        asc.wait_flag(E.MTE1_MTE2, slot)
        for rows, src in pieces:
            dst = self.buffers.kv[slot][16 * row]
            if nz_rows := self.config.nz_rows:
                cube_moves.load_nz(dst, src, rows=rows, columns=columns, src_rows=nz_rows, dst_rows=height)
            else:
                cube_moves.load_nd(dst, src, rows=rows, columns=columns, pitch=pitch, dst_rows=height)
            row += rows
        asc.set_flag(E.MTE2_MTE1, slot)
        asc.wait_flag(E.MTE2_MTE1, slot)

    def _receive(self, probs: Any, block: Block) -> Any:
        """The probabilities, in L1."""
        if self.config.is_direct:
            wait_for(self.config, Flag.PROBS_READY, PIPE.PIPE_MTE1)
            return probs
        wait_for(self.config, Flag.PROBS_READY, PIPE.PIPE_MTE2)
        asc.wait_flag(E.MTE1_MTE2, PROBS)
        (dst,) = self.buffers.probs
        cube_moves.load_nd(dst, probs, rows=block.rows, columns=block.keys, pitch=self.config.block_kv)
        asc.set_flag(E.MTE2_MTE1, PROBS)
        asc.wait_flag(E.MTE2_MTE1, PROBS)
        return dst

    @asc.replayable
    def _multiply(self, slots: Turns, left: asc.LocalTensor, mmad: Mmad) -> None:
        (kv, l0, l0c), m, n, k = slots, mmad.m, mmad.n, mmad.k
        a, b, right = self.buffers.l0a[l0], self.buffers.l0b[l0], self.buffers.kv[kv]
        asc.wait_flag(E.M_MTE1, l0)
        cube_moves.load_l0(a, left, rows=m, k=k, src_rows=align_up(m, 16), first_k=mmad.first_k)
        if mmad.of_values:
            cube_moves.load_l0(b, right, rows=n, k=k, src_rows=align_up(k, 16), transposed=True)
        else:
            cube_moves.load_l0(b, right, rows=n, k=k, src_rows=align_up(n, 16), first_k=mmad.first_k)
        if mmad.ends_tile:
            asc.set_flag(E.MTE1_MTE2, kv)
        asc.set_flag(E.MTE1_M, l0)
        asc.wait_flag(E.MTE1_M, l0)
        unit_flag = (PASS if mmad.first_k + k == mmad.depth else HOLD) * self.config.split_cores
        sums = self.buffers.l0c[l0c]
        cube_moves.multiply(sums, a, b, m=m, n=n, k=k, accumulate=mmad.first_k > 0, unit_flag=unit_flag)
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


def ub_slot(config: Config, turn: int) -> int:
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
