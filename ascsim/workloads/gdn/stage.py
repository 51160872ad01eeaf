"""What the stages share: the loop over a block's tasks, and the flags between its cube and vector cores."""

from collections.abc import Callable, Iterable, Mapping
from typing import ClassVar

from ascsim import lang as asc
from ascsim.hardware.estimates import estimates

from .config import Config
from .tasks import Batch, Place, Strides, Task


class Stage:
    """`step` runs on every core of a block, and is given the task and its part of each of `tensors`."""

    tensors: ClassVar[tuple[str, ...]]
    step: Callable[..., None]

    def __init__(self, config: Config, strides: Mapping[str, Strides]) -> None:
        self.config, self.strides = config, tuple(strides[name] for name in self.tensors)
        self.on_cube = not config.split_cores or asc.ascend_is_aic()
        self.on_vector = not config.split_cores or asc.ascend_is_aiv()

    def open(self, gm: Mapping[str, asc.GlobalTensor]) -> None:
        """Before the first task."""

    def close(self) -> None:
        """After the last."""

    def run(self, gm: Mapping[str, asc.GlobalTensor], batches: Iterable[Batch]) -> None:
        self.open(gm)
        whole = [gm[name] for name in self.tensors]
        for start, tasks in batches:
            self._batch(tasks, *self._parts(whole, start))
        self.close()

    @asc.replayable
    def _batch(self, tasks: Iterable[tuple[Place, Task]], *tensors: asc.GlobalTensor) -> None:
        for place, task in tasks:
            self._task(task, *self._parts(tensors, place))

    @asc.replayable
    def _task(self, task: Task, *tensors: asc.GlobalTensor) -> None:
        asc.scalar_ops(estimates("gdn")["per_task"])
        self.step(task, *tensors)

    def _parts(self, tensors: Iterable[asc.GlobalTensor], place: Place) -> list[asc.GlobalTensor]:
        return [tensor[strides.offset(place)] for tensor, strides in zip(tensors, self.strides, strict=True)]

    def slot(self, ring: asc.GlobalTensor, number: int) -> asc.GlobalTensor:
        return ring[number * self.config.slot_elements]

    def signal(self, flag: int) -> None:
        """Tell the block's other kind of core, once this one's stores have landed."""
        if self.config.split_cores:
            asc.cross_core_set_flag(flag, 2, asc.PipeID.PIPE_FIX if self.on_cube else asc.PipeID.PIPE_MTE3)

    def wait(self, flag: int) -> None:
        """A core that does both kinds of work waits for itself."""
        if self.config.split_cores:
            asc.cross_core_wait_flag(flag)
        else:
            asc.pipe_barrier(asc.PipeID.PIPE_ALL)
