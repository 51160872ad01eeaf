"""The cube core's moves that go through its registers, or take more than one instruction."""

from typing import NamedTuple

from ascsim.base.arith import ceildiv
from ascsim.isa.enums import QuantModes
from ascsim.isa.fills import FILL, FillFields
from ascsim.isa.img2col import LOAD_DATA_3D, FeatureMap, ImageFields, ImageRegisters
from ascsim.isa.loads import LOAD_DATA, LoadDataFields
from ascsim.isa.op import Ref
from ascsim.isa.sparse import LOAD_SPARSE_INDICES
from ascsim.isa.write_out import takes_one_word, takes_words
from ascsim.isa.write_out_layouts import CO2Layout, FixpipeFields
from ascsim.program.pattern import BLOCK_BYTES
from ascsim.recorder import cube_registers, unit_flags
from ascsim.recorder.core import Core, whole
from ascsim.recorder.moves import InGm, copy
from ascsim.recorder.state import Matrices


class Load3dFields(NamedTuple):
    """LoadData3DParamsV2."""

    pad_left: int
    pad_right: int
    pad_top: int
    pad_bottom: int
    height: int
    width: int
    channels: int
    k_extension: int
    m_extension: int
    k_start: int
    m_start: int
    stride_w: int
    stride_h: int
    filter_w: int
    filter_h: int
    dilation_w: int
    dilation_h: int
    transposed: int
    small_k: int  # which no chip here has
    padding_bits: int
    filter_w_high: int
    filter_h_high: int
    uses_right_map: int


class Load3dProFields(NamedTuple):
    """LoadData3DParamsV2Pro."""

    channels: int
    transposed: int
    small_k: int
    filter_w_high: int
    filter_h_high: int
    uses_right_map: int
    extents: int  # 16 bits each, from the lowest: k_extension, m_extension, k_start, m_start
    filter: int  # 8 bits each: the stride, the size and the dilation, each across and then down


def load_3d(
    core: Core,
    dst: Ref,
    src: Ref,
    given: Load3dFields,
    sets_map: bool = True,
    sets_padding: bool = True,
    with_stride: bool = False,
) -> None:
    """LoadData, or LoadDataWithStride. It sets the left feature map, whichever of the two it then reads."""
    if sets_map:
        cube_registers.set_feature_map(core, FeatureMap(given.height, given.width, *given[:4]), False)
    if sets_padding:
        cube_registers.set_padding(core, given.padding_bits)
    if not core.architecture.loads_fractals_by_column:
        if with_stride:
            core.report("unsupported", f"{core.chip.name} has no load_data_with_stride. Use load_data.")
    elif not with_stride:  # the library goes by the field alone, although a load to L0B always transposes
        stride = ceildiv(whole(given.k_extension if given.transposed else given.m_extension), 16)
        cube_registers.change(core, repeats=core.state.modes.cube.library_repeats._replace(dst_stride=stride))
    _unroll(core, dst, src, ImageFields(*(getattr(given, name) for name in ImageFields._fields)))


def load_3d_pro(core: Core, dst: Ref, src: Ref, given: Load3dProFields) -> None:
    """It sets no register."""
    extents = (given.extents >> at & 0xFFFF for at in range(0, 64, 16))
    taps = (given.filter >> at & 0xFF for at in range(0, 48, 8))
    flags = given.transposed, given.filter_w_high, given.filter_h_high, given.uses_right_map
    _unroll(core, dst, src, ImageFields._make((given.channels, *extents, *taps, *flags)))


def _unroll(core: Core, dst: Ref, src: Ref, fields: ImageFields) -> None:
    cube = core.state.modes.cube
    image = cube.feature_maps[bool(fields.uses_right_map)]
    if image is None:
        side = "right" if fields.uses_right_map else "left"
        cure = f"Call set_fmatrix with FMATRIX_{side.upper()} first."
        core.report("unsupported", f"load_data reads the {side} feature map, which this kernel has not set. {cure}")
        return
    core.issue(LOAD_DATA_3D, (dst, src, fields, ImageRegisters(image, cube.padding_bits, cube.repeats, cube.boundary)))


def load_sparse(core: Core, dst: Ref, src: Ref, indices: Ref, given: LoadDataFields) -> None:
    """LoadDataWithSparse. Of the fields, only the first fractal and the repeats count."""
    copy(core, LOAD_DATA, dst, src, None, (LoadDataFields(given.first, given.repeats, 1, 0, 0, False),))
    core.issue(LOAD_SPARSE_INDICES, (dst, indices, given.first, given.repeats))


def fill(core: Core, dst: Ref, given: FillFields) -> None:
    core.issue(FILL, (dst, given))


class CopyOutFields(NamedTuple):
    """DataCopyCO12DstParams."""

    n: int
    m: int
    dst_stride: int
    src_stride: int
    quant: QuantModes
    relu: int
    splits_channels: bool
    to_rows: bool
    unit_flag: int = 0


def copy_out(core: Core, dst: Ref, src: Ref, gm: InGm | None, given: CopyOutFields) -> None:
    """DataCopy out of L0C: a Fixpipe that takes the rest of its fields from registers."""
    cube, architecture = core.state.modes.cube, core.architecture
    to_rows = given.to_rows and (dst.memory != "L1" or architecture.fixpipe_has_all_layouts)
    _check_registers(core, given, to_rows)
    matrices = cube.matrices or Matrices(1, 0, 0)
    in_elements = not to_rows and architecture.counts_nz_stride_in_elements  # the library then converts from blocks
    fields = FixpipeFields(
        n=given.n,
        m=given.m,
        src_rows=given.src_stride,
        dst_pitch=given.dst_stride * (BLOCK_BYTES // dst.dtype.sizeof() if in_elements else 1),
        quant=given.quant,
        deq_scalar=cube.quant_word or 0,
        matrices=matrices.number,
        src_matrix_stride=matrices.src_stride,
        dst_matrix_stride=matrices.dst_stride,
        relu=given.relu == 1,
        unit_flag=given.unit_flag,
        splits_channels=given.splits_channels,
        layout=CO2Layout.ROW_MAJOR if to_rows else CO2Layout.NZ,
    )
    unit_flags.fixpipe(core, dst, src, gm, None, fields._replace(has_barrier=False))


def _check_registers(core: Core, given: CopyOutFields, to_rows: bool) -> None:
    cube = core.state.modes.cube
    unset = {
        "set_fixpipe_nz2nd_flag": to_rows and cube.matrices is None,
        "set_fixpipe_pre_quant_flag": takes_one_word(given.quant) and cube.quant_word is None,
        "set_fix_pipe_config": takes_words(given.quant) and cube.quant_words is None,
    }
    if calls := " and ".join(call for call, is_unset in unset.items() if is_unset):
        core.report("unsupported", f"this copy out of L0C reads a register that is not set. Call {calls} first.")
    if given.relu not in (0, 1):
        core.report("field-range", f"relu_pre is {given.relu}, and takes 0 or 1.")
