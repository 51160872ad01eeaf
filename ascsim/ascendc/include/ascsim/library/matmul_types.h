// The types of a Matmul's operands, and the helpers that kernels borrow from its headers.
#pragma once

#include "ascsim/library/matmul_config.h"
#include "ascsim/tensors.h"

#define L0AUF_SIZE 65536
#define L0BUF_SIZE 65536

namespace AscendC {

template <TPosition POSITION, CubeFormat FORMAT, class Type, bool IS_TRANS = false,
          LayoutMode LAYOUT = LayoutMode::NONE, bool IB_SHARE = false, TPosition SOURCE = TPosition::GM>
struct MatmulType {
    using T = Type;
    static constexpr TPosition pos = POSITION, srcPos = SOURCE;
    static constexpr CubeFormat format = FORMAT;
    static constexpr bool isTrans = IS_TRANS, ibShare = IB_SHARE;
    static constexpr LayoutMode layout = LAYOUT;
};

// ascsim has neither of these two. They are here so that a kernel that does not use them builds.
template <TPosition POSITION, TPosition INDEX_POSITION, CubeFormat FORMAT, class Type, bool IS_TRANS = false,
          LayoutMode LAYOUT = LayoutMode::NONE, bool IB_SHARE = false>
struct SparseMatmulType : MatmulType<POSITION, FORMAT, Type, IS_TRANS, LAYOUT, IB_SHARE> {
    static constexpr TPosition indexPosition = INDEX_POSITION;
    static constexpr const char* ASCSIM_LACKS = "Matmul with SparseMatmulType";
};

template <TPosition POSITION, TPosition SCALE_POSITION, CubeFormat FORMAT, class Type, bool IS_TRANS = false,
          TPosition SOURCE = TPosition::GM, CubeFormat SCALE_FORMAT = FORMAT, bool SCALE_IS_TRANS = IS_TRANS,
          TPosition SCALE_SOURCE = SOURCE>
struct MatmulTypeWithScale : MatmulType<POSITION, FORMAT, Type, IS_TRANS, LayoutMode::NONE, false, SOURCE> {
    static constexpr TPosition scalePosition = SCALE_POSITION, srcScalePos = SCALE_SOURCE;
    static constexpr CubeFormat scaleFormat = SCALE_FORMAT;
    static constexpr bool isScaleTrans = SCALE_IS_TRANS;
    static constexpr const char* ASCSIM_LACKS = "Matmul with MatmulTypeWithScale";
};

using MatmulCopyOut = void (*)(const void*, const LocalTensor<int8_t>&, const void*, uint64_t, uint64_t);
using MatmulCopyIn = void (*)(const LocalTensor<int8_t>&, const void*, int, int, int, int, uint64_t, uint64_t);

template <MatmulCopyOut COPY_OUT = nullptr, MatmulCopyIn COPY_A = nullptr, MatmulCopyIn COPY_B = nullptr>
struct MatmulCallBackFunc {
    static constexpr MatmulCopyOut DataCopyOutPtr = COPY_OUT;
    static constexpr MatmulCopyIn CopyA1Ptr = COPY_A, CopyB1Ptr = COPY_B;
};

struct DataCopyOutParams {
    uint8_t quantMode = 0;
    uint16_t cBurstNum = 0, burstLen = 0, srcStride = 0;
    uint32_t dstStride = 0;
    uint16_t oriNSize = 0;
    bool enUnitFlag = false;
    uint64_t quantScalar = 0;
    int curM = 0, curN = 0;
    uint64_t cbufWorkspaceAddr = 0;
};

namespace Impl {
constexpr int32_t QUEUE_DEPTH = 1, DB_FACTOR = 2, FLOAT_FACTOR = 2, L0_SIZE = 64 << 10;
constexpr int32_t B4_C0SIZE = 64, B8_C0SIZE = 32, B16_C0SIZE = 16, B32_C0SIZE = 8;
}  // namespace Impl

template <class A, class B>
inline constexpr bool IsSameTypeV = std::is_same_v<A, B>;
template <class T, class... Others>
inline constexpr bool IsTypeOneOfV = (std::is_same_v<T, Others> || ...);

template <class T>
struct GetMmDstType {
    using Type = std::conditional_t<IsTypeOneOfV<T, int8_t, int4b_t>, int32_t, float>;
};

template <class T>
constexpr int32_t GetBitSize() {
    return ascsim::bits_of<T>;
}
template <class T>
constexpr int32_t AuxGetC0Size() {
    return 256 / ascsim::bits_of<T>;
}

constexpr bool PhyPosIsGM(TPosition at) { return at == TPosition::GM || at == TPosition::CO2; }
constexpr bool PhyPosIsUB(TPosition at) { return at >= TPosition::VECIN && at <= TPosition::VECCALC; }
constexpr bool PhyPosIsL0C(TPosition at) { return at == TPosition::CO1; }
constexpr bool PhyPosIsL1(TPosition at) {
    return at == TPosition::A1 || at == TPosition::B1 || at == TPosition::C1 || at == TPosition::SPM ||
           at == TPosition::TSCM;
}

constexpr MatmulConfig ToMatmulConfig(const MatmulConfig& config) { return config; }
constexpr MatmulConfig ToMatmulConfig(const MatmulApiStaticTiling& tiling) { return tiling.cfg; }

template <class Config>
constexpr bool DoMatmulNorm(const Config& config) {
    return ToMatmulConfig(config).doNorm;
}
template <class Config>
constexpr bool DoMatmulMDL(const Config& config) {
    return ToMatmulConfig(config).doMultiDataLoad;
}

template <class T>
constexpr T Ceil(T a, T b) {
    return (a + b - 1) / b;
}
template <class T>
constexpr T CeilT(T a, T b) {
    return (a + b - 1) / b;
}
template <class T>
constexpr T CeilAlign(T a, T b) {
    return CeilT(a, b) * b;
}
template <class T>
constexpr T Align(T a, T b) {
    return b ? CeilT(a, b) * b : 0;
}
template <class T>
constexpr T AlignDown(T a, T b) {
    return b ? a / b * b : 0;
}
// These two are as narrow in the vendor's library, and so cut larger arguments short there too.
constexpr uint16_t CeilDiv(uint16_t a, uint16_t b) { return (a + b - 1) / b; }
constexpr uint16_t CeilAlign(uint16_t a, uint16_t b) { return CeilDiv(a, b) * b; }

}  // namespace AscendC
