"""A cube core that serves the requests of its vector cores.

What it does for each is recorded as that core asks, by a Deputy. A *job* is a run of requests between which the server
keeps to one client. When all cores are recorded, the jobs go into the cube core's program: in turn from each client,
except that one is passed over while flags between cores still hold its next request back.
"""

from array import array
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from ascsim.isa.enums import PipeID
from ascsim.isa.sync import CROSS_CORE_SET_FLAG, CROSS_CORE_WAIT_FLAG
from ascsim.program.instruction import MESSAGE_ID, MESSAGE_MODE, CrossFlag, Kind
from ascsim.recorder import unit_flags
from ascsim.recorder.core import Core
from ascsim.recorder.turns import Turns

REQUESTS = 0  # the channel to the cube core. Any other leads back.


def _message(channel: int, sub_block: int) -> CrossFlag:
    return CrossFlag(MESSAGE_ID + 2 * channel + sub_block, MESSAGE_MODE)


def send(core: Core, channel: int, sub_block: int, pipe: PipeID) -> None:
    """Once `pipe` has done all that came before. No core is given a turn: a Deputy computes its values at once."""
    core.issue(CROSS_CORE_SET_FLAG, (Kind.SET, _message(channel, sub_block), pipe))


def receive(core: Core, channel: int, sub_block: int) -> None:
    core.issue(CROSS_CORE_WAIT_FLAG, (Kind.WAIT, CrossFlag(_message(channel, sub_block).id), PipeID.PIPE_S))


def open_desk(cube: Core) -> None:
    """The cube core serves from here, until its clients are done."""
    cube.shared.desks.setdefault(cube.index, []).append((len(cube.ids), len(cube.offsets)))


class _Stretch(NamedTuple):
    ids: "array[int]"
    offsets: "array[int]"


def _stretches(core: Core, cuts: Sequence[tuple[int, int]]) -> Iterator[_Stretch]:
    bounds = [(0, 0), *cuts]
    for (row, offset), (last_row, last_offset) in zip(bounds, cuts, strict=False):
        yield _Stretch(core.ids[row:last_row], core.offsets[offset:last_offset])


class Deputy(Core):
    """The cube core, as far as it works for one client. It has the client's index, and so an L1 and L0 of its own."""

    def __init__(self, client: Core) -> None:
        super().__init__(client.shared, client.index)
        self.kind, self.number, self._numbers = "AIC", client.block, client.shared.numbers["AIC"]
        self._cuts: list[tuple[int, int]] = []
        client.shared.deputies.setdefault(client.index, []).append(self)

    def end_job(self) -> None:
        """It must leave no flag set that the other client's jobs would meet."""
        self._cuts.append((len(self.ids), len(self.offsets)))

    def leave(self) -> None:
        """The client is done, so end the job that is open."""
        raise NotImplementedError

    def jobs(self) -> list[_Stretch]:
        self.leave()
        unit_flags.report_leaks(self)
        return list(_stretches(self, self._cuts))


def splice(cores: Sequence[Core]) -> None:
    """Put the deputies' jobs into the programs of the cube cores."""
    if cores[0].shared.deputies:
        _Rehearsal(cores).run()


class _Rehearsal:
    """Runs only the flags between cores, to find an order of jobs that cannot hang if any order cannot."""

    def __init__(self, cores: Sequence[Core]) -> None:
        self._cores, self._shared = cores, cores[0].shared
        self._jobs = {index: [each.jobs() for each in deputies] for index, deputies in self._shared.deputies.items()}
        self._crosses = np.array([isinstance(each.flag, CrossFlag) for each in self._shared.instructions])
        self._turns = Turns(self._shared.seats, interleaved=True)

    def run(self) -> None:
        self._turns.run(self._play)

    def _play(self, index: int) -> None:
        core = self._cores[index]
        if index not in self._shared.desks:
            return self._follow(index, core.ids)
        first, *later = _stretches(core, [*self._shared.desks[index], (len(core.ids), len(core.offsets))])
        core.ids, core.offsets, core.seams = array("i"), array("q"), array("q")
        self._append(core, first)
        for desk, stretch in enumerate(later):
            self._serve(core, desk)
            self._append(core, stretch)
        return None

    def _serve(self, cube: Core, desk: int) -> None:
        waiting: dict[CrossFlag, list[_Stretch]] = {}  # the client that was served last comes last
        for sub_block in range(self._shared.vector_ratio):
            client = cube.index + 1 + sub_block
            if desk < len(self._jobs.get(client, ())):
                cube.buffers |= self._shared.deputies[client][desk].buffers
                waiting[_message(REQUESTS, sub_block)] = self._jobs[client][desk][::-1]
        while clients := [request for request, jobs in waiting.items() if jobs]:
            self._turns.pause()
            request = self._turns.wait_for_any(cube.index, clients)
            waiting[request] = waiting.pop(request)
            self._append(cube, waiting[request].pop())

    def _append(self, cube: Core, stretch: _Stretch) -> None:
        cube.ids.extend(stretch.ids)
        cube.offsets.extend(stretch.offsets)
        self._follow(cube.index, stretch.ids)

    def _follow(self, index: int, ids: "array[int]") -> None:
        numbers = np.array(ids, np.int32)
        for number in numbers[self._crosses[numbers]].tolist():
            instruction = self._shared.instructions[number]
            assert isinstance(instruction.flag, CrossFlag)
            (self._turns.signal if instruction.kind == Kind.SET else self._turns.wait)(index, instruction.flag)
