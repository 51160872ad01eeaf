"""The compiler's intrinsics that rely on a register where the basic API passes an argument."""

from ascsim.ascendc.calls.bench import Bench, Effect, Reply, handles
from ascsim.base.dtypes import uint64
from ascsim.isa.indexed import GATHER, SieveFields, Table
from ascsim.isa.op import Ref
from ascsim.recorder import masks, vector
from ascsim.recorder.core import Core
from ascsim.recorder.state import PadBits

_COUNT = "the count of vreducev2"


@handles()
def set_mov_pad_val(bench: Bench, word: int) -> None:
    bench.core.change_modes(pad_value=PadBits(word))


@handles()
def vreducev2(bench: Bench, dst: Ref, src: Ref, pattern: Ref | int, fields: tuple[int, ...]) -> Reply:
    """Unlike GatherMask, it leaves the mask and its mode as they were."""
    core = bench.core
    modes = core.state.modes
    kept = vector.gather_mask(core, dst, src, pattern, masks.count_in_force(core), SieveFields(*fields))
    core.set_modes(modes._replace(kept_count=kept))
    return bench.value(kept or 0, uint64, _COUNT)


@handles()
def get_rsvd_cnt(bench: Bench) -> Reply:
    return bench.value(bench.core.state.modes.kept_count, uint64, _COUNT)


@handles(effect=Effect.EACH_TIME)
def vgather(bench: Bench, dst: Ref, offsets: Ref, start: Ref, stride: int, repeats: int) -> None:
    core = bench.core
    vector.by_offsets(core, GATHER, dst, _table_at(core, start), offsets, None, repeats, stride, sets_mask=False)


def _table_at(core: Core, start: Ref) -> Table:
    """From a bare address to the end of the newest buffer that holds it."""
    holders = (b for b in reversed(core.buffers) if b.memory == "UB" and b.address <= start.address < b.end)
    buffer = next((each for each in holders if each.kind in ("queue", "tbuf", "static")), start.buffer)
    size = (buffer.end_within(core.chip.ub_bytes) - start.address) // start.dtype.sizeof()
    return Table(start._replace(buffer=buffer), size, 0)
