// The element types that a host compiler lacks.
#pragma once

#include <cstdint>
#include <type_traits>

#include "ascsim/generated/wire_terms.h"

namespace ascsim {

template <class To, class From>
constexpr To bit_cast(const From& from) {
    return __builtin_bit_cast(To, from);
}

// A 16-bit float. Arithmetic between two of them rounds to the nearest, and any other goes through float.
template <int MANTISSA>
struct Narrow {
    uint16_t bits;

    Narrow() = default;
    template <class T, std::enable_if_t<std::is_arithmetic_v<T> || std::is_enum_v<T>, int> = 0>
    constexpr Narrow(T value) : bits(rounded(static_cast<double>(value))) {}
    template <int OTHER>
    constexpr Narrow(Narrow<OTHER> value) : Narrow(static_cast<float>(value)) {}

    constexpr operator float() const {
        const uint32_t sign = uint32_t(bits & 0x8000) << 16, size = bits & 0x7fff;
        if (MANTISSA == 7) return bit_cast<float>(uint32_t(bits) << 16);
        if (size >= INFINITE) return bit_cast<float>(sign | 0x7f800000 | size << 13);
        return bit_cast<float>(sign | size << 13) * 0x1p112f;
    }

    constexpr Narrow operator-() const { return -static_cast<float>(*this); }
    constexpr Narrow& operator+=(float other) { return *this = *this + other; }
    constexpr Narrow& operator-=(float other) { return *this = *this - other; }
    constexpr Narrow& operator*=(float other) { return *this = *this * other; }
    constexpr Narrow& operator/=(float other) { return *this = *this / other; }

private:
    static constexpr int BIAS = (1 << (14 - MANTISSA)) - 1;
    static constexpr uint32_t INFINITE = (2 * BIAS + 1) << MANTISSA;

    static constexpr uint16_t rounded(double value) {
        const uint64_t wide = bit_cast<uint64_t>(value), fraction = wide & ((uint64_t(1) << 52) - 1);
        const uint16_t sign = wide >> 48 & 0x8000;
        const int exponent = int(wide >> 52 & 0x7ff) - 1023 + BIAS;
        if (value != value) return sign | INFINITE | 1 << (MANTISSA - 1);
        if (exponent > 2 * BIAS) return sign | INFINITE;
        const int dropped = 52 - MANTISSA + (exponent < 1 ? 1 - exponent : 0);
        if (dropped > 53) return sign;
        const uint64_t whole = fraction | uint64_t(1) << 52;
        const uint64_t kept = (whole + (uint64_t(1) << (dropped - 1)) - 1 + (whole >> dropped & 1)) >> dropped;
        return sign | (kept + (exponent < 1 ? 0 : uint64_t(exponent - 1) << MANTISSA));
    }
};

#define ASCSIM_NARROW_OPERATOR(sign)                                                          \
    template <int MANTISSA>                                                                   \
    constexpr Narrow<MANTISSA> operator sign(Narrow<MANTISSA> left, Narrow<MANTISSA> right) { \
        return static_cast<float>(left) sign static_cast<float>(right);                       \
    }
ASCSIM_NARROW_OPERATOR(+)
ASCSIM_NARROW_OPERATOR(-)
ASCSIM_NARROW_OPERATOR(*)
ASCSIM_NARROW_OPERATOR(/)

struct Int4 {
    uint8_t storage;

    Int4() = default;
    constexpr Int4(int value) : storage(value & 15) {}
    constexpr operator int8_t() const { return ((storage & 15) ^ 8) - 8; }
};

// A type that only instructions can compute in. `DISTINCT` keeps apart those that have no DType.
template <DType TYPE, int DISTINCT = 0>
struct Opaque {
    uint8_t storage;
    static constexpr DType dtype = TYPE;
};

template <class T, class = void>
inline constexpr DType own_dtype = DType::none;
template <class T>
inline constexpr DType own_dtype<T, std::void_t<decltype(T::dtype)>> = T::dtype;

template <class T>
constexpr DType find_dtype() {
    constexpr DType with_sign[] = {DType::int8, DType::int16, DType::int32, DType::int64};
    constexpr DType without[] = {DType::uint8, DType::uint16, DType::uint32, DType::uint64};
    if constexpr (std::is_same_v<T, bool>) return DType::boolean;
    if constexpr (std::is_same_v<T, float>) return DType::fp32;
    if constexpr (std::is_same_v<T, double>) return DType::fp64;
    if constexpr (std::is_same_v<T, Narrow<10>>) return DType::fp16;
    if constexpr (std::is_same_v<T, Narrow<7>>) return DType::bf16;
    if constexpr (std::is_same_v<T, Int4>) return DType::int4;
    if constexpr (std::is_integral_v<T>) return (std::is_signed_v<T> ? with_sign : without)[__builtin_ctz(sizeof(T))];
    return own_dtype<T>;
}

template <class T>
inline constexpr DType dtype_of = find_dtype<std::remove_cv_t<T>>();

template <class T>
inline constexpr int64_t bits_of = dtype_of<T> == DType::int4 || dtype_of<T> == DType::mxfp4 ? 4 : 8 * sizeof(T);

template <class T>
inline constexpr bool is_float =
    std::is_floating_point_v<T> || dtype_of<T> == DType::fp16 || dtype_of<T> == DType::bf16;

// The element whose bytes are the low ones of a word.
template <class T>
T from_bits(uint64_t bits) {
    if constexpr (std::is_same_v<T, bool>) return uint8_t(bits);
    union Both {
        uint64_t bits;
        T value;
    };
    return Both{bits}.value;
}

}  // namespace ascsim

using half = ascsim::Narrow<10>;
using bfloat16_t = ascsim::Narrow<7>;
using float16_t = half;
using float32_t = float;
using float8_e4m3_t = ascsim::Opaque<ascsim::DType::mxfp8>;
using float8_e5m2_t = ascsim::Opaque<ascsim::DType::none, 1>;
using float8_e8m0_t = ascsim::Opaque<ascsim::DType::mxscale>;
using float4_e2m1x2_t = ascsim::Opaque<ascsim::DType::mxfp4>;
using float4_e1m2x2_t = ascsim::Opaque<ascsim::DType::none, 2>;
using hifloat8_t = ascsim::Opaque<ascsim::DType::none, 3>;
