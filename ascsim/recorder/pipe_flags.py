"""The three M_MTE1 flags that A2's TPipe sets on a cube core as it starts, and waits for as it ends.

They are there for the vendor's library. So they are recorded only in a kernel that counts on them, by waiting first.
"""

import numpy as np

from ascsim.program.instruction import Flag, Kind, Pipe
from ascsim.recorder.core import Core
from ascsim.recorder.events import set_flag, wait_flag

_EVENT, _IDS = (Pipe.M, Pipe.MTE1), range(3)


def supply(core: Core) -> None:
    """For a cube core that has had a TPipe, once all its own rows are recorded."""
    if not core.architecture.tpipe_sets_l0_flags:
        return
    instructions = core.shared.instructions
    for event_id in _IDS:
        flag = Flag(*_EVENT, event_id)
        users = [number for number, each in enumerate(instructions) if each.flag == flag]
        if any(instructions[number].kind == Kind.WAIT for number in users) and _waits_first(core, users):
            set_flag(core, _EVENT, event_id)
            core.ids.insert(0, core.ids.pop())
            wait_flag(core, _EVENT, event_id)


def _waits_first(core: Core, users: list[int]) -> bool:
    rows = np.flatnonzero(np.isin(np.array(core.ids), users))
    return len(rows) > 0 and core.shared.instructions[core.ids[rows[0]]].kind == Kind.WAIT
