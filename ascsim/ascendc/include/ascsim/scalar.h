// Arithmetic on the scalar pipe. Like the kernel's own, it takes no simulated time.
#pragma once

#include "ascsim/traits.h"

namespace AscendC {

constexpr uint32_t DivCeil(uint32_t a, uint32_t b) { return (a + b - 1) / b; }
constexpr uint32_t Ceil(uint32_t a, uint32_t b) { return DivCeil(a, b); }
constexpr uint32_t AlignUp(uint32_t a, uint32_t b) { return DivCeil(a, b) * b; }
constexpr uint32_t ConstCeil(uint32_t a, uint32_t b) { return DivCeil(a, b); }
constexpr int32_t CeilDivision(int32_t a, int32_t b) { return b ? (a + b - 1) / b : 0; }

inline int64_t CountLeadingZero(uint64_t value) { return value ? __builtin_clzll(value) : 64; }
inline int64_t ScalarCountLeadingZero(uint64_t value) { return CountLeadingZero(value); }

inline int64_t CountBitsCntSameAsSignBit(int64_t value) {
    return value == 0 || value == -1 ? -1 : __builtin_clrsbll(value);
}

template <int BIT>
int64_t GetBitCount(uint64_t value) {
    return __builtin_popcountll(BIT ? value : ~value);
}
template <int BIT>
int64_t ScalarGetCountOfValue(uint64_t value) {
    return GetBitCount<BIT>(value);
}

template <int BIT>
int64_t GetSFFValue(uint64_t value) {
    return __builtin_ffsll(BIT ? value : ~value) - 1;
}
template <int BIT>
int64_t ScalarGetSFFValue(uint64_t value) {
    return GetSFFValue<BIT>(value);
}

template <class T, class U = float>
constexpr U ToFloat(const T& value) {
    return static_cast<U>(value);
}
inline bfloat16_t ToBfloat16(float value) { return value; }
inline bfloat16_t Cast(const float& value) { return value; }

template <class From, class To, RoundMode MODE>
To ScalarCast(From value) {
    if constexpr (std::is_same_v<To, half>) {
        if (MODE != RoundMode::CAST_ODD) ascsim::call("lacks", ascsim::Text{"a scalar Cast to half in this RoundMode"});
        uint16_t bits = To(value).bits;
        if (__builtin_fabsf(ascsim::bit_cast<To>(bits)) > __builtin_fabsf(value)) --bits;
        return ascsim::bit_cast<To>(uint16_t(bits | (float(ascsim::bit_cast<To>(bits)) != value)));
    } else {
        static_assert(std::is_same_v<To, int32_t>, "a scalar Cast is to half or int32_t");
        if (MODE < RoundMode::CAST_RINT || MODE > RoundMode::CAST_ROUND) {
            ascsim::call("lacks", ascsim::Text{"a scalar Cast to int32_t in this RoundMode"});
        }
        const double whole = MODE == RoundMode::CAST_FLOOR   ? __builtin_floor(value)
                             : MODE == RoundMode::CAST_CEIL  ? __builtin_ceil(value)
                             : MODE == RoundMode::CAST_ROUND ? __builtin_round(value)
                                                             : __builtin_rint(value);
        return whole != whole ? 0 : whole < INT32_MIN ? INT32_MIN : whole > INT32_MAX ? INT32_MAX : whole;
    }
}

template <class From, class To, RoundMode MODE>
To Cast(From value) {
    return ScalarCast<From, To, MODE>(value);
}

template <class From, class To = float, std::enable_if_t<std::is_same_v<From, bfloat16_t>, int> = 0>
constexpr To Cast(From value) {
    return value;
}

template <class T, class U = uint64_t>
U GetScalarBitcodeValue(T value) {
    uint64_t bits = 0;
    __builtin_memcpy(&bits, &value, sizeof value);
    return ascsim::from_bits<U>(bits);
}

}  // namespace AscendC
