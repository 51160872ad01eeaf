"""The bias of one tile, on its way through L1 to the bias table."""

from ascsim.base.arith import align_up, ceildiv
from ascsim.isa.copies import Bursts, plain_copy
from ascsim.library.matmul.config import Declaration
from ascsim.library.matmul.places import Place, load_row, start_of
from ascsim.library.matmul.station import BIAS_ID, EMPTIED, FILLED, Plot, bring_in
from ascsim.recorder import moves
from ascsim.recorder.core import Core
from ascsim.recorder.events import set_flag, wait_flag
from ascsim.recorder.positions import TPosition


class Bias:
    def __init__(self, plot: Plot, declared: Declaration, base_n: int) -> None:
        nbytes, ends = align_up(declared.bias.dtype.nbytes(base_n), 64), (TPosition.GM, TPosition.C1)
        self._queue = None if declared.bias.memory == "L1" else plot.queue("bias", ends, 1, nbytes)
        table = plot.fixed("bias table", "BT", 0, nbytes * 32 // declared.bias.dtype.bits)
        self._table = start_of(table, declared.sum_type)
        self._buffers = [table, *(self._queue.buffers if self._queue else ())]
        for buffer in self._buffers:
            plot.set_aside(buffer)

    def claim(self, core: Core) -> None:
        for buffer in self._buffers:
            bring_in(core, buffer)

    def load(self, core: Core, bias: Place, n: int) -> None:
        """To the start of the bias table, which the caller gives back by its flag."""
        src, unit = bias.ref, core.architecture.bias_unit_bytes
        if self._queue:
            src = start_of(self._queue.alloc(core), src.dtype)
            load_row(core, src, bias, n)
            self._queue.enque(core, src.buffer)
            self._queue.deque(core)
        wait_flag(core, EMPTIED, BIAS_ID)
        bursts = Bursts(1, ceildiv(src.dtype.nbytes(align_up(n, 16)), unit), 0, 0)
        moves.copy(core, plain_copy(self._table, src), self._table, src, None, (bursts,))
        set_flag(core, FILLED, BIAS_ID)
        wait_flag(core, FILLED, BIAS_ID)
        if self._queue:
            self._queue.free(core, src.buffer)
