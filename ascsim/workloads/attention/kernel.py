"""The kernel of `attention`. All cores of a block walk the same steps, and each does its own two stages of them.

    cube core      scores of step i                      product of step i - lag
    vector cores                     softmax of step i                             rescale of step i - lag

The lag is one less than the slots in a ring. A slot in GM needs no flag to free it, since the order of the stages
shows that its last reader is done.
"""

from collections import deque
from collections.abc import Iterator

from ascsim import lang as asc

from .config import OPS, Config, Rings, Tensors
from .cube import Cube
from .merge import merge_parts
from .tasks import Origin, Schedule, Step, Task
from .vector import Vector

_MOST_REPEATS = 128


def attention_kernel(config: Config, schedule: Schedule, *addresses: asc.GlobalAddress | None) -> None:
    gm = Tensors(*map(asc.GlobalTensor, addresses))
    if config.shared_kv:
        gm = gm._replace(v=gm.k)
    is_cube = config.split_cores and asc.ascend_is_aic()
    block = asc.get_block_idx() // (1 if is_cube else config.vector_cores)
    if schedule.tasks[block]:
        kind = Both if not config.split_cores else Cube if is_cube else Vector
        pipeline = Pipeline(config, kind(config, gm, Rings.of(config, gm, block)))
        for task, seen in _walk(config, gm, schedule.tasks[block]):
            pipeline.run(task, schedule.origins[task.sequence], seen)
        pipeline.drain()
        pipeline.core.close()
    if schedule.merges and not is_cube:
        merge_parts(config, schedule, gm)


def _walk(config: Config, gm: Tensors, tasks: list[Task]) -> Iterator[tuple[Task, int]]:
    """Each task, and how many of its keys its first token sees. Every core reads the lengths for itself."""
    sequence = queries = keys = -1
    for task in tasks:
        if task.sequence != sequence:
            sequence = task.sequence
            queries, keys = int(gm.q_lens.get_value(sequence)), int(gm.kv_lens.get_value(sequence))
        asc.scalar_ops(OPS["per_task"])
        yield task, (keys - queries + task.first_token + 1 if config.causal else keys) - task.first_key


class Both:
    """A core that has both units, and so does all four stages."""

    def __init__(self, config: Config, gm: Tensors, rings: Rings) -> None:
        self.units = Cube(config, gm, rings), Vector(config, gm, rings)

    def close(self) -> None:
        for unit in self.units:
            unit.close()

    def first_stage(self, step: Step) -> None:
        for unit in self.units:
            unit.first_stage(step)

    def second_stage(self, step: Step) -> None:
        for unit in self.units:
            unit.second_stage(step)


class Pipeline:
    def __init__(self, config: Config, core: Cube | Vector | Both) -> None:
        self.config, self.core, self.lag = config, core, config.ring_slots - 1
        self.waiting, self.turn = deque[Step](), 0  # steps that have had only their first stage

    def run(self, task: Task, origin: Origin, seen: int) -> None:
        """All steps of a task."""
        block, done = self.config.block_kv, 0
        while done < task.keys:
            keys = min(block, task.keys - done)
            step = Step(task, origin, task.first_key + done, keys, seen - done, self.turn)
            done += block * (self._repeat(step) or self._advance(step))
        if not self.config.overlap_tasks:
            self.drain()

    def drain(self) -> None:
        while self.waiting:
            self.core.second_stage(self.waiting.popleft())
        self.turn = 0

    def _advance(self, step: Step) -> int:
        self.core.first_stage(step)
        self.waiting.append(step)
        self.turn = (self.turn + 1) % self.config.period
        if len(self.waiting) > self.lag:
            self.core.second_stage(self.waiting.popleft())
        return 1

    def _repeat(self, step: Step) -> int:
        """Do a run of plain steps in one call, which only makes them quicker to record. Returns how many, if any."""
        block, period, done = self.config.block_kv, self.config.period, step.first_key - step.task.first_key
        plain = min(step.seen, step.task.keys - done - 1) // block  # neither masked nor last
        if plain < 2 or done <= self.lag * block or isinstance(self.core, Both) or not self.core.can_repeat:
            return 0
        count = min(_MOST_REPEATS, 1 << plain.bit_length() - 1)
        self.core.repeat(step, count)
        self.turn = (self.turn + count) % period
        self.waiting = deque(
            each._replace(first_key=each.first_key + count * block, turn=(each.turn + count) % period)
            for each in self.waiting
        )
        return count
