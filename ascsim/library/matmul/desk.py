"""What one vector core's Matmul objects share: its line to the cube core, and the memory that operands pass through.

The library's messages go through GM, or on the 950 through a buffer of their own. Here each is a flag between the two
cores, and scalar instructions on both.
"""

from typing import NamedTuple

from ascsim.base.arith import align_up
from ascsim.base.errors import KernelError
from ascsim.hardware.estimates import estimates
from ascsim.isa.architecture import Each
from ascsim.isa.copies import Bursts, Nd2NzFields
from ascsim.isa.enums import PipeID
from ascsim.isa.op import Op, Ref
from ascsim.isa.scalar import SCALAR_OPS
from ascsim.library.matmul import transit
from ascsim.library.matmul.multiplier import Multiplier
from ascsim.library.matmul.places import Place, load
from ascsim.library.matmul.station import Station
from ascsim.program.instruction import Pipe
from ascsim.program.pattern import BLOCK_BYTES
from ascsim.recorder import serving
from ascsim.recorder.core import Claim, Core
from ascsim.recorder.events import hand_over


class _Postage(NamedTuple):
    """Scalar instructions for one message."""

    client: int
    server: int


_OPS = estimates("matmul")
_POSTAGE = Each(
    _Postage(_OPS["message_client"], _OPS["message_server"]),
    v950=_Postage(_OPS["message_client_950"], _OPS["message_server_950"]),
)


class Desk(serving.Deputy):
    """It is also the cube core, as far as that works for this client."""

    def __init__(self, client: Core, workspace: Place | None) -> None:
        super().__init__(client)
        client.stands_in("Matmul's messages between cores")
        self.station, self.ring = Station(None), transit.Ring(client, workspace)
        self._busy: dict[Multiplier, None] = {}

    def note(self, client: Core) -> None:
        """A message that only changes a setting. The server is charged for it with the next request."""
        postage = _POSTAGE[self.architecture]
        client.issue(SCALAR_OPS, (postage.client,))
        self.at(client.site).issue(SCALAR_OPS, (postage.server,))

    def request(self, client: Core, multiplier: Multiplier | None) -> Core:
        """The cube core, once it has the message. That follows all that the client has stored to GM."""
        postage = _POSTAGE[self.architecture]
        client.issue(SCALAR_OPS, (postage.client,))
        serving.send(client, serving.REQUESTS, client.sub_block, PipeID.PIPE_MTE3)
        serving.receive(self.at(client.site), serving.REQUESTS, client.sub_block)
        self.issue(SCALAR_OPS, (postage.server,))
        if multiplier:
            self._busy[multiplier] = None
        return self

    def finish(self, multiplier: Multiplier) -> None:
        """Once no object is under way, the server may turn to the other client."""
        if multiplier in self._busy:
            multiplier.end(self)
            del self._busy[multiplier]
            self._rest()

    def _rest(self) -> None:
        if not self._busy:
            self.end_job()

    def leave(self) -> None:
        for multiplier in list(self._busy):
            self.finish(multiplier)

    def in_l1(self, client: Core, ref: Ref) -> Ref:
        """Where a client's TSCM tensor really lies. Each client has its own, from the top of L1 down."""
        buffer = ref.buffer
        if not buffer.is_sized:
            raise KernelError("a vector core must take its tensors in L1 from a TSCM queue")
        address = self.chip.l1_bytes - self.shared.vector_ratio * buffer.end + client.sub_block * buffer.nbytes
        own = self.at(buffer.site).claim(Claim(buffer.label, "L1", max(address, 0), buffer.nbytes, "tbuf"))
        if (missing := self.station.l1_end - address) > 0:
            message = f"L1 is {missing:,} bytes too small for Matmul's buffers and each vector core's '{buffer.label}'."
            client.report("l1-overflow", f"{message} Give the tiling less of L1, with SetBufferSpace.")
        self.at(client.site)
        return Ref(own, own.address + ref.address - buffer.address, ref.dtype)

    def copy_in(self, client: Core, op: Op, dst: Ref, src: Place, how: int | Bursts | Nd2NzFields) -> None:
        """A client's DataCopy to L1, which the server makes for it."""
        if not src.gm:
            src = self.stage(client, "TSCM", src._replace(nbytes=_bytes_read(src.ref, how)))
        load(self.request(client, None), op, self.in_l1(client, dst), src, how)
        hand_over(self, Pipe.MTE2, Pipe.MTE1)
        self._rest()

    def stage(self, client: Core, user: object, tensor: Place) -> Place:
        """A copy in GM of a tensor in UB."""
        copy = self.room_for(client, user, tensor)
        transit.copy_out(client, copy, tensor)
        return copy

    def room_for(self, client: Core, user: object, tensor: Place) -> Place:
        if self.architecture.cube_reaches_ub:
            client.stands_in("Matmul's path between UB and the cube core")
        return self.ring.take(user, tensor)


def desk_of(core: Core) -> Desk | None:
    """If this is a vector core that a cube core serves."""
    deputies = core.shared.deputies.get(core.index)
    return deputies[-1] if deputies else None


def _bytes_read(src: Ref, how: int | Bursts | Nd2NzFields) -> int:
    if isinstance(how, Bursts):
        return (how.number * (how.length + how.src_gap) - how.src_gap) * BLOCK_BYTES
    if isinstance(how, Nd2NzFields):
        how = (how.matrices - 1) * how.src_matrix_stride + (how.rows - 1) * how.src_pitch + how.columns
    return align_up(src.dtype.nbytes(how), BLOCK_BYTES)
