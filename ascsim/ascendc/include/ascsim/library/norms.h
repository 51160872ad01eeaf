// The normalisations.
#pragma once

#include "ascsim/library/operands.h"

namespace AscendC {

struct LayerNormConfig {
    bool isNoBeta = false, isNoGamma = false, isOnlyOutput = false, isOutputRstd = true;
};
constexpr LayerNormConfig GetLayerNormNormalConfig() { return {}; }
inline constexpr LayerNormConfig LNCFG_NORM;

struct NormalizeConfig {
    ReducePattern reducePattern = ReducePattern::AR;
    int32_t aLength = -1;
    bool isNoBeta = false, isNoGamma = false, isOnlyOutput = false;
};
constexpr NormalizeConfig GetNormalizeConfig(bool noBeta, bool noGamma) {
    return {ReducePattern::AR, -1, noBeta, noGamma};
}
inline constexpr NormalizeConfig NLCFG_NORM = GetNormalizeConfig(false, false),
                                 NLCFG_NOBETA = GetNormalizeConfig(true, false);
inline constexpr NormalizeConfig NLCFG_NOGAMMA = GetNormalizeConfig(false, true),
                                 NLCFG_NOOPT = GetNormalizeConfig(true, true);

struct LayerNormPara {
    uint32_t aLength, rLength, rLengthWithPadding;
};

struct LayerNormGradShapeInfo {
    DataFormat dataFormat = DataFormat::ND;
};

struct NormalizePara {
    uint32_t aLength, rLength, rLengthWithPadding;
};

struct WelfordUpdateConfig {
    constexpr WelfordUpdateConfig(bool inPlace) : isInplace(inPlace) {}
    bool isInplace;
};
inline constexpr WelfordUpdateConfig WFUPDATE_DEFAULT_CFG = {false};

struct WelfordUpdateParam {
    uint32_t rnLength, abLength, abComputeLength;
    float nRec;
};

struct WelfordFinalizeConfig {
    constexpr WelfordFinalizeConfig(bool corrects) : isCorrection(corrects) {}
    bool isCorrection;
};
inline constexpr WelfordFinalizeConfig WFFINALIZE_DEFAULT_CFG = {false};

struct WelfordFinalizePara {
    uint32_t rnLength, abLength, headCount, headCountLength, tailCount, tailCountLength;
    float abRec, rRec, rRecWithCorrection = 0;
};

}  // namespace AscendC

#define ASCSIM_AFFINE group(only_if(!constant<CONFIG.isNoGamma>, gamma), only_if(!constant<CONFIG.isNoBeta>, beta))
#define ASCSIM_ROWS_BY_TILING group(src, tiling.meanVarSize, tiling.originalHLength, tiling.hLength)
#define ASCSIM_ROWS_BY_SHAPE group(src, shape.aLength, shape.rLength, shape.rLengthWithPadding)

#define ASCSIM_NORMS(SCRATCH, ...)                                                                                     \
    template <class T, bool IS_BASIC = false>                                                                          \
    void RmsNorm(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<T>& gamma,                    \
                 __VA_ARGS__ std::common_type_t<T> epsilon, const RmsNormTiling& tiling) {                             \
        ascsim::call("rms_norm", ascsim::group(dst, src, gamma), epsilon, tiling, IS_BASIC, SCRATCH);                  \
    }                                                                                                                  \
    template <class T, bool REUSES_SOURCE = false>                                                                     \
    void LayerNorm(const LocalTensor<T>& dst, const LocalTensor<T>& means, const LocalTensor<T>& variances,            \
                   const LocalTensor<T>& src, const LocalTensor<T>& gamma, const LocalTensor<T>& beta,                 \
                   __VA_ARGS__ std::common_type_t<T> epsilon, const LayerNormTiling& tiling) {                         \
        using namespace ascsim;                                                                                        \
        call("layer_norm", group(dst, means, variances), ASCSIM_ROWS_BY_TILING, group(gamma, beta), epsilon,           \
             tiling.meanVarRoundSize, REUSES_SOURCE, SCRATCH);                                                         \
    }                                                                                                                  \
    template <class U, class T, bool REUSES_SOURCE = false, const LayerNormConfig& CONFIG = LNCFG_NORM>                \
    void LayerNorm(const LocalTensor<T>& dst, const LocalTensor<float>& means, const LocalTensor<float>& spreads,      \
                   const LocalTensor<T>& src, const LocalTensor<U>& gamma, const LocalTensor<U>& beta, float epsilon,  \
                   __VA_ARGS__ const LayerNormPara& shape, const LayerNormSeparateTiling& tiling) {                    \
        using namespace ascsim;                                                                                        \
        constexpr bool GIVES = !CONFIG.isOnlyOutput, RSTD = CONFIG.isOutputRstd;                                       \
        call("separate_layer_norm", dst,                                                                               \
             group(only_if(GIVES, means), only_if(GIVES && !RSTD, spreads), only_if(GIVES&& RSTD, spreads)),           \
             ASCSIM_ROWS_BY_SHAPE, ASCSIM_AFFINE, epsilon, tiling.meanVarRoundSize, SCRATCH);                          \
    }                                                                                                                  \
    template <class U, class T, bool REUSES_SOURCE = false, const NormalizeConfig& CONFIG = NLCFG_NORM>                \
    void Normalize(const LocalTensor<T>& dst, const LocalTensor<float>& rstd, const LocalTensor<float>& means,         \
                   const LocalTensor<float>& variances, const LocalTensor<T>& src, const LocalTensor<U>& gamma,        \
                   const LocalTensor<U>& beta, __VA_ARGS__ float epsilon, const NormalizePara& shape) {                \
        using namespace ascsim;                                                                                        \
        call("normalize", dst, group(means, variances, only_if(!constant<CONFIG.isOnlyOutput>, rstd)),                 \
             ASCSIM_ROWS_BY_SHAPE, ASCSIM_AFFINE, epsilon, SCRATCH);                                                   \
    }                                                                                                                  \
    template <class T, bool REUSES_SOURCE = false, bool IS_BASIC = false>                                              \
    void DeepNorm(const LocalTensor<T>& dst, const LocalTensor<T>& means, const LocalTensor<T>& variances,             \
                  const LocalTensor<T>& src, const LocalTensor<T>& added, const LocalTensor<T>& beta,                  \
                  const LocalTensor<T>& gamma, __VA_ARGS__ std::common_type_t<T> alpha, std::common_type_t<T> epsilon, \
                  const DeepNormTiling& tiling) {                                                                      \
        using namespace ascsim;                                                                                        \
        call("deep_norm", group(dst, means, variances), ASCSIM_ROWS_BY_TILING, added, alpha, group(gamma, beta),       \
             epsilon);                                                                                                 \
    }

#define ASCSIM_SLOPES_BY_TILING group(dy, tiling.bLength* tiling.sLength, tiling.originalHLength, tiling.hLength)

#define ASCSIM_NORM_GRADIENTS(SCRATCH, ...)                                                                           \
    template <class T, bool REUSES_SOURCE = false>                                                                    \
    void LayerNormGrad(const LocalTensor<T>& dx, const LocalTensor<T>& normalised, const LocalTensor<T>& dy,          \
                       const LocalTensor<T>& x, const LocalTensor<T>& variances, const LocalTensor<T>& means,         \
                       const LocalTensor<T>& gamma, __VA_ARGS__ std::common_type_t<T> epsilon,                        \
                       const LayerNormGradTiling& tiling, const LayerNormGradShapeInfo& = {}) {                       \
        using namespace ascsim;                                                                                       \
        call("layer_norm_grad", dx, normalised, ASCSIM_SLOPES_BY_TILING, group(x, variances, means, gamma), epsilon); \
    }                                                                                                                 \
    template <class T, bool REUSES_SOURCE = false>                                                                    \
    void LayerNormGradBeta(const LocalTensor<T>& dGamma, const LocalTensor<T>& dBeta,                                 \
                           const LocalTensor<T>& normalised, const LocalTensor<T>& dy,                                \
                           __VA_ARGS__ const LayerNormGradBetaTiling& tiling) {                                       \
        using namespace ascsim;                                                                                       \
        call("layer_norm_grad_beta", group(dGamma, dBeta), normalised, ASCSIM_SLOPES_BY_TILING, tiling.bsCurLength,   \
             REUSES_SOURCE, SCRATCH);                                                                                 \
    }

#define ASCSIM_WELFORD_MOMENTS                                                                           \
    const LocalTensor<float>&means, const LocalTensor<float>&squares, const LocalTensor<float>&oldMeans, \
        const LocalTensor<float>&oldSquares
#define ASCSIM_WELFORD_FINALIZE(COUNTS)                                                                            \
    using namespace ascsim;                                                                                        \
    call("welford_finalize", group(means, squares), group(oldMeans, oldSquares), COUNTS,                           \
         group(how.rnLength, how.abLength, how.headCount, how.headCountLength, how.tailCount, how.tailCountLength, \
               how.abRec, how.rRec, constant<CONFIG.isCorrection> ? how.rRecWithCorrection : how.rRec));

#define ASCSIM_WELFORDS(SCRATCH, ...)                                                                                  \
    template <class T, class U = float, bool REUSES_SOURCE = false,                                                    \
              const WelfordUpdateConfig& CONFIG = WFUPDATE_DEFAULT_CFG>                                                \
    void WelfordUpdate(ASCSIM_WELFORD_MOMENTS, const LocalTensor<T>& src, __VA_ARGS__ const WelfordUpdateParam& how) { \
        using namespace ascsim;                                                                                        \
        call("welford_update", group(means, squares), group(oldMeans, oldSquares), src, Scalar<float>{how.nRec},       \
             group(how.abLength, how.abComputeLength, constant<CONFIG.isInplace>, REUSES_SOURCE), SCRATCH);            \
    }                                                                                                                  \
    template <bool REUSES_SOURCE = false, const WelfordFinalizeConfig& CONFIG = WFFINALIZE_DEFAULT_CFG>                \
    void WelfordFinalize(ASCSIM_WELFORD_MOMENTS, __VA_ARGS__ const WelfordFinalizePara& how) {                         \
        ASCSIM_WELFORD_FINALIZE(nullptr)                                                                               \
    }                                                                                                                  \
    template <bool REUSES_SOURCE = false, const WelfordFinalizeConfig& CONFIG = WFFINALIZE_DEFAULT_CFG>                \
    void WelfordFinalize(ASCSIM_WELFORD_MOMENTS, const LocalTensor<int32_t>& counts,                                   \
                         __VA_ARGS__ const WelfordFinalizePara& how) {                                                 \
        ASCSIM_WELFORD_FINALIZE(counts)                                                                                \
    }

namespace AscendC {

ASCSIM_WITH_AND_WITHOUT_SCRATCH(ASCSIM_NORMS)
ASCSIM_WITH_AND_WITHOUT_SCRATCH(ASCSIM_NORM_GRADIENTS)
ASCSIM_WITH_AND_WITHOUT_SCRATCH(ASCSIM_WELFORDS)

}  // namespace AscendC
