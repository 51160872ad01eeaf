// Broadcasts, reductions and running sums along an axis.
#pragma once

#include "ascsim/library/operands.h"
#include "ascsim/reductions.h"

namespace AscendC {

namespace Pattern::Reduce {
struct RA : std::integral_constant<int, 0> {};
struct AR : std::integral_constant<int, 1> {};
}  // namespace Pattern::Reduce

struct BroadcastTiling {
    uint32_t oriRank = 0;
};

struct SumParams {
    uint32_t outter = 1, inner, n;
};

struct MeanParams {
    uint32_t outter = 1, inner, n;
};

enum class CumSumAlgorithm { CUMSUM_ALGORITHM_LINEBYLINE, CUMSUM_ALGORITHM_SKLANSKY };

// Either algorithm adds line by line here.
struct CumSumConfig {
    bool isLastAxis = true, isReuseSource = false, outputLastRow = false;
    CumSumAlgorithm algorithm = CumSumAlgorithm::CUMSUM_ALGORITHM_LINEBYLINE;
};
inline constexpr CumSumConfig defaultCumSumConfig = {true, false, true};

struct CumSumInfo {
    uint32_t outter = 0, inner = 0;
};

template <class T, int RANK = -1, uint32_t* DST_SHAPE = nullptr, uint32_t* SRC_SHAPE = nullptr>
void GetBroadcastTilingInfo(uint32_t rank, const uint32_t* /* dstShape */, const uint32_t* /* srcShape */,
                            bool /* reserved */, BroadcastTiling& tiling) {
    tiling.oriRank = rank;
}

template <class T, int RANK = -1, uint32_t* DST_SHAPE = nullptr, uint32_t* SRC_SHAPE = nullptr, bool RESERVED = false>
void Broadcast(const LocalTensor<T>& dst, const LocalTensor<T>& src, const uint32_t* dstShape, const uint32_t* srcShape,
               const BroadcastTiling* tiling) {
    using ascsim::Axes;
    ascsim::call("broadcast_any", dst, src,
                 ascsim::group(Axes{dstShape, tiling->oriRank}, Axes{srcShape, tiling->oriRank}));
}

#define ASCSIM_BROADCAST(Name, SCRATCH, ...)                                                                       \
    template <class T, int32_t DIMS, int32_t AXIS, bool REUSES_SOURCE = false>                                     \
    void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, const uint32_t dstShape[DIMS],                 \
              const uint32_t srcShape[DIMS] __VA_ARGS__) {                                                         \
        using ascsim::Axes;                                                                                        \
        ascsim::call("broadcast_along", dst, src, ascsim::group(Axes{dstShape, DIMS}, Axes{srcShape, DIMS}), AXIS, \
                     SCRATCH);                                                                                     \
    }
#define ASCSIM_BROADCASTS(Name)                                                                   \
    ASCSIM_BROADCAST(Name, ascsim::GivenScratch{&scratch}, , const LocalTensor<uint8_t>& scratch) \
    ASCSIM_BROADCAST(Name, ascsim::GivenScratch{}, )

ASCSIM_BROADCASTS(Broadcast)
ASCSIM_BROADCASTS(BroadCast)

#define ASCSIM_REDUCE(Kind, SCRATCH, ...)                                                                       \
    template <class T, class Pattern, bool REUSES_SOURCE = false>                                               \
    void Reduce##Kind(const LocalTensor<T>& dst, const LocalTensor<T>& src, __VA_ARGS__ const uint32_t shape[], \
                      bool isPadded) {                                                                          \
        ascsim::call("reduce_matrix", ascsim::Reduction::Kind, Pattern::value, dst, src, SCRATCH,               \
                     ascsim::Axes{shape, 2}, isPadded, REUSES_SOURCE);                                          \
    }
#define ASCSIM_REDUCES(Kind)                                                                   \
    ASCSIM_REDUCE(Kind, ascsim::GivenScratch{&scratch}, const LocalTensor<uint8_t>& scratch, ) \
    ASCSIM_REDUCE(Kind, ascsim::GivenScratch{}, )

ASCSIM_REDUCTIONS(ASCSIM_REDUCES)

#define ASCSIM_SUMS(SCRATCH, ...)                                                                                     \
    template <class T, int32_t AXIS = -1, bool REUSES_SOURCE = false, bool IS_BASIC = false>                          \
    void Sum(const LocalTensor<T>& dst, const LocalTensor<T>& src, __VA_ARGS__ const SumParams& shape) {              \
        ascsim::call("sum_rows", dst, ascsim::group(src, shape.outter, shape.n, shape.inner), SCRATCH);               \
    }                                                                                                                 \
    template <class T, class Total = T, bool REUSES_SOURCE = false, bool IS_BASIC = false, int32_t AXIS = -1>         \
    void Mean(const LocalTensor<T>& dst, const LocalTensor<T>& src, __VA_ARGS__ const MeanParams& shape) {            \
        ascsim::call("mean_of_rows", dst, ascsim::group(src, shape.outter, shape.n, shape.inner),                     \
                     sizeof(Total) > sizeof(T), SCRATCH);                                                             \
    }                                                                                                                 \
    template <class T, bool REUSES_SOURCE = false>                                                                    \
    void ReduceXorSum(const LocalTensor<T>& dst, const LocalTensor<T>& src0, const LocalTensor<T>& src1,              \
                      __VA_ARGS__ uint32_t count) {                                                                   \
        ascsim::call("xor_sum", dst, src0, src1, count, REUSES_SOURCE, SCRATCH);                                      \
    }                                                                                                                 \
    template <class T, const CumSumConfig& CONFIG = defaultCumSumConfig>                                              \
    void CumSum(const LocalTensor<T>& dst, const LocalTensor<T>& lastRow, const LocalTensor<T>& src,                  \
                __VA_ARGS__ const CumSumInfo& shape) {                                                                \
        ascsim::call("running_sums", dst, ascsim::only_if(ascsim::constant<CONFIG.outputLastRow>, lastRow),           \
                     ascsim::group(src, shape.outter, shape.inner, shape.inner), ascsim::constant<CONFIG.isLastAxis>, \
                     SCRATCH);                                                                                        \
    }

ASCSIM_WITH_AND_WITHOUT_SCRATCH(ASCSIM_SUMS)

}  // namespace AscendC
