"""Which set each wait takes, within a core and between cores. Views draw these as arrows."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from ascsim.program.matching import cross_core_counters, local_flags
from ascsim.program.pattern import Ints
from ascsim.program.program import Program
from ascsim.program.timeline import Timeline


class Handovers(NamedTuple):
    """Rows of two cores, which may be the same, pair by pair. Where several must set, the set is the last of them."""

    setter: int
    sets: Ints
    waiter: int
    waits: Ints


def handovers(program: Program, timeline: Timeline, cores: Sequence[int]) -> Iterator[Handovers]:
    """Those with both ends on these cores."""
    for index in cores:
        for sets, waits in local_flags(program, index).values():
            yield Handovers(index, sets[: len(waits)], index, waits[: len(sets)])
    chosen = set(cores)
    for (index, _), (rises, waits, _) in cross_core_counters(program, timeline).items():
        setters = rises.cores[: len(waits)]
        for setter in np.unique(setters).tolist() if index in chosen else ():
            if setter in chosen:
                own = np.flatnonzero(setters == setter)
                yield Handovers(setter, rises.rows[own], index, waits[own])
