// The host's calls for broadcasts, reductions, rankings, masks and layouts.
#pragma once

#include "ascsim/library/host_plans.h"

namespace ascsim {

using Platform = platform_ascendc::PlatformAscendC;

inline RoutinePlan select_plan(const ge::Shape& first, const ge::Shape& second, const ge::Shape& mask,
                               uint32_t maskSize, bool reusesMask) {
    return RoutinePlan("select_scratch", maskSize, mask.GetDim(mask.GetDimNum() - 1), reusesMask,
                       first.GetShapeSize() > 1 ? first : second);
}

}  // namespace ascsim

namespace AscendC {

inline void GetBroadCastMaxMinTmpSize(const ascsim::Platform&, const ge::Shape& src, const ge::Shape& dst,
                                      uint32_t size, bool /* reuses */, uint32_t& most, uint32_t& least) {
    ascsim::RoutinePlan("broadcast_scratch", size, src.GetDimNum(), src, dst).sizes(most, least);
}

// The library takes any type but these three as one byte.
#define ASCSIM_REDUCTION_SIZES(Kind)                                                                                \
    inline void GetReduce##Kind##MaxMinTmpSize(const ge::Shape& shape, ge::DataType type, ReducePattern pattern,    \
                                               bool /* isPadded */, bool reuses, uint32_t& most, uint32_t& least) { \
        const int size = type == ge::DT_FLOAT || type == ge::DT_INT32 ? 4 : type == ge::DT_FLOAT16 ? 2 : 1;         \
        ascsim::RoutinePlan("reduction_scratch", int(ascsim::Reduction::Kind), pattern == ReducePattern::AR, size,  \
                            reuses, shape)                                                                          \
            .sizes(most, least);                                                                                    \
    }

ASCSIM_REDUCTIONS(ASCSIM_REDUCTION_SIZES)

inline void GetSumMaxMinTmpSize(uint32_t columns, uint32_t size, bool /* reuses */, uint32_t& most, uint32_t& least) {
    ascsim::RoutinePlan("sum_scratch", columns, size).sizes(most, least);
}

inline void GetMeanMaxMinTmpSize(uint32_t columns, uint32_t size, uint32_t sumSize, bool /* reuses */, uint32_t& most,
                                 uint32_t& least) {
    ascsim::RoutinePlan("mean_scratch", columns, size, sumSize).sizes(most, least);
}

inline void GetMeanTmpBufferFactorSize(uint32_t /* size */, uint32_t& copies, uint32_t& extraBytes) {
    copies = 1, extraBytes = 0;
}

inline void GetReduceXorSumMaxMinTmpSize(const ge::Shape& shape, uint32_t size, bool reuses, uint32_t& most,
                                         uint32_t& least) {
    ascsim::RoutinePlan("xor_sum_scratch", size, reuses, shape).sizes(most, least);
}

inline void GetCumSumMaxMinTmpSize(const ge::Shape& shape, uint32_t size, bool isLastAxis, bool /* reuses */,
                                   uint32_t& most, uint32_t& least) {
    ascsim::RoutinePlan("cumsum_scratch", size, isLastAxis, shape).sizes(most, least);
}

inline void GetArangeMaxMinTmpSize(uint32_t& most, uint32_t& least) { most = least = 0; }
inline void GetArithProgressionMaxMinTmpSize(uint32_t& most, uint32_t& least) { most = least = 0; }

inline uint32_t GetConcatTmpSize(const ascsim::Platform&, uint32_t count, uint32_t size) {
    return ascsim::RoutinePlan("record_sort_scratch", count, size, true).most();
}

inline uint32_t GetSortTmpSize(const ascsim::Platform&, uint32_t count, uint32_t size) {
    return ascsim::RoutinePlan("record_sort_scratch", count, size, false).most();
}

inline void GetSortMaxMinTmpSize(const ge::Shape& shape, ge::DataType type, ge::DataType indexType, bool reuses,
                                 const SortConfig& config, uint32_t& most, uint32_t& least) {
    const int size = ge::GetSizeByDataType(type), indexSize = ge::GetSizeByDataType(indexType);
    ascsim::RoutinePlan("sort_scratch", shape.GetShapeSize(), size, indexSize, config.type == SortType::RADIX_SORT,
                        config.hasSrcIndex, config.hasDstIndex, reuses)
        .sizes(most, least);
}

inline bool GetTopKMaxMinTmpSize(const ascsim::Platform&, int32_t pitch, int32_t rows, bool /* reuses */,
                                 bool hasIndices, TopKMode mode, bool isLargest, uint32_t size, uint32_t& most,
                                 uint32_t& least) {
    return ascsim::RoutinePlan("top_k_plan", pitch, rows, 0, size, hasIndices, int(mode), isLargest).sizes(most, least);
}

inline bool GetTopKMaxMinTmpSize(int32_t pitch, int32_t rows, int32_t k, bool reuses, bool hasIndices, TopKMode mode,
                                 bool isLargest, ge::DataType type, const TopKConfig& config, uint32_t& most,
                                 uint32_t& least) {
    const bool isUnsigned =
        type == ge::DT_UINT8 || type == ge::DT_UINT16 || type == ge::DT_UINT32 || type == ge::DT_UINT64;
    return ascsim::RoutinePlan("radix_top_k_scratch", isUnsigned, reuses, config.sorted, pitch, rows, k,
                               ge::GetSizeByDataType(type), hasIndices, int(mode), isLargest)
        .sizes(most, least);
}

template <class Tiling>
bool TopKTilingFunc(const ascsim::Platform&, int32_t pitch, int32_t rows, int32_t k, uint32_t size, bool hasIndices,
                    TopKMode mode, bool isLargest, Tiling& tiling) {
    return ascsim::RoutinePlan("top_k_plan", pitch, rows, k, size, hasIndices, int(mode), isLargest).fill(tiling);
}

#define ASCSIM_SELECT_SHAPES                                                                                        \
    const ge::Shape &first, const ge::Shape &second, uint32_t /* size */, const ge::Shape &mask, uint32_t maskSize, \
        bool reusesMask
#define ASCSIM_SELECT_SIZES(Name)                                                                 \
    inline uint32_t Get##Name##MaxTmpSize(ASCSIM_SELECT_SHAPES) {                                 \
        return ascsim::select_plan(first, second, mask, maskSize, reusesMask).most();             \
    }                                                                                             \
    inline uint32_t Get##Name##MinTmpSize(ASCSIM_SELECT_SHAPES) {                                 \
        return ascsim::select_plan(first, second, mask, maskSize, reusesMask).least();            \
    }                                                                                             \
    inline void Get##Name##MaxMinTmpSize(ASCSIM_SELECT_SHAPES, uint32_t& most, uint32_t& least) { \
        ascsim::select_plan(first, second, mask, maskSize, reusesMask).sizes(most, least);        \
    }

ASCSIM_SELECT_SIZES(Select)
ASCSIM_SELECT_SIZES(SelectWithBytesMask)

inline uint32_t GetDropOutMaxTmpSize(const ge::Shape& shape, uint32_t /* size */, bool /* reuses */) {
    return ascsim::RoutinePlan("drop_out_scratch", shape).most();
}

inline uint32_t GetDropOutMinTmpSize(const ge::Shape& shape, uint32_t /* size */, bool /* reuses */) {
    return ascsim::RoutinePlan("drop_out_scratch", shape).least();
}

inline void GetDropOutMaxMinTmpSize(const ge::Shape& shape, uint32_t /* size */, bool /* reuses */, uint32_t& most,
                                    uint32_t& least) {
    ascsim::RoutinePlan("drop_out_scratch", shape).sizes(most, least);
}

inline void GetPadMaxMinTmpSize(const ge::Shape& shape, uint32_t size, uint32_t& most, uint32_t& least) {
    ascsim::RoutinePlan("pad_plan", 0, size, 0, shape).sizes(most, least);
}

template <class Tiling>
void PadTilingFunc(const ge::Shape& shape, const ge::Shape& unpadded, uint32_t bytes, uint32_t size, Tiling& tiling) {
    ascsim::RoutinePlan("pad_plan", bytes, size, unpadded.GetDim(1), shape).fill(tiling);
}

inline void GetUnPadMaxMinTmpSize(const ascsim::Platform&, const ge::Shape& shape, uint32_t size, uint32_t& most,
                                  uint32_t& least) {
    ascsim::RoutinePlan("unpad_plan", 0, size, shape).sizes(most, least);
}

template <class Tiling>
void UnPadTilingFunc(const ge::Shape& shape, uint32_t bytes, uint32_t size, Tiling& tiling) {
    ascsim::RoutinePlan("unpad_plan", bytes, size, shape).fill(tiling);
}

#define ASCSIM_TRANSPOSE_PLANS(Name)                                                                                   \
    inline void Get##Name##MaxMinTmpSize(const ge::Shape& shape, uint32_t size, uint32_t kind, uint32_t& most,         \
                                         uint32_t& least) {                                                            \
        ascsim::RoutinePlan("transpose_plan", 0, size, kind, shape).sizes(most, least);                                \
    }                                                                                                                  \
    template <class Tiling>                                                                                            \
    void Get##Name##TilingInfo(const ge::Shape& shape, uint32_t bytes, uint32_t size, uint32_t kind, Tiling& tiling) { \
        ascsim::RoutinePlan("transpose_plan", bytes, size, kind, shape).fill(tiling);                                  \
    }

ASCSIM_TRANSPOSE_PLANS(Transpose)
ASCSIM_TRANSPOSE_PLANS(ConfusionTranspose)

template <class Tiling>
void GetConfusionTransposeOnlyTilingInfo(const ge::Shape& shape, uint32_t bytes, uint32_t size, Tiling& tiling) {
    GetTransposeTilingInfo(shape, bytes, size, ascsim::PLAIN_TRANSPOSE, tiling);
}

}  // namespace AscendC
