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
from ascsim.lang.vector import issue_lanewise, refs_of
from ascsim.recorder import vector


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
    dst: LocalTensor, src0: LocalTensor, src1: Any = None, cmp_mode: CMPMODE = CMPMODE.EQ, *args: Any, **kwargs: Any
) -> None:
    scalar = kwargs.pop("src1_scalar", src1)
    issue_lanewise(COMPARE_SCALAR, (dst, src0), *args, scalar=scalar, more=(Comparison(CMPMODE(cmp_mode)),), **kwargs)


def _select_by_register(
    dst: LocalTensor,
    src0: LocalTensor,
    src1: LocalTensor | None = None,
    repeat_times: int = 1,
    repeat_params: BinaryRepeatParams | None = None,
    sel_mode: SelMode | None = None,
    sel_mask: LocalTensor | None = None,
) -> None:
    if sel_mode != SelMode.VSEL_CMPMASK_SPR or src1 is None or sel_mask is not None:
        raise KernelError(
            "this form of select takes a scalar or an address from set_cmp_mask, which ascsim does not have. "
            "Use select(dst, sel_mask, src0, src1, sel_mode, mask, repeat_times, repeat_params)."
        )
    record = repeat_params.values() if repeat_params else None
    vector.select_by_register(here(), refs_of(SELECT, (dst, src0, src1)), repeat_times, record)


def _has_no_mask(*args: Any, **kwargs: Any) -> bool:
    """The other forms have four operands, and the repeat record no sooner than in the eighth place."""
    operands = len(args) + len(kwargs.keys() & {"dst", "sel_mask", "src0", "src1"})
    return (operands == 3 and "repeat_params" in kwargs) or any(isinstance(arg, BinaryRepeatParams) for arg in args[:5])


@or_else(_select_by_register, _has_no_mask)
def select(
    dst: LocalTensor, sel_mask: LocalTensor, src0: LocalTensor, src1: Any, sel_mode: SelMode, *args: Any, **kwargs: Any
) -> None:
    """src0 where the mask's bit is set, and elsewhere src1, which is a tensor or a scalar.

    `select(dst, src0, src1, repeat_times, repeat_params, SelMode.VSEL_CMPMASK_SPR)` takes the bits from the register.
    """
    if isinstance(src1, LocalTensor):
        issue_lanewise(SELECT, (dst, src0, src1), *args, more=(sel_mask.ref, sel_mode), **kwargs)
    else:
        issue_lanewise(SELECT, (dst, src0), *args, scalar=src1, more=(sel_mask.ref, sel_mode), **kwargs)
