// The routines between floats and narrow integers.
#pragma once

#include "ascsim/library/formulas.h"

namespace AscendC {

struct AscendQuantConfig {
    uint32_t calcCount = 0, offsetCount = 0, scaleCount = 0, workLocalSize = 0;

    constexpr AscendQuantConfig(uint32_t count, uint32_t offsets, uint32_t scales, uint32_t scratchBytes)
        : calcCount(count), offsetCount(offsets), scaleCount(scales), workLocalSize(scratchBytes) {}
};
inline constexpr AscendQuantConfig ASCEND_QUANT_DEFAULT_CFG = {0, 0, 0, 0};

enum class DeQuantMode : uint8_t { DEQUANT_WITH_SINGLE_ROW, DEQUANT_WITH_MULTI_ROW };

struct DequantParams {
    uint32_t m, n, calCount;

    void put_into(ascsim::Message& message) const { message.record(m, n, calCount); }
};

struct AntiQuantShapeInfo {
    uint32_t offsetHeight = 0, offsetWidth = 0, scaleHeight = 0, scaleWidth = 0;
};

}  // namespace AscendC

namespace ascsim {

// Sizes in the config take the place of the call's own.
template <const AscendC::AscendQuantConfig& CONFIG, class T, class Scale, class Offset>
void quant(const AscendC::LocalTensor<int8_t>& dst, const AscendC::LocalTensor<T>& src, Scratch scratch, Scale scale,
           Offset offset, uint32_t channels, uint32_t count) {
    const uint32_t fixed_count = constant<CONFIG.calcCount>, fixed_channels = constant<CONFIG.scaleCount>;
    const bool is_fixed = fixed_count && (channels ? fixed_channels : constant<CONFIG.workLocalSize>);
    call("quant", dst, src, scratch, is_fixed ? fixed_count : count, is_fixed ? fixed_channels : channels, scale,
         offset);
}

template <class T>
AscendC::DequantParams dequant_shape(const AscendC::LocalTensor<int32_t>& src, const AscendC::LocalTensor<T>& scale) {
    const uint32_t columns = scale.GetSize();
    return {columns ? src.GetSize() / columns : 0, columns, columns};
}

// Along k. The call's shape holds, or else the tensor's own.
template <class T>
uint32_t groups_of(const AscendC::LocalTensor<T>& scale, const AscendC::AntiQuantShapeInfo& shape, bool is_transposed) {
    const AscendC::ShapeInfo own = scale.GetShapeInfo();
    const uint32_t given = is_transposed ? shape.scaleWidth : shape.scaleHeight;
    const uint32_t groups = given ? given : own.shapeDim == 2 ? own.shape[is_transposed] : 1;
    return groups ? groups : 1;
}

}  // namespace ascsim

// `WITH` is nothing, or the parameter for scratch and its comma. `SCRATCH` is what is sent for it.
#define ASCSIM_QUANT_OVERLOAD(WITH, SCRATCH, PARAMETERS, ...)                                                  \
    template <class T, bool REUSES_SOURCE = false, const AscendQuantConfig& CONFIG = ASCEND_QUANT_DEFAULT_CFG> \
    void AscendQuant(const LocalTensor<int8_t>& dst, const LocalTensor<T>& src,                                \
                     ASCSIM_ITEMS WITH ASCSIM_ITEMS PARAMETERS) {                                              \
        ascsim::quant<CONFIG>(dst, src, SCRATCH, __VA_ARGS__);                                                 \
    }

#define ASCSIM_DEQUANT_OVERLOAD(PARAMETERS, ...)                                                              \
    template <class T, class U, DeQuantMode MODE = DeQuantMode::DEQUANT_WITH_SINGLE_ROW>                      \
    void AscendDequant(const LocalTensor<T>& dst, const LocalTensor<int32_t>& src, ASCSIM_ITEMS PARAMETERS) { \
        ascsim::call("dequant", dst, src, __VA_ARGS__, MODE == DeQuantMode::DEQUANT_WITH_SINGLE_ROW);         \
    }

#define ASCSIM_ANTIQUANT_OVERLOAD(WITH, SCRATCH, FACTORS, GROUPS, ...)                                          \
    template <class U, class T, bool IS_TRANSPOSED>                                                             \
    void AscendAntiQuant(const LocalTensor<T>& dst, const LocalTensor<U>& src, ASCSIM_ITEMS FACTORS,            \
                         ASCSIM_ITEMS WITH uint32_t k, [[maybe_unused]] const AntiQuantShapeInfo& shape = {}) { \
        ascsim::call("anti_quant", dst, src, __VA_ARGS__, SCRATCH, src.GetSize(), k, IS_TRANSPOSED, GROUPS);    \
    }

#define ASCSIM_SCALES const LocalTensor<T>& scale
#define ASCSIM_OFFSETS const LocalTensor<T>& offset
#define ASCSIM_GROUPS ascsim::groups_of(scale, shape, IS_TRANSPOSED)

#define ASCSIM_QUANTISATION(WITH, SCRATCH)                                                                             \
    ASCSIM_QUANT_OVERLOAD(WITH, SCRATCH, (float scale, float offset, uint32_t count), ascsim::Scalar<float>{scale},    \
                          offset, 0, count)                                                                            \
    ASCSIM_QUANT_OVERLOAD(WITH, SCRATCH, (float scale, float offset), ascsim::Scalar<float>{scale}, offset, 0,         \
                          src.GetSize())                                                                               \
    ASCSIM_QUANT_OVERLOAD(WITH, SCRATCH, (ASCSIM_SCALES, T offset, uint32_t scales, uint32_t count), scale,            \
                          ascsim::Scalar<T>{offset}, scales, count)                                                    \
    ASCSIM_QUANT_OVERLOAD(WITH, SCRATCH, (ASCSIM_SCALES, T offset), scale, ascsim::Scalar<T>{offset}, scale.GetSize(), \
                          src.GetSize())                                                                               \
    ASCSIM_QUANT_OVERLOAD(WITH, SCRATCH, (ASCSIM_SCALES, ASCSIM_OFFSETS, uint32_t scales, uint32_t, uint32_t count),   \
                          scale, offset, scales, count)                                                                \
    ASCSIM_QUANT_OVERLOAD(WITH, SCRATCH, (ASCSIM_SCALES, ASCSIM_OFFSETS), scale, offset, scale.GetSize(),              \
                          src.GetSize())                                                                               \
    ASCSIM_DEQUANT_OVERLOAD((const LocalTensor<U>& scale, ASCSIM_ITEMS WITH DequantParams shape), scale, SCRATCH,      \
                            shape, shape.m* shape.n)                                                                   \
    ASCSIM_DEQUANT_OVERLOAD((U scale, ASCSIM_ITEMS WITH DequantParams shape), ascsim::Scalar<U>{scale}, SCRATCH,       \
                            shape, shape.m* shape.n)                                                                   \
    ASCSIM_DEQUANT_OVERLOAD((const LocalTensor<U>& scale, ASCSIM_ITEMS WITH uint32_t count), scale, SCRATCH,           \
                            ascsim::dequant_shape(src, scale), count)                                                  \
    ASCSIM_ANTIQUANT_OVERLOAD(WITH, SCRATCH, (ASCSIM_OFFSETS, ASCSIM_SCALES), ASCSIM_GROUPS, scale, offset)            \
    ASCSIM_ANTIQUANT_OVERLOAD(WITH, SCRATCH, (T offset, T scale), 1, ascsim::Scalar<T>{scale}, offset)

#define ASCSIM_NO_SCRATCH ascsim::Scratch()
#define ASCSIM_OWN_SCRATCH \
    ascsim::Scratch { &scratch }

namespace AscendC {

ASCSIM_QUANTISATION((), ASCSIM_NO_SCRATCH)
ASCSIM_QUANTISATION((ASCSIM_SCRATCH, ), ASCSIM_OWN_SCRATCH)
ASCSIM_DEQUANT_OVERLOAD((const LocalTensor<U>& scale), scale, ASCSIM_NO_SCRATCH, ascsim::dequant_shape(src, scale),
                        src.GetSize())
ASCSIM_DEQUANT_OVERLOAD((const LocalTensor<U>& scale, ASCSIM_SCRATCH), scale, ASCSIM_OWN_SCRATCH,
                        ascsim::dequant_shape(src, scale), src.GetSize())
ASCSIM_ANTIQUANT_OVERLOAD((ASCSIM_SCRATCH, ), ASCSIM_OWN_SCRATCH, (ASCSIM_SCALES), ASCSIM_GROUPS, scale, nullptr)
ASCSIM_ANTIQUANT_OVERLOAD((ASCSIM_SCRATCH, ), ASCSIM_OWN_SCRATCH, (T scale), 1, ascsim::Scalar<T>{scale}, nullptr)

}  // namespace AscendC
