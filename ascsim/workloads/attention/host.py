"""From a scenario to a launch: fill in the mapping, deal the tasks, and describe the tensors."""

from collections.abc import Iterator
from itertools import accumulate
from typing import Any

import numpy as np
from attrs import evolve
from numpy.typing import NDArray

from ascsim import lang as asc
from ascsim.base.arith import ceildiv
from ascsim.scheduling.tasks import POLICIES, check_coverage
from ascsim.workloads.kit import Chip, Launch, Natural, Placeholder, ScenarioError, convert, declare

from . import tiling
from .config import HIDDEN, TILE, Config, Tensors
from .kernel import attention_kernel
from .problem import Mapping, Problem
from .reference import cache_shape
from .tasks import Origin, Schedule, Task, split, task_count, whole_tasks

# The probabilities are rounded to the input's type before they weigh the values.
_TOLERANCE = {"fp16": 2**-10, "bf16": 2**-7}
# Instructions, on all cores of a block.
_LEAST_PER_TASK, _LEAST_PER_STEP, _LEAST_PER_TILE, _LEAST_PER_PAGE = 25, 35, 24, 2
_MOST_TABLE_ENTRIES = 1 << 26


def prepare(problem: Problem, mapping: Mapping, chip: Chip) -> Launch:
    choices, config = tiling.resolve(problem, mapping, chip)
    tensors = {tensor.name: tensor for tensor in _operands(problem, config)}
    declare(_least_instructions(problem, choices), tensors.values())
    schedule = _schedule(problem, choices)
    if schedule.merges and choices["cores"] > (most := tiling.blocks_at_once(chip)):
        raise ScenarioError(
            f"mapping.cores: the parts of split keys meet at a barrier, so all must run at once, and {chip.name} has "
            f"{most} cores, not {choices['cores']}. Use fewer, or kv_splits = 1."
        )
    if problem.page_size:
        tensors["block_table"] = evolve(tensors["block_table"], values=_shuffled_table(problem.kv_lens, config))
    tensors |= {tensor.name: tensor for tensor in _workspaces(config, schedule)}
    return Launch(
        attention_kernel,
        choices["cores"],
        [config, schedule, *map(tensors.get, Tensors._fields)],
        mapping=choices,
        tiling={
            "block_dim": choices["cores"],
            "rows": config.rows,
            "kv_slots": config.kv_slots,
            "spills": config.spills,
        },
        schedule=schedule.tasks,
        cores=choices["cores"],
        kernel_type=asc.KernelType.MIX_AIC_1_2,
        framework=True,
        details={"attention": _details(problem, schedule)},
    )


def _operands(problem: Problem, config: Config) -> Iterator[Placeholder]:
    dtype, tokens, sequences = problem.dtype, sum(problem.q_lens), len(problem.q_lens)
    yield Placeholder((tokens, problem.heads, problem.head_dim), dtype, name="q", role="input")
    yield Placeholder(cache_shape(problem, problem.head_dim, bool(config.nz_rows)), dtype, name="k", role="input")
    if not problem.shared_kv:
        yield Placeholder(cache_shape(problem, problem.value_dim, bool(config.nz_rows)), dtype, name="v", role="input")
    shape = tokens, problem.heads, problem.value_dim
    yield Placeholder(shape, dtype, name="out", role="output", tolerance=_TOLERANCE[dtype])
    yield Placeholder(sequences, "int64", name="q_lens", role="input", values=problem.q_lens)
    yield Placeholder(sequences, "int64", name="kv_lens", role="input", values=problem.kv_lens)
    if problem.page_size:
        yield Placeholder((sequences, config.table_width), "int32", name="block_table", role="input")
    if problem.causal and max(problem.q_lens) > 1:
        hidden = np.triu(np.full(config.mask_shape, HIDDEN, np.float32), 1 - config.rows)
        yield Placeholder(config.mask_shape, "fp32", name="mask", role="input", values=hidden)


def _shuffled_table(kv_lens: tuple[int, ...], config: Config) -> NDArray[np.int32]:
    """As in a server that has run for a while, a sequence's pages lie anywhere. The order is the same in every run."""
    if (entries := len(kv_lens) * config.table_width) > _MOST_TABLE_ENTRIES:
        raise ScenarioError(
            f"problem.page_size: the block table would have {entries:,} entries, and may have {_MOST_TABLE_ENTRIES:,}. "
            "Use larger pages."
        )
    used = np.arange(config.table_width) * config.page_size < np.array(kv_lens)[:, None]
    table = np.zeros(used.shape, np.int32)
    table[used] = np.random.default_rng(0).permutation(np.count_nonzero(used))
    return table


def _workspaces(config: Config, schedule: Schedule) -> Iterator[Placeholder]:
    cores, shapes = len(schedule.tasks), dict[str, tuple[int, ...]]()
    if not config.is_direct:
        for name, size in zip(("scores", "probs", "products"), config.slot_sizes, strict=True):
            shapes[name] = cores, config.ring_slots, size
    if config.spills:
        shapes["spilt_sums"] = cores * config.vector_cores, config.share, config.value_pitch
    if parts := sum(merge.parts for merge in schedule.merges):
        shapes |= {"part_outputs": (parts, config.rows, config.value_pitch), "part_log_sums": (parts, config.rows, 8)}
    for name, shape in shapes.items():
        yield Placeholder(shape, config.dtype if name == "probs" else "fp32", name=name, role="workspace")


def _least_instructions(problem: Problem, choices: dict[str, Any]) -> int:
    total = 0
    for queries, length in zip(problem.q_lens, problem.kv_lens, strict=True):
        keys = length - queries // 2 if problem.causal else length  # a task's mean is no less
        steps, pages = max(1, keys // choices["block_kv"]), keys // (problem.page_size or keys + 1)
        for_keys = _LEAST_PER_STEP * steps + _LEAST_PER_TILE * max(1, keys // TILE) + _LEAST_PER_PAGE * pages
        total += task_count(problem, queries, choices["block_q"]) * (_LEAST_PER_TASK + for_keys)
    return total


def _schedule(problem: Problem, choices: dict[str, Any]) -> Schedule:
    scheduler, cores = choices["scheduler"], choices["cores"]
    whole = whole_tasks(problem, choices["block_q"], choices["key_multiple"])
    tasks, merges = split(whole, tiling.part_keys(problem, choices["kv_splits"]))
    if scheduler == "contiguous":  # so that a core stays with one head's keys
        tasks.sort(key=lambda task: (task.sequence, task.first_head))
    costs = list(map(_tiles, tasks))
    if callable(scheduler):
        dealt = convert(list[list[Natural]], scheduler(costs, cores), "mapping.scheduler: its result")
        check_coverage(len(tasks), cores, dealt)
    else:
        dealt = POLICIES[scheduler](costs, cores)
    origins = map(Origin, accumulate(problem.q_lens, initial=0), accumulate(problem.kv_lens, initial=0))
    return Schedule([[tasks[number] for number in own] for own in dealt], merges, list(origins))


def _tiles(task: Task) -> int:
    return ceildiv(task.keys, TILE)


def _details(problem: Problem, schedule: Schedule) -> dict[str, Any]:
    return {
        "tasks_per_core": list(map(len, schedule.tasks)),
        "tiles_per_core": [sum(map(_tiles, own)) for own in schedule.tasks],
        "split_tasks": len(schedule.merges),
    }
