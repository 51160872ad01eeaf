"""The fused kernel. Sums reach the vector cores through a ring of tiles, or by rounds of whole rows."""

from collections.abc import Iterator
from itertools import islice

from ascsim import lang as asc
from ascsim.base.arith import ceildiv, share
from ascsim.hardware.estimates import estimates
from ascsim.workloads.buffers import scratch

from ..config import Block, Config, Tensors
from ..cube import CubePipeline
from ..epilogue import SLOT_FREE, SLOT_FULL
from ..kernel import walk
from ..problem import GroupedMatmul
from ..unified import UnifiedPipeline
from .finish import Finisher, Sums
from .plan import PANELS, Extras, Plan, Round
from .split import Splitter
from .widen import Widener

PANEL_FREE, PANEL_FULL = 6, 7
_OPS = estimates("matmul")
_LINE_SCALES = 16  # that fill a line of the data cache, through which they are stored if there is no padded copy
_Pipe = asc.PipeID


class _Core:
    """What the two kinds of core agree on."""

    def __init__(self, config: Config, plan: Plan, gm: Tensors, extras: Extras, core: int) -> None:
        self.config, self.plan, self.gm, self.extras, self.core = config, plan, gm, extras, core
        self.form, self.layout, self.problem = plan.form, plan.layout, plan.layout.problem
        self.vector_cores = len(config.schedule) * config.aiv_per_aic
        self.blocks = enumerate(walk(config, gm, core))

    def blocks_of(self, each: Round) -> Iterator[tuple[int, tuple[Block, Block | None]]]:
        return islice(self.blocks, each.blocks[self.core])

    def panel(self, number: int) -> asc.GlobalTensor:
        return self.extras.panels[(self.core * PANELS + number % PANELS) * self.config.base_n * self.layout.b.k]

    def ring_tile(self, number: int) -> asc.GlobalTensor:
        """For SwiGLU a slot has two tiles, since each block of gates is followed by its partners."""
        tiles = self.config.workspace_slots * self.problem.halves
        return self.gm.ring[(self.core * tiles + number % tiles) * self.config.base_m * self.config.base_n]

    def round_rows(self, turn: int, row: int) -> asc.GlobalTensor:
        """The sums from the cube's `row` on. Rounds use the two halves of the workspace in turn."""
        first, most = self.plan.rounds[turn].first_row, self.plan.rounds[0].rows
        return self.gm.ring[(row + (turn % 2 * most - first) * self.form.pair) * self.problem.n]


class CubeCore(_Core):
    def process(self) -> None:
        form, self.pipeline = self.form, CubePipeline(self.config)
        self.pipeline.open()
        if form.splits_x:
            asc.sync_all(False)
        for turn, each in enumerate(self.plan.rounds):
            for number, (block, following) in self.blocks_of(each):
                self.multiply(number, block, following)
                self.write_out(turn, number, block)
            if form.by_rounds:
                asc.sync_all(False)
        for _ in range(min(self.pipeline.tiles // self.problem.halves, self.config.workspace_slots)):
            asc.cross_core_wait_flag(SLOT_FREE, 2, _Pipe.PIPE_FIX)
        self.pipeline.close()

    def multiply(self, number: int, block: Block, following: Block | None) -> None:
        gm = self.gm._replace(x=self.extras.split_x) if self.form.splits_x else self.gm
        if not self.form.widens:
            self.pipeline.multiply(gm, block, following)
            return
        column = self.layout.origins[block.group].expert * self.problem.n + block.n_offset
        gm = gm._replace(weight=self.panel(number), bias=gm.bias[column] if self.problem.bias else gm.bias)
        asc.cross_core_wait_flag(PANEL_FULL, 2, _Pipe.PIPE_MTE2)
        self.pipeline.multiply(gm, block._replace(n_offset=0), None)
        asc.cross_core_set_flag(PANEL_FREE, 2, _Pipe.PIPE_MTE2)

    def write_out(self, turn: int, number: int, block: Block) -> None:
        n, row = self.problem.n, self.config.layout.origins[block.group].row + block.m_offset
        if not self.config.workspace_slots:
            rows = self.round_rows(turn, row) if self.form.by_rounds else self.gm.y[row * n]
            self.pipeline.write_out(rows[block.n_offset], block, n)
            return
        slot, half = divmod(number, self.problem.halves)
        if half == 0 and slot >= self.config.workspace_slots:
            asc.cross_core_wait_flag(SLOT_FREE, 2, _Pipe.PIPE_FIX)
        self.pipeline.write_out(self.ring_tile(number), block, self.config.base_n)
        if half == self.problem.halves - 1:
            asc.cross_core_set_flag(SLOT_FULL, 2, _Pipe.PIPE_FIX)


class VectorCore(_Core):
    def process(self) -> None:
        self.pipe = asc.TPipe()
        if self.form.splits_x:
            self.split_x()
            asc.sync_all(False)
            self.pipe.reset()
        self.make_room()
        if self.form.by_rounds:
            self.by_rounds()
        else:
            self.by_tiles()
        for _ in range(min(sum(each.blocks[self.core] for each in self.plan.rounds), PANELS * self.form.widens)):
            asc.cross_core_wait_flag(PANEL_FREE, 2, _Pipe.PIPE_MTE3)

    def make_room(self) -> None:
        config, layout, ub_bytes = self.config, self.layout, self.plan.ub_bytes
        if self.form.widens:
            self.widener = Widener(self.pipe, layout.b, config.layout.b, self.problem.input, ub_bytes)
        if self.form.by_rounds:
            self.finisher = Finisher(self.pipe, self.plan, Sums(self.problem.n, layout.out_columns), layout.out_columns)
        elif self.form.finishes:
            sums = Sums(config.base_n, config.base_m * config.base_n)
            self.finisher = Finisher(self.pipe, self.plan, sums, config.base_n)

    def band(self, first: int, rows: int) -> range:
        """This core's share of some rows, among all vector cores."""
        granule = _LINE_SCALES if self.problem.requantises and not self.plan.padded_copy else 1
        start, count = share(ceildiv(rows, granule), self.vector_cores, asc.get_block_idx())
        return range(first + start * granule, first + min((start + count) * granule, rows))

    def split_x(self) -> None:
        k = self.layout.a.k
        splitter = Splitter(self.pipe, k, self.plan.padded_copy)
        for row in self.band(0, self.layout.a.rows):
            splitter.process(self.extras.split_x[2 * row * k], self.gm.x[row * k])

    def by_tiles(self) -> None:
        """Weights are widened a block ahead, so that the cube has work while its last result is finished."""
        waiting = None
        for number, (block, _) in self.blocks:
            if self.form.widens:
                self.widen(number, block)
            if waiting:
                self.finish_tile(*waiting)
            is_whole = self.form.finishes and (number + 1) % self.problem.halves == 0
            waiting = (number + 1 - self.problem.halves, block) if is_whole else None
        if waiting:
            self.finish_tile(*waiting)

    def by_rounds(self) -> None:
        for turn, each in enumerate(self.plan.rounds):
            for number, (block, _) in self.blocks_of(each) if self.form.widens else ():
                self.widen(number, block)
            band = self.find_band(each)
            asc.sync_all(False)
            self.finish_rows(turn, band)

    def find_band(self, each: Round) -> range:
        band = self.band(each.first_row, each.rows)
        if band and isinstance(self.problem, GroupedMatmul):
            _find_groups(self.gm.group_list, len(self.layout.groups))
        return band

    def finish_rows(self, turn: int, band: range) -> None:
        for group, ((m, _, _), at) in enumerate(zip(self.layout.groups, self.layout.origins, strict=True)):
            if own := range(max(band.start, at.row), min(band.stop, at.row + m)):
                sums = self.round_rows(turn, own.start * self.form.pair)
                self.finish(sums, Block(group, own.start - at.row, 0, len(own), self.layout.out_columns))

    def widen(self, number: int, block: Block) -> None:
        expert = self.layout.origins[block.group].expert
        weights = self.gm.weight[self.layout.b.offset(block.n_offset, 0, expert)]
        if self.plan.bypass[block.group]:
            weights.set_l2_cache_hint(asc.CacheMode.CACHE_MODE_DISABLE)
        scales = None if self.problem.dequant else self.gm.weight_scale[expert * self.problem.n + block.n_offset]
        if number >= PANELS:
            asc.cross_core_wait_flag(PANEL_FREE, 2, _Pipe.PIPE_MTE3)
        self.widener.process(
            self.panel(number), weights, scales, block.n, asc.get_sub_block_idx(), asc.get_sub_block_num()
        )
        asc.cross_core_set_flag(PANEL_FULL, 2, _Pipe.PIPE_MTE3)

    def finish_tile(self, number: int, block: Block) -> None:
        pair = self.form.pair
        first, rows = share(block.m // pair, asc.get_sub_block_num(), asc.get_sub_block_idx())
        own = Block(
            block.group, block.m_offset // pair + first, block.n_offset % self.layout.out_columns, rows, block.n
        )
        asc.cross_core_wait_flag(SLOT_FULL, 2, _Pipe.PIPE_MTE2)
        if rows:
            self.finish(self.ring_tile(number)[first * pair * self.config.base_n], own)
        asc.cross_core_set_flag(SLOT_FREE, 2, _Pipe.PIPE_MTE2)

    def finish(self, sums: asc.GlobalTensor, part: Block) -> None:
        """`part` is of y."""
        gm, problem, at = self.gm, self.problem, self.layout.origins[part.group]
        row, column = at.row + part.m_offset, at.expert * problem.n + part.n_offset
        self.finisher.process(
            part.m,
            part.n,
            sums,
            gm.y[row * self.layout.out_columns + part.n_offset],
            gm.x_scale[row] if problem.dequant == "per_token" else None,
            self.extras.y_scale[row] if problem.requantises else None,
            gm.weight_scale[column] if problem.dequant else None,
            self.extras.weight_sums[column] if self.form.splits_x else None,
        )


class UnifiedCore(VectorCore):
    """It has both units, and takes the stages in turn, each with all of UB."""

    def process(self) -> None:
        gm = self.gm._replace(y=self.gm.ring)
        if self.form.splits_x:
            gm, self.pipe = gm._replace(x=self.extras.split_x), asc.TPipe()
            self.split_x()
            self.meet()
            self.pipe.destroy()
        pipeline = UnifiedPipeline(self.config)
        pipeline.open()
        for _, (block, following) in self.blocks:
            pipeline.multiply(gm, block, following)
            pipeline.store(gm, block)
        pipeline.close()
        band, self.pipe = self.find_band(self.plan.rounds[0]), asc.get_tpipe_ptr()
        self.meet()
        self.make_room()
        self.finish_rows(0, band)

    def meet(self) -> None:
        asc.pipe_barrier(_Pipe.PIPE_ALL)
        self.pipe.reset()
        asc.sync_all(self.extras.arrivals, scratch(self.pipe, "arrivals", asc.int32, 8 * self.vector_cores))


@asc.replayable
def _find_groups(group_list: asc.GlobalTensor, entries: int) -> None:
    """The cost of learning which groups a band of rows belongs to."""
    for entry in range(entries):
        group_list.get_value(entry)
    asc.scalar_ops(_OPS["per_group_searched"] * entries)


def fused_kernel(config: Config, plan: Plan, *addresses: asc.GlobalAddress | None) -> None:
    tensors = list(map(asc.GlobalTensor, addresses))
    gm, extras = Tensors(*tensors[: len(Tensors._fields)]), Extras(*tensors[len(Tensors._fields) :])
    if config.is_unified:
        UnifiedCore(config, plan, gm, extras, asc.get_block_idx()).process()
    elif asc.ascend_is_aic():
        CubeCore(config, plan, gm, extras, asc.get_block_idx()).process()
    else:
        VectorCore(config, plan, gm, extras, asc.get_block_idx() // asc.get_sub_block_num()).process()
