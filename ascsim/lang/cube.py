"""The cube chain: L1 to L0, the multiply, and the write-out. docs/cube.md describes the layouts."""

from ascsim.base.errors import KernelError
from ascsim.isa import block_loads, loads
from ascsim.isa.copies import Bursts
from ascsim.isa.cube import MmadFields
from ascsim.isa.fills import FillFields
from ascsim.isa.fixpipe_buffer import LOAD_FIXPIPE_BUFFER
from ascsim.isa.sums import BROADCAST_TO_L0C
from ascsim.isa.write_out_layouts import FixpipeFields
from ascsim.lang.copies import Tensor, issue_copy, sides
from ascsim.lang.cube_params import (
    CFG_ROW_MAJOR,
    DataCopyCO12DstParams,
    FixpipeConfig,
    FixpipeParamsArch3510,
    InitConstValueParams,
    IsResetLoad3dConfig,
    LoadData2DParamsV2,
    LoadData2dTransposeParamsV2,
    LoadData3DParamsV2,
    LoadData3DParamsV2Pro,
    Nz2DnParams,
)
from ascsim.lang.cube_registers import bits_of, four_pads
from ascsim.lang.params import (
    DataCopyParams,
    FixpipeParamsV220,
    LoadData2DParams,
    LoadData2dTransposeParams,
    MmadParams,
)
from ascsim.lang.tensors import GlobalTensor, LocalTensor
from ascsim.lang.tracer import here
from ascsim.recorder import cube_moves, unit_flags

_SETS_BOTH = IsResetLoad3dConfig()


def load_data(
    dst: LocalTensor,
    src: Tensor,
    params: LoadData2DParams | LoadData2DParamsV2 | LoadData3DParamsV2 | LoadData3DParamsV2Pro,
    config: IsResetLoad3dConfig = _SETS_BOTH,
) -> None:
    """Move whole fractals, each optionally transposed, or with a 3D record unroll a feature map into them."""
    if isinstance(params, LoadData2DParamsV2):
        issue_copy(block_loads.LOAD_DATA_V2, dst, src, block_loads.BlockFields(*params.values()))
    elif isinstance(params, LoadData3DParamsV2):
        cube_moves.load_3d(here(), dst.ref, src.ref, _fields_3d(params, src), *config)
    elif isinstance(params, LoadData3DParamsV2Pro):
        cube_moves.load_3d_pro(here(), dst.ref, src.ref, cube_moves.Load3dProFields(*params.values()))
    else:
        issue_copy(loads.LOAD_DATA, dst, src, loads.LoadDataFields(*params.values()))


def load_data_with_stride(
    dst: LocalTensor, src: LocalTensor, params: LoadData3DParamsV2, config: IsResetLoad3dConfig = _SETS_BOTH
) -> None:
    """Unroll a feature map, at the dst_stride that set_load_data_repeat_with_stride gave."""
    cube_moves.load_3d(here(), dst.ref, src.ref, _fields_3d(params, src), *config, with_stride=True)


def _fields_3d(params: LoadData3DParamsV2, src: Tensor) -> cube_moves.Load3dFields:
    fields = cube_moves.Load3dFields._make((*four_pads(params.pad_list), *params.values()[1:]))
    return fields._replace(padding_bits=bits_of(params.pad_value, src.ref.dtype))


def load_data_with_transpose(
    dst: LocalTensor, src: LocalTensor, params: LoadData2dTransposeParams | LoadData2dTransposeParamsV2
) -> None:
    """Move squares from L1 to L0, each transposed: 16 x 16 elements, 32 x 32 of an 8-bit type or 64 x 64 of int4."""
    if isinstance(params, LoadData2dTransposeParamsV2):
        issue_copy(block_loads.LOAD_DATA_WITH_TRANSPOSE_V2, dst, src, block_loads.SquareFieldsV2(*params.values()))
    elif isinstance(params, LoadData2dTransposeParams):
        issue_copy(loads.LOAD_DATA_WITH_TRANSPOSE, dst, src, loads.SquareFields(*params.values()))
    else:
        raise KernelError(f"load_data_with_transpose takes LoadData2dTransposeParams, not {type(params).__name__}")


def load_data_with_sparse(dst: LocalTensor, src: LocalTensor, idx: LocalTensor, params: LoadData2DParams) -> None:
    """Move the kept half of a sparse B to L0B, with its indices."""
    cube_moves.load_sparse(here(), dst.ref, src.ref, idx.ref, loads.LoadDataFields(*params.values()))


def fill(dst: LocalTensor, params: InitConstValueParams) -> None:
    """Set blocks of L1, or fractals of L0A or L0B, to one value."""
    value = bits_of(params.init_value, dst.ref.dtype)
    cube_moves.fill(here(), dst.ref, FillFields(params.repeat_times, params.block_num, params.dst_gap, value))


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


def mmad_with_sparse(dst: LocalTensor, fm: LocalTensor, filter: LocalTensor, params: MmadParams) -> None:
    """As mmad, with a filter from load_data_with_sparse. k is that of `fm`."""
    unit_flags.mmad_with_sparse(here(), dst.ref, fm.ref, filter.ref, MmadFields(*params.values()))


def fixpipe(
    dst: Tensor,
    src: LocalTensor,
    params: FixpipeParamsV220 | FixpipeParamsArch3510,
    scales: LocalTensor | None = None,
    config: FixpipeConfig = CFG_ROW_MAJOR,
) -> None:
    """Write L0C out, converted as `params.quant_pre` says, in rows or as `config` says.

    Ours: `scales` in L1 multiply its columns. With them, NoQuant and VDEQF16 stand for whichever mode fits the types.
    """
    fields = _fields_3510(params) if isinstance(params, FixpipeParamsArch3510) else FixpipeFields(*params.values())
    if config is not CFG_ROW_MAJOR:
        fields = fields._replace(layout=config.format)
    unit_flags.fixpipe(here(), *sides(dst, src), scales.ref if scales else None, fields)


def _fields_3510(params: FixpipeParamsArch3510) -> FixpipeFields:
    matrices, flags = params.params, (params.relu_en, params.unit_flag, params.is_channel_split)
    fields = FixpipeFields(*params.values()[:6] + matrices.values()[:3] + flags)
    fields = fields._replace(dual=params.dual_dst_ctl, sub_block=params.sub_block_id)
    return fields._replace(src_row_stride=matrices.src_nz_c0_stride) if isinstance(matrices, Nz2DnParams) else fields


def copy_out(dst: Tensor, src: LocalTensor, params: DataCopyCO12DstParams) -> None:
    """A fixpipe that takes its scales and its batch from registers."""
    cube_moves.copy_out(here(), *sides(dst, src), cube_moves.CopyOutFields(*params.values()))


def load_fixpipe_buffer(dst: LocalTensor, src: LocalTensor, count: int | DataCopyParams) -> None:
    """Copy quantisation words from L1 to C2PIPE2GM, in units of 128 bytes."""
    issue_copy(
        LOAD_FIXPIPE_BUFFER, dst, src, Bursts(*count.values()[:4]) if isinstance(count, DataCopyParams) else count
    )


def broad_cast_vec_to_mm(
    dst: LocalTensor, src: LocalTensor, block_count: int, block_len: int, src_gap: int, dst_gap: int
) -> None:
    """Make each 16 elements in UB every row of a fractal in L0C. The gaps are blocks in UB, and fractals in L0C."""
    here().issue(BROADCAST_TO_L0C, (dst.ref, src.ref, Bursts(block_count, block_len, src_gap, dst_gap)))
