// The calls of the cube core.
#include "cases.h"

#define CUBE_TENSORS(T, Sum)                                                \
    [[maybe_unused]] auto l1 = LocalTensor<T>(TPosition::A1, 32768, 32768); \
    [[maybe_unused]] auto a = LocalTensor<T>(TPosition::A2, 1024, 8192),    \
                          b = LocalTensor<T>(TPosition::B2, 2048, 8192);    \
    [[maybe_unused]] auto c = LocalTensor<Sum>(TPosition::CO1, 4096, 16384)

const uint8_t PADS[4] = {1, 2, 3, 4};
constexpr IsResetLoad3dConfig KEEPS_MAP = {false, true}, KEEPS_BOTH = {false, false};
constexpr uint64_t SCALE = 0x3f000000;

template <class Params>
__aicore__ Params window() {
    return Params(PADS, 9, 10, 32, 48, 16, 16, 32, 2, 1, 3, 2, 1, 2, false, false, half(1.5));
}

CASE(into_l1) {
    CUBE_TENSORS(half, float);
    DataCopy(l1, gm<half>(x)[16], 256);
    DataCopy(l1, gm<half>(x), {2, 3, 4, 5});
    DataCopy(l1, gm<half>(x)[8], Nd2NzParams(2, 5, 40, 400, 48, 16, 3, 1024));
    Fill(l1, {2, 3, 4, half(1.5)});
    InitConstValue(l1, InitConstValueParams<half>(2, 5, 6, half(-2)));
}

CASE(loads) {
    CUBE_TENSORS(half, float);
    LoadData(a, l1, LoadData2DParams(1, 2, 3, 0, 4, true, 0));
    LoadData2dParams params;
    params.startIndex = 4, params.repeatTimes = 3, params.srcStride = 2, params.dstGap = 1;
    LoadData(b, gm<half>(x), params);
    LoadDataWithTranspose(b, l1, LoadData2dTransposeParams(1, 2, 3, 4, 0));
    const auto chars = slot<int8_t>(0, TPosition::B1);
    LoadDataWithTranspose(slot<int8_t>(4, TPosition::B2), chars, LoadData2dTransposeParams(1, 2, 3, 5, 4, 0));
    Fill(slot<int4b_t>(1, TPosition::A1), {1, 2, 0, int4b_t(-3)});
}

CASE(img2col) {
    CUBE_TENSORS(half, float);
    const auto params = window<LoadData3DParamsV2<half>>();
    LoadData(a, l1, params);
    SetFmatrix(11, 12, PADS, FmatrixMode::FMATRIX_LEFT);
    LoadData<half, KEEPS_MAP>(a, l1, params);
    Load3DSetFMatrixCal(13, 14, PADS);
    SetLoadDataPaddingValue(half(2.5));
    LoadData<half, KEEPS_BOTH>(a, l1, params);
    Load3DSetFMatrixCal(0x04030201000f0010);
    Load3DSetFMatrixBCal(17, 18, PADS);
    Load3DSetPaddingCal(half(3.5));
    SetLoadDataBoundary(131072);
    SetLoadDataRepeat({3, 2, 1});
    LoadData(a, l1, LoadData3DParamsV2Pro(32, false, false, false, false, true, 0x0020001000100030, 0x020102030102));
}

CASE(loads_of_the_950) {
    CUBE_TENSORS(half, float);
    LoadData(a, l1, LoadData2DParamsV2(1, 2, 3, 4, 7, 5, false, 0));
    LoadData(l1, gm<half>(x), LoadData2DParamsV2(1, 0, 2, 3, 4, 5, false, 0));
    LoadDataWithTranspose(b, l1, LoadData2dTransposeParamsV2(1, 2, 3, 4, 0, 0));
    SetLoadDataRepeatWithStride({0, 1, 0, 3});
    LoadDataWithStride(a, l1, window<LoadData3DParamsV2<half>>());
}

CASE(products) {
    CUBE_TENSORS(float, float);
    const auto bias = LocalTensor<float>(TPosition::C2, 64, 64);
    SetMMLayoutTransform(true);
    SetMMRowMajor();
    SetMMColumnMajor();
    Mmad(c, a, b, MmadParams(16, 32, 48, 0, false, true));
    SetHF32Mode(HF32Mode::ENABLE);
    SetHF32TransMode(HF32TransMode::NEAREST_ZERO);
    Mmad(c, a, b, MmadParams(16, 32, 48, true, 0, false, false, false));
    SetHF32TransMode(false);
    MmadParams params;
    params.m = 32, params.n = 48, params.k = 24, params.kDirectionAlign = true, params.cmatrixInitVal = false;
    Mmad(c, a, b, params);
    SetHF32Mode(false);
    DataCopy(bias, l1, {1, 4, 0, 0});
    Mmad(c, a, b, bias, MmadParams(16, 32, 48, 3, false, false));
    Fixpipe(gm<float>(z), c, FixpipeParamsV220(32, 16, 16, 40, false, NoQuant, 0, 1, 0, 0, 3));
}

CASE(sparse) {
    CUBE_TENSORS(int8_t, int32_t);
    LoadDataWithSparse(b, l1, slot<uint8_t>(0, TPosition::B1), LoadData2dParams(1, 2, 0, 0, 0, false, 0));
    MmadWithSparse(c, a, b, MmadParams(16, 32, 64, 0, false, true));
}

CASE(write_outs) {
    CUBE_TENSORS(half, float);
    const auto sums = c.ReinterpretCast<int32_t>();
    const auto scales = slot<uint64_t>(0, TPosition::C1);
    Fixpipe(gm<float>(z)[8], c, {32, 10, 16, 40, true});
    Fixpipe(gm<half>(z), sums, FixpipeParamsV220(32, 10, 16, 40, false, DEQF16, SCALE, 2, 3, 800, 0));
    Fixpipe<float, float, CFG_NZ>(gm<float>(z), c,
                                  FixpipeParamsV220(32, 16, 48, 40, false, NoQuant, 0, 1, 0, 0, 0, true));
    Fixpipe<half, float, CFG_NZ>(l1, c, FixpipeParamsV220(32, 16, 48, 40, false, F322F16, 0, 1, 0, 0, 0));
    Fixpipe(gm<half>(z), sums, scales, FixpipeParamsV220(32, 10, 16, 40, false, VDEQF16, 0, 1, 0, 0, 0));
    FixpipeParams<float> fractals(2, 20, 1, 7), rows(3, 40, 0, 56);
    fractals.quantParams = {F322F16};
    rows.nz2ndParams = Nz2NdParams(true, 2, 9, 1200, 35), rows.reluEn = true;
    Fixpipe(gm<half>(z), c, fractals);
    Fixpipe(gm<float>(z), c, rows);
    SetFixpipeNz2ndFlag(2, 3, 800);
    SetFixpipePreQuantFlag(SCALE);
    DataCopy(gm<half>(z), sums, DataCopyCO12DstParams(32, 10, 40, 16, DEQF16, 1, false, true));
    const auto words = LocalTensor<uint64_t>(TPosition::C2PIPE2GM, 0, 128);
    DataCopy(words, scales, {1, 2, 0, 0});
    SetFixPipeConfig(words);
    DataCopy(l1, sums, DataCopyCO12DstParams(32, 16, 40, 48, VDEQF16, 0, false, false));
    SetFixPipeConfig(words, words[16], true);
    DataCopy(l1, sums, DataCopyCO12DstParams(16, 16, 40, 48, VDEQF16, 0, false, false));
}

CASE(write_outs_of_the_950) {
    CUBE_TENSORS(half, float);
    FixpipeParamsC310<> rows(32, 10, 16, 40);
    rows.quantPre = QF322F16_PRE, rows.deqScalar = SCALE, rows.reluEn = true, rows.params = {2, 48, 800};
    Fixpipe(gm<half>(z), c, rows);
    FixpipeParamsArch3510<CO2Layout::COLUMN_MAJOR> columns(32, 10, 48, 24);
    columns.params = {2, 96, 900, 3};
    Fixpipe<float, float, CFG_COLUMN_MAJOR>(gm<float>(z), c, columns);
    Fixpipe<float, float, CFG_NZ>(gm<float>(z), c, FixpipeParamsArch3510<CO2Layout::NZ>(32, 16, 48, 512));
}

CASE(cube_intrinsics) {
    CUBE_TENSORS(half, float);
    copy_gm_to_cbuf(raw(l1), x + 32, 0, 2, 3, 4, 5, PAD_NONE);
    copy_gm_to_cbuf_multi_nd2nz_b16(raw(l1), x, 0, 2, 5, 40, 400, 48, 16, 3, 1024);
    copy_gm_to_cbuf_multi_nd2nz_b8((void*)raw(l1), x, 0, 1, 5, 40, 0, 48, 16, 3, 0);
    copy_gm_to_cbuf_multi_nd2nz_b32s((uint32_t*)raw(l1), x, 0, 1, 5, 40, 0, 48, 16, 3, 0);
    load_cbuf_to_ca(raw(a), raw(l1), 1, 2, 3, 4, 0, true, inc);
    load_cbuf_to_cb(raw(b), raw(l1), 9, 2, 3, 4, 0, false, inc);
    load_cbuf_to_ca_transpose(raw(a), raw(l1), 1, 2, 3, 4, inc, 0);
    load_cbuf_to_cb_transpose((int8_t*)raw(b), (int8_t*)raw(l1), 1, 2, 3, 5, inc, 4);
    set_padding(0x3e00);
    mad(raw(c), raw(a), raw(b), 16, 48, 32, 0, true, false, false);
    set_nd_para(2 | 3 << 16 | uint64_t(800) << 32);
    copy_matrix_cc_to_gm((half*)z, raw(c), 0, 32, 10, 40, 16, 0, F322F16, 1, false, true);
}

CASE(winograd) {
    CUBE_TENSORS(half, float);
    Mmad(c, a, b, MmadParams(16, 16, 16, false, 0, false, true, false));
}

CASE(between_l0c_and_ub) {
    const auto sums = slot<int32_t>(0, TPosition::CO1), row = slot<int32_t>(1, TPosition::C1);
    BroadCastVecToMM(sums, row, 2, 3, 4, 1);
    DataCopyEnhancedParams how(BlockMode::BLOCK_MODE_MATRIX, DeqScale::DEQ8, 0x3F000000, 1, true, pad_t::PAD_NONE, 0);
    DataCopy(slot<int8_t>(2, TPosition::CO2), sums, DataCopyParams(2, 1, 3, 4), how);
}

CASES(into_l1, loads, img2col, loads_of_the_950, products, sparse, write_outs, write_outs_of_the_950, cube_intrinsics,
      winograd, between_l0c_and_ub)
