"""One stage, or all of them in turn with a barrier over every core between two."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import NamedTuple

from ascsim import lang as asc
from ascsim.workloads.flags import hand_over

from .config import Config
from .gates import Gates
from .kkt import Kkt
from .output import Output
from .solve import SolveTril
from .stage import Stage
from .state import State
from .tasks import Deal, Strides
from .tensors import RING_SLOTS
from .wy import Wy

STAGES: dict[str, type[Stage]] = {
    "gates": Gates,
    "kkt": Kkt,
    "solve_tril": SolveTril,
    "wy": Wy,
    "state": State,
    "output": Output,
}


class Work(NamedTuple):
    deals: Mapping[str, Deal]  # by stage, in order
    names: Sequence[str]  # of the kernel's tensors
    strides: Mapping[str, Strides]


def gdn_kernel(config: Config, work: Work, *addresses: asc.GlobalAddress) -> None:
    gm = dict(zip(work.names, map(asc.GlobalTensor, addresses), strict=True))
    block = asc.get_block_idx() // asc.get_sub_block_num()
    if "ring" in gm:
        gm["ring"] = gm["ring"][block * RING_SLOTS * config.slot_elements]
    barrier = _software_barrier(gm["counts"]) if "counts" in gm else partial(asc.sync_all, is_aiv_only=False)
    for number, (name, deal) in enumerate(work.deals.items()):
        if number:
            barrier()
        STAGES[name](config, work.strides).run(gm, deal[block])


def _software_barrier(counts: asc.GlobalTensor) -> Callable[[], None]:
    """For a chip with no flags between cores. It borrows UB between stages, when nothing there is needed."""
    words = 8 * asc.get_block_num()
    staging = asc.LocalTensor(asc.int32, asc.TPosition.VECCALC, 0, words, name="counts in UB")
    asc.duplicate(staging, 0, words)
    hand_over(asc.HardEvent.V_MTE3)
    asc.data_copy(counts, staging, words)
    hand_over(asc.HardEvent.MTE3_S)
    return partial(asc.sync_all, counts, staging)
