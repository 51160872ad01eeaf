"""Sorts and merges, which neither read nor change the core's mask."""

from ascsim.isa.lanewise import Refs
from ascsim.isa.op import Op, Ref
from ascsim.isa.proposals import MRG_SORT4, PROPOSAL_CONCAT, PROPOSAL_EXTRACT, RP_SORT16
from ascsim.isa.sorting import MERGED_LISTS, MRG_SORT, SORT32, MergeFields
from ascsim.program.instruction import Pipe
from ascsim.recorder import readings
from ascsim.recorder.core import Core
from ascsim.recorder.events import hand_over


def sort32(core: Core, dst: Ref, scores: Ref, indices: Ref, repeats: int) -> None:
    core.issue(SORT32, (dst, scores, indices, repeats))


def proposal_concat(core: Core, dst: Ref, src: Ref, repeats: int, place: int) -> None:
    core.issue(PROPOSAL_CONCAT, (dst, src, repeats, place))


def proposal_extract(core: Core, dst: Ref, src: Ref, repeats: int, place: int) -> None:
    core.issue(PROPOSAL_EXTRACT, (dst, src, repeats, place))


def rp_sort16(core: Core, dst: Ref, src: Ref, repeats: int) -> None:
    core.issue(RP_SORT16, (dst, src, repeats))


def own_merge(core: Core) -> Op:
    """The one that this chip has."""
    return MRG_SORT4 if core.architecture.sorts_proposals else MRG_SORT


def merge(core: Core, op: Op, dst: Ref, lists: Refs, fields: MergeFields) -> None:
    """There are always four `lists`. Any tensor will do for one that takes no part."""
    taken = core.issue(op, (dst, lists, fields))
    readings.keep(core, has_suspended=bool(fields.suspends), merged=taken if fields.suspends else None)


def merged_counts(core: Core) -> tuple[int, ...] | None:
    """The records that the last merge took from each list, or None if this run does not have them."""
    registers = core.state.modes.vector_registers
    hand_over(core, Pipe.V, Pipe.S)
    if not registers.has_suspended:
        message = "get_mrg_sort_result has counts only after a mrg_sort with if_exhausted_suspension. Set that."
        core.report("uninitialised-read", message)
    elif core.shared.machine is None:
        return None
    return registers.merged or (0,) * MERGED_LISTS
