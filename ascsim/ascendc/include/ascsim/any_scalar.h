// The 950's own forms: a scalar may stand first, or be the first element of a tensor, and some calls name an algorithm.
#pragma once

#include "ascsim/comparisons.h"

#if ASCSIM_ARCH == 3510

namespace AscendC {

// Of two tensors, which one holds the scalar.
struct BinaryConfig {
    int8_t scalarTensorIndex = 1;
};
inline constexpr BinaryConfig DEFAULT_BINARY_CONFIG;
struct BinaryDefaultType {};

}  // namespace AscendC

namespace ascsim {

template <class T>
inline constexpr bool is_tensor = false;
template <class T>
inline constexpr bool is_tensor<AscendC::LocalTensor<T>> = true;

// `send` gets whether the scalar stands first, the scalar, and the other source.
template <int SCALAR_PLACE, class First, class T, class Send>
void sort_out(const First& first, const AscendC::LocalTensor<T>& second, Send send) {
    if constexpr (is_tensor<First>) {
        SCALAR_PLACE == 0 ? send(true, first, second) : send(false, second, first);
    } else {
        send(true, Scalar<T>{static_cast<T>(first)}, second);
    }
}

inline Counted covering(bool sets_mask, int64_t count) { return {count, sets_mask}; }

template <class Strides>
Repeated<Strides> covering(bool sets_mask, Mask mask, int64_t repeats, const Strides& strides) {
    return {mask, repeats, sets_mask, strides};
}

}  // namespace ascsim

#define ASCSIM_ANY_SCALAR_FORM(Name, op, PARAMETERS, ...)                                                            \
    template <class = BinaryDefaultType, bool SETS_MASK = true, const BinaryConfig& CONFIG = DEFAULT_BINARY_CONFIG,  \
              class T, class First>                                                                                  \
    void Name(const LocalTensor<T>& dst, const First& first, const LocalTensor<T>& second, PARAMETERS) {             \
        ascsim::sort_out<CONFIG.scalarTensorIndex>(first, second, [&](bool, const auto& scalar, const auto& src) {   \
            ascsim::call("with_any_scalar", ascsim::Text{op}, ascsim::covering(SETS_MASK, __VA_ARGS__), scalar, dst, \
                         src);                                                                                       \
        });                                                                                                          \
    }                                                                                                                \
    template <class, bool SETS_MASK, const BinaryConfig&, class T>                                                   \
    void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, ascsim::Given<T> scalar, PARAMETERS) {           \
        Name<T, SETS_MASK>(dst, src, scalar, __VA_ARGS__);                                                           \
    }

#define ASCSIM_COMPARE_FORM(Name, op, PARAMETERS, ...)                                                                 \
    template <class = BinaryDefaultType, class = BinaryDefaultType, bool SETS_MASK = true,                             \
              const BinaryConfig& CONFIG = DEFAULT_BINARY_CONFIG, class U, class T, class First>                       \
    void Name(const LocalTensor<U>& dst, const First& first, const LocalTensor<T>& second, CMPMODE mode, PARAMETERS) { \
        ascsim::sort_out<CONFIG.scalarTensorIndex>(                                                                    \
            first, second, [&](bool isFirst, const auto& scalar, const auto& src) {                                    \
                ascsim::call(op, ascsim::covering(SETS_MASK, __VA_ARGS__), mode, isFirst, scalar, dst, src);           \
            });                                                                                                        \
    }

#define ASCSIM_REPEATS ascsim::Mask mask, int64_t repeats, const UnaryRepeatParams &strides
#define ASCSIM_BOTH_FORMS(FORM, Name, op) \
    FORM(Name, op, int64_t count, count)  \
    FORM(Name, op, ASCSIM_REPEATS, mask, repeats, strides)

#define ASCSIM_ONE_SOURCE const LocalTensor<T>& src0
#define ASCSIM_TWO_SOURCES const LocalTensor<T>&src0, const LocalTensor<T>&src1

// The algorithms other than INTRINSIC take several instructions, and their time is not published.
#define ASCSIM_WITH_ALGORITHM(Name, Strides, SOURCES, ...)                                                      \
    struct Name##Config {                                                                                       \
        Name##Algo algo = Name##Algo::INTRINSIC;                                                                \
    };                                                                                                          \
    template <class T, const Name##Config& CONFIG>                                                              \
    void Name(const LocalTensor<T>& dst, SOURCES, int64_t count) {                                              \
        if constexpr (CONFIG.algo != Name##Algo::INTRINSIC)                                                     \
            ascsim::call("lacks", ascsim::Text{"this member of " #Name "Algo"});                                \
        Name(dst, __VA_ARGS__, count);                                                                          \
    }                                                                                                           \
    template <class T, bool SETS_MASK, const Name##Config& CONFIG>                                              \
    void Name(const LocalTensor<T>& dst, SOURCES, ascsim::Mask mask, int64_t repeats, const Strides& strides) { \
        if constexpr (CONFIG.algo != Name##Algo::INTRINSIC)                                                     \
            ascsim::call("lacks", ascsim::Text{"this member of " #Name "Algo"});                                \
        Name<T, SETS_MASK>(dst, __VA_ARGS__, mask, repeats, strides);                                           \
    }

namespace AscendC {

enum class ExpAlgo { INTRINSIC, PRECISION_1ULP_FTZ_TRUE, PRECISION_1ULP_FTZ_FALSE };
using LnAlgo = ExpAlgo;
using ReciprocalAlgo = ExpAlgo;
enum class SqrtAlgo {
    INTRINSIC,
    FAST_INVERSE,
    PRECISION_1ULP_FTZ_TRUE,
    PRECISION_0ULP_FTZ_FALSE,
    PRECISION_1ULP_FTZ_FALSE
};
using RsqrtAlgo = SqrtAlgo;
enum class DivAlgo {
    INTRINSIC,
    DIFF_COMPENSATION,
    PRECISION_1ULP_FTZ_TRUE,
    PRECISION_0ULP_FTZ_TRUE,
    PRECISION_0ULP_FTZ_FALSE,
    PRECISION_1ULP_FTZ_FALSE
};

ASCSIM_WITH_ALGORITHM(Exp, UnaryRepeatParams, ASCSIM_ONE_SOURCE, src0)
ASCSIM_WITH_ALGORITHM(Ln, UnaryRepeatParams, ASCSIM_ONE_SOURCE, src0)
ASCSIM_WITH_ALGORITHM(Reciprocal, UnaryRepeatParams, ASCSIM_ONE_SOURCE, src0)
ASCSIM_WITH_ALGORITHM(Sqrt, UnaryRepeatParams, ASCSIM_ONE_SOURCE, src0)
ASCSIM_WITH_ALGORITHM(Rsqrt, UnaryRepeatParams, ASCSIM_ONE_SOURCE, src0)
ASCSIM_WITH_ALGORITHM(Div, BinaryRepeatParams, ASCSIM_TWO_SOURCES, src0, src1)

inline constexpr ExpConfig DEFAULT_EXP_CONFIG;
inline constexpr LnConfig DEFAULT_LN_CONFIG;
inline constexpr ReciprocalConfig DEFAULT_RECIPROCAL_CONFIG;
inline constexpr SqrtConfig DEFAULT_SQRT_CONFIG;
inline constexpr RsqrtConfig DEFAULT_RSQRT_CONFIG;
inline constexpr DivConfig DEFAULT_DIV_CONFIG;

ASCSIM_BOTH_FORMS(ASCSIM_ANY_SCALAR_FORM, Adds, "adds")
ASCSIM_BOTH_FORMS(ASCSIM_ANY_SCALAR_FORM, Muls, "muls")
ASCSIM_BOTH_FORMS(ASCSIM_ANY_SCALAR_FORM, Maxs, "maxs")
ASCSIM_BOTH_FORMS(ASCSIM_ANY_SCALAR_FORM, Mins, "mins")
ASCSIM_BOTH_FORMS(ASCSIM_COMPARE_FORM, Compares, "compare_any_scalar")
ASCSIM_BOTH_FORMS(ASCSIM_COMPARE_FORM, CompareScalar, "compare_any_scalar")

// With two tensors and no CONFIG, the usual form is the closer match.
template <class = BinaryDefaultType, class = BinaryDefaultType, const BinaryConfig& CONFIG = DEFAULT_BINARY_CONFIG,
          class T, class U, class First>
void Select(const LocalTensor<T>& dst, const LocalTensor<U>& bits, const First& first, const LocalTensor<T>& second,
            SELMODE, int64_t count) {
    ascsim::sort_out<CONFIG.scalarTensorIndex>(first, second, [&](bool isFirst, const auto& scalar, const auto& src) {
        ascsim::call("select_any_scalar", ascsim::Counted{count}, bits, isFirst, scalar, dst, src);
    });
}

template <class = BinaryDefaultType, class = BinaryDefaultType, bool SETS_MASK = true,
          const BinaryConfig& CONFIG = DEFAULT_BINARY_CONFIG, class T, class U, class First>
void Select(const LocalTensor<T>& dst, const LocalTensor<U>& bits, const First& first, const LocalTensor<T>& second,
            SELMODE, ascsim::Mask mask, int64_t repeats, const BinaryRepeatParams& strides) {
    ascsim::sort_out<CONFIG.scalarTensorIndex>(first, second, [&](bool isFirst, const auto& scalar, const auto& src) {
        ascsim::call("select_any_scalar", ascsim::Binary{mask, repeats, SETS_MASK, strides}, bits, isFirst, scalar, dst,
                     src);
    });
}

template <class T>
void Duplicate(const LocalTensor<T>& dst, const LocalTensor<T>& scalar, int64_t count) {
    ascsim::call("with_any_scalar", ascsim::Text{"duplicate"}, ascsim::Counted{count}, scalar, dst);
}

template <class T, bool SETS_MASK = true>
void Copy(const LocalTensor<T>& dst, const LocalTensor<T>& src, int64_t count) {
    ascsim::call("copy", ascsim::Counted{count, SETS_MASK}, dst, src);
}

}  // namespace AscendC

#endif
