// The host's calls for the softmaxes and the normalisations. Each fills a tiling of either kind: a struct or a class.
#pragma once

#include "ascsim/library/host_plans.h"

namespace AscendC {

// The calls that give one of the two sizes. `End` is Max or Min, and `end` is most or least.
#define ASCSIM_SOFTMAX_SIZES(End, end)                                                                                \
    inline uint32_t GetSoftMax##End##TmpSize(const ge::Shape& shape, uint32_t size, bool /* reuses */) {              \
        return ascsim::RoutinePlan("softmax_plan", 0, size, false, shape).end();                                      \
    }                                                                                                                 \
    inline uint32_t GetLogSoftMax##End##TmpSize(const ge::Shape& shape, uint32_t size, bool reuses) {                 \
        return GetSoftMax##End##TmpSize(shape, size, reuses);                                                         \
    }                                                                                                                 \
    inline uint32_t GetSoftMaxFlash##End##TmpSize(const ge::Shape& shape, uint32_t size, bool updates, bool) {        \
        return ascsim::RoutinePlan("softmax_plan", 0, size, updates, shape).end();                                    \
    }                                                                                                                 \
    inline uint32_t GetSoftMaxGrad##End##TmpSize(const ge::Shape& shape, uint32_t size, bool isFront, bool) {         \
        return ascsim::RoutinePlan("softmax_grad_plan", 0, size, isFront, shape).end();                               \
    }                                                                                                                 \
    inline uint32_t GetSoftMaxFlashV2##End##TmpSize(const ge::Shape& shape, uint32_t size, uint32_t statisticSize,    \
                                                    bool updates, bool isBasic = false, bool isPacked = false) {      \
        return ascsim::RoutinePlan("flash_v2_plan", 0, size, statisticSize, updates, isBasic, isPacked, shape).end(); \
    }

ASCSIM_SOFTMAX_SIZES(Max, most)
ASCSIM_SOFTMAX_SIZES(Min, least)

template <class Tiling>
void SoftMaxFlashTilingFunc(const ge::Shape& shape, uint32_t size, uint32_t bytes, Tiling& tiling,
                            bool updates = false) {
    ascsim::RoutinePlan("softmax_plan", bytes, size, updates, shape).fill(tiling);
}

template <class Tiling>
void SoftMaxTilingFunc(const ge::Shape& shape, uint32_t size, uint32_t bytes, Tiling& tiling) {
    SoftMaxFlashTilingFunc(shape, size, bytes, tiling);
}

template <class Tiling>
void LogSoftMaxTilingFunc(const ge::Shape& shape, uint32_t size, uint32_t bytes, Tiling& tiling) {
    SoftMaxFlashTilingFunc(shape, size, bytes, tiling);
}

template <class Tiling>
void SoftMaxGradTilingFunc(const ge::Shape& shape, uint32_t size, uint32_t bytes, Tiling& tiling,
                           bool isFront = false) {
    ascsim::RoutinePlan("softmax_grad_plan", bytes, size, isFront, shape).fill(tiling);
}

template <class Tiling>
void SoftMaxFlashV2TilingFunc(const ge::Shape& shape, uint32_t size, uint32_t statisticSize, uint32_t bytes,
                              Tiling& tiling, bool updates, bool isBasic = false, bool isPacked = false) {
    ascsim::RoutinePlan("flash_v2_plan", bytes, size, statisticSize, updates, isBasic, isPacked, shape).fill(tiling);
}

inline void GetSoftMaxFlashV3MaxMinTmpSize(const ge::Shape& shape, uint32_t size, uint32_t statisticSize,
                                           uint32_t& most, uint32_t& least, bool updates, bool /* isBasic */ = false) {
    ascsim::RoutinePlan("flash_v3_plan", 0, size, statisticSize, updates, shape).sizes(most, least);
}

template <class Tiling>
void SoftMaxFlashV3TilingFunc(const ge::Shape& shape, uint32_t size, uint32_t statisticSize, uint32_t bytes,
                              Tiling& tiling, bool updates, bool /* isBasic */ = false) {
    ascsim::RoutinePlan("flash_v3_plan", bytes, size, statisticSize, updates, shape).fill(tiling);
}

inline bool IsBasicBlockInSoftMax(const tiling::SoftMaxTiling& tiling, uint32_t size = 2) {
    return size && !tiling.tailM && tiling.srcK >= 256 / size && tiling.srcK < 2048 && tiling.srcK % 64 == 0;
}

inline bool IsBasicBlockInSoftMax(const optiling::SoftMaxTiling& tiling, uint32_t size = 2) {
    tiling::SoftMaxTiling plain;
    plain.srcK = tiling.get_srcK(), plain.tailM = tiling.get_tailM();
    return IsBasicBlockInSoftMax(plain, size);
}

inline bool GetRmsNormMaxMinTmpSize(const ge::Shape& shape, uint32_t size, uint32_t& most, uint32_t& least,
                                    bool isBasic = false) {
    return ascsim::RoutinePlan("rms_norm_plan", 0, size, isBasic, 0, shape).sizes(most, least);
}

template <class Tiling>
bool GetRmsNormTilingInfo(const ge::Shape& shape, const ge::Shape& unpadded, uint32_t bytes, uint32_t size,
                          Tiling& tiling, bool isBasic = false) {
    const bool agree =
        shape.GetDimNum() == 3 && shape.GetDim(0) == unpadded.GetDim(0) && shape.GetDim(1) == unpadded.GetDim(1);
    return agree && ascsim::RoutinePlan("rms_norm_plan", bytes, size, isBasic, unpadded.GetDim(2), shape).fill(tiling);
}

inline void GetLayerNormMaxMinTmpSize(const ge::Shape& shape, uint32_t size, bool reuses, uint32_t& most,
                                      uint32_t& least) {
    ascsim::RoutinePlan("layer_norm_plan", 0, size, reuses, shape).sizes(most, least);
}

template <class Tiling>
void GetLayerNormNDTilingInfo(const ge::Shape& shape, uint32_t bytes, uint32_t size, bool reuses, Tiling& tiling) {
    ascsim::RoutinePlan("layer_norm_plan", bytes, size, reuses, shape).fill(tiling);
}

template <class Tiling>
void GetLayerNormNDTillingInfo(const ge::Shape& shape, uint32_t bytes, uint32_t size, bool reuses, Tiling& tiling) {
    GetLayerNormNDTilingInfo(shape, bytes, size, reuses, tiling);
}

inline void GetLayerNormMaxMinTmpSize(const ge::Shape& shape, uint32_t size, bool /* reuses */, bool givesRstd,
                                      bool /* isOnlyOutput */, uint32_t& most, uint32_t& least) {
    ascsim::RoutinePlan("separate_norm_plan", 0, size, givesRstd, shape).sizes(most, least);
}

template <class Tiling>
void GetLayerNormNDTilingInfo(const ge::Shape& shape, uint32_t bytes, uint32_t size, bool /* reuses */, bool givesRstd,
                              Tiling& tiling) {
    ascsim::RoutinePlan("separate_norm_plan", bytes, size, givesRstd, shape).fill(tiling);
}

inline void GetLayerNormGradMaxMinTmpSize(const ge::Shape& shape, uint32_t size, bool reuses, uint32_t& most,
                                          uint32_t& least) {
    ascsim::RoutinePlan("layer_norm_grad_plan", 0, size, reuses, shape).sizes(most, least);
}

template <class Tiling>
void GetLayerNormGradNDTilingInfo(const ge::Shape& shape, uint32_t bytes, uint32_t size, bool reuses, Tiling& tiling) {
    ascsim::RoutinePlan("layer_norm_grad_plan", bytes, size, reuses, shape).fill(tiling);
}

inline void GetLayerNormGradBetaMaxMinTmpSize(const ge::Shape& shape, uint32_t size, bool /* reuses */, uint32_t& most,
                                              uint32_t& least) {
    ascsim::RoutinePlan("layer_norm_grad_beta_plan", 0, size, shape).sizes(most, least);
}

template <class Tiling>
void GetLayerNormGradBetaNDTilingInfo(const ge::Shape& shape, uint32_t bytes, uint32_t size, bool /* reuses */,
                                      Tiling& tiling) {
    ascsim::RoutinePlan("layer_norm_grad_beta_plan", bytes, size, shape).fill(tiling);
}

inline void GetNormalizeMaxMinTmpSize(const ge::Shape& shape, uint32_t gammaSize, uint32_t size, bool /* reuses */,
                                      bool /* givesRstd */, bool /* isOnlyOutput */, uint32_t& most, uint32_t& least) {
    ascsim::RoutinePlan("normalize_scratch", gammaSize, size, shape).sizes(most, least);
}

inline bool GetDeepNormMaxMinTmpSize(const ge::Shape& shape, uint32_t size, bool reuses, bool isBasic, uint32_t& most,
                                     uint32_t& least) {
    return ascsim::RoutinePlan("deep_norm_plan", 0, size, reuses, isBasic, 0, shape).sizes(most, least);
}

template <class Tiling>
bool GetDeepNormTilingInfo(const ge::Shape& shape, const ge::Shape& unpadded, uint32_t bytes, uint32_t size,
                           bool reuses, bool isBasic, Tiling& tiling) {
    return ascsim::RoutinePlan("deep_norm_plan", bytes, size, reuses, isBasic, unpadded.GetDim(2), shape).fill(tiling);
}

inline void GetWelfordUpdateMaxMinTmpSize(const ge::Shape& shape, uint32_t size, uint32_t /* statisticSize */,
                                          bool reuses, bool /* inPlace */, uint32_t& most, uint32_t& least) {
    ascsim::RoutinePlan("welford_update_scratch", size, reuses, shape).sizes(most, least);
}

inline void GetWelfordFinalizeMaxMinTmpSize(const ge::Shape& shape, uint32_t /* size */, bool /* reuses */,
                                            uint32_t& most, uint32_t& least) {
    ascsim::RoutinePlan("welford_finalize_scratch", shape).sizes(most, least);
}

}  // namespace AscendC
