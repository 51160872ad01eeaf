"""CastDeq, and the forms of SetDeqScale that serve it."""

from collections.abc import Sequence

from ascsim.base.dtypes import uint64
from ascsim.base.errors import KernelError
from ascsim.isa.casts import CAST, Rounding, is_scaled
from ascsim.isa.dequantise import CAST_DEQ, LANES_IN_A_BLOCK, Dequantiser
from ascsim.isa.enums import RoundMode
from ascsim.isa.lanewise import Record, Refs
from ascsim.isa.op import Ref
from ascsim.isa.scalar import SET_VALUE
from ascsim.recorder import readings, vector
from ascsim.recorder.core import Core

_UNIT = Dequantiser(1, 0, True)


def set_dequantiser(core: Core, dequantiser: Dequantiser) -> None:
    readings.keep(core, dequantiser=_word(core, dequantiser))


def set_dequantisers(core: Core, table: Ref, dequantisers: Sequence[Dequantiser]) -> None:
    """One for each lane of a block. The scalar pipe writes them to the `table`."""
    if len(dequantisers) != LANES_IN_A_BLOCK:
        raise KernelError(f"set_deq_scale takes lists of {LANES_IN_A_BLOCK}, not of {len(dequantisers)}")
    for lane, each in enumerate(dequantisers):
        core.issue(SET_VALUE, (Ref(table.buffer, table.address + 8 * lane, uint64),), None, _word(core, each))
    readings.keep(core, dequantiser=table)


def _word(core: Core, dequantiser: Dequantiser) -> int:
    """A timing-only run needs to know only that it is set."""
    return dequantiser.word if core.shared.machine else 0


def cast_deq(core: Core, refs: Refs, span: vector.Span, record: Record, by_lane: bool, high_half: bool) -> None:
    if is_scaled(refs[1].dtype, refs[0].dtype):
        vector.lanewise(core, CAST, refs, span, record, (Rounding(RoundMode.CAST_RINT),))
        return
    setting = core.state.modes.vector_registers.dequantiser
    if setting is None or isinstance(setting, Ref) != bool(by_lane):
        arguments = "vdeq, vdeq_info" if by_lane else "scale, offset, sign_mode"
        message = f"cast_deq with is_vec_deq={bool(by_lane)} has no scale. Call set_deq_scale({arguments}) first."
        core.report("uninitialised-read", message)
        setting = _UNIT.word
    table, word = (setting, None) if isinstance(setting, Ref) else (None, setting)
    vector.lanewise(core, CAST_DEQ, refs, span, record, (bool(high_half), table), word)
