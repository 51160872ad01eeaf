"""Vector calls, as the core's mask and other modes make them."""

from typing import Any

from ascsim.isa.block_gather import GATHERB
from ascsim.isa.casts import CAST, is_scaled
from ascsim.isa.comparisons import COMPARE, REGISTER, SELECT, Comparison
from ascsim.isa.compound import ADD_DEQ_RELU
from ascsim.isa.enums import ReduceOrder, SelMode
from ascsim.isa.indexed import GATHER_MASK, SieveFields, Table, checked_places
from ascsim.isa.lanes import Mask, Strides
from ascsim.isa.lanewise import COPY, Record, Refs
from ascsim.isa.op import Op, Ref
from ascsim.isa.reductions import REDUCE_SUM
from ascsim.isa.shuffles import BRCB
from ascsim.program.opcode import Trait
from ascsim.recorder import masks, readings, reads
from ascsim.recorder.core import Core

Span = tuple[Mask | None, int | None, bool]
"""The mask or count, the repeats (None in the count form), and whether the call sets the mask."""


def lanewise(
    core: Core,
    op: Op,
    refs: Refs,
    span: Span,
    record: Record,
    more: tuple[Any, ...] = (),
    scalar: Any = None,
) -> None:
    """`more` is for the Op's encoder."""
    extent = (masks.comparison_extent if Trait.WRITES_BITS in op.traits else masks.extent)(core, op, *span)
    if op is ADD_DEQ_RELU or (op is CAST and is_scaled(refs[1].dtype, refs[0].dtype)):
        scalar = _deq_scale(core)
    elif op is SELECT and core.state.modes.has_compared:
        core.change_modes(has_compared=False)
    core.issue(op, (refs, extent, record, *more), None, scalar)


def compare_to_register(
    core: Core, sources: Refs, mask: Mask | None, sets_mask: bool, record: Record, comparison: Comparison
) -> None:
    core.issue(COMPARE, ((REGISTER, *sources), masks.extent(core, COMPARE, mask, 1, sets_mask), record, comparison))
    core.change_modes(has_compared=True)


def select_by_register(core: Core, refs: Refs, repeats: int, record: Record) -> None:
    if not core.state.modes.has_compared:
        core.report(
            "uninitialised-read",
            "select with no sel_mask reads the compare register, which no compare has written since the start, or "
            "since a select with a sel_mask took it. Call compare with no target just before.",
        )
    core.issue(
        SELECT, (refs, masks.extent(core, SELECT, None, repeats, False), record, REGISTER, SelMode.VSEL_CMPMASK_SPR)
    )


def copy(core: Core, refs: Refs, mask: Mask | None, repeats: int | None, record: Record, sets_mask: bool) -> None:
    """Unlike other calls, in counter mode it still repeats, and the mask counts the elements of one repeat."""
    if repeats is None and not core.architecture.loops_in_software:
        core.report("unsupported", f"{core.chip.name} has no count form of copy. Give it a mask and repeats.")
    rows = repeats if core.state.modes.counter_mode else None
    core.issue(COPY, (refs, masks.extent(core, COPY, mask, repeats, sets_mask), record, rows))


def _deq_scale(core: Core) -> float:
    if (scale := core.state.modes.deq_scale) is not None:
        return scale
    core.report(
        "uninitialised-read",
        "a cast from int32 to fp16 multiplies by the core's dequantisation scale, which this kernel has not set. "
        "Call set_deq_scale(1.0) first, or cast through fp32.",
    )
    return 1


def brcb(core: Core, dst: Ref, src: Ref, repeats: int, strides: Strides) -> None:
    if not core.architecture.loops_in_software:
        masks.reset(core, BRCB.name, mode_too=core.architecture.emulates_brcb_and_nd2nz)
    core.issue(BRCB, (dst, src, repeats, strides))


def reduce(
    core: Core,
    op: Op,
    refs: tuple[Ref | None, ...],
    mask: Mask | None,
    repeats: int | None,
    stride: int,
    with_index: bool,
    sets_mask: bool = True,
) -> None:
    """`refs` are the target, the source and the scratch."""
    is_one_instruction = op is REDUCE_SUM and repeats is None and core.architecture.count_sum == "in sequence"
    if is_one_instruction:  # the only form that heeds `sets_mask`
        extent = masks.extent(core, op, mask, repeats, sets_mask)
    else:
        extent = masks.routine_extent(core, op, mask, repeats)
    readings.keep_reduced(core, core.issue(op, (*refs, extent, stride, with_index)))


def reduce_groups(
    core: Core, op: Op, dst: Ref, src: Ref, span: Span, dst_stride: int, src_strides: Strides, order: ReduceOrder
) -> None:
    """A reduction over each pair, block or repeat."""
    args = dst, src, masks.extent(core, op, *span), dst_stride, src_strides, order
    readings.keep_reduced(core, core.issue(op, args))


def gather_blocks(core: Core, dst: Ref, src: Ref, offsets: Ref, repeats: int, strides: Strides) -> None:
    core.issue(GATHERB, (dst, src, offsets, repeats, strides))


def by_offsets(
    core: Core,
    op: Op,
    ordered: Ref,
    table: Table,
    offsets: Ref,
    mask: Mask | None,
    repeats: int | None,
    stride: int,
    sets_mask: bool = True,
) -> None:
    """Gather or Scatter. Even a timing-only run checks offsets that were copied in from a tensor that it can read."""
    extent = (
        masks.routine_extent(core, op, mask, repeats)
        if repeats is None
        else masks.extent(core, op, mask, repeats, sets_mask)
    )
    args = ordered, table, offsets, extent, stride
    if core.state.modes.holds_known_values and (number := core.number_of(op, args)) is not None:
        instruction = core.shared.instructions[number]
        if (known := reads.copied_in(core, instruction.srcs[1])) is not None:
            checked_places(instruction, known, core.report)
    core.issue(op, args)


def gather_mask(
    core: Core, dst: Ref, src: Ref, pattern: Ref | int, count: int | None, fields: SieveFields
) -> int | None:
    """How many elements it keeps, or None if that depends on values that this run does not have."""
    masks.reset(core, GATHER_MASK.name, mode_too=True)
    args = dst, src, pattern, count, fields
    number, kept = core.number_of(GATHER_MASK, args), core.issue(GATHER_MASK, args)
    return 0 if number is None else core.shared.instructions[number].params.kept if kept is None else int(kept)
