// The routines that only the 950 has. Their config comes first, and none takes scratch, though some are given it.
#pragma once

#include "ascsim/library/formulas.h"

#if ASCSIM_ARCH == 3510

#define ASCSIM_REUSE_CONFIG(Name, NAME) \
    struct Name##Config {               \
        bool isReuseSource;             \
    };                                  \
    inline constexpr Name##Config DEFAULT_##NAME##_CONFIG = {false};

#define ASCSIM_OF_THE_950(Name, NAME, TYPES, PARAMETERS, ...)                                   \
    template <const Name##Config& CONFIG = DEFAULT_##NAME##_CONFIG, class T ASCSIM_ITEMS TYPES> \
    void Name(const LocalTensor<T>& dst, ASCSIM_ITEMS PARAMETERS, uint32_t count) {             \
        ascsim::formula(#Name, {false}, {}, count, dst, __VA_ARGS__);                           \
    }

#define ASCSIM_FORMULA_TEST(Name, NAME)                                              \
    ASCSIM_REUSE_CONFIG(Name, NAME)                                                  \
    ASCSIM_OF_THE_950(Name, NAME, (, class U = T), (const LocalTensor<U>& src), src) \
    ASCSIM_OF_THE_950(Name, NAME, (, class U = T), (const LocalTensor<U>& src, const LocalTensor<uint8_t>&), src)

#define ASCSIM_FORMULA_OF_TWO(Name, NAME) \
    ASCSIM_REUSE_CONFIG(Name, NAME)       \
    ASCSIM_OF_THE_950(Name, NAME, (, class U = T), (const LocalTensor<U>& src, const LocalTensor<U>& other), src, other)

#define ASCSIM_POLICIES(Name, ...)                                                    \
    enum class Name##Policy : int32_t{PER_TENSOR, PER_CHANNEL, PER_TOKEN, PER_GROUP}; \
    struct Name##Config {                                                             \
        Name##Policy policy;                                                          \
        bool hasOffset = false;                                                       \
        __VA_ARGS__ int32_t kDim = 1;                                                 \
    };                                                                                \
    struct Name##Params {                                                             \
        uint32_t m, n, groupSize = 0;                                                 \
    };

#define ASCSIM_BY_POLICY(Name, ROUNDING, ...)                                                                     \
    template <const Name##Config& CONFIG, class T, class U, class Scale, class Offset>                            \
    void Name(const LocalTensor<T>& dst, const LocalTensor<U>& src, __VA_ARGS__, const Name##Params& shape) {     \
        ascsim::call("scale_by_policy", ascsim::Text{#Name}, ascsim::constant<CONFIG.policy>,                     \
                     ascsim::constant<ROUNDING>, ascsim::constant<CONFIG.kDim>, shape.groupSize, dst, src, scale, \
                     ascsim::only_if<CONFIG.hasOffset>(offset), shape.m, shape.n);                                \
    }

#define ASCSIM_FACTORS_OF_ANY_KIND const Scale &scale, const Offset &offset

namespace ascsim {

template <bool IS_USED, class T>
auto only_if([[maybe_unused]] const T& operand) {
    if constexpr (IS_USED) {
        return operand;
    } else {
        return nullptr;
    }
}

// A tensor as it is, and a number as a T.
template <class T, class U>
T operand_of(U number) {
    return static_cast<T>(number);
}

template <class T, class U>
AscendC::LocalTensor<U> operand_of(const AscendC::LocalTensor<U>& tensor) {
    return tensor;
}

}  // namespace ascsim

namespace AscendC {

#include "ascsim/generated/formulas_of_950.h"

ASCSIM_REUSE_CONFIG(Clamp, CLAMP)
ASCSIM_OF_THE_950(Clamp, CLAMP, (, class Low, class High), (ASCSIM_SOURCE, const Low& low, const High& high), src,
                  ascsim::operand_of<T>(low), ascsim::operand_of<T>(high))
ASCSIM_REUSE_CONFIG(Fma, FMA)
ASCSIM_OF_THE_950(Fma, FMA, (), (ASCSIM_SOURCES, const LocalTensor<T>& addend), src, other, addend)
ASCSIM_OF_THE_950(Fma, FMA, (), (ASCSIM_SOURCES, const LocalTensor<T>& addend, const LocalTensor<uint8_t>&), src, other,
                  addend)
ASCSIM_FORMULA_BINARY(Hypot)

template <class T, class U>
void IsFinite(const LocalTensor<U>& dst, const LocalTensor<T>& src, uint32_t count) {
    ascsim::formula("IsFinite", {false}, {}, count, dst, src);
}

template <class T, class A, class B, class V>
void Where(const LocalTensor<T>& dst, const A& ifTrue, const B& otherwise, const LocalTensor<V>& condition,
           uint32_t count) {
    ascsim::formula("Where", {false}, {}, count, dst, ascsim::operand_of<T>(ifTrue), ascsim::operand_of<T>(otherwise),
                    condition);
}

ASCSIM_POLICIES(Quantize, RoundMode roundMode = RoundMode::CAST_RINT;)
ASCSIM_POLICIES(Dequantize, )
ASCSIM_POLICIES(AntiQuantize, )
ASCSIM_BY_POLICY(Quantize, CONFIG.roundMode, ASCSIM_FACTORS_OF_ANY_KIND)
ASCSIM_BY_POLICY(Quantize, CONFIG.roundMode, const LocalTensor<uint8_t>&, ASCSIM_FACTORS_OF_ANY_KIND)
ASCSIM_BY_POLICY(Dequantize, RoundMode::CAST_RINT, ASCSIM_FACTORS_OF_ANY_KIND)
ASCSIM_BY_POLICY(Dequantize, RoundMode::CAST_RINT, ASCSIM_FACTORS_OF_ANY_KIND, const LocalTensor<uint8_t>&)
ASCSIM_BY_POLICY(AntiQuantize, RoundMode::CAST_RINT, ASCSIM_FACTORS_OF_ANY_KIND)
ASCSIM_BY_POLICY(AntiQuantize, RoundMode::CAST_RINT, ASCSIM_FACTORS_OF_ANY_KIND, const LocalTensor<uint8_t>&)

}  // namespace AscendC

#endif
