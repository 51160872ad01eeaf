"""The cube chain: L1 to L0, the multiply, and the write-out. isa/cube.py describes the layouts."""

from ascsim.base.errors import KernelError
from ascsim.isa import loads
from ascsim.isa.cube import MmadFields
from ascsim.isa.write_out import FixpipeFields
from ascsim.lang.copies import Tensor, issue_copy, sides
from ascsim.lang.params import FixpipeParamsV220, LoadData2DParams, LoadData2dTransposeParams, MmadParams
from ascsim.lang.tensors import GlobalTensor, LocalTensor
from ascsim.lang.tracer import here
from ascsim.recorder import unit_flags


def load_data(dst: LocalTensor, src: Tensor, params: LoadData2DParams) -> None:
    """Move whole fractals, each optionally transposed."""
    issue_copy(loads.LOAD_DATA, dst, src, loads.LoadDataFields(*params.values()))


def load_data_with_transpose(dst: LocalTensor, src: LocalTensor, params: LoadData2dTransposeParams) -> None:
    """Move squares from L1 to L0, each transposed: 16 x 16 elements, or 32 x 32 of an 8-bit type."""
    if not isinstance(params, LoadData2dTransposeParams):
        raise KernelError(f"load_data_with_transpose takes LoadData2dTransposeParams, not {type(params).__name__}")
    issue_copy(loads.LOAD_DATA_WITH_TRANSPOSE, dst, src, loads.SquareFields(*params.values()))


def load_tile(dst: LocalTensor, src: LocalTensor, rows: int, k: int, src_rows: int, transposed: bool = False) -> None:
    """Ours: move `rows` x `k` of an NZ matrix in L1 to L0A or L0B in one instruction. `rows` is m or n.

    The matrix in L1 is `src_rows` high. It has k along its width, or down its height if `transposed`.
    """
    issue_copy(loads.LOAD_TILE, dst, src, rows, k, src_rows, transposed)


def copy_scales(dst: LocalTensor, src: GlobalTensor, rows: int, width: int, src_pitch: int) -> None:
    """Ours: copy `rows` x `width` MX scale bytes from GM to L1, where the rows lie packed."""
    issue_copy(loads.COPY_SCALES, dst, src, rows, width, src_pitch)


def load_scales(dst: LocalTensor, src: LocalTensor, rows: int, k: int, src_pitch: int) -> None:
    """Ours: move the scales of `rows` x `k` from L1 to the scale buffer that goes with `dst` in L0A or L0B."""
    issue_copy(loads.LOAD_SCALES, dst, src, rows, k, src_pitch)


def mmad(
    dst: LocalTensor,
    fm: LocalTensor,
    filter: LocalTensor,
    bias: LocalTensor | MmadParams | None = None,
    params: MmadParams | None = None,
) -> None:
    """dst = fm x filter, starting from zero, from the old dst, or from a bias row."""
    if isinstance(bias, MmadParams):
        bias, params = None, bias
    if params is None:
        raise KernelError("mmad needs MmadParams")
    unit_flags.mmad(here(), dst.ref, fm.ref, filter.ref, bias.ref if bias else None, MmadFields(*params.values()))


def fixpipe(dst: GlobalTensor, src: LocalTensor, params: FixpipeParamsV220, scales: LocalTensor | None = None) -> None:
    """Write L0C out row-major, converted to the type of `dst`. Ours: `scales` in L1 multiply its columns."""
    unit_flags.fixpipe(here(), *sides(dst, src), scales.ref if scales else None, FixpipeFields(*params.values()))
