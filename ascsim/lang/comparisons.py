"""Compare, which writes a bit for each lane, and Select, which reads them: from a tensor, or from a register."""

from typing import Any

from ascsim.base.errors import KernelError
from ascsim.isa.comparisons import COMPARE, COMPARE_SCALAR, SELECT, Comparison
from ascsim.isa.enums import CMPMODE, SelMode
from ascsim.lang.modes import Mask, as_mask
from ascsim.lang.overloads import or_else
from ascsim.lang.params import BinaryRepeatParams
from ascsim.lang.tensors import LocalTensor
from ascsim.lang.tracer import here
from ascsim.lang.vector import coverage, issue_lanewise, refs_of, scalar_of
from ascsim.recorder import selections, vector


def _compare_to_register(
    src0: LocalTensor,
    src1: LocalTensor,
    cmp_mode: CMPMODE,
    mask: Mask,
    repeat_params: BinaryRepeatParams,
    is_set_mask: bool = True,
) -> None:
    sources, comparison = refs_of(COMPARE, (src0, src1)), Comparison(CMPMODE(cmp_mode))
    vector.compare_to_register(here(), sources, as_mask(mask), is_set_mask, repeat_params.values(), comparison)


def _has_two_tensors(*args: Any, **kwargs: Any) -> bool:
    tensors = sum(isinstance(arg, LocalTensor) for arg in (*args, *kwargs.values()))
    return tensors == 2 and "dst" not in kwargs and all(isinstance(arg, CMPMODE) for arg in args[2:3])


@or_else(_compare_to_register, _has_two_tensors)
def compare(
    dst: LocalTensor, src0: LocalTensor, src1: LocalTensor, cmp_mode: CMPMODE, *args: Any, **kwargs: Any
) -> None:
    """Write one bit per lane. `compare(src0, src1, cmp_mode, mask, repeat_params)` writes to a register."""
    issue_lanewise(COMPARE, (dst, src0, src1), *args, more=(Comparison(CMPMODE(cmp_mode)),), **kwargs)


def compare_scalar(
    dst: LocalTensor,
    src0: Any,
    src1: Any = None,
    cmp_mode: CMPMODE = CMPMODE.EQ,
    *args: Any,
    scalar_tensor_index: int = 1,
    **kwargs: Any,
) -> None:
    """Write one bit per lane of src0, against the scalar src1.

    On the 950 the scalar may come first, or be the first element of the tensor that `scalar_tensor_index` picks.
    """
    scalar, mode = kwargs.pop("src1_scalar", src1), CMPMODE(cmp_mode)
    if not isinstance(scalar, LocalTensor):
        issue_lanewise(COMPARE_SCALAR, (dst, src0), *args, scalar=scalar, more=(Comparison(mode),), **kwargs)
        return
    tensor, other, is_first = _tensor_and_scalar(src0, scalar, scalar_tensor_index)
    refs = refs_of(COMPARE_SCALAR, (dst, tensor))
    selections.compare_any_scalar(here(), refs, other, is_first, mode, *coverage(*args, **kwargs))


def _tensor_and_scalar(src0: Any, src1: LocalTensor, scalar_tensor_index: int | None) -> tuple[LocalTensor, Any, bool]:
    """And whether the scalar stands first."""
    is_first = scalar_tensor_index == 0 or not isinstance(src0, LocalTensor)
    return (src1, scalar_of(src0), True) if is_first else (src0, src1.ref, False)


def set_cmp_mask(src: LocalTensor) -> None:
    """Load the compare register with 16 bytes: bits, a scalar or an address, as the next select needs."""
    selections.set_cmp_mask(here(), src.ref)


def get_cmp_mask(dst: LocalTensor) -> None:
    """Store the 16 bytes of the compare register."""
    selections.get_cmp_mask(here(), dst.ref)


def _select_by_register(
    dst: LocalTensor,
    src0: LocalTensor,
    src1: LocalTensor | None = None,
    repeat_times: int = 1,
    repeat_params: BinaryRepeatParams | None = None,
    sel_mode: SelMode | None = None,
    sel_mask: LocalTensor | None = None,
) -> None:
    tensors = tuple(tensor for tensor in (dst, sel_mask, src0, src1) if tensor is not None)
    if len(tensors) != 3:
        raise KernelError("with no mask, select takes dst, src0 and src1, or else dst, sel_mask and src0")
    refs, record = refs_of(SELECT, tensors), repeat_params.values() if repeat_params else None
    if sel_mode == SelMode.VSEL_CMPMASK_SPR:
        vector.select_by_register(here(), refs, repeat_times, record)
    elif sel_mode == SelMode.VSEL_TENSOR_TENSOR_MODE:
        selections.select_by_address(here(), refs, repeat_times, record)
    else:
        selections.select_scalar_in_register(here(), refs[0], refs[1], refs[2], repeat_times, record)


def _has_no_mask(*args: Any, **kwargs: Any) -> bool:
    """The other forms have four operands, and the repeat record no sooner than in the eighth place."""
    operands = len(args) + len(kwargs.keys() & {"dst", "sel_mask", "src0", "src1"})
    return (operands == 3 and "repeat_params" in kwargs) or any(isinstance(arg, BinaryRepeatParams) for arg in args[:5])


@or_else(_select_by_register, _has_no_mask)
def select(
    dst: LocalTensor,
    sel_mask: LocalTensor,
    src0: Any,
    src1: Any,
    sel_mode: SelMode,
    *args: Any,
    scalar_tensor_index: int | None = None,
    **kwargs: Any,
) -> None:
    """src0 where the mask's bit is set, and elsewhere src1, which is a tensor or a scalar.

    `select(dst, src0, src1, repeat_times, repeat_params, SelMode.VSEL_CMPMASK_SPR)` takes the bits from the register.
    With VSEL_TENSOR_TENSOR_MODE the register holds their address, and in
    `select(dst, sel_mask, src0, repeat_times, repeat_params)` it holds the scalar.

    On the 950 the scalar may come first, or be the first element of the tensor that `scalar_tensor_index` picks.
    """
    if isinstance(src1, LocalTensor) and (scalar_tensor_index is not None or not isinstance(src0, LocalTensor)):
        tensor, scalar, is_first = _tensor_and_scalar(src0, src1, scalar_tensor_index)
        refs = refs_of(SELECT, (dst, tensor))
        selections.select_any_scalar(here(), refs, sel_mask.ref, scalar, is_first, *coverage(*args, **kwargs))
    elif isinstance(src1, LocalTensor):
        issue_lanewise(SELECT, (dst, src0, src1), *args, more=(sel_mask.ref, sel_mode), **kwargs)
    else:
        issue_lanewise(SELECT, (dst, src0), *args, scalar=src1, more=(sel_mask.ref, sel_mode), **kwargs)
