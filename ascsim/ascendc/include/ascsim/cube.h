// The cube chain: into L1 and L0, the multiply, the write-out, and the registers that they read.
#pragma once

#include "ascsim/copies.h"
#include "ascsim/scalar.h"

enum UFMode_t { UFMode0, UFMode2 = 2, UFMode3 };  // of a unit flag

namespace AscendC {

using LoadData2dParams = LoadData2DParams;

struct IsResetLoad3dConfig {
    constexpr IsResetLoad3dConfig(bool setsMap = true, bool setsPadding = true)
        : isSetFMatrix(setsMap), isSetPadding(setsPadding) {}

    bool isSetFMatrix, isSetPadding;
};
inline constexpr IsResetLoad3dConfig IS_RESER_LOAD3D_DEFAULT_CONFIG;

template <class T, template <class> class Src>
void LoadData(const LocalTensor<T>& dst, const Src<T>& src, const LoadData2DParams& params) {
    ascsim::call("load_data", dst, src, params);
}

template <class T, template <class> class Src>
void LoadData(const LocalTensor<T>& dst, const Src<T>& src, const LoadData2DParamsV2& params) {
    ascsim::call("load_data_v2", dst, src, params);
}

template <class T, const IsResetLoad3dConfig& CONFIG = IS_RESER_LOAD3D_DEFAULT_CONFIG, class U = T>
void LoadData(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LoadData3DParamsV2<U>& params) {
    ascsim::call("load_3d", dst, src, params, ascsim::constant<CONFIG.isSetFMatrix>,
                 ascsim::constant<CONFIG.isSetPadding>, false);
}

template <class T, const IsResetLoad3dConfig& CONFIG = IS_RESER_LOAD3D_DEFAULT_CONFIG, class U = T>
void LoadDataWithStride(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LoadData3DParamsV2<U>& params) {
    ascsim::call("load_3d", dst, src, params, ascsim::constant<CONFIG.isSetFMatrix>,
                 ascsim::constant<CONFIG.isSetPadding>, true);
}

template <class T>
void LoadData(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LoadData3DParamsV2Pro& params) {
    ascsim::call("load_3d_pro", dst, src, params);
}

template <class T>
void LoadDataWithTranspose(const LocalTensor<T>& dst, const LocalTensor<T>& src,
                           const LoadData2dTransposeParams& params) {
    ascsim::call("load_data_with_transpose", dst, src, params);
}

template <class T>
void LoadDataWithTranspose(const LocalTensor<T>& dst, const LocalTensor<T>& src,
                           const LoadData2dTransposeParamsV2& params) {
    ascsim::call("load_data_with_transpose_v2", dst, src, params);
}

template <class T, class U>
void LoadDataWithSparse(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<U>& indices,
                        const LoadData2DParams& params) {
    ascsim::call("load_sparse", dst, src, indices, params);
}

template <class T, class U = T>
void Fill(const LocalTensor<T>& dst, const InitConstValueParams<U>& params) {
    ascsim::call("fill", dst, params);
}

template <class T, class U = T>
void InitConstValue(const LocalTensor<T>& dst, const InitConstValueParams<U>& params) {
    Fill(dst, params);
}

inline void SetFmatrix(uint16_t height, uint16_t width, const uint8_t pads[4], FmatrixMode side) {
    const int fields[] = {height, width, pads[0], pads[1], pads[2], pads[3]};
    ascsim::call("set_feature_map", fields, side == FmatrixMode::FMATRIX_RIGHT);
}

inline void Load3DSetFMatrixCal(uint16_t height, uint16_t width, const uint8_t pads[4]) {
    SetFmatrix(height, width, pads, FmatrixMode::FMATRIX_LEFT);
}

// The register holds the width, the height, and then a byte for each pad.
inline void Load3DSetFMatrixCal(uint64_t word) {
    const uint8_t pads[] = {uint8_t(word >> 32), uint8_t(word >> 40), uint8_t(word >> 48), uint8_t(word >> 56)};
    Load3DSetFMatrixCal(word >> 16, word, pads);
}

inline void Load3DSetFMatrixBCal(uint16_t height, uint16_t width, const uint8_t pads[4]) {
    SetFmatrix(height, width, pads, FmatrixMode::FMATRIX_RIGHT);
}

template <class T>
void SetLoadDataPaddingValue(T value) {
    ascsim::call("set_padding", GetScalarBitcodeValue(value));
}

template <class T>
void Load3DSetPaddingCal(T value) {
    SetLoadDataPaddingValue(value);
}

inline void SetLoadDataBoundary(uint32_t address) { ascsim::call("set_boundary", address); }
inline void SetLoadDataRepeat(const LoadDataRepeatParam& params) { ascsim::call("set_repeats", params, false); }
inline void SetLoadDataRepeatWithStride(const LoadDataRepeatParamWithStride& params) {
    ascsim::call("set_repeats", params, true);
}

template <class T, class U, class S>
void Mmad(const LocalTensor<T>& dst, const LocalTensor<U>& a, const LocalTensor<S>& b, const MmadParams& params) {
    ascsim::call("mmad", dst, a, b, nullptr, params);
}

template <class T, class U, class S, class V>
void Mmad(const LocalTensor<T>& dst, const LocalTensor<U>& a, const LocalTensor<S>& b, const LocalTensor<V>& bias,
          const MmadParams& params) {
    ascsim::call("mmad", dst, a, b, bias, params);
}

template <class T, class U>
void MmadWithSparse(const LocalTensor<T>& dst, const LocalTensor<U>& a, const LocalTensor<U>& b,
                    const MmadParams& params) {
    ascsim::call("mmad_with_sparse", dst, a, b, params);
}

enum class HF32Mode { ENABLE, DISABLE };
enum class HF32TransMode { NEAREST_ZERO, NEAREST_EVEN };

inline void SetHF32Mode(bool isOn) { ascsim::call("set_hf32", isOn); }
inline void SetHF32Mode(HF32Mode mode) { SetHF32Mode(mode == HF32Mode::ENABLE); }
inline void SetHF32TransMode(bool tiesToZero) { ascsim::call("set_hf32_rounding", tiesToZero); }
inline void SetHF32TransMode(HF32TransMode mode) { SetHF32TransMode(mode == HF32TransMode::NEAREST_ZERO); }

// The order in which Mmad produces its fractals changes no value, and has no published effect on time.
inline void SetMMLayoutTransform(bool /* rowsFirst */) {}
inline void SetMMRowMajor() {}
inline void SetMMColumnMajor() {}

struct FixpipeConfig {
    constexpr FixpipeConfig(CO2Layout layout, bool toUb = false) : format(layout), isToUB(toUb) {}

    CO2Layout format;
    bool isToUB;
};
inline constexpr FixpipeConfig CFG_NZ = CO2Layout::NZ, CFG_ROW_MAJOR = CO2Layout::ROW_MAJOR;
inline constexpr FixpipeConfig CFG_COLUMN_MAJOR = CO2Layout::COLUMN_MAJOR;

// The first constructor is the 950's, and the second is for FixpipeParams.
struct Nz2NdParams {
    Nz2NdParams() {}
    Nz2NdParams(uint16_t count, uint16_t srcStride, uint32_t dstStride)
        : ndNum(count), srcNdStride(srcStride), dstNdStride(dstStride) {}
    Nz2NdParams(bool isOn, uint16_t count, uint16_t srcStride, uint16_t dstStride, uint16_t columns)
        : nz2ndEn(isOn), ndNum(count), srcNdStride(srcStride), originalNSize(columns), dstNdStride(dstStride) {}

    bool nz2ndEn = false;
    uint16_t ndNum = 1, srcNdStride = 0, originalNSize = 0;
    uint32_t dstNdStride = 0;
};

template <CO2Layout LAYOUT = CO2Layout::ROW_MAJOR>
struct FixpipeParamsArch3510 {
    FixpipeParamsArch3510() {}
    FixpipeParamsArch3510(uint16_t n, uint16_t m, uint16_t srcRows, uint32_t dstPitch)
        : nSize(n), mSize(m), srcStride(srcRows), dstStride(dstPitch) {}

    uint16_t nSize = 0, mSize = 0, srcStride = 0;
    uint32_t dstStride = 0;
    QuantMode_t quantPre = NoQuant;
    uint64_t deqScalar = 0;
    bool reluEn = false, subBlockId = false, isChannelSplit = false;
    uint8_t unitFlag = 0, dualDstCtl = 0;
    std::conditional_t<LAYOUT == CO2Layout::COLUMN_MAJOR, Nz2DnParams, Nz2NdParams> params;
};

template <CO2Layout LAYOUT = CO2Layout::ROW_MAJOR>
using FixpipeParamsC310 = FixpipeParamsArch3510<LAYOUT>;
using FixpipeParamsM300 = FixpipeParamsV220;
using FixpipeParamsM310 = FixpipeParamsV220;

}  // namespace AscendC

namespace ascsim {

// Either record of Fixpipe, in the recorder's order.
template <class Params>
struct WriteOut {
    const Params& given;
    AscendC::CO2Layout layout;

    void put_into(Message& message) const {
        if constexpr (std::is_same_v<Params, AscendC::FixpipeParamsV220>) {
            put_with(message, given.ndNum, given.srcNdStride, given.dstNdStride, 1);
        } else if constexpr (std::is_same_v<decltype(given.params), AscendC::Nz2NdParams>) {
            put_with(message, given.params.ndNum, given.params.srcNdStride, given.params.dstNdStride, 1);
        } else {
            const AscendC::Nz2DnParams& own = given.params;
            put_with(message, own.dnNum, own.srcNzMatrixStride, own.dstDnMatrixStride, own.srcNzC0Stride);
        }
    }

    void put_with(Message& message, int64_t matrices, int64_t src_stride, int64_t dst_stride,
                  int64_t row_stride) const {
        int64_t dual = 0, sub_block = 0;
        if constexpr (!std::is_same_v<Params, AscendC::FixpipeParamsV220>) {
            dual = given.dualDstCtl;
            sub_block = given.subBlockId;
        }
        message.record(given.nSize, given.mSize, given.srcStride, given.dstStride, given.quantPre, given.deqScalar,
                       matrices, src_stride, dst_stride, given.reluEn, given.unitFlag, given.isChannelSplit, layout,
                       row_stride, dual, sub_block);
    }
};

}  // namespace ascsim

namespace AscendC {

template <class T, class U, const FixpipeConfig& CONFIG = CFG_ROW_MAJOR, template <class> class Dst,
          class Params = FixpipeParamsV220>
void Fixpipe(const Dst<T>& dst, const LocalTensor<U>& src, const Params& params) {
    ascsim::call("fixpipe", dst, src, nullptr, ascsim::WriteOut<Params>{params, ascsim::constant<CONFIG.format>});
}

template <class T, class U, const FixpipeConfig& CONFIG = CFG_ROW_MAJOR, class S = uint64_t, template <class> class Dst,
          class Params = FixpipeParamsV220>
void Fixpipe(const Dst<T>& dst, const LocalTensor<U>& src, const LocalTensor<S>& scales, const Params& params) {
    ascsim::call("fixpipe", dst, src, scales, ascsim::WriteOut<Params>{params, ascsim::constant<CONFIG.format>});
}

ASCSIM_COPY void DataCopy(const Dst<T>& dst, const Src<U>& src, const DataCopyCO12DstParams& params) {
    ascsim::call("copy_out", dst, src, params);
}

template <class T, bool IS_FOR_RELU = false>
void SetFixPipeConfig(const LocalTensor<T>& words, bool lowersUnitFlags = false) {
    static_assert(!IS_FOR_RELU, "ascsim does not have SetFixPipeConfig with slopes for Relu");
    ascsim::call("set_fixpipe_config", words, lowersUnitFlags);
}

template <class T>
void SetFixPipeConfig(const LocalTensor<T>& /* slopes */, const LocalTensor<T>& words, bool lowersUnitFlags = false) {
    SetFixPipeConfig(words, lowersUnitFlags);
}

inline void SetFixpipeNz2ndFlag(uint16_t matrices, uint16_t srcStride, uint32_t dstStride) {
    ascsim::call("set_matrices", matrices, srcStride, dstStride);
}

inline void SetFixpipePreQuantFlag(uint64_t word) { ascsim::call("set_quant_word", word); }

}  // namespace AscendC
