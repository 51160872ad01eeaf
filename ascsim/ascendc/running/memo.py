"""What each distinct call of a timing-only launch issued. A core looks its calls up for itself, and sends only numbers.

A call does the same whenever its arguments, its stack and the core's state are the same. That state is the recorder's
State, with the set-up calls so far, since those made the queues and buffers.
"""

from array import array
from typing import NamedTuple

import numpy as np

from ascsim.ascendc.wire import MOST_TAKES
from ascsim.program.instruction import Buffer
from ascsim.program.pattern import expand
from ascsim.program.site import Site
from ascsim.recorder.core import Core
from ascsim.recorder.state import State

_FEW = 64


class Take(NamedTuple):
    ids: "array[int]"
    offsets: list[int]  # from the call's address in GM
    has_address: bool
    claims: list[Buffer]
    state: State
    site: Site
    reads: bool  # whether it gives the kernel a value


class Memo:
    def __init__(self) -> None:
        self.takes: list[Take] = []
        self._answers = 0
        self._numbers: dict[object, int] = {}
        self._ids, self._offsets = array("i"), array("q")
        self._table = array("q")  # for each take: where its ids start, how many, the same of its offsets, has_address

    def number(self, state: object) -> int:
        return self._numbers.setdefault(state, len(self._numbers) + 1)

    def reserve(self) -> bool:
        """Whether the cores have room for one more answer."""
        self._answers += 1
        return self._answers <= MOST_TAKES

    def keep(self, take: Take) -> int:
        """Its number, or -1 if there is no room."""
        if not self.reserve():
            return -1
        self.takes.append(take)
        self._table.extend((len(self._ids), len(take.ids), len(self._offsets), len(take.offsets), take.has_address))
        self._ids.extend(take.ids)
        self._offsets.extend(take.offsets)
        return len(self.takes) - 1

    def repeat(self, core: Core, hits: bytes) -> tuple[int, list[Take]]:
        """Record the calls of a HITS frame. Returns their number, and the distinct ones, with the latest last."""
        count = int.from_bytes(hits[:8], "little")
        addresses = np.frombuffer(hits, np.int64, count, 8)
        numbers = np.frombuffer(hits, np.int32, offset=8 + 8 * count)
        if len(numbers) <= _FEW:
            takes = [self.takes[number] for number in numbers.tolist()]
            ids, in_gm = array("i", b"".join(take.ids for take in takes)), (each for each in takes if each.has_address)
            offsets = [at + each for take, at in zip(in_gm, addresses.tolist(), strict=True) for each in take.offsets]
        else:
            takes = [self.takes[number] for number in (*np.flatnonzero(np.bincount(numbers)), numbers[-1])]
            ids, offsets = self._expanded(numbers, addresses)
        core.repeat(ids, offsets, [buffer for take in takes for buffer in take.claims], takes[-1].state)
        return len(numbers), takes

    def _expanded(self, numbers: np.ndarray, addresses: np.ndarray) -> tuple["array[int]", list[int]]:
        first_id, id_count, first_offset, offset_count, has_address = (
            np.frombuffer(self._table, np.int64).reshape(-1, 5).T
        )
        ids = np.frombuffer(self._ids, np.int32)[expand(first_id[numbers], id_count[numbers])]
        in_gm = numbers[has_address[numbers] > 0]
        offsets = np.frombuffer(self._offsets, np.int64)[expand(first_offset[in_gm], offset_count[in_gm])]
        return array("i", ids.tobytes()), (offsets + addresses.repeat(offset_count[in_gm])).tolist()
