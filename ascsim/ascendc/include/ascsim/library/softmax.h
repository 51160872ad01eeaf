// The softmaxes. The type of the matrix, and that of its sums and maxima, are those of the tensors whatever T is.
#pragma once

#include "ascsim/library/operands.h"

namespace AscendC {

enum class SoftmaxMode { SOFTMAX_NORMAL, SOFTMAX_OUTPUT_WITHOUT_BRC };

struct SoftmaxConfig {
    constexpr SoftmaxConfig(bool checks, uint32_t rows = 0, uint32_t columns = 0,
                            SoftmaxMode layout = SoftmaxMode::SOFTMAX_NORMAL)
        : isCheckTiling(checks), oriSrcM(rows), oriSrcK(columns), mode(layout) {}

    bool isCheckTiling;
    uint32_t oriSrcM, oriSrcK;
    SoftmaxMode mode;
};
inline constexpr SoftmaxConfig SOFTMAX_DEFAULT_CFG = {true};

struct SoftMaxShapeInfo {
    void put_into(ascsim::Message& message) const { message.record(srcM, srcK, oriSrcM, oriSrcK); }

    uint32_t srcM = 0, srcK = 0, oriSrcM = 0, oriSrcK = 0;
};

struct SoftMaxParams {
    uint32_t srcM = 0, srcK = 0, oriSrcM = 0, oriSrcK = 0, loopCnt = 1, splitMeanCnt = 8;
    float alpha = 0.9375;
};

// Kernels evaluate it as they compile, so it cannot ask for flash_v2_kernel_tiling in library/softmax/tiling.py.
constexpr SoftMaxTiling SoftMaxFlashV2TilingFunc(const SoftMaxShapeInfo& shape, uint32_t dataBytes,
                                                 uint32_t statisticBytes, uint32_t scratchBytes,
                                                 bool /* updates */ = false, bool isBasic = false, bool isNz = false,
                                                 bool isPacked = false) {
    const uint32_t rows = shape.srcM, pitch = shape.srcK, width = 32 / statisticBytes, isHalf = dataBytes == 2;
    const uint32_t unit = isPacked && isHalf ? 16 : 8;
    isBasic = isBasic && !isNz && pitch % 64 == 0 && rows % 8 == 0;
    uint32_t split = scratchBytes / 4 / (isNz ? 48 + pitch : width + 64 + isHalf * (pitch + width * !isBasic));
    split = split < rows ? split : rows;
    if (isBasic && split > 8) {
        for (split -= split % 8; rows % split;) split -= 8;
        while (split * pitch >= 256 * 64) split /= 2;
    }
    if (unit < split && split < rows) split -= split % unit;
    const uint32_t tiles = split ? rows / split : 0, tail = split ? rows % split : 0;
    return {rows,          pitch, rows * pitch, rows,          width, rows * width, split,        pitch,
            split * pitch, split, width,        split * width, tiles, tail,         tail * pitch, tail * width};
}

// The library's inner function, which its attention kernels call. It counts the scratch in floats.
template <class... Switches>
constexpr SoftMaxTiling SoftMaxFlashV2TilingFuncImpl(uint32_t rows, uint32_t pitch, uint32_t dataBytes,
                                                     uint32_t statisticBytes, uint32_t scratch, Switches... switches) {
    return SoftMaxFlashV2TilingFunc({rows, pitch}, dataBytes, statisticBytes, 4 * scratch, switches...);
}

}  // namespace AscendC

namespace ascsim {

// What every softmax takes beside its tensors. With no shape, the source's ShapeInfo gives it.
class SoftmaxCall {
public:
    SoftmaxCall(const Shaped& src, const SoftMaxTiling& tiling, const AscendC::SoftMaxShapeInfo& shape,
                GivenScratch scratch, bool reusesSource, bool isBasic, bool isNz,
                AscendC::SoftmaxConfig config = {true})
        : tiling_(tiling),
          shape_(shape.srcM && shape.srcK ? shape : shape_of(src.GetShapeInfo())),
          scratch_(scratch),
          reuses_source_(reusesSource),
          is_basic_(isBasic),
          is_nz_(isNz),
          config_(config) {}

    void put_into(Message& message) const {
        const bool is_packed = config_.mode == AscendC::SoftmaxMode::SOFTMAX_OUTPUT_WITHOUT_BRC;
        message.record(tiling_, shape_, scratch_,
                       group(reuses_source_, is_basic_, is_nz_, config_.isCheckTiling, config_.oriSrcM, config_.oriSrcK,
                             is_packed));
    }

private:
    static AscendC::SoftMaxShapeInfo shape_of(const AscendC::ShapeInfo& info) {
        if (!info.shapeDim || !info.originalShapeDim) return {};
        uint32_t rows = 1, used_rows = 1;
        for (int axis = 0; axis + 1 < info.shapeDim; ++axis) rows *= info.shape[axis];
        for (int axis = 0; axis + 1 < info.originalShapeDim; ++axis) used_rows *= info.originalShape[axis];
        return {rows, info.shape[info.shapeDim - 1], used_rows, info.originalShape[info.originalShapeDim - 1]};
    }

    SoftMaxTiling tiling_;
    AscendC::SoftMaxShapeInfo shape_;
    GivenScratch scratch_;
    bool reuses_source_, is_basic_, is_nz_;
    AscendC::SoftmaxConfig config_;
};

}  // namespace ascsim

#define ASCSIM_SOFTMAX_OPTIONS                                             \
    bool REUSES_SOURCE = false, bool IS_BASIC = false, bool IS_NZ = false, \
         const SoftmaxConfig &CONFIG = SOFTMAX_DEFAULT_CFG
#define ASCSIM_SOFTMAX_PLAN const SoftMaxTiling &tiling, const SoftMaxShapeInfo &shape = {}
#define ASCSIM_SOFTMAX_CALL(SCRATCH, IS_NZ)                          \
    ascsim::SoftmaxCall(                                             \
        src, tiling, shape, SCRATCH, REUSES_SOURCE, IS_BASIC, IS_NZ, \
        ascsim::config<SoftmaxConfig, CONFIG.isCheckTiling, CONFIG.oriSrcM, CONFIG.oriSrcK, CONFIG.mode>)
#define ASCSIM_SOFTMAX_TENSORS \
    const LocalTensor<D>&dst, const LocalTensor<S>&sums, const LocalTensor<S>&maxima, const LocalTensor<D>&src
#define ASCSIM_SOFTMAX_UPDATE const LocalTensor<D>&factors, const LocalTensor<S>&oldSums, const LocalTensor<S>&oldMaxima

#define ASCSIM_SOFTMAXES(SCRATCH, ...)                                                                      \
    template <class T = void, ASCSIM_SOFTMAX_OPTIONS, class D, class S>                                     \
    void SoftMax(ASCSIM_SOFTMAX_TENSORS, __VA_ARGS__ ASCSIM_SOFTMAX_PLAN) {                                 \
        ascsim::call("softmax", dst, sums, maxima, src, ASCSIM_SOFTMAX_CALL(SCRATCH, IS_NZ));               \
    }                                                                                                       \
    template <class T, bool REUSES_SOURCE = false, bool IS_BASIC = false,                                   \
              const SoftmaxConfig& CONFIG = SOFTMAX_DEFAULT_CFG>                                            \
    void SoftMax(const LocalTensor<T>& dst, const LocalTensor<T>& src, __VA_ARGS__ ASCSIM_SOFTMAX_PLAN) {   \
        ascsim::call("softmax", dst, nullptr, nullptr, src, ASCSIM_SOFTMAX_CALL(SCRATCH, false));           \
    }                                                                                                       \
    template <class T = void, ASCSIM_SOFTMAX_OPTIONS, class D, class S>                                     \
    void SimpleSoftMax(ASCSIM_SOFTMAX_TENSORS, __VA_ARGS__ ASCSIM_SOFTMAX_PLAN) {                           \
        ascsim::call("simple_softmax", dst, sums, maxima, src, ASCSIM_SOFTMAX_CALL(SCRATCH, IS_NZ));        \
    }                                                                                                       \
    template <class T, bool REUSES_SOURCE = false, bool IS_NZ = false>                                      \
    void SoftmaxGrad(const LocalTensor<T>& dst, const LocalTensor<T>& grad, const LocalTensor<T>& src,      \
                     __VA_ARGS__ const SoftMaxTiling& tiling, bool isFront = false,                         \
                     const SoftMaxShapeInfo& shape = {}) {                                                  \
        ascsim::call("softmax_grad", dst, grad, src, isFront,                                               \
                     ascsim::SoftmaxCall(src, tiling, shape, SCRATCH, false, false, IS_NZ));                \
    }                                                                                                       \
    template <class T, bool IS_BASIC = false, bool IS_NZ = false>                                           \
    void SoftmaxGradFront(const LocalTensor<T>& dst, const LocalTensor<T>& grad, const LocalTensor<T>& src, \
                          __VA_ARGS__ ASCSIM_SOFTMAX_PLAN) {                                                \
        ascsim::call("softmax_grad", dst, grad, src, true,                                                  \
                     ascsim::SoftmaxCall(src, tiling, shape, SCRATCH, false, IS_BASIC, IS_NZ));             \
    }

#define ASCSIM_FLASHES(SCRATCH, ...)                                                                                  \
    template <class T = void, bool REUSES_SOURCE = false, bool IS_BASIC = false, class D, class S>                    \
    void SoftmaxFlash(ASCSIM_SOFTMAX_TENSORS, ASCSIM_SOFTMAX_UPDATE, __VA_ARGS__ const SoftMaxTiling& tiling,         \
                      bool updates = false, const SoftMaxShapeInfo& shape = {}) {                                     \
        using namespace ascsim;                                                                                       \
        call("softmax_flash", 1, group(dst, sums, maxima, src), only_if(updates, group(factors, oldSums, oldMaxima)), \
             SoftmaxCall(src, tiling, shape, SCRATCH, false, IS_BASIC, false));                                       \
    }                                                                                                                 \
    template <class T = void, bool UPDATES = false, ASCSIM_SOFTMAX_OPTIONS, class D, class S>                         \
    void SoftmaxFlashV2(ASCSIM_SOFTMAX_TENSORS, ASCSIM_SOFTMAX_UPDATE, __VA_ARGS__ ASCSIM_SOFTMAX_PLAN) {             \
        using namespace ascsim;                                                                                       \
        call("softmax_flash", 2, group(dst, sums, maxima, src), only_if(UPDATES, group(factors, oldSums, oldMaxima)), \
             ASCSIM_SOFTMAX_CALL(SCRATCH, IS_NZ));                                                                    \
    }                                                                                                                 \
    template <class T, bool UPDATES = false, ASCSIM_SOFTMAX_OPTIONS>                                                  \
    void SoftmaxFlashV2(const LocalTensor<T>& dst, const LocalTensor<T>& ownMaxima, const LocalTensor<T>& sums,       \
                        const LocalTensor<T>& maxima, const LocalTensor<T>& src, const LocalTensor<T>& factors,       \
                        const LocalTensor<T>& oldSums, const LocalTensor<T>& oldMaxima,                               \
                        __VA_ARGS__ ASCSIM_SOFTMAX_PLAN) {                                                            \
        static_assert(CONFIG.mode == SoftmaxMode::SOFTMAX_OUTPUT_WITHOUT_BRC, "outReduceMax needs that mode");        \
        using namespace ascsim;                                                                                       \
        call("softmax_flash", 2, group(dst, sums, maxima, src),                                                       \
             only_if(UPDATES, group(factors, oldSums, oldMaxima, ownMaxima)), ASCSIM_SOFTMAX_CALL(SCRATCH, IS_NZ));   \
    }                                                                                                                 \
    template <class D, class S, bool UPDATES = false, ASCSIM_SOFTMAX_OPTIONS>                                         \
    void SoftmaxFlashV3(const LocalTensor<D>& dst, const LocalTensor<S>& means, const LocalTensor<S>& sums,           \
                        const LocalTensor<S>& maxima, const LocalTensor<D>& src, const LocalTensor<D>& factors,       \
                        const LocalTensor<S>& oldMeans, const LocalTensor<S>& oldSums,                                \
                        const LocalTensor<S>& oldMaxima, __VA_ARGS__ const SoftMaxTiling& tiling,                     \
                        const SoftMaxParams& params) {                                                                \
        using namespace ascsim;                                                                                       \
        const SoftMaxShapeInfo shape = {params.srcM, params.srcK, params.oriSrcM, params.oriSrcK};                    \
        call("softmax_flash_v3", dst, group(means, sums, maxima), src,                                                \
             only_if(UPDATES, group(factors, oldMeans, oldSums, oldMaxima)),                                          \
             group(params.loopCnt, params.splitMeanCnt, params.alpha), ASCSIM_SOFTMAX_CALL(SCRATCH, IS_NZ));          \
    }

namespace AscendC {

ASCSIM_WITH_AND_WITHOUT_SCRATCH(ASCSIM_SOFTMAXES)
ASCSIM_WITH_AND_WITHOUT_SCRATCH(ASCSIM_FLASHES)

template <class T, bool REUSES_SOURCE = false, bool IS_NZ = false>
void LogSoftMax(const LocalTensor<T>& dst, const LocalTensor<T>& sums, const LocalTensor<T>& maxima,
                const LocalTensor<T>& src, const LocalTensor<uint8_t>& scratch, const LogSoftMaxTiling& /* not used */,
                const SoftMaxShapeInfo& shape = {}) {
    ascsim::call("log_softmax", dst, sums, maxima, src,
                 ascsim::SoftmaxCall(src, {}, shape, {&scratch}, false, false, IS_NZ));
}

template <class D, class S, bool IS_NZ = false, uint8_t IS_PACKED = 0>
bool AdjustSoftMaxRes(const LocalTensor<D>& results, const LocalTensor<S>& maxima, uint32_t from,
                      std::common_type_t<D> to, const SoftMaxShapeInfo& shape) {
    return ascsim::ask_value<uint8_t>("adjust_softmax", results, maxima, from, ascsim::Scalar<D>{to}, shape, IS_NZ,
                                      IS_PACKED != 0);
}

}  // namespace AscendC
