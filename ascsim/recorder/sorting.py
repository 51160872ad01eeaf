"""Sort32 and MrgSort, which neither read nor change the core's mask."""

from ascsim.isa.lanewise import Refs
from ascsim.isa.op import Ref
from ascsim.isa.sorting import MERGED_LISTS, MRG_SORT, SORT32, MergeFields
from ascsim.program.instruction import Pipe
from ascsim.recorder import readings
from ascsim.recorder.core import Core


def sort32(core: Core, dst: Ref, scores: Ref, indices: Ref, repeats: int) -> None:
    core.issue(SORT32, (dst, scores, indices, repeats))


def merge(core: Core, dst: Ref, lists: Refs, fields: MergeFields) -> None:
    """There are always four `lists`. Any tensor will do for one that takes no part."""
    taken = core.issue(MRG_SORT, (dst, lists, fields))
    readings.keep(core, has_suspended=bool(fields.suspends), merged=taken if fields.suspends else None)


def merged_counts(core: Core) -> tuple[int, ...] | None:
    """The records that the last merge took from each list, or None if this run does not have them."""
    registers = core.state.modes.vector_registers
    readings.hand_over(core, Pipe.V, Pipe.S)
    if not registers.has_suspended:
        message = "get_mrg_sort_result has counts only after a mrg_sort with if_exhausted_suspension. Set that."
        core.report("uninitialised-read", message)
    elif core.shared.machine is None:
        return None
    return registers.merged or (0,) * MERGED_LISTS
