// TopK, and the 950's Sort of any type.
#pragma once

#include "ascsim/library/operands.h"

#define ASCSIM_RANKINGS(SCRATCH, ...)                                                                              \
    template <class T, bool REUSES_SOURCE = false, const SortConfig& CONFIG = DEFAULT_SORT_CONFIG>                 \
    void Sort(const LocalTensor<T>& dst, const LocalTensor<T>& src, __VA_ARGS__ uint32_t count) {                  \
        ascsim::call("sort_values", ascsim::group(dst, nullptr), ascsim::group(src, nullptr), count,               \
                     ascsim::constant<CONFIG.isDescend>);                                                          \
    }                                                                                                              \
    template <class T, bool REUSES_SOURCE = false, const SortConfig& CONFIG = DEFAULT_SORT_CONFIG>                 \
    void Sort(const LocalTensor<T>& dst, const LocalTensor<uint32_t>& dstIndices, const LocalTensor<T>& src,       \
              __VA_ARGS__ uint32_t count) {                                                                        \
        ascsim::call("sort_values", ascsim::group(dst, dstIndices), ascsim::group(src, nullptr), count,            \
                     ascsim::constant<CONFIG.isDescend>);                                                          \
    }                                                                                                              \
    template <class T, class U, bool REUSES_SOURCE = false, const SortConfig& CONFIG = DEFAULT_SORT_CONFIG,        \
              class = std::enable_if_t<(sizeof(U) > 1)>>                                                           \
    void Sort(const LocalTensor<T>& dst, const LocalTensor<U>& dstIndices, const LocalTensor<T>& src,              \
              const LocalTensor<U>& srcIndices, __VA_ARGS__ uint32_t count) {                                      \
        ascsim::call("sort_values", ascsim::group(dst, dstIndices), ascsim::group(src, srcIndices), count,         \
                     ascsim::constant<CONFIG.isDescend>);                                                          \
    }                                                                                                              \
    template <class T, bool HAS_INDICES = false, bool HAS_FINISH = false, bool REUSES_SOURCE = false,              \
              TopKMode MODE = TopKMode::TOPK_NORMAL, const TopKConfig& CONFIG = defaultTopKConfig>                 \
    void TopK(const LocalTensor<T>& dst, const LocalTensor<int32_t>& dstIndices, const LocalTensor<T>& src,        \
              const LocalTensor<int32_t>& srcIndices, const LocalTensor<bool>& finish, __VA_ARGS__ int32_t k,      \
              const TopkTiling& tiling, const TopKInfo& shape, bool isLargest = true) {                            \
        constexpr bool IS_SMALL = MODE == TopKMode::TOPK_NSMALL, IS_RADIX = CONFIG.algo == TopKAlgo::RADIX_SELECT; \
        constexpr TopKOrder ORDER = IS_RADIX ? CONFIG.order : TopKOrder::UNSET;                                    \
        const bool descends = ORDER == TopKOrder::UNSET ? isLargest : ORDER == TopKOrder::LARGEST;                 \
        ascsim::call(                                                                                              \
            "top_k", ascsim::group(dst, dstIndices), ascsim::group(src, ascsim::only_if(HAS_INDICES, srcIndices)), \
            ascsim::only_if(HAS_FINISH, finish),                                                                   \
            ascsim::group(shape.outter, shape.inner, shape.n, k, descends, IS_SMALL, IS_RADIX, tiling.sortRepeat), \
            SCRATCH);                                                                                              \
    }

namespace AscendC {

inline constexpr SortConfig DEFAULT_SORT_CONFIG;
inline constexpr TopKConfig defaultTopKConfig;

struct TopKInfo {
    int32_t outter = 1, inner, n;
};

ASCSIM_WITH_AND_WITHOUT_SCRATCH(ASCSIM_RANKINGS)

}  // namespace AscendC
