"""The cube side of the kernel: GM to L1 in strips of k, L1 to L0 in steps, Mmad, and Fixpipe."""

from collections.abc import Iterator, Sequence
from math import lcm
from typing import Any, NamedTuple

from ascsim import lang as asc
from ascsim.base.arith import align_up, chunks
from ascsim.hardware.estimates import estimates
from ascsim.hardware.fractals import scale_bytes
from ascsim.workloads import cube_moves

from .config import Block, Config, Tensors
from .k_loop import SCALES, A, B, Place, Shape, Step, k_loop

E, P = asc.HardEvent, asc.TPosition
# Replay goes by name. Under their own, these would bring the methods that count tiles into the reach of every step.
_mmad, _fixpipe = cube_moves.multiply, cube_moves.write_out
_OPS = estimates("matmul")


class Turns(NamedTuple):
    """The slots to use next. They run on from tile to tile, so that one tile's loads overlap the last one's sums."""

    l1: tuple[int, ...]  # per feed, the slot of the tile's first strip
    ahead: tuple[int, ...]  # per feed, the strips of this tile that are already requested
    l0: int


class CubePipeline:
    def __init__(self, config: Config) -> None:
        self.config, self.layout, problem = config, config.layout, config.layout.problem
        self.dtype, self.has_bias = problem.input, problem.bias and not config.is_unified  # in the bias table
        self.starts_from_bias, self.sums_free = False, E.FIX_M
        self.matrices = self.layout.a, self.layout.b
        self.transposed = tuple(matrix.transposed for matrix in self.matrices)  # as they lie in L1
        self.strip_free: tuple[asc.HardEvent, ...] = (E.MTE1_MTE2,) * 3
        self.strip_full: tuple[asc.HardEvent, ...] = (E.MTE2_MTE1,) * 3
        self.sums = asc.float32 if self.dtype.is_float else asc.int32
        self.strips = (config.k_l1_a, config.k_l1_b, config.scale_k_l1)[: 2 + problem.is_mx]
        self.depths = config.l1_depths
        feeds, is_single = range(len(self.strips)), config.l1_buffers == 1
        self.handed_together = [tuple(feeds)] if is_single else [(feed,) for feed in feeds]
        self.drains = is_single and problem.is_mx and not config.shares_a
        lead = config.l1_buffers if config.pipeline == "preload_async" else 2
        self.leads = tuple(min(depth, lead) - 1 for depth in self.depths)
        self.bias_feed, self.has_a = B if config.shares_a else A, False
        self._place_l1()
        self.l0a = _ring("L0A tile", self.dtype, P.A2, config.base_m * config.base_k, config.l0_buffers)
        self.l0b = _ring("L0B tile", self.dtype, P.B2, config.base_n * config.base_k, config.l0_buffers)
        self.l0c = _ring("L0C tile", self.sums, P.CO1, config.base_m * config.base_n, config.l0c_buffers)
        if self.has_bias:
            self.bias_table = asc.LocalTensor(self.sums, P.C2, 0, config.base_n, name="bias table")
        self.turns, self.tiles = Turns((0,) * len(self.strips), (0,) * len(self.strips), 0), 0

    def _place_l1(self) -> None:
        """A's slots and then B's. With MX data, even slots lie in one bank of L1 and odd slots in the other."""
        config, self.l1, top = self.config, {}, 0
        parts = sorted(config.l1_parts(), key=lambda part: part.bank if config.l1_bank_bytes else part.name)
        for name, slot, bank, dtype, count in parts:
            top = max(top, config.l1_bank_bytes * bank)
            self.l1[name, slot] = asc.LocalTensor(dtype, P.A1, top, count, name=f"{name} {slot}")
            top += align_up(dtype.nbytes(count), 32)

    def _flag(self, feed: int, slot: int) -> int:
        return sum(self.depths[:feed]) + slot

    def _free_flags(self) -> Iterator[tuple[asc.HardEvent, int]]:
        for feed, depth in enumerate(self.depths):
            yield from ((self.strip_free[feed], self._flag(feed, slot)) for slot in range(depth))
        yield from ((E.M_MTE1, slot) for slot in range(len(self.l0a)))
        yield from ((self.sums_free, slot) for slot in range(0 if self.config.unit_flag else len(self.l0c)))
        if self.has_bias:
            yield E.M_MTE1, len(self.l0a)
        yield from ((E.FIX_MTE2, turn) for turn in range(2 * self.config.scales_in_fixpipe))

    def open(self) -> None:
        for event, flag in self._free_flags():
            asc.set_flag(event, flag)

    def close(self) -> None:
        for event, flag in self._free_flags():
            asc.wait_flag(event, flag)

    def multiply(self, gm: Tensors, block: Block, following: Block | None) -> None:
        """Sum one block in L0C. The preloading pipelines also request the start of the following one."""
        pipeline = self.config.pipeline
        keeps_a = self.config.shares_a and following is not None and following[:2] == block[:2]
        shape, self.has_a = self._shape(block)._replace(has_a=self.has_a, keeps_a=keeps_a), keeps_a
        if following and (pipeline == "pingpong" or (pipeline == "preload" and following.group != block.group)):
            following = None
        if self.config.scales_in_fixpipe:
            self._load_column_scales(
                gm.weight_scale[self.layout.origins[block.group].expert * self.layout.b.rows + block.n_offset], block.n
            )
        later = (self._shape(following), *self._sources(gm, following)) if following else ()
        self.turns = self._tile(self.turns, self.tiles % len(self.l0c), shape, *self._sources(gm, block), *later)

    def write_out(self, dst: asc.GlobalTensor, block: Block, pitch: int) -> None:
        self._write(dst, block.m, block.n, pitch, self.tiles % len(self.l0c), self.tiles % 2)
        self.tiles += 1
        if self.drains:
            self.close()
            self.open()

    @asc.replayable
    def _write(self, dst: asc.GlobalTensor, m: int, n: int, pitch: int, slot: int, turn: int) -> None:
        unit_flag, scales = self.config.unit_flag, self.l1.get(("column scales", turn))
        if not unit_flag:
            asc.set_flag(E.M_FIX, slot)
            asc.wait_flag(E.M_FIX, slot)
        if scales is not None:
            asc.wait_flag(E.MTE2_FIX, turn)
        _fixpipe(dst, self.l0c[slot], rows=m, columns=n, pitch=pitch, scales=scales, unit_flag=3 * unit_flag)
        if scales is not None:
            asc.set_flag(E.FIX_MTE2, turn)
        if not unit_flag:
            asc.set_flag(E.FIX_M, slot)

    def _load_column_scales(self, src: asc.GlobalTensor, n: int) -> None:
        turn = self.tiles % 2
        asc.wait_flag(E.FIX_MTE2, turn)
        asc.data_copy(self.l1["column scales", turn], src, align_up(n, 8))
        asc.set_flag(E.MTE2_FIX, turn)

    def _shape(self, block: Block) -> Shape:
        k, unit = self.layout.groups[block.group][2], lcm(*self.strips[:2])
        return Shape(
            block.m, block.n, k, asc.get_block_idx() % asc.ceildiv(k, unit) * unit if self.config.shuffle_k else 0
        )

    def _sources(self, gm: Tensors, block: Block) -> tuple[asc.GlobalTensor | None, ...]:
        """x, the weights, their scales and the bias, each moved to the start of the block."""
        layout, at = self.layout, self.layout.origins[block.group]
        row, column = at.row + block.m_offset, at.expert * layout.b.rows + block.n_offset
        weight, x_scale, weight_scale = gm.weight[layout.b.offset(block.n_offset, at.k, at.expert)], None, None
        if layout.problem.is_mx:
            x_scale, weight_scale = (
                gm.x_scale[row * layout.scale_pitch + at.scale],
                gm.weight_scale[column * layout.scale_pitch + at.scale],
            )
        for tensor in (weight, weight_scale):
            if tensor is not None and self.config.bypass[block.group]:
                tensor.set_l2_cache_hint(asc.CacheMode.CACHE_MODE_DISABLE)
        return (
            gm.x[layout.a.offset(row, at.k)],
            weight,
            x_scale,
            weight_scale,
            gm.bias[column] if layout.problem.bias else None,
        )

    @asc.replayable
    def _tile(self, turns: Turns, l0c_slot: int, shape: Shape, *tensors: Any) -> Turns:
        """`tensors` are five sources, and then perhaps the following tile's shape and its five."""
        runs, own = k_loop(shape, self.strips)
        queue = [[(shape, tensors[:5], i == 0, *strip) for i, strip in enumerate(strips)] for strips in own]
        if len(tensors) > 5:
            following: Shape = tensors[5]
            for feed, strips in enumerate(k_loop(following, self.strips).strips):
                if feed != A or not shape.keeps_a:
                    queue[feed] += [(following, tensors[6:], i == 0, *strip) for i, strip in enumerate(strips)]
        requested, l0_slot = list(turns.ahead), turns.l0
        self._claim_sums(l0c_slot, shape.m, shape.n, tensors[4])
        for index, (k, places) in enumerate(runs):
            for lead in range(max(self.leads) + 1):  # every feed's nearest strip goes first
                for feed, (strip, *_) in enumerate(places):
                    if lead <= self.leads[feed] and requested[feed] == strip + lead < len(queue[feed]):
                        self._request(
                            feed, (turns.l1[feed] + requested[feed]) % self.depths[feed], *queue[feed][requested[feed]]
                        )
                        requested[feed] += 1
            slots = tuple(
                at._replace(strip=(turns.l1[feed] + at.strip) % self.depths[feed]) for feed, at in enumerate(places)
            )
            self._run(shape.m, shape.n, Step(k, slots), l0_slot, l0c_slot, index == 0, index == len(runs) - 1)
            l0_slot = (l0_slot + asc.ceildiv(k, self.config.base_k)) % len(self.l0a)
        used = [0 if feed == A and shape.keeps_a else len(strips) for feed, strips in enumerate(own)]
        return Turns(
            tuple((slot + count) % depth for slot, count, depth in zip(turns.l1, used, self.depths, strict=True)),
            tuple(asked - count for asked, count in zip(requested, used, strict=True)),
            l0_slot,
        )

    def _claim_sums(self, slot: int, m: int, n: int, bias: asc.GlobalTensor | None) -> None:
        if not self.config.unit_flag:
            asc.wait_flag(self.sums_free, slot)

    def _request(
        self, feed: int, slot: int, shape: Shape, gm: Sequence[asc.GlobalTensor], first: bool, k: int, length: int
    ) -> None:
        bias = gm[4] if first and self.has_bias and feed == self.bias_feed else None
        if feed == SCALES:
            self._load_scales(slot, gm[2][k // 32], gm[3][k // 32], shape.m, shape.n, length)
        elif feed == A:
            self._load(A, slot, gm[0][self.layout.a.offset(0, k)], shape.m, length, bias, shape.n)
        else:
            self._load(B, slot, gm[1][self.layout.b.offset(0, k)], shape.n, length, bias, shape.n)

    @asc.replayable
    def _load(
        self, feed: int, slot: int, src: asc.GlobalTensor, rows: int, k: int, bias: asc.GlobalTensor | None, n: int
    ) -> None:
        if self.config.library:
            asc.scalar_ops(_OPS["library_load"])
        asc.wait_flag(self.strip_free[feed], self._flag(feed, slot))
        self._fill(feed, self.l1["AB"[feed], slot], src, *((k, rows) if self.matrices[feed].transposed else (rows, k)))
        if bias is not None:  # it rides under the flags of the tile's first strip
            asc.data_copy(self.l1["bias", slot], bias, align_up(n, 16))
        asc.set_flag(self.strip_full[feed], self._flag(feed, slot))

    def _fill(self, feed: int, dst: asc.LocalTensor, src: asc.GlobalTensor, rows: int, columns: int) -> None:
        matrix = self.matrices[feed]
        if matrix.nz_c0:
            cube_moves.load_nz(dst, src, rows=rows, columns=columns, src_rows=matrix.shape[1])
        else:
            cube_moves.load_nd(
                dst, src, rows=rows, columns=columns, pitch=matrix.shape[1], max_pitch=self.config.max_pitch
            )

    def _load_scales(self, slot: int, a: asc.GlobalTensor, b: asc.GlobalTensor, m: int, n: int, k: int) -> None:
        asc.wait_flag(E.MTE1_MTE2, self._flag(SCALES, slot))
        asc.copy_scales(self.l1["A scales", slot], a, m, scale_bytes(k), self.layout.scale_pitch)
        asc.copy_scales(self.l1["B scales", slot], b, n, scale_bytes(k), self.layout.scale_pitch)
        asc.set_flag(E.MTE2_MTE1, self._flag(SCALES, slot))

    @asc.replayable
    def _run(self, m: int, n: int, run: Step, l0_slot: int, l0c_slot: int, first: bool, last: bool) -> None:
        """The steps between two changes of strip. Cores that stagger k replay these, though not each other's tiles."""
        for turn, (at, k) in enumerate(chunks(run.k, self.config.base_k), l0_slot):
            opens, closes = at == 0, at + k == run.k
            places = tuple(
                Place(slot, offset + at, length, begins and opens, ends and closes)
                for slot, offset, length, begins, ends in run.places
            )
            self._step(m, n, Step(k, places), turn % len(self.l0a), l0c_slot, first and opens, last and closes)

    @asc.replayable
    def _step(self, m: int, n: int, step: Step, l0_slot: int, l0c_slot: int, first: bool, last: bool) -> None:
        l0, with_bias, bias_flag = (self.l0a[l0_slot], self.l0b[l0_slot]), first and self.has_bias, len(self.l0a)
        asc.scalar_ops(_OPS["library_step" if self.config.library else "plain_step"])
        asc.wait_flag(E.M_MTE1, l0_slot)
        for feeds in self.handed_together:
            places = [(feed, step.places[feed]) for feed in feeds]
            for feed, place in places:
                if place.begins:
                    asc.wait_flag(self.strip_full[feed], self._flag(feed, place.strip))
            for feed, place in places:
                self._to_l0(l0, feed, place, m, n, step.k)
                if feed == self.bias_feed and with_bias:
                    asc.wait_flag(E.M_MTE1, bias_flag)
                    asc.data_copy(self.bias_table, self.l1["bias", place.strip], align_up(n, 16))
            for feed, place in places:
                if place.ends:
                    asc.set_flag(self.strip_free[feed], self._flag(feed, place.strip))
        asc.set_flag(E.MTE1_M, l0_slot)
        asc.wait_flag(E.MTE1_M, l0_slot)
        bias, unit_flag = self.bias_table if with_bias else None, (2 + last) * self.config.unit_flag
        _mmad(
            self.l0c[l0c_slot],
            *l0,
            m=m,
            n=n,
            k=step.k,
            accumulate=self.starts_from_bias or not first,
            bias=bias,
            unit_flag=unit_flag,
        )
        asc.set_flag(E.M_MTE1, l0_slot)
        if with_bias:
            asc.set_flag(E.M_MTE1, bias_flag)

    def _to_l0(self, l0: Sequence[asc.LocalTensor], feed: int, place: Place, m: int, n: int, k: int) -> None:
        slot, offset, length = place.strip, place.offset, place.length
        if feed == SCALES:
            asc.load_scales(l0[A], self.l1["A scales", slot][offset // 32], m, k, scale_bytes(length))
            asc.load_scales(l0[B], self.l1["B scales", slot][offset // 32], n, k, scale_bytes(length))
            return
        rows, transposed, strip = n if feed else m, self.transposed[feed], self.l1["AB"[feed], slot]
        height = align_up(length if transposed else rows, 16)
        cube_moves.load_l0(l0[feed], strip, rows=rows, k=k, src_rows=height, transposed=transposed, first_k=offset)


def _ring(name: str, dtype: asc.DataType, position: asc.TPosition, count: int, slots: int) -> list[asc.LocalTensor]:
    return [
        asc.LocalTensor(dtype, position, slot * dtype.nbytes(count), count, name=f"{name} {slot}")
        for slot in range(slots)
    ]
