"""Which form a Matmul object takes on a core, and REGIST_MATMUL_OBJ."""

from collections.abc import Sequence
from typing import NamedTuple

from ascsim.base.errors import KernelError
from ascsim.isa.enums import PipeID
from ascsim.isa.op import Ref
from ascsim.library.matmul.batches import Batch
from ascsim.library.matmul.client import Client
from ascsim.library.matmul.config import Declaration
from ascsim.library.matmul.cube_tiling import TCubeTiling
from ascsim.library.matmul.desk import Desk
from ascsim.library.matmul.direct import Matmul
from ascsim.library.matmul.places import Place
from ascsim.library.matmul.station import station_of
from ascsim.library.matmul.sums import Output
from ascsim.recorder import serving, sync
from ascsim.recorder.allocator import Allocator
from ascsim.recorder.core import Core

_READY = serving.REQUESTS + 1  # the channel on which the server says that it has started
_OPERANDS_STORED = 9  # the cross-core flag that the library takes for that


class _Unserved(Matmul):
    """One that is to be a client, before it is registered. On the cube core it stays so, and does nothing."""

    def init(self, core: Core, pipe: Allocator, tiling: TCubeTiling) -> None:
        self._check(core)

    def _reachable(self, core: Core, name: str, place: Place) -> Place:
        return place

    def iterate(self, core: Core, adds: bool, is_sync: bool = True, target: Ref | None = None) -> bool:
        self._check(core)
        return False

    def iterate_all(self, core: Core, output: Output, is_sync: bool = True, replies: bool = False) -> None:
        self._check(core)

    def iterate_batch(
        self, core: Core, output: Output, batch: Batch, is_sync: bool = True, replies: bool = False
    ) -> None:
        self._check(core)

    def wait_for_reply(self, core: Core) -> None:
        self._check(core)

    def _check(self, core: Core) -> None:
        if core.kind == "AIV" or core.index not in core.shared.desks:
            raise KernelError(
                "this Matmul is a client, and nothing serves it. Call REGIST_MATMUL_OBJ first. For the cube core to "
                "call it directly, define ASCENDC_CUBE_ONLY or use MatmulImpl"
            )


class _DualMaster(Matmul):
    """Both kinds of core run the kernel, and only flags pass between them."""

    def __init__(self, core: Core, declared: Declaration, flag_id: int) -> None:
        super().__init__(core, declared)
        self._flag_id = flag_id

    def iterate_all(self, core: Core, output: Output, is_sync: bool = True, replies: bool = False) -> None:
        if core.kind == "AIV":
            sync.set_across(core, _OPERANDS_STORED, 2, PipeID.PIPE_MTE3)
            return self.wait_for_reply(core) if is_sync else None
        sync.wait_across(core, _OPERANDS_STORED)
        super().iterate_all(core, output)
        if is_sync or replies:
            sync.set_across(core, self._flag_id, 2, PipeID.PIPE_FIX)
        return self.end(core)

    def wait_for_reply(self, core: Core) -> None:
        if core.kind == "AIV":
            sync.wait_across(core, self._flag_id)


def declare(core: Core, declared: Declaration, is_client: bool) -> Matmul:
    """With no vector cores of their own to post requests, even a client is called directly."""
    if is_client:
        core.shared.needs_both_kinds()
    return (_Unserved if is_client and core.shared.vector_ratio and core.chip.split_cores else Matmul)(core, declared)


class Enrolled(NamedTuple):
    objects: Sequence[Matmul]
    leaves: bool  # whether this core returns from the function that registers them


def enrol(
    core: Core, pipe: Allocator, workspace: Place | None, given: Sequence[tuple[Matmul, TCubeTiling | None]]
) -> Enrolled:
    objects = [matmul for matmul, _ in given]
    if not any(isinstance(each, _Unserved | Client | _DualMaster) for each in objects):
        if core.kind == "AIV":
            core.meet_foreign("Matmul")
        return _initialised(core, pipe, objects, given, leaves=core.kind == "AIV")
    if not core.shared.is_mixed:
        raise KernelError(f"Matmul needs a cube core, and this kernel is {core.shared.kernel_type.name}")
    if objects[0].declared.config.enable_mix_dual_master:
        masters = [_DualMaster(core, each.declared, place) for place, each in enumerate(objects)]
        return _initialised(core, pipe, masters, given, leaves=False)
    if core.kind == "AIC":
        _serve(core, pipe)
        return Enrolled(objects, leaves=True)
    desk = Desk(core, workspace)
    clients = [Client(core, each.declared, desk, _READY + 1 + place) for place, each in enumerate(objects)]
    for client, (_, tiling) in zip(clients, given, strict=True):
        if tiling:
            client.set_up(core, tiling)
    serving.receive(core, _READY, core.sub_block)
    return Enrolled(clients, leaves=False)


def _initialised(
    core: Core,
    pipe: Allocator,
    objects: Sequence[Matmul],
    given: Sequence[tuple[Matmul, TCubeTiling | None]],
    leaves: bool,
) -> Enrolled:
    for matmul, (_, tiling) in zip(objects, given, strict=True):
        if tiling:
            matmul.init(core, pipe, tiling)
    return Enrolled(objects, leaves)


def _serve(core: Core, pipe: Allocator) -> None:
    station_of(core, pipe)  # whose flags the deputies use
    for sub_block in range(core.shared.vector_ratio):
        serving.send(core, _READY, sub_block, PipeID.PIPE_MTE3)
    serving.open_desk(core)
