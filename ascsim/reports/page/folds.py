"""Which cores are so alike that the page shows one for all."""

from collections import defaultdict
from collections.abc import Hashable, Sequence
from string import digits

import numpy as np
from attrs import define

from ascsim.program.instruction import Pipe
from ascsim.program.timeline import Floats
from ascsim.reports.stretches import Stretch

_TOLERANCE = 0.1  # of the kernels' time


@define
class _Core:
    traits: set[Hashable]  # which like cores share exactly
    times: Floats  # per launch: its start, its finish, and each pipe's busy time
    critical: float = 0.0  # its time on the critical path
    block_critical: float = 0.0


def folds(stretches: Sequence[Stretch], names: Sequence[str]) -> list[list[int]]:
    """Like cores are of one kind, and differ in no time by more than the tolerance.

    Within one launch they also run the same lines. Each fold starts with the core to show. That is of the block that
    has most of the critical path, so that the cube and vector cores on show work together.
    """
    cores, reach = _cores(stretches, names), _TOLERANCE * sum(part.run.timeline.kernel_cycles for part in stretches)
    by_traits = defaultdict[Hashable, list[int]](list)
    for number in sorted(range(len(cores)), key=lambda n: (-cores[n].block_critical, -cores[n].critical)):
        by_traits[frozenset(cores[number].traits)].append(number)
    found = []
    for numbers in by_traits.values():
        left, times = np.array(numbers), np.array([cores[number].times for number in numbers])
        while len(left):
            is_like = np.abs(times - times[0]).sum(axis=1).max(axis=1) <= reach
            is_like[0] = True
            found.append(left[is_like].tolist())
            left, times = left[~is_like], times[~is_like]
    return sorted(found, key=min)


def _cores(stretches: Sequence[Stretch], names: Sequence[str]) -> list[_Core]:
    cores = {name: _Core({name.rstrip(digits)}, np.zeros((len(stretches), 2 + len(Pipe)))) for name in names}
    for launch, (run, chosen, _, _) in enumerate(stretches):
        program, path = run.plan.program, run.summary.path
        numbers: dict[tuple[str, int], int] = {}
        lines = np.array([numbers.setdefault(i.site[:2], len(numbers)) for i in program.instructions], np.int64)
        critical = np.bincount(path.cores, path.end - path.begin, len(program.cores))
        by_block = np.bincount([core.block for core in program.cores], critical)
        for index in chosen:
            core, times = program.cores[index], run.timeline.cores[index]
            own, has_run = cores[core.name], np.zeros(len(numbers), bool)
            has_run[lines[core.ids]] = True
            if len(stretches) == 1:
                own.traits.add(has_run.tobytes())
            if np.isinf(times.start).any():
                own.traits.add("hangs")
            own.times[launch, :2] = np.nan_to_num([times.begin, times.finish], posinf=0)
            for pipe, use in run.summary.uses[index].pipes.items():
                own.times[launch, 2 + pipe] = use.busy
            own.critical += critical[index]
            own.block_critical += by_block[core.block]
    return list(cores.values())
