"""The Matmul object in a mixed kernel, where each vector core posts requests and its cube core serves them."""

from collections import deque
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from ascsim.base.errors import KernelError
from ascsim.isa.enums import PipeID
from ascsim.isa.op import Ref
from ascsim.library.matmul import transit
from ascsim.library.matmul.batches import Batch
from ascsim.library.matmul.config import Declaration
from ascsim.library.matmul.cube_tiling import TCubeTiling
from ascsim.library.matmul.desk import Desk
from ascsim.library.matmul.direct import NO_TILING, Matmul
from ascsim.library.matmul.multiplier import Multiplier
from ascsim.library.matmul.places import Place
from ascsim.library.matmul.problem import Input, Tile, WholeShape
from ascsim.library.matmul.sums import Output, Written
from ascsim.program.instruction import MESSAGE_ID, CrossFlag, Pipe
from ascsim.recorder import serving
from ascsim.recorder.allocator import Allocator
from ascsim.recorder.core import Core
from ascsim.recorder.events import hand_over

_MOST_REPLIES = 14  # to an asynchronous call. The last of them follows all its remaining results.
_TOGETHER = CrossFlag(MESSAGE_ID - 1, 1)  # it only orders the recording of two clients, and is never issued


class _Result(NamedTuple):
    """One that waits in the kernel's workspace."""

    offset: int
    parts: list[Written]


class Client(Matmul):
    def __init__(self, core: Core, declared: Declaration, desk: Desk, channel: int) -> None:
        super().__init__(core, declared)
        if declared.copy_a or declared.copy_b:
            raise KernelError("ascsim's Matmul takes callbacks only if the cube core calls it directly")
        self._desk, self._channel = desk, channel
        self._workspace: Place | None = None
        self._results = deque[_Result]()  # of an asynchronous call
        self._owed = deque[Tile]()  # by one that has no workspace
        self._replies = 0  # that are still to come for those
        self._is_async = False
        self._unsent: set[str] = set()  # the operands that have been set since the last request
        self._wiped: set[str] = set()  # and those of them that another message has since overwritten
        self._is_shared = declared.a.ib_share and declared.b.ib_share and core.shared.vector_ratio == 2

    @property
    def multiplier(self) -> Multiplier:
        if self._multiplier is None:
            raise KernelError(NO_TILING)
        return self._multiplier

    def init(self, core: Core, pipe: Allocator, tiling: TCubeTiling) -> None:
        self._desk.note(core)
        self.set_up(core, tiling)

    def set_up(self, core: Core, tiling: TCubeTiling) -> None:
        self._take_tiling(core, tiling)
        cube = self._desk.at(core.site)
        if self._multiplier:
            self._desk.finish(self._multiplier)
            self._multiplier.detach(cube)
        self._multiplier = Multiplier(cube, self._desk.station, self.declared, tiling)

    def _reachable(self, core: Core, name: str, place: Place) -> Place:
        if place.ref.memory == "L1":
            return Place(self._desk.in_l1(core, place.ref))
        if place.gm:
            return place
        if name != "C":
            return self._desk.stage(core, (self, name), place)
        hand_over(core, Pipe.MTE2, Pipe.MTE3)  # the copy that last came back from there must be over
        return self._desk.room_for(core, (self, name), place)

    def _input(self, core: Core, name: str, place: Place, is_transposed: bool) -> Input:
        self._unsent.add(name)
        self._wiped.discard(name)
        return super()._input(core, name, place, is_transposed)

    def _note(self, core: Core) -> None:
        self._desk.note(core)
        self._wiped |= self._unsent

    def set_org_shape(self, core: Core, whole: WholeShape) -> None:
        super().set_org_shape(core, whole)
        if not core.architecture.cube_reaches_ub:  # the 950 sends it with the next request
            self._note(core)

    def set_hf32(self, core: Core, is_on: bool, trans_mode: int) -> None:
        self._note(core)
        super().set_hf32(self._desk.at(core.site), is_on, trans_mode)

    def set_workspace(self, place: Place) -> None:
        self._workspace = place.viewed(self.declared.c.dtype)

    def _start(self, core: Core) -> None:
        """The server drops the bias of the product before, unless the client has set it again."""
        if not self._begun:
            self._owed.clear()
            if "bias" not in self._unsent:
                self.disable_bias()
        if lost := " and ".join(sorted(self._wiped)):
            message = f"the chip loses this Matmul's {lost}, since a client's SetOrgShape or SetHF32 came after."
            core.report("unsupported", f"{message} Make those calls before you set the operands.")
        self._unsent, self._wiped = set(), set()

    def _reply(self, core: Core) -> None:
        serving.send(self._desk.at(core.site), self._channel, core.sub_block, PipeID.PIPE_FIX)

    def wait_for_reply(self, core: Core) -> None:
        serving.receive(core, self._channel, core.sub_block)

    def iterate(self, core: Core, adds: bool, is_sync: bool = True, target: Ref | None = None) -> bool:
        if self._is_shared:
            raise KernelError("ascsim's Matmul shares both A and B between the vector cores only in IterateAll")
        self._start(core)
        if not is_sync:
            return self._iterate_ahead(core, adds)
        self._is_async = False
        if self._begun and self._begun >= len(self._tiles):
            self._begun += 1
            return False
        return super().iterate(self._desk.request(core, self.multiplier), adds)

    def _iterate_ahead(self, core: Core, adds: bool) -> bool:
        """The first call has every tile computed into the workspace, and later ones only count."""
        if self._begun:
            self._begun += 1
            return self._begun <= len(self._tiles)
        if self._workspace is None:
            return self._iterate_unbuffered(core, adds)
        output, cube = Output(self._workspace, is_sequential=True), self._desk.request(core, self.multiplier)
        size = self.declared.c.dtype.nbytes(self.tiling.base_m * self.tiling.base_n)
        tiles = self._all_tiles(cube, output, adds)
        self._keep(core, (_Result(place * size, [part] if part else []) for place, part in enumerate(tiles)))
        self._begun = 1
        return True

    def _iterate_unbuffered(self, core: Core, adds: bool) -> bool:
        """The 950 needs no workspace. Here each tile is then computed as the client asks for it."""
        if not core.architecture.cube_reaches_ub or adds:
            raise KernelError("an asynchronous Iterate keeps its tiles in GM. Call SetWorkspace first")
        self._advance(core)
        self._owed, self._is_async = deque(self._tiles), False
        return True

    def _keep(self, core: Core, results: Iterable[_Result]) -> None:
        self._results.clear()
        for result in results:
            self._results.append(result)
            if len(self._results) < _MOST_REPLIES:
                self._reply(core)
        if len(self._results) >= _MOST_REPLIES:
            self._reply(core)
        self._desk.finish(self.multiplier)
        self._is_async, self._replies = True, min(len(self._results), _MOST_REPLIES)

    def _next_result(self, core: Core) -> _Result:
        if not self._results:
            raise KernelError("this Matmul has no result left in its workspace. An asynchronous call puts them there")
        if self._replies:
            self._replies -= 1
            self.wait_for_reply(core)
        return self._results.popleft()

    def next_in_workspace(self, core: Core) -> int:
        """The offset of the next result, in bytes."""
        return self._next_result(core).offset

    def get_c(self, core: Core, output: Output, is_sync: bool = True) -> None:
        if self._is_async and self._workspace and not output.place.gm:
            offset, parts = self._next_result(core)
            own = [part._replace(start=part.start - offset) for part in parts]
            return self._bring_back(core, output.place, self._workspace.after(offset), own)
        sent = self._output(core, output)
        cube = self._desk.request(core, self.multiplier)
        if self._owed:
            self.multiplier.compute(cube, self.problem, tile := self._owed.popleft(), False)
        else:
            tile = self._tile
        written = self.multiplier.sums.write(cube, self.problem, tile, sent)
        return self._conclude(core, output, sent, [written], is_sync, False, is_over=tile == self._tiles[-1])

    def iterate_all(self, core: Core, output: Output, is_sync: bool = True, replies: bool = False) -> None:
        self._start(core)
        if self._is_shared:
            return self._iterate_together(core, output, is_sync, replies)
        sent = self._output(core, output)
        parts = list(self._all_tiles(self._desk.request(core, self.multiplier), sent))
        return self._conclude(core, output, sent, parts, is_sync, replies)

    def _iterate_together(self, core: Core, output: Output, is_sync: bool, replies: bool) -> None:
        """The first vector core's request serves both, and waits until the second has come as far."""
        if not output.place.gm:
            raise KernelError("ascsim's Matmul shares both A and B between the vector cores only if C goes to GM")
        turns = core.shared.turns
        turns.signal(core.index, _TOGETHER)
        turns.wait(core.index, _TOGETHER)
        if core.sub_block:
            serving.send(core, self._channel, 1, PipeID.PIPE_MTE3)
        else:
            cube = self._desk.request(core, self.multiplier)
            serving.receive(cube, self._channel, 1)
            list(self._all_tiles(cube, output))
            for sub_block in range(2 * (is_sync or replies)):
                serving.send(cube, self._channel, sub_block, PipeID.PIPE_FIX)
            self._desk.finish(self.multiplier)
        turns.signal(core.index, _TOGETHER)
        turns.wait(core.index, _TOGETHER)
        if is_sync:
            self.wait_for_reply(core)

    def reply_only(self, core: Core, is_sync: bool) -> None:
        """IterateAll with fakeMsg, by which a core with no work keeps step with one that shares its operand."""
        if self._is_shared:
            raise KernelError("ascsim's Matmul does not take fakeMsg while it shares both A and B")
        self._desk.request(core, self.multiplier)
        self._reply(core)
        self._desk.finish(self.multiplier)
        if is_sync:
            self.wait_for_reply(core)

    def iterate_batch(
        self, core: Core, output: Output, batch: Batch, is_sync: bool = True, replies: bool = False
    ) -> None:
        self._start(core)
        sent = self._output(core, output)
        parts = list(self._all_products(self._desk.request(core, self.multiplier), sent, batch))
        self._conclude(core, output, sent, parts, is_sync, replies)

    def iterate_rounds(self, core: Core, rounds: int, batch: Batch, is_sync: bool, replies: bool) -> None:
        """IterateNBatch, whose results go to the workspace."""
        if self._workspace is None:
            raise KernelError("IterateNBatch writes to the Matmul's workspace. Call SetWorkspace first")
        self._start(core)
        output, cube = Output(self._workspace), self._desk.request(core, self.multiplier)
        written = (list(filter(None, self._all_products(cube, output, batch._replace(round=r)))) for r in range(rounds))
        results = (_Result(min(part.start for part in parts), parts) for parts in written)
        if is_sync or replies:
            self._results, self._is_async, self._replies = deque(results), True, 0
            self._conclude(core, output, output, [], is_sync, replies)
        else:
            self._keep(core, results)

    def _conclude(
        self,
        core: Core,
        asked: Output,
        sent: Output,
        parts: Sequence[Written | None],
        is_sync: bool,
        replies: bool,
        is_over: bool = True,
    ) -> None:
        """A result for UB is always waited for, since the client must copy it."""
        is_for_ub = asked.place.ref.memory == "UB"
        if is_sync or is_for_ub or replies:
            self._reply(core)
        if is_for_ub and replies and not is_sync:
            self._reply(core)
        if asked.place.ref.memory == "L1":
            hand_over(self._desk, Pipe.FIX, Pipe.MTE1)
        if is_over:
            self._desk.finish(self.multiplier)
        if is_sync or is_for_ub:
            self.wait_for_reply(core)
        if is_for_ub:
            self._bring_back(core, asked.place, sent.place, list(filter(None, parts)))
            self._desk.ring.give_back((self, "C"))

    def _bring_back(self, core: Core, tensor: Place, src: Place, parts: Sequence[Written]) -> None:
        if core.architecture.cube_reaches_ub:  # there the library has Fixpipe wait for V
            hand_over(core, Pipe.V, Pipe.MTE2)
        transit.copy_back(core, tensor, src, parts)
        hand_over(core, Pipe.MTE2, Pipe.V)

    def end(self, core: Core) -> None:
        if self._multiplier and not self._is_async:
            self._desk.note(core)
            self._desk.finish(self._multiplier)
