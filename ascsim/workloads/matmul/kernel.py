"""The one kernel behind `matmul` and `grouped_matmul`."""

from collections.abc import Iterator
from itertools import pairwise

from ascsim import lang as asc
from ascsim.hardware.estimates import estimates

from .config import LIST_WORDS, Block, Config, Tensors
from .cube import CubePipeline
from .epilogue import SLOT_FREE, SLOT_FULL, Epilogue, zero_empty_groups
from .problem import GroupedMatmul
from .to_nz import rewrite
from .unified import UnifiedPipeline

_OPS = estimates("matmul")


def matmul_kernel(config: Config, *addresses: asc.GlobalAddress | None) -> None:
    tensors = list(map(asc.GlobalTensor, addresses))
    gm = _rewritten(config, Tensors(*tensors[: len(Tensors._fields)]), tensors[len(Tensors._fields) :])
    if config.is_unified:
        _unified_core(config, gm)
    elif asc.ascend_is_aic():
        _cube_core(config, gm)
    elif config.workspace_slots:
        core, epilogue = asc.get_block_idx() // asc.get_sub_block_num(), Epilogue(config)
        for number, (block, _) in enumerate(walk(config, gm, core)):
            epilogue.process(gm, block, _ring_slot(config, gm, core, number))
    elif config.layout.problem.split_k:
        zero_empty_groups(config, gm.y)


def _rewritten(config: Config, gm: Tensors, workspaces: list[asc.GlobalTensor]) -> Tensors:
    """The tensors that the cube is to read, once the vector cores have rewritten any as NZ."""
    for (name, rows, columns), workspace in zip(config.rewrites, workspaces, strict=True):
        if asc.ascend_is_aiv():
            rewrite(workspace, getattr(gm, name), rows, columns, config.ub_bytes)
        gm = gm._replace(**{name: workspace})
    if workspaces:
        asc.sync_all(False)
    return gm


def _cube_core(config: Config, gm: Tensors) -> None:
    problem, core = config.layout.problem, asc.get_block_idx()
    pipeline = CubePipeline(config)
    pipeline.open()
    for number, (block, following) in enumerate(walk(config, gm, core)):
        pipeline.multiply(gm, block, following)
        if config.workspace_slots:
            if number >= config.workspace_slots:
                asc.cross_core_wait_flag(SLOT_FREE, 2, asc.PipeID.PIPE_FIX)
            pipeline.write_out(_ring_slot(config, gm, core, number), block, block.n)
            asc.cross_core_set_flag(SLOT_FULL, 2, asc.PipeID.PIPE_FIX)
        else:
            row = config.layout.origins[block.group].out_row + block.m_offset
            pipeline.write_out(gm.y[row * problem.n + block.n_offset], block, problem.n)
    for _ in range(min(pipeline.tiles, config.workspace_slots)):
        asc.cross_core_wait_flag(SLOT_FREE, 2, asc.PipeID.PIPE_FIX)
    pipeline.close()


def _unified_core(config: Config, gm: Tensors) -> None:
    pipeline = UnifiedPipeline(config)
    pipeline.open()
    for block, following in walk(config, gm, asc.get_block_idx()):
        pipeline.multiply(gm, block, following)
        pipeline.store(gm, block)
    pipeline.close()
    if config.layout.problem.n < 16:
        asc.data_cache_clean_and_invalid(asc.CacheLine.ENTIRE_DATA_CACHE, gm.y)


def _ring_slot(config: Config, gm: Tensors, core: int, number: int) -> asc.GlobalTensor:
    return gm.ring[(core * config.workspace_slots + number % config.workspace_slots) * config.base_m * config.base_n]


def walk(config: Config, gm: Tensors, core: int) -> Iterator[tuple[Block, Block | None]]:
    """Each block of this core with the one after it. On the way, every core reads the group list for itself."""
    problem = config.layout.problem
    entries = len(config.layout.groups) if isinstance(problem, GroupedMatmul) else 0
    words = 2 if isinstance(problem, GroupedMatmul) and problem.group_list_type == "sparse" else 1
    read = 0

    def read_up_to(entry: int) -> None:
        nonlocal read
        while read < min(entry + 1, entries):
            for word in range(words):
                gm.group_list.get_value(read * words + word)
            asc.scalar_ops(_OPS["per_group"])
            read += 1

    for each in range(config.tensor_lists):
        gm.tensor_lists.get_value(each * LIST_WORDS)
    for block, following in pairwise([*config.blocks(core), None]):
        assert block is not None
        read_up_to(block.group)
        asc.scalar_ops(_OPS["per_block"])
        yield block, following
    read_up_to(entries)
