"""The twins of cube.cpp."""

from ascsim import lang as asc
from ascsim.lang import QuantModes, TPosition
from tests.ascendc.calls.cases import A2, A5, LITE, entering, gm, slot

TWINS = []
twin = entering(TWINS)
PADS, SCALE = [1, 2, 3, 4], 0x3F000000


def cube_tensors(dtype=asc.half, sums=asc.float32):
    l1 = asc.LocalTensor(dtype, TPosition.A1, 32768, 32768)
    a, b = asc.LocalTensor(dtype, TPosition.A2, 1024, 8192), asc.LocalTensor(dtype, TPosition.B2, 2048, 8192)
    return l1, a, b, asc.LocalTensor(sums, TPosition.CO1, 4096, 16384)


WINDOW = asc.LoadData3DParamsV2(PADS, 9, 10, 32, 48, 16, 16, 32, 2, 1, 3, 2, 1, 2, pad_value=1.5)


@twin(A2, A5)
def into_l1(x, z):
    l1, source = cube_tensors()[0], gm(x, asc.half)
    asc.data_copy(l1, source[16:], 256)
    asc.data_copy(l1, source, asc.DataCopyParams(2, 3, 4, 5))
    asc.data_copy(l1, source[8:], asc.Nd2NzParams(2, 5, 40, 400, 48, 16, 3, 1024))
    asc.fill(l1, asc.InitConstValueParams(2, 3, 4, 1.5))
    asc.fill(l1, asc.InitConstValueParams(2, 5, 6, -2))


@twin(A2)
def loads(x, z):
    l1, a, b, _ = cube_tensors()
    asc.load_data(a, l1, asc.LoadData2DParams(1, 2, 3, 0, 4, True))
    asc.load_data(b, gm(x, asc.half), asc.LoadData2DParams(4, 3, 2, dst_gap=1))
    asc.load_data_with_transpose(b, l1, asc.LoadData2dTransposeParams(1, 2, 3, 4))
    chars = slot(asc.int8, 0, TPosition.B1)
    asc.load_data_with_transpose(slot(asc.int8, 4, TPosition.B2), chars, asc.LoadData2dTransposeParams(1, 2, 3, 5, 4))
    asc.fill(slot(asc.int4, 1, TPosition.A1), asc.InitConstValueParams(1, 2, 0, -3))


@twin(A2)
def img2col(x, z):
    l1, a, _, _ = cube_tensors()
    asc.load_data(a, l1, WINDOW)
    asc.set_fmatrix(11, 12, PADS)
    asc.load_data(a, l1, WINDOW, asc.IsResetLoad3dConfig(False, True))
    asc.set_fmatrix(13, 14, PADS)
    asc.set_load_data_padding_value(2.5, asc.half)
    asc.load_data(a, l1, WINDOW, asc.IsResetLoad3dConfig(False, False))
    asc.set_fmatrix(15, 16, PADS)
    asc.set_fmatrix(17, 18, PADS, asc.FmatrixMode.FMATRIX_RIGHT)
    asc.set_load_data_padding_value(3.5, asc.half)
    asc.set_load_data_boundary(131072)
    asc.set_load_data_repeat(asc.LoadDataRepeatParam(3, 2, 1))
    words = {"ext_config": 0x0020001000100030, "filter_config": 0x020102030102}
    asc.load_data(a, l1, asc.LoadData3DParamsV2Pro(32, f_matrix_ctrl=True, **words))


@twin(A5)
def loads_of_the_950(x, z):
    l1, a, b, _ = cube_tensors()
    asc.load_data(a, l1, asc.LoadData2DParamsV2(1, 2, 3, 4, 7, 5))
    asc.load_data(l1, gm(x, asc.half), asc.LoadData2DParamsV2(1, 0, 2, 3, 4, 5))
    asc.load_data_with_transpose(b, l1, asc.LoadData2dTransposeParamsV2(1, 2, 3, 4))
    asc.set_load_data_repeat_with_stride(asc.LoadDataRepeatParamWithStride(0, 1, 0, 3))
    asc.load_data_with_stride(a, l1, WINDOW)


@twin(A2, A5)
def products(x, z):
    l1, a, b, c = cube_tensors(asc.float32)
    bias = asc.LocalTensor(asc.float32, TPosition.C2, 64, 64)
    asc.mmad(c, a, b, asc.MmadParams(16, 32, 48))
    asc.set_hf32_mode(True)
    asc.set_hf32_trans_mode(asc.HF32TransMode.NEAREST_ZERO)
    asc.mmad(c, a, b, asc.MmadParams(16, 32, 48, is_bias=True))
    asc.set_hf32_trans_mode(asc.HF32TransMode.NEAREST_EVEN)
    asc.mmad(c, a, b, asc.MmadParams(32, 48, 24, cmatrix_init_val=False, k_direction_align=True))
    asc.set_hf32_mode(False)
    asc.data_copy(bias, l1, asc.DataCopyParams(1, 4))
    asc.mmad(c, a, b, bias, asc.MmadParams(16, 32, 48, 3, cmatrix_init_val=False))
    asc.fixpipe(gm(z), c, asc.FixpipeParamsV220(32, 16, 16, 40, unit_flag=3))


@twin(A2)
def sparse(x, z):
    l1, a, b, c = cube_tensors(asc.int8, asc.int32)
    asc.load_data_with_sparse(b, l1, slot(asc.uint8, 0, TPosition.B1), asc.LoadData2DParams(1, 2))
    asc.mmad_with_sparse(c, a, b, asc.MmadParams(16, 32, 64))


@twin(A2)
def write_outs(x, z):
    l1, _, _, c = cube_tensors()
    sums, scales, halves = c.reinterpret_cast(asc.int32), slot(asc.uint64, 0, TPosition.C1), gm(z, asc.half)
    fields, copy_fields = asc.FixpipeParamsV220, asc.DataCopyCO12DstParams
    asc.fixpipe(gm(z)[8:], c, fields(32, 10, 16, 40, relu_en=True))
    asc.fixpipe(halves, sums, fields(32, 10, 16, 40, QuantModes.DEQF16, SCALE, 2, 3, 800))
    asc.fixpipe(gm(z), c, fields(32, 16, 48, 40, is_channel_split=True), config=asc.CFG_NZ)
    asc.fixpipe(l1, c, fields(32, 16, 48, 40, QuantModes.F322F16), config=asc.CFG_NZ)
    asc.fixpipe(halves, sums, fields(32, 10, 16, 40, QuantModes.VDEQF16), scales)
    asc.fixpipe(halves, c, fields(32, 10, 32, 17, QuantModes.F322F16), config=asc.CFG_NZ)
    asc.fixpipe(gm(z), c, fields(35, 20, 32, 56, QuantModes.NoQuant, 0, 2, 9, 1200, relu_en=True))
    asc.set_fixpipe_nz2nd_flag(2, 3, 800)
    asc.set_fixpipe_pre_quant_flag(SCALE)
    asc.copy_out(halves, sums, copy_fields(32, 10, 40, 16, QuantModes.DEQF16, 1, False, True))
    words = asc.LocalTensor(asc.uint64, TPosition.C2PIPE2GM, 0, 128)
    asc.load_fixpipe_buffer(words, scales, asc.DataCopyParams(1, 2))
    asc.set_fix_pipe_config(words)
    asc.copy_out(l1, sums, copy_fields(32, 16, 40, 48, QuantModes.VDEQF16))
    asc.set_fix_pipe_config(words[16:], True)
    asc.copy_out(l1, sums, copy_fields(16, 16, 40, 48, QuantModes.VDEQF16))


@twin(A5)
def write_outs_of_the_950(x, z):
    c, fields = cube_tensors()[3], asc.FixpipeParamsArch3510
    rows = fields(32, 10, 16, 40, QuantModes.QF322F16_PRE, SCALE, True, params=asc.Nz2NdParams(2, 48, 800))
    asc.fixpipe(gm(z, asc.half), c, rows)
    asc.fixpipe(gm(z), c, fields(32, 10, 48, 24, params=asc.Nz2DnParams(2, 96, 900, 3)), config=asc.CFG_COLUMN_MAJOR)
    asc.fixpipe(gm(z), c, fields(32, 16, 48, 512), config=asc.CFG_NZ)


@twin(A2)
def cube_intrinsics(x, z):
    (l1, a, b, c), source = cube_tensors(), gm(x, asc.half)
    asc.data_copy(l1, source[16:], asc.DataCopyParams(2, 3, 4, 5))
    asc.data_copy(l1, source, asc.Nd2NzParams(2, 5, 40, 400, 48, 16, 3, 1024))
    for dtype in (asc.uint8, asc.uint32):
        asc.data_copy(l1.reinterpret_cast(dtype), gm(x, dtype), asc.Nd2NzParams(1, 5, 40, 0, 48, 16, 3, 0))
    asc.load_data(a, l1, asc.LoadData2DParams(1, 2, 3, 0, 4, True))
    asc.load_data(b, l1, asc.LoadData2DParams(9, 2, 3, 0, 4))
    asc.load_data_with_transpose(a, l1, asc.LoadData2dTransposeParams(1, 2, 3, 4))
    chars = [tensor.reinterpret_cast(asc.int8) for tensor in (b, l1)]
    asc.load_data_with_transpose(*chars, asc.LoadData2dTransposeParams(1, 2, 3, 5, 4))
    asc.set_load_data_padding_value(1.5, asc.half)
    asc.mmad(c, a, b, asc.MmadParams(16, 32, 48, cmatrix_init_val=False, k_direction_align=True))
    asc.set_fixpipe_nz2nd_flag(2, 3, 800)
    asc.copy_out(gm(z, asc.half), c, asc.DataCopyCO12DstParams(32, 10, 40, 16, QuantModes.F322F16, 1, False, True))


@twin(LITE)
def between_l0c_and_ub(x, z):
    sums, row = slot(asc.int32, 0, TPosition.CO1), slot(asc.int32, 1, TPosition.C1)
    asc.broad_cast_vec_to_mm(sums, row, 2, 3, 4, 1)
    how = asc.DataCopyEnhancedParams(asc.BlockMode.BLOCK_MODE_MATRIX, asc.DeqScale.DEQ8, SCALE, 1, True)
    asc.data_copy(slot(asc.int8, 2, TPosition.CO2), sums, asc.DataCopyParams(2, 1, 3, 4), how)
