"""One stage, or all of them in turn with a barrier over every core between two."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from ascsim import lang as asc
from ascsim.workloads.gdn.config import Config
from ascsim.workloads.gdn.gates import Gates
from ascsim.workloads.gdn.kkt import Kkt
from ascsim.workloads.gdn.output import Output
from ascsim.workloads.gdn.solve import SolveTril
from ascsim.workloads.gdn.stage import Stage
from ascsim.workloads.gdn.state import State
from ascsim.workloads.gdn.tasks import Deal, Strides
from ascsim.workloads.gdn.tensors import RING_SLOTS
from ascsim.workloads.gdn.wy import Wy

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
    block = asc.get_block_idx() // (config.vector_cores if asc.ascend_is_aiv() else 1)
    if "ring" in gm:
        gm["ring"] = gm["ring"][block * RING_SLOTS * config.slot_elements]
    for number, (name, deal) in enumerate(work.deals.items()):
        if number:
            asc.sync_all(is_aiv_only=False)
        STAGES[name](config, work.strides).run(gm, deal[block])
