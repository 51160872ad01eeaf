"""The compare register, and the 950's calls whose scalar lies in a tensor or stands first."""

from typing import Any

from ascsim.base.errors import KernelError
from ascsim.isa.comparisons import COMPARE_SCALAR, REGISTER, SELECT, Comparison
from ascsim.isa.enums import CMPMODE
from ascsim.isa.lanewise import ADDS, DUPLICATE, MAXS, MINS, MULS, Record, Refs
from ascsim.isa.op import Op, Ref
from ascsim.isa.selections import GET_CMP_MASK, SELECT_BY_ADDRESS, SELECT_SCALAR, SET_CMP_MASK, Selection
from ascsim.recorder import masks, sync, vector
from ascsim.recorder.core import Core

TAKE_ANY_SCALAR = frozenset({ADDS, MULS, MAXS, MINS, DUPLICATE})
_MIRRORED = {CMPMODE.LT: CMPMODE.GT, CMPMODE.GT: CMPMODE.LT, CMPMODE.LE: CMPMODE.GE, CMPMODE.GE: CMPMODE.LE}


def set_cmp_mask(core: Core, src: Ref) -> None:
    _move(core, SET_CMP_MASK, REGISTER, src)
    core.change_modes(has_compared=True)


def get_cmp_mask(core: Core, dst: Ref) -> None:
    _check_register(core, GET_CMP_MASK.name, "compare with no target")
    _move(core, GET_CMP_MASK, dst, REGISTER)


def _move(core: Core, op: Op, dst: Ref, src: Ref) -> None:
    """The 950's library keeps the register in a variable, and so puts a barrier on all pipes on either side."""
    if is_emulated := core.architecture.emulates_compare_register:
        sync.drain(core)
    core.issue(op, (dst, src))
    if is_emulated:
        sync.drain(core)


def _check_register(core: Core, reader: str, writer: str) -> None:
    if not core.state.modes.has_compared:
        message = f"{reader} reads the compare register, which nothing has written since the start, or since a select"
        core.report("uninitialised-read", f"{message} with a sel_mask took it. Call {writer} just before.")


def select_scalar_in_register(core: Core, dst: Ref, selector: Ref, src: Ref, repeats: int, record: Record) -> None:
    _check_register(core, "select with no src1", SET_CMP_MASK.name)
    extent, element = masks.extent(core, SELECT, None, repeats, False), REGISTER._replace(dtype=dst.dtype)
    core.issue(SELECT_SCALAR, ((dst, src), extent, record, selector, element, Selection(False)))


def select_by_address(core: Core, refs: Refs, repeats: int, record: Record) -> None:
    _check_register(core, "select with no sel_mask", SET_CMP_MASK.name)
    core.issue(SELECT_BY_ADDRESS, (refs, masks.extent(core, SELECT, None, repeats, False), record))


def with_any_scalar(core: Core, op: Op, refs: Refs, scalar: Any, span: vector.Span, record: Record) -> None:
    """`scalar` is a number, or a Ref that gives its first element. The order of the operands makes no difference."""
    if op not in TAKE_ANY_SCALAR:
        raise KernelError(f"{op} takes a scalar, not a tensor. Read one with get_value.")
    _lanewise(core, op, refs, scalar, span, record)


def compare_any_scalar(
    core: Core, refs: Refs, scalar: Any, scalar_first: bool, mode: CMPMODE, span: vector.Span, record: Record
) -> None:
    """`refs` are the target and the tensor, and `scalar` is as in `with_any_scalar`."""
    mode = _MIRRORED.get(mode, mode) if scalar_first else mode
    _lanewise(core, COMPARE_SCALAR, refs, scalar, span, record, Comparison(CMPMODE(mode)))


def select_any_scalar(
    core: Core, refs: Refs, selector: Ref, scalar: Any, scalar_first: bool, span: vector.Span, record: Record
) -> None:
    """`refs` are the target and the tensor. `record` is binary, and has the tensor's strides where it stands."""
    _check_chip(core, SELECT)
    if record and scalar_first:
        record = record[0], record[2], record[1], record[3], record[5], record[4]
    element = scalar if isinstance(scalar, Ref) else None
    more = selector, element, Selection(bool(scalar_first))
    vector.lanewise(core, SELECT_SCALAR, refs, span, record, more, None if element else scalar)


def _lanewise(core: Core, op: Op, refs: Refs, scalar: Any, span: vector.Span, record: Record, *more: Any) -> None:
    _check_chip(core, op)
    if isinstance(scalar, Ref):
        refs, scalar = (*refs, scalar), None
    vector.lanewise(core, op, refs, span, record, more, scalar)


def _check_chip(core: Core, op: Op) -> None:
    if not core.architecture.takes_any_scalar:
        message = f"on {core.chip.name} the scalar of {op} is a number, and comes last. Read one with get_value."
        core.report("unsupported", message)
